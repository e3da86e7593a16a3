#include "codegen/encode/unwinding.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "mir/analysis/register_usage.h"
#include "mir/convention.h"
#include "mir/machine.h"
#include "object/debug/expressions.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Reg;
using mir::BlockId;
using mir::Inst;
using mir::kStackPointer;
using mir::Operand;
using enum object::UnwindRule::Kind;

/// A place that holds what a register had on entry. Its `offset` means nothing.
using Copy = object::UnwindRule;
using Copies = std::vector<Copy>;

auto key_of(const Copy& copy) { return std::tie(copy.reg, copy.kind, copy.holder, copy.lane, copy.bytes); }

bool is_numbered(Reg reg) { return reg < isa::kVcc || reg.is_vgpr() || reg.is_agpr(); }

template <typename Visit>
void for_each_register(const mir::RegisterSet& set, Visit visit) {
  for (Reg reg{0}; !(reg = set.next(reg, isa::kOff)).is_off(); reg = reg + 1) visit(reg);
}

using CallClobbers = std::unordered_map<const Inst*, const mir::RegisterSet*>;

/// The copies at one point of a block. It knows the instructions that the passes `lower` and `frame` move
/// values with. Any other only destroys copies, so what it does not know makes a value lost, never misplaced.
class Tracker {
 public:
  Tracker(const mir::Function& fn, const CallClobbers& calls, Copies copies)
      : fn_(fn), calls_(calls), copies_(std::move(copies)) {
    for (const Copy& copy : copies_) holders_.add(copy.holder);
  }

  const Copies& copies() const { return copies_; }
  bool take_change() { return std::exchange(changed_, false); }

  /// A debugger looks up the call itself for a frame that waits in it, so the callee's writes count already.
  void before(const Inst& inst) {
    if (!inst.is(Op::s_swappc_b64)) return;
    const auto known = calls_.find(&inst);
    const mir::RegisterSet clobbers = known != calls_.end() ? *known->second : mir::clobbers_of_callees(fn_);
    erase([&](const Copy& copy) { return copy.holder != kStackPointer && clobbers.has(copy.holder); });
  }

  void after(const Inst& inst) {
    gained_.clear();
    follow(inst);
    mir::for_each_write(inst, fn_.target, [&](mir::RegisterRange range) {
      for (Reg reg{range.first}; reg.code < range.end; reg = reg + 1) overwrite(reg, inst);
    });
    for (const Copy& copy : gained_) holders_.add(copies_.emplace_back(copy).holder);
    changed_ |= !gained_.empty();
  }

 private:
  template <typename Predicate>
  void erase(Predicate is_gone) {
    changed_ |= std::erase_if(copies_, is_gone) != 0;
  }

  static std::optional<uint8_t> lane_of(const Inst& access) {
    return access.use(1).is_constant() ? std::optional<uint8_t>(access.use(1).bits()) : std::nullopt;
  }

  void overwrite(Reg reg, const Inst& inst) {
    if (reg == isa::kExec || reg == isa::kExecHi) {
      has_all_lanes_ = inst.is(fn_.for_masks(Op::s_or_saveexec_b32, Op::s_or_saveexec_b64)) &&
                       inst.use(0).is_constant() && static_cast<int32_t>(inst.use(0).bits()) == -1;
    }
    if (!holders_.has(reg)) return;
    const std::optional<uint8_t> lane = inst.is(Op::v_writelane_b32) ? lane_of(inst) : std::nullopt;
    erase([&](const Copy& copy) { return copy.holder == reg && (!lane || !copy.lane || copy.lane == lane); });
    if (!lane) holders_.remove(reg);
  }

  /// Calls `visit` with what a register holds.
  template <typename Visit>
  void for_each_in(const Operand& operand, unsigned dword, Visit visit) const {
    if (!operand.is_register() || !holders_.has(operand.reg + dword)) return;
    for (const Copy& copy : copies_) {
      if (copy.holder == operand.reg + dword) visit(copy);
    }
  }

  void gain(const Copy& copy, Reg holder, std::optional<uint8_t> lane, int32_t bytes) {
    if (holder == isa::kNull || holder == isa::kExec || holder == isa::kExecHi) return;
    gained_.push_back({0, copy.reg, holder.is_off() ? in_frame : in_register, holder, lane, bytes});
  }

  void follow(const Inst& inst) {
    if (inst.is(Op::s_mov_b32) || inst.is(Op::s_mov_b64)) {
      for (unsigned i = 0; i < inst.def().dwords; ++i)
        for_each_in(inst.use(0), i,
                    [&](const Copy& copy) { gain(copy, inst.def().reg + i, {}, copy.bytes); });
    } else if (inst.is(Op::s_add_i32) && inst.use(1).is_constant()) {
      for_each_in(inst.use(0), 0, [&](const Copy& copy) {
        if (copy.reg == kStackPointer)
          gain(copy, inst.def().reg, {}, static_cast<int32_t>(copy.bytes + inst.use(1).bits()));
      });
    } else if (inst.is(Op::v_writelane_b32) && lane_of(inst)) {
      for_each_in(inst.use(0), 0, [&](const Copy& copy) {
        if (copy.reg != kStackPointer) gain(copy, inst.def().reg, lane_of(inst), 0);
      });
    } else if (inst.is(Op::v_readlane_b32) && lane_of(inst)) {
      for_each_in(inst.use(0), 0, [&](const Copy& copy) {
        if (copy.lane == lane_of(inst)) gain(copy, inst.def().reg, {}, 0);
      });
    } else if (inst.access.space == AddressSpace::scratch && has_all_lanes_) {
      follow_stack_access(inst);
    }
  }

  /// The save area is reached only with all lanes on.
  void follow_stack_access(const Inst& inst) {
    const bool is_store = inst.has(isa::Trait::stores);
    const unsigned base = inst.info().format == isa::info(Op::scratch_load_b32).format ? 1 : 2;
    if (inst.use_count <= base + is_store || inst.def_count == is_store || !inst.use(0).is_off()) return;
    std::optional<int32_t> start;
    for_each_in(inst.use(base), 0, [&](const Copy& copy) {
      if (copy.reg == kStackPointer)
        start = copy.bytes / static_cast<int32_t>(mir::stack_scale(fn_.target)) + inst.modifiers.offset;
    });
    if (!start) return;
    const Operand& data = is_store ? inst.use(base + 1) : inst.def();
    for (unsigned i = 0; i < data.dwords; ++i) {
      const auto bytes = static_cast<int32_t>(*start + mir::kRegisterBytes * i);
      const auto is_there = [&](const Copy& copy) { return copy.kind == in_frame && copy.bytes == bytes; };
      if (is_store) {
        erase(is_there);
        for_each_in(data, i, [&](const Copy& copy) { gain(copy, isa::kOff, copy.lane, bytes); });
      }
      for (const Copy& copy : copies_) {
        if (!is_store && is_there(copy)) gain(copy, data.reg + i, copy.lane, 0);
      }
    }
  }

  const mir::Function& fn_;
  const CallClobbers& calls_;
  Copies copies_;
  mir::RegisterSet holders_;  // At least those that hold a copy.
  Copies gained_;
  bool has_all_lanes_ = false;
  bool changed_ = false;
};

class Unwinder {
 public:
  explicit Unwinder(const mir::Function& fn) : fn_(fn), entries_(fn.blocks.size()) {
    for (const mir::CallSite& site : fn.frame.call_sites) calls_.emplace(site.inst, &site.clobbers);
  }

  Copies run(std::span<const PlacedBlock> blocks) && {
    mir::RegisterSet followed = fn_.frame.saved;
    followed.add(mir::kReturnAddress, 2);
    followed.add(kStackPointer);
    give_up_others(followed);
    Copies& first = entries_[BlockId(0)].emplace();
    for_each_register(followed, [&](Reg reg) { current_[reg] = first.emplace_back(object::unchanged(reg)); });
    propagate();
    for (const PlacedBlock& block : blocks) describe(block);
    return std::move(rules_);
  }

 private:
  void give_up_others(const mir::RegisterSet& followed) {
    mir::RegisterSet written = mir::written_registers(fn_);
    written |= mir::clobbers_of_callees(fn_);
    written.add(mir::kLongBranchPair, 2);
    for_each_register(written.without(followed), [&](Reg reg) {
      if (is_numbered(reg) && (!reg.is_agpr() || fn_.target.has(Feature::accumulator_registers)))
        rules_.push_back({.reg = reg});
    });
  }

  /// A block starts with the copies that all its predecessors end with. Those only get fewer.
  void propagate() {
    const auto precedes = [](const Copy& left, const Copy& right) { return key_of(left) < key_of(right); };
    for (std::set<BlockId> stale{BlockId(0)}; !stale.empty();) {
      const BlockId block = stale.extract(stale.begin()).value();
      Tracker tracker(fn_, calls_, entries_[block].value_or(Copies()));
      for (const Inst* inst : fn_[block].insts) {
        tracker.before(*inst);
        tracker.after(*inst);
      }
      Copies last = tracker.copies();
      std::ranges::sort(last, precedes);
      for (const BlockId next : fn_[block].wave_successors) {
        std::optional<Copies>& entry = entries_[next];
        Copies common;
        std::ranges::set_intersection(last, entry ? *entry : last, std::back_inserter(common), precedes);
        if (entry && entry->size() == common.size()) continue;
        entry = std::move(common);
        stale.insert(next);
      }
    }
  }

  void describe(const PlacedBlock& placed) {
    Tracker tracker(fn_, calls_, entries_[placed.block].value_or(Copies()));
    uint32_t offset = placed.start;
    choose(tracker.copies(), offset);
    for (size_t index = 0; index < placed.ends.size(); ++index) {
      const Inst& inst = *fn_[placed.block].insts[index];
      tracker.before(inst);
      if (tracker.take_change()) choose(tracker.copies(), offset);
      tracker.after(inst);
      offset = placed.start + placed.ends[index];
      if (tracker.take_change()) choose(tracker.copies(), offset);
    }
  }

  /// Higher is better, and 0 will not do. A rule stays while it holds. The stack pointer is taken from the
  /// base or frame pointer if it can be, which other compilers' callees are sure to give back.
  unsigned merit_of(const Copy& copy) const {
    if (copy.reg == kStackPointer) {
      const unsigned pointer = copy.holder.code - kStackPointer.code;
      return pointer < mir::kPointerRegisters ? pointer + 1 : 0;
    }
    const bool is_return_address = copy.reg == mir::kReturnAddress || copy.reg == mir::kReturnAddress + 1;
    if (copy.kind == in_register ? !is_numbered(copy.holder) : is_return_address) return 0;
    if (key_of(copy) == key_of(current_.at(copy.reg))) return 4;
    return copy.holder == copy.reg ? 3 : copy.kind == in_frame ? 2 : 1;
  }

  void choose(const Copies& copies, uint32_t offset) {
    std::array<const Copy*, Reg::kEnd> best{};
    for (const Copy& copy : copies) {
      const Copy*& rival = best[copy.reg.code];
      if (merit_of(copy) > (rival ? merit_of(*rival) : 0)) rival = &copy;
    }
    for (auto& [reg, rule] : current_) {
      const Copy chosen = best[reg.code] ? *best[reg.code] : Copy{.reg = reg};
      if (key_of(chosen) == key_of(rule)) continue;
      rule = chosen;
      rules_.emplace_back(chosen).offset = offset;
    }
  }

  const mir::Function& fn_;
  CallClobbers calls_;
  IdVector<BlockId, std::optional<Copies>> entries_;  // Sorted; none until the block is reached.
  std::map<Reg, Copy> current_;
  Copies rules_;
};

}  // namespace

std::vector<object::UnwindRule> find_unwinding(const mir::Function& fn, std::span<const PlacedBlock> blocks) {
  return Unwinder(fn).run(blocks);
}

}  // namespace lanewise::codegen
