#include "target/model/wait_counters.h"

// The rules follow LLVM's SIInsertWaitcnts.cpp, and are stricter where docs/errata.md says so.

namespace lanewise::model {
namespace {

using enum Generation;
using enum WaitEvent;

constexpr EventRule unordered(Counter counter) { return {counter, false, false}; }
constexpr EventRule counted_in_order(Counter counter) { return {counter, true, false}; }
constexpr EventRule written_in_order(Counter counter) { return {counter, true, true}; }

/// A flat access counts on both counters, and may leave that of the memory which it did not reach early.
constexpr EventRules kGcn{{
    {vector_load, written_in_order(vmcnt)},
    {sample, written_in_order(vmcnt)},
    {flat_load, unordered(vmcnt)},
    {vector_store, counted_in_order(vmcnt)},
    {flat_store, unordered(vmcnt)},
    {lds, counted_in_order(lgkmcnt)},
    {flat_lds, unordered(lgkmcnt)},
    {scalar_load, unordered(lgkmcnt)},
    {message, unordered(lgkmcnt)},
    {invalidation, unordered(vmcnt)},
}};

/// From gfx11.5 a point sample may take the path of loads, and so overtake another sample.
constexpr EventRules kRdna{{
    {vector_load, written_in_order(vmcnt)},
    {sample, counted_in_order(vmcnt)},
    {flat_load, counted_in_order(vmcnt)},
    {vector_store, counted_in_order(vscnt)},
    {flat_store, counted_in_order(vscnt)},
    {lds, counted_in_order(lgkmcnt)},
    {flat_lds, counted_in_order(lgkmcnt)},
    {scalar_load, unordered(lgkmcnt)},
    {message, unordered(lgkmcnt)},
    {invalidation, unordered(vmcnt)},
}};

constexpr EventRules kSplit{{
    {vector_load, counted_in_order(vmcnt)},
    {sample, counted_in_order(samplecnt)},
    {flat_load, counted_in_order(vmcnt)},
    {vector_store, counted_in_order(vscnt)},
    {flat_store, counted_in_order(vscnt)},
    {lds, counted_in_order(lgkmcnt)},
    {flat_lds, counted_in_order(lgkmcnt)},
    {scalar_load, unordered(kmcnt)},
    {message, unordered(kmcnt)},
    {invalidation, counted_in_order(vmcnt)},
}};

constexpr PerGeneration<const EventRules*> kRules{{
    {gfx7, &kGcn},
    {gfx8, &kGcn},
    {gfx9, &kGcn},
    {gfx10, &kRdna},
    {gfx11, &kRdna},
    {gfx12, &kSplit},
}};

}  // namespace

const EventRules& event_rules(Target target) { return *kRules[target.generation()]; }

}  // namespace lanewise::model
