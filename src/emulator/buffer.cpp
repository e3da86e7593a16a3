#include "emulator/buffer.h"

#include "emulator/bit_functions.h"
#include "support/error.h"

namespace lanewise::emulator {
namespace {

using Numeric = ElementFormat::Numeric;
using Numerics = Flags<Numeric, uint8_t>;
using enum Numeric;

/// Formats are numbered from 1 through these layouts, and within each through its numeric kinds.
struct Layout {
  std::array<u8, 4> widths;
  Numerics numerics;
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
    {{11, 11, 10}, real},
    {{10, 11, 11}, real},
    {{2, 10, 10, 10}, {unorm, snorm, uint, sint}},
    {{10, 10, 10, 2}, kFixed},
    {{8, 8, 8, 8}, kFixed},
    {{32, 32}, kWide},
    {{16, 16, 16, 16}, kAny},
    {{32, 32, 32}, kWide},
    {{32, 32, 32, 32}, kWide},
});

enum RangeCheck : uint8_t { kIndexAndOffset, kIndex, kNotEmpty, kRaw };

}  // namespace

BufferResource::BufferResource(const Wave& wave, isa::Reg first) {
  for (unsigned n = 0; n < words_.size(); ++n) words_[n] = wave.read_scalar(first + n, Type::b32);
}

std::optional<u64> BufferResource::address(unsigned lane, u32 index, u32 offset, u32 scalar_offset,
                                           unsigned size) const {
  const u32 records = words_[2], swizzle = field(1, 30, 2);
  const u64 end = u64{offset} + size;
  if (field(3, 23, 1) != 0) index += lane;
  unsigned check = field(3, 28, 2);
  if (check == kRaw && swizzle != 0 && stride() != 0) check = kIndexAndOffset;
  const std::array in_range{index < records && end <= stride(), index < records, records != 0,
                            end <= records};
  if (!in_range[check]) return std::nullopt;

  if (swizzle == 0) return base() + scalar_offset + static_cast<u32>(index * stride() + offset);
  // Swizzling interleaves the records of a group, one element at a time.
  const u32 element = 2 << swizzle, group = 8 << field(3, 21, 2);
  const u32 group_start = (index / group * stride() + offset / element * element) * group;
  return base() + scalar_offset + (group_start + index % group * element + offset % element);
}

std::optional<u64> BufferResource::scalar_address(u64 offset) const {
  if (offset >= u64{words_[2]} * std::max(stride(), 1U)) return std::nullopt;
  return base() + offset;
}

ElementFormat::ElementFormat(unsigned number) {
  unsigned counted = 0;
  for (const Layout& layout : kLayouts) {
    for (const unsigned numeric : LaneSet{layout.numerics.bits()}) {
      if (++counted != number) continue;
      widths_ = layout.widths;
      numeric_ = static_cast<Numeric>(numeric);
      return;
    }
  }
  fail("there is no buffer format {}", number);
}

unsigned ElementFormat::number_of(unsigned channels, unsigned width, Numeric numeric) {
  unsigned counted = 0;
  for (const Layout& layout : kLayouts) {
    const bool matches = std::ranges::count(layout.widths, width) == channels &&
                         std::ranges::count(layout.widths, 0) == 4 - channels;
    for (const unsigned kind : LaneSet{layout.numerics.bits()}) {
      if (++counted; matches && static_cast<Numeric>(kind) == numeric) return counted;
    }
  }
  return 0;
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
