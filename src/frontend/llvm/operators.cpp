// Arithmetic, casts, comparisons, vectors and aggregates, as instructions or constant expressions.

#include "frontend/llvm/short_integers.h"
#include "frontend/llvm/translator.h"
#include "support/error.h"

namespace lanewise::frontend {
namespace {

using ir::Flag;
using ir::FloatPredicate;
using ir::IntPredicate;
using llvm::Instruction;

IntPredicate int_predicate(llvm::CmpInst::Predicate predicate) {
  switch (predicate) {
    case llvm::CmpInst::ICMP_EQ: return IntPredicate::eq;
    case llvm::CmpInst::ICMP_NE: return IntPredicate::ne;
    case llvm::CmpInst::ICMP_UGT: return IntPredicate::ugt;
    case llvm::CmpInst::ICMP_UGE: return IntPredicate::uge;
    case llvm::CmpInst::ICMP_ULT: return IntPredicate::ult;
    case llvm::CmpInst::ICMP_ULE: return IntPredicate::ule;
    case llvm::CmpInst::ICMP_SGT: return IntPredicate::sgt;
    case llvm::CmpInst::ICMP_SGE: return IntPredicate::sge;
    case llvm::CmpInst::ICMP_SLT: return IntPredicate::slt;
    default: return IntPredicate::sle;
  }
}

/// LLVM's bits are 1 equal, 2 greater, 4 less and 8 unordered.
FloatPredicate float_predicate(unsigned bits) {
  return static_cast<FloatPredicate>((bits & 8) | (bits & 3) << 1 | (bits & 4) >> 2);
}

ir::InstFlags integer_flags(const llvm::User& source) {
  ir::InstFlags flags;
  if (const auto* wrapping = llvm::dyn_cast<llvm::OverflowingBinaryOperator>(&source)) {
    flags.set(Flag::no_unsigned_wrap, wrapping->hasNoUnsignedWrap());
    flags.set(Flag::no_signed_wrap, wrapping->hasNoSignedWrap());
  } else if (const auto* dividing = llvm::dyn_cast<llvm::PossiblyExactOperator>(&source)) {
    flags.set(Flag::exact, dividing->isExact());
  } else if (const auto* joining = llvm::dyn_cast<llvm::PossiblyDisjointInst>(&source)) {
    flags.set(Flag::disjoint, joining->isDisjoint());
  }
  return flags;
}

/// The error that `!fpmath` allows.
ir::Accuracy allowed_error(const llvm::User& source) {
  // In ulp. No expansion asks for nearly as many, and the cap keeps the conversion below in range.
  constexpr float kMostThatMatters = 1000;
  return {static_cast<uint32_t>(
      10 * std::min(llvm::cast<llvm::FPMathOperator>(source).getFPAccuracy(), kMostThatMatters))};
}

/// The lane that a constant index names; past the end for one that gives poison.
std::optional<uint64_t> constant_index(const llvm::Value* index) {
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(index);
  return known ? std::optional(known->getLimitedValue()) : std::nullopt;
}

bool is_indexed_by_shift(Shape shape) { return shape.packs() && shape.bits() <= 64; }

/// Where a lane of a packed vector is, for a variable index. Choosing among dwords takes fewer selects than
/// among lanes, and selection can make an indexed move of them.
struct PackedLane {
  PackedLane(Emitter& emitter, Shape vector, Value index)
      : out(emitter),
        shape{vector.element, 32U / vector.element.bits},
        dword(out.with_constant(Op::lshr, index, std::countr_zero(shape.lanes))) {}

  Value is_in(unsigned number) const { return out.compare_with(IntPredicate::eq, dword, number); }
  Value select(Value condition, Value if_true, Value if_false) const {
    return out.emit(Op::select, Type::b32, {condition, if_true, if_false});
  }
  /// The first dword if the index is past the vector.
  Value read(Parts dwords) const {
    Value chosen = dwords[0];
    for (unsigned i = 1; i < dwords.size(); ++i) chosen = select(is_in(i), dwords[i], chosen);
    return chosen;
  }

  Emitter& out;
  Shape shape;  ///< Of one dword.
  Value dword;
};

Scalar extract_packed(Emitter& out, Shape shape, Parts dwords, Value index) {
  const Value in_range = out.compare_with(IntPredicate::ult, index, shape.lanes);
  const Value safe = out.emit(Op::select, Type::b32, {in_range, index, out.b32(0)});
  const PackedLane lane(out, shape, safe);
  const Value chosen = lane.read(dwords);
  return indexed_lane(out, lane.shape, {&chosen, 1}, safe);
}

Parts insert_packed(Emitter& out, Shape shape, Parts dwords, Value index, Scalar element) {
  const PackedLane lane(out, shape, index);
  const Value before = lane.read(dwords);
  const Value after = with_indexed_lane(out, lane.shape, {&before, 1}, index, element)[0];
  return out.generate(dwords.size(),
                      [&](unsigned i) { return lane.select(lane.is_in(i), after, dwords[i]); });
}

}  // namespace

Value compare(Emitter& out, llvm::CmpInst::Predicate predicate, Scalar left, Scalar right,
              ir::InstFlags flags) {
  if (llvm::CmpInst::isIntPredicate(predicate))
    return integer_compare(out, int_predicate(predicate), left, right);
  const FloatPredicate outcomes = float_predicate(predicate);
  if (outcomes == FloatPredicate::never || outcomes == FloatPredicate::always)
    return out.truth(outcomes == FloatPredicate::always);
  return out.emit(Op::fcmp, Type::b1, {promote_bfloat(out, left).value(), promote_bfloat(out, right).value()},
                  outcomes, flags);
}

void Translator::translate_operator(const llvm::Operator& source) {
  const auto floating = [&](Op op) { float_operator(source, op, float_flags(source)); };
  switch (const unsigned opcode = source.getOpcode()) {
    case Instruction::Add: return integer_operator(source, Op::add);
    case Instruction::Sub: return integer_operator(source, Op::sub);
    case Instruction::Mul: return integer_operator(source, Op::mul);
    case Instruction::UDiv: return integer_operator(source, Op::udiv);
    case Instruction::SDiv: return integer_operator(source, Op::sdiv);
    case Instruction::URem: return integer_operator(source, Op::urem);
    case Instruction::SRem: return integer_operator(source, Op::srem);
    case Instruction::Shl: return integer_operator(source, Op::shl);
    case Instruction::LShr: return integer_operator(source, Op::lshr);
    case Instruction::AShr: return integer_operator(source, Op::ashr);
    case Instruction::And: return integer_operator(source, Op::bit_and);
    case Instruction::Or: return integer_operator(source, Op::bit_or);
    case Instruction::Xor: return integer_operator(source, Op::bit_xor);
    case Instruction::FNeg: return floating(Op::fneg);
    case Instruction::FAdd: return floating(Op::fadd);
    case Instruction::FSub: return floating(Op::fsub);
    case Instruction::FMul: return floating(Op::fmul);
    case Instruction::FDiv: return floating(Op::fdiv);
    case Instruction::FRem: return floating(Op::frem);
    case Instruction::ICmp:
    case Instruction::FCmp: return translate_compare(llvm::cast<llvm::CmpInst>(source));
    case Instruction::Select: return translate_select(source);
    case Instruction::Freeze: return translate_freeze(source);
    case Instruction::BitCast: return translate_bit_cast(source);
    case Instruction::GetElementPtr: return translate_element_address(llvm::cast<llvm::GEPOperator>(source));
    case Instruction::ExtractElement: return extract_element(source);
    case Instruction::InsertElement: return insert_element(source);
    case Instruction::ShuffleVector: {
      const auto* instruction = llvm::dyn_cast<llvm::ShuffleVectorInst>(&source);
      return shuffle(source, instruction ? instruction->getShuffleMask()
                                         : llvm::cast<llvm::ConstantExpr>(source).getShuffleMask());
    }
    case Instruction::InsertValue: return insert_member(llvm::cast<llvm::InsertValueInst>(source));
    case Instruction::ExtractValue: {
      const llvm::Value* aggregate = source.getOperand(0);
      const unsigned first =
          member_position(aggregate->getType(), llvm::cast<llvm::ExtractValueInst>(source).getIndices());
      return define_stored(source, stored(aggregate).subspan(first, stored_count(source.getType())));
    }
    default:
      if (!Instruction::isCast(opcode))
        fail("the instruction '{}' is not supported", Instruction::getOpcodeName(opcode));
      return translate_cast(source);
  }
}

void Translator::integer_operator(const llvm::User& source, Op op) {
  if (has_trait(op, ir::Trait::logical) &&
      (is_packed(source.getOperand(0)) || is_packed(source.getOperand(1)))) {
    const Parts left = stored(source.getOperand(0));
    const Parts right = stored(source.getOperand(1));
    return define_stored(
        source, out.generate(left.size(), [&](unsigned i) { return out.op(op, {left[i], right[i]}); }));
  }
  const ir::InstFlags flags = integer_flags(source);
  const bool in_pairs = source.getType()->isVectorTy() && out.target().has(Feature::packed_16_bit);
  define_lanes(source, 2, [&](Operands in) {
    std::optional<Scalar> narrow = shift_in_16_bits(out, op, in[0], in[1], in_pairs);
    if (!narrow) narrow = min_max_in_16_bits(out, op, in[0], in[1]);
    return narrow ? *narrow : integer_binary(out, op, in[0], in[1], flags);
  });
}

/// Only the sign of a long float can be changed, and not that of PowerPC's, which is a pair of doubles.
void Translator::change_long_sign(const llvm::User& source, Op op) {
  if (!has_trait(op, ir::Trait::sign_only) || source.getType()->getScalarType()->isPPC_FP128Ty())
    require_no_long_float(source.getType());
  define_lanes(source, ir::info(op).operands, [&](Operands in) {
    const Scalar sign = integer_limit(out, in[0].bits(), Sign::extend, false);
    const Scalar differing = op == Op::fcopysign ? integer_binary(out, Op::bit_xor, in[0], in[1]) : in[0];
    return integer_binary(out, Op::bit_xor, in[0],
                          op == Op::fneg ? sign : integer_binary(out, Op::bit_and, differing, sign));
  });
}

void Translator::float_operator(const llvm::User& source, Op op, ir::InstFlags flags) {
  if (is_long_float(source.getType())) return change_long_sign(source, op);
  const unsigned count = ir::info(op).operands;
  if (const Shape shape = shape_of(source.getType());
      shape.packs() && shape.element == kHalf && has_packed_form(op)) {
    std::array<Parts, 3> in;
    for (unsigned i = 0; i < count; ++i) in[i] = stored(source.getOperand(i));
    return define_stored(source, out.generate(shape.dwords(), [&](unsigned dword) {
      return packed_operation(out, op, out.generate(count, [&](unsigned i) { return in[i][dword]; }), flags);
    }));
  }
  const ir::Payload error =
      ir::info(op).payload == ir::PayloadKind::Accuracy ? allowed_error(source) : ir::Payload();
  define_lanes(source, count, [&](Operands in) { return float_operation(out, op, in, flags, error); });
}

ir::InstFlags Translator::float_flags(const llvm::User& source) const {
  const auto* math = llvm::dyn_cast<llvm::FPMathOperator>(&source);
  const llvm::FastMathFlags given = math ? math->getFastMathFlags() : llvm::FastMathFlags();
  ir::InstFlags flags;
  flags.set(Flag::no_nans, given.noNaNs());
  flags.set(Flag::no_infinities, given.noInfs());
  flags.set(Flag::no_signed_zeros, given.noSignedZeros());
  flags.set(Flag::reciprocal, given.allowReciprocal());
  flags.set(Flag::approximate, given.approxFunc());
  flags.set(Flag::reassociate, given.allowReassoc());
  const unsigned opcode = llvm::Operator::getOpcode(&source);
  const bool fuses =
      opcode == Instruction::FAdd || opcode == Instruction::FSub || opcode == Instruction::FMul;
  flags.set(Flag::contract,
            !options.contract_never && (given.allowContract() || (fuses && options.contract_always)));
  return flags;
}

void Translator::translate_cast(const llvm::Operator& source) {
  const Element to = shape_of(source.getType()).element;
  const unsigned opcode = source.getOpcode();
  require_no_long_float(source.getType());
  require_no_long_float(source.getOperand(0)->getType());
  if ((opcode == Instruction::FPToUI || opcode == Instruction::FPToSI) && to.bits == 16) {
    const Shape from = shape_of(source.getOperand(0)->getType());
    if (converts_in_pairs(out.target(), from))
      return define_stored(source, convert_pairs(out, from, spread(source.getOperand(0)),
                                                 Sign{opcode == Instruction::FPToSI}));
  }
  define_lanes(source, 1, [&](Operands in) {
    switch (opcode) {
      case Instruction::SExt: return resize(out, in[0], to.bits, Sign::extend);
      case Instruction::FPTrunc:
      case Instruction::FPExt: return convert_float(out, in[0], to);
      case Instruction::FPToUI: return float_to_integer(out, in[0], to.bits, Sign::zero, false);
      case Instruction::FPToSI: return float_to_integer(out, in[0], to.bits, Sign::extend, false);
      case Instruction::UIToFP: return integer_to_float(out, in[0], Sign::zero, to);
      case Instruction::SIToFP: return integer_to_float(out, in[0], Sign::extend, to);
      case Instruction::AddrSpaceCast: return cast_pointer(in[0], source);
      default: return resize(out, in[0], to.bits, Sign::zero);
    }
  });
}

void Translator::translate_bit_cast(const llvm::Operator& source) {
  const llvm::Value* operand = source.getOperand(0);
  const Shape from = shape_of(operand->getType());
  const Shape to = shape_of(source.getType());
  if (from.lanes == to.lanes && from.element.type() == to.element.type()) return define_as(source, operand);
  define_stored(source, from_dwords(out, to, to_dwords(out, from, stored(operand))));
}

void Translator::translate_compare(const llvm::CmpInst& source) {
  require_no_long_float(source.getOperand(0)->getType());
  const ir::InstFlags flags = source.isFPPredicate() ? float_flags(source) : ir::InstFlags();
  define_lanes(source, 2, [&](Operands in) {
    return boolean(out, compare(out, source.getPredicate(), in[0], in[1], flags));
  });
}

void Translator::translate_select(const llvm::User& source) {
  const llvm::Value* if_true = source.getOperand(1);
  const llvm::Value* if_false = source.getOperand(2);
  if (source.getOperand(0)->getType()->isVectorTy())
    return define_lanes(source, 3, [&](Operands in) { return out.choose(in[0].value(), in[1], in[2]); });
  const Value condition = scalar(source.getOperand(0)).value();
  const bool packed = is_packed(if_true) || is_packed(if_false);
  const Parts first = packed ? stored(if_true) : spread(if_true);
  const Parts parts = out.select_parts(condition, first, packed ? stored(if_false) : spread(if_false));
  return packed ? define_stored(source, parts) : define_spread(source, parts);
}

void Translator::translate_freeze(const llvm::User& source) {
  Entry entry = find(source.getOperand(0));
  entry.parts = out.generate(entry.parts.size(), [&](unsigned i) {
    const Value part = entry.parts[i];
    return out.emit(Op::freeze, out.type_of(part), {part});
  });
  values_[&source] = entry;
}

void Translator::extract_element(const llvm::User& source) {
  const llvm::Value* vector = source.getOperand(0);
  const Shape shape = shape_of(vector->getType());
  const unsigned lanes = shape.lanes;
  if (const auto known = constant_index(source.getOperand(1)))
    return define_spread(source, *known < lanes ? lane(vector, *known).limbs : undefined(source.getType()));
  const Value index = resize(out, scalar(source.getOperand(1)), 32, Sign::zero).value();
  if (is_indexed_by_shift(shape))
    return define_spread(source, indexed_lane(out, shape, stored(vector), index).limbs);
  if (shape.packs()) return define_spread(source, extract_packed(out, shape, stored(vector), index).limbs);
  Scalar chosen = lane(vector, 0);
  for (unsigned i = 1; i < lanes; ++i) {
    const Value matches = out.compare_with(IntPredicate::eq, index, i);
    chosen = out.choose(matches, lane(vector, i), chosen);
  }
  define_spread(source, chosen.limbs);
}

void Translator::insert_element(const llvm::User& source) {
  const Shape shape = shape_of(source.getType());
  const Scalar element = scalar(source.getOperand(1));
  const std::optional<uint64_t> known = constant_index(source.getOperand(2));
  const Value index = known ? Value() : resize(out, scalar(source.getOperand(2)), 32, Sign::zero).value();
  if (!known && is_indexed_by_shift(shape))
    return define_stored(source, with_indexed_lane(out, shape, stored(source.getOperand(0)), index, element));
  if (!known && shape.packs())
    return define_stored(source, insert_packed(out, shape, stored(source.getOperand(0)), index, element));
  const Parts before = spread(source.getOperand(0));
  const std::span<Value> parts = out.allocate(before.size());
  std::ranges::copy(before, parts.begin());
  const auto set_lane = [&](unsigned lane_index, Scalar value) {
    std::ranges::copy(value.limbs, &parts[lane_index * value.limbs.size()]);
  };
  if (known) {
    if (*known < shape.lanes) set_lane(*known, element);
  } else {
    for (unsigned i = 0; i < shape.lanes; ++i)
      set_lane(i, out.choose(out.compare_with(IntPredicate::eq, index, i), element, shape.lane(before, i)));
  }
  define_spread(source, parts);
}

void Translator::shuffle(const llvm::User& source, llvm::ArrayRef<int> mask) {
  const Element element = shape_of(source.getType()).element;
  const unsigned lanes = shape_of(source.getOperand(0)->getType()).lanes;
  const std::span<Value> parts = out.allocate(mask.size() * element.limbs());
  std::ranges::fill(parts, out.undef(element.type()));
  for (size_t i = 0; i < mask.size(); ++i)
    if (mask[i] >= 0)
      std::ranges::copy(lane(source.getOperand(mask[i] / lanes), mask[i] % lanes).limbs,
                        &parts[i * element.limbs()]);
  define_spread(source, parts);
}

void Translator::insert_member(const llvm::InsertValueInst& source) {
  const Parts before = stored(source.getAggregateOperand());
  const std::span<Value> parts = out.allocate(before.size());
  std::ranges::copy(before, parts.begin());
  std::ranges::copy(stored(source.getInsertedValueOperand()),
                    parts.begin() + member_position(source.getType(), source.getIndices()));
  define_stored(source, parts);
}

}  // namespace lanewise::frontend
