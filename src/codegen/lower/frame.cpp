#include "codegen/lower/frame.h"

#include <algorithm>
#include <bitset>

#include "codegen/lower/spill_slots.h"
#include "isa/rules.h"
#include "mir/convention.h"
#include "mir/machine.h"
#include "mir/walk.h"
#include "support/bits.h"
#include "target/model/system_codes.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Reg;
using mir::kBasePointer;
using mir::kFramePointer;
using mir::kStackAlign;
using mir::kStackPointer;
using mir::Operand;

/// The frame is, upwards from the stack pointer on entry: padding to its alignment; the arguments in memory,
/// variables and spill slots; the saved VGPRs; the saved SGPRs, as lanes.
/// VCC holds nothing on entry and on return, so it keeps exec while all lanes are on.
class FrameBuilder {
 public:
  explicit FrameBuilder(mir::Function& fn)
      : fn_(fn),
        moves_pointer_(fn.storage.frame_base == kFramePointer),
        realigns_(fn.frame.align > kStackAlign) {}

  void run() {
    choose_saved_registers();
    save_area_ = align_up(fn_.scratch_bytes, 4) + (realigns_ ? fn_.frame.align - kStackAlign : 0);
    const uint32_t end = save_area_ + 4 * (vgprs_.size() + (stores_lanes_ ? carriers_.size() : 0));
    fn_.scratch_bytes = align_up(end, kStackAlign);
    if (end > mir::largest_scratch_offset(fn_.target)) shift_ = save_area_;

    prologue();
    std::vector<mir::Inst*>& entry = fn_.blocks.front().insts;
    entry.insert(entry.begin(), out_.begin(), out_.end());
    for (mir::Block& block : fn_.blocks) {
      if (!block.insts.back()->is(Op::s_setpc_b64)) continue;
      out_.clear();
      epilogue();
      block.insts.insert(block.insts.end() - 1, out_.begin(), out_.end());
    }
  }

 private:
  std::bitset<Reg::kEnd> written_registers() const {
    std::bitset<Reg::kEnd> written;
    for (const mir::Block& block : fn_.blocks) {
      for (const mir::Inst* inst : mir::walk(fn_, block)) {
        mir::for_each_write(*inst, fn_.target, [&](mir::RegisterRange range) {
          for (unsigned code = range.first; code < range.end; ++code) written.set(code);
        });
      }
    }
    return written;
  }

  void choose_saved_registers() {
    if (fn_.frame.runs_last) return;
    std::bitset<Reg::kEnd> saved = written_registers();
    saved[kStackPointer.code] = false;
    saved[kFramePointer.code] = moves_pointer_;
    saved[kBasePointer.code] = realigns_;
    for (Reg reg{0}; reg.code < Reg::kEnd; reg = reg + 1) {
      const bool is_saved_agpr =
          reg.is_agpr() && model::is_callee_saved_agpr(fn_.target, reg.code - Reg::kFirstAgpr);
      if (saved[reg.code] && (is_saved_agpr || mir::is_callee_saved(reg)))
        (reg.is_scalar() ? sgprs_ : vgprs_).push_back(reg);
    }
    for (const Reg reg : fn_.storage.wave_vgprs) save_vgpr(reg);
    if (!sgprs_.empty()) choose_carriers();
  }

  void save_vgpr(Reg reg) {
    if (std::ranges::count(vgprs_, reg) == 0) vgprs_.push_back(reg);
  }

  /// The lanes that spilling left free will do. Otherwise temporaries take the SGPRs to memory.
  void choose_carriers() {
    const mir::Storage& storage = fn_.storage;
    const unsigned lanes = fn_.target.wave_size;
    const unsigned taken = storage.sgpr_slots % lanes;
    if (taken != 0 && taken + sgprs_.size() <= lanes &&
        storage.first_scratch_sgpr_slot >= storage.sgpr_slots) {
      carriers_ = {storage.wave_vgprs[storage.first_lane_vgpr + storage.sgpr_slots / lanes]};
      first_lane_ = taken;
      return;
    }
    stores_lanes_ = true;
    while (carriers_.size() * lanes < sgprs_.size()) {
      carriers_.push_back(mir::kFirstTemporaryVgpr + carriers_.size());
      save_vgpr(carriers_.back());
    }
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
    if (vgprs_.empty()) return;
    const unsigned dwords = fn_.target.lane_mask_dwords();
    const Operand saved = Operand::physical(isa::kVcc, dwords);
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
    unsigned place = first_lane_;
    for (const Reg reg : sgprs_) {
      const Operand sgpr = Operand::physical(reg);
      const Operand carrier = Operand::physical(carriers_[place / fn_.target.wave_size]);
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
      transfer(Direction::save, vgprs_, 0);
      transfer_sgprs(Direction::save);
      if (stores_lanes_) transfer(Direction::save, carriers_, vgprs_.size());
    });
    if (!moves_pointer_) return;
    if (realigns_) {
      const Operand pointer = Operand::physical(kFramePointer);
      set(kBasePointer, kStackPointer);
      set(kFramePointer, kStackPointer, fn_.frame.align - 1);
      emit(Op::s_and_b32, {pointer}, {pointer, scaled(-fn_.frame.align)});
    } else {
      set(kFramePointer, kStackPointer);
    }
    set(kStackPointer, kStackPointer, fn_.scratch_bytes);
  }

  void epilogue() {
    if (moves_pointer_) set(kStackPointer, realigns_ ? kBasePointer : kFramePointer);
    for_whole_wave([&] {
      if (stores_lanes_) transfer(Direction::restore, carriers_, vgprs_.size());
      transfer_sgprs(Direction::restore);
      transfer(Direction::restore, vgprs_, 0);
    });
  }

  mir::Function& fn_;
  bool moves_pointer_;
  bool realigns_;
  std::vector<Reg> sgprs_;
  std::vector<Reg> vgprs_;
  std::vector<Reg> carriers_;  // The VGPRs in whose lanes `sgprs_` are saved, from `first_lane_` on.
  unsigned first_lane_ = 0;
  bool stores_lanes_ = false;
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
