#include "object/dwarf.h"

namespace lanewise::dwarf {
namespace {

/// How each form is stored, by its number: a digit for a number of that many bytes, and
///   o an offset     u, s unsigned and signed LEB128     t text     x 16 bytes
///   A, B, D, U a block whose length has 1, 2 or 4 bytes or is in LEB128     - not read
constexpr std::string_view kEncodings = "-8-BD248tUA11souo1248u-oU0uu4oxo8-uu812341234";

}  // namespace

Cursor Cursor::at(std::string_view section, uint64_t offset) {
  Cursor cursor{section};
  cursor.take(offset);
  return cursor;
}

std::string_view Cursor::take(uint64_t size) {
  if (size > rest.size()) fail("the debug information is cut short");
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

uint64_t Cursor::fixed(unsigned size) {
  uint64_t number = 0;
  const std::string_view bytes = take(size);
  for (unsigned n = size; n-- > 0;) number = number << 8 | static_cast<uint8_t>(bytes[n]);
  return number;
}

uint64_t Cursor::leb128(bool is_signed) {
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const uint64_t byte = fixed(1);
    number |= (byte & 0x7f) << shift;
    if (byte < 0x80) return is_signed && byte >= 0x40 ? number - (uint64_t{0x80} << shift) : number;
  }
  fail("the debug information has too long a number");
}

std::string_view Cursor::text() {
  const std::string_view found = take(rest.find('\0'));
  take(1);
  return found;
}

Value Cursor::value(uint64_t form, unsigned offset_size) {
  switch (const char encoding = form < kEncodings.size() ? kEncodings[form] : '-') {
    case 'o': return {form, fixed(offset_size)};
    case 'u':
    case 's': return {form, leb128(encoding == 's')};
    case 't': return {form, 0, text()};
    case 'x': return {form, 0, take(16)};
    case 'A':
    case 'B':
    case 'D': return {form, 0, take(fixed(encoding - 'A' + 1))};
    case 'U': return {form, 0, take(leb128())};
    case '-': fail("the debug information has a value of form {:#x}", form);
    default: return {form, fixed(encoding - '0')};
  }
}

UnitBytes take_unit(Cursor& section) {
  const uint64_t length = section.fixed(4);
  if (length == UINT32_MAX) return {{section.take(section.fixed(8))}, 8};
  return {{section.take(length)}, 4};
}

}  // namespace lanewise::dwarf
