#include "codegen/finish/memory_model.h"

#include "codegen/finish/counters.h"
#include "mir/machine.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

using isa::Trait;

/// The memories that other waves can see.
struct Memories {
  bool global = false;
  bool local = false;
};

Memories memories_of(const mir::Inst& inst) {
  if (inst.is_pseudo()) {
    const AddressSpace space = inst.access.space;
    return {.global = space != AddressSpace::local,
            .local = space == AddressSpace::local || space == AddressSpace::flat};
  }
  const isa::InstInfo& row = inst.info();
  return {.global = row.unit != isa::Unit::lds && row.format != isa::Format::scratch,
          .local = row.unit != isa::Unit::vmem};
}

bool acquires(Ordering ordering) {
  return ordering == Ordering::acquire || ordering >= Ordering::acquire_release;
}

bool releases(Ordering ordering) { return ordering >= Ordering::release; }

bool has_semantics(const mir::Inst* inst) {
  return inst->is_pseudo() || inst->access.ordering != Ordering::none ||
         inst->access.flags.has_any({AccessFlag::is_volatile, AccessFlag::nontemporal});
}

class MemoryModel {
 public:
  explicit MemoryModel(mir::Function& fn) : fn_(fn), model_(counter_model(fn.target)) {}

  void run(mir::Block& block) {
    if (std::ranges::none_of(block.insts, has_semantics)) return;
    out_.clear();
    for (mir::Inst* inst : block.insts) {
      const bool accesses =
          mir::is_vector_memory(inst->info().unit) && (inst->has(Trait::loads) || inst->has(Trait::stores));
      if (inst->is_pseudo()) {
        fence(*inst);
      } else if (!accesses) {
        out_.push_back(inst);
      } else if (inst->access.ordering == Ordering::none) {
        plain_access(*inst);
      } else {
        atomic_access(*inst);
      }
    }
    block.insts.swap(out_);
  }

 private:
  void fence(const mir::Inst& inst) {
    LW_ASSERT(inst.pseudo == mir::Pseudo::fence);
    const Access& access = inst.access;
    if (access.scope < Scope::group) return;
    // An acquire fence waits too: for the atomic that it pairs with, which may be of any kind.
    const Memories ordered = memories_of(inst);
    drain(earlier_events(ordered, access));
    if (acquires(access.ordering) && ordered.global) invalidate(access.scope);
  }

  void plain_access(mir::Inst& inst) {
    out_.push_back(&inst);
    const bool stores = inst.has(Trait::stores);
    // In a read-modify-write glc asks for the old value, and LDS has no cache.
    if ((stores && inst.has(Trait::loads)) || inst.info().unit == isa::Unit::lds) return;
    isa::Modifiers& bits = inst.modifiers;
    if (inst.access.flags.has(AccessFlag::is_volatile)) {
      bits.glc |= !stores;
      bits.dlc = true;
      drain(stores ? Event::vector_store : Event::vector_load);
    } else if (inst.access.flags.has(AccessFlag::nontemporal)) {
      bits.glc |= stores;
      bits.slc = true;
      bits.dlc = true;
    }
  }

  void atomic_access(mir::Inst& inst) {
    const Access& access = inst.access;
    const Memories own = memories_of(inst);
    if (access.scope < Scope::group || !(own.global || own.local)) return out_.push_back(&inst);
    const Memories ordered = access.flags.has(AccessFlag::one_address_space) ? own : Memories{true, true};
    const bool stores = inst.has(Trait::stores);
    if (stores ? releases(access.ordering) : access.ordering == Ordering::sequential) {
      drain(earlier_events(ordered, access));
    }
    if (!stores && own.global) inst.modifiers.glc = true;
    out_.push_back(&inst);
    if (!inst.has(Trait::loads) || !acquires(access.ordering)) return;

    Events result;
    if (own.global)
      result.set(events_of(inst).has(Event::vector_store) ? Event::vector_store : Event::vector_load);
    drain(result | earlier_events({.local = own.local}, access));
    // Nothing outside the work-group can have released through its LDS.
    if (ordered.global) invalidate(own.global ? access.scope : Scope::group);
  }

  /// All waves see LDS accesses in one order, so those need a wait only to be ordered with global ones.
  static Events earlier_events(Memories ordered, const Access& access) {
    Events events;
    if (ordered.global) events = {Event::vector_load, Event::sample, Event::flat_load, Event::vector_store};
    events.set(Event::lds, ordered.local && !access.flags.has(AccessFlag::one_address_space));
    return events;
  }

  void drain(Events events) {
    Wait wait;
    for (unsigned index = 0; index < kEventCount; ++index) {
      if (events.has(static_cast<Event>(index))) wait.limit(model_.rules[index].counter, 0);
    }
    model_.append(fn_, wait, out_);
  }

  /// The outer cache goes first, or the inner one could refill from its stale lines.
  void invalidate(Scope scope) {
    if (scope > Scope::group) out_.push_back(fn_.create(isa::Op::buffer_gl1_inv, {}, {}));
    out_.push_back(fn_.create(isa::Op::buffer_gl0_inv, {}, {}));
  }

  mir::Function& fn_;
  const CounterModel& model_;
  InstList out_;
};

}  // namespace

void apply_memory_model(mir::Function& fn) {
  if (fn.target.generation() != Generation::gfx11) {
    fail("the memory model of {} is not supported", fn.target.processor->name);
  }
  MemoryModel model(fn);
  for (mir::Block& block : fn.blocks) model.run(block);
}

}  // namespace lanewise::codegen
