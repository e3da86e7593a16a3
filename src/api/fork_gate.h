#pragma once

namespace lanewise::api {

/// fork() waits while any thread holds a ForkGate. A child has only the thread that forked, so it would
/// deadlock on a lock that another thread held: one of ours or of LLVM's, or the initialisation guard of a
/// static. A thread may hold only one at a time.
class ForkGate {
 public:
  ForkGate();
  ForkGate(const ForkGate&) = delete;
  ForkGate& operator=(const ForkGate&) = delete;
  ~ForkGate();
};

}  // namespace lanewise::api
