#pragma once

// The runtime's side of the printf that goes through a buffer: OpenCL's, and HIP's under
// -mprintf-kind=buffered. The buffer starts with two dwords: the bytes that its records take, and its room.

#include <vector>

#include "emulator/emulator.h"

namespace lanewise::emulator {

/// An empty buffer.
std::vector<uint8_t> make_printf_buffer();

/// Hands each record's text to `launch.print`, and empties the buffer. `formats` is the
/// code object's `amdhsa.printf`.
/// Throws `Error` for a record that does not fit the buffer or its format.
void print_records(std::span<uint8_t> buffer, std::span<const std::string> formats, const Launch& launch);

}  // namespace lanewise::emulator
