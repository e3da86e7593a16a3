#include "frontend/spirv/small_floats.h"

#include "support/bits.h"

namespace lanewise::frontend::spirv {
namespace {

using ir::IntPredicate;

constexpr unsigned kSingleFractionBits = 23;
constexpr uint32_t kSingleBias = 127;
constexpr uint32_t kSingleInfinity = 0x7f800000;
constexpr uint32_t kSingleSign = 0x80000000;

struct Format {
  unsigned bits;
  unsigned fraction_bits;
  uint32_t bias;
  uint32_t largest;  ///< The next code is infinity, or in E4M3 NaN.
};

Format format_of(Encoding encoding) {
  if (encoding == Encoding::bfloat) return {16, 7, kSingleBias, 0x7f7f};
  return encoding == Encoding::e4m3 ? Format{8, 3, 7, 0x7e} : Format{8, 2, 15, 0x7b};
}

}  // namespace

bool is_finite(Encoding encoding, uint32_t bits) {
  const Format format = format_of(encoding);
  return (bits & low_bits(format.bits - 1)) <= format.largest;
}

Value widen_small_float(Emitter& out, Encoding encoding, Value bits) {
  if (encoding == Encoding::bfloat) return out.with_constant(Op::shl, bits, 16);
  // The processors that multiply matrices of these formats convert them too. CDNA 3 has other formats.
  if (isa::is_available(isa::Op::v_wmma_f32_16x16x16_fp8_fp8, out.target()))
    return out.machine(encoding == Encoding::e4m3 ? isa::Op::v_cvt_f32_fp8 : isa::Op::v_cvt_f32_bf8,
                       Type::b32, out.keep(bits));
  const Format format = format_of(encoding);
  const Value code = out.with_constant(Op::bit_and, bits, low_bits(format.bits - 1));
  // Taking all but 1 off the exponent field leaves a normal number's leading one, and a denormal as it is.
  const Value binades =
      out.with_constant(Op::usub_sat, out.with_constant(Op::lshr, code, format.fraction_bits), 1);
  const Value significand =
      out.op(Op::sub, {code, out.with_constant(Op::shl, binades, format.fraction_bits)});
  const Value finite =
      out.op(Op::fldexp, {out.emit(Op::unsigned_to_float, Type::b32, {significand}),
                          out.with_constant(Op::sub, binades, format.bias + format.fraction_bits - 1)});
  const Value special = out.with_constant(
      Op::bit_or, out.with_constant(Op::shl, code, kSingleFractionBits - format.fraction_bits),
      kSingleInfinity);
  const Value magnitude =
      out.select(out.compare_with(IntPredicate::ugt, code, format.largest), special, finite);
  return out.op(Op::bit_select,
                {out.b32(kSingleSign), out.with_constant(Op::shl, bits, 32 - format.bits), magnitude});
}

Value narrow_to_small_float(Emitter& out, Encoding encoding, Value single, Rounding rounding,
                            bool saturates) {
  const Format format = format_of(encoding);
  const Value magnitude = out.with_constant(Op::bit_and, single, ~kSingleSign);
  // Above the least normal number this moves the exponent to the new bias. Below it, it leaves the
  // significand, of which more bits are then dropped. Any shift past 25 would round as that does.
  const uint32_t least_normal = kSingleBias + 1 - format.bias;
  const Value exponent = out.with_constant(
      Op::umin, out.with_constant(Op::umax, out.with_constant(Op::lshr, magnitude, kSingleFractionBits), 1),
      least_normal);
  const Value exact = out.op(
      Op::sub,
      {magnitude, out.with_constant(Op::shl, out.with_constant(Op::sub, exponent, 1), kSingleFractionBits)});
  const Value shift = out.with_constant(
      Op::umin,
      out.op(Op::sub, {out.b32(kSingleFractionBits - format.fraction_bits + least_normal), exponent}),
      kSingleFractionBits + 2);
  const Value dropped = out.with_constant(Op::sub, out.op(Op::shl, {out.b32(1), shift}), 1);

  Value rounds_inward = out.truth(rounding == Rounding::toward_zero);
  if (rounding == Rounding::up || rounding == Rounding::down)
    rounds_inward =
        out.compare_with(rounding == Rounding::up ? IntPredicate::slt : IntPredicate::sge, single, 0);
  const Value odd = out.with_constant(Op::bit_and, out.op(Op::lshr, {exact, shift}), 1);
  const Value addend = rounding == Rounding::nearest
                           ? out.op(Op::add, {out.with_constant(Op::lshr, dropped, 1), odd})
                           : out.select(rounds_inward, out.b32(0), dropped);
  const Value stays_finite =
      saturates ? out.truth(true)
                : out.op(Op::bit_and,
                         {rounds_inward, out.compare_with(IntPredicate::ult, magnitude, kSingleInfinity)});
  const Value number =
      out.op(Op::umin, {out.op(Op::lshr, {out.op(Op::add, {exact, addend}), shift}),
                        out.select(stays_finite, out.b32(format.largest), out.b32(format.largest + 1))});
  const Value code = out.select(out.compare_with(IntPredicate::ugt, magnitude, kSingleInfinity),
                                out.b32(low_bits(format.bits - 1)), number);
  return out.op(Op::bit_select, {out.b32(low_bits(format.bits - 1)), code,
                                 out.with_constant(Op::lshr, single, 32 - format.bits)});
}

}  // namespace lanewise::frontend::spirv
