#include "codegen/finish/pair.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "codegen/finish/alu_delays.h"
#include "codegen/finish/kinds.h"
#include "isa/codec.h"
#include "isa/rules.h"
#include "mir/analysis/register_usage.h"
#include "mir/machine.h"
#include "mir/walk.h"

namespace lanewise::codegen {
namespace {

using isa::Trait;
using mir::RegisterRange;

/// An issue cycle, which may stay empty. They count through the whole function, so nothing is cleared between
/// blocks.
using Slot = uint32_t;

constexpr unsigned kWindow = 64;    ///< The most slots that an instruction moves up.
constexpr size_t kMaxWaiting = 24;  ///< The most instructions that wait for a partner.
constexpr unsigned kLoadReach = 2;  ///< The most slots by which a load's first reader moves up.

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
  Slot ready = 0;       ///< The first in which one does not stall.
  bool awaited = true;  ///< False from a load until its result is first read.
  bool by_dpp = false;
};

void commute(mir::Inst& inst) {
  inst.op = inst.info().swapped;
  std::swap(inst.use(0), inst.use(1));
}

/// Some pairs that have an encoding go wrong on the hardware. A use's index is the port that reads it.
bool is_sound_pair(const isa::Inst& x, const isa::Inst& y, Target target) {
  for (unsigned port = 0; port < isa::info(y.op).use_count; ++port) {
    const isa::Reg own = x.uses[port].reg;
    const isa::Reg other = y.uses[port].reg;
    if (!other.is_vgpr()) continue;
    if (target.has(Feature::dual_issue_parity_bug) && own.is_vgpr() && (own.code ^ other.code) % 2 == 0)
      return false;
    if (target.has(Feature::dual_issue_overwrite_bug) && other == x.defs[0].reg) return false;
  }
  return isa::can_pair(x, y, target);
}

/// The VGPRs that DPP instructions write, where a pair may read a stale value from such a one.
mir::RegisterBits find_dpp_results(const mir::Function& fn) {
  mir::RegisterBits results;
  if (!fn.target.has(Feature::dual_issue_parity_bug)) return results;
  for (const mir::Block& block : fn.blocks) {
    for (const mir::Inst* inst : mir::walk(fn, block)) {
      if (isa::is_dpp(inst->form) && inst->def().is_register()) results.set(inst->def().reg.code);
    }
  }
  return results;
}

/// Gives each ALU instruction the first empty slot in which its operands are ready, unless it can share one
/// with an earlier instruction that is still alone: either it moves up to that one, or that one moves down to
/// it. Other instructions go last. The last slots to read and write each register answer all this without a
/// scan.
class Pairer {
 public:
  explicit Pairer(const mir::Function& fn) : target_(fn.target), dpp_results_(find_dpp_results(fn)) {}

  void run(const mir::Function& fn, mir::Block& block) {
    floor_ = base_ = next_slot();
    slots_.clear();
    waiting_.clear();
    for (mir::Inst* inst : mir::walk(fn, block)) place(*inst);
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
    if (!is_plain_alu(inst)) {
      put(inst, next_slot());
      if (hides_effects(inst)) floor_ = next_slot();
      return;
    }
    const Slot ready = ready_slot(inst);
    const Slot own = first_empty(ready);
    std::optional<Half> half = as_half(inst, own);
    if (half && join_earlier(*half, ready)) return;
    put(inst, own);
    if (!half) return;
    if (waiting_.size() == kMaxWaiting) waiting_.erase(waiting_.begin());
    waiting_.push_back(*half);
  }

  std::array<mir::Inst*, 2>& at(Slot slot) {
    if (slot >= next_slot()) slots_.resize(slot + 1 - base_);
    return slots_[slot - base_];
  }

  void put(mir::Inst& inst, Slot slot) {
    note(inst, slot);
    at(slot)[0] = &inst;
  }

  Slot first_empty(Slot slot) const {
    while (slot < next_slot() && slots_[slot - base_][0] != nullptr) ++slot;
    return slot;
  }

  /// Any register that DPP writes may hold its result when the block starts.
  bool may_read_dpp_result(const mir::Inst& inst) const {
    return std::ranges::any_of(inst.uses(), [&](const mir::Operand& use) {
      if (!use.is_register() || !dpp_results_[use.reg.code]) return false;
      const RegisterUse& state = registers_[use.reg.code];
      return state.written < base_ || state.by_dpp;
    });
  }

  std::optional<Half> as_half(mir::Inst& inst, Slot slot) const {
    if (!isa::dual_opcode(inst.op) || inst.form != isa::Form::native || may_read_dpp_result(inst))
      return std::nullopt;
    Half half{.inst = &inst, .slot = slot};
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
  bool join_earlier(const Half& later, Slot ready) {
    for (auto earlier = waiting_.begin(); earlier != waiting_.end(); ++earlier) {
      if (earlier->slot < lowest_slot()) continue;
      if ((earlier->inst->def().reg.code ^ later.inst->def().reg.code) % 2 == 0) continue;
      const bool moves_up = earlier->slot >= ready;
      if (!moves_up && !can_move_down(*earlier, *later.inst)) continue;
      const std::optional<Match> match = find_match(*earlier, later);
      if (!match) continue;
      if (!moves_up) {
        at(earlier->slot) = {};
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
        if (is_sound_pair(earlier.forms[first], later.forms[second], target_))
          return Match{first, second, true};
        if (is_sound_pair(later.forms[second], earlier.forms[first], target_))
          return Match{first, second, false};
      }
    }
    return std::nullopt;
  }

  void fill(Slot slot, mir::Inst& earlier, mir::Inst& later, Match match) {
    if (match.earlier_form != 0) commute(earlier);
    if (match.later_form != 0) commute(later);
    note(later, slot);
    auto& halves = at(slot);
    halves = match.earlier_is_x ? std::array{&earlier, &later} : std::array{&later, &earlier};
    halves[0]->paired = true;
  }

  /// Visits the registers that an instruction reads, exec and SCC included.
  template <typename Visit>
  void for_each_source(const mir::Inst& inst, Visit visit) {
    mir::for_each_read(inst, target_, [&](RegisterRange range) {
      for (unsigned code = range.first; code < range.end; ++code) visit(registers_[code]);
    });
    visit(registers_[isa::kExec.code]);
    if (inst.has(Trait::reads_scc)) visit(registers_[isa::kScc.code]);
  }

  template <typename Visit>
  void for_each_result(const mir::Inst& inst, Visit visit) const {
    mir::for_each_write(inst, target_, [&](RegisterRange range) {
      for (unsigned code = range.first; code < range.end; ++code) visit(code);
    });
    if (inst.has(Trait::writes_scc)) visit(isa::kScc.code);
  }

  Slot lowest_slot() const { return std::max(floor_ + kWindow, next_slot()) - kWindow; }

  /// The first slot in which an instruction would not stall. It may share one with a reader of its
  /// destination.
  Slot ready_slot(const mir::Inst& inst) {
    Slot ready = lowest_slot();
    const auto after = [&](const RegisterUse& use, Slot slot) {
      ready = std::max({ready, slot, use.readable});
      if (!use.awaited) ready = std::max(ready + kLoadReach, next_slot()) - kLoadReach;
    };
    for_each_source(inst, [&](const RegisterUse& use) { after(use, use.ready); });
    for_each_result(inst, [&](unsigned code) { after(registers_[code], registers_[code].read); });
    return ready;
  }

  bool can_move_down(const Half& earlier, const mir::Inst& later) {
    const RegisterUse& destination = registers_[earlier.inst->def().reg.code];
    if (destination.read > earlier.slot || destination.written > earlier.slot) return false;
    bool independent = true;
    for_each_source(*earlier.inst,
                    [&](const RegisterUse& use) { independent &= use.written <= earlier.slot; });
    for_each_source(later, [&](const RegisterUse& use) { independent &= &use != &destination; });
    return independent;
  }

  void note(const mir::Inst& inst, Slot slot) {
    for_each_source(inst, [&](RegisterUse& use) {
      use.read = std::max(use.read, slot);
      if (!std::exchange(use.awaited, true)) use.readable = std::max(use.readable, slot);
    });
    const Slot ready = slot + latency_of(inst);
    for_each_result(inst, [&](unsigned code) {
      registers_[code] = {slot,  registers_[code].read,   slot + 1,
                          ready, !inst.has(Trait::loads), isa::is_dpp(inst.form)};
    });
  }

  Target target_;
  mir::RegisterBits dpp_results_;
  Slot base_ = 1;
  Slot floor_ = 1;  ///< The slot after the last instruction that nothing moves past.
  std::vector<std::array<mir::Inst*, 2>> slots_;
  std::vector<Half> waiting_;  ///< Oldest first.
  std::array<RegisterUse, isa::Reg::kEnd> registers_{};
};

}  // namespace

void pair_dual_issue(mir::Function& fn) {
  if (!fn.target.has(Feature::dual_issue) || fn.target.wave_size != 32) return;
  Pairer pairer(fn);
  for (mir::Block& block : fn.blocks) pairer.run(fn, block);
}

}  // namespace lanewise::codegen
