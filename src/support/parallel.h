#pragma once

#include <cstddef>
#include <functional>

namespace lanewise {

using Work = std::function<void(size_t)>;

/// Calls `work(index)` for each index below `count`, on up to `threads` threads, this one among them.
/// `prepare` sets up per-thread state: each new thread calls it once, and uses its result in place of `work`.
/// If calls throw, the exception of the lowest index is rethrown, whatever the number of threads.
void for_each_in_parallel(size_t count, unsigned threads, const Work& work,
                          const std::function<Work()>& prepare = {});

}  // namespace lanewise
