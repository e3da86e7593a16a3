#include "emulator/waits.h"

#include <algorithm>
#include <string>

#include "support/error.h"

namespace lanewise::emulator {
namespace {

/// No counter holds more operations than this, which bounds the stores remembered.
constexpr unsigned kDeepestCounter = 64;

constexpr std::array kResultQueues{Queue::vector_loads, Queue::lds, Queue::scalar};
constexpr std::array kCounterNames{"vmcnt", "lgkmcnt", "lgkmcnt"};

std::string name_of(isa::Reg reg) {
  if (reg.is_vgpr()) return fmt::format("v{}", reg.code - isa::Reg::kFirstVgpr);
  if (reg == isa::kVcc || reg == isa::kVccHi) return reg == isa::kVcc ? "vcc_lo" : "vcc_hi";
  return fmt::format("s{}", reg.code);
}

}  // namespace

void Waits::issue(Queues queues) {
  for (unsigned queue = 0; queue < kQueueCount; ++queue) {
    if (queues.has(static_cast<Queue>(queue))) ++queues_[queue].issued;
  }
}

void Waits::expect(isa::Reg reg, Queues queues, Halves halves, uint64_t address) {
  Pending& pending = registers_[reg.code];
  const bool from_memory = awaits(pending, Queue::vector_loads), from_lds = awaits(pending, Queue::lds);
  // Vector memory loads write in order, and so do samples. Two LDS loads may fill one register's two halves.
  const bool sampled = last_sample_ == progress(Queue::vector_loads).issued;
  const bool ordered =
      (queues == Queue::vector_loads && !from_lds && (!from_memory || pending.sampled == sampled)) ||
      (queues == Queue::lds && !from_memory && !pending.halves.has_any(halves));
  if (!ordered) require(reg, "overwritten");
  pending.halves = from_memory || from_lds ? pending.halves | halves : halves;
  pending.instruction = address;
  pending.sampled = sampled;
  for (const Queue queue : kResultQueues) {
    if (queues.has(queue)) pending.tickets[static_cast<size_t>(queue)] = progress(queue).issued;
  }
}

void Waits::wait(Queue queue, unsigned count) {
  Progress& state = progress(queue);
  if (count >= state.issued || (queue == Queue::scalar && count != 0)) return;
  state.complete = std::max(state.complete, state.issued - count);
  while (!state.stores.empty() && state.stores.front().ticket <= state.complete) state.stores.pop_front();
}

void Waits::wait_for_all() {
  for (unsigned queue = 0; queue < kQueueCount; ++queue) wait(static_cast<Queue>(queue), 0);
}

void Waits::note_store(Queue queue, const StoredRange& range) {
  auto& [issued, complete, stores] = progress(queue);
  if (!stores.empty() && stores.back().ticket == issued) {
    StoredRange& last = stores.back().range;
    if (last.begin + last.bytes == range.begin && last.bytes + range.bytes <= StoredRange::kMaxBytes) {
      last.bytes += range.bytes;
      return;
    }
  }
  stores.push_back({issued, range});
  while (stores.front().ticket + kDeepestCounter < issued) stores.pop_front();
}

void Waits::append_pending_stores(std::vector<StoredRange>& ranges) const {
  for (const Progress& state : queues_) {
    for (const PendingStore& store : state.stores) ranges.push_back(store.range);
  }
}

void Waits::report(isa::Reg reg, const char* use) const {
  const Pending& pending = registers_[reg.code];
  std::string needed;
  for (const Queue queue : kResultQueues) {
    if (!awaits(pending, queue)) continue;
    const auto index = static_cast<size_t>(queue);
    const uint64_t count = queue == Queue::scalar ? 0 : queues_[index].issued - pending.tickets[index];
    needed += fmt::format(" {}({})", kCounterNames[index], count);
  }
  fail("{} is {} before its wait: the load at {:#x} needs s_waitcnt{}", name_of(reg), use,
       pending.instruction, needed);
}

}  // namespace lanewise::emulator
