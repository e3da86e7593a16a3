// Faults of the hardware that one instruction, or one dual-issue pair, sets off. docs/errata.md has their
// sources. Those that take a sequence are rules of waits.cpp and wait_states.cpp.

#include <algorithm>

#include "check/rules.h"
#include "support/format.h"

namespace lanewise::check {
namespace {

using enum Fact;
using enum Generation;
using isa::Op;

/// A pair has a port for the first sources and one for the second. v_fmamk's second source is its constant.
std::string parity_clash(const Step& step, Target target) {
  if (!step.code.paired || target.generation() != gfx11) return "";
  for (unsigned port = 0; port < 2; ++port) {
    const isa::Reg x = step.code.inst.uses[port].reg, y = step.code.paired->uses[port].reg;
    if (x.is_vgpr() && y.is_vgpr() && x.code % 2 == y.code % 2) {
      return format_text("src{} reads {} and {}; one must be even and one odd, or a read may be stale", port,
                         register_name(x.code), register_name(y.code));
    }
  }
  return "";
}

std::string overwritten_source(const Step& step, Target target) {
  if (!step.code.paired || target.generation() != gfx12) return "";
  const isa::Reg result = step.code.inst.defs[0].reg;
  if (std::ranges::count(step.code.paired->uses, result, &isa::Operand::reg) == 0) return "";
  return format_text("the first half writes {}, which the second reads", register_name(result.code));
}

/// Whether DPP16 masks some lanes, or has a shift or a broadcast that gives some no source.
bool skips_lanes(const isa::Modifiers& bits) {
  const int32_t control = bits.offset;
  return (bits.row_mask & bits.bank_mask) != 0xf || (control > 0x100 && control < 0x120) ||
         control == 0x130 || control == 0x138 || control == 0x142 || control == 0x143;
}

/// The instruction does something definite, which hand-written code may want. A compiler that folds a DPP
/// move into it must define the lanes that have no source: it zero-fills them, or keeps the second source.
std::string reversed_dpp(const Step& step, Target target) {
  const isa::Inst& inst = step.code.inst;
  const bool is_reversed =
      step.has(reversed_subtraction) || (step.has(reversed_shift) && target.generation() < gfx11);
  const bool is_folded = isa::is_dpp8(inst.form) || inst.modifiers.bound_control ||
                         (skips_lanes(inst.modifiers) && step.result == step.sources[1]);
  if (!isa::is_dpp(inst.form) || !is_reversed || !is_folded) return "";
  return "the hardware moves the second source of this opcode, not the first";
}

std::string packed_fma_select(const Step& step, Target target) {
  if (!step.is(Op::v_pk_fma_f32) || slowest_matrix_core(target) != MatrixCore::cdna4 ||
      std::ranges::none_of(step.code.inst.uses, [](const isa::Operand& use) { return use.hi; }))
    return "";
  return "with op_sel set, gfx950 can drop the low half's sum";
}

std::string plain_widening(const Step& step, Target target) {
  if ((!step.is(Op::v_cvt_f32_fp8) && !step.is(Op::v_cvt_f32_bf8)) ||
      target.processor->matrix_core != MatrixCore::cdna3 || step.code.inst.form == isa::Form::sdwa)
    return "";
  return "only the SDWA form is reliable";
}

std::string dot_select(const Step& step, Target target) {
  const auto selects = [](const isa::Operand& use) { return use.hi || !use.hi_for_hi; };
  if ((!step.is(Op::v_dot2_f32_f16) && !step.is(Op::v_dot2_f32_bf16)) || target.generation() < gfx11 ||
      std::ranges::none_of(std::span(step.code.inst.uses).first(2), selects))
    return "";
  return "op_sel and op_sel_hi must leave a factor's halves in place";
}

std::string scalar_half_constant(const Step& step, Target /*target*/) {
  const std::string_view name = isa::info(step.code.inst.op).name;
  if (!name.starts_with("v_s_") || !name.ends_with("_f16") ||
      !step.code.inst.uses[0].reg.is_inline_constant())
    return "";
  return "the source must be a register or a literal";
}

struct Erratum {
  std::string_view name;
  std::string (*fault)(const Step&, Target);  ///< Empty if there is none.
};

constexpr std::array kErrata{
    Erratum{"dual-issue parity", parity_clash},
    Erratum{"dual-issue overwrite", overwritten_source},
    Erratum{"reversed DPP", reversed_dpp},
    Erratum{"packed FMA", packed_fma_select},
    Erratum{"8-bit widening", plain_widening},
    Erratum{"dot select", dot_select},
    Erratum{"scalar f16 constant", scalar_half_constant},
};

}  // namespace

void check_errata(Routine& routine) {
  for (const Step& step : routine.steps) {
    if (!step.has(vector_alu)) continue;
    for (const Erratum& erratum : kErrata) {
      const std::string fault = erratum.fault(step, routine.target);
      if (!fault.empty()) routine.report(step, format_text("{} erratum: {}", erratum.name, fault));
    }
  }
}

}  // namespace lanewise::check
