#include "emulator/image_resource.h"

#include "support/error.h"

namespace lanewise::emulator {
namespace {

using isa::ImageDim;

constexpr unsigned kFirstImageType = 8;
constexpr std::string_view kTypeNames[] = {"1D",       "2D",       "3D",           "cube",
                                           "1D array", "2D array", "multisampled", "multisampled array"};

enum AddressMode : uint8_t {
  kRepeat,
  kMirror,
  kClampToEdge,
  kMirrorOnceToEdge,
  kClampToHalfBorder,
  kMirrorOnceToHalfBorder,
  kClampToBorder,
  kMirrorOnceToBorder,
};

enum BorderColor : uint8_t { kTransparentBlack, kOpaqueBlack, kOpaqueWhite, kFromTable };

template <size_t Count>
std::array<u32, Count> read_words(const Wave& wave, isa::Reg first) {
  std::array<u32, Count> words{};
  for (unsigned n = 0; n < Count; ++n) words[n] = wave.read_scalar(first + n, Type::b32);
  return words;
}

/// The formats up to here are those of buffers.
unsigned checked_format(const std::array<u32, 8>& words, ImageDim dim) {
  constexpr unsigned kLastPlainFormat = 63;
  const unsigned type = words[3] >> 28, format = words[1] >> 20 & 0xff;
  if (type < kFirstImageType) fail("the resource is not an image: its type is {}", type);
  if (type - kFirstImageType != static_cast<unsigned>(dim)) {
    fail("the instruction is for a {} image, but the resource is a {} one",
         kTypeNames[static_cast<size_t>(dim)], kTypeNames[type - kFirstImageType]);
  }
  if (format == 0 || format > kLastPlainFormat) fail("image format {} is not modelled", format);
  return format;
}

i64 modulo(i64 value, i64 period) { return (value % period + period) % period; }

}  // namespace

ImageResource::ImageResource(const Wave& wave, isa::Reg first, ImageDim dim)
    : words_(read_words<8>(wave, first)),
      format_(checked_format(words_, dim)),
      is_array_(dim == ImageDim::d1_array || dim == ImageDim::d2_array) {
  if (dim == ImageDim::cube || dim >= ImageDim::d2_msaa)
    fail("{} images are not modelled", kTypeNames[static_cast<size_t>(dim)]);
  if (field(3, 20, 5) != 0) fail("tiled images (swizzle mode {}) are not modelled", field(3, 20, 5));
  if (field(3, 12, 8) != 0 || field(1, 16, 4) != 0) fail("images with several levels are not modelled");
  if (field(6, 21, 1) != 0) fail("compressed images are not modelled");

  axes_ = static_cast<unsigned>(dim) % 4 + 1;
  size_[0] = (field(1, 30, 2) | field(2, 0, 12) << 2) + 1;
  if (axes_ > 1) size_[1] = field(2, 14, 14) + 1;
  row_bytes_ = align_up(size_[0] * format_.bytes(), kImageRowAlignment);
  // One field is the last slice or, where there are none, a pitch.
  if (is_array_ || axes_ == 3) {
    first_layer_ = is_array_ ? field(4, 16, 13) : 0;
    size_[2] = i64{field(4, 0, 13)} + 1 - static_cast<i64>(first_layer_);
    if (size_[2] < 1) fail("the image's first layer is past its last");
  } else if (field(4, 0, 14) >= size_[0]) {
    row_bytes_ = u64{field(4, 0, 14) + 1} * format_.bytes();
  }
}

std::optional<Place> ImageResource::place(const Texel& texel) const {
  for (unsigned axis = 0; axis < texel.size(); ++axis) {
    if (texel[axis] < 0 || texel[axis] >= size_[axis]) return std::nullopt;
  }
  const u64 base = (words_[0] | u64{field(1, 0, 8)} << 32) << 8;
  const u64 row = (first_layer_ + texel[2]) * size_[1] + texel[1];
  return Place{Space::global, base + row * row_bytes_ + texel[0] * format_.bytes()};
}

Sampler::Sampler(const Wave& wave, isa::Reg first, bool unnormalized, bool at_level_zero)
    : words_(read_words<4>(wave, first)), unnormalized_(unnormalized || field(0, 15, 1) != 0) {
  if (field(2, 20, 2) > 1 || field(2, 22, 2) > 1) fail("anisotropic filtering is not modelled");
  if (field(0, 29, 2) != 0) fail("minimum and maximum filtering are not modelled");
  if (field(0, 20, 1) != 0) fail("a sampler that removes gamma is not modelled");
  if (field(2, 20, 2) != field(2, 22, 2) && !at_level_zero)
    fail("a choice between filters by the level of detail is not modelled");
}

bool Sampler::is_linear(unsigned axis) const {
  constexpr unsigned kLinearInDepth = 2;
  const unsigned depth_filter = field(2, 24, 2);
  return axis == 2 && depth_filter != 0 ? depth_filter == kLinearInDepth : field(2, 20, 2) != 0;
}

i64 Sampler::wrap(unsigned axis, i64 texel, i64 size) const {
  const i64 mirrored = texel < 0 ? -1 - texel : texel;
  switch (field(0, 3 * axis, 3)) {
    case kRepeat: return modulo(texel, size);
    case kMirror: return std::min(mirrored % (2 * size), 2 * size - 1 - mirrored % (2 * size));
    case kClampToEdge: return std::clamp<i64>(texel, 0, size - 1);
    case kMirrorOnceToEdge: return std::min(mirrored, size - 1);
    case kClampToBorder: return texel;
    case kMirrorOnceToBorder: return mirrored;
    default: fail("clamping to half the border is not modelled");
  }
}

Sampler::Span Sampler::locate(unsigned axis, double coordinate, i64 size, i64 offset, bool linear) const {
  // Positions are fixed-point numbers. They are rounded to that, unless the sampler asks to truncate.
  constexpr unsigned kFractionBits = 8;
  constexpr i64 kOne = 1 << kFractionBits;
  constexpr double kFar = 0x1p60;
  const double scaled = coordinate * static_cast<double>(unnormalized_ ? kOne : kOne * size);
  const bool truncates = !linear && field(0, 27, 1) != 0;
  const double whole = truncates ? std::floor(scaled) : round_even(scaled);
  const i64 position =
      static_cast<i64>(std::isnan(whole) ? 0 : std::clamp(whole, -kFar, kFar)) - (linear ? kOne / 2 : 0);
  const i64 first = (position >> kFractionBits) + offset;
  return {{wrap(axis, first, size), wrap(axis, first + 1, size)},
          linear ? static_cast<double>(position & (kOne - 1)) / kOne : 0};
}

unsigned Sampler::border(unsigned selector) const {
  constexpr unsigned kAlpha = 7;
  const unsigned color = field(3, 30, 2);
  if (color == kFromTable) fail("border colours from a table are not modelled");
  if (selector < 4) return selector;
  return color == kOpaqueWhite || (color == kOpaqueBlack && selector == kAlpha) ? 1 : 0;
}

}  // namespace lanewise::emulator
