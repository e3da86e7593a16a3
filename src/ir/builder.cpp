#include "ir/builder.h"

namespace lanewise::ir {

Value Builder::emit(Op op, Type type, std::span<const Value> operands, uint64_t imm, InstFlags flags) {
  const Value value = fn_.create(op, type, operands, imm, flags);
  fn_[value].block = block_;
  fn_[block_].insts.push_back(value);
  return value;
}

}  // namespace lanewise::ir
