#include <algorithm>
#include <charconv>

#include "isa/codec.h"
#include "isa/immediates.h"
#include "isa/numbers.h"
#include "isa/parse_modifiers.h"
#include "isa/request.h"
#include "isa/rules.h"
#include "isa/scanner.h"
#include "isa/spelling.h"
#include "isa/statement.h"
#include "isa/syntax.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace {

constexpr std::string_view kDualPrefix = "v_dual_";

bool strip_suffix(std::string_view& name, std::string_view suffix) {
  if (!name.ends_with(suffix)) return false;
  name.remove_suffix(suffix.size());
  return true;
}

/// Before gfx942, a global or scratch load into LDS is written as the plain load with `lds`. This finds its
/// row.
Op load_into_lds(Op op) {
  std::string name(info(op).name);
  return op_named(name.insert(name.rfind('_'), "_lds")).value_or(op);
}

/// Other names that LLVM's assembler takes, beyond those that another generation has for the same row.
struct Alias {
  std::string_view name;
  Op op;
  Generation first;
  Generation last;
};
constexpr auto kAliases = [] {
  using enum Generation;
  return std::to_array<Alias>({
      {"v_accvgpr_read", Op::v_accvgpr_read_b32, gfx9, gfx9},
      {"v_accvgpr_write", Op::v_accvgpr_write_b32, gfx9, gfx9},
      {"v_mul_lo_i32", Op::v_mul_lo_u32, gfx8, gfx9},
      {"v_dot4_i32_i8", Op::v_dot4_i32_iu8, gfx11, gfx12},
      {"v_dot8_i32_i4", Op::v_dot8_i32_iu4, gfx11, gfx12},
      {"ds_subrev_u32", Op::ds_rsub_u32, gfx12, gfx12},
      {"ds_subrev_u64", Op::ds_rsub_u64, gfx12, gfx12},
      {"ds_subrev_rtn_u32", Op::ds_rsub_rtn_u32, gfx12, gfx12},
      {"ds_subrev_rtn_u64", Op::ds_rsub_rtn_u64, gfx12, gfx12},
  });
}();

/// From CDNA3 on, an MFMA may be named in the older style, which joins the shape to the type and leaves out
/// the blocks.
std::optional<Op> mfma_in_older_style(std::string_view name, Target target) {
  const size_t type = name.find_first_not_of("0123456789x", name.find('x'));
  if (!name.starts_with("v_mfma_") || type == std::string_view::npos ||
      target.processor->matrix_core < MatrixCore::cdna3)
    return std::nullopt;
  // The x of xf32 is no part of the shape.
  const size_t end = name[type - 1] == 'x' ? type - 1 : type;
  for (const std::string_view blocks : {"", "2b_", "4b_", "16b_"}) {
    const std::optional<Op> op =
        op_named(format_text("{}_{}{}", name.substr(0, end), blocks, name.substr(end)));
    if (op && is_available(*op, target)) return op;
  }
  return std::nullopt;
}

std::optional<Op> alias_named(std::string_view name, Target target) {
  const auto* alias = std::ranges::find(kAliases, name, &Alias::name);
  if (alias != kAliases.end() && target.in_range(alias->first, alias->last)) return alias->op;
  return mfma_in_older_style(name, target);
}

Mnemonic read_mnemonic(Scanner& scanner, Target target) {
  const std::string_view written = scanner.word();
  std::string_view name = written;
  Mnemonic mnemonic{.written = written,
                    .is_dpp = strip_suffix(name, "_dpp"),
                    .is_sdwa = strip_suffix(name, "_sdwa"),
                    .is_dual = name.starts_with(kDualPrefix)};
  if (strip_suffix(name, "_e64")) {
    mnemonic.length = Length::long_form;
  } else if (strip_suffix(name, "_e32")) {
    mnemonic.length = Length::short_form;
  }
  std::optional<Op> op = op_named(
      mnemonic.is_dual ? "v_" + std::string(name.substr(kDualPrefix.size())) : std::string(name), target);
  if (const std::optional<Op> alias =
          op && is_available(*op, target) ? std::nullopt : alias_named(name, target)) {
    op = alias;
    mnemonic.is_alias = true;
  }
  if (op && scanner.rest().find("lds") != std::string_view::npos) op = load_into_lds(*op);
  if (!op || (name != written && !is_vector_alu(info(*op).format))) fail("unknown instruction '{}'", written);
  if (!is_available(*op, target)) fail("{} has no instruction '{}'", target.processor->name, written);
  mnemonic.name = name;
  mnemonic.op = *op;
  return mnemonic;
}

/// Older names that LLVM's assembler still takes.
constexpr std::array kRegisterAliases{
    NamedRegister{"scc", kScc, 0},
    NamedRegister{"shared_base", kSharedBase, 0},
    NamedRegister{"shared_limit", kSharedLimit, 0},
    NamedRegister{"private_base", kPrivateBase, 0},
    NamedRegister{"private_limit", kPrivateLimit, 0},
};

const RegisterFile* file_named(std::string_view prefix) {
  const auto* file = std::ranges::find(kRegisterFiles, prefix == "acc" ? "a" : prefix, &RegisterFile::prefix);
  return file == kRegisterFiles.end() ? nullptr : file;
}

std::string_view without_number(std::string_view word) {
  return word.substr(0, word.find_first_of("0123456789"));
}

const NamedRegister* find_named(std::span<const NamedRegister> names, std::string_view word) {
  const auto found = std::ranges::find(names, word, &NamedRegister::name);
  return found == names.end() ? nullptr : &*found;
}

/// Reads `[s0, s1]`, after its bracket.
Tuple read_register_list(Scanner& scanner) {
  Tuple list{};
  do {
    const Scanner before = scanner;
    if (scanner.at("[")) scanner.expected("a register");
    const Tuple next = read_register(scanner);
    if (list.dwords == 0) list.reg = next.reg;
    if (next.dwords != 1 || next.reg != list.reg + list.dwords++) before.expected("the next single register");
  } while (scanner.accept(","));
  scanner.expect("]");
  return list;
}

/// Skips a register or a number. False if there is neither.
bool skip_plain_operand(Scanner& scanner) {
  const std::string_view word = scanner.peek_word();
  if (scanner.accept_word(kInfinityName)) return true;
  if (scanner.at_float()) {
    scanner.floating();
  } else if (scanner.at_number()) {
    scanner.integer();
  } else if (find_named(kNamesPastTheSgprs, word) != nullptr) {
    scanner.word();
  } else if (scanner.at("[") || at_register(scanner)) {
    read_register(scanner);
    if (scanner.accept(".")) scanner.word();
  } else {
    return false;
  }
  return true;
}

/// The operands before the modifiers. Commas do not tell, as each is optional.
size_t count_operands(Scanner scanner, bool scc_is_modifier = false) {
  const auto skip_all = [&](std::initializer_list<std::string_view> tokens) {
    while (std::ranges::any_of(tokens, [&](std::string_view token) { return scanner.accept(token); }))
      continue;
  };
  for (size_t count = 0;; ++count) {
    skip_all({"neg(", "abs(", "sext(", "lit(", "-", "|"});
    if ((scc_is_modifier && scanner.peek_word() == "scc") || !skip_plain_operand(scanner)) return count;
    skip_all({")", "|", ","});
  }
}

/// Reads one instruction, or one half of a pair.
class Parser {
 public:
  Parser(Scanner& scanner, Mnemonic mnemonic, Target target)
      : scanner_(scanner),
        spelling_{mnemonic},
        row_(info(mnemonic.op, target)),
        target_(target),
        inst_{.op = mnemonic.op} {}

  Inst read(bool is_strict) {
    set_defaults();
    read_operands();
    while (!at_end()) {
      read_modifier(scanner_, inst_, spelling_, target_);
      scanner_.accept(",");
    }
    fill_in_shared_operands();
    choose_form();
    if (omits_vcc_ && (inst_.form != Form::native || inst_.uses[0].neg || inst_.uses[0].abs))
      fail("{} needs its lane mask in this encoding", row_.name);
    choose_dim();
    check_widths();
    if (is_strict) check_spelling(spelling_, inst_, target_);
    settle_numbers();
    return inst_;
  }

 private:
  bool at_end() const { return scanner_.at_end() || scanner_.at("::"); }
  bool at_constant() const { return scanner_.at_number() || scanner_.at("lit("); }

  void set_defaults() {
    if (row_.format == Format::mtbuf) inst_.modifiers.buffer_format = kDefaultBufferFormat;
    if (mnemonic_.is_sdwa) begin_sdwa(inst_);
    if (row_.format == Format::smem && row_.use_count != 0) inst_.uses[1].reg = kNull;
    for (unsigned index = 0; index < row_.use_count; ++index) {
      inst_.uses[index].hi_for_hi = has_hi_for_hi(row_, index) && default_hi_for_hi(row_);
      if (row_.uses[index].type == DataType::lane_mask) inst_.uses[index].reg = kVcc;
    }
  }

  bool is_lane_mask(Field field) const {
    return field != Field::offset &&
           (is_def(field) ? row_.defs[operand_index(field)] : row_.uses[operand_index(field)]).type ==
               DataType::lane_mask;
  }

  /// The short encoding's VCC need not be written, as long as it is left out everywhere.
  bool omits_vcc(std::span<const Field> fields) const {
    const size_t masks = std::ranges::count_if(fields, [&](Field field) { return is_lane_mask(field); });
    return masks != 0 && is_short_vector(row_.format) && mnemonic_.length != Length::long_form &&
           (mnemonic_.is_dual || count_operands(scanner_) + masks == fields.size());
  }

  bool is_left_out(Field field, size_t most_operands) const {
    if (field == Field::offset) return row_.immediate == Immediate::optional && at_end();
    if (is_def(field))
      return (is_atomic(row_) || row_.traits.has(Trait::takes_lds)) &&
             count_operands(scanner_, true) < most_operands;
    return row_.format == Format::smem && operand_index(field) == 1 && count_operands(scanner_) == 0;
  }

  void read_operands() {
    const WrittenOperands written(row_, target_);
    omits_vcc_ = omits_vcc(written.fields());
    for (const Field field : written.fields()) {
      if (omits_vcc_ && is_lane_mask(field)) {
        if (is_def(field)) inst_.defs[operand_index(field)].reg = kVcc;
        continue;
      }
      if (is_left_out(field, written.fields().size())) continue;
      if (field == Field::offset) {
        inst_.modifiers.offset = parse_immediate(row_.immediate, scanner_, target_);
      } else if (is_def(field)) {
        read_tuple(field, inst_.defs[operand_index(field)], row_.defs[operand_index(field)]);
      } else {
        read_use_or_address(operand_index(field));
      }
      scanner_.accept(",");
    }
  }

  void read_use_or_address(unsigned index) {
    if (row_.format == Format::smem && index == 1 && scanner_.at_number()) {
      const int unit = scalar_offset_unit(target_);
      inst_.modifiers.offset = unit * scanner_.integer(-kOffsetLimit / unit, kOffsetLimit / unit);
    } else if (row_.format == Format::mimg && index == kFirstImageAddress && scanner_.accept("[")) {
      do read_use(index++);
      while (index < kMaxUses && scanner_.accept(","));
      scanner_.expect("]");
    } else {
      spelling_.has_offset_register |= row_.format == Format::smem && index == 1;
      read_use(index);
    }
  }

  void read_use(unsigned index) {
    Operand& use = inst_.uses[index];
    const bool sext = index < 2 && scanner_.accept("sext(");
    if (sext) begin_sdwa(inst_);
    if (sext) set_modifier(inst_.modifiers, Field::src0_sext + index, 1);
    const bool neg_call = scanner_.accept("neg(");
    use.neg = neg_call || (!scanner_.at_number() && scanner_.accept("-"));
    if (use.neg && has_neg_lists(row_)) fail("{} is negated with neg_lo and neg_hi", row_.name);
    if (use.neg && !neg_call && at_constant()) scanner_.expected("a register, or neg() for the minus sign,");
    const bool abs_call = scanner_.accept("abs(");
    use.abs = abs_call || scanner_.accept("|");
    if (at_constant() && use.abs && !abs_call && !scanner_.at("(")) {
      // The next bar ends the number, and is no operator.
      const std::string_view number = scanner_.rest().substr(0, scanner_.rest().find('|'));
      Scanner inner(number);
      read_number(index, inner);
      if (inner.at_end()) scanner_.expect(number);
    } else if (at_constant()) {
      read_number(index, scanner_);
    } else {
      read_tuple(Field::use0 + index, use, row_.uses[index]);
    }
    if (use.abs) scanner_.expect(abs_call ? ")" : "|");
    if (neg_call) scanner_.expect(")");
    if (sext) scanner_.expect(")");
  }

  void read_number(unsigned index, Scanner& scanner) {
    const Scanner before = scanner;
    const Number number = parse_number(scanner, inst_.op, index, target_);
    if (number.reg == kLiteral) {
      if (has_literal(inst_) && inst_.literal != number.literal)
        before.expected("the instruction's one literal");
      inst_.literal = number.literal;
    }
    inst_.uses[index].reg = number.reg;
    spelling_.numbers[index] = number;
  }

  /// The codes past the last SGPR have names of their own.
  Tuple read_own_register() {
    const Reg end = sgpr(target_.processor->sgprs);
    for (const NamedRegister& named : kNamesPastTheSgprs) {
      if (named.reg >= end && scanner_.accept_word(named.name)) return {named.reg, named.dwords};
    }
    const Scanner before = scanner_;
    const Tuple tuple = read_register(scanner_);
    if (tuple.reg >= end && tuple.reg < kVcc) before.expected("a register that this processor has");
    return tuple;
  }

  void read_tuple(Field field, Operand& operand, const OperandInfo& kind) {
    const Scanner before = scanner_;
    const Tuple tuple = read_own_register();
    operand.reg = tuple.reg;
    written_dwords_[static_cast<size_t>(field)] = tuple.dwords;
    if (!tuple.reg.is_vgpr() || !is_written_as_half(row_, kind, target_)) return;
    // The half is part of the register's name.
    const std::string_view half = before.rest().substr(text_between(before, scanner_).size(), 2);
    if (half != ".l" && half != ".h") return;
    scanner_.expect(".");
    if (!scanner_.accept_word(half.substr(1))) before.expected("a register's half");
    operand.hi = half == ".h";
    spelling_.halves[static_cast<size_t>(field) - static_cast<size_t>(Field::def0)] = half[1];
  }

  void fill_in_shared_operands() {
    if (is_swap(row_)) inst_.uses[0] = inst_.defs[1];
    const unsigned shared = use_sharing_def(row_);
    if (!is_atomic(row_)) {
      if (shared != kMaxUses && row_.def_count != 0) inst_.uses[shared] = inst_.defs[0];
    } else if (shared != kMaxUses) {
      if (says_result(inst_.modifiers)) inst_.defs[0] = inst_.uses[shared];
    } else if (!inst_.defs[0].reg.is_off() && !says_result(inst_.modifiers)) {
      scanner_.expected("glc, sc0 or TH_ATOMIC_RETURN, since the atomic has a result,");
    }
  }

  /// The short form has no neg and abs, so there they change the constant itself.
  Inst without_folded_signs() const {
    Inst plain = inst_;
    const Number& number = spelling_.numbers[0];
    const bool has_sign = !number.reg.is_off() && (number.is_float || !is_64_bit(row_.uses[0]));
    if (has_sign && inst_.form == Form::native && row_.uses[0].float_modifiers && !mnemonic_.is_dual)
      plain.uses[0].neg = plain.uses[0].abs = false;
    return plain;
  }

  /// LLVM's assembler chooses an encoding for the numbers as they are written. Only then does it fold neg and
  /// abs into a constant, or turn a literal into an inline constant.
  void settle_numbers() {
    const Inst plain = is_short(row_, inst_.form) ? without_folded_signs() : inst_;
    if (plain == inst_ && !has_literal(inst_)) return;
    if (!is_encodable(plain, target_)) return;
    if (plain != inst_) {
      const Number number = with_sign_modifiers(spelling_.numbers[0], inst_.uses[0], row_.uses[0], target_);
      inst_.uses[0] = {number.reg};
      inst_.literal = number.literal;
      return;
    }
    for (unsigned index = 0; index < row_.use_count; ++index) {
      Reg& reg = inst_.uses[index].reg;
      if (reg != kLiteral || spelling_.numbers[index].is_marked) continue;
      reg =
          constant_for_literal(inst_.literal, written_kind(inst_.op, index, target_), target_).value_or(reg);
    }
    if (!has_literal(inst_)) inst_.literal = 0;
  }

  void choose_form() {
    if (mnemonic_.is_dpp && !is_dpp(inst_.form)) scanner_.expected("a DPP control");
    if (!is_short_vector(row_.format) || inst_.form == Form::sdwa) return;
    const bool needs_long =
        !row_.traits.has(Trait::short_only) && (spelling_.has_op_sel || spelling_.has_unit_omod ||
                                                !fits_short_form(without_folded_signs(), target_));
    if (mnemonic_.length == Length::shortest ? !needs_long : mnemonic_.length == Length::short_form) return;
    inst_.form = is_dpp16(inst_.form) ? Form::vop3_dpp16 : is_dpp8(inst_.form) ? Form::vop3_dpp8 : Form::vop3;
  }

  /// Up to gfx9, only the width of its address tells an image's dimensions.
  void choose_dim() {
    if (row_.format != Format::mimg || target_.has(Feature::image_dim_field)) return;
    for (const ImageDim dim : {ImageDim::d1, ImageDim::d2, ImageDim::d1_array, ImageDim::d3,
                               ImageDim::d2_array, ImageDim::d2_msaa_array}) {
      inst_.modifiers.dim = dim;
      if (image_address_dwords(inst_) == written_dwords_[static_cast<size_t>(Field::use3)]) return;
    }
  }

  /// An `Inst` names a tuple by its first register, so a wrong length would otherwise be lost.
  void check_widths() const {
    for (Field field = Field::def0; field <= Field::use7; field = field + 1) {
      const unsigned written = written_dwords_[static_cast<size_t>(field)];
      if (written == 0) continue;
      const unsigned needed = (is_def(field) ? def_dwords : use_dwords)(inst_, operand_index(field), target_);
      if (written != needed)
        fail("{} of {} covers {} registers, not {}", describe(field), row_.name, needed, written);
    }
  }

  Scanner& scanner_;
  Spelling spelling_;
  const Mnemonic& mnemonic_ = spelling_.mnemonic;
  const InstInfo& row_;
  Target target_;
  Inst inst_;
  bool omits_vcc_ = false;
  std::array<uint16_t, static_cast<size_t>(Field::use7) + 1> written_dwords_{};
};

Issue read_issue(std::string_view line, Target target, bool is_strict) {
  Scanner scanner(line);
  const Mnemonic first = read_mnemonic(scanner, target);
  Issue issue{Parser(scanner, first, target).read(is_strict)};
  if (first.is_dual) {
    scanner.expect("::");
    if (!scanner.at(kDualPrefix)) scanner.expected("the second half of the pair");
    issue.paired = Parser(scanner, read_mnemonic(scanner, target), target).read(is_strict);
  }
  if (!scanner.at_end()) scanner.expected("the end of the line");
  return issue;
}

}  // namespace

bool at_register(Scanner scanner) {
  const std::string_view word = scanner.peek_word();
  const std::string_view prefix = without_number(word);
  if (file_named(prefix) == nullptr)
    return find_named(kNamedRegisters, word) != nullptr || find_named(kRegisterAliases, word) != nullptr;
  if (word == prefix) return scanner.accept_word(word) && scanner.at("[");
  return word.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos;
}

Tuple read_register(Scanner& scanner) {
  if (scanner.accept("[")) return read_register_list(scanner);
  const std::string_view word = scanner.peek_word();
  const std::string_view prefix = without_number(word);
  const RegisterFile* file = file_named(prefix);
  if (file == nullptr) {
    const NamedRegister* named = find_named(kNamedRegisters, word);
    if (named == nullptr) named = find_named(kRegisterAliases, word);
    if (named == nullptr) scanner.expected("a register");
    scanner.word();
    return {named->reg, named->dwords};
  }
  if (word != prefix) {
    // Without brackets the number is decimal, even with a leading 0.
    unsigned number = 0;
    const auto [end, error] = std::from_chars(word.begin() + prefix.size(), word.end(), number);
    if (error != std::errc{} || end != word.end() || number >= file->size)
      scanner.expected(format_text("a register from 0 to {}", file->size - 1));
    scanner.word();
    return {file->first + number, 1};
  }
  scanner.word();
  scanner.expect("[");
  const unsigned first = scanner.integer(0, file->size - 1);
  const unsigned last = scanner.accept(":") ? scanner.integer(first, file->size - 1) : first;
  scanner.expect("]");
  return {file->first + first, last - first + 1};
}

Issue parse(std::string_view line, Target target) { return read_issue(line, target, false); }

Issue parse_strictly(std::string_view line, Target target) { return read_issue(line, target, true); }

}  // namespace lanewise::isa
