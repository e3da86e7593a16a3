#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>

#include "isa/codec.h"
#include "isa/immediates.h"
#include "isa/numbers.h"
#include "isa/opcodes.h"
#include "isa/rules.h"
#include "isa/syntax.h"
#include "support/bits.h"
#include "support/format.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace {

std::string register_text(Reg reg, unsigned dwords, Target target) {
  for (const NamedRegister& named : kNamesPastTheSgprs) {
    if (named.reg == reg && named.dwords == dwords && reg >= sgpr(target.processor->sgprs))
      return std::string(named.name);
  }
  for (const NamedRegister& named : kNamedRegisters) {
    if (named.reg == reg && (named.dwords == 0 || named.dwords == dwords)) return std::string(named.name);
  }
  for (const RegisterFile& file : kRegisterFiles) {
    if (reg < file.first || reg >= file.first + file.size) continue;
    const unsigned first = reg.code - file.first.code;
    if (dwords <= 1) return format_text("{}{}", file.prefix, first);
    return format_text("{}[{}:{}]", file.prefix, first, first + dwords - 1);
  }
  return format_text("<register {}>", reg.code);
}

std::string constant_text(Reg reg, const OperandInfo& kind) {
  if (reg < kFirstFloatConstant)
    return std::to_string(sign_extend(inline_constant_bits(reg, DataType::i32, 1), 32));
  const unsigned index = reg.code - kFirstFloatConstant.code;
  return std::string(index + 1 == kFloatConstantCount && is_64_bit(kind) ? kDoubleInverseTwoPi
                                                                         : kFloatNames[index]);
}

std::string float_text(double value) {
  if (std::isinf(value)) return format_text("{}{}", value < 0 ? "-" : "", kInfinityName);
  return format_text("{:.16e}", value);
}

/// A literal that an assembler would turn into an inline constant is written in lit().
std::string literal_text(uint32_t literal, const Operand& operand, Op op, unsigned index, Target target) {
  const OperandInfo& kind = info(op, target).uses[index];
  if (is_16_bit(kind.type)) literal &= 0xffff;
  const std::optional<Reg> as_integer = inline_constant(literal, DataType::i32, 1);
  if (kind.accepts == Accept::literal && kind.type == DataType::i32 && as_integer &&
      *as_integer < kFirstFloatConstant)
    return constant_text(*as_integer, kind);
  bool could_be_inline = constant_for_literal(literal, written_kind(op, index, target), target).has_value();
  std::string text = format_text("{:#x}", literal);
  if (kind.type == DataType::f64) {
    // LLVM's assembler takes neg and abs only on a float, and reads a small integer as the low half.
    const auto value = std::bit_cast<double>(uint64_t{literal} << 32);
    if ((operand.neg || operand.abs) && !std::isnan(value)) {
      text = float_text(value);
    } else {
      could_be_inline |= inline_constant(literal, DataType::i64, 2).has_value();
    }
  }
  return could_be_inline ? format_text("lit({})", text) : text;
}

std::string signed_hex(int64_t value) { return format_text("{:#x}", value); }

template <typename Enum>
std::string_view name_in(std::span<const std::string_view> names, Enum value) {
  return static_cast<size_t>(value) < names.size() ? names[static_cast<size_t>(value)] : "<reserved>";
}

class Printer {
 public:
  Printer(const Inst& inst, Target target, std::string& text)
      : inst_(spelt_out(inst, target)),
        row_(info(inst.op, target)),
        modifiers_(inst_.modifiers),
        target_(target),
        text_(text) {}

  void print_alone() {
    add("{}{}", mnemonic(inst_.op, target_), suffix());
    add_operands(false);
    add_address_modifiers();
    add_selects();
    add_flags(cache_flags(row_, target_));
    add_hints();
    add_numbered_modifiers();
    add_flags(kLastFlags);
    if (is_written_with_lds_modifier(row_)) add(" lds");
    if (modifiers_.omod != 0) add(" {}", kOutputModifierNames[modifiers_.omod]);
    add_dpp();
    add_sdwa();
  }

  void print_half() {
    add("v_dual_{}", mnemonic(inst_.op, target_).substr(2));
    add_operands(true);
  }

 private:
  template <typename... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    fmt::vformat_to(std::back_inserter(text_), format, fmt::make_format_args(args...));
  }

  std::string_view suffix() const {
    const bool is_long = !is_short(row_, inst_.form);
    if (inst_.form == Form::sdwa)
      return row_.format == Format::vopc && target_.generation() == Generation::gfx8 ? "" : "_sdwa";
    if (inst_.op == Op::v_pk_fmac_f16 && target_.generation() == Generation::gfx9) return "_e32";
    if (is_dpp(inst_.form)) return is_long ? "_e64_dpp" : row_.format == Format::vopc ? "" : "_dpp";
    if (!is_short_vector(row_.format) || row_.traits.has(Trait::short_only)) return "";
    return is_long ? "_e64" : "_e32";
  }

  void add_operands(bool is_half) {
    std::string_view separator = " ";
    const WrittenOperands written(row_, target_);
    for (const Field field : written.fields()) {
      const bool is_mask = is_use(field) && row_.uses[operand_index(field)].type == DataType::lane_mask;
      const std::string part = is_half && is_mask ? "" : part_text(field);
      if (part.empty()) continue;
      add("{}{}", separator, part);
      separator = ", ";
    }
  }

  /// Empty if the part is not written.
  std::string part_text(Field field) const {
    if (field == Field::offset) {
      if (row_.immediate == Immediate::optional && modifiers_.offset == 0) return "";
      return print_immediate(row_.immediate, modifiers_.offset, target_);
    }
    const unsigned index = operand_index(field);
    if (is_def(field)) {
      if (inst_.defs[index].reg.is_off() && (is_atomic(row_) || modifiers_.lds)) return "";
      return value_text(inst_.defs[index], row_.defs[index], def_dwords(inst_, index, target_));
    }
    if (row_.format == Format::smem && index == 1) return scalar_offset_text();
    if (row_.format == Format::mimg && index == kFirstImageAddress) return image_address_text();
    return use_text(index);
  }

  std::string value_text(const Operand& operand, const OperandInfo& kind, unsigned dwords) const {
    if (operand.reg.is_inline_constant()) return constant_text(operand.reg, kind);
    std::string text = register_text(operand.reg, dwords, target_);
    if (operand.reg.is_vgpr() && is_written_as_half(row_, kind, target_)) text += operand.hi ? ".h" : ".l";
    return text;
  }

  std::string use_text(unsigned index) const {
    const Operand& use = inst_.uses[index];
    std::string text = use.reg == kLiteral
                           ? literal_text(inst_.literal, use, inst_.op, index, target_)
                           : value_text(use, row_.uses[index], use_dwords(inst_, index, target_));
    if (index < 2 && (index == 0 ? modifiers_.src0_sext : modifiers_.src1_sext))
      text = format_text("sext({})", text);
    // Between bars, LLVM's assembler ignores lit().
    if (use.abs) text = text.starts_with("lit(") ? format_text("abs({})", text) : format_text("|{}|", text);
    if (!use.neg || has_neg_lists(row_)) return text;
    // A minus sign would read as part of the number.
    const bool is_number = !use.abs && (use.reg.is_inline_constant() || use.reg == kLiteral);
    return is_number ? format_text("neg({})", text) : "-" + text;
  }

  std::string scalar_offset_text() const {
    const Generation generation = target_.generation();
    const bool writes_null = generation == Generation::gfx10 || generation == Generation::gfx11;
    if (inst_.uses[1].reg == kNull && (modifiers_.offset != 0 || !writes_null))
      return signed_hex(modifiers_.offset / scalar_offset_unit(target_));
    if (modifiers_.offset == 0 && generation != Generation::gfx12) return use_text(1);
    return format_text("{} offset:{}", use_text(1), signed_hex(modifiers_.offset));
  }

  std::string image_address_text() const {
    std::string text = use_text(kFirstImageAddress);
    if (inst_.uses[kFirstImageAddress + 1].reg.is_off()) return text;
    for (unsigned index = kFirstImageAddress + 1; index < kMaxUses; ++index) {
      if (!inst_.uses[index].reg.is_off()) text += ", " + use_text(index);
    }
    return format_text("[{}]", text);
  }

  void add_flags(std::span<const NamedModifier> names) {
    for (const NamedModifier& flag : names) {
      if (modifier_value(modifiers_, flag.field) != 0) add(" {}", flag.name);
    }
  }

  void add_hints() {
    if (modifiers_.th != 0) {
      const std::string name = hint_name(row_, modifiers_.th, modifiers_.scope);
      add(" th:{}", name.empty() ? signed_hex(modifiers_.th) : name);
    }
    if (modifiers_.scope != CacheScope::cu) add(" scope:{}", name_in(kScopeNames, modifiers_.scope));
  }

  void add_numbered_modifiers() {
    if (modifiers_.cbsz != 0) add(" cbsz:{}", unsigned{modifiers_.cbsz});
    if (modifiers_.abid != 0) add(" abid:{}", unsigned{modifiers_.abid});
    if (modifiers_.blgp != 0 && writes_blgp_as_neg(inst_.op, target_)) {
      add_list("neg", modifiers_.blgp, 3);
    } else if (modifiers_.blgp != 0) {
      add(" blgp:{}", unsigned{modifiers_.blgp});
    }
    if (modifiers_.byte_sel != 0 && target_.generation() != Generation::gfx9)
      add(" byte_sel:{}", unsigned{modifiers_.byte_sel});
  }

  void add_address_modifiers() {
    const unsigned format = modifiers_.buffer_format;
    if (row_.format == Format::mtbuf && format != kDefaultBufferFormat) {
      const std::string name = buffer_format_name(format, target_.generation());
      add(" format:{}", name.empty() ? std::to_string(format) : "[" + name + "]");
    }
    if (row_.format == Format::mimg) {
      if (modifiers_.dmask != 0) add(" dmask:{:#x}", unsigned{modifiers_.dmask});
      if (target_.has(Feature::image_dim_field))
        add(" dim:{}{}", kDimPrefix, name_in(kDimNames, modifiers_.dim));
    }
    add_flags(kAddressFlags);
    const int offset = modifiers_.offset;
    if (offset == 0 || row_.format == Format::smem) return;
    if (row_.immediate == Immediate::truth_table)
      add(" bitop3:{}", print_immediate(row_.immediate, offset, target_));
    if (row_.immediate == Immediate::memory_offset) add(" offset:{}", offset);
    if (row_.immediate == Immediate::swizzle)
      add(" offset:{}", print_immediate(Immediate::swizzle, offset, target_));
    if (row_.immediate == Immediate::offset_pair) {
      if ((offset & 0xff) != 0) add(" offset0:{}", offset & 0xff);
      if (offset >> 8 != 0) add(" offset1:{}", offset >> 8);
    }
  }

  /// Adds `name:[...]`, with `count` numbers of `width` bits from the low end of `bits`.
  void add_list(std::string_view name, unsigned bits, unsigned count, unsigned width = 1) {
    add(" {}:", name);
    for (unsigned index = 0; index < count; ++index) {
      add("{}{}", index == 0 ? '[' : ',', bits >> index * width & low_bits(width));
    }
    add("]");
  }

  /// A bit for each use.
  template <typename Test>
  unsigned uses_where(Test test) const {
    unsigned bits = 0;
    for (unsigned index = 0; index < row_.use_count; ++index) {
      if (test(inst_.uses[index], index)) bits |= 1 << index;
    }
    return bits;
  }

  void add_selects() {
    const unsigned count = row_.use_count;
    const unsigned hi = uses_where([](const Operand& use, unsigned) { return use.hi; });
    if (row_.traits.has(Trait::lane_controls)) {
      const unsigned controls = modifiers_.fetch_inactive | modifiers_.bound_control << 1;
      if (!is_swap(row_) && controls != 0) add_list("op_sel", controls, 2);
      if (is_swap(row_))
        add("{}{}", modifiers_.bound_control ? " bound_ctrl:1" : "",
            modifiers_.fetch_inactive ? " fi:1" : "");
    } else if (modifiers_.op_sel != 0) {
      const unsigned entries = raw_op_sel_entries(row_);
      add_list("op_sel",
               entries == 4 ? modifiers_.op_sel : (modifiers_.op_sel & 3) | (modifiers_.op_sel >> 3 << 2),
               entries);
    } else if (modifiers_.byte_sel != 0 && target_.generation() == Generation::gfx9) {
      add_list("op_sel", modifiers_.byte_sel << 2, 4);
    } else if (is_mfma(row_)) {
      add_scale_selects(hi);
    } else if (row_.format == Format::vop3p) {
      if (hi != 0) add_list("op_sel", hi, count);
      add_packed_selects();
    } else if (!is_short(row_, inst_.form) && (hi != 0 || inst_.defs[0].hi)) {
      // LLVM leaves out the op_sel of v_cndmask_b16, so it is written only for a half that has no .h.
      const bool is_said =
          uses_where([](const Operand& use, unsigned) { return use.hi && !use.reg.is_vgpr(); }) == 0;
      if (inst_.op == Op::v_cndmask_b16 && is_said) return;
      const bool lists_def = row_.def_count != 0 && !(row_.format == Format::vopc && is_dpp(inst_.form));
      add_list("op_sel", hi | inst_.defs[0].hi << count, count + lists_def);
    }
  }

  void add_scale_selects(unsigned hi) {
    if (encoding_of(row_, inst_.form) != Encoding::mfma_scaled) return;
    if (hi != 0) add_list("op_sel", hi >> kFirstScale, 3);
    add_list("op_sel_hi",
             uses_where([](const Operand& use, unsigned) { return use.hi_for_hi; }) >> kFirstScale, 3);
  }

  void add_packed_selects() {
    if (modifiers_.index_key != 0) add(" index_key:{}", unsigned{modifiers_.index_key});
    const unsigned count = std::min<unsigned>(row_.use_count, 3);
    const bool usual = default_hi_for_hi(row_);
    const unsigned hi_for_hi = low_bits(count) & uses_where([&](const Operand& use, unsigned index) {
                                 return has_hi_for_hi(row_, index) ? use.hi_for_hi : usual;
                               });
    if (hi_for_hi != (usual ? low_bits(count) : 0)) add_list("op_sel_hi", hi_for_hi, count);
    if (!has_neg_lists(row_)) return;
    const unsigned neg = uses_where([](const Operand& use, unsigned) { return use.neg; });
    const unsigned neg_hi = uses_where([](const Operand& use, unsigned) { return use.neg_hi; });
    if (neg != 0) add_list("neg_lo", neg, count);
    if (neg_hi != 0) add_list("neg_hi", neg_hi, count);
  }

  void add_dpp() {
    if (!is_dpp(inst_.form)) return;
    const int control = modifiers_.offset;
    if (is_dpp8(inst_.form)) {
      add_list("dpp8", control, 8, 3);
    } else {
      add_dpp16_control(control);
      add(" row_mask:{:#x} bank_mask:{:#x}", unsigned{modifiers_.row_mask}, unsigned{modifiers_.bank_mask});
      if (modifiers_.bound_control) add(" bound_ctrl:1");
    }
    if (modifiers_.fetch_inactive) add(" fi:1");
  }

  void add_dpp16_control(int control) {
    const DppControls* run = find_dpp_controls(control, target_);
    if (run == nullptr) {
      add(" <control {:#x}>", control);
    } else if (run->base == 0) {
      add_list(run->name, control, 4, 2);
    } else if (run->base == run->last) {
      add(" {}", run->name);
    } else {
      add(" {}:{}", dpp_name(*run, target_), control - run->base);
    }
  }

  void add_sdwa() {
    if (inst_.form != Form::sdwa) return;
    if (row_.format != Format::vopc && !reads_8_bit_float(inst_.op)) {
      add(" dst_sel:{} dst_unused:{}", name_in(kSelectNames, modifiers_.dst_sel),
          name_in(kUnusedNames, modifiers_.dst_unused));
    }
    add(" src0_sel:{}", name_in(kSelectNames, modifiers_.src0_sel));
    if (row_.use_count > 1) add(" src1_sel:{}", name_in(kSelectNames, modifiers_.src1_sel));
  }

  const Inst inst_;
  const InstInfo& row_;
  const Modifiers& modifiers_;
  Target target_;
  std::string& text_;
};

}  // namespace

std::string print(const Issue& issue, Target target) {
  std::string text;
  if (!issue.paired) {
    Printer(issue.inst, target, text).print_alone();
    return text;
  }
  Printer(issue.inst, target, text).print_half();
  text += " :: ";
  Printer(*issue.paired, target, text).print_half();
  return text;
}

}  // namespace lanewise::isa
