#pragma once

// The text form of machine IR. mir/function.h describes the pseudo instructions, such as `lane_edge`.
//
//   function @sum gfx1100 wave32 [user_sgprs=2 max_vgprs=256]
//   b0: wave_to(b1) lane_to(b1)
//     {%s0,%s1}@s0.fixed, %v2@v0.fixed = start
//     %v3 = global_load_b32 %v2, {%s0,%s1} [offset=16 space=global]
//     s_branch -> b1
//
// A value's letter is its bank: s, v, a, w (whole-wave VGPR) or c (SCC). `/2` after it gives its bytes,
// `~` its origin and `@` its first register, with `+2` for a byte in that; `in_slot` marks a phi that has
// none. Other operands are physical registers (v4, s[2:3], exec_lo), numbers, `off` and a symbol's halves,
// low(index,addend) and high(index,addend); `:2` gives the dwords of a number or of a register such as null.
// Brackets hold the fields that differ from their defaults, and a comment runs from `;` to the end of its
// line. After `spill` the header lists ranges, as in `allocatable v0..v63`. A line for each of `footprints`
// follows it, with `in` before each domain and `at` before each place. If no block lists an edge, both graphs
// follow the branches. A line for each of `callees` comes first, with ranges such as `clobbers v0..v7`.

#include <string>
#include <string_view>
#include <vector>

#include "mir/function.h"

namespace lanewise::mir {

std::string print(const Function& fn);

/// One line, without its indentation or newline.
std::string print(const Function& fn, const Inst& inst);

/// Throws `Error`, naming the line. It checks the syntax only: see `verify`.
Function parse(std::string_view text);

/// For text with any number of functions. One replaces an earlier one of its name, as a later dump does.
std::vector<Function> parse_all(std::string_view text);

}  // namespace lanewise::mir
