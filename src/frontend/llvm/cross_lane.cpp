// The llvm.amdgcn.* intrinsics that move values between lanes, reduce over them, or turn them all on.

#include "target/model/cross_lane.h"

#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "frontend/llvm/requests.h"
#include "frontend/llvm/resources.h"
#include "isa/rules.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;
using Machine = isa::Op;
using isa::Request;
using enum Request::Option;
namespace id = llvm::Intrinsic;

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

/// `detail` says which argument moves. Argument 0 is the old value, so in mov.dpp the source is its own.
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
  Request request{.op = call.instruction};
  request.options.set(fetch_inactive, call.immediate(4) != 0);
  request.options.set(bound_control, call.immediate(5) != 0);
  const auto selector = [&](unsigned i) { return call.out.op(Op::read_first_lane, {call.value(2 + i)}); };
  move_lanes(call, request, 1, call.out.generate(2, selector), 0);
}

void permute_rows_by_lane(Call call) {
  Request request{.op = call.instruction};
  request.options.set(fetch_inactive, call.immediate(3) != 0);
  request.options.set(bound_control, call.immediate(4) != 0);
  move_lanes(call, request, 1, argument_dwords(call, 2), 0);
}

/// The two results are the halves of a b64.
void swap_rows(Call call) {
  Request request{.op = call.instruction};
  request.options.set(fetch_inactive, call.immediate(2) != 0);
  request.options.set(bound_control, call.immediate(3) != 0);
  const Value both = emit_request(call, request, Type::b64, std::array{call.value(1), call.value(0)});
  call.translator.define_stored(call.source,
                                call.out.generate(2, [&](unsigned i) { return call.out.extract(both, i); }));
}

void exchange_halves(Call call) {
  if (call.translator.target.wave_size == 32) return call.translator.define_as(call.source, call.argument(0));
  move_lanes(call, {.op = call.instruction}, 0, {}, std::nullopt);
}

Type mask_type(Call call) { return ir::type_of_bits(call.translator.target.wave_size); }

/// Of a mask that is not empty.
Value lowest_lane(Call call, Value mask) {
  const Scalar lanes = call.out.scalar(mask, {call.translator.target.wave_size});
  return resize(call.out, count_zeros(call.out, Op::trailing_zeros, lanes, false), 32, Sign::zero).value();
}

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

/// Where ds_bpermute stays within each half of a wave64, a loop serves the lanes: each turn reads the lane
/// that the first of those left names, for all that name it.
Parts shuffle_by_reads(Call call, Parts values, Value index) {
  Emitter& out = call.out;
  const Value active = out.emit(Op::ballot, Type::b64, {out.truth(true)});
  const Parts end = out.repeat(out.join(out.keep(active), values), [&](Parts state) {
    const Value source = out.op(Op::read_lane, {index, lowest_lane(call, state[0])});
    const Value is_served = out.icmp(ir::IntPredicate::eq, index, source);
    const Value lane = out.with_constant(Op::bit_and, source, 63);
    const Parts read =
        out.generate(values.size(), [&](unsigned i) { return out.op(Op::read_lane, {values[i], lane}); });
    const Value rest = out.op(Op::bit_xor, {state[0], out.emit(Op::ballot, Type::b64, {is_served})});
    return Emitter::Iteration{out.join(out.keep(rest), out.select_parts(is_served, read, state.subspan(1))),
                              out.compare_with(ir::IntPredicate::ne, rest, 0)};
  });
  return end.subspan(1);
}

void shuffle(Call call) {
  const Parts values = argument_dwords(call, 0);
  if (!isa::is_available(Machine::ds_bpermute_b32, call.out.target()) ||
      !model::bpermute_reaches_whole_wave(call.out.target()))
    return define_dwords(call, shuffle_by_reads(call, values, call.value(1)));
  const Value address = call.out.with_constant(Op::shl, call.value(1), 2);
  define_dwords(call, call.out.generate(values.size(), [&](unsigned i) {
    return call.out.op(Op::lane_gather, {address, values[i]});
  }));
}

/// Whether any lane of the four that this one belongs to votes so.
void vote_in_quad(Call call) {
  Emitter& out = call.out;
  const Value votes = out.emit(Op::ballot, mask_type(call), {call.value(0)});
  const Request request{.op = mask_type(call) == Type::b64 ? Machine::s_wqm_b64 : Machine::s_wqm_b32};
  call.define(
      out.emit(Op::lane_bit, Type::b1, {emit_request(call, request, mask_type(call), std::array{votes})}));
}

// A kernel has no helper lanes.
void is_live(Call call) { call.define(call.out.truth(true)); }
void without_helpers(Call call) { call.translator.define_as(call.source, call.argument(0)); }

/// `op` on each dword of the arguments.
void on_each_dword(Call call) {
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

/// A loop over the active lanes, which unlike a DPP tree is right whichever lanes are on.
void reduce_wave(Call call) {
  Emitter& out = call.out;
  const Element element = call.result();
  if (call.source.getType()->isVectorTy() || (element.bits != 32 && element.bits != 64)) call.refuse();
  if ((element.kind == Kind::integer) != has_trait(call.op, ir::Trait::integer)) call.refuse();
  const Parts values = argument_dwords(call, 0);
  const Value active = out.emit(Op::ballot, mask_type(call), {out.truth(true)});
  const Parts start = out.join(identity_of(out, call.op, element).limbs, out.keep(active));
  const Parts end = out.repeat(start, [&](Parts state) {
    const Value lane = lowest_lane(call, state[1]);
    const Parts read =
        out.generate(values.size(), [&](unsigned i) { return out.op(Op::read_lane, {values[i], lane}); });
    const std::array both{out.scalar(state[0], element), scalar_from_dwords(out, read, element)};
    const Scalar next = element.kind == Kind::integer ? integer_binary(out, call.op, both[0], both[1])
                        : call.op == Op::fmin || call.op == Op::fmax
                            ? float_min_max(out, call.op, NanRule::ignore, both[0], both[1], {})
                            : float_operation(out, call.op, both, {});
    const Value rest = out.op(Op::bit_and, {state[1], out.with_constant(Op::sub, state[1], 1)});
    return Emitter::Iteration{out.join(next.limbs, out.keep(rest)),
                              out.compare_with(ir::IntPredicate::ne, rest, 0)};
  });
  call.define(end[0]);
}

constexpr Op kLanes = Op::machine_across_lanes;

constexpr auto kRows = sorted_by_id(std::to_array<IntrinsicRow>({
    {id::amdgcn_mov_dpp, move_dpp16, kLanes, 0},
    {id::amdgcn_update_dpp, move_dpp16, kLanes, 1},
    {id::amdgcn_mov_dpp8, move_dpp8, kLanes},
    {id::amdgcn_permlane16, permute_rows, kLanes, Machine::v_permlane16_b32},
    {id::amdgcn_permlanex16, permute_rows, kLanes, Machine::v_permlanex16_b32},
    {id::amdgcn_permlane16_var, permute_rows_by_lane, kLanes, Machine::v_permlane16_var_b32},
    {id::amdgcn_permlanex16_var, permute_rows_by_lane, kLanes, Machine::v_permlanex16_var_b32},
    {id::amdgcn_permlane16_swap, swap_rows, kLanes, Machine::v_permlane16_swap_b32},
    {id::amdgcn_permlane32_swap, swap_rows, kLanes, Machine::v_permlane32_swap_b32},
    {id::amdgcn_permlane64, exchange_halves, kLanes, Machine::v_permlane64_b32},
    {id::amdgcn_inverse_ballot, inverse_ballot},
    {id::amdgcn_writelane, write_lane},
    {id::amdgcn_strict_wwm, on_each_dword, Op::whole_wave},
    {id::amdgcn_wwm, on_each_dword, Op::whole_wave},
    {id::amdgcn_set_inactive, on_each_dword, Op::set_inactive},
    {id::amdgcn_wave_shuffle, shuffle},
    {id::amdgcn_wqm_vote, vote_in_quad, Op::machine_scalar},
    {id::amdgcn_softwqm, without_helpers},
    {id::amdgcn_ps_live, is_live},
    {id::amdgcn_live_mask, is_live},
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
}));

}  // namespace

std::span<const IntrinsicRow> cross_lane_intrinsics() { return kRows; }

}  // namespace lanewise::frontend
