#include "ir/builder.h"

#include "ir/fold.h"

namespace lanewise::ir {

Value Builder::emit(Op op, Type type, std::span<const Value> operands, Payload payload, InstFlags flags) {
  Value value;
  if (is_foldable(op)) {
    Expression expression(op, type, operands, payload, flags);
    if (const Value folded = fold(fn_, expression)) return folded;
    value = fn_.create(expression.op, type, expression.operands(), expression.payload, expression.flags);
  } else {
    if (const Value folded = op == Op::tuple ? fold_tuple(fn_, operands) : Value()) return folded;
    value = fn_.create(op, type, operands, payload, flags);
  }
  fn_[value].block = block_;
  fn_[block_].insts.push_back(value);
  return value;
}

}  // namespace lanewise::ir
