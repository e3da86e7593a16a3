#include "mir/waterfall.h"

#include <bit>

#include "support/error.h"

namespace lanewise::mir {

void make_waterfall(Function& fn, Inst& inst, unsigned looped) {
  inst.waterfall = looped;
  LW_ASSERT(looped != 0 && inst.waterfall == looped);
  std::vector<Operand> defs(inst.defs().begin(), inst.defs().end());
  const auto add = [&](unsigned dwords) {
    defs.emplace_back(fn.new_values(Bank::sgpr, dwords)).early_clobber = true;
  };
  for (unsigned rest = looped; rest != 0; rest &= rest - 1) add(inst.use(std::countr_zero(rest)).dwords);
  add(fn.target.lane_mask_dwords());
  add(fn.target.lane_mask_dwords());
  fn.set_operands(inst, defs, inst.uses());
}

std::span<Operand> waterfall_temporaries(const Inst& inst) {
  return inst.defs().last(std::popcount(unsigned{inst.waterfall}) + 2);
}

}  // namespace lanewise::mir
