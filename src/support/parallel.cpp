#include "support/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace lanewise {
namespace {

/// Linux may queue a new thread on its parent's core for milliseconds, which is as long as a small compile
/// takes. Excluding that core for a moment migrates the thread; its affinity is then restored.
void start_on_another_core(std::jthread& thread) {
  cpu_set_t allowed;
  const int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof(allowed), &allowed) != 0 || CPU_COUNT(&allowed) < 2) return;
  cpu_set_t others = allowed;
  CPU_CLR(here, &others);
  pthread_setaffinity_np(thread.native_handle(), sizeof(others), &others);
  pthread_setaffinity_np(thread.native_handle(), sizeof(allowed), &allowed);
}

}  // namespace

void for_each_in_parallel(size_t count, unsigned threads, const Work& work,
                          const std::function<Work()>& prepare) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<size_t> next = 0;
  // Indices are handed out in order, so every index below a failed one has started and will finish.
  const auto take_work = [&](const Work& own) {
    for (size_t index = next++; index < count; index = next++) {
      try {
        own(index);
      } catch (...) {
        errors[index] = std::current_exception();
        next = count;
      }
    }
  };
  const auto help = [&] {
    try {
      take_work(prepare ? prepare() : work);
    } catch (const std::exception&) {
      return;  // `prepare` failed, so the other threads do this one's share.
    }
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min<size_t>(threads, count)) {
    try {
      start_on_another_core(helpers.emplace_back(help));
    } catch (const std::system_error&) {
      break;  // The system refused another thread; those already started share the work.
    }
  }
  take_work(work);
  helpers.clear();
  for (const std::exception_ptr& error : errors)
    if (error) std::rethrow_exception(error);
}

}  // namespace lanewise
