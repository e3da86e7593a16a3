#include "result.h"

#include <cfenv>
#include <clocale>
#include <memory>
#include <new>

#include "fork_gate.h"
#include "support/error.h"

namespace lanewise::api {
namespace {

/// Gives this thread the C locale and the default floating-point environment until the end of the scope. A
/// host that flushes denormals, traps on overflow or writes decimal commas would otherwise change constant
/// folding, the emulator and the parsing of numbers.
class DefaultEnvironment {
 public:
  DefaultEnvironment() : locale_(uselocale(c_locale())) {
    std::fegetenv(&floats_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultEnvironment(const DefaultEnvironment&) = delete;
  DefaultEnvironment& operator=(const DefaultEnvironment&) = delete;
  ~DefaultEnvironment() {
    std::fesetenv(&floats_);
    uselocale(locale_);
  }

 private:
  static locale_t c_locale() {
    static const auto locale = newlocale(LC_ALL_MASK, "C", nullptr);
    return locale;
  }

  locale_t locale_;
  std::fenv_t floats_{};
};

void record_failure(lanewise_result& result, const std::function<void(lanewise_result&)>& work) {
  const auto record = [&](int status, std::string message) {
    result.status = status;
    result.message = std::move(message);
  };
  try {
    work(result);
  } catch (const UsageError& error) {
    record(LANEWISE_BAD_USAGE, error.what());
  } catch (const InternalError& error) {
    record(LANEWISE_INTERNAL_ERROR, error.what());
  } catch (const Error& error) {
    record(LANEWISE_FAILED, error.what());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    record(LANEWISE_INTERNAL_ERROR, std::string("internal error: ") + error.what());
  }
}

const std::string* find_part(const lanewise_result& result, std::string_view name) noexcept {
  if (name != "stats" || !result.write_stats) {
    const auto part = result.parts.find(name);
    return part != result.parts.end() ? &part->second : nullptr;
  }
  const ForkGate gate;
  const DefaultEnvironment environment;
  const std::scoped_lock lock(result.stats_mutex);
  try {
    if (result.stats.empty()) result.stats = result.write_stats();
    return &result.stats;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace

lanewise_result* make_result(const std::function<void(lanewise_result&)>& work) noexcept {
  const ForkGate gate;
  const DefaultEnvironment environment;
  try {
    auto result = std::make_unique<lanewise_result>();
    record_failure(*result, work);
    return result.release();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace lanewise::api

int lanewise_status(const lanewise_result* result) {
  return result != nullptr ? result->status : LANEWISE_OUT_OF_MEMORY;
}

const char* lanewise_message(const lanewise_result* result) {
  return result != nullptr ? result->message.c_str() : "out of memory";
}

const char* lanewise_part(const lanewise_result* result, const char* name, size_t* size) {
  if (size != nullptr) *size = 0;
  if (result == nullptr || name == nullptr) return nullptr;
  const std::string* part = lanewise::api::find_part(*result, name);
  if (part == nullptr) return nullptr;
  if (size != nullptr) *size = part->size();
  return part->c_str();
}

void lanewise_free(lanewise_result* result) { delete result; }
