// Operations on halves and bytes, for processors that have no instruction for them.

#include <array>

#include "legalize/expand/expansions.h"
#include "support/error.h"
#include "target/model/byte_permute.h"

namespace lanewise::legalize {

using namespace ir;

namespace {

/// A float of the same class as a half. Converting it would make denormals normal and quiet its NaNs.
Value single_of_same_class(Emitter& e, Value half) {
  constexpr uint32_t kInfinity = 0x7c00;
  const Value bits = e.convert(Op::anyext, Type::b32, half);
  const Value size = e.op(Op::bit_and, bits, e.b32(0x7fff));
  const Value is_finite = e.icmp(IntPredicate::ult, size, e.b32(kInfinity));
  const Value top = e.select(is_finite, e.b32(0), e.b32(0x70000000));
  const Value magnitude = e.op(Op::bit_or, e.shift(Op::shl, size, 13), top);
  return e.op(Op::fcopysign, magnitude, e.shift(Op::shl, bits, 16));
}

/// The byte that one byte of a selector names, moved to byte `position`. None for zero.
Value selected_byte(Emitter& e, const Inst& inst, unsigned selector, unsigned position) {
  const Value mask = e.b32(0xffU << (8 * position));
  if (selector >= model::kPermZero) return selector == model::kPermZero ? Value() : mask;
  const unsigned byte =
      selector < model::kPermFirstSign ? selector : 2 * (selector - model::kPermFirstSign) + 1;
  const Value source = inst.operand(byte < model::kPermFirstSource ? 1 : 0);
  const unsigned from = byte % 4;
  const Value moved = selector >= model::kPermFirstSign
                          ? e.op(Op::sbfe, source, e.b32(8 * from + 7), e.b32(1))
                      : from < position ? e.shift(Op::shl, source, 8 * (position - from))
                                        : e.shift(Op::lshr, source, 8 * (from - position));
  return e.op(Op::bit_and, moved, mask);
}

}  // namespace

/// A float has more than twice a half's precision, so rounding twice is harmless in all but an fma (Figueroa,
/// 1995). That is done in a double.
Value widen_half(Emitter& e, const Inst& inst) {
  Builder& builder = e.builder();
  if (inst.op == Op::fclass)
    return builder.emit(inst.op, inst.type, {single_of_same_class(e, inst.operand(0)), inst.operand(1)});
  const Type wide = inst.op == Op::fma ? Type::b64 : Type::b32;
  std::array<Value, 3> storage;
  const std::span operands(storage.data(), inst.operand_count);
  for (unsigned i = 0; i < operands.size(); ++i) {
    const Value operand = inst.operand(i);
    operands[i] = e.type_of(operand) == Type::b16 ? e.convert(Op::fconvert, wide, operand) : operand;
  }
  const Value result =
      builder.emit(inst.op, inst.op == Op::fcmp ? Type::b1 : wide, operands, inst.payload, inst.flags);
  if (inst.op == Op::fcmp) return result;
  return inst.op == Op::frexp_exponent ? e.convert(Op::trunc, Type::b16, result) : e.to_half(result);
}

Value unpack_halves(Emitter& e, const Inst& inst) {
  const Op op = inst.op == Op::packed_fadd ? Op::fadd : inst.op == Op::packed_fmul ? Op::fmul : Op::fma;
  const auto half = [&](Op take) {
    std::array<Value, 3> operands;
    for (unsigned i = 0; i < inst.operand_count; ++i)
      operands[i] = e.convert(take, Type::b16, inst.operand(i));
    return e.builder().emit(op, Type::b16, std::span(operands).first(inst.operand_count), {}, inst.flags);
  };
  return e.builder().emit(Op::pack16, Type::b32, {half(Op::trunc), half(Op::high16)});
}

Value expand_byte_permute(Emitter& e, const Inst& inst) {
  const std::optional<uint64_t> selector = e.function().constant_bits(inst.operand(2));
  if (!selector) fail("{} has no byte permutation by a variable selector", e.target().processor->name);
  if (*selector == model::kPermReversed) {
    const Value x = inst.operand(1);
    const Value even = e.op(Op::funnel_right, x, x, e.b32(24));
    return e.op(Op::bit_select, e.b32(0x00ff00ff), even, e.op(Op::funnel_right, x, x, e.b32(8)));
  }
  Value result = e.b32(0);
  for (unsigned position = 0; position < 4; ++position) {
    if (const Value byte = selected_byte(e, inst, *selector >> (8 * position) & 0xff, position))
      result = e.op(Op::bit_or, result, byte);
  }
  return result;
}

}  // namespace lanewise::legalize
