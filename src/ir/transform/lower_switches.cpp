#include "ir/transform/lower_switches.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/cfg.h"
#include "support/bits.h"

namespace lanewise::ir {
namespace {

/// Up to this many ranges are tested one by one. A tuned bound: halving them takes a test of its own.
constexpr size_t kLongestChain = 3;

/// Unsigned, with both ends included.
struct CaseRange {
  uint64_t low = 0;
  uint64_t high = 0;
  BlockId target;
};

/// New edges are first recorded only as successors, so that each target's phis are rebuilt just once.
class SwitchLowering {
 public:
  explicit SwitchLowering(Function& fn)
      : fn_(fn), build_(fn), new_edges_(fn.blocks.size()), lowered_(fn.blocks.size()) {}

  void lower(BlockId block) {
    const Inst multiway = fn_[fn_[block].terminator()];
    origin_ = block;
    lowered_[block] = true;
    selector_ = multiway.operand(0);
    default_ = fn_[block].successors[0];
    const std::vector<CaseRange> ranges = find_ranges(multiway, fn_[block].successors);
    fn_[block].insts.pop_back();
    fn_[block].successors.clear();
    build_.move_to(block);
    search(ranges, 0, low_bits(bits_of(fn_[selector_].type)));
  }

  void rebuild_phis() {
    IdVector<BlockId, uint32_t> operand_from(lowered_.size());
    std::vector<uint8_t> dropped;
    std::vector<Value> operands;
    for (const BlockId block : new_edges_.ids()) {
      std::vector<BlockId>& predecessors = fn_[block].predecessors;
      dropped.clear();
      for (const BlockId from : predecessors) {
        operand_from[from] = dropped.size();
        dropped.push_back(lowered_[from]);
      }
      if (std::ranges::count(dropped, 1) == 0) continue;
      for (const Value phi : phis(fn_, block)) {
        operands.assign(fn_[phi].operands().begin(), fn_[phi].operands().end());
        for (const Edge& edge : new_edges_[block])
          operands.push_back(fn_[phi].operand(operand_from[edge.origin]));
        fn_.set_operands(phi, operands);
      }
      for (const Edge& edge : new_edges_[block]) predecessors.push_back(edge.from);
      dropped.resize(predecessors.size());
      drop_predecessors(fn_, block, dropped);
    }
  }

 private:
  struct Edge {
    BlockId from;
    BlockId origin;  // The block whose multiway it comes from.
  };

  std::vector<CaseRange> find_ranges(const Inst& multiway, std::span<const BlockId> successors) const {
    std::vector<CaseRange> cases;
    for (unsigned i = 1; i < multiway.operand_count; ++i) {
      const uint64_t key = fn_[multiway.operand(i)].bits();
      if (successors[i] != default_) cases.push_back({key, key, successors[i]});
    }
    std::ranges::sort(cases, {}, &CaseRange::low);
    std::vector<CaseRange> ranges;
    for (const CaseRange& next : cases) {
      if (!ranges.empty() && ranges.back().target == next.target && ranges.back().high + 1 == next.low) {
        ranges.back().high = next.high;
      } else {
        ranges.push_back(next);
      }
    }
    return ranges;
  }

  void link(BlockId to) {
    if (to.index >= new_edges_.size()) return fn_.add_edge(build_.block(), to);
    fn_[build_.block()].successors.push_back(to);
    new_edges_[to].push_back({build_.block(), origin_});
  }

  void jump(BlockId to) {
    build_.emit(Op::jump, Type::none, {});
    link(to);
  }

  void branch(Value condition, BlockId if_true, BlockId if_false) {
    build_.emit(Op::branch, Type::none, {condition});
    link(if_true);
    link(if_false);
  }

  Value key(uint64_t bits) { return build_.constant(fn_[selector_].type, bits); }

  Value is_within(const CaseRange& range, uint64_t least, uint64_t most) {
    if (range.low == range.high) return build_.icmp(IntPredicate::eq, selector_, key(range.low));
    if (range.low == least) return build_.icmp(IntPredicate::ule, selector_, key(range.high));
    if (range.high == most) return build_.icmp(IntPredicate::uge, selector_, key(range.low));
    const Value distance = build_.op(Op::sub, {selector_, key(range.low)});
    return build_.icmp(IntPredicate::ule, distance, key(range.high - range.low));
  }

  /// The selector is known to lie from `least` to `most`. The depth is logarithmic.
  void search(std::span<const CaseRange> ranges, uint64_t least, uint64_t most) {
    if (ranges.size() > kLongestChain) {
      const size_t half = ranges.size() / 2;
      const uint64_t pivot = ranges[half].low;
      const BlockId below = fn_.blocks.add({});
      const BlockId above = fn_.blocks.add({});
      branch(build_.icmp(IntPredicate::ult, selector_, key(pivot)), below, above);
      build_.move_to(below);
      search(ranges.first(half), least, pivot - 1);
      build_.move_to(above);
      return search(ranges.subspan(half), pivot, most);
    }
    for (const CaseRange& range : ranges) {
      if (range.low == least && range.high == most) return jump(range.target);
      const BlockId next = fn_.blocks.add({});
      branch(is_within(range, least, most), range.target, next);
      build_.move_to(next);
      if (range.low == least) least = range.high + 1;
    }
    jump(default_);
  }

  Function& fn_;
  Builder build_;
  IdVector<BlockId, std::vector<Edge>> new_edges_;  // Into each original block.
  IdVector<BlockId, uint8_t> lowered_;
  BlockId origin_;
  BlockId default_;
  Value selector_;
};

}  // namespace

Preserved lower_switches(const Module& /*module*/, Function& fn, Analyses& /*analyses*/) {
  const auto is_multiway = [&](const Block& block) { return fn[block.terminator()].op == Op::multiway; };
  if (std::ranges::none_of(fn.blocks, is_multiway)) return Preserved::all;
  SwitchLowering lowering(fn);
  for (const BlockId block : fn.blocks.ids()) {
    if (is_multiway(fn[block])) lowering.lower(block);
  }
  lowering.rebuild_phis();
  sort_blocks(fn);
  return Preserved::nothing;
}

}  // namespace lanewise::ir
