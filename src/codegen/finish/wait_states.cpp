#include "codegen/finish/wait_states.h"

#include "codegen/finish/hazard_recognizer.h"
#include "mir/analysis/destinations.h"
#include "mir/analysis/forward_flow.h"
#include "mir/convention.h"

namespace lanewise::codegen {
namespace {

/// Bounds the state at a join, and so the time. Past this many pending hazards, the block starts by waiting
/// for all of them. The number is arbitrary, and a lower one only adds s_nop.
constexpr size_t kMaxPending = 128;

class NopInserter {
 public:
  struct State {
    std::vector<PendingHazard> pending;
    unsigned padding = 0;  ///< Wait states that outlast the hazards which are left out.
  };

  explicit NopInserter(mir::Function& fn)
      : fn_(fn), destinations_(find_destinations(fn)), recognizer_(fn.target) {}

  static bool join(State& into, const State& other) {
    bool changed = false;
    for (const PendingHazard& hazard : other.pending) {
      if (hazard.remaining() <= into.padding) continue;
      const auto known =
          std::ranges::find_if(into.pending, [&](const PendingHazard& old) { return old.is_same(hazard); });
      if (known == into.pending.end()) {
        into.pending.push_back(hazard);
        changed = true;
      } else if (hazard.age < known->age) {
        known->age = hazard.age;
        changed = true;
      }
    }
    if (into.pending.size() > kMaxPending) {
      into.padding = std::max(into.padding, longest_remaining(into.pending));
      into.pending.clear();
    }
    return changed;
  }

  const State& run(mir::BlockId id, const State& entry, mir::InstList& out) {
    const mir::InstList& insts = fn_[id].insts;
    recognizer_.enter(entry.pending);
    idle(entry.padding, out);
    for (mir::Inst* inst : insts) {
      if (mir::leaves_function(*inst)) {
        // The jump is a wait state, and so is the s_waitcnt that every function starts with.
        const unsigned given = inst->is(isa::Op::s_swappc_b64) ? 2 : 1;
        idle(std::max(longest_remaining(recognizer_.pending()), given) - given, out);
        recognizer_.idle(given);
      } else if (!inst->is_branch()) {
        idle(recognizer_.states_before(*inst), out);
        recognizer_.advance(*inst);
      } else if (destinations_[inst->target] != destinations_[insts.back()->target]) {
        // This branch is sure to be a wait state. The encoder may leave out any other.
        recognizer_.idle(1);
      }
      out.push_back(inst);
    }
    exit_.pending = recognizer_.leave();
    return exit_;
  }

 private:
  static unsigned longest_remaining(std::span<const PendingHazard> pending) {
    unsigned longest = 0;
    for (const PendingHazard& hazard : pending) longest = std::max(longest, hazard.remaining());
    return longest;
  }

  void idle(unsigned states, mir::InstList& out) {
    while (states != 0) {
      const unsigned part = std::min<unsigned>(states, model::wait_states(fn_.target).longest_nop);
      out.push_back(create_with_immediate(fn_, isa::Op::s_nop, static_cast<int32_t>(part - 1)));
      recognizer_.idle(part);
      states -= part;
    }
  }

  mir::Function& fn_;
  IdVector<mir::BlockId, mir::BlockId> destinations_;
  HazardRecognizer recognizer_;
  State exit_;
};

}  // namespace

void insert_wait_states(mir::Function& fn) {
  if (!fn.target.has(Feature::wait_state_hazards) && !fn.target.has(Feature::atomic_denorm_mode_hazard))
    return;
  NopInserter inserter(fn);
  rewrite_forward(fn, inserter);
}

}  // namespace lanewise::codegen
