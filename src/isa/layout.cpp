// The encodings of the scalar and vector ALUs, and the choice among all encodings.

#include "isa/layout.h"

#include <algorithm>
#include <memory>
#include <numeric>

#include "isa/layout_builder.h"
#include "isa/per_target.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace {

using enum Field;
using enum Generation;

// clang-format off
void add_short_layouts(Codebook& book) {
  book[Encoding::sop1] = make_layout(0xbe800000, 0xff800000, 1, {{use0, 0, 8}, {offset, 0, 8}, {opcode, 8, 8}, {def0, 16, 7}});
  book[Encoding::sop2] = make_layout(0x80000000, 0xc0000000, 1, {{use0, 0, 8}, {use1, 8, 8}, {def0, 16, 7}, {opcode, 23, 7}});
  book[Encoding::sopc] = make_layout(0xbf000000, 0xff800000, 1, {{use0, 0, 8}, {use1, 8, 8}, {offset, 8, 4}, {opcode, 16, 7}});
  book[Encoding::sopk] = make_layout(0xb0000000, 0xf0000000, 1, {{offset, 0, 16}, {def0, 16, 7}, {use0, 16, 7}, {opcode, 23, 5}});
  book[Encoding::sopp] = make_layout(0xbf800000, 0xff800000, 1, {{offset, 0, 16}, {opcode, 16, 7}});
  book[Encoding::vop1] = make_layout(0x7e000000, 0xfe000000, 1, {{use0, 0, 9}, {opcode, 9, 8}, {def0, 17, 8}});
  book[Encoding::vop2] = make_layout(0x00000000, 0x80000000, 1, {{use0, 0, 9}, {use1, 9, 8}, {def0, 17, 8}, {opcode, 25, 6}});
  book[Encoding::vopc] = make_layout(0x7c000000, 0xfe000000, 1, {{use0, 0, 9}, {use1, 9, 8}, {opcode, 17, 8}});
  book[Encoding::dual_x] = make_layout(0xc8000000, 0xfc000000, 2, {{use0, 0, 9}, {use1, 9, 8}, {opcode, 22, 4}, {def0, 56, 8}});
  book[Encoding::dual_y] = make_layout(0xc8000000, 0xfc000000, 2, {{opcode, 17, 5}, {use0, 32, 9}, {use1, 41, 8}, {def0, 49, 7, 1}});
}

constexpr FieldList kLongOperands = {{def0, 0, 8}, {use0, 32, 9}, {use1, 41, 9}, {use2, 50, 9}};
constexpr FieldList kLongNeg = {{neg0, 61}, {neg1, 62}, {neg2, 63}};
constexpr FieldList kLongAbs = {{abs0, 8}, {abs1, 9}, {abs2, 10}};
constexpr FieldList kLongHalves = {{hi0, 11}, {hi1, 12}, {hi2, 13}};

void add_long_layouts(Codebook& book, Generation generation) {
  Layout bare = make_layout(in_range(generation, gfx7, gfx9) ? 0xd0000000 : 0xd4000000, 0xfc000000, 2, kLongOperands);
  place(bare, generation == gfx7 ? FieldList{{opcode, 17, 9}} : FieldList{{opcode, 16, 10}, {clamp, 15}});
  const Layout signed_sources = with(with(bare, kLongNeg), {{omod, 59, 2}});
  const Layout modified = with(signed_sources, kLongAbs);
  book[Encoding::vop3] = generation == gfx7 ? with(modified, {{clamp, 11}})
                       : generation == gfx8 ? modified
                                            : with(with(modified, kLongHalves), {{def_hi, 14}});
  book[Encoding::vop3_carry] = with(signed_sources, {{def1, 8, 7}});
  book[Encoding::vop3_lanes] = with(signed_sources, {{fetch_inactive, 11}, {bound_control, 12}});
  book[Encoding::vop3_truth_table] =
      with(with(bare, kLongHalves), {{def_hi, 14}, {offset, 61, 3}, {offset, 8, 3, 3}, {offset, 59, 2, 6}});
  book[Encoding::vop3_raw_op_sel] = with(modified, {{op_sel, 11, 4}});
  book[Encoding::vop3_from_byte] = with(modified, {{byte_sel, 12}, {byte_sel, 11, 1, 1}});
  book[Encoding::vop3_to_byte] = with(modified, {{byte_sel, 13, 2}});
  book.promotion = {static_cast<uint16_t>(in_range(generation, gfx8, gfx9) ? 0x140 : 0x180), 0x100, 0};
}

void add_packed_layouts(Codebook& book, Target target) {
  const bool is_gcn = target.generation() == gfx9;
  const Layout bare = with(make_layout(is_gcn ? 0xd3800000 : 0xcc000000, is_gcn ? 0xff800000 : 0xff000000, 2, kLongOperands),
                           {{opcode, 16, 7}});
  const Layout packed = with(with(bare, kLongNeg), {{hi_for_hi2, 14}, {clamp, 15}, {hi_for_hi0, 59}, {hi_for_hi1, 60}});
  const FieldList neg_hi = {{neg_hi0, 8}, {neg_hi1, 9}, {neg_hi2, 10}};
  book[Encoding::vop3p] = with(with(packed, kLongHalves), neg_hi);
  book[Encoding::vop3p_mixed] = with(with(packed, kLongHalves), kLongAbs);
  book[Encoding::swmmac] = with(with(packed, {{index_key, 11, 2}}), neg_hi);

  const FieldList product = {{cbsz, 8, 3}, {opcode, 16, 7}, {agpr0, 59}, {agpr1, 60}, {blgp, 61, 3}};
  book[Encoding::mfma] = with(with(bare, product), {{abid, 11, 4}});
  if (target.has(Feature::unified_register_file)) place(book[Encoding::mfma], {{agpr_data, 15}});
  if (target.processor->matrix_core < MatrixCore::cdna4) return;
  // Two words that load the scales, then the product with bit 0 of abid set.
  Layout& scaled = book[Encoding::mfma_scaled] = make_layout(0xd3ac0000, 0xffff0000, 4,
      {{hi3, 11}, {hi4, 12}, {use3, 32, 9}, {use4, 41, 9}, {hi_for_hi3, 59}, {hi_for_hi4, 60}, {agpr_data, 79}});
  scaled.fixed[2] = 0xd3800800;
  place(scaled, kLongOperands, 64);
  place(scaled, product, 64);
}
// clang-format on

/// DPP and SDWA add a word, and the first source moves there.
Layout with_source_word(Layout layout, FieldList fields) {
  const unsigned first_bit = 32 * layout.dwords++;
  layout[form_marker] = layout[use0];
  place(layout, {{use0, 0, 8}}, first_bit);
  place(layout, fields, first_bit);
  return layout;
}

Layout with_dpp16(const Layout& plain, Generation generation) {
  Layout layout =
      with_source_word(plain, {{offset, 8, 9}, {bound_control, 19}, {bank_mask, 24, 4}, {row_mask, 28, 4}});
  if (in_range(generation, gfx10, gfx12)) place(layout, {{fetch_inactive, 18}}, 32 * plain.dwords);
  if (plain.dwords == 1) place(layout, {{neg0, 52}, {abs0, 53}, {neg1, 54}, {abs1, 55}});
  return layout;
}

Layout with_sdwa(const Layout& plain, Generation generation) {
  Layout layout = with_source_word(plain, {{src0_sel, 16, 3}, {src0_sext, 19}, {neg0, 20}, {abs0, 21}});
  const bool is_compare = !plain.has(def0);
  if (plain.has(use1)) place(layout, {{src1_sel, 56, 3}, {src1_sext, 59}, {neg1, 60}, {abs1, 61}});
  if (!is_compare) place(layout, {{dst_sel, 40, 3}, {dst_unused, 43, 2}});
  if (!is_compare || generation == gfx8) place(layout, {{clamp, 45}});
  if (generation == gfx8) return layout;
  place(layout, {{scalar0, 55}, {scalar1, 63}});
  place(layout, is_compare ? FieldList{{def0, 40, 7}, {has_mask_def, 47}} : FieldList{{omod, 46, 2}});
  return layout;
}

constexpr size_t kFirstVector = static_cast<size_t>(Encoding::vop1);

void add_forms(Codebook& book, Target target) {
  const Generation generation = target.generation();
  const Encoding last = target.has(Feature::vop3_dpp) ? Encoding::vop3p_mixed : Encoding::vopc;
  for (size_t index = kFirstVector; index <= static_cast<size_t>(last); ++index) {
    const Layout& plain = book.plain[index];
    book.dpp16.push_back(with_dpp16(plain, generation));
    book.dpp8.push_back(with_source_word(plain, {{offset, 8, 24}}));
    if (target.has(Feature::sdwa)) book.sdwa.push_back(with_sdwa(plain, generation));
  }
}

/// `Reg` has gfx11's numbers. Older generations order the special registers otherwise.
void add_scalar_codes(Codebook& book, Generation generation) {
  auto& codes = book.scalar_codes;
  const auto code_of = [&](Reg reg) { return codes.begin() + reg.code; };
  std::iota(codes.begin(), codes.end(), 0);
  if (in_range(generation, gfx7, gfx10)) std::iter_swap(code_of(kNull), code_of(kM0));
  if (in_range(generation, gfx8, gfx9))
    std::rotate(code_of(kXnackMask), code_of(kFlatScratch), code_of(kVcc));
  // There are twelve trap registers, which start four codes later.
  if (in_range(generation, gfx7, gfx8))
    std::rotate(code_of(kFirstTrapRegister), code_of(kFirstTrapRegister + 4), code_of(kNull));
  for (size_t reg = 0; reg < codes.size(); ++reg) book.scalar_regs[codes[reg]] = reg;
  book.no_scalar_address = in_range(generation, gfx7, gfx9) ? kExecHi : kNull;
}

std::unique_ptr<Codebook> make_codebook(Target target) {
  auto book = std::make_unique<Codebook>();
  add_short_layouts(*book);
  add_long_layouts(*book, target.generation());
  if (target.has(Feature::packed_16_bit)) add_packed_layouts(*book, target);
  add_memory_layouts(*book, target);
  add_forms(*book, target);
  add_scalar_codes(*book, target.generation());
  return book;
}

Encoding long_encoding(const InstInfo& row) {
  if (row.traits.has(Trait::lane_controls)) return Encoding::vop3_lanes;
  if (row.def_count == 2) return Encoding::vop3_carry;
  if (row.immediate == Immediate::truth_table) return Encoding::vop3_truth_table;
  if (row.traits.has(Trait::raw_op_sel)) return Encoding::vop3_raw_op_sel;
  if (!row.traits.has(Trait::selects_byte)) return Encoding::vop3;
  return row.format == Format::vop1 ? Encoding::vop3_from_byte : Encoding::vop3_to_byte;
}

Encoding packed_encoding(const InstInfo& row) {
  if (row.traits.has(Trait::mixed_precision)) return Encoding::vop3p_mixed;
  if (is_mfma(row)) return row.use_count == 5 ? Encoding::mfma_scaled : Encoding::mfma;
  return row.use_count == 4 ? Encoding::swmmac : Encoding::vop3p;
}

}  // namespace

void place(Layout& layout, FieldList fields, unsigned first_bit) {
  for (const FieldBits& part : fields) {
    const unsigned position = first_bit + part.position;
    BitRun run{.mask = ((1U << part.width) - 1) << position % 32,
               .word = static_cast<uint8_t>(position / 32),
               .rotation = static_cast<uint8_t>((position - part.shift) % 32),
               .width = part.width};
    BitRun& first = layout[part.field];
    if (part.shift != 0 && first.width == part.shift) {
      run.width += first.width;
      run.next = layout.has(piece0) ? piece1 : piece0;
      layout[run.next] = first;
    }
    first = run;
  }
}

Layout with(Layout layout, FieldList fields) {
  place(layout, fields);
  return layout;
}

Layout make_layout(uint32_t signature, uint32_t mask, uint8_t dwords, FieldList fields) {
  return with({{signature}, mask, dwords}, fields);
}

const Codebook& codebook(Target target) { return per_target<Codebook, make_codebook>(target); }

Encoding encoding_of(const InstInfo& row, Form form) {
  const auto own = static_cast<Encoding>(row.format);
  switch (row.format) {
    case Format::vop1:
    case Format::vop2:
    case Format::vopc: return is_promoted(form) ? long_encoding(row) : own;
    case Format::vop3: return long_encoding(row);
    case Format::vop3p: return packed_encoding(row);
    case Format::ds: return row.name.starts_with("ds_cmpstore") ? Encoding::ds_compare : own;
    case Format::mimg: return is_sampled(row) ? Encoding::image_sampled : own;
    default: return own;
  }
}

const Layout& layout_of(const Codebook& book, const InstInfo& row, Form form) {
  const auto index = static_cast<size_t>(encoding_of(row, form));
  if (form == Form::native || form == Form::vop3) return book.plain[index];
  const std::vector<Layout>& layouts = is_dpp16(form) ? book.dpp16 : is_dpp8(form) ? book.dpp8 : book.sdwa;
  return index - kFirstVector < layouts.size() ? layouts[index - kFirstVector] : book.plain[index];
}

Inst spelt_out(Inst inst, Target target) {
  const InstInfo& row = info(inst.op);
  if (is_atomic(row) && !inst.defs[0].reg.is_off()) {
    inst.modifiers.th |= target.has(Feature::temporal_hints);
    inst.modifiers.glc |= !target.has(Feature::temporal_hints);
  }
  Operand* address = &inst.uses[kFirstImageAddress];
  if (row.format == Format::mimg && target.generation() == gfx12 && address[0].reg.is_vgpr() &&
      address[1].reg.is_off()) {
    const unsigned fields = std::min(image_address_dwords(inst), image_address_fields(inst.op, target));
    for (unsigned index = 1; index < fields; ++index) address[index].reg = address[0].reg + index;
  }
  return inst;
}

}  // namespace lanewise::isa
