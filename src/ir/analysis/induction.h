#pragma once

// Induction variables and trip counts.

#include <functional>
#include <optional>

#include "ir/analysis/loops.h"

namespace lanewise::ir {

/// The constant that an induction variable gains in each iteration, if `next`, its value on the back edge, is
/// the phi plus a constant.
inline std::optional<uint64_t> induction_step(const Function& fn, Value phi, Value next) {
  const Inst& inst = fn[next];
  if ((inst.op != Op::add && inst.op != Op::ptr_add) || inst.operand(0) != phi) return std::nullopt;
  return fn.constant_bits(inst.operand(1));
}

/// A block that dominates its loop's latch, and whose branch may leave the loop.
struct LoopExit {
  BlockId block;
  bool leaves_if;  ///< The value of the condition that leaves.
};

/// Gives the constant that a value from before the loop is, if it is one.
using ConstantLookup = std::function<std::optional<uint64_t>(Value)>;

/// The iteration, from 0, in which the exit is certain to be taken, so one less than a bound on the trip
/// count. None if that is unknown, or later than `last`. It is found by running the instructions that decide
/// the branch, so the induction variables need not be affine.
/// Needs: sorted blocks, and a loop with a preheader and one latch.
/// Costs: constant for each iteration that it runs. It adds their number to `work`.
std::optional<uint32_t> exit_iteration(const Function& fn, const LoopForest& forest, LoopId loop,
                                       LoopExit exit, const ConstantLookup& outside, uint32_t last,
                                       uint64_t& work);

}  // namespace lanewise::ir
