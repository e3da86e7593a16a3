#include "ir/analysis/significant_bits.h"

#include <algorithm>
#include <bit>

#include "support/bits.h"
#include "target/model/launch.h"

namespace lanewise::ir {
namespace {

/// An arbitrary bound on the levels of operands that are read. It keeps a query to 15 instructions.
constexpr unsigned kSearchDepth = 3;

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
    case Op::work_item_id: return model::kWorkItemIdBits;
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

unsigned significant_unsigned_bits(const Function& fn, Value value) {
  return count_unsigned_bits(fn, value, kSearchDepth);
}

unsigned significant_signed_bits(const Function& fn, Value value) {
  return count_signed_bits(fn, value, kSearchDepth);
}

}  // namespace lanewise::ir
