#include "target/model/timing.h"

namespace lanewise::model {
namespace {

using enum Generation;
using enum Unit;

/// The unit timings are rough values that were not measured on hardware, and all matrix instructions share
/// one. Vector memory's 320 is also WriteVMEM in LLVM's SISchedule.td. Here a stall of the ALU is an s_nop,
/// so its latencies are the wait states of the common hazards, plus one.
constexpr PerUnit<Timing> kGcn{{
    {salu, {}},
    {branch, {}},
    {control, {}},
    {smem, {.scalar_result = 40}},
    {valu, {}},
    {transcendental, {.vector_result = 2}},
    {matrix, {.issue = 8, .vector_result = 24}},
    {lds, {.vector_result = 48}},
    {vmem, {.vector_result = 320}},
    {flat, {.vector_result = 320}},
}};

/// With `Feature::forwarding_hazards`, two wait states follow the VALU's write of an SGPR.
constexpr TimingModel kLateForwarding{kGcn.with(valu, {.scalar_result = 3})};

constexpr PerUnit<Timing> kRdna = kGcn.with(transcendental, {.vector_result = 6});

/// A latency of two puts independent instructions side by side, where they can issue as a pair. The ALU
/// latencies are Write32Bit, WriteTrans32, WriteSALU and WriteSFPU in LLVM's SISchedule.td, which gives gfx11
/// and gfx12 the same.
constexpr TimingModel kDualIssue{
    .units = kRdna.with(valu, {.vector_result = 2, .scalar_result = 2}),
    .alu = {.valu = 5, .transcendental = 10, .salu = 2, .salu_float = 4},
};

constexpr TimingModel kGcnModel{kGcn};
constexpr TimingModel kRdnaModel{kRdna};

constexpr PerGeneration<const TimingModel*> kModels{{
    {gfx7, &kGcnModel},
    {gfx8, &kGcnModel},
    {gfx9, &kGcnModel},
    {gfx10, &kRdnaModel},
    {gfx11, &kDualIssue},
    {gfx12, &kDualIssue},
}};

}  // namespace

const TimingModel& timing_model(Target target) {
  return target.has(Feature::forwarding_hazards) ? kLateForwarding : *kModels[target.generation()];
}

}  // namespace lanewise::model
