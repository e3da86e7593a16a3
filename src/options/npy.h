#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace lanewise::options {

struct NpyArray {
  size_t data_offset = 0;
  char kind = 0;  ///< NumPy's letter, such as 'f' or 'u'.
  uint64_t element_bytes = 0;
  std::vector<uint64_t> shape;
};

/// Whether the bytes start as those of a .npy file or an .npz archive do.
bool is_from_numpy(std::string_view file);

[[noreturn]] void refuse_npz();

/// Reads the header of a NumPy .npy file. Throws `Error` unless its elements are little-endian, in C order,
/// of one plain type and as many as the header says.
NpyArray describe_npy(std::string_view file);

inline size_t npy_data_offset(std::string_view file) { return describe_npy(file).data_offset; }

}  // namespace lanewise::options
