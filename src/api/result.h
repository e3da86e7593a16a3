#pragma once

#include <lanewise.h>

#include <functional>
#include <map>
#include <mutex>
#include <string>

struct lanewise_result {  // NOLINT(readability-identifier-naming): the C API's name
  int status = LANEWISE_OK;
  std::string message;
  std::map<std::string, std::string, std::less<>> parts;
  /// Writing the "stats" takes a fifth of a small compile's time, so it waits until they are asked for.
  std::function<std::string()> write_stats;
  mutable std::mutex stats_mutex;
  mutable std::string stats;
};

namespace lanewise::api {

/// Has `work` fill a new result. What it throws becomes the status, and the caller's locale and
/// floating-point modes do not reach it.
lanewise_result* make_result(const std::function<void(lanewise_result&)>& work) noexcept;

/// The body of every C function that has a result. std::function does not allocate for a reference, so this
/// cannot throw.
template <typename Work>
lanewise_result* respond(const Work& work) noexcept {
  return make_result(std::cref(work));
}

}  // namespace lanewise::api
