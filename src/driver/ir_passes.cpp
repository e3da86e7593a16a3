#include "driver/ir_passes.h"

#include "ir/transform/dead_code.h"
#include "legalize/abi/converge_calls.h"
#include "legalize/abi/find_flat_scratch.h"
#include "legalize/abi/forward_registers.h"
#include "legalize/abi/inline_calls.h"
#include "legalize/abi/lay_out_kernels.h"
#include "legalize/abi/mark_counted_accesses.h"
#include "legalize/abi/pass_inputs.h"
#include "legalize/abi/share_slots.h"
#include "legalize/expand/expand.h"
#include "legalize/expand/expand_lane_writes.h"
#include "legalize/normalize/normalize.h"
#include "opt/calls/preload_arguments.h"
#include "opt/calls/specialize_callees.h"
#include "opt/cfg/convert_ifs.h"
#include "opt/cfg/thread_branches.h"
#include "opt/loops/hoist_invariants.h"
#include "opt/memory/chain_addresses.h"
#include "opt/memory/combine_atomics.h"
#include "opt/memory/forward_memory.h"
#include "opt/memory/index_slots.h"
#include "opt/memory/infer_address_spaces.h"
#include "opt/memory/mark_invariant_loads.h"
#include "opt/memory/merge_accesses.h"
#include "opt/memory/promote_slots.h"
#include "opt/memory/share_offsets.h"
#include "opt/memory/trim_loads.h"
#include "opt/refine.h"
#include "opt/simplify/bypass_divisions.h"
#include "opt/simplify/reassociate.h"
#include "opt/simplify/simplify.h"

namespace lanewise {
namespace {

using namespace legalize;
using namespace opt;

void promote_indexed_slots(const ir::Module& module, ir::Function& fn) {
  if (!index_slots(fn)) return;
  remove_dead_code(fn);
  promote_slots(module, fn);
}

constexpr ModulePass kModulePasses[] = {
    {"inline", inline_calls, 0},
    {"forward-registers", forward_registers, 0},
    {"lay-out-kernels", lay_out_kernels, 0},
    {"specialize-callees", specialize_callees, 1},
    {"pass-inputs", pass_inputs, 0},
};

constexpr FunctionPass kFunctionPasses[] = {
    {"infer-address-spaces", infer_address_spaces, 1},
    {"promote-slots", promote_slots, 1},
    {"mark-counted-accesses", mark_counted_accesses, 0},
    {"refine", refine, 1, Input::raw},
    {"index-slots", promote_indexed_slots, 2},
    {"share-slots", share_slots, 0},
    {"mark-invariant-loads", mark_invariant_loads, 1},
    {"thread-branches", thread_branches, 2, Input::raw},
    {"share-offsets", share_offsets, 2, Input::raw},
    {"simplify", simplify, 1},
    {"forward-memory", forward_memory, 2, Input::raw},
    {"find-flat-scratch", find_flat_scratch, 0},
    {"preload-arguments", preload_arguments, 1},
    {"chain-addresses", chain_addresses, 2},
    {"merge-accesses", merge_accesses, 2},
    {"combine-atomics", combine_atomics, 2},
    {"bypass-divisions", bypass_divisions, 2},
    {"expand", expand, 0},
    {"convert-ifs", convert_ifs, 2},
    {"simplify", simplify, 2},
    {"hoist-invariants", hoist_invariants, 2, Input::raw},
    {"reassociate", reassociate, 2},
    {"trim-loads", trim_loads, 2},
    {"normalize", normalize, 0},
    {"converge-calls", converge_calls, 0},
    {"expand-lane-writes", expand_lane_writes, 0},
};

}  // namespace

std::span<const ModulePass> module_passes() { return kModulePasses; }
std::span<const FunctionPass> function_passes() { return kFunctionPasses; }

}  // namespace lanewise
