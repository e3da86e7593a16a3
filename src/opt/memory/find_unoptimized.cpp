#include "opt/memory/find_unoptimized.h"

#include <algorithm>

#include "ir/analysis/accesses.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// The widest scalar. An optimiser may well leave a larger variable in memory.
constexpr uint32_t kMaxValueBytes = 8;

/// Whether some small slot is read, and is only ever loaded and stored whole.
bool has_promotable_scalar(const Function& fn) {
  if (std::ranges::none_of(fn.slots, [](const StackSlot& slot) { return slot.bytes <= kMaxValueBytes; }))
    return false;
  IdVector<StackSlotId, uint8_t> is_loaded(fn.slots.size());
  IdVector<StackSlotId, uint8_t> has_other_use(fn.slots.size());
  for (const Inst& inst : fn.insts) {
    for (unsigned i = 0; i < inst.operand_count && inst.op != Op::to_flat; ++i) {
      const Inst* address = &fn[inst.operand(i)];
      if (address->op == Op::to_flat) address = &fn[address->operand(0)];
      if (address->op != Op::slot_address) continue;
      const StackSlotId slot = address->slot();
      const bool is_whole = i == 0 && (inst.op == Op::load || inst.op == Op::store) &&
                            is_plain(inst.access()) &&
                            bits_of(accessed_type(fn, inst)) == 8 * fn.slots[slot].bytes;
      has_other_use[slot] |= !is_whole;
      is_loaded[slot] |= inst.op == Op::load;
    }
  }
  for (const StackSlotId slot : fn.slots.ids()) {
    if (is_loaded[slot] && !has_other_use[slot] && fn.slots[slot].bytes <= kMaxValueBytes) return true;
  }
  return false;
}

}  // namespace

void find_unoptimized(Module& module, ModuleAnalyses& /*analyses*/) {
  for (Function& fn : module.functions) fn.is_unoptimized |= has_promotable_scalar(fn);
}

}  // namespace lanewise::opt
