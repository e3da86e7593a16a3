#include "codegen/lower/lds_limit.h"

#include <algorithm>
#include <utility>

#include "mir/machine.h"

namespace lanewise::codegen {
namespace {

using mir::Inst;
using mir::Operand;

bool needs_limit(const Inst* inst) {
  return inst->info().unit == isa::Unit::lds && !mir::reads_m0(*inst) &&
         (inst->has(isa::Trait::loads) || inst->has(isa::Trait::stores));
}

bool changes_m0(const Inst* inst) {
  return inst->is(isa::Op::s_swappc_b64) || inst->has(isa::Trait::writes_m0) ||
         std::ranges::count(inst->defs(), isa::kM0, &Operand::reg) != 0;
}

bool has_any(const mir::Function& fn, bool (*test)(const Inst*)) {
  return std::ranges::any_of(fn.blocks,
                             [&](const mir::Block& block) { return std::ranges::any_of(block.insts, test); });
}

Inst* make_limit(mir::Function& fn) {
  return fn.create(isa::Op::s_mov_b32, {Operand::physical(isa::kM0)}, {Operand::constant(UINT32_MAX)});
}

}  // namespace

void set_lds_limit(mir::Function& fn) {
  if (!fn.target.has(Feature::lds_needs_m0) || !has_any(fn, needs_limit)) return;
  if (!has_any(fn, changes_m0)) {
    std::vector<Inst*>& entry = fn.blocks.front().insts;
    entry.insert(entry.begin(), make_limit(fn));
    return;
  }
  for (mir::Block& block : fn.blocks) {
    bool is_set = false;
    for (Inst* inst : std::exchange(block.insts, {})) {
      if (needs_limit(inst) && !std::exchange(is_set, true)) block.insts.push_back(make_limit(fn));
      is_set = is_set && !changes_m0(inst);
      block.insts.push_back(inst);
    }
  }
}

}  // namespace lanewise::codegen
