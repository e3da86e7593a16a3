#pragma once

// Image and sampler arguments. Each is a pointer to a descriptor, as ROCm's device libraries read
// it.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "target/target.h"

namespace lanewise::emulator {

struct ImageLayout {
  enum class Geometry : uint8_t {
    d1,
    d2,
    d3,
    d1_array,
    d2_array,
    d1_buffer,
    cube,
    cube_array,
    d2_msaa,
    d2_msaa_array
  };
  enum class Number : uint8_t { unorm, snorm, uint, sint, real };
  /// What the channels in memory are, in their order.
  enum class Order : uint8_t { rgba, bgra, argb, abgr, alpha, intensity, luminance };

  Geometry geometry = Geometry::d2;
  std::array<uint32_t, 3> size{1, 1, 1};  ///< Width, height, and depth, layers or faces.
  unsigned samples = 1;                   ///< Those of a texel lie together.
  unsigned channels = 4;
  unsigned channel_bytes = 4;  ///< 8 only for a single channel of integers.
  Number number = Number::real;
  Order order = Order::rgba;
};

struct SamplerState {
  /// What lies outside the image.
  enum class Addressing : uint8_t { edge, border, repeat, mirror };
  /// Of a reference with a texel, in the order of the hardware's field.
  enum class Comparison : uint8_t {
    never,
    less,
    equal,
    less_equal,
    greater,
    not_equal,
    greater_equal,
    always
  };

  Addressing addressing = Addressing::edge;
  bool normalized = false;
  bool linear = false;
  Comparison comparison = Comparison::never;
};

/// An image's texels with the rows as far apart as the hardware expects.
class ImageStorage {
 public:
  /// `packed` has no gaps, and must outlive this object.
  /// Throws `UsageError` if the layout is not one that OpenCL or Vulkan has, or does not match `packed`.
  ImageStorage(const ImageLayout& layout, std::span<uint8_t> packed);

  std::span<uint8_t> bytes() { return spread_; }
  void write_back() const;

  /// The hardware's eight words, then the channel type and order as HSA numbers them, and the width.
  std::array<uint32_t, 12> descriptor(uint64_t address, Generation generation) const;

 private:
  ImageLayout layout_;
  std::span<uint8_t> packed_;
  size_t row_bytes_;
  size_t pitch_;
  std::vector<uint8_t> spread_;
};

std::array<uint32_t, 4> sampler_descriptor(const SamplerState& state);

}  // namespace lanewise::emulator
