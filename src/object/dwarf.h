#pragma once

// What the readers of DWARF's sections share.

#include <cstdint>
#include <string_view>

#include "support/dwarf.h"
#include "support/error.h"

namespace lanewise::dwarf {

struct Value {
  uint64_t form = 0;
  uint64_t number = 0;
  std::string_view bytes;  ///< Of a string or a block.
};

/// Each function throws `Error` at the end of the bytes.
struct Cursor {
  std::string_view rest;

  static Cursor at(std::string_view section, uint64_t offset);

  std::string_view take(uint64_t size);
  uint64_t fixed(unsigned size);
  uint64_t leb128(bool is_signed = false);
  std::string_view text();
  Value value(uint64_t form, unsigned offset_size);
};

struct UnitBytes {
  Cursor bytes;
  unsigned offset_size;
};

/// Takes the length of a unit, in the 32-bit or the 64-bit format, and then its bytes.
UnitBytes take_unit(Cursor& section);

}  // namespace lanewise::dwarf
