#include "check/step.h"

#include <fmt/core.h>

namespace lanewise::check {
namespace {

using enum Fact;

struct NameRule {
  std::string_view pattern;  ///< Part of a mnemonic, in which ^ and $ stand for its ends.
  Facts facts;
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
    {"^s_sendmsg_rtn_", returns_message},
    {"^v_exp_", transcendental},
    {"^v_log_", transcendental},
    {"^v_rcp_", transcendental},
    {"^v_rsq_", transcendental},
    {"^v_sqrt_", transcendental},
    {"^v_sin_", transcendental},
    {"^v_cos_", transcendental},
    {"^v_wmma_", matrix},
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
    {"_inv$", {no_access, invalidates}},
    {"_d16_hi", high_half},
    {"_d16$", low_half},
    {"_d16_u8$", low_half},
    {"_d16_i8$", low_half},
    {"_d16_b16$", low_half},
    {"_d16_format_x$", low_half},
    {"_store_b8$", low_half},
    {"_store_b16$", low_half},
});

Facts format_facts(isa::Format format) {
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
    case isa::Format::scratch: return {vector_memory, Fact::scratch};
    case global:
    case mubuf:
    case mtbuf:
    case mimg: return vector_memory;
    default: return vector_alu;
  }
}

Registers registers_at(isa::Reg reg, unsigned dwords) {
  const bool holds_state = reg.is_vgpr() || (reg.is_scalar() && reg != isa::kNull);
  return holds_state ? Registers{reg.code, static_cast<uint8_t>(dwords)} : Registers{};
}

}  // namespace

Registers def_registers(const isa::Inst& inst, unsigned index, Target target) {
  return registers_at(inst.defs[index].reg, isa::def_dwords(inst, index, target));
}

Registers use_registers(const isa::Inst& inst, unsigned index, Target target) {
  return registers_at(inst.uses[index].reg, isa::use_dwords(inst, index, target));
}

std::string register_name(unsigned code) {
  if (code >= isa::Reg::kFirstVgpr) return fmt::format("v{}", code - isa::Reg::kFirstVgpr);
  if (code == isa::kVcc.code) return "vcc_lo";
  return code == isa::kVccHi.code ? "vcc_hi" : fmt::format("s{}", code);
}

bool Step::frees_vgprs() const {
  constexpr int32_t kDeallocVgprs = 3;
  return is(isa::Op::s_sendmsg) && modifiers().offset == kDeallocVgprs;
}

StepMaker::StepMaker() {
  for (const isa::InstInfo& row : isa::kTable) {
    const std::string name = "^" + std::string(row.name) + "$";
    Facts facts = format_facts(row.format);
    for (const NameRule& rule : kNameRules) {
      if (name.find(rule.pattern) != std::string::npos) facts |= rule.facts;
    }
    facts_.push_back(facts);
  }
}

void StepMaker::add(Step& step, const isa::Inst& inst, Target target) const {
  const isa::InstInfo& row = isa::info(inst.op);
  const Facts facts = facts_[static_cast<size_t>(inst.op)];
  step.facts |= facts;
  const uint8_t halves = facts.has(low_half) ? kLowHalf : facts.has(high_half) ? kHighHalf : kWhole;
  for (unsigned index = 0; index < row.def_count; ++index) {
    Registers registers = def_registers(inst, index, target);
    if (registers.count == 1) registers.halves = halves;
    step.writes.add(registers);
  }
  for (unsigned index = 0; index < row.use_count; ++index) {
    Registers registers = use_registers(inst, index, target);
    const bool is_last = index + 1 == row.use_count;
    if (is_last && row.def_count == 0) registers.halves = halves;
    if (is_last && facts.has(reads_mask)) step.mask = registers;
    step.reads.add(registers);
  }
  if (facts.has(reads_vcc)) {
    const Registers vcc = registers_at(isa::kVcc, target.lane_mask_dwords());
    step.reads.add(vcc);
    if (facts.has(vector_alu)) step.mask = vcc;
  }
  if (facts.has(reads_m0)) step.reads.add(registers_at(isa::kM0, 1));
  if (facts.has(writes_exec)) step.writes.add(registers_at(isa::kExec, target.lane_mask_dwords()));
}

Step StepMaker::make(uint64_t address, const isa::Decoded& code, Target target) const {
  Step step{.address = address, .code = code};
  add(step, code.inst, target);
  if (code.paired) add(step, *code.paired, target);
  return step;
}

}  // namespace lanewise::check
