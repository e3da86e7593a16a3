#include "codegen/passes.h"

#include <algorithm>

#include "codegen/allocate/accumulators.h"
#include "codegen/allocate/allocate.h"
#include "codegen/allocate/pack_subdwords.h"
#include "codegen/allocate/vcc.h"
#include "codegen/combine/combine.h"
#include "codegen/combine/pack_floats.h"
#include "codegen/encode/encode.h"
#include "codegen/finish/alu_delays.h"
#include "codegen/finish/clauses.h"
#include "codegen/finish/dependency_waits.h"
#include "codegen/finish/errata.h"
#include "codegen/finish/fill_gaps.h"
#include "codegen/finish/index_mode.h"
#include "codegen/finish/memory_model.h"
#include "codegen/finish/pair.h"
#include "codegen/finish/release_vgprs.h"
#include "codegen/finish/wait_states.h"
#include "codegen/finish/waits.h"
#include "codegen/lower/fold_m0.h"
#include "codegen/lower/frame.h"
#include "codegen/lower/hoist_moves.h"
#include "codegen/lower/join_moves.h"
#include "codegen/lower/lds_limit.h"
#include "codegen/lower/lower.h"
#include "codegen/lower/repeated_moves.h"
#include "codegen/lower/shorten.h"
#include "codegen/lower/tidy_branches.h"
#include "codegen/lower/waterfalls.h"
#include "codegen/schedule/hoist.h"
#include "codegen/schedule/rematerialize.h"
#include "codegen/schedule/rotate.h"
#include "codegen/schedule/schedule.h"
#include "codegen/schedule/share_descriptors.h"
#include "codegen/schedule/sink.h"
#include "codegen/schedule/trade_occupancy.h"
#include "codegen/select/select.h"
#include "codegen/select/tail_calls.h"
#include "codegen/spill/spill.h"
#include "codegen/spill/whole_wave.h"
#include "target/occupancy.h"

namespace lanewise::codegen {
namespace {

/// For a pass that uses no analysis and promises to keep none.
template <void (*Run)(mir::Function&)>
mir::Preserved plain(mir::Function& fn, mir::Analyses& /*analyses*/) {
  Run(fn);
  return {};
}

using enum Stage;

// Each pass's header says what it needs from those before it.
constexpr Pass kPasses[] = {
    {"combine", plain<combine>, ssa},
    {"tail-calls", jump_to_tail_callees, ssa},
    {"pack-floats", plain<pack_floats>, ssa, 2},
    {"pin-accumulators", pin_accumulators, ssa},

    {"share-descriptors", share_descriptors, ssa, 1},
    {"sink", sink, ssa, 1},
    {"schedule-pressure", schedule_for_pressure, ssa, 1},
    {"trade-occupancy", trade_occupancy, ssa, 2},
    {"rematerialize", rematerialize, ssa, 1},
    {"hoist", hoist_from_loops, ssa, 1},
    {"schedule", schedule_for_latency, ssa, 1},
    {"rotate", rotate_loops, ssa, 2},

    {"number-whole-wave", number_whole_wave, ssa},
    {"settle-literals", settle_literals, ssa},
    {"place-accumulators", place_accumulators, ssa},
    {"pack-subdwords", pack_subdwords, ssa, 1},
    {"spill", spill, ssa},
    {"schedule-reloads", schedule_reloads, spilled},
    {"allocate", allocate_registers, spilled},

    {"waterfalls", plain<expand_waterfalls>, allocated},
    {"fold-m0", plain<fold_m0>, allocated, 2},
    {"shorten", plain<shorten_encodings>, allocated},
    {"lower", plain<lower>, allocated},
    {"join-moves", plain<join_moves>, lowered},
    {"lds-limit", plain<set_lds_limit>, lowered},
    {"frame", plain<build_frame>, lowered},
    {"hoist-moves", plain<hoist_moves>, lowered, 2},
    {"tidy-branches", plain<tidy_branches>, lowered},
    {"repeated-moves", plain<drop_repeated_moves>, lowered, 2},

    {"pair", plain<pair_dual_issue>, lowered, 2},
    {"errata", plain<work_around_errata>, lowered},
    {"memory-model", plain<apply_memory_model>, lowered},
    {"fill-gaps", plain<fill_gaps>, machine, 2},
    {"waits", plain<insert_waits>, machine},
    {"wait-states", plain<insert_wait_states>, machine},
    {"hazards", plain<insert_dependency_waits>, machine},
    {"index-mode", plain<expand_index_mode>, machine},
    {"clauses", plain<insert_clauses>, machine, 1},
    {"alu-delays", plain<insert_alu_delays>, machine, 1},
    {"hints", plain<release_vgprs>, machine, 1},
};

bool gets_lds_at_launch(const ir::Kernel& kernel) {
  return kernel.has_dynamic_lds || std::ranges::count(kernel.signature.arguments, "dynamic_shared_pointer",
                                                      &KernelArgument::value_kind) != 0;
}

/// Whether the LDS after a kernel's own is free, and each work-item's place in it follows from its x id.
bool has_lds_to_itself(const ir::Kernel& kernel) {
  return kernel.signature.required_group_size[0] == kernel.signature.max_group_size &&
         !gets_lds_at_launch(kernel);
}

/// A variable whose slot is gone has no place.
void describe_frame(const ir::Function& source, const mir::Frame& frame, object::FunctionDebug& debug) {
  debug.opening = source.debug.opening;
  debug.frame_align = frame.align;
  for (const auto& [slot, variable] : source.debug.variables) {
    if (!slot) {
      debug.arguments.push_back(variable);
    } else if (const uint32_t start = frame.slot_offsets[slot.index];
               start != mir::Frame::kNoOffset && source.slots[slot].bytes != 0) {
      debug.variables.emplace_back(variable).offset += start;
    }
  }
}

}  // namespace

void make_safe(mir::Function& fn) {
  work_around_errata(fn);
  insert_wait_states(fn);
  insert_dependency_waits(fn);
}

mir::Function select(const ir::Module& module, const ir::Function& kernel, ir::Analyses& analyses,
                     const Limits& limits, const mir::CallContext& context) {
  mir::Function fn = select_instructions(module, kernel, analyses, {limits.sgprs, limits.vgprs}, context);
  fn.frame.is_described = !module.sources.empty();
  if (kernel.kernel && limits.dynamic_lds_bytes != 0) {
    const uint32_t added = std::min(limits.dynamic_lds_bytes, fn.target.processor->max_group_lds_bytes);
    fn.most_waves = waves_per_simd(fn.target, 0, fn.lds_bytes + added, fn.max_group_size);
  }
  fn.lds_is_unknown = kernel.kernel && limits.dynamic_lds_bytes == 0 && gets_lds_at_launch(*kernel.kernel);
  if (limits.spill_to_lds && kernel.kernel && has_lds_to_itself(*kernel.kernel)) {
    fn.storage.lds_room = fn.target.processor->max_group_lds_bytes - fn.lds_bytes;
  }
  return fn;
}

Stage stage_of(const mir::Function& fn) {
  if (!fn.allocated) return fn.allocatable.registers == mir::RegisterSet() ? ssa : spilled;
  Stage stage = machine;
  for (const mir::Block& block : fn.blocks) {
    for (const mir::Inst* inst : block.insts) {
      const bool survives_lowering =
          inst->pseudo == mir::Pseudo::fence || inst->pseudo == mir::Pseudo::schedule_barrier;
      if (inst->is_pseudo()) stage = std::min(stage, survives_lowering ? lowered : allocated);
    }
  }
  return stage;
}

std::span<const Pass> passes() { return kPasses; }

object::Symbol emit(const ir::Function& source, const mir::Function& fn) {
  object::Symbol symbol = encode_function(fn, make_safe);
  symbol.linkage = source.linkage;
  describe_frame(source, fn.frame, symbol.debug);
  if (symbol.kernel && source.kernel) symbol.kernel->signature = source.kernel->signature;
  return symbol;
}

}  // namespace lanewise::codegen
