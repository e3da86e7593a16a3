// The llvm.amdgcn.* intrinsics that cross lanes or name one instruction.

#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "frontend/llvm/requests.h"
#include "frontend/llvm/resources.h"
#include "isa/rules.h"
#include "support/bits.h"
#include "support/error.h"
#include "target/model/system_codes.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;
using Machine = isa::Op;
using isa::Request;
using enum Request::Option;
namespace id = llvm::Intrinsic;

constexpr uint32_t named(Machine op) { return static_cast<uint32_t>(op); }

/// For a row whose `detail` names an instruction.
Request request_of(Call call) { return {.op = static_cast<Machine>(call.detail)}; }

bool has(Call call, Machine op) { return isa::is_available(op, call.out.target()); }

constexpr std::array kInOrder{0U, 1U, 2U};

/// The arguments are the uses. One more says whether to clamp.
void define_in_order(Call call, Request request) {
  const unsigned count = isa::info(request.op).use_count;
  request.options.set(clamp, call.source.arg_size() > count && call.immediate(count) != 0);
  define_by(call, request, std::span(kInOrder).first(count));
}

void instruction(Call call) { define_in_order(call, request_of(call)); }

/// `detail` names the instruction of the processors before gfx11, which later ones can do with `Mixed`.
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
  define_by(call, request, std::array{1U, 3U, 4U});
}

void logic_by_table(Call call) {
  if (call.source.getType()->isVectorTy() || call.result().bits > 32) call.refuse();
  Request request = request_of(call);
  request.immediate = call.immediate(3) & UINT8_MAX;
  define_by(call, request, kInOrder);
}

/// `detail` names the 32-bit form.
template <Machine Wide>
void mask_instruction(Call call) {
  define_in_order(call, call.result().bits == 64 ? Request{.op = Wide} : request_of(call));
}

/// The first argument is the immediate, and a second one is a use or M0.
void define_with_immediate(Call call, Request request) {
  request.immediate = call.immediate(0) & low_bits(16);
  define_by(call, request, std::span(kInOrder).subspan(1, call.source.arg_size() - 1));
}

void immediate_first(Call call) { define_with_immediate(call, request_of(call)); }

void returning_message(Call call) {
  if (call.immediate(0) > UINT8_MAX) call.refuse();
  define_with_immediate(
      call, {.op = call.result().bits == 64 ? Machine::s_sendmsg_rtn_b64 : Machine::s_sendmsg_rtn_b32});
}

void trace_data(Call call) { define_by(call, request_of(call), std::array{0U}); }

void cycle_counter(Call call) {
  constexpr unsigned kShaderCycles = 29;
  constexpr unsigned kShaderCyclesHigh = 30;
  if (has(call, Machine::s_memtime)) return define_by(call, {.op = Machine::s_memtime}, {});
  const auto read = [&](unsigned reg, unsigned bits) {
    const auto field = static_cast<uint32_t>(model::hardware_register_field(reg, 0, bits));
    return emit_request(call, {.op = Machine::s_getreg_b32, .immediate = field}, Type::b32, {});
  };
  Emitter& out = call.out;
  if (out.target().generation() < Generation::gfx12)
    return call.define(out.emit(Op::zext, Type::b64, {read(kShaderCycles, 20)}));
  // If the high half moved on between its two readings, the low one passed 0 then.
  const Value before = read(kShaderCyclesHigh, 32);
  const Value low = read(kShaderCycles, 32);
  const Value high = read(kShaderCyclesHigh, 32);
  call.define(out.pair(out.select(out.icmp(ir::IntPredicate::eq, before, high), low, out.b32(0)), high));
}

void steady_counter(Call call) {
  constexpr uint32_t kGetRealTime = 131;
  if (has(call, Machine::s_memrealtime)) return define_by(call, {.op = Machine::s_memrealtime}, {});
  define_by(call, {.op = Machine::s_sendmsg_rtn_b64, .immediate = kGetRealTime}, {});
}

/// Moves each dword of the argument `source`. Lanes that get nothing keep the argument `old`.
void move_lanes(Call call, Request request, unsigned source, Parts controls, std::optional<unsigned> old) {
  call.require(isa::has_form(request.op, request.form, call.out.target()));
  const bool fills =
      request.options.has(bound_control) && request.row_mask == 0xf && request.bank_mask == 0xf;
  if (old && (fills || llvm::isa<llvm::UndefValue>(call.argument(*old)))) {
    // Every lane is written then, so the result need not start as anything.
    request.options.set(bound_control);
    request.row_mask = request.bank_mask = 0xf;
    old.reset();
  }
  const Parts values = argument_dwords(call, source);
  const Parts kept = old ? argument_dwords(call, *old) : Parts();
  define_dwords(call, call.out.generate(values.size(), [&](unsigned i) {
    const Parts uses = call.out.join(values.subspan(i, 1), controls);
    return emit_request(call, request, Type::b32, old ? call.out.join(uses, kept.subspan(i, 1)) : uses);
  }));
}

/// `detail` is the argument that moves. The first is the old value.
void move_dpp16(Call call) {
  call.require(call.out.target().has(Feature::dpp));
  const uint64_t control = call.immediate(call.detail + 1);
  if (control > UINT16_MAX ||
      isa::find_dpp_controls(static_cast<int>(control), call.translator.target) == nullptr)
    fail("{} has no DPP control {:#x}", call.translator.target.processor->name, control);
  Request request{.op = Machine::v_mov_b32, .form = isa::Form::dpp16};
  request.immediate = control;
  request.row_mask = call.immediate(call.detail + 2);
  request.bank_mask = call.immediate(call.detail + 3);
  // Keeping an old value of zero is the same as reading zero, for a plain move.
  const auto* old = llvm::dyn_cast<llvm::Constant>(call.argument(0));
  const bool keeps_zero = old != nullptr && old->isNullValue();
  request.options.set(bound_control, keeps_zero || call.immediate(call.detail + 4) != 0);
  move_lanes(call, request, call.detail, {}, 0);
}

void move_dpp8(Call call) {
  Request request{.op = Machine::v_mov_b32, .form = isa::Form::dpp8};
  request.immediate = call.immediate(1);
  move_lanes(call, request, 0, {}, std::nullopt);
}

void permute_rows(Call call) {
  Request request = request_of(call);
  request.options.set(fetch_inactive, call.immediate(4) != 0);
  request.options.set(bound_control, call.immediate(5) != 0);
  const auto selector = [&](unsigned i) { return call.out.op(Op::read_first_lane, {call.value(2 + i)}); };
  move_lanes(call, request, 1, call.out.generate(2, selector), 0);
}

void permute_rows_by_lane(Call call) {
  Request request = request_of(call);
  request.options.set(fetch_inactive, call.immediate(3) != 0);
  request.options.set(bound_control, call.immediate(4) != 0);
  move_lanes(call, request, 1, argument_dwords(call, 2), 0);
}

/// The two results are the halves of a b64.
void swap_rows(Call call) {
  Request request = request_of(call);
  request.options.set(fetch_inactive, call.immediate(2) != 0);
  request.options.set(bound_control, call.immediate(3) != 0);
  const Value both = emit_request(call, request, Type::b64, std::array{call.value(1), call.value(0)});
  call.translator.define_stored(call.source,
                                call.out.generate(2, [&](unsigned i) { return call.out.extract(both, i); }));
}

void exchange_halves(Call call) {
  if (call.translator.target.wave_size == 32) return call.translator.define_as(call.source, call.argument(0));
  move_lanes(call, request_of(call), 0, {}, std::nullopt);
}

Type mask_type(Call call) { return ir::type_of_bits(call.translator.target.wave_size); }

void inverse_ballot(Call call) {
  const Scalar mask = resize(call.out, call.scalar(0), call.translator.target.wave_size, Sign::zero);
  call.define(call.out.emit(Op::lane_bit, Type::b1, {mask.value()}));
}

void write_lane(Call call) {
  Emitter& out = call.out;
  const Value lane = out.op(Op::read_first_lane, {call.value(1)});
  const Parts values = argument_dwords(call, 0);
  const Parts old = argument_dwords(call, 2);
  define_dwords(call, out.generate(old.size(), [&](unsigned i) {
    return out.op(Op::write_lane, {out.op(Op::read_first_lane, {values[i]}), lane, old[i]});
  }));
}

/// On gfx10 and gfx11, ds_bpermute_b32 reaches only 32 lanes.
void shuffle(Call call) {
  const Target target = call.out.target();
  require_instruction(call, Machine::ds_bpermute_b32);
  if (target.wave_size != 32 && target.has(Feature::wave32) && target.generation() < Generation::gfx12)
    call.refuse();
  const Value address = call.out.with_constant(Op::shl, call.value(1), 2);
  const Parts values = argument_dwords(call, 0);
  define_dwords(call, call.out.generate(values.size(), [&](unsigned i) {
    return call.out.op(Op::lane_gather, {address, values[i]});
  }));
}

/// `op` on each dword of the arguments.
void each_dword(Call call) {
  const Parts first = argument_dwords(call, 0);
  const Parts second = call.source.arg_size() > 1 ? argument_dwords(call, 1) : Parts();
  define_dwords(call, call.out.generate(first.size(), [&](unsigned i) {
    return second.empty() ? call.out.op(call.op, {first[i]}) : call.out.op(call.op, {first[i], second[i]});
  }));
}

Scalar identity_of(Emitter& out, Op op, Element element) {
  switch (op) {
    case Op::bit_and:
    case Op::umin: return integer_constant(out, element.bits, -1);
    case Op::smin:
    case Op::smax: return integer_limit(out, element.bits, Sign::extend, op == Op::smin);
    case Op::fadd: return float_constant(out, element, -0.0);
    case Op::fsub: return float_constant(out, element, 0.0);
    case Op::fmin:
    case Op::fmax: return out.scalar(out.constant(element.type(), low_bits(element.bits - 1)), element);
    default: return integer_constant(out, element.bits, 0);
  }
}

/// Visits the active lanes in order, which holds under any exec.
void reduce_wave(Call call) {
  Emitter& out = call.out;
  const Element element = call.result();
  if (call.source.getType()->isVectorTy() || (element.bits != 32 && element.bits != 64)) call.refuse();
  if ((element.kind == Kind::integer) != has_trait(call.op, ir::Trait::integer)) call.refuse();
  const Parts values = argument_dwords(call, 0);
  const Value active = out.emit(Op::ballot, mask_type(call), {out.truth(true)});
  const Parts start = out.join(identity_of(out, call.op, element).limbs, out.keep(active));
  const Parts end = out.repeat(start, [&](Parts state) {
    const Scalar lanes = out.scalar(state[1], {call.translator.target.wave_size});
    const Value lane =
        resize(out, count_zeros(out, Op::trailing_zeros, lanes, false), 32, Sign::zero).value();
    const Parts read =
        out.generate(values.size(), [&](unsigned i) { return out.op(Op::read_lane, {values[i], lane}); });
    const std::array both{out.scalar(state[0], element), scalar_from_dwords(out, read, element)};
    const Scalar next = element.kind == Kind::integer ? integer_binary(out, call.op, both[0], both[1])
                        : call.op == Op::fmin || call.op == Op::fmax
                            ? float_extreme(out, call.op, NanRule::ignore, both[0], both[1], {})
                            : float_operation(out, call.op, both, {});
    const Value rest = out.op(Op::bit_and, {state[1], out.with_constant(Op::sub, state[1], 1)});
    return Emitter::Iteration{out.join(next.limbs, out.keep(rest)),
                              out.compare_with(ir::IntPredicate::ne, rest, 0)};
  });
  call.define(end[0]);
}

constexpr Op kPure = Op::machine;
constexpr Op kLanes = Op::machine_across_lanes;
constexpr Op kScalar = Op::machine_scalar;
constexpr Op kEffect = Op::machine_effect;
constexpr Op kOrdered = Op::machine_ordered;

constexpr auto kRows = sorted_by_id(std::to_array<IntrinsicRow>({
    {id::amdgcn_mov_dpp, move_dpp16, kLanes, 0},
    {id::amdgcn_update_dpp, move_dpp16, kLanes, 1},
    {id::amdgcn_mov_dpp8, move_dpp8, kLanes},
    {id::amdgcn_permlane16, permute_rows, kLanes, named(Machine::v_permlane16_b32)},
    {id::amdgcn_permlanex16, permute_rows, kLanes, named(Machine::v_permlanex16_b32)},
    {id::amdgcn_permlane16_var, permute_rows_by_lane, kLanes, named(Machine::v_permlane16_var_b32)},
    {id::amdgcn_permlanex16_var, permute_rows_by_lane, kLanes, named(Machine::v_permlanex16_var_b32)},
    {id::amdgcn_permlane16_swap, swap_rows, kLanes, named(Machine::v_permlane16_swap_b32)},
    {id::amdgcn_permlane32_swap, swap_rows, kLanes, named(Machine::v_permlane32_swap_b32)},
    {id::amdgcn_ds_bpermute_fi_b32, instruction, kLanes, named(Machine::ds_bpermute_fi_b32)},
    {id::amdgcn_permlane64, exchange_halves, kLanes, named(Machine::v_permlane64_b32)},
    {id::amdgcn_inverse_ballot, inverse_ballot},
    {id::amdgcn_writelane, write_lane},
    {id::amdgcn_strict_wwm, each_dword, Op::whole_wave},
    {id::amdgcn_wwm, each_dword, Op::whole_wave},
    {id::amdgcn_set_inactive, each_dword, Op::set_inactive},
    {id::amdgcn_wave_shuffle, shuffle},
    {id::amdgcn_wave_reduce_add, reduce_wave, Op::add},
    {id::amdgcn_wave_reduce_sub, reduce_wave, Op::sub},
    {id::amdgcn_wave_reduce_and, reduce_wave, Op::bit_and},
    {id::amdgcn_wave_reduce_or, reduce_wave, Op::bit_or},
    {id::amdgcn_wave_reduce_xor, reduce_wave, Op::bit_xor},
    {id::amdgcn_wave_reduce_min, reduce_wave, Op::smin},
    {id::amdgcn_wave_reduce_max, reduce_wave, Op::smax},
    {id::amdgcn_wave_reduce_umin, reduce_wave, Op::umin},
    {id::amdgcn_wave_reduce_umax, reduce_wave, Op::umax},
    {id::amdgcn_wave_reduce_fadd, reduce_wave, Op::fadd},
    {id::amdgcn_wave_reduce_fsub, reduce_wave, Op::fsub},
    {id::amdgcn_wave_reduce_fmin, reduce_wave, Op::fmin},
    {id::amdgcn_wave_reduce_fmax, reduce_wave, Op::fmax},

    {id::amdgcn_fdot2, instruction, kPure, named(Machine::v_dot2_f32_f16)},
    {id::amdgcn_fdot2_f16_f16, instruction, kPure, named(Machine::v_dot2_f16_f16)},
    {id::amdgcn_fdot2_bf16_bf16, instruction, kPure, named(Machine::v_dot2_bf16_bf16)},
    {id::amdgcn_fdot2_f32_bf16, instruction, kPure, named(Machine::v_dot2_f32_bf16)},
    {id::amdgcn_udot4, instruction, kPure, named(Machine::v_dot4_u32_u8)},
    {id::amdgcn_udot8, instruction, kPure, named(Machine::v_dot8_u32_u4)},
    {id::amdgcn_fdot2c_f32_bf16, instruction, kPure, named(Machine::v_dot2_f32_bf16)},
    {id::amdgcn_udot2, instruction, kPure, named(Machine::v_dot2_u32_u16)},
    {id::amdgcn_sdot2, instruction, kPure, named(Machine::v_dot2_i32_i16)},
    {id::amdgcn_sdot4, signed_product<Machine::v_dot4_i32_iu8>, kPure, named(Machine::v_dot4_i32_i8)},
    {id::amdgcn_sdot8, signed_product<Machine::v_dot8_i32_iu4>, kPure, named(Machine::v_dot8_i32_i4)},
    {id::amdgcn_dot4_f32_fp8_fp8, instruction, kPure, named(Machine::v_dot4_f32_fp8_fp8)},
    {id::amdgcn_dot4_f32_fp8_bf8, instruction, kPure, named(Machine::v_dot4_f32_fp8_bf8)},
    {id::amdgcn_dot4_f32_bf8_fp8, instruction, kPure, named(Machine::v_dot4_f32_bf8_fp8)},
    {id::amdgcn_dot4_f32_bf8_bf8, instruction, kPure, named(Machine::v_dot4_f32_bf8_bf8)},
    {id::amdgcn_sudot4, mixed_product, kPure, named(Machine::v_dot4_i32_iu8)},
    {id::amdgcn_sudot8, mixed_product, kPure, named(Machine::v_dot8_i32_iu4)},

    {id::amdgcn_ds_read_tr4_b64, load_transposed, Op::machine_load, named(Machine::ds_load_b64_tr_b4)},
    {id::amdgcn_ds_read_tr6_b96, load_transposed, Op::machine_load, named(Machine::ds_load_b96_tr_b6)},
    {id::amdgcn_ds_read_tr8_b64, load_transposed, Op::machine_load, named(Machine::ds_load_b64_tr_b8)},
    {id::amdgcn_ds_read_tr16_b64, load_transposed, Op::machine_load, named(Machine::ds_load_b64_tr_b16)},
    {id::amdgcn_global_load_tr_b64, load_transposed, Op::machine_load, named(Machine::global_load_tr_b64)},
    {id::amdgcn_global_load_tr_b128, load_transposed, Op::machine_load, named(Machine::global_load_tr_b128)},

    {id::amdgcn_cvt_off_f32_i4, instruction, kPure, named(Machine::v_cvt_off_f32_i4)},
    {id::amdgcn_cvt_pk_i16, instruction, kPure, named(Machine::v_cvt_pk_i16_i32)},
    {id::amdgcn_cvt_pk_u16, instruction, kPure, named(Machine::v_cvt_pk_u16_u32)},
    {id::amdgcn_cvt_pk_u8_f32, instruction, kPure, named(Machine::v_cvt_pk_u8_f32)},
    {id::amdgcn_cvt_pknorm_i16, instruction, kPure, named(Machine::v_cvt_pk_norm_i16_f32)},
    {id::amdgcn_cvt_pknorm_u16, instruction, kPure, named(Machine::v_cvt_pk_norm_u16_f32)},
    {id::amdgcn_ashr_pk_i8_i32, instruction, kPure, named(Machine::v_ashr_pk_i8_i32)},
    {id::amdgcn_ashr_pk_u8_i32, instruction, kPure, named(Machine::v_ashr_pk_u8_i32)},
    {id::amdgcn_bitop3, logic_by_table, kPure, named(Machine::v_bitop3_b32)},
    {id::amdgcn_prng_b32, instruction, kPure, named(Machine::v_prng_b32)},
    {id::amdgcn_fma_legacy, instruction, kPure, named(Machine::v_fma_dx9_zero_f32)},
    {id::amdgcn_sad_hi_u8, instruction, kPure, named(Machine::v_sad_hi_u8)},
    {id::amdgcn_sad_u16, instruction, kPure, named(Machine::v_sad_u16)},
    {id::amdgcn_msad_u8, instruction, kPure, named(Machine::v_msad_u8)},
    {id::amdgcn_qsad_pk_u16_u8, instruction, kPure, named(Machine::v_qsad_pk_u16_u8)},
    {id::amdgcn_mqsad_pk_u16_u8, instruction, kPure, named(Machine::v_mqsad_pk_u16_u8)},
    {id::amdgcn_mqsad_u32_u8, instruction, kPure, named(Machine::v_mqsad_u32_u8)},

    {id::amdgcn_s_bitreplicate, instruction, kScalar, named(Machine::s_bitreplicate_b64_b32)},
    {id::amdgcn_s_quadmask, mask_instruction<Machine::s_quadmask_b64>, kScalar,
     named(Machine::s_quadmask_b32)},
    {id::amdgcn_s_wqm, mask_instruction<Machine::s_wqm_b64>, kScalar, named(Machine::s_wqm_b32)},
    {id::amdgcn_s_getpc, instruction, kEffect, named(Machine::s_getpc_b64)},
    {id::amdgcn_s_getreg, immediate_first, kEffect, named(Machine::s_getreg_b32)},
    {id::amdgcn_s_setreg, immediate_first, kEffect, named(Machine::s_setreg_b32)},
    {id::amdgcn_s_sendmsg, immediate_first, kEffect, named(Machine::s_sendmsg)},
    {id::amdgcn_s_sendmsghalt, immediate_first, kEffect, named(Machine::s_sendmsghalt)},
    {id::amdgcn_s_sendmsg_rtn, returning_message, kEffect},
    {id::amdgcn_s_sethalt, immediate_first, kEffect, named(Machine::s_sethalt)},
    {id::amdgcn_s_incperflevel, immediate_first, kEffect, named(Machine::s_incperflevel)},
    {id::amdgcn_s_decperflevel, immediate_first, kEffect, named(Machine::s_decperflevel)},
    {id::amdgcn_s_ttracedata, trace_data, kEffect, named(Machine::s_ttracedata)},
    {id::amdgcn_s_ttracedata_imm, immediate_first, kEffect, named(Machine::s_ttracedata_imm)},
    {id::amdgcn_s_dcache_inv, instruction, kOrdered, named(Machine::s_dcache_inv)},
    {id::amdgcn_s_dcache_inv_vol, instruction, kOrdered, named(Machine::s_dcache_inv_vol)},
    {id::amdgcn_s_dcache_wb, instruction, kOrdered, named(Machine::s_dcache_wb)},
    {id::amdgcn_s_dcache_wb_vol, instruction, kOrdered, named(Machine::s_dcache_wb_vol)},
    {id::amdgcn_buffer_wbinvl1, instruction, kOrdered, named(Machine::buffer_wbinvl1)},
    {id::amdgcn_buffer_wbinvl1_vol, instruction, kOrdered, named(Machine::buffer_wbinvl1_vol)},
    {id::amdgcn_s_memtime, instruction, kEffect, named(Machine::s_memtime)},
    {id::amdgcn_s_memrealtime, instruction, kEffect, named(Machine::s_memrealtime)},
    {id::amdgcn_s_sleep_var, instruction, kOrdered, named(Machine::s_sleep_var)},
    {id::amdgcn_s_waitcnt, immediate_first, kOrdered, named(Machine::s_waitcnt)},
    {id::amdgcn_s_wait_loadcnt, immediate_first, kOrdered, named(Machine::s_wait_loadcnt)},
    {id::amdgcn_s_wait_storecnt, immediate_first, kOrdered, named(Machine::s_wait_storecnt)},
    {id::amdgcn_s_wait_samplecnt, immediate_first, kOrdered, named(Machine::s_wait_samplecnt)},
    {id::amdgcn_s_wait_bvhcnt, immediate_first, kOrdered, named(Machine::s_wait_bvhcnt)},
    {id::amdgcn_s_wait_expcnt, immediate_first, kOrdered, named(Machine::s_wait_expcnt)},
    {id::amdgcn_s_wait_dscnt, immediate_first, kOrdered, named(Machine::s_wait_dscnt)},
    {id::amdgcn_s_wait_kmcnt, immediate_first, kOrdered, named(Machine::s_wait_kmcnt)},
    {id::amdgcn_s_nop, immediate_first, kEffect, named(Machine::s_nop)},
    {id::readcyclecounter, cycle_counter, kEffect},
    {id::readsteadycounter, steady_counter, kEffect},
}));

}  // namespace

std::span<const IntrinsicRow> instruction_intrinsics() { return kRows; }

}  // namespace lanewise::frontend
