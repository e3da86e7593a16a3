#pragma once

// Generations, and the three ways to depend on one. Each stops the build when a generation is added:
//
//  - a `PerGeneration` table, which then lacks a row;
//  - a switch with no `default`, which then lacks a case;
//  - tests with `==` or `in_range`, in a file that has `LW_KNOWS_GENERATIONS_TO`.
//
// Only target, isa, object, check and emulator may name a generation. A pass asks for a `Feature`, or for a
// row of target/model.

#include <cstdint>
#include <string_view>

#include "support/unordered_enum.h"
#include "target/enum_table.h"

namespace lanewise {

/// Processors that share their instruction encodings, from the oldest. CDNA is gfx9.
enum class Generation : uint8_t { gfx7, gfx8, gfx9, gfx10, gfx11, gfx12 };
// A test such as `>= gfx12` would take in every later generation unseen.
LW_UNORDERED_ENUM(Generation);

/// Empty for a number that is no generation.
constexpr std::string_view generation_name(Generation generation) {
  switch (generation) {
    case Generation::gfx7: return "gfx7";
    case Generation::gfx8: return "gfx8";
    case Generation::gfx9: return "gfx9";
    case Generation::gfx10: return "gfx10";
    case Generation::gfx11: return "gfx11";
    case Generation::gfx12: return "gfx12";
  }
  return {};
}

/// Counted from the switch above, which the compiler keeps complete.
inline constexpr size_t kGenerationCount = [] {
  size_t count = 0;
  while (!generation_name(static_cast<Generation>(count)).empty()) ++count;
  return count;
}();

template <typename Row>
using PerGeneration = EnumTable<Generation, kGenerationCount, Row>;

/// Both ends are included.
constexpr bool in_range(Generation generation, Generation first, Generation last) {
  const auto number = static_cast<uint8_t>(generation);
  return number >= static_cast<uint8_t>(first) && number <= static_cast<uint8_t>(last);
}

}  // namespace lanewise

/// Says which generations a file's tests with `==` and `in_range` were written for. A newer one would fall on
/// one side of each test by accident.
#define LW_KNOWS_GENERATIONS_TO(newest)                                                                  \
  static_assert(static_cast<size_t>(::lanewise::Generation::newest) + 1 == ::lanewise::kGenerationCount, \
                "decide each generation test in this file for the new generation, then name it here")
