// An access is known to be over after a wait for at most N, if N or more accesses that complete after it
// have issued on the same counter. Accesses of other kinds only make such a wait longer.

#include "check/counters.h"
#include "check/flow.h"
#include "check/rules.h"
#include "support/format.h"

namespace lanewise::check {
namespace {

using enum Fact;

/// Up to gfx9 a flat access leaves the counter of the memory that it does not reach early, so it is in no
/// order.
enum class Kind : uint8_t { load, sample, store, write_back, flat_vm, flat_lds, lds, gds, scalar, message };

struct KindRule {
  std::string_view name;
  Counter counter;
  bool in_order;
  bool writes_in_order = false;  ///< Before gfx12, a later one may have the same destination.
};

constexpr std::array kKinds{
    KindRule{"load", Counter::load, true, true},     KindRule{"sampler load", Counter::sample, true, true},
    KindRule{"store", Counter::store, true},         KindRule{"write-back", Counter::store, true},
    KindRule{"flat access", Counter::load, false},   KindRule{"flat access", Counter::lds, false},
    KindRule{"LDS access", Counter::lds, true},      KindRule{"GDS access", Counter::lds, true},
    KindRule{"scalar load", Counter::scalar, false}, KindRule{"message", Counter::scalar, false},
};

const KindRule& rule_of(Kind kind) { return kKinds[static_cast<size_t>(kind)]; }

/// What an access may hold up besides a register.
enum Place : uint16_t {  // NOLINT(cppcoreguidelines-use-enum-class): these go on from the register codes.
  kLdsMemory = isa::Reg::kEnd,
  kLdsLoad,  ///< An access to it that only reads.
  kLdsFill,
  kFirstLdsFill,  ///< Nothing else can have given LDS a value.
  kScc,
  kEveryRegister,  ///< A caller's loads.
  kGlobalMemory,
  kScratchMemory,
  kVolatileOrder,
  kRelease,  ///< A write-back of the cache, and the global accesses before it.
  kAcquire,  ///< The latest access that may be an atomic one.
  kBarrier,  ///< A global access, with a barrier as the latest access.
};

struct Pending {
  uint16_t place;
  uint8_t halves = kWhole;
  Kind kind;
  uint8_t age = 0;
  uint64_t address = 0;  ///< 0 for a caller's access.

  uint32_t key() const { return place << 16 | halves << 8 | static_cast<uint8_t>(kind); }
};

struct State : OpenItems<Pending> {
  bool lds_is_blank = false;  ///< On some path, nothing has written LDS or begun to.

  bool join(const State& other) {
    const bool was_blank = std::exchange(lds_is_blank, lds_is_blank || other.lds_is_blank);
    return OpenItems::join(other) || was_blank != lds_is_blank;
  }

  /// The global accesses now under way must also be over before `place`.
  void extend_global_accesses(uint16_t place) {
    for (Pending pending : std::vector(items)) {
      if (std::exchange(pending.place, place) == kGlobalMemory) add(pending);
    }
  }
};

bool is_access(const Step& step) { return step.facts.has_any({vector_memory, lds}) && !step.has(no_access); }
bool is_load(const Step& step) { return !step.writes.empty() || step.has(fills_lds); }

bool writes_lds(const Step& step) {
  const bool only_loads = isa::info(step.code.inst.op).name.find("_load") != std::string_view::npos;
  return step.has(fills_lds) || is_call(step) || (step.has(lds) && is_access(step) && !only_loads);
}

/// An atomic, or a load with the cache bits of an atomic one. A non-temporal load has slc too.
bool may_synchronize(const Step& step) {
  const isa::Modifiers& bits = step.modifiers();
  const bool coherent = (bits.glc && !bits.slc) || bits.scc || bits.scope != isa::CacheScope::cu;
  return step.has(atomic) || (is_load(step) && coherent && !step.has(scratch));
}

/// A flat address lies in LDS only if it was made from the aperture, so a kernel with no sign of either has
/// none.
bool may_reach_lds(const Routine& routine) {
  if (routine.kernel == nullptr || !routine.callees.empty()) return true;
  const auto tells_of_lds = [](const KernelArgument& argument) {
    return is_lds_sized_at_launch(argument) || argument.value_kind == "hidden_shared_base";
  };
  const auto is_aperture = [](const isa::Operand& use) {
    return use.reg == isa::kSharedBase || use.reg == isa::kSharedLimit;
  };
  const auto shows_lds = [&](const Step& step) {
    return is_call(step) || step.is(isa::Op::s_getreg_b32) || step.uses_lds() ||
           std::ranges::any_of(step.code.inst.uses, is_aperture) ||
           (step.code.paired && std::ranges::any_of(step.code.paired->uses, is_aperture));
  };
  const object::KernelDescriptor& descriptor = routine.kernel->descriptor;
  return descriptor.group_segment_fixed_size != 0 || descriptor.user_sgpr_queue_ptr != 0 ||
         std::ranges::any_of(routine.kernel->metadata.signature.arguments, tells_of_lds) ||
         std::ranges::any_of(routine.steps, shows_lds);
}

/// The fault of the hardware that the step sets off while the access is under way; empty if none.
std::string_view erratum_of(const Step& step, const Pending& pending) {
  if (step.has(fills_lds) && (pending.place == kLdsMemory || pending.place == kLdsLoad))
    return "LDS overtaking";
  const bool stores_to_system = step.has(vector_memory) && is_access(step) && !is_load(step) &&
                                !step.has(atomic) && step.modifiers().scope == isa::CacheScope::system;
  const bool is_in_memory =
      pending.place == kGlobalMemory || pending.place == kScratchMemory || pending.kind == Kind::scalar;
  return stores_to_system && is_in_memory ? "system-scope store" : "";
}

class WaitRules {
 public:
  explicit WaitRules(const Routine& routine)
      : target_(routine.target),
        steps_(routine.steps),
        is_kernel_(routine.kernel != nullptr),
        may_reach_lds_(may_reach_lds(routine)),
        samples_in_order_(!is_kernel_ || target_.generation() < Generation::gfx10 ||
                          routine.kernel->descriptor.memory_ordered != 0) {
    for (size_t kind = 0; kind < kKinds.size(); ++kind)
      counters_[kind] = shared_counter(kKinds[kind].counter, target_);
  }

  State start() const {
    State state{.lds_is_blank = is_kernel_};
    if (is_kernel_) return state;
    for (const Kind kind : {Kind::load, Kind::sample, Kind::lds, Kind::scalar})
      state.add({.place = kEveryRegister, .kind = kind});
    state.add({.place = kGlobalMemory, .kind = Kind::store});
    return state;
  }

  template <typename Report>
  void operator()(State& state, const Step& step, Report report) const {
    if (!state.items.empty()) settle(state, step, report);
    if (step.has(barrier)) state.extend_global_accesses(kBarrier);
    if (step.has(vector_memory)) issue_vector(state, step);
    if (step.has(lds)) issue(state, step, lds_kind(step));
    if (step.has(scalar_memory)) issue(state, step, Kind::scalar);
    if (step.has(returns_message)) issue(state, step, Kind::message);
    if (step.is(isa::Op::s_barrier_signal_isfirst)) state.add({kScc, kWhole, Kind::message, 0, step.address});
    if (state.lds_is_blank && writes_lds(step)) state.lds_is_blank = false;
  }

 private:
  Counter counter_of(Kind kind) const { return counters_[static_cast<size_t>(kind)]; }

  /// A function waits on every counter but the stores' own, at its entry and before it returns.
  bool ends_with_call(const Pending& pending) const { return counter_of(pending.kind) != Counter::store; }

  bool is_unordered_flat(const Step& step) const {
    return step.facts.has_all({vector_memory, lds}) && target_.generation() < Generation::gfx10;
  }

  Kind vector_kind(const Step& step) const {
    if (is_unordered_flat(step)) return Kind::flat_vm;
    if (!is_load(step)) return Kind::store;
    return step.has(sampler) ? Kind::sample : Kind::load;
  }

  Kind lds_kind(const Step& step) const {
    return is_unordered_flat(step) ? Kind::flat_lds : step.modifiers().gds ? Kind::gds : Kind::lds;
  }

  /// gfx11 marks a volatile access with dlc, and glc on a load. Elsewhere it has the bits of an atomic one at
  /// system scope, or none, and only in scratch can that be nothing else.
  bool is_volatile(const Step& step) const {
    const isa::Modifiers& bits = step.modifiers();
    if (target_.generation() == Generation::gfx11)
      return step.has(vector_memory) && bits.dlc && !bits.slc && bits.glc == is_load(step);
    return step.has(scratch) && target_.has(Feature::architected_scratch) &&
           ((bits.glc && bits.scc) || bits.scope == isa::CacheScope::system);
  }

  /// A 16-bit load may write its whole register back, so only a store may use the other half meanwhile.
  bool conflicts(const Step& step, const Pending& pending, Registers touched, bool writes) const {
    if (!touched.has(pending.place)) return false;
    if (!writes) return (touched.halves & pending.halves) != 0;
    // A flat load that reaches LDS is held by the other counter.
    const Kind earlier = pending.kind == Kind::flat_vm ? Kind::load : pending.kind;
    return !step.has(vector_memory) || step.has(lds) || earlier != vector_kind(step) ||
           !rule_of(earlier).writes_in_order || target_.has(Feature::split_counters);
  }

  /// A fence waits for 0. A greater count right before a barrier is the author's, who means loads to cross
  /// it.
  bool follows_counted_wait(const Step& step) const {
    for (size_t index = &step - steps_.data(); index > 0; --index) {
      const Step& before = steps_[index - 1];
      if (!before.has(waits) && !before.is(isa::Op::s_nop)) break;
      if (wait_count(before, Counter::lds, target_) != kNoWait) return true;
    }
    return false;
  }

  /// What the step does that needs the access to be over; empty if nothing.
  std::string_view need(const Step& step, const Pending& pending) const {
    const auto when = [](bool holds, std::string_view action) { return holds ? action : ""; };
    if (step.has(barrier) && !target_.has(Feature::barrier_backs_off))
      return pending.place < kLdsMemory ? "stops at a barrier before it has" : "stops at a barrier";
    if (!is_kernel_ && is_return(step) && pending.place != kEveryRegister && ends_with_call(pending))
      return "returns";
    switch (pending.place) {
      case kEveryRegister: return when(!step.reads.empty() || !step.writes.empty(), "touches registers");
      case kLdsMemory: return when(step.has(barrier), "lets other waves go on");
      case kLdsLoad: return when(step.has(barrier) && !follows_counted_wait(step), "lets other waves go on");
      case kScc:
        return when(
            isa::info(step.code.inst.op).traits.has_any({isa::Trait::reads_scc, isa::Trait::writes_scc}),
            "uses SCC");
      case kFirstLdsFill:
        return when(step.has(lds) && is_access(step) && !step.has(vector_memory) && !writes_lds(step),
                    "reads LDS");
      case kScratchMemory:
        return when(step.frees_vgprs(target_) && pending.kind == Kind::store, "gives up the wave's scratch");
      case kVolatileOrder: return when(is_volatile(step), "is the next volatile access");
      case kRelease:
        return when(step.has(barrier) || (step.has(vector_memory) && is_access(step) && !step.has(scratch) &&
                                          (step.has(atomic) || !is_load(step))),
                    "releases");
      case kAcquire: return when(step.facts.has_all({invalidates, vector_memory}), "acquires");
      case kBarrier:
        return when(step.facts.has_all({invalidates, vector_memory}), "acquires after a barrier");
      default: break;
    }
    for (const Registers read : step.reads) {
      if (conflicts(step, pending, read, false)) return "reads";
    }
    for (const Registers written : step.writes) {
      if (conflicts(step, pending, written, true)) return "overwrites";
    }
    return "";
  }

  /// Whether the step makes it unknown if the access matters. An invalidation after an LDS or atomic access
  /// may be for that access alone; after any other it is a fence's, which pairs with earlier atomics.
  bool supersedes(const Step& step, const Pending& pending) const {
    if (is_call(step) && ends_with_call(pending)) return true;
    switch (pending.place) {
      case kFirstLdsFill: return writes_lds(step) && !step.has(fills_lds);
      case kScc: return step.is(isa::Op::s_barrier_wait);
      case kAcquire: return is_access(step) && (step.has(lds) || may_synchronize(step));
      case kBarrier: return is_access(step) || step.has(barrier);
      default: return false;
    }
  }

  std::string describe(const Pending& pending, std::string_view action, bool names_register = true) const {
    const KindRule& rule = rule_of(pending.kind);
    return format_text("missing wait for {}({}): {}{} while {} may be under way",
                       counter_name(rule.counter, target_),
                       std::min<unsigned>(pending.age, greatest_count(rule.counter, target_)), action,
                       names_register && pending.place < kLdsMemory ? " " + register_name(pending.place) : "",
                       pending.address == 0 ? "a caller's access"
                                            : format_text("the {} at {:#x}", rule.name, pending.address));
  }

  /// An access that is reported counts as over, so that one missing wait gives few findings.
  template <typename Report>
  void settle(State& state, const Step& step, Report report) const {
    std::erase_if(state.items, [&](const Pending& pending) {
      if (step.has(waits)) {
        const uint8_t count = wait_count(step, rule_of(pending.kind).counter, target_);
        return count != kNoWait && count <= pending.age;
      }
      const std::string_view action = need(step, pending);
      if (!action.empty()) report([&] { return describe(pending, action); });
      return !action.empty() || supersedes(step, pending);
    });
    if (!step.has(vector_memory)) return;
    std::erase_if(state.items, [&](const Pending& pending) {
      const std::string_view erratum = erratum_of(step, pending);
      if (erratum.empty()) return false;
      report(
          [&] { return format_text("{} erratum: {}", erratum, describe(pending, "writes memory", false)); });
      return true;
    });
  }

  bool completes_after(Kind later, Kind earlier) const {
    if (counter_of(later) != counter_of(earlier) || !rule_of(later).in_order || !rule_of(earlier).in_order)
      return false;
    if (later == earlier) return true;
    return counter_of(later) != Counter::lds &&
           (samples_in_order_ || (later != Kind::sample && earlier != Kind::sample));
  }

  void issue(State& state, const Step& step, Kind kind) const {
    for (Pending& pending : state.items) {
      if (pending.place != kEveryRegister && pending.age < kNoWait && completes_after(kind, pending.kind))
        ++pending.age;
    }
    if (counter_of(kind) == Counter::lds && step.has(vector_memory) && !may_reach_lds_) return;
    for (const Registers written : step.writes) {
      for (unsigned code = written.first; code < written.end(); ++code)
        state.add({static_cast<uint16_t>(code), written.halves, kind, 0, step.address});
    }
    if (kind == Kind::lds && !step.facts.has_any({no_access, vector_memory}))
      state.add({writes_lds(step) ? kLdsMemory : kLdsLoad, kWhole, kind, 0, step.address});
  }

  void issue_vector(State& state, const Step& step) const {
    const Kind kind = step.has(writes_back) ? Kind::write_back : vector_kind(step);
    const auto hold = [&](uint16_t place) { state.add({place, kWhole, kind, 0, step.address}); };
    if (step.has(writes_back)) {
      issue(state, step, kind);
      state.extend_global_accesses(kRelease);
      hold(kRelease);
    } else if (step.is(isa::Op::global_inv) || step.is(isa::Op::buffer_inv)) {
      issue(state, step, Kind::load);
    }
    if (step.has(no_access)) return;
    issue(state, step, kind);
    hold(step.has(scratch) ? kScratchMemory : kGlobalMemory);
    if (step.has(fills_lds)) hold(kLdsFill);
    if (step.has(fills_lds) && state.lds_is_blank) hold(kFirstLdsFill);
    if (is_volatile(step)) hold(kVolatileOrder);
    if (may_synchronize(step)) hold(kAcquire);
  }

  Target target_;
  std::span<const Step> steps_;
  bool is_kernel_;
  bool may_reach_lds_;
  bool samples_in_order_;
  std::array<Counter, kKinds.size()> counters_{};
};

}  // namespace

void check_waits(Routine& routine) {
  const WaitRules rules(routine);
  follow_all_paths(routine, rules.start(), rules);
}

}  // namespace lanewise::check
