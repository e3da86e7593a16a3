#pragma once

// What the front ends build `ir` with, here and in the emit_*.h headers.

#include <algorithm>
#include <span>

#include "ir/builder.h"
#include "isa/table.h"
#include "support/arena.h"

namespace lanewise::frontend {

using ir::Op;
using ir::Type;
using ir::Value;

/// The ir values that together hold one value of the source, lowest first.
using Parts = std::span<const Value>;

enum class Kind : uint8_t { integer, ieee_float, bfloat };

/// The type of a scalar or of one lane of a vector. Pointers are integers.
///
/// i1 is b1. Any other integer lies in the low bits of a b32, of a b64 or, past 64 bits, of several
/// b32 limbs, and the bits above it hold anything. A float has the ir type of its own width.
struct Element {
  uint32_t bits = 0;
  Kind kind = Kind::integer;

  bool wide() const { return bits > 64; }
  unsigned limbs() const { return wide() ? (bits + 31) / 32 : 1; }
  Type type() const {
    if (kind != Kind::integer || bits == 1) return ir::type_of_bits(bits);
    return bits > 32 && !wide() ? Type::b64 : Type::b32;
  }
  bool operator==(const Element&) const = default;
};

inline constexpr Element kBool{1};
inline constexpr Element kHalf{16, Kind::ieee_float};
inline constexpr Element kFloat{32, Kind::ieee_float};
inline constexpr Element kDouble{64, Kind::ieee_float};

/// One lane's value.
struct Scalar {
  Parts limbs;
  Element element;

  Value value() const { return limbs[0]; }
  unsigned bits() const { return element.bits; }
};

/// A builder that also owns lists of values and makes simple control flow.
class Emitter : public ir::Builder {
 public:
  Emitter(ir::Function& fn, Target target) : Builder(fn), target_(target) {}

  Target target() const { return target_; }

  /// These lists last as long as the emitter.
  std::span<Value> allocate(size_t count) { return lists_.allocate<Value>(count); }
  Parts keep(Value value) { return lists_.copy(Parts(&value, 1)); }
  Parts join(Parts first, Parts second);
  Scalar scalar(Value value, Element element) { return {keep(value), element}; }

  template <typename Make>
  Parts generate(size_t count, Make make) {
    const std::span<Value> list = allocate(count);
    for (unsigned index = 0; index < count; ++index) list[index] = make(index);
    return list;
  }

  const ir::Inst& inst(Value value) const { return function()[value]; }
  Value undef(Type type) { return function().undef(type); }
  Value truth(bool value) { return constant(Type::b1, value ? 1 : 0); }
  /// `op` with a constant second operand, which is a b32 in shifts.
  Value with_constant(Op op, Value value, uint64_t bits, ir::InstFlags flags = {});
  Value compare_with(ir::IntPredicate predicate, Value value, uint64_t bits) {
    return icmp(predicate, value, constant(type_of(value), bits));
  }
  Parts select_parts(Value condition, Parts if_true, Parts if_false);
  Scalar choose(Value condition, Scalar if_true, Scalar if_false) {
    return {select_parts(condition, if_true.limbs, if_false.limbs), if_true.element};
  }
  /// The low b8 or b16 of a b32.
  Value narrow(Value value, Type type);
  /// One instruction of the processor that only computes.
  Value machine(isa::Op op, Type type, Parts operands);
  Value offset_address(Value address, uint64_t bytes);

  ir::BlockId add_block() { return function().blocks.add({}); }
  /// A phi whose operands are set later.
  Value open_phi(Type type);

  /// Runs `body` only if `condition` holds. Gives what it returns, or else `otherwise`.
  template <typename Body>
  Parts when(Value condition, Parts otherwise, Body body) {
    const ir::BlockId inside = add_block();
    const ir::BlockId after = add_block();
    branch(condition, inside, after);
    move_to(inside);
    const Parts result = body();
    jump(after);
    move_to(after);
    const Parts phis = open_phis(otherwise);
    close_phis(phis, otherwise, result);
    return phis;
  }

  struct Iteration {
    Parts state;
    Value again;
  };

  /// Runs `body(state)` at least once, and again while it asks. Gives the last state.
  template <typename Body>
  Parts repeat(Parts initial, Body body) {
    const ir::BlockId header = add_block();
    jump(header);
    move_to(header);
    const Parts phis = open_phis(initial);
    const Iteration next = body(phis);
    const ir::BlockId after = add_block();
    branch(next.again, header, after);
    close_phis(phis, initial, next.state);
    move_to(after);
    return next.state;
  }

 private:
  Parts open_phis(Parts like);
  void close_phis(Parts phis, Parts first, Parts second);

  Target target_;
  Arena lists_;
};

}  // namespace lanewise::frontend
