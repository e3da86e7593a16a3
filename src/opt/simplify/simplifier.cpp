#include "opt/simplify/simplifier.h"

#include <ranges>
#include <utility>

#include "ir/counted.h"
#include "target/model/launch.h"
#include "target/model/memory_limits.h"

namespace lanewise::opt {

using namespace ir;

namespace {

/// How deep peepholes may recurse. Past it, values are only folded and numbered. The bound is arbitrary, and
/// ensures that rules which undo each other end.
constexpr unsigned kMaxDepth = 8;
/// An arbitrary bound on the instructions of a block that a value is hoisted from, as each hoist searches
/// them.
constexpr size_t kMaxHoistedFrom = 32;
/// In blocks. A tuned bound: the value holds a register all that way.
constexpr uint32_t kMaxHoistDistance = 16;

uint32_t hash_of(const Inst& inst) {
  constexpr uint64_t kGolden = 0x9e3779b97f4a7c15;
  uint64_t hash =
      (inst.payload.hash() * kGolden >> 16) + (static_cast<uint64_t>(inst.op) << 12) + bits_of(inst.type);
  if (inst.has(Trait::commutative)) {
    const uint64_t left = inst.operand(0).index;
    const uint64_t right = inst.operand(1).index;
    return ((hash * kGolden + std::min(left, right)) * kGolden + std::max(left, right)) * kGolden >> 32;
  }
  for (const Value operand : inst.operands()) hash = hash * kGolden + operand.index;
  return hash * kGolden >> 32;
}

bool same(const Inst& a, const Inst& b) {
  if (a.op != b.op || a.type != b.type || a.payload != b.payload) return false;
  return std::ranges::equal(a.operands(), b.operands()) ||
         (a.has(Trait::commutative) && a.operand(0) == b.operand(1) && a.operand(1) == b.operand(0));
}

bool can_be_numbered(const Inst& inst) {
  if (inst.has_effects() || is_counted(inst)) return false;
  if (inst.op == Op::load) return inst.access().flags.has(AccessFlag::invariant);
  return !inst.has(Trait::reads_memory);
}

/// A div_scale is one machine instruction with its flag, so the two stay together.
bool is_tied_to_block(const Inst& inst) { return inst.has(Trait::convergent) || inst.op == Op::div_scale; }

bool only_renames(Op op) { return op == Op::extract || op == Op::trunc || op == Op::anyext; }

KnownBits aligned(unsigned bits, uint64_t alignment) {
  return {low_bits(bits) & ~(std::max<uint64_t>(alignment, 1) - 1), 0};
}

}  // namespace

Simplifier::Simplifier(const Module& module, Builder& builder, const Dominators& dominators)
    : module_(module),
      builder_(builder),
      fn_(builder.function()),
      dominators_(dominators),
      facts_(fn_.insts.size() + fn_.insts.size() / 4) {
  size_t count = 64;
  for (const Block& block : fn_.blocks) count += block.insts.size();
  table_.resize(std::bit_ceil(count));
}

KnownBits Simplifier::leaf_bits(const Expression& e) const {
  switch (e.op) {
    case Op::kernarg_ptr: return aligned(64, model::kKernargAlign);
    case Op::dispatch_ptr: return aligned(64, model::kDispatchPacketAlign);
    case Op::global_address: return aligned(bits_of(e.type), module_.globals[e.payload.as<GlobalId>()].align);
    case Op::slot_address:
      return aligned(model::kScratchAddressBits, fn_.slots[e.payload.as<StackSlotId>()].align);
    case Op::work_item_id: return work_item_bits(fn_, e.payload.number<Axis>());
    default: return KnownBits::unknown(e.type);
  }
}

Facts Simplifier::facts_of(const Expression& e) const {
  const Traits traits = info(e.op).traits;
  Facts result{.varying = traits.has(Trait::divergent)};
  if (e.count == 0) {
    result.bits = leaf_bits(e);
    return result;
  }
  std::array<KnownBits, Expression::kMaxOperands> operands;
  for (unsigned i = 0; i < e.count; ++i) {
    operands[i] = bits(e.operand[i]);
    result.varying |= varying(e.operand[i]) && !traits.has(Trait::uniform);
  }
  result.bits =
      known_bits(e.op, e.type, type_of(e.operand[0]), std::span(operands).first<3>(), e.payload, e.flags);
  return result;
}

Value Simplifier::apply_peepholes(Expression& e, KnownBits result) {
  if (e.op == Op::machine_across_lanes) simplify_lane_move(*this, e);
  if (!has_trait(e.op, Trait::speculatable))
    return has_trait(e.op, Trait::addressed) ? simplify_access(*this, e) : Value();
  if (e.count == 0) return {};
  if (e.op == Op::ptr_add) return simplify_pointer(*this, e);
  if (e.type == Type::b64 || type_of(e.operand[0]) == Type::b64) {
    if (const Value narrow = simplify_wide(*this, e, result)) return narrow;
  }
  if (const Value simpler = simplify_algebra(*this, e)) return simpler;
  return simplify_bits(*this, e);
}

void Simplifier::hold_block() {
  held_.resize(fn_.insts.size());
  for (const Value value : fn_[builder_.block()].insts | std::views::reverse) {
    const Inst& inst = fn_[value];
    if (inst.op == Op::schedule_barrier) return;
    held_[value] = is_foldable(inst.op) && !only_renames(inst.op);
  }
}

/// Peepholes look at most two levels up. Addresses are exempt, as they only give constants to their access.
bool Simplifier::reaches_held(const Expression& e) const {
  if (e.op == Op::ptr_add || !is_foldable(e.op)) return false;
  const auto is_held = [&](Value value) { return value.index < held_.size() && held_[value]; };
  return std::ranges::any_of(e.operands(), [&](Value operand) {
    const Inst& inst = fn_[operand];
    return is_held(operand) || (is_foldable(inst.op) && std::ranges::any_of(inst.operands(), is_held));
  });
}

Value Simplifier::make(Expression& e, Value original) {
  if (is_foldable(e.op) || e.op == Op::tuple) {
    if (const Value folded = e.op == Op::tuple ? fold_tuple(fn_, e.operands()) : fold(fn_, e)) return folded;
  }
  const Facts known = facts_of(e);
  if (e.type != Type::none && known.bits.is_constant()) return constant(e.type, known.bits.one);
  if (depth_ < kMaxDepth && (held_.empty() || !reaches_held(e))) {
    ++depth_;
    const Value better = apply_peepholes(e, known.bits);
    --depth_;
    if (better) return better;
  }
  const Inst inst{.op = e.op,
                  .operand_count = e.count,
                  .type = e.type,
                  .flags = e.flags,
                  .first_operand = e.operand.data(),
                  .payload = e.payload};
  return can_be_numbered(inst) ? number(inst, original, known) : materialize(inst, original, known);
}

Value Simplifier::make_wide_tuple(Value original) {
  const Inst inst = fn_[original];
  if (const Value folded = fold_tuple(fn_, inst.operands())) return folded;
  return number(inst, original, {.varying = varying(inst.operand(0))});
}

Simplifier::Entry& Simplifier::entry_for(const Inst& inst, uint32_t hash) {
  const size_t mask = table_.size() - 1;
  for (size_t slot = hash & mask;; slot = (slot + 1) & mask) {
    Entry& entry = table_[slot];
    if (!entry.value || (entry.hash == hash && same(fn_[entry.value], inst))) return entry;
  }
}

void Simplifier::grow_table() {
  for (const Entry old : std::exchange(table_, std::vector<Entry>(2 * table_.size()))) {
    if (old.value) entry_for(fn_[old.value], old.hash) = old;
  }
}

/// GVN hoisting, a simple form of partial redundancy elimination (PRE): moves integer arithmetic out of a
/// short arm of an `if`, when the other arm needs it too or, if there is none, the code after the `if`.
bool Simplifier::hoist(Value value) {
  Inst& inst = fn_[value];
  Block& arm = fn_[inst.block];
  if (!inst.has(Trait::integer) || inst.has(Trait::expanded) || inst.type == Type::b1) return false;
  if (arm.predecessors.size() != 1 || arm.successors.size() != 1 || arm.insts.size() > kMaxHoistedFrom ||
      builder_.block().index - inst.block.index > kMaxHoistDistance)
    return false;
  if (std::ranges::any_of(arm.insts, [&](Value other) { return fn_[other].op == Op::schedule_barrier; }))
    return false;
  const BlockId head = arm.predecessors[0];
  const std::vector<BlockId>& successors = fn_[head].successors;
  if (successors.size() != 2) return false;
  const bool in_other_arm = std::ranges::count(successors, builder_.block()) != 0;
  if (!in_other_arm && std::ranges::count(successors, arm.successors[0]) == 0) return false;
  const auto is_ready = [&](Value operand) {
    return !fn_[operand].block || dominators_.dominates(fn_[operand].block, head);
  };
  if (!dominators_.dominates(head, builder_.block()) || !std::ranges::all_of(inst.operands(), is_ready))
    return false;
  std::erase(arm.insts, value);
  fn_[head].insts.insert(fn_[head].insts.end() - 1, value);
  inst.block = head;
  return true;
}

/// Whether the builder's block can take an earlier value that equals `inst`.
bool Simplifier::reuse(Value value, const Inst& inst, const Facts& known) {
  Inst& earlier = fn_[value];
  const BlockId here = builder_.block();
  if (earlier.block != here &&
      (is_tied_to_block(inst) || (!dominators_.dominates(earlier.block, here) && !hoist(value))))
    return false;
  // The earlier one may be poison where this one is not, so only the common flags and known bits remain.
  earlier.flags = earlier.flags & inst.flags;
  facts_[value].bits = facts_[value].bits.either(known.bits);
  return true;
}

Value Simplifier::number(const Inst& inst, Value original, Facts known) {
  Value newest;
  for (const Value operand : inst.operands()) {
    if (fn_[operand].block && (!newest || operand > newest)) newest = operand;
  }
  if (newest) {
    const Value first = facts(newest).first_user;
    if (!first || same(fn_[first], inst)) {
      if (first && reuse(first, inst, known)) return first;
      const Value value = materialize(inst, original, known);
      return facts_[newest].first_user = value;
    }
  }
  if (3 * table_count_ > 2 * table_.size()) grow_table();
  const uint32_t hash = hash_of(inst);
  Entry& entry = entry_for(inst, hash);
  if (entry.value && reuse(entry.value, inst, known)) return entry.value;
  table_count_ += !entry.value;
  entry = {materialize(inst, original, known), hash};
  return entry.value;
}

Value Simplifier::materialize(const Inst& inst, Value original, Facts known) {
  // In the entry block, one copy of an input serves every use, and no loop holds it.
  const bool hoisted = inst.has(Trait::kernel_input) && builder_.block() != kEntry;
  Value value = original;
  if (original && !hoisted && fn_[original].operand_count >= inst.operand_count) {
    Value* storage = fn_[original].first_operand;
    for (unsigned i = 0; i < inst.operand_count; ++i) storage[i] = inst.operand(i);
    Inst& kept = fn_[original];
    kept.op = inst.op;
    kept.type = inst.type;
    kept.flags = inst.flags;
    kept.operand_count = inst.operand_count;
    kept.payload = inst.payload;
  } else {
    value = fn_.create(inst.op, inst.type, inst.operands(), inst.payload, inst.flags);
    std::vector<Value>& list = fn_[hoisted ? kEntry : builder_.block()].insts;
    list.insert(list.end() - hoisted, value);
  }
  fn_[value].block = hoisted ? kEntry : builder_.block();
  facts(value) = known;
  return value;
}

}  // namespace lanewise::opt
