#pragma once

// How each generation and matrix core behaves. This repeats facts of target/model on purpose: a mistake there
// must not also be made here. "What differs by family" in docs/emulator.md has the same in words.

#include "target/target.h"

namespace lanewise::emulator {

/// Bits of an instruction's immediate.
struct ImmediateBits {
  uint8_t offset = 0;
  uint8_t width = 0;
};

/// What a 16-bit result does to the upper half of its register.
enum class HighHalf : uint8_t {
  cleared,
  kept_by_new_opcodes,  ///< Only by those that gfx9 added or changed.
  kept_but_by_sat_pk,   ///< By all but v_sat_pk_u8_i16.
  kept,
};

/// The matrix instructions, and how their operands are spread over the lanes.
enum class MatrixFamily : uint8_t {
  none,
  mfma,
  replicated_wmma,   ///< Every 16 lanes hold a copy of both factors.
  distributed_wmma,  ///< Each element is in one lane.
};

struct Behavior {
  // Scalar state.
  /// VCC and flat scratch are the last of the SGPRs that a wave is given.
  bool special_sgprs_are_counted;
  uint8_t
      flat_scratch_sgprs;  ///< How many of those a wave needs for flat scratch, which lies below the others.
  bool flat_scratch_is_address;  ///< Otherwise it holds a lane's size and the wave's offset.
  bool flat_scratch_is_hardware_register;
  bool has_memory_bases_register;
  bool has_gpr_indexing;  ///< s_set_gpr_idx_on, and its bit of the mode.
  bool has_dealloc_and_clock_messages;
  uint8_t shader_cycles_bits;  ///< 0 if there is no such register.
  bool has_shader_cycles_high;

  // The fields of s_waitcnt. With `Feature::split_counters` it has none, and waits for everything.
  ImmediateBits vmcnt;
  ImmediateBits vmcnt_high;
  ImmediateBits lgkmcnt;

  // The vector ALU.
  HighHalf high_half;
  MatrixFamily matrix_family;
  bool min_max_pass_denormals;
  bool sine_has_limited_range;  ///< v_sin and v_cos take an angle past 256 turns as 0.
  bool bf16_products_flush;
  bool cmpx_writes_only_exec;
  bool dpp_reverses_shifts;    ///< See docs/errata.md.
  bool permute_stays_in_half;  ///< ds_permute and ds_bpermute, in wave64.

  // Memory.
  bool lds_needs_alignment_and_m0;
  bool has_loads_into_lds;
  bool flat_completes_out_of_order;
  bool scratch_offsets_are_signed;
  bool scratch_swizzle_bug;  ///< A carry out of the low two bits of the two offsets goes wrong.
  bool buffer_scratch_needs_positive_offset;
  bool swizzle_limits_access_size;   ///< One access may not span two elements of a swizzled buffer.
  bool buffer_records_are_bytes;     ///< Even if the resource has a stride.
  bool d16_is_unpacked;              ///< Each 16-bit component of a formatted access has a register.
  bool images_name_their_dimension;  ///< Otherwise an instruction says only whether the image is an array.
  bool float_atomic_add_keeps_denormals;
};

extern const PerGeneration<Behavior> kBehaviors;

inline const Behavior& behavior_of(Generation generation) { return kBehaviors[generation]; }
inline const Behavior& behavior_of(Target target) { return behavior_of(target.generation()); }

/// What differs among the CDNA processors, which are all gfx9.
struct CdnaBehavior {
  bool half_products_flush = false;    ///< Dot and matrix products of f16 and bf16, in every mode.
  bool fp8_has_unsigned_zero = false;  ///< The FNUZ formats, in place of OCP's.
  bool blgp_negates_f64 = false;
  bool float_atomic_add_keeps_denormals = false;
  /// A load into LDS uses M0 up to bit 17, not 15.
  bool wide_m0_in_global_loads = false;
  bool wide_m0_in_buffer_loads = false;
};

constexpr CdnaBehavior cdna_behavior_of(Target target) {
  switch (target.processor->matrix_core) {
    case MatrixCore::none:
    case MatrixCore::cdna1: break;
    case MatrixCore::cdna2: return {.half_products_flush = true};
    case MatrixCore::cdna3:
      return {.fp8_has_unsigned_zero = true,
              .blgp_negates_f64 = true,
              .float_atomic_add_keeps_denormals = true,
              .wide_m0_in_global_loads = true};
    case MatrixCore::cdna4:
      return {.blgp_negates_f64 = true,
              .float_atomic_add_keeps_denormals = true,
              .wide_m0_in_global_loads = true,
              .wide_m0_in_buffer_loads = true};
  }
  return {};
}

}  // namespace lanewise::emulator
