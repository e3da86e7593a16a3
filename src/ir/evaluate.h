#pragma once

#include <optional>
#include <span>

#include "ir/op.h"

namespace lanewise::ir {

/// An integer or bit-moving operation on constants, the first of which is `bits` wide. Bits past the
/// result's width hold anything. None for other operations and for undefined divisions.
std::optional<uint64_t> evaluate(Op op, unsigned bits, std::span<const uint64_t, 3> operands,
                                 Payload payload);

}  // namespace lanewise::ir
