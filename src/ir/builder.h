#pragma once

#include <initializer_list>

#include "ir/function.h"

namespace lanewise::ir {

/// Appends instructions to a block. What it returns may be an existing value or a constant that
/// equals the instruction asked for.
class Builder {
 public:
  explicit Builder(Function& fn, BlockId block = kEntry) : fn_(fn), block_(block) {}

  Function& function() const { return fn_; }
  BlockId block() const { return block_; }
  void move_to(BlockId block) { block_ = block; }
  Type type_of(Value value) const { return fn_[value].type; }

  Value emit(Op op, Type type, std::span<const Value> operands, Payload payload = {}, InstFlags flags = {});
  Value emit(Op op, Type type, std::initializer_list<Value> operands, Payload payload = {},
             InstFlags flags = {}) {
    return emit(op, type, std::span(operands), payload, flags);
  }

  /// An operation whose type is that of its first operand.
  Value op(Op op, std::initializer_list<Value> operands, InstFlags flags = {}) {
    return emit(op, type_of(*operands.begin()), operands, {}, flags);
  }

  Value constant(Type type, uint64_t bits) { return fn_.constant(type, bits); }
  Value b32(uint32_t bits) { return constant(Type::b32, bits); }

  Value icmp(IntPredicate predicate, Value left, Value right) {
    return emit(Op::icmp, Type::b1, {left, right}, predicate);
  }
  Value fcmp(FloatPredicate predicate, Value left, Value right) {
    return emit(Op::fcmp, Type::b1, {left, right}, predicate);
  }
  Value select(Value condition, Value if_true, Value if_false) {
    return emit(Op::select, type_of(if_true), {condition, if_true, if_false});
  }
  Value extract(Value tuple, unsigned dword) { return emit(Op::extract, Type::b32, {tuple}, Index{dword}); }
  Value pair(Value low, Value high) { return emit(Op::tuple, Type::b64, {low, high}); }
  Value load(Type type, Value address, Access access) { return emit(Op::load, type, {address}, access); }
  void store(Value address, Value value, Access access) {
    emit(Op::store, Type::none, {address, value}, access);
  }

  /// These two end the block and add its edges.
  void jump(BlockId target) {
    emit(Op::jump, Type::none, {});
    fn_.add_edge(block_, target);
  }
  void branch(Value condition, BlockId if_true, BlockId if_false) {
    emit(Op::branch, Type::none, {condition});
    fn_.add_edge(block_, if_true);
    fn_.add_edge(block_, if_false);
  }

 private:
  Function& fn_;
  BlockId block_;
};

}  // namespace lanewise::ir
