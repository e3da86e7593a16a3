#include "mir/assembly.h"

#include "isa/constants.h"

namespace lanewise::mir {

std::string write_assembly(const OpaqueAssembly& assembly) {
  std::string entry;
  for (const auto* list : {&assembly.defs, &assembly.uses, &assembly.saved}) {
    for (const isa::Tuple& tuple : *list)
      entry += (&tuple == list->data() ? "" : " ") + isa::register_name(tuple);
    entry += '\n';
  }
  return entry + assembly.text;
}

OpaqueAssembly read_assembly(std::string_view entry) {
  OpaqueAssembly assembly;
  for (auto* list : {&assembly.defs, &assembly.uses, &assembly.saved}) {
    const std::string_view line = entry.substr(0, entry.find('\n'));
    entry.remove_prefix(std::min(line.size() + 1, entry.size()));
    for (isa::Scanner scanner(line); !scanner.at_end();) {
      const isa::Tuple tuple = isa::read_register(scanner);
      list->push_back({tuple.reg, std::max(tuple.dwords, 1U)});
    }
  }
  assembly.text = entry;
  return assembly;
}

Operand written_constant(const isa::Inst& inst, unsigned use, Target target) {
  const isa::DataType type = isa::info(inst.op, target).uses[use].type;
  const unsigned dwords = isa::use_dwords(inst, use, target);
  if (const isa::Reg reg = inst.uses[use].reg; reg != isa::kLiteral) {
    const unsigned width = dwords == 2 || type == isa::DataType::f64 ? 2 : 1;
    return Operand::constant(isa::inline_constant_bits(reg, type, width), width);
  }
  if (isa::has_ambiguous_literal(inst, use, target)) return {};
  if (dwords != 2) return Operand::constant(inst.literal);
  return Operand::constant(uint64_t{inst.literal} << (type == isa::DataType::f64 ? 32 : 0), 2);
}

Operand with_modifiers(Operand operand, const isa::Operand& written) {
  operand.hi = written.hi;
  operand.neg = written.neg;
  operand.abs = written.abs;
  operand.hi_for_hi = written.hi_for_hi;
  operand.neg_hi = written.neg_hi;
  return operand;
}

void make_verbatim(Inst& inst, const isa::Inst& written) {
  inst.modifiers = written.modifiers;
  inst.verbatim = true;
  if (isa::is_dpp(written.form)) inst.form = isa::is_dpp8(written.form) ? isa::Form::dpp8 : isa::Form::dpp16;
  if (written.form == isa::Form::sdwa) inst.form = written.form;
}

}  // namespace lanewise::mir
