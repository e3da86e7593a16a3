#include "codegen/spill/whole_wave.h"

#include <algorithm>

#include "codegen/spill/slot_coloring.h"
#include "mir/analysis/timeline.h"
#include "mir/convention.h"
#include "mir/machine.h"
#include "support/bits.h"

namespace lanewise::codegen {
namespace {

bool is_whole_wave_tuple(const mir::Function& fn, const mir::Operand& operand) {
  return operand.is_values() && operand.dwords > 1 && fn.bank(operand.value()) == mir::Bank::wave_vgpr;
}

/// Whole-wave values get their numbers one by one. So each tuple is copied into the first registers just
/// before its instruction, or out of them just after. Returns how many of those it takes.
uint32_t stage_tuples(mir::Function& fn) {
  uint32_t most = 0;
  for (mir::Block& block : fn.blocks) {
    for (mir::Inst* inst : std::exchange(block.insts, {})) {
      const mir::Operand* tied = inst->is_pseudo() ? nullptr : mir::tied_use(*inst);
      std::vector<mir::Inst*> after;
      uint32_t next = 0;
      for (mir::Operand& operand : inst->all_operands()) {
        if (!is_whole_wave_tuple(fn, operand)) continue;
        const mir::Operand original = operand;
        operand.set_values(fn.new_values(mir::Bank::wave_vgpr, operand.dwords));
        operand.reg = &operand == tied ? inst->def().reg : isa::vgpr(next);
        if (&operand != tied) next += align_up(operand.dwords, 2);
        for (unsigned piece = 0; piece < operand.dwords; ++piece) {
          mir::Operand staged(operand.values()[piece]);
          staged.reg = operand.reg + piece;
          const mir::Operand own(original.values()[piece]);
          if (&operand < inst->uses().data()) {
            after.push_back(fn.create(isa::Op::v_mov_b32, {own}, {staged}));
          } else {
            block.insts.push_back(fn.create(isa::Op::v_mov_b32, {staged}, {own}));
          }
        }
      }
      block.insts.push_back(inst);
      block.insts.insert(block.insts.end(), after.begin(), after.end());
      most = std::max(most, next);
    }
  }
  return most;
}

/// Numbers the whole-wave values from v0, reusing numbers, and returns how many that takes.
uint32_t number_wave_vgprs(mir::Function& fn) {
  if (std::ranges::find(fn.values, mir::Bank::wave_vgpr, &mir::ValueInfo::bank) == fn.values.end()) return 0;
  constexpr uint32_t kNone = UINT32_MAX;
  const size_t first_staged = fn.values.size();
  const uint32_t staging = stage_tuples(fn);
  const mir::Timeline timeline(fn);
  SlotColoring coloring;
  IdVector<mir::Value, uint32_t> interval_of(fn.values.size(), kNone);
  std::vector<mir::Operand*> operands;
  for (const mir::BlockId block : fn.blocks.ids()) {
    uint32_t time = timeline.start(block);
    for (const mir::Inst* inst : fn[block].insts) {
      ++time;
      const mir::Operand* tied = mir::tied_use(*inst);
      for (mir::Operand& operand : inst->all_operands()) {
        if (!operand.is_values() || fn.bank(operand.value()) != mir::Bank::wave_vgpr) continue;
        if (operand.value().index >= first_staged) continue;
        uint32_t& interval = interval_of[operand.value()];
        // A result takes over from the use that it is tied to, which therefore may have no later use.
        if (interval == kNone)
          interval = &operand == inst->operands && tied != nullptr ? interval_of[tied->value()]
                                                                   : coloring.open(time);
        coloring.extend(interval, timeline.keep_until(coloring.start(interval), time, block));
        operands.push_back(&operand);
      }
    }
  }
  const SlotColoring::Result result = coloring.color();
  for (mir::Operand* operand : operands)
    operand->reg = isa::vgpr(staging + result.slots[interval_of[operand->value()]]);
  // One more lets `allocate` start the tuples at an even register.
  return staging + result.count + (staging != 0 ? 1 : 0);
}

/// Lets lane tables that are not in use together share a number. A table is in use from its first access to
/// its last, and throughout a loop that holds only one of those two.
void number_lane_tables(mir::Function& fn) {
  if (fn.storage.lane_tables == 0) return;
  struct Use {
    uint32_t interval = 0;
    uint32_t first_time = 0;
    mir::BlockId first_block;
  };
  const mir::Timeline timeline(fn);
  SlotColoring coloring;
  std::vector<Use> uses(fn.storage.lane_tables);
  const auto touch = [&](Use& use, uint32_t time, mir::BlockId block) {
    if (!use.first_block) use = {coloring.open(time), time, block};
    coloring.extend(use.interval, timeline.keep_until(use.first_time, time, block) + 1);
    for (mir::BlockId loop = timeline.loop_of(use.first_block); loop && timeline.latch_of(loop) < block;
         loop = timeline.outer_loop(loop))
      coloring.extend(use.interval, timeline.start(loop));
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
  const SlotColoring::Result result = coloring.color();
  const auto number_of = [&](uint64_t table) { return result.slots[uses[table].interval]; };
  for (mir::Inst* inst : accesses) {
    inst->modifiers.offset = static_cast<int32_t>(number_of(inst->modifiers.offset));
    if (inst->pseudo == mir::Pseudo::copy_table)
      inst->use(1) = mir::Operand::constant(number_of(inst->use(1).bits()));
  }
  fn.storage.lane_tables = result.count;
}

/// Lane tables may take a quarter of the VGPRs, so that ordinary values keep most. The others go to scratch.
void place_lane_tables(mir::Function& fn) {
  mir::Storage& storage = fn.storage;
  const unsigned below = fn.frame.calls ? model::kFirstSavedVgpr : 0;
  // A callee is only sure to leave one run of VGPRs alone, and the SGPR slots may need five of those.
  const unsigned most = fn.frame.calls ? model::kSavedRun - 5 : fn.budget.vgprs;
  const unsigned share =
      std::max(std::min((fn.budget.vgprs - std::min(below, fn.budget.vgprs)) / 4, most), 2U);
  storage.first_scratch_table = storage.lane_tables <= share ? storage.lane_tables : share - 2;
  if (!storage.has_scratch_tables()) return;
  storage.table_base = align_up(fn.scratch_bytes, 4);
  fn.scratch_bytes = storage.table_base + 4 * (storage.lane_tables - storage.first_scratch_table);
}

}  // namespace

mir::Preserved number_whole_wave(mir::Function& fn, mir::Analyses& /*analyses*/) {
  number_lane_tables(fn);
  place_lane_tables(fn);
  const size_t values = fn.values.size();
  fn.storage.first_lane_vgpr = number_wave_vgprs(fn) + fn.storage.table_vgprs();
  return fn.values.size() == values ? mir::kPreservesAll : mir::Preserved();
}

}  // namespace lanewise::codegen
