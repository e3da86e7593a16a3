#include "isa/parse_modifiers.h"

#include <algorithm>

#include "isa/immediates.h"
#include "isa/syntax.h"
#include "support/bits.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace {

class ModifierParser {
 public:
  ModifierParser(Scanner& scanner, Inst& inst, Spelling& spelling, Target target)
      : scanner_(scanner), inst_(inst), spelling_(spelling), row_(info(inst.op, target)), target_(target) {}

  void read() {
    const Scanner before = scanner_;
    spelling_.modifiers.push_back({scanner_.peek_word()});
    if (!read_flag() && !read_offset() && !read_select() && !read_dpp() && !read_sdwa() && !read_hint() &&
        !read_numbered_modifier() && !read_texel_modifier()) {
      scanner_.expected("a modifier or the end of the instruction");
    }
    spelling_.modifiers.back().text = text_between(before, scanner_);
  }

 private:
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
    spelling_.modifiers.back().list = bits;
    return bits;
  }

  bool read_flag_among(std::span<const NamedModifier> flags) {
    const auto flag = std::ranges::find(flags, scanner_.peek_word(), &NamedModifier::name);
    if (flag == flags.end()) return false;
    scanner_.word();
    set_modifier(inst_.modifiers, flag->field, 1);
    return true;
  }

  bool read_numbered_modifier() {
    if (writes_blgp_as_neg(inst_.op, target_) && scanner_.accept_word("neg")) {
      inst_.modifiers.blgp = read_list(3, 3);
      return true;
    }
    for (const NamedModifier& named : kNumberedModifiers) {
      if (!scanner_.accept_word(named.name)) continue;
      const Scanner before = scanner_;
      const unsigned value = read_value(0, 15);
      set_modifier(inst_.modifiers, named.field, value);
      if (modifier_value(inst_.modifiers, named.field) != value) before.expected("a smaller number");
      return true;
    }
    return false;
  }

  bool read_hint() {
    if (scanner_.accept("scope:")) {
      inst_.modifiers.scope = static_cast<CacheScope>(scanner_.one_of(kScopeNames));
      return true;
    }
    if (!scanner_.accept("th:")) return false;
    for (unsigned hint = 0; hint < 8; ++hint) {
      inst_.modifiers.th = hint;
      if (scanner_.accept_word(hint_name(row_, hint, CacheScope::cu)) ||
          scanner_.accept_word(hint_name(row_, hint, CacheScope::system)))
        return true;
    }
    scanner_.expected("a temporal hint for this kind of access");
  }

  bool read_sdwa() {
    const std::string_view name = scanner_.peek_word();
    if (name != "dst_sel" && name != "src0_sel" && name != "src1_sel" && name != "dst_unused") return false;
    scanner_.word();
    scanner_.expect(":");
    begin_sdwa(inst_);
    Modifiers& modifiers = inst_.modifiers;
    if (name == "dst_unused") {
      modifiers.dst_unused = static_cast<Unused>(scanner_.one_of(kUnusedNames));
      return true;
    }
    const auto select = static_cast<Select>(scanner_.one_of(kSelectNames));
    if (name == "dst_sel") modifiers.dst_sel = select;
    if (name == "src0_sel") modifiers.src0_sel = select;
    if (name == "src1_sel") modifiers.src1_sel = select;
    return true;
  }

  bool read_flag() {
    if (row_.traits.has(Trait::writes_lds) && scanner_.accept_word("lds")) return true;
    if (read_flag_among(kAddressFlags) || read_flag_among(cache_flags(row_, target_)) ||
        read_flag_among(kLastFlags))
      return true;
    const bool divides = scanner_.accept_word("div");
    if (!divides && !scanner_.accept_word("mul")) return false;
    const Scanner before = scanner_;
    const int64_t factor = read_value(1, divides ? 2 : 4);
    if (factor == 3) before.expected("1, 2 or 4");
    spelling_.has_unit_omod = factor == 1;
    inst_.modifiers.omod = factor == 1 ? 0 : divides ? 3 : factor / 2;
    return true;
  }

  bool read_offset() {
    int32_t& offset = inst_.modifiers.offset;
    const Immediate kind = row_.immediate;
    if (row_.format == Format::smem && !spelling_.has_offset_register) return false;
    if (kind == Immediate::memory_offset && scanner_.accept_word("offset")) {
      offset = read_value(-kOffsetLimit, kOffsetLimit);
    } else if (kind == Immediate::truth_table && scanner_.accept_word("bitop3")) {
      offset = read_value(0, 0xff);
    } else if (kind == Immediate::swizzle && scanner_.accept("offset:")) {
      offset = parse_immediate(kind, scanner_, target_);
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
    const unsigned first = is_mfma(row_) ? kFirstScale : 0;
    const unsigned bits = read_list(1, most) << first;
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
    spelling_.has_op_sel = true;
    if (row_.traits.has(Trait::raw_op_sel)) {
      const unsigned entries = raw_op_sel_entries(row_);
      const unsigned bits = read_list(1, entries);
      inst_.modifiers.op_sel = entries == 4 ? bits : (bits & 3) | (bits >> 2 << 3);
      return;
    }
    if (row_.traits.has(Trait::selects_byte) && row_.format == Format::vop3) {
      inst_.modifiers.byte_sel = read_list(1, 4) >> 2;
      return;
    }
    const unsigned bits =
        read_use_bits(row_.use_count + 1, [](Operand& use, unsigned, bool bit) { use.hi = use.hi || bit; });
    if (bits >> row_.use_count != 0) inst_.defs[0].hi = true;
  }

  bool read_select() {
    if (!is_vector_alu(row_.format)) return false;
    const unsigned count = row_.use_count;
    if (scanner_.accept_word("op_sel")) {
      read_op_sel();
    } else if (row_.format == Format::vop3p && scanner_.accept_word("op_sel_hi")) {
      read_use_bits(count, [&](Operand& use, unsigned index, bool bit) {
        use.hi_for_hi = bit && has_hi_for_hi(row_, index);
      });
    } else if (has_neg_lists(row_) && scanner_.accept_word("neg_lo")) {
      read_use_bits(count, [](Operand& use, unsigned, bool bit) { use.neg = bit; });
    } else if (has_neg_lists(row_) && scanner_.accept_word("neg_hi")) {
      read_use_bits(count, [](Operand& use, unsigned, bool bit) { use.neg_hi = bit; });
    } else {
      return false;
    }
    return true;
  }

  /// None if no control is named here.
  std::optional<int> read_dpp16_control() {
    const std::string_view name = scanner_.peek_word();
    const auto is_named = [&](const DppControls& run) { return dpp_name(run, target_) == name; };
    const auto* first = std::ranges::find_if(kDppControls, is_named);
    if (first == kDppControls.end()) return std::nullopt;
    scanner_.word();
    if (first->base == 0) return read_list(4, 4, 2);
    if (first->base == first->last) return first->base;
    const Scanner before = scanner_;
    const int number = read_value(0, 31);
    for (const DppControls& run : kDppControls) {
      if (is_named(run) && run.base + number >= run.first && run.base + number <= run.last)
        return run.base + number;
    }
    before.expected("a number that this DPP control takes");
  }

  bool read_dpp() {
    if (!is_vector_alu(row_.format)) return false;
    Modifiers& modifiers = inst_.modifiers;
    if (const std::optional<int> control = read_dpp16_control()) {
      inst_.form = Form::dpp16;
      modifiers.offset = *control;
    } else if (scanner_.accept_word("dpp8")) {
      inst_.form = Form::dpp8;
      modifiers.offset = read_list(8, 8, 3);
    } else if (scanner_.accept_word("row_mask")) {
      modifiers.row_mask = read_value(0, 0xf);
    } else if (scanner_.accept_word("bank_mask")) {
      modifiers.bank_mask = read_value(0, 0xf);
    } else if (scanner_.accept_word("bound_ctrl")) {
      // AMD's own assembler wrote the set bit as bound_ctrl:0, for the zero that such a lane reads.
      const bool is_set = read_value(0, 1) != 0;
      modifiers.bound_control = is_set || target_.in_range(Generation::gfx7, Generation::gfx10);
    } else if (scanner_.accept_word("fi")) {
      modifiers.fetch_inactive = read_value(0, 1) != 0;
    } else {
      return false;
    }
    return true;
  }

  unsigned read_buffer_format() {
    if (!scanner_.accept("[")) return scanner_.integer(0, 0x7f);
    const Generation generation = target_.generation();
    // Up to gfx9 the two halves of a format are named apart.
    const bool is_split = in_range(generation, Generation::gfx7, Generation::gfx9);
    if (is_split && scanner_.accept_word("BUF_DATA_FORMAT_8")) {
      if (scanner_.accept("]")) return kDefaultBufferFormat;
      scanner_.expect(",");
      if (!scanner_.at("BUF_NUM_")) scanner_.expected("a number format");
    }
    for (unsigned format = 0; format < kBufferFormats; ++format) {
      const std::string name = buffer_format_name(format, generation);
      if (!name.empty() && scanner_.accept(name + "]")) return format;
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

  Scanner& scanner_;
  Inst& inst_;
  Spelling& spelling_;
  const InstInfo& row_;
  Target target_;
};

}  // namespace

void begin_sdwa(Inst& inst) {
  if (inst.form == Form::sdwa) return;
  inst.form = Form::sdwa;
  if (info(inst.op).format != Format::vopc && !reads_8_bit_float(inst.op))
    inst.modifiers.dst_unused = Unused::preserve;
}

void read_modifier(Scanner& scanner, Inst& inst, Spelling& spelling, Target target) {
  ModifierParser(scanner, inst, spelling, target).read();
}

}  // namespace lanewise::isa
