#pragma once

// lld's command line, with which clang asks for a program's device bitcode to become a code object.

#include <string>
#include <vector>

#include "cli/files.h"

namespace lanewise::cli {

using Words = std::vector<std::string>;

struct LinkerLine {
  Words translated;  ///< What lld's options mean, as a command line of lanewise's.
  Words own;         ///< lanewise's options, from the line and then from the environment.
  Words for_lld;     ///< The line without those, and with its response files expanded.
  Words for_join;    ///< If not empty, ld.lld has to link the inputs first, with these words.
  Words refusals;    ///< Why lanewise cannot do what the line asks; empty if it can.
  Paths inputs;
  Paths files;  ///< All that is read.
  std::string output;
  bool is_strict = false;
  bool fatal_warnings = false;
  bool saves_temporaries = false;
};

/// Throws `Error` only for what would stop lld too, such as a missing file.
LinkerLine read_linker_line(const Words& words);

}  // namespace lanewise::cli
