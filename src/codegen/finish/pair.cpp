#include "codegen/finish/pair.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "codegen/finish/alu_delays.h"
#include "codegen/finish/inst_queries.h"
#include "isa/codec.h"
#include "isa/rules.h"
#include "mir/analysis/register_usage.h"
#include "mir/machine.h"
#include "mir/walk.h"

namespace lanewise::codegen {
namespace {

using isa::Trait;
using mir::RegisterRange;

/// An issue cycle, in which one instruction, one pair or nothing issues. Cycles count through the whole
/// function, so nothing is cleared between blocks.
using Cycle = uint32_t;

// These two bound the time for each instruction. They are heuristic, and lower ones find fewer pairs.
constexpr unsigned kWindow = 64;    ///< The most cycles that an instruction moves up.
constexpr size_t kMaxWaiting = 24;  ///< The most instructions that wait for a partner.

/// The most cycles by which a load's first reader moves up. The wait for the load moves with it, and holds up
/// all that it has passed. The number is a heuristic.
constexpr unsigned kLoadReach = 2;

/// An instruction that can be half of a pair, as written and then commuted.
struct Half {
  mir::Inst* inst = nullptr;
  Cycle cycle = 0;
  std::array<isa::Inst, 2> forms;
  std::array<bool, 2> fits{};  ///< Whether that form has a short encoding, which a pair needs.
};

/// How two instructions make a pair: which of `Half::forms` each takes, and which is the X half.
struct Match {
  unsigned earlier_form;
  unsigned later_form;
  bool earlier_is_x;
};

/// The last accesses to one register.
struct RegisterUse {
  Cycle written = 0;
  Cycle read = 0;
  Cycle readable = 0;   ///< The first cycle that a reader may move up to.
  Cycle ready = 0;      ///< The first in which one does not stall.
  bool awaited = true;  ///< False from a load until its result is first read.
  bool by_dpp = false;  ///< A DPP instruction wrote it last.
};

void commute(mir::Inst& inst) {
  inst.op = inst.info().swapped;
  std::swap(inst.use(0), inst.use(1));
}

/// Some pairs that have an encoding go wrong on the hardware (docs/errata.md). A use's index is the port that
/// reads it.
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

/// The VGPRs that DPP instructions write, on processors where a pair may read a stale value from those.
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

/// A list scheduler for one block. It gives each ALU instruction the first empty cycle in which its operands
/// are ready, unless it can share one with an earlier instruction that is still alone: either it moves up to
/// that one, or that one moves down to it. Other instructions go last. The last cycles to read and write each
/// register answer all this without a scan.
class Pairer {
 public:
  explicit Pairer(const mir::Function& fn)
      : target_(fn.target),
        latencies_(model::timing_model(target_).alu),
        dpp_results_(find_dpp_results(fn)) {}

  void run(const mir::Function& fn, mir::Block& block) {
    floor_ = base_ = next_cycle();
    cycles_.clear();
    waiting_.clear();
    for (mir::Inst* inst : mir::walk(fn, block)) place(*inst);
    block.insts.clear();
    for (const auto& cycle : cycles_) {
      for (mir::Inst* inst : cycle) {
        if (inst != nullptr) block.insts.push_back(inst);
      }
    }
  }

 private:
  Cycle next_cycle() const { return base_ + cycles_.size(); }

  void place(mir::Inst& inst) {
    if (!is_plain_alu(inst)) {
      put(inst, next_cycle());
      if (hides_effects(inst)) floor_ = next_cycle();
      return;
    }
    const Cycle ready = ready_cycle(inst);
    const Cycle own = first_empty(ready);
    std::optional<Half> half = as_half(inst, own);
    if (half && join_earlier(*half, ready)) return;
    put(inst, own);
    if (!half) return;
    if (waiting_.size() == kMaxWaiting) waiting_.erase(waiting_.begin());
    waiting_.push_back(*half);
  }

  std::array<mir::Inst*, 2>& at(Cycle cycle) {
    if (cycle >= next_cycle()) cycles_.resize(cycle + 1 - base_);
    return cycles_[cycle - base_];
  }

  void put(mir::Inst& inst, Cycle cycle) {
    note(inst, cycle);
    at(cycle)[0] = &inst;
  }

  Cycle first_empty(Cycle cycle) const {
    while (cycle < next_cycle() && cycles_[cycle - base_][0] != nullptr) ++cycle;
    return cycle;
  }

  /// Any register that DPP writes may hold its result when the block starts.
  bool may_read_dpp_result(const mir::Inst& inst) const {
    return std::ranges::any_of(inst.uses(), [&](const mir::Operand& use) {
      if (!use.is_register() || !dpp_results_[use.reg.code]) return false;
      const RegisterUse& state = registers_[use.reg.code];
      return state.written < base_ || state.by_dpp;
    });
  }

  std::optional<Half> as_half(mir::Inst& inst, Cycle cycle) const {
    if (!isa::dual_opcode(inst.op) || inst.form != isa::Form::native || may_read_dpp_result(inst))
      return std::nullopt;
    Half half{.inst = &inst, .cycle = cycle};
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
  bool join_earlier(const Half& later, Cycle ready) {
    for (auto earlier = waiting_.begin(); earlier != waiting_.end(); ++earlier) {
      if (earlier->cycle < lowest_cycle()) continue;
      if ((earlier->inst->def().reg.code ^ later.inst->def().reg.code) % 2 == 0) continue;
      const bool moves_up = earlier->cycle >= ready;
      if (!moves_up && !can_move_down(*earlier, *later.inst)) continue;
      const std::optional<Match> match = find_match(*earlier, later);
      if (!match) continue;
      if (!moves_up) {
        at(earlier->cycle) = {};
        note(*earlier->inst, later.cycle);
      }
      fill(moves_up ? earlier->cycle : later.cycle, *earlier->inst, *later.inst, *match);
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

  void fill(Cycle cycle, mir::Inst& earlier, mir::Inst& later, Match match) {
    if (match.earlier_form != 0) commute(earlier);
    if (match.later_form != 0) commute(later);
    note(later, cycle);
    auto& halves = at(cycle);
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

  Cycle lowest_cycle() const { return std::max(floor_ + kWindow, next_cycle()) - kWindow; }

  /// The first cycle in which an instruction would not stall. It may be that of an earlier reader of its
  /// destination, as both halves of a pair read before either writes.
  Cycle ready_cycle(const mir::Inst& inst) {
    Cycle ready = lowest_cycle();
    const auto after = [&](const RegisterUse& use, Cycle cycle) {
      ready = std::max({ready, cycle, use.readable});
      if (!use.awaited) ready = std::max(ready + kLoadReach, next_cycle()) - kLoadReach;
    };
    for_each_source(inst, [&](const RegisterUse& use) { after(use, use.ready); });
    for_each_result(inst, [&](unsigned code) { after(registers_[code], registers_[code].read); });
    return ready;
  }

  bool can_move_down(const Half& earlier, const mir::Inst& later) {
    const RegisterUse& destination = registers_[earlier.inst->def().reg.code];
    if (destination.read > earlier.cycle || destination.written > earlier.cycle) return false;
    bool independent = true;
    for_each_source(*earlier.inst,
                    [&](const RegisterUse& use) { independent &= use.written <= earlier.cycle; });
    for_each_source(later, [&](const RegisterUse& use) { independent &= &use != &destination; });
    return independent;
  }

  void note(const mir::Inst& inst, Cycle cycle) {
    for_each_source(inst, [&](RegisterUse& use) {
      use.read = std::max(use.read, cycle);
      if (!std::exchange(use.awaited, true)) use.readable = std::max(use.readable, cycle);
    });
    const Cycle ready = cycle + latency_of(inst, latencies_);
    for_each_result(inst, [&](unsigned code) {
      registers_[code] = {cycle, registers_[code].read,   cycle + 1,
                          ready, !inst.has(Trait::loads), isa::is_dpp(inst.form)};
    });
  }

  Target target_;
  model::AluLatencies latencies_;
  mir::RegisterBits dpp_results_;
  Cycle base_ = 1;   ///< The block's first cycle.
  Cycle floor_ = 1;  ///< The cycle after the last instruction that nothing moves past.
  std::vector<std::array<mir::Inst*, 2>> cycles_;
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
