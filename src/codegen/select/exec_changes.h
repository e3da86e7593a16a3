#pragma once

#include <span>
#include <vector>

#include "isa/statement.h"

namespace lanewise::codegen {

/// What a statement of inline assembly does to exec.
struct ExecChanges {
  /// For each instruction: whether it may run with a lane on that the code around the statement has off.
  std::vector<uint8_t> may_widen;
  bool ends_widened = false;  ///< The same, at the end.
  bool writes = false;
  /// Its last write looks like one that puts exec back: it moves -1 there, or it is a move or an OR that
  /// follows another write. Otherwise the statement leaves exec for what follows it.
  bool restores = false;
  bool ends_with_all_lanes = false;  ///< Its last write has the operand -1.
};

/// A forward data-flow analysis of which SGPRs hold only lanes of the surrounding code.
/// Costs: O(instructions x SGPRs) at worst.
ExecChanges find_exec_changes(std::span<const isa::Issue> issues, bool starts_widened, Target target);

}  // namespace lanewise::codegen
