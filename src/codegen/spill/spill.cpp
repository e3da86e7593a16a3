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
  const mir::Timeline timeline(fn);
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

// A table is in use from its first access to its last, and all through a loop that has only one of those.
void number_lane_tables(mir::Function& fn) {
  if (fn.storage.lane_tables == 0) return;
  struct Use {
    uint32_t span = 0;
    uint32_t first_time = 0;
    mir::BlockId first_block;
  };
  const mir::Timeline timeline(fn);
  Spans spans;
  std::vector<Use> uses(fn.storage.lane_tables);
  const auto touch = [&](Use& use, uint32_t time, mir::BlockId block) {
    if (!use.first_block) use = {spans.open(time), time, block};
    spans.extend(use.span, timeline.keep_until(use.first_time, time, block) + 1);
    for (mir::BlockId loop = timeline.loop_of(use.first_block); loop && timeline.latch_of(loop) < block;
         loop = timeline.outer_loop(loop))
      spans.extend(use.span, timeline.start(loop));
  };
  std::vector<mir::Inst*> accesses;
  for (const mir::BlockId block : fn.blocks.ids()) {
    uint32_t time = timeline.start(block);
    for (mir::Inst* inst : fn[block].insts) {
      ++time;
      if (!inst->accesses_table()) continue;
      touch(uses[inst->modifiers.offset], time, block);
      if (inst->pseudo == mir::Pseudo::copy_table) touch(uses[inst->use(1).bits()], time, block);
      accesses.push_back(inst);
    }
  }
  const Spans::Packing packing = spans.pack();
  const auto place_of = [&](uint64_t table) { return packing.places[uses[table].span]; };
  for (mir::Inst* inst : accesses) {
    inst->modifiers.offset = static_cast<int32_t>(place_of(inst->modifiers.offset));
    if (inst->pseudo == mir::Pseudo::copy_table)
      inst->use(1) = mir::Operand::constant(place_of(inst->use(1).bits()));
  }
  fn.storage.lane_tables = packing.count;
}

}  // namespace lanewise::codegen
