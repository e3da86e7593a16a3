// Pairs of instructions that need others, or s_nop, between them. The state is the instructions that issued
// in the last few wait states on some path, and each is set against the next one.

#include <tuple>

#include "check/flow.h"
#include "check/matrix_states.h"
#include "check/rules.h"
#include "support/format.h"

namespace lanewise::check {
namespace {

using enum Fact;
using enum Generation;
using isa::Op;

constexpr unsigned kMostStates = 5;  ///< After anything but an MFMA.

/// Whether `first` is a vector ALU instruction that writes what `is_wanted`.
template <typename Predicate>
bool valu_writes(const Step& first, Predicate is_wanted) {
  return first.has(vector_alu) && std::ranges::any_of(first.writes, is_wanted);
}

bool valu_writes(const Step& first, Registers registers) {
  return first.has(vector_alu) && first.writes.overlaps(registers);
}

bool valu_writes_scalar_source(const Step& first, const Step& second) {
  return valu_writes(
      first, [&](Registers written) { return !written.is_vector() && second.reads.overlaps(written); });
}

bool valu_writes_vector_source(const Step& first, const Step& second) {
  return valu_writes(
      first, [&](Registers written) { return written.is_vector() && second.reads.overlaps(written); });
}

bool sgpr_to_memory(const Step& first, const Step& second) {
  return second.has(vector_memory) &&
         (valu_writes_scalar_source(first, second) || valu_writes(first, kExecPair));
}

bool sgpr_to_lane_select(const Step& first, const Step& second) {
  return second.has(selects_lane) && valu_writes(first, second.sources[1]);
}

bool vcc_to_division(const Step& first, const Step& second) {
  return second.facts.has_all({vector_alu, reads_vcc}) && valu_writes(first, kVccPair);
}

bool vgpr_to_dpp(const Step& first, const Step& second) {
  return isa::is_dpp(second.code.inst.form) && valu_writes_vector_source(first, second);
}

bool exec_to_dpp(const Step& first, const Step& second) {
  return isa::is_dpp(second.code.inst.form) && valu_writes(first, kExecPair);
}

/// The data goes out after the instruction has issued.
bool overwrites_wide_data(const Step& first, const Step& second) {
  return first.has(vector_memory) && first.last_source.count > 2 && first.last_source.is_vector() &&
         isa::info(first.code.inst.op).format != isa::Format::mimg && valu_writes(second, first.last_source);
}

/// A buffer store spends one state of that time on an SGPR offset.
bool overwrites_store_data(const Step& first, const Step& second) {
  const isa::Inst& store = first.code.inst;
  const isa::Format format = isa::info(store.op).format;
  const bool is_buffer = format == isa::Format::mubuf || format == isa::Format::mtbuf;
  return overwrites_wide_data(first, second) && !(is_buffer && store.uses[2].reg.is_scalar());
}

bool same_hardware_register(const Step& first, const Step& second) {
  constexpr int32_t kIdBits = 0x3f;
  return first.has(sets_hardware_register) &&
         ((first.modifiers().offset ^ second.modifiers().offset) & kIdBits) == 0;
}

bool set_then_get(const Step& first, const Step& second) {
  return second.is(Op::s_getreg_b32) && same_hardware_register(first, second);
}

bool set_then_set(const Step& first, const Step& second) {
  return second.has(sets_hardware_register) && same_hardware_register(first, second);
}

bool salu_writes_m0(const Step& step) { return step.has(scalar_alu) && step.writes.has(isa::kM0.code); }

bool m0_to_message(const Step& first, const Step& second) {
  return (second.is(Op::s_sendmsg) || second.modifiers().gds) && salu_writes_m0(first);
}

bool m0_to_address(const Step& first, const Step& second) {
  return second.has(reads_m0) && !second.has(vector_alu) && salu_writes_m0(first);
}

bool transcendental_to_valu(const Step& first, const Step& second) {
  return first.has(transcendental) && second.has(vector_alu) && !second.has(transcendental) &&
         second.reads.overlaps(first.result);
}

/// A write counts too, as one that keeps part of the register reads it.
bool partial_to_valu(const Step& first, const Step& second) {
  return first.has(partial_result) && second.has(vector_alu) &&
         (second.reads.overlaps(first.result) || second.writes.overlaps(first.result));
}

bool conversion_to_conversion(const Step& first, const Step& second) {
  return first.has(makes_8_bit_floats) && second.has(makes_8_bit_floats) &&
         first.result.overlaps(second.result);
}

/// What a scalar instruction between the two has written no longer comes from the first. Steps lie in one
/// array by address, and a vector ALU instruction falls through.
bool sgpr_to_valu(const Step& first, const Step& second) {
  if (!second.has(vector_alu) || !valu_writes_scalar_source(first, second)) return false;
  const Step& next = *std::next(&first);
  return valu_writes(first, [&](Registers written) {
    for (unsigned code = written.first; !written.is_vector() && code < written.end(); ++code) {
      if (second.reads.has(code) && !(next.has(scalar_alu) && next.writes.has(code))) return true;
    }
    return false;
  });
}

bool vgpr_to_lane_read(const Step& first, const Step& second) {
  return second.has(reads_lane) && valu_writes(first, second.sources[0]);
}

bool exec_to_lane_access(const Step& first, const Step& second) {
  return second.facts.has_any({reads_lane, selects_lane, permutes_lanes}) && valu_writes(first, kExecPair);
}

bool vgpr_to_lane_swap(const Step& first, const Step& second) {
  return second.has(permutes_lanes) && valu_writes_vector_source(first, second);
}

bool atomic_to_denorm_mode(const Step& first, const Step& second) {
  return first.has(float_atomic) && second.is(Op::s_denorm_mode);
}

struct PairRule {
  std::string_view hazard;
  uint8_t states;
  bool (*matches)(const Step& first, const Step& second);
  Feature feature = Feature::wait_state_hazards;
  Generation from = gfx7;
};

constexpr std::array kPairs{
    PairRule{"memory SGPR", 5, sgpr_to_memory, Feature::wait_state_hazards, gfx8},
    PairRule{"lane select", 4, sgpr_to_lane_select},
    PairRule{"division VCC", 4, vcc_to_division},
    PairRule{"DPP source", 2, vgpr_to_dpp},
    PairRule{"DPP exec", 5, exec_to_dpp},
    PairRule{"store data", 1, overwrites_store_data},
    PairRule{"hardware register", 2, set_then_get},
    PairRule{"hardware register", 1, set_then_set},
    PairRule{"hardware register", 2, set_then_set, Feature::wait_state_hazards, gfx8},
    PairRule{"M0", 1, m0_to_message, Feature::wait_state_hazards, gfx8},
    PairRule{"M0", 1, m0_to_address, Feature::wait_state_hazards, gfx9},
    PairRule{"store data", 2, overwrites_store_data, Feature::forwarding_hazards},
    PairRule{"transcendental forwarding", 1, transcendental_to_valu, Feature::forwarding_hazards},
    PairRule{"partial result forwarding", 1, partial_to_valu, Feature::forwarding_hazards},
    PairRule{"buffer store data erratum", 1, overwrites_wide_data, Feature::forwarding_hazards},
    PairRule{"8-bit conversion erratum", 1, conversion_to_conversion, Feature::forwarding_hazards},
    PairRule{"SGPR forwarding", 2, sgpr_to_valu, Feature::forwarding_hazards},
    PairRule{"lane read", 1, vgpr_to_lane_read, Feature::forwarding_hazards},
    PairRule{"lane exec", 4, exec_to_lane_access, Feature::forwarding_hazards},
    PairRule{"lane swap", 2, vgpr_to_lane_swap, Feature::forwarding_hazards},
    PairRule{"denormal mode", 3, atomic_to_denorm_mode, Feature::atomic_denorm_mode_hazard},
};

/// A bit for each of `whole`'s registers that `part` has too.
uint32_t shared_bits(Registers whole, Registers part) {
  uint32_t bits = 0;
  for (unsigned index = 0; whole.overlaps(part) && index < whole.count; ++index)
    bits |= uint32_t{part.has(whole.first + index)} << index;
  return bits;
}

struct Recent {
  const Step* step;
  uint8_t age = 0;  ///< Wait states since.
  /// MFMAs run in order, so a later one answers for the registers of a result or a sum that it has too.
  uint32_t result_taken_over = 0;
  uint32_t sum_taken_over = 0;

  auto key() const { return std::tuple(step->address, result_taken_over, sum_taken_over); }

  void pass(const Step& later, unsigned states) {
    age += states;
    if (!step->is_mfma() || !later.is_mfma()) return;
    result_taken_over |= shared_bits(step->result, later.result);
    if (later.unit == MatrixUnit::xdl) sum_taken_over |= shared_bits(step->last_source, later.last_source);
  }

  /// Whether `later` shares operands with this MFMA, and a later one answers for each of them.
  bool is_taken_over_for(const Step& later) const {
    if ((result_taken_over | sum_taken_over) == 0) return false;
    unsigned shared = 0, taken = 0;
    const auto count = [&](Registers own, uint32_t taken_over, Registers operand) {
      shared += own.overlaps(operand);
      taken += (shared_bits(own, operand) & taken_over) != 0;
    };
    for (const Registers read : later.reads) count(step->result, result_taken_over, read);
    for (const Registers written : later.writes) {
      if (later.is_mfma()) break;
      count(step->result, result_taken_over, written);
      if (!step->result.overlaps(written)) count(step->last_source, sum_taken_over, written);
    }
    return shared != 0 && taken == shared;
  }
};
using State = OpenItems<Recent>;

class WaitStateRules {
 public:
  explicit WaitStateRules(Target target) : target_(target), core_(slowest_matrix_core(target)) {
    for (const PairRule& rule : kPairs) {
      if (target.has(rule.feature) && target.generation() >= rule.from) pairs_.push_back(rule);
    }
  }

  bool empty() const { return pairs_.empty(); }

  template <typename Report>
  void operator()(State& state, const Step& step, Report report) const {
    const Recent* worst = nullptr;
    Distance most;
    for (const Recent& recent : state.items) {
      const Distance needed = distance(recent, step);
      if (needed.states <= recent.age ||
          (worst != nullptr && needed.states - recent.age <= most.states - worst->age))
        continue;
      worst = &recent;
      most = needed;
    }
    if (worst != nullptr) report([&] { return describe(*worst, most); });
    const unsigned states = states_of(step);
    for (Recent& recent : state.items) recent.pass(step, states);
    if (step.is_mfma())
      std::ranges::sort(state.items, {},
                        [](const Recent& recent) { return std::pair(recent.key(), recent.age); });
    std::erase_if(state.items, [&](const Recent& recent) { return is_over(recent, step); });
    if (!is_call(step)) state.add({&step});
  }

 private:
  std::string describe(const Recent& recent, Distance needed) const {
    const bool is_for_member = recent.step->is_mfma() && core_ != target_.processor->matrix_core;
    return format_text("{}{}: needs {} wait state{} after {:#x}{}, but has {}", needed.hazard,
                       needed.hazard.ends_with("erratum") ? "" : " hazard", needed.states,
                       needed.states == 1 ? "" : "s", recent.step->address,
                       is_for_member ? " on gfx950, which this generic target covers" : "", recent.age);
  }

  unsigned states_of(const Step& step) const {
    const int32_t counted_bits = target_.generation() >= gfx9 ? 15 : 7;
    return step.is(Op::s_nop) ? (step.modifiers().offset & counted_bits) + 1 : 1;
  }

  bool is_over(const Recent& recent, const Step& step) const {
    const Step& first = *recent.step;
    if (is_call(step)) return true;
    if (!target_.has(Feature::wait_state_hazards) && step.facts.has_any({vector_alu, waits})) return true;
    return recent.age >= (first.is_mfma() ? first.passes + kMostStatesPastPasses : kMostStates);
  }

  /// Some instructions hide a vector ALU write from a memory instruction right after them.
  bool hides_write(const Step& between) const {
    if (core_ == MatrixCore::cdna2) return between.unit == MatrixUnit::f64;
    return core_ == MatrixCore::cdna1 &&
           (between.is(Op::v_accvgpr_read_b32) || between.is(Op::v_accvgpr_write_b32));
  }

  Distance distance(const Recent& recent, const Step& second) const {
    const Step& first = *recent.step;
    const bool by_matrix_rules = core_ != MatrixCore::none && !recent.is_taken_over_for(second);
    Distance distance = by_matrix_rules ? matrix_distance(first, second, core_) : Distance();
    for (const PairRule& rule : pairs_) {
      if (rule.states > recent.age) distance.raise(rule.matches(first, second), rule.states, rule.hazard);
    }
    // Steps lie in one array by address, and a vector ALU instruction falls through.
    if (recent.age == 1 && second.facts.has_any({vector_memory, lds}) &&
        valu_writes_vector_source(first, second))
      distance.raise(hides_write(*std::next(recent.step)), 2, "hidden write");
    return distance;
  }

  Target target_;
  MatrixCore core_;
  std::vector<PairRule> pairs_;
};

}  // namespace

void check_wait_states(Routine& routine) {
  const WaitStateRules rules(routine.target);
  if (!rules.empty()) follow_all_paths(routine, State(), rules);
}

}  // namespace lanewise::check
