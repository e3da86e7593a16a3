#include "opt/memory/promote_slots.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/address.h"
#include "ir/analysis/dominators.h"
#include "ir/cfg.h"
#include "ir/rewrite.h"

namespace lanewise::opt {
namespace {

using namespace ir;

constexpr uint32_t kMaxSlotBytes = 512;
constexpr size_t kWorkPerInstruction = 64;

/// A dword of a promoted slot.
using Variable = Id<struct VariableTag>;

/// Where a pointer points, if that is a constant place in a slot.
struct Place {
  StackSlotId slot;
  uint32_t offset = 0;
};

class Promoter {
 public:
  explicit Promoter(Function& fn)
      : fn_(fn),
        rewriter_(fn),
        build_(rewriter_.builder()),
        places_(fn.insts.size()),
        stays_(fn.slots.size()),
        first_variable_(fn.slots.size()),
        budget_(kWorkPerInstruction * fn.insts.size()) {}

  void run() {
    find_places();
    if (count_variables()) {
      const Dominators dominators(fn_);
      if (!find_frontiers(dominators) || !find_joins()) return;
      rename(dominators);
    }
    for (const StackSlotId slot : fn_.slots.ids()) {
      if (!stays_[slot]) fn_.slots[slot].bytes = 0;
    }
  }

 private:
  struct Join {
    Variable variable;
    Value phi;
  };

  bool is_promotable_use(const Inst& inst, unsigned operand, Place place) const {
    if (operand != 0) return false;
    if (inst.op == Op::ptr_add) return fn_.constant_bits(inst.operand(1)).has_value();
    if ((inst.op != Op::load && inst.op != Op::store) || !is_plain(inst.access())) return false;
    const uint64_t bytes = bits_of(accessed_type(fn_, inst)) / 8;
    return place.offset + bytes <= fn_.slots[place.slot].bytes &&
           place.offset % 4 + std::min<uint64_t>(bytes, 4) <= 4;
  }

  void check_uses(Value value) {
    const Inst& inst = fn_[value];
    for (unsigned i = 0; i < inst.operand_count; ++i) {
      const Place place = places_[inst.operand(i)];
      if (!place.slot) continue;
      if (!is_promotable_use(inst, i, place)) {
        stays_[place.slot] = true;
      } else if (inst.op == Op::ptr_add) {
        places_[value] = {place.slot, static_cast<uint32_t>(place.offset + fn_[inst.operand(1)].bits())};
      } else {
        accesses_.push_back(value);
      }
    }
  }

  void find_places() {
    for (const Block& block : fn_.blocks) {
      for (const Value value : block.insts) {
        if (fn_[value].op == Op::slot_address) places_[value].slot = fn_[value].slot();
        check_uses(value);
      }
    }
    for (const BlockId block : fn_.blocks.ids()) {
      for (const Value phi : phis(fn_, block)) check_uses(phi);
    }
  }

  bool count_variables() {
    for (const Value access : accesses_) {
      const StackSlotId slot = places_[fn_[access].operand(0)].slot;
      stays_[slot] |= fn_.slots[slot].bytes > kMaxSlotBytes;
      if (stays_[slot] || first_variable_[slot]) continue;
      first_variable_[slot] = Variable(current_.size());
      current_.resize(current_.size() + divide_up(fn_.slots[slot].bytes, 4), fn_.undef(Type::b32));
    }
    return !current_.empty();
  }

  /// The first that a load or store touches; none if its address is not in a promoted slot.
  Variable variable_of(const Inst& inst) const {
    const Value address = inst.operand(0);
    if (address.index >= places_.size()) return {};
    const Place place = places_[address];
    return place.slot && !stays_[place.slot] ? Variable(first_variable_[place.slot].index + place.offset / 4)
                                             : Variable();
  }

  bool spend(size_t work) {
    budget_ -= std::min(budget_, work);
    return budget_ != 0;
  }

  bool find_frontiers(const Dominators& dominators) {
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

  bool find_joins() {
    IdVector<Variable, std::vector<BlockId>> stores(current_.size());
    for (const Value access : accesses_) {
      const Inst& inst = fn_[access];
      const Variable first = variable_of(inst);
      if (!first || inst.op != Op::store) continue;
      for (unsigned i = 0; i < dwords_of(accessed_type(fn_, inst)); ++i)
        stores[Variable(first.index + i)].push_back(inst.block);
    }
    joins_.resize(fn_.blocks.size());
    for (const Variable variable : stores.ids()) {
      for (std::vector<BlockId>& work = stores[variable]; !work.empty();) {
        const BlockId block = work.back();
        work.pop_back();
        for (const BlockId join : frontiers_[block]) {
          if (!spend(1)) return false;
          if (!joins_[join].empty() && joins_[join].back().variable == variable) continue;
          spend(fn_[join].predecessors.size());
          joins_[join].push_back({variable});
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
    IdVector<BlockId, std::vector<std::pair<BlockId, uint32_t>>> edges_to_joins(fn_.blocks.size());
    for (const BlockId block : fn_.blocks.ids()) {
      if (joins_[block].empty()) continue;
      const std::vector<BlockId>& predecessors = fn_[block].predecessors;
      const std::vector<Value> operands(predecessors.size(), fn_.undef(Type::b32));
      for (Join& join : joins_[block]) join.phi = fn_.create(Op::phi, Type::b32, operands);
      for (uint32_t i = 0; i < predecessors.size(); ++i)
        edges_to_joins[predecessors[i]].emplace_back(block, i);
    }

    const auto enter = [&](BlockId block) {
      for (; !undo_.empty() && !dominators.dominates(undo_.back().block, block); undo_.pop_back())
        current_[undo_.back().variable] = undo_.back().before;
      for (const Join& join : joins_[block]) {
        fn_[join.phi].block = block;
        fn_[block].insts.push_back(join.phi);
        assign(join.variable, join.phi);
      }
    };
    const auto visit = [&](Value value) {
      const Inst inst = fn_[value];
      if (inst.has(Trait::terminator)) {
        for (const auto& [block, operand] : edges_to_joins[inst.block]) {
          for (const Join& join : joins_[block]) fn_[join.phi].operands()[operand] = current_[join.variable];
        }
      }
      if (places_[value].slot && !stays_[places_[value].slot]) return Value();
      const Variable first = inst.op == Op::load || inst.op == Op::store ? variable_of(inst) : Variable();
      if (!first) return value;
      const unsigned shift = 8 * (places_[inst.operand(0)].offset % 4);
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
  IdVector<Value, Place> places_;
  IdVector<StackSlotId, uint8_t> stays_;
  IdVector<StackSlotId, Variable> first_variable_;
  std::vector<Value> accesses_;
  IdVector<BlockId, std::vector<BlockId>> frontiers_;
  IdVector<BlockId, std::vector<Join>> joins_;
  IdVector<Variable, Value> current_;
  std::vector<Undo> undo_;
  size_t budget_;
};

}  // namespace

void promote_slots(const Module& /*module*/, Function& fn) {
  if (!fn.slots.empty()) Promoter(fn).run();
}

}  // namespace lanewise::opt
