#include "isa/statement.h"

#include "isa/rules.h"
#include "isa/syntax.h"
#include "support/format.h"

namespace lanewise::isa {

bool writes_exec(const Inst& inst) {
  return info(inst.op).traits.has(Trait::writes_exec) ||
         std::ranges::any_of(inst.defs,
                             [](const Operand& def) { return def.reg == kExec || def.reg == kExecHi; });
}

bool has_ambiguous_literal(const Inst& inst, unsigned use, Target target) {
  return inst.uses[use].reg == kLiteral && inst.literal > INT32_MAX && use_dwords(inst, use, target) == 2 &&
         info(inst.op, target).uses[use].type != DataType::f64;
}

bool is_opaque(std::span<const Issue> issues, Target target) {
  const auto is_special = [&](const Operand& operand) {
    return operand.reg == kScc || holds_value(operand.reg) != holds_value(operand.reg, target);
  };
  return std::ranges::any_of(issues, [&](const Issue& issue) {
    const Inst& inst = issue.inst;
    const InstInfo& row = info(inst.op);
    for (unsigned use = 0; use < row.use_count; ++use) {
      if (has_ambiguous_literal(inst, use, target)) return true;
    }
    return is_branch(inst) || inst.op == Op::s_endpgm || writes_exec(inst) || indexes_registers(inst) ||
           inst.op == Op::v_swap_b16 || (is_swap(row) && inst.defs[0].reg == inst.defs[1].reg) ||
           std::ranges::any_of(inst.defs, is_special) || std::ranges::any_of(inst.uses, is_special);
  });
}

std::string register_name(const Tuple& tuple) {
  for (const NamedRegister& named : kNamedRegisters) {
    if (named.reg == tuple.reg && (named.dwords == tuple.dwords || named.dwords == 0))
      return std::string(named.name);
  }
  const char file = tuple.reg.is_agpr() ? 'a' : tuple.reg.is_vgpr() ? 'v' : 's';
  const unsigned first = tuple.reg.code % Reg::kFirstVgpr;
  return tuple.dwords == 1 ? format_text("{}{}", file, first)
                           : format_text("{}[{}:{}]", file, first, first + tuple.dwords - 1);
}

}  // namespace lanewise::isa
