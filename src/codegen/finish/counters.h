#pragma once

// The wait counters of each generation, as data.

#include <array>
#include <cstdint>
#include <span>

#include "codegen/finish/flow.h"
#include "mir/function.h"
#include "support/flags.h"

namespace lanewise::codegen {

/// What an instruction leaves outstanding.
enum class Event : uint8_t {
  vector_load,  ///< Also an atomic that returns a value.
  sample,
  flat_load,
  vector_store,
  lds,
  scalar_load,
  message,
};
constexpr unsigned kEventCount = 7;
using Events = Flags<Event, uint8_t>;

Events events_of(const mir::Inst& inst);

constexpr unsigned kMaxCounters = 3;

/// For each counter, the most events that may still be outstanding.
struct Wait {
  static constexpr uint8_t kAny = UINT8_MAX;
  std::array<uint8_t, kMaxCounters> counts{kAny, kAny, kAny};

  bool empty() const { return counts == Wait().counts; }
  void limit(unsigned counter, unsigned count) {
    counts[counter] = std::min<unsigned>(counts[counter], count);
  }
};

/// A field in the immediate of a wait instruction. Counters that share an instruction are adjacent.
struct Counter {
  isa::Op op;
  uint16_t idle;  ///< The immediate with which `op` waits for nothing.
  uint8_t shift;
  uint8_t most;  ///< Where the counter saturates; all of the field's bits.
};

struct EventRule {
  uint8_t counter;
  bool counts_in_order;  ///< It leaves the counter in issue order with the others of which this holds.
  bool writes_in_order;  ///< Its result lands after those of earlier events of its own kind.
};

struct CounterModel {
  std::span<const Counter> counters;
  std::array<EventRule, kEventCount> rules;

  const EventRule& operator[](Event event) const { return rules[static_cast<size_t>(event)]; }

  /// Adds what a wait instruction asks for to `wait`. False for any other instruction.
  bool read(const mir::Inst& inst, Wait& wait) const;

  /// Appends the fewest instructions that wait so.
  void append(mir::Function& fn, const Wait& wait, InstList& out) const;
};

const CounterModel& counter_model(Target target);

}  // namespace lanewise::codegen
