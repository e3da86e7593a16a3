// The IR pipeline. docs/optimizer.md describes it, and each pass's header has its contract.

#include "driver/ir_passes.h"

#include <algorithm>

#include "driver/ir_runner.h"
#include "ir/transform/dead_code.h"
#include "ir/transform/lower_switches.h"
#include "ir/transform/simplify_cfg.h"
#include "ir/transform/simplify_loops.h"
#include "legalize/abi/allow_for_other_objects.h"
#include "legalize/abi/find_flat_scratch.h"
#include "legalize/abi/inherit_modes.h"
#include "legalize/abi/inline_calls.h"
#include "legalize/abi/internalize_lds_users.h"
#include "legalize/abi/lay_out_kernels.h"
#include "legalize/abi/loop_tail_calls.h"
#include "legalize/abi/open_endless_loops.h"
#include "legalize/abi/pass_inputs.h"
#include "legalize/abi/share_slots.h"
#include "legalize/abi/waterfall_calls.h"
#include "legalize/assembly/forward_registers.h"
#include "legalize/assembly/mark_counted_accesses.h"
#include "legalize/expand/cut_whole_wave.h"
#include "legalize/expand/expand.h"
#include "legalize/expand/expand_lane_writes.h"
#include "legalize/expand/load_apertures.h"
#include "legalize/normalize/demote_values.h"
#include "legalize/normalize/make_reducible.h"
#include "legalize/normalize/unify_exits.h"
#include "opt/addresses/rebuild_addresses.h"
#include "opt/calls/preload_arguments.h"
#include "opt/calls/specialize_callees.h"
#include "opt/cfg/convert_ifs.h"
#include "opt/cfg/propagate_conditions.h"
#include "opt/cfg/thread_branches.h"
#include "opt/loops/fold_invariant_phis.h"
#include "opt/loops/hoist_invariants.h"
#include "opt/loops/unroll_loops.h"
#include "opt/memory/chain_addresses.h"
#include "opt/memory/combine_atomics.h"
#include "opt/memory/find_unoptimized.h"
#include "opt/memory/forward_memory.h"
#include "opt/memory/infer_address_spaces.h"
#include "opt/memory/lower_slot_indices.h"
#include "opt/memory/mark_invariant_loads.h"
#include "opt/memory/merge_accesses.h"
#include "opt/memory/promote_slots.h"
#include "opt/memory/share_offsets.h"
#include "opt/memory/trim_loads.h"
#include "opt/simplify/bypass_divisions.h"
#include "opt/simplify/drop_quieting.h"
#include "opt/simplify/pair_conversions.h"
#include "opt/simplify/reassociate.h"
#include "opt/simplify/share_divisors.h"
#include "opt/simplify/simplify_instructions.h"

namespace lanewise {
namespace {

using namespace legalize;
using namespace opt;

// The groups, which are defined below the tables.
void refine(FunctionRunner& runner);
void index_slots(FunctionRunner& runner);
void simplify(FunctionRunner& runner);
void normalize(FunctionRunner& runner);
void converge_calls(FunctionRunner& runner);

constexpr ModulePass kModulePasses[] = {
    {"find-unoptimized", find_unoptimized, 1},
    {"internalize-lds-users", internalize_lds_users, 0},
    {"loop-tail-calls", loop_tail_calls, 0},
    {"inline", inline_calls, 0},
    {"forward-registers", forward_registers, 0},
    {"allow-for-other-objects", allow_for_other_objects, 0, Keeps::call_graph},
    {"inherit-modes", inherit_modes, 0, Keeps::call_graph},
    {"lay-out-kernels", lay_out_kernels, 0, Keeps::call_graph},
    {"specialize-callees", specialize_callees, 1, Keeps::call_graph},
    {"pass-inputs", pass_inputs, 0, Keeps::call_graph},
};

constexpr FunctionPass kFunctionPasses[] = {
    // Private variables become values.
    {"infer-address-spaces", infer_address_spaces, 1},
    {"promote-slots", promote_slots, 1},
    {"mark-counted-accesses", mark_counted_accesses, 0},
    {"refine", refine, 1, Input::unoptimized},
    {"index-slots", index_slots, 2},
    {"share-slots", share_slots, 0},
    // Redundancy goes, and accesses take their final shape.
    {"mark-invariant-loads", mark_invariant_loads, 1},
    {"propagate-conditions", propagate_conditions, 2, Input::unoptimized},
    {"thread-branches", thread_branches, 2, Input::unoptimized},
    {"share-offsets", share_offsets, 2, Input::unoptimized},
    {"simplify", simplify, 1},
    {"fold-invariant-phis", fold_invariant_phis, 2},
    {"forward-memory", forward_memory, 2, Input::unoptimized},
    {"find-flat-scratch", find_flat_scratch, 0},
    {"preload-arguments", preload_arguments, 1},
    {"chain-addresses", chain_addresses, 2},
    {"merge-accesses", merge_accesses, 2},
    {"combine-atomics", combine_atomics, 2},
    {"bypass-divisions", bypass_divisions, 2},
    {"share-divisors", share_divisors, 2},
    // Operations become those that selection takes. No later pass may make others.
    {"expand", expand, 0},
    {"load-apertures", load_apertures, 0},
    {"convert-ifs", convert_ifs, 2},
    {"simplify", simplify, 2},
    {"hoist-invariants", hoist_invariants, 2, Input::unoptimized},
    {"reassociate", reassociate, 2},
    {"trim-loads", trim_loads, 2},
    {"drop-quieting", drop_quieting, 2},
    {"pair-conversions", pair_conversions, 2},
    // Control flow becomes what selection takes.
    {"normalize", normalize, 0},
    {"converge-calls", converge_calls, 0},
    {"expand-lane-writes", expand_lane_writes, 0, Input::any, Form::normal},
    {"cut-whole-wave", cut_whole_wave, 0, Input::any, Form::normal},
    // This needs to know which values are uniform.
    {"rebuild-addresses", rebuild_addresses, 2, Input::any, Form::normal},
};

constexpr FunctionPass kGroupSteps[] = {
    {"simplify-instructions", simplify_instructions, 1},
    {"unroll-loops", unroll_loops, 1, Input::any, Form::lcssa},
    {"lower-slot-indices", lower_slot_indices, 1},
    {"remove-dead-code", ir::eliminate_dead_code, 1},
    {"lower-switches", ir::lower_switches, 0},
    {"unify-exits", unify_exits, 0},
    {"simplify-cfg", ir::simplify_cfg, 0},
    {"make-reducible", make_reducible, 0, Input::any, Form::sorted},
    {"bound-live-ranges", bound_live_ranges, 0, Input::any, Form::sorted},
    {"simplify-loops", ir::simplify_loops, 0, Input::any, Form::reducible},
    {"lcssa", close_loops, 0, Input::any, Form::reducible},
    {"open-endless-loops", open_endless_loops, 0, Input::any, Form::normal},
    {"waterfall-calls", waterfall_calls, 0, Input::any, Form::normal},
};

/// Simplifies, promotes slots and unrolls loops in turn, since each lets the others do more. Promoting a
/// pointer frees the slot that it points to, and an unrolled loop has constant indices.
void refine(FunctionRunner& runner) {
  constexpr unsigned kMaxIterations = 12;  // An arbitrary bound on compile time.
  const auto promote = [&] {
    runner.run("infer-address-spaces");
    return runner.run("promote-slots");
  };
  const auto unroll = [&] {
    if (!runner.has_natural_loops()) return false;
    runner.run("lower-switches");
    runner.run("simplify-loops");
    runner.run("lcssa");
    return runner.run("unroll-loops");
  };
  for (unsigned iteration = 1;; ++iteration) {
    while (iteration < kMaxIterations && promote()) ++iteration;
    runner.run("simplify");
    if (iteration == kMaxIterations || !(promote() || unroll() || runner.run("lower-slot-indices"))) return;
  }
}

/// Keeps small arrays with variable indices in values.
void index_slots(FunctionRunner& runner) {
  if (!runner.run("lower-slot-indices")) return;
  runner.run("remove-dead-code");  // The old addresses would keep their slots in memory.
  runner.run("promote-slots");
}

void simplify(FunctionRunner& runner) {
  runner.run("simplify-instructions");
  runner.run("simplify-cfg");
}

/// Brings any control flow to `Form::normal`.
void normalize(FunctionRunner& runner) {
  runner.run("lower-switches");
  runner.run("unify-exits");
  runner.run("simplify-cfg");
  if (runner.run("make-reducible")) {
    runner.run("lower-switches");
    runner.run("simplify-cfg");
  }
  runner.run("bound-live-ranges");
  runner.run("simplify-loops");
  runner.run("lcssa");
}

/// Makes all active lanes call and return together.
void converge_calls(FunctionRunner& runner) {
  if (runner.run("open-endless-loops")) runner.run("normalize");
  if (runner.run("waterfall-calls")) runner.run("normalize");
}

}  // namespace

std::span<const ModulePass> module_passes() { return kModulePasses; }
std::span<const FunctionPass> function_passes() { return kFunctionPasses; }
std::span<const FunctionPass> group_steps() { return kGroupSteps; }

const FunctionPass* find_function_pass(std::string_view name) {
  for (const std::span<const FunctionPass> table : {group_steps(), function_passes()}) {
    if (const auto found = std::ranges::find(table, name, &FunctionPass::name); found != table.end())
      return &*found;
  }
  return nullptr;
}

}  // namespace lanewise
