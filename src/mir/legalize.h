#pragma once

#include <array>

#include "mir/function.h"

namespace lanewise::mir {

/// Where a use has to be copied to before its instruction can read it.
enum class Repair : uint8_t { none, to_sgpr, to_vgpr };
using Repairs = std::array<Repair, isa::kMaxUses>;

/// Applies the operand rules of the instruction table and the processor: the banks that each operand
/// accepts, inline constants, one literal, and the constant bus. Every pass that makes or changes an
/// instruction before allocation goes through this.
Repairs needed_repairs(const Function& fn, isa::Op op, std::span<const Operand> uses);

inline bool is_legal(const Function& fn, isa::Op op, std::span<const Operand> uses) {
  return needed_repairs(fn, op, uses) == Repairs{};
}

}  // namespace lanewise::mir
