#include "codegen/allocate/preferences.h"

#include <algorithm>

namespace lanewise::codegen {
namespace {

using isa::Reg;
using mir::Bank;
using mir::Operand;
using mir::Value;

Segment hull_of(const Bundle& bundle) {
  Segment hull{UINT32_MAX, 0};
  for (const std::vector<Segment>& range : bundle.ranges) {
    if (!range.empty())
      hull = {std::min(hull.start, range.front().start), std::max(hull.end, range.back().end)};
  }
  return hull;
}

/// The registers from which `dwords` in a row are all in `open`.
BankMask runs_in(BankMask open, unsigned dwords) {
  for (unsigned length = 1; length < dwords;) {
    const unsigned step = std::min(length, dwords - length);
    open &= open >> step;
    length += step;
  }
  return open;
}

}  // namespace

Preferences::Preferences(const mir::Function& fn, const mir::Liveness& live, const mir::Timeline& timeline,
                         const RegisterFile& file)
    : fn_(fn), file_(file), intervals_(fn, live, timeline), bundles_(fn, intervals_, timeline) {
  for (const Bank bank : RegisterFile::kBanks)
    plan(bank, timeline.end(mir::BlockId(fn.blocks.size() - 1)) + 1);
}

void Preferences::plan(Bank bank, uint32_t end_of_time) {
  struct Candidate {
    bool is_free;
    bool has_no_wish;
    int narrowness;
    uint32_t start;
    Bundle* bundle;
    auto operator<=>(const Candidate&) const = default;
  };
  std::vector<Candidate> candidates;
  for (Bundle& bundle : bundles_.all()) {
    if (bundle.bank != bank || bundle.ranges.empty() || bundle.is_chain) continue;
    candidates.push_back({!bundle.is_bound, bundle.base.is_off(), -static_cast<int>(bundle.ranges.size()),
                          hull_of(bundle).start, &bundle});
  }
  if (candidates.empty()) return;
  std::vector<uint32_t> is_boundary(end_of_time + 1);
  for (const Candidate& candidate : candidates) {
    for (const std::vector<Segment>& range : candidate.bundle->ranges) {
      for (const Segment segment : range) is_boundary[segment.start] = is_boundary[segment.end] = 1;
    }
  }
  Reservations& reservations = reservations_[static_cast<size_t>(bank)] =
      Reservations(std::move(is_boundary));

  std::ranges::sort(candidates);
  const BankMask usable = file_.usable().of(bank);
  for (const Candidate& candidate : candidates) {
    Bundle& bundle = *candidate.bundle;
    if (!bundle.is_bound) {
      BankMask starts = runs_in(usable, bundle.ranges.size());
      BankMask taken;
      for (size_t index = 0; index < bundle.ranges.size(); ++index) {
        if (index == 0 || bundle.ranges[index] != bundle.ranges[index - 1]) {
          taken = {};
          for (const Segment segment : bundle.ranges[index]) taken |= reservations.during(segment);
        }
        starts &= ~(taken >> index);
      }
      if (bundle.base.is_off() || !starts.has(bundle.base.code - mir::first_register(bank).code))
        bundle.base = lowest(bank, starts, bundle.ranges.size());
    }
    if (!bundle.base.is_off()) reserve(bundle, 0);
  }
}

void Preferences::reserve(const Bundle& bundle, uint32_t from) {
  const unsigned first = bundle.base.code - mir::first_register(bundle.bank).code;
  BankMask registers;
  for (size_t index = 0; index < bundle.ranges.size(); ++index) {
    registers.add(first + index);
    if (index + 1 < bundle.ranges.size() && bundle.ranges[index] == bundle.ranges[index + 1]) continue;
    for (const Segment segment : bundle.ranges[index]) {
      if (segment.end > from) reservations_[static_cast<size_t>(bundle.bank)].reserve(segment, registers);
    }
    registers = {};
  }
}

Reg Preferences::register_at(Bundles::Position position) {
  if (!position) return isa::kOff;
  const Reg base = bundles_.all()[position.bundle].base;
  return base.is_off() ? base : base + position.index;
}

Reg Preferences::home(Value value) {
  return intervals_.knows(value) ? register_at(bundles_.home(value)) : isa::kOff;
}

Reg Preferences::destination(Value value) {
  return intervals_.knows(value) ? register_at(bundles_.destination(value)) : isa::kOff;
}

Reg Preferences::lowest(Bank bank, BankMask starts, unsigned dwords) const {
  starts &= BankMask::multiples_of(file_.alignment(bank, dwords));
  const unsigned number = starts.lowest();
  const Reg first = mir::first_register(bank) + number;
  return number < BankMask::kSize && file_.admits(bank, first, dwords) ? first : isa::kOff;
}

/// The VGPR with which an instruction is likeliest to join a dual-issue pair. To move up to a partner it must
/// not overwrite what was read lately, and the two destinations must differ in parity. A register that the
/// instruction itself reads last costs nothing. The weights are tuned.
Reg Preferences::best_for_pairing(const BankMask& open, Segment interval, Reg conflict) {
  constexpr unsigned kRestTime =
      32;  // In instructions since the last read; about as far as one moves to pair.
  constexpr unsigned kSameParityCost = 8;
  constexpr unsigned kConflictCost =
      24;  // That rules a pair out, where the others only make one less likely.
  constexpr unsigned kMostTried =
      16;  // The lowest free registers; looking further costs compile time for little.
  const uint32_t now = interval.start;
  unsigned best = BankMask::kSize;
  unsigned best_cost = UINT32_MAX;
  unsigned tried = 0;
  open.visit_while([&](unsigned number) {
    const uint32_t end = vgpr_ends_[number];
    unsigned cost = end != 0 && end < now ? std::max(end + kRestTime, now) - now : 0;
    cost += (number ^ last_for_pairing_) % 2 == 0 ? kSameParityCost : 0;
    cost += conflict.is_vgpr() && (number ^ conflict.code) % 2 == 0 ? kConflictCost : 0;
    best = cost < best_cost ? number : best;
    best_cost = std::min(cost, best_cost);
    return ++tried < kMostTried && cost != 0;
  });
  if (best == BankMask::kSize) return isa::kOff;
  vgpr_ends_[best] = interval.end;
  last_for_pairing_ = best;
  return isa::vgpr(best);
}

/// Free registers that no bundle has reserved during `interval`. Failing that, those whose next reservation
/// comes latest, found by bisection, so that the value is evicted as late as possible.
Reg Preferences::least_wanted(Bank bank, const BankMask& free, unsigned dwords, Segment interval,
                              Reg conflict) {
  // With calls, more registers would cost saves.
  const bool pairs =
      fn_.target.has(Feature::dual_issue) && fn_.target.wave_size == 32 && !fn_.frame.has_pointers();
  if (pairs && bank == Bank::vgpr && dwords == 1) {
    BankMask open = ~reservations_[static_cast<size_t>(bank)].during(interval);
    if (const Reg reg = best_for_pairing(open &= free, interval, conflict); !reg.is_off()) return reg;
  }
  const auto unwanted_until = [&](uint32_t end) {
    BankMask open = ~reservations_[static_cast<size_t>(bank)].during({interval.start, end});
    return lowest(bank, runs_in(open &= free, dwords), dwords);
  };
  if (const Reg first = unwanted_until(interval.end); !first.is_off()) return first;
  Reg best = lowest(bank, runs_in(free, dwords), dwords);
  for (uint32_t reached = interval.start, missed = interval.end; !best.is_off() && reached + 1 < missed;) {
    const uint32_t middle = reached + (missed - reached) / 2;
    const Reg first = unwanted_until(middle);
    (first.is_off() ? missed : reached) = middle;
    if (!first.is_off()) best = first;
  }
  return best;
}

uint32_t Preferences::end_of(Value value) const {
  return intervals_.knows(value) ? intervals_.end(value) : 0;
}

Reg Preferences::choose(const Operand& def, uint32_t now, Reg conflict) {
  const Bank bank = fn_.bank(def.value());
  const auto fits = [&](Reg first) {
    return file_.free().has_all(first, def.dwords) && file_.admits(bank, first, def.dwords);
  };
  const Bundles::Position position = bundles_.home(def.value());
  if (const Reg planned = register_at(position); !planned.is_off() && fits(planned)) return planned;

  const BankMask free = file_.free().of(bank);
  uint32_t end = now + 1;
  for (const Value value : def.values()) end = std::max(end, end_of(value));
  if (!position) return least_wanted(bank, free, def.dwords, {now, end}, conflict);

  // A bundle that the plan left out takes the best registers that are free now. A chain chooses again at each
  // def.
  Bundle& bundle = bundles_.all()[position.bundle];
  if (bundle.base.is_off() || bundle.is_chain) {
    bundle.base =
        least_wanted(bank, free, bundle.ranges.size(), {now, std::max(end, hull_of(bundle).end)}, conflict);
    if (!bundle.base.is_off()) {
      if (!bundle.is_chain) reserve(bundle, now);
      return bundle.base + position.index;
    }
  }
  return least_wanted(bank, free, def.dwords, {now, end}, conflict);
}

Reg Preferences::eviction_target(Value value, uint32_t now, const RegisterSet& excluded) {
  for (const Reg wanted : {destination(value), home(value)}) {
    if (file_.free().has(wanted) && !excluded.has(wanted)) return wanted;
  }
  const Bank bank = fn_.bank(value);
  BankMask free = file_.free().of(bank);
  return least_wanted(bank, free &= ~excluded.of(bank), 1, {now, std::max(now + 1, end_of(value))});
}

}  // namespace lanewise::codegen
