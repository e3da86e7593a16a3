#include "codegen/spill/spill.h"

#include <algorithm>

#include "codegen/spill/spans.h"
#include "codegen/spill/spiller.h"
#include "mir/machine.h"
#include "support/error.h"

namespace lanewise::codegen {

void spill(mir::Function& fn, const mir::Liveness& live,
           const IdVector<mir::BlockId, mir::Pressure>& pressure, mir::Bank bank, unsigned limit) {
  Spiller(fn, live, pressure, bank, limit).run();
}

uint32_t number_wave_vgprs(mir::Function& fn) {
  if (std::ranges::find(fn.values, mir::Bank::wave_vgpr, &mir::ValueInfo::bank) == fn.values.end()) return 0;
  constexpr uint32_t kNone = UINT32_MAX;
  const Timeline timeline(fn);
  Spans spans;
  IdVector<mir::Value, uint32_t> span_of(fn.values.size(), kNone);
  std::vector<mir::Operand*> operands;
  for (const mir::BlockId block : fn.blocks.ids()) {
    uint32_t time = timeline.start(block);
    for (const mir::Inst* inst : fn[block].insts) {
      ++time;
      const mir::Operand* tied = mir::tied_use(*inst);
      for (mir::Operand& operand : inst->all_operands()) {
        if (!operand.is_values() || fn.bank(operand.value()) != mir::Bank::wave_vgpr) continue;
        LW_ASSERT(operand.dwords == 1);
        uint32_t& span = span_of[operand.value()];
        // A result takes over from the use that it is tied to, which therefore may have no later use.
        if (span == kNone)
          span = &operand == inst->operands && tied != nullptr ? span_of[tied->value()] : spans.open(time);
        spans.extend(span, timeline.keep_until(spans.start(span), time, block));
        operands.push_back(&operand);
      }
    }
  }
  const Spans::Packing packing = spans.pack();
  for (mir::Operand* operand : operands) operand->reg = isa::vgpr(packing.places[span_of[operand->value()]]);
  return packing.count;
}

}  // namespace lanewise::codegen
