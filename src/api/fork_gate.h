#pragma once

namespace lanewise::api {

/// While one lives on any thread, fork() waits. A child has only the thread that forked, so it would wait for
/// ever on a lock that another held: one of ours or of LLVM's, or the guard of a static that was being made.
/// A thread may hold only one at a time.
class ForkGate {
 public:
  ForkGate();
  ForkGate(const ForkGate&) = delete;
  ForkGate& operator=(const ForkGate&) = delete;
  ~ForkGate();
};

}  // namespace lanewise::api
