#include "mir/legalize.h"

#include <algorithm>
#include <bit>
#include <cmath>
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
    if (row.traits.has(isa::Trait::reads_m0)) --room_;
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
    if (!take_slot()) return false;
    literal_ = bits;
    return true;
  }

 private:
  unsigned room_ = isa::kMaxUses;
  std::optional<uint32_t> literal_;
  std::array<const Operand*, isa::kMaxUses> reads_;
  unsigned read_count_ = 0;
};

bool in_vgpr(const Function& fn, const Operand& use) {
  return use.is_values() ? fn.bank(use.value()) == Bank::vgpr || fn.bank(use.value()) == Bank::wave_vgpr
                         : use.is_register() && use.reg.is_vgpr();
}

class Legalizer {
 public:
  Legalizer(const Function& fn, isa::Op op, std::span<const Operand> uses, Encoding encoding)
      : fn_(fn), op_(op), row_(fn.info(op)), uses_(uses), encoding_(encoding), reads_(fn, row_) {}

  Repairs run() {
    Repairs repairs{};
    unsigned others = 0;
    // What can only be scalar gets the constant bus first.
    for (unsigned i = 0; i < row_.use_count; ++i) {
      if (!row_.uses[i].accepts.has(Accept::vgpr)) {
        repairs[i] = repair(i);
      } else if (!uses_[i].is_values() || fn_.bank(uses_[i].value()) != Bank::vgpr) {
        others |= 1U << i;
      }
    }
    for (; others != 0; others &= others - 1)
      repairs[std::countr_zero(others)] = repair(std::countr_zero(others));
    return repairs;
  }

 private:
  bool may_be_literal(unsigned index) const {
    if (!row_.uses[index].accepts.has(Accept::literal)) return false;
    return fn_.target.has(Feature::vop3_literal) || !is_vector_alu(row_.unit) ||
           (encoding_ == Encoding::any && has_short_form_for_literal(fn_, op_, uses_, index));
  }

  /// LLVM's assembler takes only 16 bits for v_fma_mix, and neg or abs on an f64 only if it is written as a
  /// float, which a NaN cannot be.
  bool has_spelling(uint32_t literal, const Operand& use, const isa::OperandInfo& slot) const {
    if (row_.traits.has(isa::Trait::mixed_precision)) return literal <= UINT16_MAX;
    return slot.type != isa::DataType::f64 || !(use.neg || use.abs) ||
           !std::isnan(std::bit_cast<double>(use.bits()));
  }

  Repair repair_constant(unsigned index) {
    const Operand& use = uses_[index];
    const isa::OperandInfo& slot = row_.uses[index];
    if (slot.accepts.has(Accept::inline_constant) &&
        isa::inline_constant(use.bits(), slot.type, use.dwords, fn_.target)) {
      return Repair::none;
    }
    if (may_be_literal(index)) {
      const std::optional<uint32_t> literal = isa::literal_for(use.bits(), slot.type, use.dwords);
      if (literal && has_spelling(*literal, use, slot) && reads_.take_literal(*literal)) return Repair::none;
    }
    return slot.accepts.has(Accept::sgpr) && reads_.take_slot() ? Repair::to_sgpr : Repair::to_vgpr;
  }

  Repair repair(unsigned index) {
    const Operand& use = uses_[index];
    const isa::Accepts accepts = row_.uses[index].accepts;
    if (use.is_values() && fn_.bank(use.value()) == Bank::agpr)
      return accepts.has(Accept::agpr) ? Repair::none : Repair::to_vgpr;
    if (use.is_values() && fn_.bank(use.value()) != Bank::sgpr) {
      // gfx908's sums move to AGPRs when registers are allocated.
      LW_ASSERT(accepts.has_any({Accept::vgpr, Accept::agpr}));
      return Repair::none;
    }
    if (use.is_constant()) return repair_constant(index);
    if (!use.is_register() || use.reg == isa::kNull) return Repair::none;
    return accepts.has(Accept::sgpr) && reads_.take_register(use) ? Repair::none : Repair::to_vgpr;
  }

  const Function& fn_;
  isa::Op op_;
  const isa::InstInfo& row_;
  std::span<const Operand> uses_;
  Encoding encoding_;
  ScalarReads reads_;
};

}  // namespace

bool has_short_form_for_literal(const Function& fn, isa::Op op, std::span<const Operand> uses,
                                unsigned index) {
  if (std::ranges::any_of(uses, &Operand::has_modifiers)) return false;
  if (op == isa::Op::v_fma_f32) {
    return fn.has(isa::Op::v_fmaak_f32) && in_vgpr(fn, uses[(index + 1) % 3]) &&
           in_vgpr(fn, uses[(index + 2) % 3]);
  }
  const isa::InstInfo& row = fn.info(op);
  if (!isa::is_short_vector(row.format)) return false;
  if (row.format == isa::Format::vop1 || !row.uses[index].accepts.has(Accept::vgpr)) return true;
  if (index > 1 || !in_vgpr(fn, uses[1 - index])) return false;
  return index == 0 || row.swapped != isa::Op::count;
}

Repairs needed_repairs(const Function& fn, isa::Op op, std::span<const Operand> uses, Encoding encoding) {
  return Legalizer(fn, op, uses, encoding).run();
}

}  // namespace lanewise::mir
