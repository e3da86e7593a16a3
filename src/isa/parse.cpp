#include <algorithm>

#include "isa/codec.h"
#include "isa/immediates.h"
#include "isa/numbers.h"
#include "isa/request.h"
#include "isa/rules.h"
#include "isa/scanner.h"
#include "isa/syntax.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::isa {
namespace {

/// Whether an offset fits its field is for the encoder to say.
constexpr int64_t kOffsetLimit = INT32_MAX;
constexpr std::string_view kDualPrefix = "v_dual_";

enum class Length : uint8_t { shortest, short_form, long_form };

struct Mnemonic {
  Op op;
  Length length = Length::shortest;
  bool is_dpp = false;
  bool is_dual = false;
};

bool strip_suffix(std::string_view& name, std::string_view suffix) {
  if (!name.ends_with(suffix)) return false;
  name.remove_suffix(suffix.size());
  return true;
}

Mnemonic read_mnemonic(Scanner& scanner, Target target) {
  const std::string_view written = scanner.word();
  std::string_view name = written;
  Mnemonic mnemonic{.is_dpp = strip_suffix(name, "_dpp"), .is_dual = name.starts_with(kDualPrefix)};
  if (strip_suffix(name, "_e64")) {
    mnemonic.length = Length::long_form;
  } else if (strip_suffix(name, "_e32")) {
    mnemonic.length = Length::short_form;
  }
  const std::optional<Op> op =
      mnemonic.is_dual ? op_named("v_" + std::string(name.substr(kDualPrefix.size()))) : op_named(name);
  if (!op || (name != written && !is_vector_alu(info(*op).format))) fail("unknown instruction '{}'", written);
  if (!is_available(*op, target)) fail("{} has no instruction '{}'", target.processor->name, written);
  mnemonic.op = *op;
  return mnemonic;
}

/// Reads one instruction, or one half of a pair.
class Parser {
 public:
  Parser(Scanner& scanner, Mnemonic mnemonic, Target target)
      : scanner_(scanner),
        mnemonic_(mnemonic),
        row_(info(mnemonic.op)),
        target_(target),
        inst_{.op = mnemonic.op} {}

  Inst read() {
    set_defaults();
    read_operands();
    while (!at_end()) read_modifier();
    fill_in_shared_operands();
    choose_form();
    check_widths();
    return inst_;
  }

 private:
  bool at_end() const { return scanner_.at_end() || scanner_.at("::"); }

  void set_defaults() {
    if (row_.format == Format::mtbuf) inst_.modifiers.buffer_format = kDefaultBufferFormat;
    if (row_.format == Format::smem && row_.use_count != 0) inst_.uses[1].reg = kNull;
    for (unsigned index = 0; index < row_.use_count; ++index) {
      inst_.uses[index].hi_for_hi = has_hi_for_hi(row_, index) && default_hi_for_hi(row_);
      if (row_.uses[index].type == DataType::lane_mask) inst_.uses[index].reg = kVcc;
    }
  }

  bool is_left_out(Field field, size_t most_operands) const {
    if (field == Field::offset) return row_.immediate == Immediate::optional && at_end();
    if (is_def(field)) {
      const size_t operands = std::ranges::count(scanner_.rest(), ',') + 1;
      return is_atomic(row_) && operands < most_operands;
    }
    const unsigned index = operand_index(field);
    if (row_.format == Format::smem) return index == 1 && !scanner_.at(",");
    return mnemonic_.is_dual && row_.uses[index].type == DataType::lane_mask;
  }

  void read_operands() {
    const WrittenOperands written(row_);
    bool is_first = true;
    for (const Field field : written.fields()) {
      if (is_left_out(field, written.fields().size())) continue;
      if (!is_first) scanner_.expect(",");
      is_first = false;
      if (field == Field::offset) {
        inst_.modifiers.offset = parse_immediate(row_.immediate, scanner_);
      } else if (is_def(field)) {
        read_tuple(field, inst_.defs[operand_index(field)], row_.defs[operand_index(field)]);
      } else {
        read_use_or_address(operand_index(field));
      }
    }
  }

  void read_use_or_address(unsigned index) {
    if (row_.format == Format::smem && index == 1 && scanner_.at_number()) {
      inst_.modifiers.offset = scanner_.integer(-kOffsetLimit, kOffsetLimit);
    } else if (row_.format == Format::mimg && index == kFirstImageAddress && scanner_.accept("[")) {
      do read_use(index++);
      while (index < kMaxUses && scanner_.accept(","));
      scanner_.expect("]");
    } else {
      read_use(index);
    }
  }

  void read_use(unsigned index) {
    Operand& use = inst_.uses[index];
    const bool neg_call = scanner_.accept("neg(");
    use.neg = neg_call || (!scanner_.at_number() && scanner_.accept("-"));
    const bool abs_call = scanner_.accept("abs(");
    use.abs = abs_call || scanner_.accept("|");
    if (scanner_.at_number() || scanner_.at("lit(")) {
      read_number(index);
    } else {
      read_tuple(Field::use0 + index, use, row_.uses[index]);
    }
    if (use.abs) scanner_.expect(abs_call ? ")" : "|");
    if (neg_call) scanner_.expect(")");
  }

  void read_number(unsigned index) {
    const Scanner before = scanner_;
    const Number number = parse_number(scanner_, row_.uses[index]);
    if (number.reg == kLiteral) {
      if (has_literal(inst_) && inst_.literal != number.literal)
        before.expected("the instruction's one literal");
      inst_.literal = number.literal;
    }
    inst_.uses[index].reg = number.reg;
  }

  void read_tuple(Field field, Operand& operand, const OperandInfo& kind) {
    const Tuple tuple = read_register(scanner_);
    operand.reg = tuple.reg;
    written_dwords_[static_cast<size_t>(field)] = tuple.dwords;
    if (!tuple.reg.is_vgpr() || !is_written_as_half(row_, kind)) return;
    operand.hi = scanner_.accept(".h");
    if (!operand.hi) scanner_.accept(".l");
  }

  int64_t read_value(int64_t lowest, int64_t highest) {
    scanner_.expect(":");
    return scanner_.integer(lowest, highest);
  }

  /// Reads `:[...]`, with from `least` to `most` numbers of `width` bits, the first lowest.
  unsigned read_list(unsigned least, unsigned most, unsigned width = 1) {
    scanner_.expect(":");
    scanner_.expect("[");
    unsigned bits = scanner_.integer(0, low_bits(width));
    for (unsigned index = 1; index < least || (index < most && scanner_.at(",")); ++index) {
      scanner_.expect(",");
      bits |= scanner_.integer(0, low_bits(width)) << index * width;
    }
    scanner_.expect("]");
    return bits;
  }

  void read_modifier() {
    if (!read_flag() && !read_offset() && !read_select() && !read_dpp() && !read_texel_modifier()) {
      scanner_.expected("a modifier or the end of the instruction");
    }
  }

  bool read_flag() {
    for (const NamedModifier& flag : kFlagNames) {
      if (!scanner_.accept_word(flag.name)) continue;
      update_modifiers(inst_.modifiers,
                       [&](Field field, unsigned value) { return field == flag.field ? 1 : value; });
      return true;
    }
    for (unsigned omod = 1; omod < kOutputModifierNames.size(); ++omod) {
      if (!scanner_.accept(kOutputModifierNames[omod])) continue;
      inst_.modifiers.omod = omod;
      return true;
    }
    return false;
  }

  bool read_offset() {
    int32_t& offset = inst_.modifiers.offset;
    const Immediate kind = row_.immediate;
    if (kind == Immediate::memory_offset && scanner_.accept_word("offset")) {
      offset = read_value(-kOffsetLimit, kOffsetLimit);
    } else if (kind == Immediate::swizzle && scanner_.accept("offset:")) {
      offset = parse_immediate(kind, scanner_);
    } else if (kind == Immediate::offset_pair && scanner_.accept_word("offset0")) {
      offset = (offset & ~0xff) | read_value(0, 0xff);
    } else if (kind == Immediate::offset_pair && scanner_.accept_word("offset1")) {
      offset = (offset & 0xff) | read_value(0, 0xff) << 8;
    } else {
      return false;
    }
    return true;
  }

  /// Reads a list with a bit for each use, and gives each to `set(use, index, bit)`.
  template <typename Set>
  unsigned read_use_bits(unsigned most, Set set) {
    const unsigned bits = read_list(1, most);
    for (unsigned index = 0; index < row_.use_count; ++index)
      set(inst_.uses[index], index, (bits >> index & 1) != 0);
    return bits;
  }

  void read_op_sel() {
    if (row_.traits.has(Trait::lane_controls)) {
      const unsigned controls = read_list(1, 2);
      inst_.modifiers.fetch_inactive = (controls & 1) != 0;
      inst_.modifiers.bound_control = (controls & 2) != 0;
      return;
    }
    has_op_sel_ = true;
    const unsigned bits =
        read_use_bits(row_.use_count + 1, [](Operand& use, unsigned, bool bit) { use.hi = use.hi || bit; });
    if (bits >> row_.use_count != 0) inst_.defs[0].hi = true;
  }

  bool read_select() {
    if (!is_vector_alu(row_.format)) return false;
    const unsigned count = row_.use_count;
    const bool has_neg_lists = encoding_of(row_, Form::native) == Encoding::vop3p;
    if (scanner_.accept_word("op_sel")) {
      read_op_sel();
    } else if (row_.format == Format::vop3p && scanner_.accept_word("op_sel_hi")) {
      read_use_bits(count, [&](Operand& use, unsigned index, bool bit) {
        use.hi_for_hi = bit && has_hi_for_hi(row_, index);
      });
    } else if (has_neg_lists && scanner_.accept_word("neg_lo")) {
      read_use_bits(count, [](Operand& use, unsigned, bool bit) { use.neg = bit; });
    } else if (has_neg_lists && scanner_.accept_word("neg_hi")) {
      read_use_bits(count, [](Operand& use, unsigned, bool bit) { use.neg_hi = bit; });
    } else {
      return false;
    }
    return true;
  }

  int read_dpp16_control(const DppControls& run) {
    if (run.base == 0) return read_list(4, 4, 2);
    if (run.first == run.last) return run.first;
    return run.base + read_value(run.first - run.base, run.last - run.base);
  }

  bool read_dpp() {
    if (!is_vector_alu(row_.format)) return false;
    Modifiers& modifiers = inst_.modifiers;
    const auto* run = std::ranges::find(kDppControls, scanner_.peek_word(), &DppControls::name);
    if (run != kDppControls.end()) {
      scanner_.word();
      inst_.form = Form::dpp16;
      modifiers.offset = read_dpp16_control(*run);
    } else if (scanner_.accept_word("dpp8")) {
      inst_.form = Form::dpp8;
      modifiers.offset = read_list(8, 8, 3);
    } else if (scanner_.accept_word("row_mask")) {
      modifiers.row_mask = read_value(0, 0xf);
    } else if (scanner_.accept_word("bank_mask")) {
      modifiers.bank_mask = read_value(0, 0xf);
    } else if (scanner_.accept_word("bound_ctrl")) {
      modifiers.bound_control = read_value(0, 1) != 0;
    } else if (scanner_.accept_word("fi")) {
      modifiers.fetch_inactive = read_value(0, 1) != 0;
    } else {
      return false;
    }
    return true;
  }

  unsigned read_buffer_format() {
    if (!scanner_.accept("[")) return scanner_.integer(0, 0x7f);
    for (unsigned format = 0; format < kNamedBufferFormats; ++format) {
      if (!scanner_.accept_word(buffer_format_name(format))) continue;
      scanner_.expect("]");
      return format;
    }
    scanner_.expected("a buffer format");
  }

  bool read_texel_modifier() {
    if (scanner_.accept("format:")) {
      inst_.modifiers.buffer_format = read_buffer_format();
    } else if (scanner_.accept_word("dmask")) {
      inst_.modifiers.dmask = read_value(0, 0xf);
    } else if (scanner_.accept("dim:")) {
      scanner_.accept(kDimPrefix);
      inst_.modifiers.dim = static_cast<ImageDim>(scanner_.one_of(kDimNames));
    } else {
      return false;
    }
    return true;
  }

  void fill_in_shared_operands() {
    if (is_swap(row_)) inst_.uses[0] = inst_.defs[1];
    const unsigned shared = use_sharing_def(row_);
    if (!is_atomic(row_)) {
      if (shared != kMaxUses && row_.def_count != 0) inst_.uses[shared] = inst_.defs[0];
    } else if (shared != kMaxUses) {
      if (inst_.modifiers.glc) inst_.defs[0] = inst_.uses[shared];
    } else if (!inst_.defs[0].reg.is_off() && !inst_.modifiers.glc) {
      scanner_.expected("glc, since the atomic has a result,");
    }
  }

  void choose_form() {
    if (mnemonic_.is_dpp && !is_dpp(inst_.form)) scanner_.expected("a DPP control");
    if (!is_short_vector(row_.format)) return;
    const bool needs_long =
        !row_.traits.has(Trait::short_only) && (has_op_sel_ || !fits_short_form(inst_, target_));
    if (mnemonic_.length == Length::shortest ? !needs_long : mnemonic_.length == Length::short_form) return;
    inst_.form = is_dpp16(inst_.form) ? Form::vop3_dpp16 : is_dpp8(inst_.form) ? Form::vop3_dpp8 : Form::vop3;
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
  Mnemonic mnemonic_;
  const InstInfo& row_;
  Target target_;
  Inst inst_;
  std::array<uint16_t, static_cast<size_t>(Field::use7) + 1> written_dwords_{};
  bool has_op_sel_ = false;
};

}  // namespace

Tuple read_register(Scanner& scanner) {
  for (const NamedRegister& named : kNamedRegisters) {
    if (scanner.accept_word(named.name)) return {named.reg, named.dwords};
  }
  const std::string_view word = scanner.peek_word();
  const std::string_view prefix = word.substr(0, word.find_first_of("0123456789"));
  const auto* file = std::ranges::find(kRegisterFiles, prefix, &RegisterFile::prefix);
  if (file == kRegisterFiles.end()) scanner.expected("a register");
  scanner.expect(prefix);
  const bool is_range = scanner.accept("[");
  const unsigned first = scanner.integer(0, file->size - 1);
  const unsigned last = is_range && scanner.accept(":") ? scanner.integer(first, file->size - 1) : first;
  if (is_range) scanner.expect("]");
  return {file->first + first, last - first + 1};
}

Issue parse(std::string_view line, Target target) {
  Scanner scanner(line);
  const Mnemonic first = read_mnemonic(scanner, target);
  Issue issue{Parser(scanner, first, target).read()};
  if (first.is_dual) {
    scanner.expect("::");
    if (!scanner.at(kDualPrefix)) scanner.expected("the second half of the pair");
    issue.paired = Parser(scanner, read_mnemonic(scanner, target), target).read();
  }
  if (!scanner.at_end()) scanner.expected("the end of the line");
  return issue;
}

}  // namespace lanewise::isa
