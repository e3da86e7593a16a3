#pragma once

#include <vector>

#include "mir/analysis/dominators.h"

namespace lanewise::codegen {

/// What a function saves, where to, and on which paths.
struct SavePlan {
  struct Copy {
    isa::Reg saved;
    isa::Reg keeper;
  };

  bool calls = false;  ///< Other than by a jump.
  bool sets_frame_pointer = false;
  bool realigns = false;

  std::vector<isa::Reg> vgprs;  ///< These and AGPRs go to memory, with all their lanes.
  std::vector<Copy> copies;     ///< SGPRs that wait in others.
  std::vector<isa::Reg> sgprs;  ///< Those that go to the lanes of `carriers`, from `first_lane` on.
  std::vector<isa::Reg> carriers;
  unsigned first_lane = 0;
  bool stores_lanes = false;  ///< The code needs the carriers, so they go to memory again with the SGPRs.

  /// Shrink-wrapping: the prologue opens this block, and only the blocks that it dominates use what is saved.
  mir::BlockId point{0};
  isa::Reg exec_keeper =
      isa::kVcc;  ///< Keeps exec while all lanes are on. VCC is free at the function's ends.
};

/// Needs: lowered code of a function that returns.
/// Costs: O(operands).
SavePlan plan_saves(const mir::Function& fn, const mir::Dominators& dominators);

}  // namespace lanewise::codegen
