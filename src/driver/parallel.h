#pragma once

#include <cstddef>
#include <functional>

namespace lanewise {

/// Calls `work(index)` for each index below `count`, on up to `threads` threads, this one among them.
/// If any calls throw, it throws what the one of the lowest index did, whatever the number of threads.
void for_each_in_parallel(size_t count, unsigned threads, const std::function<void(size_t)>& work);

}  // namespace lanewise
