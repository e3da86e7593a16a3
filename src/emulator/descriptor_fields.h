#pragma once

// Where the fields of buffer and image descriptors lie, for those that move between generations.

#include <array>
#include <span>

#include "emulator/signature.h"
#include "support/bits.h"
#include "target/target.h"

namespace lanewise::emulator {

/// Bits of one word of a descriptor. A field that a generation lacks has no width: it reads as 0, and takes
/// nothing.
struct DescriptorField {
  u8 word = 0;
  u8 offset = 0;
  u8 width = 0;

  u32 read(std::span<const u32> words) const { return words[word] >> offset & low_bits(width); }
  /// The field must be clear, or hold this value already.
  void write(std::span<u32> words, u32 value) const { words[word] |= (value & low_bits(width)) << offset; }
};

/// A format's number, as `ElementFormat` takes it. Up to gfx9 it has two parts, and from gfx10 only the
/// first.
struct FormatFields {
  static constexpr unsigned kNumericShift = 4;

  DescriptorField data;
  DescriptorField numeric;

  bool is_split() const { return numeric.width != 0; }
  u32 read(std::span<const u32> words) const {
    return data.read(words) | numeric.read(words) << kNumericShift;
  }
  void write(std::span<u32> words, u32 number) const {
    data.write(words, is_split() ? number & low_bits(kNumericShift) : number);
    numeric.write(words, number >> kNumericShift);
  }
};

/// Sizes are stored less one.
struct ImageFields {
  FormatFields format;
  DescriptorField width;
  DescriptorField width_high;  ///< The upper bits, where the width spans two words.
  DescriptorField height;
  DescriptorField last_slice;  ///< Of a 3D image.
  DescriptorField first_layer;
  DescriptorField last_layer;
  DescriptorField pitch;  ///< In texels.
  /// Otherwise the pitch shares its bits with the last slice or layer, and may be left 0.
  bool always_has_pitch = false;
  std::array<DescriptorField, 3> levels{};  ///< All are 0 in an image of one level.
  DescriptorField samples_log2;             ///< Of a multisampled image, in place of its last level.
  u8 srgb_format = 0;                       ///< The number of 8_8_8_8_SRGB, which buffers lack.
  u8 linear_tiling = 0;                     ///< What the tiling field holds for an untiled image.
};

FormatFields buffer_format_fields(Generation generation);
const ImageFields& image_fields(Generation generation);

}  // namespace lanewise::emulator
