#include <algorithm>
#include <bit>

#include "isa/codec.h"
#include "isa/layout.h"
#include "isa/legality.h"
#include "support/bits.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace {

using Code = std::span<const uint32_t>;

/// 0 if the encoding lacks the field or the code ends before it.
uint32_t get(Code code, const Layout& layout, Field field) {
  uint32_t value = 0;
  do {
    const BitRun run = layout[field];
    if (run.word < code.size()) value |= std::rotr(code[run.word] & run.mask, run.rotation);
    field = run.next;
  } while (field != Field::opcode);
  return value;
}

bool matches(Code code, const Layout& layout) {
  return layout.mask != 0 && (code[0] & layout.mask) == layout.fixed[0];
}

/// Fills in the operands and modifiers of an instruction whose row and form are known.
class Reader {
 public:
  Reader(Code code, const Codebook& book, const Layout& layout, Inst& inst, Target target)
      : code_(code),
        book_(book),
        layout_(layout),
        inst_(inst),
        row_(info(inst.op, target)),
        target_(target) {}

  void read_modifiers() {
    Modifiers& modifiers = inst_.modifiers;
    update_modifiers(modifiers, [&](Field field, unsigned) { return read(field); });
    if (row_.immediate != Immediate::none || is_dpp(inst_.form)) {
      const uint32_t offset = read(Field::offset);
      modifiers.offset =
          has_signed_immediate(row_, target_) ? sign_extend(offset, layout_[Field::offset].width) : offset;
    }
    if (is_dpp16(inst_.form)) {
      modifiers.row_mask = read(Field::row_mask);
      modifiers.bank_mask = read(Field::bank_mask);
    } else if (is_dpp8(inst_.form)) {
      modifiers.fetch_inactive = read(Field::form_marker) == kDpp8FetchInactiveMarker;
    } else if (inst_.form == Form::sdwa) {
      modifiers.src0_sel = read_select(Field::src0_sel);
      modifiers.src1_sel = read_select(Field::src1_sel);
      modifiers.dst_sel = read_select(Field::dst_sel);
    }
  }

  /// Needs the modifiers.
  void read_operands() {
    for (unsigned index = 0; index < row_.def_count; ++index) {
      inst_.defs[index] = read_register(Field::def0 + index, row_.defs[index]);
    }
    if (read(Field::def_hi) != 0) inst_.defs[0].hi = true;
    if (layout_.has(Field::has_mask_def) && row_.def_count != 0 && read(Field::has_mask_def) == 0)
      inst_.defs[0] = {kVcc};
    for (unsigned index = 0; index < row_.use_count; ++index) inst_.uses[index] = read_use(index);
    if (is_swap(row_)) inst_.defs[1] = inst_.uses[0];
    if (is_atomic(row_) ? !says_result(inst_.modifiers) : inst_.modifiers.lds) inst_.defs[0] = {};
  }

  /// Up to gfx9, a scalar load's offset field may hold a register, or on gfx7 ask for a literal. Returns the
  /// dwords that this adds.
  unsigned read_scalar_offset() {
    if (!layout_.has(Field::has_offset) || row_.use_count == 0) return 0;
    const bool is_gfx7 = layout_.dwords == 1;
    const bool has_offset = read(Field::has_offset) != 0;
    const bool has_literal = is_gfx7 && !has_offset && read(Field::offset) == kLiteral.code;
    int32_t& offset = inst_.modifiers.offset;
    if (read(Field::has_offset_register) == 0) {
      inst_.uses[1].reg = has_offset || has_literal ? kNull : scalar(read(Field::offset) & 0xff);
    }
    if (!has_offset) offset = 0;
    // A literal that overflows stays out of range.
    if (has_literal && code_.size() > 1) offset = code_[1] <= INT32_MAX / 4 ? code_[1] : -1;
    if (is_gfx7) offset *= 4;
    return has_literal;
  }

 private:
  uint32_t read(Field field) const { return get(code_, layout_, field); }
  Select read_select(Field field) const {
    return layout_.has(field) ? static_cast<Select>(read(field)) : Select::dword;
  }
  Reg scalar(unsigned code) const {
    return sgpr(code < book_.scalar_regs.size() ? book_.scalar_regs[code] : code);
  }

  Operand read_register(Field field, const OperandInfo& kind) const {
    if (!layout_.has(field)) return {kVcc};
    const bool is_marked_scalar = (field == Field::use0 && read(Field::scalar0) != 0) ||
                                  (field == Field::use1 && read(Field::scalar1) != 0);
    const bool is_vector_number =
        layout_[field].width < 9 && kind.accepts.has_any({Accept::vgpr, Accept::agpr}) && !is_marked_scalar;
    const Reg reg = is_vector_number ? vgpr(read(field)) : scalar(read(field));
    if (reg.is_vgpr() && kind.accepts.has(Accept::agpr) &&
        (!kind.accepts.has(Accept::vgpr) || read(agpr_field(row_, field)) != 0)) {
      return {agpr(reg.code - Reg::kFirstVgpr)};
    }
    if (is_short(row_, inst_.form) && kind.halves && reg >= vgpr(kShortHalfBit)) {
      return {.reg = {static_cast<uint16_t>(reg.code - kShortHalfBit)}, .hi = true};
    }
    return {reg};
  }

  bool is_scratch_address_left_out(unsigned use) const {
    const Reg base = scalar(read(Field::use1));
    if (use != 0) return use == 1 && (base == book_.no_scalar_address || base == kExecHi);
    return layout_.has(Field::has_vector_address) ? read(Field::has_vector_address) == 0
                                                  : base != book_.no_scalar_address;
  }

  unsigned image_fields() const {
    const bool is_separate =
        read(Field::separate_addresses) != 0 || target_.generation() == Generation::gfx12;
    return is_separate ? std::min(image_address_dwords(inst_), image_address_fields(inst_.op, target_)) : 1;
  }

  bool is_left_out(unsigned use) const {
    if (row_.uses[use].accepts == Accept::off) return true;
    const Modifiers& modifiers = inst_.modifiers;
    switch (row_.format) {
      case Format::global: return use == 1 && scalar(read(Field::use1)) == book_.no_scalar_address;
      case Format::scratch: return is_scratch_address_left_out(use);
      case Format::mubuf:
      case Format::mtbuf: return use == 0 && !modifiers.offen && !modifiers.idxen && !modifiers.addr64;
      case Format::mimg: return use >= kFirstImageAddress + image_fields();
      default: return false;
    }
  }

  Operand read_use(unsigned index) const {
    if (is_left_out(index)) return {};
    if (row_.uses[index].accepts == Accept::literal) return {kLiteral};
    if (is_tied(row_, index) && !is_atomic(row_)) return inst_.defs[0];
    Operand use = read_register(field_of_use(row_, index), row_.uses[index]);
    if (!is_vector_alu(row_.format)) return use;
    use.hi = use.hi || read(Field::hi0 + index) != 0;
    use.hi_for_hi = has_hi_for_hi(row_, index) && read(Field::hi_for_hi0 + index) != 0;
    if (index >= 3) return use;
    use.neg = read(Field::neg0 + index) != 0;
    use.abs = read(Field::abs0 + index) != 0;
    use.neg_hi = read(Field::neg_hi0 + index) != 0;
    return use;
  }

  Code code_;
  const Codebook& book_;
  const Layout& layout_;
  Inst& inst_;
  const InstInfo& row_;
  Target target_;
};

/// The longest signature comes first, since a short one can be a long one's prefix.
constexpr std::array kMatchOrder{
    Encoding::sop1,    Encoding::sopc,  Encoding::sopp,  Encoding::sopk,        Encoding::sop2,
    Encoding::vop1,    Encoding::vopc,  Encoding::vop2,  Encoding::mfma_scaled, Encoding::vop3p,
    Encoding::vop3,    Encoding::smem,  Encoding::ds,    Encoding::flat,        Encoding::global,
    Encoding::scratch, Encoding::mubuf, Encoding::mtbuf, Encoding::mimg,        Encoding::image_sampled};

std::optional<Op> scaled_form_of(std::optional<Op> op) {
  if (op == Op::v_mfma_f32_16x16x128_f8f6f4) return Op::v_mfma_scale_f32_16x16x128_f8f6f4;
  if (op == Op::v_mfma_f32_32x32x64_f8f6f4) return Op::v_mfma_scale_f32_32x32x64_f8f6f4;
  return std::nullopt;
}

/// The row and form, from the signature, the opcode and the first source.
std::optional<Inst> identify(Code code, const Codebook& book, Target target) {
  const auto* encoding =
      std::ranges::find_if(kMatchOrder, [&](Encoding candidate) { return matches(code, book[candidate]); });
  if (encoding == kMatchOrder.end()) return std::nullopt;
  const Layout& layout = book[*encoding];
  const bool is_scaled = *encoding == Encoding::mfma_scaled;
  const Format format = is_scaled                              ? Format::vop3p
                        : *encoding == Encoding::image_sampled ? Format::mimg
                                                               : static_cast<Format>(*encoding);
  const unsigned opcode = get(code, layout, Field::opcode);
  std::optional<Op> op = op_numbered(target, format, opcode);
  if (is_scaled) op = scaled_form_of(op);
  const bool promoted = !op && format == Format::vop3;
  for (const Format shorter : {Format::vop1, Format::vop2, Format::vopc}) {
    if (promoted && !op && opcode >= book.promotion_of(shorter)) {
      op = op_numbered(target, shorter, opcode - book.promotion_of(shorter));
    }
  }
  if (!op) return std::nullopt;

  Inst inst{.op = *op, .form = promoted ? Form::vop3 : Form::native};
  const unsigned source = is_vector_alu(format) ? get(code, layout, Field::use0) : 0;
  if (source == kSdwaMarker && !promoted) inst.form = Form::sdwa;
  if (source == kDpp16Marker) inst.form = promoted ? Form::vop3_dpp16 : Form::dpp16;
  if (source == kDpp8Marker || source == kDpp8FetchInactiveMarker) {
    inst.form = promoted ? Form::vop3_dpp8 : Form::dpp8;
  }
  return inst;
}

/// Reads the literal, if there is one, from after the `dwords` already counted. False if the code ends early.
bool finish(Decoded& decoded, Code code) {
  const bool in_first = has_literal(decoded.inst);
  const bool in_second = decoded.paired && has_literal(*decoded.paired);
  decoded.dwords += in_first || in_second;
  if (decoded.dwords > code.size()) return false;
  if (in_first) decoded.inst.literal = code[decoded.dwords - 1];
  if (decoded.paired && in_second) decoded.paired->literal = code[decoded.dwords - 1];
  return true;
}

std::optional<Inst> read_half(Code code, const Codebook& book, Encoding half, Target target) {
  const Layout& layout = book[half];
  const std::optional<Op> op = dual_op(get(code, layout, Field::opcode));
  if (!op) return std::nullopt;
  Inst inst{.op = *op};
  Reader(code, book, layout, inst, target).read_operands();
  return inst;
}

std::optional<Decoded> decode_pair(Code code, const Codebook& book, Target target) {
  const std::optional<Inst> x = read_half(code, book, Encoding::dual_x, target);
  std::optional<Inst> y = read_half(code, book, Encoding::dual_y, target);
  if (!x || !y) return std::nullopt;
  // The low bit of Y's destination is not encoded: it is the opposite of X's.
  y->defs[0].reg.code |= ~x->defs[0].reg.code & 1;
  const unsigned shared = use_sharing_def(info(y->op));
  if (shared != kMaxUses) y->uses[shared] = y->defs[0];
  Decoded decoded{{*x, y}, book[Encoding::dual_x].dwords};
  if (!can_pair(*x, *y, target) || !finish(decoded, code)) return std::nullopt;
  return decoded;
}

}  // namespace

std::optional<Decoded> decode(Code code, Target target) {
  if (code.empty()) return std::nullopt;
  const Codebook& book = codebook(target);
  if (target.has(Feature::dual_issue) && matches(code, book[Encoding::dual_x]))
    return decode_pair(code, book, target);
  const std::optional<Inst> inst = identify(code, book, target);
  if (!inst) return std::nullopt;

  const Layout& layout = layout_of(book, info(inst->op, target), inst->form);
  const unsigned address_words = get(code, layout, Field::separate_addresses);
  // An `Inst` has no room for gfx10's longer lists of addresses.
  if (!matches(code, layout) || address_words > 1) return std::nullopt;
  Decoded decoded{{*inst}, layout.dwords + address_words};
  Reader reader(code, book, layout, decoded.inst, target);
  reader.read_modifiers();
  // llc sets gfx942's scope bits on gfx90a too, where its assembler leaves them clear.
  if (inst->op == Op::buffer_wbl2 && !target.has(Feature::scope_cache_bits))
    decoded.inst.modifiers.glc = decoded.inst.modifiers.scc = false;
  reader.read_operands();
  decoded.dwords += reader.read_scalar_offset();
  if (!finish(decoded, code) || find_violation(decoded.inst, layout, target)) return std::nullopt;
  return decoded;
}

}  // namespace lanewise::isa
