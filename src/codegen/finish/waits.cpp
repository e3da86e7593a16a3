#include "codegen/finish/waits.h"

#include <bit>
#include <ranges>

#include "codegen/finish/counters.h"
#include "codegen/finish/inst_queries.h"
#include "codegen/finish/lds_order.h"
#include "mir/convention.h"
#include "mir/machine.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

using isa::Trait;
using mir::RegisterRange;
using model::kWaitEventCount;

// The pass keeps a scoreboard. Each of its slots is something that an outstanding event holds: a register, by
// its code, or one of these.
constexpr unsigned kFirstEventSlot = isa::Reg::kEnd;  ///< The latest event of each kind.
/// Memory that a scalar load still reads. A vector store takes another path and could overtake the load.
constexpr unsigned kScalarReadSlot = kFirstEventSlot + kWaitEventCount;
constexpr unsigned kSlotCount = kScalarReadSlot + 1;

constexpr WaitEvents kAllEvents = WaitEvents::from_bits((1U << kWaitEventCount) - 1);

// The instructions that `prepare_loop` and `cover_neighbours` look ahead. Both bounds are arbitrary and limit
// the time; lower ones give more waits, but never a missing one.
constexpr unsigned kLoopLookahead = 64;
constexpr unsigned kNeighbours = 16;

/// A counter and a slot, as one number. The slots from `kSlotCount` on are the entries of `LdsOrder`.
using Key = uint32_t;

/// A slot whose event is outstanding where one block passes to the next.
struct Pending {
  Key key;
  uint8_t later;  ///< The fewest events, over all paths, that have entered the counter since.
};

bool may_store_to_global(const mir::Inst& inst) {
  return inst.has(Trait::stores) && memories_of(inst).global;
}

/// Each counter numbers its events as they issue, and each slot has the number (its time) of the event that
/// holds it. A slot is free once `done_` has reached that time. The numbers only grow, so nothing is ever
/// cleared, and only `touched_` is walked at a block's end.
class WaitInserter {
 public:
  using State = std::vector<Pending>;  ///< Sorted by key.

  explicit WaitInserter(mir::Function& fn)
      : fn_(fn),
        counters_(fn.target),
        lds_(fn, counters_),
        counter_count_(counters_.count()),
        at_calls_(counters_.drain(kAllEvents.without(kStoreEvents))) {
    for (unsigned counter = 0; counter < counter_count_; ++counter)
      largest_[counter] = counters_.field_maximum(counter) - 1;
    for (unsigned index = 0; index < kWaitEventCount; ++index) {
      unordered_.set(static_cast<WaitEvent>(index),
                     !counters_[static_cast<WaitEvent>(index)].counts_in_order);
    }
  }

  bool join(State& into, const State& other) {
    bool changed = false;
    merged_.clear();
    auto old = into.begin();
    for (const Pending& entry : other) {
      while (old != into.end() && old->key < entry.key) merged_.push_back(*old++);
      const bool known = old != into.end() && old->key == entry.key;
      const bool covered = known && old->later <= entry.later;
      merged_.push_back(covered ? *old : entry);
      changed |= !covered;
      old += known;
    }
    if (!changed) return false;
    merged_.insert(merged_.end(), old, into.end());
    into = merged_;
    return true;
  }

  const State& run(mir::BlockId id, const State& entry, mir::InstList& out) {
    const mir::Block& block = fn_[id];
    enter(id, entry);
    const size_t start = out.size();
    if (id.index == 0 && fn_.frame.returns) {
      counters_.append(fn_, at_calls_, out);
      assume_store();
    }
    const auto loop = std::ranges::find_if(
        block.wave_successors, [&](mir::BlockId next) { return fn_[next].loop_depth > block.loop_depth; });
    Wait wait;
    mir::for_each_issue(fn_, block, [&](mir::Issue issue) {
      const mir::Inst& first = *issue[0];
      if (first.pseudo == mir::Pseudo::schedule_barrier) return;
      LW_ASSERT(!first.is_pseudo());
      if (first.info().unit == isa::Unit::control && take_wait(*issue[0], wait, out)) return;
      const WaitEvents events = events_of(first);
      if (issued_ != done_) {
        for (const mir::Inst* inst : issue) add_needs(*inst, events, wait);
        cover_neighbours({issue.data() + issue.size(), block.insts.data() + block.insts.size()}, wait);
        if (loop != block.wave_successors.end() && first.is_branch()) prepare_loop(*loop, wait);
      }
      if (!wait.empty()) perform(std::exchange(wait, {}), out);
      for (mir::Inst* inst : issue) out.push_back(inst);
      if (!events.empty()) record(first, events);
      if (!events.empty() && is_awaited_at_once(first)) perform(counters_.drain(events), out);
      if (first.is(isa::Op::s_swappc_b64)) assume_store();
    });
    merge_waits(start, out);
    return leave();
  }

 private:
  static Key key_of(unsigned counter, unsigned slot) { return slot * kMaxCounters + counter; }

  static unsigned slot_of(WaitEvent event) { return kFirstEventSlot + static_cast<unsigned>(event); }

  /// Gives false if the instruction is no wait. One that a pass asked for joins `requested`, and may be
  /// dropped. A written one stays as it is.
  bool take_wait(mir::Inst& inst, Wait& requested, mir::InstList& out) {
    if (inst.is(isa::Op::s_waitcnt) && WaitCounters::requests_lds_filled(inst)) {
      need_entry(lds_.latest_fill(), requested);
      return true;
    }
    if (!inst.verbatim) return counters_.read(inst, requested);
    Wait written;
    if (!counters_.read(inst, written)) return false;
    // A load that the author counts as a vector one may have become a scalar load.
    if (written.counts[isa::vmcnt] != Wait::kAny)
      need_slot(counters_[WaitEvent::scalar_load].counter, kScalarReadSlot, requested);
    out.push_back(&inst);
    has_written_wait_ = true;
    complete(written);
    return true;
  }

  /// No slot stands for SCC, which s_barrier_signal_isfirst writes late.
  bool is_awaited_at_once(const mir::Inst& inst) const {
    return inst.is(isa::Op::s_barrier_signal_isfirst) ||
           (fn_.target.modes.has(Mode::precise_memory) &&
            (inst.has(Trait::loads) || inst.has(Trait::stores)));
  }

  /// Another function may have left a store outstanding, which a fence must wait for.
  void assume_store() {
    const unsigned counter = counters_[WaitEvent::vector_store].counter;
    if (at_calls_.counts[counter] == 0) return;
    stamp(key_of(counter, slot_of(WaitEvent::vector_store)), ++issued_[counter]);
  }

  /// Frees every slot, and then gives those of `entry` times with the right number of later events.
  void enter(mir::BlockId block, const State& entry) {
    done_ = issued_;
    for (const auto [key, later] : entry) {
      const unsigned counter = key % kMaxCounters;
      issued_[counter] = std::max(issued_[counter], done_[counter] + later + 1);
    }
    if (lds_.is_needed()) lds_.enter(block);
    for (const auto [key, later] : entry) {
      const uint32_t time = issued_[key % kMaxCounters] - later;
      if (const unsigned slot = key / kMaxCounters; slot < kSlotCount) {
        stamp(key, time);
      } else {
        lds_.inherit({LdsOrder::Kind::unpack(slot - kSlotCount), time});
      }
    }
    if (lds_.is_needed()) lds_.sort();
  }

  const State& leave() {
    exit_.clear();
    for (const unsigned slot : touched_) {
      is_touched_[slot] = false;
      for (unsigned counter = 0; counter < counter_count_; ++counter) {
        const Key key = key_of(counter, slot);
        if (times_[key] > done_[counter]) exit_.push_back({key, events_since(counter, times_[key])});
      }
    }
    touched_.clear();
    lds_.for_each([&](const LdsOrder::Entry& entry) {
      const unsigned counter = lds_.counter_of(entry.kind);
      exit_.push_back({key_of(counter, kSlotCount + entry.kind.pack()), events_since(counter, entry.time)});
    });
    std::ranges::sort(exit_, {}, [](Pending pending) { return uint64_t{pending.key} << 8 | pending.later; });
    if (lds_.is_needed()) exit_.erase(std::ranges::unique(exit_, {}, &Pending::key).begin(), exit_.end());
    return exit_;
  }

  void stamp(Key key, uint32_t time) {
    times_[key] = time;
    const unsigned slot = key / kMaxCounters;
    if (!std::exchange(is_touched_[slot], true)) touched_.push_back(slot);
  }

  /// A counter saturates, and its largest value means no wait.
  uint8_t events_since(unsigned counter, uint32_t time) const {
    return std::min(issued_[counter] - time, largest_[counter]);
  }

  WaitEvents pending_events(unsigned counter) const {
    WaitEvents events;
    for (unsigned index = 0; index < kWaitEventCount; ++index) {
      events.set(static_cast<WaitEvent>(index),
                 times_[key_of(counter, kFirstEventSlot + index)] > done_[counter]);
    }
    return events;
  }

  bool is_in_order(unsigned counter) const { return !pending_events(counter).has_any(unordered_); }

  /// Adds to `wait` what frees the slot.
  void need_slot(unsigned counter, unsigned slot, Wait& wait) const {
    need_event(counter, times_[key_of(counter, slot)], wait);
  }

  void need_event(unsigned counter, uint32_t time, Wait& wait) const {
    if (time > done_[counter]) wait.limit(counter, is_in_order(counter) ? events_since(counter, time) : 0);
  }

  void need_entry(const LdsOrder::Entry* entry, Wait& wait) const {
    if (entry != nullptr) need_event(lds_.counter_of(entry->kind), entry->time, wait);
  }

  void need_register(unsigned slot, unsigned exempt_counter, Wait& wait) const {
    for (unsigned counter = 0; counter < counter_count_; ++counter) {
      if (counter != exempt_counter) need_slot(counter, slot, wait);
    }
  }

  void need_registers(RegisterRange range, unsigned exempt_counter, Wait& wait) const {
    for (unsigned slot = range.first; slot < range.end; ++slot) {
      if (is_touched_[slot]) need_register(slot, exempt_counter, wait);
    }
  }

  /// The counter whose pending results are sure to land before those of `events`, or `kMaxCounters`.
  unsigned counter_written_in_order(WaitEvents events) const {
    if (!std::has_single_bit(events.bits())) return kMaxCounters;
    const model::EventRule& rule = counters_[static_cast<WaitEvent>(std::countr_zero(events.bits()))];
    if (!rule.writes_in_order) return kMaxCounters;
    return pending_events(rule.counter).without(kStoreEvents) == events ? rule.counter : kMaxCounters;
  }

  /// Adds to `wait` what must have finished before the instruction issues.
  void add_needs(const mir::Inst& inst, WaitEvents events, Wait& wait) const {
    if (mir::leaves_function(inst)) return wait.limit(at_calls_);
    if ((inst.is(isa::Op::s_barrier) || inst.is(isa::Op::s_barrier_signal) ||
         inst.is(isa::Op::s_barrier_signal_isfirst)) &&
        (!fn_.target.has(Feature::barrier_backs_off) || fn_.target.modes.has(Mode::drains_at_barriers))) {
      return wait.limit(counters_.drain(kAllEvents));
    }
    const unsigned exempt = counter_written_in_order(events);
    // A load into one half does not read the other, unless that is its address too.
    const auto is_result = [&](const mir::Operand& use) {
      return !use.tied && mir::registers_of(use).overlaps(mir::registers_of(inst.def()));
    };
    const bool keeps_half = inst.has(Trait::loads) &&
                            inst.info().traits.has_any({Trait::writes_low_half, Trait::writes_high_half}) &&
                            std::ranges::none_of(inst.uses(), is_result);
    mir::for_each_read(inst, fn_.target, [&](RegisterRange range) {
      need_registers(range, keeps_half && range == mir::registers_of(inst.def()) ? exempt : kMaxCounters,
                     wait);
    });
    mir::for_each_write(inst, fn_.target, [&](RegisterRange range) { need_registers(range, exempt, wait); });
    if (may_store_to_global(inst))
      need_slot(counters_[WaitEvent::scalar_load].counter, kScalarReadSlot, wait);
    if (lds_.is_needed()) need_entry(lds_.awaited_by(inst), wait);
  }

  /// LDS results arrive close together, so one wait may as well do for the next few instructions, as long as
  /// it leaves half of the accesses under way. That share is a heuristic: it trades fewer waits against a
  /// longer stall.
  void cover_neighbours(mir::Issue following, Wait& wait) const {
    const unsigned counter = counters_[WaitEvent::lds].counter;
    const unsigned count = wait.counts[counter];
    if (count == Wait::kAny || count < 2) return;
    for (const mir::Inst* inst : following | std::views::take(kNeighbours)) {
      if (inst->info().unit == isa::Unit::matrix) return;
      Wait needed;
      const auto need = [&](RegisterRange range) { need_registers(range, kMaxCounters, needed); };
      mir::for_each_read(*inst, fn_.target, need);
      mir::for_each_write(*inst, fn_.target, need);
      if (2U * needed.counts[counter] < count) return;
      wait.limit(counter, needed.counts[counter]);
    }
  }

  /// A wait inside a loop runs in every iteration, even if only the first needs it. And while an event that
  /// may finish out of order is outstanding, every wait on its counter is for 0. So such events are awaited
  /// before the loop, as are the results that it reads before it loads anything.
  void prepare_loop(mir::BlockId header, Wait& wait) const {
    for (unsigned counter = 0; counter < counter_count_; ++counter) {
      if (!is_in_order(counter)) wait.limit(counter, 0);
    }
    for (const mir::Inst* inst : fn_[header].insts | std::views::take(kLoopLookahead)) {
      mir::for_each_read(*inst, fn_.target,
                         [&](RegisterRange range) { need_registers(range, kMaxCounters, wait); });
      if (inst->has(Trait::loads)) return;
    }
  }

  void perform(const Wait& wait, mir::InstList& out) { counters_.append(fn_, complete(wait), out); }

  /// Takes a wait as done, and gives it without the counters that were 0 already.
  Wait complete(Wait wait) {
    for (unsigned counter = 0; counter < counter_count_; ++counter) {
      uint8_t& count = wait.counts[counter];
      if (issued_[counter] == done_[counter]) count = Wait::kAny;
      if (count == Wait::kAny || (count != 0 && !is_in_order(counter))) continue;
      done_[counter] = issued_[counter] - std::min<uint32_t>(count, issued_[counter] - done_[counter]);
      if (lds_.is_needed()) lds_.retire(counter, done_[counter]);
    }
    return wait;
  }

  void record(const mir::Inst& inst, WaitEvents events) {
    for (unsigned rest = events.bits(); rest != 0; rest &= rest - 1) {
      const unsigned event = std::countr_zero(rest);
      const unsigned counter = counters_[static_cast<WaitEvent>(event)].counter;
      const uint32_t time = ++issued_[counter];
      stamp(key_of(counter, kFirstEventSlot + event), time);
      mir::for_each_write(inst, fn_.target, [&](RegisterRange range) {
        for (unsigned slot = range.first; slot < range.end; ++slot) stamp(key_of(counter, slot), time);
      });
      if (static_cast<WaitEvent>(event) == WaitEvent::scalar_load &&
          inst.access.space != AddressSpace::constant) {
        stamp(key_of(counter, kScalarReadSlot), time);
      }
    }
    if (lds_.is_needed()) lds_.record(inst, issued_[lds_.counter_of({.fills = loads_into_lds(inst)})]);
  }

  /// Neighbouring waits become one, as each takes a turn to issue. Only a written wait can have a neighbour.
  void merge_waits(size_t start, mir::InstList& out) {
    if (!std::exchange(has_written_wait_, false)) return;
    size_t kept = start;
    for (mir::Inst* inst : std::span(out).subspan(start)) {
      mir::Inst* both = kept != start ? counters_.merged(fn_, *out[kept - 1], *inst) : nullptr;
      out[both != nullptr ? kept - 1 : kept++] = both != nullptr ? both : inst;
    }
    out.resize(kept);
  }

  mir::Function& fn_;
  WaitCounters counters_;
  LdsOrder lds_;
  unsigned counter_count_;
  Wait at_calls_;  ///< By the calling convention, a function waits so on entry and before it returns.
  std::array<uint32_t, kMaxCounters> largest_{};  ///< The largest count that waits.
  WaitEvents unordered_;
  std::array<uint32_t, kMaxCounters> issued_{};  ///< The time of each counter's latest event.
  std::array<uint32_t, kMaxCounters> done_{};    ///< That of the latest which is known to have finished.
  std::array<uint32_t, size_t{kSlotCount} * kMaxCounters> times_{};
  std::array<bool, kSlotCount> is_touched_{};
  std::vector<uint16_t> touched_;  ///< The slots that have had an event in this block.
  bool has_written_wait_ = false;  ///< In this block.
  State exit_;
  State merged_;
};

}  // namespace

void insert_waits(mir::Function& fn) {
  WaitInserter inserter(fn);
  rewrite_forward(fn, inserter);
}

}  // namespace lanewise::codegen
