#include "codegen/finish/hazards.h"

#include "codegen/finish/dependency_wait.h"
#include "codegen/finish/kinds.h"
#include "codegen/finish/sgpr_hazards.h"
#include "codegen/finish/wait_states.h"
#include "mir/analysis/forward_flow.h"
#include "mir/convention.h"
#include "mir/machine.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Unit;
using mir::Issue;
using mir::RegisterRange;

/// A recent VALU write that a later instruction must not follow too closely.
enum class Danger : uint8_t {
  /// VALUTransUse: a transcendental wrote `first`, and a VALU instruction must not read it.
  trans_result,
  /// VALUPartialForwarding, in its three steps: `first` was written, then the SALU wrote exec, then `second`
  /// was written. A VALU instruction must not read both.
  before_exec_write,
  across_exec_write,
  either_side_of_exec_write,
  /// A WMMA wrote `first`, which must not be the next one's A or B.
  matrix_result,
  /// A VALU instruction wrote exec, and a permlane must not come next. v_nop does not count.
  exec_result,
};

/// For each `Danger`, the most VALU issues that can follow while it lasts.
constexpr std::array<uint8_t, 6> kLifetimes{5, 2, 2, 4, 0, 0};
constexpr unsigned kTransLifetime = 1;  ///< Likewise, in transcendentals, for `trans_result`.

/// Past this many records at a join, the next VALU instruction gets every fix that it could need.
constexpr size_t kMaxRecords = 32;

struct Record {
  Danger danger;
  RegisterRange first;
  RegisterRange second;
  uint8_t valus = 0;
  uint8_t transcendentals = 0;

  bool ends_with_vgpr_writes() const { return danger < Danger::matrix_result; }
  bool is_of_forwarding() const { return danger != Danger::trans_result && ends_with_vgpr_writes(); }
  bool operator==(const Record&) const = default;
};

struct HazardState {
  std::vector<Record> records;
  bool overflowed = false;
  SgprHazards::State sgprs;
};

class HazardFixer {
 public:
  using State = HazardState;

  explicit HazardFixer(mir::Function& fn)
      : fn_(fn),
        target_(fn.target),
        forwards_partially_(target_.has(Feature::partial_forwarding_hazard) && target_.wave_size == 64),
        sgprs_(target_) {}

  static bool join(State& into, const State& other) {
    bool changed = SgprHazards::join(into.sgprs, other.sgprs);
    if (into.overflowed) return changed;
    for (const Record& record : other.records) {
      if (std::ranges::count(into.records, record) != 0) continue;
      into.records.push_back(record);
      changed = true;
    }
    into.overflowed = other.overflowed || into.records.size() > kMaxRecords;
    if (into.overflowed) into.records.clear();
    return changed || into.overflowed;
  }

  const State& run(mir::BlockId block, const State& entry, mir::InstList& out) {
    state_ = entry;
    out_ = &out;
    if (block.index == 0 && fn_.frame.returns) arrive();
    mir::for_each_issue(fn_, fn_[block], [&](Issue issue) {
      if (mir::leaves_function(*issue[0])) return leave(issue[0]);
      if (is_uneventful(*issue[0])) {
        for (mir::Inst* inst : issue) out.push_back(inst);
        return;
      }
      if (mir::Inst* spacer = spacer_before(*issue[0])) emit({&spacer, 1});
      emit(issue);
    });
    return state_;
  }

 private:
  void arrive() {
    state_ = {};
    sgprs_.arrive(state_.sgprs);
  }

  /// Cures what is pending, since the code that runs next does not know of it.
  void leave(mir::Inst* jump) {
    uint16_t fields = state_.overflowed ? kValuVgprWrites : 0;
    bool needs_spacer = state_.overflowed;
    for (const Record& record : state_.records) {
      if (record.ends_with_vgpr_writes()) fields |= kValuVgprWrites;
      needs_spacer |= !record.ends_with_vgpr_writes();
    }
    fields |= SgprHazards::all_cures(state_.sgprs);
    if (needs_spacer) {
      const mir::Operand any = mir::Operand::physical(isa::vgpr(0));
      out_->push_back(create_with_immediate(fn_, Op::v_nop, 0));
      out_->push_back(fn_.create(Op::v_mov_b32, {any}, {any}));
      fields |= kValuVgprWrites;
    }
    if (fields != 0)
      out_->push_back(create_with_immediate(fn_, Op::s_waitcnt_depctr, kNoDependencyWait & ~fields));
    out_->push_back(jump);
    arrive();
  }

  /// The common case in wave32: nothing is remembered, and this starts nothing.
  bool is_uneventful(const mir::Inst& inst) const {
    const isa::InstInfo& row = inst.info();
    return !forwards_partially_ && !sgprs_.applies() && state_.records.empty() && !state_.overflowed &&
           row.unit != Unit::transcendental && row.unit != Unit::matrix &&
           !row.traits.has(isa::Trait::writes_exec);
  }

  /// The VALU instruction that must come first, if any.
  mir::Inst* spacer_before(const mir::Inst& inst) {
    const bool is_matrix = inst.info().unit == Unit::matrix;
    if (!is_matrix && !is_permlane(inst)) return nullptr;
    const auto conflicts = [&](const Record& record) {
      if (!is_matrix) return record.danger == Danger::exec_result;
      return record.danger == Danger::matrix_result && reads_as_factor(inst, record.first);
    };
    if (!state_.overflowed && std::ranges::none_of(state_.records, conflicts)) return nullptr;
    if (is_matrix) return fn_.create(Op::v_nop, {}, {});
    const mir::Operand source = mir::Operand::physical(inst.use(0).reg);
    return fn_.create(Op::v_mov_b32, {source}, {source});
  }

  void emit(Issue issue) {
    const bool is_valu = mir::is_vector_alu(issue[0]->info().unit);
    uint16_t fields = sgprs_.cures(state_.sgprs, issue);
    if (is_valu && reads_unsettled_vgpr(issue)) fields |= kValuVgprWrites;
    if (fields != 0) {
      mir::Inst* wait = create_with_immediate(fn_, Op::s_waitcnt_depctr, kNoDependencyWait & ~fields);
      pass({&wait, 1});
    }
    pass(issue);
  }

  void pass(Issue issue) {
    for (mir::Inst* inst : issue) out_->push_back(inst);
    sgprs_.pass(state_.sgprs, issue);
    if (mir::is_vector_alu(issue[0]->info().unit)) return pass_valu(issue);
    pass_other(*issue[0]);
  }

  bool reads_unsettled_vgpr(Issue issue) const {
    const auto is_read = [&](RegisterRange range) {
      return reads(*issue.front(), target_, range) || reads(*issue.back(), target_, range);
    };
    return state_.overflowed || std::ranges::any_of(state_.records, [&](const Record& record) {
             if (record.danger == Danger::trans_result) return is_read(record.first);
             return record.danger == Danger::either_side_of_exec_write && is_read(record.first) &&
                    is_read(record.second);
           });
  }

  void pass_valu(Issue issue) {
    const mir::Inst& first = *issue[0];
    const Unit unit = first.info().unit;
    if (forwards_partially_) pair_across_exec_write(first);
    age_records(first);
    if (std::exchange(state_.overflowed, false) && first.is(Op::v_nop)) remember({Danger::exec_result});
    if (first.has(isa::Trait::writes_exec)) remember({Danger::exec_result});
    if (unit == Unit::transcendental) remember({Danger::trans_result, mir::registers_of(first.def())});
    if (unit == Unit::matrix) remember({Danger::matrix_result, mir::registers_of(first.def())});
    if (forwards_partially_) {
      for (const Record& record : fresh_) remember(record);
    }
  }

  /// Makes the forwarding records that this instruction starts. Wave64 has no dual issue.
  void pair_across_exec_write(const mir::Inst& inst) {
    fresh_.clear();
    mir::for_each_write(inst, target_, [&](RegisterRange range) {
      if (!range.is_vector()) return;
      // Only a register's latest write is forwarded.
      std::erase_if(state_.records, [&](const Record& record) {
        return record.is_of_forwarding() && (range.covers(record.first) || range.covers(record.second));
      });
      fresh_.push_back({Danger::before_exec_write, range});
      for (const Record& record : state_.records) {
        if (record.danger != Danger::across_exec_write) continue;
        fresh_.push_back({Danger::either_side_of_exec_write, record.first, range});
      }
    });
  }

  void age_records(const mir::Inst& inst) {
    if (state_.records.empty()) return;
    for (Record& record : state_.records) {
      record.valus += record.danger != Danger::exec_result || !inst.is(Op::v_nop);
      record.transcendentals +=
          record.danger == Danger::trans_result && inst.info().unit == Unit::transcendental;
    }
    std::erase_if(state_.records, [](const Record& record) {
      return record.valus > kLifetimes[static_cast<size_t>(record.danger)] ||
             record.transcendentals > kTransLifetime;
    });
  }

  void remember(const Record& record) {
    if (record.danger == Danger::trans_result && !target_.has(Feature::trans_use_hazard)) return;
    if (record.danger == Danger::matrix_result && !target_.has(Feature::wmma_hazard)) return;
    if (record.danger == Danger::exec_result && !target_.has(Feature::cmpx_permlane_hazard)) return;
    state_.records.push_back(record);
  }

  void pass_other(const mir::Inst& inst) {
    if (!state_.records.empty() && awaits_vgpr_writes(inst)) {
      std::erase_if(state_.records, [](const Record& record) { return record.ends_with_vgpr_writes(); });
    }
    if (forwards_partially_ && inst.info().unit == Unit::salu && writes(inst, target_, kExecRange)) {
      for (Record& record : state_.records) {
        if (record.danger == Danger::before_exec_write) record.danger = Danger::across_exec_write;
      }
    }
  }

  mir::Function& fn_;
  Target target_;
  bool forwards_partially_;
  SgprHazards sgprs_;
  State state_;
  std::vector<Record> fresh_;
  mir::InstList* out_ = nullptr;
};

}  // namespace

void fix_hazards(mir::Function& fn) {
  if (counts_wait_states(fn.target)) return insert_wait_states(fn);
  HazardFixer fixer(fn);
  rewrite_forward(fn, fixer);
}

}  // namespace lanewise::codegen
