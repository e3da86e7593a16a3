#pragma once

// Memory instructions take effect at once, but their results count as absent until a wait proves that they
// have arrived. A missing wait is therefore a fault on every run, whatever the timing.

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "isa/register.h"
#include "support/flags.h"
#include "target/target.h"

namespace lanewise::emulator {

/// The kinds of memory operation that waits tell apart. Those of one kind complete in order, except scalar
/// ones.
enum class Queue : uint8_t { vector_loads, lds, samples, scalar, vector_stores };
using Queues = Flags<Queue, uint8_t>;
constexpr unsigned kQueueCount = 5;

enum class Half16 : uint8_t { low, high };
using Halves = Flags<Half16, uint8_t>;
constexpr Halves kBothHalves{Half16::low, Half16::high};

/// Bytes, by flat address, that a store or a load into LDS has written.
struct StoredRange {
  /// Neighbouring ranges merge up to this arbitrary size, which bounds how far back a search must start.
  static constexpr uint32_t kMaxBytes = 256;

  uint64_t begin = 0;
  uint32_t bytes = 0;
  uint16_t wave = 0;
  Queue queue = Queue::lds;
  uint64_t instruction = 0;
};

class Waits {
 public:
  explicit Waits(Target target) : target_(target) {}

  /// Where this processor counts stores and samples: with the loads, unless they have a counter.
  Queue stores() const {
    return target_.has(Feature::store_counter) ? Queue::vector_stores : Queue::vector_loads;
  }
  Queue samples() const {
    return target_.has(Feature::split_counters) ? Queue::samples : Queue::vector_loads;
  }

  std::string_view counter_name(Queue queue) const;

  /// Starts an operation in each of `queues`. In those of `early` it may finish before older ones, so it
  /// proves nothing about them.
  void issue(Queues queues, Queues early = {});

  /// Says that the operation just issued goes through a sampler. Even where it counts in order with loads, it
  /// may write its result before or after them.
  void note_sample() { sampling_ = true; }

  /// The operation just issued is in several queues, but a wait on this one is enough for its result.
  void note_result_only_in(Queue queue) { latest_ = queue; }

  /// Makes `reg` pending on the operation just issued by the instruction at `address`.
  /// Throws `Error` if an earlier one might write it afterwards.
  void expect(isa::Reg reg, Halves halves, uint64_t address);

  /// Throws `Error` if `reg` is pending; `use` is "read" or "overwritten".
  void require(isa::Reg reg, const char* use) const {
    if (!registers_[reg.code].queues.empty()) [[unlikely]] {
      check_arrived(reg, use);
    }
  }

  /// Marks as complete what must be so if at most `count` operations are outstanding on the queue's counter.
  void wait(Queue queue, unsigned count);
  void wait_for_all();

  /// How many operations the wave has ever put in this queue, and how many of them waits have covered.
  uint64_t issued(Queue queue) const { return queues_[static_cast<size_t>(queue)].issued; }
  uint64_t complete(Queue queue) const { return queues_[static_cast<size_t>(queue)].complete; }

  /// Remembers a store of the operation just issued, until it is waited for.
  void note_store(const StoredRange& range);
  void append_pending_stores(std::vector<StoredRange>& ranges) const;

  /// Likewise for bytes of LDS that a load fills, which even this wave must wait for.
  void note_lds_fill(const StoredRange& range);

  /// Throws `Error` if a load has yet to fill any of these bytes.
  void require_lds(uint64_t begin, size_t size) const;

  /// Remembers that the operation just issued, by the instruction at `address`, reads or writes this LDS.
  void note_lds_access(uint32_t offset, size_t size, uint64_t address);

  /// Throws `Error` if such an access may still be under way, as a load into LDS can overtake it.
  void require_lds_idle(uint32_t offset, size_t size) const;

 private:
  /// No counter holds more operations than this.
  static constexpr unsigned kDeepestCounter = 64;
  static constexpr unsigned kResultQueues = 4;  ///< All but that of stores, which is last.

  /// A register's outstanding load. An operation's ticket is its sequence number in a queue, from 1.
  struct Pending {
    mutable Queues queues;  ///< Emptied when the result is found to have arrived.
    Halves halves;
    bool sampled = false;
    std::array<uint64_t, kResultQueues> tickets{};
    uint64_t instruction = 0;
  };
  struct PendingStore {
    uint64_t ticket;
    StoredRange range;
  };
  using PendingStores = std::deque<PendingStore>;
  struct LdsAccess {
    uint64_t ticket = 0;
    uint64_t instruction = 0;
  };
  struct Progress {
    uint64_t issued = 0;
    uint64_t complete = 0;
    /// How many of those issued complete in order, and a ring buffer of the latest ones' tickets.
    uint64_t ordered = 0;
    std::array<uint64_t, kDeepestCounter> ordered_tickets{};
    PendingStores stores;
  };

  Progress& progress(Queue queue) { return queues_[static_cast<size_t>(queue)]; }
  Queues awaited(const Pending& pending) const;
  void check_arrived(isa::Reg reg, const char* use) const;
  void remember(PendingStores& stores, const StoredRange& range);

  Target target_;
  Queues latest_;
  bool sampling_ = false;
  std::array<Progress, kQueueCount> queues_;
  PendingStores lds_fills_;
  std::vector<LdsAccess> lds_accesses_;  ///< The latest of each dword.
  std::array<Pending, isa::Reg::kEnd> registers_{};
};

}  // namespace lanewise::emulator
