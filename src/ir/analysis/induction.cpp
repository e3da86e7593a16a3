#include "ir/analysis/induction.h"

#include <algorithm>
#include <array>

#include "ir/evaluate.h"
#include "ir/fold.h"
#include "support/bits.h"

namespace lanewise::ir {
namespace {

/// An arbitrary bound on the instructions that are run for each iteration. Those beyond it count as unknown.
constexpr size_t kMaxSteps = 24;

using Number = std::optional<uint64_t>;

/// Runs the few instructions that decide a branch out of a loop.
class ExitTest {
 public:
  ExitTest(const Function& fn, const LoopForest& forest, LoopId loop, LoopExit exit,
           const ConstantLookup& outside)
      : fn_(fn), forest_(forest), loop_(loop), leaves_if_(exit.leaves_if) {
    condition_ = add(fn[fn[exit.block].terminator()].operand(0), outside);
    const BlockId header = forest.loops[loop].header;
    const unsigned back = fn[header].predecessors[0] < header;
    for (size_t i = 0; i < steps_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
      if (!steps_[i].is_header_phi) continue;
      const Inst& phi = fn[steps_[i].value];
      steps_[i].number = outside(phi.operand(1 - back));
      const uint8_t next = add(phi.operand(back), outside);
      steps_[i].operands[0] = next;
    }
  }

  std::optional<uint32_t> run(uint32_t last, uint64_t& work) {
    const Op test = fn_[steps_[condition_].value].op;
    for (uint32_t iteration = 0; iteration <= last; ++iteration, ++work) {
      for (Step& step : steps_) {
        if (step.is_computed) step.number = compute(step);
      }
      const Number outcome = steps_[condition_].number;
      if (outcome == leaves_if_) return iteration;
      // One known operand may yet decide an `and` or an `or`.
      if (!outcome && test != Op::bit_and && test != Op::bit_or) break;
      for (Step& step : steps_)
        step.next = step.is_header_phi ? steps_[step.operands[0]].number : step.number;
      for (Step& step : steps_) step.number = step.next;
    }
    return std::nullopt;
  }

 private:
  struct Step {
    Value value;
    Number number;
    Number next;
    std::array<uint8_t, 3> operands{};
    bool is_computed = false;
    bool is_header_phi = false;
  };

  uint8_t add(Value value, const ConstantLookup& outside, size_t depth = 0) {
    const auto found = std::ranges::find(steps_, value, &Step::value);
    if (found != steps_.end()) return found - steps_.begin();
    const Inst& inst = fn_[value];
    const BlockId header = forest_.loops[loop_].header;
    Step step{value};
    if (!inst.block || inst.block < header) {
      step.number = outside(value);
    } else if (forest_.innermost[inst.block] == loop_ && steps_.size() + depth < kMaxSteps) {
      step.is_header_phi = inst.op == Op::phi && inst.block == header;
      step.is_computed = is_foldable(inst.op) && inst.operand_count <= step.operands.size();
      for (unsigned i = 0; step.is_computed && i < inst.operand_count; ++i)
        step.operands[i] = add(inst.operand(i), outside, depth + 1);
    }
    steps_.push_back(step);
    return steps_.size() - 1;
  }

  Number compute(const Step& step) const {
    const Inst& inst = fn_[step.value];
    const auto operand = [&](unsigned i) { return steps_[step.operands[i]].number; };
    if (inst.type == Type::b1 && (inst.op == Op::bit_and || inst.op == Op::bit_or)) {
      const uint64_t decisive = inst.op == Op::bit_or;
      if (operand(0) == decisive || operand(1) == decisive) return decisive;
    }
    std::array<uint64_t, 3> numbers{};
    for (unsigned i = 0; i < inst.operand_count; ++i) {
      const Number number = operand(i);
      if (!number) return std::nullopt;
      numbers[i] = *number;
    }
    const Number result = evaluate(inst.op, bits_of(fn_[inst.operand(0)].type), numbers, inst.payload);
    return result ? Number(*result & low_bits(bits_of(inst.type))) : std::nullopt;
  }

  const Function& fn_;
  const LoopForest& forest_;
  LoopId loop_;
  bool leaves_if_;
  std::vector<Step> steps_;  // A computed one comes after its operands.
  uint8_t condition_ = 0;
};

}  // namespace

std::optional<uint32_t> exit_iteration(const Function& fn, const LoopForest& forest, LoopId loop,
                                       LoopExit exit, const ConstantLookup& outside, uint32_t last,
                                       uint64_t& work) {
  return ExitTest(fn, forest, loop, exit, outside).run(last, work);
}

}  // namespace lanewise::ir
