#include <algorithm>
#include <bit>

#include "isa/legality.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace {

using enum Generation;

Violation scalar_memory_violation(const Inst& inst, const InstInfo& row, Target target) {
  const bool stores = row.traits.has(Trait::stores);
  if (stores ? inst.uses[2].reg > kNull : row.def_count != 0 && inst.defs[0].reg > kNull)
    return {"cannot be M0 or exec", stores ? Field::use2 : Field::def0};
  if (inst.uses[0].reg == kNull) return {"cannot be null", Field::use0};
  if (row.use_count != 0 && inst.uses[1].reg != kNull && inst.modifiers.offset != 0 &&
      !target.has(Feature::scalar_load_both_offsets)) {
    return {"cannot go with an offset register", Field::offset};
  }
  return {};
}

Violation address_violation(const Inst& inst, const InstInfo& row, Target target) {
  const Reg base = inst.uses[1].reg;
  // In this field, their codes mean that there is no scalar address.
  if (base == kNull || base == kExec || base == kExecHi) return {"cannot be null or exec", Field::use1};
  if (row.format != Format::scratch || target.has(Feature::architected_scratch)) return {};
  const unsigned addresses = !base.is_off() + !inst.uses[0].reg.is_off();
  if (addresses == 2) return {"cannot go with a vector address", Field::use1};
  return addresses == 0 && target.generation() == gfx9 ? Violation{"is missing", Field::use0} : Violation{};
}

Violation wave_sync_violation(const Inst& inst, Target target) {
  if (!inst.modifiers.gds) return {"is missing", Field::gds};
  // The operand is aligned as a pair would be.
  const bool is_aligned =
      info(inst.op).use_count == 0 || inst.uses[0].reg.code % vector_alignment(2, target) == 0;
  return is_aligned ? Violation{} : Violation{"must be even", Field::use0};
}

Violation buffer_violation(const Inst& inst, const InstInfo& row) {
  if (row.use_count == 0) return {};
  const Modifiers& modifiers = inst.modifiers;
  const bool is_indexed = modifiers.offen || modifiers.idxen;
  if (modifiers.addr64 && is_indexed) return {"cannot go with offen or idxen", Field::addr64};
  if (inst.uses[0].reg.is_off() == (is_indexed || modifiers.addr64))
    return {"does not match offen and idxen", Field::use0};
  if (row.traits.has(Trait::takes_lds) && inst.defs[0].reg.is_off() != modifiers.lds)
    return {"does not match lds", Field::def0};
  return {};
}

Violation image_violation(const Inst& inst, const InstInfo& row, Target target) {
  const unsigned dmask = inst.modifiers.dmask;
  if (row.traits.has(Trait::gathers) && !std::has_single_bit(dmask))
    return {"must name one channel", Field::dmask};
  if (is_atomic(row)) {
    const bool fits = dmask == 3 || dmask == (inst.op == Op::image_atomic_cmpswap ? 15 : 1);
    if (!fits) return {"does not fit the atomic", Field::dmask};
  }
  if (inst.op == Op::image_msaa_load && inst.modifiers.dim < ImageDim::d2_msaa) {
    return {"must be multisampled", Field::dim};
  }
  const bool is_filtered =
      !inst.uses[1].reg.is_off() || row.address_parts.has_all({AddressPart::coordinates, AddressPart::level});
  if (is_filtered && inst.modifiers.dim >= ImageDim::d2_msaa)
    return {"cannot be multisampled with a sampler or a level", Field::dim};
  if (row.traits.has(Trait::gathers) && inst.modifiers.d16 && inst.modifiers.tfe)
    return {"does not apply to a d16 gather", Field::tfe};
  const bool is_separate = !inst.uses[kFirstImageAddress + 1].reg.is_off();
  const unsigned dwords = image_address_dwords(inst);
  const unsigned fields = image_address_fields(inst.op, target);
  if (is_separate && dwords > fields && !target.has(Feature::partly_scattered_addresses))
    return {"must be part of one tuple", Field::use4};
  if (inst.modifiers.a16 && row.address_parts.has(AddressPart::gradients) && target.generation() == gfx9) {
    return {"is not supported with gradients", Field::a16};
  }
  const unsigned end = kFirstImageAddress + (is_separate ? std::min(dwords, fields) : 1);
  for (unsigned index = kFirstImageAddress; index < kMaxUses; ++index) {
    if (inst.uses[index].reg.is_off() == (index < end)) {
      return {"does not match the size of the address", Field::use0 + index};
    }
  }
  return {};
}

/// One bit says whether the data is in VGPRs or AGPRs, for every data operand at once.
Violation data_file_violation(const Inst& inst, const InstInfo& row) {
  Reg data = inst.defs[0].reg;
  for (unsigned index = 0; index < row.use_count; ++index) {
    if (!row.uses[index].accepts.has(Accept::agpr)) continue;
    const Reg reg = inst.uses[index].reg;
    if (!data.is_off() && data.is_agpr() != reg.is_agpr())
      return {"must be in the same register file as the other data", Field::use0 + index};
    data = reg;
  }
  return {};
}

Violation cache_policy_violation(const Inst& inst, const InstInfo& row) {
  constexpr unsigned kCascade = 4;
  constexpr unsigned kReservedLoadHint = 7;
  const Modifiers& modifiers = inst.modifiers;
  if (!is_atomic(row)) {
    return modifiers.th == kReservedLoadHint && !row.traits.has(Trait::stores)
               ? Violation{"is out of range", Field::th}
               : Violation{};
  }
  const bool has_result = !inst.defs[0].reg.is_off();
  if (says_result(modifiers) && !has_result)
    return {"does not apply", modifiers.glc ? Field::glc : Field::th};
  if (modifiers.th >= kCascade && (has_result || modifiers.scope < CacheScope::device))
    return {"cannot cascade this atomic", Field::th};
  return {};
}

}  // namespace

Violation memory_violation(const Inst& inst, const InstInfo& row, Target target) {
  if (const Violation violation = data_file_violation(inst, row)) return violation;
  if (const Violation violation = cache_policy_violation(inst, row)) return violation;
  switch (row.format) {
    case Format::smem: return scalar_memory_violation(inst, row, target);
    case Format::ds: return is_wave_sync(row) ? wave_sync_violation(inst, target) : Violation{};
    case Format::global:
    case Format::scratch: return address_violation(inst, row, target);
    case Format::mubuf:
    case Format::mtbuf: return buffer_violation(inst, row);
    case Format::mimg: return image_violation(inst, row, target);
    default: return {};
  }
}

}  // namespace lanewise::isa
