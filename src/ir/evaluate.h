#pragma once

#include <optional>
#include <span>

#include "ir/op.h"

namespace lanewise::ir {

/// The predicate that holds when this one does not.
IntPredicate negated(IntPredicate predicate);

/// The predicate that gives the same result for exchanged operands.
IntPredicate swapped(IntPredicate predicate);

constexpr bool is_signed(IntPredicate predicate) { return predicate >= IntPredicate::slt; }

/// An integer or bit-moving operation on constants, the first of which is `bits` wide. Bits past the
/// result's width hold anything. None for other operations and for undefined divisions.
std::optional<uint64_t> evaluate(Op op, unsigned bits, std::span<const uint64_t, 3> operands, uint64_t imm);

}  // namespace lanewise::ir
