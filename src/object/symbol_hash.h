#pragma once

// The two hash tables through which a loader finds a dynamic symbol by name. In both functions `names` are
// those of .dynsym, without its null first entry.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace lanewise::object {

/// .gnu.hash needs the symbols in the order of their buckets.
uint32_t gnu_hash_bucket(std::string_view name, size_t symbol_count);

std::vector<uint32_t> gnu_hash_table(std::span<const std::string_view> names);
std::vector<uint32_t> sysv_hash_table(std::span<const std::string_view> names);

}  // namespace lanewise::object
