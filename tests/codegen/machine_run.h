#pragma once

// Runs a few lines of machine IR on the emulator, with or without one pass.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "mir/function.h"

namespace lanewise::codegen {

constexpr unsigned kLanes = 64;
using LaneInputs = std::array<uint32_t, 6>;
using LaneResult = std::array<uint32_t, 2>;

/// A wave64 kernel around `body`. That finds the lane's inputs in %v10 to %v15, their address in {%v4,%v5},
/// and the address of 64 bytes of LDS for the lane in %v3. It leaves its result in %v98 and %v99.
mir::Function machine_kernel(std::string_view processor, std::string_view body, std::string_view fields = "");

/// Runs the pipeline from one pass to another, both included.
void run_passes(mir::Function& fn, std::string_view first, std::string_view last);

/// Allocates, finishes, checks and runs the kernel. Verifies it first.
std::vector<LaneResult> run_kernel(mir::Function& fn, const std::vector<LaneInputs>& inputs);

std::vector<LaneInputs> random_inputs();

/// How many of the function's instructions have this text in their line.
size_t count_lines(const mir::Function& fn, std::string_view text);

}  // namespace lanewise::codegen
