#pragma once

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "frontend/llvm/crash_guard.h"

namespace lanewise::frontend {

/// Reads and verifies an AMD GPU module, leaving the bodies in bitcode until they are asked for.
/// LLVM neither prints nor aborts: every fault is an `Error`.
class Reader {
 public:
  /// `input` must outlive the reader.
  Reader(const std::string& input, bool free_memory);
  ~Reader();

  llvm::Module& module() const { return *module_; }
  /// From LLVM 23 on the triple may name a processor or a family, as "9.42" or "11". Otherwise empty.
  const std::string& subarchitecture() const { return subarchitecture_; }
  /// Reads and verifies a function's body, and returns the number of its instructions.
  size_t load(llvm::Function& function);

 private:
  struct SyntaxError {
    size_t offset;
    std::string message;
  };

  void start_anew();
  std::optional<SyntaxError> parse(llvm::StringRef text);
  std::string read_bitcode(llvm::StringRef input);
  std::string read_text(llvm::StringRef input);
  /// Runs a step that gives an error message, or an empty one.
  void attempt(llvm::function_ref<std::string()> step);
  void abandon();

  CrashGuard guard_;
  std::unique_ptr<llvm::LLVMContext> context_;
  std::unique_ptr<llvm::Module> module_;
  std::string subarchitecture_;
  bool free_memory_;
};

/// A type or a value as LLVM's text spells it, cut short if it is long.
std::string spelling(const llvm::Type& type);
std::string spelling(const llvm::Value& value);

}  // namespace lanewise::frontend
