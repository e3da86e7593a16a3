#pragma once

// The instructions of one statement of inline assembly, as the front end hands them on. A branch's immediate
// counts instructions, from the branch itself to where it goes, which may be the end of the statement.

#include <algorithm>
#include <span>
#include <string>

#include "isa/request.h"

namespace lanewise::isa {

inline bool is_branch(const Inst& inst) { return info(inst.op).immediate == Immediate::branch; }

/// The index of the instruction that the branch at `index` goes to.
inline size_t branch_target(const Inst& branch, size_t index) {
  return index + static_cast<int16_t>(branch.modifiers.offset);
}

bool writes_exec(const Inst& inst);

/// Whether M0 is added to register numbers, in this instruction or from it on.
inline bool indexes_registers(const Inst& inst) {
  return info(inst.op).traits.has_any({Trait::indexed, Trait::writes_m0});
}

inline bool is_issue_hint(const Inst& inst) { return inst.op == Op::s_delay_alu || inst.op == Op::s_clause; }

/// Whether a use is a literal that some instructions widen to 64 bits with zeros and others with its sign.
bool has_ambiguous_literal(const Inst& inst, unsigned use, Target target);

/// As `holds_value`, but false for flat_scratch and xnack_mask where they have the codes of SGPRs.
inline bool holds_value(Reg reg, Target target) {
  return holds_value(reg) && (reg < sgpr(target.processor->sgprs) || reg >= kVcc);
}

/// Whether the statement cannot be put in SSA form an instruction at a time: it branches, changes exec, or
/// does something that the operands of machine IR cannot say.
bool is_opaque(std::span<const Issue> issues, Target target);

/// Whether a register's name comes next.
bool at_register(Scanner scanner);

/// The name that `read_register` reads.
std::string register_name(const Tuple& tuple);

template <typename Visit>
void for_each_inst(const Issue& issue, Visit visit) {
  visit(issue.inst);
  if (issue.paired) visit(*issue.paired);
}

/// Visits each tuple that the instruction reads and that holds a value, with M0, VCC and SCC where it reads
/// them unnamed. The second argument is the use's index, or `kMaxUses` for those.
template <typename Visit>
void for_each_value_read(const Inst& inst, Target target, Visit visit) {
  const InstInfo& row = info(inst.op, target);
  for (unsigned i = 0; i < row.use_count; ++i) {
    const Reg reg = inst.uses[i].reg;
    if (holds_value(reg, target)) visit(Tuple{reg, use_dwords(inst, i, target)}, i);
    if (reg == kScc) visit(Tuple{kScc, 1}, i);
  }
  if (row.traits.has(Trait::reads_m0) || inst.modifiers.lds) visit(Tuple{kM0, 1}, kMaxUses);
  if (row.traits.has(Trait::reads_vcc)) visit(Tuple{kVcc, target.lane_mask_dwords()}, kMaxUses);
  if (row.traits.has(Trait::reads_scc)) visit(Tuple{kScc, 1}, kMaxUses);
}

/// Likewise, for those that it writes.
template <typename Visit>
void for_each_value_written(const Inst& inst, Target target, Visit visit) {
  const InstInfo& row = info(inst.op, target);
  for (unsigned i = 0; i < row.def_count; ++i) {
    if (holds_value(inst.defs[i].reg, target)) visit(Tuple{inst.defs[i].reg, def_dwords(inst, i, target)});
  }
  if (row.traits.has(Trait::writes_m0)) visit(Tuple{kM0, 1});
  if (row.traits.has(Trait::writes_scc)) visit(Tuple{kScc, 1});
}

}  // namespace lanewise::isa
