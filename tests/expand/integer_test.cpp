#include <gtest/gtest.h>

#include <algorithm>

#include "program.h"
#include "support/bits.h"

namespace lanewise::test {
namespace {

using namespace ir;
using enum Type;

constexpr std::array kDivisions{Op::udiv, Op::urem, Op::sdiv, Op::srem};

bool is_signed(Op op) { return op == Op::sdiv || op == Op::srem; }

uint64_t host(Op op, unsigned width, uint64_t a, uint64_t b) {
  const __int128_t x = sign_extend(a, width);
  const __int128_t y = sign_extend(b, width);
  switch (op) {
    case Op::udiv: return a / b;
    case Op::urem: return a % b;
    case Op::sdiv: return x / y;
    case Op::srem: return x % y;
    case Op::umul_high: return (__uint128_t{a} * b) >> 64;
    case Op::smul_high: return (x * y) >> 64;
    case Op::umin: return std::min(a, b);
    case Op::umax: return std::max(a, b);
    case Op::smin: return std::min(x, y);
    case Op::smax: return std::max(x, y);
    case Op::abs: return x < 0 ? -x : x;
    case Op::uadd_sat: return a + std::min(b, ~a);
    case Op::usub_sat: return a > b ? a - b : 0;
    default: return std::clamp<__int128_t>(op == Op::sadd_sat ? x + y : x - y, INT64_MIN, INT64_MAX);
  }
}

/// A division whose operands visibly fit in so many bits, and the check of its result.
class Division {
 public:
  Division(Op op, Type type, unsigned dividend_bits, unsigned divisor_bits, uint64_t constant = 0,
           InstFlags flags = {})
      : op_(op), width_(bits_of(type)), dividend_bits_(dividend_bits), divisor_bits_(divisor_bits) {
    const Value a = program.parameter(type);
    const Value b = program.parameter(type);
    const Value divisor = constant != 0 ? program.fn.constant(type, constant) : narrow(b, divisor_bits);
    program.finish(program.emit(op, type, {narrow(a, dividend_bits), divisor}, {}, flags));
  }

  void check(uint64_t a, uint64_t b) {
    a = narrow(a, dividend_bits_);
    b = narrow(b, divisor_bits_);
    if (b == 0 || testing::Test::HasFailure()) return;
    for (const Inaccuracy inaccuracy : kAnyInaccuracy) {
      program.evaluator.inaccuracy = inaccuracy;
      ASSERT_EQ(program(a, b), host(op_, width_, a, b) & low_bits(width_))
          << info(op_).name << " b" << width_ << " of " << a << " and " << b;
    }
  }

  /// The hard dividends are those on either side of a large multiple.
  void check_around(uint64_t a, uint64_t b) {
    a = narrow(a, dividend_bits_);
    b = narrow(b, divisor_bits_);
    if (b == 0) return;
    const uint64_t multiple = a - host(is_signed(op_) ? Op::srem : Op::urem, width_, a, b);
    for (const uint64_t dividend : {a, multiple - 1, multiple, multiple + 1}) check(dividend, b);
  }

  void check_extremes(uint64_t b) {
    const uint64_t half = uint64_t{1} << (dividend_bits_ - 1);
    for (const uint64_t a : {uint64_t{0}, half - 1, half, UINT64_MAX}) check_around(a, b);
  }

  Program program;

 private:
  Value narrow(Value value, unsigned bits) {
    if (bits == width_) return value;
    const Value count = program.fn.constant(b32, width_ - bits);
    const Type type = type_of_bits(width_);
    const Value raised = program.emit(Op::shl, type, {value, count});
    return program.emit(is_signed(op_) ? Op::ashr : Op::lshr, type, {raised, count});
  }

  uint64_t narrow(uint64_t value, unsigned bits) const {
    return (is_signed(op_) ? sign_extend(value, bits) : value & low_bits(bits)) & low_bits(width_);
  }

  Op op_;
  unsigned width_;
  unsigned dividend_bits_;
  unsigned divisor_bits_;
};

struct Shape {
  Type type;
  unsigned dividend_bits;
  unsigned divisor_bits;
};

constexpr Shape kShapes[] = {{b32, 32, 32}, {b32, 31, 32}, {b32, 24, 24}, {b32, 23, 32}, {b32, 20, 32},
                             {b32, 16, 16}, {b32, 8, 8},   {b64, 64, 64}, {b64, 63, 64}, {b64, 64, 32},
                             {b64, 33, 33}, {b64, 32, 32}, {b64, 16, 32}};

TEST(Division, IsExact) {
  std::mt19937_64 random = seeded(1);
  for (const Shape shape : kShapes) {
    for (const Op op : kDivisions) {
      Division division(op, shape.type, shape.dividend_bits, shape.divisor_bits);
      for (const uint64_t divisor : edge_integers(shape.divisor_bits)) division.check_extremes(divisor);
      for (unsigned i = 0; i < 1000; ++i) {
        const uint64_t dividend = random_integer(random, shape.dividend_bits);
        division.check_around(dividend, random_integer(random, shape.divisor_bits));
      }
    }
  }
}

TEST(Division, IsExactFor24BitOperands) {
  Division division(Op::udiv, b32, 24, 24);
  EXPECT_EQ(division.program(0xe3170d, 0xc32), 4766);
}

TEST(Division, TakesOneOperandThatIsNeverNegative) {
  for (const Op op : {Op::sdiv, Op::srem}) {
    for (const unsigned positive : {0, 1}) {
      Program program;
      Value operands[] = {program.parameter(b32), program.parameter(b32)};
      operands[positive] = program.emit(Op::lshr, b32, {operands[positive], program.fn.constant(b32, 1)});
      program.finish(program.emit(op, b32, {operands[0], operands[1]}));
      uint64_t values[] = {0x80000123, 0xfffffff9};
      const uint64_t result = program(values[0], values[1]);
      values[positive] >>= 1;
      EXPECT_EQ(result, host(op, 32, values[0], values[1]) & UINT32_MAX);
    }
  }
}

TEST(Division, ByAConstantIsExactAndUsesNoFloats) {
  std::mt19937_64 random = seeded(2);
  for (const Shape shape : kShapes) {
    const unsigned width = bits_of(shape.type);
    std::vector<uint64_t> divisors = edge_integers(width);
    for (uint64_t i = 1; i < 60; ++i) divisors.insert(divisors.end(), {i, random_integer(random, width)});
    std::erase(divisors, 0);
    for (const uint64_t divisor : divisors) {
      for (const Op op : kDivisions) {
        Division division(op, shape.type, shape.dividend_bits, width, divisor);
        ASSERT_TRUE(division.program.all(Op::native_rcp).empty());
        division.check_extremes(divisor);
        division.check_around(random(), divisor);
      }
    }
  }
}

TEST(Division, ThatLeavesNoRemainderIsAShiftAndAProduct) {
  for (const Type type : {b32, b64}) {
    for (const int64_t divisor : {1, 3, 12, 64, 1000, -1, -24}) {
      const unsigned width = bits_of(type);
      Division division(divisor < 0 ? Op::sdiv : Op::udiv, type, width, width, divisor, Flag::exact);
      EXPECT_LE(division.program.cost(), 2);
      for (const int64_t quotient : {0, 1, 77, 2000000}) division.check(quotient * divisor, divisor);
    }
  }
}

TEST(Division, IsShort) {
  EXPECT_LE(operation(Op::udiv, b32, b32).cost(), 19);
  EXPECT_LE(operation(Op::urem, b32, b32).cost(), 15);
  EXPECT_LE(operation(Op::sdiv, b32, b32).cost(), 20);
  EXPECT_LE(operation(Op::udiv, b64, b64).cost(), 65);
}

TEST(WideInteger, MatchesTheHost) {
  std::mt19937_64 random = seeded(3);
  std::vector<uint64_t> values{0, 1, UINT64_MAX, INT64_MAX, uint64_t{INT64_MAX} + 1, UINT32_MAX};
  while (values.size() < 60) values.push_back(random_integer(random, 64));
  for (const Op op : {Op::umul_high, Op::smul_high, Op::umin, Op::umax, Op::smin, Op::smax, Op::abs,
                      Op::uadd_sat, Op::usub_sat, Op::sadd_sat, Op::ssub_sat}) {
    Program program = operation(op, b64, b64);
    for (const uint64_t a : values) {
      for (const uint64_t b : values)
        ASSERT_EQ(program(a, b), host(op, 64, a, b)) << info(op).name << ' ' << a << ' ' << b;
    }
  }
}

TEST(WideInteger, FunnelsModulo64) {
  constexpr uint64_t kHigh = 0x0123456789abcdef;
  constexpr uint64_t kLow = 0xf1e2d3c4b5a69788;
  Program program;
  program.finish(program.emit(Op::funnel_right, b64,
                              {program.parameter(b64), program.parameter(b64), program.parameter(b32)}));
  for (unsigned count = 0; count < 130; ++count) {
    const uint64_t expected = (__uint128_t{kHigh} << 64 | kLow) >> (count % 64);
    EXPECT_EQ(program(kHigh, kLow, count), expected) << count;
  }
}

}  // namespace
}  // namespace lanewise::test
