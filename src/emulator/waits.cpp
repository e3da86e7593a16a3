#include "emulator/waits.h"

#include <algorithm>
#include <string>

#include "support/bits.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::emulator {
namespace {

/// By `Queue`.
constexpr std::array kSharedCounters{"vmcnt", "lgkmcnt", "vmcnt", "lgkmcnt", "vscnt"};
constexpr std::array kSplitCounters{"loadcnt", "dscnt", "samplecnt", "kmcnt", "storecnt"};

std::string name_of(isa::Reg reg) {
  if (reg.is_vgpr()) return format_text("v{}", reg.code - isa::Reg::kFirstVgpr);
  if (reg.is_agpr()) return format_text("a{}", reg.code - isa::Reg::kFirstAgpr);
  if (reg == isa::kVcc || reg == isa::kVccHi) return reg == isa::kVcc ? "vcc_lo" : "vcc_hi";
  return format_text("s{}", reg.code);
}

}  // namespace

std::string_view Waits::counter_name(Queue queue) const {
  return (target_.has(Feature::split_counters) ? kSplitCounters
                                               : kSharedCounters)[static_cast<size_t>(queue)];
}

void Waits::issue(Queues queues, Queues early) {
  latest_ = queues;
  sampling_ = false;
  for (unsigned index = 0; index < kQueueCount; ++index) {
    const auto queue = static_cast<Queue>(index);
    if (!queues.has(queue)) continue;
    Progress& state = queues_[index];
    ++state.issued;
    if (!early.has(queue)) state.ordered_tickets[state.ordered++ % kDeepestCounter] = state.issued;
  }
}

Queues Waits::awaited(const Pending& pending) const {
  for (unsigned index = 0; index < kResultQueues; ++index) {
    if (pending.tickets[index] <= queues_[index].complete)
      pending.queues.set(static_cast<Queue>(index), false);
  }
  return pending.queues;
}

void Waits::expect(isa::Reg reg, Halves halves, uint64_t address) {
  Pending& pending = registers_[reg.code];
  const Queues earlier = awaited(pending);
  // Before gfx12 vector memory loads write in order, and so do samples. Two loads of a kind may always fill
  // one register's two halves.
  const bool in_order = latest_ == Queue::vector_loads && !target_.has(Feature::split_counters);
  const bool same_kind = earlier == latest_ && pending.sampled == sampling_;
  if (!same_kind || (!in_order && pending.halves.has_any(halves))) require(reg, "overwritten");
  pending.halves = earlier.empty() ? halves : pending.halves | halves;
  pending.queues = latest_;
  pending.instruction = address;
  pending.sampled = sampling_;
  for (unsigned index = 0; index < kResultQueues; ++index) pending.tickets[index] = queues_[index].issued;
}

void Waits::wait(Queue queue, unsigned count) {
  Progress& state = progress(queue);
  if (count > state.ordered || count >= kDeepestCounter || (queue == Queue::scalar && count != 0)) return;
  const uint64_t proven =
      count == 0 ? state.issued : state.ordered_tickets[(state.ordered - count) % kDeepestCounter] - 1;
  state.complete = std::max(state.complete, proven);
  const auto forget_complete = [&](PendingStores& stores) {
    while (!stores.empty() && stores.front().ticket <= state.complete) stores.pop_front();
  };
  forget_complete(state.stores);
  if (queue == Queue::vector_loads) forget_complete(lds_fills_);
}

void Waits::wait_for_all() {
  for (unsigned queue = 0; queue < kQueueCount; ++queue) wait(static_cast<Queue>(queue), 0);
}

void Waits::remember(PendingStores& stores, const StoredRange& range) {
  const uint64_t ticket = progress(range.queue).issued;
  if (!stores.empty() && stores.back().ticket == ticket) {
    StoredRange& last = stores.back().range;
    if (last.begin + last.bytes == range.begin && last.bytes + range.bytes <= StoredRange::kMaxBytes) {
      last.bytes += range.bytes;
      return;
    }
  }
  stores.push_back({ticket, range});
  while (stores.front().ticket + kDeepestCounter < ticket) stores.pop_front();
}

void Waits::note_store(const StoredRange& range) { remember(progress(range.queue).stores, range); }

void Waits::note_lds_fill(const StoredRange& range) { remember(lds_fills_, range); }

void Waits::append_pending_stores(std::vector<StoredRange>& ranges) const {
  for (const Progress& state : queues_) {
    for (const PendingStore& store : state.stores) ranges.push_back(store.range);
  }
  for (const PendingStore& fill : lds_fills_) ranges.push_back(fill.range);
}

void Waits::require_lds(uint64_t begin, size_t size) const {
  for (const auto& [ticket, range] : lds_fills_) {
    if (range.begin >= begin + size || range.begin + range.bytes <= begin) continue;
    fail("LDS is used before its wait: the load at {:#x} fills it, and needs a wait for {}",
         range.instruction, counter_name(range.queue));
  }
}

void Waits::note_lds_access(uint32_t offset, size_t size, uint64_t address) {
  const size_t end = divide_up(offset + size, 4);
  if (lds_accesses_.size() < end) lds_accesses_.resize(end);
  for (size_t dword = offset / 4; dword < end; ++dword) lds_accesses_[dword] = {issued(Queue::lds), address};
}

void Waits::require_lds_idle(uint32_t offset, size_t size) const {
  const size_t end = std::min<size_t>(divide_up(offset + size, 4), lds_accesses_.size());
  for (size_t dword = offset / 4; dword < end; ++dword) {
    if (lds_accesses_[dword].ticket <= complete(Queue::lds)) continue;
    fail("LDS is filled too soon: the load can overtake the access at {:#x}, which needs a wait for {}",
         lds_accesses_[dword].instruction, counter_name(Queue::lds));
  }
}

void Waits::check_arrived(isa::Reg reg, const char* use) const {
  const Pending& pending = registers_[reg.code];
  const Queues queues = awaited(pending);
  if (queues.empty()) return;
  const bool split = target_.has(Feature::split_counters);
  std::string needed = split ? "" : " s_waitcnt";
  for (unsigned index = 0; index < kResultQueues; ++index) {
    const auto queue = static_cast<Queue>(index);
    if (!queues.has(queue)) continue;
    const auto is_later = [&](uint64_t ticket) { return ticket > pending.tickets[index]; };
    const auto count =
        queue == Queue::scalar ? 0 : std::ranges::count_if(queues_[index].ordered_tickets, is_later);
    needed += split ? format_text(" s_wait_{} {}", counter_name(queue), count)
                    : format_text(" {}({})", counter_name(queue), count);
  }
  fail("{} is {} before its wait: the load at {:#x} needs{}", name_of(reg), use, pending.instruction, needed);
}

}  // namespace lanewise::emulator
