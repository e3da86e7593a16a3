#include "codegen/encode/long_jump.h"

#include "isa/codec.h"
#include "isa/constants.h"
#include "mir/machine.h"

namespace lanewise::codegen {

using isa::Op;
using mir::Operand;

LongJump::LongJump(Target target, isa::Reg pair, MakeSafe make_safe) : target_(target) {
  mir::Function fn;
  fn.target = target;
  fn.allocated = true;
  fn.frame.returns = true;
  const Operand both = Operand::physical(pair, 2);
  const Operand low = Operand::physical(pair);
  const Operand high = Operand::physical(pair + 1);
  const Operand literal = Operand::symbol(Operand::Kind::symbol_low, 0, 0);
  mir::Block& block = fn[fn.blocks.add({})];
  block.insts = {fn.create(Op::s_getpc_b64, {both}, {}), fn.create(Op::s_add_u32, {low}, {low, literal}),
                 fn.create(Op::s_addc_u32, {high}, {high, Operand::constant(0)}),
                 fn.create(Op::s_setpc_b64, {}, {both})};
  make_safe(fn);
  for (const mir::Inst* inst : block.insts) insts_.push_back(mir::to_machine(*inst, target));
  std::vector<uint32_t> code;
  encode(0, code);
  dwords_ = code.size();
}

void LongJump::encode(uint32_t destination, std::vector<uint32_t>& code) const {
  int64_t bytes = 0;
  for (isa::Inst inst : insts_) {
    if (inst.op == Op::s_add_u32) inst.literal = static_cast<uint32_t>(bytes);
    if (inst.op == Op::s_addc_u32) {
      inst.uses[1].reg = isa::inline_constant(bytes >> 32, isa::DataType::i32, 1).value_or(isa::kOff);
    }
    isa::encode(inst, target_, code);
    if (inst.op == Op::s_getpc_b64) bytes = 4 * (int64_t{destination} - std::ssize(code));
  }
}

}  // namespace lanewise::codegen
