#include "codegen/select/structurize/destinations.h"

#include <algorithm>

namespace lanewise::codegen {

using isa::Op;
using mir::Operand;

void access_table(mir::Builder& builder, mir::Pseudo access, uint32_t table, const Operand& result,
                  std::initializer_list<Operand> uses) {
  mir::Function& fn = builder.function();
  std::array defs{result, builder.new_lane_mask()};
  defs[1].early_clobber = true;
  builder.append(fn.create(access, std::span(defs).last(result.is_off() ? 1 : 2), uses)).modifiers.offset =
      static_cast<int32_t>(table);
  fn.storage.lane_tables = std::max(fn.storage.lane_tables, table + 1);
}

Operand DestinationTable::all_lanes() const {
  return Operand::constant(UINT64_MAX, builder_.function().target.lane_mask_dwords());
}

void DestinationTable::open() {
  for (const ir::Inst& inst : source_.insts) {
    if (inst.payload.is<ir::LaneTable>())
      table_ = std::max<uint32_t>(table_, inst.payload.number<ir::LaneTable>() + 1);
  }
  set(all_lanes(), 0);
}

void DestinationTable::set(const Operand& lanes, uint32_t position) {
  access_table(builder_, mir::Pseudo::fill_table, table_, {}, {lanes, Operand::constant(position)});
}

void DestinationTable::gather(uint32_t position) {
  mir::Function& fn = builder_.function();
  const Op move = builder_.for_masks(Op::s_mov_b32, Op::s_mov_b64);
  const Operand wanted = builder_.copy(mir::Bank::sgpr, Operand::constant(position));
  builder_.emit(move, {fn.exec()}, {all_lanes()});
  // An ordinary VGPR would not do, as waiting lanes keep their own values in those.
  const Operand destinations = fn.new_values(mir::Bank::wave_vgpr);
  access_table(builder_, mir::Pseudo::table_value, table_, destinations, {});
  builder_.emit(move, {fn.exec()}, {builder_.op(Op::v_cmp_eq_u32, {wanted, destinations})});
}

}  // namespace lanewise::codegen
