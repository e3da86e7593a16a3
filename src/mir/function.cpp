#include "mir/function.h"

namespace lanewise::mir {

Operand Function::new_values(Bank bank, unsigned dwords) {
  if (dwords == 1) return Operand(new_value(bank));
  if (dwords == 2) {
    const Value low = new_value(bank);
    return {low, new_value(bank)};
  }
  const std::span<Value> pieces = arena_.allocate<Value>(dwords);
  for (Value& piece : pieces) piece = new_value(bank);
  return Operand::tuple(pieces);
}

Operand Function::tuple(std::span<const Value> pieces) {
  if (pieces.size() == 1) return Operand(pieces[0]);
  if (pieces.size() == 2) return {pieces[0], pieces[1]};
  return Operand::tuple(arena_.copy(pieces));
}

Inst* Function::create(isa::Op op, std::span<const Operand> defs, std::span<const Operand> uses) {
  Inst* inst = arena_.allocate<Inst>(1).data();
  inst->op = op;
  inst->location = location;
  set_operands(*inst, defs, uses);
  return inst;
}

void Function::set_operands(Inst& inst, std::span<const Operand> defs, std::span<const Operand> uses) {
  inst.operands = arena_.copy(defs, uses).data();
  inst.def_count = defs.size();
  inst.use_count = uses.size();
}

}  // namespace lanewise::mir
