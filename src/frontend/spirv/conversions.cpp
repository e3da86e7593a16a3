// Conversions between numbers, and bit casts.

#include "frontend/spirv/translator.h"

namespace lanewise::frontend::spirv {
namespace {

using Lanes = std::span<const Scalar>;
using ir::FloatPredicate;

/// By `Rounding`.
constexpr Op kToWholeNumber[] = {Op::frint, Op::fceil, Op::ffloor, Op::ftrunc};

/// A double as a float that rounds to any narrower format as the double would: one whose last bit is set
/// unless it is exact (Boldo and Melquiond, 2005).
Value rounded_to_odd(Emitter& out, Scalar value) {
  const Scalar cut = narrow_float(out, value, kFloat, Rounding::toward_zero);
  const Value inexact =
      out.fcmp(FloatPredicate::one, convert_float(out, cut, kDouble).value(), value.value());
  return out.op(Op::bit_or, {cut.value(), out.emit(Op::zext, Type::b32, {inexact})});
}

}  // namespace

Scalar Translator::decoded(const DataType& type, Value value) {
  if (!type.is_float()) fail_malformed();
  if (type.encoding == Encoding::plain) return out_.scalar(value, type.element);
  return out_.scalar(widen_small_float(out_, type.encoding, value), kFloat);
}

Value Translator::converted(Scalar value, const DataType& to, Rounding rounding, bool saturates) {
  if (!to.is_float()) fail_malformed();
  if (to.encoding != Encoding::plain) {
    const Value single =
        value.element == kDouble ? rounded_to_odd(out_, value) : convert_float(out_, value, kFloat).value();
    if (to.encoding != Encoding::bfloat || rounding != Rounding::nearest || saturates ||
        fn_.float_mode.is_dynamic)
      return narrow_to_small_float(out_, to.encoding, single, rounding, saturates);
    return scalar_to_dwords(out_, convert_float(out_, out_.scalar(single, kFloat), {16, Kind::bfloat}))[0];
  }
  if (value.bits() <= to.element.bits) return convert_float(out_, value, to.element).value();
  if (rounding == Rounding::toward_zero && value.element == kFloat)
    return out_.narrow(out_.op(Op::pack_toward_zero, {value.value(), out_.b32(0)}), Type::b16);
  return narrow_float(out_, value, to.element, rounding).value();
}

void Translator::convert_number(In inst) {
  const DataType& to = type(inst[0]);
  const DataType& from = *operand(inst[2]).type;
  const bool from_integer = inst.opcode == spv::OpConvertSToF || inst.opcode == spv::OpConvertUToF;
  const bool to_integer = inst.opcode == spv::OpConvertFToS || inst.opcode == spv::OpConvertFToU;
  if (from.is_float() == from_integer || to.is_float() == to_integer || from.element == kBool ||
      to.element == kBool)
    fail_malformed();
  const Sign sign{inst.opcode == spv::OpConvertSToF || inst.opcode == spv::OpConvertFToS};
  const bool is_decorated = decoration(inst[1], spv::DecorationFPRoundingMode).has_value();
  const bool saturates =
      decoration(inst[1], static_cast<spv::Decoration>(kDecorationSaturatedFloat8)).has_value();
  const Rounding rounding = rounding_of(inst, to);
  define_lanes(inst, 2, 1, [&](Lanes in) {
    if (to_integer) {
      Scalar number = decoded(from, in[0].value());
      if (is_decorated)
        number = float_operation(out_, kToWholeNumber[static_cast<size_t>(rounding)], {&number, 1}, {});
      return float_to_integer(out_, number, to.element.bits, sign, false).value();
    }
    if (!from_integer) return converted(decoded(from, in[0].value()), to, rounding, saturates);
    // The wave's mode is the shader's for the width.
    if (!is_decorated && to.encoding == Encoding::plain)
      return integer_to_float(out_, in[0], sign, to.element).value();
    if (is_decorated && in[0].bits() > 32)
      fail("a conversion from 64 bits cannot have a rounding mode of its own");
    // Only one of the two steps may round. The integers that a float would round are beyond the 8-bit floats.
    const bool is_bfloat = to.encoding == Encoding::bfloat;
    const Element exact = in[0].bits() == 64 && is_bfloat                     ? Element{16, Kind::bfloat}
                          : in[0].bits() == 32 && (is_decorated || is_bfloat) ? kDouble
                                                                              : kFloat;
    return converted(integer_to_float(out_, in[0], sign, exact), to, rounding, saturates);
  });
}

bool Translator::translate_conversion(In inst) {
  switch (inst.opcode) {
    case spv::OpConvertFToU:
    case spv::OpConvertFToS:
    case spv::OpConvertSToF:
    case spv::OpConvertUToF:
    case spv::OpFConvert: convert_number(inst); break;
    case spv::OpUConvert:
    case spv::OpSConvert:
    case spv::OpConvertPtrToU:
    case spv::OpConvertUToPtr:
      define_lanes(inst, 2, 1, [&](Lanes in) {
        return resize(out_, in[0], type(inst[0]).element.bits, Sign{inst.opcode == spv::OpSConvert}).value();
      });
      break;
    case spv::OpQuantizeToF16:
      define_lanes(inst, 2, 1, [&](Lanes in) {
        const Floats f{out_, {}};
        if (in[0].element != kFloat) fail_malformed();
        const Value rounded =
            convert_float(out_, narrow_float(out_, in[0], kHalf, Rounding::nearest), kFloat).value();
        const Value is_tiny =
            out_.fcmp(FloatPredicate::olt, f.op(Op::fabs, {rounded}), f.like(rounded, 0x1p-14));
        return out_.select(is_tiny, out_.with_constant(Op::bit_and, rounded, 0x80000000), rounded);
      });
      break;
    case spv::OpBitcast: {
      const auto shape_of = [](const DataType& type) {
        return Shape{type.element, static_cast<uint32_t>(type.leaves)};
      };
      const Shape source = shape_of(*operand(inst[2]).type);
      const Shape wanted = shape_of(type(inst[0]));
      if (source.bits() != wanted.bits() || source.element.bits < 8 || wanted.element.bits < 8) refuse();
      const Parts values = lanes(inst[2], source.lanes);
      const bool is_copy = source.lanes == wanted.lanes && source.element.type() == wanted.element.type();
      define(inst, is_copy ? values : from_bits(wanted, to_bits(source, values)));
      break;
    }
    default: return false;
  }
  return true;
}

}  // namespace lanewise::frontend::spirv
