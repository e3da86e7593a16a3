#include "legalize/expand/expand_lane_writes.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/transform/dead_code.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

/// Each read walks its chain of writes, which could take quadratic time. The bound is arbitrary.
constexpr size_t kMaxStepsPerInstruction = 256;

/// A chain is cut after this many writes to lanes that are not constant, since a read that looks through one
/// takes a select. The bound is arbitrary, and trades that code against a lane table.
constexpr unsigned kMaxUnknownLanes = 16;

/// One register's worth of a value.
struct Dword {
  Value value;
  unsigned index = 0;

  auto operator<=>(const Dword&) const = default;
};

struct Write {
  Value value;
  Value lane;
  Value bit_if_inactive;  ///< That lane's bit of a mask if it was inactive, or else 0.
  Dword old;
  Dword root;  ///< What the chain of writes starts from.
};

/// A phi or a select that a write reaches.
struct Join {
  std::vector<Dword> sources;
  uint32_t table = 0;
};

/// What an edge brings to a phi, and the phi's table.
using Arrival = std::pair<Dword, uint32_t>;

bool is_join(const Inst& inst) {
  return (inst.op == Op::phi || inst.op == Op::select) && inst.type != Type::b1 && inst.type <= Type::b64;
}

class LaneWriteExpander {
 public:
  LaneWriteExpander(Target target, Function& fn)
      : fn_(fn),
        build_(fn),
        wave_size_(target.wave_size),
        steps_left_(kMaxStepsPerInstruction * fn.insts.size()) {}

  void run(const Dominators& dominators) {
    cut_long_chains();
    collect_writes_and_joins();
    find_joins();
    find_edges(dominators);
    for (const BlockId block : fn_.blocks.ids()) rewrite(block);
    remove_dead_code(fn_);
  }

 private:
  /// Looks through what only renames a register.
  Dword origin(Dword dword) const {
    for (;;) {
      const Inst& inst = fn_[dword.value];
      switch (inst.op) {
        case Op::tuple: dword = {inst.operand(dword.index)}; break;
        case Op::extract: dword = {inst.operand(0), inst.index()}; break;
        case Op::freeze:
        case Op::trunc:
        case Op::anyext: dword.value = inst.operand(0); break;
        default: return dword;
      }
    }
  }

  Dword root_of(Dword dword) const {
    const auto write = writes_.find(dword.value);
    return write == writes_.end() ? dword : write->second.root;
  }

  /// A select with two equal sides is a join, and so the root of a new chain.
  void cut_long_chains() {
    if (std::ranges::none_of(fn_.insts, [](const Inst& inst) { return inst.op == Op::read_lane; })) return;
    IdVector<Value, uint8_t> unknown_lanes(fn_.insts.size());
    for (const BlockId block : fn_.blocks.ids()) {
      for (const Value value : std::exchange(fn_[block].insts, {})) {
        if (const Inst inst = fn_[value]; inst.op == Op::write_lane) {
          const Value old = inst.operand(2);
          unknown_lanes[value] =
              unknown_lanes[origin({old}).value] + (fn_.constant_bits(inst.operand(1)) ? 0 : 1);
          if (unknown_lanes[value] > kMaxUnknownLanes) {
            const std::array operands{fn_.constant(Type::b1, 1), old, old};
            inst.operands()[2] = ir::append(fn_, block, Op::select, inst.type, operands);
            unknown_lanes[value] = 1;
          }
        }
        fn_[block].insts.push_back(value);
      }
    }
  }

  void collect_writes_and_joins() {
    for (const Block& block : fn_.blocks) {
      for (const Value value : block.insts) {
        const Inst& inst = fn_[value];
        if (inst.op == Op::set_table_lane)
          tables_ = std::max<uint32_t>(tables_, inst.payload.number<LaneTable>() + 1);
        if (inst.op == Op::read_lane) reads_[value] = origin({inst.operand(0)});
        if (inst.op == Op::write_lane) {
          const Dword old = origin({inst.operand(2)});
          writes_[value] = {.value = inst.operand(0), .old = old, .root = root_of(old)};
        }
        for (unsigned index = 0; is_join(inst) && index < dwords_of(inst.type); ++index) {
          std::vector<Dword>& sources = joins_[{value, index}].sources;
          for (const Value operand : inst.operands().subspan(inst.op == Op::select ? 1 : 0))
            sources.push_back(origin({operand, index}));
        }
      }
    }
  }

  /// Keeps the joins that a write reaches.
  void find_joins() {
    std::multimap<Dword, Dword> readers;
    std::vector<Dword> work;
    for (const auto& [dword, join] : joins_) {
      for (const Dword source : join.sources) {
        readers.emplace(root_of(source), dword);
        if (writes_.contains(source.value)) work.push_back(dword);
      }
    }
    std::map<Dword, Join> others = std::exchange(joins_, {});
    while (!work.empty()) {
      auto node = others.extract(work.back());
      work.pop_back();
      if (!node) continue;
      for (auto [reader, end] = readers.equal_range(node.key()); reader != end; ++reader)
        work.push_back(reader->second);
      joins_.insert(std::move(node));
    }
    for (auto& [dword, join] : joins_) join.table = tables_++;
    first_marks_table_ = tables_;
    tables_ += divide_up(tables_, 32U);
  }

  bool is_header(BlockId block) const { return std::ranges::max(fn_[block].predecessors) >= block; }

  void find_edges(const Dominators& dominators) {
    for (const auto& [dword, join] : joins_) {
      const Inst& inst = fn_[dword.value];
      if (inst.op != Op::phi) continue;
      if (!is_header(inst.block)) opened_by_.emplace(dominators.parent(inst.block), join.table);
      for (unsigned i = 0; i < inst.operand_count; ++i)
        edges_[{fn_[inst.block].predecessors[i], inst.block}].emplace_back(join.sources[i], join.table);
    }
  }

  /// The write that gives a value, or null.
  const Write* write_of(Dword dword) {
    const auto found = writes_.find(dword.value);
    if (found == writes_.end()) return nullptr;
    if (steps_left_-- == 0)
      fail("its lane reads and phis depend on more than {} lane writes for each instruction",
           kMaxStepsPerInstruction);
    return &found->second;
  }

  template <typename Visit>
  void for_each_join(Value value, Visit visit) {
    for (auto join = joins_.lower_bound({value}); join != joins_.end() && join->first.value == value; ++join)
      visit(join->first.index, join->second);
  }

  void append(Value value) { fn_[build_.block()].insts.push_back(value); }

  /// Its readers stay as they are.
  void redefine(Value value, Op op, std::span<const Value> operands) {
    fn_[value].become(op);
    fn_[value].flags = {};
    fn_.set_operands(value, operands);
    append(value);
  }

  Value copy_of(Value value) {
    const Inst inst = fn_[value];
    return ir::append(fn_, build_.block(), inst.op, inst.type, inst.operands(), inst.payload);
  }

  Value value_of(Dword dword) {
    const Type type = fn_[dword.value].type;
    if (type > Type::b32) return build_.extract(dword.value, dword.index);
    return type == Type::b32 ? dword.value : build_.emit(Op::anyext, Type::b32, {dword.value});
  }

  Value mask(uint64_t bits) { return build_.constant(type_of_bits(wave_size_), bits); }
  Value active() { return ballot(build_.constant(Type::b1, 1)); }
  Value without(Value lanes, Value others) {
    return build_.op(Op::bit_and, {lanes, build_.op(Op::bit_xor, {others, mask(UINT64_MAX)})});
  }
  void copy_table(uint32_t to, uint32_t from, Value lanes) {
    build_.emit(Op::copy_table, Type::none, {lanes, build_.b32(from)}, LaneTable{to});
  }
  Value is_set(Value bits) {
    return build_.icmp(IntPredicate::ne, bits, build_.constant(build_.type_of(bits), 0));
  }
  Value ballot(Value vote) { return build_.emit(Op::ballot, type_of_bits(wave_size_), {vote}); }
  Value negated(Value truth) { return build_.op(Op::bit_xor, {truth, build_.constant(Type::b1, 1)}); }
  Value in_range(Value lane) { return build_.op(Op::bit_and, {lane, build_.b32(wave_size_ - 1)}); }
  Value table_lane(uint32_t table, Value lane) {
    return build_.emit(Op::table_lane, Type::b32, {lane}, LaneTable{table});
  }

  void rewrite(BlockId block) {
    build_.move_to(block);
    std::vector<std::pair<Value, Value>> merged;  // Each phi that is a join, and its copy.
    const std::vector<Value> insts = std::exchange(fn_[block].insts, {});
    for (const Value value : insts) {
      const Op op = fn_[value].op;
      fn_.location = fn_[value].location;
      const auto join = joins_.lower_bound({value});
      const bool is_reached = join != joins_.end() && join->first.value == value;
      if (op == Op::phi) {
        // No lane of a loop's header has been inactive since it last passed a join.
        is_reached && !is_header(block) ? void(merged.emplace_back(value, copy_of(value))) : append(value);
        continue;
      }
      for (const auto& [phi, copy] : std::exchange(merged, {})) merge_inactive_writes(phi, copy);
      if (fn_[value].has(Trait::terminator)) leave(block, value);
      if (op == Op::write_lane) {
        expand_write(value);
      } else if (op == Op::read_lane) {
        expand_read(value);
      } else if (is_reached) {
        expand_select(value);
      } else {
        append(value);
      }
    }
  }

  void expand_write(Value value) {
    Write& write = writes_[value];
    write.lane = in_range(fn_[value].operand(1));
    const Value bit = build_.op(Op::shl, {mask(1), write.lane});
    write.bit_if_inactive = without(bit, active());
    const Value is_own = build_.emit(Op::lane_bit, Type::b1, {bit});
    redefine(value, Op::select, std::array{is_own, write.value, fn_[value].operand(2)});
  }

  void expand_read(Value value) {
    const Dword source = reads_[value];
    const auto join = joins_.find(root_of(source));
    if (join == joins_.end() && !writes_.contains(source.value)) return append(value);
    const Value lane = in_range(fn_[value].operand(1));
    std::vector<std::pair<Value, Value>> choices;  // The latest first.
    Value result;
    for (const Write* write = write_of(source); write != nullptr && !result; write = write_of(write->old)) {
      const Value is_same = build_.icmp(IntPredicate::eq, lane, write->lane);
      if (fn_.constant_bits(is_same) == 1) result = write->value;
      if (!fn_.constant_bits(is_same)) choices.emplace_back(is_same, write->value);
    }
    if (!result) {
      result = join != joins_.end() ? table_lane(join->second.table, lane)
                                    : build_.op(Op::read_lane, {value_of(root_of(source)), lane});
    }
    for (const auto& [is_same, written] : choices | std::views::reverse)
      result = build_.select(is_same, written, result);
    redefine(value, Op::freeze, {&result, 1});
  }

  /// Writes one source of a join to its table, if any lane takes that source. `marked` are the lanes that
  /// earlier sources wrote while they were inactive. Those keep their values, unless this source wrote them
  /// while inactive too. Gives the marks of both.
  Value write_to_table(Dword source, uint32_t table, Value is_taken, Value marked) {
    const Value open = build_.select(is_taken, without(mask(UINT64_MAX), marked), mask(0));
    Value brought = mask(0);
    if (const auto root = joins_.find(root_of(source)); root == joins_.end()) {
      build_.emit(Op::fill_table, Type::none, {open, value_of(root_of(source))}, LaneTable{table});
    } else {
      if (root->second.table != table) copy_table(table, root->second.table, open);
      brought = marks_of(root->second.table);
    }
    std::vector<const Write*> chain;
    for (const Write* write = write_of(source); write != nullptr; write = write_of(write->old))
      chain.push_back(write);
    for (const Write* write : chain | std::views::reverse) {
      Value written = write->value;
      if (!fn_.constant_bits(open)) {
        const Value allowed =
            build_.op(Op::bit_or, {open, build_.select(is_taken, write->bit_if_inactive, mask(0))});
        const Value applies =
            is_set(build_.op(Op::bit_and, {allowed, build_.op(Op::shl, {mask(1), write->lane})}));
        written = build_.select(applies, written, table_lane(table, write->lane));
      }
      build_.emit(Op::set_table_lane, Type::none, {written, write->lane}, LaneTable{table});
      brought = build_.op(Op::bit_or, {brought, write->bit_if_inactive});
    }
    return build_.op(Op::bit_or, {marked, build_.select(is_taken, brought, mask(0))});
  }

  void merge_into_table(Dword source, uint32_t table, Value comes) {
    const Value is_taken = fn_.constant_bits(comes) ? comes : is_set(ballot(comes));
    set_marks(table, write_to_table(source, table, is_taken, marks_of(table)));
  }

  /// A header's phis take their values all at once, so those that read another's go by way of a spare table.
  /// Nothing reads the old values once the exits have theirs, so it does not matter whether the loop goes on.
  void enter_header(BlockId header, std::span<const Arrival> arrivals) {
    const auto reads_other_phi = [&](const Arrival& arrival) {
      const auto root = joins_.find(root_of(arrival.first));
      return root != joins_.end() && root->second.table != arrival.second &&
             fn_[root->first.value].block == header;
    };
    const bool is_staged = std::ranges::any_of(arrivals, reads_other_phi);
    std::vector<std::pair<uint32_t, Value>> results;
    for (const auto& [source, table] : arrivals) {
      const uint32_t stage = is_staged ? tables_++ : table;
      results.emplace_back(stage, write_to_table(source, stage, build_.constant(Type::b1, 1), mask(0)));
    }
    for (size_t i = 0; i < arrivals.size(); ++i) {
      if (is_staged) copy_table(arrivals[i].second, results[i].first, mask(UINT64_MAX));
      set_marks(arrivals[i].second, results[i].second);
    }
  }

  void leave(BlockId block, Value terminator) {
    for (auto [opened, end] = opened_by_.equal_range(block); opened != end; ++opened)
      set_marks(opened->second, mask(0));
    const Value condition =
        fn_[terminator].op == Op::branch ? fn_[terminator].operand(0) : build_.constant(Type::b1, 1);
    for (const bool to_header : {false, true}) {
      for (unsigned successor = 0; successor < fn_[block].successors.size(); ++successor) {
        const BlockId target = fn_[block].successors[successor];
        const auto edge = edges_.find({block, target});
        if (edge == edges_.end() || is_header(target) != to_header) continue;
        if (to_header) return enter_header(target, edge->second);
        for (const auto& [source, table] : edge->second)
          merge_into_table(source, table, successor == 0 ? condition : negated(condition));
      }
    }
  }

  void expand_select(Value value) {
    const Value condition = fn_[value].operand(0);
    for_each_join(value, [&](unsigned /*index*/, const Join& join) {
      set_marks(join.table, mask(0));
      merge_into_table(join.sources[0], join.table, condition);
      merge_into_table(join.sources[1], join.table, negated(condition));
    });
    merge_inactive_writes(value, copy_of(value));
  }

  /// The active lanes take what was written to them while they were inactive, and the table then takes the
  /// values of all active lanes. `copy` is the join as an ordinary phi or select computes it.
  void merge_inactive_writes(Value value, Value copy) {
    const Type type = fn_[value].type;
    std::array<Value, 2> dwords{value_of({copy, 0}), type == Type::b64 ? value_of({copy, 1}) : Value()};
    for_each_join(value, [&](unsigned index, const Join& join) {
      const Value marked = marks_of(join.table);
      const Value written = build_.emit(Op::table_value, Type::b32, {}, LaneTable{join.table});
      dwords[index] = build_.select(build_.emit(Op::lane_bit, Type::b1, {marked}), written, dwords[index]);
      build_.emit(Op::fill_table, Type::none, {active(), dwords[index]}, LaneTable{join.table});
      set_marks(join.table, without(marked, active()));
    });
    redefine(value,
             type == Type::b64   ? Op::tuple
             : type == Type::b32 ? Op::freeze
                                 : Op::trunc,
             std::span(dwords).first(dwords_of(type)));
  }

  /// A table's marks are the mask of its lanes that were written while inactive. They lie in further tables,
  /// a dword in each lane. This gives that table and lane.
  std::pair<uint32_t, Value> lane_of_marks(uint32_t table, unsigned dword) {
    const uint32_t index = table * (wave_size_ / 32) + dword;
    return {first_marks_table_ + index / wave_size_, build_.b32(index % wave_size_)};
  }

  Value marks_of(uint32_t table) {
    const auto read = [&](unsigned dword) {
      const auto [holder, lane] = lane_of_marks(table, dword);
      return table_lane(holder, lane);
    };
    const Value low = read(0);
    return wave_size_ == 32 ? low : build_.pair(low, read(1));
  }

  void set_marks(uint32_t table, Value marks) {
    for (unsigned dword = 0; dword < wave_size_ / 32; ++dword) {
      const auto [holder, lane] = lane_of_marks(table, dword);
      build_.emit(Op::set_table_lane, Type::none, {value_of({marks, dword}), lane}, LaneTable{holder});
    }
  }

  Function& fn_;
  Builder build_;
  unsigned wave_size_;
  size_t steps_left_;
  uint32_t tables_ = 0;
  uint32_t first_marks_table_ = 0;
  std::map<Value, Write> writes_;
  std::map<Value, Dword> reads_;
  std::map<Dword, Join> joins_;
  std::map<std::pair<BlockId, BlockId>, std::vector<Arrival>> edges_;
  /// The tables whose marks start afresh at the end of each block, which dominates their phis.
  std::multimap<BlockId, uint32_t> opened_by_;
};

}  // namespace

Preserved expand_lane_writes(const Module& module, Function& fn, Analyses& analyses) {
  if (std::ranges::none_of(fn.insts, [](const Inst& inst) { return inst.op == Op::write_lane; }))
    return Preserved::all;
  LaneWriteExpander(module.target, fn).run(analyses.dominators());
  return Preserved::cfg;
}

}  // namespace lanewise::legalize
