// Hazards that a count of wait states resolves: two instructions need others, or s_nop, between them. The
// data-flow state is the instructions that issued in the last few wait states on any path, and each of them
// is tested against the next one.

#include <tuple>

#include "check/dataflow.h"
#include "check/mfma_hazards.h"
#include "check/rules.h"
#include "support/format.h"

namespace lanewise::check {
namespace {

using enum Property;
using enum Generation;
using isa::Op;

/// Whether `first` is a VALU instruction, and `is_wanted` holds for some registers that it writes.
template <typename Predicate>
bool valu_writes(const Instruction& first, Predicate is_wanted) {
  return first.has(vector_alu) && std::ranges::any_of(first.writes, is_wanted);
}

bool valu_writes(const Instruction& first, Registers registers) {
  return first.has(vector_alu) && first.writes.overlaps(registers);
}

bool valu_writes_scalar_source(const Instruction& first, const Instruction& second) {
  return valu_writes(
      first, [&](Registers written) { return !written.is_vector() && second.reads.overlaps(written); });
}

bool valu_writes_vector_source(const Instruction& first, const Instruction& second) {
  return valu_writes(
      first, [&](Registers written) { return written.is_vector() && second.reads.overlaps(written); });
}

bool sgpr_to_memory(const Instruction& first, const Instruction& second) {
  return second.has(vector_memory) &&
         (valu_writes_scalar_source(first, second) || valu_writes(first, kExecPair));
}

bool sgpr_to_lane_select(const Instruction& first, const Instruction& second) {
  return second.has(selects_lane) && valu_writes(first, second.sources[1]);
}

bool vcc_to_division(const Instruction& first, const Instruction& second) {
  return second.properties.has_all({vector_alu, reads_vcc}) && valu_writes(first, kVccPair);
}

/// Both sources count where an erratum may move the second in place of the first.
bool vgpr_to_dpp(const Instruction& first, const Instruction& second) {
  return isa::is_dpp(second.code.inst.form) &&
         (valu_writes(first, second.sources[0]) ||
          (second.properties.has_any({reversed_shift, reversed_subtraction}) &&
           valu_writes(first, second.sources[1])));
}

bool vgpr_to_other_dpp_operand(const Instruction& first, const Instruction& second) {
  return isa::is_dpp(second.code.inst.form) && valu_writes_vector_source(first, second) &&
         !vgpr_to_dpp(first, second);
}

bool exec_to_dpp(const Instruction& first, const Instruction& second) {
  return isa::is_dpp(second.code.inst.form) && valu_writes(first, kExecPair);
}

/// A store of more than two dwords reads its data after it has issued.
bool overwrites_wide_data(const Instruction& first, const Instruction& second) {
  return first.has(vector_memory) && first.last_source.count > 2 && first.last_source.is_vector() &&
         isa::info(first.code.inst.op).format != isa::Format::mimg && valu_writes(second, first.last_source);
}

/// The documented rule exempts a buffer store with an SGPR offset. The erratum's row covers those.
bool overwrites_store_data(const Instruction& first, const Instruction& second) {
  const isa::Inst& store = first.code.inst;
  const isa::Format format = isa::info(store.op).format;
  const bool is_buffer = format == isa::Format::mubuf || format == isa::Format::mtbuf;
  return overwrites_wide_data(first, second) && !(is_buffer && store.uses[2].reg.is_scalar());
}

bool overwrites_wide_data_at_sgpr_offset(const Instruction& first, const Instruction& second) {
  return overwrites_wide_data(first, second) && !overwrites_store_data(first, second);
}

constexpr int32_t kHardwareRegisterId = 0x3f, kModeRegister = 1;

bool same_hardware_register(const Instruction& first, const Instruction& second) {
  return first.has(sets_hardware_register) &&
         ((first.modifiers().offset ^ second.modifiers().offset) & kHardwareRegisterId) == 0;
}

bool set_then_get(const Instruction& first, const Instruction& second) {
  return second.is(Op::s_getreg_b32) && same_hardware_register(first, second);
}

bool set_then_set(const Instruction& first, const Instruction& second) {
  return second.has(sets_hardware_register) && same_hardware_register(first, second);
}

bool salu_writes_m0(const Instruction& instruction) {
  return instruction.properties.has_any({scalar_alu, writes_m0}) && instruction.writes.has(isa::kM0.code);
}

bool m0_to_message(const Instruction& first, const Instruction& second) {
  return (second.is(Op::s_sendmsg) || second.modifiers().gds) && salu_writes_m0(first);
}

bool m0_to_buffer_load(const Instruction& first, const Instruction& second) {
  return second.has(fills_lds) && isa::info(second.code.inst.op).format == isa::Format::mubuf &&
         salu_writes_m0(first);
}

bool m0_to_address(const Instruction& first, const Instruction& second) {
  return second.has(reads_m0) && !second.has(vector_alu) && salu_writes_m0(first) &&
         !m0_to_buffer_load(first, second);
}

bool skip_then_get(const Instruction& first, const Instruction& second) {
  return first.is(Op::s_setvskip) && second.is(Op::s_getreg_b32) &&
         (second.modifiers().offset & kHardwareRegisterId) == kModeRegister;
}

bool transcendental_to_valu(const Instruction& first, const Instruction& second) {
  return first.has(transcendental) && second.has(vector_alu) && !second.has(transcendental) &&
         second.reads.overlaps(first.result);
}

/// A write counts too: one that preserves part of the register also reads it.
bool partial_to_valu(const Instruction& first, const Instruction& second) {
  return first.has(partial_result) && second.has(vector_alu) &&
         (second.reads.overlaps(first.result) || second.writes.overlaps(first.result));
}

/// After a conversion into any other part of the register, `partial_to_valu` applies.
bool conversion_to_conversion(const Instruction& first, const Instruction& second) {
  return first.has(makes_8_bit_floats) && !first.has(partial_result) && second.has(makes_8_bit_floats) &&
         first.result.overlaps(second.result);
}

/// An SGPR that the SALU rewrites right after `first` no longer depends on it. A VALU instruction falls
/// through, so its successor is the next element of `Routine::instructions`.
bool forwards_sgpr(const Instruction& first, Registers read) {
  if (read.is_vector() || !valu_writes(first, read)) return false;
  const Instruction& next = *std::next(&first);
  for (unsigned code = read.first; code < read.end(); ++code) {
    if (first.writes.has(code) && !(next.has(scalar_alu) && next.writes.has(code))) return true;
  }
  return false;
}

bool sgpr_to_mask(const Instruction& first, const Instruction& second) {
  return forwards_sgpr(first, second.mask);
}

bool sgpr_to_constant(const Instruction& first, const Instruction& second) {
  return second.has(vector_alu) && std::ranges::count_if(second.reads, [&](Registers read) {
                                     return forwards_sgpr(first, read);
                                   }) > (sgpr_to_mask(first, second) ? 1 : 0);
}

bool vgpr_to_lane_read(const Instruction& first, const Instruction& second) {
  return second.has(reads_lane) && valu_writes(first, second.sources[0]);
}

bool exec_to_lane_access(const Instruction& first, const Instruction& second) {
  return second.properties.has_any({reads_lane, selects_lane, permutes_lanes}) &&
         valu_writes(first, kExecPair);
}

bool vgpr_to_lane_swap(const Instruction& first, const Instruction& second) {
  return second.has(permutes_lanes) && valu_writes_vector_source(first, second);
}

bool atomic_to_denorm_mode(const Instruction& first, const Instruction& second) {
  return first.has(float_atomic) && second.is(Op::s_denorm_mode);
}

/// The processors of these generations that have the feature.
struct Affected {
  Feature feature;
  Generation first;
  Generation last;
};

LW_KNOWS_GENERATIONS_TO(gfx12);
constexpr Affected kGfx7To9{Feature::wait_state_hazards, gfx7, gfx9};
constexpr Affected kGfx8And9{Feature::wait_state_hazards, gfx8, gfx9};
constexpr Affected kGfx9{Feature::wait_state_hazards, gfx9, gfx9};
constexpr Affected kCdna3And4{Feature::forwarding_hazards, gfx9, gfx9};
constexpr Affected kGfx10{Feature::atomic_denorm_mode_hazard, gfx10, gfx10};

struct PairRule {
  std::string_view hazard;
  uint8_t states;
  bool (*matches)(const Instruction& first, const Instruction& second);
  Affected on;
  Class kind = Class::wait_states;
};

/// Each comment gives the source of the rows below it. Names are those of functions in LLVM's
/// GCNHazardRecognizer.
constexpr auto kPairs = std::to_array<PairRule>({
    // checkVMEMHazards
    {.hazard = "memory SGPR", .states = 5, .matches = sgpr_to_memory, .on = kGfx8And9},
    // checkRWLaneHazards
    {.hazard = "lane select", .states = 4, .matches = sgpr_to_lane_select, .on = kGfx7To9},
    // checkDivFMasHazards
    {.hazard = "division VCC", .states = 4, .matches = vcc_to_division, .on = kGfx7To9},
    // checkDPPHazards
    {.hazard = "DPP source", .states = 2, .matches = vgpr_to_dpp, .on = kGfx8And9},
    {.hazard = "DPP source",
     .states = 2,
     .matches = vgpr_to_other_dpp_operand,
     .on = kGfx8And9,
     .kind = Class::dpp_other_operand},
    {.hazard = "DPP exec", .states = 5, .matches = exec_to_dpp, .on = kGfx8And9},
    // createsVALUHazard
    {.hazard = "store data", .states = 1, .matches = overwrites_store_data, .on = kGfx7To9},
    // checkGetRegHazards and checkSetRegHazards
    {.hazard = "hardware register", .states = 2, .matches = set_then_get, .on = kGfx7To9},
    {.hazard = "hardware register", .states = 1, .matches = set_then_set, .on = kGfx7To9},
    {.hazard = "hardware register", .states = 2, .matches = set_then_set, .on = kGfx8And9},
    // CDNA3 guide, 4.5
    {.hazard = "hardware register", .states = 2, .matches = skip_then_get, .on = kGfx7To9},
    // checkReadM0Hazards
    {.hazard = "M0", .states = 1, .matches = m0_to_message, .on = kGfx8And9},
    {.hazard = "M0", .states = 1, .matches = m0_to_address, .on = kGfx9},
    {.hazard = "M0", .states = 1, .matches = m0_to_buffer_load, .on = kGfx9, .kind = Class::m0_buffer_load},
    // createsVALUHazard and checkVALUHazards
    {.hazard = "store data", .states = 2, .matches = overwrites_store_data, .on = kCdna3And4},
    {.hazard = "transcendental forwarding", .states = 1, .matches = transcendental_to_valu, .on = kCdna3And4},
    {.hazard = "partial result forwarding", .states = 1, .matches = partial_to_valu, .on = kCdna3And4},
    // docs/errata.md
    {.hazard = "buffer store data erratum",
     .states = 1,
     .matches = overwrites_wide_data_at_sgpr_offset,
     .on = kCdna3And4,
     .kind = Class::erratum},
    {.hazard = "8-bit conversion erratum",
     .states = 1,
     .matches = conversion_to_conversion,
     .on = kCdna3And4,
     .kind = Class::fp8_low_half},
    // checkVALUHazards
    {.hazard = "SGPR forwarding", .states = 2, .matches = sgpr_to_constant, .on = kCdna3And4},
    {.hazard = "SGPR forwarding",
     .states = 2,
     .matches = sgpr_to_mask,
     .on = kCdna3And4,
     .kind = Class::mask_forwarding},
    {.hazard = "lane read", .states = 1, .matches = vgpr_to_lane_read, .on = kCdna3And4},
    {.hazard = "lane exec", .states = 4, .matches = exec_to_lane_access, .on = kCdna3And4},
    // What llc 22 emits for gfx950
    {.hazard = "lane swap", .states = 2, .matches = vgpr_to_lane_swap, .on = kCdna3And4},
    // checkFPAtomicToDenormModeHazard
    {.hazard = "denormal mode", .states = 3, .matches = atomic_to_denorm_mode, .on = kGfx10},
});

/// The most wait states after anything but an MFMA. Older instructions leave the state.
constexpr unsigned kMostStates = std::ranges::max(kPairs, {}, &PairRule::states).states;

/// A bit for each of `whole`'s registers that `part` has too.
uint32_t shared_bits(Registers whole, Registers part) {
  uint32_t bits = 0;
  for (unsigned index = 0; whole.overlaps(part) && index < whole.count; ++index)
    bits |= uint32_t{part.has(whole.first + index)} << index;
  return bits;
}

/// An instruction that may still be too close to a later one.
struct Recent {
  const Instruction* instruction;
  uint8_t age = 0;  ///< Wait states since.
  /// For an MFMA, a bit for each register of its result, and of its accumulator, that a later MFMA uses in
  /// the same role. MFMAs finish in order, so the wait states of the later one cover those registers.
  uint32_t result_covered = 0;
  uint32_t accumulator_covered = 0;
  /// An MFMA holds its unit for its passes, and a pass lasts one wait state, so the next one for that unit
  /// stalls the wave. `stalled` counts the states since that `age` does not, and `busy` those still to come.
  uint8_t stalled = 0;
  uint8_t busy = instruction->is_mfma() ? instruction->passes - 1 : 0;

  auto key() const {
    return std::tuple(instruction->address, result_covered, accumulator_covered, stalled, busy);
  }

  /// The states that this instruction waits for the unit before it issues.
  /// From CDNA3 on, packed f32 maths does not run beside an MFMA either: SIInstrInfo::isNeverCoissue.
  unsigned stall_of(const Instruction& later, MatrixCore core) const {
    const bool is_held_up = later.has(packed_f32) && matrix_core_rules(core).has_f32_unit;
    return later.unit == instruction->unit || is_held_up ? busy : 0;
  }

  void age_by(const Instruction& later, unsigned states, MatrixCore core) {
    const unsigned stall = stall_of(later, core);
    age += states;
    stalled = std::min<unsigned>(stalled + stall, instruction->passes + kMostStatesPastPasses);
    const bool takes_unit = later.is_mfma() && later.unit == instruction->unit;
    busy = takes_unit ? later.passes - 1 : busy - std::min<unsigned>(busy, stall + states);
    if (!instruction->is_mfma() || !later.is_mfma()) return;
    result_covered |= shared_bits(instruction->result, later.result);
    if (later.unit == MatrixUnit::xdl)
      accumulator_covered |= shared_bits(instruction->last_source, later.last_source);
  }

  /// Whether `later` depends on this MFMA only through operands that a more recent MFMA covers.
  bool is_covered_for(const Instruction& later) const {
    if ((result_covered | accumulator_covered) == 0) return false;
    unsigned shared = 0, covered_count = 0;
    const auto count = [&](Registers own, uint32_t covered, Registers operand) {
      shared += own.overlaps(operand);
      covered_count += (shared_bits(own, operand) & covered) != 0;
    };
    for (const Registers read : later.reads) count(instruction->result, result_covered, read);
    for (const Registers written : later.writes) {
      if (later.is_mfma()) break;
      count(instruction->result, result_covered, written);
      if (!instruction->result.overlaps(written))
        count(instruction->last_source, accumulator_covered, written);
    }
    return shared != 0 && covered_count == shared;
  }
};
using State = PendingSet<Recent>;

struct Shortfall {
  const Recent* recent;
  WaitStates needed;
  Class kind;

  unsigned missing() const { return needed.states - recent->age; }
};

class WaitStateRules {
 public:
  explicit WaitStateRules(Target target) : target_(target), core_(slowest_matrix_core(target)) {
    for (const PairRule& rule : kPairs) {
      if (target.has(rule.on.feature) && in_range(target.generation(), rule.on.first, rule.on.last))
        pairs_.push_back(rule);
    }
  }

  bool empty() const { return pairs_.empty(); }

  template <typename Report>
  void operator()(State& state, const Instruction& instruction, Report report) const {
    std::vector<Shortfall> shortfalls;
    for (const Recent& recent : state.items) add_shortfalls(recent, instruction, shortfalls);
    std::ranges::stable_sort(shortfalls, std::greater(), &Shortfall::missing);
    for (const Shortfall& shortfall : shortfalls)
      report(shortfall.kind, [&] { return describe(*shortfall.recent, shortfall.needed); });
    const unsigned states = states_of(instruction);
    for (Recent& recent : state.items) recent.age_by(instruction, states, core_);
    if (instruction.is_mfma())
      std::ranges::sort(state.items, {},
                        [](const Recent& recent) { return std::pair(recent.key(), recent.age); });
    std::erase_if(state.items, [&](const Recent& recent) { return has_expired(recent, instruction); });
    if (!is_call(instruction)) state.add({&instruction});
  }

 private:
  std::string describe(const Recent& recent, WaitStates needed) const {
    const bool is_for_member = recent.instruction->is_mfma() && core_ != target_.processor->matrix_core;
    return format_text("{}{}: needs {} wait state{} after {:#x}{}, but has {}", needed.hazard,
                       needed.hazard.ends_with("erratum") ? "" : " hazard", needed.states,
                       needed.states == 1 ? "" : "s", recent.instruction->address,
                       is_for_member ? " on gfx950, which this generic target covers" : "", recent.age);
  }

  unsigned states_of(const Instruction& instruction) const {
    const int32_t counted_bits = generation_rules(target_).nop_count_mask;
    return instruction.is(Op::s_nop) ? (instruction.modifiers().offset & counted_bits) + 1 : 1;
  }

  bool has_expired(const Recent& recent, const Instruction& instruction) const {
    const Instruction& first = *recent.instruction;
    if (is_call(instruction)) return true;
    // gfx10's only rule, that of the denormal mode, also ends at any VALU instruction or wait.
    if (!target_.has(Feature::wait_state_hazards) && instruction.properties.has_any({vector_alu, waits}))
      return true;
    return recent.age >= (first.is_mfma() ? first.passes + kMostStatesPastPasses : kMostStates);
  }

  /// The hardware keeps a memory instruction two wait states behind a VALU write of its operand, but fails to
  /// if one of these stands between them: checkMAILdStHazards and checkMAIVALUHazards.
  bool hides_write(const Instruction& between) const {
    if (core_ == MatrixCore::cdna2) return between.unit == MatrixUnit::f64;
    return core_ == MatrixCore::cdna1 &&
           (between.is(Op::v_accvgpr_read_b32) || between.is(Op::v_accvgpr_write_b32));
  }

  void add_shortfalls(const Recent& recent, const Instruction& second, std::vector<Shortfall>& found) const {
    constexpr unsigned kValuToMemory = 2;
    const Instruction& first = *recent.instruction;
    if (core_ != MatrixCore::none && !recent.is_covered_for(second)) {
      const WaitStates needed = mfma_wait_states(first, second, core_);
      const bool has_time =
          needed.states <= unsigned{recent.age} + recent.stalled + recent.stall_of(second, core_);
      if (needed.states > recent.age)
        found.push_back({&recent, needed, has_time ? Class::mfma_stalled : Class::mfma_wait_states});
    }
    for (const PairRule& rule : pairs_) {
      if (rule.states > recent.age && rule.matches(first, second))
        found.push_back({&recent, {rule.states, rule.hazard}, rule.kind});
    }
    // At age 1, the instruction between the two is the next in the array, as a VALU instruction falls
    // through.
    if (recent.age == 1 && second.properties.has_any({vector_memory, lds}) &&
        valu_writes_vector_source(first, second) && hides_write(*std::next(recent.instruction)))
      found.push_back({&recent, {kValuToMemory, "hidden write"}, Class::mfma_wait_states});
  }

  Target target_;
  MatrixCore core_;
  std::vector<PairRule> pairs_;
};

}  // namespace

void check_wait_states(Routine& routine) {
  const WaitStateRules rules(routine.target);
  if (!rules.empty()) forward_dataflow(routine, State(), rules);
}

}  // namespace lanewise::check
