#pragma once

// How layouts are written down. Private to the isa library.

#include <initializer_list>

#include "isa/layout.h"

namespace lanewise::isa {

/// Where a field lies, as the ISA guides draw it.
struct FieldBits {
  Field field;
  uint8_t position;
  uint8_t width = 1;
  /// Low bits of the value that are not stored here. If the layout has those bits already, the field is split
  /// and this is its next piece.
  uint8_t shift = 0;
};

using FieldList = std::initializer_list<FieldBits>;

/// Adds fields to a layout. Positions count from `first_bit`.
void place(Layout& layout, FieldList fields, unsigned first_bit = 0);

/// `signature` is the value of the bits `mask` of the first word, by which the decoder knows the encoding.
Layout make_layout(uint32_t signature, uint32_t mask, uint8_t dwords, FieldList fields);
Layout with(Layout layout, FieldList fields);

void add_memory_layouts(Codebook& book, Target target);

}  // namespace lanewise::isa
