// The intrinsics for a wave's named registers, its barriers, global wave sync, and its end.

#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "frontend/llvm/requests.h"
#include "target/model/operand_fields.h"
#include "target/model/system_codes.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;
using Machine = isa::Op;
namespace id = llvm::Intrinsic;

/// Whether the first argument names this register, and `type` has its width.
bool names_register(Call call, const llvm::Type* type, llvm::StringRef name, unsigned bits) {
  const auto* names =
      llvm::dyn_cast<llvm::MDNode>(llvm::cast<llvm::MetadataAsValue>(call.argument(0))->getMetadata());
  return names && names->getNumOperands() == 1 && names->getOperand(0).equalsStr(name) &&
         type->isIntegerTy(bits);
}

/// Device libraries read `exec` to learn which lanes are active. M0 holds what the source last put there.
void read_register(Call call) {
  const auto is = [&](llvm::StringRef name, unsigned bits) {
    return names_register(call, call.source.getType(), name, bits);
  };
  if (is("m0", 32)) return direct(call, ir::RegisterCode{isa::kM0.code});
  if (!is("exec", 64) && !is("exec_lo", 32) && !is("exec_hi", 32)) call.refuse();
  const Value active = call.out.emit(Op::ballot, Type::b64, {call.out.truth(true)});
  call.define(is("exec", 64) ? active : call.out.extract(active, is("exec_lo", 32) ? 0 : 1));
}

void write_register(Call call) {
  if (!names_register(call, call.argument(1)->getType(), "m0", 32)) call.refuse();
  const Value value = call.out.op(Op::read_first_lane, {call.value(1)});
  call.out.emit(Op::set_register, Type::none, {value}, ir::RegisterCode{isa::kM0.code});
}

void wave_id(Call call) {
  call.require(call.out.target().has(Feature::group_ids_in_trap_registers));
  direct(call);
}

void end_wave(Call call) { emit_request(call, {.op = Machine::s_endpgm}, Type::none, {}); }

/// A kernel has only its work-group's barrier, so a number that is not constant can be no other.
void require_group_barrier(Call call) {
  call.require(call.out.target().has(Feature::split_barriers));
  const auto* number = llvm::dyn_cast<llvm::ConstantInt>(call.argument(0));
  if (number != nullptr && number->getSExtValue() != model::kWorkGroupBarrier)
    fail("barrier {} is not supported: {} gives a kernel only its work-group's, which is {}",
         number->getSExtValue(), call.out.target().processor->name, model::kWorkGroupBarrier);
}

void half_barrier(Call call) {
  require_group_barrier(call);
  direct(call);
}

void barrier_state(Call call) {
  require_group_barrier(call);
  call.define(emit_request(call, {.op = call.instruction}, Type::b32,
                           std::array{call.out.b32(model::kWorkGroupBarrier)}));
}

/// llc takes the named barriers on all of gfx12, but they begin with gfx1250.
void unavailable(Call call) { call.require(false); }

/// The arguments are any count of waves, and the number of a resource, which goes in bits 16 to 21 of M0.
void global_wave_sync(Call call) {
  Emitter& out = call.out;
  const unsigned last = call.source.arg_size() - 1;
  const std::array operands{call.value(0), out.with_constant(Op::shl, call.value(last), 16)};
  const auto emit = [&] {
    emit_request(call, {.op = call.instruction}, Type::none, Parts(operands).last(last + 1));
  };
  if (out.target().has(Feature::wave_sync_replays)) return emit();
  // An interrupted instruction shows as a memory violation, and is repeated (LLVM's emitGWSMemViolTestLoop).
  constexpr auto kField = static_cast<uint32_t>(model::kMemoryViolationField);
  out.repeat({}, [&](Parts /*state*/) {
    emit_request(call, {.op = Machine::s_setreg_b32, .immediate = kField}, Type::none,
                 std::array{out.b32(0)});
    emit();
    const Value violated =
        emit_request(call, {.op = Machine::s_getreg_b32, .immediate = kField}, Type::b32, {});
    return Emitter::Iteration{{}, out.compare_with(ir::IntPredicate::ne, violated, 0)};
  });
}

constexpr Op kOrdered = Op::machine_ordered;

constexpr auto kRows = sorted_by_id(std::to_array<IntrinsicRow>({
    {id::read_register, read_register, Op::get_register},
    {id::read_volatile_register, read_register, Op::get_register},
    {id::write_register, write_register},
    {id::amdgcn_wave_id, wave_id, Op::wave_id},
    {id::amdgcn_endpgm, end_wave, kOrdered},

    {id::amdgcn_s_barrier_signal, half_barrier, Op::barrier_signal},
    {id::amdgcn_s_barrier_signal_isfirst, half_barrier, Op::barrier_signal_first},
    {id::amdgcn_s_barrier_wait, half_barrier, Op::barrier_wait},
    {id::amdgcn_s_get_barrier_state, barrier_state, kOrdered, Machine::s_get_barrier_state},
    {id::amdgcn_s_barrier_init, unavailable},
    {id::amdgcn_s_barrier_join, unavailable},
    {id::amdgcn_s_barrier_leave, unavailable},
    {id::amdgcn_s_barrier_signal_var, unavailable},
    {id::amdgcn_s_get_named_barrier_state, unavailable},

    {id::amdgcn_ds_gws_init, global_wave_sync, kOrdered, Machine::ds_gws_init},
    {id::amdgcn_ds_gws_barrier, global_wave_sync, kOrdered, Machine::ds_gws_barrier},
    {id::amdgcn_ds_gws_sema_v, global_wave_sync, kOrdered, Machine::ds_gws_sema_v},
    {id::amdgcn_ds_gws_sema_br, global_wave_sync, kOrdered, Machine::ds_gws_sema_br},
    {id::amdgcn_ds_gws_sema_p, global_wave_sync, kOrdered, Machine::ds_gws_sema_p},
    {id::amdgcn_ds_gws_sema_release_all, global_wave_sync, kOrdered, Machine::ds_gws_sema_release_all},
}));

}  // namespace

std::span<const IntrinsicRow> wave_state_intrinsics() { return kRows; }

}  // namespace lanewise::frontend
