// Vector integer instructions.

#include "emulator/bit_functions.h"
#include "emulator/lanes.h"

namespace lanewise::emulator {
namespace {

using std::max;
using std::min;

LW_INLINE u32 look_up_bits(unsigned table, u32 a, u32 b, u32 c) {
  const auto choose = [](u32 which, u32 if_set, u32 if_clear) {
    return (which & if_set) | (~which & if_clear);
  };
  const auto by_c = [&](unsigned row) { return choose(c, -(table >> (row + 1) & 1), -(table >> row & 1)); };
  return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

/// Rows for 16 and 32 bits, signed and unsigned, named without their type.
template <typename T>
constexpr std::array kArithmeticRows{
    compare_row<T>(),
    lane_row("v_add_nc", [](Lane& lane, T a, T b) { return lane.fit<T>(i64{a} + b); }),
    lane_row("v_sub_nc", [](Lane& lane, T a, T b) { return lane.fit<T>(i64{a} - b); }),
    lane_row("v_min", [](T a, T b) { return min(a, b); }),
    lane_row("v_max", [](T a, T b) { return max(a, b); }),
    lane_row("v_min3", [](T a, T b, T c) { return min(min(a, b), c); }),
    lane_row("v_max3", [](T a, T b, T c) { return max(max(a, b), c); }),
    lane_row("v_med3", [](T a, T b, T c) { return max(min(a, b), min(max(a, b), c)); }),
    lane_row("v_minmax", [](T a, T b, T c) { return max(min(a, b), c); }),
    lane_row("v_maxmin", [](T a, T b, T c) { return min(max(a, b), c); }),
};

template <typename T>
constexpr std::array kBitwiseRows{
    lane_row("v_mov", [](T a) { return a; }),
    lane_row("v_cndmask", [](T a, T b, bool second) { return second ? b : a; }),
    lane_row("v_not", [](T a) -> T { return ~a; }),
    lane_row("v_and", [](T a, T b) -> T { return a & b; }),
    lane_row("v_or", [](T a, T b) -> T { return a | b; }),
    lane_row("v_xor", [](T a, T b) -> T { return a ^ b; }),
    lane_row("v_bitop3", [](Lane& lane, T a, T b, T c) -> T { return look_up_bits(lane.selector, a, b, c); }),
    lane_row("v_lshlrev", [](T count, T a) -> T { return a << shift_count<T>(count); }),
    lane_row("v_lshrrev", [](T count, T a) -> T { return a >> shift_count<T>(count); }),
};

i64 signed24(u32 value) { return sign_extend(value, 24); }
i64 unsigned24(u32 value) { return value & 0xffffff; }

u32 with_carry(Lane& lane, i64 exact) {
  lane.flag = exact != static_cast<u32>(exact);
  return lane.fit<u32>(exact);
}

/// The flag is bit 64 of the exact sum.
template <typename T>
T multiply_add_wide(Lane& lane, T product, T addend) {
  const auto sum = static_cast<T>(to_bits(product) + to_bits(addend));
  const bool overflows = std::is_signed_v<T> ? ((sum ^ product) & (sum ^ addend)) >> 63 != 0 : sum < addend;
  const bool negative = std::is_signed_v<T> && (overflows ? addend : sum) >> 63 != 0;
  lane.flag = std::is_signed_v<T> ? negative : overflows;
  if (!lane.clamp || !overflows) return sum;
  return negative ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
}

LW_INLINE u32 select_byte(u32 high, u32 low, u32 selector) {
  if (selector < 8) return ((selector & 4) != 0 ? high : low) >> 8 * (selector & 3) & 0xff;
  if (selector >= 12) return selector == 12 ? 0 : 0xff;
  // The sign of one of the four halves.
  return -(((selector & 2) != 0 ? high : low) >> (16 * (selector & 1) + 15) & 1) & 0xff;
}

LW_INLINE u32 permute_bytes(u32 high, u32 low, u32 selectors) {
  u32 result = 0;
#pragma GCC unroll 4
  for (unsigned shift = 0; shift < 32; shift += 8)
    result |= select_byte(high, low, selectors >> shift & 0xff) << shift;
  return result;
}

u32 average_bytes(u32 a, u32 b, u32 round_up) {
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    result |= ((a >> shift & 0xff) + (b >> shift & 0xff) + (round_up >> shift & 1)) / 2 << shift;
  }
  return result;
}

/// The sum of absolute differences of elements; a masked one skips those that are zero in `b`.
i64 sum_differences(u32 a, u32 b, unsigned width, bool masked = false) {
  i64 sum = 0;
  for (unsigned shift = 0; shift < 32; shift += width) {
    const i64 x = bit_field(a, shift, width), y = bit_field(b, shift, width);
    if (!masked || y != 0) sum += std::abs(x - y);
  }
  return sum;
}

u64 quad_differences(const Lane& lane, u64 a, u32 b, u64 sums, bool masked) {
  u64 result = 0;
  for (unsigned n = 0; n < 4; ++n) {
    const i64 sum = sum_differences(a >> (8 * n), b, 8, masked) + static_cast<u16>(sums >> (16 * n));
    result |= u64{lane.fit<u16>(sum)} << (16 * n);
  }
  return result;
}

template <typename T>
u32 saturate(i64 value) {
  return to_bits(Lane{.clamp = true}.fit<T>(value));
}

template <typename T>
u16 pack_bytes(i32 low, i32 high) {
  return saturate<T>(low) | saturate<T>(high) << 8;
}

constexpr Quirks kCarry = Quirk::sets_flag;

// clang-format off
constexpr std::array kRows{
    lane_row("v_subrev_nc_u32", [](Lane& lane, u32 a, u32 b) { return lane.fit<u32>(i64{b} - a); }),
    lane_row("v_subrev_nc_u16", [](Lane& lane, u16 a, u16 b) { return lane.fit<u16>(i64{b} - a); }),
    lane_row("v_add_co_u32", [](Lane& lane, u32 a, u32 b) { return with_carry(lane, i64{a} + b); }, kCarry),
    lane_row("v_sub_co_u32", [](Lane& lane, u32 a, u32 b) { return with_carry(lane, i64{a} - b); }, kCarry),
    lane_row("v_subrev_co_u32", [](Lane& lane, u32 a, u32 b) { return with_carry(lane, i64{b} - a); }, kCarry),
    lane_row("v_add_co_ci_u32",
             [](Lane& lane, u32 a, u32 b, bool c) { return with_carry(lane, i64{a} + b + c); }, kCarry),
    lane_row("v_sub_co_ci_u32",
             [](Lane& lane, u32 a, u32 b, bool c) { return with_carry(lane, i64{a} - b - c); }, kCarry),
    lane_row("v_subrev_co_ci_u32",
             [](Lane& lane, u32 a, u32 b, bool c) { return with_carry(lane, i64{b} - a - c); }, kCarry),

    lane_row("v_mul_lo_u16", [](u16 a, u16 b) -> u16 { return u32{a} * b; }),
    lane_row("v_mul_lo_u32", [](u32 a, u32 b) { return a * b; }),
    lane_row("v_mul_hi_u32", [](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; }),
    lane_row("v_mul_hi_i32", [](i32 a, i32 b) -> i32 { return i64{a} * b >> 32; }),
    lane_row("v_mul_i32_i24", [](Lane& lane, u32 a, u32 b) { return lane.fit<i32>(signed24(a) * signed24(b)); }),
    lane_row("v_mul_u32_u24",
             [](Lane& lane, u32 a, u32 b) { return lane.fit<u32>(unsigned24(a) * unsigned24(b)); }),
    lane_row("v_mul_hi_i32_i24", [](u32 a, u32 b) -> i32 { return signed24(a) * signed24(b) >> 32; }),
    lane_row("v_mul_hi_u32_u24", [](u32 a, u32 b) -> u32 { return unsigned24(a) * unsigned24(b) >> 32; }),
    lane_row("v_mad_i32_i24",
             [](Lane& lane, u32 a, u32 b, i32 c) { return lane.fit<i32>(signed24(a) * signed24(b) + c); }),
    lane_row("v_mad_u32_u24",
             [](Lane& lane, u32 a, u32 b, u32 c) { return lane.fit<u32>(unsigned24(a) * unsigned24(b) + c); }),
    lane_row("v_mad_u16", [](Lane& lane, u16 a, u16 b, u16 c) { return lane.fit<u16>(i64{a} * b + c); }),
    lane_row("v_mad_i16", [](Lane& lane, i16 a, i16 b, i16 c) { return lane.fit<i16>(i64{a} * b + c); }),
    lane_row("v_mad_u32_u16", [](Lane& lane, u16 a, u16 b, u32 c) { return lane.fit<u32>(i64{a} * b + c); }),
    lane_row("v_mad_i32_i16", [](Lane& lane, i16 a, i16 b, i32 c) { return lane.fit<i32>(i64{a} * b + c); }),
    lane_row("v_mad_u64_u32",
             [](Lane& lane, u32 a, u32 b, u64 c) { return multiply_add_wide(lane, u64{a} * b, c); }, kCarry),
    lane_row("v_mad_i64_i32",
             [](Lane& lane, i32 a, i32 b, i64 c) { return multiply_add_wide(lane, i64{a} * b, c); }, kCarry),

    lane_row("v_ashrrev_i16", [](u16 count, i16 a) -> i16 { return a >> (count & 15); }),
    lane_row("v_ashrrev_i32", [](u32 count, i32 a) { return a >> (count & 31); }),
    lane_row("v_ashrrev_i64", [](u32 count, i64 a) { return a >> (count & 63); }),
    lane_row("v_lshlrev_b64", [](u32 count, u64 a) { return a << (count & 63); }),
    lane_row("v_lshrrev_b64", [](u32 count, u64 a) { return a >> (count & 63); }),
    lane_row("v_lshl_add_u64", [](u64 a, u32 b, u64 c) { return (a << (b % 8 > 4 ? 0 : b % 8)) + c; }),
    serial_row("v_ashr_pk_i8_i32", [](i32 a, i32 b, u32 c) { return pack_bytes<i8>(a >> (c & 31), b >> (c & 31)); }),
    serial_row("v_ashr_pk_u8_i32", [](i32 a, i32 b, u32 c) { return pack_bytes<u8>(a >> (c & 31), b >> (c & 31)); }),
    lane_row("v_alignbit_b32", [](u32 a, u32 b, u16 c) -> u32 { return (u64{a} << 32 | b) >> (c & 31); }),
    lane_row("v_alignbyte_b32", [](u32 a, u32 b, u16 c) -> u32 { return (u64{a} << 32 | b) >> (c & 3) * 8; }),

    lane_row("v_mov_b64", [](u64 a) { return a; }),
    serial_row("v_prng_b32", [](u32 a) { return next_random(a); }),
    lane_row("v_xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); }),
    lane_row("v_xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; }),
    lane_row("v_or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; }),
    lane_row("v_and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; }),
    lane_row("v_add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; }),
    lane_row("v_xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; }),
    lane_row("v_lshl_add_u32", [](u32 a, u32 b, u32 c) { return (a << (b & 31)) + c; }),
    lane_row("v_lshl_or_b32", [](u32 a, u32 b, u32 c) { return a << (b & 31) | c; }),
    lane_row("v_add_lshl_u32", [](u32 a, u32 b, u32 c) { return (a + b) << (c & 31); }),

    lane_row("v_bfe_u32", [](u32 a, u32 b, u32 c) { return bit_field(a, b & 31, c & 31); }),
    lane_row("v_bfe_i32", [](i32 a, u32 b, u32 c) { return bit_field(a, b & 31, c & 31); }),
    lane_row("v_bfi_b32", [](u32 a, u32 b, u32 c) { return (a & b) | (~a & c); }),
    lane_row("v_bfm_b32", [](u32 a, u32 b) -> u32 { return low_bits(a & 31) << (b & 31); }),
    lane_row("v_bfrev_b32", [](u32 a) { return reverse_bits(a); }),
    lane_row("v_clz_i32_u32", [](u32 a) { return leading_zeros(a); }),
    lane_row("v_ctz_i32_b32", [](u32 a) { return trailing_zeros(a); }),
    serial_row("v_cls_i32", [](i32 a) { return leading_sign_bits(a); }),
    lane_row("v_bcnt_u32_b32", [](u32 a, u32 b) -> u32 { return std::popcount(a) + b; }),
    lane_row("v_mbcnt_lo_u32_b32",
             [](Lane& lane, u32 a, u32 b) -> u32 { return std::popcount(a & low_bits(lane.index)) + b; }),
    lane_row("v_mbcnt_hi_u32_b32",
             [](Lane& lane, u32 a, u32 b) -> u32 { return std::popcount(a & low_bits(lane.index) >> 32) + b; }),
    lane_row("v_perm_b32", [](u32 a, u32 b, u32 c) { return permute_bytes(a, b, c); }),

    serial_row("v_lerp_u8", [](u32 a, u32 b, u32 c) { return average_bytes(a, b, c); }),
    serial_row("v_sad_u8", [](Lane& lane, u32 a, u32 b, u32 c) { return lane.fit<u32>(sum_differences(a, b, 8) + c); }),
    serial_row("v_sad_hi_u8",
             [](Lane& lane, u32 a, u32 b, u32 c) { return lane.fit<u32>((sum_differences(a, b, 8) << 16) + c); }),
    serial_row("v_sad_u16",
             [](Lane& lane, u32 a, u32 b, u32 c) { return lane.fit<u32>(sum_differences(a, b, 16) + c); }),
    serial_row("v_sad_u32",
             [](Lane& lane, u32 a, u32 b, u32 c) { return lane.fit<u32>(sum_differences(a, b, 32) + c); }),
    serial_row("v_msad_u8",
             [](Lane& lane, u32 a, u32 b, u32 c) { return lane.fit<u32>(sum_differences(a, b, 8, true) + c); }),
    serial_row("v_qsad_pk_u16_u8",
             [](Lane& lane, u64 a, u32 b, u64 c) { return quad_differences(lane, a, b, c, false); }),
    serial_row("v_mqsad_pk_u16_u8",
             [](Lane& lane, u64 a, u32 b, u64 c) { return quad_differences(lane, a, b, c, true); }),

    lane_row("v_cvt_i32_i16", [](i16 a) -> i32 { return a; }),
    lane_row("v_cvt_u32_u16", [](u16 a) -> u32 { return a; }),
    lane_row("v_cvt_pk_u16_u32", [](u32 a, u32 b) { return pack_halves(saturate<u16>(a), saturate<u16>(b)); }),
    lane_row("v_cvt_pk_i16_i32", [](i32 a, i32 b) { return pack_halves(saturate<i16>(a), saturate<i16>(b)); }),
    serial_row("v_sat_pk_u8_i16", [](i32 a) { return pack_bytes<u8>(static_cast<i16>(a), a >> 16); }),
};
// clang-format on

}  // namespace

std::optional<LaneRow> find_integer_row(std::string_view name) {
  if (const LaneRow* row = find_row(kRows, name)) return *row;
  if (name == "v_cmp_u64") return compare_row<u64>();
  if (name == "v_cmp_i64") return compare_row<i64>();
  const auto [stem, suffix] = Mnemonic(name);
  if (suffix == "b16") return copy_of(find_row(kBitwiseRows<u16>, stem));
  if (suffix == "b32") return copy_of(find_row(kBitwiseRows<u32>, stem));
  if (suffix == "u16") return copy_of(find_row(kArithmeticRows<u16>, stem));
  if (suffix == "i16") return copy_of(find_row(kArithmeticRows<i16>, stem));
  if (suffix == "u32") return copy_of(find_row(kArithmeticRows<u32>, stem));
  if (suffix == "i32") return copy_of(find_row(kArithmeticRows<i32>, stem));
  return std::nullopt;
}

}  // namespace lanewise::emulator
