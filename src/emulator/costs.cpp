#include "emulator/costs.h"

#include <algorithm>

#include "emulator/generations.h"
#include "isa/matrix.h"

namespace lanewise::emulator {
namespace {

using isa::Op;
using isa::Trait;
using isa::Unit;

// docs/profiling.md has these figures as a table, and says which are guesses.

/// RDNA's vector results can be read this long after the last pass is issued.
constexpr unsigned kVectorDepth = 4, kTranscendentalDepth = 6, kScalarLatency = 2;
constexpr unsigned kQuarterRate = 4;
constexpr unsigned kSleepCycles = 64;  ///< For each unit of s_sleep's immediate.

struct GenerationTiming {
  bool is_rdna = false;
  uint8_t rdna_f64_slowdown = 0;
  bool stalls_in_alu = false;
};

constexpr PerGeneration<GenerationTiming> kTimings({
    {Generation::gfx7, {}},
    {Generation::gfx8, {}},
    {Generation::gfx9, {}},
    {Generation::gfx10, {.is_rdna = true, .rdna_f64_slowdown = 16}},
    {Generation::gfx11, {.is_rdna = true, .rdna_f64_slowdown = 32, .stalls_in_alu = true}},
    {Generation::gfx12, {.is_rdna = true, .rdna_f64_slowdown = 32, .stalls_in_alu = true}},
});

struct CdnaTiming {
  bool wide_alu = false;  ///< 64-bit operations and 32-bit multiplies run at the full rate.
  bool wide_cache_lines = false;
};

CdnaTiming cdna_timing(Target target) {
  switch (target.processor->matrix_core) {
    case MatrixCore::none:
    case MatrixCore::cdna1: break;
    case MatrixCore::cdna2: return {.wide_alu = true};
    case MatrixCore::cdna3:
    case MatrixCore::cdna4: return {.wide_alu = true, .wide_cache_lines = true};
  }
  return {};
}

bool is_rdna(Target target) { return kTimings[target.generation()].is_rdna; }

/// How many times as long as the simplest one a vector instruction keeps the ALU.
unsigned slowdown(const isa::InstInfo& info, Target target) {
  const auto named = [&](std::string_view part) { return info.name.find(part) != std::string_view::npos; };

  const unsigned base = info.unit == Unit::transcendental ? kQuarterRate : 1;
  if (cdna_timing(target).wide_alu) return base;
  if (named("f64")) {
    if (is_rdna(target)) return kTimings[target.generation()].rdna_f64_slowdown;
    // The feature picks out gfx906 and gfx908, which have half-rate f64.
    return base * (target.has(Feature::sramecc) ? 2 : 8);
  }
  const bool multiplies = named("v_mul_lo_u32") || named("v_mul_hi_u32") || named("v_mul_hi_i32") ||
                          named("v_mad_u64") || named("v_mad_i64") || named("qsad");
  if (multiplies) return kQuarterRate;
  return named("64") && !named("permlane") ? 2 : base;
}

unsigned wmma_cycles(Op op, Target target) {
  const isa::MatrixShape shape = isa::matrix_shape(op);
  const unsigned bits = isa::bits_of(shape.a), depth = shape.sparse ? shape.k / 2 : shape.k;
  if (behavior_of(target).matrix_family == MatrixFamily::replicated_wmma) return bits == 4 ? 16 : 32;
  return std::max(bits * depth / 16, 8U);
}

void time_matrix(Cost& cost, const isa::Inst& inst, Target target) {
  cost.counter = &Counts::matrix;
  cost.pipe = Pipe::matrix;
  if (is_rdna(target)) {
    cost.issue = cost.busy = wmma_cycles(inst.op, target);
    cost.latency = cost.busy + kVectorDepth;
    return;
  }
  cost.latency = cost.busy = 4 * isa::matrix_passes(inst.op, inst.modifiers, target);
  // Other vector instructions run beside those of the XDL unit only.
  if (!isa::is_xdl(inst.op, target)) cost.issue = cost.busy;
}

void time_vector(Cost& cost, const isa::InstInfo& info, Target target) {
  const bool transcendental = info.unit == Unit::transcendental;
  const unsigned passes = is_rdna(target) ? target.wave_size / 32 : 4;
  cost.counter = transcendental ? &Counts::transcendental : &Counts::vector_alu;
  cost.pipe = transcendental ? Pipe::transcendental : Pipe::vector;
  cost.issue = cost.busy = cost.latency = passes * slowdown(info, target);
  if (!is_rdna(target)) return;
  cost.latency += transcendental ? kTranscendentalDepth : kVectorDepth;
  if (transcendental) cost.issue = passes;
}

void time_control(Cost& cost, const isa::Inst& inst) {
  constexpr unsigned kVectorResultsShift = 12;  // Of va_vdst, in s_waitcnt_depctr.
  cost.immediate = inst.modifiers.offset;
  switch (inst.op) {
    case Op::s_delay_alu: cost.role = Cost::Role::delay; [[fallthrough]];
    case Op::s_clause:
      cost.counter = &Counts::hints;
      cost.issue = 0;
      break;
    case Op::s_nop: cost.issue *= 1 + (cost.immediate & 15); break;
    case Op::s_sleep: cost.issue += kSleepCycles * (cost.immediate & 127); break;
    case Op::s_waitcnt_depctr:
      if (cost.immediate >> kVectorResultsShift == 0) cost.role = Cost::Role::drain_alu;
      break;
    case Op::s_barrier: cost.role = Cost::Role::barrier; break;
    case Op::s_barrier_signal:
    case Op::s_barrier_signal_isfirst: cost.role = Cost::Role::signal; break;
    case Op::s_barrier_wait: cost.role = Cost::Role::await; break;
    default: break;
  }
}

void note_registers(Cost& cost, const isa::Inst& inst, Target target) {
  const isa::InstInfo& info = isa::info(inst.op, target);
  const auto add = [](std::vector<Cost::Registers>& list, isa::Reg reg, unsigned count) {
    const bool holds_values = reg.is_scalar() || reg.is_vgpr() || reg.is_agpr() || reg == isa::kScc;
    if (holds_values && reg != isa::kNull && count != 0)
      list.push_back({reg.code, static_cast<uint16_t>(std::min<unsigned>(count, isa::Reg::kEnd - reg.code))});
  };
  for (unsigned n = 0; n < info.use_count; ++n)
    add(cost.reads, inst.uses[n].reg, isa::use_dwords(inst, n, target));
  for (unsigned n = 0; n < info.def_count; ++n)
    add(cost.writes, inst.defs[n].reg, isa::def_dwords(inst, n, target));
  add(cost.reads, isa::kScc, info.traits.has(Trait::reads_scc));
  add(cost.reads, isa::kVcc, info.traits.has(Trait::reads_vcc));
  add(cost.reads, isa::kExec, info.traits.has(Trait::reads_exec));
  add(cost.reads, isa::kM0, info.traits.has(Trait::reads_m0));
  add(cost.writes, isa::kScc, info.traits.has(Trait::writes_scc));
  add(cost.writes, isa::kExec, info.traits.has(Trait::writes_exec));
}

}  // namespace

Machine::Machine(Target target)
    : issue_interval(is_rdna(target) ? 1 : 4),
      simds_per_port(is_rdna(target) ? 2 : 4),
      line_bytes(is_rdna(target) || cdna_timing(target).wide_cache_lines ? 128 : 64),
      port_bytes(is_rdna(target) ? 128 : 64),
      stalls_in_alu(kTimings[target.generation()].stalls_in_alu) {}

Cost cost_of(const isa::Issue& issue, Target target) {
  const isa::InstInfo& info = isa::info(issue.inst.op, target);
  Cost cost{.is_pair = issue.paired.has_value()};
  cost.issue = cost.busy = Machine(target).issue_interval;
  const auto goes_to = [&](Pipe pipe, uint64_t Counts::* counter) {
    cost.pipe = pipe;
    cost.counter = counter;
  };
  switch (info.unit) {
    case Unit::valu:
    case Unit::transcendental: time_vector(cost, info, target); break;
    case Unit::matrix: time_matrix(cost, issue.inst, target); break;
    case Unit::salu:
      goes_to(Pipe::scalar, &Counts::scalar_alu);
      cost.latency = is_rdna(target) ? kScalarLatency : cost.issue;
      break;
    case Unit::smem: goes_to(Pipe::scalar, &Counts::scalar_memory); break;
    case Unit::branch: goes_to(Pipe::branch, &Counts::branch); break;
    case Unit::lds: goes_to(Pipe::lds, &Counts::lds); break;
    case Unit::vmem:
    case Unit::flat: goes_to(Pipe::vector_memory, &Counts::vector_memory); break;
    case Unit::control: break;
  }
  if (cost.pipe == Pipe::none) time_control(cost, issue.inst);
  note_registers(cost, issue.inst, target);
  if (issue.paired) note_registers(cost, *issue.paired, target);
  return cost;
}

}  // namespace lanewise::emulator
