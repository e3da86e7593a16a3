#pragma once

#include <cstddef>
#include <string_view>

namespace lanewise::cli {

/// Where the elements of a NumPy .npy file begin. Throws `Error` unless they are little-endian, in C order,
/// of one plain type and as many as the header says.
size_t npy_data_offset(std::string_view file);

}  // namespace lanewise::cli
