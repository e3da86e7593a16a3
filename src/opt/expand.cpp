#include "opt/expand.h"

#include <algorithm>

#include "ir/rewrite.h"
#include "opt/expand_subjects.h"
#include "opt/legalize_memory.h"

namespace lanewise::opt {

using namespace ir;

namespace {

using Expansion = Value (*)(Emitter&, const Inst&);

bool is_single_or_double(Type type) { return type == Type::b32 || type == Type::b64; }

bool may_rewrite_fdiv(const Function& fn, const Inst& inst) {
  return inst.type == Type::b16 || inst.imm != 0 || inst.flags.has(Flag::approximate) ||
         fn[inst.operand(1)].op == Op::constant;
}

/// Null if selection takes the instruction as it is.
Expansion expansion_for(const Target& target, const Function& fn, const Inst& inst) {
  const auto source = [&] { return fn[inst.operand(0)].type; };
  switch (inst.op) {
    case Op::umul_high:
    case Op::smul_high:
    case Op::funnel_right:
    case Op::umin:
    case Op::umax:
    case Op::smin:
    case Op::smax:
    case Op::abs:
    case Op::uadd_sat:
    case Op::usub_sat:
    case Op::sadd_sat:
    case Op::ssub_sat: return inst.type == Type::b64 ? expand_wide_integer : nullptr;
    case Op::udiv:
    case Op::sdiv:
    case Op::urem:
    case Op::srem: return expand_division;
    case Op::fdiv: return may_rewrite_fdiv(fn, inst) ? expand_fdiv : nullptr;
    case Op::frem: return expand_frem;
    case Op::fsqrt: return expand_fsqrt;
    case Op::fround: return expand_fround;
    case Op::fexp:
    case Op::fexp2:
    case Op::fexp10:
    case Op::flog:
    case Op::flog2:
    case Op::flog10:
    case Op::fsin:
    case Op::fcos: return expand_transcendental;
    case Op::fconvert: return inst.type == Type::b32 || source() == Type::b32 ? nullptr : expand_fconvert;
    case Op::float_to_signed:
    case Op::float_to_unsigned:
      return inst.type == Type::b32 && is_single_or_double(source()) ? nullptr : expand_float_to_integer;
    case Op::signed_to_float:
    case Op::unsigned_to_float:
      return source() == Type::b32 && is_single_or_double(inst.type) ? nullptr : expand_integer_to_float;
    case Op::to_flat: return expand_to_flat;
    case Op::from_flat: return expand_from_flat;
    case Op::load:
    case Op::store: return is_selectable_access(fn, inst) ? nullptr : legalize_access;
    case Op::atomic:
    case Op::compare_swap: return is_selectable_atomic(target, fn, inst) ? nullptr : expand_atomic;
    default: return nullptr;
  }
}

bool has_work(const Target& target, const Function& fn) {
  return std::ranges::any_of(fn.blocks, [&](const Block& block) {
    return std::ranges::any_of(block.insts,
                               [&](Value value) { return expansion_for(target, fn, fn[value]) != nullptr; });
  });
}

}  // namespace

void expand(const Module& module, Function& fn) {
  if (!has_work(module.target, fn)) return;
  Rewriter rewriter(fn);
  Emitter emitter(module.target, rewriter.builder());
  rewriter.run([&](Value value) {
    const Expansion expansion = expansion_for(module.target, fn, fn[value]);
    if (expansion == nullptr) return value;
    const Inst inst = fn[value];  // Emitting moves the original.
    const Value result = expansion(emitter, inst);
    return result || inst.op == Op::store ? result : value;
  });
}

}  // namespace lanewise::opt
