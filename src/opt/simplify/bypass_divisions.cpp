#include "opt/simplify/bypass_divisions.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "ir/cfg.h"
#include "ir/rewrite.h"
#include "ir/transform/emitter.h"

namespace lanewise::opt {
namespace {

using namespace ir;

bool is_signed(Op op) { return op == Op::sdiv || op == Op::srem; }
bool is_remainder(Op op) { return op == Op::urem || op == Op::srem; }

bool is_wide_division(const Function& fn, const Inst& inst) {
  return inst.type == Type::b64 && (inst.op == Op::udiv || inst.op == Op::sdiv || is_remainder(inst.op)) &&
         fn[inst.operand(1)].op != Op::constant;
}

/// Expansion divides in 32 bits with no test where it knows that the operands fit.
bool needs_test(const Emitter& e, const Inst& inst) {
  const auto is_wide = [&](Value value) {
    return (is_signed(inst.op) ? e.signed_bits(value) : e.unsigned_bits(value)) > 32;
  };
  const auto is_large_constant = [&](Value value) {
    return e.function().constant_bits(value).value_or(0) > UINT32_MAX;
  };
  return std::ranges::any_of(inst.operands(), is_wide) && !is_large_constant(inst.operand(0));
}

struct Results {
  Value quotient;
  Value remainder;
};

Results divide_either_way(Emitter& e, Value dividend, Value divisor, bool with_sign) {
  Builder& build = e.builder();
  const BlockId narrow = e.new_block();
  const BlockId wide = e.new_block();
  const BlockId join = e.new_block();
  const Value high = e.op(Op::bit_or, e.high(dividend), e.high(divisor));
  build.branch(e.icmp(IntPredicate::eq, high, e.b32(0)), narrow, wide);

  build.move_to(narrow);
  const auto in_32_bits = [&](Op op) {
    return e.convert(Op::zext, Type::b64, build.op(op, {e.low(dividend), e.low(divisor)}));
  };
  const Results small{in_32_bits(Op::udiv), in_32_bits(Op::urem)};
  build.jump(join);

  build.move_to(wide);
  const Results large{build.op(with_sign ? Op::sdiv : Op::udiv, {dividend, divisor}),
                      build.op(with_sign ? Op::srem : Op::urem, {dividend, divisor})};
  build.jump(join);

  build.move_to(join);
  return {add_phi(e.function(), join, Type::b64, std::array{small.quotient, large.quotient}),
          add_phi(e.function(), join, Type::b64, std::array{small.remainder, large.remainder})};
}

}  // namespace

Preserved bypass_divisions(const Module& module, Function& fn, Analyses& /*analyses*/) {
  if (std::ranges::none_of(fn.insts, [&](const Inst& inst) { return is_wide_division(fn, inst); }))
    return Preserved::all;
  // A whole-wave computation may not span a branch.
  if (std::ranges::any_of(fn.insts, [](const Inst& inst) { return inst.op == Op::whole_wave; }))
    return Preserved::all;
  Rewriter rewriter(fn);
  Emitter e(module.target, rewriter.builder());
  std::map<std::tuple<Value, Value, bool>, Results> in_block;
  const auto visit = [&](Value value) {
    const Inst inst = fn[value];
    if (!is_wide_division(fn, inst) || !needs_test(e, inst)) return value;
    Results& results = in_block[{inst.operand(0), inst.operand(1), is_signed(inst.op)}];
    if (!results.quotient)
      results = divide_either_way(e, inst.operand(0), inst.operand(1), is_signed(inst.op));
    return is_remainder(inst.op) ? results.remainder : results.quotient;
  };
  rewriter.run(visit, [&](BlockId /*block*/) { in_block.clear(); });
  return Preserved::nothing;
}

}  // namespace lanewise::opt
