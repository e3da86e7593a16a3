#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace lanewise::emulator {

/// The text of a printf message: the format, then a word for each number, with floats as doubles. The format
/// and each string argument are in place, ended by a zero and padded to whole words.
/// Throws `Error` if the message is too short for its format, or a conversion is not C's.
std::string format_printf(std::span<const uint64_t> message);

}  // namespace lanewise::emulator
