#include "legalize/abi/share_slots.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "ir/rewrite.h"
#include "support/bits.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

/// So that a set of slots is one word.
constexpr size_t kMaxShared = 64;
/// So that the offsets of all those slots fit in 32 bits.
constexpr uint64_t kMaxSharedBytes = 1 << 24;

/// A bit for each member.
using Set = uint64_t;

bool is_marker(const Inst& inst) { return inst.op == Op::slot_start || inst.op == Op::slot_end; }

class StackColoring {
 public:
  explicit StackColoring(Function& fn) : fn_(fn), markers_(fn.blocks.size()), bits_(fn.slots.size()) {}

  void run() {
    take_markers();
    if (members_.size() < 2) return;
    std::ranges::sort(members_, {},
                      [&](StackSlotId slot) { return std::pair(~fn_.slots[slot].bytes, slot); });
    members_.resize(std::min(members_.size(), kMaxShared));
    std::ranges::fill(bits_, 0);
    for (size_t i = 0; i < members_.size(); ++i) bits_[members_[i]] = Set{1} << i;
    find_interference();
    rewrite(assign_offsets());
  }

 private:
  struct LifetimeMarker {
    StackSlotId slot;
    bool starts;
  };

  void take_markers() {
    for (const BlockId block : fn_.blocks.ids()) {
      std::erase_if(fn_[block].insts, [&](Value value) {
        if (!is_marker(fn_[value])) return false;
        const LifetimeMarker marker{fn_[value].slot(), fn_[value].op == Op::slot_start};
        const StackSlot& slot = fn_.slots[marker.slot];
        if (slot.bytes == 0 || std::max(slot.bytes, slot.align) > kMaxSharedBytes) return true;
        markers_[block].push_back(marker);
        if (marker.starts && std::exchange(bits_[marker.slot], 1) == 0) members_.push_back(marker.slot);
        return true;
      });
    }
  }

  /// Two slots interfere if one starts where the other may have started and not ended.
  void find_interference() {
    IdVector<BlockId, Set> live_in(fn_.blocks.size());
    std::vector<BlockId> work;
    for (const BlockId block : fn_.blocks.ids())
      if (!markers_[block].empty()) work.push_back(block);
    while (!work.empty()) {
      const BlockId block = work.back();
      work.pop_back();
      Set live = live_in[block];
      for (const LifetimeMarker marker : markers_[block]) {
        const Set bit = bits_[marker.slot];
        if (marker.starts && bit != 0) live_at_start_[std::countr_zero(bit)] |= live;
        live = marker.starts ? live | bit : live & ~bit;
      }
      for (const BlockId next : fn_[block].successors) {
        if ((live & ~live_in[next]) != 0) work.push_back(next);
        live_in[next] |= live;
      }
    }
  }

  bool interfere(size_t one, size_t other) const {
    return ((live_at_start_[one] >> other | live_at_start_[other] >> one) & 1) != 0;
  }

  /// Largest first, each at the lowest offset that is free of those it interferes with.
  StackSlot assign_offsets() {
    StackSlot whole;
    std::vector<size_t> by_offset;
    for (size_t i = 0; i < members_.size(); ++i) {
      const StackSlot& slot = fn_.slots[members_[i]];
      uint32_t offset = 0;
      for (const size_t other : by_offset) {
        const uint32_t end = offsets_[other] + fn_.slots[members_[other]].bytes;
        if (interfere(i, other) && offsets_[other] < offset + slot.bytes && offset < end)
          offset = align_up(end, slot.align);
      }
      offsets_[i] = offset;
      by_offset.insert(std::ranges::upper_bound(by_offset, offset, {}, [&](size_t k) { return offsets_[k]; }),
                       i);
      whole = {std::max(whole.bytes, offset + slot.bytes), std::max(whole.align, slot.align)};
    }
    return whole;
  }

  void rewrite(StackSlot whole) {
    const StackSlotId shared = fn_.slots.add(whole);
    for (const StackSlotId slot : members_) fn_.slots[slot].bytes = 0;
    for (auto& [slot, variable] : fn_.debug.variables) {
      if (!slot || bits_[slot] == 0) continue;
      variable.offset += offsets_[std::countr_zero(bits_[slot])];
      slot = shared;
    }
    Rewriter rewriter(fn_);
    Builder& build = rewriter.builder();
    rewriter.run([&](Value value) {
      const Set bit = fn_[value].op == Op::slot_address ? bits_[fn_[value].slot()] : 0;
      if (bit == 0) return value;
      return build.op(
          Op::ptr_add,
          {build.emit(Op::slot_address, Type::b32, {}, shared), build.b32(offsets_[std::countr_zero(bit)])},
          {Flag::in_bounds, Flag::no_unsigned_wrap});
    });
  }

  Function& fn_;
  IdVector<BlockId, std::vector<LifetimeMarker>> markers_;
  IdVector<StackSlotId, Set> bits_;
  std::vector<StackSlotId> members_;
  std::array<Set, kMaxShared> live_at_start_{};
  std::array<uint32_t, kMaxShared> offsets_{};
};

}  // namespace

Preserved share_slots(const Module& /*module*/, Function& fn, Analyses& /*analyses*/) {
  if (fn.slots.empty()) return Preserved::all;
  StackColoring(fn).run();
  return Preserved::cfg;
}

}  // namespace lanewise::legalize
