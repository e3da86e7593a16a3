#include "emulator/wave_sync.h"

#include "emulator/dispatch.h"
#include "emulator/semantics.h"
#include "support/error.h"

namespace lanewise::emulator {

void WaveSync::initialize(unsigned resource, u32 count) {
  const std::scoped_lock lock(mutex_);
  resources_[resource] = {.count = count};
}

WaveSync::Resource& WaveSync::find(unsigned resource) {
  const auto found = resources_.find(resource);
  if (found == resources_.end())
    fail("no ds_gws_init has set up barrier {}: a grid can synchronise only in a cooperative launch",
         resource);
  return found->second;
}

bool WaveSync::pass(unsigned resource, const Wave& wave, u32 others) {
  const std::scoped_lock lock(mutex_);
  Resource& barrier = find(resource);
  if (barrier.released.erase(&wave) != 0) return true;
  if (barrier.waiting.contains(&wave)) return false;
  if (barrier.waiting.size() < barrier.count) {
    barrier.waiting.insert(&wave);
    return false;
  }
  barrier.released.merge(barrier.waiting);
  barrier.count = others;
  return true;
}

bool WaveSync::acquire(unsigned resource, const Wave& wave) {
  const std::scoped_lock lock(mutex_);
  Resource& semaphore = find(resource);
  if (semaphore.released.erase(&wave) != 0) return true;
  if (semaphore.count == 0) {
    semaphore.waiting.insert(&wave);
    return false;
  }
  --semaphore.count;
  semaphore.waiting.erase(&wave);
  return true;
}

void WaveSync::release(unsigned resource, u32 count) {
  const std::scoped_lock lock(mutex_);
  find(resource).count += count;
}

void WaveSync::release_all(unsigned resource) {
  const std::scoped_lock lock(mutex_);
  Resource& semaphore = find(resource);
  semaphore.released.merge(semaphore.waiting);
}

Action bind_wave_sync(const isa::Inst& inst, std::string_view name, Target /*target*/) {
  if (!take(name, "ds_gws_")) return {};
  return [inst, name](Wave& wave) {
    constexpr unsigned kResources = 64;
    const unsigned resource =
        (inst.modifiers.offset + (wave.read_scalar(isa::kM0, Type::b32) >> 16)) % kResources;
    // The instruction acts once for the wave, even with no lane active. It then reads lane 0.
    const auto count = [&] { return wave.read_vgpr(inst.uses[0].reg)[*wave.active() % wave.size]; };
    WaveSync& sync = wave.group.dispatch.wave_sync;
    if (name == "init") return sync.initialize(resource, count());
    if (name == "sema_v") return sync.release(resource, 1);
    if (name == "sema_br") return sync.release(resource, count());
    if (name == "sema_release_all") return sync.release_all(resource);
    const bool goes_on =
        name == "barrier" ? sync.pass(resource, wave, count()) : sync.acquire(resource, wave);
    if (!goes_on) wave.next = wave.address;
  };
}

}  // namespace lanewise::emulator
