#pragma once

#include "ir/analysis/significant_bits.h"
#include "ir/builder.h"
#include "ir/module.h"

namespace lanewise::ir {

/// Shorthand over `Builder` for passes that replace one operation with a sequence. A helper that builds
/// several instructions builds only those that selection takes, at either integer width.
class Emitter {
 public:
  Emitter(const Target& target, Builder& builder) : target_(target), builder_(builder) {}

  const Target& target() const { return target_; }
  Builder& builder() const { return builder_; }
  Function& function() const { return builder_.function(); }
  Type type_of(Value value) const { return builder_.type_of(value); }
  unsigned width_of(Value value) const { return bits_of(type_of(value)); }

  /// These three have the type of their first operand.
  Value op(Op op, Value a);
  Value op(Op op, Value a, Value b);
  Value op(Op op, Value a, Value b, Value c);
  Value convert(Op op, Type type, Value value);

  Value b32(uint32_t bits) { return builder_.b32(bits); }
  Value integer_like(Value model, uint64_t bits) { return builder_.constant(type_of(model), bits); }
  /// The number is rounded to nearest. For b16 it must be zero or normal.
  Value float_like(Value model, double number);

  Value icmp(IntPredicate predicate, Value a, Value b) { return builder_.icmp(predicate, a, b); }
  Value fcmp(FloatPredicate predicate, Value a, Value b) { return builder_.fcmp(predicate, a, b); }
  Value select(Value condition, Value a, Value b) { return builder_.select(condition, a, b); }
  Value low(Value value) { return builder_.extract(value, 0); }
  Value high(Value value) { return builder_.extract(value, 1); }
  Value pair(Value low, Value high) { return builder_.pair(low, high); }

  Value add(Value a, Value b) { return op(Op::add, a, b); }
  Value sub(Value a, Value b) { return op(Op::sub, a, b); }
  Value mul(Value a, Value b) { return op(Op::mul, a, b); }
  Value negate(Value value) { return sub(integer_like(value, 0), value); }
  Value shift(Op op, Value value, unsigned count);
  /// All ones for a negative integer, otherwise 0.
  Value sign_mask(Value value);
  /// Repeats a b32 of all ones or all zeros up to the model's width.
  Value mask_like(Value model, Value mask);
  Value negate_if(Value value, Value mask) { return sub(op(Op::bit_xor, value, mask), mask); }

  Value fmul(Value a, Value b) { return op(Op::fmul, a, b); }
  Value fmul(Value a, double b) { return fmul(a, float_like(a, b)); }
  Value fma(Value a, Value b, Value c) { return op(Op::fma, a, b, c); }
  /// c - a * b, rounded once.
  Value residual(Value a, Value b, Value c) { return fma(op(Op::fneg, a), b, c); }
  Value to_half(Value value) { return convert(Op::fconvert, Type::b16, value); }
  Value to_single(Value value) { return convert(Op::fconvert, Type::b32, value); }
  /// Multiplies by 2^exponent where the condition holds.
  Value scale_if(Value condition, Value value, int exponent);
  bool keeps_single_denormals() const { return function().float_mode.f32_denormals; }

  /// The value of a float constant. b16 infinities and NaNs give none.
  std::optional<double> float_constant(Value value) const;

  unsigned unsigned_bits(Value value) const { return significant_unsigned_bits(function(), value); }
  unsigned signed_bits(Value value) const { return significant_signed_bits(function(), value); }
  bool may_be_negative(Value value) const { return unsigned_bits(value) == width_of(value); }

  BlockId new_block() { return function().blocks.add({}); }
  /// Starts a loop of one block. `carry` adds a phi to it, and `carry_next` gives that its value on the back
  /// edge.
  void begin_loop();
  Value carry(Value initial);
  void carry_next(Value phi, Value next) { function()[phi].operands()[1] = next; }
  /// Goes on in a new block after the loop.
  void repeat_while(Value condition);

 private:
  const Target& target_;
  Builder& builder_;
};

/// A b32 or b64 as the first active lane has it.
Value from_first_lane(Builder& build, Value value);

}  // namespace lanewise::ir
