#pragma once

#include <cstdint>
#include <string_view>

namespace lanewise::frontend::spirv {

bool is_supported(uint32_t capability);

/// Whether it is one of additions.h.
bool is_new_and_supported(uint32_t capability);

/// Of an unsupported capability that SPIRV-Tools may be too old to name. Otherwise empty.
std::string_view name_if_new(uint32_t capability);

}  // namespace lanewise::frontend::spirv
