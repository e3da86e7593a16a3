#include "codegen/lower/lane_tables.h"

namespace lanewise::codegen {

using isa::Op;
using mir::Operand;

void lower_table_access(mir::Function& fn, const mir::Inst& access, std::vector<mir::Inst*>& out) {
  const mir::Storage& storage = fn.storage;
  const auto register_of = [&](uint64_t table) {
    return Operand::physical(storage.wave_vgprs[storage.first_lane_vgpr - storage.lane_tables + table]);
  };
  const auto emit = [&](Op op, const Operand& def, std::initializer_list<Operand> uses) {
    out.push_back(fn.create(op, {def}, uses));
  };
  const Operand table = register_of(access.modifiers.offset);
  if (access.pseudo == mir::Pseudo::table_value) return emit(Op::v_mov_b32, access.def(), {table});
  if (access.pseudo == mir::Pseudo::table_lane)
    return emit(Op::v_readlane_b32, access.def(), {table, access.use(0)});
  if (access.pseudo == mir::Pseudo::set_table_lane) {
    Operand lane = access.use(1);
    // M0 does not count on the constant bus here.
    if (fn.target.processor->constant_bus_reads == 1) {
      lane = Operand::physical(isa::kM0);
      emit(Op::s_mov_b32, lane, {access.use(1)});
    }
    return emit(Op::v_writelane_b32, table, {access.use(0), lane, table});
  }
  const Op move_mask = fn.for_masks(Op::s_mov_b32, Op::s_mov_b64);
  const Operand saved = Operand::physical(access.def().reg, access.def().dwords);
  emit(move_mask, saved, {fn.exec()});
  emit(move_mask, fn.exec(), {access.use(0)});
  emit(Op::v_mov_b32, table,
       {access.pseudo == mir::Pseudo::copy_table ? register_of(access.use(1).bits()) : access.use(1)});
  emit(move_mask, fn.exec(), {saved});
}

}  // namespace lanewise::codegen
