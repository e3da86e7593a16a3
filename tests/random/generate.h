#pragma once

#include "program.h"
#include "target/target.h"

namespace lanewise::random {

struct Features {
  const Processor* processor;
  bool caps = true;     ///< Register caps, and spills to LDS.
  bool stack = true;    ///< Indirect and recursive calls, and dynamic `alloca`.
  bool narrow = false;  ///< Mostly bytes and halves that differ by lane, more than a tight cap has registers.
  bool calls = false;   ///< Many calls that are not inlined.
};

/// A program without undefined behaviour, with its options and its launch.
Program generate(uint64_t seed, Features features);

}  // namespace lanewise::random
