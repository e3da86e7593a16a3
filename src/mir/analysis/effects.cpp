#include "mir/analysis/effects.h"

#include <algorithm>

#include "isa/rules.h"
#include "mir/analysis/overlap.h"
#include "mir/builder.h"
#include "mir/machine.h"
#include "target/model/operand_fields.h"
#include "target/model/system_codes.h"

namespace lanewise::mir {
namespace {

using isa::Format;
using isa::Trait;

constexpr Memories kAllMemories{Memory::global, Memory::local, Memory::scratch};

Memories memories_of(const Inst& inst) {
  if (inst.info().unit == isa::Unit::lds) return Memory::local;
  switch (inst.access.space) {
    case AddressSpace::global:
    case AddressSpace::constant:
    case AddressSpace::buffer: return Memory::global;
    case AddressSpace::scratch: return Memory::scratch;
    default: return kAllMemories;
  }
}

/// How many of the first uses make up the address to which a byte offset is added; 0 if there is no such.
unsigned address_uses(const Inst& inst) {
  const isa::InstInfo& row = inst.info();
  if (row.immediate != isa::Immediate::memory_offset || row.traits.has(Trait::reads_lane_id)) return 0;
  switch (row.format) {
    case Format::ds: return 1;
    case Format::flat:
    case Format::global:
    case Format::scratch: return 2;
    // A resource may spread one element over more bytes than its registers have.
    case Format::mubuf: return inst.access.space == AddressSpace::scratch ? 3 : 0;
    default: return 0;
  }
}

/// For plain loads and stores.
bool are_apart_on_one_base(const Inst& a, const Inst& b) {
  const unsigned count = address_uses(a);
  if (count == 0 || count != address_uses(b) || a.info().format != b.info().format) return false;
  for (unsigned i = 0; i < count; ++i) {
    if (!same_source(a.use(i), b.use(i))) return false;
  }
  const auto bytes = [&](const Inst& inst) {
    return 4 * (inst.has(Trait::stores) ? inst.use(count) : inst.def()).dwords;
  };
  const int64_t distance = int64_t{a.modifiers.offset} - b.modifiers.offset;
  return distance >= bytes(b) || -distance >= bytes(a);
}

}  // namespace

Effects effects_of(const Inst& inst) {
  constexpr Effects kOrdered{.writes = kAllMemories};
  if (inst.pseudo == Pseudo::reload) return {.is_load = true, .uses_slots = true};
  if (inst.pseudo == Pseudo::spill) return {.is_store = true, .uses_slots = true};
  if (inst.is_pseudo())
    return inst.pseudo == Pseudo::symbol_address || inst.is_schedule_hint() ? Effects() : kOrdered;
  if (inst.verbatim) return kOrdered;
  if (isa::loads_to_lds(inst.op, inst.modifiers)) {
    const bool is_volatile = inst.access.flags.has(AccessFlag::is_volatile);
    return is_volatile ? kOrdered : Effects{.reads = Memory::global, .writes = Memory::local};
  }
  const isa::Traits traits = inst.info().traits;
  // The operands of an indexed move list all the registers that it can reach.
  if (traits.has(Trait::side_effects) && !traits.has(Trait::indexed)) return kOrdered;
  if (!traits.has_any({Trait::loads, Trait::stores})) return {};
  if (traits.has_all({Trait::loads, Trait::stores}) || inst.access.ordering != Ordering::none ||
      inst.access.flags.has(AccessFlag::is_volatile))
    return kOrdered;
  if (traits.has(Trait::stores)) return {.writes = memories_of(inst), .is_store = true};
  if (inst.def_count == 0 || !inst.def().is_values()) return kOrdered;
  const bool is_constant =
      inst.access.space == AddressSpace::constant && inst.access.flags.has(AccessFlag::invariant);
  return {.reads = is_constant ? Memories() : memories_of(inst), .is_load = true};
}

bool may_conflict(const Function& fn, const Inst& a, const Inst& b, Memory memory) {
  const Effects first = effects_of(a);
  const Effects second = effects_of(b);
  const auto disturbs = [&](Effects writer, Effects other) {
    return writer.writes.has(memory) && (other.reads | other.writes).has(memory);
  };
  if (!disturbs(first, second) && !disturbs(second, first)) return false;
  const auto is_ordered = [](Effects effects) { return !effects.is_store && effects.reads.empty(); };
  if (is_ordered(first) || is_ordered(second)) return true;
  if (are_different_scopes(a.access.alias_scope, b.access.alias_scope)) return false;
  if (memory == Memory::local && !may_overlap(fn, a.access.alias_scope, b)) return false;
  const auto is_plain = [](Effects effects) { return effects.is_load || effects.is_store; };
  return !is_plain(first) || !is_plain(second) || !are_apart_on_one_base(a, b);
}

bool is_boundary(const Inst& inst) {
  using enum Pseudo;
  if (inst.pseudo == schedule_barrier) return inst.modifiers.offset == 0;
  if (inst.is_pseudo())
    return inst.pseudo != fence && inst.pseudo != symbol_address && inst.pseudo != spill &&
           inst.pseudo != reload && !inst.is_schedule_hint();
  const isa::InstInfo& row = inst.info();
  if (row.unit == isa::Unit::branch || row.traits.has_any({Trait::writes_exec, Trait::writes_mode}) ||
      inst.is(isa::Op::s_endpgm) || inst.is(isa::Op::s_setprio) || inst.is_branch())
    return true;
  return std::ranges::any_of(inst.defs(), [](const Operand& def) {
    return def.kind == Operand::Kind::physical && def.reg != isa::kNull;
  });
}

void ModeTracker::step(const Inst& inst) {
  if (!inst.has(Trait::writes_mode)) return;
  const bool by_register =
      inst.is(isa::Op::s_setreg_imm32_b32) && inst.modifiers.offset == model::kDenormalModeField;
  is_lost_ |= !by_register && !inst.is(isa::Op::s_denorm_mode);
  const uint64_t usual = model::denormal_mode(mode_.f32_denormals, mode_.f16_f64_denormals);
  is_usual_ = !is_lost_ && (by_register ? inst.use(0).bits() : inst.modifiers.offset) == usual;
}

bool blocks_end_in_usual_mode(const Function& fn) {
  if (fn.float_mode.is_dynamic) return false;  // A callee may change it.
  ModeTracker mode(fn);
  return std::ranges::all_of(fn.blocks, [&](const Block& block) {
    for (const Inst* inst : walk(fn, block)) mode.step(*inst);
    return mode.is_usual();
  });
}

bool is_constant_move(const Inst& inst) {
  const bool moves = inst.is(isa::Op::s_mov_b32) || inst.is(isa::Op::s_mov_b64) ||
                     inst.is(isa::Op::v_mov_b32) || inst.is(isa::Op::v_mov_b64);
  return moves && !inst.verbatim && inst.use(0).is_constant();
}

bool sees_other_lanes(const Inst& inst) {
  return inst.verbatim || inst.accesses_table() || isa::is_dpp(inst.form) ||
         inst.is(isa::Op::v_readfirstlane_b32) || inst.info().unit == isa::Unit::matrix ||
         inst.info().traits.has_any({Trait::cross_lane, Trait::ignores_exec});
}

bool can_leave_block(const Function& fn, const Inst& inst) {
  if (inst.is_pseudo() || inst.def_count == 0 || inst.waterfall != 0 || inst.access.counted ||
      sees_other_lanes(inst) || !effects_of(inst).writes.empty() || is_boundary(inst) ||
      inst.info().traits.has_any({Trait::reads_scc, Trait::reads_exec}))
    return false;
  return std::ranges::all_of(inst.all_operands(), [&](const Operand& operand) {
    if (!operand.is_values()) return operand.kind != Operand::Kind::physical || operand.reg == isa::kNull;
    const Bank bank = fn.bank(operand.value());
    return bank != Bank::scc && bank != Bank::wave_vgpr;
  });
}

}  // namespace lanewise::mir
