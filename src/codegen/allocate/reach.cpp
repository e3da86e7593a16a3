#include "codegen/allocate/reach.h"

#include <algorithm>

#include "isa/layout.h"
#include "isa/rules.h"
#include "mir/contents.h"
#include "mir/legalize.h"
#include "mir/machine.h"
#include "mir/subdword.h"
#include "target/model/byte_permute.h"

namespace lanewise::codegen {
namespace {

using isa::DataType;
using isa::Op;
using isa::Trait;
using mir::Inst;
using mir::Operand;
using mir::Part;

bool is_plain(const Inst& inst) {
  return inst.form == isa::Form::native && inst.modifiers == isa::Modifiers() &&
         std::ranges::none_of(inst.uses(), &Operand::has_modifiers);
}

/// It becomes a parallel copy, which reaches everything.
bool is_move(const Inst& inst) { return inst.is(Op::v_mov_b32) && inst.use_count == 1 && is_plain(inst); }

bool is_integer(DataType type) {
  return type == DataType::bits || type == DataType::i32 || type == DataType::i16;
}

bool converts_byte(const Inst& inst) { return std::ranges::count(mir::kByteConversions, inst.op) != 0; }

/// Whether the opcode or a constant says which bytes a use is.
bool names_bytes(const Inst& inst) {
  return inst.op == Op::v_bfe_u32 || inst.op == Op::v_bfe_i32 || inst.op == Op::v_perm_b32 ||
         (converts_byte(inst) && inst.form == isa::Form::native);
}

bool takes_sdwa(const mir::Function& fn, const Inst& inst) {
  const isa::InstInfo& row = fn.info(inst.op);
  if (!row.traits.has(Trait::takes_sdwa) ||
      row.traits.has_any({Trait::last_use_is_def, Trait::writes_exec}) || inst.def_count != 1 ||
      inst.use_count != row.use_count || isa::reads_8_bit_float(inst.op) || converts_byte(inst) ||
      inst.modifiers.clamp || inst.modifiers.omod != 0)
    return false;
  // Where SDWA reads no SGPR, its comparisons write only VCC.
  const bool reads_scalars = fn.target.has(Feature::sdwa_scalar_operands);
  if (row.format == isa::Format::vopc && !reads_scalars) return false;
  for (unsigned index = 0; index < row.use_count; ++index) {
    const Operand& use = inst.use(index);
    if (row.uses[index].type == DataType::lane_mask) {
      if (!use.is_values()) return false;
    } else if (use.is_values() ? fn.bank(use.value()) == mir::Bank::sgpr && !reads_scalars
                               : !use.is_constant() || !reads_scalars) {
      return false;
    }
    if (use.has_modifiers() && is_integer(row.uses[index].type)) return false;
  }
  return mir::literal_use(inst, fn.target) < 0;
}

bool selects_halves(const mir::Function& fn, const Inst& inst, const isa::OperandInfo& place) {
  const isa::InstInfo& row = fn.info(inst.op);
  return fn.may_use_upper_half(row, place) &&
         !row.traits.has_any({Trait::short_only, Trait::raw_op_sel, Trait::selects_byte}) &&
         !(fn.target.has(Feature::dot_select_bug) && row.name.starts_with("v_dot"));
}

void become_sdwa(const mir::Function& fn, Inst& inst) {
  inst.form = isa::Form::sdwa;
  for (unsigned index = 0; index < inst.use_count; ++index) {
    if (fn.info(inst.op).uses[index].type == DataType::lane_mask)
      inst.use(index) = inst.use(index).fixed_to(isa::kVcc);
  }
}

Part selected(const Inst& inst, unsigned index) {
  return mir::part_of(index == 0 ? inst.modifiers.src0_sel : inst.modifiers.src1_sel);
}

void select(Inst& inst, unsigned index, Part part) {
  if (index == 0) {
    inst.modifiers.src0_sel = mir::select_of(part);
  } else {
    inst.modifiers.src1_sel = mir::select_of(part);
  }
}

Op upper_form_of_mix(Op op) {
  return op == Op::v_fma_mixlo_f16   ? Op::v_fma_mixhi_f16
         : op == Op::v_mad_mixlo_f16 ? Op::v_mad_mixhi_f16
                                     : op;
}

/// How an equivalent's uses follow from the uses a and b.
enum class Recipe : uint8_t {
  same,
  plus_zero,     ///< a, b, 0.
  product,       ///< a, b, -0. Adding -0 keeps the sign of a zero.
  sum,           ///< a, 1, b.
  difference,    ///< a, 1, -b.
  second_twice,  ///< a, b, b.
  conversion,    ///< a, 1, -0.
};

struct Equivalent {
  Op from;
  Op to;
  Recipe recipe = Recipe::same;
};

/// The first that reaches parts is taken. Where `from` is a 32-bit integer operation, only the low halves of
/// the results agree. Those with three sources serve where LLVM's tools misread a half in the others.
constexpr Equivalent kEquivalents[] = {
    {Op::v_add_nc_u32, Op::v_add_nc_u16},
    {Op::v_add_co_u32, Op::v_add_nc_u16},
    {Op::v_sub_nc_u32, Op::v_sub_nc_u16},
    {Op::v_sub_co_u32, Op::v_sub_nc_u16},
    {Op::v_mul_lo_u32, Op::v_mul_u32_u24},
    {Op::v_mul_lo_u32, Op::v_mad_u16, Recipe::plus_zero},
    {Op::v_mul_u32_u24, Op::v_mad_u16, Recipe::plus_zero},
    {Op::v_mul_i32_i24, Op::v_mad_u16, Recipe::plus_zero},
    {Op::v_mad_u32_u24, Op::v_mad_u16},
    {Op::v_mad_i32_i24, Op::v_mad_u16},
    {Op::v_and_b32, Op::v_and_b16},
    {Op::v_or_b32, Op::v_or_b16},
    {Op::v_xor_b32, Op::v_xor_b16},
    {Op::v_not_b32, Op::v_not_b16},
    {Op::v_cndmask_b32, Op::v_cndmask_b16},
    {Op::v_mul_lo_u16, Op::v_mad_u16, Recipe::plus_zero},
    {Op::v_min_u16, Op::v_min3_u16, Recipe::second_twice},
    {Op::v_min_i16, Op::v_min3_i16, Recipe::second_twice},
    {Op::v_min_f16, Op::v_min3_f16, Recipe::second_twice},
    {Op::v_max_u16, Op::v_max3_u16, Recipe::second_twice},
    {Op::v_max_i16, Op::v_max3_i16, Recipe::second_twice},
    {Op::v_max_f16, Op::v_max3_f16, Recipe::second_twice},
    {Op::v_mul_f16, Op::v_fma_f16, Recipe::product},
    {Op::v_add_f16, Op::v_fma_f16, Recipe::sum},
    {Op::v_sub_f16, Op::v_fma_f16, Recipe::difference},
    {Op::v_cvt_f32_f16, Op::v_fma_mix_f32, Recipe::conversion},
    {Op::v_cvt_f16_f32, Op::v_fma_mixlo_f16, Recipe::conversion},
};

Operand negated(Operand operand) {
  operand.neg = !operand.neg;
  return operand;
}

std::vector<Operand> uses_for(const Equivalent& equivalent, const Inst& inst) {
  constexpr uint32_t kHalfOne = 0x3c00;
  constexpr uint32_t kSingleOne = 0x3f800000;
  Operand a = inst.use(0);
  const Operand b = inst.uses().back();
  const Operand zero = Operand::constant(0);
  switch (equivalent.recipe) {
    case Recipe::same: break;
    case Recipe::plus_zero: return {a, b, zero};
    case Recipe::product: return {a, b, negated(zero)};
    case Recipe::sum: return {a, Operand::constant(kHalfOne), b};
    case Recipe::difference: return {a, Operand::constant(kHalfOne), negated(b)};
    case Recipe::second_twice: return {a, b, b};
    case Recipe::conversion:
      a.hi_for_hi = equivalent.from == Op::v_cvt_f32_f16;
      return {a, Operand::constant(kSingleOne), negated(zero)};
  }
  return {inst.uses().begin(), inst.uses().end()};
}

bool has_parts(const mir::Function& fn, const Inst& inst) {
  return takes_sdwa(fn, inst) || selects_halves(fn, inst, fn.info(inst.op).uses[0]);
}

Inst* replacement(mir::Function& fn, const Inst& inst, Op op, std::span<const Operand> uses) {
  if (!fn.has(op) || !mir::is_legal(fn, op, uses, mir::Encoding::long_only)) return nullptr;
  Inst* made = fn.create(op, inst.defs().first(1), uses);
  made->location = inst.location;
  return made;
}

/// A mask of low bits is a bit field, and a shift of a half into the upper one is a permute.
Inst* as_byte_selection(mir::Function& fn, const Inst& inst) {
  if (inst.op == Op::v_lshlrev_b32 && inst.use(0).is_constant() && inst.use(0).bits() == 16) {
    const uint32_t selector = model::perm_selector(model::kPermZero, model::kPermZero, 0, 1);
    return replacement(fn, inst, Op::v_perm_b32,
                       std::array{Operand::constant(0), inst.use(1), Operand::constant(selector)});
  }
  for (unsigned side = 0; side < 2 && inst.op == Op::v_and_b32; ++side) {
    const Operand& mask = inst.use(side);
    if (!mask.is_constant() || mask.bits() > UINT16_MAX || !std::has_single_bit(mask.bits() + 1)) continue;
    const Operand width = Operand::constant(std::bit_width(mask.bits()));
    return replacement(fn, inst, Op::v_bfe_u32, std::array{inst.use(1 - side), Operand::constant(0), width});
  }
  return nullptr;
}

void aim_use(const mir::Function& fn, Inst& inst, unsigned index) {
  Operand& use = inst.use(index);
  const unsigned by = use.byte;
  if (inst.form == isa::Form::sdwa) {
    const Part part = selected(inst, index);
    select(inst, index, {part.byte + by, part.bytes});
  } else if (const mir::NarrowAccess* store = mir::narrow_access(inst.op)) {
    inst.op = store->high;
  } else if (converts_byte(inst)) {
    inst.op = mir::kByteConversions[mir::bytes_read(fn, inst, index).byte + by];
  } else if (inst.op == Op::v_perm_b32) {
    uint32_t selector = inst.use(2).bits();
    for (unsigned shift = 0; shift < 32; shift += 8) {
      const unsigned choice = selector >> shift & 0xff;
      if (choice < model::kPermFirstSign && (choice >= model::kPermFirstSource) == (index == 0))
        selector += by << shift;
    }
    inst.use(2) = Operand::constant(selector);
  } else if (names_bytes(inst)) {
    inst.use(1) = Operand::constant(inst.use(1).bits() + uint64_t{8} * by);
  } else {
    use.hi = true;
    use.hi_for_hi = isa::has_hi_for_hi(fn.info(inst.op), index);
  }
}

void aim_def(Inst& inst) {
  if (inst.form == isa::Form::sdwa) {
    inst.modifiers.dst_sel = mir::select_of({inst.def().byte, mir::part_of(inst.modifiers.dst_sel).bytes});
  } else if (const mir::NarrowAccess* load = mir::narrow_access(inst.op)) {
    inst.op = load->high;
  } else if (inst.has(Trait::writes_low_half)) {
    inst.op = upper_form_of_mix(inst.op);
  } else {
    inst.def().hi = true;
  }
}

void aim(mir::Function& fn, Inst& inst) {
  const bool has_narrow_def = inst.def_count != 0 && fn.is_narrow(inst.def());
  if (is_move(inst) && has_narrow_def) {
    inst.op = Op::s_nop;
    inst.pseudo = mir::Pseudo::parallel_copy;
    return;
  }
  if (is_move(inst) && fn.is_narrow(inst.use(0))) {
    const Operand width = Operand::constant(uint64_t{8} * fn.values[inst.use(0).value()].bytes);
    inst.op = Op::v_bfe_u32;
    fn.set_operands(inst, inst.defs(), std::array{inst.use(0), Operand::constant(0), width});
  }
  for (unsigned index = 0; index < inst.use_count; ++index) {
    if (inst.use(index).byte != 0) aim_use(fn, inst, index);
  }
  if (!has_narrow_def) return;
  if (inst.def().byte != 0) aim_def(inst);
  mir::keep_rest(fn, inst);
}

void count_moves(mir::Function& fn, const Inst& inst) {
  for (const Operand& def : inst.defs().subspan(mir::first_copy(inst))) {
    if (fn.is_narrow(def))
      ++fn.events[fn.values[def.value()].bytes == 1 ? Event::byte_moves : Event::half_moves];
  }
}

}  // namespace

Inst* equivalent_with_parts(mir::Function& fn, const Widths& widths, const Inst& inst) {
  if (inst.is_pseudo() || !mir::is_vector_alu(inst.info().unit) || inst.form != isa::Form::native ||
      inst.modifiers != isa::Modifiers() || inst.use_count != inst.info().use_count || inst.use_count == 0 ||
      inst.def_count == 0 || has_parts(fn, inst))
    return nullptr;
  if (Inst* made = as_byte_selection(fn, inst)) return made;
  for (const Equivalent& equivalent : kEquivalents) {
    if (equivalent.from != inst.op) continue;
    const DataType type = inst.info().defs[0].type;
    const bool truncates = type == DataType::bits || type == DataType::i32;
    if (truncates && (!widths.only_low_half_matters(inst) || !is_plain(inst))) continue;
    if (equivalent.recipe == Recipe::conversion &&
        (!fn.float_mode.f16_f64_denormals || !inst.use(0).is_values()))
      continue;
    // In IEEE mode the first step would quiet a signalling NaN, which the second then ignores.
    if (equivalent.recipe == Recipe::second_twice && type == DataType::f16 &&
        fn.target.has(Feature::ieee_mode))
      continue;
    std::vector<Operand> uses = uses_for(equivalent, inst);
    for (unsigned index = 0; truncates && index < uses.size(); ++index) {
      if (uses[index].is_constant() && isa::is_16_bit(isa::info(equivalent.to).uses[index].type))
        uses[index] = Operand::constant(uses[index].bits() & UINT16_MAX);
    }
    if (Inst* made = replacement(fn, inst, equivalent.to, uses); made != nullptr && has_parts(fn, *made))
      return made;
  }
  return nullptr;
}

bool reaches_use(const mir::Function& fn, const Inst& inst, unsigned index, Narrowing narrowing,
                 unsigned demanded) {
  const isa::InstInfo& row = fn.info(inst.op);
  const Operand& use = inst.use(index);
  if (inst.is_pseudo() || index >= row.use_count || use.dwords != 1 || use.fixed || use.tied ||
      isa::is_tied(row, index))
    return false;
  if (is_move(inst)) return demanded <= narrowing.bytes;
  const isa::OperandInfo& place = row.uses[index];
  const bool stays_within = mir::bytes_read(fn, inst, index).end() <= narrowing.bytes;
  if (takes_sdwa(fn, inst)) {
    if (stays_within || !selected(inst, index).is_whole()) return stays_within;
    return is_integer(place.type) && (narrowing.extension != Extension::sign || !place.float_modifiers);
  }
  if (!stays_within || inst.form != isa::Form::native) return false;
  if (const mir::NarrowAccess* store = mir::narrow_access(inst.op))
    return narrowing.bytes == 2 && fn.has(store->high);
  if (inst.op == Op::v_perm_b32) {
    // The selector may become a literal, and a sign cannot be taken from every byte.
    constexpr uint32_t kAnyLiteral = model::kPermLowHalves;
    const uint32_t selector = inst.use(2).bits();
    const bool takes_sign = (selector & ~(selector << 1) & 0x08080808) != 0;
    return !takes_sign &&
           mir::is_legal(fn, inst.op, std::array{inst.use(0), inst.use(1), Operand::constant(kAnyLiteral)}) &&
           (!inst.use(1 - index).is_constant() || mir::is_inline(inst.use(1 - index), fn.target));
  }
  return names_bytes(inst) || (narrowing.bytes == 2 && selects_halves(fn, inst, place));
}

bool reaches_def(const mir::Function& fn, const Inst& inst, unsigned bytes) {
  const Operand& def = inst.def();
  if (inst.is_pseudo() || inst.def_count != 1 || def.dwords != 1 || def.fixed || def.early_clobber ||
      def.hi || inst.use_count != fn.info(inst.op).use_count || mir::tied_use(inst) != nullptr)
    return false;
  if (is_move(inst)) return true;
  const isa::OperandInfo& place = fn.info(inst.op).defs[0];
  if (takes_sdwa(fn, inst)) {
    return inst.modifiers.dst_sel == isa::Select::dword &&
           (is_integer(place.type) || (bytes == 2 && place.type == DataType::f16));
  }
  if (bytes != 2 || inst.form != isa::Form::native) return false;
  if (const mir::NarrowAccess* load = mir::narrow_access(inst.op))
    return inst.op == load->plain && mir::can_load_both_halves(fn, *load);
  return upper_form_of_mix(inst.op) != inst.op ||
         (selects_halves(fn, inst, place) && !mir::bytes_written(fn, inst).is_whole());
}

void reach_use(const mir::Function& fn, Inst& inst, unsigned index, Narrowing narrowing) {
  if (is_move(inst) || !takes_sdwa(fn, inst) || !selected(inst, index).is_whole()) return;
  const bool extends_sign =
      narrowing.extension == Extension::sign && mir::bytes_read(fn, inst, index).end() > narrowing.bytes;
  become_sdwa(fn, inst);
  select(inst, index, {0, narrowing.bytes});
  if (index == 0) {
    inst.modifiers.src0_sext = extends_sign;
  } else {
    inst.modifiers.src1_sext = extends_sign;
  }
}

void reach_def(const mir::Function& fn, Inst& inst, unsigned bytes) {
  if (const mir::NarrowAccess* load = mir::narrow_access(inst.op)) inst.op = load->low;
  if (is_move(inst) || !takes_sdwa(fn, inst)) return;
  become_sdwa(fn, inst);
  inst.modifiers.dst_sel = mir::select_of({0, bytes});
  inst.modifiers.dst_unused = isa::Unused::preserve;
}

void aim_at_parts(mir::Function& fn) {
  for (const mir::Block& block : fn.blocks) {
    for (Inst* inst : mir::walk(fn, block)) {
      if (inst->is_pseudo()) {
        count_moves(fn, *inst);
      } else {
        aim(fn, *inst);
      }
    }
  }
}

}  // namespace lanewise::codegen
