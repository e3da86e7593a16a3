#include "codegen/pair/pair.h"

#include <algorithm>
#include <optional>

#include "isa/codec.h"
#include "isa/rules.h"
#include "mir/machine.h"

namespace lanewise::codegen {
namespace {

using isa::Trait;
using mir::RegisterRange;

/// Numbers the issues of the whole function, from 1, so that nothing is cleared between blocks.
using Slot = uint32_t;

constexpr unsigned kWindow = 32;    ///< The most slots that an instruction moves.
constexpr size_t kMaxWaiting = 12;  ///< The most instructions that wait for a partner.
constexpr unsigned kSlowReach = 2;  ///< The most slots by which a slow result's first reader moves up.

/// An instruction that can be half of a pair, as written and then commuted.
struct Half {
  mir::Inst* inst = nullptr;
  Slot slot = 0;
  std::array<isa::Inst, 2> forms;
  std::array<bool, 2> fits{};
};

struct Match {
  unsigned earlier_form;
  unsigned later_form;
  bool earlier_is_x;
};

struct RegisterUse {
  Slot written = 0;
  Slot read = 0;
  Slot readable = 0;    ///< The first slot that a reader may move up to.
  bool awaited = true;  ///< False from a load or a transcendental until its result is first read.
};

void commute(mir::Inst& inst) {
  inst.op = inst.info().swapped;
  std::swap(inst.use(0), inst.use(1));
}

/// Appends each instruction to a list of slots, unless it can share one with an earlier instruction that is
/// still alone: either it moves up to that one, or that one moves down to it. The last slots to read and
/// write each register answer both questions without a scan.
class Pairer {
 public:
  explicit Pairer(Target target) : target_(target) {}

  void run(mir::Block& block) {
    base_ = next_slot();
    slots_.clear();
    waiting_.clear();
    for (mir::Inst* inst : block.insts) place(*inst);
    block.insts.clear();
    for (const auto& slot : slots_) {
      for (mir::Inst* inst : slot) {
        if (inst != nullptr) block.insts.push_back(inst);
      }
    }
  }

 private:
  Slot next_slot() const { return base_ + slots_.size(); }

  void place(mir::Inst& inst) {
    // Nothing moves across these, since no partner is left on their far side.
    if (inst.is_pseudo() || inst.has(Trait::side_effects) || inst.has(Trait::writes_mode)) waiting_.clear();
    std::optional<Half> half = as_half(inst);
    if (half && join_earlier(*half)) return;
    note(inst, next_slot());
    slots_.push_back({&inst, nullptr});
    if (!half) return;
    if (waiting_.size() == kMaxWaiting) waiting_.erase(waiting_.begin());
    waiting_.push_back(*half);
  }

  std::optional<Half> as_half(mir::Inst& inst) const {
    if (!isa::dual_opcode(inst.op) || inst.form != isa::Form::native) return std::nullopt;
    Half half{.inst = &inst, .slot = next_slot()};
    auto& [plain, commuted] = half.forms;
    plain = mir::to_machine(inst, target_);
    half.fits[0] = plain.form == isa::Form::native;
    if (inst.info().swapped != isa::Op::count) {
      commuted = plain;
      commuted.op = inst.info().swapped;
      commuted.form = isa::Form::native;
      std::swap(commuted.uses[0], commuted.uses[1]);
      // Only a VGPR can be the second source.
      half.fits[1] =
          commuted.uses[1].reg.is_vgpr() && (half.fits[0] || isa::fits_short_form(commuted, target_));
    }
    return half.fits[0] || half.fits[1] ? std::optional(half) : std::nullopt;
  }

  /// The oldest partner goes first, as it has the fewest chances left.
  bool join_earlier(const Half& later) {
    const Slot highest = highest_slot(*later.inst);
    for (auto earlier = waiting_.begin(); earlier != waiting_.end(); ++earlier) {
      if (earlier->slot + kWindow < later.slot) continue;
      if ((earlier->inst->def().reg.code ^ later.inst->def().reg.code) % 2 == 0) continue;
      const bool moves_up = earlier->slot >= highest;
      if (!moves_up && !can_move_down(*earlier, *later.inst)) continue;
      const std::optional<Match> match = find_match(*earlier, later);
      if (!match) continue;
      if (!moves_up) {
        slots_[earlier->slot - base_] = {};
        slots_.emplace_back();
        note(*earlier->inst, later.slot);
      }
      fill(moves_up ? earlier->slot : later.slot, *earlier->inst, *later.inst, *match);
      waiting_.erase(earlier);
      return true;
    }
    return false;
  }

  std::optional<Match> find_match(const Half& earlier, const Half& later) const {
    for (const unsigned first : {0U, 1U}) {
      for (const unsigned second : {0U, 1U}) {
        if (!earlier.fits[first] || !later.fits[second]) continue;
        if (isa::can_pair(earlier.forms[first], later.forms[second], target_))
          return Match{first, second, true};
        if (isa::can_pair(later.forms[second], earlier.forms[first], target_))
          return Match{first, second, false};
      }
    }
    return std::nullopt;
  }

  void fill(Slot slot, mir::Inst& earlier, mir::Inst& later, Match match) {
    if (match.earlier_form != 0) commute(earlier);
    if (match.later_form != 0) commute(later);
    note(later, slot);
    auto& halves = slots_[slot - base_];
    halves = match.earlier_is_x ? std::array{&earlier, &later} : std::array{&later, &earlier};
    halves[0]->paired = true;
  }

  /// Visits the registers that a half reads, exec included.
  template <typename Visit>
  void for_each_source(const mir::Inst& inst, Visit visit) const {
    mir::for_each_read(inst, target_, [&](RegisterRange range) { visit(registers_[range.first]); });
    visit(registers_[isa::kExec.code]);
  }

  /// The first slot that an instruction may move up to. It may share one with a reader of its destination.
  Slot highest_slot(const mir::Inst& inst) const {
    Slot highest = 0;
    const auto after_write = [&](const RegisterUse& use) {
      highest = std::max(highest, use.readable);
      if (!use.awaited) highest = std::max(highest + kSlowReach, next_slot()) - kSlowReach;
    };
    for_each_source(inst, after_write);
    const RegisterUse& destination = registers_[inst.def().reg.code];
    after_write(destination);
    return std::max(highest, destination.read);
  }

  bool can_move_down(const Half& earlier, const mir::Inst& later) const {
    const RegisterUse& destination = registers_[earlier.inst->def().reg.code];
    if (destination.read > earlier.slot || destination.written > earlier.slot) return false;
    bool independent = true;
    for_each_source(*earlier.inst,
                    [&](const RegisterUse& use) { independent &= use.written <= earlier.slot; });
    for_each_source(later, [&](const RegisterUse& use) { independent &= &use != &destination; });
    return independent;
  }

  void note(const mir::Inst& inst, Slot slot) {
    mir::for_each_read(inst, target_, [&](RegisterRange range) {
      for (unsigned code = range.first; code < range.end; ++code) {
        RegisterUse& use = registers_[code];
        use.read = std::max(use.read, slot);
        if (!use.awaited) use = {use.written, use.read, std::max(use.readable, slot), true};
      }
    });
    const bool is_slow = inst.has(Trait::loads) || inst.info().unit == isa::Unit::transcendental;
    mir::for_each_write(inst, target_, [&](RegisterRange range) {
      for (unsigned code = range.first; code < range.end; ++code) {
        registers_[code] = {slot, registers_[code].read, slot + 1, !is_slow};
      }
    });
  }

  Target target_;
  Slot base_ = 1;
  std::vector<std::array<mir::Inst*, 2>> slots_;
  std::vector<Half> waiting_;  ///< Oldest first.
  std::array<RegisterUse, isa::Reg::kEnd> registers_{};
};

}  // namespace

void pair_dual_issue(mir::Function& fn) {
  if (!fn.target.has(Feature::dual_issue) || fn.target.wave_size != 32) return;
  Pairer pairer(fn.target);
  for (mir::Block& block : fn.blocks) pairer.run(block);
}

}  // namespace lanewise::codegen
