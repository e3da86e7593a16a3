#include "mir/convention.h"

#include <algorithm>

namespace lanewise::mir {

RegisterSet caller_saved_registers(Target target) {
  RegisterSet registers;
  for (isa::Reg reg = isa::sgpr(0); reg < isa::kVcc + kVccRegisters; reg = reg + 1) {
    if (!is_callee_saved(reg)) registers.add(reg);
  }
  for (unsigned number = 0; number < BankMask::kSize; ++number) {
    if (!model::is_callee_saved_vgpr(number)) registers.add(isa::vgpr(number));
    if (!model::is_callee_saved_agpr(target, number)) registers.add(isa::agpr(number));
  }
  return registers;
}

RegisterSet clobbers_of(const Function& fn, const Inst& call) {
  const size_t callee = call.modifiers.offset - 1;
  RegisterSet clobbers =
      callee < fn.callees.size() ? fn.callees[callee].clobbers : caller_saved_registers(fn.target);
  clobbers.add(kReturnAddress, 2);
  clobbers.add(isa::kVcc, kVccRegisters);
  for (const Operand& operand : call.all_operands()) {
    if (operand.fixed) clobbers.add(operand.reg, operand.dwords);
  }
  return clobbers;
}

void include(Callee& whole, const Callee& part) {
  RegisterCount& most = whole.registers;
  most = {std::max(most.sgprs, part.registers.sgprs), std::max(most.vgprs, part.registers.vgprs),
          std::max(most.agprs, part.registers.agprs)};
  whole.clobbers |= part.clobbers;
  whole.is_brief &= part.is_brief;
}

RegisterSet clobbers_of_callees(const Function& fn) {
  if (fn.callees.empty() && fn.frame.calls) return caller_saved_registers(fn.target);
  RegisterSet clobbers;
  for (const Callee& callee : fn.callees) clobbers |= callee.clobbers;
  return clobbers;
}

}  // namespace lanewise::mir
