#pragma once

#include <span>

#include "emulator/emulator.h"
#include "program.h"

namespace lanewise::random {

struct Verdict {
  enum class Kind : uint8_t {
    agrees,
    differs,
    refused,
    misjudged,
    faulted,
    crashed,
    no_reference,
    misprinted
  };

  Kind kind = Kind::agrees;
  std::array<char, 400> message{};
  Events events;
};

constexpr std::array<std::string_view, 8> kVerdictNames{"agree", "differ", "refused",      "fail the check",
                                                        "fault", "crash",  "no reference", "misprinted"};

emulator::Launch launch_for(const Program& program);

/// Compiles and runs each program in a child process, so that a crash or a hang is a verdict too.
/// Without `compare`, nothing is built for x86 and any result agrees.
std::vector<Verdict> judge(std::span<const Program> programs, bool compare = true);

}  // namespace lanewise::random
