#include <gtest/gtest.h>

#include <algorithm>

#include "floats.h"
#include "program.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::test {
namespace {

using namespace ir;
using enum Type;

constexpr std::array kFloats{b16, b32, b64};
constexpr std::array kFaithful{Inaccuracy::rounds_down, Inaccuracy::rounds_up};
constexpr FloatMode kFlushing{.f32_denormals = false};

std::vector<uint64_t> edge_floats(Type type) {
  const uint64_t infinity = encode(type, INFINITY);
  std::vector<uint64_t> edges{0, 1, 3, infinity - 1, infinity, encode(type, NAN)};
  for (const double number : {std::ldexp(1, least_exponent(type)), 0.5, 1.0, 1.5, 2.5, 4.0, 1023.5}) {
    for (const int offset : {-1, 0, 1}) edges.push_back(encode(type, number) + offset);
  }
  for (size_t i = 0, count = edges.size(); i < count; ++i) edges.push_back(edges[i] | sign_bit(type));
  return edges;
}

/// Every half; of wider types the edges, any bits, and numbers of moderate size.
std::vector<uint64_t> sample(Type type) {
  std::mt19937_64 random = seeded(4);
  std::vector<uint64_t> values = edge_floats(type);
  for (unsigned i = 0; i < (type == b16 ? 0x10000 : 8000); ++i) {
    values.push_back(type == b16 ? i : random() & low_bits(bits_of(type)));
    if (type == b16) continue;
    const auto digits = static_cast<int64_t>(random_integer(random, 64));
    values.push_back(encode(type, std::ldexp(digits, -static_cast<int>(random() % 70))));
  }
  return values;
}

long double host(Op op, long double a, long double b) {
  switch (op) {
    case Op::fdiv: return a / b;
    case Op::frem: return std::fmod(a, b);
    case Op::fsqrt: return std::sqrt(a);
    case Op::fround: return std::round(a);
    case Op::fexp: return std::exp(a);
    case Op::fexp2: return std::exp2(a);
    case Op::fexp10: return std::pow(10.0L, a);
    case Op::flog: return std::log(a);
    case Op::flog2: return std::log2(a);
    case Op::flog10: return std::log10(a);
    default: return a;
  }
}

/// An infinity counts as the power of two after the greatest float.
double ulps(Type type, uint64_t result, long double exact) {
  const long double got = decode(type, result);
  if (std::isnan(got) || std::isnan(exact)) return std::isnan(got) == std::isnan(exact) ? 0 : INFINITY;
  if (std::signbit(got) != std::signbit(exact) || (std::isinf(exact) && got != exact)) return INFINITY;
  const long double limit = std::ldexp(1.0L, 2 - least_exponent(type));
  exact = std::clamp(exact, -limit, limit);
  const int exponent = std::clamp(std::ilogb(exact), least_exponent(type), 1 - least_exponent(type));
  return std::ldexp(std::fabs(std::clamp(got, -limit, limit) - exact), fraction_bits(type) - exponent);
}

struct Case {
  Op op;
  Type type;
  double bound = 0;  ///< In ulps. 0 asks for the correctly rounded result, whatever native operations give.
  uint32_t tenths_of_ulp = 0;
  InstFlags flags;
  FloatMode mode;

  Payload payload() const { return tenths_of_ulp != 0 ? Accuracy{tenths_of_ulp} : Payload(); }
  Program program() const { return operation(op, type, type, payload(), flags, mode); }

  void check(Program& program, uint64_t a, uint64_t b = 0) const {
    if (testing::Test::HasFailure()) return;
    const auto seen = [&](uint64_t bits) { return mode.f32_denormals ? bits : flush(type, bits); };
    const long double exact = host(op, decode(type, seen(a)), decode(type, seen(b)));
    // Rounding a root first to long double could move it onto a midpoint between doubles.
    const bool double_root = op == Op::fsqrt && type == b64;
    const uint64_t nearest = encode(type, double_root ? std::sqrt(decode(type, a)) : exact);
    for (const Inaccuracy inaccuracy : bound == 0 ? std::span<const Inaccuracy>(kAnyInaccuracy) : kFaithful) {
      program.evaluator.inaccuracy = inaccuracy;
      const uint64_t result = seen(program(a, b));
      // A flushed result stands for any denormal.
      const bool flushed =
          !mode.f32_denormals && decode(type, result) == 0 && std::fabs(exact) < 0x1p-126 + bound * 0x1p-149;
      if (result == seen(nearest) || flushed) continue;
      ASSERT_LE(ulps(type, result, exact), std::isnan(exact) ? 0
                                           : bound == 0      ? -1
                                                             : bound)
          << info(op).name << " b" << bits_of(type) << std::hex << " of " << a << ", " << b << " gave "
          << result;
    }
  }

  void check_unary() const {
    Program tested = program();
    for (const uint64_t a : sample(type)) check(tested, a);
  }

  void check_binary() const {
    Program tested = program();
    const std::vector<uint64_t> edges = edge_floats(type);
    for (const uint64_t a : edges) {
      for (const uint64_t b : edges) check(tested, a, b);
    }
    std::mt19937_64 random = seeded(5);
    const std::vector<uint64_t> values = sample(type);
    for (unsigned i = 0; i < values.size() / 2; ++i) {
      const uint64_t a = values[random() % values.size()];
      check(tested, a, values[random() % values.size()]);
    }
  }

  void check_range(double least, double greatest) const {
    Program tested = program();
    std::mt19937_64 random = seeded(6);
    const auto next = [&] { return encode(type, least + (greatest - least) * std::ldexp(random(), -64)); };
    for (unsigned i = 0; i < 5000; ++i) {
      const uint64_t a = next();
      check(tested, a, next());
    }
  }
};

TEST(FloatDivision, OfHalvesIsCorrectlyRounded) { Case{Op::fdiv, b16}.check_binary(); }

TEST(FloatDivision, StaysWhenItMustBeCorrectlyRounded) {
  EXPECT_EQ(operation(Op::fdiv, b32, b32).all(Op::fdiv).size(), 1);
  EXPECT_EQ(operation(Op::fdiv, b32, b32, Accuracy{10}).all(Op::fdiv).size(), 1);
  EXPECT_EQ(operation(Op::fdiv, b64, b64, Accuracy{25}).all(Op::fdiv).size(), 1);
}

TEST(FloatDivision, KeepsToTheErrorAllowed) {
  Case{Op::fdiv, b16, 1, 10}.check_binary();
  for (const FloatMode mode : {FloatMode{}, kFlushing}) {
    const Case relaxed{Op::fdiv, b32, 2.5, 25, {}, mode};
    EXPECT_TRUE(relaxed.program().all(Op::fdiv).empty());
    relaxed.check_binary();
    Case{Op::fdiv, b32, 2.5, 25, Flag::reciprocal, mode}.check_range(1e-3, 1e3);
  }
  for (const Type type : kFloats) Case{Op::fdiv, type, 2.5, 0, Flag::approximate}.check_range(0.01, 100);
}

TEST(FloatDivision, OfOneIsAReciprocal) {
  for (const double one : {1, -1}) {
    Program program;
    const Value dividend = program.fn.constant(b32, encode(b32, one));
    program.parameter(b32);
    program.finish(program.emit(Op::fdiv, b32, {dividend, program.parameter(b32)}, Accuracy{10}));
    EXPECT_LE(program.cost(), 6);
    EXPECT_TRUE(program.all(Op::fdiv).empty());
    for (const uint64_t b : sample(b32)) Case{Op::fdiv, b32, 1}.check(program, encode(b32, one), b);
  }
}

TEST(FloatDivision, ByAConstantIsAProductOnlyIfThatIsAccurateEnough) {
  struct Row {
    Case division;
    double divisor;
    bool multiplies;
  };
  for (const auto& [division, divisor, multiplies] :
       {Row{{Op::fdiv, b16}, -8, true}, Row{{Op::fdiv, b16}, 0x1p15, false}, Row{{Op::fdiv, b32}, 0.25, true},
        Row{{Op::fdiv, b32}, 0x1p127, false}, Row{{Op::fdiv, b32}, 0x1p-140, false},
        Row{{Op::fdiv, b32}, 3, false}, Row{{Op::fdiv, b32}, 0, false}, Row{{Op::fdiv, b64}, 0x1p-1022, true},
        Row{{Op::fdiv, b32, 1.5, 25}, 255, true}, Row{{Op::fdiv, b16, 1.5, 25}, 7, true}}) {
    const Type type = division.type;
    Program program;
    const Value constant = program.fn.constant(type, encode(type, divisor));
    program.finish(program.emit(Op::fdiv, type, {program.parameter(type), constant}, division.payload()));
    EXPECT_EQ(program.cost() == 1 && program.all(Op::fmul).size() == 1, multiplies) << divisor;
    for (const uint64_t a : edge_floats(type)) division.check(program, a, encode(type, divisor));
  }
}

TEST(SquareRoot, IsCorrectlyRounded) {
  for (const Type type : kFloats) Case{Op::fsqrt, type}.check_unary();
  Case{.op = Op::fsqrt, .type = b32, .mode = kFlushing}.check_unary();
}

/// The hardest operands are M^2 - k for an odd M of one bit more than the format's and a tiny k.
TEST(SquareRoot, IsCorrectlyRoundedNextToMidpoints) {
  for (const Type type : {b32, b64}) {
    const Case root{Op::fsqrt, type};
    Program program = root.program();
    const unsigned bits = fraction_bits(type) + 2;
    for (int64_t k = -999; k < 1000; k += 8) {
      uint64_t m = 1;
      for (unsigned bit = 3; bit <= bits; ++bit) m += ((m * m - k) >> bit & 1) << (bit - 1);
      for (const uint64_t midpoint : {m, -m & low_bits(bits), m ^ uint64_t{1} << (bits - 1)})
        root.check(program, encode(type, static_cast<long double>(__int128_t{midpoint} * midpoint - k)));
    }
  }
}

TEST(SquareRoot, KeepsToTheErrorAllowed) {
  for (const Type type : kFloats) Case{Op::fsqrt, type, 1, 10}.check_unary();
  Case{Op::fsqrt, b32, 1, 25, {}, kFlushing}.check_unary();
}

TEST(Remainder, IsExact) {
  for (const Type type : kFloats) Case{Op::frem, type}.check_binary();
  Case{.op = Op::frem, .type = b32, .mode = kFlushing}.check_binary();
}

TEST(Round, TakesTiesAwayFromZero) {
  for (const Type type : kFloats) Case{Op::fround, type}.check_unary();
}

TEST(Transcendental, KeepsToItsError) {
  struct Row {
    Op op;
    double bound;
  };
  for (const auto [op, bound] : {Row{Op::fexp2, 1}, Row{Op::fexp, 1.3}, Row{Op::fexp10, 1.3},
                                 Row{Op::flog2, 1}, Row{Op::flog, 2}, Row{Op::flog10, 2.2}}) {
    Case{op, b16, 1}.check_unary();
    for (const FloatMode mode : {FloatMode{}, kFlushing}) {
      Case{op, b32, bound, 0, {}, mode}.check_unary();
      Case{op, b32, bound, 0, {}, mode}.check_range(-160, 160);
      Case{op, b32, 8, 0, Flag::approximate, mode}.check_range(-2, 2);
    }
  }
}

TEST(Transcendental, TakesAnglesInRadians) {
  Program sine = operation(Op::fsin, b32, b32);
  Program cosine = operation(Op::fcos, b32, b32);
  for (int eighths = -50; eighths <= 50; ++eighths) {
    const double angle = eighths / 8.0;
    EXPECT_NEAR(decode(b32, sine(encode(b32, angle))), std::sin(angle), 1e-6);
    EXPECT_NEAR(decode(b32, cosine(encode(b32, angle))), std::cos(angle), 1e-6);
  }
}

TEST(Transcendental, OfADoubleIsRefused) { EXPECT_THROW(operation(Op::flog2, b64, b64), Error); }

TEST(Conversion, BetweenHalfAndDoubleRoundsOnce) {
  Program widen = operation(Op::fconvert, b64, b16);
  Program narrow = operation(Op::fconvert, b16, b64);
  for (uint64_t half = 0; half < 0x7c00; ++half) {
    ASSERT_EQ(decode(b64, widen(half)), decode(b16, half));
    const double above = half == 0x7bff ? 0x1p16 : decode(b16, half + 1);
    const uint64_t midpoint = encode(b64, (decode(b16, half) + above) / 2);
    ASSERT_EQ(narrow(midpoint - 1), half);
    ASSERT_EQ(narrow(midpoint), half + half % 2);
    ASSERT_EQ(narrow((midpoint + 1) | sign_bit(b64)), (half + 1) | sign_bit(b16));
  }
  for (const uint64_t a : sample(b64))
    ASSERT_EQ(ulps(b16, narrow(a), decode(b16, encode(b16, decode(b64, a)))), 0);
  EXPECT_TRUE(std::isnan(decode(b16, narrow(encode(b64, INFINITY) + 1))));
}

TEST(Conversion, ToIntegersTruncatesAndSaturates) {
  for (const Type source : kFloats) {
    std::vector<uint64_t> values = sample(source);
    for (const double limit : {0x1p31, 0x1p32, 0x1p63, 0x1p64, -0x1p31, -0x1p32, -0x1p63, -0x1p64}) {
      for (const int offset : {-1, 0, 1}) values.push_back(encode(source, limit) + offset);
    }
    for (const Type type : {b32, b64}) {
      for (const Op op : {Op::float_to_signed, Op::float_to_unsigned}) {
        Program program = operation(op, type, source);
        const long double least = op == Op::float_to_signed ? -1.0L * sign_bit(type) : 0;
        for (const uint64_t a : values) {
          const long double x =
              std::clamp<long double>(decode(source, a), least, least + low_bits(bits_of(type)));
          const uint64_t expected = std::isnan(x) ? 0 : static_cast<__int128_t>(x) & low_bits(bits_of(type));
          ASSERT_EQ(program(a), expected) << info(op).name << ' ' << decode(source, a);
        }
      }
    }
  }
}

TEST(Conversion, FromIntegersIsCorrectlyRounded) {
  std::mt19937_64 random = seeded(7);
  for (const Type source : {b32, b64}) {
    const unsigned width = bits_of(source);
    std::vector<uint64_t> values = edge_integers(width);
    while (values.size() < 5000) values.push_back(random_integer(random, width));
    for (unsigned top = 0; top < width; ++top) {
      for (unsigned tie = 0; tie < top; ++tie) {
        const uint64_t value = uint64_t{1} << top | uint64_t{1} << tie;
        values.insert(values.end(), {value, value + 1, ~value & low_bits(width)});
      }
    }
    for (const Type type : kFloats) {
      Program from_unsigned = operation(Op::unsigned_to_float, type, source);
      Program from_signed = operation(Op::signed_to_float, type, source);
      for (const uint64_t a : values) {
        ASSERT_EQ(from_unsigned(a), encode(type, a)) << a;
        ASSERT_EQ(from_signed(a), encode(type, sign_extend(a, width))) << a;
      }
    }
  }
}

}  // namespace
}  // namespace lanewise::test
