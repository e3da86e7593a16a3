#include "legalize/expand/expand_emitter.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/cfg.h"
#include "support/bits.h"

namespace lanewise::legalize {

using namespace ir;

namespace {

constexpr unsigned kSearchDepth = 3;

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

/// The last operand modulo `modulus`, as shifts and bit fields read it.
std::optional<unsigned> constant_count(const Function& fn, const Inst& inst, unsigned modulus) {
  const auto bits = fn.constant_bits(inst.operands().back());
  return bits ? std::optional<unsigned>(*bits % modulus) : std::nullopt;
}

unsigned count_unsigned_bits(const Function& fn, Value value, unsigned depth) {
  const Inst& inst = fn[value];
  const unsigned width = bits_of(inst.type);
  const auto of = [&](unsigned index) {
    const Value operand = inst.operand(index);
    return depth == 0 ? bits_of(fn[operand].type) : count_unsigned_bits(fn, operand, depth - 1);
  };
  switch (inst.op) {
    case Op::constant: return std::bit_width(inst.bits());
    case Op::work_item_id: return 10;
    case Op::zext: return of(0);
    case Op::trunc: return std::min(of(0), width);
    case Op::tuple: return fn.constant_bits(inst.operand(1)) == 0 ? of(0) : width;
    case Op::bit_and:
    case Op::umin: return std::min(of(0), of(1));
    case Op::bit_or:
    case Op::bit_xor:
    case Op::umax: return std::max(of(0), of(1));
    case Op::select: return std::max(of(1), of(2));
    case Op::add: return std::min(std::max(of(0), of(1)) + 1, width);
    case Op::mul:
    case Op::umul24:
    case Op::umul_wide: return std::min(of(0) + of(1), width);
    case Op::umul_high: return std::max(of(0) + of(1), width) - width;
    case Op::shl: return std::min(of(0) + constant_count(fn, inst, width).value_or(width), width);
    case Op::lshr: {
      const unsigned count = constant_count(fn, inst, width).value_or(0);
      return std::max(of(0), count) - count;
    }
    case Op::ubfe: return constant_count(fn, inst, 32).value_or(31);
    default: return width;
  }
}

unsigned count_signed_bits(const Function& fn, Value value, unsigned depth) {
  const Inst& inst = fn[value];
  const unsigned width = bits_of(inst.type);
  const auto of_first = [&] {
    const Value operand = inst.operand(0);
    return depth == 0 ? bits_of(fn[operand].type) : count_signed_bits(fn, operand, depth - 1);
  };
  switch (inst.op) {
    case Op::constant: {
      const int64_t number = sign_extend(inst.bits(), width);
      return std::bit_width(static_cast<uint64_t>(number < 0 ? ~number : number)) + 1;
    }
    case Op::sext: return of_first();
    case Op::shl: return std::min(of_first() + constant_count(fn, inst, width).value_or(width), width);
    case Op::ashr: {
      const unsigned count = constant_count(fn, inst, width).value_or(0);
      return std::max(of_first(), count + 1) - count;
    }
    case Op::sbfe: return std::max(constant_count(fn, inst, 32).value_or(31), 1U);
    default: return std::min(count_unsigned_bits(fn, value, depth) + 1, width);
  }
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

unsigned Emitter::unsigned_bits(Value value) const {
  return count_unsigned_bits(function(), value, kSearchDepth);
}

unsigned Emitter::signed_bits(Value value) const {
  return count_signed_bits(function(), value, kSearchDepth);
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

}  // namespace lanewise::legalize
