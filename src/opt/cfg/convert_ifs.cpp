#include "opt/cfg/convert_ifs.h"

#include <algorithm>
#include <utility>

#include "ir/builder.h"
#include "ir/cfg.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// In machine instructions, selects included. A tuned bound: a divergent branch costs three to five by
/// itself.
constexpr unsigned kMaxCost = 8;
constexpr unsigned kTooCostly = kMaxCost + 1;
/// Arbitrary bounds that keep the time linear: the instructions of an arm, free ones included, and the
/// predecessors of the join.
constexpr size_t kMaxArmLength = 32;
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

class IfConverter {
 public:
  explicit IfConverter(Function& fn) : fn_(fn) {}

  /// Later blocks first, so that a converted branch can be an arm of an earlier one. Gives whether it
  /// converted any.
  bool run() {
    bool changed = false;
    for (size_t i = fn_.blocks.size(); i-- > 0;) changed |= convert(BlockId(i));
    if (changed) sort_blocks(fn_);
    return changed;
  }

 private:
  bool is_arm(BlockId block) const {
    return fn_[block].predecessors.size() == 1 && fn_[block].successors.size() == 1;
  }

  unsigned cost_of_arm(BlockId arm) const {
    if (fn_[arm].insts.size() > kMaxArmLength) return kTooCostly;
    unsigned cost = 0;
    for (const Value value : fn_[arm].insts) cost += cost_of(fn_[value]);
    return cost;
  }

  bool convert(BlockId head) {
    // `expand` appends blocks, so an arm that has been emptied may come before its head.
    if (fn_[head].insts.empty() || fn_[fn_[head].terminator()].op != Op::branch) return false;
    // Each successor leads to `join` through an arm, or is `join` itself.
    std::array<BlockId, 2> last;
    std::array<BlockId, 2> target;
    unsigned cost = 0;
    for (const unsigned index : {0, 1}) {
      const BlockId next = fn_[head].successors[index];
      last[index] = is_arm(next) ? next : head;
      target[index] = is_arm(next) ? fn_[next].successors[0] : next;
      if (is_arm(next)) cost += cost_of_arm(next);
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
    speculate(head, last, join, if_true, if_false);
    return true;
  }

  void speculate(BlockId head, std::array<BlockId, 2> last, BlockId join, size_t if_true, size_t if_false) {
    const Value condition = fn_[fn_[head].terminator()].operand(0);
    fn_[head].insts.pop_back();
    for (const BlockId arm : last) {
      if (arm == head) continue;
      fn_[arm].insts.pop_back();
      fn_[arm].successors.clear();
      for (const Value value : std::exchange(fn_[arm].insts, {})) {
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

Preserved convert_ifs(const Module& /*module*/, Function& fn, Analyses& /*analyses*/) {
  return IfConverter(fn).run() ? Preserved::nothing : Preserved::all;
}

}  // namespace lanewise::opt
