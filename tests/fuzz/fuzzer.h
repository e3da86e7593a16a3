#pragma once

#include <cstdint>
#include <string_view>

#include "support/error.h"

namespace lanewise {

/// Returns whether `read` takes its input. It may refuse it, but a broken invariant ends the fuzzer.
template <typename Read>
bool accepts(Read read) {
  try {
    read();
    return true;
  } catch (const InternalError&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

/// Each fuzzer defines this.
void fuzz(std::string_view input);

}  // namespace lanewise

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  lanewise::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
