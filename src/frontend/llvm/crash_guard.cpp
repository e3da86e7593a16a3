#include "frontend/llvm/crash_guard.h"

#include <llvm/Support/ErrorHandling.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <mutex>
#include <stdexcept>

namespace lanewise::frontend {
namespace {

constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
/// The handler only copies a string and jumps, but the kernel's signal frame holds all the vector registers,
/// and the host's own handler may run here too.
constexpr size_t kSignalStackBytes = 65536;
constexpr const char* kOutOfMemory = "it asks for too much memory";

struct Handlers {
  std::mutex mutex;
  unsigned guards = 0;
  std::array<struct sigaction, kSignals.size()> previous{};
};
constinit Handlers handlers;

constinit thread_local sigjmp_buf* way_out = nullptr;
constinit thread_local std::array<char, 200> reason{};

/// Returns only if this thread is not inside `run`.
void escape(const char* why) {
  if (way_out == nullptr) return;
  std::snprintf(reason.data(), reason.size(), "%s", why);
  siglongjmp(*way_out, 1);
}

void restore_signals() {
  for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &handlers.previous[i], nullptr);
}

/// Other threads' signals go where they would have gone: a host such as a JVM handles faults and goes on.
void on_signal(int number, siginfo_t* information, void* context) {
  escape("it is corrupt or too deeply nested");
  const struct sigaction& previous =
      handlers.previous[std::ranges::find(kSignals, number) - kSignals.begin()];
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    restore_signals();
    std::raise(number);
  } else if ((previous.sa_flags & SA_SIGINFO) != 0) {
    previous.sa_sigaction(number, information, context);
  } else {
    previous.sa_handler(number);
  }
}

}  // namespace

CrashGuard::CrashGuard() : signal_stack_(std::make_unique_for_overwrite<char[]>(kSignalStackBytes)) {
  const stack_t stack{.ss_sp = signal_stack_.get(), .ss_size = kSignalStackBytes};
  sigaltstack(&stack, &previous_stack_);
  const std::scoped_lock lock(handlers.mutex);
  if (handlers.guards++ != 0) return;
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (size_t i = 0; i < kSignals.size(); ++i) {
    // In two steps, as the new handler may run on another thread at once and look for the old one.
    sigaction(kSignals[i], nullptr, &handlers.previous[i]);
    sigaction(kSignals[i], &action, nullptr);
  }
  llvm::install_fatal_error_handler([](void*, const char* why, bool) { escape(why); });
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { escape(kOutOfMemory); });
}

CrashGuard::~CrashGuard() {
  sigaltstack(&previous_stack_, nullptr);
  const std::scoped_lock lock(handlers.mutex);
  if (--handlers.guards != 0) return;
  restore_signals();
  llvm::remove_fatal_error_handler();
  llvm::remove_bad_alloc_error_handler();
}

std::optional<std::string> CrashGuard::run(llvm::function_ref<void()> work) {
  sigjmp_buf here;
  way_out = &here;
  if (sigsetjmp(here, 0) != 0) {
    way_out = nullptr;
    return reason.data();
  }
  std::optional<std::string> failure;
  try {
    work();
  } catch (const std::exception&) {
    // LLVM throws nothing itself, but the containers that it sizes from the input do.
    failure = kOutOfMemory;
  }
  way_out = nullptr;
  return failure;
}

}  // namespace lanewise::frontend
