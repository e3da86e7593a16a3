#include "codegen/finish/inst_queries.h"

namespace lanewise::codegen {

using isa::Op;
using isa::Trait;
using mir::RegisterRange;

bool reads(const mir::Inst& inst, Target target, RegisterRange registers) {
  bool found = false;
  mir::for_each_read(inst, target, [&](RegisterRange range) { found |= range.overlaps(registers); });
  return found;
}

bool writes(const mir::Inst& inst, Target target, RegisterRange registers) {
  bool found = false;
  mir::for_each_write(inst, target, [&](RegisterRange range) { found |= range.overlaps(registers); });
  return found;
}

bool reads_as_a_or_b(const mir::Inst& product, RegisterRange registers) {
  const unsigned sum = accumulator_index(product);
  for (unsigned index = 0; index < product.info().use_count; ++index) {
    if (index != sum && mir::registers_of(product.use(index)).overlaps(registers)) return true;
  }
  return false;
}

bool is_permlane(const mir::Inst& inst) {
  return inst.has(Trait::lane_controls) || inst.is(Op::v_permlane64_b32);
}

bool shifts_result(const mir::Inst& inst) {
  if (inst.form == isa::Form::sdwa) return inst.modifiers.dst_sel != isa::Select::dword;
  if (inst.def().hi || inst.info().traits.has_any({Trait::writes_high_half, Trait::raw_op_sel})) return true;
  // AMD's guides do not say whether packed results count. llc takes the first op_sel_hi bit for the
  // destination's op_sel, and so waits after most of them. We do the same.
  return inst.modifiers.byte_sel != 0 || (inst.use_count != 0 && inst.use(0).hi_for_hi);
}

SharedMemories memories_of(const mir::Inst& inst) {
  if (inst.is_pseudo()) {
    const AddressSpace space = inst.access.space;
    return {.global = space != AddressSpace::local,
            .local = space == AddressSpace::local || space == AddressSpace::flat};
  }
  const isa::InstInfo& row = inst.info();
  const bool is_scratch = row.format == isa::Format::scratch || inst.access.space == AddressSpace::scratch;
  // Without global instructions, flat ones stand for them.
  const bool may_be_local = row.unit == isa::Unit::flat && inst.access.space != AddressSpace::global &&
                            inst.access.space != AddressSpace::constant;
  return {.global = row.unit != isa::Unit::lds && !is_scratch,
          .local = row.unit == isa::Unit::lds || may_be_local};
}

}  // namespace lanewise::codegen
