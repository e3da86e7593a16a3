// The llvm.amdgcn.* intrinsics that are one machine instruction. Most need only a row:
//
//     {id::amdgcn_sad_u16, instruction, kPure, Machine::v_sad_u16},
//
// The call is refused on a processor that lacks the instruction. Selection takes the operands' widths and
// banks from the instruction table.

#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "frontend/llvm/requests.h"
#include "support/bits.h"
#include "target/model/system_codes.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;
using Machine = isa::Op;
using isa::Request;
using enum Request::Option;
namespace id = llvm::Intrinsic;

Request request_of(Call call) { return {.op = call.instruction}; }

bool has(Call call, Machine op) { return isa::is_available(op, call.out.target()); }

constexpr std::array kInOrder{0U, 1U, 2U};

/// The arguments are the instruction's sources, in order. If there is one more, it says whether to clamp.
void define_in_order(Call call, Request request) {
  const unsigned count = isa::info(request.op).use_count;
  request.options.set(clamp, call.source.arg_size() > count && call.immediate(count) != 0);
  define_by_instruction(call, request, std::span(kInOrder).first(count));
}

/// For an intrinsic with one signature. An overloaded one would run the row's instruction on any type.
void instruction(Call call) {
  if (id::isOverloaded(call.source.getIntrinsicID()))
    fail_internal("an overloaded intrinsic needs a handler that chooses its instruction by type");
  define_in_order(call, request_of(call));
}

/// Processors that lack the row's instruction have `Mixed`, which takes either sign.
template <Machine Mixed>
void signed_product(Call call) {
  if (has(call, request_of(call).op)) return instruction(call);
  define_in_order(call, {.op = Mixed, .options = {first_signed, second_signed}});
}

/// Each factor follows a flag that says whether it is signed.
void mixed_product(Call call) {
  Request request = request_of(call);
  request.options.set(first_signed, call.immediate(0) != 0);
  request.options.set(second_signed, call.immediate(2) != 0);
  request.options.set(clamp, call.immediate(5) != 0);
  define_by_instruction(call, request, std::array{1U, 3U, 4U});
}

void logic_by_table(Call call) {
  if (call.source.getType()->isVectorTy() || call.result().bits > 32) call.refuse();
  Request request = request_of(call);
  request.immediate = call.immediate(3) & UINT8_MAX;
  define_by_instruction(call, request, kInOrder);
}

/// The row names the 32-bit form.
template <Machine Wide>
void mask_instruction(Call call) {
  define_in_order(call, call.result().bits == 64 ? Request{.op = Wide} : request_of(call));
}

/// The first argument is the immediate, and a second one is a use or M0.
void define_with_immediate(Call call, Request request) {
  request.immediate = call.immediate(0) & low_bits(16);
  define_by_instruction(call, request, std::span(kInOrder).subspan(1, call.source.arg_size() - 1));
}

void immediate_first(Call call) { define_with_immediate(call, request_of(call)); }

void returning_message(Call call) {
  if (call.immediate(0) > UINT8_MAX) call.refuse();
  define_with_immediate(
      call, {.op = call.result().bits == 64 ? Machine::s_sendmsg_rtn_b64 : Machine::s_sendmsg_rtn_b32});
}

void trace_data(Call call) { define_by_instruction(call, request_of(call), std::array{0U}); }

/// The counter's address, which all lanes agree on, goes in M0.
void count_lanes_in_lds(Call call) {
  if (space_of(call.argument(0)->getType()) != AddressSpace::local) call.refuse();
  define_by_instruction(call, request_of(call), std::array{0U});
}

/// The row names the form for floats.
template <Machine ForHalves>
void float_or_half(Call call) {
  const llvm::Type* type = call.source.getType();
  if (!type->isFloatTy() && (!type->isHalfTy() || ForHalves == Machine::count)) call.refuse();
  define_in_order(call, type->isFloatTy() ? request_of(call) : Request{.op = ForHalves});
}

/// Before gfx9, the form for halves is the one that gfx9 calls legacy.
void unfused_multiply_add(Call call) {
  (has(call, Machine::v_mad_f16) ? float_or_half<Machine::v_mad_f16>
                                 : float_or_half<Machine::v_mad_legacy_f16>)(call);
}

void cycle_counter(Call call) {
  if (has(call, Machine::s_memtime)) return define_by_instruction(call, {.op = Machine::s_memtime}, {});
  const auto read = [&](unsigned reg, unsigned bits) {
    const auto field = static_cast<uint32_t>(model::hardware_register_field(reg, 0, bits));
    return emit_request(call, {.op = Machine::s_getreg_b32, .immediate = field}, Type::b32, {});
  };
  Emitter& out = call.out;
  if (!out.target().has(Feature::wide_cycle_counter))
    return call.define(
        out.emit(Op::zext, Type::b64, {read(model::kHwRegShaderCycles, model::kNarrowCycleCounterBits)}));
  // If the high half moved on between its two readings, the low one passed 0 then.
  const Value before = read(model::kHwRegShaderCyclesHigh, 32);
  const Value low = read(model::kHwRegShaderCycles, 32);
  const Value high = read(model::kHwRegShaderCyclesHigh, 32);
  call.define(out.pair(out.select(out.icmp(ir::IntPredicate::eq, before, high), low, out.b32(0)), high));
}

void steady_counter(Call call) {
  if (has(call, Machine::s_memrealtime))
    return define_by_instruction(call, {.op = Machine::s_memrealtime}, {});
  define_by_instruction(call, {.op = Machine::s_sendmsg_rtn_b64, .immediate = model::kMessageGetRealTime},
                        {});
}

// What passes may do with the instruction. See these rows of ir/ops.def.
constexpr Op kPure = Op::machine;                // Only computes, lane by lane.
constexpr Op kLanes = Op::machine_across_lanes;  // Reads other lanes.
constexpr Op kScalar = Op::machine_scalar;       // Only computes, on the scalar unit.
constexpr Op kEffect = Op::machine_effect;       // Reads or changes the wave's state, so it always runs.
constexpr Op kOrdered = Op::machine_ordered;     // Likewise, and no memory access may pass it.

constexpr auto kRows = sorted_by_id(std::to_array<IntrinsicRow>({
    {id::amdgcn_ds_bpermute_fi_b32, instruction, kLanes, Machine::ds_bpermute_fi_b32},

    {id::amdgcn_fdot2, instruction, kPure, Machine::v_dot2_f32_f16},
    {id::amdgcn_fdot2_f16_f16, instruction, kPure, Machine::v_dot2_f16_f16},
    {id::amdgcn_fdot2_bf16_bf16, instruction, kPure, Machine::v_dot2_bf16_bf16},
    {id::amdgcn_fdot2_f32_bf16, instruction, kPure, Machine::v_dot2_f32_bf16},
    {id::amdgcn_udot4, instruction, kPure, Machine::v_dot4_u32_u8},
    {id::amdgcn_udot8, instruction, kPure, Machine::v_dot8_u32_u4},
    {id::amdgcn_fdot2c_f32_bf16, instruction, kPure, Machine::v_dot2_f32_bf16},
    {id::amdgcn_udot2, instruction, kPure, Machine::v_dot2_u32_u16},
    {id::amdgcn_sdot2, instruction, kPure, Machine::v_dot2_i32_i16},
    {id::amdgcn_sdot4, signed_product<Machine::v_dot4_i32_iu8>, kPure, Machine::v_dot4_i32_i8},
    {id::amdgcn_sdot8, signed_product<Machine::v_dot8_i32_iu4>, kPure, Machine::v_dot8_i32_i4},
    {id::amdgcn_dot4_f32_fp8_fp8, instruction, kPure, Machine::v_dot4_f32_fp8_fp8},
    {id::amdgcn_dot4_f32_fp8_bf8, instruction, kPure, Machine::v_dot4_f32_fp8_bf8},
    {id::amdgcn_dot4_f32_bf8_fp8, instruction, kPure, Machine::v_dot4_f32_bf8_fp8},
    {id::amdgcn_dot4_f32_bf8_bf8, instruction, kPure, Machine::v_dot4_f32_bf8_bf8},
    {id::amdgcn_sudot4, mixed_product, kPure, Machine::v_dot4_i32_iu8},
    {id::amdgcn_sudot8, mixed_product, kPure, Machine::v_dot8_i32_iu4},

    {id::amdgcn_ds_read_tr4_b64, load_transposed, Op::machine_load, Machine::ds_load_b64_tr_b4},
    {id::amdgcn_ds_read_tr6_b96, load_transposed, Op::machine_load, Machine::ds_load_b96_tr_b6},
    {id::amdgcn_ds_read_tr8_b64, load_transposed, Op::machine_load, Machine::ds_load_b64_tr_b8},
    {id::amdgcn_ds_read_tr16_b64, load_transposed, Op::machine_load, Machine::ds_load_b64_tr_b16},
    {id::amdgcn_global_load_tr_b64, load_transposed, Op::machine_load, Machine::global_load_tr_b64},
    {id::amdgcn_global_load_tr_b128, load_transposed, Op::machine_load, Machine::global_load_tr_b128},

    {id::amdgcn_cvt_off_f32_i4, instruction, kPure, Machine::v_cvt_off_f32_i4},
    {id::amdgcn_cvt_pk_i16, instruction, kPure, Machine::v_cvt_pk_i16_i32},
    {id::amdgcn_cvt_pk_u16, instruction, kPure, Machine::v_cvt_pk_u16_u32},
    {id::amdgcn_cvt_pk_u8_f32, instruction, kPure, Machine::v_cvt_pk_u8_f32},
    {id::amdgcn_cvt_pknorm_i16, instruction, kPure, Machine::v_cvt_pk_norm_i16_f32},
    {id::amdgcn_cvt_pknorm_u16, instruction, kPure, Machine::v_cvt_pk_norm_u16_f32},
    {id::amdgcn_ashr_pk_i8_i32, instruction, kPure, Machine::v_ashr_pk_i8_i32},
    {id::amdgcn_ashr_pk_u8_i32, instruction, kPure, Machine::v_ashr_pk_u8_i32},
    {id::amdgcn_bitop3, logic_by_table, kPure, Machine::v_bitop3_b32},
    {id::amdgcn_prng_b32, instruction, kPure, Machine::v_prng_b32},
    {id::amdgcn_fma_legacy, instruction, kPure, Machine::v_fma_dx9_zero_f32},
    {id::amdgcn_fmad_ftz, unfused_multiply_add, kPure, Machine::v_mad_f32},
    {id::amdgcn_log_clamp, float_or_half<Machine::count>, kPure, Machine::v_log_clamp_f32},
    {id::amdgcn_rcp_legacy, float_or_half<Machine::count>, kPure, Machine::v_rcp_legacy_f32},
    {id::amdgcn_rsq_legacy, float_or_half<Machine::count>, kPure, Machine::v_rsq_legacy_f32},
    {id::amdgcn_sad_hi_u8, instruction, kPure, Machine::v_sad_hi_u8},
    {id::amdgcn_sad_u16, instruction, kPure, Machine::v_sad_u16},
    {id::amdgcn_msad_u8, instruction, kPure, Machine::v_msad_u8},
    {id::amdgcn_qsad_pk_u16_u8, instruction, kPure, Machine::v_qsad_pk_u16_u8},
    {id::amdgcn_mqsad_pk_u16_u8, instruction, kPure, Machine::v_mqsad_pk_u16_u8},
    {id::amdgcn_mqsad_u32_u8, instruction, kPure, Machine::v_mqsad_u32_u8},

    {id::amdgcn_s_bitreplicate, instruction, kScalar, Machine::s_bitreplicate_b64_b32},
    {id::amdgcn_s_quadmask, mask_instruction<Machine::s_quadmask_b64>, kScalar, Machine::s_quadmask_b32},
    {id::amdgcn_s_wqm, mask_instruction<Machine::s_wqm_b64>, kScalar, Machine::s_wqm_b32},
    {id::amdgcn_s_getpc, instruction, kEffect, Machine::s_getpc_b64},
    {id::amdgcn_s_getreg, immediate_first, kEffect, Machine::s_getreg_b32},
    {id::amdgcn_s_setreg, immediate_first, kEffect, Machine::s_setreg_b32},
    {id::amdgcn_s_sendmsg, immediate_first, kEffect, Machine::s_sendmsg},
    {id::amdgcn_s_sendmsghalt, immediate_first, kEffect, Machine::s_sendmsghalt},
    {id::amdgcn_s_sendmsg_rtn, returning_message, kEffect},
    {id::amdgcn_s_sethalt, immediate_first, kEffect, Machine::s_sethalt},
    {id::amdgcn_s_incperflevel, immediate_first, kEffect, Machine::s_incperflevel},
    {id::amdgcn_s_decperflevel, immediate_first, kEffect, Machine::s_decperflevel},
    {id::amdgcn_s_ttracedata, trace_data, kEffect, Machine::s_ttracedata},
    {id::amdgcn_s_ttracedata_imm, immediate_first, kEffect, Machine::s_ttracedata_imm},
    {id::amdgcn_ds_append, count_lanes_in_lds, kOrdered, Machine::ds_append},
    {id::amdgcn_ds_consume, count_lanes_in_lds, kOrdered, Machine::ds_consume},
    {id::amdgcn_s_dcache_inv, instruction, kOrdered, Machine::s_dcache_inv},
    {id::amdgcn_s_dcache_inv_vol, instruction, kOrdered, Machine::s_dcache_inv_vol},
    {id::amdgcn_s_dcache_wb, instruction, kOrdered, Machine::s_dcache_wb},
    {id::amdgcn_s_dcache_wb_vol, instruction, kOrdered, Machine::s_dcache_wb_vol},
    {id::amdgcn_buffer_wbinvl1, instruction, kOrdered, Machine::buffer_wbinvl1},
    {id::amdgcn_buffer_wbinvl1_vol, instruction, kOrdered, Machine::buffer_wbinvl1_vol},
    {id::amdgcn_s_memtime, instruction, kEffect, Machine::s_memtime},
    {id::amdgcn_s_memrealtime, instruction, kEffect, Machine::s_memrealtime},
    {id::amdgcn_s_sleep_var, instruction, kOrdered, Machine::s_sleep_var},
    {id::amdgcn_s_waitcnt, immediate_first, kOrdered, Machine::s_waitcnt},
    {id::amdgcn_s_wait_loadcnt, immediate_first, kOrdered, Machine::s_wait_loadcnt},
    {id::amdgcn_s_wait_storecnt, immediate_first, kOrdered, Machine::s_wait_storecnt},
    {id::amdgcn_s_wait_samplecnt, immediate_first, kOrdered, Machine::s_wait_samplecnt},
    {id::amdgcn_s_wait_bvhcnt, immediate_first, kOrdered, Machine::s_wait_bvhcnt},
    {id::amdgcn_s_wait_expcnt, immediate_first, kOrdered, Machine::s_wait_expcnt},
    {id::amdgcn_s_wait_dscnt, immediate_first, kOrdered, Machine::s_wait_dscnt},
    {id::amdgcn_s_wait_kmcnt, immediate_first, kOrdered, Machine::s_wait_kmcnt},
    {id::amdgcn_s_nop, immediate_first, kEffect, Machine::s_nop},
    {id::readcyclecounter, cycle_counter, kEffect},
    {id::readsteadycounter, steady_counter, kEffect},
}));

}  // namespace

std::span<const IntrinsicRow> instruction_intrinsics() { return kRows; }

}  // namespace lanewise::frontend
