#include "mir/legalize.h"

#include <algorithm>
#include <optional>

#include "isa/constants.h"
#include "mir/machine.h"
#include "support/error.h"

namespace lanewise::mir {
namespace {

using isa::Accept;

/// The scalar registers and the literal that an instruction has been granted so far.
class ScalarReads {
 public:
  ScalarReads(const Function& fn, const isa::InstInfo& row) {
    if (!is_vector_alu(row.unit)) return;
    room_ = row.traits.has(isa::Trait::one_scalar_read) ? 1 : fn.target.processor->constant_bus_reads;
    if (row.traits.has(isa::Trait::reads_vcc)) --room_;
    literal_allowed_ = fn.target.has(Feature::vop3_literal);
  }

  bool take_slot() {
    if (room_ == 0) return false;
    --room_;
    return true;
  }

  bool take_register(const Operand& use) {
    const auto same = [&](const Operand* read) {
      return use.is_values() && std::ranges::equal(read->values(), use.values());
    };
    if (std::ranges::any_of(std::span(reads_).first(read_count_), same)) return true;
    if (!take_slot()) return false;
    reads_[read_count_++] = &use;
    return true;
  }

  bool take_literal(uint32_t bits) {
    if (literal_) return *literal_ == bits;
    if (!literal_allowed_ || !take_slot()) return false;
    literal_ = bits;
    return true;
  }

 private:
  unsigned room_ = isa::kMaxUses;
  bool literal_allowed_ = true;
  std::optional<uint32_t> literal_;
  std::array<const Operand*, isa::kMaxUses> reads_;
  unsigned read_count_ = 0;
};

Repair repair_constant(const Operand& use, const isa::OperandInfo& slot, ScalarReads& reads) {
  if (slot.accepts.has(Accept::inline_constant) && isa::inline_constant(use.bits(), slot.type, use.dwords)) {
    return Repair::none;
  }
  if (slot.accepts.has(Accept::literal)) {
    const std::optional<uint32_t> literal = isa::literal_for(use.bits(), slot.type, use.dwords);
    if (literal && reads.take_literal(*literal)) return Repair::none;
  }
  return slot.accepts.has(Accept::sgpr) && reads.take_slot() ? Repair::to_sgpr : Repair::to_vgpr;
}

Repair repair(const Function& fn, const Operand& use, const isa::OperandInfo& slot, ScalarReads& reads) {
  if (use.is_values() && fn.bank(use.value()) != Bank::sgpr) {
    LW_ASSERT(slot.accepts.has(Accept::vgpr));
    return Repair::none;
  }
  if (use.is_constant()) return repair_constant(use, slot, reads);
  if (!use.is_register() || use.reg == isa::kNull) return Repair::none;
  return slot.accepts.has(Accept::sgpr) && reads.take_register(use) ? Repair::none : Repair::to_vgpr;
}

}  // namespace

Repairs needed_repairs(const Function& fn, isa::Op op, std::span<const Operand> uses) {
  const isa::InstInfo& row = isa::info(op);
  ScalarReads reads(fn, row);
  Repairs repairs{};
  // What can only be scalar gets the constant bus first.
  for (const bool takes_vgpr : {false, true}) {
    for (unsigned i = 0; i < row.use_count; ++i) {
      if (row.uses[i].accepts.has(Accept::vgpr) == takes_vgpr)
        repairs[i] = repair(fn, uses[i], row.uses[i], reads);
    }
  }
  return repairs;
}

}  // namespace lanewise::mir
