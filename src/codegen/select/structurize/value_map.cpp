#include "codegen/select/structurize/value_map.h"

#include "support/error.h"

namespace lanewise::codegen {

void ValueMap::define_constant(ir::Value value) {
  const ir::Inst& inst = source_[value];
  if (inst.op == ir::Op::undef) {
    define(value);
    return;
  }
  LW_ASSERT(inst.op == ir::Op::constant);
  define(value,
         mir::Operand::constant(inst.type == ir::Type::b1 ? -inst.bits() : inst.bits(), dwords(value)));
}

}  // namespace lanewise::codegen
