#pragma once

#include <cstdint>

#include "support/flags.h"

namespace lanewise {

/// What a pass may ask of a processor. Each feature is one fact, and stands for no family. Whether an
/// instruction exists is asked of the instruction table.
///
/// Sources: tests/target/features_test.cpp compares each feature that LLVM also has with LLVM's tables. For
/// others, a name in brackets is the predicate in LLVM's GCNSubtarget.h. docs/errata.md and
/// docs/waits-and-hazards.md have the sources of the faults and hazards.
enum class Feature : uint8_t {
  // Waves and work-groups.
  wave32,                 ///< Waves may have 32 lanes as well as 64.
  wave64_in_two_passes,   ///< A wave64 VALU instruction runs as two halves, the low one first.
  work_group_processors,  ///< A work-group spans the two compute units of a WGP, unless in CU mode
                          ///< [supportsWGP].
  split_work_groups,      ///< It has `Mode::tg_split`.

  // Registers.
  accumulator_registers,  ///< AGPRs.
  unified_register_file,  ///< AGPRs follow the VGPRs in one file, and memory instructions reach them.
  aligned_vector_tuples,  ///< Tuples of VGPRs and AGPRs start at an even register.
  null_register,          ///< A scalar operand that reads 0 and drops what is written to it.
  register_halves,        ///< Every 16-bit operand can name either half.
  tools_miss_halves,      ///< By default, LLVM 22 disassembles a half wrongly, except in packed instructions.

  // Arithmetic.
  vop3_literal,  ///< The long encoding takes a literal.
  inverse_two_pi_constant,
  arithmetic_16_bit,
  packed_16_bit,  ///< Packed maths, and op_sel on the 16-bit instructions that have only a long form.
  packed_f32,
  add_without_carry,     ///< v_add_nc_u32, which writes no lane mask.
  sdwa,                  ///< Sub-dword addressing: operands that are a byte or a half of a VGPR.
  sdwa_scalar_operands,  ///< An SDWA source may be an SGPR or a constant, and a compare may write any SGPRs.
  dual_issue,            ///< VOPD: two VALU instructions issue as one, in wave32.
  scalar_float,
  ieee_mode,              ///< The mode register has the IEEE and DX10 clamp bits [hasIEEEMode].
  min_max_denormal_mode,  ///< v_min and v_max flush denormals if the mode says so
                          ///< [supportsMinMaxDenormModes].
  trig_reduced_range,     ///< v_sin and v_cos take at most 256 turns.

  // Across lanes.
  dpp,                 ///< The first source of a VALU instruction may come from another lane.
  dpp_broadcasts,      ///< row_bcast, and the shifts across the whole wave [hasDPPBroadcasts].
  dpp_row_xor,         ///< row_xmask.
  vop3_dpp,            ///< DPP also goes with the long encoding [hasVOP3DPP].
  half_wave_bpermute,  ///< See `model::bpermute_reaches_whole_wave`.

  // Matrix instructions.
  matrix_sums_need_agprs,  ///< An MFMA's accumulator and result cannot be in VGPRs.
  /// WMMA takes all of A and B in each group of 16 lanes, and gives the accumulator's rows to the groups in
  /// turn.
  wmma_repeated_factors,
  /// In wave64, WMMA gives the four groups of 16 lanes the accumulator's rows from 0, 8, 4 and 12.
  wmma_interleaved_sums,

  // Addressing.
  global_instructions,           ///< And offsets in flat ones.
  buffer_addr64,                 ///< A buffer instruction may add a 64-bit vector address.
  buffer_offset_needs_register,  ///< A buffer instruction's scalar offset cannot be a constant, but can be
                                 ///< null.
  buffer_size_in_bytes,          ///< A resource's size counts bytes even if it has a stride.
  scalar_load_both_offsets,  ///< A scalar load can add a register and an immediate, of any number of bytes.
  architected_scratch,       ///< The hardware sets up scratch. Without this it is reached through a resource.
  flat_scratch_is_pointer,   ///< FLAT_SCRATCH holds an address, not a size and an offset
                             ///< [flatScratchIsPointer].
  flat_scratch_by_setreg,    ///< FLAT_SCRATCH is a hardware register, not a pair of SGPRs.
  /// A flat access to scratch may be wider than a dword [hasMultiDwordFlatScratchAddressing].
  multi_dword_flat_scratch,
  aperture_registers,  ///< Without them the apertures are read from the hidden arguments.
  lds_needs_m0,        ///< LDS instructions check their address against M0 [ldsRequiresM0Init].
  unaligned_lds,       ///< An LDS access of up to a dword needs no alignment.
  /// A flat access of 16 bytes that reaches LDS needs to be aligned to only 8. Without this it gives wrong
  /// data.
  flat_splits_lds_access,

  // Images.
  images,
  scattered_image_addresses,   ///< NSA: each part of the address may be in any VGPR.
  partly_scattered_addresses,  ///< With NSA, the last field may be a tuple that holds the rest.
  image_dim_field,  ///< An image instruction names its dimension, where older ones have the DA bit.
  image_unorm_bit,  ///< Image instructions without a sampler have the UNORM bit too, and set it.
  half_gradients,   ///< G16: sample instructions whose gradients alone are 16-bit.

  // Caches and atomics.
  scalar_glc_bit,    ///< Scalar loads have glc.
  dlc_bit,           ///< Memory instructions have dlc.
  scc_bit,           ///< Vector memory instructions have scc, which some processors call sc1.
  scope_cache_bits,  ///< sc0, sc1 and nt stand for glc, scc and slc.
  temporal_hints,    ///< A scope and a temporal hint replace all of those bits.
  float_atomic_add,  ///< For b32 in global and flat memory, with the old value and with denormals.
  float_atomics_return_nothing,  ///< Float additions to global memory and buffers cannot give the old value.
  agent_scope_remote_atomics,  ///< Atomics of less than system scope work on fine-grained and remote memory.
  xnack,                       ///< The target id has this setting.
  sramecc,                     ///< Likewise.

  // Waits, barriers and hints.
  store_counter,      ///< Stores count on vscnt, not on vmcnt.
  split_counters,     ///< A counter and a wait instruction for each kind of access [hasExtendedWaitCounts].
  split_barriers,     ///< A barrier is a signal and a wait [hasSplitBarriers].
  barrier_backs_off,  ///< s_barrier needs no wait before it.
  store_clauses,      ///< Stores gain from s_clause as loads do [shouldClusterStores].
  vgpr_release_message,  ///< MSG_DEALLOC_VGPRS.
  deep_code_prefetch,    ///< The code needs a long padding after it: see `model::code_padding`.

  // The state at launch, and the system.
  packed_work_item_ids,  ///< All three ids arrive in v0.
  group_ids_in_trap_registers,
  argument_preload,      ///< The firmware can put a kernel's first arguments in SGPRs.
  trap_finds_queue,      ///< The trap handler needs no queue address from the wave [supportsGetDoorbellID].
  wide_cycle_counter,    ///< SHADER_CYCLES has a high half.
  wave_sync_replays,     ///< The hardware repeats a GWS instruction that was interrupted [hasGWSAutoReplay].
  user_exception_flags,  ///< The flags of float exceptions are in EXCP_FLAG_USER, not in TRAPSTS.

  // Faults of the hardware.
  user_sgpr_init16_bug,      ///< A wave32 kernel must enable at least 16 user and system SGPRs.
  mad64_overlap_bug,         ///< The result of v_mad_u64_u32 and v_mad_i64_i32 may not overlap a factor.
  privileged_trap_bug,       ///< s_trap 2 does nothing in a privileged wave.
  shift64_last_vgpr_bug,     ///< A 64-bit shift reads the VGPR after its count, which the wave must own.
  dual_issue_parity_bug,     ///< A pair may read two VGPRs through one port only if their parities differ.
  packed_fma_select_bug,     ///< v_pk_fma_f32 can drop the low sum if that half reads an upper element.
  dual_issue_overwrite_bug,  ///< A pair's X may not overwrite a source of its Y.
  dot_select_bug,            ///< A dot product may not choose the halves that it reads.
  byte_convert_bug,          ///< v_cvt_f32_fp8 and v_cvt_f32_bf8 are sound only with SDWA.
  getpc_zero_extends_bug,    ///< s_getpc_b64 does not extend the sign of its 48 bits [hasGetPCZeroExtension].
  partial_vcc_write_bug,     ///< Only an ALU write of all of VCC updates vccz [partialVCCWritesUpdateVCCZ].
  scalar_load_vccz_bug,      ///< The return of any scalar load can spoil vccz [hasReadVCCZBug].

  // Hazards: dependences that the hardware does not interlock.
  wait_state_hazards,  ///< Those that a count of instructions or s_nop resolves: see model/wait_states.h.
  forwarding_hazards,  ///< More of those, on the results of transcendental, partial and scalar VALU writes.
  atomic_denorm_mode_hazard,  ///< [hasFPAtomicToDenormModeHazard]
  trans_use_hazard,
  partial_forwarding_hazard,  ///< [hasVALUPartialForwardingHazard]
  mask_write_hazard,          ///< [hasVALUMaskWriteHazard]
  cmpx_permlane_hazard,
  wmma_hazard,
  sgpr_read_hazard,  ///< [hasVALUReadSGPRHazard]

  count,
};

using Features = Flags<Feature, __uint128_t>;
static_assert(static_cast<unsigned>(Feature::count) <= 8 * sizeof(Features));

}  // namespace lanewise
