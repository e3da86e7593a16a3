#include "codegen/finish/hints.h"

#include "codegen/finish/alu_delays.h"
#include "codegen/finish/counters.h"
#include "codegen/finish/kinds.h"
#include "mir/analysis/register_usage.h"
#include "mir/machine.h"
#include "mir/walk.h"
#include "target/occupancy.h"

namespace lanewise::codegen {
namespace {

using isa::Format;
using isa::Op;
using isa::Trait;

constexpr size_t kMaxClauseLength = 32;
constexpr int32_t kDeallocateVgprs = 3;

/// LDS instructions cannot form a clause. Atomics gain nothing from one, nor do stores before gfx11.
bool can_start_clause(const mir::Inst& inst, Target target) {
  if (inst.has(Trait::stores) && target.generation() < Generation::gfx11) return false;
  return inst.has(Trait::loads) != inst.has(Trait::stores) && inst.info().unit != isa::Unit::lds &&
         !loads_into_lds(inst);
}

/// A clause keeps other waves from the cache, which pays only if its addresses are likely to be close.
bool shares_base(const mir::Inst& first, const mir::Inst& next) {
  const auto shares = [&](unsigned use) {
    return first.use(use).is_register() && first.use(use).reg == next.use(use).reg;
  };
  switch (first.info().format) {
    case Format::scratch: return true;
    case Format::smem:
    case Format::mimg: return shares(0);
    default: return shares(0) || shares(1);
  }
}

bool continues_clause(const mir::Inst& first, const mir::Inst& next, Target target) {
  return next.info().format == first.info().format && can_start_clause(next, target) &&
         events_of(next) == events_of(first) && shares_base(first, next);
}

void insert_clauses(mir::Function& fn) {
  mir::InstList out;
  for (mir::Block& block : fn.blocks) {
    const mir::InstList& insts = block.insts;
    if (!mir::any_in(fn, block, [&](const mir::Inst* inst) { return can_start_clause(*inst, fn.target); }))
      continue;
    out.clear();
    for (size_t first = 0, end = 1; first < insts.size(); first = end++) {
      if (can_start_clause(*insts[first], fn.target)) {
        const size_t limit = std::min(insts.size(), first + kMaxClauseLength);
        while (end < limit && continues_clause(*insts[first], *insts[end], fn.target)) ++end;
        if (end - first > 1) out.push_back(create_with_immediate(fn, Op::s_clause, end - first - 1));
      }
      while (first < end) out.push_back(insts[first++]);
    }
    if (out.size() != insts.size()) block.insts = out;
  }
}

/// A wave keeps its VGPRs until its stores are done, unless it says otherwise. That also gives up its
/// scratch memory, so it must not while a scratch store may be outstanding.
class VgprReleaser {
 public:
  enum class Store : uint8_t { global, scratch };
  using State = Flags<Store, uint8_t>;

  explicit VgprReleaser(mir::Function& fn) : fn_(fn), counters_(fn.target) {}

  static bool join(State& into, const State& other) {
    const bool grows = !into.has_all(other);
    into |= other;
    return grows;
  }

  const State& run(mir::BlockId block, const State& entry, mir::InstList& out) {
    pending_ = entry;
    for (mir::Inst* inst : mir::walk(fn_, fn_[block])) {
      if (inst->is(Op::s_endpgm) && pending_ == Store::global) {
        // The message needs an instruction before it that does nothing.
        out.push_back(create_with_immediate(fn_, Op::s_nop, 0));
        out.push_back(create_with_immediate(fn_, Op::s_sendmsg, kDeallocateVgprs));
      }
      out.push_back(inst);
      track(*inst);
    }
    return pending_;
  }

 private:
  void track(const mir::Inst& inst) {
    const isa::InstInfo& row = inst.info();
    if (Wait wait; row.unit == isa::Unit::control && counters_.read(inst, wait)) {
      if (wait.counts[counters_[WaitEvent::vector_store].counter] == 0) pending_ = {};
    } else if (inst.has(Trait::stores) && events_of(inst).has_any(kStoreEvents)) {
      const bool may_be_scratch =
          row.format == Format::scratch || (row.format == Format::flat && fn_.scratch_bytes != 0);
      pending_.set(may_be_scratch ? Store::scratch : Store::global);
    }
  }

  mir::Function& fn_;
  WaitCounters counters_;
  State pending_;
};

bool vgprs_limit_occupancy(const mir::Function& fn) {
  const unsigned free = vgprs_for_waves(fn.target, fn.target.processor->max_waves_per_simd);
  return fn.budget.vgprs > free && count_registers(fn).vgprs > free;
}

}  // namespace

void insert_hints(mir::Function& fn) {
  if (isa::is_available(Op::s_clause, fn.target)) insert_clauses(fn);
  if (isa::is_available(Op::s_delay_alu, fn.target)) insert_alu_delays(fn);
  if (fn.target.generation() >= Generation::gfx11 && !fn.frame.has_pointers() && vgprs_limit_occupancy(fn)) {
    VgprReleaser releaser(fn);
    rewrite_forward(fn, releaser);
  }
}

}  // namespace lanewise::codegen
