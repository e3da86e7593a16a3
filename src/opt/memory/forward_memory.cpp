#include "opt/memory/forward_memory.h"

#include <algorithm>

#include "ir/analysis/address.h"
#include "ir/rewrite.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// Each may keep a register busy.
constexpr size_t kMaxRemembered = 24;

/// What some bytes of memory hold.
struct Contents {
  Address address;
  int64_t bytes = 0;
  Access access;
  Value value;
  Value unread_store;  ///< The store in this block that put it there, while nothing may have read it.

  bool is_beside(const Contents& other) const {
    return address.base == other.address.base && access.space == other.access.space;
  }
  bool holds(const Contents& other) const {
    return is_beside(other) && distance_to(other) >= 0 && distance_to(other) <= bytes - other.bytes;
  }
  bool may_overlap(const Contents& other) const {
    if (!is_beside(other)) return may_alias(access, other.access);
    return distance_to(other) < bytes && distance_to(other) > -other.bytes;
  }
  int64_t distance_to(const Contents& other) const {
    const uint64_t distance = static_cast<uint64_t>(other.address.offset) - address.offset;
    return sign_extend(distance, bits_of(address_type(access.space)));
  }
};

class Forwarder {
 public:
  explicit Forwarder(Function& fn) : fn_(fn), rewriter_(fn), at_end_(fn.blocks.size()) {}

  void run() {
    rewriter_.run([&](Value value) { return visit(value); }, [&](BlockId block) { enter(block); });
    if (dead_.empty()) return;
    std::ranges::sort(dead_);
    for (Block& block : fn_.blocks)
      std::erase_if(block.insts, [&](Value value) { return std::ranges::binary_search(dead_, value); });
  }

 private:
  /// A block that has not been visited has nothing at its end.
  void enter(BlockId block) {
    known_ = &at_end_[block];
    const std::vector<BlockId>& predecessors = fn_[block].predecessors;
    if (predecessors.empty() || std::ranges::max(predecessors) >= block) return;
    for (Contents each : at_end_[predecessors[0]]) {
      const auto has_it = [&](BlockId from) {
        return std::ranges::any_of(at_end_[from], [&](const Contents& other) {
          return other.value == each.value && other.holds(each);
        });
      };
      each.unread_store = {};
      if (std::all_of(predecessors.begin() + 1, predecessors.end(), has_it)) known_->push_back(each);
    }
  }

  Value visit(Value value) {
    const Inst inst = fn_[value];
    if ((inst.op != Op::load && inst.op != Op::store) || !is_plain(inst.access()) || inst.access().counted) {
      if (inst.has_effects() && !inst.has(Trait::terminator)) known_->clear();
      if (inst.has(Trait::reads_memory)) {
        for (Contents& each : *known_) each.unread_store = {};
      }
      return value;
    }
    if (inst.access().flags.has(AccessFlag::invariant)) return value;
    const bool is_store = inst.op == Op::store;
    const Contents here{.address = address_of(fn_, inst.operand(0)),
                        .bytes = bits_of(accessed_type(fn_, inst)) / 8,
                        .access = inst.access(),
                        .value = is_store ? inst.operand(1) : value,
                        .unread_store = is_store ? value : Value()};
    if (is_store) {
      write(here);
    } else if (const Value earlier = read(here); earlier != value) {
      return earlier;
    }
    if (known_->size() == kMaxRemembered) known_->erase(known_->begin());
    known_->push_back(here);
    return value;
  }

  Value read(const Contents& wanted) {
    for (const Contents& each : *known_) {
      if (!each.holds(wanted)) continue;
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
    for (Contents& each : *known_) {
      if (each.may_overlap(wanted)) each.unread_store = {};
    }
    return wanted.value;
  }

  void write(const Contents& stored) {
    std::erase_if(*known_, [&](const Contents& each) {
      if (each.unread_store && stored.holds(each)) dead_.push_back(each.unread_store);
      return each.may_overlap(stored);
    });
  }

  Function& fn_;
  Rewriter rewriter_;
  IdVector<BlockId, std::vector<Contents>> at_end_;
  std::vector<Contents>* known_ = nullptr;
  std::vector<Value> dead_;
};

}  // namespace

void forward_memory(const Module& /*module*/, Function& fn) { Forwarder(fn).run(); }

}  // namespace lanewise::opt
