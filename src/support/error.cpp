#include "support/error.h"

#include "support/causes.h"
#include "support/format.h"
#include "support/one_line.h"

namespace lanewise {

void throw_error(fmt::string_view format, fmt::format_args args) { throw Error(vformat_text(format, args)); }

void throw_usage_error(fmt::string_view format, fmt::format_args args) {
  throw UsageError(vformat_text(format, args));
}

void throw_internal_error(fmt::string_view format, fmt::format_args args) {
  throw InternalError("internal error: " + vformat_text(format, args));
}

void throw_failed_assertion(const char* condition, const char* file, int line) {
  fail_internal("{}:{}: `{}` does not hold", file, line, condition);
}

void rethrow_about(fmt::string_view subject) {
  try {
    throw;
  } catch (const UsageError& error) {
    fail_usage("{}: {}", subject, error.what());
  } catch (const InternalError& error) {
    throw InternalError(format_text("{}: {}", subject, error.what()));
  } catch (const ErrorList& errors) {
    const std::string start = one_line({subject.data(), subject.size()}) + ": ";
    std::string text;
    for (const std::string_view line : errors.lines())
      text += format_text("{}{}{}", text.empty() ? "" : "\n", start, line);
    throw ErrorList(text);
  } catch (const Error& error) {
    fail("{}: {}", subject, error.what());
  }
}

}  // namespace lanewise
