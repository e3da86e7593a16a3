#include "codegen/select/select.h"

#include <algorithm>
#include <ranges>

#include "codegen/select/machine_function.h"
#include "codegen/select/selector.h"
#include "codegen/select/whole_wave.h"
#include "ir/counted.h"
#include "mir/machine.h"
#include "support/causes.h"
#include "support/error.h"

namespace lanewise::codegen {

using ir::Op;
using mir::Operand;

mir::Function select_instructions(const ir::Module& module, const ir::Function& source,
                                  ir::Analyses& analyses, mir::RegisterCount caps,
                                  const mir::CallContext& context) {
  mir::Function fn = create_machine_function(module, source, caps);
  fn.values.reserve(2 * source.insts.size());
  fn.frame.is_closed = fn.frame.returns && context.is_closed;
  Causes causes;
  causes.collect([&] { Selector(module, source, analyses, context, fn).run(); },
                 [&] { return Site{.position = source_position(module.sources, fn.location)}; });
  causes.throw_if_any();
  return fn;
}

Selector::Selector(const ir::Module& module, const ir::Function& source, ir::Analyses& analyses,
                   const mir::CallContext& context, mir::Function& fn)
    : module_(module),
      source_(source),
      fn_(fn),
      b_(fn),
      plan_(analyses),
      values_(source, fn.target, choose_banks(source, plan_, fn.target)),
      structurizer_(source, plan_, values_, b_),
      footprints_(module, source, analyses, fn),
      use_counts_(source.insts.size()),
      sign_extended_(source.insts.size()),
      context_(context) {}

void Selector::run() {
  count_uses();
  lay_out_frame();
  for (const ir::BlockId block : plan_.order.blocks) {
    block_ = block;
    structurizer_.enter(block);
    carries_.find(source_, block, values_);
    const std::vector<Value>& insts = source_[block].insts;
    fn_[b_.block()].insts.reserve(insts.size() + insts.size() / 2 + 2);
    if (block == ir::kEntry) {
      source_.kernel ? start_kernel(*source_.kernel) : start_function();
      structurizer_.start();
    }
    for (const Value& value : insts) {
      fn_.location = inst_of(value).location;
      const size_t first_new = fn_[b_.block()].insts.size();
      select(value);
      if (ir::is_counted(inst_of(value))) mark_counted(first_new);
      if (footprints_.is_wanted()) footprints_.describe(value, selected_since(first_new), values_);
      if (assembly_.holds_exec()) assembly_.apply_exec(inst_of(value), first_new);
      if (inst_of(value).op == Op::schedule_barrier) stop_folding_across(value);
    }
    fn_.location = {};
  }
  compute_in_whole_wave(fn_, whole_wave_copies_);
}

/// A terminator may have moved on to a shorter block.
std::span<mir::Inst* const> Selector::selected_since(size_t first) {
  const std::span<mir::Inst* const> insts = fn_[b_.block()].insts;
  return insts.subspan(std::min(first, insts.size()));
}

void Selector::mark_counted(size_t first) {
  for (mir::Inst* inst : selected_since(first))
    inst->access.counted = mir::is_vector_memory(inst->info().unit);
}

/// It saturates their use counts, as a value with many uses is never folded.
void Selector::stop_folding_across(const Value& barrier) {
  const std::span<const Value> earlier(source_[block_].insts.data(), &barrier);
  for (const Value value : earlier | std::views::reverse) {
    if (inst_of(value).op == Op::schedule_barrier) return;
    if (use_counts_[value] != 0) use_counts_[value] = UINT8_MAX;
  }
}

void Selector::count_uses() {
  for (const ir::Block& block : source_.blocks) {
    for (const Value value : block.insts) {
      const ir::Inst& inst = inst_of(value);
      fn_.frame.calls |= inst.op == Op::call;
      for (const Value operand : inst.operands()) {
        sign_extended_[operand] = use_counts_[operand] == 0 && inst.op == Op::sext;
        use_counts_[operand] += use_counts_[operand] < UINT8_MAX ? 1 : 0;
      }
    }
  }
}

const ir::Inst* Selector::foldable_def(Value value, Op op, unsigned most_uses) const {
  const ir::Inst& inst = inst_of(value);
  return inst.op == op && inst.block == block_ && use_counts_[value] <= most_uses ? &inst : nullptr;
}

void Selector::define(Value value, const Pair& pair) {
  std::ranges::copy(pair, values_.define(value).begin());
}

Operand Selector::in_vgprs(Value value) {
  const std::span<const Operand> pieces = values_.pieces(value);
  return pieces.size() == 1 ? dword(value) : b_.join_in(mir::Bank::vgpr, pieces);
}

Operand Selector::in_sgpr(const Operand& piece) {
  if (!piece.is_values() || fn_.bank(piece.value()) == mir::Bank::sgpr) return piece;
  return b_.op(isa::Op::v_readfirstlane_b32, {piece});
}

Operand Selector::source_for(isa::Op op, unsigned index, Value value) {
  const isa::OperandInfo& use = fn_.info(op).uses[index];
  const bool is_packed = use.type == isa::DataType::packed_f16;
  bool neg = false;
  bool abs = false;
  if (!is_packed && (use.float_modifiers || use.neg_only) && inst_of(value).op == Op::fneg) {
    neg = true;
    value = inst_of(value).operand(0);
  }
  if (use.float_modifiers && inst_of(value).op == Op::fabs) {
    abs = true;
    value = inst_of(value).operand(0);
  }
  const bool hi =
      fn_.may_use_upper_half(fn_.info(op), use) && inst_of(value).op == Op::high16 && !is_scalar(value);
  Operand operand = whole(hi ? inst_of(value).operand(0) : value);
  if (hi && operand.is_constant()) {
    operand = Operand::constant(operand.bits() >> 16);
  } else {
    operand.hi = hi;
  }
  operand.neg = neg;
  operand.abs = abs;
  operand.hi_for_hi = is_packed;
  return operand;
}

void Selector::select_from_table(Value value) {
  const ir::Inst& inst = inst_of(value);
  const Forms& forms = forms_of(inst.op);
  const ir::Type type = inst.operand_count == 0 ? inst.type : inst_of(inst.operand(0)).type;
  const bool scalar = is_scalar(value) && forms.scalar(type) != kNoForm && fn_.has(forms.scalar(type));
  isa::Op op = scalar ? forms.scalar(type) : forms.vector(type);
  if (op == kNoForm) fail("{} on {} bits is not supported", ir::info(inst.op).name, ir::bits_of(type));
  const bool reversed = forms.reversed && !scalar && fn_.has(op);
  if (forms.reversed && !fn_.has(op)) op = forms.v64_forward;

  std::array<Operand, 3> uses;
  for (unsigned i = 0; i < inst.operand_count; ++i) {
    uses[i] = source_for(op, i, inst.operand(reversed ? 1 - i : i));
    // Clamping needs VOP3, which has no room for a literal here.
    if (forms.clamp && uses[i].is_constant() && !fn_.target.has(Feature::vop3_literal) &&
        !mir::is_inline(uses[i], fn_.target))
      uses[i] = b_.in_bank(mir::Bank::sgpr, uses[i]);
  }
  const Operand result = b_.op(op, std::span(uses).first(inst.operand_count));
  b_.last().modifiers.clamp = forms.clamp;
  b_.last().may_contract = inst.flags.has(ir::Flag::contract);
  b_.last().no_nans = inst.flags.has(ir::Flag::no_nans);
  define(value, is_scalar(value) ? in_sgpr(result) : result);
}

void Selector::select_terminator(const ir::Inst& inst) {
  assembly_.release_exec();
  if (inst.op == Op::ret) {
    source_.kernel ? structurizer_.leave_by_return() : select_return(inst);
  } else if (inst.op == Op::jump) {
    structurizer_.leave_by_jump();
  } else if (plan_.uniformity.divergent[inst.operand(0)]) {
    structurizer_.leave_by_divergent_branch(mask_condition(inst.operand(0)));
  } else {
    structurizer_.leave_by_uniform_branch(scc_condition(inst.operand(0)));
  }
}

void Selector::select(Value value) {
  const ir::Inst& inst = inst_of(value);
  if (fn_.target.has(Feature::scalar_float) && is_scalar(value) && select_scalar_float(value)) return;
  switch (inst.op) {
    case Op::phi:
    case Op::declare_scope: return;
    case Op::kernarg_ptr:
    case Op::preloaded_argument:
    case Op::dispatch_ptr:
    case Op::queue_ptr:
    case Op::dispatch_id:
    case Op::group_id:
    case Op::work_item_id:
    case Op::global_address:
    case Op::function_address:
    case Op::slot_address:
    case Op::wave_id:
    case Op::aperture: return select_input(value);

    case Op::select:
      if (!indexed_.select(value)) select_conditional_move(value);
      return;
    case Op::pin: fn_.float_mode.is_dynamic = true; [[fallthrough]];
    case Op::freeze: return select_freeze(value);
    case Op::tuple: return select_tuple(value);
    case Op::extract: return values_.alias(value, values_.pieces(inst.operand(0)).subspan(inst.index()));
    case Op::trunc:
    case Op::anyext: return values_.alias(value, values_.pieces(inst.operand(0)));
    case Op::pack16: return select_pack16(value);
    case Op::high16:
      return define(value, binary(Op::lshr, is_scalar(value), dword(inst.operand(0)), Operand::constant(16)));
    case Op::zext:
    case Op::sext: return select_extension(value);

    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: return inst.type == ir::Type::b1 ? select_boolean_logic(value) : select_logic(value);
    case Op::add:
    case Op::ptr_add:
    case Op::sub: return select_add(value);
    case Op::mul:
    case Op::umul24:
    case Op::smul24:
    case Op::umul_wide:
    case Op::smul_wide: return select_multiply(value);
    case Op::shl:
    case Op::lshr:
    case Op::ashr: return select_shift(value);
    case Op::abs:
    case Op::popcount:
    case Op::ubfe:
    case Op::sbfe: return select_bit_operation(value);
    case Op::icmp:
    case Op::fcmp: return select_comparison(value);

    case Op::fneg:
    case Op::fabs:
    case Op::fcopysign: return select_sign_operation(value);
    case Op::fsub:
    case Op::fcanonicalize:
    case Op::fconvert:
    case Op::signed_to_float:
    case Op::unsigned_to_float:
    case Op::div_scale:
    case Op::div_scale_flag:
    case Op::div_fmas: return select_float_special(value);
    case Op::fdiv: return select_division(value);
    case Op::get_mode:
    case Op::set_mode: return select_mode_access(value);

    case Op::load: return is_scalar(value) ? select_scalar_load(value) : select_load(value);
    case Op::store: return select_store(inst);
    case Op::atomic:
    case Op::compare_swap: return select_atomic(value);
    case Op::image_load:
    case Op::image_store:
    case Op::image_atomic: return select_image(value);
    case Op::buffer_load:
    case Op::buffer_store:
    case Op::buffer_load_to_lds:
    case Op::buffer_atomic: return select_buffer(value);
    case Op::load_to_lds: return select_load_to_lds(inst);
    case Op::buffer_load_constant: return select_constant_buffer(value);

    case Op::read_lane: return select_lane_read(value);
    case Op::ballot: return select_ballot(value);
    case Op::whole_wave:
    case Op::set_inactive: return select_whole_wave(value);
    case Op::table_value:
    case Op::table_lane:
    case Op::fill_table:
    case Op::copy_table:
    case Op::set_table_lane: return select_table_access(value);
    case Op::lane_bit: return select_lane_bit(value);
    case Op::machine:
    case Op::machine_across_lanes:
    case Op::machine_scalar:
    case Op::machine_effect:
    case Op::machine_ordered: return select_request(value);
    case Op::machine_load: return select_requested_load(value);
    case Op::assembly:
    case Op::volatile_assembly:
    case Op::memory_assembly:
    case Op::assembly_result: return assembly_.select(value);
    case Op::fence:
    case Op::read_first_lane:
    case Op::lane_gather:
    case Op::lane_scatter:
    case Op::lane_swizzle:
    case Op::barrier:
    case Op::barrier_signal:
    case Op::barrier_signal_first:
    case Op::barrier_wait:
    case Op::sleep:
    case Op::set_priority:
    case Op::schedule_barrier:
    case Op::schedule_group:
    case Op::schedule_strategy:
    case Op::trap: return select_wave_operation(value);

    case Op::parameter:
    case Op::call:
    case Op::call_result:
    case Op::stack_pointer:
    case Op::raise_stack: return select_call_operation(value);

    case Op::jump:
    case Op::branch:
    case Op::ret: return select_terminator(inst);
    default: return select_from_table(value);
  }
}

}  // namespace lanewise::codegen
