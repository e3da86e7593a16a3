#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <csignal>
#include <memory>
#include <optional>
#include <string>

namespace lanewise::frontend {

/// LLVM's readers trust their input: on corrupt bitcode they may abort or read through a null pointer,
/// and on deeply nested text they run out of stack. While a guard lives, its thread survives that.
///
/// Signal handlers belong to the process, so the first guard installs them and the last restores the old
/// ones.
class CrashGuard {
 public:
  CrashGuard();
  ~CrashGuard();
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;

  /// Why `work` was cut short, if it was. Nothing that it touched may then be used, or even destroyed.
  std::optional<std::string> run(llvm::function_ref<void()> work);

 private:
  std::unique_ptr<char[]> signal_stack_;
  stack_t previous_stack_{};
};

}  // namespace lanewise::frontend
