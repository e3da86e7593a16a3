// Instructions that read or write a byte or a half of a register in place.

#include <algorithm>

#include "codegen/combine/bytes.h"
#include "codegen/combine/folds.h"
#include "isa/rules.h"
#include "mir/subdword.h"
#include "target/model/byte_permute.h"

namespace lanewise::codegen {
namespace {

using isa::DataType;
using isa::Op;
using isa::Select;
using mir::Inst;
using mir::NarrowAccess;
using mir::Operand;

const NarrowAccess* narrow_access(const Inst& inst) {
  const NarrowAccess* found = mir::narrow_access(inst.op);
  return found == nullptr || found->plain != inst.op || inst.verbatim || inst.waterfall != 0 ? nullptr
                                                                                             : found;
}

std::optional<Bytes> bypassed_bytes(const Rewriter& rewriter, const Operand& use) {
  return use.dwords == 1 && rewriter.most_uses(use) <= kMostReadersBypassing ? trace_bytes(rewriter, use)
                                                                             : std::nullopt;
}

/// Whether the `count` bytes from `first` on are the start of one half of a value.
bool starts_half(const Bytes& bytes, unsigned first, unsigned count) {
  return is_run(bytes, first, count) && bytes[first].index % 2 == 0;
}

bool store_in_place(Rewriter& rewriter, Inst& inst) {
  const NarrowAccess* access = inst.def_count == 0 ? narrow_access(inst) : nullptr;
  if (access == nullptr) return false;
  const std::optional<Bytes> bytes = bypassed_bytes(rewriter, inst.uses().back());
  if (!bytes || !starts_half(*bytes, 0, access->bytes)) return false;
  const Op op = (*bytes)[0].index == 0 ? inst.op : access->high;
  const Operand data((*bytes)[0].value);
  if (!rewriter.fn.has(op) || !in_vgpr(rewriter.fn, data)) return false;
  std::array<Operand, isa::kMaxUses> uses;
  std::ranges::copy(inst.uses(), uses.begin());
  uses[inst.use_count - 1] = data;
  inst.op = op;
  rewriter.set_operands(inst, {}, std::span(uses).first(inst.use_count));
  return true;
}

bool converts_integer(Op op) { return op == Op::v_cvt_f32_u32 || op == Op::v_cvt_f32_i32; }

bool has_narrow_use(const isa::InstInfo& row) {
  constexpr Flags<DataType, uint16_t> kNarrow{DataType::i16, DataType::f16, DataType::bf16,
                                              DataType::packed_i16, DataType::packed_f16};
  return kNarrow.has_any({row.uses[0].type, row.uses[1].type, row.uses[2].type});
}

bool convert_byte(Rewriter& rewriter, Inst& inst) {
  if (!converts_integer(inst.op)) return false;
  const std::optional<Bytes> bytes = trace_bytes(rewriter, inst.use(0));
  return bytes && is_run(*bytes, 0, 1) && is_zero_from(*bytes, 1) &&
         rewriter.replace(inst, {.op = mir::kByteConversions[(*bytes)[0].index],
                                 .uses = std::array{Operand((*bytes)[0].value)}});
}

/// A 24-bit multiply extends its factors itself.
bool skip_extension(const Rewriter& rewriter, Operand& factor) {
  const Inst* def = rewriter.near_def(factor);
  const Op op = def == nullptr ? Op::count : rewriter.plain_op(*def);
  const bool extends =
      op == Op::v_bfe_i32 || op == Op::v_bfe_u32
          ? rewriter.constant_of(def->use(1)) == 0U && rewriter.constant_of(def->use(2)) == 24U
          : op == Op::v_and_b32 && rewriter.constant_of(def->use(1)) == 0xffffffU;
  if (extends) factor = def->use(0);
  return extends;
}

bool select_half(const Rewriter& rewriter, Operand& use, const isa::InstInfo& row, unsigned index) {
  const isa::OperandInfo& place = row.uses[index];
  const bool is_packed = isa::has_hi_for_hi(row, index) &&
                         (place.type == DataType::packed_f16 || place.type == DataType::packed_i16);
  if ((!is_packed && !isa::is_16_bit(place.type)) || row.unit == isa::Unit::matrix ||
      isa::is_tied(row, index))
    return false;
  if (rewriter.fn.target.has(Feature::dot_select_bug) && row.name.starts_with("v_dot")) return false;
  const std::optional<Bytes> bytes = bypassed_bytes(rewriter, use);
  const unsigned low = use.hi ? 2 : 0;
  const unsigned high = !is_packed ? low : use.hi_for_hi ? 2 : 0;
  if (!bytes || !starts_half(*bytes, low, 2) || !starts_half(*bytes, high, 2)) return false;
  const Operand source((*bytes)[low].value);
  const bool is_upper = (*bytes)[low].index != 0;
  if ((*bytes)[high].value != source.value() || !in_vgpr(rewriter.fn, source) ||
      (is_upper && !rewriter.fn.may_use_upper_half(row, place)))
    return false;
  use.set_values(source);
  use.hi = is_upper;
  use.hi_for_hi = is_packed && (*bytes)[high].index != 0;
  return true;
}

/// Makes an operand the register that it is a byte or a half of, and says which part and whether it is
/// signed.
std::optional<std::pair<Select, bool>> select_part(const Rewriter& rewriter, Operand& use, DataType type) {
  const auto part = [](unsigned offset, unsigned bytes) {
    return bytes == 1 ? static_cast<Select>(offset) : offset == 0 ? Select::word0 : Select::word1;
  };
  if (const std::optional<Bytes> bytes = bypassed_bytes(rewriter, use)) {
    const bool is_float = type == DataType::f16 || type == DataType::f32;
    const bool is_byte = !is_float && is_run(*bytes, 0, 1) && is_zero_from(*bytes, 1);
    const bool is_half = starts_half(*bytes, 0, 2) && (isa::is_16_bit(type) || is_zero_from(*bytes, 2));
    if (!is_byte && !is_half) return {};
    use.set_values(Operand((*bytes)[0].value));
    return std::pair(part((*bytes)[0].index, is_byte ? 1 : 2), false);
  }
  const Inst* def = type == DataType::i32 || type == DataType::bits ? rewriter.sole_def(use) : nullptr;
  if (def == nullptr || rewriter.plain_op(*def) != Op::v_bfe_i32 || !def->use(0).is_values()) return {};
  const uint32_t offset = rewriter.constant_of(def->use(1)).value_or(32);
  const uint32_t width = rewriter.constant_of(def->use(2)).value_or(0);
  if ((width != 8 && width != 16) || offset % width != 0 || offset >= 32) return {};
  use.set_values(def->use(0));
  return std::pair(part(offset / 8, width / 8), true);
}

bool use_sdwa(Rewriter& rewriter, Inst& inst) {
  const mir::Function& fn = rewriter.fn;
  if (!fn.target.has(Feature::sdwa) || inst.use_count > 2 || inst.def_count != 1) return false;
  const isa::InstInfo& row = fn.info(inst.op);
  if (!row.traits.has(isa::Trait::takes_sdwa) || row.traits.has(isa::Trait::last_use_is_def)) return false;
  // Where SDWA reads no SGPR, its comparisons write only VCC.
  if (row.format == isa::Format::vopc &&
      !isa::accepts_in_form(inst.op, 0, isa::Form::sdwa, fn.target).has(isa::Accept::sgpr))
    return false;
  std::array<Operand, 2> uses;
  isa::Modifiers modifiers;
  for (unsigned i = 0; i < inst.use_count; ++i) {
    uses[i] = inst.use(i);
    if (uses[i].hi) return false;
    const auto part = select_part(rewriter, uses[i], row.uses[i].type);
    if (part && i == 0) {
      modifiers.src0_sel = part->first;
      modifiers.src0_sext = part->second;
    } else if (part) {
      modifiers.src1_sel = part->first;
      modifiers.src1_sext = part->second;
    }
  }
  return modifiers != isa::Modifiers() &&
         rewriter.replace(inst, {.op = inst.op,
                                 .uses = std::span(uses).first(inst.use_count),
                                 .form = isa::Form::sdwa,
                                 .modifiers = modifiers});
}

/// The narrow load that only this operand reads, in any block.
Inst* sole_load(const Rewriter& rewriter, const Operand& use) {
  const mir::Definition& definition = rewriter.definition(use.value());
  const NarrowAccess* access = definition.uses == 1 ? narrow_access(*definition.inst) : nullptr;
  if (access == nullptr || !mir::can_load_both_halves(rewriter.fn, *access)) return nullptr;
  return rewriter.plain_op(*definition.inst) != Op::count ? definition.inst : nullptr;
}

std::array<Operand, isa::kMaxUses> with_tied(std::span<const Operand> uses, Operand kept) {
  std::array<Operand, isa::kMaxUses> all;
  kept.tied = true;
  *std::ranges::copy(uses, all.begin()).out = kept;
  return all;
}

/// The loads stay where they are, and the later takes over the join's result.
bool load_in_place(Rewriter& rewriter, Inst& join, const Operand& low, const Operand& high) {
  Inst* high_load = sole_load(rewriter, high);
  Inst* low_load = sole_load(rewriter, low);
  const bool low_is_later =
      rewriter.definition(low.value()).position > rewriter.definition(high.value()).position;
  Inst* later = low_is_later ? low_load : high_load;
  if (high_load == nullptr || later == nullptr) return false;
  if (low_load != nullptr) low_load->op = narrow_access(*low_load)->low;
  high_load->op = narrow_access(*high_load)->high;
  const auto uses = with_tied(later->uses(), low_is_later ? high : low);
  rewriter.hand_over(*later, join.defs().first(1), std::span(uses).first(later->use_count + 1));
  rewriter.remove(join);
  return true;
}

bool selects_only_sources(const Inst& inst) {
  return inst.form == isa::Form::sdwa && !inst.verbatim && inst.modifiers.dst_sel == Select::dword &&
         !inst.modifiers.clamp && inst.modifiers.omod == 0;
}

bool compute_in_place(Rewriter& rewriter, Inst& join, const Operand& low, const Operand& high) {
  const Inst* def = rewriter.sole_def(high);
  if (def == nullptr || (rewriter.plain_op(*def) == Op::count && !selects_only_sources(*def))) return false;
  const mir::Function& fn = rewriter.fn;
  const isa::InstInfo& row = fn.info(def->op);
  const auto storage = with_tied(def->uses(), low);
  const auto uses = std::span(storage).first(def->use_count + 1);
  if (std::ranges::any_of(def->uses(), [&](const Operand& use) { return mir::same_source(use, low); }))
    return false;
  if (def->op == Op::v_fma_mixlo_f16)
    return rewriter.replace(join, {.op = Op::v_fma_mixhi_f16, .uses = uses});
  if (def->op == Op::v_cvt_f16_f32 && def->form == isa::Form::native &&
      !fn.may_use_upper_half(row, row.defs[0])) {
    const auto mixed = with_tied(times_one(def->use(0)), low);
    return fn.float_mode.f16_f64_denormals && !fn.float_mode.is_dynamic &&
           rewriter.replace(join, {.op = Op::v_fma_mixhi_f16, .uses = std::span(mixed).first(4)});
  }
  if (!isa::is_16_bit(row.defs[0].type) || row.unit != isa::Unit::valu ||
      row.traits.has(isa::Trait::last_use_is_def))
    return false;
  if (row.traits.has(isa::Trait::takes_sdwa)) {
    isa::Modifiers modifiers = def->modifiers;
    modifiers.dst_sel = Select::word1;
    modifiers.dst_unused = isa::Unused::preserve;
    return rewriter.replace(join,
                            {.op = def->op, .uses = uses, .form = isa::Form::sdwa, .modifiers = modifiers});
  }
  if (def->modifiers != isa::Modifiers() || !fn.may_use_upper_half(row, row.defs[0]) ||
      !rewriter.replace(join, {.op = def->op, .uses = uses}))
    return false;
  join.def().hi = true;
  return true;
}

}  // namespace

bool fold_parts(Rewriter& rewriter, Inst& inst) {
  if (!isa::is_vector_alu(inst.info().format)) return store_in_place(rewriter, inst);
  const auto may_be_bypassed = [&](const Operand& use) {
    return use.dwords == 1 && rewriter.near_def(use) != nullptr;
  };
  const bool is_narrow_product = inst.op == Op::v_mul_u32_u24 || inst.op == Op::v_mul_i32_i24 ||
                                 inst.op == Op::v_mad_u32_u24 || inst.op == Op::v_mad_i32_i24;
  const bool may_take_parts = is_narrow_product || converts_integer(inst.op) || has_narrow_use(inst.info()) ||
                              rewriter.fn.target.has(Feature::sdwa);
  if (!may_take_parts || rewriter.plain_op(inst) != inst.op || inst.use_count > 3 ||
      std::ranges::none_of(inst.uses(), may_be_bypassed))
    return false;
  if (convert_byte(rewriter, inst)) return true;

  const isa::InstInfo& row = rewriter.fn.info(inst.op);
  std::array<Operand, 3> uses;
  bool any = false;
  for (unsigned i = 0; i < inst.use_count; ++i) {
    uses[i] = inst.use(i);
    any |= is_narrow_product ? i < 2 && skip_extension(rewriter, uses[i])
                             : select_half(rewriter, uses[i], row, i);
  }
  if (any &&
      rewriter.replace(
          inst, {.op = inst.op, .uses = std::span(uses).first(inst.use_count), .modifiers = inst.modifiers}))
    return true;
  return use_sdwa(rewriter, inst);
}

bool fold_pack(Rewriter& rewriter, Inst& inst) {
  if (inst.op != Op::v_perm_b32 || rewriter.constant_of(inst.use(2)) != model::kPermLowHalves) return false;
  const Operand high = inst.use(0);
  const Operand low = inst.use(1);
  const mir::Function& fn = rewriter.fn;
  if (!in_vgpr(fn, high) || !in_vgpr(fn, low) || !in_vgpr(fn, inst.def()) || rewriter.most_uses(low) != 1)
    return false;
  return load_in_place(rewriter, inst, low, high) || compute_in_place(rewriter, inst, low, high);
}

}  // namespace lanewise::codegen
