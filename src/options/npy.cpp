#include "options/npy.h"

#include <charconv>
#include <cstdint>
#include <cstring>

#include "options/values.h"
#include "support/error.h"

namespace lanewise::options {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

[[noreturn]] void fail_header() { fail("truncated or corrupt .npy header"); }

std::string_view skip_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

/// The header is a Python dictionary literal. This is its text from the value of `key` on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t place = header.rfind(key);
  if (place == std::string_view::npos) fail_header();
  return skip_spaces(header.substr(place + key.size()));
}

std::string_view enclosed(std::string_view text, char open, char close) {
  const size_t end = text.find(close, 1);
  if (!text.starts_with(open) || end == std::string_view::npos) fail_header();
  return text.substr(1, end - 1);
}

uint64_t leading_number(std::string_view text) {
  uint64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc{}) fail_header();
  return number;
}

NpyArray of_elements(std::string_view description) {
  if (description.starts_with('[')) fail("a structured array is not supported; save its view as uint8");
  const std::string_view type = enclosed(description, '\'', '\'');
  if (type.size() < 2) fail_header();
  if (type[0] == '>') fail("the array is big-endian, and the GPU is little-endian");
  if (std::string_view("biufcV").find(type[1]) == std::string_view::npos) {
    fail("the array's type '{}' is not a number type", type);
  }
  return {.kind = type[1], .element_bytes = leading_number(type.substr(2))};
}

/// A ZIP archive whose first member is an array. The offsets are those of ZIP's local file header.
bool is_npz(std::string_view file) {
  constexpr size_t kNameLengthOffset = 26, kNameOffset = 30;
  if (!file.starts_with("PK\3\4") || file.size() < kNameOffset) return false;
  uint16_t length = 0;
  std::memcpy(&length, &file[kNameLengthOffset], sizeof(length));
  return file.substr(kNameOffset, length).ends_with(".npy");
}

}  // namespace

bool is_from_numpy(std::string_view file) { return file.starts_with(kMagic) || is_npz(file); }

void refuse_npz() { fail("an .npz archive is not supported; save each of its arrays with numpy.save"); }

NpyArray describe_npy(std::string_view file) {
  if (is_npz(file)) refuse_npz();
  if (!file.starts_with(kMagic)) fail("not a .npy file");
  // Two bytes of version follow the magic string. The header's length has 16 bits in version 1, and later 32.
  const size_t length_offset = kMagic.size() + 2;
  if (file.size() < length_offset + sizeof(uint32_t)) fail_header();
  const size_t length_bytes = file[kMagic.size()] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &file[length_offset], length_bytes);
  const size_t offset = length_offset + length_bytes + length;
  if (offset > file.size()) fail_header();

  const std::string_view header = file.substr(offset - length, length);
  if (value_of(header, "'fortran_order':").starts_with("True")) {
    fail("the array is in Fortran order; save numpy.ascontiguousarray of it");
  }
  NpyArray array = of_elements(value_of(header, "'descr':"));
  array.data_offset = offset;
  uint64_t bytes = array.element_bytes;
  for (const std::string_view piece : split_at_commas(enclosed(value_of(header, "'shape':"), '(', ')'))) {
    const std::string_view extent = skip_spaces(piece);
    if (extent.empty()) continue;
    if (__builtin_mul_overflow(bytes, array.shape.emplace_back(leading_number(extent)), &bytes))
      fail_header();
  }
  if (bytes != file.size() - offset) {
    fail("the array should have {} bytes of data, but has {}", bytes, file.size() - offset);
  }
  return array;
}

}  // namespace lanewise::options
