#pragma once

// Buffer resources: addressing, range checks and element formats, as gfx11 has them.

#include "emulator/access.h"

namespace lanewise::emulator {

/// The registers of one lane's memory operand.
using Words = std::array<u32, 4>;

class BufferResource {
 public:
  BufferResource(const Wave& wave, isa::Reg first);

  /// The address of `size` bytes at `offset` in record `index`; none if they are out of range, where a load
  /// gives zero and a store does nothing. `scalar_offset` takes no part in the range check.
  std::optional<u64> address(unsigned lane, u32 index, u32 offset, u32 scalar_offset, unsigned size) const;

  /// Likewise for a dword of a scalar load, which sees the records as plain bytes.
  std::optional<u64> scalar_address(u64 offset) const;

  unsigned format() const { return field(3, 12, 6); }

  /// What a formatted load gives in each component: 0, 1, or from 4 a channel.
  unsigned selector(unsigned component) const { return field(3, 3 * component, 3); }

 private:
  u32 field(unsigned word, unsigned offset, unsigned width) const {
    return words_[word] >> offset & low_bits(width);
  }
  u64 base() const { return words_[0] | u64{field(1, 0, 16)} << 32; }
  u32 stride() const { return field(1, 16, 14); }

  Words words_{};
};

/// How an element's channels lie in memory, and what they become in registers.
class ElementFormat {
 public:
  enum class Numeric : uint8_t { unorm, snorm, uscaled, sscaled, uint, sint, real };

  /// Throws `Error` if there is no format of this number.
  explicit ElementFormat(unsigned number);

  /// The number of the format with these equal channels; 0 if there is none.
  static unsigned number_of(unsigned channels, unsigned width, Numeric numeric);

  bool is_integer() const { return numeric_ == Numeric::uint || numeric_ == Numeric::sint; }
  unsigned bytes() const { return (widths_[0] + widths_[1] + widths_[2] + widths_[3]) / 8; }
  unsigned channels() const { return 4 - std::ranges::count(widths_, 0); }

  /// A register's bits for a `BufferResource::selector`; 16 of them if `d16`.
  u32 unpack(const Words& element, unsigned selector, bool d16) const;
  Words pack(const Words& components, bool d16) const;

 private:
  bool is_signed() const {
    return numeric_ == Numeric::snorm || numeric_ == Numeric::sscaled || numeric_ == Numeric::sint;
  }
  double decode(u32 bits, unsigned width) const;
  u32 encode(double value, unsigned width) const;

  std::array<u8, 4> widths_{};
  Numeric numeric_ = Numeric::uint;
};

}  // namespace lanewise::emulator
