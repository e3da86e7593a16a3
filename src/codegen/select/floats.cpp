#include <algorithm>

#include "codegen/select/selector.h"
#include "isa/rules.h"
#include "support/error.h"
#include "target/model/operand_fields.h"
#include "target/model/system_codes.h"

namespace lanewise::codegen {
namespace {

using ir::Type;
using isa::Op;
using mir::Operand;

Operand negated(Operand operand) {
  operand.neg = !operand.neg;
  return operand;
}

Op conversion(const ir::Inst& inst, Type from) {
  const bool to_double = inst.type == Type::b64;
  if (inst.op == ir::Op::signed_to_float) return to_double ? Op::v_cvt_f64_i32 : Op::v_cvt_f32_i32;
  if (inst.op == ir::Op::unsigned_to_float) return to_double ? Op::v_cvt_f64_u32 : Op::v_cvt_f32_u32;
  if (from == Type::b32) return to_double ? Op::v_cvt_f64_f32 : Op::v_cvt_f16_f32;
  LW_ASSERT(inst.type == Type::b32);
  return from == Type::b64 ? Op::v_cvt_f32_f64 : Op::v_cvt_f32_f16;
}

}  // namespace

bool Selector::select_scalar_float(Value value) {
  const ir::Inst& inst = inst_of(value);
  const Op op = scalar_float_form(source_, inst);
  if (op == kNoForm ||
      !std::ranges::all_of(inst.operands(), [&](Value operand) { return is_scalar(operand); }))
    return false;
  std::array<Operand, 3> storage;
  const std::span<Operand> uses = std::span(storage).first(isa::info(op).use_count);
  for (unsigned i = 0; i < uses.size(); ++i) uses[i] = dword(inst.operand(i % inst.operand_count));
  define(value, b_.op(op, uses));
  return true;
}

void Selector::set_denormals(FloatMode mode) {
  const int32_t bits = model::denormal_mode(mode.f32_denormals, mode.f16_f64_denormals);
  if (fn_.has(Op::s_denorm_mode)) {
    b_.emit(Op::s_denorm_mode, {}, {}).modifiers.offset = bits;
  } else {
    b_.emit(Op::s_setreg_imm32_b32, {}, {Operand::constant(bits)}).modifiers.offset =
        model::kDenormalModeField;
  }
}

void Selector::select_mode_access(Value value) {
  const ir::Inst& inst = inst_of(value);
  auto immediate = static_cast<int32_t>(inst.payload.number<ir::Immediate>());
  if (inst.op == ir::Op::get_mode) {
    define(value, b_.op(Op::s_getreg_b32, {}));
  } else if (const Operand bits = in_sgpr(dword(inst.operand(0))); !bits.is_constant()) {
    b_.emit(Op::s_setreg_b32, {}, {bits});
  } else if (immediate == model::kRoundModeField && fn_.has(Op::s_round_mode)) {
    b_.emit(Op::s_round_mode, {}, {});
    immediate = static_cast<int32_t>(bits.bits() & 15);
  } else {
    b_.emit(Op::s_setreg_imm32_b32, {}, {bits});
  }
  b_.last().modifiers.offset = immediate;
}

void Selector::select_sign_operation(Value value) {
  const ir::Inst& inst = inst_of(value);
  const std::span<Operand> pieces = values_.define(value);
  std::ranges::copy(values_.pieces(inst.operand(0)), pieces.begin());
  const unsigned top = pieces.size() - 1;
  const Operand from = dword(inst.operand(0), top);
  const uint32_t sign = inst.type == Type::b16 ? 0x8000 : 0x80000000;
  if (inst.op == ir::Op::fneg) {
    pieces[top] = binary(ir::Op::bit_xor, is_scalar(value), from, Operand::constant(sign));
  } else if (inst.op == ir::Op::fabs) {
    pieces[top] = binary(ir::Op::bit_and, is_scalar(value), from, Operand::constant(sign - 1));
  } else {
    pieces[top] = b_.op(Op::v_bfi_b32, {Operand::constant(sign - 1), from, dword(inst.operand(1), top)});
  }
}

Selector::Pair Selector::div_scale(Type type, const Operand& scaled, const Operand& denominator,
                                   const Operand& numerator) {
  const Pair results{fn_.new_values(mir::Bank::vgpr, ir::dwords_of(type)), b_.new_lane_mask()};
  b_.emit(forms_of(ir::Op::div_scale).vector(type), results, std::array{scaled, denominator, numerator});
  return results;
}

Operand Selector::div_fmas(Type type, std::array<Operand, 3> operands, const Operand& flag) {
  const Operand vcc = b_.in_bank(mir::Bank::sgpr, flag).fixed_to(isa::kVcc);
  return b_.op(forms_of(ir::Op::div_fmas).vector(type), {operands[0], operands[1], operands[2], vcc});
}

void Selector::select_float_special(Value value) {
  const ir::Inst& inst = inst_of(value);
  const Value first = inst.operand(0);
  const auto three_sources = [&] {
    const Op op = forms_of(inst.op).vector(inst.type);
    return std::array{source_for(op, 0, first), source_for(op, 1, inst.operand(1)),
                      source_for(op, 2, inst.operand(2))};
  };
  switch (inst.op) {
    case ir::Op::fsub: {
      if (inst.type != Type::b64) return select_from_table(value);
      define(value, b_.op(Op::v_add_f64, {source_for(Op::v_add_f64, 0, first),
                                          negated(source_for(Op::v_add_f64, 1, inst.operand(1)))}));
      b_.last().may_contract = inst.flags.has(ir::Flag::contract);
      return;
    }
    case ir::Op::fcanonicalize: {
      const Op max = forms_of(ir::Op::fmax).vector(inst.type);
      const Operand from = source_for(max, 0, first);
      return define(value, b_.op(max, {from, from}));
    }
    case ir::Op::div_scale: {
      const auto [scaled, denominator, numerator] = three_sources();
      const auto [result, flag] = div_scale(inst.type, scaled, denominator, numerator);
      scale_flags_.emplace_back(value, flag);
      return define(value, result);
    }
    case ir::Op::div_scale_flag: {
      // It comes soon after its div_scale, so the search is short.
      const auto found = std::find_if(scale_flags_.rbegin(), scale_flags_.rend(),
                                      [&](const auto& entry) { return entry.first == first; });
      LW_ASSERT(found != scale_flags_.rend());
      return define(value, found->second);
    }
    case ir::Op::div_fmas: return define(value, div_fmas(inst.type, three_sources(), whole(inst.operand(3))));
    default: {
      const Op op = conversion(inst, inst_of(first).type);
      return define(value, b_.op(op, {source_for(op, 0, first)}));
    }
  }
}

/// Correctly rounded division: Newton-Raphson steps on operands that v_div_scale has brought into range,
/// v_div_fmas for the last rounding, and v_div_fixup for zeros, infinities and NaNs.
void Selector::select_division(Value value) {
  const ir::Inst& inst = inst_of(value);
  const Type type = inst.type;
  const auto op_for = [&](ir::Op op) { return forms_of(op).vector(type); };
  const auto fma = [&](const Operand& a, const Operand& b, const Operand& c) {
    return b_.op(op_for(ir::Op::fma), {a, b, c});
  };
  const Operand one = type == Type::b64 ? Operand::constant(std::bit_cast<uint64_t>(1.0), 2)
                                        : Operand::constant(std::bit_cast<uint32_t>(1.0F));
  const Operand numerator = source_for(op_for(ir::Op::div_scale), 2, inst.operand(0));
  const Operand denominator = source_for(op_for(ir::Op::div_scale), 1, inst.operand(1));

  const Operand divisor = div_scale(type, denominator, denominator, numerator)[0];
  const auto [dividend, flag] = div_scale(type, numerator, denominator, numerator);
  Operand reciprocal = b_.op(op_for(ir::Op::native_rcp), {divisor});

  // The residuals can be denormal.
  const FloatMode mode = fn_.float_mode;
  const bool flushes = !(type == Type::b64 ? mode.f16_f64_denormals : mode.f32_denormals);
  if (flushes) set_denormals({});
  for (unsigned step = 0; step < (type == Type::b64 ? 2 : 1); ++step) {
    reciprocal = fma(fma(negated(divisor), reciprocal, one), reciprocal, reciprocal);
  }
  Operand quotient = b_.op(op_for(ir::Op::fmul), {dividend, reciprocal});
  if (type == Type::b32) quotient = fma(fma(negated(divisor), quotient, dividend), reciprocal, quotient);
  const Operand residual = fma(negated(divisor), quotient, dividend);
  if (flushes) set_denormals(mode);
  const Operand rounded = div_fmas(type, {residual, reciprocal, quotient}, flag);
  define(value, b_.op(op_for(ir::Op::div_fixup), {rounded, denominator, numerator}));
}

}  // namespace lanewise::codegen
