#include "codegen/allocate/vcc.h"

#include <algorithm>
#include <utility>

#include "mir/builder.h"
#include "mir/machine.h"
#include "mir/walk.h"

namespace lanewise::codegen {
namespace {

using mir::Inst;
using mir::Operand;

/// Times count instructions from the start of the function. A phi's operand lives to its end.
IdVector<mir::Value, uint32_t> find_last_uses(const mir::Function& fn) {
  IdVector<mir::Value, uint32_t> last_uses(fn.values.size());
  const auto note = [&](const Inst& inst, uint32_t time) {
    mir::for_each_value(inst.uses(),
                        [&](mir::Value value) { last_uses[value] = std::max(last_uses[value], time); });
  };
  uint32_t time = 0;
  for (const mir::Block& block : fn.blocks) {
    for (const Inst* phi : block.phis) note(*phi, UINT32_MAX);
    for (const Inst* inst : mir::walk(fn, block)) note(*inst, ++time);
  }
  return last_uses;
}

}  // namespace

mir::Preserved settle_literals(mir::Function& fn, mir::Analyses& analyses) {
  if (fn.target.has(Feature::vop3_literal)) return mir::kPreservesAll;
  const IdVector<mir::Value, uint32_t> last_uses = find_last_uses(fn);
  mir::Builder builder(fn);
  uint32_t time = 0;
  for (const mir::BlockId block : fn.blocks.ids()) {
    builder.move_to(block);
    const uint32_t end = time + fn[block].insts.size();
    uint32_t vcc_free_from = 0;
    for (Inst* inst : std::exchange(fn[block].insts, {})) {
      ++time;
      if (Operand* mask = lane_mask_def(*inst); mask != nullptr && !mask->fixed) {
        const uint32_t last_use = last_uses[mask->value()];
        const bool gets_vcc = time >= vcc_free_from && last_use <= std::min(end, time + kLongestStayInVcc);
        if (gets_vcc) vcc_free_from = last_use;
        if (const int index = mir::literal_use(*inst, fn.target); index >= 0 && gets_vcc) {
          *mask = mask->fixed_to(isa::kVcc);
        } else if (index >= 0) {
          inst->use(index) = builder.in_bank(mir::Bank::sgpr, inst->use(index));
        }
      }
      builder.append(inst);
    }
  }
  // What is live between blocks is as it was.
  if (mir::Demand* demand = analyses.cached_demand())
    mir::update_peaks(fn, *demand, [](mir::BlockId /*block*/) { return true; });
  return mir::kPreservesAll.without(mir::Analysis::fixed_registers);
}

}  // namespace lanewise::codegen
