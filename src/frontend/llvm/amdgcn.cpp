// The llvm.amdgcn.* intrinsics that become operations of `ir`, which passes can reason about.

#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "frontend/llvm/requests.h"
#include "ir/idioms.h"
#include "support/bits.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;
using ir::IntPredicate;
using Operands = Translator::Operands;
namespace id = llvm::Intrinsic;

// The `detail` of a hardware operation: the widths at which it exists. They are powers of two, so they can be
// or-ed.
constexpr uint32_t kSingle = 32;
constexpr uint32_t kUpToSingle = 16 | 32;
constexpr uint32_t kFromSingle = 32 | 64;
constexpr uint32_t kAnyFloat = 16 | 32 | 64;

void require_width(Call call, const llvm::Type* type) {
  const Shape shape = shape_of(type);
  const bool exists = std::has_single_bit(shape.bits()) && (shape.bits() & call.detail) != 0;
  if (!exists || shape.lanes != 1 || shape.element.kind == Kind::bfloat) call.refuse();
}

/// `op` on the arguments, at one of the widths in `detail`, with the call's fast-math flags.
void hardware(Call call) {
  require_width(call, call.source.getType());
  if (call.result().bits == 16) call.require(call.out.target().has(Feature::arithmetic_16_bit));
  const Parts operands =
      call.out.generate(ir::info(call.op).operands, [&](unsigned i) { return call.value(i); });
  call.define(call.out.emit(call.op, call.result().type(), operands, {}, call.flags()));
}

/// `op` with the last argument as its payload.
void with_immediate(Call call) {
  const uint16_t immediate = call.immediate(call.source.arg_size() - 1);
  direct(call,
         call.op == Op::lane_swizzle ? ir::Payload(ir::LaneExchange{immediate}) : ir::Immediate{immediate});
}

void id_on_axis(Call call) { direct(call, ir::Axis{call.detail}); }

void pointer_input(Call call) {
  if (call.result().bits != 64) call.refuse();
  if (call.op == Op::implicitarg_ptr) call.translator.summary.needs.set(Need::hidden_arguments);
  direct(call);
}

void wave_size(Call call) { call.define(call.out.b32(call.translator.target.wave_size)); }

void is_in_space(Call call) {
  const Value high = call.out.extract(call.value(0), 1);
  call.define(
      call.out.icmp(IntPredicate::eq, high,
                    call.out.emit(Op::aperture, Type::b32, {}, static_cast<AddressSpace>(call.detail))));
}

void cast_space(Call call) {
  call.define(cast_address(call.out, call.value(0), space_of(call.argument(0)->getType()),
                           space_of(call.source.getType())));
}

void define_ballot(Call call, Value condition) {
  require_width(call, call.source.getType());
  call.define(call.out.emit(Op::ballot, call.result().type(), {condition}));
}

void ballot(Call call) { define_ballot(call, call.value(0)); }

void ballot_of_comparison(Call call) {
  const auto predicate = static_cast<llvm::CmpInst::Predicate>(
      std::min<uint64_t>(call.immediate(2), llvm::CmpInst::BAD_ICMP_PREDICATE));
  const llvm::Type* type = call.argument(0)->getType();
  const bool fits = type->isIntegerTy()
                        ? llvm::CmpInst::isIntPredicate(predicate)
                        : type->isFloatingPointTy() && llvm::CmpInst::isFPPredicate(predicate);
  if (!fits) call.refuse();
  const Scalar left = call.scalar(0);
  define_ballot(call, compare(call.out, predicate, left, call.scalar(1)));
}

/// Reads each dword of a value of any type from one lane.
void read_lane(Call call) {
  const Shape shape = shape_of(call.source.getType());
  const Parts dwords = to_dwords(call.out, shape, call.translator.stored(call.argument(0)));
  // Where lanes disagree on the lane, the first one decides, as in llc's code.
  const Value lane = call.op == Op::read_lane ? call.out.op(Op::read_first_lane, {call.value(1)}) : Value();
  const Parts read = call.out.generate(dwords.size(), [&](unsigned i) {
    return lane ? call.out.op(call.op, {dwords[i], lane}) : call.out.op(call.op, {dwords[i]});
  });
  call.translator.define_stored(call.source, from_dwords(call.out, shape, read));
}

void permute_lanes(Call call) {
  require_instruction(call, isa::Op::ds_bpermute_b32);
  direct(call);
}

void permute_bytes(Call call) {
  require_instruction(call, isa::Op::v_perm_b32);
  direct(call);
}

void wave_barrier(Call call) {
  const Access access{.ordering = Ordering::acquire_release, .scope = Scope::wave};
  call.out.emit(Op::fence, Type::none, {}, access);
}

/// These ask for the instruction, whatever memory the address is in.
void atomic(Call call) {
  const auto update = static_cast<AtomicOp>(call.detail);
  const Shape shape = shape_of(call.source.getType());
  MemoryRef at = call.translator.memory_ref(call.argument(0), llvm::Align(std::bit_ceil(shape.bytes())));
  const bool is_number =
      shape.element == kFloat || shape.element == kDouble || update == AtomicOp::ordered_add;
  if (at.resource || shape.lanes != 1 || !is_number || call.argument(1)->getType() != call.source.getType())
    call.refuse();
  if (update == AtomicOp::ordered_add) require_instruction(call, isa::Op::global_atomic_ordered_add_b64);
  at.access.atomic = update;
  at.access.ordering = Ordering::relaxed;
  at.access.scope = Scope::agent;
  at.access.flags.set(AccessFlag::no_fine_grained_memory);
  call.define(call.out.emit(Op::atomic, shape.element.type(), {at.address, call.value(1)}, at.access));
}

void divide_scale(Call call) {
  require_width(call, call.argument(0)->getType());
  const Value numerator = call.value(0);
  const Value denominator = call.value(1);
  const Value scaled =
      call.out.op(Op::div_scale, {call.immediate(2) != 0 ? numerator : denominator, denominator, numerator});
  call.define_pair(call.out.keep(scaled),
                   call.out.keep(call.out.emit(Op::div_scale_flag, Type::b1, {scaled})));
}

void fast_divide(Call call) {
  constexpr ir::Accuracy kAccuracy{25};  // LLVM uses this intrinsic where 2.5 ulp will do.
  call.define_lanes(
      2, [&](Operands in) { return float_operation(call.out, Op::fdiv, in, call.flags(), kAccuracy); });
}

void exponent(Call call) {
  require_width(call, call.argument(0)->getType());
  call.define_lanes(1, [&](Operands in) { return float_exponent(call.out, in[0], call.result().bits); });
}

void legacy_multiply(Call call) {
  call.define_lanes(2, [&](Operands in) { return legacy_product(call.out, in[0], in[1]); });
}

void clamped_rsq(Call call) {
  require_width(call, call.source.getType());
  const Element element = call.result();
  const uint64_t largest = ir::infinity_bits(element.bits) - 1;
  const auto limit = [&](uint64_t sign) {
    return call.out.constant(element.type(), sign << (element.bits - 1) | largest);
  };
  const Value capped = call.out.op(Op::fmin, {call.out.op(Op::native_rsq, {call.value(0)}), limit(0)});
  call.define(call.out.op(Op::fmax, {capped, limit(1)}));
}

/// The whole product of the low 24 bits of two arguments.
Value product_of_24_bits(Call call) {
  const auto factor = [&](unsigned index) {
    return extended(call.out, {call.scalar(index).limbs, {24}}, call.sign())[0];
  };
  return call.out.emit(call.sign() == Sign::extend ? Op::smul_wide : Op::umul_wide, Type::b64,
                       {factor(0), factor(1)});
}

void multiply_24(Call call) {
  if (call.source.getType()->isIntegerTy(64)) return call.define(product_of_24_bits(call));
  if (!call.source.getType()->isIntegerTy(32)) call.refuse();
  call.define(call.out.op(call.op, {call.value(0), call.value(1)}));
}

void multiply_high_24(Call call) { call.define(call.out.extract(product_of_24_bits(call), 1)); }

constexpr uint32_t number(auto member) { return static_cast<uint32_t>(member); }

constexpr auto kRows = sorted_by_id(std::to_array<IntrinsicRow>({
    {id::amdgcn_workitem_id_x, id_on_axis, Op::work_item_id, 0},
    {id::amdgcn_workitem_id_y, id_on_axis, Op::work_item_id, 1},
    {id::amdgcn_workitem_id_z, id_on_axis, Op::work_item_id, 2},
    {id::amdgcn_workgroup_id_x, id_on_axis, Op::group_id, 0},
    {id::amdgcn_workgroup_id_y, id_on_axis, Op::group_id, 1},
    {id::amdgcn_workgroup_id_z, id_on_axis, Op::group_id, 2},
    {id::amdgcn_dispatch_id, direct, Op::dispatch_id},
    {id::amdgcn_dispatch_ptr, pointer_input, Op::dispatch_ptr},
    {id::amdgcn_queue_ptr, pointer_input, Op::queue_ptr},
    {id::amdgcn_kernarg_segment_ptr, pointer_input, Op::kernarg_ptr},
    {id::amdgcn_implicitarg_ptr, pointer_input, Op::implicitarg_ptr},
    {id::amdgcn_wavefrontsize, wave_size},
    {id::amdgcn_is_shared, is_in_space, {}, number(AddressSpace::local)},
    {id::amdgcn_is_private, is_in_space, {}, number(AddressSpace::scratch)},
    {id::amdgcn_addrspacecast_nonnull, cast_space},
    {id::amdgcn_groupstaticsize, direct, Op::static_lds_bytes},
    {id::amdgcn_dead, ignore},
    {id::amdgcn_unreachable, ignore},

    {id::amdgcn_flat_atomic_fmin_num, atomic, {}, number(AtomicOp::fmin)},
    {id::amdgcn_flat_atomic_fmax_num, atomic, {}, number(AtomicOp::fmax)},
    {id::amdgcn_global_atomic_fmin_num, atomic, {}, number(AtomicOp::fmin)},
    {id::amdgcn_global_atomic_fmax_num, atomic, {}, number(AtomicOp::fmax)},
    {id::amdgcn_global_atomic_ordered_add_b64, atomic, {}, number(AtomicOp::ordered_add)},

    {id::amdgcn_s_barrier, direct, Op::barrier},
    {id::amdgcn_wave_barrier, wave_barrier},
    {id::amdgcn_s_prefetch_data, ignore},
    {id::amdgcn_s_buffer_prefetch_data, ignore},
    {id::amdgcn_global_load_lds, load_from_pointer_to_lds},
    {id::amdgcn_load_to_lds, load_from_pointer_to_lds},
    {id::amdgcn_s_sleep, with_immediate, Op::sleep},
    {id::amdgcn_s_setprio, with_immediate, Op::set_priority},
    {id::amdgcn_iglp_opt, direct, Op::schedule_strategy},
    {id::amdgcn_sched_barrier, with_immediate, Op::schedule_barrier},
    {id::amdgcn_sched_group_barrier, direct, Op::schedule_group},

    {id::amdgcn_ballot, ballot, {}, kFromSingle},
    {id::amdgcn_icmp, ballot_of_comparison, {}, kFromSingle},
    {id::amdgcn_fcmp, ballot_of_comparison, {}, kFromSingle},
    {id::amdgcn_readfirstlane, read_lane, Op::read_first_lane},
    {id::amdgcn_readlane, read_lane, Op::read_lane},
    {id::amdgcn_mbcnt_lo, direct, Op::count_lanes_low},
    {id::amdgcn_mbcnt_hi, direct, Op::count_lanes_high},
    {id::amdgcn_ds_bpermute, permute_lanes, Op::lane_gather},
    {id::amdgcn_ds_permute, permute_lanes, Op::lane_scatter},
    {id::amdgcn_ds_swizzle, with_immediate, Op::lane_swizzle},

    {id::amdgcn_ubfe, hardware, Op::ubfe, kSingle},
    {id::amdgcn_sbfe, hardware, Op::sbfe, kSingle},
    {id::amdgcn_sffbh, hardware, Op::leading_signs, kSingle},
    {id::amdgcn_perm, permute_bytes, Op::byte_permute},
    {id::amdgcn_alignbyte, direct, Op::align_byte},
    {id::amdgcn_lerp, direct, Op::byte_lerp},
    {id::amdgcn_sad_u8, direct, Op::byte_sad},
    {id::amdgcn_mul_u24, multiply_24, Op::umul24},
    {id::amdgcn_mul_i24, multiply_24, Op::smul24, kSigned},
    {id::amdgcn_mulhi_u24, multiply_high_24},
    {id::amdgcn_mulhi_i24, multiply_high_24, {}, kSigned},

    {id::amdgcn_rcp, hardware, Op::native_rcp, kAnyFloat},
    {id::amdgcn_rsq, hardware, Op::native_rsq, kAnyFloat},
    {id::amdgcn_sqrt, hardware, Op::native_sqrt, kAnyFloat},
    {id::amdgcn_fract, hardware, Op::native_fract, kAnyFloat},
    {id::amdgcn_exp2, hardware, Op::native_exp2, kUpToSingle},
    {id::amdgcn_log, hardware, Op::native_log2, kUpToSingle},
    {id::amdgcn_sin, hardware, Op::native_sin, kUpToSingle},
    {id::amdgcn_cos, hardware, Op::native_cos, kUpToSingle},
    {id::amdgcn_fmed3, hardware, Op::fmed3, kUpToSingle},
    {id::amdgcn_frexp_mant, hardware, Op::frexp_mantissa, kAnyFloat},
    {id::amdgcn_frexp_exp, exponent, {}, kAnyFloat},
    {id::amdgcn_class, classify},
    {id::amdgcn_div_scale, divide_scale, {}, kFromSingle},
    {id::amdgcn_div_fmas, hardware, Op::div_fmas, kFromSingle},
    {id::amdgcn_div_fixup, hardware, Op::div_fixup, kAnyFloat},
    {id::amdgcn_trig_preop, hardware, Op::trig_preop, 64},
    {id::amdgcn_fdiv_fast, fast_divide},
    {id::amdgcn_fmul_legacy, legacy_multiply},
    {id::amdgcn_rsq_clamp, clamped_rsq, {}, kAnyFloat},
    {id::amdgcn_cubeid, direct, Op::cube_id},
    {id::amdgcn_cubesc, direct, Op::cube_sc},
    {id::amdgcn_cubetc, direct, Op::cube_tc},
    {id::amdgcn_cubema, direct, Op::cube_ma},
    {id::amdgcn_cvt_pkrtz, direct, Op::pack_toward_zero},
}));

}  // namespace

std::span<const IntrinsicRow> amdgcn_intrinsics() { return kRows; }

}  // namespace lanewise::frontend
