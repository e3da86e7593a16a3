#include "opt/dead_code.h"

#include <algorithm>

namespace lanewise::opt {

using namespace ir;

// One backward sweep reaches most definitions after their uses. The work list takes the others.
IdVector<Value, uint8_t> find_live_values(const Function& fn) {
  IdVector<Value, uint8_t> live(fn.insts.size());
  IdVector<Value, uint8_t> passed(fn.insts.size());
  std::vector<Value> work;
  const auto mark_operands = [&](Value value) {
    for (const Value operand : fn[value].operands()) {
      if (passed[operand] && !live[operand]) work.push_back(operand);
      live[operand] = true;
    }
  };
  for (auto block = fn.blocks.rbegin(); block != fn.blocks.rend(); ++block) {
    for (size_t i = block->insts.size(); i-- > 0;) {
      const Value value = block->insts[i];
      passed[value] = true;
      if (!live[value] && !fn[value].has_effects()) continue;
      live[value] = true;
      mark_operands(value);
    }
  }
  while (!work.empty()) {
    const Value value = work.back();
    work.pop_back();
    mark_operands(value);
  }
  return live;
}

void remove_dead_code(Function& fn) {
  const IdVector<Value, uint8_t> live = find_live_values(fn);
  for (Block& block : fn.blocks) std::erase_if(block.insts, [&](Value value) { return !live[value]; });
}

}  // namespace lanewise::opt
