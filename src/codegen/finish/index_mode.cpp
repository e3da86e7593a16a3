#include "codegen/finish/index_mode.h"

#include <algorithm>
#include <utility>

#include "mir/index_mode.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::Inst;
using mir::Operand;

/// The bits of s_set_gpr_idx_on's immediate for the operands that the index applies to.
constexpr int32_t kFirstSource = 1, kDestination = 8;

bool is_indexed(const Inst* inst) { return mir::is_indexed_vector_move(inst->op); }

/// The last `count` instructions in `out` have no vector operand, so the mode need not be off for them.
void stay_in_mode(std::vector<Inst*>& out, size_t count) {
  if (out.size() > count && out[out.size() - count - 1]->is(Op::s_set_gpr_idx_off))
    out.erase(out.end() - static_cast<ptrdiff_t>(count) - 1);
}

void expand(mir::Function& fn, Inst& move, std::vector<Inst*>& out) {
  const Operand m0 = Operand::physical(isa::kM0);
  Inst* on = fn.create(Op::s_set_gpr_idx_on, {}, {m0});
  on->modifiers.offset = move.is(Op::v_movrels_b32) ? kFirstSource : kDestination;
  // The mode is turned on in place of the move to M0, if only waits have followed that.
  auto place = out.end();
  while (place != out.begin() && (place[-1]->is(Op::s_waitcnt) || place[-1]->is(Op::s_nop))) --place;
  const size_t scalar = out.end() - place + 1;
  if (place != out.begin() && place[-1]->is(Op::s_mov_b32) && place[-1]->def().reg == isa::kM0) {
    on->use(0) = place[-1]->use(0);
    place[-1] = on;
  } else {
    out.push_back(on);
  }
  stay_in_mode(out, scalar);
  move.op = Op::v_mov_b32;
  out.push_back(&move);
  out.push_back(fn.create(Op::s_set_gpr_idx_off, {}, {}));
}

}  // namespace

void expand_index_mode(mir::Function& fn) {
  if (!mir::uses_index_mode(fn.target)) return;
  for (mir::Block& block : fn.blocks) {
    if (std::ranges::none_of(block.insts, is_indexed)) continue;
    for (Inst* inst : std::exchange(block.insts, {})) {
      if (is_indexed(inst)) {
        expand(fn, *inst, block.insts);
      } else {
        block.insts.push_back(inst);
      }
    }
  }
}

}  // namespace lanewise::codegen
