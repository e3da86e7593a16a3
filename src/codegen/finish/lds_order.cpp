#include "codegen/finish/lds_order.h"

#include <algorithm>
#include <ranges>

#include "codegen/finish/inst_queries.h"
#include "mir/walk.h"

namespace lanewise::codegen {
namespace {

using mir::BlockId;
using mir::Distance;

/// The entries of one counter that are told apart, which is more than any counter holds. Older ones become
/// one entry that overlaps everything.
constexpr size_t kMostEntries = 128;

bool touches_lds(const mir::Inst& inst) {
  return mir::accesses_only_lds(inst) || (inst.info().unit == isa::Unit::flat && memories_of(inst).local);
}

}  // namespace

uint32_t LdsOrder::Kind::pack() const {
  static_assert(Distance::kNoLoop < 16 && Distance::kMany < 8);
  return alias_scope << 9 | distance.depth << 5 | distance.count << 2 | fills << 1 | is_assembly;
}

LdsOrder::Kind LdsOrder::Kind::unpack(uint32_t bits) {
  return {static_cast<uint16_t>(bits >> 9),
          {static_cast<uint8_t>(bits >> 5 & 15), static_cast<uint8_t>(bits >> 2 & 7)},
          (bits & 2) != 0,
          (bits & 1) != 0};
}

LdsOrder::LdsOrder(const mir::Function& fn, const WaitCounters& counters)
    : fn_(fn), counters_{counters[WaitEvent::lds].counter, counters[WaitEvent::vector_load].counter} {
  if (!isa::info(isa::Op::buffer_load_b32, fn.target).traits.has(isa::Trait::takes_lds)) return;
  for (const mir::Block& block : fn.blocks) {
    for (const mir::Inst* inst : mir::walk(fn, block)) {
      is_needed_ |= loads_into_lds(*inst);
      Wait wait;
      if (inst->is(isa::Op::s_waitcnt) && counters.read(*inst, wait))
        author_waits_ |= wait.counts[counter_of({.fills = true})] != Wait::kAny;
    }
  }
  if (is_needed_) find_loops();
}

/// A loop is the blocks from the target of a backward branch to the last such branch. `Block::loop_depth`
/// would not do, as lowering adds and removes blocks.
void LdsOrder::find_loops() {
  nesting_.resize(fn_.blocks.size());
  std::vector<std::pair<BlockId, BlockId>> open;
  for (const BlockId block : fn_.blocks.ids()) {
    while (!open.empty() && open.back().second < block) open.pop_back();
    BlockId last = block;
    for (const BlockId from : fn_[block].wave_predecessors) {
      nesting_[block].back_edges += from >= block ? 1 : 0;
      last = std::max(last, from);
      has_plain_loops_ &= open.empty() || from >= open.back().first;
    }
    if (nesting_[block].back_edges != 0) open.emplace_back(block, last);
    nesting_[block].depth = open.size();
  }
}

void LdsOrder::enter(BlockId block) {
  here_ = nesting_[block];
  for (std::vector<Entry>& list : entries_) list.clear();
}

void LdsOrder::inherit(Entry entry) {
  // Two back edges may be those of two loops whose headers have merged.
  if (here_.back_edges > 1) entry.kind.distance = Distance::unknown();
  if (here_.back_edges == 1) entry.kind.distance = entry.kind.distance.past(here_.depth);
  entries_[entry.kind.fills].push_back(entry);
}

void LdsOrder::sort() {
  for (std::vector<Entry>& list : entries_) {
    std::ranges::stable_sort(list, {}, &Entry::time);
    limit(list);
  }
}

void LdsOrder::limit(std::vector<Entry>& list) {
  if (list.size() <= kMostEntries) return;
  list.erase(list.begin(), list.end() - kMostEntries / 2);
  list[0].kind = {.distance = Distance::unknown(), .fills = list[0].kind.fills};
}

bool LdsOrder::is_in_place(const mir::Inst& inst) const {
  const mir::Footprint* footprint = mir::footprint_of(fn_, inst.access.alias_scope);
  return footprint != nullptr && has_plain_loops_ && footprint->depth == here_.depth;
}

void LdsOrder::record(const mir::Inst& inst, uint32_t time) {
  if (!touches_lds(inst) || inst.access.asynchronous) return;
  const Distance distance = is_in_place(inst) ? Distance() : Distance::unknown();
  std::vector<Entry>& list = entries_[loads_into_lds(inst)];
  list.push_back({{inst.access.alias_scope, distance, loads_into_lds(inst), inst.verbatim}, time});
  limit(list);
}

void LdsOrder::retire(unsigned counter, uint32_t time) {
  for (const bool fills : {false, true}) {
    if (counters_[fills] == counter)
      std::erase_if(entries_[fills], [&](const Entry& entry) { return entry.time <= time; });
  }
}

const LdsOrder::Entry* LdsOrder::awaited_by(const mir::Inst& inst) const {
  if (!touches_lds(inst)) return nullptr;
  const bool in_place = is_in_place(inst);
  // Loads into LDS land in order among themselves, and so do LDS accesses.
  for (const Entry& entry : entries_[!loads_into_lds(inst)] | std::views::reverse) {
    const Kind& kind = entry.kind;
    // llc sees no access in assembly, so code that has one and waits for loads has all the waits it needs.
    if (kind.fills && author_waits_ && (kind.is_assembly || inst.verbatim)) continue;
    if (mir::may_overlap(fn_, kind.alias_scope, inst, in_place ? kind.distance : Distance::unknown()))
      return &entry;
  }
  return nullptr;
}

}  // namespace lanewise::codegen
