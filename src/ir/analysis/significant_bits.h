#pragma once

#include "ir/function.h"

namespace lanewise::ir {

/// A number of low bits that is enough to hold the value, as unsigned or in two's complement. Unlike known
/// bits these need no table, as they look only a few instructions back.
unsigned significant_unsigned_bits(const Function& fn, Value value);
unsigned significant_signed_bits(const Function& fn, Value value);

}  // namespace lanewise::ir
