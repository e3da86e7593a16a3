#include "codegen/lower/frame.h"

#include <algorithm>
#include <utility>

#include "codegen/lower/save_plan.h"
#include "codegen/lower/spill_slots.h"
#include "isa/rules.h"
#include "mir/blocks.h"
#include "mir/convention.h"
#include "support/bits.h"
#include "target/model/system_codes.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Reg;
using mir::BlockId;
using mir::kBasePointer;
using mir::kFramePointer;
using mir::kStackAlign;
using mir::kStackPointer;
using mir::Operand;

/// The frame is, upwards from the stack pointer on entry: padding to its alignment; the arguments in memory,
/// variables and spill slots; the saved VGPRs; the saved SGPRs, as lanes.
class FrameBuilder {
 public:
  explicit FrameBuilder(mir::Function& fn) : fn_(fn), dominators_(fn), plan_(plan_saves(fn, dominators_)) {}

  void run() {
    save_area_ = align_up(fn_.scratch_bytes, 4) + (plan_.realigns ? fn_.frame.align - kStackAlign : 0);
    const uint32_t end =
        save_area_ + 4 * (plan_.vgprs.size() + (plan_.stores_lanes ? plan_.carriers.size() : 0));
    fn_.scratch_bytes = align_up(end, kStackAlign);
    if (end > mir::largest_scratch_offset(fn_.target)) shift_ = save_area_;
    for (const Reg reg : plan_.vgprs) fn_.frame.saved.add(reg);
    for (const Reg reg : plan_.sgprs) fn_.frame.saved.add(reg);
    for (const SavePlan::Copy& copy : plan_.copies) fn_.frame.saved.add(copy.saved);

    prologue();
    if (out_.empty()) return;
    std::vector<mir::Inst*>& first = fn_[plan_.point].insts;
    first.insert(first.begin(), out_.begin(), out_.end());
    for (const BlockId block : fn_.blocks.ids()) {
      std::vector<mir::Inst*>& insts = fn_[block].insts;
      if (!has_saved(block) || !insts.back()->is(Op::s_setpc_b64)) continue;
      epilogue();
      insts.insert(insts.end() - 1, out_.begin(), out_.end());
    }
    if (plan_.point.index == 0) return;
    ++fn_.events[Event::deferred_saves];
    restore_on_edges();
  }

 private:
  bool has_saved(BlockId block) const { return dominators_.dominates(plan_.point, block); }

  /// Each block that the wave reaches both with and without the prologue gets a block before it with the
  /// epilogue, for the former.
  void restore_on_edges() {
    const size_t count = fn_.blocks.size();
    std::vector<BlockId> order, restorers;
    BlockId last = plan_.point;
    for (const BlockId block : fn_.blocks.ids()) last = has_saved(block) ? block : last;
    for (BlockId block(0); block.index < count; ++block.index) {
      const bool joins =
          !has_saved(block) && std::ranges::any_of(fn_[block].wave_predecessors,
                                                   [&](BlockId source) { return has_saved(source); });
      if (joins) (block < last ? order : restorers).push_back(add_restorer(block));
      order.push_back(block);
    }
    order.insert(std::ranges::find(order, last) + 1, restorers.begin(), restorers.end());
    mir::reorder_blocks(fn_, order);
  }

  BlockId add_restorer(BlockId target) {
    epilogue();
    emit(Op::s_branch, {}, {});
    out_.back()->target = target;
    const BlockId restorer = fn_.blocks.add({.insts = out_});
    const mir::EdgeList sources = std::exchange(fn_[target].wave_predecessors, {});
    for (const BlockId source : sources) {
      fn_[has_saved(source) ? restorer : target].wave_predecessors.push_back(source);
      if (!has_saved(source)) continue;
      std::ranges::replace(fn_[source].wave_successors, target, restorer);
      for (mir::Inst* branch : std::span(fn_[source].insts).subspan(mir::first_terminator(fn_[source]))) {
        if (branch->target == target) branch->target = restorer;
      }
    }
    fn_.add_wave_edge(restorer, target);
    return restorer;
  }

  void emit(Op op, std::initializer_list<Operand> defs, std::initializer_list<Operand> uses) {
    out_.push_back(fn_.create(op, defs, uses));
  }

  Operand scaled(uint32_t bytes) const { return Operand::constant(bytes * mir::stack_scale(fn_.target)); }

  void set(Reg to, Reg from, uint32_t bytes = 0) {
    if (bytes != 0) {
      emit(Op::s_add_i32, {Operand::physical(to)}, {Operand::physical(from), scaled(bytes)});
    } else if (to != from) {
      emit(Op::s_mov_b32, {Operand::physical(to)}, {Operand::physical(from)});
    }
  }

  /// Runs `body` with all lanes on, and with the stack pointer in reach of the save area.
  template <typename Body>
  void for_whole_wave(Body body) {
    if (plan_.vgprs.empty()) return;
    const unsigned dwords = fn_.target.lane_mask_dwords();
    const Operand saved = Operand::physical(plan_.exec_keeper, dwords);
    set(kStackPointer, kStackPointer, shift_);
    emit(fn_.for_masks(Op::s_or_saveexec_b32, Op::s_or_saveexec_b64), {saved},
         {Operand::constant(-1, dwords)});
    body();
    emit(fn_.for_masks(Op::s_mov_b32, Op::s_mov_b64), {fn_.exec()}, {saved});
    set(kStackPointer, kStackPointer, -shift_);
  }

  enum class Direction : bool { save, restore };

  void transfer(Direction direction, std::span<const Reg> registers, uint32_t slot) {
    const Operand base = Operand::physical(kStackPointer);
    for (const Reg reg : registers)
      append_stack_access(fn_, out_, direction == Direction::save, reg, base,
                          save_area_ - shift_ + 4 * slot++);
  }

  void transfer_sgprs(Direction direction) {
    unsigned place = plan_.first_lane;
    for (const Reg reg : plan_.sgprs) {
      const Operand sgpr = Operand::physical(reg);
      const Operand carrier = Operand::physical(plan_.carriers[place / fn_.target.wave_size]);
      const Operand lane = Operand::constant(place++ % fn_.target.wave_size);
      if (direction == Direction::save) {
        emit(Op::v_writelane_b32, {carrier}, {sgpr, lane, carrier});
      } else {
        emit(Op::v_readlane_b32, {sgpr}, {carrier, lane});
      }
    }
  }

  void prologue() {
    for_whole_wave([&] {
      transfer(Direction::save, plan_.vgprs, 0);
      transfer_sgprs(Direction::save);
      if (plan_.stores_lanes) transfer(Direction::save, plan_.carriers, plan_.vgprs.size());
    });
    for (const SavePlan::Copy& copy : plan_.copies) set(copy.keeper, copy.saved);
    if (plan_.realigns) {
      const Operand pointer = Operand::physical(kFramePointer);
      set(kBasePointer, kStackPointer);
      set(kFramePointer, kStackPointer, fn_.frame.align - 1);
      emit(Op::s_and_b32, {pointer}, {pointer, scaled(-fn_.frame.align)});
    } else if (plan_.sets_frame_pointer) {
      set(kFramePointer, kStackPointer);
    }
    if (plan_.sets_frame_pointer || plan_.calls) set(kStackPointer, kStackPointer, fn_.scratch_bytes);
  }

  void epilogue() {
    out_.clear();
    if (plan_.sets_frame_pointer) {
      set(kStackPointer, plan_.realigns ? kBasePointer : kFramePointer);
    } else if (plan_.calls) {
      set(kStackPointer, kStackPointer, -fn_.scratch_bytes);
    }
    for (const SavePlan::Copy& copy : plan_.copies) set(copy.saved, copy.keeper);
    for_whole_wave([&] {
      if (plan_.stores_lanes) transfer(Direction::restore, plan_.carriers, plan_.vgprs.size());
      transfer_sgprs(Direction::restore);
      transfer(Direction::restore, plan_.vgprs, 0);
    });
  }

  mir::Function& fn_;
  mir::Dominators dominators_;
  SavePlan plan_;
  uint32_t save_area_ = 0;
  uint32_t shift_ = 0;
  std::vector<mir::Inst*> out_;
};

/// Points the scratch resource, and flat scratch if it is an input, at this wave's part of the scratch
/// memory.
void set_up_scratch(mir::Function& fn, std::vector<mir::Inst*>& out) {
  const auto emit = [&](Op op, Reg to, Reg from, const Operand& other) {
    out.push_back(fn.create(op, {Operand::physical(to)}, {Operand::physical(from), other}));
  };
  fn.inputs.set(KernelInput::scratch_wave_offset);
  const Operand offset = Operand::physical(mir::register_of(fn, KernelInput::scratch_wave_offset));
  const auto add_offset = [&](Reg to, Reg from) {
    emit(Op::s_add_u32, to, from, offset);
    emit(Op::s_addc_u32, to + 1, from + 1, Operand::constant(0));
  };
  add_offset(mir::kScratchResource, mir::kScratchResource);
  if (!fn.inputs.has(KernelInput::flat_scratch_init)) return;

  const Reg init = mir::register_of(fn, KernelInput::flat_scratch_init);
  if (!fn.target.has(Feature::flat_scratch_is_pointer)) {
    // The input is an offset and a lane's size. The registers take that size, and the offset in 256 bytes.
    out.push_back(
        fn.create(Op::s_mov_b32, {Operand::physical(isa::kFlatScratch)}, {Operand::physical(init + 1)}));
    emit(Op::s_add_u32, init, init, offset);
    emit(Op::s_lshr_b32, isa::kFlatScratchHi, init, Operand::constant(8));
  } else if (!fn.target.has(Feature::flat_scratch_by_setreg)) {
    add_offset(isa::kFlatScratch, init);
  } else {
    add_offset(init, init);
    for (const unsigned half : {0, 1}) {
      out.push_back(fn.create(Op::s_setreg_b32, {}, {Operand::physical(init + half)}));
      out.back()->modifiers.offset = model::hardware_register_field(model::kHwRegFlatScratchLow + half);
    }
  }
}

}  // namespace

void build_frame(mir::Function& fn) {
  if (fn.frame.returns) return FrameBuilder(fn).run();
  const bool has_stack = fn.frame.calls || fn.frame.grows;
  std::vector<mir::Inst*> start;
  if (!fn.target.has(Feature::architected_scratch) && (has_stack || fn.scratch_bytes != 0))
    set_up_scratch(fn, start);
  if (has_stack) {
    fn.scratch_bytes = align_up(fn.scratch_bytes, kStackAlign);
    start.push_back(fn.create(Op::s_mov_b32, {Operand::physical(kStackPointer)},
                              {Operand::constant(fn.scratch_bytes * mir::stack_scale(fn.target))}));
  }
  std::vector<mir::Inst*>& entry = fn.blocks.front().insts;
  entry.insert(entry.begin(), start.begin(), start.end());
}

}  // namespace lanewise::codegen
