#pragma once

// The rows that say what a vector ALU instruction computes in one lane. Operand fetch, modifiers and float
// modes are the same for all of them, and are in vector.cpp.

#include <optional>

#include "emulator/floats.h"
#include "emulator/generations.h"
#include "emulator/signature.h"
#include "support/flags.h"
#include "target/target.h"

namespace lanewise::emulator {

constexpr unsigned kMaxLanes = 64;

/// What a row may see and set beside its operands.
struct Lane {
  Mode mode;
  Generation generation = Generation::gfx11;
  bool clamp = false;
  /// For a compare, the `Relation`s that it accepts. For v_bitop3, its truth table. For a dot product, a bit
  /// for each factor that is signed, or bf8.
  uint8_t selector = 0;
  unsigned index = 0;
  bool flag = false;  ///< Set by the row: the lane's bit of the carry out, or of v_div_scale's mask.

  /// `exact`, saturated if the instruction has the clamp modifier and otherwise wrapped.
  template <typename T>
  T fit(i64 exact) const {
    using Limits = std::numeric_limits<T>;
    return static_cast<T>(clamp ? std::clamp<i64>(exact, Limits::min(), Limits::max()) : exact);
  }
};

enum Relation : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

using LaneValues = std::array<u64, kMaxLanes>;

/// The operands of one instruction in the lanes from `first` up to `end`.
struct Lanes {
  Lane context;
  unsigned first = 0;
  unsigned end = 0;
  u64 flags = 0;
  std::array<LaneValues, kMaxSources> sources;
  LaneValues results;
};

enum class Quirk : uint8_t {
  reads_vcc,        ///< The fourth source is VCC.
  sets_flag,        ///< Has a second result, a lane mask.
  flushes,          ///< Flushes denormals in every mode.
  keeps_inputs,     ///< Flushes denormal inputs in no mode.
  selects,          ///< A minimum, maximum or median: see `Behavior::min_max_pass_denormals`.
  neg_means_signed  ///< The neg modifiers select signed elements.
};
using Quirks = Flags<Quirk, uint8_t>;

struct LaneRow {
  std::string_view name;
  void (*compute)(Lanes&);
  Types types;
  Quirks quirks;
};

template <typename Lambda>
void compute_lanes(Lanes& lanes) {
  Lane lane = lanes.context;
  u64 flags = 0;
  const unsigned end = lanes.end;
#pragma GCC unroll 1
  for (unsigned index = lanes.first; index < end; ++index) {
    lane.index = index;
    lanes.results[index] = Signature<Lambda>::apply(lane, [&](size_t n) { return lanes.sources[n][index]; });
    flags |= u64{lane.flag} << index;
  }
  lanes.flags = flags;
}

template <typename Lambda>
constexpr LaneRow lane_row(std::string_view name, Lambda /*semantics*/, Quirks quirks = {}) {
  return {name, compute_lanes<Lambda>, Signature<Lambda>::kTypes, quirks};
}

/// The row of every compare of `T`, which tests the relations in `Lane::selector`.
template <typename T>
constexpr LaneRow compare_row() {
  return lane_row("v_cmp", [](Lane& lane, T a, T b) {
    return (lane.selector & (a < b ? kLess : a == b ? kEqual : a > b ? kGreater : kUnordered)) != 0;
  });
}

/// The relations that a compare's mnemonic accepts by this word: lt, nge, u and so on.
std::optional<uint8_t> relations_named(std::string_view predicate);

std::optional<LaneRow> find_integer_row(std::string_view name);
std::optional<LaneRow> find_float_row(std::string_view name);
std::optional<LaneRow> find_conversion_row(std::string_view name);
std::optional<LaneRow> find_dot_row(std::string_view name);

inline std::optional<LaneRow> copy_of(const LaneRow* row) {
  return row == nullptr ? std::nullopt : std::optional(*row);
}

}  // namespace lanewise::emulator
