#pragma once

#include <fmt/core.h>

#include <stdexcept>

namespace lanewise {

/// Bad or unsupported input, or a fault in a running kernel. The message is for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A wrong option or launch argument.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// One of lanewise's own mistakes.
class InternalError : public Error {
 public:
  using Error::Error;
};

[[noreturn]] void throw_error(fmt::string_view format, fmt::format_args args);
[[noreturn]] void throw_usage_error(fmt::string_view format, fmt::format_args args);
[[noreturn]] void throw_internal_error(fmt::string_view format, fmt::format_args args);
[[noreturn]] void throw_failed_assertion(const char* condition, const char* file, int line);

/// Throws `Error`. The driver puts the file and the function before the message.
template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(format, fmt::make_format_args(args...));
}

template <typename... Args>
[[noreturn]] void fail_usage(fmt::format_string<Args...> format, Args&&... args) {
  throw_usage_error(format, fmt::make_format_args(args...));
}

template <typename... Args>
[[noreturn]] void fail_internal(fmt::format_string<Args...> format, Args&&... args) {
  throw_internal_error(format, fmt::make_format_args(args...));
}

/// Throws the error being handled again, as the same class, with "`subject`: " before its message.
[[noreturn]] void rethrow_about(fmt::string_view subject);

/// Runs `work`, and puts the name of a function or variable before the message of any `Error`.
template <typename Work>
void naming_errors(fmt::string_view subject, Work work) {
  try {
    work();
  } catch (const Error&) {
    rethrow_about(subject);
  }
}

}  // namespace lanewise

/// Checked in every build: a broken invariant must not become wrong code.
#define LW_ASSERT(condition) \
  ((condition) ? void() : ::lanewise::throw_failed_assertion(#condition, __FILE_NAME__, __LINE__))
