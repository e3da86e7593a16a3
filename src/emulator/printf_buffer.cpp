#include "emulator/printf_buffer.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>

#include "emulator/floats.h"
#include "emulator/printf.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::emulator {
namespace {

/// The least that OpenCL lets a device have as CL_DEVICE_PRINTF_BUFFER_SIZE.
constexpr uint32_t kRoom = 1 << 20;
constexpr size_t kHeaderBytes = 8;

using Bytes = std::span<const uint8_t>;

Bytes take_bytes(Bytes& rest, size_t count) {
  if (count > rest.size()) fail("a record of the printf buffer is cut short");
  const Bytes taken = rest.first(count);
  rest = rest.subspan(count);
  return taken;
}

uint64_t take_number(Bytes& rest, size_t count) {
  uint64_t number = 0;
  std::memcpy(&number, take_bytes(rest, count).data(), std::min(count, sizeof number));
  return number;
}

/// Takes a number and the character that ends it.
uint64_t take_field(std::string_view& entry, int base = 10) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(entry.begin(), entry.end(), number, base);
  if (error != std::errc() || end == entry.end()) fail("corrupt metadata: a printf format lacks a number");
  entry = {end + 1, entry.end()};
  return number;
}

std::string unescaped(std::string_view text) {
  constexpr std::string_view kControls = "\a\b\f\n\r\v", kLetters = "abfnrv";
  std::string result;
  while (!text.empty()) {
    const size_t letter =
        text.size() > 1 && text[0] == '\\' ? kLetters.find(text[1]) : std::string_view::npos;
    const size_t length = letter != std::string_view::npos ? 2 : text.starts_with("\\72") ? 3 : 1;
    result += length == 2 ? kControls[letter] : length == 3 ? ':' : text[0];
    text.remove_prefix(length);
  }
  return result;
}

/// A message as `format_printf` takes it.
struct Message {
  std::vector<uint64_t> words;

  void add_bytes(const void* bytes, size_t count, size_t padding) {
    const size_t start = words.size();
    words.resize(start + divide_up(count + padding, sizeof(uint64_t)));
    if (count != 0) std::memcpy(&words[start], bytes, count);
  }
  void add_text(std::string_view text) { add_bytes(text.data(), text.size(), 1); }
};

uint64_t as_double(uint64_t bits, size_t bytes) {
  if (bytes == 2) return std::bit_cast<uint64_t>(half_to_double(bits));
  return bytes == 4 ? std::bit_cast<uint64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(bits))})
                    : bits;
}

/// `conversion` runs from its percent sign to its letter. The elements of a vector have commas between them.
std::string format_argument(std::string conversion, Bytes argument) {
  unsigned count = 1;
  if (const size_t vector = conversion.find('v'); vector != std::string::npos) {
    const char* end = std::from_chars(&conversion[vector + 1], &conversion.back(), count).ptr;
    conversion.erase(vector, end - &conversion[vector]);
  }
  if (const size_t modifier = conversion.find("hl"); modifier != std::string::npos)
    conversion.erase(modifier, 2);
  // A vector of three takes the room of four.
  const size_t bytes = argument.size() / std::bit_ceil(count);
  const bool is_float = std::string_view("aAeEfFgG").find(conversion.back()) != std::string_view::npos;
  std::string text;
  for (unsigned index = 0; index < count; ++index) {
    Message message;
    message.add_text(conversion);
    if (conversion.back() == 's') {
      message.add_bytes(argument.data(), argument.size(), 1);
    } else {
      const uint64_t bits = take_number(argument, bytes);
      message.words.push_back(is_float ? as_double(bits, bytes) : bits);
    }
    text += (index == 0 ? "" : ",") + format_printf(message.words);
  }
  return text;
}

/// `entry` is what follows the format's number: the count of the arguments, the size of each, and the format.
std::string format_opencl_record(std::string_view entry, Bytes& rest) {
  std::vector<Bytes> arguments;
  for (uint64_t count = take_field(entry); count != 0; --count)
    arguments.push_back(take_bytes(rest, take_field(entry)));
  const std::string format = unescaped(entry);
  std::string text;
  auto argument = arguments.begin();
  for (size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%' || format[at + 1] == '%') {
      text += format[at];
      at += format[at] == '%' ? 1 : 0;
      continue;
    }
    const size_t last = format.find_first_of("cdieEfFgGaAosuxXp", at);
    if (last == std::string::npos || argument == arguments.end()) return text + format.substr(at);
    text += format_argument(format.substr(at, last + 1 - at), *argument++);
    at = last;
  }
  return text;
}

/// HIP's record starts with its size and two flags. A literal format is named by its hash, and any other is
/// in the record.
std::pair<Stream, std::string> format_hip_record(const std::map<uint64_t, std::string_view>& formats,
                                                 Bytes& rest) {
  const uint64_t control = take_number(rest, 4);
  Bytes record = take_bytes(rest, (control >> 2) - 4);
  Message message;
  if ((control & 2) != 0) {
    const auto found = formats.find(take_number(record, 8));
    if (found == formats.end()) fail("a record of the printf buffer names no format");
    message.add_text(unescaped(found->second));
  }
  message.add_bytes(record.data(), record.size(), 0);
  return {(control & 1) != 0 ? Stream::error : Stream::output, format_printf(message.words)};
}

}  // namespace

std::vector<uint8_t> make_printf_buffer() {
  std::vector<uint8_t> buffer(kHeaderBytes + kRoom);
  std::memcpy(&buffer[4], &kRoom, sizeof kRoom);
  return buffer;
}

void print_records(std::span<uint8_t> buffer, std::span<const std::string> formats, const Launch& launch) {
  if (buffer.empty()) return;
  Bytes rest = buffer;
  const auto used = static_cast<uint32_t>(take_number(rest, kHeaderBytes));
  rest = take_bytes(rest, used);
  std::ranges::fill(buffer.first(sizeof used), 0);
  if (rest.empty() || !launch.print) return;
  // HIP gives all its formats the number 0, and no sizes.
  constexpr std::string_view kHipPrefix = "0:0:";
  const bool is_hip = !formats.empty() && formats[0].starts_with(kHipPrefix);
  std::map<uint64_t, std::string_view> by_key;
  for (std::string_view entry : formats) {
    if (entry.starts_with(kHipPrefix)) entry.remove_prefix(kHipPrefix.size());
    const uint64_t key = take_field(entry, is_hip ? 16 : 10);
    by_key.emplace(key, entry);
  }
  while (!rest.empty()) {
    if (is_hip) {
      const auto [stream, text] = format_hip_record(by_key, rest);
      launch.print(stream, text);
      continue;
    }
    const auto found = by_key.find(take_number(rest, 4));
    if (found == by_key.end()) fail("a record of the printf buffer names no format");
    launch.print(Stream::output, format_opencl_record(found->second, rest));
  }
}

}  // namespace lanewise::emulator
