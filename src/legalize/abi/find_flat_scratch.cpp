#include "legalize/abi/find_flat_scratch.h"

#include <algorithm>

namespace lanewise::legalize {

using namespace ir;

bool exposes_scratch(const Function& fn) {
  const auto exposes = [&](Value value) {
    return fn[value].op == Op::to_flat && fn[value].as<AddressSpace>() == AddressSpace::scratch;
  };
  return std::ranges::any_of(fn.blocks,
                             [&](const Block& block) { return std::ranges::any_of(block.insts, exposes); });
}

Preserved find_flat_scratch(const Module& /*module*/, Function& fn, Analyses& /*analyses*/) {
  if (!fn.kernel) return Preserved::cfg;
  fn.kernel->flat_scratch |= !fn.slots.empty() && exposes_scratch(fn);
  if (fn.kernel->flat_scratch) return Preserved::cfg;
  for (Inst& inst : fn.insts) {
    if (!inst.has(Trait::addressed) || inst.access().space != AddressSpace::flat) continue;
    Access access = inst.access();
    access.flags.set(AccessFlag::not_scratch);
    inst.payload = access;
  }
  return Preserved::cfg;
}

}  // namespace lanewise::legalize
