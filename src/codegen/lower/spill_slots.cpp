#include "codegen/lower/spill_slots.h"

#include <algorithm>
#include <array>

#include "codegen/lower/part_copies.h"
#include "isa/rules.h"
#include "mir/convention.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::codegen {

using isa::Op;
using mir::Inst;
using mir::Operand;

namespace {

constexpr uint32_t kSlotBytes = 4;

Operand number(uint32_t bits) { return Operand::constant(bits); }

/// Makes `last` take one more register, if it is an access to the slots just below from the registers just
/// below.
bool widen_access(const mir::Function& fn, Inst& last, bool store, isa::Reg vgpr, const Operand& base,
                  uint32_t offset) {
  constexpr std::array kLoads{Op::scratch_load_b32, Op::scratch_load_b64, Op::scratch_load_b96,
                              Op::scratch_load_b128};
  constexpr std::array kStores{Op::scratch_store_b32, Op::scratch_store_b64, Op::scratch_store_b96,
                               Op::scratch_store_b128};
  const std::span<const Op> by_width = store ? kStores : kLoads;
  const auto narrower = std::ranges::find(by_width, last.op);
  if (narrower >= by_width.end() - 1) return false;
  Operand& data = store ? last.use(2) : last.def();
  if (data.is_values() || data.reg + data.dwords != vgpr || data.reg.is_agpr() != vgpr.is_agpr() ||
      data.reg.code % isa::vector_alignment(2, fn.target) != 0 || last.use(1).reg != base.reg ||
      last.modifiers.offset + kSlotBytes * data.dwords != offset)
    return false;
  last.op = narrower[1];
  ++data.dwords;
  return true;
}

}  // namespace

void append_stack_access(mir::Function& fn, std::vector<Inst*>& out, bool store, isa::Reg vgpr,
                         const Operand& base, uint32_t offset, unsigned bytes) {
  if (!out.empty() && bytes == kSlotBytes && widen_access(fn, *out.back(), store, vgpr, base, offset)) return;
  const Operand data = Operand::physical(vgpr);
  const Operand resource = Operand::physical(mir::kScratchResource, mir::kResourceDwords);
  const Operand wave_offset = base.is_off() ? number(0) : base;
  Inst* access = nullptr;
  if (fn.target.has(Feature::architected_scratch)) {
    access = store ? fn.create(Op::scratch_store_b32, {}, {Operand(), base, data})
                   : fn.create(Op::scratch_load_b32, {data}, {Operand(), base});
  } else {
    access = store ? fn.create(Op::buffer_store_b32, {}, {Operand(), resource, wave_offset, data})
                   : fn.create(Op::buffer_load_b32, {data}, {Operand(), resource, wave_offset});
  }
  if (bytes < kSlotBytes) access->op = mir::narrow_access(access->info().format, store, bytes).plain;
  access->modifiers.offset = static_cast<int32_t>(offset);
  access->access = {.space = AddressSpace::scratch,
                    .align_log2 = static_cast<uint8_t>(std::countr_zero(bytes))};
  out.push_back(access);
}

SpillSlots::SpillSlots(mir::Function& fn) : fn_(fn), storage_(fn.storage) {
  vgpr_base_ = align_up(fn.scratch_bytes, kSlotBytes);
  sgpr_base_ = vgpr_base_ + kSlotBytes * (storage_.vgpr_slots - storage_.first_scratch_vgpr_slot);
  fn.scratch_bytes = sgpr_base_ + kSlotBytes * (storage_.sgpr_slots - storage_.first_scratch_sgpr_slot);
  const uint32_t limit = fn.target.processor->max_wave_scratch_bytes / fn.target.wave_size;
  if (fn.scratch_bytes > limit)
    fail("its frame takes {} bytes a lane with its spills, but the limit is {}", fn.scratch_bytes, limit);
  if (!storage_.lds_address.is_off()) {
    lds_base_ = align_up(fn.lds_bytes, kSlotBytes);
    fn.lds_bytes = lds_base_ + kSlotBytes * fn.max_group_size * storage_.first_scratch_vgpr_slot;
  }
}

/// The work-group has one dimension, so v0 holds nothing but the work-item's number in it.
void SpillSlots::prepare(std::vector<Inst*>& out) {
  out_ = &out;
  if (storage_.lds_address.is_off()) return;
  emit(Op::v_lshlrev_b32, {Operand::physical(storage_.lds_address)},
       {number(2), Operand::physical(isa::vgpr(0))});
}

void SpillSlots::access_scratch(bool store, const Operand& data, uint32_t offset, unsigned bytes) {
  Operand base = storage_.frame_base.is_off() ? Operand() : Operand::physical(storage_.frame_base);
  const uint32_t near = offset & mir::largest_scratch_offset(fn_.target);
  if (near != offset) {
    ++fn_.events[Event::far_slot_accesses];
    const Operand spare = Operand::physical(storage_.spare_sgpr);
    const Operand far = number((offset - near) * mir::stack_scale(fn_.target));
    if (base.is_off()) {
      emit(Op::s_mov_b32, {spare}, {far});
    } else {
      // The sum is even, so its lowest bit can carry SCC past the addition.
      emit(Op::s_addc_u32, {spare}, {base, far});
      emit(Op::s_bitcmp1_b32, {Operand::physical(isa::kScc)}, {spare, number(0)});
      emit(Op::s_bitset0_b32, {spare}, {number(0), spare});
    }
    base = spare;
  }
  const bool is_direct = data.reg.is_vgpr() || fn_.target.has(Feature::unified_register_file);
  const Operand vgpr = is_direct ? data : Operand::physical(storage_.spare_vgprs);
  if (store && !is_direct) access_agpr(false, vgpr, data.reg);
  append_stack_access(fn_, *out_, store, vgpr.reg, base, near, bytes);
  if (!store && !is_direct) access_agpr(true, vgpr, data.reg);
}

void SpillSlots::access_agpr(bool store, const Operand& vgpr, isa::Reg agpr) {
  if (store) {
    emit(Op::v_accvgpr_write_b32, {Operand::physical(agpr)}, {vgpr});
  } else {
    emit(Op::v_accvgpr_read_b32, {vgpr}, {Operand::physical(agpr)});
  }
}

void SpillSlots::access_lds(bool store, const Operand& data, uint32_t slot, mir::Part part) {
  const Operand address = Operand::physical(storage_.lds_address);
  Inst& access =
      store ? emit(Op::ds_store_b32, {}, {address, data}) : emit(Op::ds_load_b32, {data}, {address});
  if (!part.is_whole()) access.op = mir::narrow_access(isa::Format::ds, store, part.bytes).plain;
  access.modifiers.offset =
      static_cast<int32_t>(lds_base_ + slot * kSlotBytes * fn_.max_group_size + part.byte);
  access.access.space = AddressSpace::local;
}

/// Between a part of a VGPR slot and the lowest bytes of `data`.
void SpillSlots::access_memory(bool store, const Operand& data, uint32_t slot, mir::Part part) {
  if (slot < storage_.first_scratch_vgpr_slot) return access_lds(store, data, slot, part);
  access_scratch(store, data, vgpr_base_ + kSlotBytes * (slot - storage_.first_scratch_vgpr_slot) + part.byte,
                 part.bytes);
}

/// Between a part of a VGPR slot and a narrow value. What no D16 form reaches passes through the spare VGPR.
void SpillSlots::access_part(bool store, const Operand& value, uint32_t slot, mir::Part part) {
  const Operand spare = Operand::physical(storage_.spare_vgprs);
  const mir::Part own = part_of(fn_, value);
  if (is_in_agpr(slot)) {
    access_agpr(false, spare, storage_.slot_agprs + slot);
    if (store) {
      move_part(fn_, spare.reg, part, value, *out_);
      return access_agpr(true, spare, storage_.slot_agprs + slot);
    }
    Operand in_spare = spare;
    in_spare.byte = part.byte;
    return move_part(fn_, value.reg, own, in_spare, *out_);
  }
  // Scratch and LDS have the same D16 forms.
  const mir::NarrowAccess& forms = mir::narrow_access(isa::Format::ds, store, part.bytes);
  const bool is_direct = store ? own.byte == 0 || (own.byte == 2 && fn_.has(forms.high))
                               : own.bytes == 2 && mir::can_load_half(fn_, forms);
  if (store && !is_direct)
    emit(Op::v_lshrrev_b32, {spare}, {number(8 * own.byte), Operand::physical(value.reg)});
  access_memory(store, is_direct ? Operand::physical(value.reg) : spare, slot, part);
  if (is_direct) {
    Inst& access = *out_->back();
    const mir::NarrowAccess& its_forms = *mir::narrow_access(access.op);
    access.op = own.byte == 2 ? its_forms.high : store ? its_forms.plain : its_forms.low;
  } else if (!store) {
    move_part(fn_, value.reg, own, spare, *out_);
  }
}

void SpillSlots::access_lane(bool store, const Operand& sgpr, isa::Reg vgpr, uint32_t lane) {
  const Operand lanes = Operand::physical(vgpr);
  if (store) {
    emit(Op::v_writelane_b32, {lanes}, {sgpr, number(lane), lanes});
  } else {
    emit(Op::v_readlane_b32, {sgpr}, {lanes, number(lane)});
  }
}

/// The value goes through lane 0 of a VGPR and that lane's scratch. Meanwhile M0 keeps exec's low half, and
/// the SGPR itself, whose value is in the lane, keeps the high half.
void SpillSlots::access_scratch_from_sgpr(bool store, const Operand& sgpr, uint32_t offset) {
  const isa::Reg carrier = storage_.wave_vgprs.back();
  const Operand m0 = Operand::physical(isa::kM0);
  const Operand exec_low = Operand::physical(isa::kExec);
  const Operand exec_high = Operand::physical(isa::kExecHi);
  const bool wave64 = fn_.target.wave_size == 64;
  if (store) access_lane(true, sgpr, carrier, 0);
  emit(Op::s_mov_b32, {m0}, {exec_low});
  if (wave64) emit(Op::s_mov_b32, {sgpr}, {exec_high});
  emit(fn_.for_masks(Op::s_mov_b32, Op::s_mov_b64), {fn_.exec()}, {Operand::constant(1, fn_.exec().dwords)});
  access_scratch(store, Operand::physical(carrier), offset);
  emit(Op::s_mov_b32, {exec_low}, {m0});
  if (wave64) emit(Op::s_mov_b32, {exec_high}, {sgpr});
  if (wave64 || !store) access_lane(false, sgpr, carrier, 0);
}

void SpillSlots::lower(const Inst& inst, std::vector<Inst*>& out) {
  out_ = &out;
  const bool store = inst.pseudo == mir::Pseudo::spill;
  const Operand data = Operand::physical(inst.operands[0].reg);
  const auto slot = static_cast<uint32_t>(inst.modifiers.offset);
  const unsigned lanes = fn_.target.wave_size;
  Event kind{};
  if (!data.reg.is_scalar()) {
    kind = is_in_agpr(slot)                          ? Event::vgpr_spills_to_agprs
           : slot < storage_.first_scratch_vgpr_slot ? Event::vgpr_spills_to_lds
                                                     : Event::vgpr_spills_to_scratch;
    const mir::Part part(inst.modifiers.byte_sel, part_of(fn_, inst.operands[0]).bytes);
    if (!part.is_whole()) {
      access_part(store, inst.operands[0], slot, part);
      if (store) ++fn_.events[part.bytes == 1 ? Event::spilled_bytes : Event::spilled_halves];
    } else if (is_in_agpr(slot)) {
      access_agpr(store, data, storage_.slot_agprs + slot);
    } else {
      access_memory(store, data, slot, part);
    }
  } else if (slot < storage_.first_scratch_sgpr_slot) {
    kind = Event::sgpr_spills_to_lanes;
    access_lane(store, data, storage_.wave_vgprs[storage_.first_lane_vgpr + slot / lanes], slot % lanes);
  } else {
    kind = Event::sgpr_spills_to_scratch;
    access_scratch_from_sgpr(store, data,
                             sgpr_base_ + kSlotBytes * (slot - storage_.first_scratch_sgpr_slot));
  }
  if (store) ++fn_.events[kind];
}

}  // namespace lanewise::codegen
