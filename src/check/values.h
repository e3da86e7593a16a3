#pragma once

// The state of an interval analysis (Cousot and Cousot, 1977) of the registers.

#include <algorithm>

#include "check/routine.h"

namespace lanewise::check {

/// The unsigned values from `low` to `high`. By default, none.
struct Range {
  uint32_t low = UINT32_MAX;
  uint32_t high = 0;

  bool empty() const { return low > high; }
  bool overlaps(Range other) const { return std::max(low, other.low) <= std::min(high, other.high); }
  Range hull(Range other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
  bool operator==(const Range&) const = default;
};

constexpr Range kAnyValue{0, UINT32_MAX};

/// Modulo 2^32. Nothing is known if only some of the sums wrap.
Range add(Range a, Range b);

/// A range, and the bits that may be set in its values. Those keep a swizzled address within its tile.
struct Value {
  Range range = kAnyValue;
  uint32_t maybe = UINT32_MAX;

  Value hull(Value other) const { return {range.hull(other.range), maybe | other.maybe}; }
  bool operator==(const Value&) const = default;
};

/// What each register and SCC may hold, in any lane.
class Values {
 public:
  Values() = default;
  /// At the start of a kernel whose work-items have these x ids, and whose waves have all their lanes.
  Values(const Routine& kernel, Range ids);

  Range operator[](isa::Reg reg) const { return values_[reg.code].range; }
  Range of_source(const isa::Inst& inst, unsigned index) const { return source(inst, index).range; }
  bool has_all_lanes() const;

  bool join(const Values& other);
  void follow(const Instruction& instruction);
  /// In place of `follow`, for an instruction with an index: nothing is known of what it writes, or with
  /// `whole_file` of any register in its result's file.
  void forget(const Instruction& instruction, bool whole_file);

 private:
  Value source(const isa::Inst& inst, unsigned index) const;
  Value compute(const isa::Inst& inst) const;
  std::array<Value, 2> compute_pair(const Instruction& instruction) const;
  Value compare(const Instruction& instruction) const;

  /// What SCC says, if it is set: that this register is below the bound.
  struct Below {
    isa::Reg reg;
    uint32_t bound = 0;
    bool operator==(const Below&) const = default;
  };

  Below below_;
  std::array<Value, isa::Reg::kEnd> values_;
  std::array<uint8_t, isa::Reg::kEnd> growths_{};
};

/// False for a function, and for a kernel with a call, s_setvskip or a register that M0 selects, as those
/// hide what is written.
bool can_follow_values(const Routine& routine);

}  // namespace lanewise::check
