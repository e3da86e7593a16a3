#include "opt/cfg/convert_ifs.h"

#include <algorithm>
#include <utility>

#include "ir/builder.h"
#include "ir/cfg.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// In machine instructions, selects included. A divergent branch costs three to five by itself.
constexpr unsigned kMaxCost = 8;
constexpr unsigned kTooCostly = kMaxCost + 1;
constexpr size_t kMaxSideLength = 32;
constexpr size_t kMaxJoinEdges = 16;

unsigned cost_of(const Inst& inst) {
  switch (inst.op) {
    case Op::jump:
    case Op::tuple:
    case Op::extract:
    case Op::trunc:
    case Op::anyext: return 0;
    case Op::fdiv: return kTooCostly;
    case Op::mul: return inst.type == Type::b64 ? 4 : 1;
    case Op::global_address:
    case Op::function_address: return kTooCostly;
    default:
      return inst.has(Trait::speculatable) && !inst.has(Trait::kernel_input) ? dwords_of(inst.type)
                                                                             : kTooCostly;
  }
}

class Converter {
 public:
  explicit Converter(Function& fn) : fn_(fn) {}

  /// Later blocks first, so that a converted branch can be one side of an earlier one.
  void run() {
    bool changed = false;
    for (size_t i = fn_.blocks.size(); i-- > 0;) changed |= convert(BlockId(i));
    if (changed) sort_blocks(fn_);
  }

 private:
  bool is_side(BlockId block) const {
    return fn_[block].predecessors.size() == 1 && fn_[block].successors.size() == 1;
  }

  unsigned cost_of_side(BlockId side) const {
    if (fn_[side].insts.size() > kMaxSideLength) return kTooCostly;
    unsigned cost = 0;
    for (const Value value : fn_[side].insts) cost += cost_of(fn_[value]);
    return cost;
  }

  bool convert(BlockId head) {
    // `expand` appends blocks, so a side that has been emptied may come before its head.
    if (fn_[head].insts.empty() || fn_[fn_[head].terminator()].op != Op::branch) return false;
    // Each way reaches `join` by an edge from its side block, or from the head itself.
    std::array<BlockId, 2> last;
    std::array<BlockId, 2> target;
    unsigned cost = 0;
    for (const unsigned way : {0, 1}) {
      const BlockId next = fn_[head].successors[way];
      last[way] = is_side(next) ? next : head;
      target[way] = is_side(next) ? fn_[next].successors[0] : next;
      if (is_side(next)) cost += cost_of_side(next);
    }
    const BlockId join = target[0];
    const std::vector<BlockId>& predecessors = fn_[join].predecessors;
    if (join != target[1] || last[0] == last[1] || cost > kMaxCost || predecessors.size() > kMaxJoinEdges)
      return false;

    const size_t if_true = std::ranges::find(predecessors, last[0]) - predecessors.begin();
    const size_t if_false = std::ranges::find(predecessors, last[1]) - predecessors.begin();
    for (const Value phi : phis(fn_, join)) {
      if (fn_[phi].operand(if_true) != fn_[phi].operand(if_false)) cost += dwords_of(fn_[phi].type);
    }
    if (cost > kMaxCost) return false;
    flatten(head, last, join, if_true, if_false);
    return true;
  }

  void flatten(BlockId head, std::array<BlockId, 2> last, BlockId join, size_t if_true, size_t if_false) {
    const Value condition = fn_[fn_[head].terminator()].operand(0);
    fn_[head].insts.pop_back();
    for (const BlockId side : last) {
      if (side == head) continue;
      fn_[side].insts.pop_back();
      fn_[side].successors.clear();
      for (const Value value : std::exchange(fn_[side].insts, {})) {
        fn_[value].block = head;
        fn_[head].insts.push_back(value);
      }
    }

    Builder build(fn_, head);
    const std::span<const Value> listed = phis(fn_, join);
    for (const Value phi : std::vector(listed.begin(), listed.end())) {
      const std::span<Value> operands = fn_[phi].operands();
      operands[if_true] = build.select(condition, operands[if_true], operands[if_false]);
    }
    build.emit(Op::jump, Type::none, {});
    fn_[head].successors = {join};
    fn_[join].predecessors[if_true] = head;
    std::vector<uint8_t> dropped(fn_[join].predecessors.size());
    dropped[if_false] = true;
    drop_predecessors(fn_, join, dropped);
  }

  Function& fn_;
};

}  // namespace

void convert_ifs(const Module& /*module*/, Function& fn) { Converter(fn).run(); }

}  // namespace lanewise::opt
