#pragma once

// The wait counters of each generation, and the instructions that wait on them.

#include <array>
#include <string_view>

#include "check/instruction.h"

namespace lanewise::check {

/// The counters of gfx12. Earlier processors merge several of them into one: see `shared_counter`.
enum class Counter : uint8_t { load, sample, store, lds, scalar };

/// No counter is wider than six bits, and a count with every bit set waits for nothing.
constexpr uint8_t kNoWait = 63;

/// The representative of the counters that this processor merges with `counter`. Equal results mean one
/// hardware counter.
Counter shared_counter(Counter counter, Target target);

std::string_view counter_name(Counter counter, Target target);

/// The greatest count that can be waited for.
unsigned greatest_count(Counter counter, Target target);

/// How many accesses the instruction allows to stay outstanding on the counter, or `kNoWait`.
uint8_t wait_count(const Instruction& instruction, Counter counter, Target target);

}  // namespace lanewise::check
