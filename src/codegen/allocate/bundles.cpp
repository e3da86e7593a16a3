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
using Lane = std::vector<Segment>;

constexpr size_t kMostSegments = 4096;

Lane::const_iterator first_ending_after(const Lane& lane, uint32_t time) {
  return std::ranges::upper_bound(lane, time, {}, &Segment::end);
}

bool overlaps(const Lane& left, const Lane& right) {
  if (left.size() < right.size()) return overlaps(right, left);
  return left.size() + right.size() > kMostSegments || std::ranges::any_of(right, [&](Segment segment) {
           const auto found = first_ending_after(left, segment.start);
           return found != left.end() && found->start < segment.end;
         });
}

/// Segments that touch become one, so that a long chain stays short.
void absorb(Lane& lane, Lane other) {
  if (lane.size() < other.size()) std::swap(lane, other);
  for (Segment segment : other) {
    auto next = first_ending_after(lane, segment.start);
    if (next != lane.end() && next->start == segment.end) {
      segment.end = next->end;
      next = lane.erase(next);
    }
    if (next != lane.begin() && std::prev(next)->end == segment.start) {
      lane[next - lane.cbegin() - 1].end = segment.end;
    } else {
      lane.insert(next, segment);
    }
  }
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

/// In the order in which they are served: tied uses; phis and tuples; and two-address forms, which only save
/// bytes and so yield to all that saves a copy. Within each of the three, deeper loops go first.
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

bool has_two_address_form(const Inst& inst) {
  return inst.is(isa::Op::v_fma_f32) || inst.is(isa::Op::v_fma_f16) || inst.is(isa::Op::v_fma_f64);
}

}  // namespace

Bundles::Bundles(const mir::Function& fn, const Lifetimes& lifetimes, const mir::Timeline& timeline)
    : fn_(fn), lifetimes_(lifetimes), members_(fn.values.size()) {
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
        if (def.fixed) note_fixed(def, true);
      }
      const Operand* tied_use = mir::tied_use(*inst);
      for (const Operand& use : inst->uses()) {
        if (!is_allocated(use)) continue;
        if (use.fixed) fixed_uses.push_back(&use);
        if (&use == tied_use) {
          affinities.push_back({tied, depth, time, &use, &inst->def()});
        } else if (has_two_address_form(*inst) && &use == &inst->use(2) &&
                   fn.bank(use.value()) == Bank::vgpr) {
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
      if (affinity.kind == accumulator && lifetimes.end(value) != affinity.time) continue;
      const bool joined = join(value, affinity.def->values()[i]);
      if (!joined && affinity.kind == phi) copied_phis.push_back(&affinity);
      if (!joined || affinity.kind == accumulator) continue;
      members_[value].is_wanted_at_home = true;
      bundles_[home(value).bundle].is_chain = false;
    }
  }
  // Were a copy's destination another's source, the two could not issue together.
  for (const Affinity* affinity : copied_phis) {
    const Position position = home(affinity->def->value());
    Lane& lane = bundles_[position.bundle].lanes[position.lane];
    if (const Lane moment{{affinity->time, affinity->time + 1}}; !overlaps(lane, moment))
      absorb(lane, moment);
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
    position = {part.parent, position.lane + part.offset};
  }
  return position;
}

Bundles::Position Bundles::add(Bank bank, size_t lanes) {
  bundles_.push_back({.bank = bank, .lanes = std::vector<Lane>(lanes), .is_chain = lanes == 1});
  return {static_cast<uint32_t>(bundles_.size() - 1)};
}

Bundles::Position Bundles::need_home(Value value) {
  if (members_[value].home) return home(value);
  const std::span<const Value> pieces = lifetimes_.def(value)->values();
  Position position = add(fn_.bank(value), pieces.size());
  for (const Value piece : pieces) {
    bundles_.back().lanes[position.lane] = lifetimes_.segments(piece);
    members_[piece].home = position;
    ++position.lane;
  }
  return members_[value].home;
}

/// Makes the two positions one, if the narrower bundle then lies within the other.
bool Bundles::merge(Position left, Position right) {
  if (left.bundle == right.bundle) return left.lane == right.lane;
  Bundle& whole = bundles_[left.bundle];
  Bundle& part = bundles_[right.bundle];
  if (whole.lanes.size() < part.lanes.size() ||
      (whole.lanes.size() == part.lanes.size() && part.is_bound && !whole.is_bound))
    return merge(right, left);
  const uint32_t offset = left.lane - right.lane;
  if (part.is_bound || left.lane < right.lane || offset + part.lanes.size() > whole.lanes.size() ||
      offset % RegisterFile::alignment(fn_.target, part.bank, part.lanes.size()) != 0)
    return false;
  for (size_t lane = 0; lane < part.lanes.size(); ++lane) {
    if (overlaps(whole.lanes[offset + lane], part.lanes[lane])) return false;
  }
  for (size_t lane = 0; lane < part.lanes.size(); ++lane)
    absorb(whole.lanes[offset + lane], std::move(part.lanes[lane]));
  whole.is_chain &= part.is_chain;
  part = {.parent = left.bundle, .offset = offset};
  return true;
}

bool Bundles::join(Value left, Value right) {
  const Position first = need_home(left);
  return merge(first, need_home(right));
}

void Bundles::form_tuple(const Operand& use, uint32_t time) {
  const std::span<const Value> pieces = use.values();
  if (std::ranges::equal(pieces, lifetimes_.def(pieces[0])->values())) {
    for (const Value piece : pieces) members_[piece].is_wanted_at_home = true;
    return;
  }
  Position first = add(fn_.bank(pieces[0]), pieces.size());
  const auto position_of = [&](unsigned index) {
    return Position{resolve(first).bundle, first.lane + index};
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
  // A piece that lives on moves here for good if it can. Otherwise its copy needs the place for a moment.
  for (const unsigned i : left_out) {
    Member& member = members_[pieces[i]];
    const Position position = position_of(i);
    Lane& lane = bundles_[position.bundle].lanes[position.lane];
    if (!member.is_wanted_at_home && !member.destination && lifetimes_.end(pieces[i]) > time) {
      if (Lane life = lifetimes_.segments(pieces[i]); !overlaps(lane, life)) {
        absorb(lane, std::move(life));
        member.destination = position;
      }
    }
    if (const Lane moment{{time - 1, time}}; !overlaps(lane, moment)) absorb(lane, moment);
  }
}

void Bundles::note_fixed(const Operand& operand, bool is_def) {
  const Position position = need_home(operand.value());
  Bundle& bundle = bundles_[position.bundle];
  if (!bundle.base.is_off() || operand.reg < RegisterFile::begin(bundle.bank) + position.lane) return;
  bundle.base = operand.reg + -position.lane;
  bundle.is_bound = is_def;
  bundle.is_chain = false;
}

}  // namespace lanewise::codegen
