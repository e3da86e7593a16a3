#pragma once

// The least DWARF (version 4) with which debuggers and profilers map addresses to source lines.

#include <string>
#include <vector>

#include "object/image.h"

namespace lanewise::object {

struct LineTable {
  /// Eight bytes at `offset` are to hold the address that lies `code_offset` into .text.
  struct Address {
    uint64_t offset = 0;
    uint64_t code_offset = 0;
  };

  // The offsets of three fields in .debug_info that need a relocation: to the start of .debug_abbrev, of
  // .debug_line and of .text.
  static constexpr uint64_t kAbbreviationsField = 6, kLinesField = 12, kCodeStartField = 16;

  std::string abbreviations;
  std::string info;
  std::string lines;
  std::vector<Address> line_addresses;
};

bool has_lines(const Image& image);

/// `offsets` has each function's place in .text, whose size is `code_bytes`.
LineTable make_line_table(const Image& image, const IdVector<SymbolId, uint64_t>& offsets,
                          uint64_t code_bytes);

}  // namespace lanewise::object
