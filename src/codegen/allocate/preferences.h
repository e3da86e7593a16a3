#pragma once

#include "codegen/allocate/bundles.h"
#include "codegen/allocate/matrix_regions.h"
#include "codegen/allocate/reservations.h"
#include "mir/analysis/pressure.h"

namespace lanewise::codegen {

/// Register hints: chooses registers so that few copies follow. Bundles get theirs beforehand for the whole
/// function, and so does every vector value of a matrix region; other values then take free registers that no
/// bundle wants while they live. All of this is advice: nothing here affects correctness.
class Preferences {
 public:
  Preferences(const mir::Function& fn, const mir::Demand& demand, const mir::Timeline& timeline,
              const RegisterFile& file);

  /// What follows is asked for this block.
  void enter(mir::BlockId block) { avoids_saves_ = !without_saves_.empty() && without_saves_[block] != 0; }

  /// Where the plan has a value defined, or `isa::kOff`.
  isa::Reg home(mir::Value value);
  /// Likewise for a narrow value.
  Place home_part(mir::Value value) { return {home(value), bundles_.byte_of(value)}; }
  /// The VGPRs that the plan wants at some time from `now` to a value's end.
  BankMask promised(mir::Value value, uint32_t now) const;
  uint32_t end_of(mir::Value value) const;
  /// Whether the plan has a value defined as a piece of a tuple.
  bool is_in_tuple(mir::Value value);
  bool is_left_out(mir::Value value);
  bool crosses_call(mir::Value value);
  /// Where a tuple wants a value to move for good, or `isa::kOff`.
  isa::Reg destination(mir::Value value);

  /// Whether the plan covers all the vector values of a block.
  bool covers(mir::BlockId block) const { return regions_.contains(block); }

  /// Free registers for a def at time `now`, or `isa::kOff`. It should not have the parity of `conflict`.
  isa::Reg choose(const mir::Operand& def, uint32_t now, isa::Reg conflict = isa::kOff);

  /// A free register for a value that has to leave its own, other than those `excluded`, or `isa::kOff`.
  isa::Reg eviction_target(mir::Value value, uint32_t now, const RegisterSet& excluded);

 private:
  bool pairs() const;
  isa::Reg register_at(Bundles::Position position);
  isa::Reg least_wanted(mir::Bank bank, const BankMask& free, unsigned dwords, Segment interval,
                        isa::Reg conflict = isa::kOff);
  isa::Reg best_for_pairing(const BankMask& open, Segment interval, isa::Reg conflict);

  const mir::Function& fn_;
  const RegisterFile& file_;
  MatrixRegions regions_;
  LiveIntervals intervals_;
  Bundles bundles_;
  std::array<Reservations, RegisterFile::kBanks.size()> reservations_;
  std::array<uint32_t, BankMask::kSize> vgpr_ends_{};  ///< Of the intervals that `best_for_pairing` placed.
  unsigned last_for_pairing_ = 0;
  IdVector<mir::BlockId, uint8_t> without_saves_;
  bool avoids_saves_ = false;
};

}  // namespace lanewise::codegen
