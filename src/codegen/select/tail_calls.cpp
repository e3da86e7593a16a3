#include "codegen/select/tail_calls.h"

#include <algorithm>

#include "mir/analysis/timeline.h"
#include "mir/blocks.h"
#include "mir/convention.h"

namespace lanewise::codegen {
namespace {

using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Value;

size_t index_in(const mir::EdgeList& edges, BlockId block) {
  return std::ranges::find(edges, block) - edges.begin();
}

/// The return that follows the call before a block's terminator, if it only passes the call's results on.
const Inst* return_after(const mir::Function& fn, BlockId block, const Inst& call) {
  constexpr size_t kMostEmptyBlocks = 16;  // An arbitrary bound that keeps the pass linear.
  std::vector<BlockId> path{block};
  while (fn[block].insts.back()->is(isa::Op::s_branch)) {
    const BlockId next = fn[block].insts.back()->target;
    const mir::EdgeList& lanes = fn[block].lane_successors;
    if (path.size() > kMostEmptyBlocks || lanes.size() != 1 || lanes[0] != next || fn[next].insts.size() != 1)
      return nullptr;
    path.push_back(block = next);
  }
  const Inst& ret = *fn[block].insts.back();
  if (!ret.is(isa::Op::s_setpc_b64)) return nullptr;

  const auto is_passed_on = [&](const Operand& result) {
    Operand source = result;
    for (size_t step = path.size(); --step > 0 && source.is_values();) {
      const mir::Block& join = fn[path[step]];
      const auto phi =
          std::ranges::find(join.phis, source.value(), [](const Inst* each) { return each->def().value(); });
      if (phi != join.phis.end()) source = (*phi)->use(index_in(join.lane_predecessors, path[step - 1]));
    }
    return source.is_off() || std::ranges::any_of(call.defs(), [&](const Operand& def) {
             const unsigned piece = result.reg.code - def.reg.code;
             return source.is_values() && piece < def.dwords && def.values()[piece] == source.value();
           });
  };
  return std::ranges::all_of(ret.uses().subspan(1), is_passed_on) ? &ret : nullptr;
}

/// A pair for the callee's address that holds no argument, and that the epilogue does not restore; or off.
isa::Reg pair_for_address(const mir::Function& fn, const Inst& call) {
  mir::RegisterSet open = mir::caller_saved_registers(fn.target);
  for (const Operand& use : call.uses()) {
    for (unsigned i = 0; i < use.dwords; ++i) open.remove(use.reg + i);
  }
  const isa::Reg end = std::min(mir::kLongBranchPair, isa::sgpr(fn.budget.sgprs));
  for (isa::Reg pair = isa::sgpr(model::kImplicitInputsEndSgpr); pair + 2 <= end; pair = pair + 2) {
    if (open.has_all(pair, 2)) return pair;
  }
  return isa::kOff;
}

/// Removes the one edge out of a block, and that of each block which nothing leads to then.
void cut_off(mir::Function& fn, BlockId from) {
  while (!fn[from].wave_successors.empty()) {
    const BlockId to = fn[from].wave_successors[0];
    fn[from].wave_successors.clear();
    fn[from].lane_successors.clear();
    for (Inst* phi : fn[to].phis) {
      const mir::EdgeList& sources = mir::predecessors_for(fn[to], fn.bank(phi->def().value()));
      const std::span<Operand> later = phi->uses().subspan(index_in(sources, from));
      std::ranges::copy(later.subspan(1), later.begin());
      --phi->use_count;
    }
    for (mir::EdgeList* sources : {&fn[to].wave_predecessors, &fn[to].lane_predecessors}) {
      mir::EdgeList others;
      for (const BlockId source : *sources) {
        if (source != from) others.push_back(source);
      }
      *sources = std::move(others);
    }
    if (!fn[to].wave_predecessors.empty()) return;
    from = to;
  }
}

bool try_jump(mir::Function& fn, BlockId block) {
  std::vector<Inst*>& insts = fn[block].insts;
  if (insts.size() < 2 || !insts[insts.size() - 2]->is_tail) return false;
  const Inst& call = *insts[insts.size() - 2];
  const Inst* ret = return_after(fn, block, call);
  const isa::Reg pair = pair_for_address(fn, call);
  if (ret == nullptr || pair.is_off()) return false;

  std::vector<Operand> uses{call.use(0).fixed_to(pair), ret->use(0)};
  uses.insert(uses.end(), call.uses().begin() + 1, call.uses().end());
  insts.pop_back();
  insts.back() = fn.create(isa::Op::s_setpc_b64, {}, uses);
  insts.back()->location = call.location;
  cut_off(fn, block);
  ++fn.events[Event::tail_jumps];
  return true;
}

}  // namespace

mir::Preserved jump_to_tail_callees(mir::Function& fn, mir::Analyses& /*analyses*/) {
  if (!fn.frame.returns || !fn.frame.calls) return mir::kPreservesAll;
  bool changed = false;
  for (const BlockId block : fn.blocks.ids()) changed |= try_jump(fn, block);
  if (!changed) return mir::kPreservesAll;
  std::vector<BlockId> kept;
  for (const BlockId block : fn.blocks.ids()) {
    if (block.index == 0 || !fn[block].wave_predecessors.empty()) kept.push_back(block);
  }
  mir::reorder_blocks(fn, kept);
  return {};
}

}  // namespace lanewise::codegen
