#pragma once

// The input of a compile: IR, source code that clang turns into IR, or several files to link.

#include <functional>
#include <string>
#include <vector>

#include "cli/files.h"
#include "driver/compile.h"

namespace lanewise::cli {

struct Input {
  std::string path = "-";
  std::string clang = "clang-22";
  std::string rocm_path;
  std::vector<std::string> clang_options;
  bool debug_information = false;
  /// If not empty, the options with which ld.lld makes the IR.
  std::vector<std::string> linker_words;
  Paths other_files;  ///< All that the linker's command line makes it read.
};

/// Hands the IR to `work`, and puts the input's name before the message of any error. Gives all the files
/// that went into the IR.
Paths with_input(const Input& input, const CompileOptions& options,
                 const std::function<void(const std::string&)>& work);

void print_warning(const Input& input, std::string_view message);

}  // namespace lanewise::cli
