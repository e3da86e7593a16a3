#pragma once

// Image and sampler descriptors. See docs/images.md for what is modelled.

#include "emulator/buffer.h"
#include "isa/inst.h"

namespace lanewise::emulator {

/// Each row of a linear image starts at a multiple of this, unless the descriptor gives a pitch.
constexpr unsigned kImageRowAlignment = 256;

constexpr unsigned kCubeFaces = 6;

/// Column, row, and depth, layer or face.
using Texel = std::array<i64, 3>;

class ImageResource {
 public:
  /// Throws `Error` if the descriptor is not that of an image of one level and of the dimensions that the
  /// instruction names. `moves_texels` says that this is a plain load or store.
  ImageResource(const Wave& wave, const isa::Inst& inst, bool moves_texels);

  /// The coordinates that are filtered: all but an array's layer.
  unsigned axes() const { return axes_; }
  /// A cube is an array of faces.
  bool is_array() const { return is_array_; }
  bool is_cube() const { return is_cube_; }
  bool is_multisampled() const { return is_multisampled_; }
  const Texel& size() const { return size_; }
  const ElementFormat& format() const { return format_; }

  /// As `BufferResource::selector`.
  unsigned selector(unsigned component) const { return field(3, 3 * component, 3); }

  /// As `ElementFormat::unpack`, but the colours of an sRGB image become linear.
  u32 unpack(const Words& element, unsigned selector, bool d16) const;
  bool is_srgb() const { return fields_.format.read(words_) == fields_.srgb_format; }

  /// None outside the image, where a load gives zero and a store does nothing.
  std::optional<MemoryLocation> location(const Texel& texel, u32 sample = 0) const;

  /// For a texel just beyond an edge of its face of a cube, the one on the other side of that edge. Beyond a
  /// corner there is none, and it gives the face's own corner.
  Texel across_edge(Texel texel) const;

 private:
  u32 field(unsigned word, unsigned offset, unsigned width) const {
    return words_[word] >> offset & low_bits(width);
  }

  void check_layout() const;
  void read_size();

  const ImageFields& fields_;
  std::array<u32, 8> words_;
  ElementFormat format_;
  unsigned axes_ = 0;
  bool is_array_ = false;
  bool is_cube_ = false;
  bool is_multisampled_ = false;
  u32 samples_ = 1;
  Texel size_{1, 1, 1};
  u64 row_bytes_ = 0;
  u64 first_layer_ = 0;
};

class Sampler {
 public:
  /// The two texels nearest to a coordinate, and the second one's weight. Nearest filtering gives it none.
  struct Span {
    std::array<i64, 2> texels{};
    double weight = 0;
  };

  Sampler() = default;

  /// Throws `Error` for what is not modelled. `at_level_zero` says that the magnification filter applies.
  Sampler(const Wave& wave, isa::Reg first, bool unnormalized, bool at_level_zero);

  bool is_linear(unsigned axis) const;
  /// Whether a filter reaches from one face of a cube into the next, whatever the address modes are.
  bool joins_faces() const { return field(0, 28, 1) == 0; }
  bool passes(float reference, float texel) const;

  /// The texels may lie outside the image.
  Span locate(double coordinate, i64 size, i64 offset, bool linear) const;
  /// Applies the address mode. A texel that is left outside the image stands for the border.
  i64 wrap(unsigned axis, i64 texel, i64 size) const;

  /// Replaces a selector of a channel by that of the constant, 0 or 1, which the border colour has there.
  unsigned border(unsigned selector) const;

 private:
  u32 field(unsigned word, unsigned offset, unsigned width) const {
    return words_[word] >> offset & low_bits(width);
  }

  Words words_{};
  bool unnormalized_ = false;
};

}  // namespace lanewise::emulator
