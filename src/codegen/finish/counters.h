#pragma once

// The wait counters of each generation, as data.

#include <array>
#include <cstdint>

#include "isa/waits.h"
#include "mir/analysis/forward_flow.h"
#include "mir/function.h"
#include "support/flags.h"

namespace lanewise::codegen {

/// What an instruction leaves outstanding.
enum class Event : uint8_t {
  vector_load,  ///< Also an atomic that returns a value, and a load into LDS.
  sample,
  flat_load,
  vector_store,  ///< Also a cache's write-back.
  flat_store,
  lds,
  flat_lds,  ///< A flat access has this too, unless it is known to be global.
  scalar_load,
  message,  ///< Also a question to a barrier.
  invalidation,
};
constexpr unsigned kEventCount = 10;
using Events = Flags<Event, uint16_t>;

constexpr Events kStoreEvents{Event::vector_store, Event::flat_store};

Events events_of(const mir::Inst& inst);

using isa::kMaxCounters;
using isa::Wait;

struct EventRule {
  uint8_t counter;
  bool counts_in_order;  ///< It leaves the counter in issue order with the others of which this holds.
  bool writes_in_order;  ///< Its result lands after those of earlier events of its own kind.
};

struct CounterModel {
  Generation generation;
  unsigned counter_count;
  std::array<EventRule, kEventCount> rules;

  const EventRule& operator[](Event event) const { return rules[static_cast<size_t>(event)]; }

  /// The count that means no wait.
  unsigned most(unsigned counter) const;

  /// Waits until none of these is outstanding.
  Wait drain(Events events) const;

  /// Adds what a wait instruction asks for to `wait`. False for any other instruction.
  bool read(const mir::Inst& inst, Wait& wait) const;

  /// Appends the fewest instructions that wait so.
  void append(mir::Function& fn, Wait wait, mir::InstList& out) const;
};

const CounterModel& counter_model(Target target);

}  // namespace lanewise::codegen
