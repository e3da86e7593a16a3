#include "ir/analysis/known_bits.h"

#include <gtest/gtest.h>

#include <random>

#include "ir/evaluate.h"

namespace lanewise::ir {
namespace {

/// `evaluate` is itself compared with an interpreter, through the folder, in tests/opt.
void check(Op op, Type type, std::array<Type, 3> sources,
           const std::vector<Payload>& payloads = {Payload()}) {
  std::mt19937_64 random(bits_of(type));
  unsigned informative = 0;
  for (unsigned trial = 0; trial < 3000; ++trial) {
    std::array<uint64_t, 3> values{};
    std::array<KnownBits, 3> known;
    for (size_t i = 0; i < 3; ++i) {
      const uint64_t mask = low_bits(bits_of(sources[i]));
      const uint64_t span = low_bits(random() % 65);
      values[i] = ((random() & span) ^ (random() % 4 == 0 ? mask : 0)) & mask;
      const uint64_t open = std::array<uint64_t, 4>{0, span, span & random(), ~span}[random() % 4] & mask;
      known[i] = {values[i] | open, values[i] & ~open};
    }
    const Payload payload = payloads[random() % payloads.size()];
    const std::optional<uint64_t> exact = evaluate(op, bits_of(sources[0]), values, payload);
    if (!exact) continue;
    const uint64_t value = *exact & low_bits(bits_of(type));
    const KnownBits result = known_bits(op, type, sources[0], known, payload, {});
    ASSERT_EQ(value & ~result.maybe, 0) << info(op).name << " in trial " << trial;
    ASSERT_EQ(result.one & ~value, 0) << info(op).name << " in trial " << trial;
    informative += (result.maybe ^ result.one) != low_bits(bits_of(type));
  }
  EXPECT_GT(informative, 100) << info(op).name;
}

TEST(KnownBits, HoldForEveryValueThatTheOperandsAllow) {
  using enum Type;
  using enum IntPredicate;
  for (const Type type : {b32, b64}) {
    for (const Op op : {Op::bit_and, Op::bit_or, Op::bit_xor, Op::add, Op::sub, Op::mul, Op::udiv, Op::urem,
                        Op::umin, Op::umax, Op::smin, Op::smax})
      check(op, type, {type, type});
    for (const Op op : {Op::shl, Op::lshr, Op::ashr}) check(op, type, {type, b32});
    for (const Op op : {Op::zext, Op::sext}) check(op, type, {b8});
    check(Op::icmp, b1, {type, type}, {eq, ne, ult, ule, ugt, uge, slt, sle, sgt, sge});
    check(Op::trunc, b16, {type});
  }
  for (const Op op : {Op::umul24, Op::umul_high, Op::popcount, Op::ubfe, Op::bit_select})
    check(op, b32, {b32, b32, b32});
  for (const Op op : {Op::umul_wide, Op::smul_wide}) check(op, b64, {b32, b32});
  check(Op::extract, b32, {b64}, {Index{0}, Index{1}});
  check(Op::pack16, b32, {b16, b16});
  check(Op::high16, b16, {b32});
}

}  // namespace
}  // namespace lanewise::ir
