#include "emulator/semantics.h"

#include "emulator/lanes.h"
#include "support/error.h"

namespace lanewise::emulator {
namespace {

struct Predicate {
  std::string_view name;
  uint8_t relations;
};

constexpr uint8_t kOrdered = kLess | kEqual | kGreater;

constexpr std::array<Predicate, 11> kPredicates{{
    {"f", 0},
    {"lt", kLess},
    {"eq", kEqual},
    {"le", kLess | kEqual},
    {"gt", kGreater},
    {"lg", kLess | kGreater},
    {"ne", kLess | kGreater},
    {"ge", kGreater | kEqual},
    {"o", kOrdered},
    {"u", kUnordered},
    {"t", kOrdered | kUnordered},
}};

}  // namespace

std::optional<uint8_t> relations_named(std::string_view predicate) {
  const bool negated = predicate != "ne" && take(predicate, "n");
  const Predicate* row = find_row(kPredicates, predicate);
  if (row == nullptr) return std::nullopt;
  return negated ? row->relations ^ (kOrdered | kUnordered) : row->relations;
}

isa::Reg indexed(isa::Reg reg, u32 step) {
  const unsigned end = reg.is_vgpr() ? isa::Reg::kFirstAgpr : isa::kVcc.code;
  if (u64{reg.code} + step >= end) fail("the register index {} in m0 is beyond the register file", step);
  return reg + step;
}

/// M0 has the index, and a bit for each of three sources and for the destination. An accumulator is the
/// destination's field, so it follows that bit and not its own (CDNA3 guide, 6.6.2).
void index_operands(isa::Inst& inst, u32 m0) {
  for (const unsigned position : LaneSet{m0 >> 12 & 15}) {
    isa::Reg& reg = position == 3 ? inst.defs[0].reg : inst.uses[position].reg;
    if (reg.is_vgpr()) reg = indexed(reg, m0 & 255);
  }
  const isa::InstInfo& row = isa::info(inst.op);
  if (row.traits.has(isa::Trait::last_use_is_def)) inst.uses[row.use_count - 1].reg = inst.defs[0].reg;
}

Action bind(const isa::Issue& issue, Target target) {
  if (issue.paired) return bind_dual_issue(issue.inst, *issue.paired, target);
  using Binder = Action (*)(const isa::Inst&, std::string_view, Target);
  constexpr std::array<Binder, 4> kScalar{bind_control, bind_scalar_load, bind_scalar_alu, bind_scalar_float};
  constexpr std::array<Binder, 4> kVector{bind_matrix, bind_vector_alu, bind_cross_lane,
                                          bind_narrow_conversion};
  constexpr std::array<Binder, 4> kMemory{bind_wave_sync, bind_vector_memory, bind_image, bind_cross_lane};
  const std::string_view name = isa::info(issue.inst.op).name;
  std::span<const Binder> binders = kMemory;
  if (name.starts_with("s_")) binders = kScalar;
  if (name.starts_with("v_")) binders = kVector;
  for (const Binder binder : binders) {
    if (Action action = binder(issue.inst, name, target)) return action;
  }
  return {};
}

}  // namespace lanewise::emulator
