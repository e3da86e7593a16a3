#pragma once

// Collecting every reason why a module is refused, so that one run reports them all.

#include <set>
#include <string>
#include <vector>

#include "support/error.h"
#include "support/source_map.h"

namespace lanewise {

/// Where a cause was met. Either part may be empty.
struct Site {
  std::string symbol;    ///< The function or variable, as the module names it.
  std::string position;  ///< As `source_position` gives it.
};

struct Cause {
  Site site;
  std::string message;
};

/// "FILE:LINE:COLUMN", and for inlined code the same of the outermost call. Empty for no location.
std::string source_position(const SourceMap& sources, Location location);

/// In the order in which they were met, and of one message in one symbol only the first.
class Causes {
 public:
  bool empty() const { return list_.empty(); }
  const std::vector<Cause>& list() const { return list_; }

  void add(Cause cause);
  /// `site` fills in what the others lack.
  void add(const Causes& others, const Site& site = {});
  /// Adds the `Error` that is being handled. A `UsageError` or an `InternalError` is thrown again instead.
  void add_caught(const Site& site);

  /// Runs `work`, and gives false if that was refused. Only then is `site` called.
  bool collect(auto&& work, auto&& site) {
    try {
      work();
      return true;
    } catch (const Error&) {
      add_caught(site());
      return false;
    }
  }
  bool collect(auto&& work) {
    return collect(work, [] { return Site(); });
  }

  /// Throws `Refusal` unless there are none.
  void throw_if_any() const;

 private:
  std::vector<Cause> list_;
  std::set<std::pair<std::string, std::string>> known_;  // Symbol and message.
};

/// Carries causes to whoever collects them next. Its own message is that of the first.
class Refusal : public Error {
 public:
  explicit Refusal(const Causes& causes);

  Causes causes;
};

/// The finished report of a refusal: each line of its message is one cause.
class ErrorList : public Error {
 public:
  using Error::Error;

  std::vector<std::string_view> lines() const;
};

}  // namespace lanewise
