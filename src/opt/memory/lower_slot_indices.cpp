#include "opt/memory/lower_slot_indices.h"

#include <algorithm>

#include "ir/analysis/accesses.h"
#include "ir/rewrite.h"
#include "support/bits.h"

namespace lanewise::opt {
namespace {

using namespace ir;

// Tuned trades of selects and registers against accesses to scratch memory.
constexpr uint32_t kMaxSlotBytes = 256;
constexpr uint32_t kSelectsForAccess = 4;  ///< What an access to scratch is worth at least.
constexpr uint32_t kMaxSelects = 256;      ///< Beyond those, for one slot.
constexpr uint32_t kMaxChoices = 32;       ///< The elements that one access may reach.
/// What a dword of an access costs at most if all lanes agree on its index, as selection then makes an
/// indexed move of its selects.
constexpr uint32_t kSelectsForIndexedMove = 6;

/// An arbitrary bound on the levels of operands in which an index's stride is sought.
constexpr unsigned kMaxScaleDepth = 4;

/// Where a pointer points: `offset` bytes into a slot, plus some multiple of 2^`step_log2` if it varies.
struct StridedSlotPointer {
  StackSlotId slot;
  uint32_t offset = 0;
  uint8_t step_log2 = 0;
  bool varies = false;
};

unsigned trailing_zeros(const Function& fn, Value value, unsigned depth = 0) {
  const Inst& inst = fn[value];
  if (inst.op == Op::constant) return std::countr_zero(inst.bits() | kMaxSlotBytes);
  if (inst.operand_count != 2 || depth == kMaxScaleDepth) return 0;
  const auto of = [&](unsigned i) { return trailing_zeros(fn, inst.operand(i), depth + 1); };
  switch (inst.op) {
    case Op::shl: return of(0) + fn.constant_bits(inst.operand(1)).value_or(0) % 32;
    case Op::mul:
    case Op::umul24:
    case Op::smul24: return of(0) + of(1);
    case Op::bit_and: return std::max(of(0), of(1));
    case Op::add:
    case Op::sub:
    case Op::bit_or: return std::min(of(0), of(1));
    default: return 0;
  }
}

/// Guesses which values differ between lanes. It follows only operands, and only twice round a loop. A wrong
/// guess costs selects, never correctness.
IdVector<Value, uint8_t> guess_divergence(const Function& fn) {
  IdVector<Value, uint8_t> diverges(fn.insts.size());
  const auto is_source = [](const Inst& inst) {
    if (inst.op != Op::load) return inst.has(Trait::divergent);
    return inst.access().space == AddressSpace::scratch || inst.access().space == AddressSpace::flat;
  };
  for (unsigned walk = 0; walk < 2; ++walk) {
    for (const Block& block : fn.blocks) {
      for (const Value value : block.insts) {
        const Inst& inst = fn[value];
        diverges[value] = !inst.has(Trait::uniform) &&
                          (is_source(inst) || std::ranges::any_of(inst.operands(), [&](Value operand) {
                             return diverges[operand];
                           }));
      }
    }
  }
  return diverges;
}

class IndexLowering {
 public:
  explicit IndexLowering(Function& fn) : fn_(fn), pointers_(fn.insts.size()), selects_(fn.slots.size()) {}

  bool run() {
    for (const Block& block : fn_.blocks) {
      for (const Value value : block.insts) {
        if (fn_[value].op == Op::slot_address) pointers_[value].slot = fn_[value].slot();
        follow(value);
      }
    }
    for (const Block& block : fn_.blocks) {
      for (const Value value : block.insts) {
        if (fn_[value].op == Op::phi) follow(value);
      }
    }
    if (std::ranges::none_of(selects_, [](uint32_t count) { return count != 0 && count <= kMaxSelects; }))
      return false;
    Rewriter rewriter(fn_);
    rewriter.run([&](Value value) {
      const Inst inst = fn_[value];
      if ((inst.op != Op::load && inst.op != Op::store) || inst.operand(0).index >= pointers_.size())
        return value;
      const StridedSlotPointer pointer = pointers_[inst.operand(0)];
      if (!pointer.varies || selects_[pointer.slot] > kMaxSelects) return value;
      return is_packed(inst, pointer) ? choose_in_dword(rewriter.builder(), inst, pointer)
                                      : choose(rewriter.builder(), inst, pointer);
    });
    return true;
  }

 private:
  /// The offsets at which an access lies within its slot.
  struct Choices {
    uint32_t first;
    uint32_t count;
  };

  Choices choices_of(const Inst& inst, StridedSlotPointer pointer) const {
    const uint32_t size = fn_.slots[pointer.slot].bytes;
    const uint32_t first = pointer.varies ? pointer.offset & low_bits(pointer.step_log2) : pointer.offset;
    const uint64_t end = uint64_t{first} + bits_of(accessed_type(fn_, inst)) / 8;
    if (end > size) return {first, 0};
    return {first, pointer.varies ? static_cast<uint32_t>((size - end) >> pointer.step_log2) + 1 : 1};
  }

  /// Whether the access chooses among elements that share dwords. With few, it is cheaper to take them apart.
  bool is_packed(const Inst& inst, StridedSlotPointer pointer) const {
    constexpr uint32_t kFewElements = 4;
    return pointer.varies && pointer.step_log2 < 2 && accessed_type(fn_, inst) < Type::b32 &&
           choices_of(inst, pointer).count > kFewElements;
  }

  uint32_t dwords_in(StackSlotId slot) const { return divide_up(fn_.slots[slot].bytes, 4); }

  bool seems_uniform(Value address) {
    if (diverges_.empty()) diverges_ = guess_divergence(fn_);
    return !diverges_[address];
  }

  uint32_t cost_of(const Inst& inst, StridedSlotPointer pointer) {
    const Type type = accessed_type(fn_, inst);
    const Choices choices = choices_of(inst, pointer);
    const uint32_t steps = pointer.varies ? 1U << pointer.step_log2 : 0;
    const bool is_aligned = (choices.first | steps) % std::min(bits_of(type) / 8, 4U) == 0;
    const uint32_t count = is_packed(inst, pointer) ? dwords_in(pointer.slot) : choices.count;
    if (!is_aligned || choices.count == 0 || count > kMaxChoices || !is_plain(inst.access()) ||
        fn_.slots[pointer.slot].bytes > kMaxSlotBytes)
      return kMaxSelects + 1;
    if (!pointer.varies) return 0;
    const bool is_indexed = count > kSelectsForIndexedMove && seems_uniform(inst.operand(0));
    // A store to part of a dword reads it first.
    const uint32_t dwords = is_packed(inst, pointer) && inst.op == Op::store ? 2 : dwords_of(type);
    const uint32_t selects = (is_indexed ? kSelectsForIndexedMove : count) * dwords;
    return std::max(selects, kSelectsForAccess + 1) - kSelectsForAccess;
  }

  void follow(Value value) {
    const Inst& inst = fn_[value];
    for (unsigned i = 0; i < inst.operand_count; ++i) {
      StridedSlotPointer pointer = pointers_[inst.operand(i)];
      if (!pointer.slot) continue;
      uint32_t& selects = selects_[pointer.slot];
      if (i == 0 && inst.op == Op::ptr_add) {
        if (const std::optional<uint64_t> offset = fn_.constant_bits(inst.operand(1))) {
          pointer.offset += *offset;
        } else {
          const unsigned zeros =
              std::min<unsigned>(trailing_zeros(fn_, inst.operand(1)), std::countr_zero(kMaxSlotBytes));
          pointer.step_log2 = pointer.varies ? std::min<unsigned>(pointer.step_log2, zeros) : zeros;
          pointer.varies = true;
        }
        pointers_[value] = pointer;
      } else {
        const bool is_access = i == 0 && (inst.op == Op::load || inst.op == Op::store);
        selects = is_access ? std::min(selects + cost_of(inst, pointer), kMaxSelects + 1) : kMaxSelects + 1;
      }
    }
  }

  /// The variable part of an address, in strides. Addresses wrap, so only its low `bits` bits count. The rest
  /// of `value` is their sign or zero extension.
  struct ElementIndex {
    Value value;
    unsigned bits;
    bool is_signed = true;

    /// What `value` is for this number of steps.
    uint32_t at(uint32_t steps) const {
      return is_signed ? sign_extend(steps, bits) : steps & low_bits(bits);
    }
  };

  ElementIndex steps_in(Builder& build, Value offset, unsigned step_log2) {
    const Inst scaled = fn_[offset];
    const unsigned bits = 32 - step_log2;
    const bool is_exact = scaled.op == Op::shl && fn_.constant_bits(scaled.operand(1)) == step_log2 &&
                          scaled.flags.has_any({Flag::no_unsigned_wrap, Flag::no_signed_wrap});
    if (is_exact) return {scaled.operand(0), bits, scaled.flags.has(Flag::no_signed_wrap)};
    return {build.op(Op::ashr, {offset, build.b32(step_log2)}), bits};
  }

  ElementIndex index_of(Builder& build, Value address, unsigned step_log2) {
    ElementIndex sum{build.b32(0), 32};
    unsigned terms = 0;
    bool are_small = true;
    for (; fn_[address].op == Op::ptr_add; address = fn_[address].operand(0)) {
      const Value offset = fn_[address].operand(1);
      if (fn_.constant_bits(offset)) continue;
      const ElementIndex term = steps_in(build, offset, step_log2);
      sum = {build.op(Op::add, {term.value, sum.value}), term.bits, term.is_signed};
      are_small &= term.is_signed && fn_[address].flags.has(Flag::in_bounds);
      ++terms;
    }
    if (terms == 1 || are_small || step_log2 == 0) return sum;
    return {build.op(Op::sbfe, {sum.value, build.b32(0), build.b32(sum.bits)}), sum.bits};
  }

  Value choose(Builder& build, const Inst& inst, StridedSlotPointer pointer) {
    const ElementIndex index = index_of(build, inst.operand(0), pointer.step_log2);
    return access_each(build, pointer, choices_of(inst, pointer), index, accessed_type(fn_, inst),
                       inst.access(), inst.op == Op::store ? inst.operand(1) : Value());
  }

  /// Chooses the dword, and shifts to the element in it.
  Value choose_in_dword(Builder& build, const Inst& inst, StridedSlotPointer pointer) {
    const Type type = accessed_type(fn_, inst);
    const Value offset =
        build.op(Op::add, {index_of(build, inst.operand(0), 0).value, build.b32(pointer.offset)});
    const Value shift = build.op(Op::shl, {build.op(Op::bit_and, {offset, build.b32(3)}), build.b32(3)});
    const ElementIndex index{build.op(Op::lshr, {offset, build.b32(2)}), 32};
    const Choices choices{0, dwords_in(pointer.slot)};
    fn_.slots[pointer.slot].bytes = 4 * choices.count;
    const auto access_dword = [&](Value stored) {
      return access_each(build, {.slot = pointer.slot, .step_log2 = 2}, choices, index, Type::b32,
                         inst.access(), stored);
    };
    const Value dword = access_dword({});
    if (inst.op == Op::load) return build.emit(Op::trunc, type, {build.op(Op::lshr, {dword, shift})});
    const Value mask = build.op(Op::shl, {build.b32(low_bits(bits_of(type))), shift});
    const Value moved = build.op(Op::shl, {build.emit(Op::anyext, Type::b32, {inst.operand(1)}), shift});
    return access_dword(build.op(Op::bit_select, {mask, moved, dword}));
  }

  /// Stores `stored` to the element that the index names. If it is none, gives that element.
  static Value access_each(Builder& build, StridedSlotPointer pointer, Choices choices, ElementIndex index,
                           Type type, Access access, Value stored) {
    const uint32_t skipped = pointer.offset >> pointer.step_log2;
    const Value slot = build.emit(Op::slot_address, Type::b32, {}, pointer.slot);
    Value result;
    for (uint32_t i = 0; i < choices.count; ++i) {
      const Value address =
          build.op(Op::ptr_add, {slot, build.b32(choices.first + (i << pointer.step_log2))});
      const Value held = build.load(type, address, access);
      const Value is_it = build.icmp(IntPredicate::eq, index.value, build.b32(index.at(i - skipped)));
      if (stored) {
        build.store(address, build.select(is_it, stored, held), access);
      } else {
        result = result ? build.select(is_it, held, result) : held;
      }
    }
    return result;
  }

  Function& fn_;
  IdVector<Value, StridedSlotPointer> pointers_;
  IdVector<StackSlotId, uint32_t> selects_;  // Over the limit for a slot that must stay.
  IdVector<Value, uint8_t> diverges_;        // Empty until it is needed.
};

}  // namespace

Preserved lower_slot_indices(const Module& /*module*/, Function& fn, Analyses& analyses) {
  if (!has_stack_variables(fn)) return Preserved::all;
  sort_blocks(fn, analyses);
  return IndexLowering(fn).run() ? Preserved::cfg : Preserved::all;
}

}  // namespace lanewise::opt
