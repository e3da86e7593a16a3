#include "codegen/lower/tidy_branches.h"

#include <algorithm>

#include "mir/blocks.h"
#include "mir/convention.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::BlockId;
using mir::Inst;

std::span<Inst* const> terminators(const mir::Block& block) {
  return std::span(block.insts).subspan(mir::first_terminator(block));
}

/// Empty blocks that lead backwards are passed in one step only, so an endless loop keeps its branch.
void bypass_empty_blocks(mir::Function& fn) {
  IdVector<BlockId, BlockId> destination(fn.blocks.size());
  for (size_t index = fn.blocks.size(); index-- > 0;) {
    const BlockId block(index);
    const BlockId next = fn[block].insts.front()->is(Op::s_branch) ? fn[block].insts.front()->target : block;
    destination[block] = next > block ? destination[next] : next;
  }
  for (mir::Block& block : fn.blocks) {
    for (Inst* branch : terminators(block)) {
      if (branch->target) branch->target = destination[branch->target];
    }
  }
}

/// Scalar loads, lane reads and anything that acts for the whole wave must not run without lanes.
/// Vector loads may, but the wait for them would be paid even when no lane needs it.
bool is_idle_without_lanes(const Inst* inst) {
  using enum isa::Trait;
  if (inst->is_pseudo() || inst->verbatim ||
      inst->info().traits.has_any({loads, side_effects, cross_lane, ignores_exec, writes_mode}))
    return false;
  if (inst->is(Op::s_max_u32) && !inst->def().is_values() && inst->def().reg == mir::kStackPointer)
    return false;
  const isa::Unit unit = inst->info().unit;
  return unit != isa::Unit::control && unit != isa::Unit::smem && unit != isa::Unit::branch &&
         !inst->is(Op::v_readfirstlane_b32);
}

/// Whether `block`, entered with no lanes, soon arrives at `after` having done nothing.
bool is_cheaper_than_skipping(const mir::Block& block, BlockId after) {
  constexpr size_t kMostInstructions = 6;  // A guess at what a taken branch costs.
  const auto body = std::span(block.insts).first(block.insts.size() - 1);
  return block.insts.back()->target == after && body.size() <= kMostInstructions &&
         std::ranges::all_of(body, is_idle_without_lanes);
}

void drop_needless_branch(mir::Function& fn, BlockId block) {
  const std::span<Inst* const> branches = terminators(fn[block]);
  if (branches.size() != 2) return;
  const BlockId taken = branches[0]->target;
  const BlockId otherwise = branches[1]->target;
  if (branches[0]->is(Op::s_cbranch_execnz) && taken > block && otherwise > taken &&
      is_cheaper_than_skipping(fn[taken], otherwise)) {
    branches[1]->target = taken;
  } else if (branches[0]->is(Op::s_cbranch_execz) && otherwise > block && taken > otherwise &&
             is_cheaper_than_skipping(fn[otherwise], taken)) {
    branches[0]->target = otherwise;
  }
  if (branches[0]->target == branches[1]->target) fn[block].insts.erase(fn[block].insts.end() - 2);
}

/// Makes the wave's edges match the branches again, and drops the blocks that none leads to.
void rebuild_graph(mir::Function& fn) {
  for (mir::Block& block : fn.blocks) {
    block.wave_predecessors.clear();
    block.wave_successors.clear();
  }
  std::vector<BlockId> pending{BlockId(0)};
  while (!pending.empty()) {
    const BlockId block = pending.back();
    pending.pop_back();
    for (const Inst* branch : terminators(fn[block])) {
      if (!branch->target) continue;
      if (fn[branch->target].wave_predecessors.empty()) pending.push_back(branch->target);
      fn.add_wave_edge(block, branch->target);
    }
  }
  std::vector<BlockId> kept;
  for (const BlockId block : fn.blocks.ids()) {
    if (block.index == 0 || !fn[block].wave_predecessors.empty()) kept.push_back(block);
  }
  if (kept.size() != fn.blocks.size()) mir::reorder_blocks(fn, kept);
}

}  // namespace

void tidy_branches(mir::Function& fn) {
  bypass_empty_blocks(fn);
  for (size_t index = fn.blocks.size(); index-- > 0;) drop_needless_branch(fn, BlockId(index));
  rebuild_graph(fn);
}

}  // namespace lanewise::codegen
