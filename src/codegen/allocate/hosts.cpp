// Narrow values. A VGPR that holds some is occupied by a host: a value that no instruction names, which the
// rest of the assigner moves about like any other. Only this file looks inside one.

#include <algorithm>
#include <utility>

#include "codegen/allocate/assigner.h"
#include "support/error.h"

namespace lanewise::codegen {

using isa::Reg;
using mir::Bank;
using mir::Inst;
using mir::kRegisterBytes;
using mir::Operand;
using mir::Value;

template <typename Visit>
void Assigner::for_each_guest(const Host& host, Visit visit) const {
  for (unsigned byte = 0; byte < kRegisterBytes; ++byte) {
    if (const Value guest = host.guests[byte]; guest && assignments_[guest].byte == byte) visit(guest);
  }
}

unsigned Assigner::Host::bytes() const { return kRegisterBytes - std::ranges::count(guests, Value()); }

Place Assigner::place_of(Value value) const {
  const Assignment& assignment = assignments_[value];
  if (!fn_.is_narrow(value)) return {assignment.reg};
  return {assignments_[hosts_[assignment.host].name].reg, assignment.byte};
}

uint16_t Assigner::host_in(Reg reg) const {
  const Value occupant = file_.occupant(reg);
  return occupant ? assignments_[occupant].host : kNoHost;
}

uint16_t Assigner::open_host(Reg reg) {
  const uint16_t index = std::ranges::find(hosts_, false, &Host::is_open) - hosts_.begin();
  if (index == hosts_.size()) {
    hosts_.push_back({.name = fn_.new_value(Bank::vgpr)});
    assignments_.push_back({.host = index, .last_use = kLivesOn});
  }
  Host& host = hosts_[index];
  host = {.name = host.name, .is_open = true};
  assignments_[host.name].reg = reg;
  if (!reg.is_off()) file_.occupy(reg, host.name);
  return index;
}

void Assigner::close(Host& host) {
  host.is_open = false;
  file_.release(assignments_[host.name].reg);
}

void Assigner::lodge(Value value, uint16_t host, unsigned byte) {
  assignments_[value].host = host;
  assignments_[value].byte = byte;
  std::fill_n(hosts_[host].guests.begin() + byte, fn_.values[value].bytes, value);
}

void Assigner::lodge(Value value, Place place) {
  const uint16_t host = host_in(place.reg);
  lodge(value, host == kNoHost ? open_host(place.reg) : host, place.byte);
}

void Assigner::release_dying_parts(std::span<const Operand> operands) {
  mir::for_each_value(operands, [&](Value value) {
    if (!fn_.is_narrow(value) || !dies(value)) return;
    Host& host = hosts_[assignments_[value].host];
    std::ranges::replace(host.guests, value, Value());
    if (host.is_open && host.bytes() == 0) close(host);
  });
}

void Assigner::note_guests(const Host& host) {
  for_each_guest(host, [&](Value guest) {
    if (!std::exchange(assignments_[guest].is_noted, true)) part_moves_.emplace_back(guest, place_of(guest));
  });
}

/// The bytes of a use that dies here count as free, since an instruction reads before it writes.
bool Assigner::has_room(Place place, Value value, bool may_open) const {
  const uint16_t host = host_in(place.reg);
  if (host == kNoHost) return may_open && file_.free().has(place.reg);
  const auto is_free = [&](Value guest) { return !guest || (dies(guest) && !is_entering_); };
  return std::ranges::all_of(std::span(hosts_[host].guests).subspan(place.byte, fn_.values[value].bytes),
                             is_free);
}

/// The planned place; else beside values that end at about the same time, so that registers come free whole;
/// else a free register. What the plan has promised to others comes last.
Place Assigner::choose_part(const Operand& def, bool may_open) {
  const Value value = def.value();
  const Place planned = preferences_.home_part(value);
  if (has_room(planned, value, may_open)) return planned;
  const BankMask promised = preferences_.promised(value, now_);
  const int64_t end = preferences_.end_of(value);
  Place best;
  std::tuple<bool, bool, int64_t> least;
  for (const Host& host : hosts_) {
    if (!host.is_open) continue;
    const Reg reg = assignments_[host.name].reg;
    for (uint8_t byte = 0; byte < kRegisterBytes; byte += fn_.values[value].bytes) {
      if (!has_room({reg, byte}, value, false)) continue;
      int64_t host_end = 0;
      for_each_guest(
          host, [&](Value guest) { host_end = std::max<int64_t>(host_end, preferences_.end_of(guest)); });
      const bool splits_half = fn_.values[value].bytes == 1 && !host.guests[byte ^ 1];
      const std::tuple cost(promised.has(reg.code - Reg::kFirstVgpr), splits_half, std::abs(host_end - end));
      if (!best.reg.is_off() && cost >= least) continue;
      best = {reg, byte};
      least = cost;
    }
  }
  if (!may_open || (!best.reg.is_off() && !get<0>(least))) return best;
  const Reg fresh = preferences_.choose(def, now_);
  if (fresh.is_off() || (!best.reg.is_off() && promised.has(fresh.code - Reg::kFirstVgpr))) return best;
  return {fresh, planned.byte};
}

bool Assigner::assign_part(const Operand& def) {
  const Place place = choose_part(def, true);
  if (!place.reg.is_off()) lodge(def.value(), place);
  return !place.reg.is_off();
}

/// Fits the narrow values that are live, and `homeless` too, into at most `most` registers, and leaves as
/// many as it can where they are. Halves choose before bytes, so no gap is too small. New hosts have no
/// register.
void Assigner::repack_hosts(unsigned most, std::vector<Value> homeless) {
  std::vector<uint16_t> kept;
  for (size_t index = 0; index < hosts_.size(); ++index) {
    if (hosts_[index].is_open) kept.push_back(index);
  }
  std::ranges::stable_sort(kept, std::greater(), [&](uint16_t index) { return hosts_[index].bytes(); });
  for (; kept.size() > most; kept.pop_back()) {
    for_each_guest(hosts_[kept.back()], [&](Value guest) { homeless.push_back(guest); });
    close(hosts_[kept.back()]);
  }
  std::ranges::stable_sort(homeless, std::greater(), [&](Value value) { return fn_.values[value].bytes; });

  const auto settle = [&](Value value, bool displaces_bytes) {
    const unsigned bytes = fn_.values[value].bytes;
    const auto yields = [&](Value guest) {
      return !guest || (displaces_bytes && fn_.values[guest].bytes < bytes);
    };
    for (const uint16_t index : kept) {
      for (unsigned byte = 0; byte < kRegisterBytes; byte += bytes) {
        const auto wanted = std::span(hosts_[index].guests).subspan(byte, bytes);
        if (!std::ranges::all_of(wanted, yields)) continue;
        std::ranges::copy_if(wanted, std::back_inserter(homeless), [](Value guest) { return bool(guest); });
        lodge(value, index, byte);
        return true;
      }
    }
    return false;
  };
  for (size_t next = 0; next < homeless.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
    const Value value = homeless[next];
    if (settle(value, false)) continue;
    if (kept.size() < most) kept.push_back(open_host(isa::kOff));
    const bool is_settled = settle(value, false) || settle(value, true);
    LW_ASSERT(is_settled);
  }
}

/// Packs the narrow values closer if what is live takes more than that many registers.
void Assigner::close_hosts_beyond(unsigned vgprs) {
  const unsigned taken = file_.usable().without(file_.free()).of(Bank::vgpr).count();
  if (taken <= vgprs) return;
  ++fn_.events[Event::compactions];
  for (const Host& host : hosts_) {
    if (host.is_open) note_guests(host);
  }
  repack_hosts(std::ranges::count(hosts_, true, &Host::is_open) - (taken - vgprs), {});
  count_compacted_parts();
}

/// Replaces the hosts in `live` by as few as leave room for the instruction.
void Assigner::compact_parts(const Inst& inst, std::vector<Value>& live) {
  std::erase_if(live, [&](Value value) { return assignments_[value].host != kNoHost; });
  const size_t whole = std::ranges::count(live, Bank::vgpr, [&](Value value) { return fn_.bank(value); }) +
                       mir::extra_registers(fn_, inst, Bank::vgpr, [&](Value value) { return dies(value); });
  std::vector<Value> defined;
  if (inst.def_count != 0 && fn_.is_narrow(inst.def())) defined.push_back(inst.def().value());
  for (const Host& host : hosts_) {
    if (host.is_open) note_guests(host);
  }
  const size_t usable = file_.usable().of(Bank::vgpr).count();
  repack_hosts(usable - std::min(whole, usable), std::move(defined));
  for (const Host& host : hosts_) {
    if (host.is_open) live.push_back(host.name);
  }
  // A def is not yet there to be moved.
  if (inst.def_count != 0 && fn_.is_narrow(inst.def())) assignments_[inst.def().value()].is_noted = true;
}

void Assigner::count_compacted_parts() {
  for (const auto& [value, from] : part_moves_) {
    if (from != place_of(value))
      ++fn_.events[fn_.values[value].bytes == 1 ? Event::compacted_bytes : Event::compacted_halves];
  }
}

/// Runs before the last whole phis choose, and leaves a register for each of those. What is live into the
/// block may move for that, on the edges.
void Assigner::assign_narrow_phis(mir::BlockId block) {
  const std::vector<Inst*>& phis = fn_[block].phis;
  const size_t waiting = std::ranges::count_if(phis, [&](const Inst* phi) {
    return fn_.bank(phi->def().value()) == Bank::vgpr && !fn_.is_narrow(phi->def()) &&
           phi->def().reg.is_off();
  });
  const auto spare = [&] { return static_cast<int64_t>(file_.free().of(Bank::vgpr).count() - waiting); };
  std::vector<const Inst*> left;
  std::ranges::copy_if(phis, std::back_inserter(left),
                       [&](const Inst* phi) { return fn_.is_narrow(phi->def()); });
  const auto try_each = [&](auto place_for) {
    std::erase_if(left, [&](const Inst* phi) {
      const Place place = place_for(*phi);
      if (!has_room(place, phi->def().value(), spare() > 0)) return false;
      lodge(phi->def().value(), place);
      return true;
    });
  };
  is_entering_ = true;
  try_each([&](const Inst& phi) { return preferences_.home_part(phi.def().value()); });
  try_each(
      [&](const Inst& phi) { return phi.use(0).is_values() ? arrival_of(phi.use(0).value()) : Place(); });
  try_each([&](const Inst& phi) { return choose_part(phi.def(), spare() > 0); });
  is_entering_ = false;
  if (left.empty() && spare() >= 0) return;

  ++fn_.events[Event::compactions];
  std::vector<Value> homeless(left.size());
  std::ranges::transform(left, homeless.begin(), [](const Inst* phi) { return phi->def().value(); });
  repack_hosts(std::ranges::count(hosts_, true, &Host::is_open) + spare(), std::move(homeless));
  for (const Host& host : hosts_) {
    if (host.is_open && assignments_[host.name].reg.is_off())
      put(host.name, file_.lowest(Bank::vgpr, file_.free().of(Bank::vgpr), 1));
  }
}

/// Gives the narrow operands their places, and frees those of the ones that die.
void Assigner::finish_parts(std::span<Operand> operands) {
  for (Operand& operand : operands) {
    if (!fn_.is_narrow(operand)) continue;
    place_of(operand.value()).give_to(operand);
    assignments_[operand.value()].is_noted = false;
  }
  release_dying_parts(operands);
}

}  // namespace lanewise::codegen
