#include "legalize/normalize/normal_form.h"

#include <algorithm>
#include <string_view>

#include "ir/analysis/analyses.h"
#include "ir/cfg.h"
#include "ir/transform/dead_code.h"
#include "ir/transform/simplify_cfg.h"
#include "support/error.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

void require(bool holds, BlockId block, std::string_view fault) {
  if (!holds) fail_internal("control flow is not in the form that is needed: bb{} {}", block.index, fault);
}

void verify_sorted(const Function& fn) {
  const std::vector<BlockId> order = reverse_post_order(fn);
  for (const BlockId block : fn.blocks.ids())
    require(block.index < order.size() && order[block.index] == block, block,
            "is unreachable or out of order");
}

void verify_reducible(const Function& fn) {
  require(Analyses(fn).is_reducible(), kEntry, "leads to an irreducible cycle");
  for (const BlockId block : fn.blocks.ids())
    require(fn[fn[block].terminator()].op != Op::multiway, block, "ends in multiway");
}

void verify_lcssa(const Function& fn) {
  const LoopForest loops = find_loops(fn);
  for (const BlockId id : fn.blocks.ids()) {
    const Block& block = fn[id];
    if (loops.is_header(id)) {
      const BlockId preheader = std::ranges::min(block.predecessors);
      require(block.predecessors.size() == 2 && fn[preheader].successors.size() == 1, id,
              "lacks a preheader or a single latch");
    }
    for (const Value value : block.insts) {
      const Inst& inst = fn[value];
      for (unsigned i = 0; i < inst.operand_count; ++i) {
        const BlockId user = inst.op == Op::phi ? block.predecessors[i] : id;
        require(loops.contains(loops.loop_of(fn[inst.operand(i)]), user), id,
                "uses a value outside its loop");
      }
    }
  }
}

void verify_normal(const Function& fn) {
  const IdVector<Value, uint8_t> live = find_live_values(fn);
  unsigned returns = 0;
  for (const BlockId id : fn.blocks.ids()) {
    const Inst& terminator = fn[fn[id].terminator()];
    require(terminator.op != Op::unreachable, id, "ends in unreachable");
    require(terminator.op != Op::ret || ++returns == 1, id, "is a second exit");
    require(terminator.op != Op::branch || !only_target(fn, id, terminator), id,
            "branches to only one target");
    for (const Value value : fn[id].insts) require(live[value], id, "holds dead code");
  }
}

}  // namespace

void verify_form(const Function& fn, Form form) {
  if (form >= Form::sorted) verify_sorted(fn);
  if (form >= Form::reducible) verify_reducible(fn);
  if (form >= Form::lcssa) verify_lcssa(fn);
  if (form >= Form::normal) verify_normal(fn);
}

}  // namespace lanewise::legalize
