#include "frontend/llvm/short_integers.h"

#include "frontend/common/emit_floats.h"

namespace lanewise::frontend {
namespace {

/// A guess, from as many instructions as `budget` allows. No defined result depends on it.
bool is_probably_uniform(const Emitter& out, Value value, unsigned& budget) {
  const ir::Inst& inst = out.inst(value);
  if (!inst.block || inst.has(ir::Trait::uniform)) return true;
  if (budget == 0 || inst.op == Op::phi || inst.has(ir::Trait::divergent)) return false;
  --budget;
  return std::ranges::all_of(inst.operands(),
                             [&](Value operand) { return is_probably_uniform(out, operand, budget); });
}

bool are_probably_uniform(const Emitter& out, Scalar a, Scalar b) {
  unsigned budget = 64;  // Arbitrary: it trades compile time for a better guess.
  return is_probably_uniform(out, a.value(), budget) && is_probably_uniform(out, b.value(), budget);
}

}  // namespace

std::optional<Scalar> min_max_in_16_bits(Emitter& out, Op op, Scalar a, Scalar b) {
  if ((op != Op::smin && op != Op::smax) || a.bits() != 16 || !out.target().has(Feature::arithmetic_16_bit) ||
      are_probably_uniform(out, a, b))
    return std::nullopt;
  const isa::Op form = op == Op::smin ? isa::Op::v_min_i16 : isa::Op::v_max_i16;
  return out.scalar(out.machine(form, Type::b32, std::array{a.value(), b.value()}), a.element);
}

std::optional<Scalar> shift_in_16_bits(Emitter& out, Op op, Scalar value, Scalar count, bool in_pairs) {
  if ((op != Op::shl && op != Op::lshr && op != Op::ashr) || (value.bits() != 8 && value.bits() != 16) ||
      !out.target().has(Feature::arithmetic_16_bit) || out.inst(count.value()).op == Op::constant)
    return std::nullopt;
  if (!(in_pairs && value.bits() == 16) && are_probably_uniform(out, value, count)) return std::nullopt;
  const isa::Op form = op == Op::shl    ? isa::Op::v_lshlrev_b16
                       : op == Op::lshr ? isa::Op::v_lshrrev_b16
                                        : isa::Op::v_ashrrev_i16;
  const Value source = op == Op::shl ? value.value() : resize(out, value, 16, sign_of(op)).value();
  return out.scalar(out.machine(form, Type::b32, std::array{count.value(), source}), value.element);
}

bool converts_in_pairs(Target target, Shape shape) {
  return shape.lanes % 2 == 0 && (shape.element == kFloat || shape.element.kind == Kind::bfloat) &&
         isa::is_available(isa::Op::v_cvt_pk_i16_f32, target);
}

Parts convert_pairs(Emitter& out, Shape shape, Parts floats, Sign sign) {
  const isa::Op form = sign == Sign::extend ? isa::Op::v_cvt_pk_i16_f32 : isa::Op::v_cvt_pk_u16_f32;
  const auto lane = [&](unsigned index) { return promote_bfloat(out, shape.lane(floats, index)).value(); };
  return out.generate(shape.lanes / 2, [&](unsigned pair) {
    return out.machine(form, Type::b32, std::array{lane(2 * pair), lane(2 * pair + 1)});
  });
}

}  // namespace lanewise::frontend
