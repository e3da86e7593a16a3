#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringMap.h>

#include <optional>
#include <string>
#include <vector>

#include "target/target.h"

namespace lanewise::frontend {

/// The instructions of one statement of inline assembly, and where its branches go.
class Listing {
 public:
  explicit Listing(Target target) : target_(target) {}

  void add_label(llvm::StringRef name);
  void add_instruction(std::string mnemonic, std::string operands);
  /// Raw words become the instructions that they encode.
  void add_bytes(uint64_t value, unsigned count);
  /// Follows the last of those. Throws `Error` for a branch to a label that is not there.
  void finish();

  bool empty() const { return lines_.empty(); }
  bool has_label(llvm::StringRef name) const { return labels_.contains(name); }
  void rewrite_operands(llvm::function_ref<std::string(llvm::StringRef)> rewrite);
  void for_each_line(
      llvm::function_ref<void(llvm::StringRef mnemonic, llvm::StringRef operands)> visit) const;

  /// An instruction on each line, with branches as isa/statement.h has them. Throws `Error`.
  std::string text() const;

 private:
  struct Line {
    std::string mnemonic;
    std::string operands;
    std::optional<size_t> target;
  };

  void decode_bytes();
  size_t target_of(llvm::StringRef label, size_t branch) const;
  std::vector<int64_t> dword_offsets() const;

  Target target_;
  std::vector<Line> lines_;
  std::vector<uint8_t> bytes_;
  llvm::StringMap<std::vector<size_t>> labels_;  // The line after each. A number may be a label many times.
};

}  // namespace lanewise::frontend
