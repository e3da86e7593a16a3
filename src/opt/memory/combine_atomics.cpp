#include "opt/memory/combine_atomics.h"

#include <algorithm>
#include <array>

#include "ir/analysis/varying.h"
#include "ir/cfg.h"
#include "ir/rewrite.h"
#include "ir/transform/emitter.h"

namespace lanewise::opt {
namespace {

using namespace ir;

using Marks = IdVector<Value, uint8_t>;

/// The arithmetic of the updates that can be combined, and `Op::none` for the others.
Op operation_of(AtomicOp update) {
  switch (update) {
    case AtomicOp::add: return Op::add;
    case AtomicOp::sub: return Op::sub;
    case AtomicOp::bit_and: return Op::bit_and;
    case AtomicOp::bit_or: return Op::bit_or;
    case AtomicOp::bit_xor: return Op::bit_xor;
    case AtomicOp::smin: return Op::smin;
    case AtomicOp::smax: return Op::smax;
    case AtomicOp::umin: return Op::umin;
    case AtomicOp::umax: return Op::umax;
    default: return Op::none;
  }
}

bool is_combinable(const Inst& inst) {
  if (inst.op != Op::atomic) return false;
  const Access access = inst.access();
  return inst.type >= Type::b32 && operation_of(access.atomic) != Op::none &&
         !access.flags.has(AccessFlag::is_volatile) &&
         (access.space == AddressSpace::global || access.space == AddressSpace::local);
}

/// A guess, for judging profit only: the block is reached by a test such as `id == 0`.
bool has_one_lane(const Function& fn, const Marks& varies, BlockId block) {
  constexpr unsigned kMaxSteps = 4;  // An arbitrary bound on the blocks that are searched.
  for (unsigned step = 0; step < kMaxSteps && fn[block].predecessors.size() == 1; ++step) {
    const BlockId from = fn[block].predecessors[0];
    const Inst& branch = fn[fn[from].terminator()];
    if (branch.op == Op::branch && varies[branch.operand(0)]) {
      const Inst& test = fn[branch.operand(0)];
      const IntPredicate equal = fn[from].successors[0] == block ? IntPredicate::eq : IntPredicate::ne;
      if (test.op == Op::icmp && test.as<IntPredicate>() == equal) return true;
    }
    block = from;
  }
  return false;
}

/// The operand that does what `count` updates would.
Value repeated(Emitter& e, Op op, Value operand, Value count) {
  if (op != Op::add && op != Op::sub && op != Op::bit_xor) return operand;
  if (op == Op::bit_xor) count = e.op(Op::bit_and, count, e.b32(1));
  return e.mul(e.type_of(operand) == Type::b64 ? e.convert(Op::zext, Type::b64, count) : count, operand);
}

Value combine(Emitter& e, const Inst& inst) {
  Builder& build = e.builder();
  const Op op = operation_of(inst.access().atomic);
  const Value operand = inst.operand(1);
  const Value lanes = build.emit(Op::ballot, Type::b64, {build.constant(Type::b1, 1)});
  Value before = e.op(Op::count_lanes_low, e.low(lanes), e.b32(0));
  Value count = e.op(Op::popcount, e.low(lanes));
  if (e.target().wave_size == 64) {
    before = e.op(Op::count_lanes_high, e.high(lanes), before);
    count = e.add(count, e.op(Op::popcount, e.high(lanes)));
  }
  const Value is_first = e.icmp(IntPredicate::eq, before, e.b32(0));
  const BlockId update = e.new_block();
  const BlockId join = e.new_block();
  build.branch(is_first, update, join);
  build.move_to(update);
  const Value found =
      build.emit(Op::atomic, inst.type, {inst.operand(0), repeated(e, op, operand, count)}, inst.payload);
  build.jump(join);
  build.move_to(join);
  const Value old = from_first_lane(
      build, add_phi(e.function(), join, inst.type, std::array{e.function().undef(inst.type), found}));
  const Value own = repeated(e, op, operand, before);
  return own == operand ? e.select(is_first, old, e.op(op, old, operand)) : e.op(op, old, own);
}

}  // namespace

Preserved combine_atomics(const Module& module, Function& fn, Analyses& /*analyses*/) {
  if (std::ranges::none_of(fn.insts, is_combinable)) return Preserved::all;
  Rewriter rewriter(fn);
  const Marks varies = find_varying(fn);
  Marks chosen(fn.insts.size());
  for (const BlockId block : fn.blocks.ids()) {
    for (const Value value : fn[block].insts) {
      const Inst& inst = fn[value];
      chosen[value] = is_combinable(inst) && !varies[inst.operand(0)] && !varies[inst.operand(1)] &&
                      !has_one_lane(fn, varies, block);
    }
  }
  Emitter emitter(module.target, rewriter.builder());
  rewriter.run([&](Value value) { return chosen[value] ? combine(emitter, Inst(fn[value])) : value; });
  return Preserved::nothing;
}

}  // namespace lanewise::opt
