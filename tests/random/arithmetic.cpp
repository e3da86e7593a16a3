// Operations whose result LLVM specifies exactly, with operands that keep them defined.

#include "builder.h"
#include "support/format.h"

namespace lanewise::random {

Value Builder::operation(Type type) {
  if (dice_.percent(10)) {
    const bool by_element = type.count != 0 && !type.aggregate && dice_.percent(60);
    return select(by_element ? comparison(type) : condition(), pick(type), pick(type));
  }
  if (type.aggregate) {
    return emit(type, "insertvalue {}, {}, 1, {}", pick(type), pick(type.member()), dice_.below(2));
  }
  if (dice_.percent(12)) return convert(pick_variable(any_type()), type);
  if (dice_.percent(2)) return emit(type, "freeze {}", pick(type));
  if (type.count != 0 && dice_.percent(45)) return vector_operation(type);
  return type.is_float() ? float_operation(type) : integer_operation(type);
}

Value Builder::comparison(Type operands) {
  if (operands.is_integer()) {
    return compare(dice_.among({"eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"}),
                   pick_variable(operands), pick(operands));
  }
  if (dice_.percent(15)) {
    const unsigned classes = dice_.below(256) << 2 | dice_.among({0, 3});
    return intrinsic(operands.integers(1), "is.fpclass", {float_operand(operands), number(kWord, classes)});
  }
  return compare(dice_.among({"oeq", "one", "olt", "ole", "ogt", "oge", "ord", "ueq", "une", "ult", "ule",
                              "ugt", "uge", "uno"}),
                 float_operand(operands), float_operand(operands));
}

/// An operand with high bits that the compiler can know.
Value Builder::narrowed(Type type) {
  if (type.bits < 8 || dice_.percent(60)) return pick(type);
  const unsigned bits = dice_.among({1U, 8U, 16U, 22U, 23U, 24U, 25U, 31U, 32U, dice_.between(1, type.bits)});
  if (bits >= type.bits) return pick(type);
  const Value value = pick_variable(type);
  if (bits < 64 && dice_.percent(40)) return binary("and", value, number(type, ~(~uint64_t{0} << bits)));
  if (dice_.percent(50)) return binary(dice_.among({"lshr", "ashr"}), value, number(type, type.bits - bits));
  return resize(resize(value, bits), type.bits, dice_.percent(50));
}

Value Builder::division(Type type) {
  const bool is_signed = dice_.percent(50);
  const Value dividend = narrowed(type);
  Value divisor = narrowed(type);
  if (dice_.percent(35)) {
    divisor = random_constant(dice_, type.element());
    if (divisor.name == "0" || divisor.name == "-1" || type.bits > 64) divisor.name = "1";
    divisor = splat(type, divisor.name);
  } else {
    Value undefined = compare("eq", divisor, number(type, 0));
    if (is_signed) {
      const Value lowest = binary("shl", number(type, 1), number(type, type.bits - 1));
      const Value overflows =
          binary("and", compare("eq", dividend, lowest), compare("eq", divisor, number(type, -1)));
      undefined = binary("or", undefined, overflows);
    }
    divisor = select(undefined, number(type, 1), divisor);
  }
  return binary(is_signed ? dice_.among({"sdiv", "srem"}) : dice_.among({"udiv", "urem"}), dividend, divisor);
}

Value Builder::shift(Type type) {
  const Value value = narrowed(type);
  const Value amount = bounded(type, type.bits);
  if (dice_.percent(8)) return intrinsic(type, dice_.among({"ushl.sat", "sshl.sat"}), {value, amount});
  return binary(dice_.among({"shl", "lshr", "ashr"}), value, amount);
}

Value Builder::integer_intrinsic(Type type) {
  const Value value = narrowed(type);
  switch (dice_.below(8)) {
    case 0: return intrinsic(type, dice_.among({"ctlz", "cttz", "abs"}), {value, number(kBool, 0)});
    case 1:
      return intrinsic(type, dice_.among({"ctpop", "bitreverse", type.bits % 16 == 0 ? "bswap" : "ctpop"}),
                       {value});
    case 2:
      // x86 has no remainder past 128 bits for the amount.
      return intrinsic(type, dice_.among({"fshl", "fshr"}),
                       {value, pick(type), type.bits > 128 ? number(type, dice_.below(400)) : pick(type)});
    case 3:
      return intrinsic(type, dice_.among({"uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"}),
                       {value, pick(type)});
    case 4: {
      const std::string pair = format_text("{{ {}, {} }}", type, type.integers(1));
      const char* name = type.bits <= 64 && dice_.percent(30) ? dice_.among({"umul", "smul"})
                                                              : dice_.among({"uadd", "usub", "sadd", "ssub"});
      const Value both = emit({}, "call {} @llvm.{}.with.overflow({}, {})", pair, name, value, pick(type));
      const Value overflowed = emit(type.integers(1), "extractvalue {} {}, 1", pair, both.name);
      return binary("add", emit(type, "extractvalue {} {}, 0", pair, both.name),
                    resize(overflowed, type.bits));
    }
    case 5:
      if (type.bits <= 64) {
        const bool is_signed = dice_.percent(50);
        const Value product = binary("mul", resize(value, 2 * type.bits, is_signed),
                                     resize(pick(type), 2 * type.bits, is_signed));
        return resize(binary("lshr", product, number(product.type, type.bits)), type.bits);
      }
      return intrinsic(type, dice_.among({"scmp", "ucmp"}), {value, pick(type)});
    default: return intrinsic(type, dice_.among({"smin", "smax", "umin", "umax"}), {value, narrowed(type)});
  }
}

Value Builder::integer_operation(Type type) {
  if (type.bits == 1) {
    if (dice_.percent(40)) return comparison(number_type().with_count(type.count));
    return binary(dice_.among({"and", "or", "xor", "and", "or", "xor", "add", "sub", "mul"}),
                  pick_variable(type), pick(type));
  }
  const unsigned roll = dice_.below(100);
  if (roll < 7 && type.total_bits() <= 128 && type.bits > 2) return division(type);
  if (roll < 22) return shift(type);
  if (roll < 38) return integer_intrinsic(type);
  if (roll < 48) return binary("mul", narrowed(type), narrowed(type));
  if (roll < 52 && type.bits > 2) {
    const Value two = number(type, 2);
    return binary("add nuw nsw", binary("lshr", pick(type), two), binary("lshr", pick(type), two));
  }
  if (roll < 56) return binary("xor", pick_variable(type), number(type, -1));
  return binary(dice_.among({"add", "add", "sub", "and", "or", "xor"}), pick_variable(type), narrowed(type));
}

/// Often what a source modifier can do.
Value Builder::float_operand(Type type) {
  Value value = pick(type);
  if (dice_.percent(12)) value = intrinsic(type, "fabs", {value});
  return dice_.percent(12) ? emit(type, "fneg {}", value) : value;
}

Value Builder::float_operation(Type type) {
  const Value value = float_operand(type);
  switch (dice_.below(14)) {
    case 0: return intrinsic(type, "fma", {value, float_operand(type), float_operand(type)});
    case 1:
      return intrinsic(type, dice_.among({"floor", "ceil", "trunc", "rint", "roundeven", "round", "sqrt"}),
                       {value});
    case 2: return intrinsic(type, "copysign", {value, without_nan_bits(pick(type))});
    case 3: return intrinsic(type, dice_.among({"minimum", "maximum"}), {value, float_operand(type)});
    case 4: {
      // Either zero may be chosen, and adding +0 makes them one.
      const Value chosen = intrinsic(type, dice_.among({"minnum", "maxnum"}),
                                     {without_nan_bits(value), without_nan_bits(pick(type))});
      return binary("fadd", chosen, splat(type, "0.0"));
    }
    case 5: return binary("fdiv", value, float_operand(type));
    case 6: return emit(type, "fneg {}", value);
    case 7:
      if (type.count == 0)
        return intrinsic(type, "ldexp", {value, binary("sub", bounded(kWord, 64), number(kWord, 32))});
      [[fallthrough]];
    default: return binary(dice_.among({"fadd", "fsub", "fmul"}), value, float_operand(type));
  }
}

Value Builder::vector_operation(Type type) {
  if (dice_.percent(20)) return assemble(type);
  if (dice_.percent(60))
    return emit(type, "insertelement {}, {}, {}", pick(type), pick(type.element()), element_index(type));
  std::string mask;
  for (unsigned i = 0; i < type.count; ++i)
    mask += format_text("{}i32 {}", i == 0 ? "" : ", ", dice_.below(2 * type.count));
  return emit(type, "shufflevector {}, {}, <{} x i32> <{}>", pick_variable(type), pick(type), type.count,
              mask);
}

}  // namespace lanewise::random
