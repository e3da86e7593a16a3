#pragma once

#include <functional>

#include "builder.h"

namespace lanewise::random {

struct Size {
  unsigned blocks = 1;
  unsigned steps = 1;  ///< The most in a block.
  unsigned phis = 1;   ///< The most in a block.
  unsigned held = 0;   ///< Values that live from the entry to the last return.
};

/// Fills in a function that ends for all inputs, starting from what `builder` has in scope.
/// `leave` is given the hash of the values computed on the way, and makes a return instruction.
void make_body(Dice& dice, const Recipe& recipe, Size size, Function& fn, Builder& builder,
               const std::function<std::string(const Value&)>& leave);

}  // namespace lanewise::random
