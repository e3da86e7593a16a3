#include "emulator/image_resource.h"

#include "emulator/bit_functions.h"
#include "support/error.h"

namespace lanewise::emulator {
namespace {

using isa::ImageDim;

/// Selectors of the first and last channels. Lower ones are constants.
constexpr unsigned kRed = 4, kAlpha = 7;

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

/// The directions in which a face of a cube lies, and in which its columns and its rows count up.
using Direction = std::array<i64, 3>;
struct Face {
  Direction outward, across, down;
};
constexpr std::array<Face, kCubeFaces> kFaces{{
    {{1, 0, 0}, {0, 0, -1}, {0, -1, 0}},
    {{-1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
    {{0, 1, 0}, {1, 0, 0}, {0, 0, 1}},
    {{0, -1, 0}, {1, 0, 0}, {0, 0, -1}},
    {{0, 0, 1}, {1, 0, 0}, {0, -1, 0}},
    {{0, 0, -1}, {-1, 0, 0}, {0, -1, 0}},
}};

i64 dot(const Direction& a, const Direction& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

template <size_t Count>
std::array<u32, Count> read_words(const Wave& wave, isa::Reg first) {
  std::array<u32, Count> words{};
  for (unsigned n = 0; n < Count; ++n) words[n] = wave.read_scalar(first + n, Type::b32);
  return words;
}

ElementFormat format_of(const std::array<u32, 8>& words, Generation generation) {
  if (words[3] >> 28 < kFirstImageType) fail("the resource is not an image: its type is {}", words[3] >> 28);
  const FormatFields& format = image_fields(generation).format;
  if (format.read(words) == image_fields(generation).srgb_format)
    return {ElementFormat::number_of(4, 8, ElementFormat::Numeric::unorm, generation), generation};
  const unsigned data = format.data.read(words);
  if (format.is_split() && data > 15) fail("data format {} is not modelled", data);
  return {format.read(words), generation};
}

i64 modulo(i64 value, i64 period) { return (value % period + period) % period; }

}  // namespace

ImageResource::ImageResource(const Wave& wave, const isa::Inst& inst, bool moves_texels)
    : fields_(image_fields(wave.target.generation())),
      words_(read_words<8>(wave, inst.uses[0].reg)),
      format_(format_of(words_, wave.target.generation())) {
  const auto dim = static_cast<ImageDim>(field(3, 28, 4) - kFirstImageType);
  const std::string_view name = kTypeNames[static_cast<size_t>(dim)];
  is_cube_ = dim == ImageDim::cube;
  is_multisampled_ = dim >= ImageDim::d2_msaa;
  is_array_ =
      is_cube_ || dim == ImageDim::d1_array || dim == ImageDim::d2_array || dim == ImageDim::d2_msaa_array;
  axes_ = is_cube_ || is_multisampled_ ? 2 : static_cast<unsigned>(dim) % 4 + 1;
  if (is_multisampled_) samples_ = 1U << std::min(fields_.samples_log2.read(words_), 4U);
  check_layout();
  read_size();
  // HIP's own copy and fill kernels treat every image as a 2D array, with 0 for the coordinates that it
  // lacks.
  if (!wave.behavior.images_name_their_dimension) {
    if (is_array_ != inst.modifiers.da && !(moves_texels && inst.modifiers.da))
      fail("the instruction is {}for an array, but the resource is a {} image", is_array_ ? "not " : "",
           name);
  } else if (moves_texels && !is_multisampled_ && inst.modifiers.dim == ImageDim::d2_array) {
    axes_ = 2;
    is_array_ = true;
  } else if (dim != inst.modifiers.dim) {
    fail("the instruction is for a {} image, but the resource is a {} one",
         kTypeNames[static_cast<size_t>(inst.modifiers.dim)], name);
  }
}

void ImageResource::check_layout() const {
  const bool has_levels =
      std::ranges::any_of(fields_.levels, [&](DescriptorField level) { return level.read(words_) != 0; });
  if (has_levels && !is_multisampled_) fail("images with several levels are not modelled");
  if (field(6, 21, 1) != 0) fail("compressed images are not modelled");
}

void ImageResource::read_size() {
  const bool has_slices = is_array_ || axes_ == 3;
  size_[0] = (fields_.width.read(words_) | fields_.width_high.read(words_) << fields_.width.width) + 1;
  if (axes_ > 1) size_[1] = fields_.height.read(words_) + 1;
  if (has_slices) {
    if (is_array_) first_layer_ = fields_.first_layer.read(words_);
    const u32 last = (is_array_ ? fields_.last_layer : fields_.last_slice).read(words_);
    size_[2] = i64{last} + 1 - static_cast<i64>(first_layer_);
    if (size_[2] < 1) fail("the image's first layer is past its last");
  }
  const u64 texel_bytes = u64{samples_} * format_.bytes();
  // Only image instructions can make sense of a tiled image, so any order of its texels will do. Rows with
  // nothing between them fit in what the tiles take.
  if (field(3, 20, 5) != fields_.linear_tiling) {
    row_bytes_ = size_[0] * texel_bytes;
    return;
  }
  const u32 last_column = fields_.always_has_pitch || !has_slices ? fields_.pitch.read(words_) : 0;
  row_bytes_ = fields_.always_has_pitch || last_column >= size_[0]
                   ? (last_column + 1) * texel_bytes
                   : align_up(size_[0] * texel_bytes, kImageRowAlignment);
}

u32 ImageResource::unpack(const Words& element, unsigned selector, bool d16) const {
  if (!is_srgb() || selector < kRed || selector == kAlpha) return format_.unpack(element, selector, d16);
  const double encoded = (element[0] >> 8 * (selector - kRed) & 0xff) / 255.0;
  const double linear = encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
  return d16 ? double_to_half(linear) : to_bits(static_cast<float>(linear));
}

std::optional<MemoryLocation> ImageResource::location(const Texel& texel, u32 sample) const {
  if (sample >= samples_) return std::nullopt;
  for (unsigned axis = 0; axis < texel.size(); ++axis) {
    if (texel[axis] < 0 || texel[axis] >= size_[axis]) return std::nullopt;
  }
  const u64 base = (words_[0] | u64{field(1, 0, 8)} << 32) << 8;
  const u64 row = (first_layer_ + texel[2]) * size_[1] + texel[1];
  return MemoryLocation{Space::global,
                        base + row * row_bytes_ + (texel[0] * samples_ + sample) * format_.bytes()};
}

Texel ImageResource::across_edge(Texel texel) const {
  // In half texels from the cube's centre, a face lies at `side`, and its outermost texels at one less.
  const i64 side = size_[0];
  const i64 column = 2 * texel[0] + 1 - side, row = 2 * texel[1] + 1 - side;
  if ((std::abs(column) < side) == (std::abs(row) < side))
    return {std::clamp<i64>(texel[0], 0, side - 1), std::clamp<i64>(texel[1], 0, side - 1), texel[2]};
  const Face& from = kFaces[texel[2] % kCubeFaces];
  Direction point{};
  for (unsigned n = 0; n < point.size(); ++n)
    point[n] = from.outward[n] * (side - 1) + from.across[n] * std::clamp(column, -side, side) +
               from.down[n] * std::clamp(row, -side, side);
  const auto to =
      std::ranges::max_element(kFaces, {}, [&](const Face& face) { return dot(face.outward, point); });
  return {(dot(to->across, point) + side - 1) / 2, (dot(to->down, point) + side - 1) / 2,
          texel[2] - texel[2] % kCubeFaces + (to - kFaces.begin())};
}

Sampler::Sampler(const Wave& wave, isa::Reg first, bool unnormalized, bool at_level_zero)
    : words_(read_words<4>(wave, first)), unnormalized_(unnormalized || field(0, 15, 1) != 0) {
  if (field(2, 20, 2) > 1 || field(2, 22, 2) > 1) fail("anisotropic filtering is not modelled");
  if (field(0, 29, 2) != 0) fail("minimum and maximum filtering are not modelled");
  if (field(0, 20, 1) != 0) fail("a sampler that removes gamma is not modelled");
  if (field(0, 9, 3) != 0) fail("a sampler's ratio of anisotropy is not modelled");
  if (field(0, 19, 1) != 0) fail("a sampler that truncates coordinates for video is not modelled");
  if (field(2, 24, 2) == 3 || field(2, 26, 2) == 3)
    fail("the sampler's depth or level filter is a reserved one");
  if (field(2, 20, 2) != field(2, 22, 2) && !at_level_zero)
    fail("a choice between filters by the level of detail is not modelled");
}

bool Sampler::is_linear(unsigned axis) const {
  constexpr unsigned kLinearInDepth = 2;
  const unsigned depth_filter = field(2, 24, 2);
  return axis == 2 && depth_filter != 0 ? depth_filter == kLinearInDepth : field(2, 20, 2) != 0;
}

bool Sampler::passes(float reference, float texel) const {
  constexpr unsigned kLess = 1, kEqual = 2, kGreater = 4;
  const unsigned function = field(0, 12, 3);
  if (std::isunordered(reference, texel)) return (function & kLess) != 0 && (function & kGreater) != 0;
  return (function & (reference < texel ? kLess : reference > texel ? kGreater : kEqual)) != 0;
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

Sampler::Span Sampler::locate(double coordinate, i64 size, i64 offset, bool linear) const {
  // Positions are fixed-point numbers. They are rounded to that, unless the sampler asks to truncate.
  constexpr unsigned kFractionBits = 8;
  constexpr i64 kOne = 1 << kFractionBits;
  constexpr double kFar = 0x1p60;  // Outside every image, and leaves room in an i64.
  const double scaled = coordinate * static_cast<double>(unnormalized_ ? kOne : kOne * size);
  const bool truncates = !linear && field(0, 27, 1) != 0;
  const double whole = truncates ? std::floor(scaled) : round_even(scaled);
  const i64 position =
      static_cast<i64>(std::isnan(whole) ? 0 : std::clamp(whole, -kFar, kFar)) - (linear ? kOne / 2 : 0);
  const i64 first = (position >> kFractionBits) + offset;
  return {{first, first + 1}, linear ? static_cast<double>(position & (kOne - 1)) / kOne : 0};
}

unsigned Sampler::border(unsigned selector) const {
  const unsigned color = field(3, 30, 2);
  if (color == kFromTable) fail("border colours from a table are not modelled");
  if (selector < kRed) return selector;
  return color == kOpaqueWhite || (color == kOpaqueBlack && selector == kAlpha) ? 1 : 0;
}

}  // namespace lanewise::emulator
