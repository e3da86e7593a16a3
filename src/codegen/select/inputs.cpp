#include <algorithm>
#include <bit>
#include <optional>

#include "codegen/select/selector.h"
#include "mir/convention.h"
#include "support/bits.h"
#include "support/error.h"
#include "target/model/launch.h"

namespace lanewise::codegen {
namespace {

using ir::Op;
using mir::Operand;

constexpr std::array kGroupIdOf{KernelInput::group_id_x, KernelInput::group_id_y, KernelInput::group_id_z};
constexpr std::array kWorkItemIdOf{KernelInput::work_item_id_x, KernelInput::work_item_id_y,
                                   KernelInput::work_item_id_z};

std::optional<KernelInput> input_read_by(const ir::Inst& inst) {
  switch (inst.op) {
    case Op::dispatch_ptr: return KernelInput::dispatch_ptr;
    case Op::queue_ptr: return KernelInput::queue_ptr;
    case Op::kernarg_ptr: return KernelInput::kernarg_ptr;
    case Op::dispatch_id: return KernelInput::dispatch_id;
    case Op::group_id: return kGroupIdOf[inst.axis()];
    case Op::work_item_id: return kWorkItemIdOf[inst.axis()];
    default: return std::nullopt;
  }
}

KernelInputs inputs_of(const ir::Function& source, const ir::Kernel& kernel, Target target) {
  using enum KernelInput;
  KernelInputs inputs{group_id_x, work_item_id_x};
  for (const ir::Block& block : source.blocks) {
    for (const ir::Value value : block.insts) {
      if (const std::optional<KernelInput> input = input_read_by(source[value])) inputs.set(*input);
    }
  }
  // The descriptor holds only a count of the work-item ids, so z brings y with it.
  if (inputs.has(work_item_id_z)) inputs.set(work_item_id_y);
  if (kernel.preloaded_dwords != 0) inputs.set(kernarg_ptr);
  if (target.has(Feature::architected_scratch)) return inputs;
  // Any kernel may come to need scratch, as it has not been spilled yet.
  inputs.set(private_segment_buffer);
  inputs.set(flat_scratch_init, kernel.flat_scratch);
  return inputs;
}

}  // namespace

void Selector::start_kernel(const ir::Kernel& kernel) {
  using enum KernelInput;
  const Target target = fn_.target;
  fn_.inputs = inputs_of(source_, kernel, target);
  const isa::Reg first_preloaded = mir::register_of(fn_, private_segment_size);
  fn_.preloaded_dwords = kernel.preloaded_dwords;
  fn_.user_sgprs = first_preloaded.code + fn_.preloaded_dwords;
  constexpr KernelInputs kGroupIds{group_id_x, group_id_y, group_id_z};
  if (target.has(Feature::user_sgpr_init16_bug) && target.wave_size == 32)
    fn_.user_sgprs = model::kMaxUserSgprs - std::popcount((fn_.inputs & kGroupIds).bits());

  std::vector<Operand> defs;
  const auto receive = [&](isa::Reg reg, unsigned dwords) {
    const Operand values = fn_.new_values(mir::bank_of(reg), dwords);
    defs.push_back(values.fixed_to(reg));
    return values;
  };
  for (const KernelInput input :
       {dispatch_ptr, queue_ptr, kernarg_ptr, dispatch_id, group_id_x, group_id_y, group_id_z}) {
    if (!fn_.inputs.has(input) || (kGroupIds.has(input) && target.has(Feature::group_ids_in_trap_registers)))
      continue;
    inputs_[static_cast<size_t>(input)] = receive(mir::register_of(fn_, input), input_dwords(input));
  }
  for (unsigned i = 0; i < fn_.preloaded_dwords; ++i) preloaded_.push_back(receive(first_preloaded + i, 1));
  for (unsigned axis = 0; axis < (target.has(Feature::packed_work_item_ids) ? 1 : 3); ++axis) {
    const KernelInput input = kWorkItemIdOf[axis];
    if (fn_.inputs.has(input)) inputs_[static_cast<size_t>(input)] = receive(isa::vgpr(axis), 1);
  }
  b_.append(fn_.create(mir::Pseudo::start, defs, {}));
}

Operand Selector::group_id_in_trap_register(unsigned axis) {
  const Operand ids = Operand::physical(
      isa::kFirstTrapRegister + (axis == 0 ? model::kGroupIdXTrapRegister : model::kGroupIdYzTrapRegister));
  return axis == 0 ? b_.copy(mir::Bank::sgpr, ids) : bit_field(true, false, ids, 16 * (axis - 1), 16);
}

/// A frame holds the arguments that came in memory, and the slots whose address is still taken. A kernel's
/// starts at scratch address 0.
void Selector::lay_out_frame() {
  if (source_.slots.empty() && source_.kernel) return;
  IdVector<ir::StackSlotId, uint8_t> used(source_.slots.size());
  for (const ir::Block& block : source_.blocks) {
    for (const Value value : block.insts) {
      if (inst_of(value).op == Op::slot_address) used[inst_of(value).slot()] = true;
    }
  }
  uint64_t bytes = source_.convention.stack_bytes;
  for (const ir::StackSlotId slot : source_.slots.ids()) {
    if (used[slot]) bytes = align_up(bytes, source_.slots[slot].align);
    slot_offsets_.push_back(bytes);
    if (!module_.sources.empty())
      fn_.frame.slot_offsets.push_back(used[slot] ? bytes : mir::Frame::kNoOffset);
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
  const uint32_t index = inst.op == Op::function_address
                             ? module_.globals.size() + inst.as<ir::FunctionId>().index
                             : inst.as<ir::GlobalId>().index;
  const Operand symbol = Operand::symbol(Operand::Kind::symbol_low, index, 0);
  b_.append(fn_.create(mir::Pseudo::symbol_address, {&address, 1}, {&symbol, 1}));
  return address;
}

void Selector::select_input(Value value) {
  const ir::Inst& inst = inst_of(value);
  if (inst.op == Op::group_id && fn_.target.has(Feature::group_ids_in_trap_registers))
    return define(value, group_id_in_trap_register(inst.axis()));
  if (inst.op == Op::work_item_id && fn_.target.has(Feature::packed_work_item_ids) &&
      fn_.inputs.has(KernelInput::work_item_id_y)) {
    const Operand& ids = inputs_[static_cast<size_t>(KernelInput::work_item_id_x)];
    return define(value,
                  bit_field(false, false, ids, model::kWorkItemIdBits * inst.axis(), model::kWorkItemIdBits));
  }
  switch (inst.op) {
    case Op::slot_address: {
      const uint32_t offset = slot_offsets_[inst.slot()];
      return define(
          value, source_.kernel ? Operand::constant(offset) : stack_address(fn_.storage.frame_base, offset));
    }
    case Op::wave_id: {
      const Operand ids = Operand::physical(isa::kFirstTrapRegister + model::kWaveIdTrapRegister);
      return define(value, bit_field(true, false, ids, model::kWaveIdShift, model::kWaveIdBits));
    }
    case Op::preloaded_argument: return define(value, preloaded_[inst.index()]);
    case Op::aperture: {
      const bool local = inst.as<AddressSpace>() == AddressSpace::local;
      const Operand base = Operand::physical(local ? isa::kSharedBase : isa::kPrivateBase, 2);
      return define(value, mir::piece_of(b_.op(isa::Op::s_mov_b64, {base}), 1));
    }
    case Op::global_address:
    case Op::function_address: return define(value, symbol_address(inst));
    default: return define(value, inputs_[static_cast<size_t>(input_read_by(inst).value_or(KernelInput()))]);
  }
}

}  // namespace lanewise::codegen
