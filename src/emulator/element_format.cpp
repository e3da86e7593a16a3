#include "emulator/element_format.h"

#include "emulator/bit_functions.h"
#include "emulator/wave.h"
#include "support/error.h"

namespace lanewise::emulator {
namespace {

using Numeric = ElementFormat::Numeric;
using Numerics = Flags<Numeric, uint8_t>;
using enum Numeric;

/// From gfx10, formats are numbered from 1 through these layouts, and within each through its numeric kinds.
struct Layout {
  std::array<u8, 4> widths;
  Numerics numerics;
  Numerics dropped_by_gfx11;
};

constexpr Numerics kFixed{unorm, snorm, uscaled, sscaled, uint, sint};
constexpr Numerics kAny = kFixed | real;
constexpr Numerics kWide{uint, sint, real};

constexpr auto kLayouts = std::to_array<Layout>({
    {{8}, kFixed},
    {{16}, kAny},
    {{8, 8}, kFixed},
    {{32}, kWide},
    {{16, 16}, kAny},
    {{11, 11, 10}, kAny, kFixed},
    {{10, 11, 11}, kAny, kFixed},
    {{2, 10, 10, 10}, kFixed, {uscaled, sscaled}},
    {{10, 10, 10, 2}, kFixed},
    {{8, 8, 8, 8}, kFixed},
    {{32, 32}, kWide},
    {{16, 16, 16, 16}, kAny},
    {{32, 32, 32}, kWide},
    {{32, 32, 32, 32}, kWide},
});

enum class Numbering : uint8_t {
  split,       ///< A layout's number, with the numeric kind from bit 4.
  sequential,  ///< See `Layout`.
  reduced,     ///< Likewise, without those that gfx11 dropped.
};

constexpr PerGeneration<Numbering> kNumberings({
    {Generation::gfx7, Numbering::split},
    {Generation::gfx8, Numbering::split},
    {Generation::gfx9, Numbering::split},
    {Generation::gfx10, Numbering::sequential},
    {Generation::gfx11, Numbering::reduced},
    {Generation::gfx12, Numbering::reduced},
});

/// Calls `visit(number, layout, numeric)` for each format, until it gives true.
template <typename Visitor>
bool find_format(Generation generation, Visitor visit) {
  constexpr unsigned kOldReal = 7;  // The numeric format of floats, in the split numbering.
  const Numbering numbering = kNumberings[generation];
  unsigned counted = 0;
  for (unsigned index = 0; index < kLayouts.size(); ++index) {
    const Layout& layout = kLayouts[index];
    const Numerics dropped = numbering == Numbering::reduced ? layout.dropped_by_gfx11 : Numerics();
    for (const unsigned kind : LaneSet{layout.numerics.without(dropped).bits()}) {
      const auto numeric = static_cast<Numeric>(kind);
      const unsigned number =
          numbering != Numbering::split ? ++counted : (index + 1) | (numeric == real ? kOldReal : kind) << 4;
      if (visit(number, layout, numeric)) return true;
    }
  }
  return false;
}

}  // namespace

ElementFormat::ElementFormat(unsigned number, Generation generation) {
  const bool found = find_format(generation, [&](unsigned candidate, const Layout& layout, Numeric numeric) {
    widths_ = layout.widths;
    numeric_ = numeric;
    return candidate == number;
  });
  if (!found) fail("format {} is not modelled", number);
}

unsigned ElementFormat::number_of(unsigned channels, unsigned width, Numeric numeric, Generation generation) {
  unsigned number = 0;
  const bool found = find_format(generation, [&](unsigned candidate, const Layout& layout, Numeric kind) {
    number = candidate;
    return kind == numeric && std::ranges::count(layout.widths, width) == channels &&
           std::ranges::count(layout.widths, 0) == 4 - channels;
  });
  return found ? number : 0;
}

double ElementFormat::decode(u32 bits, unsigned width) const {
  if (numeric_ == real) {
    // The floats of 10 and 11 bits are halves with no sign and a shorter fraction.
    return width == 32 ? from_bits<float>(bits) : half_to_double(width == 16 ? bits : bits << (15 - width));
  }
  const auto value = static_cast<double>(is_signed() ? sign_extend(bits, width) : i64{bits});
  if (numeric_ != unorm && numeric_ != snorm) return value;
  return std::max(value / static_cast<double>(low_bits(is_signed() ? width - 1 : width)), -1.0);
}

u32 ElementFormat::encode(double value, unsigned width) const {
  if (numeric_ == real) {
    if (width == 32) return to_bits(static_cast<float>(value));
    const u16 half = double_to_half(width < 16 && value < 0 ? 0 : value, Rounding::toward_zero);
    return width == 16 ? half : (half & 0x7fff) >> (15 - width);
  }
  if (std::isnan(value)) return 0;
  const auto most = static_cast<double>(low_bits(is_signed() ? width - 1 : width));
  const double least = !is_signed() ? 0 : numeric_ == snorm ? -most : -most - 1;
  if (numeric_ == unorm || numeric_ == snorm) value = round_even(value * most);
  return static_cast<i64>(std::clamp(value, least, most)) & low_bits(width);
}

u32 ElementFormat::unpack(const Words& element, unsigned selector, bool d16) const {
  double value = selector == 1 || selector == 7 ? 1 : 0;
  if (selector >= 4 && selector - 4 < channels()) {
    unsigned bit = 0;
    for (unsigned channel = 0; channel < selector - 4; ++channel) bit += widths_[channel];
    const unsigned width = widths_[selector - 4];
    if (width == 32 && !d16) return element[bit / 32];
    value = decode(bit_field(element[bit / 32], bit % 32, width), width);
  }
  if (is_integer()) return static_cast<i64>(value) & low_bits(d16 ? 16 : 32);
  return d16 ? double_to_half(value) : to_bits(static_cast<float>(value));
}

Words ElementFormat::pack(const Words& components, bool d16) const {
  Words element{};
  unsigned bit = 0;
  for (unsigned channel = 0; channel < channels(); bit += widths_[channel++]) {
    const u32 bits = components[channel];
    const unsigned width = widths_[channel];
    double value = d16 ? half_to_double(bits) : from_bits<float>(bits);
    if (is_integer()) value = decode(bits, d16 ? 16 : 32);
    element[bit / 32] |= (width == 32 && !d16 ? bits : encode(value, width)) << bit % 32;
  }
  return element;
}

}  // namespace lanewise::emulator
