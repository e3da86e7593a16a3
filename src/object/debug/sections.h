#pragma once

// The DWARF that lanewise writes, for both the ELF file and the assembly text. See docs/debugging.md.

#include <array>
#include <cstring>
#include <string>
#include <vector>

#include "object/image.h"

namespace lanewise::object {

enum class DebugSection : uint8_t { abbrev, info, line, rnglists, loclists, frame, count };

/// Bytes of a debug section, with the places in them that layout has yet to fill in.
class DebugBytes {
 public:
  /// With a symbol, 8 bytes for its address. Without, 4 bytes for the offset of `section`'s start.
  struct Fixup {
    uint32_t offset = 0;
    SymbolId symbol;
    DebugSection section = DebugSection::count;
    uint32_t addend = 0;

    unsigned bytes() const { return symbol ? 8 : 4; }
  };

  template <typename Integer>
  void fixed(Integer value) {
    text.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void byte(uint8_t value) { text += static_cast<char>(value); }
  void patch(size_t offset, uint32_t value) { std::memcpy(&text[offset], &value, sizeof value); }

  /// These two are LEB128.
  void number(uint64_t value) {
    for (; value > 0x7f; value >>= 7) byte(value | 0x80);
    byte(value);
  }
  void signed_number(int64_t value) {
    for (; value < -64 || value > 63; value >>= 7) byte(value | 0x80);
    byte(value & 0x7f);
  }

  void operation(uint8_t opcode, uint64_t operand) {
    byte(opcode);
    number(operand);
  }
  void string(std::string_view value) { text.append(value) += '\0'; }

  void address(SymbolId symbol, uint32_t addend = 0) {
    fixups.push_back({.offset = size(), .symbol = symbol, .addend = addend});
    fixed<uint64_t>(0);
  }
  void offset_into(DebugSection section, uint32_t offset = 0) {
    fixups.push_back({.offset = size(), .section = section, .addend = offset});
    fixed<uint32_t>(0);
  }

  void append(const DebugBytes& other) {
    for (const Fixup& fixup : other.fixups) fixups.emplace_back(fixup).offset += size();
    text += other.text;
  }
  /// Appends `other` after its size.
  void block(const DebugBytes& other) {
    number(other.size());
    append(other);
  }

  /// Runs `write`, and puts the size of what it wrote before that.
  template <typename Write>
  void sized(Write write) {
    const size_t field = size();
    fixed<uint32_t>(0);
    write();
    patch(field, size() - field - sizeof(uint32_t));
  }

  uint32_t size() const { return text.size(); }

  std::string text;
  std::vector<Fixup> fixups;  ///< By offset.
};

/// A section with no bytes is left out.
struct DebugSections : std::array<DebugBytes, static_cast<size_t>(DebugSection::count)> {
  DebugBytes& operator[](DebugSection section) { return array::operator[](static_cast<size_t>(section)); }
};

inline constexpr unsigned kDebugFrameAlign = 8;

/// All but the line table, which an assembler makes itself.
/// Needs: sources that are not empty.
/// Costs: O(entries + unwinding rules + rows times their depth of inlining, which is bounded).
DebugSections make_debug_sections(const Image& image);

DebugBytes make_line_table(const Image& image);

/// A function's `lines`, after a row that gives its prologue the function's opening line.
std::vector<LineRow> line_rows(const SourceMap& sources, const Symbol& function);

inline bool ends_prologue(const Symbol& function, const LineRow& row) {
  return function.debug.opening && row.offset == function.debug.prologue_end;
}

}  // namespace lanewise::object
