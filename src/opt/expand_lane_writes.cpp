#include "opt/expand_lane_writes.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "ir/builder.h"
#include "ir/cfg.h"
#include "opt/dead_code.h"
#include "support/error.h"

namespace lanewise::opt {
namespace {

using namespace ir;

constexpr size_t kMostStepsPerInstruction = 256;

/// One register's worth of a value.
struct Dword {
  Value value;
  unsigned index = 0;

  auto operator<=>(const Dword&) const = default;
};

struct Write {
  Value value;
  Value lane;
  Value was_off;  ///< Whether that lane was.
  Dword old;
  Dword root;  ///< What the chain of writes starts from.
};

/// A phi or a select that a write reaches.
struct Join {
  std::vector<Dword> sources;
  uint32_t table = 0;  ///< Of the values. The next one marks the lanes that have yet to take theirs.
};

bool is_join(const Inst& inst) {
  return (inst.op == Op::phi || inst.op == Op::select) && inst.type != Type::b1 && inst.type <= Type::b64;
}

class Expander {
 public:
  Expander(Target target, Function& fn)
      : fn_(fn),
        build_(fn),
        wave_size_(target.wave_size),
        steps_left_(kMostStepsPerInstruction * fn.insts.size()) {}

  void run() {
    survey();
    find_joins();
    find_edges();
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
        case Op::extract: dword = {inst.operand(0), static_cast<unsigned>(inst.imm)}; break;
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

  void survey() {
    for (const Block& block : fn_.blocks) {
      for (const Value value : block.insts) {
        const Inst& inst = fn_[value];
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

  /// Keeps the joins that a write reaches, and gives each connected set of them its tables.
  void find_joins() {
    std::multimap<Dword, Dword> readers;
    std::vector<Dword> work;
    for (const auto& [dword, join] : joins_) {
      for (const Dword source : join.sources) {
        readers.emplace(root_of(source), dword);
        if (writes_.contains(source.value)) work.push_back(dword);
      }
    }
    const auto add_readers = [&](Dword dword) {
      for (auto [reader, end] = readers.equal_range(dword); reader != end; ++reader)
        work.push_back(reader->second);
    };
    const auto move_all = [&](std::map<Dword, Join>& from, std::map<Dword, Join>& to, auto&& visit) {
      while (!work.empty()) {
        auto node = from.extract(work.back());
        work.pop_back();
        if (!node) continue;
        add_readers(node.key());
        visit(node.mapped());
        to.insert(std::move(node));
      }
    };
    std::map<Dword, Join> reached;
    move_all(joins_, reached, [](const Join&) {});
    joins_.clear();
    for (; !reached.empty(); tables_ += 2) {
      work.push_back(reached.begin()->first);
      move_all(reached, joins_, [&](Join& join) {
        join.table = tables_;
        for (const Dword source : join.sources) work.push_back(root_of(source));
      });
    }
  }

  void find_edges() {
    for (const auto& [dword, join] : joins_) {
      const Inst& inst = fn_[dword.value];
      for (unsigned i = 0; inst.op == Op::phi && i < inst.operand_count; ++i)
        edges_[{fn_[inst.block].predecessors[i], inst.block}].emplace_back(join.sources[i], &join);
    }
  }

  /// The write that gives a value, or null.
  const Write* write_of(Dword dword) {
    const auto found = writes_.find(dword.value);
    if (found == writes_.end()) return nullptr;
    if (steps_left_-- == 0)
      fail("its lane reads and phis depend on more than {} lane writes for each instruction",
           kMostStepsPerInstruction);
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
    fn_[value].op = op;
    fn_[value].flags = {};
    fn_.set_operands(value, operands);
    append(value);
  }

  Value copy_of(Value value) {
    const Inst inst = fn_[value];
    return ir::append(fn_, build_.block(), inst.op, inst.type, inst.operands());
  }

  Value is_set(Value bits) {
    return build_.icmp(IntPredicate::ne, bits, build_.constant(build_.type_of(bits), 0));
  }
  Value ballot(Value vote) { return build_.emit(Op::ballot, type_of_bits(wave_size_), {vote}); }
  Value negated(Value truth) { return build_.op(Op::bit_xor, {truth, build_.constant(Type::b1, 1)}); }
  Value in_range(Value lane) { return build_.op(Op::bit_and, {lane, build_.b32(wave_size_ - 1)}); }
  Value table_lane(uint32_t table, Value lane) {
    return build_.emit(Op::table_lane, Type::b32, {lane}, table);
  }

  void rewrite(BlockId block) {
    build_.move_to(block);
    std::vector<std::pair<Value, Value>> merged;  // Each phi that is a join, and its copy.
    const std::vector<Value> insts = std::exchange(fn_[block].insts, {});
    for (uint32_t table = 0; block == kEntry && table < tables_; table += 2) clear_marks(table);
    for (const Value value : insts) {
      const Op op = fn_[value].op;
      fn_.location = fn_[value].location;
      const auto join = joins_.lower_bound({value});
      const bool is_reached = join != joins_.end() && join->first.value == value;
      if (op == Op::phi) {
        is_reached ? void(merged.emplace_back(value, copy_of(value))) : append(value);
        continue;
      }
      if (!merged.empty())
        settle(std::exchange(merged, {}), std::ranges::max(fn_[block].predecessors) >= block);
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
    const Value bit = build_.op(Op::shl, {build_.constant(type_of_bits(wave_size_), 1), write.lane});
    write.was_off = negated(is_set(build_.op(Op::bit_and, {ballot(build_.constant(Type::b1, 1)), bit})));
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
      result = copy_of(value);
      if (join != joins_.end()) {
        const uint32_t table = join->second.table;
        const Value is_waiting = is_set(table_lane(table + 1, lane));
        result = build_.select(is_waiting, table_lane(table, lane), result);
      }
    }
    for (const auto& [is_same, written] : choices | std::views::reverse)
      result = build_.select(is_same, written, result);
    redefine(value, Op::freeze, {&result, 1});
  }

  /// Puts the writes to lanes that were off in the join's tables, if any lane comes by this way.
  void record(Dword source, const Join& join, Value comes) {
    std::vector<const Write*> chain;
    for (const Write* write = write_of(source); write != nullptr; write = write_of(write->old))
      chain.push_back(write);
    const Value is_taken = fn_.constant_bits(comes) ? comes : is_set(ballot(comes));
    for (const Write* write : chain | std::views::reverse) {
      const Value applies = build_.op(Op::bit_and, {is_taken, write->was_off});
      for (const uint32_t table : {join.table, join.table + 1}) {
        const Value wanted = table == join.table ? write->value : build_.b32(1);
        const Value kept = table_lane(table, write->lane);
        build_.emit(Op::set_table_lane, Type::none, {build_.select(applies, wanted, kept), write->lane},
                    table);
      }
    }
  }

  void leave(BlockId block, Value terminator) {
    for (unsigned way = 0; way < fn_[block].successors.size(); ++way) {
      const auto edge = edges_.find({block, fn_[block].successors[way]});
      if (edge == edges_.end()) continue;
      const Value condition =
          fn_[terminator].op == Op::branch ? fn_[terminator].operand(0) : build_.constant(Type::b1, 1);
      for (const auto& [source, join] : edge->second)
        record(source, *join, way == 0 ? condition : negated(condition));
    }
  }

  void expand_select(Value value) {
    const Value condition = fn_[value].operand(0);
    for_each_join(value, [&](unsigned /*index*/, const Join& join) {
      record(join.sources[0], join, condition);
      record(join.sources[1], join, negated(condition));
    });
    settle({{value, copy_of(value)}}, false);
  }

  /// Gives the lanes that are on what was written to them while they were off. No lane of a loop's header
  /// was off since it last passed a join, so its marks are left over from an earlier run of the loop.
  void settle(const std::vector<std::pair<Value, Value>>& merged, bool is_header) {
    for (const auto& [value, copy] : merged) {
      const Type type = fn_[value].type;
      std::array<Value, 2> dwords{type < Type::b32 ? build_.emit(Op::anyext, Type::b32, {copy}) : copy};
      if (type == Type::b64) dwords = {build_.extract(copy, 0), build_.extract(copy, 1)};
      for_each_join(value, [&](unsigned index, const Join& join) {
        if (is_header) return;
        const Value is_waiting = is_set(build_.emit(Op::table_value, Type::b32, {}, join.table + 1));
        dwords[index] =
            build_.select(is_waiting, build_.emit(Op::table_value, Type::b32, {}, join.table), dwords[index]);
      });
      redefine(value,
               type == Type::b64   ? Op::tuple
               : type == Type::b32 ? Op::freeze
                                   : Op::trunc,
               std::span(dwords).first(dwords_of(type)));
    }
    for (const auto& [value, copy] : merged)
      for_each_join(value, [&](unsigned /*index*/, const Join& join) { clear_marks(join.table); });
  }

  void clear_marks(uint32_t table) { build_.emit(Op::clear_table, Type::none, {}, table + 1); }

  Function& fn_;
  Builder build_;
  unsigned wave_size_;
  size_t steps_left_;
  uint32_t tables_ = 0;
  std::map<Value, Write> writes_;
  std::map<Value, Dword> reads_;
  std::map<Dword, Join> joins_;
  /// What each edge brings to the phis that are joins.
  std::map<std::pair<BlockId, BlockId>, std::vector<std::pair<Dword, const Join*>>> edges_;
};

}  // namespace

void expand_lane_writes(const Module& module, Function& fn) {
  if (std::ranges::count(fn.insts, Op::write_lane, &Inst::op) != 0) Expander(module.target, fn).run();
}

}  // namespace lanewise::opt
