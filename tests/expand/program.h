#pragma once

#include <random>

#include "evaluator.h"
#include "ir/module.h"

namespace lanewise::test {

/// A function of one block, built without folding, then expanded for gfx1100 and run.
class Program {
 public:
  ir::Function fn;
  Evaluator evaluator;

  Program() { fn.blocks.add({}); }

  ir::Value parameter(ir::Type type);
  ir::Value emit(ir::Op op, ir::Type type, std::initializer_list<ir::Value> operands,
                 ir::Payload payload = {}, ir::InstFlags flags = {});
  /// Returns `result`, if there is one, then expands and verifies the function.
  void finish(ir::Value result = {});
  void expand();

  uint64_t operator()(uint64_t a = 0, uint64_t b = 0, uint64_t c = 0) {
    return evaluator.run(fn, std::array{a, b, c});
  }

  std::vector<ir::Inst> all(ir::Op op) const;
  /// The instructions that do more than name registers.
  unsigned cost() const;
};

/// One operation on the function's parameters, all of type `source`.
Program operation(ir::Op op, ir::Type type, ir::Type source, ir::Payload payload = {},
                  ir::InstFlags flags = {}, FloatMode mode = {});

inline std::mt19937_64 seeded(unsigned seed) { return std::mt19937_64(seed); }

/// Powers of two and their neighbours, with both signs.
std::vector<uint64_t> edge_integers(unsigned width);
/// Of any length and either sign, often with long runs of equal bits.
uint64_t random_integer(std::mt19937_64& random, unsigned width);

constexpr std::array kAnyInaccuracy{Inaccuracy::ulp_below, Inaccuracy::none, Inaccuracy::ulp_above};

}  // namespace lanewise::test
