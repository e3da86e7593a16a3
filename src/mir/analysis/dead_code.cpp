#include "mir/analysis/dead_code.h"

#include <algorithm>
#include <ranges>

#include "mir/walk.h"

namespace lanewise::mir {

bool has_effects(const Inst& inst) {
  using enum isa::Trait;
  if (inst.is_pseudo()) return inst.pseudo != Pseudo::phi && inst.pseudo != Pseudo::symbol_address;
  if (inst.verbatim || inst.access.counted || inst.def_count == 0 || !inst.def().is_values()) return true;
  const isa::Traits traits = inst.info().traits;
  // Its operands list all the registers that it can reach.
  if (traits.has(indexed)) return false;
  if (traits.has_any({stores, side_effects, writes_exec, writes_mode})) return true;
  return traits.has(loads) &&
         (inst.access.flags.has(AccessFlag::is_volatile) || inst.access.ordering != Ordering::none);
}

// One backward sweep reaches most defs after their uses, and marks what seems dead. A back edge may revive
// it.
Definitions remove_dead_code(Function& fn) {
  Definitions definitions(fn.values.size());
  std::vector<const Inst*> revived;
  const auto count_uses = [&](const Inst& inst) {
    for (const Operand& use : inst.uses()) {
      for_each_value({&use, 1}, [&](Value value) {
        Definition& definition = definitions[value];
        definition.widest_use = std::max(definition.widest_use, use.dwords);
        ++definition.uses;
        if (definition.inst == nullptr || !definition.inst->marked) return;
        definition.inst->marked = false;
        revived.push_back(definition.inst);
      });
    }
  };
  std::vector<std::vector<Inst*>*> doubtful;
  const auto sweep = [&](std::vector<Inst*>& list, const auto& backwards) {
    bool has_marks = false;
    for (Inst* inst : backwards) {
      if (!inst->marked) {
        uint32_t uses = 0;
        for_each_value(inst->defs(), [&](Value value) {
          definitions[value].inst = inst;
          uses |= definitions[value].uses;
        });
        if (uses != 0 || has_effects(*inst)) {
          count_uses(*inst);
          continue;
        }
      }
      inst->marked = true;
      has_marks = true;
    }
    if (has_marks) doubtful.push_back(&list);
  };
  for (Block& block : fn.blocks | std::views::reverse) {
    sweep(block.insts, walk_back(fn, block, Direction::up));
    sweep(block.phis, block.phis | std::views::reverse);
  }
  while (!revived.empty()) {
    const Inst* inst = revived.back();
    revived.pop_back();
    count_uses(*inst);
  }
  const auto take_mark = [](Inst* inst) {
    if (!inst->marked) return false;
    inst->marked = false;
    return true;
  };
  for (std::vector<Inst*>* list : doubtful) std::erase_if(*list, take_mark);
  return definitions;
}

}  // namespace lanewise::mir
