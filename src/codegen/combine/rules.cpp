#include "codegen/combine/rules.h"

#include <bit>
#include <numeric>
#include <type_traits>

namespace lanewise::codegen {
namespace {

using enum isa::Op;
using Kind = PatternNode::Kind;

constexpr Pattern leaf(Kind kind, uint32_t number) { return {{{{.kind = kind, .number = number}}}, 1}; }
constexpr Pattern number(uint32_t bits) { return leaf(Kind::constant, bits); }

constexpr Pattern neg(Pattern pattern) {
  pattern.nodes[0].neg = true;
  return pattern;
}

template <typename... Patterns>
constexpr Pattern inst(isa::Op op, const Patterns&... operands) {
  Pattern tree{{{{.kind = Kind::instruction, .op = op}}}, 1};
  for (const Pattern& operand : {operands...}) {
    for (unsigned i = 0; i < operand.size; ++i) tree.nodes[tree.size++] = operand.nodes[i];
  }
  return tree;
}

constexpr Pattern kA = leaf(Kind::variable, 0);
constexpr Pattern kB = leaf(Kind::variable, 1);
constexpr Pattern kC = leaf(Kind::variable, 2);

/// outer(inner(a, b), c) becomes fused(a, b, c).
constexpr Rule chain(isa::Op outer, isa::Op inner, isa::Op fused) {
  return {inst(outer, inst(inner, kA, kB), kC), inst(fused, kA, kB, kC)};
}

constexpr Rule contraction(const Pattern& match, const Pattern& emit) {
  return {match, emit, Needs::contraction};
}

/// v_mad_f32 rounds its product, and always flushes denormals.
constexpr Rule unfused(const Pattern& match, const Pattern& emit) {
  return {match, emit, Needs::flushed_f32};
}

template <typename T>
bool ascend(uint32_t low, uint32_t high) {
  return std::bit_cast<T>(low) <= std::bit_cast<T>(high);
}

/// A clamp, min(max(a, low), high), becomes a median if the constant limits are in order.
template <typename T>
constexpr Rule min_of_max(isa::Op min, isa::Op max, isa::Op median) {
  return {inst(min, inst(max, kA, kB), kC), inst(median, kA, kB, kC), Needs::nothing, ascend<T>};
}

/// Likewise max(min(a, high), low). That gives `high` for a NaN, where the median gives `low`.
template <typename T>
constexpr Rule max_of_min(isa::Op min, isa::Op max, isa::Op median) {
  return {inst(max, inst(min, kA, kC), kB), inst(median, kA, kB, kC),
          std::is_floating_point_v<T> ? Needs::no_nans : Needs::nothing, ascend<T>};
}

constexpr Rule wide_shift_add(uint32_t count, bool is_first) {
  const Pattern shifted = inst(v_lshlrev_b64, number(count), kA);
  return {inst(v_lshl_add_u64, is_first ? shifted : kB, number(0), is_first ? kB : shifted),
          inst(v_lshl_add_u64, kA, number(count), kB)};
}

constexpr Rule scalar_shift_add(uint32_t count, isa::Op fused) {
  return {inst(s_add_i32, inst(s_lshl_b32, kA, number(count)), kB), inst(fused, kA, kB)};
}

// Rules with one root stand together. Vector shifts take their count first.
// clang-format off
constexpr Rule kRules[] = {
    {inst(v_add_nc_u32, inst(v_lshlrev_b32, kB, kA), kC), inst(v_lshl_add_u32, kA, kB, kC)},
    chain(v_add_nc_u32, v_mul_u32_u24, v_mad_u32_u24),
    chain(v_add_nc_u32, v_mul_i32_i24, v_mad_i32_i24),
    chain(v_add_nc_u32, v_add_nc_u32, v_add3_u32),
    chain(v_add_nc_u32, v_xor_b32, v_xad_u32),
    {inst(v_add_nc_u32, inst(v_bcnt_u32_b32, kA, number(0)), kB), inst(v_bcnt_u32_b32, kA, kB)},

    {inst(v_lshlrev_b32, kC, inst(v_add_nc_u32, kA, kB)), inst(v_add_lshl_u32, kA, kB, kC)},

    {inst(v_or_b32, inst(v_and_b32, kA, kB), inst(v_bfi_b32, kA, number(0), kC)), inst(v_bfi_b32, kA, kB, kC)},
    {inst(v_or_b32, inst(v_lshlrev_b32, kB, kA), kC), inst(v_lshl_or_b32, kA, kB, kC)},
    chain(v_or_b32, v_and_b32, v_and_or_b32),
    chain(v_or_b32, v_or_b32, v_or3_b32),
    {inst(v_or_b32, inst(v_not_b32, kA), kB), inst(v_bfi_b32, kA, kB, number(UINT32_MAX))},

    {inst(v_and_b32, inst(v_not_b32, kA), kB), inst(v_bfi_b32, kA, number(0), kB)},

    {inst(v_xor_b32, inst(v_and_b32, inst(v_xor_b32, kB, kC), kA), kC), inst(v_bfi_b32, kA, kB, kC)},
    chain(v_xor_b32, v_xor_b32, v_xor3_b32),
    {inst(v_xor_b32, inst(v_not_b32, kA), kB), inst(v_xnor_b32, kA, kB)},

    {inst(v_not_b32, inst(v_xor_b32, kA, kB)), inst(v_xnor_b32, kA, kB)},

    wide_shift_add(1, true), wide_shift_add(2, true), wide_shift_add(3, true), wide_shift_add(4, true),
    wide_shift_add(1, false), wide_shift_add(2, false), wide_shift_add(3, false), wide_shift_add(4, false),

    chain(v_add_nc_u16, v_mul_lo_u16, v_mad_u16),
    chain(v_pk_add_u16, v_pk_mul_lo_u16, v_pk_mad_u16),

    min_of_max<uint32_t>(v_min_u32, v_max_u32, v_med3_u32),
    chain(v_min_u32, v_min_u32, v_min3_u32), chain(v_min_u32, v_max_u32, v_maxmin_u32),
    max_of_min<uint32_t>(v_min_u32, v_max_u32, v_med3_u32),
    chain(v_max_u32, v_max_u32, v_max3_u32), chain(v_max_u32, v_min_u32, v_minmax_u32),
    min_of_max<int32_t>(v_min_i32, v_max_i32, v_med3_i32),
    chain(v_min_i32, v_min_i32, v_min3_i32), chain(v_min_i32, v_max_i32, v_maxmin_i32),
    max_of_min<int32_t>(v_min_i32, v_max_i32, v_med3_i32),
    chain(v_max_i32, v_max_i32, v_max3_i32), chain(v_max_i32, v_min_i32, v_minmax_i32),
    min_of_max<float>(v_min_f32, v_max_f32, v_med3_f32),
    chain(v_min_f32, v_min_f32, v_min3_f32), chain(v_min_f32, v_max_f32, v_maxmin_f32),
    max_of_min<float>(v_min_f32, v_max_f32, v_med3_f32),
    chain(v_max_f32, v_max_f32, v_max3_f32), chain(v_max_f32, v_min_f32, v_minmax_f32),
    chain(v_min_f16, v_min_f16, v_min3_f16), chain(v_min_f16, v_max_f16, v_maxmin_f16),
    chain(v_max_f16, v_max_f16, v_max3_f16), chain(v_max_f16, v_min_f16, v_minmax_f16),
    chain(v_min_u16, v_min_u16, v_min3_u16), chain(v_max_u16, v_max_u16, v_max3_u16),
    chain(v_min_i16, v_min_i16, v_min3_i16), chain(v_max_i16, v_max_i16, v_max3_i16),

    unfused(inst(v_add_f32, inst(v_mul_f32, kA, kB), kC), inst(v_mad_f32, kA, kB, kC)),
    contraction(inst(v_add_f32, inst(v_mul_f32, kA, kB), kC), inst(v_fma_f32, kA, kB, kC)),
    contraction(inst(v_add_f32, neg(inst(v_mul_f32, kA, kB)), kC), inst(v_fma_f32, neg(kA), kB, kC)),
    unfused(inst(v_sub_f32, inst(v_mul_f32, kA, kB), kC), inst(v_mad_f32, kA, kB, neg(kC))),
    unfused(inst(v_sub_f32, kC, inst(v_mul_f32, kA, kB)), inst(v_mad_f32, neg(kA), kB, kC)),
    contraction(inst(v_sub_f32, inst(v_mul_f32, kA, kB), kC), inst(v_fma_f32, kA, kB, neg(kC))),
    contraction(inst(v_sub_f32, kC, inst(v_mul_f32, kA, kB)), inst(v_fma_f32, neg(kA), kB, kC)),
    contraction(inst(v_add_f16, inst(v_mul_f16, kA, kB), kC), inst(v_fma_f16, kA, kB, kC)),
    contraction(inst(v_sub_f16, inst(v_mul_f16, kA, kB), kC), inst(v_fma_f16, kA, kB, neg(kC))),
    contraction(inst(v_sub_f16, kC, inst(v_mul_f16, kA, kB)), inst(v_fma_f16, neg(kA), kB, kC)),
    contraction(inst(v_add_f64, inst(v_mul_f64, kA, kB), kC), inst(v_fma_f64, kA, kB, kC)),
    contraction(inst(v_add_f64, neg(inst(v_mul_f64, kA, kB)), kC), inst(v_fma_f64, neg(kA), kB, kC)),
    contraction(inst(v_pk_add_f16, inst(v_pk_mul_f16, kA, kB), kC), inst(v_pk_fma_f16, kA, kB, kC)),
    contraction(inst(v_pk_add_f16, neg(inst(v_pk_mul_f16, kA, kB)), kC), inst(v_pk_fma_f16, neg(kA), kB, kC)),
    contraction(inst(v_pk_add_f32, inst(v_pk_mul_f32, kA, kB), kC), inst(v_pk_fma_f32, kA, kB, kC)),
    contraction(inst(v_pk_add_f32, neg(inst(v_pk_mul_f32, kA, kB)), kC), inst(v_pk_fma_f32, neg(kA), kB, kC)),

    scalar_shift_add(1, s_lshl1_add_u32), scalar_shift_add(2, s_lshl2_add_u32),
    scalar_shift_add(3, s_lshl3_add_u32), scalar_shift_add(4, s_lshl4_add_u32),
    {inst(s_and_b32, inst(s_not_b32, kB), kA), inst(s_and_not1_b32, kA, kB)},
    {inst(s_or_b32, inst(s_not_b32, kB), kA), inst(s_or_not1_b32, kA, kB)},
    {inst(s_xor_b32, inst(s_not_b32, kB), kA), inst(s_xnor_b32, kA, kB)},
    {inst(s_not_b32, inst(s_and_b32, kA, kB)), inst(s_nand_b32, kA, kB)},
    {inst(s_not_b32, inst(s_or_b32, kA, kB)), inst(s_nor_b32, kA, kB)},
    {inst(s_not_b32, inst(s_xor_b32, kA, kB)), inst(s_xnor_b32, kA, kB)},
};
// clang-format on

struct Range {
  uint16_t first = 0;
  uint16_t count = 0;
};

constexpr auto kByRoot = [] {
  std::array<Range, static_cast<size_t>(count) + 1> by_root{};
  for (size_t i = 0; i < std::size(kRules); ++i) {
    Range& range = by_root[static_cast<size_t>(kRules[i].match.nodes[0].op)];
    if (range.count == 0) range.first = i;
    range.count = i + 1 - range.first;
  }
  return by_root;
}();
static_assert(std::transform_reduce(kByRoot.begin(), kByRoot.end(), size_t{0}, std::plus(),
                                    [](Range range) { return range.count; }) == std::size(kRules),
              "rules with the same outermost instruction must stand together");

}  // namespace

std::span<const Rule> all_rules() { return kRules; }

std::span<const Rule> rules_for(isa::Op root) {
  const Range range = kByRoot[static_cast<size_t>(root)];
  return std::span(kRules).subspan(range.first, range.count);
}

}  // namespace lanewise::codegen
