#pragma once

#include <utility>

#include "codegen/allocate/live_intervals.h"
#include "isa/rules.h"

namespace lanewise::codegen {

using LiveRange = std::vector<Segment>;

/// Whether it has its first use and its second def fixed to one register, which may be any: see
/// `tie_exchange`.
inline bool is_exchange(const mir::Inst& inst) { return isa::is_swap(inst.info()) && inst.use(0).fixed; }

/// Values that need no copies if they are in consecutive registers: the pieces of tuples, and those that
/// follow one another in a register through a phi or a two-address instruction.
struct Bundle {
  mir::Bank bank = mir::Bank::vgpr;
  /// The live range of each of its registers. Empty once it has become part of another.
  std::vector<LiveRange> ranges;
  /// The first register: once planned, or where a fixed operand asks for one.
  isa::Reg base;
  bool is_bound = false;  ///< A fixed def leaves no choice of `base`.
  bool is_chain = true;   ///< It only accumulates in one register, so any that is free at its start will do.
  bool is_left_out = false;  ///< The plan of a matrix region had no room for it, so it yields to the others.
  bool crosses_call = false;
  mir::BankMask avoided;    ///< What the calls that it lives across clobber.
  uint32_t parent = kNone;  ///< The bundle that it has become part of, from the register `offset` on.
  uint32_t offset = 0;

  static constexpr uint32_t kNone = UINT32_MAX;
  static constexpr unsigned kWidest = 32;  ///< The sum of a 32x32 matrix product.

  /// From the first time at which one of its registers is live to the last.
  Segment hull() const;

  /// Visits the first and the end of each run of registers that have the same range.
  template <typename Visit>
  void for_each_run(Visit visit) const {
    for (unsigned first = 0, end = 1; end <= ranges.size(); ++end) {
      if (end == ranges.size() || ranges[end] != ranges[first]) visit(std::exchange(first, end), end);
    }
  }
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
  /// A value's home, in a new bundle of its def if it has none.
  Position need_home(mir::Value value);
  /// Joins the bundles of narrow values in twos and fours, which then share a register.
  void share_registers();
  /// Where in its home a narrow value starts.
  uint8_t byte_of(mir::Value value) const { return members_[value].byte; }
  std::vector<Bundle>& all() { return bundles_; }

 private:
  struct Member {
    Position home;
    Position destination;
    bool is_wanted_at_home = false;
    uint8_t byte = 0;
  };

  Position resolve(Position& position);
  Position add(mir::Bank bank, size_t width);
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
