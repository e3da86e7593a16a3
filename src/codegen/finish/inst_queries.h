#pragma once

// What the rules for waits and hazards ask about an allocated instruction.

#include "mir/machine.h"

namespace lanewise::codegen {

constexpr mir::RegisterRange kExecRange{isa::kExec, 2};
constexpr mir::RegisterRange kVccRange{isa::kVcc, 2};

bool reads(const mir::Inst& inst, Target target, mir::RegisterRange registers);
bool writes(const mir::Inst& inst, Target target, mir::RegisterRange registers);
inline bool touches(const mir::Inst& inst, Target target, mir::RegisterRange registers) {
  return reads(inst, target, registers) || writes(inst, target, registers);
}

/// The use that a matrix or dot product adds to: its accumulator, or C.
inline unsigned accumulator_index(const mir::Inst& product) {
  return product.has(isa::Trait::last_use_is_def) ? product.info().use_count - 1 : 2;
}

/// Whether it reads these registers other than as its accumulator.
bool reads_as_a_or_b(const mir::Inst& product, mir::RegisterRange registers);

/// Whether the operands do not tell all that the instruction does, so that nothing may move past it.
inline bool hides_effects(const mir::Inst& inst) {
  using enum isa::Trait;
  return inst.is_pseudo() || inst.verbatim || inst.is(isa::Op::s_getpc_b64) ||
         inst.info().traits.has_any({side_effects, writes_mode, indexed});
}

/// Whether only its registers, exec and SCC tie an instruction to its place. Matrix products keep theirs.
inline bool is_plain_alu(const mir::Inst& inst) {
  const isa::Unit unit = inst.info().unit;
  return (unit == isa::Unit::salu || unit == isa::Unit::valu || unit == isa::Unit::transcendental) &&
         !hides_effects(inst);
}

bool is_permlane(const mir::Inst& inst);

/// Whether a VALU result may go to another part of its register than the low one.
bool shifts_result(const mir::Inst& inst);

/// The memories that other waves can see.
struct SharedMemories {
  bool global = false;
  bool local = false;
};

/// Those that a memory instruction may reach through its address, or that a fence orders.
SharedMemories memories_of(const mir::Inst& inst);

inline bool loads_into_lds(const mir::Inst& inst) { return isa::loads_to_lds(inst.op, inst.modifiers); }

inline bool writes_back(const mir::Inst& inst) {
  return inst.is(isa::Op::buffer_wbl2) || inst.is(isa::Op::global_wb) || inst.is(isa::Op::global_wbinv);
}

}  // namespace lanewise::codegen
