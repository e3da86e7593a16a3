#include "support/error.h"

namespace lanewise {

void throw_error(fmt::string_view format, fmt::format_args args) { throw Error(fmt::vformat(format, args)); }

void throw_usage_error(fmt::string_view format, fmt::format_args args) {
  throw UsageError(fmt::vformat(format, args));
}

void throw_internal_error(fmt::string_view format, fmt::format_args args) {
  throw InternalError("internal error: " + fmt::vformat(format, args));
}

void throw_failed_assertion(const char* condition, const char* file, int line) {
  fail_internal("{}:{}: `{}` does not hold", file, line, condition);
}

}  // namespace lanewise
