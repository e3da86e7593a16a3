// The lowering of accesses to lane tables, in VGPRs or in scratch.

#include "codegen/lower/spill_slots.h"
#include "mir/builder.h"

namespace lanewise::codegen {

using isa::Op;
using mir::Operand;
using mir::Pseudo;

void SpillSlots::move_scratch_table(bool store, uint32_t table, const Operand& carrier,
                                    const Operand& saved) {
  if (table < storage_.first_scratch_table) return;
  const Op move_mask = fn_.for_masks(Op::s_mov_b32, Op::s_mov_b64);
  emit(move_mask, {saved}, {fn_.exec()});
  emit(move_mask, {fn_.exec()}, {Operand::constant(UINT64_MAX, saved.dwords)});
  access_scratch(store, carrier, storage_.table_base + 4 * (table - storage_.first_scratch_table));
  emit(move_mask, {fn_.exec()}, {saved});
}

void SpillSlots::lower_table_access(const mir::Inst& access, std::vector<mir::Inst*>& out) {
  out_ = &out;
  const Operand saved = Operand::physical(access.defs().back().reg, access.defs().back().dwords);
  const auto fetch = [&](uint32_t table, unsigned carrier) {
    const uint32_t place =
        table < storage_.first_scratch_table ? table : storage_.first_scratch_table + carrier;
    const Operand vgpr =
        Operand::physical(storage_.wave_vgprs[storage_.first_lane_vgpr - storage_.table_vgprs() + place]);
    move_scratch_table(false, table, vgpr, saved);
    return vgpr;
  };
  const Operand table = fetch(access.modifiers.offset, 0);
  if (access.pseudo == Pseudo::table_value) {
    emit(Op::v_mov_b32, {access.def()}, {table});
    return;
  }
  if (access.pseudo == Pseudo::table_lane) {
    emit(Op::v_readlane_b32, {access.def()}, {table, access.use(0)});
    return;
  }
  if (access.pseudo == Pseudo::set_table_lane) {
    // M0 does not count on the constant bus here.
    const bool needs_m0 = fn_.target.processor->constant_bus_reads == 1;
    const Operand lane = needs_m0 ? Operand::physical(isa::kM0) : access.use(1);
    if (needs_m0) emit(Op::s_mov_b32, {lane}, {access.use(1)});
    emit(Op::v_writelane_b32, {table}, {access.use(0), lane, table});
  } else {
    const Operand source =
        access.pseudo == Pseudo::copy_table ? fetch(access.use(1).bits(), 1) : access.use(1);
    const Op move_mask = fn_.for_masks(Op::s_mov_b32, Op::s_mov_b64);
    const bool changes_exec = !mir::same_source(access.use(0), fn_.exec());
    if (changes_exec) {
      emit(move_mask, {saved}, {fn_.exec()});
      emit(move_mask, {fn_.exec()}, {access.use(0)});
    }
    emit(Op::v_mov_b32, {table}, {source});
    if (changes_exec) emit(move_mask, {fn_.exec()}, {saved});
  }
  move_scratch_table(true, access.modifiers.offset, table, saved);
}

}  // namespace lanewise::codegen
