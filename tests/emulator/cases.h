#pragma once

// Tables of snippets, with the value or the fault that each must give.

#include <gtest/gtest.h>

#include <functional>

#include "harness.h"

namespace lanewise::emulator {

struct Case {
  std::string_view code;
  uint32_t expected;
};

inline void check(std::initializer_list<Case> cases, Snippet snippet = {}) {
  for (const Case& row : cases) {
    SCOPED_TRACE(row.code);
    snippet.code = row.code;
    const std::string fault = snippet.fault();
    EXPECT_EQ(fault, "");
    if (fault.empty()) EXPECT_EQ(snippet.run()[0], row.expected);
  }
}

inline void check_lanes(Snippet snippet, const std::function<uint32_t(uint32_t)>& expected) {
  snippet.items = snippet.target().wave_size;
  const Dwords results = snippet.run();
  for (uint32_t lane = 0; lane < snippet.items; ++lane) {
    ASSERT_EQ(results[lane], expected(lane)) << snippet.code << " in lane " << lane;
  }
}

struct FaultCase {
  std::string_view code;
  std::string_view message;  ///< A part of it; empty if the code must run to its end.
};

inline void check_faults(std::initializer_list<FaultCase> cases, Snippet snippet = {}) {
  for (const auto& [code, message] : cases) {
    snippet.code = code;
    const std::string fault = snippet.fault();
    EXPECT_TRUE(message.empty() ? fault.empty() : fault.find(message) != std::string::npos)
        << code << "\nwanted: " << message << "\ngot: " << fault;
  }
}

}  // namespace lanewise::emulator
