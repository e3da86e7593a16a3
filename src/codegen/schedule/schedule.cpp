#include "codegen/schedule/schedule.h"

#include <algorithm>

#include "codegen/schedule/hide_latency.h"
#include "codegen/schedule/hoist.h"
#include "codegen/schedule/lower_pressure.h"
#include "codegen/schedule/rematerialize.h"
#include "codegen/schedule/share_descriptors.h"
#include "codegen/schedule/sink.h"
#include "mir/analysis/pressure.h"
#include "mir/walk.h"
#include "target/occupancy.h"

namespace lanewise::codegen {
namespace {

using mir::BlockId;

/// The allocator keeps a few SGPRs for long branches, spills and the stack.
constexpr int32_t kKeptSgprs = 4;
/// What hiding latency leaves free, so that tuples find a place without moves.
constexpr Registers kSlack{16, 6};
/// Likewise in code that spills, where tuples fill the file.
constexpr int32_t kReloadSlack = 12;
/// Loads move only so far, so hiding latency can work in pieces that stay in the cache.
constexpr size_t kMostLatencyNodes = 16384;
/// A function that returns has to save the VGPRs from here on.
constexpr int32_t kCallerSavedVgprs = 40;

Registers registers_of(const mir::Pressure& pressure) {
  return {static_cast<int32_t>(pressure.sgprs), static_cast<int32_t>(pressure.vgprs + pressure.agprs)};
}

/// The order that each block had before it was scheduled; empty for one that was not.
using SavedOrders = IdVector<BlockId, std::vector<mir::Inst*>>;

/// The schedulers' own count leaves out the copies that tuples need, so the allocator's has the last word.
/// `is_bad` is given each reordered block's pressure before and after.
void restore_blocks(mir::Function& fn, mir::Demand& demand, SavedOrders& saved,
                    const std::function<bool(const mir::Pressure&, const mir::Pressure&)>& is_bad) {
  const IdVector<BlockId, mir::Pressure> before = demand.peaks;
  for (const BlockId block : fn.blocks.ids()) {
    if (saved[block] == fn[block].insts) saved[block].clear();
  }
  mir::update_peaks(fn, demand, [&](BlockId block) { return !saved[block].empty(); });
  for (const BlockId block : fn.blocks.ids()) {
    if (!saved[block].empty() && is_bad(before[block], demand.peaks[block])) {
      fn[block].insts.swap(saved[block]);
      demand.peaks[block] = before[block];
    }
    saved[block].clear();
  }
}

class Scheduler {
 public:
  explicit Scheduler(mir::Function& fn) : fn_(fn), walker_(fn), saved_(fn.blocks.size()) {}

  void run() {
    const mir::Dominators flow(fn_);
    share_descriptors(fn_, flow);
    measure();
    Registers limit = limit_for({});
    const bool keeps_mode = blocks_end_in_usual_mode();
    if (keeps_mode && fn_.blocks.size() > 1 && sink_across_blocks(fn_, flow, peaks_, limit, spills()))
      measure();
    if (!peak_.fits(limit)) {
      lower_pressure(limit);
      if (peak_.vgprs > limit.vgprs && rematerialize_vgprs(flow)) measure();
    }
    if (keeps_mode && hoist_from_loops(fn_, flow, peaks_, latency_limit() - kSlack)) measure();
    hide_latency();
    fn_.demand = std::make_shared<mir::Demand>(std::move(demand_));
  }

 private:
  void measure() {
    demand_ = mir::measure_demand(fn_);
    find_peaks();
  }

  void find_peaks() {
    peaks_.clear();
    peak_ = {};
    for (const mir::Pressure& pressure : demand_.peaks) {
      peaks_.push_back(registers_of(pressure));
      peak_ = max(peak_, peaks_.back());
    }
  }

  int32_t all_vgprs() const { return static_cast<int32_t>(fn_.budget.vgprs + fn_.budget.agprs); }
  bool spills() const { return peak_.vgprs > all_vgprs(); }

  /// The lanes that spilled SGPRs go to.
  int32_t kept_vgprs(Registers needed) const {
    return needed.sgprs + kKeptSgprs > static_cast<int32_t>(fn_.budget.sgprs) ? 1 : 0;
  }

  unsigned waves_for(Registers needed) const {
    return waves_per_simd(fn_.target, needed.vgprs + kept_vgprs(needed), fn_.lds_bytes, fn_.max_group_size);
  }

  /// The most registers that cost no more occupancy than these do.
  Registers limit_for(Registers needed) const {
    const auto vgprs = static_cast<int32_t>(vgprs_for_waves(fn_.target, waves_for(needed)));
    return {static_cast<int32_t>(fn_.budget.sgprs) - kKeptSgprs,
            std::min(vgprs, all_vgprs()) - kept_vgprs(needed)};
  }

  bool blocks_end_in_usual_mode() const {
    mir::ModeTracker mode(fn_);
    return std::ranges::all_of(fn_.blocks, [&](const mir::Block& block) {
      for (const mir::Inst* inst : mir::walk(fn_, block)) mode.step(*inst);
      return mode.is_usual();
    });
  }

  void reorder(BlockId block, size_t most_nodes, const RegionWalker::Scheduler& scheduler) {
    saved_[block] = fn_[block].insts;
    walker_.reorder(block, demand_.live.out[block], scheduler, most_nodes);
  }

  void restore_if(const std::function<bool(Registers, Registers)>& is_bad) {
    restore_blocks(fn_, demand_, saved_, [&](const mir::Pressure& before, const mir::Pressure& after) {
      return is_bad(registers_of(before), registers_of(after));
    });
    find_peaks();
  }

  /// The most crowded block goes first: what it cannot get below, the others need not.
  void lower_pressure(Registers limit) {
    std::vector<BlockId> crowded;
    for (const BlockId block : fn_.blocks.ids()) {
      if (!peaks_[block].fits(limit)) crowded.push_back(block);
    }
    std::ranges::stable_sort(crowded, std::greater(), [&](BlockId block) { return peaks_[block].vgprs; });
    PressureScheduler scheduler;
    Registers reached;
    for (const BlockId block : crowded) {
      if (peaks_[block].fits(limit)) continue;
      reorder(block, SIZE_MAX, [&](const Region& region) {
        const Order* order = scheduler.run(region, limit);
        reached = max(reached, scheduler.peak());
        return order;
      });
      limit = limit_for(reached);
    }
    restore_if([&](Registers before, Registers after) {
      return before.fits(limit) || !after.fits(max(before, limit));
    });
  }

  bool rematerialize_vgprs(const mir::Dominators& flow) {
    if (spills()) return rematerialize(fn_, flow, peaks_, limit_for(peak_).vgprs - kSlack.vgprs, true);
    const auto better = static_cast<int32_t>(vgprs_for_waves(fn_.target, waves_for(peak_) + 1));
    return waves_for({peak_.sgprs, better - kept_vgprs(peak_)}) > waves_for(peak_) &&
           rematerialize(fn_, flow, peaks_, better - kept_vgprs(peak_), false);
  }

  /// The registers that are there to be used.
  Registers latency_limit() const {
    Registers limit = limit_for(peak_);
    if (fn_.frame.returns) limit.vgprs = std::min(limit.vgprs, std::max(peak_.vgprs, kCallerSavedVgprs));
    // Only accumulators may take the registers past the budget's VGPRs.
    const auto plain_vgprs = static_cast<int32_t>(fn_.budget.vgprs);
    if (peak_.vgprs <= plain_vgprs) limit.vgprs = std::min(limit.vgprs, plain_vgprs - kept_vgprs(peak_));
    return limit;
  }

  void hide_latency() {
    const Registers limit = latency_limit();
    const auto plain_vgprs = static_cast<int32_t>(fn_.budget.vgprs);
    const Registers filled = Registers{limit.sgprs, std::min(limit.vgprs, plain_vgprs)} - kSlack;
    LatencyScheduler scheduler(fn_.target);
    for (const BlockId block : fn_.blocks.ids()) {
      constexpr size_t kFewestInstructions = 4;
      if (fn_[block].insts.size() < kFewestInstructions) continue;
      const Room room{filled, std::max(limit.vgprs, peaks_[block].vgprs) - kSlack.vgprs};
      reorder(block, kMostLatencyNodes, [&](const Region& region) { return scheduler.run(region, room); });
    }
    restore_if([&](Registers before, Registers after) { return !after.fits(max(before, limit)); });
  }

  mir::Function& fn_;
  RegionWalker walker_;
  mir::Demand demand_;
  IdVector<BlockId, Registers> peaks_;
  Registers peak_;
  SavedOrders saved_;
};

}  // namespace

void schedule(mir::Function& fn) { Scheduler(fn).run(); }

void schedule_reloads(mir::Function& fn, mir::Demand& demand, mir::RegisterCount limit) {
  const auto is_in_scratch = [&](const mir::Inst* inst) {
    return effects_of(*inst).uses_slots && fn.bank(inst->operands[0].value()) != mir::Bank::sgpr &&
           static_cast<uint32_t>(inst->modifiers.offset) >= fn.storage.first_scratch_vgpr_slot;
  };
  const Registers all{static_cast<int32_t>(limit.sgprs), static_cast<int32_t>(limit.vgprs)};
  const Room room{all - Registers{kSlack.sgprs, kReloadSlack}, 0};
  RegionWalker walker(fn, fn.storage.first_lane_vgpr != 0);
  LatencyScheduler scheduler(fn.target);
  SavedOrders saved(fn.blocks.size());
  for (const BlockId block : fn.blocks.ids()) {
    if (std::ranges::none_of(fn[block].insts, is_in_scratch)) continue;
    saved[block] = fn[block].insts;
    walker.reorder(
        block, demand.live.out[block], [&](const Region& region) { return scheduler.run(region, room); },
        kMostLatencyNodes);
  }
  restore_blocks(fn, demand, saved, [&](const mir::Pressure& /*before*/, const mir::Pressure& after) {
    return after.sgprs > limit.sgprs || after.vgprs > limit.vgprs || after.agprs > limit.agprs;
  });
}

}  // namespace lanewise::codegen
