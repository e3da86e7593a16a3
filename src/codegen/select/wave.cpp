#include "codegen/select/selector.h"
#include "target/model/memory_limits.h"
#include "target/model/operand_fields.h"
#include "target/model/system_codes.h"

namespace lanewise::codegen {

using isa::Op;
using mir::Operand;

void Selector::select_ballot(Value value) {
  const Value vote = inst_of(value).operand(0);
  const ir::Inst& def = inst_of(vote);
  // A vector comparison clears the bits of the lanes that are off.
  const bool is_masked =
      (def.op == ir::Op::icmp || def.op == ir::Op::fcmp) && def.block == block_ && !is_scalar(vote);
  const Operand mask = is_masked ? whole(vote) : b_.mask_and(whole(vote), fn_.exec());
  const std::span<Operand> pieces = values_.define(value);
  for (unsigned i = 0; i < pieces.size(); ++i)
    pieces[i] = i < mask.dwords ? mir::piece_of(mask, i) : Operand::constant(0);
}

void Selector::select_barrier(ir::Op op) {
  if (fn_.max_group_size <= fn_.target.wave_size) {
    // A group of one wave needs no barrier, but accesses must still stay on their side of it.
    b_.append(fn_.create(mir::Pseudo::fence, {}, {})).access.scope = Scope::lane;
    return;
  }
  if (!fn_.target.has(Feature::split_barriers)) {
    b_.emit(Op::s_barrier, {}, {});
    return;
  }
  if (op != ir::Op::barrier_wait)
    b_.emit(Op::s_barrier_signal, {}, {Operand::constant(model::kWorkGroupBarrier)});
  if (op != ir::Op::barrier_signal)
    b_.emit(Op::s_barrier_wait, {}, {}).modifiers.offset = model::kWorkGroupBarrier;
}

/// In a group of one wave the signal does nothing, and leaves SCC as it was. So that starts as true (llc does
/// the same).
void Selector::select_first_signal(Value value) {
  const unsigned dwords = values_.dwords(value);
  const Operand truth = Operand::constant(UINT64_MAX, dwords);
  if (fn_.max_group_size <= fn_.target.wave_size) {
    select_barrier(ir::Op::barrier_signal);
    return define(value, truth);
  }
  const Operand before = fn_.new_values(mir::Bank::scc), is_first = fn_.new_values(mir::Bank::scc);
  b_.emit(Op::s_cmp_eq_u32, {before}, {Operand::constant(0), Operand::constant(0)});
  b_.emit(Op::s_barrier_signal_isfirst, {is_first}, {Operand::constant(model::kWorkGroupBarrier), before});
  define(value, choose_by_scc({is_first}, truth, Operand::constant(0, dwords)));
}

/// Where s_trap may do nothing, the wave then does the trap handler's work itself: it tells the host to abort
/// the queue whose doorbell this is, and halts.
void Selector::select_trap(const ir::Inst& trap) {
  Operand queue_address;
  if (trap.operand_count != 0) {
    const auto [low, high] = halves(trap.operand(0));
    queue_address = b_.join_in(mir::Bank::sgpr, Pair{in_sgpr(low), in_sgpr(high)});
  }
  b_.emit(Op::s_trap, {}, std::span(&queue_address, trap.operand_count)).modifiers.offset = model::kTrapAbort;
  if (!fn_.target.has(Feature::privileged_trap_bug)) return;
  const Operand doorbell = b_.op(Op::s_sendmsg_rtn_b32, {});
  b_.last().modifiers.offset = model::kMessageGetDoorbell;
  const Operand queue = b_.op(Op::s_and_b32, {doorbell, Operand::constant(model::kDoorbellIdMask)});
  const Operand message = b_.op(Op::s_or_b32, {queue, Operand::constant(model::kInterruptQueueAbort)});
  b_.emit(Op::s_sendmsg, {}, {message}).modifiers.offset = model::kMessageInterrupt;
  b_.emit(Op::s_sethalt, {}, {}).modifiers.offset = model::kFatalHalt;
}

void Selector::select_table_access(Value value) {
  using enum mir::Pseudo;
  const ir::Inst& inst = inst_of(value);
  const unsigned dwords = fn_.target.lane_mask_dwords();
  const auto emit = [&](mir::Pseudo pseudo, Operand result, std::initializer_list<Operand> uses) {
    access_table(b_, pseudo, inst.payload.number<ir::LaneTable>(), result, uses);
    if (inst.type != ir::Type::none) define(value, result);
  };
  switch (inst.op) {
    case ir::Op::table_value: return emit(table_value, fn_.new_values(mir::Bank::vgpr), {});
    case ir::Op::table_lane:
      return emit(table_lane, fn_.new_values(mir::Bank::sgpr), {for_m0(inst.operand(0))});
    case ir::Op::set_table_lane:
      return emit(set_table_lane, {}, {for_m0(inst.operand(0)), for_m0(inst.operand(1))});
    default: break;
  }
  Pair mask;
  for (unsigned i = 0; i < dwords; ++i) mask[i] = in_sgpr(dword(inst.operand(0), i));
  emit(inst.op == ir::Op::fill_table ? fill_table : copy_table, {},
       {b_.join_in(mir::Bank::sgpr, std::span(mask).first(dwords)), dword(inst.operand(1))});
}

void Selector::select_wave_operation(Value value) {
  const ir::Inst& inst = inst_of(value);
  const auto with_immediate = [&](Op op, uint64_t immediate) {
    b_.emit(op, {}, {}).modifiers.offset = static_cast<int32_t>(immediate);
  };
  switch (inst.op) {
    case ir::Op::fence: b_.append(fn_.create(mir::Pseudo::fence, {}, {})).access = inst.access(); return;
    case ir::Op::read_first_lane: return define(value, in_sgpr(dword(inst.operand(0))));
    case ir::Op::lane_gather:
    case ir::Op::lane_scatter: {
      // Only the address's low bits choose the lane, so the sum may wrap.
      BaseOffset address = split_constant_offset(source_, inst.operand(0));
      if (address.offset < 0 || address.offset > model::kLdsOffsets.most) address = {inst.operand(0)};
      define(value, b_.op(forms_of(inst.op).v32, {dword(address.base), dword(inst.operand(1))}));
      b_.last().modifiers.offset = static_cast<int32_t>(address.offset);
      return;
    }
    case ir::Op::lane_swizzle:
      define(value, b_.op(Op::ds_swizzle_b32, {dword(inst.operand(0))}));
      b_.last().modifiers.offset = inst.as<ir::LaneExchange>().pattern;
      return;
    case ir::Op::barrier:
    case ir::Op::barrier_signal:
    case ir::Op::barrier_wait: return select_barrier(inst.op);
    case ir::Op::barrier_signal_first: return select_first_signal(value);
    case ir::Op::schedule_barrier:
      b_.append(fn_.create(mir::Pseudo::schedule_barrier, {}, {})).modifiers.offset =
          static_cast<int32_t>(inst.payload.number<ir::Immediate>());
      return;
    case ir::Op::schedule_group:
      b_.append(fn_.create(mir::Pseudo::schedule_group, {},
                           {{whole(inst.operand(0)), whole(inst.operand(1)), whole(inst.operand(2))}}));
      return;
    case ir::Op::schedule_strategy:
      b_.append(fn_.create(mir::Pseudo::schedule_strategy, {}, {{whole(inst.operand(0))}}));
      return;
    case ir::Op::sleep: return with_immediate(Op::s_sleep, inst.payload.number<ir::Immediate>());
    case ir::Op::set_priority: return with_immediate(Op::s_setprio, inst.payload.number<ir::Immediate>());
    default: return select_trap(inst);
  }
}

}  // namespace lanewise::codegen
