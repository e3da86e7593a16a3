#include "opt/memory/promote_slots.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/accesses.h"
#include "ir/cfg.h"
#include "ir/rewrite.h"
#include "support/bits.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// 128 VGPRs. A tuned bound: a larger variable is likely to be spilled again.
constexpr uint32_t kMaxSlotBytes = 512;
/// Dominance frontiers can be quadratic in size. This arbitrary budget keeps the time linear.
constexpr size_t kWorkPerInstruction = 64;
/// Many phis with very many edges would make the code quadratic, as each edge may copy to each. Both are
/// arbitrary.
constexpr size_t kMostOrdinaryEdges = 64;
constexpr size_t kWorkPerFurtherEdge = 7;

/// A dword of a promoted slot.
using Variable = Id<struct VariableTag>;

/// Where a pointer points, if that is a constant offset in a slot.
struct SlotOffset {
  StackSlotId slot;
  uint32_t offset = 0;
};

class Promoter {
 public:
  explicit Promoter(Function& fn)
      : fn_(fn),
        rewriter_(fn),
        build_(rewriter_.builder()),
        pointers_(fn.insts.size()),
        stays_in_memory_(fn.slots.size()),
        first_variable_(fn.slots.size()),
        budget_(kWorkPerInstruction * fn.insts.size()) {}

  /// Gives whether any slot is gone.
  bool run(Analyses& analyses) {
    find_slot_pointers();
    if (count_variables()) {
      const Dominators& dominators = analyses.dominators();
      if (!find_dominance_frontiers(dominators) || !place_phis()) return false;
      rename(dominators);
    }
    bool changed = false;
    for (const StackSlotId slot : fn_.slots.ids()) {
      if (!stays_in_memory_[slot]) changed |= std::exchange(fn_.slots[slot].bytes, 0) != 0;
    }
    return changed;
  }

 private:
  struct VariablePhi {
    Variable variable;
    Value phi;
  };

  bool is_promotable_use(const Inst& inst, unsigned operand, SlotOffset pointer) const {
    if (operand != 0) return false;
    if (inst.op == Op::ptr_add) return fn_.constant_bits(inst.operand(1)).has_value();
    if ((inst.op != Op::load && inst.op != Op::store) || !is_plain(inst.access())) return false;
    const uint64_t bytes = bits_of(accessed_type(fn_, inst)) / 8;
    return pointer.offset + bytes <= fn_.slots[pointer.slot].bytes &&
           pointer.offset % 4 + std::min<uint64_t>(bytes, 4) <= 4;
  }

  void check_uses(Value value) {
    const Inst& inst = fn_[value];
    for (unsigned i = 0; i < inst.operand_count; ++i) {
      const SlotOffset pointer = pointers_[inst.operand(i)];
      if (!pointer.slot) continue;
      if (!is_promotable_use(inst, i, pointer)) {
        stays_in_memory_[pointer.slot] = true;
      } else if (inst.op == Op::ptr_add) {
        pointers_[value] = {pointer.slot,
                            static_cast<uint32_t>(pointer.offset + fn_[inst.operand(1)].bits())};
      } else {
        accesses_.push_back(value);
      }
    }
  }

  void find_slot_pointers() {
    for (const Block& block : fn_.blocks) {
      for (const Value value : block.insts) {
        if (fn_[value].op == Op::slot_address) pointers_[value].slot = fn_[value].slot();
        check_uses(value);
      }
    }
    for (const BlockId block : fn_.blocks.ids()) {
      for (const Value phi : phis(fn_, block)) check_uses(phi);
    }
  }

  bool count_variables() {
    for (const Value access : accesses_) {
      const StackSlotId slot = pointers_[fn_[access].operand(0)].slot;
      stays_in_memory_[slot] |= fn_.slots[slot].bytes > kMaxSlotBytes;
      if (stays_in_memory_[slot] || first_variable_[slot]) continue;
      first_variable_[slot] = Variable(current_.size());
      current_.resize(current_.size() + divide_up(fn_.slots[slot].bytes, 4), fn_.undef(Type::b32));
    }
    return !current_.empty();
  }

  /// The first that a load or store touches; none if its address is not in a promoted slot.
  Variable variable_of(const Inst& inst) const {
    const Value address = inst.operand(0);
    if (address.index >= pointers_.size()) return {};
    const SlotOffset pointer = pointers_[address];
    return pointer.slot && !stays_in_memory_[pointer.slot]
               ? Variable(first_variable_[pointer.slot].index + pointer.offset / 4)
               : Variable();
  }

  bool spend(size_t work) {
    budget_ -= std::min(budget_, work);
    return budget_ != 0;
  }

  bool find_dominance_frontiers(const Dominators& dominators) {
    frontiers_.resize(fn_.blocks.size());
    for (const BlockId join : fn_.blocks.ids()) {
      for (BlockId block : fn_[join].predecessors) {
        for (; block != dominators.parent(join); block = dominators.parent(block)) {
          if (!frontiers_[block].empty() && frontiers_[block].back() == join) break;
          if (!spend(1)) return false;
          frontiers_[block].push_back(join);
        }
      }
    }
    return true;
  }

  bool place_phis() {
    IdVector<Variable, std::vector<BlockId>> stores(current_.size());
    for (const Value access : accesses_) {
      const Inst& inst = fn_[access];
      const Variable first = variable_of(inst);
      if (!first || inst.op != Op::store) continue;
      for (unsigned i = 0; i < dwords_of(accessed_type(fn_, inst)); ++i)
        stores[Variable(first.index + i)].push_back(inst.block);
    }
    phis_.resize(fn_.blocks.size());
    for (const Variable variable : stores.ids()) {
      for (std::vector<BlockId>& work = stores[variable]; !work.empty();) {
        const BlockId block = work.back();
        work.pop_back();
        for (const BlockId join : frontiers_[block]) {
          if (!spend(1)) return false;
          if (!phis_[join].empty() && phis_[join].back().variable == variable) continue;
          const size_t edges = fn_[join].predecessors.size();
          spend(edges + kWorkPerFurtherEdge * (edges - std::min(edges, kMostOrdinaryEdges)));
          phis_[join].push_back({variable});
          work.push_back(join);
        }
      }
    }
    return true;
  }

  void assign(Variable variable, Value value) {
    undo_.push_back({build_.block(), variable, std::exchange(current_[variable], value)});
  }

  void rename(const Dominators& dominators) {
    IdVector<BlockId, std::vector<std::pair<BlockId, uint32_t>>> edges_to_phis(fn_.blocks.size());
    for (const BlockId block : fn_.blocks.ids()) {
      if (phis_[block].empty()) continue;
      const std::vector<BlockId>& predecessors = fn_[block].predecessors;
      const std::vector<Value> operands(predecessors.size(), fn_.undef(Type::b32));
      for (VariablePhi& placed : phis_[block]) placed.phi = fn_.create(Op::phi, Type::b32, operands);
      for (uint32_t i = 0; i < predecessors.size(); ++i)
        edges_to_phis[predecessors[i]].emplace_back(block, i);
    }

    const auto enter = [&](BlockId block) {
      for (; !undo_.empty() && !dominators.dominates(undo_.back().block, block); undo_.pop_back())
        current_[undo_.back().variable] = undo_.back().before;
      for (const VariablePhi& placed : phis_[block]) {
        fn_[placed.phi].block = block;
        fn_[block].insts.push_back(placed.phi);
        assign(placed.variable, placed.phi);
      }
    };
    const auto visit = [&](Value value) {
      const Inst inst = fn_[value];
      if (inst.has(Trait::terminator)) {
        for (const auto& [block, operand] : edges_to_phis[inst.block]) {
          for (const VariablePhi& placed : phis_[block])
            fn_[placed.phi].operands()[operand] = current_[placed.variable];
        }
      }
      if (pointers_[value].slot && !stays_in_memory_[pointers_[value].slot]) return Value();
      const Variable first = inst.op == Op::load || inst.op == Op::store ? variable_of(inst) : Variable();
      if (!first) return value;
      const unsigned shift = 8 * (pointers_[inst.operand(0)].offset % 4);
      if (inst.op == Op::load) return read(first, inst.type, shift);
      write(first, inst.operand(1), shift);
      return Value();
    };
    rewriter_.run_in(dominators.pre_order(), visit, enter);
  }

  Value read(Variable first, Type type, unsigned shift) {
    if (type == Type::b32) return current_[first];
    if (type > Type::b32) return build_.emit(Op::tuple, type, std::span(&current_[first], dwords_of(type)));
    return build_.emit(Op::trunc, type, {build_.op(Op::lshr, {current_[first], build_.b32(shift)})});
  }

  void write(Variable first, Value value, unsigned shift) {
    const Type type = fn_[value].type;
    if (type < Type::b32) return assign(first, insert(current_[first], value, shift));
    for (unsigned i = 0; i < dwords_of(type); ++i)
      assign(Variable(first.index + i), type == Type::b32 ? value : build_.extract(value, i));
  }

  Value insert(Value dword, Value part, unsigned shift) {
    const Type type = fn_[part].type;
    if (type == Type::b16 && shift == 0)
      return build_.emit(Op::pack16, Type::b32, {part, build_.emit(Op::high16, type, {dword})});
    if (type == Type::b16 && shift == 16)
      return build_.emit(Op::pack16, Type::b32, {build_.emit(Op::trunc, type, {dword}), part});
    const Value moved = build_.op(Op::shl, {build_.emit(Op::anyext, Type::b32, {part}), build_.b32(shift)});
    if (fn_[dword].op == Op::undef) return moved;
    return build_.op(Op::bit_select, {build_.b32(low_bits(bits_of(type)) << shift), moved, dword});
  }

  struct Undo {
    BlockId block;
    Variable variable;
    Value before;
  };

  Function& fn_;
  Rewriter rewriter_;
  Builder& build_;
  IdVector<Value, SlotOffset> pointers_;
  IdVector<StackSlotId, uint8_t> stays_in_memory_;
  IdVector<StackSlotId, Variable> first_variable_;
  std::vector<Value> accesses_;
  IdVector<BlockId, std::vector<BlockId>> frontiers_;
  IdVector<BlockId, std::vector<VariablePhi>> phis_;
  IdVector<Variable, Value> current_;
  std::vector<Undo> undo_;
  size_t budget_;
};

}  // namespace

Preserved promote_slots(const Module& /*module*/, Function& fn, Analyses& analyses) {
  return has_stack_variables(fn) && Promoter(fn).run(analyses) ? Preserved::cfg : Preserved::all;
}

}  // namespace lanewise::opt
