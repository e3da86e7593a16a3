// The extended instructions of GLSL.std.450, at the precision that Vulkan asks for.

#include <spirv/unified1/GLSL.std.450.h>

#include <numbers>

#include "frontend/spirv/translator.h"
#include "support/bits.h"

namespace lanewise::frontend::spirv {
namespace {

using Lanes = std::span<const Scalar>;
using ir::FloatPredicate;
using std::numbers::pi;

/// Those that are one operation of `ir` on all their operands.
std::optional<Op> direct_op(uint32_t number) {
  switch (number) {
    case GLSLstd450Round:
    case GLSLstd450RoundEven: return Op::frint;
    case GLSLstd450Trunc: return Op::ftrunc;
    case GLSLstd450FAbs: return Op::fabs;
    case GLSLstd450Floor: return Op::ffloor;
    case GLSLstd450Ceil: return Op::fceil;
    case GLSLstd450Fract: return Op::native_fract;
    case GLSLstd450Sin: return Op::fsin;
    case GLSLstd450Cos: return Op::fcos;
    case GLSLstd450Exp: return Op::fexp;
    case GLSLstd450Log: return Op::flog;
    case GLSLstd450Exp2: return Op::fexp2;
    case GLSLstd450Log2: return Op::flog2;
    case GLSLstd450FMin:
    case GLSLstd450NMin: return Op::fmin;
    case GLSLstd450FMax:
    case GLSLstd450NMax: return Op::fmax;
    default: return std::nullopt;
  }
}

Value less(const Floats& f, Value a, Value b) { return f.out.fcmp(FloatPredicate::olt, a, b); }
Value clamp(const Floats& f, Value x, Value low, Value high) {
  return f.op(Op::fmin, {f.op(Op::fmax, {x, low}), high});
}

Value inverse_sqrt(const Floats& f, Value x) {
  const bool is_native = f.out.type_of(x) != Type::b64 && f.flags.has(ir::Flag::approximate);
  return is_native ? f.op(Op::native_rsq, {x}) : f.div(f.like(x, 1), f.sqrt(x));
}

/// Abramowitz and Stegun, 4.4.49, on the smaller of the two ratios.
Value arctangent2(const Floats& f, Value y, Value x) {
  constexpr double kCoefficients[] = {-0.0161657367, 0.0429096138, -0.0752896400, 0.1065626393,
                                      -0.1420889944, 0.1999355085, -0.3333314528, 1};
  const Value across = f.op(Op::fabs, {x});
  const Value up = f.op(Op::fabs, {y});
  const Value ratio = f.div(f.op(Op::fmin, {across, up}), f.op(Op::fmax, {across, up}));
  const Value square = f.mul(ratio, ratio);
  Value sum = f.like(x, 0.0028662257);
  for (const double coefficient : kCoefficients) sum = f.op(Op::fma, {sum, square, f.like(x, coefficient)});
  Value result = f.mul(sum, ratio);
  result = f.out.select(less(f, across, up), f.sub(f.like(x, pi / 2), result), result);
  result = f.out.select(less(f, x, f.like(x, 0)), f.sub(f.like(x, pi), result), result);
  return f.op(Op::fcopysign, {result, y});
}

/// A function of one or two floats that takes several steps. None if `number` is not one.
Value transcendental(const Floats& f, uint32_t number, Value x, Value y) {
  const Value one = f.like(x, 1);
  const auto cosine_of_sine = [&] { return f.sqrt(f.mul(f.sub(one, x), f.add(one, x))); };
  const auto exp = [&](double factor) {
    return f.op(Op::fexp2, {f.mul(x, f.like(x, factor * std::numbers::log2e))});
  };
  switch (number) {
    case GLSLstd450Tan: return f.div(f.op(Op::fsin, {x}), f.op(Op::fcos, {x}));
    case GLSLstd450Asin: return arctangent2(f, x, cosine_of_sine());
    case GLSLstd450Acos: return arctangent2(f, cosine_of_sine(), x);
    case GLSLstd450Atan: return arctangent2(f, x, one);
    case GLSLstd450Atan2: return arctangent2(f, x, y);
    case GLSLstd450Sinh:
    case GLSLstd450Cosh: {
      const Value rising = exp(1);
      return f.mul(f.op(number == GLSLstd450Sinh ? Op::fsub : Op::fadd, {rising, exp(-1)}), f.like(x, 0.5));
    }
    case GLSLstd450Tanh: return f.sub(one, f.div(f.like(x, 2), f.add(exp(2), one)));
    case GLSLstd450Asinh: {
      const Value size = f.op(Op::fabs, {x});
      return f.op(Op::fcopysign, {f.op(Op::flog, {f.add(size, f.sqrt(f.op(Op::fma, {x, x, one})))}), x});
    }
    case GLSLstd450Acosh: return f.op(Op::flog, {f.add(x, f.sqrt(f.op(Op::fma, {x, x, f.like(x, -1)})))});
    case GLSLstd450Atanh: {
      const Value above = f.add(one, x);
      return f.mul(f.op(Op::flog, {f.div(above, f.sub(one, x))}), f.like(x, 0.5));
    }
    default: return f.op(Op::fexp2, {f.mul(y, f.op(Op::flog2, {x}))});
  }
}

Value determinant(const Floats& f, Parts matrix, unsigned size);

Value cofactor(const Floats& f, Parts matrix, unsigned size, unsigned column, unsigned row) {
  const unsigned rest = size - 1;
  const Parts minor = f.out.generate(size_t{rest} * rest, [&](unsigned i) {
    return matrix[(i / rest + (i / rest >= column)) * size + i % rest + (i % rest >= row)];
  });
  const Value value = determinant(f, minor, rest);
  return (column + row) % 2 == 0 ? value : f.op(Op::fneg, {value});
}

Value determinant(const Floats& f, Parts matrix, unsigned size) {
  if (size == 1) return matrix[0];
  return f.dot(matrix.first(size),
               f.out.generate(size, [&](unsigned row) { return cofactor(f, matrix, size, 0, row); }));
}

struct Normalized {
  unsigned bits;
  Sign sign;

  double scale() const { return static_cast<double>(low_bits(bits - (sign == Sign::extend))); }
};

Normalized normalized_form(uint32_t number) {
  switch (number) {
    case GLSLstd450PackSnorm4x8:
    case GLSLstd450UnpackSnorm4x8: return {8, Sign::extend};
    case GLSLstd450PackUnorm4x8:
    case GLSLstd450UnpackUnorm4x8: return {8, Sign::zero};
    case GLSLstd450PackSnorm2x16:
    case GLSLstd450UnpackSnorm2x16: return {16, Sign::extend};
    default: return {16, Sign::zero};
  }
}

}  // namespace

void Translator::translate_glsl(In inst) {
  constexpr unsigned kFirst = 4;
  const uint32_t number = inst[3];
  const unsigned count = inst.from(kFirst).size();
  const Floats f = floats(inst);
  const DataType& result = type(inst[0]);
  const auto each = [&](unsigned operands, const std::function<Value(Lanes)>& make) {
    define_lanes(inst, kFirst, operands, make);
  };
  const auto whole = [&](unsigned index) { return lanes(inst[kFirst + index], parts(inst[kFirst]).size()); };
  const auto scaled = [&](Parts values, Value factor) {
    return f.each(Op::fmul, {values, out_.generate(values.size(), [&](unsigned) { return factor; })});
  };
  const auto length = [&](Parts values) {
    return values.size() == 1 ? f.op(Op::fabs, {values[0]}) : f.sqrt(f.dot(values, values));
  };
  const auto integer = [&](Op op, Scalar a, Scalar b) { return integer_binary(out_, op, a, b); };
  /// The second result goes through a pointer or into a structure.
  const auto define_both = [&](Parts first, Parts second) {
    if (count == 1) return define(inst, out_.join(first, second));
    store(pointer(inst[kFirst + 1]), second);
    define(inst, first);
  };

  if (const std::optional<Op> op = direct_op(number)) {
    return each(ir::info(*op).operands,
                [&](Lanes in) { return float_operation(out_, *op, in, f.flags).value(); });
  }
  if (number >= GLSLstd450Tan && number <= GLSLstd450Pow) {
    return each(number >= GLSLstd450Atan2 ? 2 : 1, [&](Lanes in) {
      const Value x = convert_float(out_, in[0], kFloat).value();
      const Value value = transcendental(f, number, x, convert_float(out_, in.back(), kFloat).value());
      return convert_float(out_, out_.scalar(value, kFloat), result.element).value();
    });
  }
  switch (number) {
    case GLSLstd450Fma: return define(inst, f.each(Op::fma, {whole(0), whole(1), whole(2)}));
    case GLSLstd450Sqrt: return each(1, [&](Lanes in) { return f.sqrt(in[0].value()); });
    case GLSLstd450InverseSqrt: return each(1, [&](Lanes in) { return inverse_sqrt(f, in[0].value()); });
    case GLSLstd450Radians:
    case GLSLstd450Degrees:
      return each(1, [&](Lanes in) {
        return f.mul(in[0].value(), f.like(in[0].value(), number == GLSLstd450Radians ? pi / 180 : 180 / pi));
      });
    case GLSLstd450FSign:
      return each(1, [&](Lanes in) {
        const Value x = in[0].value();
        const Value is_zero = out_.fcmp(FloatPredicate::ueq, x, f.like(x, 0));
        return out_.select(is_zero, f.like(x, 0), f.op(Op::fcopysign, {f.like(x, 1), x}));
      });
    case GLSLstd450FClamp:
    case GLSLstd450NClamp:
      return each(3, [&](Lanes in) { return clamp(f, in[0].value(), in[1].value(), in[2].value()); });
    case GLSLstd450FMix:
      return each(3, [&](Lanes in) {
        const Value share = in[2].value();
        const Value first = f.mul(in[0].value(), f.sub(f.like(share, 1), share));
        return f.add(f.mul(in[1].value(), share), first);
      });
    case GLSLstd450Step:
      return each(2, [&](Lanes in) {
        const Value x = in[1].value();
        return out_.select(less(f, x, in[0].value()), f.like(x, 0), f.like(x, 1));
      });
    case GLSLstd450SmoothStep:
      return each(3, [&](Lanes in) {
        const Value x = f.sub(in[2].value(), in[0].value());
        const Value t = clamp(f, f.div(x, f.sub(in[1].value(), in[0].value())), f.like(x, 0), f.like(x, 1));
        const Value square = f.mul(t, t);
        return f.mul(square, f.op(Op::fma, {t, f.like(x, -2), f.like(x, 3)}));
      });
    case GLSLstd450Ldexp:
      return each(2, [&](Lanes in) { return float_ldexp(out_, in[0], in[1], f.flags).value(); });
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct: {
      const Parts values = whole(0);
      const Parts wholes =
          out_.generate(values.size(), [&](unsigned i) { return f.op(Op::ftrunc, {values[i]}); });
      return define_both(f.each(Op::fsub, {values, wholes}), wholes);
    }
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct: {
      const Parts values = whole(0);
      const Shape shape{operand(inst[kFirst]).type->element};
      const Parts mantissas =
          out_.generate(values.size(), [&](unsigned i) { return f.op(Op::frexp_mantissa, {values[i]}); });
      return define_both(mantissas, out_.generate(values.size(), [&](unsigned i) {
        return float_exponent(out_, shape.lane(values, i), 32).value();
      }));
    }

    case GLSLstd450SAbs: return each(1, [&](Lanes in) { return integer_abs(out_, in[0]).value(); });
    case GLSLstd450SSign:
      return each(1, [&](Lanes in) {
        const Scalar capped = integer(Op::smin, in[0], integer_constant(out_, in[0].bits(), 1));
        return integer(Op::smax, capped, integer_constant(out_, in[0].bits(), -1)).value();
      });
    case GLSLstd450UMin: return each(2, [&](Lanes in) { return integer(Op::umin, in[0], in[1]).value(); });
    case GLSLstd450SMin: return each(2, [&](Lanes in) { return integer(Op::smin, in[0], in[1]).value(); });
    case GLSLstd450UMax: return each(2, [&](Lanes in) { return integer(Op::umax, in[0], in[1]).value(); });
    case GLSLstd450SMax: return each(2, [&](Lanes in) { return integer(Op::smax, in[0], in[1]).value(); });
    case GLSLstd450UClamp:
      return each(
          3, [&](Lanes in) { return integer(Op::umin, integer(Op::umax, in[0], in[1]), in[2]).value(); });
    case GLSLstd450SClamp:
      return each(
          3, [&](Lanes in) { return integer(Op::smin, integer(Op::smax, in[0], in[1]), in[2]).value(); });
    case GLSLstd450FindILsb:
    case GLSLstd450FindSMsb:
    case GLSLstd450FindUMsb:
      return each(1, [&](Lanes in) {
        if (in[0].bits() != 32) refuse();
        if (number == GLSLstd450FindILsb) return out_.op(Op::trailing_zeros, {in[0].value()});
        const Value above =
            out_.op(number == GLSLstd450FindSMsb ? Op::leading_signs : Op::leading_zeros, {in[0].value()});
        return out_.select(out_.compare_with(ir::IntPredicate::slt, above, 0), above,
                           out_.with_constant(Op::bit_xor, above, 31));
      });

    case GLSLstd450PackSnorm4x8:
    case GLSLstd450PackUnorm4x8:
    case GLSLstd450PackSnorm2x16:
    case GLSLstd450PackUnorm2x16: {
      const Normalized form = normalized_form(number);
      const Shape shape{{form.bits}, 32 / form.bits};
      const Parts values = lanes(inst[kFirst], shape.lanes);
      return define(inst, to_bits(shape, out_.generate(shape.lanes, [&](unsigned i) {
                      const Value x = values[i];
                      const Value unit =
                          clamp(f, x, f.like(x, form.sign == Sign::extend ? -1 : 0), f.like(x, 1));
                      return out_.emit(Op::float_to_signed, Type::b32,
                                       {f.op(Op::frint, {f.mul(unit, f.like(x, form.scale()))})});
                    })));
    }
    case GLSLstd450UnpackSnorm4x8:
    case GLSLstd450UnpackUnorm4x8:
    case GLSLstd450UnpackSnorm2x16:
    case GLSLstd450UnpackUnorm2x16: {
      const Normalized form = normalized_form(number);
      const Shape shape{{form.bits}, 32 / form.bits};
      const Parts values = from_bits(shape, lanes(inst[kFirst], 1));
      return define(inst, out_.generate(shape.lanes, [&](unsigned i) {
        const Value x = integer_to_float(out_, shape.lane(values, i), form.sign, kFloat).value();
        const Value unit = f.mul(x, f.like(x, 1 / form.scale()));
        return form.sign == Sign::extend ? f.op(Op::fmax, {unit, f.like(x, -1)}) : unit;
      }));
    }
    case GLSLstd450PackHalf2x16: {
      const Parts values = lanes(inst[kFirst], 2);
      return define(inst, to_bits({kHalf, 2}, out_.generate(2, [&](unsigned i) {
                      return out_.emit(Op::fconvert, Type::b16, {values[i]});
                    })));
    }
    case GLSLstd450UnpackHalf2x16: {
      const Parts halves = from_bits({kHalf, 2}, lanes(inst[kFirst], 1));
      return define(inst, out_.generate(2, [&](unsigned i) {
        return out_.emit(Op::fconvert, Type::b32, {halves[i]});
      }));
    }
    case GLSLstd450PackDouble2x32: return define(inst, tuple_of(out_, lanes(inst[kFirst], 2)));
    case GLSLstd450UnpackDouble2x32: return define(inst, dwords_of(out_, scalar(inst[kFirst]).value()));

    case GLSLstd450Length: return define(inst, length(whole(0)));
    case GLSLstd450Distance: return define(inst, length(f.each(Op::fsub, {whole(0), whole(1)})));
    case GLSLstd450Normalize:
      return define(inst, scaled(whole(0), inverse_sqrt(f, f.dot(whole(0), whole(0)))));
    case GLSLstd450Cross: {
      const Parts a = lanes(inst[kFirst], 3);
      const Parts b = whole(1);
      return define(inst, out_.generate(3, [&](unsigned i) {
        const Value first = f.mul(a[(i + 1) % 3], b[(i + 2) % 3]);
        return f.sub(first, f.mul(a[(i + 2) % 3], b[(i + 1) % 3]));
      }));
    }
    case GLSLstd450FaceForward: {
      const Value product = f.dot(whole(2), whole(1));
      const Value faces = less(f, product, f.like(product, 0));
      return define(inst, out_.select_parts(faces, whole(0), f.each(Op::fneg, {whole(0)})));
    }
    case GLSLstd450Reflect: {
      const Value product = f.dot(whole(1), whole(0));
      return define(inst, f.each(Op::fsub, {whole(0), scaled(whole(1), f.add(product, product))}));
    }
    case GLSLstd450Refract: {
      const Value ratio = convert_float(out_, scalar(inst[kFirst + 2]), result.element).value();
      const Value cosine = f.dot(whole(1), whole(0));
      const Value one = f.like(ratio, 1);
      const Value sine_squared = f.sub(one, f.mul(cosine, cosine));
      const Value k = f.sub(one, f.mul(f.mul(ratio, ratio), sine_squared));
      const Parts along = scaled(whole(0), ratio);
      const Parts bent =
          f.each(Op::fsub, {along, scaled(whole(1), f.op(Op::fma, {ratio, cosine, f.sqrt(k)}))});
      return define(inst, out_.select_parts(less(f, k, f.like(k, 0)), filled(result, true), bent));
    }
    case GLSLstd450Determinant:
    case GLSLstd450MatrixInverse: {
      const unsigned size = operand(inst[kFirst]).type->count;
      if (size < 2 || size > 4) fail_malformed();
      const Parts matrix = lanes(inst[kFirst], size_t{size} * size);
      const Value value = determinant(f, matrix, size);
      if (number == GLSLstd450Determinant) return define(inst, value);
      const Parts adjugate = out_.generate(
          matrix.size(), [&](unsigned i) { return cofactor(f, matrix, size, i % size, i / size); });
      return define(inst, scaled(adjugate, f.div(f.like(value, 1), value)));
    }
    default: refuse();
  }
}

}  // namespace lanewise::frontend::spirv
