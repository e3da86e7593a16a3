#include "opt/loops/unroll_loops.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"
#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/evaluate.h"
#include "ir/fold.h"
#include "ir/transform/lcssa.h"
#include "ir/transform/lower_multiway.h"
#include "ir/transform/make_reducible.h"
#include "support/bits.h"

namespace lanewise::opt {
namespace {

using namespace ir;

// The most instructions that one loop may unroll to.
constexpr uint64_t kMaxApart = 64;
constexpr uint64_t kMaxUnasked = 300;
constexpr uint64_t kMaxForArrays = 4096;
constexpr uint64_t kMaxAsked = 1 << 16;

constexpr uint64_t kMaxAdded = 1 << 18;  // Instructions, and steps of the search for bounds.
constexpr uint32_t kMaxRounds = 1024;
constexpr uint32_t kMaxDepth = 64;
constexpr size_t kMaxSteps = 24;
constexpr size_t kMaxExits = 4;
constexpr unsigned kMaxAddressDepth = 8;

using Number = std::optional<uint64_t>;

/// A branch that may leave its loop, and that every round passes.
struct Exit {
  BlockId block;
  bool leaves_if;
};

struct LoopFacts {
  std::vector<BlockId> parts;  ///< Its own blocks and the headers of its inner loops, in order.
  std::vector<Exit> exits;
  uint64_t size = 0;  ///< Of one round, with inner loops unrolled as far as can be foreseen.
  LoopHint hint = LoopHint::none;
  bool indexes_slot = false;
  uint32_t ways_out = 0;
  bool keeps_inner_loop = false;
};

/// Runs the few instructions that decide a branch out of a loop.
class ExitTest {
 public:
  /// `outside` gives the constant that a value from before the loop is.
  ExitTest(const Function& fn, const LoopForest& forest, LoopId loop, Exit exit, auto outside)
      : fn_(fn), forest_(forest), loop_(loop), leaves_if_(exit.leaves_if) {
    condition_ = add(fn[fn[exit.block].terminator()].operand(0), outside);
    const BlockId header = forest.loops[loop].header;
    const unsigned back = fn[header].predecessors[0] < header;
    for (size_t i = 0; i < steps_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
      if (!steps_[i].is_counter) continue;
      const Inst& phi = fn[steps_[i].value];
      steps_[i].number = outside(phi.operand(1 - back));
      const uint8_t next = add(phi.operand(back), outside);
      steps_[i].operands[0] = next;
    }
  }

  /// The round, from 0, in which the branch is certain to leave. None if that is later than `last`.
  std::optional<uint32_t> leaving_round(uint32_t last, uint64_t& work) {
    const Op test = fn_[steps_[condition_].value].op;
    for (uint32_t round = 0; round <= last; ++round, ++work) {
      for (Step& step : steps_) {
        if (step.is_computed) step.number = compute(step);
      }
      const Number outcome = steps_[condition_].number;
      if (outcome == leaves_if_) return round;
      if (!outcome && test != Op::bit_and && test != Op::bit_or) break;
      for (Step& step : steps_) step.next = step.is_counter ? steps_[step.operands[0]].number : step.number;
      for (Step& step : steps_) step.number = step.next;
    }
    return std::nullopt;
  }

 private:
  struct Step {
    Value value;
    Number number;
    Number next;
    std::array<uint8_t, 3> operands{};
    bool is_computed = false;
    bool is_counter = false;
  };

  uint8_t add(Value value, auto outside, size_t depth = 0) {
    const auto found = std::ranges::find(steps_, value, &Step::value);
    if (found != steps_.end()) return found - steps_.begin();
    const Inst& inst = fn_[value];
    const BlockId header = forest_.loops[loop_].header;
    Step step{value};
    if (!inst.block || inst.block < header) {
      step.number = outside(value);
    } else if (forest_.innermost[inst.block] == loop_ && steps_.size() + depth < kMaxSteps) {
      step.is_counter = inst.op == Op::phi && inst.block == header;
      step.is_computed = is_foldable(inst.op) && inst.operand_count <= step.operands.size();
      for (unsigned i = 0; step.is_computed && i < inst.operand_count; ++i)
        step.operands[i] = add(inst.operand(i), outside, depth + 1);
    }
    steps_.push_back(step);
    return steps_.size() - 1;
  }

  Number compute(const Step& step) const {
    const Inst& inst = fn_[step.value];
    const auto operand = [&](unsigned i) { return steps_[step.operands[i]].number; };
    if (inst.type == Type::b1 && (inst.op == Op::bit_and || inst.op == Op::bit_or)) {
      const uint64_t decisive = inst.op == Op::bit_or;
      if (operand(0) == decisive || operand(1) == decisive) return decisive;
    }
    std::array<uint64_t, 3> numbers{};
    for (unsigned i = 0; i < inst.operand_count; ++i) {
      const Number number = operand(i);
      if (!number) return std::nullopt;
      numbers[i] = *number;
    }
    const Number result = evaluate(inst.op, bits_of(fn_[inst.operand(0)].type), numbers, inst.payload);
    return result ? Number(*result & low_bits(bits_of(inst.type))) : std::nullopt;
  }

  const Function& fn_;
  const LoopForest& forest_;
  LoopId loop_;
  bool leaves_if_;
  std::vector<Step> steps_;  // A computed one comes after its operands.
  uint8_t condition_ = 0;
};

/// Copies the function block by block. Loops are closed, so one map from old values to their latest copies
/// serves all rounds.
class Unroller {
 public:
  explicit Unroller(Function& fn)
      : fn_(fn), forest_(find_loops(fn)), facts_(forest_.loops.size()), build_(out_) {}

  bool run() {
    if (std::ranges::any_of(forest_.loops, [](const Loop& loop) { return loop.depth > kMaxDepth; }))
      return false;
    gather_facts();
    if (!foresee()) return false;
    values_.resize(fn_.insts.size());
    entries_.resize(fn_.blocks.size());
    operand_of_edge_.resize(fn_.blocks.size());
    for (const BlockId block : fn_.blocks.ids()) {
      for (uint32_t i = 0; const BlockId from : fn_[block].predecessors) {
        for (unsigned way = 0; way < fn_[from].successors.size(); ++way) {
          if (fn_[from].successors[way] == block) operand_of_edge_[from][way] = i;
        }
        ++i;
      }
    }
    entries_[kEntry].block = out_.blocks.add({});
    copy_parts(outermost_);
    out_.slots = fn_.slots;
    fn_.take_body(std::move(out_));
    sort_blocks(fn_);
    return true;
  }

 private:
  /// The edges that lead to the next copy of a block.
  struct Entry {
    BlockId block;
    std::vector<Value> incoming;  ///< The phis' operands, edge by edge.
  };

  bool is_in(LoopId loop, BlockId block) const {
    LoopId inner = forest_.innermost[block];
    while (inner && inner != loop) inner = forest_.loops[inner].parent;
    return inner == loop;
  }

  bool has_variable_place_in_slot(Value address) const {
    bool varies = false;
    for (unsigned depth = 0; depth < kMaxAddressDepth && fn_[address].op == Op::ptr_add; ++depth) {
      varies |= !fn_.constant_bits(fn_[address].operand(1));
      address = fn_[address].operand(0);
    }
    return varies && fn_[address].op == Op::slot_address;
  }

  void gather_facts() {
    const Dominators dominators(fn_);
    for (const BlockId id : fn_.blocks.ids()) {
      const Block& block = fn_[id];
      const LoopId loop = forest_.innermost[id];
      const LoopId around = loop && forest_.loops[loop].header == id ? forest_.loops[loop].parent : loop;
      (around ? facts_[around].parts : outermost_).push_back(id);
      if (!loop) continue;
      LoopFacts& facts = facts_[loop];
      for (const Value value : block.insts) {
        const Inst& inst = fn_[value];
        facts.size +=
            inst.op != Op::phi && inst.op != Op::extract && inst.op != Op::tuple && inst.op != Op::jump;
        if (inst.op == Op::load || inst.op == Op::store)
          facts.indexes_slot |= has_variable_place_in_slot(inst.operand(0));
      }
      if (block.successors.size() != 2 ||
          is_in(loop, block.successors[0]) == is_in(loop, block.successors[1]))
        continue;
      ++facts.ways_out;
      if (const Inst& last = fn_[block.terminator()]; last.op == Op::branch)
        facts.hint = std::max(facts.hint, last.as<LoopHint>());
      const BlockId latch = std::ranges::max(fn_[forest_.loops[loop].header].predecessors);
      if (facts.exits.size() < kMaxExits && dominators.dominates(id, latch))
        facts.exits.push_back({id, !is_in(loop, block.successors[0])});
    }
  }

  /// How many copies of the header the loop unrolls to, or 0 if it stays.
  uint32_t copies_of(LoopId loop, auto outside) {
    const LoopFacts& facts = facts_[loop];
    uint64_t limit = facts.indexes_slot ? kMaxForArrays : kMaxUnasked;
    if (facts.hint != LoopHint::none) limit = facts.hint == LoopHint::unroll ? kMaxAsked : 0;
    // Rounds that stay apart share nothing, and the branch that is saved is one of several.
    if ((facts.keeps_inner_loop || facts.ways_out > 1) && !facts.indexes_slot)
      limit = std::min(limit, kMaxApart);
    limit = std::min(limit, kMaxAdded - std::min(work_, kMaxAdded));
    const uint32_t most = std::clamp<uint64_t>(limit / (facts.size + 1), 1, kMaxRounds);
    uint32_t copies = 0;
    for (const Exit exit : facts.exits) {
      const uint32_t last = exit.block == forest_.loops[loop].header ? most : most - 1;
      const std::optional<uint32_t> round =
          ExitTest(fn_, forest_, loop, exit, outside).leaving_round(last, work_);
      if (round && (copies == 0 || *round < copies)) copies = *round + 1;
    }
    return work_ < kMaxAdded ? copies : 0;
  }

  /// Adds inner loops to the sizes. Gives whether any loop will be unrolled.
  bool foresee() {
    bool any = false;
    for (size_t index = facts_.size(); index-- > 0;) {
      const LoopId loop(index);
      const uint32_t copies = copies_of(loop, [&](Value value) { return fn_.constant_bits(value); });
      any |= copies != 0;
      if (const LoopId parent = forest_.loops[loop].parent) {
        facts_[parent].size += facts_[loop].size * (std::max(copies, 2U) - 1);
        facts_[parent].keeps_inner_loop |= copies == 0 || facts_[loop].keeps_inner_loop;
        facts_[parent].indexes_slot |= facts_[loop].indexes_slot;
      }
    }
    return any;
  }

  Value mapped(Value value) {
    const Inst& inst = fn_[value];
    Value& copy = values_[value];
    if (!copy) copy = inst.op == Op::constant ? out_.constant(inst.type, inst.bits()) : out_.undef(inst.type);
    return copy;
  }

  void copy_parts(std::span<const BlockId> parts) {
    for (const BlockId block : parts) {
      if (!entries_[block].block) continue;
      const LoopId loop = forest_.innermost[block];
      if (loop && forest_.loops[loop].header == block) {
        copy_loop(loop);
      } else {
        copy_block(block);
      }
    }
  }

  void copy_loop(LoopId loop) {
    const BlockId header = forest_.loops[loop].header;
    uint32_t copies = copies_of(loop, [&](Value value) { return out_.constant_bits(mapped(value)); });
    const size_t before = out_.insts.size();
    const uint64_t work = work_;
    for (; copies != 0 && entries_[header].block && work_ < kMaxAdded; --copies) {
      copy_block(header);
      copy_parts(facts_[loop].parts);
      work_ = std::max(work_, work + out_.insts.size() - before);
    }
    if (!entries_[header].block) return;

    build_.move_to(entries_[header].block);
    std::vector<Value> open;
    for (const Value phi : phis(fn_, header))
      open.push_back(values_[phi] = append(out_, build_.block(), Op::phi, fn_[phi].type));
    copy_body(header);
    copy_parts(facts_[loop].parts);
    const Entry entry = std::exchange(entries_[header], {});
    for (size_t i = 0; i < open.size(); ++i) out_.set_operands(open[i], operands_of(entry, i, open.size()));
  }

  std::span<const Value> operands_of(const Entry& entry, size_t phi, size_t phi_count) {
    operands_.clear();
    for (size_t i = phi; i < entry.incoming.size(); i += phi_count) operands_.push_back(entry.incoming[i]);
    return operands_;
  }

  void copy_block(BlockId block) {
    Entry& entry = entries_[block];
    build_.move_to(std::exchange(entry.block, {}));
    const std::span<const Value> joins = phis(fn_, block);
    for (size_t i = 0; i < joins.size(); ++i) {
      const std::span<const Value> operands = operands_of(entry, i, joins.size());
      const bool agree = std::ranges::count(operands, operands[0]) == std::ssize(operands);
      values_[joins[i]] =
          agree ? operands[0] : append(out_, build_.block(), Op::phi, fn_[joins[i]].type, operands);
    }
    entry.incoming.clear();
    copy_body(block);
  }

  void copy_body(BlockId block) {
    for (const Value value : fn_[block].insts) {
      const Inst& inst = fn_[value];
      if (inst.op == Op::phi) continue;
      operands_.clear();
      for (const Value operand : inst.operands()) operands_.push_back(mapped(operand));
      out_.location = inst.location;
      if (const Number known = inst.op == Op::branch ? out_.constant_bits(operands_[0]) : std::nullopt) {
        build_.emit(Op::jump, Type::none, {});
        return copy_edge(block, *known == 0);
      }
      values_[value] = build_.emit(inst.op, inst.type, operands_, inst.payload, inst.flags);
    }
    for (unsigned way = 0; way < fn_[block].successors.size(); ++way) copy_edge(block, way);
  }

  void copy_edge(BlockId from, unsigned way) {
    const BlockId to = fn_[from].successors[way];
    Entry& entry = entries_[to];
    if (!entry.block) entry.block = out_.blocks.add({});
    out_.add_edge(build_.block(), entry.block);
    for (const Value phi : phis(fn_, to))
      entry.incoming.push_back(mapped(fn_[phi].operand(operand_of_edge_[from][way])));
  }

  Function& fn_;
  const LoopForest forest_;
  IdVector<LoopId, LoopFacts> facts_;
  std::vector<BlockId> outermost_;
  Function out_;
  Builder build_;
  IdVector<Value, Value> values_;
  IdVector<BlockId, Entry> entries_;
  IdVector<BlockId, std::array<uint32_t, 2>> operand_of_edge_;
  std::vector<Value> operands_;
  uint64_t work_ = 0;
};

}  // namespace

bool unroll_loops(Function& fn) {
  if (find_loops(fn).loops.empty() || !is_reducible(fn)) return false;
  lower_multiway(fn);
  sort_blocks(fn);
  form_lcssa(fn);
  return Unroller(fn).run();
}

}  // namespace lanewise::opt
