#pragma once

// Memory instructions take effect at once, but their results count as absent until a wait proves that they
// have arrived. A missing wait is therefore a fault on every run, whatever the timing.

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "isa/register.h"
#include "support/flags.h"

namespace lanewise::emulator {

/// Kinds of memory operation. Those of one kind complete in order, but for the scalar ones.
enum class Queue : uint8_t { vector_loads, lds, scalar, vector_stores };
using Queues = Flags<Queue, uint8_t>;
constexpr unsigned kQueueCount = 4;

enum class Half16 : uint8_t { low, high };
using Halves = Flags<Half16, uint8_t>;
constexpr Halves kBothHalves{Half16::low, Half16::high};

/// Bytes, by flat address, that a store has written.
struct StoredRange {
  static constexpr uint32_t kMaxBytes = 256;

  uint64_t begin = 0;
  uint32_t bytes = 0;
  uint32_t wave = 0;
  uint64_t instruction = 0;
};

class Waits {
 public:
  /// Starts an operation in each of `queues`.
  void issue(Queues queues);

  /// Says that the vector load just issued goes through a sampler. It counts in order with other loads, but
  /// may write its result before or after them.
  void note_sample() { last_sample_ = progress(Queue::vector_loads).issued; }

  /// Makes `reg` pending on the operation just issued by the instruction at `address`.
  /// Throws `Error` if an earlier one might write it afterwards.
  void expect(isa::Reg reg, Queues queues, Halves halves, uint64_t address);

  /// Throws `Error` if `reg` is pending; `use` is "read" or "overwritten".
  void require(isa::Reg reg, const char* use) const {
    const Pending& pending = registers_[reg.code];
    const bool absent = reg.is_vgpr() ? awaits(pending, Queue::vector_loads) || awaits(pending, Queue::lds)
                                      : awaits(pending, Queue::scalar);
    if (absent) [[unlikely]] {
      report(reg, use);
    }
  }

  /// What follows from at most `count` operations being outstanding in a counter that `queue` adds to.
  void wait(Queue queue, unsigned count);
  void wait_for_all();

  /// Remembers a store of the operation just issued, until it is waited for.
  void note_store(Queue queue, const StoredRange& range);
  void append_pending_stores(std::vector<StoredRange>& ranges) const;

 private:
  /// An operation's ticket is its place in its queue, from 1.
  struct Pending {
    std::array<uint64_t, 3> tickets{};
    uint64_t instruction = 0;
    Halves halves;
    bool sampled = false;
  };
  struct PendingStore {
    uint64_t ticket;
    StoredRange range;
  };
  struct Progress {
    uint64_t issued = 0;
    uint64_t complete = 0;
    std::deque<PendingStore> stores;
  };

  Progress& progress(Queue queue) { return queues_[static_cast<std::size_t>(queue)]; }
  bool awaits(const Pending& pending, Queue queue) const {
    return pending.tickets[static_cast<std::size_t>(queue)] > queues_[static_cast<size_t>(queue)].complete;
  }
  [[noreturn]] void report(isa::Reg reg, const char* use) const;

  uint64_t last_sample_ = 0;
  std::array<Progress, kQueueCount> queues_;
  std::array<Pending, isa::Reg::kFirstAgpr> registers_{};
};

}  // namespace lanewise::emulator
