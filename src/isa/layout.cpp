#include "isa/layout.h"

#include <initializer_list>

#include "support/error.h"

namespace lanewise::isa {
namespace {

using enum Field;

struct Place {
  Field field;
  uint8_t position;
  uint8_t width = 1;
  uint8_t shift = 0;  ///< Low bits of a register's number that are not stored.
};

using Places = std::initializer_list<Place>;

constexpr Layout with(Layout layout, Places places, unsigned first_bit = 0) {
  for (const Place& place : places) {
    const unsigned position = first_bit + place.position;
    layout[place.field] = {.mask = ((1U << place.width) - 1) << position % 32,
                           .word = static_cast<uint8_t>(position / 32),
                           .rotation = static_cast<uint8_t>((position - place.shift) % 32),
                           .width = place.width};
  }
  return layout;
}

constexpr Layout make(uint32_t signature, uint32_t mask, uint8_t dwords, Places places) {
  return with({signature, mask, dwords}, places);
}

/// DPP adds a word, and the first source moves there.
constexpr Layout with_dpp_word(Layout layout, Places places) {
  const unsigned first_bit = 32 * layout.dwords++;
  layout[dpp_marker] = layout[use0];
  return with(with(layout, {{use0, 0, 8}}, first_bit), places, first_bit);
}

constexpr Layout with_dpp16(const Layout& plain) {
  const Layout layout = with_dpp_word(
      plain,
      {{offset, 8, 9}, {fetch_inactive, 18}, {bound_control, 19}, {bank_mask, 24, 4}, {row_mask, 28, 4}});
  return plain.dwords > 1 ? layout : with(layout, {{neg0, 52}, {abs0, 53}, {neg1, 54}, {abs1, 55}});
}

constexpr Codebook with_dpp(Codebook book) {
  for (size_t index = 0; index < book.plain.size(); ++index) {
    book.dpp16[index] = with_dpp16(book.plain[index]);
    book.dpp8[index] = with_dpp_word(book.plain[index], {{offset, 8, 24}});
  }
  return book;
}

// clang-format off
constexpr Layouts gfx11_layouts() {
  const Places long_sources = {{def0, 0, 8}, {clamp, 15}, {use0, 32, 9}, {use1, 41, 9}, {use2, 50, 9},
                               {neg0, 61}, {neg1, 62}, {neg2, 63}};
  const Places long_abs = {{abs0, 8}, {abs1, 9}, {abs2, 10}};
  const Places long_halves = {{hi0, 11}, {hi1, 12}, {hi2, 13}};
  const Places buffer = {{offset, 0, 12}, {slc, 12}, {dlc, 13}, {glc, 14}, {use0, 32, 8}, {def0, 40, 8},
                         {use3, 40, 8}, {use1, 48, 5, 2}, {offen, 54}, {idxen, 55}, {use2, 56, 8}};
  const Places address = {{dlc, 13}, {glc, 14}, {slc, 15}, {opcode, 18, 7}, {use0, 32, 8}, {use2, 40, 8},
                          {use1, 48, 7}, {def0, 56, 8}};
  const Layout vop3 = with(make(0xd4000000, 0xfc000000, 2, {{opcode, 16, 10}, {omod, 59, 2}}), long_sources);
  const Layout vop3p = with(with(make(0xcc000000, 0xff000000, 2,
      {{hi_for_hi2, 14}, {opcode, 16, 7}, {hi_for_hi0, 59}, {hi_for_hi1, 60}}), long_sources), long_halves);

  Layouts layouts{};
  const auto set = [&](Encoding encoding, const Layout& layout) { layouts[static_cast<size_t>(encoding)] = layout; };
  set(Encoding::sop1, make(0xbe800000, 0xff800000, 1, {{use0, 0, 8}, {offset, 0, 8}, {opcode, 8, 8}, {def0, 16, 7}}));
  set(Encoding::sop2, make(0x80000000, 0xc0000000, 1, {{use0, 0, 8}, {use1, 8, 8}, {def0, 16, 7}, {opcode, 23, 7}}));
  set(Encoding::sopc, make(0xbf000000, 0xff800000, 1, {{use0, 0, 8}, {use1, 8, 8}, {opcode, 16, 7}}));
  set(Encoding::sopk, make(0xb0000000, 0xf0000000, 1, {{offset, 0, 16}, {def0, 16, 7}, {use0, 16, 7}, {opcode, 23, 5}}));
  set(Encoding::sopp, make(0xbf800000, 0xff800000, 1, {{offset, 0, 16}, {opcode, 16, 7}}));
  set(Encoding::smem, make(0xf4000000, 0xfc000000, 2,
      {{use0, 0, 6, 1}, {def0, 6, 7}, {dlc, 13}, {glc, 14}, {opcode, 18, 8}, {offset, 32, 21}, {use1, 57, 7}}));
  set(Encoding::vop1, make(0x7e000000, 0xfe000000, 1, {{use0, 0, 9}, {opcode, 9, 8}, {def0, 17, 8}}));
  set(Encoding::vop2, make(0x00000000, 0x80000000, 1, {{use0, 0, 9}, {use1, 9, 8}, {def0, 17, 8}, {opcode, 25, 6}}));
  set(Encoding::vopc, make(0x7c000000, 0xfe000000, 1, {{use0, 0, 9}, {use1, 9, 8}, {opcode, 17, 8}}));
  set(Encoding::vop3, with(with(with(vop3, long_abs), long_halves), {{def_hi, 14}}));
  set(Encoding::vop3_carry, with(vop3, {{def1, 8, 7}}));
  set(Encoding::vop3_lanes, with(vop3, {{fetch_inactive, 11}, {bound_control, 12}}));
  set(Encoding::vop3p, with(vop3p, {{neg_hi0, 8}, {neg_hi1, 9}, {neg_hi2, 10}}));
  set(Encoding::vop3p_mixed, with(vop3p, long_abs));
  set(Encoding::dual_x, make(0xc8000000, 0xfc000000, 2, {{use0, 0, 9}, {use1, 9, 8}, {opcode, 22, 4}, {def0, 56, 8}}));
  set(Encoding::dual_y, make(0xc8000000, 0xfc000000, 2, {{opcode, 17, 5}, {use0, 32, 9}, {use1, 41, 8}, {def0, 49, 7, 1}}));
  set(Encoding::ds, make(0xd8000000, 0xfc000000, 2,
      {{offset, 0, 16}, {gds, 17}, {opcode, 18, 8}, {use0, 32, 8}, {use1, 40, 8}, {use2, 48, 8}, {def0, 56, 8}}));
  set(Encoding::flat, with(make(0xdc000000, 0xfc030000, 2, {{offset, 0, 12}}), address));
  set(Encoding::scratch, with(make(0xdc010000, 0xfc030000, 2, {{offset, 0, 13}, {has_vector_address, 55}}), address));
  set(Encoding::global, with(make(0xdc020000, 0xfc030000, 2, {{offset, 0, 13}}), address));
  set(Encoding::mubuf, with(make(0xe0000000, 0xfc000000, 2, {{opcode, 18, 8}, {tfe, 53}}), buffer));
  set(Encoding::mtbuf, with(make(0xe8000000, 0xfc000000, 2, {{opcode, 15, 4}, {buffer_format, 19, 7}}), buffer));
  set(Encoding::mimg, make(0xf0000000, 0xfc000000, 2,
      {{separate_addresses, 0}, {dim, 2, 3}, {unorm, 7}, {dmask, 8, 4}, {slc, 12}, {dlc, 13}, {glc, 14}, {r128, 15},
       {a16, 16}, {d16, 17}, {opcode, 18, 8}, {use3, 32, 8}, {def0, 40, 8}, {use2, 40, 8}, {use0, 48, 5, 2},
       {tfe, 53}, {lwe, 54}, {use1, 58, 5, 2}, {use4, 64, 8}, {use5, 72, 8}, {use6, 80, 8}, {use7, 88, 8}}));
  return layouts;
}
// clang-format on

constexpr std::array kGfx11Order{Format::sop1,  Format::sopc,  Format::sopp, Format::sopk,   Format::sop2,
                                 Format::vop1,  Format::vopc,  Format::vop2, Format::vop3p,  Format::vop3,
                                 Format::smem,  Format::ds,    Format::flat, Format::global, Format::scratch,
                                 Format::mubuf, Format::mtbuf, Format::mimg};

constexpr Codebook kGfx11 =
    with_dpp({.plain = gfx11_layouts(), .match_order = kGfx11Order, .promotion = {0x180, 0x100, 0}});

}  // namespace

const Codebook& codebook(Generation generation) {
  if (generation != Generation::gfx11) fail("this processor's instruction encodings are not supported");
  return kGfx11;
}

}  // namespace lanewise::isa
