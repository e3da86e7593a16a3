#include "ir/transform/dead_code.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ir/counted.h"

namespace lanewise::ir {

// One backward sweep reaches most definitions after their uses. The work list takes the others.
IdVector<Value, uint8_t> find_live_values(const Function& fn) {
  IdVector<Value, uint8_t> live(fn.insts.size());
  // Until the sweep ends, what it has passed and found no use of is `kPassed`.
  constexpr uint8_t kPassed = 2;
  std::vector<Value> work;
  const auto mark_operands = [&work, &fn, marks = live.data()](Value value) {
    for (const Value operand : fn[value].operands()) {
      if (std::exchange(marks[operand.index], 1) == kPassed) work.push_back(operand);
    }
  };
  for (const Block& block : fn.blocks | std::views::reverse) {
    for (const Value value : block.insts | std::views::reverse) {
      const bool is_live = live[value] != 0 || fn[value].has_effects() || is_counted(fn[value]);
      live[value] = is_live ? 1 : kPassed;
      if (is_live) mark_operands(value);
    }
  }
  while (!work.empty()) {
    const Value value = work.back();
    work.pop_back();
    mark_operands(value);
  }
  for (uint8_t& mark : live) mark &= 1;
  return live;
}

void remove_dead_code(Function& fn) {
  const IdVector<Value, uint8_t> live = find_live_values(fn);
  for (Block& block : fn.blocks) std::erase_if(block.insts, [&](Value value) { return !live[value]; });
}

Preserved eliminate_dead_code(const Module& /*module*/, Function& fn, Analyses& /*analyses*/) {
  remove_dead_code(fn);
  return Preserved::cfg;
}

}  // namespace lanewise::ir
