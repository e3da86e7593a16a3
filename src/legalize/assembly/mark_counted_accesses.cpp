#include "legalize/assembly/mark_counted_accesses.h"

#include <algorithm>
#include <ranges>

#include "ir/analysis/pointers.h"
#include "ir/counted.h"
#include "isa/statement.h"
#include "isa/waits.h"
#include "target/model/wait_counters.h"

namespace lanewise::legalize {
namespace {

using namespace ir;
using Counters = Flags<isa::Counter, uint8_t>;

/// The transfer function of some waits, in a backward data-flow analysis of the counters that a later wait
/// counts.
struct Transfer {
  Counters drained;
  Counters counted;

  Counters before(Counters after) const { return after.without(drained) | counted; }
  void prepend(const Transfer& earlier) { *this = {drained | earlier.drained, earlier.before(counted)}; }
};

Transfer transfer_of(const isa::Inst& inst, Target target) {
  Transfer transfer;
  const std::optional<isa::Wait> wait = isa::read_wait(inst.op, inst.modifiers.offset, target);
  if (!wait) return transfer;
  // A register operand adds to the count.
  const bool adds = isa::info(inst.op).use_count != 0 && inst.uses[0].reg != isa::kNull;
  for (uint8_t counter = 0; counter < isa::kMaxCounters; ++counter) {
    if (wait->counts[counter] == isa::Wait::kAny) continue;
    (wait->counts[counter] == 0 && !adds ? transfer.drained : transfer.counted).set(isa::Counter{counter});
  }
  return transfer;
}

bool may_wait(const Inst& inst) { return inst.op == Op::machine_ordered || inst.op == Op::memory_assembly; }

Transfer transfer_of(const Module& module, const Inst& inst) {
  if (inst.op == Op::machine_ordered)
    return transfer_of(isa::instantiate(inst.as<isa::Request>(), module.target), module.target);
  Transfer transfer;
  const std::string& text = module.assemblies[inst.as<AssemblyId>()].text;
  if (text.find("s_wait") == std::string::npos) return transfer;
  const std::vector<isa::Issue> issues = isa::parse_lines(text, module.target);
  for (const isa::Issue& issue : issues | std::views::reverse)
    transfer.prepend(transfer_of(issue.inst, module.target));
  if (std::ranges::none_of(issues, [](const isa::Issue& issue) { return isa::is_branch(issue.inst); }))
    return transfer;
  // A branch may pass a wait for 0.
  transfer = {};
  for (const isa::Issue& issue : issues) transfer.counted |= transfer_of(issue.inst, module.target).counted;
  return transfer;
}

/// No author counts the scalar loads of a kernel's arguments, nor the scratch that a compiler may or may not
/// use.
Counters counters_of(const Function& fn, const Inst& inst, Target target) {
  Counters vector;

  if (inst.has(Trait::reads_memory)) vector |= isa::vmcnt;
  if (inst.has(Trait::writes_memory))
    vector |= model::event_rules(target)[model::WaitEvent::vector_store].counter;
  switch (inst.op) {
    case Op::load:
      if (const Value base = split_address(fn, inst.operand(0)).base; base && fn[base].op == Op::kernarg_ptr)
        return {};
      [[fallthrough]];
    case Op::store:
    case Op::atomic:
    case Op::compare_swap:
      switch (inst.access().space) {
        case AddressSpace::scratch: return {};
        case AddressSpace::local: return isa::lgkmcnt;
        case AddressSpace::flat: return vector | isa::lgkmcnt;
        default: return vector;
      }
    case Op::image_load: return vector | isa::samplecnt;
    case Op::image_store:
    case Op::image_atomic:
    case Op::buffer_load:
    case Op::buffer_store:
    case Op::buffer_atomic: return vector;
    case Op::load_to_lds:
    case Op::buffer_load_to_lds: return isa::vmcnt;
    case Op::machine_load: return fn[inst.operand(0)].type == Type::b32 ? isa::lgkmcnt : isa::vmcnt;
    case Op::lane_gather:
    case Op::lane_scatter:
    case Op::lane_swizzle: return isa::lgkmcnt;
    default: return {};
  }
}

}  // namespace

Preserved mark_counted_accesses(const Module& module, Function& fn, Analyses& /*analyses*/) {
  if (std::ranges::none_of(fn.insts, may_wait)) return Preserved::all;
  IdVector<Value, Transfer> of_insts(fn.insts.size());
  IdVector<BlockId, Transfer> of_blocks(fn.blocks.size());
  std::vector<BlockId> work;
  for (const BlockId block : fn.blocks.ids()) {
    for (const Value value : fn[block].insts | std::views::reverse) {
      if (may_wait(fn[value])) of_blocks[block].prepend(of_insts[value] = transfer_of(module, fn[value]));
    }
    if (!of_blocks[block].counted.empty()) work.push_back(block);
  }
  if (std::ranges::all_of(of_insts, [](const Transfer& transfer) { return transfer.counted.empty(); }))
    return Preserved::all;

  IdVector<BlockId, Counters> at_end(fn.blocks.size());
  while (!work.empty()) {
    const BlockId block = work.back();
    work.pop_back();
    const Counters at_start = of_blocks[block].before(at_end[block]);
    for (const BlockId from : fn[block].predecessors) {
      if (!at_end[from].has_all(at_start)) work.push_back(from);
      at_end[from] |= at_start;
    }
  }
  for (const BlockId block : fn.blocks.ids()) {
    Counters counted = at_end[block];
    for (const Value value : fn[block].insts | std::views::reverse) {
      if (counted.has_any(counters_of(fn, fn[value], module.target))) set_counted(fn[value]);
      counted = of_insts[value].before(counted);
    }
  }
  return Preserved::cfg;
}

}  // namespace lanewise::legalize
