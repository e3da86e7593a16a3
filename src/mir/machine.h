#pragma once

// Allocated instructions as the hardware sees them.

#include <array>

#include "isa/inst.h"
#include "mir/walk.h"

namespace lanewise::mir {

/// The instruction in its shortest encoding, without the operands that stand for implicit registers.
/// A symbol's half becomes a literal 0, and a branch keeps the offset in its modifiers.
isa::Inst to_machine(const Inst& inst, Target target);

/// The inline constant that stands for a constant operand, `isa::kLiteral` with `literal` set,
/// or `isa::kOff` if this place in the row can take neither.
isa::Reg place_constant(uint64_t bits, const isa::OperandInfo& place, Target target, uint32_t& literal);

/// The index of the first use that needs a literal, or -1.
int literal_use(const Inst& inst, Target target);

/// Whether an operand is a constant that a move of its width takes without a literal.
bool is_inline(const Operand& operand, Target target);

constexpr bool is_vector_alu(isa::Unit unit) {
  return unit == isa::Unit::valu || unit == isa::Unit::transcendental || unit == isa::Unit::matrix;
}

constexpr bool is_vector_memory(isa::Unit unit) {
  return unit == isa::Unit::vmem || unit == isa::Unit::flat || unit == isa::Unit::lds;
}

inline bool reads_m0(const Inst& inst) { return inst.has(isa::Trait::reads_m0) || inst.modifiers.lds; }

/// The use whose registers the first def overwrites, or null.
inline const Operand* tied_use(const Inst& inst) {
  if (inst.def_count == 0 || inst.def().is_off()) return nullptr;
  if (inst.has(isa::Trait::last_use_is_def)) return &inst.use(inst.info().use_count - 1);
  for (const Operand& use : inst.uses()) {
    if (use.tied) return &use;
  }
  return nullptr;
}

inline bool clobbers_scc(const Inst& inst) {
  return inst.has(isa::Trait::writes_scc) || inst.waterfall != 0 || inst.pseudo == Pseudo::lane_edge ||
         inst.pseudo == Pseudo::symbol_address || inst.pseudo == Pseudo::call ||
         inst.pseudo == Pseudo::assembly;
}

/// Consecutive values of `isa::Reg::code`.
struct RegisterRange {
  uint16_t first = 0;
  uint16_t end = 0;

  constexpr RegisterRange() = default;
  constexpr RegisterRange(isa::Reg reg, unsigned dwords) : first(reg.code), end(reg.code + dwords) {}

  bool empty() const { return first == end; }
  bool is_vector() const { return first >= isa::Reg::kFirstVgpr; }
  bool overlaps(RegisterRange other) const { return first < other.end && other.first < end; }
  bool covers(RegisterRange other) const { return first <= other.first && other.end <= end; }
  bool operator==(const RegisterRange&) const = default;
};

/// Empty for what holds no state of its own (constants, null and the apertures) and for SCC.
inline RegisterRange registers_of(const Operand& operand) {
  static constexpr auto kHoldsState = [] {
    std::array<bool, isa::Reg::kEnd + 1> holds{};
    for (isa::Reg reg{0}; !reg.is_off(); reg = reg + 1)
      holds[reg.code] = reg.is_vgpr() || reg.is_agpr() || (reg.is_scalar() && reg != isa::kNull);
    return holds;
  }();
  return operand.is_register() && kHoldsState[operand.reg.code] ? RegisterRange(operand.reg, operand.dwords)
                                                                : RegisterRange();
}

/// Visits what an instruction reads, with its implicit VCC and M0 and a destination that it partly keeps,
/// but without SCC and the implicit exec.
template <typename Visit>
void for_each_read(const Inst& inst, Target target, Visit visit) {
  using enum isa::Trait;
  for (const Operand& use : inst.uses()) {
    if (const RegisterRange range = registers_of(use); !range.empty()) visit(range);
  }
  const isa::Traits traits = inst.info().traits;
  constexpr isa::Traits kKeepsPart{writes_low_half, writes_high_half, lane_controls};
  if (!traits.has_any(kKeepsPart | reads_vcc | reads_m0) && !inst.modifiers.lds) return;
  if (traits.has(reads_vcc)) visit(RegisterRange(isa::kVcc, target.lane_mask_dwords()));
  if (mir::reads_m0(inst)) visit(RegisterRange(isa::kM0, 1));
  if (traits.has_any(kKeepsPart)) visit(registers_of(inst.def()));
}

/// Visits what an instruction writes, with its implicit exec but without SCC.
template <typename Visit>
void for_each_write(const Inst& inst, Target target, Visit visit) {
  for (const Operand& def : inst.defs()) {
    if (const RegisterRange range = registers_of(def); !range.empty()) visit(range);
  }
  if (!inst.info().traits.has_any({isa::Trait::writes_m0, isa::Trait::writes_exec})) return;
  if (inst.has(isa::Trait::writes_m0)) visit(RegisterRange(isa::kM0, 1));
  if (inst.has(isa::Trait::writes_exec)) visit(RegisterRange(isa::kExec, target.lane_mask_dwords()));
}

/// What a wave issues at once: one instruction or a dual-issue pair.
using Issue = std::span<Inst* const>;

template <typename Visit>
void for_each_issue(const Function& fn, const Block& block, Visit visit) {
  const auto insts = walk(fn, block);
  for (auto next = insts.begin(); next != insts.end(); ++next) {
    const Issue issue(next.place, (*next)->paired ? 2 : 1);
    if (issue.size() == 2) ++next;
    visit(issue);
  }
}

}  // namespace lanewise::mir
