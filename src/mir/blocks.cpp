#include "mir/blocks.h"

#include <algorithm>

#include "mir/machine.h"

namespace lanewise::mir {

void reorder_blocks(Function& fn, std::span<const BlockId> order) {
  IdVector<BlockId, BlockId> renamed(fn.blocks.size());
  IdVector<BlockId, Block> blocks;
  blocks.reserve(order.size());
  for (const BlockId block : order) renamed[block] = blocks.add(std::move(fn[block]));
  for (Block& block : blocks) {
    for (auto* edges : {&block.wave_predecessors, &block.wave_successors, &block.lane_predecessors,
                        &block.lane_successors}) {
      for (BlockId& other : *edges) other = renamed[other];
    }
    for (Inst* inst : block.insts) {
      if (inst->target) inst->target = renamed[inst->target];
    }
  }
  fn.blocks = std::move(blocks);
}

size_t end_of_lanes(const Block& block) {
  const size_t edge = std::ranges::find(block.insts, Pseudo::lane_edge, &Inst::pseudo) - block.insts.begin();
  return std::min(edge, first_terminator(block));
}

void leave_ssa(Function& fn) {
  for (Block& block : fn.blocks) {
    block.phis.clear();
    block.slot_phis.clear();
    block.lane_predecessors.clear();
    block.lane_successors.clear();
  }
}

size_t first_terminator(const Block& block) {
  const size_t last = block.insts.size() - 1;
  return last != 0 && block.insts[last - 1]->is_branch() ? last - 1 : last;
}

size_t body_start(const Block& block) {
  for (size_t index = 0; index < block.insts.size(); ++index) {
    const Inst& inst = *block.insts[index];
    if (inst.def_count != 0 && inst.def().kind == Operand::Kind::physical && inst.def().reg == isa::kExec)
      return index + 1;
    const isa::Unit unit = inst.info().unit;
    if (is_vector_alu(unit) || is_vector_memory(unit) || inst.has(isa::Trait::writes_exec) ||
        inst.pseudo == Pseudo::lane_edge || inst.pseudo == Pseudo::assembly)
      break;
  }
  return 0;
}

}  // namespace lanewise::mir
