// What the spiller does at the ends of blocks.

#include <algorithm>
#include <utility>

#include "codegen/spill/spiller.h"
#include "mir/builder.h"
#include "support/error.h"

namespace lanewise::codegen {

using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Value;

namespace {

bool contains(std::span<const Value> values, Value value) {
  return std::ranges::find(values, value) != values.end();
}

}  // namespace

/// SSA repair: adds a phi of the names that a value has on the edges into the current block. `leave` fills in
/// a back edge's.
void Spiller::add_repair(Value value, std::span<const Operand> names) {
  const Operand def(fn_.values.add({bank_, fn_.values[value].bytes, value}));
  hold(value, def.value());
  fn_[block_].phis.push_back(fn_.create(mir::Pseudo::phi, {&def, 1}, names));
}

void Spiller::enter() {
  for (const Value value : held_) states_[value].name = {};
  held_.clear();
  held_bytes_ = 0;
  for (const Inst* phi : fn_[block_].phis) {
    if (is_mine(phi->def())) define(phi->def().value());
  }
  if (timeline_.latch_of(block_)) {
    enter_loop();
  } else if (!sources_of(block_).empty()) {
    enter_join();
  }
}

void Spiller::enter_loop() {
  Join& join = joins_[block_];
  const std::vector<Held>& before = joins_[sources_of(block_)[0]].at_end;
  const mir::Pressure& pressure = loop_pressure_[block_];
  for (const Value value : join.carried) {
    const Value name = std::ranges::lower_bound(before, value, {}, &Held::value)->name;
    if (pressure.of(bank_) < limit_) {
      hold(value, name);  // Nothing will be evicted in this loop.
    } else {
      add_repair(value, std::array{Operand(name), Operand()});
    }
  }
}

void Spiller::enter_join() {
  const mir::EdgeList& sources = sources_of(block_);
  const std::vector<Held>& first = joins_[sources[0]].at_end;
  std::vector<uint8_t> is_lost(first.size()), is_renamed(first.size());
  for (const BlockId source : std::span(sources).subspan(1)) {
    const std::vector<Held>& held = joins_[source].at_end;
    auto next = held.begin();
    for (size_t i = 0; i < first.size(); ++i) {
      while (next != held.end() && next->value < first[i].value) ++next;
      is_lost[i] |= next == held.end() || next->value != first[i].value;
      is_renamed[i] |= is_lost[i] == 0 && next->name != first[i].name;
    }
  }
  // The next use, then the place in `first`.
  std::vector<uint64_t> candidates;
  candidates.reserve(first.size());
  auto live = live_.in[block_].begin();
  for (size_t i = 0; i < first.size(); ++i) {
    while (live != live_.in[block_].end() && *live < first[i].value) ++live;
    if (is_lost[i] == 0 && live != live_.in[block_].end() && *live == first[i].value)
      candidates.push_back(uint64_t{next_use_.after(first[i].value, now_, block_)} << 32 | i);
  }
  std::ranges::sort(candidates);

  std::vector<Operand> names;
  for (const uint64_t candidate : candidates) {
    const auto index = static_cast<uint32_t>(candidate);
    const Value value = first[index].value;
    if (!has_room(bytes_of(value))) break;
    if (is_renamed[index] == 0) {
      hold(value, first[index].name, candidate >> 32);
      continue;
    }
    names.clear();
    for (const BlockId source : sources)
      names.emplace_back(std::ranges::lower_bound(joins_[source].at_end, value, {}, &Held::value)->name);
    add_repair(value, names);
  }
}

/// A phi's slot serves as its value's own, unless the back edge overwrites it while that value is live.
void Spiller::load_slot_phis() {
  const BlockId latch = timeline_.latch_of(block_);
  for (const Inst* phi : joins_[block_].slot_phis) {
    const Value value = phi->def().value();
    const auto slot = static_cast<uint32_t>(phi->modifiers.offset);
    if (!latch || !std::ranges::binary_search(live_.out[latch], value)) {
      states_[value].slot = slot;
      continue;
    }
    make_room(value);
    emit_reload(value, slot);
    define(value);
  }
}

/// Notes that each use must be in a register at the end of its predecessor, if they all have room.
bool Spiller::try_require(BlockId target, std::span<const Operand> uses) {
  const mir::EdgeList& sources = sources_of(target);
  const auto is_new = [&](size_t i) {
    return uses[i].is_values() && !contains(joins_[sources[i]].needed_at_end, uses[i].value());
  };
  for (size_t i = 0; i < sources.size(); ++i) {
    if (uses[i].is_values() && joins_[sources[i]].needed_bytes + bytes_of(uses[i].value()) > limit_bytes() &&
        is_new(i))
      return false;
  }
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!is_new(i)) continue;
    joins_[sources[i]].needed_at_end.push_back(uses[i].value());
    joins_[sources[i]].needed_bytes += bytes_of(uses[i].value());
  }
  return true;
}

/// Keeps values from outside a loop in registers as far as the loop's own values leave room: first those that
/// it reads, then those that are in registers anyway.
void Spiller::plan_carried(BlockId header) {
  const mir::Pressure& pressure = loop_pressure_[header];
  std::vector<std::pair<uint32_t, Value>> candidates;
  size_t outside = 0;
  for (const Value value : live_.in[header]) {
    if (fn_.bank(value) != bank_) continue;
    outside += bytes_of(value);
    const uint32_t next_use = next_use_.after(value, timeline_.start(header), header);
    if (next_use < NextUse::kAfterLoop || states_[value].name) candidates.emplace_back(next_use, value);
  }
  std::ranges::sort(candidates);
  size_t taken = size_t{pressure.of(bank_)} * mir::kRegisterBytes - outside;
  for (const auto& [next_use, value] : candidates) {
    taken += bytes_of(value);
    if (taken > limit_bytes()) break;
    const Operand use(value);
    if (try_require(header, std::array{use, use})) joins_[header].carried.push_back(value);
  }
}

/// Decides, before any edge into a block is left, which of its phis get registers.
void Spiller::plan(BlockId target) {
  Join& join = joins_[target];
  if (std::exchange(join.planned, true)) return;
  std::vector<std::pair<uint32_t, Inst*>> phis;
  for (Inst* phi : fn_[target].phis) {
    if (is_mine(phi->def()))
      phis.emplace_back(next_use_.after(phi->def().value(), timeline_.start(target), target), phi);
  }
  std::ranges::stable_sort(phis, {}, &std::pair<uint32_t, Inst*>::first);

  const BlockId latch = timeline_.latch_of(target);
  size_t granted = 0;
  for (const auto& [next_use, phi] : phis) {
    const unsigned bytes = bytes_of(phi->def().value());
    if (granted + bytes <= limit_bytes() && try_require(target, phi->uses())) {
      granted += bytes;
      continue;
    }
    const uint32_t slot = slots_.open(now_, bytes);
    slots_.extend(slot, latch ? timeline_.end(latch) : timeline_.start(target));
    phi->modifiers.offset = static_cast<int32_t>(slot);
    phi->marked = true;
    slot_users_.push_back(phi);
    join.slot_phis.push_back(phi);
    fn_[target].slot_phis.push_back(phi);
    ++fn_.events[Event::spilled_phis];
  }
  std::erase_if(fn_[target].phis, [](const Inst* phi) { return phi->marked; });
  for (Inst* phi : join.slot_phis) phi->marked = false;
  if (latch) plan_carried(target);
}

/// Whether an operand can be stored in its phi's slot as soon as it is defined, which saves a second slot and
/// a copy between the two. Neither may be live while the other is in the slot.
bool Spiller::can_share_slot(Value operand, const Inst& phi, BlockId target) const {
  const State& state = states_[operand];
  if (state.slot != kNoSlot || state.constant != nullptr) return false;
  if (target <= block_)
    return state.defined > timeline_.start(target) && states_[phi.def().value()].last_seen <= state.defined;
  return links_[block_].size() == 1 && state.defined > timeline_.start(block_) &&
         !std::ranges::binary_search(live_.in[target], operand);
}

void Spiller::store_slot_operands(const mir::Link& link) {
  for (const Inst* phi : joins_[link.target].slot_phis) {
    Operand& use = phi->use(link.index);
    if (use.is_off()) continue;
    if (use.is_values() && can_share_slot(use.value(), *phi, link.target)) {
      State& state = states_[use.value()];
      state.slot = phi->modifiers.offset;
      state.needs_store = true;
      slots_.extend(state.slot, state.defined);
      continue;
    }
    if (use.is_constant() || !states_[use.value()].name) make_room(phi->def().value());
    Value name;
    if (use.is_constant()) {
      name = fn_.values.add({bank_, fn_.values[phi->def().value()].bytes});
      out_.push_back(fn_.create(mir::move_for(bank_, false), {Operand(name)}, {use}));
      use = Operand(name);
    } else {
      if (!states_[use.value()].name) load(use.value());
      name = states_[use.value()].name;
    }
    out_.push_back(make_spill(name, phi->modifiers.offset));
  }
}

void Spiller::leave() {
  for (const mir::Link& link : links_[block_]) plan(link.target);
  for (const mir::Link& link : links_[block_]) store_slot_operands(link);

  Join& join = joins_[block_];
  for (const Value value : join.needed_at_end) states_[value].locked = true;
  for (const Value value : join.needed_at_end) {
    if (states_[value].name) continue;
    make_room(value);
    load(value);
  }
  for (const Value value : join.needed_at_end) states_[value].locked = false;

  for (const mir::Link& link : links_[block_]) {
    for (const Inst* phi : fn_[link.target].phis) {
      if (!is_mine(phi->def())) continue;
      const Value origin = fn_.values[phi->def().value()].origin;
      Operand& use = phi->use(link.index);
      if (origin || use.is_values()) use = Operand(states_[origin ? origin : use.value()].name);
    }
  }
  join.at_end.reserve(held_.size());
  for (const Value value : live_.out[block_]) {
    if (fn_.bank(value) == bank_ && states_[value].name) join.at_end.push_back({value, states_[value].name});
  }
}

}  // namespace lanewise::codegen
