#include "ir/transform/emitter.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/cfg.h"

namespace lanewise::ir {

namespace {

uint64_t half_bits(double number) {
  const uint64_t sign = std::signbit(number) ? 0x8000 : 0;
  if (number == 0) return sign;
  int exponent = 0;
  const double mantissa = std::frexp(std::fabs(number), &exponent);
  // The mantissa's leading one, and any carry out of its rounding, add to the exponent field.
  return sign | (((exponent + 13) << 10) + std::lrint(mantissa * 2048));
}

std::optional<double> half_value(uint64_t bits) {
  const int exponent = (bits >> 10) & 31;
  if (exponent == 31) return std::nullopt;
  const double magnitude = std::ldexp((bits & 1023) + (exponent != 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

}  // namespace

Value Emitter::op(Op op, Value a) { return builder_.op(op, {a}); }
Value Emitter::op(Op op, Value a, Value b) { return builder_.op(op, {a, b}); }
Value Emitter::op(Op op, Value a, Value b, Value c) { return builder_.op(op, {a, b, c}); }
Value Emitter::convert(Op op, Type type, Value value) { return builder_.emit(op, type, {value}); }

Value Emitter::float_like(Value model, double number) {
  if (type_of(model) == Type::b64) return integer_like(model, std::bit_cast<uint64_t>(number));
  if (type_of(model) == Type::b32) return b32(std::bit_cast<uint32_t>(static_cast<float>(number)));
  return integer_like(model, half_bits(number));
}

std::optional<double> Emitter::float_constant(Value value) const {
  const auto bits = function().constant_bits(value);
  if (!bits) return std::nullopt;
  if (type_of(value) == Type::b64) return std::bit_cast<double>(*bits);
  if (type_of(value) == Type::b32) return std::bit_cast<float>(static_cast<uint32_t>(*bits));
  return half_value(*bits);
}

Value Emitter::shift(Op op, Value value, unsigned count) {
  return count == 0 ? value : this->op(op, value, b32(count));
}

Value Emitter::sign_mask(Value value) {
  return mask_like(value, shift(Op::ashr, type_of(value) == Type::b64 ? high(value) : value, 31));
}

Value Emitter::mask_like(Value model, Value mask) {
  return type_of(model) == Type::b64 ? pair(mask, mask) : mask;
}

Value Emitter::scale_if(Value condition, Value value, int exponent) {
  return op(Op::fldexp, value, select(condition, b32(exponent), b32(0)));
}

void Emitter::begin_loop() {
  const BlockId loop = new_block();
  builder_.jump(loop);
  builder_.move_to(loop);
}

Value Emitter::carry(Value initial) {
  return add_phi(function(), builder_.block(), type_of(initial), std::array{initial, initial});
}

void Emitter::repeat_while(Value condition) {
  const BlockId exit = new_block();
  builder_.branch(condition, builder_.block(), exit);
  builder_.move_to(exit);
}

Value from_first_lane(Builder& build, Value value) {
  if (build.type_of(value) == Type::b32) return build.op(Op::read_first_lane, {value});
  const Value low = build.op(Op::read_first_lane, {build.extract(value, 0)});
  return build.pair(low, build.op(Op::read_first_lane, {build.extract(value, 1)}));
}

}  // namespace lanewise::ir
