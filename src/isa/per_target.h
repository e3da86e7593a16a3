#pragma once

// Private to the isa library.

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "target/target.h"

namespace lanewise::isa {

/// Out of line, so that `per_target` saves no registers for it.
template <typename Value, std::unique_ptr<Value> (*Make)(Target)>
[[gnu::noinline]] const Value& make_once(std::atomic<const Value*>& slot, Target target) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (slot == nullptr) slot = Make(target).release();
  return *slot;
}

/// What `Make` gives for a processor and wave size. It is made once, by whichever thread asks first.
template <typename Value, std::unique_ptr<Value> (*Make)(Target)>
const Value& per_target(Target target) {
  // Two wave sizes for each value of the eight-bit `elf_machine`.
  static constinit std::array<std::atomic<const Value*>, 512> values{};
  std::atomic<const Value*>& slot = values[2 * target.processor->elf_machine + (target.wave_size == 64)];
  const Value* value = slot.load(std::memory_order_acquire);
  return value != nullptr ? *value : make_once<Value, Make>(slot, target);
}

}  // namespace lanewise::isa
