#pragma once

// The most registers that any processor has. `isa::Reg` and every table by register are sized from these, and
// processors.cpp checks each processor against them.

namespace lanewise::model {

/// Numbered SGPRs. In an operand field, VCC follows them.
inline constexpr unsigned kMaxSgprs = 106;

/// What the eight bits of a register field can name. A processor with more needs a wider numbering in
/// `isa::Reg`, whose codes are today the values of the source operand field.
inline constexpr unsigned kMaxVgprs = 256;
inline constexpr unsigned kMaxAgprs = kMaxVgprs;

/// In a unified register file the AGPRs start at a multiple of this (AMDGPUUsage, ACCUM_OFFSET).
inline constexpr unsigned kAgprAlign = 4;

}  // namespace lanewise::model
