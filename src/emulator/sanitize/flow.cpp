#include "emulator/sanitize/flow.h"

#include "emulator/semantics.h"

namespace lanewise::emulator::sanitize {
namespace {

using isa::Format;
using isa::Trait;
using Shape = Flow::Shape;

bool contains_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [=](std::string_view part) { return name.find(part) != name.npos; });
}

void add_read(Flow& flow, Slots slots) {
  (slots.are_vector() ? flow.vector_reads : flow.scalar_reads).add(slots);
}

void add_read(Flow& flow, isa::Reg reg, unsigned dwords) {
  if (reg == isa::kScc) flow.scalar_reads.add(Slots::of(kSccSlot));
  if (is_vector(reg) || (reg.is_scalar() && reg != isa::kNull)) add_read(flow, Slots::of(reg, dwords));
}

void add_write(Flow& flow, isa::Reg reg, unsigned dwords) {
  if (reg == isa::kNull) return;
  (is_vector(reg) ? flow.vector_writes : flow.scalar_writes).add(Slots::of(reg, dwords));
  flow.results.add(Slots::of(reg, dwords));
}

/// Which half of a vector register a source is, if it is only one.
std::optional<bool> half_read(const isa::Inst& inst, const isa::InstInfo& row, unsigned index) {
  const isa::Operand& use = inst.uses[index];
  if (inst.form == isa::Form::sdwa && index < 2) {
    using enum isa::Select;
    const isa::Select part = index == 0 ? inst.modifiers.src0_sel : inst.modifiers.src1_sel;
    if (part != dword) return part == byte2 || part == byte3 || part == word1;
  }
  if (row.traits.has(Trait::mixed_precision)) return use.hi_for_hi ? std::optional(use.hi) : std::nullopt;
  const bool is_accumulator = row.traits.has(Trait::last_use_is_def) && index + 1 == row.use_count;
  if (isa::is_16_bit(row.uses[index].type)) return is_accumulator ? inst.defs[row.def_count - 1].hi : use.hi;
  if (row.name.starts_with("v_pk_") && row.format == Format::vop3p && use.hi == use.hi_for_hi) return use.hi;
  return std::nullopt;
}

void add_sources(Flow& flow, const isa::Inst& inst, Target target) {
  const isa::InstInfo& row = isa::info(inst.op, target);
  for (unsigned index = 0; index < row.use_count; ++index) {
    const isa::Operand& use = inst.uses[index];
    const unsigned dwords = isa::use_dwords(inst, index, target);
    const bool is_register = is_vector(use.reg) || use.reg.is_scalar();
    const std::optional<bool> half = half_read(inst, row, index);
    if (is_register && dwords == 2 && row.name.starts_with("v_pk_")) {
      // A move takes one dword from each source.
      if (row.name == "v_pk_mov_b32" || use.hi == use.hi_for_hi) {
        add_read(flow, use.reg + use.hi, 1);
        continue;
      }
    }
    if (half && dwords == 1 && is_vector(use.reg)) {
      add_read(flow, Slots::half_of(use.reg, *half));
    } else {
      add_read(flow, use.reg, dwords);
    }
  }
  if (row.traits.has(Trait::reads_scc)) add_read(flow, isa::kScc, 1);
  if (row.traits.has(Trait::reads_vcc)) add_read(flow, isa::kVcc, target.lane_mask_dwords());
}

void add_results(Flow& flow, const isa::Inst& inst, Target target) {
  const isa::InstInfo& row = isa::info(inst.op, target);
  for (unsigned index = 0; index < row.def_count; ++index)
    add_write(flow, inst.defs[index].reg, isa::def_dwords(inst, index, target));
  if (row.traits.has(Trait::writes_scc)) add_write(flow, kSccSlot, 1);
  if (row.traits.has(Trait::writes_m0)) add_write(flow, isa::kM0, 1);
  if (row.traits.has(Trait::writes_exec)) add_write(flow, isa::kExec, target.lane_mask_dwords());
}

void describe_access(Flow& flow, const isa::Inst& inst, Target target) {
  const isa::InstInfo& row = isa::info(inst.op, target);
  flow.shape = Shape::accesses;
  flow.transfer = parse_transfer(row.name).value_or(Transfer{});
  flow.transfer.to_lds = isa::loads_to_lds(inst.op, inst.modifiers);
  flow.is_texel = row.format == Format::mimg || flow.transfer.components != 0;
  const bool is_buffer = row.format == Format::mubuf || row.format == Format::mtbuf;
  const unsigned data = row.format == Format::ds ? 1 : is_buffer ? 3 : 2;
  // The data of a scalar store is checked as its address is.
  const bool is_scalar = row.format == Format::smem;
  if (row.traits.has(Trait::stores) && !is_scalar) flow.data[0] = inst.uses[data].reg;
  if (row.format == Format::ds) flow.data[1] = inst.uses[2].reg;
  for (unsigned index = 0; index < row.use_count; ++index) {
    const bool is_address =
        row.format == Format::ds ? index == 0 && !flow.transfer.adds_lane : index != data || is_scalar;
    // The upper half of the last 16-bit coordinate may be unused.
    const bool has_halves = inst.modifiers.a16 && index >= isa::kFirstImageAddress;
    if (is_address && !has_halves) add_read(flow, inst.uses[index].reg, isa::use_dwords(inst, index, target));
  }
  if (flow.transfer.to_lds || (row.format == Format::ds && flow.transfer.adds_lane))
    add_read(flow, isa::kM0, 1);
  add_results(flow, inst, target);
  // With SRAM ECC a load does not keep the other half.
  if (flow.transfer.d16 && !flow.is_texel && !flow.vector_writes.empty() && !target.may_correct_sram()) {
    flow.vector_writes = {};
    flow.vector_writes.add(Slots::half_of(inst.defs[0].reg, flow.transfer.high));
  }
}

void describe_computation(Flow& flow, const isa::Inst& inst, Target target) {
  const isa::InstInfo& row = isa::info(inst.op, target);
  const std::string_view name = row.name;
  add_sources(flow, inst, target);
  add_results(flow, inst, target);
  flow.is_dpp = isa::is_dpp(inst.form);
  flow.crosses_lanes = flow.is_dpp || row.traits.has(Trait::cross_lane);
  flow.writes_inactive_lanes = contains_any(name, {"mfma", "wmma", "smfmac", "swmmac"});
  flow.reads_inactive_lanes = flow.writes_inactive_lanes || inst.modifiers.fetch_inactive ||
                              contains_any(name, {"permlane64", "bpermute_fi"});
  flow.moves_bits &= contains_any(name, {"_b16", "_b32", "_b64", "bfe", "ashr", "sext"});
  // Only a result of one register can be part of it, but for the 16-bit sums of gfx11's WMMA.
  flow.is_probed = flow.issue.paired.has_value() ||
                   (isa::def_dwords(inst, 0, target) > 1 && !contains_any(name, {"wmma_f16", "wmma_bf16"}));
  flow.is_float_arithmetic =
      !flow.issue.paired && !flow.is_dpp && inst.form != isa::Form::sdwa && name.ends_with("_f32") &&
      contains_any(name, {"v_add_", "v_sub_", "v_mul_f", "v_fma_f", "v_fmac_f", "v_exp_", "v_rcp_"});
  flow.compares = name.find("_cmp") != name.npos;
  flow.may_skip_lanes = name.starts_with("v_permlane");
}

}  // namespace

void SlotList::add(Slots slots) {
  if (slots.count == 0) return;
  if (size_ != 0 && slots_[size_ - 1].first + slots_[size_ - 1].count == slots.first) {
    slots_[size_ - 1].count += slots.count;
  } else {
    slots_.at(size_++) = slots;
  }
}

Flow flow_of(const isa::Issue& issue, Target target) {
  Flow flow{.moves_bits = true, .issue = issue};
  const isa::Inst& inst = issue.inst;
  const isa::InstInfo& row = isa::info(inst.op, target);
  const std::string_view name = row.name;
  if (row.traits.has_any({Trait::loads, Trait::stores}) || row.format == Format::mimg) {
    describe_access(flow, inst, target);
  } else if (name.starts_with("s_cbranch_vcc")) {
    flow.shape = Shape::branches_on_vcc;
  } else if (name == "s_set_gpr_idx_on" || name == "s_set_gpr_idx_idx") {
    flow.shape = Shape::sets_index;
  } else if (name == "s_set_gpr_idx_mode") {
    flow.shape = Shape::controls;  // It leaves the index as it is.
  } else if (row.traits.has(Trait::side_effects) || row.format == Format::sopp) {
    flow.shape = Shape::controls;
    if (contains_any(name, {"branch", "pc_b64"})) add_sources(flow, inst, target);
    add_results(flow, inst, target);
  } else if (name == "v_readlane_b32" || name == "v_readfirstlane_b32" || name == "v_writelane_b32") {
    flow.shape = name == "v_writelane_b32" ? Shape::writes_lane : Shape::reads_lane;
    add_read(flow, inst.uses[1].reg, 1);
  } else {
    describe_computation(flow, inst, target);
    if (issue.paired) describe_computation(flow, *issue.paired, target);
  }
  return flow;
}

isa::Issue with_index(isa::Issue issue, u32 m0) {
  isa::Inst& inst = issue.inst;
  const isa::InstInfo& row = isa::info(inst.op);
  if (row.traits.has(Trait::indexed)) {
    const bool has_two = row.name.find("sd_2") != row.name.npos;
    if (!contains_any(row.name, {"reld_"}))
      inst.uses[0].reg = indexed(inst.uses[0].reg, has_two ? m0 & 1023 : m0);
    if (!contains_any(row.name, {"rels_"}))
      inst.defs[0].reg = indexed(inst.defs[0].reg, has_two ? m0 >> 16 & 1023 : m0);
  } else if (isa::is_vector_alu(row.format)) {
    index_operands(inst, m0);
  }
  return issue;
}

}  // namespace lanewise::emulator::sanitize
