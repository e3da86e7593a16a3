#include "emulator/image_argument.h"

#include "emulator/image_resource.h"
#include "support/error.h"

namespace lanewise::emulator {
namespace {

using Geometry = ImageLayout::Geometry;
using Numeric = ElementFormat::Numeric;
using Order = ImageLayout::Order;

/// What the descriptor's fields can hold on every generation.
constexpr u32 kLargestSide = 1 << 14;
constexpr u32 kMostLayers = 1 << 13;
constexpr u32 kMostSamples = 16;

struct OrderRow {
  Order order;
  unsigned channels;
  std::string_view swizzle;  ///< What red, green, blue and alpha read.
  u32 hsa_number;
};

constexpr OrderRow kOrders[] = {
    {Order::alpha, 1, "000x", 0}, {Order::rgba, 1, "x001", 1},       {Order::rgba, 2, "xy01", 3},
    {Order::rgba, 4, "xyzw", 8},  {Order::bgra, 4, "zyxw", 9},       {Order::argb, 4, "yzwx", 10},
    {Order::abgr, 4, "wzyx", 11}, {Order::intensity, 1, "xxxx", 16}, {Order::luminance, 1, "xxx1", 17},
};

struct NumberRow {
  Numeric numeric;
  std::array<int, 3> hsa_numbers;  ///< For 1, 2 and 4 bytes; negative where there is no such type.
};

/// In the order of `ImageLayout::Number`.
constexpr NumberRow kNumbers[] = {
    {Numeric::unorm, {2, 3, -1}}, {Numeric::snorm, {0, 1, -1}},  {Numeric::uint, {11, 12, 13}},
    {Numeric::sint, {8, 9, 10}},  {Numeric::real, {-1, 14, 15}},
};

const OrderRow& order_of(const ImageLayout& layout) {
  for (const OrderRow& row : kOrders) {
    if (row.order == layout.order && row.channels == layout.channels) return row;
  }
  fail_usage("an image of this channel order cannot have {} channels", layout.channels);
}

u32 channel_type(const ImageLayout& layout) {
  const unsigned bytes = layout.channel_bytes;
  const bool is_size = bytes == 1 || bytes == 2 || bytes == 4;
  const int type = is_size ? kNumbers[static_cast<size_t>(layout.number)].hsa_numbers[bytes / 2] : -1;
  if (type < 0) fail_usage("an image's channels of this kind cannot have {} bytes", bytes);
  return type;
}

u32 selectors(std::string_view swizzle) {
  u32 bits = 0;
  for (unsigned n = 0; n < 4; ++n) bits |= std::string_view("01..xyzw").find(swizzle[n]) << 3 * n;
  return bits;
}

/// The hardware has no format of 64-bit channels. Such a texel is two channels of 32 bits.
ImageLayout in_hardware_channels(ImageLayout layout) {
  using Number = ImageLayout::Number;
  if (layout.channel_bytes != 8) return layout;
  if (layout.channels != 1 || layout.order != Order::rgba ||
      (layout.number != Number::uint && layout.number != Number::sint))
    fail_usage("an image of 64 bits has one channel, of integers");
  layout.channels = 2;
  layout.channel_bytes = 4;
  return layout;
}

void check_geometry(const ImageLayout& layout) {
  const auto [width, height, faces] = layout.size;
  if (layout.geometry == Geometry::cube || layout.geometry == Geometry::cube_array) {
    if (width != height || faces % kCubeFaces != 0 ||
        (layout.geometry == Geometry::cube && faces != kCubeFaces))
      fail_usage("a cube has {} square faces, not {} of {} by {}", kCubeFaces, faces, width, height);
  }
  if (!std::has_single_bit(layout.samples) || layout.samples > kMostSamples)
    fail_usage("a texel has 1, 2, 4, 8 or {} samples, not {}", kMostSamples, layout.samples);
}

}  // namespace

ImageStorage::ImageStorage(const ImageLayout& layout, std::span<uint8_t> packed)
    : layout_(in_hardware_channels(layout)),
      packed_(packed),
      row_bytes_(size_t{layout.size[0]} * layout.samples * layout.channels * layout.channel_bytes),
      pitch_(align_up(row_bytes_, kImageRowAlignment)) {
  order_of(layout_);
  channel_type(layout_);
  check_geometry(layout_);
  const auto [width, height, depth] = layout.size;
  const bool is_buffer = layout.geometry == Geometry::d1_buffer;
  if (packed.empty() || (width > kLargestSide && !is_buffer) || height > kLargestSide ||
      depth > kMostLayers) {
    fail_usage("an image has 1 to {} columns and rows, and 1 to {} layers, not {}, {} and {}", kLargestSide,
               kMostLayers, width, height, depth);
  }
  const size_t rows = size_t{height} * depth;
  if (rows * row_bytes_ != packed.size())
    fail_usage("the image should have {} bytes, but has {}", rows * row_bytes_, packed.size());
  spread_.assign((rows - 1) * pitch_ + row_bytes_, kJunkByte);
  for (size_t row = 0; row < rows; ++row)
    std::ranges::copy(packed.subspan(row * row_bytes_, row_bytes_), &spread_[row * pitch_]);
}

void ImageStorage::write_back() const {
  for (size_t row = 0; row < packed_.size() / row_bytes_; ++row)
    std::copy_n(&spread_[row * pitch_], row_bytes_, &packed_[row * row_bytes_]);
}

std::array<uint32_t, 12> ImageStorage::descriptor(uint64_t address, Generation generation) const {
  constexpr std::array<u32, 10> kTypes{8, 9, 10, 12, 13, 0, 11, 11, 14, 15};  // By `Geometry`.
  const auto [width, height, depth] = layout_.size;
  const OrderRow& order = order_of(layout_);
  const u32 format =
      ElementFormat::number_of(layout_.channels, 8 * layout_.channel_bytes,
                               kNumbers[static_cast<size_t>(layout_.number)].numeric, generation);
  std::array<u32, 12> words{};
  words[3] = selectors(order.swizzle);
  if (layout_.geometry == Geometry::d1_buffer) {
    words[0] = address;
    words[1] = address >> 32 | layout_.channels * layout_.channel_bytes << 16;
    words[2] = behavior_of(generation).buffer_records_are_bytes ? row_bytes_ : width;
    buffer_format_fields(generation).write(words, format);
  } else {
    const ImageFields& fields = image_fields(generation);
    words[0] = address >> 8;
    words[1] = address >> 40;
    words[3] |= kTypes[static_cast<size_t>(layout_.geometry)] << 28 | fields.linear_tiling << 20;
    fields.format.write(words, format);
    fields.width.write(words, width - 1);
    fields.width_high.write(words, (width - 1) >> fields.width.width);
    fields.height.write(words, height - 1);
    fields.last_slice.write(words, depth - 1);
    fields.last_layer.write(words, depth - 1);
    fields.samples_log2.write(words, std::countr_zero(layout_.samples));
    if (fields.always_has_pitch) fields.pitch.write(words, pitch_ / (row_bytes_ / width) - 1);
  }
  words[8] = channel_type(layout_);
  words[9] = order.hsa_number;
  words[10] = width;
  return words;
}

std::array<uint32_t, 4> sampler_descriptor(const SamplerState& state) {
  constexpr std::array<u32, 4> kAddressModes{2, 6, 0, 1};  // By `Addressing`.
  constexpr u32 kEveryAxis = 0b001'001'001, kUnnormalized = 1 << 15, kEveryLevel = 0xfff << 12;
  constexpr u32 kLinearBothWays = 0b01'01 << 20, kComparisonShift = 12;
  return {kAddressModes[static_cast<size_t>(state.addressing)] * kEveryAxis |
              static_cast<u32>(state.comparison) << kComparisonShift | (state.normalized ? 0 : kUnnormalized),
          kEveryLevel, state.linear ? kLinearBothWays : 0, 0};
}

}  // namespace lanewise::emulator
