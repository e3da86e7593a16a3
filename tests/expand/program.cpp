#include "program.h"

#include "ir/cfg.h"
#include "ir/verify.h"
#include "legalize/expand/expand.h"
#include "support/bits.h"

namespace lanewise::test {

using namespace ir;

Value Program::parameter(Type type) {
  fn.parameters.push_back(type);
  return emit(Op::parameter, type, {}, Index(fn.parameters.size() - 1));
}

Value Program::emit(Op op, Type type, std::initializer_list<Value> operands, Payload payload,
                    InstFlags flags) {
  const Value value = append(fn, kEntry, op, type, operands, payload);
  fn[value].flags = flags;
  return value;
}

void Program::finish(Value result) {
  if (result) fn.results = {fn[result].type};
  append(fn, kEntry, Op::ret, Type::none, std::span(&result, fn.results.size()));
  expand();
}

void Program::expand() {
  verify(fn);
  Analyses analyses(fn);
  legalize::expand(Module{.target = {&processor_named("gfx1100"), 32}}, fn, analyses);
  verify(fn);
}

std::vector<Inst> Program::all(Op op) const {
  std::vector<Inst> found;
  for (const Block& block : fn.blocks) {
    for (const Value value : block.insts) {
      if (fn[value].op == op) found.push_back(fn[value]);
    }
  }
  return found;
}

unsigned Program::cost() const {
  size_t count = 0;
  for (const Block& block : fn.blocks) count += block.insts.size();
  for (const Op op : {Op::parameter, Op::ret, Op::tuple, Op::extract, Op::trunc}) count -= all(op).size();
  return count;
}

Program operation(Op op, Type type, Type source, Payload payload, InstFlags flags, FloatMode mode) {
  Program program;
  program.fn.float_mode = mode;
  const Value a = program.parameter(source);
  const Value b = program.parameter(source);
  program.finish(info(op).operands == 1 ? program.emit(op, type, {a}, payload, flags)
                                        : program.emit(op, type, {a, b}, payload, flags));
  return program;
}

std::vector<uint64_t> edge_integers(unsigned width) {
  std::vector<uint64_t> edges;
  for (unsigned bit = 0; bit < width; ++bit) {
    for (const int offset : {-1, 0, 1}) {
      const uint64_t edge = (uint64_t{1} << bit) + offset;
      edges.push_back(edge & low_bits(width));
      edges.push_back(-edge & low_bits(width));
    }
  }
  return edges;
}

uint64_t random_integer(std::mt19937_64& random, unsigned width) {
  uint64_t bits = random();
  if (random() % 4 == 0) bits &= ~low_bits(random() % 64);
  if (random() % 4 == 0) bits |= low_bits(random() % 64);
  bits >>= 64 - width + (random() % 2 == 0 ? 0 : random() % width);
  return (random() % 4 == 0 ? -bits : bits) & low_bits(width);
}

}  // namespace lanewise::test
