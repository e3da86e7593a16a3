// Atomics that the hardware lacks, or that it cannot be trusted with on every kind of memory.

#include <array>

#include "ir/cfg.h"
#include "ir/idioms.h"
#include "isa/request.h"
#include "legalize/expand/expansions.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::legalize {

using namespace ir;
using enum IntPredicate;

namespace {

/// A b8 or b16 within its dword, or the whole of a b32 or b64. Narrow values are worked on in b32.
class Field {
 public:
  /// Changes `address` and `access` to those of the containing dword.
  Field(Emitter& e, Type type, Value& address, Access& access) : e_(e), type_(type) {
    if (bits_of(type) >= 32) return;
    offset_ = e.b32(0);
    if (access.align() < 4) {
      const Value low = e.type_of(address) == Type::b64 ? e.low(address) : address;
      offset_ = e.shift(Op::shl, e.op(Op::bit_and, low, e.b32(3)), 3);
      address = e.op(Op::bit_and, address, e.integer_like(address, ~uint64_t{3}));
      access.align_log2 = 2;
    }
    mask_ = e.op(Op::shl, e.b32(low_bits(bits_of(type))), offset_);
    access.alias_scope = 0;  // The neighbouring bytes may be another object's.
  }

  bool is_whole() const { return !offset_; }
  Type word_type() const { return is_whole() ? type_ : Type::b32; }

  Value read(Value word) const {
    return is_whole() ? word : e_.convert(Op::trunc, type_, e_.op(Op::lshr, word, offset_));
  }

  Value replace(Value word, Value value) const {
    if (is_whole()) return value;
    const Value placed = e_.op(Op::shl, e_.convert(Op::anyext, Type::b32, value), offset_);
    return e_.op(Op::bit_select, mask_, placed, word);
  }

 private:
  Emitter& e_;
  Type type_;
  Value offset_;
  Value mask_;
};

Value combine_integers(Emitter& e, AtomicOp op, Value old, Value operand) {
  const auto keep_if = [&](IntPredicate predicate) {
    return e.select(e.icmp(predicate, old, operand), old, operand);
  };
  const Value zero = e.integer_like(old, 0);
  const Value one = e.integer_like(old, 1);
  switch (op) {
    case AtomicOp::add: return e.add(old, operand);
    case AtomicOp::sub: return e.sub(old, operand);
    case AtomicOp::bit_and: return e.op(Op::bit_and, old, operand);
    case AtomicOp::bit_or: return e.op(Op::bit_or, old, operand);
    case AtomicOp::bit_xor: return e.op(Op::bit_xor, old, operand);
    case AtomicOp::nand:
      return e.op(Op::bit_xor, e.op(Op::bit_and, old, operand), e.integer_like(old, UINT64_MAX));
    case AtomicOp::smin: return keep_if(slt);
    case AtomicOp::smax: return keep_if(sgt);
    case AtomicOp::umin: return keep_if(ult);
    case AtomicOp::umax: return keep_if(ugt);
    case AtomicOp::increment: {
      const Value next = e.add(old, one);
      return e.select(e.icmp(uge, old, operand), zero, next);
    }
    case AtomicOp::decrement: {
      // 0 wraps to the greatest number, so one comparison covers both reasons to start again.
      const Value next = e.sub(old, one);
      return e.select(e.icmp(uge, next, operand), operand, next);
    }
    default: fail_internal("not an integer atomic");
  }
}

Value add_bfloat_pairs(Emitter& e, Value a, Value b) {
  const auto sum = [&](Op op, uint32_t bits) {
    const Value first = e.op(op, a, e.b32(bits));
    return round_to_bfloat(e.builder(), e.op(Op::fadd, first, e.op(op, b, e.b32(bits))));
  };
  return e.builder().emit(Op::pack16, Type::b32, {sum(Op::shl, 16), sum(Op::bit_and, 0xffff0000)});
}

/// The value that an atomic leaves in memory.
Value combine(Emitter& e, AtomicOp op, Value old, Value operand) {
  switch (op) {
    case AtomicOp::swap: return operand;
    case AtomicOp::fadd: return e.op(Op::fadd, old, operand);
    case AtomicOp::fsub: return e.op(Op::fsub, old, operand);
    case AtomicOp::packed_half_add: return e.op(Op::packed_fadd, old, operand);
    case AtomicOp::packed_bfloat_add: return add_bfloat_pairs(e, old, operand);
    case AtomicOp::fmin:
    case AtomicOp::fmax: {
      const Value quiet = e.op(Op::fcanonicalize, old);
      return e.op(op == AtomicOp::fmin ? Op::fmin : Op::fmax, quiet, e.op(Op::fcanonicalize, operand));
    }
    default: break;
  }
  const Type type = e.type_of(old);
  if (bits_of(type) >= 32) return combine_integers(e, op, old, operand);
  const Op extend = op == AtomicOp::smin || op == AtomicOp::smax ? Op::sext : Op::zext;
  old = e.convert(extend, Type::b32, old);
  return e.convert(Op::trunc, type, combine_integers(e, op, old, e.convert(extend, Type::b32, operand)));
}

Value equal(Emitter& e, Value a, Value b) {
  if (e.width_of(a) >= 32) return e.icmp(eq, a, b);
  a = e.convert(Op::zext, Type::b32, a);
  return e.icmp(eq, a, e.convert(Op::zext, Type::b32, b));
}

/// No other lane can reach a lane's scratch memory.
Value on_scratch(Emitter& e, const Inst& inst, Value address) {
  const Access original = inst.access();
  const Access access{.space = AddressSpace::scratch,
                      .align_log2 = original.align_log2,
                      .flags = original.flags & AccessFlag::is_volatile};
  const Value old = e.builder().load(inst.type, address, access);
  const Value next = inst.op == Op::atomic ? combine(e, original.atomic, old, inst.operand(1))
                                           : e.select(equal(e, old, inst.operand(1)), inst.operand(2), old);
  e.builder().store(address, next, access);
  return old;
}

/// The conditions are LLVM's (AMDGPUUsage, "LLVM IR Metadata"). Across PCIe only swap, add and
/// compare-and-swap are atomic, and on older processors float atomics do nothing on fine-grained memory.
bool works_on_memory(const Target& target, Access access) {
  if (access.flags.has(AccessFlag::no_fine_grained_memory)) return true;
  const bool is_near = access.flags.has(AccessFlag::no_remote_memory);
  if (target.has(Feature::agent_scope_remote_atomics)) return is_near || access.scope != Scope::system;
  return is_near && is_basic_integer(access.atomic);
}

bool has_instruction(const Target& target, const Inst& inst) {
  const Access access = inst.access();
  if (inst.type != Type::b32 && inst.type != Type::b64) return false;
  if (inst.op == Op::compare_swap || access.atomic == AtomicOp::swap || access.atomic == AtomicOp::add)
    return true;
  if (access.space != AddressSpace::local && !works_on_memory(target, access)) return false;
  if (is_basic_integer(access.atomic)) return true;

  AddressSpace space = access.space;
  if (space == AddressSpace::global && !target.has(Feature::global_instructions))
    space = target.addr64_for_global ? AddressSpace::buffer : AddressSpace::flat;
  if (!isa::atomic_instruction(space, bits_of(inst.type), access.atomic, true, target)) return false;
  if (space == AddressSpace::local) return true;
  if (target.has(Feature::float_atomics_return_nothing)) return false;
  // Without either of these features, a b32 addition flushes denormals whatever the mode.
  return access.atomic != AtomicOp::fadd || inst.type != Type::b32 || target.has(Feature::float_atomic_add) ||
         target.has(Feature::agent_scope_remote_atomics) ||
         access.flags.has(AccessFlag::ignore_denormal_mode);
}

/// A compare-and-swap (CAS) loop, which ends when memory held what it was guessed to. A narrow compare_swap
/// guesses only the neighbouring bytes, so it tries again only if they changed, and never fails spuriously.
Value compare_swap_loop(Emitter& e, const Inst& inst, Access access) {
  Value address = inst.operand(0);
  const AtomicOp op = access.atomic;
  access.atomic = AtomicOp::swap;
  const Field field(e, inst.type, address, access);
  Access first_look = access;
  first_look.ordering = Ordering::relaxed;
  const Value initial = e.builder().load(field.word_type(), address, first_look);

  e.begin_loop();
  const Value guess = e.carry(initial);
  const bool compares = inst.op == Op::compare_swap;
  const Value expected = compares ? field.replace(guess, inst.operand(1)) : guess;
  const Value next = compares ? inst.operand(2) : combine(e, op, field.read(guess), inst.operand(1));
  const Value seen = e.builder().emit(Op::compare_swap, field.word_type(),
                                      {address, expected, field.replace(guess, next)}, access);
  e.carry_next(guess, seen);
  e.repeat_while(e.icmp(ne, compares ? field.replace(seen, inst.operand(1)) : seen, expected));
  return field.read(seen);
}

Value on_shared_memory(Emitter& e, const Inst& inst, Access access) {
  if (has_instruction(e.target(), inst)) return e.builder().emit(inst.op, inst.type, inst.operands(), access);
  if (inst.op != Op::atomic || access.atomic != AtomicOp::sub || bits_of(inst.type) < 32)
    return compare_swap_loop(e, inst, access);
  access.atomic = AtomicOp::add;
  return e.builder().emit(Op::atomic, inst.type, {inst.operand(0), e.negate(inst.operand(1))}, access);
}

Value with_scratch_test(Emitter& e, const Inst& inst) {
  Builder& builder = e.builder();
  const Value address = inst.operand(0);
  const BlockId scratch = e.new_block();
  const BlockId shared = e.new_block();
  const BlockId join = e.new_block();
  const Value aperture = builder.emit(Op::aperture, Type::b32, {}, AddressSpace::scratch);
  builder.branch(e.icmp(eq, e.high(address), aperture), scratch, shared);

  builder.move_to(scratch);
  const Value from_scratch = on_scratch(e, inst, e.low(address));
  builder.jump(join);

  builder.move_to(shared);
  Access access = inst.access();
  access.flags.set(AccessFlag::not_scratch);
  const Value from_shared = on_shared_memory(e, inst, access);
  builder.jump(join);

  builder.move_to(join);
  return add_phi(e.function(), join, inst.type, std::array{from_scratch, from_shared});
}

/// Whether other lanes can reach it.
bool is_shared(AddressSpace space) {
  return space == AddressSpace::flat || space == AddressSpace::global || space == AddressSpace::local;
}

}  // namespace

bool is_selectable_atomic(const Target& target, const Inst& inst) {
  return is_shared(inst.access().space) && can_be_atomic(inst.type, inst.access()) &&
         has_instruction(target, inst) && !is_lost_in_scratch(inst);
}

Value expand_atomic(Emitter& e, const Inst& inst) {
  const Access access = inst.access();
  if (!can_be_atomic(inst.type, access)) refuse_atomic(inst.type, access);
  if (access.space == AddressSpace::scratch) return on_scratch(e, inst, inst.operand(0));
  if (!is_shared(access.space))
    fail("atomic updates of {} memory are not supported",
         access.space == AddressSpace::constant ? "constant" : "buffer");
  return is_lost_in_scratch(inst) ? with_scratch_test(e, inst) : on_shared_memory(e, inst, access);
}

}  // namespace lanewise::legalize
