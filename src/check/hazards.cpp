// Each hazard is a sequence of instructions. The state is the set of sequences that are partly matched on
// some path, and a row of `kStages` says how one goes on, ends harmlessly, or completes.

#include <fmt/core.h>

#include "check/flow.h"
#include "check/rules.h"
#include "support/format.h"

namespace lanewise::check {
namespace {

using enum Fact;

enum class Stage : uint8_t {
  transcendental_result,
  written_before_exec,
  exec_written,
  written_after_exec,
  read_as_mask,
  mask_written_by_salu,
  mask_written_by_valu,
  vcc_written_by_valu,
  exec_compared,
  matrix_result,
};

struct Open {
  Stage stage;
  uint16_t reg = 0;
  uint16_t other = 0;  ///< A second register, or how many transcendental instructions have followed.
  uint8_t age = 0;     ///< Vector ALU instructions since.
  uint64_t address = 0;

  uint64_t key() const { return uint64_t{static_cast<uint8_t>(stage)} << 32 | uint64_t{reg} << 16 | other; }
};
using State = OpenItems<Open>;

constexpr uint8_t kForever = UINT8_MAX;

using Completes = bool (*)(const Step&, const Open&, Target);

bool valu_reads(const Step& step, const Open& open, Target) {
  return step.has(vector_alu) && step.reads.has(open.reg);
}

bool valu_reads_both(const Step& step, const Open& open, Target target) {
  return valu_reads(step, open, target) && step.reads.has(open.other);
}

bool alu_reads(const Step& step, const Open& open, Target) {
  return step.facts.has_any({vector_alu, scalar_alu}) && step.reads.has(open.reg);
}

bool permutes(const Step& step, const Open&, Target) { return step.has(permutes_lanes); }

/// A sparse product has a fourth use, and its third is the indices.
bool multiplies_by(const Step& step, const Open& open, Target target) {
  if (!step.has(matrix)) return false;
  const bool is_sparse = isa::info(step.code.inst.op).use_count == 4;
  return step.sources[0].has(open.reg) || step.sources[1].has(open.reg) ||
         (is_sparse && use_registers(step.code.inst, 2, target).has(open.reg));
}

struct StageRule {
  uint8_t oldest;     ///< The greatest age at which it is still open.
  uint16_t wait = 0;  ///< The field that ends it when 0. Vector memory instructions imply `kVaVdst`.
  bool ends_when_rewritten = false;
  Completes completes = nullptr;
  std::string_view cause;  ///< Takes the register, the address and the second register.
};

constexpr std::array kStages{
    StageRule{5, kVaVdst, false, valu_reads,
              "transcendental use hazard: reads {0} from {1:#x} too soon; needs depctr_va_vdst(0)"},
    StageRule{2, kVaVdst, true},
    StageRule{2, kVaVdst, true},
    StageRule{4, kVaVdst, true, valu_reads_both,
              "partial forwarding hazard: reads {0} from {1:#x} and {2} from after a write of exec; needs "
              "depctr_va_vdst(0)"},
    StageRule{kForever, 0, true},
    StageRule{kForever, kSaSdst, false, alu_reads,
              "mask write hazard: reads {0}, a lane mask until {1:#x} rewrote it; needs depctr_sa_sdst(0)"},
    StageRule{kForever, kVaSdst, false, alu_reads,
              "mask write hazard: reads {0}, a lane mask until {1:#x} rewrote it; needs depctr_va_sdst(0)"},
    StageRule{kForever, kVaVcc, false, alu_reads,
              "mask write hazard: reads {0}, a lane mask until {1:#x} rewrote it; needs depctr_va_vcc(0)"},
    StageRule{
        0, 0, false, permutes,
        "permlane hazard: follows the v_cmpx at {1:#x}; needs a vector ALU instruction other than v_nop"},
    StageRule{0, 0, false, multiplies_by,
              "WMMA hazard: multiplies {0} from {1:#x} at once; needs a vector ALU instruction between"},
};

const StageRule& rule_of(const Open& open) { return kStages[static_cast<size_t>(open.stage)]; }

bool waits_for(const Step& step, uint16_t field) {
  if (field == kVaVdst && step.facts.has_any({vector_memory, lds})) return true;
  return field != 0 && step.waits_for(field);
}

/// Returns whether the sequence is still open after the step.
bool survives(Open& open, const Step& step) {
  const StageRule& rule = rule_of(open);
  if (waits_for(step, rule.wait) || is_call(step)) return false;
  const bool rewritten = step.writes.has(open.reg) || (open.other != 0 && step.writes.has(open.other));
  if (rule.ends_when_rewritten && rewritten) return false;
  if (!step.has(vector_alu) || rule.oldest == kForever) return true;
  if (open.stage == Stage::exec_compared && step.is(isa::Op::v_nop)) return true;
  if (open.stage == Stage::transcendental_result && step.has(transcendental) && ++open.other == 2)
    return false;
  return ++open.age <= rule.oldest;
}

class HazardRules {
 public:
  explicit HazardRules(Target target) : target_(target) {}

  template <typename Report>
  void operator()(State& state, const Step& step, Report report) {
    next_.items.clear();
    for (Open open : state.items) {
      const StageRule& rule = rule_of(open);
      if (rule.completes != nullptr && rule.completes(step, open, target_)) {
        report([&] {
          return format_text(fmt::runtime(rule.cause), register_name(open.reg), open.address,
                             register_name(open.other));
        });
        continue;
      }
      carry_on(open, step);
      if (survives(open, step)) next_.add(open);
    }
    if (step.has(vector_alu)) begin(step);
    std::swap(state, next_);
  }

 private:
  bool in_wave64(Feature feature) const { return target_.wave_size == 64 && target_.has(feature); }

  void open_each(Stage stage, Registers registers, const Step& step) {
    for (unsigned code = registers.first; code < registers.end(); ++code)
      next_.add({.stage = stage, .reg = static_cast<uint16_t>(code), .address = step.address});
  }

  /// Opens the sequences whose first instruction this is.
  void begin(const Step& step) {
    for (const Registers written : step.writes) {
      if (!written.is_vector()) continue;
      if (step.has(transcendental) && target_.has(Feature::trans_use_hazard))
        open_each(Stage::transcendental_result, written, step);
      if (step.has(matrix) && target_.has(Feature::wmma_hazard))
        open_each(Stage::matrix_result, written, step);
      if (in_wave64(Feature::partial_forwarding_hazard)) open_each(Stage::written_before_exec, written, step);
    }
    if (in_wave64(Feature::mask_write_hazard) && step.mask.first <= isa::kVcc.code)
      open_each(Stage::read_as_mask, step.mask, step);
    if (step.has(writes_exec) && target_.has(Feature::cmpx_permlane_hazard))
      next_.add({.stage = Stage::exec_compared, .address = step.address});
  }

  /// Opens the next stage of a sequence, if this is its next instruction.
  void carry_on(const Open& open, const Step& step) {
    if (open.stage == Stage::written_before_exec && step.has(scalar_alu) && step.writes.overlaps(kExecPair)) {
      next_.add({Stage::exec_written, open.reg, 0, open.age, open.address});
    } else if (open.stage == Stage::exec_written && step.has(vector_alu) && !step.writes.has(open.reg)) {
      for (const Registers written : step.writes) {
        for (unsigned code = written.first; written.is_vector() && code < written.end(); ++code)
          next_.add({Stage::written_after_exec, open.reg, static_cast<uint16_t>(code), 0, open.address});
      }
    } else if (open.stage == Stage::read_as_mask && step.writes.has(open.reg)) {
      const Stage by_valu =
          open.reg < isa::kVcc.code ? Stage::mask_written_by_valu : Stage::vcc_written_by_valu;
      if (step.has(scalar_alu)) open_each(Stage::mask_written_by_salu, {open.reg, 1}, step);
      if (step.has(vector_alu)) open_each(by_valu, {open.reg, 1}, step);
    }
  }

  Target target_;
  State next_;
};

/// llc never sends this message without an s_nop right before it.
void check_deallocation(Routine& routine) {
  for (const Block& block : routine.blocks) {
    for (uint32_t index = block.first; index < block.end; ++index) {
      if (routine.steps[index].frees_vgprs(routine.target) &&
          (index == block.first || !routine.steps[index - 1].is(isa::Op::s_nop)))
        routine.report(routine.steps[index], "deallocation hazard: needs an s_nop right before it");
    }
  }
}

}  // namespace

void check_hazards(Routine& routine) {
  if (routine.target.generation() < Generation::gfx11) return;
  follow_all_paths(routine, State(), HazardRules(routine.target));
  check_deallocation(routine);
}

}  // namespace lanewise::check
