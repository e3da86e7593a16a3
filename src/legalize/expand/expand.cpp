#include "legalize/expand/expand.h"

#include <algorithm>

#include "ir/rewrite.h"
#include "isa/table.h"
#include "legalize/expand/expansions.h"
#include "support/causes.h"

namespace lanewise::legalize {

using namespace ir;

namespace {

using Expansion = Value (*)(Emitter&, const Inst&);

bool is_single_or_double(Type type) { return type == Type::b32 || type == Type::b64; }

bool may_rewrite_fdiv(const Function& fn, const Inst& inst) {
  return inst.type == Type::b16 || inst.as<Accuracy>().tenths_of_ulp != 0 ||
         inst.flags.has(Flag::approximate) || fn[inst.operand(1)].op == Op::constant ||
         fn.float_mode.may_flush;
}

bool computes_with_halves(const Function& fn, const Inst& inst) {
  return inst.has(Trait::floating) && !inst.has(Trait::sign_only) && fn[inst.operand(0)].type == Type::b16;
}

/// Selection canonicalizes with a maximum, which on some processors keeps denormals whatever the mode.
bool flushes_in_maximum(const Target& target, const Function& fn, Type type) {
  const FloatMode mode = fn.float_mode;
  return target.has(Feature::min_max_denormal_mode) ||
         (!mode.may_flush && (type == Type::b32 ? mode.f32_denormals : mode.f16_f64_denormals));
}

Value canonicalize_by_product(Emitter& e, const Inst& inst) { return e.fmul(inst.operand(0), 1); }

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
    case Op::abs: return inst.type == Type::b64 ? expand_wide_integer : nullptr;
    case Op::uadd_sat:
    case Op::usub_sat:
    case Op::sadd_sat:
    case Op::ssub_sat: return has_saturation(target, inst.type) ? nullptr : expand_wide_integer;
    case Op::byte_permute:
      return isa::is_available(isa::Op::v_perm_b32, target) ? nullptr : expand_byte_permute;
    case Op::packed_fadd:
    case Op::packed_fmul:
    case Op::packed_fma: return target.has(Feature::packed_16_bit) ? nullptr : unpack_halves;
    case Op::fmed3:
      return inst.type == Type::b16 && !isa::is_available(isa::Op::v_med3_f16, target) ? widen_half : nullptr;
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
    case Op::store: return is_selectable_access(target, fn, inst) ? nullptr : expand_access;
    case Op::atomic:
    case Op::compare_swap: return is_selectable_atomic(target, inst) ? nullptr : expand_atomic;
    case Op::fcanonicalize:
      if (!flushes_in_maximum(target, fn, inst.type)) return canonicalize_by_product;
      [[fallthrough]];
    default:
      return !target.has(Feature::arithmetic_16_bit) && computes_with_halves(fn, inst) ? widen_half : nullptr;
  }
}

bool has_work(const Target& target, const Function& fn) {
  return std::ranges::any_of(fn.blocks, [&](const Block& block) {
    return std::ranges::any_of(block.insts,
                               [&](Value value) { return expansion_for(target, fn, fn[value]) != nullptr; });
  });
}

/// Gives whether it changed anything.
bool expand_once(const Module& module, Function& fn) {
  const Target& target = module.target;
  if (!has_work(target, fn)) return false;
  bool changed = false;
  Causes causes;
  Rewriter rewriter(fn);
  Emitter emitter(target, rewriter.builder());
  rewriter.run([&](Value value) {
    const Expansion expansion = expansion_for(target, fn, fn[value]);
    if (expansion == nullptr) return value;
    const Inst inst = fn[value];  // Emitting moves the original.
    Value result;
    if (!causes.collect([&] { result = expansion(emitter, inst); },
                        [&] { return Site{.position = source_position(module.sources, inst.location)}; }))
      return value;
    if (!result && inst.op != Op::store) return value;
    changed = true;
    return result;
  });
  causes.throw_if_any();
  return changed;
}

}  // namespace

Preserved expand(const Module& module, Function& fn, Analyses& /*analyses*/) {
  const Target& target = module.target;
  const size_t block_count = fn.blocks.size();
  // Expansions use halves, packed halves and wide scratch accesses freely. Where the processor lacks those,
  // further iterations expand them in turn.
  const bool is_one_enough = target.has(Feature::packed_16_bit) && target.has(Feature::architected_scratch);
  for (bool again = true; again;) again = expand_once(module, fn) && !is_one_enough;
  return fn.blocks.size() == block_count ? Preserved::cfg : Preserved::nothing;
}

}  // namespace lanewise::legalize
