#pragma once

// Several files of bitcode, as a HIP build with -fgpu-rdc has, become one module.

#include <string>
#include <string_view>
#include <vector>

#include "cli/files.h"

namespace lanewise::cli {

/// Has ld.lld link and optimise the files that `words` name, and gives the IR. It generates no code.
std::string join(const std::vector<std::string>& words);

bool is_archive(std::string_view file);

/// Throws `UsageError` if the file is machine code or an archive that holds any, which `join` would drop.
/// Before that, it adds to `members` all the files that a thin archive stands for.
void check_joinable(const std::string& path, std::string_view file, Paths& members);

}  // namespace lanewise::cli
