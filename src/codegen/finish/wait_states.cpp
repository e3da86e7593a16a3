#include "codegen/finish/wait_states.h"

#include "codegen/finish/recent_past.h"
#include "mir/analysis/destinations.h"
#include "mir/analysis/forward_flow.h"
#include "mir/convention.h"

namespace lanewise::codegen {
namespace {

constexpr unsigned kLongestNop = 16;

/// Past this many marks at a join, the block starts by waiting for all of them.
constexpr size_t kMaxMarks = 128;

class NopInserter {
 public:
  struct State {
    std::vector<Mark> marks;
    unsigned padding = 0;  ///< Wait states that outlast the marks which are left out.
  };

  explicit NopInserter(mir::Function& fn) : fn_(fn), destinations_(find_destinations(fn)), past_(fn.target) {}

  static bool join(State& into, const State& other) {
    bool changed = false;
    for (const Mark& mark : other.marks) {
      if (mark.remaining() <= into.padding) continue;
      const auto known = std::ranges::find_if(into.marks, [&](const Mark& old) { return old.is_same(mark); });
      if (known == into.marks.end()) {
        into.marks.push_back(mark);
        changed = true;
      } else if (mark.age < known->age) {
        known->age = mark.age;
        changed = true;
      }
    }
    if (into.marks.size() > kMaxMarks) {
      into.padding = std::max(into.padding, longest_remaining(into.marks));
      into.marks.clear();
    }
    return changed;
  }

  const State& run(mir::BlockId id, const State& entry, mir::InstList& out) {
    const mir::InstList& insts = fn_[id].insts;
    past_.enter(entry.marks);
    idle(entry.padding, out);
    for (mir::Inst* inst : insts) {
      if (mir::leaves_function(*inst)) {
        // The jump is a wait state, and so is the s_waitcnt that every function starts with.
        const unsigned given = inst->is(isa::Op::s_swappc_b64) ? 2 : 1;
        idle(std::max(longest_remaining(past_.marks()), given) - given, out);
        past_.idle(given);
      } else if (!inst->is_branch()) {
        idle(past_.states_before(*inst), out);
        past_.pass(*inst);
      } else if (destinations_[inst->target] != destinations_[insts.back()->target]) {
        // The encoder may leave out any other branch.
        past_.idle(1);
      }
      out.push_back(inst);
    }
    exit_.marks = past_.leave();
    return exit_;
  }

 private:
  static unsigned longest_remaining(std::span<const Mark> marks) {
    unsigned longest = 0;
    for (const Mark& mark : marks) longest = std::max(longest, mark.remaining());
    return longest;
  }

  void idle(unsigned states, mir::InstList& out) {
    while (states != 0) {
      const unsigned part = std::min(states, kLongestNop);
      out.push_back(create_with_immediate(fn_, isa::Op::s_nop, static_cast<int32_t>(part - 1)));
      past_.idle(part);
      states -= part;
    }
  }

  mir::Function& fn_;
  IdVector<mir::BlockId, mir::BlockId> destinations_;
  RecentPast past_;
  State exit_;
};

}  // namespace

void insert_wait_states(mir::Function& fn) {
  NopInserter inserter(fn);
  rewrite_forward(fn, inserter);
}

}  // namespace lanewise::codegen
