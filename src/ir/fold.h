#pragma once

#include <algorithm>
#include <array>

#include "ir/function.h"

namespace lanewise::ir {

/// An instruction with few operands that need not exist yet.
struct Expression {
  static constexpr size_t kMaxOperands = 4;  ///< Those of div_fmas. op.cpp checks the other rows.

  Expression(Op op, Type type, std::span<const Value> values, Payload payload = {}, InstFlags flags = {})
      : op(op), type(type), flags(flags), count(values.size()), payload(payload_for(op, payload)) {
    for (size_t i = 0; i < kMaxOperands; ++i) operand[i] = i < count ? values[i] : Value();
  }

  std::span<const Value> operands() const { return {operand.data(), count}; }

  Op op;
  Type type;
  InstFlags flags;
  uint8_t count;
  std::array<Value, kMaxOperands> operand;
  Payload payload;
};

/// Whether an operation may be given to `fold`.
constexpr bool is_foldable(Op op) {
  return info(op).traits.has_any({Trait::integer, Trait::floating}) && op != Op::tuple;
}

/// Constant folding and local simplification. Gives an existing value or a constant that equals the
/// expression. Otherwise it gives none, and may have changed the expression to a simpler one. It makes no
/// instruction, never changes a float result, and keeps to what selection takes.
///
/// Constants end up on the right, subtracting one becomes an addition, and `trunc` from b64 to b32
/// becomes `extract`.
Value fold(Function& fn, Expression& expression);

/// Like `fold`, for a tuple of any width.
Value fold_tuple(Function& fn, std::span<const Value> dwords);

}  // namespace lanewise::ir
