#include "mir/verify.h"

#include <algorithm>

#include "isa/codec.h"
#include "mir/machine.h"
#include "mir/text.h"
#include "mir/verify_parts.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::mir {
namespace {

using Edges = EdgeList Block::*;
using Edge = std::pair<BlockId, BlockId>;

std::vector<Edge> sorted_edges(const Function& fn, Edges list, bool incoming) {
  std::vector<Edge> edges;
  for (const BlockId block : fn.blocks.ids()) {
    for (const BlockId other : fn[block].*list) {
      Site{fn, block}.require(other.index < fn.blocks.size(), "an edge names no block");
      edges.push_back(incoming ? Edge(other, block) : Edge(block, other));
    }
  }
  std::ranges::sort(edges);
  return edges;
}

void verify_edges(const Function& fn, Edges successors, Edges predecessors, std::string_view graph) {
  std::vector<Edge> unmatched;
  std::ranges::set_symmetric_difference(sorted_edges(fn, successors, false),
                                        sorted_edges(fn, predecessors, true), std::back_inserter(unmatched));
  if (unmatched.empty()) return;
  const auto [from, to] = unmatched.front();
  Site{fn, from}.reject(format_text("the {} edge to b{} is listed at one end only", graph, to.index));
}

void verify_branches(const Function& fn, BlockId id) {
  const Block& block = fn[id];
  const size_t count = block.insts.size();
  const bool ends = count != 0 && (block.insts.back()->is(isa::Op::s_endpgm) ||
                                   block.insts.back()->is(isa::Op::s_setpc_b64));
  Site{fn, id}.require(ends || (count != 0 && block.insts.back()->is(isa::Op::s_branch)),
                       "the block ends in neither s_branch nor s_endpgm");
  std::vector<BlockId> targets;
  for (size_t index = 0; index < count; ++index) {
    const Inst& inst = *block.insts[index];
    const Site site{fn, id, &inst};
    const bool branches = !inst.is_pseudo() && inst.info().immediate == isa::Immediate::branch;
    site.require(branches == inst.is_branch(), "branches, and no other machine instructions, have a target");
    if (inst.is(isa::Op::s_branch) || inst.is(isa::Op::s_endpgm) || inst.is(isa::Op::s_setpc_b64)) {
      // The source may end the wave anywhere.
      site.require(index + 1 == count || (inst.is(isa::Op::s_endpgm) && inst.verbatim),
                   "this must end its block");
    } else if (branches) {
      site.require(index + 2 == count && !ends, "a conditional branch must stand before the final s_branch");
    }
    if (!branches) continue;
    site.require(std::ranges::count(block.wave_successors, inst.target) != 0,
                 "the target is not a wave successor");
    targets.push_back(inst.target);
  }
  for (const BlockId successor : block.wave_successors) {
    Site{fn, id}.require(std::ranges::count(targets, successor) != 0, "no branch goes to a wave successor");
  }
}

void verify_phis(const Function& fn, BlockId id) {
  for (const Inst* phi : fn[id].phis) {
    const Site site{fn, id, phi};
    site.require(phi->pseudo == Pseudo::phi, "this is listed among the phis");
    site.require(phi->def_count == 1 && phi->def().values().size() == 1, "a phi defines one value");
    site.require(fn.bank(phi->def().value()) != Bank::scc, "SCC cannot live across blocks");
    site.require(phi->use_count == phi_sources(fn, id, *phi).size(),
                 "a phi needs one use for each predecessor on its bank's graph");
  }
}

void verify_order(const Function& fn, BlockId id) {
  const std::vector<Inst*>& insts = fn[id].insts;
  bool after_lane_edge = false;
  for (size_t index = 0; index < insts.size(); ++index) {
    const Inst& inst = *insts[index];
    const Site site{fn, id, &inst};
    const isa::Unit unit = inst.info().unit;
    site.require(inst.pseudo != Pseudo::phi, "a phi is listed among the instructions");
    site.require(inst.pseudo != Pseudo::start || (id.index == 0 && index == 0), "start must come first");
    site.require(!after_lane_edge || !(is_vector_alu(unit) || is_vector_memory(unit)),
                 "a vector instruction follows a lane_edge");
    after_lane_edge |= inst.pseudo == Pseudo::lane_edge;
    if (!inst.paired) continue;
    const Inst& other = *insts[index + 1];
    site.require(fn.allocated && !inst.is_pseudo() && !other.is_pseudo() && !other.paired &&
                     isa::can_pair(to_machine(inst, fn.target), to_machine(other, fn.target), fn.target),
                 "this cannot issue with the next instruction");
  }
}

void verify_scc(const Function& fn, BlockId id) {
  Value latest;
  bool intact = false;
  const auto is_scc = [&](const Operand& operand) {
    return operand.is_values() && fn.bank(operand.value()) == Bank::scc;
  };
  for (const Inst* inst : fn[id].insts) {
    for (const Operand& use : inst->uses()) {
      Site{fn, id, inst}.require(!is_scc(use) || (intact && use.value() == latest),
                                 "SCC no longer holds this value");
    }
    if (clobbers_scc(*inst)) intact = false;
    for (const Operand& def : inst->defs()) {
      if (is_scc(def)) latest = def.value();
      intact |= is_scc(def) || (def.is_register() && def.reg == isa::kScc);
    }
  }
}

}  // namespace

void Site::reject(std::string_view problem) const {
  if (inst == nullptr) fail_internal("bad machine IR in b{}: {}", block.index, problem);
  fail_internal("bad machine IR in b{}: {}: {}", block.index, problem, print(fn, *inst));
}

void verify(const Function& fn) {
  if (fn.blocks.empty()) fail_internal("bad machine IR: there is no block");
  verify_edges(fn, &Block::wave_successors, &Block::wave_predecessors, "wave");
  verify_edges(fn, &Block::lane_successors, &Block::lane_predecessors, "lane");
  for_each_site(fn, verify_operands);
  for (const BlockId block : fn.blocks.ids()) {
    verify_branches(fn, block);
    verify_phis(fn, block);
    verify_order(fn, block);
    verify_scc(fn, block);
  }
  if (!fn.allocated) verify_ssa(fn);
}

}  // namespace lanewise::mir
