#pragma once

// The `image:` and `sampler:` arguments of a launch. Their `options` are separated by commas, and an unknown
// one throws `UsageError`.

#include <string_view>

#include "emulator/emulator.h"

namespace lanewise::options {

/// The image that the bytes of a .npy file hold. Throws `Error` for a bad file.
emulator::Argument image_from_npy(std::string_view file, std::string_view options);

emulator::SamplerState parse_sampler(std::string_view options);

}  // namespace lanewise::options
