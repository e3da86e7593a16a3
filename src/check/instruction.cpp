#include "check/instruction.h"

#include <algorithm>

#include "support/format.h"

namespace lanewise::check {
namespace {

using enum Property;

struct NameRule {
  std::string_view pattern;  ///< Part of a mnemonic, in which ^ and $ stand for its ends.
  Properties properties;
};

constexpr auto kNameRules = std::to_array<NameRule>({
    {"_saveexec_", writes_exec},
    {"_wrexec_", writes_exec},
    {"^v_cmpx_", writes_exec},
    {"^v_cndmask_", reads_mask},
    {"_co_ci_", reads_mask},
    {"^v_div_fmas_", reads_vcc},
    {"^s_cbranch_vcc", reads_vcc},
    {"_movrel", reads_m0},
    {"^ds_load_addtid", reads_m0},
    {"^ds_store_addtid", reads_m0},
    {"_load_lds_", {fills_lds, reads_m0}},
    {"^s_set_gpr_idx_on", writes_m0},
    {"^s_set_gpr_idx_idx", writes_m0},
    {"^s_set_gpr_idx_mode", writes_m0},
    {"^s_setreg_", sets_hardware_register},
    {"^s_sendmsg_rtn_", returns_message},
    {"^s_get_barrier_state", returns_message},
    {"^s_barrier_signal_isfirst", returns_message},
    {"^s_barrier$", barrier},
    {"^s_barrier_signal", barrier},
    {"^s_wait", waits},
    {"^v_exp_", transcendental},
    {"^v_log_", transcendental},
    {"^v_rcp_", transcendental},
    {"^v_rsq_", transcendental},
    {"^v_sqrt_", transcendental},
    {"^v_sin_", transcendental},
    {"^v_cos_", transcendental},
    {"^v_wmma_", matrix},
    {"^v_swmmac_", matrix},
    {"^v_mfma_", matrix},
    {"^v_smfmac_", matrix},
    {"^v_dot", dot},
    {"^v_pk_add_f32", packed_f32},
    {"^v_pk_mul_f32", packed_f32},
    {"^v_pk_fma_f32", packed_f32},
    {"^v_cvt_scalef32_pk_fp4_", partial_result},
    {"^v_cvt_scalef32_sr_pk_fp4_", partial_result},
    {"^v_readfirstlane_", reads_lane},
    {"^v_readlane_", {reads_lane, selects_lane}},
    {"^v_writelane_", selects_lane},
    {"^v_lshlrev_b64", wide_shift},
    {"^v_lshrrev_b64", wide_shift},
    {"^v_ashrrev_i64", wide_shift},
    {"^v_lshlrev_", reversed_shift},
    {"^v_lshrrev_", reversed_shift},
    {"^v_ashrrev_", reversed_shift},
    {"^v_subrev_nc_", reversed_subtraction},
    {"^v_subrev_co_", reversed_subtraction},
    {"_pk_fp8_", makes_8_bit_floats},
    {"_pk_bf8_", makes_8_bit_floats},
    {"_sr_fp8_", makes_8_bit_floats},
    {"_sr_bf8_", makes_8_bit_floats},
    {"^v_permlane", permutes_lanes},
    {"^v_mad_u64_u32", wide_multiply},
    {"^v_mad_i64_i32", wide_multiply},
    {"^image_sample", sampler},
    {"^image_gather4", sampler},
    {"^image_get_lod", sampler},
    {"^image_msaa_load", sampler},
    {"_atomic_", atomic},
    {"^ds_swizzle_", no_access},
    {"permute_b32$", no_access},
    {"^ds_bpermute_fi_", no_access},
    {"^ds_nop", no_access},
    {"_inv$", {no_access, invalidates}},
    {"_invl2$", {no_access, invalidates}},
    {"_wbinv", {no_access, invalidates}},
    {"^buffer_wbl2", {no_access, writes_back}},
    {"^global_wb", {no_access, writes_back}},
    {"_d16_hi", high_half},
    {"_d16$", low_half},
    {"_d16_u8$", low_half},
    {"_d16_i8$", low_half},
    {"_d16_b16$", low_half},
    {"_d16_format_x$", low_half},
    {"_store_b8$", low_half},
    {"_store_b16$", low_half},
});

Properties format_properties(isa::Format format) {
  using enum isa::Format;
  switch (format) {
    case sop1:
    case sop2:
    case sopc:
    case sopk: return scalar_alu;
    case sopp: return {};
    case smem: return scalar_memory;
    case ds: return lds;
    case flat: return {lds, vector_memory};
    case isa::Format::scratch: return {vector_memory, Property::scratch};
    case global:
    case mubuf:
    case mtbuf:
    case mimg: return vector_memory;
    case vop1:
    case vop2:
    case vopc:
    case vop3:
    case vop3p: break;
  }
  return vector_alu;
}

Registers registers_at(isa::Reg reg, unsigned dwords) {
  const bool holds_state = reg.is_vgpr() || reg.is_agpr() || (reg.is_scalar() && reg != isa::kNull);
  return holds_state ? Registers{reg.code, static_cast<uint8_t>(dwords)} : Registers{};
}

/// Whether SDWA, op_sel or byte_sel puts the result anywhere but in the register's low bits.
bool shifts_result(const isa::Inst& inst) {
  constexpr uint8_t kResultSelectBit = 8, kResultByteBit = 4;
  const isa::Modifiers& bits = inst.modifiers;
  if (inst.form == isa::Form::sdwa) return bits.dst_sel != isa::Select::dword;
  const bool takes_byte = isa::info(inst.op).name.find("_sr_") != std::string_view::npos;
  return inst.defs[0].hi || (bits.op_sel & kResultSelectBit) != 0 ||
         (takes_byte && (bits.byte_sel != 0 || (bits.op_sel & kResultByteBit) != 0));
}

/// Finds an MFMA's unit and passes. It takes a pass for every two rows of its result. From CDNA3 on, the XDL
/// unit takes half as many, except for products of several blocks and for f8f6f4 with an 8-bit operand.
void describe_mfma(Instruction& instruction, Target target) {
  constexpr uint8_t kFirstNarrowFormat = 2;  // In cbsz and blgp, fp8 and bf8 come first.
  const isa::Inst& inst = instruction.code.inst;
  const std::string_view name = isa::info(inst.op).name;
  const MatrixCoreRules core = matrix_core_rules(slowest_matrix_core(target));
  const auto names = [name](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (names("_scale_")) instruction.last_source = use_registers(inst, 2, target);
  const unsigned rows = names("_4x4x") ? 4 : names("_16x16x") ? 16 : 32;
  if (name.ends_with("_f64")) {
    instruction.unit = MatrixUnit::f64;
    instruction.passes = rows == 4 || core.slow_f64 ? rows : rows / 2;
    return;
  }
  instruction.unit = core.has_f32_unit && name.ends_with("_f32") ? MatrixUnit::f32 : MatrixUnit::xdl;
  const bool is_wide =
      name.ends_with("_f8f6f4") && std::min(inst.modifiers.cbsz, inst.modifiers.blgp) < kFirstNarrowFormat;
  const bool is_fast = core.has_f32_unit && instruction.unit == MatrixUnit::xdl && !names("b_") && !is_wide;
  instruction.passes = rows / (is_fast ? 4 : 2);
}

}  // namespace

Registers use_registers(const isa::Inst& inst, unsigned index, Target target) {
  return registers_at(inst.uses[index].reg, isa::use_dwords(inst, index, target));
}

std::optional<uint32_t> integer_constant(const isa::Inst& inst, unsigned index) {
  // The operand codes of the inline integers.
  constexpr uint16_t kZero = 128, kSixtyFour = 192, kMinusSixteen = 208;
  const isa::Reg reg = inst.uses[index].reg;
  if (reg == isa::kLiteral) return inst.literal;
  if (reg.code < kZero || reg.code > kMinusSixteen) return std::nullopt;
  return reg.code <= kSixtyFour ? reg.code - kZero : kSixtyFour - reg.code;
}

std::string register_name(unsigned code) {
  if (code >= isa::Reg::kFirstAgpr) return format_text("a{}", code - isa::Reg::kFirstAgpr);
  if (code >= isa::Reg::kFirstVgpr) return format_text("v{}", code - isa::Reg::kFirstVgpr);
  if (code == isa::kM0.code) return "m0";
  if (kExecPair.has(code)) return code == kExecPair.first ? "exec_lo" : "exec_hi";
  if (kVccPair.has(code)) return code == kVccPair.first ? "vcc_lo" : "vcc_hi";
  if (code >= isa::kFirstTrapRegister.code) return format_text("ttmp{}", code - isa::kFirstTrapRegister.code);
  return format_text("s{}", code);
}

bool Instruction::may_write_lds() const {
  return has(fills_lds) || (has(lds) && !has(no_access) && !has_in_name("_load"));
}

bool Instruction::is_plain() const {
  const isa::Inst& inst = code.inst;
  const auto is_modified = [](const isa::Operand& use) { return use.neg || use.abs || use.hi; };
  return !code.paired && (inst.form == isa::Form::native || inst.form == isa::Form::vop3) &&
         inst.modifiers.has_only_offset() && std::ranges::none_of(inst.uses, is_modified);
}

bool Instruction::frees_vgprs(Target target) const {
  constexpr int32_t kDeallocVgprs = 3;
  return generation_rules(target).has_dealloc_message && is(isa::Op::s_sendmsg) &&
         modifiers().offset == kDeallocVgprs;
}

Classifier::Classifier() {
  for (const isa::InstInfo& row : isa::kTable) {
    const std::string name = "^" + std::string(row.name) + "$";
    Properties properties = format_properties(row.format);
    for (const NameRule& rule : kNameRules) {
      if (name.find(rule.pattern) != std::string::npos) properties |= rule.properties;
    }
    properties_.push_back(properties);
  }
}

Properties Classifier::properties_of(const isa::Inst& inst, Target target) const {
  Properties properties = properties_[static_cast<size_t>(inst.op)];
  if (properties.has(vector_memory) && !target.has(Feature::global_instructions)) properties.set(lds, false);
  if (inst.modifiers.lds) properties |= {fills_lds, reads_m0};
  if (inst.modifiers.gds ||
      (properties.has(lds) && target.has(Feature::lds_needs_m0) && !properties.has(no_access)))
    properties |= reads_m0;
  if (properties.has(atomic) && isa::info(inst.op).name.find("_f") != std::string_view::npos)
    properties |= float_atomic;
  if (properties.has(vector_alu) && shifts_result(inst)) properties |= partial_result;
  // Where scratch is a buffer, the calling convention keeps its resource in s[0:3].
  if (isa::info(inst.op).format == isa::Format::mubuf && !target.has(Feature::architected_scratch) &&
      inst.uses[1].reg == isa::sgpr(0) && !inst.modifiers.addr64 && !inst.modifiers.idxen)
    properties |= scratch;
  return properties;
}

void Classifier::add(Instruction& instruction, const isa::Inst& inst, Target target,
                     const Reach& reach) const {
  const isa::InstInfo& row = isa::info(inst.op, target);
  const Properties properties = properties_of(inst, target);
  instruction.properties |= properties;
  const uint8_t halves = properties.has(low_half) ? kLowHalf : properties.has(high_half) ? kHighHalf : kWhole;
  for (unsigned index = 0; index < row.def_count; ++index) {
    Registers registers = registers_at(inst.defs[index].reg, isa::def_dwords(inst, index, target));
    if (index == 0 && (reach.operands & Reach::kResult) != 0) registers = reach.move(registers);
    if (index == 0) instruction.result = registers;
    if (registers.count == 1 && !target.may_correct_sram()) registers.halves = halves;
    instruction.writes.add(registers);
  }
  for (unsigned index = 0; index < row.use_count; ++index) {
    Registers registers = use_registers(inst, index, target);
    const bool is_last = index + 1 == row.use_count;
    // An accumulator is the result's field, and moves with it.
    const bool is_result = is_last && row.traits.has(isa::Trait::last_use_is_def);
    const unsigned bit = is_result ? Reach::kResult : (Reach::kFirstSource << index) % Reach::kResult;
    if ((reach.operands & bit) != 0) registers = reach.move(registers);
    if (index < instruction.sources.size()) instruction.sources[index] = registers;
    if (is_last) instruction.last_source = registers;
    if (is_last && row.def_count == 0) registers.halves = halves;
    if (is_last && properties.has(reads_mask)) instruction.mask = registers;
    instruction.reads.add(registers);
  }
  if (properties.has(reads_vcc)) {
    const Registers vcc = registers_at(isa::kVcc, target.lane_mask_dwords());
    instruction.reads.add(vcc);
    if (properties.has(vector_alu)) instruction.mask = vcc;
  }
  if (properties.has(reads_m0)) instruction.reads.add(registers_at(isa::kM0, 1));
  if (properties.has(writes_m0)) instruction.writes.add(registers_at(isa::kM0, 1));
  if (properties.has(writes_exec))
    instruction.writes.add(registers_at(isa::kExec, target.lane_mask_dwords()));
}

Instruction Classifier::make(uint64_t address, const isa::Decoded& code, Target target,
                             const Reach& reach) const {
  Instruction instruction{.address = address, .code = code};
  add(instruction, code.inst, target, reach);
  if (code.paired) add(instruction, *code.paired, target, reach);
  if (instruction.has(matrix) && target.processor->matrix_core != MatrixCore::none)
    describe_mfma(instruction, target);
  return instruction;
}

}  // namespace lanewise::check
