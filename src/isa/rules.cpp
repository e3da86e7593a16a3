#include "isa/rules.h"

#include <algorithm>

#include "isa/layout.h"
#include "target/extension.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

using enum Generation;

bool has_form(Op op, Form form, Target target) {
  const InstInfo& row = info(op, target);
  if (row.opcode == kAbsent) return false;
  if (form == Form::sdwa) return row.traits.has(Trait::takes_sdwa);
  if (is_promoted(form) && (!is_vector_alu(row.format) || row.traits.has(Trait::short_only))) return false;
  if (!is_dpp(form)) return true;
  if (!row.traits.has(Trait::dpp)) return false;
  if (is_promoted(form)) return target.has(Feature::vop3_dpp);
  return is_dpp8(form) ? target.in_range(gfx10, gfx12) : target.has(Feature::dpp);
}

Accepts accepts_in_form(Op op, unsigned use, Form form, Target target) {
  const InstInfo& row = info(op, target);
  const Accepts accepts = row.uses[use].accepts;
  if (!is_vector_alu(row.format) || row.uses[use].type == DataType::lane_mask) return accepts;
  if (form == Form::sdwa)
    return target.has(Feature::sdwa_scalar_operands) ? accepts.without(Accept::literal) : Accept::vgpr;
  if (is_short(row, form) && use == 1 && accepts.has(Accept::vgpr)) return Accept::vgpr;
  if (is_dpp(form)) {
    const bool has_scalar_src1 =
        target.processor->extensions.has(Extension::rdna3_5) && !row.traits.has(Trait::mixed_precision);
    return use == 0 || (use == 1 && !has_scalar_src1) ? Accept::vgpr : accepts.without(Accept::literal);
  }
  return is_short(row, form) || target.has(Feature::vop3_literal) ? accepts
                                                                  : accepts.without(Accept::literal);
}

unsigned constant_bus_limit(Op op, Target target) {
  return info(op).traits.has(Trait::one_scalar_read) ? 1 : target.processor->constant_bus_reads;
}

unsigned image_address_fields(Op op, Target target) {
  if (!target.has(Feature::scattered_image_addresses)) return 1;
  return kMaxUses - kFirstImageAddress - (target.generation() == gfx12 && is_sampled(info(op)));
}

const DppControls* find_dpp_controls(int control, Target target) {
  const auto* found = std::ranges::find_if(
      kDppControls, [&](const DppControls& run) { return control >= run.first && control <= run.last; });
  if (found == kDppControls.end()) return nullptr;
  bool exists = true;
  if (found->name.starts_with("wave") || found->name == "row_bcast")
    exists = target.has(Feature::dpp_broadcasts);
  if (found->base == model::kDppRowXor) exists = target.has(Feature::dpp_row_xor);
  if (found->base == model::kDppRowShare)
    exists = target.in_range(gfx10, gfx12) || target.processor->extensions.has(Extension::cdna2);
  return exists ? found : nullptr;
}

void ConstantBus::add(const Inst& inst, Target target) {
  const InstInfo& row = info(inst.op, target);
  if (row.traits.has(Trait::reads_vcc)) add(kVcc, 2);
  if (row.traits.has(Trait::reads_m0)) add(kM0, 1);
  for (unsigned index = 0; index < row.use_count; ++index) {
    const Reg reg = inst.uses[index].reg;
    if (reg.code >= Reg::kFirstVgpr || reg.is_inline_constant() || reg == kNull) continue;
    // Before gfx10, M0 as v_writelane's lane number does not use the constant bus.
    if (inst.op == Op::v_writelane_b32 && index == 1 && reg == kM0 && target.in_range(gfx7, gfx9)) continue;
    const bool is_implied = row.uses[index].type == DataType::lane_mask && is_short(row, inst.form);
    add(reg, is_implied || is_read_only_register(reg) ? 2 : use_dwords(inst, index, target));
  }
}

void ConstantBus::add(Reg reg, unsigned dwords) {
  const uint16_t key = reg.code | dwords << 8;
  for (unsigned index = 0; index < count_; ++index) {
    if (keys_[index] == key) return;
  }
  keys_[count_++] = key;
}

}  // namespace lanewise::isa
