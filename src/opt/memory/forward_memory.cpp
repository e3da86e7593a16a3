#include "opt/memory/forward_memory.h"

#include <algorithm>

#include "ir/analysis/alias.h"
#include "ir/rewrite.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// Each may keep a register live, and each access is compared with all of them. The bound is tuned.
constexpr size_t kMaxRemembered = 24;

/// What some bytes of memory hold.
struct AvailableValue : MemoryLocation {
  Value value;
  Value unread_store;  ///< The store in this block that put it there, while nothing may have read it.
};

class MemoryForwarder {
 public:
  explicit MemoryForwarder(Function& fn) : fn_(fn), rewriter_(fn), at_end_(fn.blocks.size()) {}

  void run() {
    rewriter_.run([&](Value value) { return visit(value); }, [&](BlockId block) { enter(block); });
    if (dead_stores_.empty()) return;
    std::ranges::sort(dead_stores_);
    for (Block& block : fn_.blocks)
      std::erase_if(block.insts,
                    [&](Value value) { return std::ranges::binary_search(dead_stores_, value); });
  }

 private:
  /// Starts with what all predecessors agree on. A loop's header starts with nothing.
  void enter(BlockId block) {
    available_ = &at_end_[block];
    const std::vector<BlockId>& predecessors = fn_[block].predecessors;
    if (predecessors.empty() || std::ranges::max(predecessors) >= block) return;
    for (AvailableValue each : at_end_[predecessors[0]]) {
      const auto has_it = [&](BlockId from) {
        return std::ranges::any_of(at_end_[from], [&](const AvailableValue& other) {
          return other.value == each.value && other.contains(each);
        });
      };
      each.unread_store = {};
      if (std::all_of(predecessors.begin() + 1, predecessors.end(), has_it)) available_->push_back(each);
    }
  }

  Value visit(Value value) {
    const Inst inst = fn_[value];
    if ((inst.op != Op::load && inst.op != Op::store) || !is_plain(inst.access()) || inst.access().counted) {
      if (inst.has_effects() && !inst.has(Trait::terminator)) available_->clear();
      if (inst.has(Trait::reads_memory)) {
        for (AvailableValue& each : *available_) each.unread_store = {};
      }
      return value;
    }
    if (inst.access().flags.has(AccessFlag::invariant)) return value;
    const bool is_store = inst.op == Op::store;
    const AvailableValue here{MemoryLocation::of(fn_, inst), is_store ? inst.operand(1) : value,
                              is_store ? value : Value()};
    if (is_store) {
      write(here);
    } else if (const Value earlier = read(here); earlier != value) {
      return earlier;
    }
    if (available_->size() == kMaxRemembered) available_->erase(available_->begin());
    available_->push_back(here);
    return value;
  }

  Value read(const AvailableValue& wanted) {
    for (const AvailableValue& each : *available_) {
      if (!each.contains(wanted)) continue;
      if (each.bytes == wanted.bytes) return each.value;
      const int64_t distance = each.distance_to(wanted);
      if (distance % 4 != 0 || wanted.bytes % 4 != 0) continue;
      Builder& build = rewriter_.builder();
      std::array<Value, kMaxTupleDwords> dwords;
      const size_t count = wanted.bytes / 4;
      for (size_t i = 0; i < count; ++i) dwords[i] = build.extract(each.value, distance / 4 + i);
      return count == 1 ? dwords[0]
                        : build.emit(Op::tuple, fn_[wanted.value].type, std::span(dwords).first(count));
    }
    for (AvailableValue& each : *available_) {
      if (each.may_overlap(wanted)) each.unread_store = {};
    }
    return wanted.value;
  }

  void write(const AvailableValue& stored) {
    std::erase_if(*available_, [&](const AvailableValue& each) {
      if (each.unread_store && stored.contains(each)) dead_stores_.push_back(each.unread_store);
      return each.may_overlap(stored);
    });
  }

  Function& fn_;
  Rewriter rewriter_;
  IdVector<BlockId, std::vector<AvailableValue>> at_end_;
  std::vector<AvailableValue>* available_ = nullptr;
  std::vector<Value> dead_stores_;
};

}  // namespace

Preserved forward_memory(const Module& /*module*/, Function& fn, Analyses& /*analyses*/) {
  MemoryForwarder(fn).run();
  return Preserved::cfg;
}

}  // namespace lanewise::opt
