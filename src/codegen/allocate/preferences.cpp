#include "codegen/allocate/preferences.h"

#include <algorithm>

#include "codegen/allocate/calls.h"
#include "codegen/allocate/plan.h"
#include "mir/convention.h"

namespace lanewise::codegen {

using isa::Reg;
using mir::Bank;
using mir::Operand;
using mir::Value;

namespace {

bool has_room(const mir::Demand& demand, const RegisterFile& file) {
  constexpr unsigned kSpareVgprs = 6;  // Tuned.
  return demand.peak().vgprs + kSpareVgprs <= file.usable().of(Bank::vgpr).count();
}

}  // namespace

Preferences::Preferences(const mir::Function& fn, const mir::Demand& demand, const mir::Timeline& timeline,
                         const RegisterFile& file)
    : fn_(fn),
      file_(file),
      regions_(fn, timeline),
      intervals_(fn, demand.live, timeline, has_room(demand, file)),
      bundles_(fn, intervals_, timeline),
      without_saves_(find_blocks_without_saves(fn)) {
  if (fn.frame.calls) avoid_clobbers(fn, timeline, intervals_, bundles_);
  // Where instructions pair, a value that lives for at most this many chooses its register in the walk, which
  // knows its neighbours' parities. Tuned.
  constexpr uint32_t kBrief = 48;
  for (const mir::BlockId block : fn.blocks.ids()) {
    if (!regions_.contains(block)) continue;
    const auto include = [&](Value value) {
      if (mir::lives_on_lane_graph(fn.bank(value))) bundles_.need_home(value);
    };
    std::ranges::for_each(demand.live.in[block], include);
    for (const mir::Inst* phi : fn[block].phis) include(phi->def().value());
    uint32_t time = timeline.start(block);
    for (const mir::Inst* inst : fn[block].insts) {
      ++time;
      mir::for_each_value(inst->defs(), [&](Value value) {
        if (!pairs() || intervals_.end(value) > time + kBrief) include(value);
      });
    }
  }
  if (fn.has_narrow_values) bundles_.share_registers();
  const uint32_t end_of_time = timeline.end(mir::BlockId(fn.blocks.size() - 1)) + 1;
  for (const Bank bank : RegisterFile::kBanks)
    reservations_[static_cast<size_t>(bank)] =
        plan_bundles(bundles_.all(), bank, file, regions_, end_of_time);
}

/// With calls, the further registers that pairing takes would cost saves.
bool Preferences::pairs() const {
  return fn_.target.has(Feature::dual_issue) && fn_.target.wave_size == 32 && !fn_.frame.has_pointers();
}

Reg Preferences::register_at(Bundles::Position position) {
  if (!position) return isa::kOff;
  const Reg base = bundles_.all()[position.bundle].base;
  if (base.is_off() || (avoids_saves_ && mir::is_callee_saved(base + position.index))) return isa::kOff;
  return base + position.index;
}

Reg Preferences::home(Value value) {
  return intervals_.knows(value) ? register_at(bundles_.home(value)) : isa::kOff;
}

bool Preferences::is_in_tuple(Value value) {
  return !home(value).is_off() && bundles_.all()[bundles_.home(value).bundle].ranges.size() > 1;
}

bool Preferences::is_left_out(Value value) {
  return !home(value).is_off() && bundles_.all()[bundles_.home(value).bundle].is_left_out;
}

bool Preferences::crosses_call(Value value) {
  return !home(value).is_off() && bundles_.all()[bundles_.home(value).bundle].crosses_call;
}

Reg Preferences::destination(Value value) {
  return intervals_.knows(value) ? register_at(bundles_.destination(value)) : isa::kOff;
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
  if (pairs() && bank == Bank::vgpr && dwords == 1) {
    BankMask open = ~reservations_[static_cast<size_t>(bank)].during(interval);
    if (const Reg reg = best_for_pairing(open &= free, interval, conflict); !reg.is_off()) return reg;
  }
  const auto unwanted_until = [&](uint32_t end) {
    BankMask open = ~reservations_[static_cast<size_t>(bank)].during({interval.start, end});
    return file_.lowest(bank, runs_in(open &= free, dwords), dwords);
  };
  if (const Reg first = unwanted_until(interval.end); !first.is_off()) return first;
  Reg best = file_.lowest(bank, runs_in(free, dwords), dwords);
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

BankMask Preferences::promised(Value value, uint32_t now) const {
  return reservations_[static_cast<size_t>(Bank::vgpr)].during({now, std::max(now + 1, end_of(value))});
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
  if (bundle.crosses_call && !avoids_saves_) {
    BankMask safe = ~bundle.avoided;
    if (const Reg reg = least_wanted(bank, safe &= free, def.dwords, {now, end}); !reg.is_off()) return reg;
  }
  if (bundle.base.is_off() || bundle.is_chain) {
    bundle.base =
        least_wanted(bank, free, bundle.ranges.size(), {now, std::max(end, bundle.hull().end)}, conflict);
    if (!bundle.base.is_off()) {
      if (!bundle.is_chain) reserve(reservations_[static_cast<size_t>(bank)], bundle, now);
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
