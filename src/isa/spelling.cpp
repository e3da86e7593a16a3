#include "isa/spelling.h"

#include <algorithm>

#include "isa/opcodes.h"
#include "isa/syntax.h"
#include "support/error.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace {

using enum Generation;

struct ModifierRule {
  std::string_view name;
  /// The field that the encoding must have, even if the value is the default; `opcode` if the encoder checks
  /// that.
  Field field = Field::opcode;
  bool shares_rank = false;  ///< It may come before or after the one above.
};

constexpr ModifierRule beside(std::string_view name, Field field = Field::opcode) {
  return {name, field, true};
}

/// In `kModifierRules` this name stands for every DPP control, and mul stands for div too.
constexpr std::string_view kDppControl = "dpp8";

/// In the order that they must be written in.
constexpr auto kModifierRules = std::to_array<ModifierRule>({
    {"format", Field::buffer_format},
    {"dmask", Field::dmask},
    {"dim", Field::dim},
    {"idxen"},
    {"offen"},
    {"addr64"},
    {"bitop3"},
    {"offset"},
    {"offset0"},
    {"offset1"},
    {"op_sel"},
    {"index_key", Field::index_key},
    {"op_sel_hi"},
    {"neg_lo"},
    {"neg_hi"},
    {"unorm"},
    {"gds"},
    {"glc"},
    beside("slc"),
    beside("dlc"),
    beside("scc"),
    beside("sc0"),
    beside("sc1"),
    beside("nt"),
    beside("th", Field::th),
    beside("scope", Field::scope),
    {"cbsz", Field::cbsz},
    {"abid", Field::abid},
    {"blgp", Field::blgp},
    {"neg"},
    {"byte_sel", Field::byte_sel},
    {"r128"},
    {"a16"},
    {"lds"},
    {"tfe"},
    {"lwe"},
    {"da"},
    {"d16"},
    {"clamp"},
    {"mul"},
    {kDppControl},
    {"row_mask", Field::row_mask},
    {"bank_mask", Field::bank_mask},
    {"bound_ctrl", Field::bound_control},
    {"fi", Field::fetch_inactive},
    {"dst_sel", Field::dst_sel},
    {"dst_unused", Field::dst_unused},
    {"src0_sel", Field::src0_sel},
    {"src1_sel", Field::src1_sel},
});

const ModifierRule& rule_of(std::string_view name) {
  const auto* rule = std::ranges::find(kModifierRules, name == "div" ? "mul" : name, &ModifierRule::name);
  return rule != kModifierRules.end() ? *rule : rule_of(kDppControl);
}

const ModifierRule* rank_of(const ModifierRule* rule) {
  while (rule->shares_rank) --rule;
  return rule;
}

class Checker {
 public:
  Checker(const Spelling& spelling, const Inst& inst, Target target)
      : mnemonic_(spelling.mnemonic),
        modifiers_(spelling.modifiers),
        spelling_(spelling),
        inst_(inst),
        row_(info(inst.op, target)),
        layout_(layout_of(codebook(target), row_, inst.form)),
        target_(target) {}

  void run() const {
    check_name();
    check_suffix();
    check_order();
    for (const WrittenModifier& modifier : modifiers_) {
      if (!applies(modifier)) fail("{} does not apply to {}", modifier.text, mnemonic_.written);
    }
    if (row_.format == Format::mimg && target_.has(Feature::image_dim_field) && !has("dim"))
      fail("{} needs a dim", mnemonic_.written);
    check_halves();
    check_sext();
    for (unsigned index = 0; index < row_.use_count; ++index) {
      if (spelling_.numbers[index].reg.is_off()) continue;
      if (const char* reason = number_violation(index))
        fail("use {} of {} {}", index, mnemonic_.written, reason);
    }
  }

 private:
  bool has(std::string_view name) const {
    return std::ranges::count(modifiers_, name, &WrittenModifier::name) != 0;
  }

  /// gfx11 and gfx12 also go by most of the older names, and CDNA3 by those of its MFMAs.
  bool takes_other_names() const {
    if (target_.in_range(gfx7, gfx10))
      return row_.unit == Unit::matrix && target_.has(Feature::scope_cache_bits);
    const bool is_nc_16 = row_.name.find("_nc_") != std::string_view::npos && row_.name.ends_with("16");
    return !is_nc_16 && inst_.op != Op::image_atomic_fadd &&
           row_.name.find("_co_ci_") == std::string_view::npos;
  }

  void check_name() const {
    const std::string own = mnemonic(inst_.op, target_);
    const std::string_view name = mnemonic_.name;
    if (mnemonic_.is_dual ? name.ends_with(own.substr(1)) : name == own) return;
    if (!takes_other_names() && !mnemonic_.is_alias)
      fail("{} calls {} {}", target_.processor->name, name, own);
  }

  void check_suffix() const {
    const bool is_long = !is_short(row_, inst_.form);
    const Length length = mnemonic_.length;
    bool fits = true;
    if (mnemonic_.is_dual) {
      fits = mnemonic_.written == mnemonic_.name;
    } else if (inst_.form == Form::sdwa) {
      fits = length == Length::shortest && !mnemonic_.is_dpp;
    } else if (is_dpp(inst_.form)) {
      fits = !mnemonic_.is_sdwa &&
             length == (is_long && mnemonic_.is_dpp ? Length::long_form : Length::shortest);
    } else if (length == Length::long_form) {
      fits = inst_.op != Op::v_readlane_b32 && inst_.op != Op::v_writelane_b32;
    } else {
      fits = length == Length::shortest || !is_long;
    }
    if (!fits) fail("the suffix of {} does not suit its operands and modifiers", mnemonic_.written);
  }

  void check_order() const {
    for (size_t later = 1; later < modifiers_.size(); ++later) {
      const std::string_view name = modifiers_[later].name;
      const ModifierRule& rule = rule_of(name);
      // The cache flags are one operand, so no comma comes between them.
      const WrittenModifier& last = modifiers_[later - 1];
      if (rank_of(&rule) == rank_of(&rule_of(last.name)) &&
          std::string_view(last.text.end(), modifiers_[later].text.begin()).find(',') !=
              std::string_view::npos)
        fail("no comma may come between {} and {}", last.name, name);
      for (const WrittenModifier& earlier : std::span(modifiers_).first(later)) {
        const ModifierRule& other = rule_of(earlier.name);
        if (&other == &rule) fail("{} cannot go with {}", modifiers_[later].text, earlier.text);
        if (rank_of(&rule) < rank_of(&other)) fail("{} must come before {}", name, earlier.name);
      }
    }
  }

  /// Whether a 16-bit operand is a VGPR with neither .l nor .h, where it could have one.
  bool names_whole_registers() const {
    const auto is_whole = [&](const Operand& operand, const OperandInfo& kind, char half) {
      return operand.reg.is_vgpr() && is_written_as_half(row_, kind, target_) && half == 0;
    };
    for (unsigned index = 0; index < row_.use_count; ++index) {
      if (!is_tied(row_, index) && !is_swap(row_) &&
          is_whole(inst_.uses[index], row_.uses[index], spelling_.halves[kMaxDefs + index]))
        return true;
    }
    return is_whole(inst_.defs[0], row_.defs[0], spelling_.halves[0]);
  }

  bool takes_op_sel_on_whole_registers() const {
    const auto is_in_name = [&](std::string_view part) {
      return row_.name.find(part) != std::string_view::npos;
    };
    return row_.format == Format::vop3 &&
           (row_.use_count == 3 ||
            std::ranges::any_of(std::array{"_nc_", "_pack_", "_pk_", "imum_"}, is_in_name));
  }

  bool takes_op_sel(const WrittenModifier& op_sel) const {
    if (is_short(row_, inst_.form) || inst_.op == Op::v_cndmask_b16 || is_swap(row_)) return false;
    if (row_.traits.has(Trait::selects_byte)) return target_.generation() == gfx9 && (op_sel.list & 3) == 0;
    if (row_.traits.has_any({Trait::lane_controls, Trait::raw_op_sel})) return true;
    if (row_.def_count == 0 && op_sel.list >> row_.use_count != 0) return false;
    const auto has_halves = [](const OperandInfo& kind) { return kind.halves; };
    if (!row_.defs[0].halves && std::ranges::none_of(row_.uses, has_halves) && !has_hi_for_hi(row_, 0))
      return false;
    if (names_whole_registers() && !takes_op_sel_on_whole_registers()) return false;
    // Unless it is all zeros, it must agree with .l and .h.
    for (unsigned index = 0; index <= row_.use_count && op_sel.list != 0; ++index) {
      const char half =
          spelling_.halves[index == row_.use_count || is_tied(row_, index) ? 0 : kMaxDefs + index];
      if (half != 0 && (half == 'h') != ((op_sel.list >> index & 1) != 0)) return false;
    }
    return true;
  }

  /// The encoder ignores a modifier that has its default value, so it is asked about another value.
  bool takes_other_value(Field wanted) const {
    if (modifier_value(inst_.modifiers, wanted) != 0) return true;
    Inst other = inst_;
    set_modifier(other.modifiers, wanted, 1);
    return is_encodable(other, target_);
  }

  bool applies(const WrittenModifier& modifier) const {
    if (spelling_.has_unit_omod && (modifier.name == "mul" || modifier.name == "div")) {
      Inst doubled = inst_;
      doubled.modifiers.omod = 1;
      return is_encodable(doubled, target_);
    }
    if (modifier.name == "op_sel") return takes_op_sel(modifier);
    if (modifier.name == "op_sel_hi")
      return row_.unit == Unit::matrix ? encoding_of(row_, inst_.form) == Encoding::mfma_scaled
                                       : row_.uses[0].halves;
    if (modifier.name == "neg_hi" && row_.unit == Unit::matrix && row_.uses[0].type == DataType::i32)
      return false;
    if (modifier.name.starts_with("neg_"))
      return row_.unit != Unit::matrix || row_.uses[0].neg_only || row_.uses[2].neg_only;
    if (modifier.name == "byte_sel" && target_.generation() == gfx9) return false;
    if (modifier.name.starts_with("dst_") && reads_8_bit_float(inst_.op)) return false;
    if (modifier.name == "lds" && row_.traits.has(Trait::writes_lds))
      return is_written_with_lds_modifier(row_);
    if (modifier.name == "neg") return modifier.text.starts_with("neg:");
    if (modifier.name == "blgp" && writes_blgp_as_neg(inst_.op, target_)) return false;
    if (modifier.name == "offset" && row_.format == Format::smem)
      return target_.has(Feature::scalar_load_both_offsets);
    if (modifier.name == "offset") return row_.use_count != 0 || row_.format == Format::ds;
    // Hint 3 has two names, and the scope decides which is right.
    if (modifier.name == "th" &&
        !modifier.text.ends_with(hint_name(row_, inst_.modifiers.th, inst_.modifiers.scope)))
      return false;
    const Field field = rule_of(modifier.name).field;
    if (field == Field::fetch_inactive && is_dpp8(inst_.form)) return true;
    if (field == Field::opcode) return true;
    if (!layout_.has(field)) return false;
    // v_permlane16 writes fi and bound_ctrl as op_sel.
    if (row_.traits.has(Trait::lane_controls)) return is_swap(row_);
    if (field == Field::th) return row_.use_count != 0;
    if (field == Field::scope) return row_.use_count != 0 || row_.format == Format::global;
    return row_.unit != Unit::matrix || takes_other_value(field);
  }

  void check_halves() const {
    const bool has_only_halves = inst_.op == Op::v_mov_b16 || inst_.op == Op::v_swap_b16;
    if (names_whole_registers() && (has_only_halves || spelling_.halves != Spelling{}.halves))
      fail("{} needs .l or .h on each 16-bit VGPR", mnemonic_.written);
  }

  /// If nothing else asks for SDWA, the assembler drops the sext of a constant.
  void check_sext() const {
    const auto is_select = [](const WrittenModifier& modifier) {
      return modifier.name.starts_with("dst_") || modifier.name.starts_with("src");
    };
    if (inst_.form != Form::sdwa || mnemonic_.is_sdwa || std::ranges::any_of(modifiers_, is_select)) return;
    const auto is_register = [&](unsigned index) { return spelling_.numbers[index].reg.is_off(); };
    if (!(inst_.modifiers.src0_sext && is_register(0)) && !(inst_.modifiers.src1_sext && is_register(1)))
      fail("sext of a constant needs {}_sdwa", mnemonic_.name);
  }

  /// Why an inline constant cannot be written so here; null if it can.
  const char* constant_violation(const Number& number, DataType type) const {
    const bool is_matrix = row_.unit == Unit::matrix;
    const bool is_float_constant = number.reg >= kFirstFloatConstant;
    if (type == DataType::i16 && (is_float_constant || number.is_float))
      return "is a 16-bit integer, and processors differ in what it reads of a float constant";
    if (is_matrix && type == DataType::bf16 && is_float_constant)
      return "is a bf16 matrix, and processors differ in what it reads of a float constant";
    const bool has_own_form = inst_.form == Form::sdwa || is_dpp(inst_.form);
    const bool is_strict_type =
        type == DataType::bf16 || type == DataType::packed_bf16 || type == DataType::packed_f16;
    const bool takes_bits = is_matrix ? is_mfma(row_) : !has_own_form || !is_strict_type;
    const bool is_written_as_bits = number.is_rounded || number.integer < -16 || number.integer > 64;
    return is_written_as_bits && !takes_bits ? "takes a constant only by its exact value" : nullptr;
  }

  const char* literal_violation(const Number& number, const Operand& use, DataType type) const {
    const bool has_sign_modifiers = (use.neg || use.abs) && !has_neg_lists(row_);
    if (number.is_marked && has_sign_modifiers) return "takes no neg or abs with lit()";
    if (number.is_marked && is_short(row_, inst_.form) && type == DataType::packed_f16)
      return "takes no lit()";
    if (type == DataType::f64 && has_sign_modifiers && !number.is_float)
      return "takes neg and abs only if it is written as a float";
    // The assembler compares literals as they are written.
    const auto differs = [&](const Number& other) {
      return other.reg == kLiteral && other.integer != number.integer;
    };
    return number.integer < 0 && std::ranges::any_of(spelling_.numbers, differs) ? "is a second literal"
                                                                                 : nullptr;
  }

  const char* number_violation(unsigned index) const {
    const Number& number = spelling_.numbers[index];
    const Operand& use = inst_.uses[index];
    const DataType type = row_.uses[index].type;
    const bool is_written_narrow = is_16_bit(written_kind(inst_.op, index, target_).type);
    if ((is_written_narrow || is_16_bit(type)) && (number.integer < INT16_MIN || number.integer > UINT16_MAX))
      return "takes only 16 bits";
    const bool gives_bits = number.reg == kLiteral || (number.reg < kFirstFloatConstant &&
                                                       inline_constant_bits(number.reg, type, 1) != 0);
    const bool reads_half = is_16_bit(type) || (row_.traits.has(Trait::mixed_precision) && use.hi_for_hi);
    if (number.is_float && gives_bits &&
        (reads_half != is_written_narrow || inst_.op == Op::s_setreg_imm32_b32))
      return "is a float that LLVM's assembler would put in another format";
    return number.reg == kLiteral ? literal_violation(number, use, type) : constant_violation(number, type);
  }

  const Mnemonic& mnemonic_;
  const std::vector<WrittenModifier>& modifiers_;
  const Spelling& spelling_;
  const Inst& inst_;
  const InstInfo& row_;
  const Layout& layout_;
  Target target_;
};

}  // namespace

void check_spelling(const Spelling& spelling, const Inst& inst, Target target) {
  Checker(spelling, inst, target).run();
}

}  // namespace lanewise::isa
