#include "codegen/allocate/bundles.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "codegen/allocate/register_file.h"
#include "mir/machine.h"
#include "mir/walk.h"

namespace lanewise::codegen {
namespace {

using mir::Bank;
using mir::Inst;
using mir::Operand;
using mir::Value;

/// Ranges with more segments than this together count as interfering, which keeps merging them cheap.
constexpr size_t kMostSegments = 4096;

LiveRange::const_iterator first_ending_after(const LiveRange& range, uint32_t time) {
  return std::ranges::upper_bound(range, time, {}, &Segment::end);
}

bool overlaps(const LiveRange& left, const LiveRange& right) {
  if (left.size() < right.size()) return overlaps(right, left);
  return left.size() + right.size() > kMostSegments || std::ranges::any_of(right, [&](Segment segment) {
           const auto found = first_ending_after(left, segment.start);
           return found != left.end() && found->start < segment.end;
         });
}

/// Segments that touch become one, so that a long chain stays short.
void absorb(LiveRange& range, LiveRange other) {
  if (range.size() < other.size()) std::swap(range, other);
  for (Segment segment : other) {
    auto next = first_ending_after(range, segment.start);
    if (next != range.end() && next->start == segment.end) {
      segment.end = next->end;
      next = range.erase(next);
    }
    if (next != range.begin() && std::prev(next)->end == segment.start) {
      range[next - range.cbegin() - 1].end = segment.end;
    } else {
      range.insert(next, segment);
    }
  }
}

/// The times at which either is live.
LiveRange united(const LiveRange& left, const LiveRange& right) {
  LiveRange both;
  std::ranges::merge(left, right, std::back_inserter(both), {}, &Segment::start, &Segment::start);
  LiveRange range;
  for (const Segment segment : both) {
    if (range.empty() || range.back().end < segment.start) range.push_back(segment);
    range.back().end = std::max(range.back().end, segment.end);
  }
  return range;
}

/// A use that wants particular registers.
struct Affinity {
  enum class Kind : uint8_t { tied, phi, tuple, accumulator };

  Kind kind;
  uint32_t loop_depth;
  uint32_t time;
  const Operand* use;
  const Operand* def;
};

/// In the order in which they are served: tied uses; phis and tuples; and two-address forms and moves,
/// which yield to all that would need a new copy. Within each of the three, deeper loops go first.
std::vector<const Affinity*> by_priority(std::span<const Affinity> affinities) {
  using enum Affinity::Kind;
  uint32_t depths = 1;
  for (const Affinity& affinity : affinities) depths = std::max(depths, affinity.loop_depth + 1);
  const auto rank_of = [&](const Affinity& affinity) {
    const uint32_t group = affinity.kind == tied ? 0 : affinity.kind == accumulator ? 2 : 1;
    return 2 * (group * depths + depths - 1 - affinity.loop_depth) + (affinity.kind == tuple ? 1 : 0);
  };
  std::vector<uint32_t> starts(size_t{6} * depths + 1);
  for (const Affinity& affinity : affinities) ++starts[rank_of(affinity) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<const Affinity*> sorted(affinities.size());
  for (const Affinity& affinity : affinities) sorted[starts[rank_of(affinity)]++] = &affinity;
  return sorted;
}

/// Whether the instruction gets shorter, or goes, if its result takes the register of this use.
bool may_replace(const mir::Function& fn, const Inst& inst, const Operand& use) {
  using enum isa::Op;
  const bool is_sum =
      (inst.is(v_fma_f32) || inst.is(v_fma_f16) || inst.is(v_fma_f64)) && &use == &inst.use(2);
  const bool is_move = (inst.is(v_mov_b32) || inst.is(s_mov_b32)) && inst.form == isa::Form::native;
  return (is_sum || is_move) && inst.def().is_values() &&
         fn.bank(use.value()) == fn.bank(inst.def().value()) &&
         fn.values[use.value()].bytes == fn.values[inst.def().value()].bytes;
}

}  // namespace

Segment Bundle::hull() const {
  Segment hull{UINT32_MAX, 0};
  for (const LiveRange& range : ranges) {
    if (!range.empty())
      hull = {std::min(hull.start, range.front().start), std::max(hull.end, range.back().end)};
  }
  return hull;
}

Bundles::Bundles(const mir::Function& fn, const LiveIntervals& intervals, const mir::Timeline& timeline)
    : fn_(fn), intervals_(intervals), members_(fn.values.size()) {
  using enum Affinity::Kind;
  const auto is_allocated = [&](const Operand& operand) {
    return operand.is_values() && RegisterFile::holds(fn.bank(operand.value()));
  };
  std::vector<Affinity> affinities;
  std::vector<const Operand*> fixed_uses;
  for (const mir::BlockId block : fn.blocks.ids()) {
    const uint32_t depth = fn[block].loop_depth;
    uint32_t time = timeline.start(block);
    for (const Inst* inst : fn[block].phis) {
      const mir::EdgeList& sources = mir::predecessors_for(fn[block], fn.bank(inst->def().value()));
      for (unsigned i = 0; i < inst->use_count; ++i) {
        if (is_allocated(inst->use(i)))
          affinities.push_back({phi, std::min(depth, fn[sources[i]].loop_depth), timeline.end(sources[i]),
                                &inst->use(i), &inst->def()});
      }
    }
    for (const Inst* inst : mir::walk(fn, fn[block])) {
      ++time;
      for (const Operand& def : inst->defs()) {
        if ((def.dwords == 1 && !def.fixed) || !is_allocated(def)) continue;
        // Lane masks are many and brief, and SGPRs seldom short.
        if (def.dwords > 2 || fn.bank(def.value()) != Bank::sgpr) need_home(def.value());
        if (def.fixed && !is_exchange(*inst)) note_fixed(def, true);
      }
      const Operand* tied_use = mir::tied_use(*inst);
      for (const Operand& use : inst->uses()) {
        if (!is_allocated(use)) continue;
        if (use.fixed && !is_exchange(*inst)) fixed_uses.push_back(&use);
        if (use.fixed && is_exchange(*inst)) {
          affinities.push_back({tied, depth, time, &use, &inst->def(1)});
        } else if (&use == tied_use) {
          affinities.push_back({tied, depth, time, &use, &inst->def()});
        } else if (may_replace(fn, *inst, use)) {
          affinities.push_back({accumulator, depth, time, &use, &inst->def()});
        }
        if (use.dwords > 1 && &use != tied_use) affinities.push_back({tuple, depth, time, &use});
      }
    }
  }

  std::vector<const Affinity*> copied_phis;
  for (const Affinity* next : by_priority(affinities)) {
    const Affinity& affinity = *next;
    if (affinity.kind == tuple) {
      form_tuple(*affinity.use, affinity.time);
      continue;
    }
    for (unsigned i = 0; i < std::min(affinity.use->dwords, affinity.def->dwords); ++i) {
      const Value value = affinity.use->values()[i];
      if (affinity.kind == accumulator && intervals.end(value) != affinity.time) continue;
      const bool joined = join(value, affinity.def->values()[i]);
      if (!joined && affinity.kind == phi) copied_phis.push_back(&affinity);
      if (!joined || affinity.kind == accumulator) continue;
      members_[value].is_wanted_at_home = true;
      bundles_[home(value).bundle].is_chain = false;
    }
  }
  // A phi that needs a copy also reserves its register at the edge. Otherwise that register could be the
  // source of another copy there, and the two could not issue as a pair.
  for (const Affinity* affinity : copied_phis) {
    const Position position = home(affinity->def->value());
    LiveRange& range = bundles_[position.bundle].ranges[position.index];
    if (const LiveRange moment{{affinity->time, affinity->time + 1}}; !overlaps(range, moment))
      absorb(range, moment);
  }
  for (const Operand* use : fixed_uses) note_fixed(*use, false);
}

Bundles::Position Bundles::resolve(Position& position) {
  while (position && bundles_[position.bundle].parent != Bundle::kNone) {
    Bundle& part = bundles_[position.bundle];
    if (const Bundle& whole = bundles_[part.parent]; whole.parent != Bundle::kNone) {
      part.offset += whole.offset;
      part.parent = whole.parent;
    }
    position = {part.parent, position.index + part.offset};
  }
  return position;
}

Bundles::Position Bundles::add(Bank bank, size_t width) {
  bundles_.push_back({.bank = bank, .ranges = std::vector<LiveRange>(width), .is_chain = width == 1});
  return {static_cast<uint32_t>(bundles_.size() - 1)};
}

Bundles::Position Bundles::need_home(Value value) {
  if (members_[value].home) return home(value);
  const std::span<const Value> pieces = intervals_.def(value)->values();
  Position position = add(fn_.bank(value), pieces.size());
  for (const Value piece : pieces) {
    bundles_.back().ranges[position.index] = intervals_.segments(piece);
    members_[piece].home = position;
    ++position.index;
  }
  return members_[value].home;
}

/// Makes the two positions one, if the narrower bundle then lies within the other.
bool Bundles::merge(Position left, Position right) {
  if (left.bundle == right.bundle) return left.index == right.index;
  Bundle& whole = bundles_[left.bundle];
  Bundle& part = bundles_[right.bundle];
  if (whole.ranges.size() < part.ranges.size() ||
      (whole.ranges.size() == part.ranges.size() && part.is_bound && !whole.is_bound))
    return merge(right, left);
  const uint32_t offset = left.index - right.index;
  if (part.is_bound || left.index < right.index || offset + part.ranges.size() > whole.ranges.size() ||
      offset % RegisterFile::alignment(fn_.target, part.bank, part.ranges.size()) != 0)
    return false;
  for (size_t index = 0; index < part.ranges.size(); ++index) {
    if (overlaps(whole.ranges[offset + index], part.ranges[index])) return false;
  }
  for (size_t index = 0; index < part.ranges.size(); ++index)
    absorb(whole.ranges[offset + index], std::move(part.ranges[index]));
  whole.is_chain &= part.is_chain;
  part = {.parent = left.bundle, .offset = offset};
  return true;
}

bool Bundles::join(Value left, Value right) {
  const Position first = need_home(left);
  return merge(first, need_home(right));
}

/// Those of one width that start one after another go together, if their lives overlap.
void Bundles::share_registers() {
  std::vector<uint8_t> widths(bundles_.size(), mir::kRegisterBytes);
  for (const Value value : members_.ids()) {
    if (const Position position = home(value)) widths[position.bundle] = fn_.values[value].bytes;
  }
  std::vector<std::tuple<unsigned, uint32_t, uint32_t>> narrow;  // The width, the start and the bundle.
  for (uint32_t index = 0; index < bundles_.size(); ++index) {
    if (widths[index] < mir::kRegisterBytes)
      narrow.emplace_back(widths[index], bundles_[index].hull().start, index);
  }
  std::ranges::sort(narrow);
  std::vector<std::pair<uint32_t, uint8_t>> places(
      bundles_.size());  // The bundle that it joins, and the byte.
  uint32_t open = 0;
  unsigned filled = mir::kRegisterBytes;
  for (const auto& [width, start, index] : narrow) {
    if (filled == mir::kRegisterBytes || width != widths[open] || bundles_[open].hull().end <= start) {
      open = index;
      filled = 0;
    }
    bundles_[open].ranges[0] = united(bundles_[open].ranges[0], bundles_[index].ranges[0]);
    bundles_[open].is_chain = false;
    places[index] = {open, filled};
    filled += width;
  }
  for (const Value value : members_.ids()) {
    if (const Position position = home(value)) members_[value].byte = places[position.bundle].second;
  }
  for (const auto& [width, start, index] : narrow) {
    if (places[index].first != index) bundles_[index] = {.parent = places[index].first};
  }
}

void Bundles::form_tuple(const Operand& use, uint32_t time) {
  const std::span<const Value> pieces = use.values();
  if (std::ranges::equal(pieces, intervals_.def(pieces[0])->values())) {
    for (const Value piece : pieces) members_[piece].is_wanted_at_home = true;
    return;
  }
  Position first = add(fn_.bank(pieces[0]), pieces.size());
  const auto position_of = [&](unsigned index) {
    return Position{resolve(first).bundle, first.index + index};
  };
  std::vector<unsigned> left_out;
  for (unsigned i = 0; i < pieces.size(); ++i) {
    Member& member = members_[pieces[i]];
    const Position from = member.destination ? destination(pieces[i]) : need_home(pieces[i]);
    if (!merge(position_of(i), from)) {
      left_out.push_back(i);
    } else if (!member.destination) {
      member.is_wanted_at_home = true;
    }
  }
  // These pieces need a copy. One that is still live afterwards stays in the tuple's register if that is free
  // for its whole interval. Otherwise the register is reserved only for the instruction.
  for (const unsigned i : left_out) {
    Member& member = members_[pieces[i]];
    const Position position = position_of(i);
    LiveRange& range = bundles_[position.bundle].ranges[position.index];
    // Each such use looks at the whole interval, so one with many holes would take quadratic time.
    constexpr uint32_t kMostHoles = 64;
    if (!member.is_wanted_at_home && !member.destination && intervals_.end(pieces[i]) > time &&
        intervals_.segment_count(pieces[i]) <= kMostHoles) {
      if (LiveRange interval = intervals_.segments(pieces[i]); !overlaps(range, interval)) {
        absorb(range, std::move(interval));
        member.destination = position;
      }
    }
    if (const LiveRange moment{{time - 1, time}}; !overlaps(range, moment)) absorb(range, moment);
  }
}

void Bundles::note_fixed(const Operand& operand, bool is_def) {
  const Position position = need_home(operand.value());
  Bundle& bundle = bundles_[position.bundle];
  if (!bundle.base.is_off() || operand.reg < mir::first_register(bundle.bank) + position.index) return;
  bundle.base = operand.reg + -position.index;
  bundle.is_bound = is_def;
  bundle.is_chain = false;
}

}  // namespace lanewise::codegen
