#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/descriptor.h"

namespace lanewise::cli {

/// The words as `execvp` takes them.
std::vector<char*> argument_vector(const std::vector<std::string>& words);

/// Runs a program, with no shell, and gives its standard output. Its standard error is this process's, and it
/// is told to end if this process does.
/// Throws `Error` if it fails, and one that ends in `how_to_get` if it cannot be started.
std::string output_of(const std::vector<std::string>& words, std::string_view how_to_get);

/// One of LLVM's programs: that beside the clang that started this process, as it must read that clang's
/// files. If there is none, it is that of LLVM 22 on the path.
std::string llvm_tool(const std::string& name);

/// A file that such a program can open by its `path()`. It is on no disk, so it cannot be left behind.
Descriptor memory_file(std::string_view bytes = {});

}  // namespace lanewise::cli
