#pragma once

// The wait instructions of each generation, and the counts that their immediates hold.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "isa/inst.h"
#include "target/model/wait_counters.h"

namespace lanewise::isa {

using model::Counter;
using model::kMaxCounters;
using enum model::Counter;

/// For each counter, the most events that may still be outstanding.
struct Wait {
  static constexpr uint8_t kAny = UINT8_MAX;
  std::array<uint8_t, kMaxCounters> counts{kAny, kAny, kAny, kAny, kAny};

  bool empty() const { return counts == Wait().counts; }
  void limit(unsigned counter, unsigned count) {
    counts[counter] = std::min<unsigned>(counts[counter], count);
  }
  void limit(const Wait& other) {
    for (unsigned counter = 0; counter < kMaxCounters; ++counter) limit(counter, other.counts[counter]);
  }
};

struct WaitInstruction {
  isa::Op op;
  /// The bits of the immediate that hold each counter's count; none for a counter that it cannot name.
  std::array<uint16_t, kMaxCounters> fields;
  uint16_t other_bits = 0;  ///< Set, to wait for nothing else.
  bool combines = false;    ///< Each of its counters also has an instruction of its own.
};

/// In the order of preference.
std::span<const WaitInstruction> wait_instructions(Target target);

/// What a wait instruction asks for; nothing for any other.
std::optional<Wait> read_wait(Op op, unsigned immediate, Target target);

/// Gathers the bits of `immediate` that are set in `field`, which need not be adjacent, into a number.
unsigned extract_bits(unsigned immediate, unsigned field);

/// The reverse: spreads the low bits of `count` over those of `field`.
unsigned deposit_bits(unsigned count, unsigned field);

}  // namespace lanewise::isa
