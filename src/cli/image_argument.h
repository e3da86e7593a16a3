#pragma once

// The `image:` and `sampler:` arguments of `lanewise run`. These throw `UsageError` for an unknown option.

#include <string_view>

#include "cli/npy.h"
#include "emulator/image_argument.h"

namespace lanewise::cli {

/// The layout of the image that an array holds. `options` are separated by commas.
emulator::ImageLayout parse_image_layout(const NpyArray& array, std::string_view options);

emulator::SamplerState parse_sampler(std::string_view options);

}  // namespace lanewise::cli
