#include "opt/refine.h"

#include <algorithm>

#include "ir/analysis/address.h"
#include "opt/loops/unroll_loops.h"
#include "opt/memory/index_slots.h"
#include "opt/memory/infer_address_spaces.h"
#include "opt/memory/promote_slots.h"
#include "opt/simplify/simplify.h"

namespace lanewise::opt {
namespace {

using namespace ir;

constexpr unsigned kMaxRounds = 12;
constexpr uint32_t kMaxValueBytes = 8;

bool has_plain_variable(const Function& fn) {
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

size_t count_slots(const Function& fn) {
  return std::ranges::count_if(fn.slots, [](const StackSlot& slot) { return slot.bytes != 0; });
}

/// Gives whether it promoted any.
bool promote_more(const Module& module, Function& fn) {
  const size_t before = count_slots(fn);
  infer_address_spaces(module, fn);
  if (before != 0) promote_slots(module, fn);
  return count_slots(fn) != before;
}

}  // namespace

bool is_unoptimized(const Module& module) {
  return std::ranges::any_of(module.functions, has_plain_variable);
}

void refine(const Module& module, Function& fn) {
  for (unsigned round = 1; round <= kMaxRounds; ++round) {
    while (round < kMaxRounds && promote_more(module, fn)) ++round;
    simplify(module, fn);
    if (round == kMaxRounds || (!promote_more(module, fn) && !unroll_loops(fn) && !index_slots(fn))) return;
  }
}

}  // namespace lanewise::opt
