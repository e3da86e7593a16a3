#include "frontend/common/emitter.h"

#include "isa/request.h"

namespace lanewise::frontend {

Parts Emitter::join(Parts first, Parts second) {
  const std::span<Value> list = allocate(first.size() + second.size());
  std::ranges::copy(second, std::ranges::copy(first, list.begin()).out);
  return list;
}

Value Emitter::with_constant(Op operation, Value value, uint64_t bits, ir::InstFlags flags) {
  const bool shifts = operation == Op::shl || operation == Op::lshr || operation == Op::ashr;
  if (shifts && bits == 0) return value;
  return op(operation, {value, constant(shifts ? Type::b32 : type_of(value), bits)}, flags);
}

Parts Emitter::select_parts(Value condition, Parts if_true, Parts if_false) {
  return generate(if_true.size(), [&](unsigned i) { return select(condition, if_true[i], if_false[i]); });
}

Value Emitter::narrow(Value value, Type type) {
  const ir::Inst& source = inst(value);
  const bool wraps =
      source.op == Op::anyext || source.op == Op::zext || source.op == Op::sext || source.op == Op::pack16;
  if (wraps && type_of(source.operand(0)) == type) return source.operand(0);
  return emit(Op::trunc, type, {value});
}

Value Emitter::machine(isa::Op op, Type type, Parts operands) {
  return emit(Op::machine, type, operands, isa::Request{.op = op});
}

Value Emitter::offset_address(Value address, uint64_t bytes) {
  // Callers step within one access, which cannot wrap round.
  if (bytes == 0) return address;
  return with_constant(Op::ptr_add, address, bytes, {ir::Flag::no_unsigned_wrap, ir::Flag::in_bounds});
}

Value Emitter::open_phi(Type type) {
  ir::Function& fn = function();
  const Value phi = fn.create(Op::phi, type, {});
  fn[phi].block = block();
  fn[block()].insts.push_back(phi);
  return phi;
}

Parts Emitter::open_phis(Parts like) {
  return generate(like.size(), [&](unsigned i) { return open_phi(type_of(like[i])); });
}

void Emitter::close_phis(Parts phis, Parts first, Parts second) {
  for (size_t i = 0; i < phis.size(); ++i) function().set_operands(phis[i], std::array{first[i], second[i]});
}

}  // namespace lanewise::frontend
