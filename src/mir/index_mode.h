#pragma once

// gfx9 has no v_movrels_b32 or v_movreld_b32. Its code has them all the same, with operands that list every
// register in reach, until codegen/finish/index_mode.h makes each a plain move under the GPR index mode.
// That move keeps the operands, of which the last is M0.

#include "mir/function.h"

namespace lanewise::mir {

inline bool uses_index_mode(Target target) { return !isa::is_available(isa::Op::v_movrels_b32, target); }

constexpr bool is_indexed_vector_move(isa::Op op) {
  return op == isa::Op::v_movrels_b32 || op == isa::Op::v_movreld_b32;
}

inline bool is_under_index_mode(const Inst& inst) {
  return inst.is(isa::Op::v_mov_b32) && inst.use_count > 1 && inst.uses().back().reg == isa::kM0;
}

}  // namespace lanewise::mir
