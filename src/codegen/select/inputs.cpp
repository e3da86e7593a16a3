#include <optional>

#include "codegen/select/selector.h"
#include "mir/convention.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

using ir::Op;
using mir::Operand;

KernelInput plus(KernelInput input, uint64_t axis) {
  return static_cast<KernelInput>(static_cast<uint64_t>(input) + axis);
}

std::optional<KernelInput> input_read_by(const ir::Inst& inst) {
  switch (inst.op) {
    case Op::dispatch_ptr: return KernelInput::dispatch_ptr;
    case Op::queue_ptr: return KernelInput::queue_ptr;
    case Op::kernarg_ptr: return KernelInput::kernarg_ptr;
    case Op::dispatch_id: return KernelInput::dispatch_id;
    case Op::group_id: return plus(KernelInput::group_id_x, inst.imm);
    case Op::work_item_id: return plus(KernelInput::work_item_id_x, inst.imm);
    default: return std::nullopt;
  }
}

KernelInputs inputs_read_by(const ir::Function& fn) {
  KernelInputs inputs{KernelInput::group_id_x, KernelInput::work_item_id_x};
  for (const ir::Block& block : fn.blocks) {
    for (const ir::Value value : block.insts) {
      if (const std::optional<KernelInput> input = input_read_by(fn[value])) inputs.set(*input);
    }
  }
  // The descriptor counts the work-item ids.
  if (inputs.has(KernelInput::work_item_id_z)) inputs.set(KernelInput::work_item_id_y);
  return inputs;
}

}  // namespace

void Selector::start_kernel() {
  using enum KernelInput;
  fn_.inputs = inputs_read_by(source_);
  std::vector<Operand> defs;
  const auto receive = [&](KernelInput input, mir::Bank bank, isa::Reg reg, unsigned dwords) {
    inputs_[static_cast<size_t>(input)] = fn_.new_values(bank, dwords);
    defs.push_back(inputs_[static_cast<size_t>(input)].fixed_to(reg));
  };

  for (const KernelInput input : {dispatch_ptr, queue_ptr, kernarg_ptr, dispatch_id}) {
    if (!fn_.inputs.has(input)) continue;
    receive(input, mir::Bank::sgpr, isa::sgpr(fn_.user_sgprs), 2);
    fn_.user_sgprs += 2;
  }
  const KernelInputs group_ids = fn_.inputs & KernelInputs{group_id_x, group_id_y, group_id_z};
  if (fn_.target.has(Feature::user_sgpr_init16_bug) && fn_.target.wave_size == 32) {
    constexpr unsigned kLeastEnabled = 16;
    fn_.user_sgprs = kLeastEnabled - std::popcount(group_ids.bits());
  }
  unsigned next = fn_.user_sgprs;
  for (const KernelInput input : {group_id_x, group_id_y, group_id_z}) {
    if (group_ids.has(input)) receive(input, mir::Bank::sgpr, isa::sgpr(next++), 1);
  }
  LW_ASSERT(fn_.target.has(Feature::packed_work_item_ids));
  receive(work_item_id_x, mir::Bank::vgpr, isa::vgpr(0), 1);
  b_.append(fn_.create(mir::Pseudo::start, defs, {}));
}

/// A frame holds the arguments that came in memory, and the slots whose address is still taken. A kernel's
/// starts at scratch address 0.
void Selector::lay_out_frame() {
  if (source_.slots.empty() && source_.kernel) return;
  IdVector<ir::SlotId, uint8_t> used(source_.slots.size());
  for (const ir::Block& block : source_.blocks) {
    for (const Value value : block.insts) {
      if (inst_of(value).op == Op::slot_address) used[ir::SlotId(inst_of(value).imm)] = true;
    }
  }
  uint64_t bytes = source_.convention.stack_bytes;
  for (const ir::SlotId slot : source_.slots.ids()) {
    if (used[slot]) bytes = align_up(bytes, source_.slots[slot].align);
    slot_offsets_.push_back(bytes);
    if (!used[slot]) continue;
    bytes += source_.slots[slot].bytes;
    fn_.frame.align = std::max(fn_.frame.align, source_.slots[slot].align);
  }
  const uint32_t limit = fn_.target.processor->max_wave_scratch_bytes / fn_.target.wave_size;
  if (bytes > limit) fail("private variables take {} bytes a lane, but the limit is {}", bytes, limit);
  fn_.scratch_bytes = align_up(bytes, 4);
  if (source_.kernel) return;
  const bool moves_pointer = fn_.frame.calls || fn_.frame.grows || fn_.frame.align > mir::kStackAlign;
  fn_.storage.frame_base = moves_pointer ? mir::kFramePointer : mir::kStackPointer;
}

Operand Selector::symbol_address(const ir::Inst& inst) {
  const Operand address = fn_.new_values(mir::Bank::sgpr, 2);
  const uint32_t index = inst.imm + (inst.op == Op::function_address ? module_.globals.size() : 0);
  const Operand symbol = Operand::symbol(Operand::Kind::symbol_low, index, 0);
  b_.append(fn_.create(mir::Pseudo::symbol_address, {&address, 1}, {&symbol, 1}));
  return address;
}

void Selector::select_input(Value value) {
  const ir::Inst& inst = inst_of(value);
  switch (inst.op) {
    case Op::work_item_id: {
      constexpr unsigned kIdBits = 10;
      const Operand& ids = inputs_[static_cast<size_t>(KernelInput::work_item_id_x)];
      const bool alone = !fn_.inputs.has(KernelInput::work_item_id_y);
      return define(value, alone ? ids : bit_field(false, false, ids, kIdBits * inst.imm, kIdBits));
    }
    case Op::slot_address: return define(value, frame_address(slot_offsets_[ir::SlotId(inst.imm)]));
    case Op::aperture: {
      const bool local = static_cast<AddressSpace>(inst.imm) == AddressSpace::local;
      const Operand base = Operand::physical(local ? isa::kSharedBase : isa::kPrivateBase, 2);
      return define(value, mir::piece_of(b_.op(isa::Op::s_mov_b64, {base}), 1));
    }
    case Op::global_address:
    case Op::function_address: return define(value, symbol_address(inst));
    default: return define(value, inputs_[static_cast<size_t>(input_read_by(inst).value_or(KernelInput()))]);
  }
}

}  // namespace lanewise::codegen
