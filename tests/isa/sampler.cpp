#include "sampler.h"

#include <algorithm>

#include "isa/constants.h"

namespace lanewise::isa {
namespace {

bool is_short(const Inst& inst) { return is_short_vector(info(inst.op).format) && !is_promoted(inst.form); }

bool is_atomic(const InstInfo& row) {
  return row.format != Format::ds && row.traits.has_all({Trait::loads, Trait::stores});
}

void share_operands(Inst& inst) {
  const InstInfo& row = info(inst.op);
  if (row.format == Format::vop1 && row.def_count == 2) inst.defs[1] = inst.uses[0];
  if (inst.defs[0].reg.is_off()) return;
  if (row.traits.has(Trait::last_use_is_def)) inst.uses[row.use_count - 1] = inst.defs[0];
  if (row.format == Format::mimg && is_atomic(row)) inst.uses[kFirstImageAddress - 1] = inst.defs[0];
}

}  // namespace

std::vector<Form> forms_of(const InstInfo& row) {
  std::vector<Form> forms{Form::native};
  const bool has_long = is_short_vector(row.format) && !row.traits.has(Trait::short_only);
  if (has_long) forms.push_back(Form::vop3);
  if (row.traits.has(Trait::dpp)) {
    forms.insert(forms.end(), {Form::dpp16, Form::dpp8});
    if (has_long) forms.insert(forms.end(), {Form::vop3_dpp16, Form::vop3_dpp8});
  }
  return forms;
}

/// Of the swizzles that have one effect, assembly can name only one.
int Sampler::swizzle() {
  const unsigned keep = one_of({31U, 32 - (2U << below(5)), below(32)});
  const unsigned set = below(32) & ~keep;
  const unsigned flip = one_of({0U, 1U << below(5), (2U << below(5)) - 1, below(32)}) & keep;
  return one_of({keep | set << 5 | flip << 10, keep | set << 5 | flip << 10, 0x8000 | below(256),
                 0xc000 | below(64) << 5, 0xe000 | below(32)});
}

int Sampler::immediate(const InstInfo& row) {
  switch (row.immediate) {
    case Immediate::none: return 0;
    case Immediate::signed_hex:
    case Immediate::branch: return static_cast<int16_t>(random_());
    case Immediate::counters: return (random_() | one_of({0, 0x7, 0x3f7, 0xfc07, 0xffff})) & 0xfff7;
    case Immediate::dependencies:
      return (random_() | one_of({0, 0xff80, 0xfff, 0xffff})) & one_of({0xff9f, 0xffff});
    case Immediate::delay: return below(12) | below(6) << 4 | below(12) << 7;
    case Immediate::message: return below(12) + one_of({0, 128});
    case Immediate::hardware_register: return below(32) | one_of({31U << 11, below(1024) << 6});
    case Immediate::swizzle: return swizzle();
    case Immediate::memory_offset: {
      if (row.def_count + row.use_count == 0) return 0;
      const int magnitude = below(1 << below(22));
      return one_in(3) ? -magnitude : magnitude;
    }
    default: return below(one_of({2, 100, 0x10000}));
  }
}

void Sampler::choose_dpp(Inst& inst) {
  Modifiers& modifiers = inst.modifiers;
  modifiers.fetch_inactive = one_in(2);
  if (is_dpp8(inst.form)) {
    modifiers.offset = below(1 << 24);
    return;
  }
  modifiers.offset = one_of({below(0x100), 0x100 + below(0x30), 0x140 + below(2), 0x150 + below(0x20)});
  // LLVM 22's disassembler garbles these controls on v_fma_mixlo_f16 and v_fma_mixhi_f16.
  if (info(inst.op).traits.has(Trait::mixed_precision) && modifiers.offset < 0x100) modifiers.offset &= 0x7f;
  modifiers.bound_control = one_in(2);
  modifiers.row_mask = below(16);
  modifiers.bank_mask = below(16);
}

void Sampler::choose_image_modifiers(Inst& inst) {
  const InstInfo& row = info(inst.op);
  Modifiers& modifiers = inst.modifiers;
  modifiers.dmask = one_of({1U, 3U, 1U << below(4), below(16)});
  modifiers.dim = static_cast<ImageDim>(below(8));
  modifiers.unorm = one_in(2);
  modifiers.r128 = one_in(4);
  modifiers.a16 = one_in(3);
  modifiers.d16 = row.traits.has(Trait::d16) && one_in(3);
  modifiers.lwe = modifiers.tfe && one_in(2);
}

void Sampler::choose_modifiers(Inst& inst) {
  const InstInfo& row = info(inst.op);
  Modifiers& modifiers = inst.modifiers;
  modifiers.offset = immediate(row);
  if (is_dpp(inst.form)) choose_dpp(inst);
  if (!is_short(inst)) {
    modifiers.clamp = row.traits.has(Trait::clamp) && one_in(2);
    modifiers.omod = row.traits.has(Trait::omod) ? below(4) : 0;
  }
  if (row.traits.has(Trait::lane_controls)) {
    modifiers.fetch_inactive = one_in(2);
    modifiers.bound_control = one_in(2);
  }
  if (row.def_count + row.use_count == 0) return;
  if (row.format == Format::ds)
    modifiers.gds = row.traits.has_any({Trait::loads, Trait::stores}) && one_in(4);
  if (row.format == Format::smem || row.format >= Format::flat) {
    modifiers.glc = one_in(2);
    modifiers.dlc = one_in(2);
    modifiers.slc = row.format != Format::smem && one_in(2);
  }
  if (row.format == Format::mubuf || row.format == Format::mtbuf) {
    modifiers.offen = one_in(2);
    modifiers.idxen = one_in(2);
  }
  if (row.format == Format::mtbuf) modifiers.buffer_format = below(70);
  if (row.format == Format::mubuf || row.format == Format::mimg) {
    modifiers.tfe = !row.traits.has(Trait::stores) && one_in(4);
  }
  if (row.format == Format::mimg) choose_image_modifiers(inst);
}

/// Gives each operand that is not left out a stand-in, since which are present decides their sizes.
void Sampler::choose_presence(Inst& inst) {
  const InstInfo& row = info(inst.op);
  for (unsigned index = 0; index < row.def_count; ++index) inst.defs[index].reg = vgpr(0);
  if (is_atomic(row) && !inst.modifiers.glc) inst.defs[0] = {};
  for (unsigned index = 0; index < row.use_count; ++index) {
    const Accepts accepts = row.uses[index].accepts;
    if (accepts != Accept::off && (!accepts.has(Accept::off) || one_in(2))) inst.uses[index].reg = vgpr(0);
  }
  if (row.format == Format::mubuf || row.format == Format::mtbuf) {
    inst.uses[0].reg = inst.modifiers.offen || inst.modifiers.idxen ? vgpr(0) : kOff;
  }
  if (row.format == Format::mimg) {
    const unsigned end = kFirstImageAddress + (one_in(2) ? 1 : image_address_dwords(inst));
    for (unsigned index = kFirstImageAddress; index < kMaxUses; ++index) {
      inst.uses[index].reg = index < end ? vgpr(0) : kOff;
    }
  }
}

Reg Sampler::scalar_register(unsigned dwords) {
  const unsigned alignment = std::min(dwords, 4U);
  if (one_in(10)) return kFirstTrapRegister + below(17 - dwords) / alignment * alignment;
  if (dwords == 1 && one_in(3)) return one_of({kVcc, kVccHi, kM0, kNull, kExec, kExecHi});
  if (dwords == 2 && one_in(3)) return one_of({kVcc, kNull, kExec});
  return sgpr(below(107 - dwords) / alignment * alignment);
}

Reg Sampler::constant(const OperandInfo& kind) {
  if (kind.accepts.has(Accept::sgpr) && one_in(5)) {
    return one_of({kSharedBase, kSharedLimit, kPrivateBase, kPrivateLimit, kScc});
  }
  // LLVM's assembler does not read 1/(2 pi) as a matrix.
  const unsigned floats = kFloatConstantCount - (kind.dwords == 0);
  const Reg number = one_in(2) ? Reg{128} + below(81) : kFirstFloatConstant + below(floats);
  const uint64_t bits = inline_constant_bits(number, kind.type, kind.dwords);
  return inline_constant(bits, kind.type, kind.dwords).value_or(Reg{128});
}

Reg Sampler::source(const OperandInfo& kind, unsigned dwords, bool is_short) {
  if (is_short && kind.type == DataType::lane_mask) return kVcc;
  while (true) {
    const Accept choice =
        one_of({Accept::vgpr, Accept::vgpr, Accept::sgpr, Accept::inline_constant, Accept::literal});
    if (!kind.accepts.has(choice)) continue;
    if (choice == Accept::vgpr) return vgpr(below(is_short && kind.halves ? 128 : 257 - dwords));
    if (choice == Accept::sgpr) return scalar_register(dwords);
    return choice == Accept::literal ? kLiteral : constant(kind);
  }
}

void Sampler::choose_use(Inst& inst, unsigned index) {
  const InstInfo& row = info(inst.op);
  OperandInfo kind = row.uses[index];
  const bool needs_vgpr = (is_dpp(inst.form) && index < 2) || (is_short(inst) && index == 1);
  if (needs_vgpr && kind.accepts.has(Accept::vgpr)) kind.accepts = Accept::vgpr;
  Operand& use = inst.uses[index];
  use.reg = source(kind, use_dwords(inst, index, target_), is_short(inst));
  if (row.format == Format::sopk && row.unit == Unit::control) use.reg = kNull;

  // LLVM's syntax has no op_sel on v_cndmask_b16.
  const bool has_op_sel = !is_short(inst) && inst.op != Op::v_cndmask_b16;
  use.hi = kind.halves && (use.reg.is_vgpr() || has_op_sel) && one_in(2);
  if (is_short(inst) && !is_dpp16(inst.form)) return;
  use.neg = (kind.float_modifiers || kind.neg_only) && one_in(3);
  use.abs = kind.float_modifiers && one_in(3);
  if (row.format != Format::vop3p) return;
  use.hi_for_hi = row.uses[0].halves && one_in(2);
  use.neg_hi = kind.neg_only && kind.type != DataType::i32 && one_in(3);
}

/// One that is a finite f64, that no inline constant equals and, if a 16-bit operand may read it, of 16 bits.
void Sampler::choose_literal(Inst& inst) {
  const InstInfo& row = info(inst.op);
  const bool is_narrow =
      row.traits.has(Trait::mixed_precision) ||
      std::ranges::any_of(row.uses, [](const OperandInfo& use) { return is_16_bit(use.type); });
  if (has_literal(inst)) inst.literal = (random_() | 0x101) & (is_narrow ? 0xfdff : 0xffeffdff);
}

Inst Sampler::sample(Op op, Form form) {
  const InstInfo& row = info(op);
  Inst inst{.op = op, .form = form};
  choose_modifiers(inst);
  choose_presence(inst);
  for (unsigned index = 0; index < row.def_count; ++index) {
    Operand& def = inst.defs[index];
    if (def.reg.is_off()) continue;
    def.reg = source(row.defs[index], def_dwords(inst, index, target_), is_short(inst));
    def.hi = row.defs[index].halves && one_in(2);
  }
  for (unsigned index = 0; index < row.use_count; ++index) {
    if (!inst.uses[index].reg.is_off()) choose_use(inst, index);
  }
  share_operands(inst);
  choose_literal(inst);
  return inst;
}

}  // namespace lanewise::isa
