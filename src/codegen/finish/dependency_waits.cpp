#include "codegen/finish/dependency_waits.h"

#include "codegen/finish/depctr.h"
#include "codegen/finish/inst_queries.h"
#include "codegen/finish/sgpr_hazards.h"
#include "mir/analysis/forward_flow.h"
#include "mir/convention.h"
#include "mir/machine.h"
#include "target/model/valu_hazards.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Unit;
using mir::Issue;
using mir::RegisterRange;

constexpr Features kHazards{Feature::trans_use_hazard,  Feature::partial_forwarding_hazard,
                            Feature::mask_write_hazard, Feature::cmpx_permlane_hazard,
                            Feature::wmma_hazard,       Feature::sgpr_read_hazard};

/// A recent VALU write that a later instruction must not follow too closely. The names in brackets are the
/// functions of LLVM's GCNHazardRecognizer.cpp for the same hazards.
enum class WriteKind : uint8_t {
  /// A transcendental wrote `first`, and a VALU instruction must not read it [fixVALUTransUseHazard].
  trans_result,
  /// Three steps of one hazard: `first` was written, then the SALU wrote exec, then `second` was written. A
  /// VALU instruction must not read both [fixVALUPartialForwardingHazard].
  before_exec_write,
  across_exec_write,
  either_side_of_exec_write,
  /// A WMMA wrote `first`, which must not be the A or B of a WMMA that is the next VALU instruction
  /// [fixWMMAHazards].
  matrix_result,
  /// A VALU instruction wrote exec, and a permlane must not come next. v_nop does not count
  /// [fixVcmpxPermlaneHazards].
  exec_result,
};

/// The most VALU issues that can follow while the hazard lasts.
constexpr unsigned lifetime_in_valus(WriteKind kind) {
  switch (kind) {
    case WriteKind::trans_result: return model::kTransUseValus;
    case WriteKind::before_exec_write:
    case WriteKind::across_exec_write: return model::kPartialForwardingValusBetweenWrites;
    case WriteKind::either_side_of_exec_write: return model::kPartialForwardingValusToReader;
    case WriteKind::matrix_result:
    case WriteKind::exec_result: break;
  }
  return 0;
}

/// Bounds the state at a join, and so the time. Past this many writes, the next VALU instruction gets every
/// fix that it could need. The number is arbitrary, and a lower one only adds waits.
constexpr size_t kMaxRecentWrites = 32;

struct RecentWrite {
  WriteKind kind;
  RegisterRange first;
  RegisterRange second;
  uint8_t valus = 0;  ///< Issued since, as are the transcendentals.
  uint8_t transcendentals = 0;

  /// Whether a wait for all VGPR writes (va_vdst) resolves it. The others need a VALU instruction.
  bool ends_with_vgpr_writes() const {
    return kind != WriteKind::matrix_result && kind != WriteKind::exec_result;
  }
  bool is_of_forwarding() const { return kind != WriteKind::trans_result && ends_with_vgpr_writes(); }
  bool operator==(const RecentWrite&) const = default;
};

struct HazardState {
  std::vector<RecentWrite> writes;
  bool overflowed = false;  ///< There were too many writes to keep, so any may be recent.
  SgprHazards::State sgprs;
};

class DependencyWaitInserter {
 public:
  using State = HazardState;

  explicit DependencyWaitInserter(mir::Function& fn)
      : fn_(fn),
        target_(fn.target),
        forwards_partially_(target_.has(Feature::partial_forwarding_hazard) && target_.wave_size == 64),
        sgprs_(target_) {}

  static bool join(State& into, const State& other) {
    bool changed = SgprHazards::join(into.sgprs, other.sgprs);
    if (into.overflowed) return changed;
    for (const RecentWrite& write : other.writes) {
      if (std::ranges::count(into.writes, write) != 0) continue;
      into.writes.push_back(write);
      changed = true;
    }
    into.overflowed = other.overflowed || into.writes.size() > kMaxRecentWrites;
    if (into.overflowed) into.writes.clear();
    return changed || into.overflowed;
  }

  const State& run(mir::BlockId block, const State& entry, mir::InstList& out) {
    state_ = entry;
    out_ = &out;
    if (block.index == 0 && fn_.frame.returns) arrive();
    mir::for_each_issue(fn_, fn_[block], [&](Issue issue) {
      if (mir::leaves_function(*issue[0])) return leave(issue[0]);
      if (is_irrelevant(*issue[0])) {
        for (mir::Inst* inst : issue) out.push_back(inst);
        return;
      }
      if (mir::Inst* spacer = spacer_before(*issue[0])) emit({&spacer, 1});
      emit(issue);
    });
    return state_;
  }

 private:
  /// The state after a jump from another function, which has resolved its own hazards.
  void arrive() {
    state_ = {};
    sgprs_.arrive(state_.sgprs);
  }

  /// Resolves what is pending, since the code that runs next does not know of it.
  void leave(mir::Inst* jump) {
    uint16_t fields = state_.overflowed ? depctr::kVaVdst : 0;
    bool needs_spacer = state_.overflowed;
    for (const RecentWrite& write : state_.writes) {
      if (write.ends_with_vgpr_writes()) fields |= depctr::kVaVdst;
      needs_spacer |= !write.ends_with_vgpr_writes();
    }
    fields |= SgprHazards::all_fields(state_.sgprs);
    if (needs_spacer) {
      const mir::Operand any = mir::Operand::physical(isa::vgpr(0));
      out_->push_back(create_with_immediate(fn_, Op::v_nop, 0));
      out_->push_back(fn_.create(Op::v_mov_b32, {any}, {any}));
      fields |= depctr::kVaVdst;
    }
    if (fields != 0)
      out_->push_back(create_with_immediate(fn_, Op::s_waitcnt_depctr, depctr::kNoWait & ~fields));
    out_->push_back(jump);
    arrive();
  }

  /// The common case in wave32: nothing is remembered, and this starts nothing.
  bool is_irrelevant(const mir::Inst& inst) const {
    const isa::InstInfo& row = inst.info();
    return !forwards_partially_ && !sgprs_.applies() && state_.writes.empty() && !state_.overflowed &&
           row.unit != Unit::transcendental && row.unit != Unit::matrix &&
           !row.traits.has(isa::Trait::writes_exec);
  }

  /// The VALU instruction that must come first, if any.
  mir::Inst* spacer_before(const mir::Inst& inst) {
    const bool is_matrix = inst.info().unit == Unit::matrix;
    if (!is_matrix && !is_permlane(inst)) return nullptr;
    const auto conflicts = [&](const RecentWrite& write) {
      if (!is_matrix) return write.kind == WriteKind::exec_result;
      return write.kind == WriteKind::matrix_result && reads_as_a_or_b(inst, write.first);
    };
    if (!state_.overflowed && std::ranges::none_of(state_.writes, conflicts)) return nullptr;
    if (is_matrix) return fn_.create(Op::v_nop, {}, {});
    const mir::Operand source = mir::Operand::physical(inst.use(0).reg);
    return fn_.create(Op::v_mov_b32, {source}, {source});
  }

  void emit(Issue issue) {
    const bool is_valu = mir::is_vector_alu(issue[0]->info().unit);
    uint16_t fields = sgprs_.fields_before(state_.sgprs, issue);
    if (is_valu && reads_hazardous_vgpr(issue)) fields |= depctr::kVaVdst;
    if (fields != 0) {
      mir::Inst* wait = create_with_immediate(fn_, Op::s_waitcnt_depctr, depctr::kNoWait & ~fields);
      advance({&wait, 1});
    }
    advance(issue);
  }

  void advance(Issue issue) {
    for (mir::Inst* inst : issue) out_->push_back(inst);
    sgprs_.advance(state_.sgprs, issue);
    if (mir::is_vector_alu(issue[0]->info().unit)) return advance_valu(issue);
    advance_other(*issue[0]);
  }

  bool reads_hazardous_vgpr(Issue issue) const {
    const auto is_read = [&](RegisterRange range) {
      return reads(*issue.front(), target_, range) || reads(*issue.back(), target_, range);
    };
    return state_.overflowed || std::ranges::any_of(state_.writes, [&](const RecentWrite& write) {
             if (write.kind == WriteKind::trans_result) return is_read(write.first);
             return write.kind == WriteKind::either_side_of_exec_write && is_read(write.first) &&
                    is_read(write.second);
           });
  }

  void advance_valu(Issue issue) {
    const mir::Inst& first = *issue[0];
    const Unit unit = first.info().unit;
    if (forwards_partially_) pair_across_exec_write(first);
    age_writes(first);
    if (std::exchange(state_.overflowed, false) && first.is(Op::v_nop)) remember({WriteKind::exec_result});
    if (first.has(isa::Trait::writes_exec)) remember({WriteKind::exec_result});
    if (unit == Unit::transcendental) remember({WriteKind::trans_result, mir::registers_of(first.def())});
    if (unit == Unit::matrix) remember({WriteKind::matrix_result, mir::registers_of(first.def())});
    if (forwards_partially_) {
      for (const RecentWrite& write : fresh_) remember(write);
    }
  }

  /// Starts the partial forwarding hazards of this instruction's results. Wave64 has no dual issue.
  void pair_across_exec_write(const mir::Inst& inst) {
    fresh_.clear();
    mir::for_each_write(inst, target_, [&](RegisterRange range) {
      if (!range.is_vector()) return;
      // Only a register's latest write is forwarded.
      std::erase_if(state_.writes, [&](const RecentWrite& write) {
        return write.is_of_forwarding() && (range.covers(write.first) || range.covers(write.second));
      });
      fresh_.push_back({WriteKind::before_exec_write, range});
      for (const RecentWrite& write : state_.writes) {
        if (write.kind != WriteKind::across_exec_write) continue;
        fresh_.push_back({WriteKind::either_side_of_exec_write, write.first, range});
      }
    });
  }

  void age_writes(const mir::Inst& inst) {
    if (state_.writes.empty()) return;
    for (RecentWrite& write : state_.writes) {
      write.valus += write.kind != WriteKind::exec_result || !inst.is(Op::v_nop);
      write.transcendentals +=
          write.kind == WriteKind::trans_result && inst.info().unit == Unit::transcendental;
    }
    std::erase_if(state_.writes, [](const RecentWrite& write) {
      return write.valus > lifetime_in_valus(write.kind) ||
             write.transcendentals > model::kTransUseTranscendentals;
    });
  }

  void remember(const RecentWrite& write) {
    if (write.kind == WriteKind::trans_result && !target_.has(Feature::trans_use_hazard)) return;
    if (write.kind == WriteKind::matrix_result && !target_.has(Feature::wmma_hazard)) return;
    if (write.kind == WriteKind::exec_result && !target_.has(Feature::cmpx_permlane_hazard)) return;
    state_.writes.push_back(write);
  }

  void advance_other(const mir::Inst& inst) {
    if (!state_.writes.empty() && awaits_vgpr_writes(inst)) {
      std::erase_if(state_.writes, [](const RecentWrite& write) { return write.ends_with_vgpr_writes(); });
    }
    if (forwards_partially_ && inst.info().unit == Unit::salu && writes(inst, target_, kExecRange)) {
      for (RecentWrite& write : state_.writes) {
        if (write.kind == WriteKind::before_exec_write) write.kind = WriteKind::across_exec_write;
      }
    }
  }

  mir::Function& fn_;
  Target target_;
  bool forwards_partially_;
  SgprHazards sgprs_;
  State state_;
  std::vector<RecentWrite> fresh_;
  mir::InstList* out_ = nullptr;
};

}  // namespace

void insert_dependency_waits(mir::Function& fn) {
  if (!fn.target.processor->features.has_any(kHazards)) return;
  DependencyWaitInserter inserter(fn);
  rewrite_forward(fn, inserter);
}

}  // namespace lanewise::codegen
