// Composites, arithmetic and comparisons.

#include "frontend/spirv/translator.h"
#include "support/bits.h"
#include "target/model/float_classes.h"

namespace lanewise::frontend::spirv {
namespace {

using Form = DataType::Form;
using Lanes = std::span<const Scalar>;
using ir::FloatPredicate;
using ir::IntPredicate;

/// Vulkan allows a division an error of 2.5 ulp, and defines a square root by one.
constexpr ir::Accuracy kDivisionError{25};

std::optional<Op> integer_op(spv::Op opcode) {
  switch (opcode) {
    case spv::OpIAdd: return Op::add;
    case spv::OpISub: return Op::sub;
    case spv::OpIMul: return Op::mul;
    case spv::OpUDiv: return Op::udiv;
    case spv::OpSDiv: return Op::sdiv;
    case spv::OpUMod: return Op::urem;
    case spv::OpSRem: return Op::srem;
    case spv::OpShiftRightLogical: return Op::lshr;
    case spv::OpShiftRightArithmetic: return Op::ashr;
    case spv::OpShiftLeftLogical: return Op::shl;
    case spv::OpLogicalOr:
    case spv::OpBitwiseOr: return Op::bit_or;
    case spv::OpLogicalNotEqual:
    case spv::OpBitwiseXor: return Op::bit_xor;
    case spv::OpLogicalAnd:
    case spv::OpBitwiseAnd: return Op::bit_and;
    default: return std::nullopt;
  }
}

/// By opcode, from OpIEqual and from OpFOrdEqual. The specification fixes those numbers.
constexpr IntPredicate kIntPredicates[] = {
    IntPredicate::eq,  IntPredicate::ne,  IntPredicate::ugt, IntPredicate::sgt, IntPredicate::uge,
    IntPredicate::sge, IntPredicate::ult, IntPredicate::slt, IntPredicate::ule, IntPredicate::sle};
constexpr FloatPredicate kFloatPredicates[] = {FloatPredicate::oeq, FloatPredicate::ueq, FloatPredicate::one,
                                               FloatPredicate::une, FloatPredicate::olt, FloatPredicate::ult,
                                               FloatPredicate::ogt, FloatPredicate::ugt, FloatPredicate::ole,
                                               FloatPredicate::ule, FloatPredicate::oge, FloatPredicate::uge};

/// The first leaf of the part that literal indices name. `type` becomes that part's.
uint64_t find_part(const DataType*& type, Words indices) {
  uint64_t leaf = 0;
  for (const uint32_t index : indices) {
    const bool is_structure = type->form == Form::structure;
    if (is_structure ? index >= type->members.size() : type->child == nullptr || index >= type->count)
      fail_malformed();
    leaf += is_structure ? type->members[index].first_leaf : index * type->child->leaves;
    type = is_structure ? type->members[index].type : type->child;
  }
  return leaf;
}

/// The low `count` bits set, for a count of up to the width.
Value low_mask(Emitter& out, Type type, Value count) {
  const Value above = out.op(Op::shl, {out.constant(type, UINT64_MAX), count});
  return out.select(out.compare_with(IntPredicate::uge, count, ir::bits_of(type)),
                    out.constant(type, UINT64_MAX), out.with_constant(Op::bit_xor, above, UINT64_MAX));
}

Value extract_field(Emitter& out, Value value, Value offset, Value count, Sign sign) {
  const Type type = out.type_of(value);
  if (type == Type::b32) {
    // The instruction takes the count modulo 32.
    const Value field = out.op(sign == Sign::extend ? Op::sbfe : Op::ubfe, {value, offset, count});
    return out.select(out.compare_with(IntPredicate::uge, count, 32), value, field);
  }
  const Value spare = out.op(Op::sub, {out.b32(64), count});
  const Value top = out.op(Op::shl, {value, out.op(Op::sub, {spare, offset})});
  return out.select(out.compare_with(IntPredicate::eq, count, 0), out.constant(type, 0),
                    out.op(sign == Sign::extend ? Op::ashr : Op::lshr, {top, spare}));
}

/// The dword that these bytes were taken from in order, if there is one.
Value source_of_bytes(const Emitter& out, Parts bytes) {
  for (unsigned i = 1; i < bytes.size(); ++i) {
    const ir::Inst& inst = out.inst(bytes[i]);
    if (inst.op != Op::lshr || inst.operand(0) != bytes[0] ||
        out.function().constant_bits(inst.operand(1)) != 8 * i)
      return {};
  }
  return bytes[0];
}

}  // namespace

Value Floats::div(Value a, Value b) const {
  // Vulkan asks of doubles only what it asks of floats, but those who use them want more.
  if (out.type_of(a) == Type::b64) return out.op(Op::fdiv, {a, b}, flags.without(ir::Flag::approximate));
  return out.emit(Op::fdiv, out.type_of(a), {a, b}, kDivisionError, flags);
}

Value Floats::sqrt(Value value) const {
  return out.emit(Op::fsqrt, out.type_of(value), {value}, kDivisionError, flags);
}

Value Floats::dot(Parts a, Parts b) const {
  if (a.empty() || a.size() != b.size()) fail_malformed();
  Value sum = mul(a[0], b[0]);
  for (size_t i = 1; i < a.size(); ++i) sum = add(mul(a[i], b[i]), sum);
  return sum;
}

Parts Floats::each(Op operation, std::initializer_list<Parts> operands) const {
  const size_t count = operands.begin()->size();
  const std::span<Value> result = out.allocate(count);
  for (size_t lane = 0; lane < count; ++lane) {
    const Type type = out.type_of((*operands.begin())[lane]);
    const bool is_pair = type == Type::b16 && lane + 1 < count;
    std::array<Value, 3> values;
    size_t used = 0;
    for (const Parts operand : operands)
      values[used++] = is_pair ? out.emit(Op::pack16, Type::b32, operand.subspan(lane, 2)) : operand[lane];
    if (is_pair) {
      const Value both = packed_operation(out, operation, Parts(values).first(used), flags);
      result[lane] = out.narrow(both, Type::b16);
      result[++lane] = out.emit(Op::high16, Type::b16, {both});
    } else {
      result[lane] = out.emit(operation, type, Parts(values).first(used), {}, flags);
    }
  }
  return result;
}

Parts Translator::to_bits(Shape shape, Parts values) {
  if (shape.element.bits == 8 && shape.lanes <= 4) {
    if (const Value whole = source_of_bytes(out_, values)) return out_.keep(whole);
  }
  return to_dwords(out_, shape, shape.packs() ? pack(out_, shape, values) : values);
}

Parts Translator::from_bits(Shape shape, Parts dwords) {
  if (dwords.size() != shape.dwords()) fail_malformed();
  const Parts stored = from_dwords(out_, shape, dwords);
  if (!shape.packs()) return stored;
  return out_.generate(shape.lanes,
                       [&](unsigned lane) { return packed_lane(out_, shape.element, stored, lane); });
}

void Translator::replicate(In inst) {
  const DataType& result = type(inst[0]);
  const Parts part = parts(inst[2]);
  const Parts wanted = filled(result, false);
  const size_t count = result.form == Form::structure ? result.members.size() : result.count;
  if (part.size() * count != wanted.size()) fail_malformed();
  const Parts values = out_.generate(wanted.size(), [&](unsigned i) { return part[i % part.size()]; });
  require_types(values, wanted);
  define(inst, values);
}

bool Translator::translate_composite(In inst) {
  const auto copy_of = [&](Parts values) {
    charge_work(values.size());
    const std::span<Value> copy = out_.allocate(values.size());
    std::ranges::copy(values, copy.begin());
    return copy;
  };
  const auto is_lane = [&](uint32_t id, unsigned lane) {
    return out_.compare_with(IntPredicate::eq, integer32(id), lane);
  };
  switch (uint32_t{inst.opcode}) {
    case spv::OpCopyObject: entity(inst[1]) = operand(inst[2]); break;
    case spv::OpExpectKHR:
      require_like_result(inst, 2, 2, std::nullopt);
      define(inst, parts(inst[2]));
      break;
    case kOpReplicate: replicate(inst); break;
    case kOpFreeze: {
      const Entity frozen = operand(inst[2]);
      if (frozen.type != &type(inst[0])) fail_malformed();
      define(inst, out_.generate(frozen.parts.size(),
                                 [&](unsigned i) { return out_.op(Op::freeze, {frozen.parts[i]}); }));
      break;
    }
    case spv::OpCopyLogical: define(inst, parts(inst[2])); break;
    case spv::OpCompositeConstruct: {
      std::vector<Value> values;
      for (const uint32_t id : inst.from(2)) {
        const Parts part = parts(id);
        charge_work(part.size());
        values.insert(values.end(), part.begin(), part.end());
      }
      if (const DataType& result = type(inst[0]);
          result.form == Form::cooperative_matrix && values.size() == 1)
        values.resize(result.leaves, Value(values[0]));
      define(inst, copy_of(values));
      break;
    }
    case spv::OpCompositeExtract: {
      const Entity& whole = operand(inst[2]);
      const DataType* part = whole.type;
      const uint64_t first = find_part(part, inst.from(3));
      if (whole.parts.size() != whole.type->leaves) fail_malformed();
      define(inst, whole.parts.subspan(first, part->leaves));
      break;
    }
    case spv::OpCompositeInsert: {
      const DataType* part = operand(inst[3]).type;
      const std::span<Value> values = copy_of(parts(inst[3]));
      const uint64_t first = find_part(part, inst.from(4));
      const Parts inserted = parts(inst[2]);
      if (first + inserted.size() > values.size()) fail_malformed();
      std::ranges::copy(inserted, values.begin() + static_cast<ptrdiff_t>(first));
      define(inst, values);
      break;
    }
    case spv::OpVectorShuffle: {
      const Parts both = out_.join(parts(inst[2]), parts(inst[3]));
      const Type width = type(inst[0]).element.type();
      define(inst, out_.generate(inst.from(4).size(), [&](unsigned i) {
        return inst[4 + i] < both.size() ? both[inst[4 + i]] : out_.undef(width);
      }));
      break;
    }
    case spv::OpVectorExtractDynamic: {
      const Parts values = parts(inst[2]);
      if (values.empty()) fail_malformed();
      Value chosen = values[0];
      for (unsigned i = 1; i < values.size(); ++i)
        chosen = out_.select(is_lane(inst[3], i), values[i], chosen);
      define(inst, chosen);
      break;
    }
    case spv::OpVectorInsertDynamic: {
      const Parts values = parts(inst[2]);
      define(inst, out_.generate(values.size(), [&](unsigned i) {
        return out_.select(is_lane(inst[4], i), scalar(inst[3]).value(), values[i]);
      }));
      break;
    }
    case spv::OpTranspose: {
      const DataType& result = type(inst[0]);
      if (result.form != Form::matrix) fail_malformed();
      const Parts values = lanes(inst[2], result.leaves);
      const unsigned rows = result.child->count;
      define(inst, out_.generate(values.size(),
                                 [&](unsigned i) { return values[i % rows * result.count + i / rows]; }));
      break;
    }
    case spv::OpSelect: {
      const Parts conditions = parts(inst[2]);
      const Parts if_true = parts(inst[3]);
      const Parts if_false = parts(inst[4]);
      if (if_true.size() != if_false.size() ||
          (conditions.size() != 1 && conditions.size() != if_true.size()))
        fail_malformed();
      define(inst, out_.generate(if_true.size(), [&](unsigned i) {
        return out_.select(conditions[conditions.size() == 1 ? 0 : i], if_true[i], if_false[i]);
      }));
      break;
    }
    default: return false;
  }
  return true;
}

/// Matrices are lists of columns. A vector on the left is a matrix of one row.
Parts Translator::matrix_product(const Floats& f, Parts left, Parts right, size_t rows, size_t columns) {
  const size_t inner = left.size() / rows;
  if (inner == 0 || inner * rows != left.size() || inner * columns != right.size()) fail_malformed();
  return out_.generate(rows * columns, [&](unsigned i) {
    const Parts row = out_.generate(inner, [&](unsigned k) { return left[k * rows + i % rows]; });
    return f.dot(row, right.subspan(i / rows * inner, inner));
  });
}

void Translator::integer_dot(In inst) {
  const bool saturates = inst.opcode >= spv::OpSDotAccSat;
  const unsigned kind = inst.opcode - (saturates ? spv::OpSDotAccSat : spv::OpSDot);
  const std::array<Sign, 2> signs{kind == 1 ? Sign::zero : Sign::extend,
                                  kind == 0 ? Sign::extend : Sign::zero};
  const Element result = type(inst[0]).element;
  const DataType& factor = *operand(inst[2]).type;
  const bool is_packed = factor.form == Form::scalar;
  const Shape shape = is_packed ? Shape{{8}, 4} : Shape{factor.element, factor.count};
  const auto lanes_of = [&](uint32_t id) {
    return is_packed ? from_bits(shape, lanes(id, 1)) : lanes(id, shape.lanes);
  };

  isa::Request request{.op = kind == 1 ? isa::Op::v_dot4_u32_u8 : isa::Op::v_dot4_i32_iu8};
  if (kind == 0 && !has(request.op)) {
    request.op = isa::Op::v_dot4_i32_i8;
  } else if (kind != 1) {
    request.options.set(isa::Request::Option::first_signed);
    request.options.set(isa::Request::Option::second_signed, kind == 0);
  }
  if (shape.element.bits == 8 && shape.lanes == 4 && result.bits == 32 && has(request.op)) {
    request.options.set(isa::Request::Option::clamp, saturates);
    const Value left = to_bits(shape, lanes_of(inst[2]))[0];
    const Value right = to_bits(shape, lanes_of(inst[3]))[0];
    return define(inst, machine(Op::machine, request, Type::b32,
                                {left, right, saturates ? scalar(inst[4]).value() : out_.b32(0)}));
  }

  const Parts left = lanes_of(inst[2]);
  const Parts right = lanes_of(inst[3]);
  Scalar sum = integer_constant(out_, result.bits, 0);
  for (unsigned i = 0; i < shape.lanes; ++i) {
    const Scalar a = resize(out_, shape.lane(left, i), result.bits, signs[0]);
    const Scalar b = resize(out_, shape.lane(right, i), result.bits, signs[1]);
    sum = integer_binary(out_, Op::add, sum, integer_binary(out_, Op::mul, a, b));
  }
  if (saturates) sum = integer_binary(out_, kind == 1 ? Op::uadd_sat : Op::sadd_sat, sum, scalar(inst[4]));
  define(inst, sum.value());
}

bool Translator::translate_arithmetic(In inst) {
  const spv::Op opcode = inst.opcode;
  const auto each = [&](unsigned count, const std::function<Value(Lanes)>& make) {
    define_lanes(inst, 2, count, make);
    return true;
  };
  const auto is = [&](auto values) {
    define(inst, values);
    return true;
  };
  const auto result = [&]() -> const DataType& { return type(inst[0]); };
  const auto whole = [&](unsigned index) { return lanes(inst[index], result().leaves); };
  const auto in_dword = [&](Scalar value) { return resize(out_, value, 32, Sign::zero).value(); };

  if (const std::optional<Op> op = integer_op(opcode)) {
    return each(2, [&](Lanes in) {
      if (in[0].element == kBool) return out_.op(*op, {in[0].value(), in[1].value()});
      return integer_binary(out_, *op, in[0], resize(out_, in[1], in[0].bits(), Sign::zero)).value();
    });
  }
  if (opcode >= spv::OpIEqual && opcode <= spv::OpSLessThanEqual)
    return each(2, [&](Lanes in) {
      return integer_compare(out_, kIntPredicates[opcode - spv::OpIEqual], in[0], in[1]);
    });
  if (opcode >= spv::OpFOrdEqual && opcode <= spv::OpFUnordGreaterThanEqual) {
    return each(2, [&](Lanes in) {
      return out_.fcmp(kFloatPredicates[opcode - spv::OpFOrdEqual], in[0].value(), in[1].value());
    });
  }
  if (opcode >= spv::OpSDot && opcode <= spv::OpSUDotAccSat) {
    integer_dot(inst);
    return true;
  }

  switch (uint32_t{opcode}) {
    case kOpFma:
      require_like_result(inst, 2, 3, Kind::ieee_float);
      return is(floats(inst).each(Op::fma, {whole(2), whole(3), whole(4)}));
    case spv::OpFNegate: return is(floats(inst).each(Op::fneg, {whole(2)}));
    case spv::OpFAdd: return is(floats(inst).each(Op::fadd, {whole(2), whole(3)}));
    case spv::OpFSub: return is(floats(inst).each(Op::fsub, {whole(2), whole(3)}));
    case spv::OpFMul: return is(floats(inst).each(Op::fmul, {whole(2), whole(3)}));
    case spv::OpVectorTimesScalar:
    case spv::OpMatrixTimesScalar: {
      const Parts values = whole(2);
      const Scalar factor = scalar(inst[3]);
      if (result().encoding != Encoding::plain) fail_malformed();
      if (factor.element.kind == Kind::integer)
        return each(2, [&](Lanes in) { return integer_binary(out_, Op::mul, in[0], in[1]).value(); });
      const Parts factors = out_.generate(values.size(), [&](unsigned) { return factor.value(); });
      return is(floats(inst).each(Op::fmul, {values, factors}));
    }
    case spv::OpFDiv:
      return each(2, [&](Lanes in) { return floats(inst).div(in[0].value(), in[1].value()); });
    case spv::OpFRem:
    case spv::OpFMod:
      return each(2, [&](Lanes in) {
        const Floats f = floats(inst);
        const Value whole_part =
            f.op(opcode == spv::OpFRem ? Op::ftrunc : Op::ffloor, {f.div(in[0].value(), in[1].value())});
        return f.sub(in[0].value(), f.mul(in[1].value(), whole_part));
      });
    case spv::OpDot: {
      const auto numbers = [&](uint32_t id) {
        const Entity& vector = operand(id);
        if (vector.type->element != result().element || vector.type->encoding != result().encoding)
          fail_malformed();
        return out_.generate(vector.parts.size(),
                             [&](unsigned i) { return decoded(result(), vector.parts[i]).value(); });
      };
      const Parts left = numbers(inst[2]);
      const Value sum = floats(inst).dot(left, numbers(inst[3]));
      return is(result().encoding == Encoding::plain
                    ? sum
                    : converted(out_.scalar(sum, kFloat), result(), Rounding::nearest));
    }
    case spv::OpVectorTimesMatrix:
    case spv::OpMatrixTimesVector:
    case spv::OpMatrixTimesMatrix:
    case spv::OpOuterProduct: {
      if (result().child == nullptr || result().element.bits == 0) fail_malformed();
      const size_t columns = opcode == spv::OpMatrixTimesVector ? 1 : result().count;
      return is(
          matrix_product(floats(inst), parts(inst[2]), parts(inst[3]), result().leaves / columns, columns));
    }
    case spv::OpIsNan:
      return each(1, [&](Lanes in) { return out_.fcmp(FloatPredicate::uno, in[0].value(), in[0].value()); });
    case spv::OpIsInf:
      return each(1, [&](Lanes in) { return float_class(out_, in[0], out_.b32(model::kClassInfinities)); });

    case spv::OpSNegate:
      return each(1, [&](Lanes in) {
        return integer_binary(out_, Op::sub, integer_constant(out_, in[0].bits(), 0), in[0]).value();
      });
    case spv::OpNot:
    case spv::OpLogicalNot:
      return each(1, [&](Lanes in) { return out_.with_constant(Op::bit_xor, in[0].value(), UINT64_MAX); });
    case spv::OpLogicalEqual:
      return each(2, [&](Lanes in) {
        return out_.with_constant(Op::bit_xor, out_.op(Op::bit_xor, {in[0].value(), in[1].value()}), 1);
      });
    case spv::OpAny:
    case spv::OpAll: {
      Value all = out_.truth(opcode == spv::OpAll);
      for (const Value value : parts(inst[2]))
        all = out_.op(opcode == spv::OpAll ? Op::bit_and : Op::bit_or, {value, all});
      return is(all);
    }
    case spv::OpSMod:
      return each(2, [&](Lanes in) {
        const Value divisor = extended(out_, in[1], Sign::extend)[0];
        const uint64_t known = fn_.constant_bits(divisor).value_or(0);
        if (std::has_single_bit(known) && known < uint64_t{1} << 31)
          return out_.with_constant(Op::bit_and, in[0].value(), known - 1);
        const Value rest = out_.op(Op::srem, {extended(out_, in[0], Sign::extend)[0], divisor});
        const Value differs = out_.compare_with(IntPredicate::slt, out_.op(Op::bit_xor, {rest, divisor}), 0);
        return out_.select(out_.op(Op::bit_and, {differs, out_.compare_with(IntPredicate::ne, rest, 0)}),
                           out_.op(Op::add, {rest, divisor}), rest);
      });
    case spv::OpIAddCarry:
    case spv::OpISubBorrow:
    case spv::OpUMulExtended:
    case spv::OpSMulExtended: {
      const size_t count = result().leaves / 2;
      const Shape shape{operand(inst[2]).type->element};
      const unsigned bits = shape.element.bits;
      const Op op = opcode == spv::OpIAddCarry ? Op::add : opcode == spv::OpISubBorrow ? Op::sub : Op::mul;
      const Sign sign = opcode == spv::OpSMulExtended ? Sign::extend : Sign::zero;
      const std::span<Value> values = out_.allocate(2 * count);
      for (unsigned i = 0; i < count; ++i) {
        const Scalar a = shape.lane(lanes(inst[2], count), i);
        const Scalar b = shape.lane(lanes(inst[3], count), i);
        const Scalar low = integer_binary(out_, op, a, b);
        values[i] = low.value();
        if (op != Op::mul) {
          values[count + i] =
              resize(out_, boolean(out_, overflows(out_, op, sign, a, b, low)), bits, sign).value();
        } else if (bits >= 32) {
          values[count + i] =
              out_.op(sign == Sign::extend ? Op::smul_high : Op::umul_high, {a.value(), b.value()});
        } else {
          const Value product = out_.op(Op::mul, {extended(out_, a, sign)[0], extended(out_, b, sign)[0]});
          values[count + i] = out_.with_constant(Op::lshr, product, bits);
        }
      }
      return is(Parts(values));
    }
    case spv::OpBitCount:
      return each(1, [&](Lanes in) {
        return resize(out_, population_count(out_, in[0]), result().element.bits, Sign::zero).value();
      });
    case spv::OpBitReverse:
      return each(1, [&](Lanes in) { return reverse(out_, Op::bit_reverse, in[0]).value(); });
    case spv::OpBitFieldSExtract:
    case spv::OpBitFieldUExtract:
      return each(3, [&](Lanes in) {
        const Sign sign = opcode == spv::OpBitFieldSExtract ? Sign::extend : Sign::zero;
        return extract_field(out_, in[0].value(), in_dword(in[1]), in_dword(in[2]), sign);
      });
    case spv::OpBitFieldInsert:
      return each(4, [&](Lanes in) {
        const Value offset = in_dword(in[2]);
        const Value mask = out_.op(Op::shl, {low_mask(out_, in[0].element.type(), in_dword(in[3])), offset});
        const Value changes =
            out_.op(Op::bit_xor, {out_.op(Op::shl, {in[1].value(), offset}), in[0].value()});
        return out_.op(Op::bit_xor, {out_.op(Op::bit_and, {changes, mask}), in[0].value()});
      });
    default: return false;
  }
}

}  // namespace lanewise::frontend::spirv
