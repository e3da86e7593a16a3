#include "ir/analysis/varying.h"

#include <algorithm>

namespace lanewise::ir {

namespace {

bool follows_from_operands(const Inst& inst) {
  if (inst.op != Op::load) return inst.has(Trait::speculatable) && !inst.has(Trait::divergent);
  const Access access = inst.access();
  return access.flags.has(AccessFlag::invariant) &&
         (access.space == AddressSpace::global || access.space == AddressSpace::constant);
}

}  // namespace

IdVector<Value, uint8_t> find_varying(const Function& fn) {
  IdVector<Value, uint8_t> varies(fn.insts.size());
  for (const BlockId block : fn.blocks.ids()) {
    for (const Value value : fn[block].insts) {
      const Inst& inst = fn[value];
      // Elsewhere it may be in a loop, and differ between iterations.
      if (inst.op == Op::read_first_lane && block == kEntry) continue;
      varies[value] = !follows_from_operands(inst) ||
                      std::ranges::any_of(inst.operands(), [&](Value operand) { return varies[operand]; });
    }
  }
  return varies;
}

}  // namespace lanewise::ir
