#pragma once

// A random program, in a form that can be cut down without gaining undefined behaviour.

#include <string>
#include <vector>

#include "driver/compile.h"
#include "types.h"

namespace lanewise::random {

/// A phi, or a few instructions that are defined for all values of their operands.
/// Text refers to the result of step N as `$N`, and to function N as `@f?N`, with the program's name for `?`.
struct Step {
  Type type;
  std::string text;
  std::string result;
  std::vector<std::pair<unsigned, std::string>> incoming;  ///< A phi's blocks and operands.
  bool has_effect = false;
  bool essential = false;  ///< It bounds a loop or initialises memory, so shrinking must keep it.
};

struct Block {
  std::vector<unsigned> steps;
  std::vector<unsigned> successors;  ///< A switch's default is first.
  std::string terminator;            ///< Unused if there is one successor.
  std::vector<unsigned> safe_jumps;  ///< The successors that may become the only one.
};

struct Function {
  std::string header;    ///< Empty for the kernel.
  std::string prologue;  ///< Falls or branches into block 0.
  std::vector<Step> steps;
  std::vector<Block> blocks;
};

constexpr unsigned kInputBytes = 1024;
/// Each work-item has two windows of the output, then one word for the hash of what it computed.
constexpr unsigned output_stride(unsigned window) { return 2 * window + 16; }

struct Program {
  uint64_t seed = 0;
  CompileOptions options;
  unsigned group_size = 1;
  unsigned work_items = 1;
  bool requires_group_size = false;
  bool reassembles = false;  ///< Its assembly text is checked with llvm-mc too.
  unsigned window = 0;       ///< Every pointer value is aligned to 16, with this many defined bytes after it.
  std::string table;         ///< The escaped bytes of a constant.
  std::vector<Function> functions;  ///< The kernel is last.
};

/// The steps that `text` refers to.
std::vector<unsigned> operands_in(std::string_view text);

/// What of a function is printed.
struct Liveness {
  explicit Liveness(const Function& fn);

  std::vector<bool> blocks;
  std::vector<bool> steps;
};

/// A module with one kernel, `k`, of the arguments (output, input, input again, 0, i32, i64).
std::string device_text(const Program& program);
/// Part of a module for x86: the function `k<name>` takes the local and group ids after the same arguments.
std::string host_text(const Program& program, unsigned name);

}  // namespace lanewise::random
