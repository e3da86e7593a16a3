#include "fork_gate.h"

#include <pthread.h>

namespace lanewise::api {
namespace {

// Calls hold the lock as readers, and a fork as the writer. It prefers writers, or overlapping calls would
// starve the fork.
constexpr pthread_rwlock_t kOpen = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
constinit pthread_rwlock_t gate = kOpen;

// A host's crash handler may fork in the middle of a call, and must not wait for that call.
constinit thread_local bool is_inside = false;

void before_fork() {
  if (!is_inside) pthread_rwlock_wrlock(&gate);
}

void in_parent() {
  if (!is_inside) pthread_rwlock_unlock(&gate);
}

/// The child resets the lock instead of unlocking it: the lock records the parent's thread id as its owner,
/// and counts waiting threads that the child does not have.
void in_child() {
  if (!is_inside) gate = kOpen;
}

[[gnu::constructor]] void watch_forks() { pthread_atfork(before_fork, in_parent, in_child); }

}  // namespace

ForkGate::ForkGate() {
  is_inside = true;
  pthread_rwlock_rdlock(&gate);
}

ForkGate::~ForkGate() {
  pthread_rwlock_unlock(&gate);
  is_inside = false;
}

}  // namespace lanewise::api
