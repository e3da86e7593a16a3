#pragma once

#include "codegen/allocate/live_intervals.h"

namespace lanewise::codegen {

/// Values that need no copies if they are in consecutive registers: the pieces of tuples, and those that
/// follow one another in a register through a phi or a two-address instruction.
struct Bundle {
  mir::Bank bank = mir::Bank::vgpr;
  /// The live range of each of its registers. Empty once it has become part of another.
  std::vector<std::vector<Segment>> ranges;
  /// The first register: once planned, or where a fixed operand asks for one.
  isa::Reg base;
  bool is_bound = false;  ///< A fixed def leaves no choice of `base`.
  bool is_chain = true;   ///< It only accumulates in one register, so any that is free at its start will do.
  uint32_t parent = kNone;  ///< The bundle that it has become part of, from the register `offset` on.
  uint32_t offset = 0;

  static constexpr uint32_t kNone = UINT32_MAX;
};

/// Coalescing: forms bundles greedily, innermost loops first, wherever live intervals do not interfere.
///
/// Costs: O(n log n) in the operands; a register's live range stops growing at some thousands of segments.
class Bundles {
 public:
  struct Position {
    uint32_t bundle = Bundle::kNone;
    uint32_t index = 0;

    explicit operator bool() const { return bundle != Bundle::kNone; }
  };

  Bundles(const mir::Function& fn, const LiveIntervals& intervals, const mir::Timeline& timeline);

  /// Where a value is defined. None if it is in no bundle.
  Position home(mir::Value value) { return resolve(members_[value].home); }
  /// Where a tuple wants a value that cannot be defined there, if no other wants it at home.
  Position destination(mir::Value value) { return resolve(members_[value].destination); }
  std::vector<Bundle>& all() { return bundles_; }

 private:
  struct Member {
    Position home;
    Position destination;
    bool is_wanted_at_home = false;
  };

  Position resolve(Position& position);
  Position add(mir::Bank bank, size_t width);
  Position need_home(mir::Value value);
  bool merge(Position left, Position right);
  bool join(mir::Value left, mir::Value right);
  void form_tuple(const mir::Operand& use, uint32_t time);
  void note_fixed(const mir::Operand& operand, bool is_def);

  const mir::Function& fn_;
  const LiveIntervals& intervals_;
  IdVector<mir::Value, Member> members_;
  std::vector<Bundle> bundles_;
};

}  // namespace lanewise::codegen
