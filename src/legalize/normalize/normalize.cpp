#include "legalize/normalize/normalize.h"

#include <algorithm>

#include "ir/analysis/loop_nesting.h"
#include "ir/cfg.h"
#include "ir/transform/dead_code.h"
#include "ir/transform/demote_values.h"
#include "ir/transform/lcssa.h"
#include "ir/transform/lower_multiway.h"
#include "ir/transform/make_reducible.h"
#include "ir/transform/simplify_cfg.h"
#include "legalize/normalize/unify_exits.h"
#include "support/error.h"

namespace lanewise::legalize {

using namespace ir;

void normalize(const Module& /*module*/, Function& fn) {
  lower_multiway(fn);
  unify_exits(fn);
  simplify_cfg(fn);
  if (!is_reducible(fn)) {
    constexpr unsigned kDeepestTangle = 12;
    make_reducible(fn, kDeepestTangle);
    lower_multiway(fn);
    simplify_cfg(fn);
  }
  bound_live_ranges(fn, std::max<uint64_t>(uint64_t{1} << 22, 64 * fn.insts.size()));
  form_lcssa(fn);
}

void verify_normal_form(const Function& fn) {
  const auto require = [&](bool holds, BlockId block, std::string_view fault) {
    if (!holds) fail_internal("{} is not in normal form: bb{} {}", fn.name, block.index, fault);
  };
  const std::vector<BlockId> order = reverse_post_order(fn);
  for (const BlockId block : fn.blocks.ids())
    require(block.index < order.size() && order[block.index] == block, block,
            "is unreachable or out of order");
  require(is_reducible(fn), kEntry, "leads to an irreducible cycle");

  const LoopNesting loops(fn);
  const IdVector<Value, uint8_t> live = find_live_values(fn);
  unsigned returns = 0;
  for (const BlockId id : fn.blocks.ids()) {
    const Block& block = fn[id];
    const Op terminator = fn[block.terminator()].op;
    require(!info(terminator).traits.has(Trait::expanded), id, "ends in multiway or unreachable");
    require(terminator != Op::ret || ++returns == 1, id, "is a second exit");
    require(terminator != Op::branch || !only_target(fn, id, fn[block.terminator()]), id,
            "branches to only one target");
    if (const LoopId loop = loops.innermost(id); loop && loops.header(loop) == id) {
      const BlockId preheader = std::ranges::min(block.predecessors);
      require(block.predecessors.size() == 2 && fn[preheader].successors.size() == 1, id,
              "lacks a preheader or a single latch");
    }
    for (const Value value : block.insts) {
      const Inst& inst = fn[value];
      require(live[value], id, "holds dead code");
      for (unsigned i = 0; i < inst.operand_count; ++i) {
        const BlockId user = inst.op == Op::phi ? block.predecessors[i] : id;
        require(loops.contains(loops.innermost(fn[inst.operand(i)].block), user), id,
                "uses a value outside its loop");
      }
    }
  }
}

}  // namespace lanewise::legalize
