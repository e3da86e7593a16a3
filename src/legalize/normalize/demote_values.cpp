#include "legalize/normalize/demote_values.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/transform/dead_code.h"
#include "ir/transform/lcssa.h"
#include "support/error.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

/// The sum of live ranges, in blocks, is tolerated up to the largest of these three. All are arbitrary, and
/// trade compile time for code. With more values live in the average block than the last, most would be
/// spilled anyway.
constexpr uint64_t kMinBound = uint64_t{1} << 18;
constexpr uint64_t kBoundPerInstruction = 64;
constexpr uint64_t kBoundPerBlock = 256;
/// Likewise for the operands of the phis that close loops.
constexpr size_t kMinClosingOperands = size_t{1} << 14;
constexpr size_t kClosingOperandsPerInstruction = 4;
/// Once some values must go, about this many stay live in each block. More would crowd the registers, and the
/// new loads would have to wait for each other.
constexpr uint64_t kKeptForEachBlock = 64;

constexpr Access kSlotAccess{.space = AddressSpace::scratch, .align_log2 = 2};

/// A value that leaves its block, and the positions in reverse post-order outside which it is dead.
struct LiveRange {
  Value value;
  uint32_t first;
  uint32_t last;

  uint32_t length() const { return last - first; }
};

/// Calls `visit(value, block)` for each operand. A phi reads its operands in its predecessors.
template <typename Visit>
void for_each_use(const Function& fn, Visit visit) {
  for (const BlockId block : fn.blocks.ids()) {
    for (const Value value : fn[block].insts) {
      const Inst& inst = fn[value];
      for (uint32_t i = 0; i < inst.operand_count; ++i)
        visit(inst.operand(i), inst.op == Op::phi ? fn[block].predecessors[i] : block);
    }
  }
}

/// A value that is live into a cycle is live throughout it, so its range extends to the cycle's end.
std::vector<LiveRange> find_ranges(const Function& fn) {
  const std::vector<BlockId> order = reverse_post_order(fn);
  IdVector<BlockId, uint32_t> positions(fn.blocks.size());
  for (uint32_t position = 0; position < order.size(); ++position) positions[order[position]] = position;
  IdVector<Value, uint32_t> last_uses(fn.insts.size());
  for_each_use(
      fn, [&](Value value, BlockId user) { last_uses[value] = std::max(last_uses[value], positions[user]); });

  // A union-find forest. It leads from a position to the end of the cycles that hold it and begin after the
  // current block.
  std::vector<uint32_t> cycle_end(order.size());
  std::iota(cycle_end.begin(), cycle_end.end(), 0);
  const auto end_of = [&](uint32_t position) {
    while (cycle_end[position] != position) position = cycle_end[position] = cycle_end[cycle_end[position]];
    return position;
  };
  std::vector<LiveRange> ranges;
  for (uint32_t position = order.size(); position-- > 0;) {
    for (const Value value : fn[order[position]].insts) {
      if (last_uses[value] > position) ranges.push_back({value, position, end_of(last_uses[value])});
    }
    for (const BlockId source : fn[order[position]].predecessors) {
      for (uint32_t end = end_of(position); end < positions[source]; end = end_of(end))
        cycle_end[end] = end + 1;
    }
  }
  return ranges;
}

bool has_whole_wave_values(const Function& fn) {
  return std::ranges::any_of(fn.blocks, [&](const Block& block) {
    return std::ranges::any_of(block.insts, [&](Value value) {
      return fn[value].op == Op::whole_wave || fn[value].op == Op::write_lane;
    });
  });
}

/// Each dword of a value has a slot of its own, so that any processor can access it as it stands.
class Demoter {
 public:
  explicit Demoter(Function& fn) : fn_(fn), builder_(fn), demotions_(fn.insts.size()) {}

  void run(std::vector<LiveRange> ranges) {
    assign_slots(ranges);
    for (const BlockId block : fn_.blocks.ids()) rewrite(block);
    // Phis come last, as reloading for one adds to another block.
    for (const BlockId block : fn_.blocks.ids()) {
      for (size_t i = 0; i < phis(fn_, block).size(); ++i) reload_for_phi(fn_[block].insts[i], block);
    }
    remove_dead_code(fn_);
  }

 private:
  static constexpr uint32_t kStays = UINT32_MAX;

  struct Demotion {
    uint32_t first_slot = kStays;  ///< An index into `slots_`.
    Value reloaded;
  };

  void assign_slots(std::vector<LiveRange>& ranges) {
    std::ranges::stable_sort(ranges, {}, &LiveRange::first);
    std::multimap<uint32_t, StackSlotId> held_until;
    for (const LiveRange& range : ranges) {
      demotions_[range.value].first_slot = slots_.size();
      for (unsigned i = 0; i < dwords_of(fn_[range.value].type); ++i) {
        const bool is_free = !held_until.empty() && held_until.begin()->first < range.first;
        slots_.push_back(is_free ? held_until.extract(held_until.begin()).mapped()
                                 : fn_.slots.add({.bytes = 4}));
        held_until.emplace(range.last, slots_.back());
      }
    }
  }

  bool is_demoted(Value value) const {
    return value.index < demotions_.size() && demotions_[value].first_slot != kStays;
  }

  Value address(Value value, unsigned dword) {
    return builder_.emit(Op::slot_address, Type::b32, {}, slots_[demotions_[value].first_slot + dword]);
  }

  void store(Value value) {
    const Type type = fn_[value].type;
    for (unsigned i = 0; i < dwords_of(type); ++i) {
      const Value dword = type > Type::b32   ? builder_.extract(value, i)
                          : type < Type::b32 ? builder_.emit(Op::zext, Type::b32, {value})
                                             : value;
      builder_.store(address(value, i), dword, kSlotAccess);
    }
  }

  /// The value as the builder's block can read it.
  Value read(Value value) {
    if (!is_demoted(value) || fn_[value].block == builder_.block()) return value;
    Value& reloaded = demotions_[value].reloaded;
    if (reloaded && fn_[reloaded].block == builder_.block()) return reloaded;
    const Type type = fn_[value].type;
    std::array<Value, kMaxTupleDwords> dwords;
    for (unsigned i = 0; i < dwords_of(type); ++i)
      dwords[i] = builder_.load(Type::b32, address(value, i), kSlotAccess);
    if (type > Type::b32)
      return reloaded = builder_.emit(Op::tuple, type, std::span(dwords).first(dwords_of(type)));
    if (type == Type::b1) return reloaded = builder_.icmp(IntPredicate::ne, dwords[0], builder_.b32(0));
    return reloaded = type == Type::b32 ? dwords[0] : builder_.emit(Op::trunc, type, {dwords[0]});
  }

  /// Stores wait for the block's end: phis, and the results of a call, must stay together.
  void rewrite(BlockId block) {
    builder_.move_to(block);
    const std::vector<Value> insts = std::exchange(fn_[block].insts, {});
    for (const Value value : insts) {
      fn_.location = fn_[value].location;
      if (fn_[value].op != Op::phi) {
        for (Value& operand : fn_[value].operands()) operand = read(operand);
      }
      if (value != insts.back()) fn_[block].insts.push_back(value);
    }
    for (const Value value : insts) {
      if (is_demoted(value)) store(value);
    }
    fn_[block].insts.push_back(insts.back());
  }

  void reload_for_phi(Value phi, BlockId block) {
    const std::span<Value> operands = fn_[phi].operands();
    for (size_t i = 0; i < operands.size(); ++i) {
      const BlockId source = fn_[block].predecessors[i];
      const Value terminator = fn_[source].terminator();
      fn_[source].insts.pop_back();
      builder_.move_to(source);
      operands[i] = read(operands[i]);
      fn_[source].insts.push_back(terminator);
    }
  }

  Function& fn_;
  Builder builder_;
  IdVector<Value, Demotion> demotions_;
  std::vector<StackSlotId> slots_;
};

}  // namespace

void demote_values_of(Function& fn, std::span<const BlockId> blocks) {
  if (has_whole_wave_values(fn))
    fail("whole-wave operations are not supported with irreducible cycles that nest so deeply");
  IdVector<BlockId, uint8_t> chosen(fn.blocks.size());
  for (const BlockId block : blocks) chosen[block] = true;
  std::vector<LiveRange> ranges = find_ranges(fn);
  std::erase_if(ranges, [&](const LiveRange& range) { return !chosen[fn[range.value].block]; });
  Demoter(fn).run(std::move(ranges));
}

bool demote_longest_ranges(Function& fn, uint64_t most) {
  if (uint64_t{fn.insts.size()} * fn.blocks.size() <= most) return false;
  std::vector<LiveRange> ranges = find_ranges(fn);
  uint64_t sum = 0;
  for (const LiveRange& range : ranges) sum += range.length();
  if (sum <= most || has_whole_wave_values(fn)) return false;
  std::ranges::stable_sort(ranges, std::greater(), &LiveRange::length);
  size_t count = 0;

  const uint64_t kept = std::min(most / 4, kKeptForEachBlock * fn.blocks.size());
  while (sum > kept) sum -= ranges[count++].length();
  ranges.resize(count);
  Demoter(fn).run(std::move(ranges));
  return true;
}

Preserved bound_live_ranges(const Module& /*module*/, Function& fn, Analyses& /*analyses*/) {
  const uint64_t most =
      std::max({kMinBound, kBoundPerInstruction * fn.insts.size(), kBoundPerBlock * fn.blocks.size()});
  return demote_longest_ranges(fn, most) ? Preserved::cfg : Preserved::all;
}

void close_loops_within(Function& fn, Analyses& analyses, size_t most) {
  if (form_lcssa(fn, analyses, most)) return;
  if (has_whole_wave_values(fn)) {
    form_lcssa(fn, analyses, SIZE_MAX);
    return;
  }
  const LoopForest& forest = analyses.loops();
  IdVector<Value, uint8_t> leaves(fn.insts.size());
  for_each_use(fn, [&](Value value, BlockId user) {
    leaves[value] |= !forest.contains(forest.loop_of(fn[value]), user);
  });
  std::vector<LiveRange> ranges = find_ranges(fn);
  std::erase_if(ranges, [&](const LiveRange& range) { return !leaves[range.value]; });
  Demoter(fn).run(std::move(ranges));
}

Preserved close_loops(const Module& /*module*/, Function& fn, Analyses& analyses) {
  if (analyses.loops().loops.empty()) return Preserved::all;
  close_loops_within(fn, analyses,
                     std::max(kMinClosingOperands, kClosingOperandsPerInstruction * fn.insts.size()));
  return Preserved::cfg;
}

}  // namespace lanewise::legalize
