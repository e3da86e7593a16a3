#include "opt/loops/unroll_loops.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ir/analysis/induction.h"
#include "ir/builder.h"
#include "ir/cfg.h"

namespace lanewise::opt {
namespace {

using namespace ir;

// The most instructions that one loop may unroll to. These are tuned trades of code size against speed.
constexpr uint64_t kMaxSizeWithBranches = 64;  ///< If branches remain between the copies.
constexpr uint64_t kMaxSize = 300;
constexpr uint64_t kMaxSizeForArrays = 4096;    ///< If it may keep an array out of scratch memory.
constexpr uint64_t kMaxSizeWithHint = 1 << 16;  ///< If the source asks for unrolling.

// Arbitrary bounds on compile time. A loop that passes one stays as it is.
constexpr uint64_t kMaxAdded = 1 << 18;  ///< New instructions plus iterations evaluated, in one run.
constexpr uint32_t kMaxTripCount = 1024;
constexpr uint32_t kMaxDepth = 64;        ///< Of loops. The copying recurses once for each level.
constexpr size_t kMaxExits = 4;           ///< Those of a loop that are asked for a trip count.
constexpr unsigned kMaxAddressDepth = 8;  ///< The offsets between an access and its slot.

struct LoopSummary {
  std::vector<BlockId> parts;  ///< Its own blocks and the headers of its inner loops, in order.
  std::vector<LoopExit> exits;
  uint64_t size = 0;  ///< Of one iteration, with inner loops unrolled as far as can be foreseen.
  LoopHint hint = LoopHint::none;
  bool indexes_slot = false;
  uint32_t exit_count = 0;
  bool keeps_inner_loop = false;
};

/// Copies the function block by block. In LCSSA form, one map from old values to their latest copies serves
/// all iterations.
class Unroller {
 public:
  Unroller(Function& fn, Analyses& analyses)
      : fn_(fn),
        forest_(analyses.loops()),
        dominators_(analyses.dominators()),
        summaries_(forest_.loops.size()),
        build_(out_) {}

  bool run() {
    if (std::ranges::any_of(forest_.loops, [](const Loop& loop) { return loop.depth > kMaxDepth; }))
      return false;
    summarize_loops();
    if (!estimate_sizes()) return false;
    values_.resize(fn_.insts.size());
    entries_.resize(fn_.blocks.size());
    operand_of_edge_.resize(fn_.blocks.size());
    for (const BlockId block : fn_.blocks.ids()) {
      for (uint32_t i = 0; const BlockId from : fn_[block].predecessors) {
        for (unsigned successor = 0; successor < fn_[from].successors.size(); ++successor) {
          if (fn_[from].successors[successor] == block) operand_of_edge_[from][successor] = i;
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

  bool is_variable_slot_address(Value address) const {
    bool varies = false;
    for (unsigned depth = 0; depth < kMaxAddressDepth && fn_[address].op == Op::ptr_add; ++depth) {
      varies |= !fn_.constant_bits(fn_[address].operand(1));
      address = fn_[address].operand(0);
    }
    return varies && fn_[address].op == Op::slot_address;
  }

  void summarize_loops() {
    for (const BlockId id : fn_.blocks.ids()) {
      const Block& block = fn_[id];
      const LoopId loop = forest_.innermost[id];
      const LoopId owner = forest_.is_header(id) ? forest_.loops[loop].parent : loop;
      (owner ? summaries_[owner].parts : outermost_).push_back(id);
      if (!loop) continue;
      LoopSummary& summary = summaries_[loop];
      for (const Value value : block.insts) {
        const Inst& inst = fn_[value];
        summary.size +=
            inst.op != Op::phi && inst.op != Op::extract && inst.op != Op::tuple && inst.op != Op::jump;
        if (inst.op == Op::load || inst.op == Op::store)
          summary.indexes_slot |= is_variable_slot_address(inst.operand(0));
      }
      if (block.successors.size() != 2 ||
          forest_.contains(loop, block.successors[0]) == forest_.contains(loop, block.successors[1]))
        continue;
      ++summary.exit_count;
      if (const Inst& last = fn_[block.terminator()]; last.op == Op::branch)
        summary.hint = std::max(summary.hint, last.as<LoopHint>());
      const BlockId latch = std::ranges::max(fn_[forest_.loops[loop].header].predecessors);
      if (summary.exits.size() < kMaxExits && dominators_.dominates(id, latch))
        summary.exits.push_back({id, !forest_.contains(loop, block.successors[0])});
    }
  }

  /// How many copies of the header the loop unrolls to, or 0 if it stays.
  uint32_t copies_of(LoopId loop, const ConstantLookup& outside) {
    const LoopSummary& summary = summaries_[loop];
    uint64_t limit = summary.indexes_slot ? kMaxSizeForArrays : kMaxSize;
    if (summary.hint != LoopHint::none) limit = summary.hint == LoopHint::unroll ? kMaxSizeWithHint : 0;
    // Copies with branches between them share no work, and unrolling saves only one branch of several.
    if ((summary.keeps_inner_loop || summary.exit_count > 1) && !summary.indexes_slot)
      limit = std::min(limit, kMaxSizeWithBranches);
    limit = std::min(limit, kMaxAdded - std::min(work_, kMaxAdded));
    const uint32_t most = std::clamp<uint64_t>(limit / (summary.size + 1), 1, kMaxTripCount);
    uint32_t copies = 0;
    for (const LoopExit exit : summary.exits) {
      const uint32_t last = exit.block == forest_.loops[loop].header ? most : most - 1;
      const std::optional<uint32_t> iteration =
          exit_iteration(fn_, forest_, loop, exit, outside, last, work_);
      if (iteration && (copies == 0 || *iteration < copies)) copies = *iteration + 1;
    }
    return work_ < kMaxAdded ? copies : 0;
  }

  /// Adds the unrolled size of each inner loop to its parent's. Gives whether any loop will be unrolled.
  bool estimate_sizes() {
    bool any = false;
    for (size_t index = summaries_.size(); index-- > 0;) {
      const LoopId loop(index);
      const uint32_t copies = copies_of(loop, [&](Value value) { return fn_.constant_bits(value); });
      any |= copies != 0;
      if (const LoopId parent = forest_.loops[loop].parent) {
        summaries_[parent].size += summaries_[loop].size * (std::max(copies, 2U) - 1);
        summaries_[parent].keeps_inner_loop |= copies == 0 || summaries_[loop].keeps_inner_loop;
        summaries_[parent].indexes_slot |= summaries_[loop].indexes_slot;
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
      if (forest_.is_header(block)) {
        copy_loop(forest_.innermost[block]);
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
      copy_parts(summaries_[loop].parts);
      work_ = std::max(work_, work + out_.insts.size() - before);
    }
    if (!entries_[header].block) return;

    build_.move_to(entries_[header].block);
    std::vector<Value> open;
    for (const Value phi : phis(fn_, header))
      open.push_back(values_[phi] = append(out_, build_.block(), Op::phi, fn_[phi].type));
    copy_body(header);
    copy_parts(summaries_[loop].parts);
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
    const std::span<const Value> old_phis = phis(fn_, block);
    for (size_t i = 0; i < old_phis.size(); ++i) {
      const std::span<const Value> operands = operands_of(entry, i, old_phis.size());
      const bool agree = std::ranges::count(operands, operands[0]) == std::ssize(operands);
      values_[old_phis[i]] =
          agree ? operands[0] : append(out_, build_.block(), Op::phi, fn_[old_phis[i]].type, operands);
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
      if (const std::optional<uint64_t> known =
              inst.op == Op::branch ? out_.constant_bits(operands_[0]) : std::nullopt) {
        build_.emit(Op::jump, Type::none, {});
        return copy_edge(block, *known == 0);
      }
      values_[value] = build_.emit(inst.op, inst.type, operands_, inst.payload, inst.flags);
    }
    for (unsigned successor = 0; successor < fn_[block].successors.size(); ++successor)
      copy_edge(block, successor);
  }

  void copy_edge(BlockId from, unsigned successor) {
    const BlockId to = fn_[from].successors[successor];
    Entry& entry = entries_[to];
    if (!entry.block) entry.block = out_.blocks.add({});
    out_.add_edge(build_.block(), entry.block);
    for (const Value phi : phis(fn_, to))
      entry.incoming.push_back(mapped(fn_[phi].operand(operand_of_edge_[from][successor])));
  }

  Function& fn_;
  const LoopForest& forest_;
  const Dominators& dominators_;
  IdVector<LoopId, LoopSummary> summaries_;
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

Preserved unroll_loops(const Module& /*module*/, Function& fn, Analyses& analyses) {
  if (analyses.loops().loops.empty()) return Preserved::all;
  return Unroller(fn, analyses).run() ? Preserved::nothing : Preserved::all;
}

}  // namespace lanewise::opt
