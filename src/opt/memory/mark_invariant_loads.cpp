#include "opt/memory/mark_invariant_loads.h"

#include "ir/analysis/alias.h"
#include "ir/counted.h"

namespace lanewise::opt {
namespace {

using namespace ir;

AliasSet written(const Inst& inst) {
  if (inst.op == Op::call || inst.op == Op::memory_assembly || inst.op == Op::machine_ordered)
    return kAllMemory;
  // A loop that sleeps is waiting for another wave's write.
  if (inst.op == Op::sleep) return kAllMemory;
  if (!inst.has(Trait::writes_memory) || inst.has(Trait::fills_lds)) return 0;
  if (inst.payload.is<ResourceAccess>()) return kAllMemory;
  return inst.has(Trait::addressed) ? alias_set(inst.access()) : 0;
}

AliasSet acquired(const Inst& inst, AliasSet published) {
  if (inst.op == Op::barrier || inst.op == Op::barrier_wait) return published;
  if (!inst.payload.is<Access>()) return 0;
  const Access access = inst.access();
  if (!has_acquire(access.ordering)) return 0;
  const bool own_space_only = inst.op == Op::fence || access.flags.has(AccessFlag::one_address_space);
  if (own_space_only && access.space == AddressSpace::local) return 0;
  return access.scope <= Scope::group ? published : kAllMemory;
}

/// Whether another wave could learn from it that this one's earlier writes are done.
bool may_publish(const Inst& inst) {
  if (inst.op == Op::load || inst.op == Op::store) return !is_plain(inst.access());
  return inst.has_effects();
}

using Accesses = IdVector<BlockId, std::vector<Value>>;

/// What may have been changed when each block starts, if `changed_by` says what each access changes.
IdVector<BlockId, AliasSet> find_changes(const Function& fn, const Accesses& accesses, auto&& changed_by) {
  IdVector<BlockId, AliasSet> changed_before(fn.blocks.size(), fn.kernel ? 0 : kAllMemory);
  IdVector<BlockId, AliasSet> changed_within(fn.blocks.size());
  std::vector<BlockId> work;
  for (const BlockId block : fn.blocks.ids()) {
    for (const Value value : accesses[block]) changed_within[block] |= changed_by(value);
    if (changed_within[block] != 0) work.push_back(block);
  }
  while (!work.empty()) {
    const BlockId block = work.back();
    work.pop_back();
    const AliasSet changed = changed_before[block] | changed_within[block];
    for (const BlockId successor : fn[block].successors) {
      if ((changed & ~changed_before[successor]) != 0) work.push_back(successor);
      changed_before[successor] |= changed;
    }
  }
  return changed_before;
}

/// What other waves of the group may have written before they meet this one.
AliasSet find_published(const Function& fn, const Accesses& accesses) {
  const auto written_by = [&](Value value) { return written(fn[value]); };
  const IdVector<BlockId, AliasSet> written_before = find_changes(fn, accesses, written_by);
  AliasSet published = 0;
  for (const BlockId block : fn.blocks.ids()) {
    AliasSet so_far = written_before[block];
    for (const Value value : accesses[block]) {
      so_far |= written_by(value);
      if (may_publish(fn[value])) published |= so_far;
    }
  }
  return published;
}

}  // namespace

Preserved mark_invariant_loads(const Module& /*module*/, Function& fn, Analyses& /*analyses*/) {
  Accesses accesses(fn.blocks.size());
  bool acquires = false;
  bool has_counted = false;
  for (const BlockId block : fn.blocks.ids()) {
    for (const Value value : fn[block].insts) {
      const Inst& inst = fn[value];
      if (!info(inst.op).traits.has_any({Trait::reads_memory, Trait::writes_memory}) && inst.op != Op::sleep)
        continue;
      has_counted |= is_counted(inst);
      accesses[block].push_back(value);
      acquires |= acquired(fn[value], kAllMemory) != 0;
    }
  }
  const AliasSet published = acquires ? find_published(fn, accesses) : 0;
  const auto changed_by = [&](Value value) { return written(fn[value]) | acquired(fn[value], published); };
  const IdVector<BlockId, AliasSet> changed_before = find_changes(fn, accesses, changed_by);
  // A wait that the source wrote may count this load. A scalar load is on another counter, which is harmless
  // only if no write is outstanding that the wait could be for.
  const auto any_write = [&](Value value) { return fn[value].has(Trait::writes_memory) ? kAllMemory : 0; };
  IdVector<BlockId, AliasSet> follows_write;
  if (has_counted) follows_write = find_changes(fn, accesses, any_write);

  for (const BlockId block : fn.blocks.ids()) {
    AliasSet changed = changed_before[block];
    AliasSet pending = has_counted ? follows_write[block] : 0;
    for (const Value value : accesses[block]) {
      changed |= changed_by(value);
      pending |= any_write(value);
      if (fn[value].op != Op::load || !is_plain(fn[value].access())) continue;
      Access access = fn[value].access();
      if (access.space == AddressSpace::constant ||
          (access.space == AddressSpace::global &&
           (alias_set(access) & (access.counted ? changed | pending : changed)) == 0)) {
        access.flags |= AccessFlag::invariant;
        fn[value].payload = access;
      }
    }
  }
  return Preserved::cfg;
}

}  // namespace lanewise::opt
