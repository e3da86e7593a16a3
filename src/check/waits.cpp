// An access is known to be over after a wait for at most N, if N or more accesses that complete after it
// have issued on the same counter. Accesses of other kinds only make such a wait longer.

#include <fmt/core.h>

#include "check/flow.h"
#include "check/rules.h"

namespace lanewise::check {
namespace {

using enum Fact;

enum class Counter : uint8_t { vm, lgkm, vs };

struct CounterRule {
  std::string_view name;
  isa::Op wait;   ///< The instruction that waits on this counter alone.
  int first_bit;  ///< Of its field in s_waitcnt, or -1.
};

constexpr std::array kCounters{
    CounterRule{"vmcnt", isa::Op::s_waitcnt_vmcnt, 10},
    CounterRule{"lgkmcnt", isa::Op::s_waitcnt_lgkmcnt, 4},
    CounterRule{"vscnt", isa::Op::s_waitcnt_vscnt, -1},
};
constexpr uint8_t kNoWait = 63;

enum class Kind : uint8_t { load, sample, store, lds, gds, scalar, message };

struct KindRule {
  std::string_view name;
  Counter counter;
  bool in_order;
  bool writes_in_order;  ///< A later one may have the same destination.
};

constexpr std::array kKinds{
    KindRule{"load", Counter::vm, true, true},          KindRule{"sampler load", Counter::vm, true, true},
    KindRule{"store", Counter::vs, true, false},        KindRule{"LDS access", Counter::lgkm, true, false},
    KindRule{"GDS access", Counter::lgkm, true, false}, KindRule{"scalar load", Counter::lgkm, false, false},
    KindRule{"message", Counter::lgkm, false, false},
};

const KindRule& rule_of(Kind kind) { return kKinds[static_cast<size_t>(kind)]; }

// What an access may hold up besides a register.
constexpr uint16_t kEveryRegister = isa::Reg::kEnd;  ///< A caller's loads.
constexpr uint16_t kLdsMemory = kEveryRegister + 1;
constexpr uint16_t kGlobalMemory = kEveryRegister + 2;
constexpr uint16_t kScratchMemory = kEveryRegister + 3;
constexpr uint16_t kVolatileOrder = kEveryRegister + 4;
constexpr uint16_t kAcquire = kEveryRegister + 5;  ///< The latest access, if it may be an atomic one.
constexpr uint16_t kBarrier = kEveryRegister + 6;  ///< A global store, with a barrier as the latest access.

struct Pending {
  uint16_t place;
  uint8_t halves = kWhole;
  Kind kind;
  uint8_t age = 0;
  uint64_t address = 0;  ///< 0 for a caller's access.

  uint32_t key() const { return place << 16 | halves << 8 | static_cast<uint8_t>(kind); }
};
using State = OpenItems<Pending>;

uint8_t wait_count(const Step& step, Counter counter) {
  const CounterRule& rule = kCounters[static_cast<size_t>(counter)];
  const int32_t immediate = step.modifiers().offset;
  if (step.is(isa::Op::s_wait_idle)) return 0;
  if (step.is(isa::Op::s_waitcnt) && rule.first_bit >= 0) return immediate >> rule.first_bit & kNoWait;
  return step.is(rule.wait) && step.reads.empty() ? immediate & kNoWait : kNoWait;
}

/// The memory model marks a volatile access with dlc (and glc on a load), and a non-temporal one with slc
/// too.
bool is_volatile(const Step& step) {
  const isa::Modifiers& bits = step.modifiers();
  return step.has(vector_memory) && bits.dlc && !bits.slc && bits.glc == !step.writes.empty();
}

Kind vector_kind(const Step& step) {
  if (step.writes.empty()) return Kind::store;
  return step.has(sampler) ? Kind::sample : Kind::load;
}

Kind lds_kind(const Step& step) { return step.modifiers().gds ? Kind::gds : Kind::lds; }

/// A 16-bit load may write its whole register back, so only a store may use the other half meanwhile.
bool conflicts(const Step& step, const Pending& pending, Registers touched, bool writes) {
  if (!touched.has(pending.place)) return false;
  const bool same_path = step.has(vector_memory) != step.has(lds) &&
                         pending.kind == (step.has(lds) ? lds_kind(step) : vector_kind(step));
  if (writes && same_path && rule_of(pending.kind).writes_in_order) return false;
  return (touched.halves & pending.halves) != 0 || writes;
}

/// What the step does that needs the access to be over; empty if nothing.
std::string_view need(const Step& step, const Pending& pending) {
  switch (pending.place) {
    case kEveryRegister: return step.reads.empty() && step.writes.empty() ? "" : "touches registers";
    case kLdsMemory: return step.is(isa::Op::s_barrier) ? "lets other waves go on" : "";
    case kGlobalMemory: return "";
    case kScratchMemory: return step.frees_vgprs() ? "gives up the wave's scratch" : "";
    case kVolatileOrder: return is_volatile(step) ? "is the next volatile access" : "";
    case kAcquire: return step.has(invalidates) && step.has(vector_memory) ? "acquires" : "";
    case kBarrier: return step.has(invalidates) ? "acquires after a barrier" : "";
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

std::string describe(const Pending& pending, std::string_view action) {
  const KindRule& rule = rule_of(pending.kind);
  return fmt::format("missing wait for {}({}): {}{} while {} may be under way",
                     kCounters[static_cast<size_t>(rule.counter)].name,
                     std::min<int>(pending.age, kNoWait - 1), action,
                     pending.place < kEveryRegister ? " " + register_name(pending.place) : "",
                     pending.address == 0 ? "a caller's access"
                                          : fmt::format("the {} at {:#x}", rule.name, pending.address));
}

class WaitRules {
 public:
  explicit WaitRules(const Routine& routine)
      : is_kernel_(routine.kernel != nullptr),
        samples_in_order_(routine.kernel == nullptr || routine.kernel->descriptor.memory_ordered != 0) {}

  template <typename Report>
  void operator()(State& state, const Step& step, Report report) const {
    if (!state.items.empty()) settle(state, step, report);
    if (step.is(isa::Op::s_barrier)) pass_barrier(state);
    if (step.has(vector_memory) && !step.has(no_access)) issue(state, step, vector_kind(step));
    if (step.has(lds)) issue(state, step, lds_kind(step));
    if (step.has(scalar_memory)) issue(state, step, Kind::scalar);
    if (step.has(returns_message)) issue(state, step, Kind::message);
  }

 private:
  /// An access that is reported counts as over, so that one missing wait gives few findings.
  template <typename Report>
  void settle(State& state, const Step& step, Report report) const {
    const std::array counts{wait_count(step, Counter::vm), wait_count(step, Counter::lgkm),
                            wait_count(step, Counter::vs)};
    const bool returns = !is_kernel_ && is_return(step);
    const bool accesses = step.facts.has_any({vector_memory, lds}) && !step.has(no_access);
    std::erase_if(state.items, [&](const Pending& pending) {
      const Counter counter = rule_of(pending.kind).counter;
      const uint8_t count = counts[static_cast<size_t>(counter)];
      if (count != kNoWait && count <= pending.age) return true;
      const std::string_view action =
          returns && pending.place <= kLdsMemory && pending.place != kEveryRegister ? "returns"
                                                                                    : need(step, pending);
      if (!action.empty()) report([&] { return describe(pending, action); });
      if (pending.place >= kAcquire && (accesses || step.is(isa::Op::s_barrier))) return true;
      return !action.empty() || (is_call(step) && counter != Counter::vs);
    });
  }

  static void pass_barrier(State& state) {
    const auto store = std::ranges::find(state.items, kGlobalMemory, &Pending::place);
    if (store == state.items.end()) return;
    Pending crossed = *store;
    crossed.place = kBarrier;
    state.add(crossed);
  }

  bool completes_after(Kind later, Kind earlier) const {
    if (later == earlier) return rule_of(later).in_order;
    return samples_in_order_ && rule_of(later).counter == Counter::vm &&
           rule_of(earlier).counter == Counter::vm;
  }

  void issue(State& state, const Step& step, Kind kind) const {
    for (Pending& pending : state.items) {
      if (pending.place != kEveryRegister && pending.age < kNoWait && completes_after(kind, pending.kind))
        ++pending.age;
    }
    const auto hold = [&](unsigned place, uint8_t halves = kWhole) {
      state.add({static_cast<uint16_t>(place), halves, kind, 0, step.address});
    };
    for (const Registers written : step.writes) {
      for (unsigned code = written.first; code < written.end(); ++code) hold(code, written.halves);
    }
    if (kind == Kind::lds && !step.facts.has_any({no_access, vector_memory})) hold(kLdsMemory);
    if (rule_of(kind).counter == Counter::lgkm) return;
    if (kind == Kind::store) hold(step.has(scratch) ? kScratchMemory : kGlobalMemory);
    if (is_volatile(step)) hold(kVolatileOrder);
    if (step.has(atomic) || (kind == Kind::load && step.modifiers().glc)) hold(kAcquire);
  }

  bool is_kernel_;
  bool samples_in_order_;
};

}  // namespace

void check_waits(Routine& routine) {
  State start;
  if (routine.kernel == nullptr) {
    for (const Kind kind : {Kind::load, Kind::scalar}) start.add({.place = kEveryRegister, .kind = kind});
    start.add({.place = kGlobalMemory, .kind = Kind::store});
  }
  follow_all_paths(routine, start, WaitRules(routine));
}

}  // namespace lanewise::check
