#include "codegen/finish/clauses.h"

#include "codegen/finish/counters.h"
#include "codegen/finish/inst_queries.h"
#include "mir/walk.h"
#include "target/model/code_layout.h"

namespace lanewise::codegen {
namespace {

using isa::Format;
using isa::Op;
using isa::Trait;

/// LDS instructions cannot form a clause. Atomics gain nothing from one, nor do stores on some processors.
bool can_start_clause(const mir::Inst& inst, Target target) {
  if (inst.has(Trait::stores) && !target.has(Feature::store_clauses)) return false;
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

}  // namespace

void insert_clauses(mir::Function& fn) {
  if (!isa::is_available(Op::s_clause, fn.target)) return;
  mir::InstList out;
  for (mir::Block& block : fn.blocks) {
    const mir::InstList& insts = block.insts;
    if (!mir::any_in(fn, block, [&](const mir::Inst* inst) { return can_start_clause(*inst, fn.target); }))
      continue;
    out.clear();
    for (size_t first = 0, end = 1; first < insts.size(); first = end++) {
      if (can_start_clause(*insts[first], fn.target)) {
        const size_t limit = std::min(insts.size(), first + model::kMaxClauseLength);
        while (end < limit && continues_clause(*insts[first], *insts[end], fn.target)) ++end;
        if (end - first > 1) out.push_back(create_with_immediate(fn, Op::s_clause, end - first - 1));
      }
      while (first < end) out.push_back(insts[first++]);
    }
    if (out.size() != insts.size()) block.insts = out;
  }
}

}  // namespace lanewise::codegen
