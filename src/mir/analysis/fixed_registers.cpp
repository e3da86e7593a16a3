#include "mir/analysis/fixed_registers.h"

#include <algorithm>

#include "mir/walk.h"

namespace lanewise::mir {

FixedRegisters find_fixed_registers(const Function& fn) {
  FixedRegisters fixed;
  for_each_operand(fn, [&](const Operand& operand) {
    if (!operand.fixed || !operand.is_values()) return;
    fixed.registers.add(operand.reg, operand.dwords);
    const Bank bank = bank_of(operand.reg);
    if (bank == Bank::sgpr && operand.reg >= isa::kVcc) return;
    uint32_t& end = bank == Bank::sgpr   ? fixed.ends.sgprs
                    : bank == Bank::agpr ? fixed.ends.agprs
                                         : fixed.ends.vgprs;
    end = std::max<uint32_t>(end, operand.reg.code + operand.dwords - first_register(bank).code);
  });
  return fixed;
}

}  // namespace lanewise::mir
