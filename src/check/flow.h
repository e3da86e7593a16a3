#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "check/routine.h"

namespace lanewise::check {

/// Finds what may hold at each block's start, then walks each block once more to report.
///
/// `state.join(other)` returns whether the state grew, which it can do only finitely often.
/// `advance(state, step, report)` applies a step, and calls `report(describe)` for each fault.
template <typename State, typename Advance>
void follow_all_paths(Routine& routine, State start, Advance advance) {
  if (routine.blocks.empty()) return;
  std::vector<std::optional<State>> entries(routine.blocks.size());
  entries[0] = std::move(start);
  const auto walk = [&](uint32_t block, bool reporting) {
    State state = entries[block].value_or(State());
    for (uint32_t index = routine.blocks[block].first; index < routine.blocks[block].end; ++index) {
      const Step& step = routine.steps[index];
      bool may_report = reporting;
      advance(state, step, [&](const auto& describe) {
        if (std::exchange(may_report, false)) routine.report(step, describe());
      });
    }
    return state;
  };
  // Sweeps in address order, so that a loop is walked again only after all of its back edges are seen.
  std::set<uint32_t> pending{0};
  for (uint32_t block = 0; !pending.empty();) {
    const auto next = pending.lower_bound(block);
    block = pending.extract(next != pending.end() ? next : pending.begin()).value();
    const State state = walk(block, false);
    for (const uint32_t successor : routine.blocks[block].successors) {
      std::optional<State>& entry = entries[successor];
      if (entry && !entry->join(state)) continue;
      if (!entry) entry = state;
      pending.insert(successor);
    }
  }
  for (uint32_t block = 0; block < entries.size(); ++block) walk(block, true);
}

/// A state that is a set of things under way, each with an `age` that counts what has issued since.
/// Items are the same if their `key()` is, and the younger is the more dangerous.
template <typename Item>
struct OpenItems {
  std::vector<Item> items;

  bool add(const Item& item) {
    const auto place = std::ranges::lower_bound(items, item.key(), {}, &Item::key);
    if (place == items.end() || place->key() != item.key()) {
      items.insert(place, item);
    } else if (item.age < place->age) {
      *place = item;
    } else {
      return false;
    }
    return true;
  }

  bool join(const OpenItems& other) {
    bool grew = false;
    for (const Item& item : other.items) grew |= add(item);
    return grew;
  }
};

}  // namespace lanewise::check
