#pragma once

#include <span>
#include <vector>

#include "mir/function.h"
#include "object/image.h"

namespace lanewise::codegen {

/// A block in the output. Offsets are in bytes.
struct PlacedBlock {
  mir::BlockId block;
  uint32_t start = 0;
  std::vector<uint32_t> ends;  ///< Of each instruction before the branches, from `start`.
};

/// Finds where the stack pointer, the return address and the saved registers are at each instruction, by
/// following their copies through the finished code. So the rules are right wherever the prologue stands, and
/// whatever the allocator has done with the return address. Other registers that the function or a callee
/// writes are lost from the start.
/// The return address is followed only through registers: it is live from the entry, so if it is spilled it
/// gets one of the first slots, which are lanes of a VGPR.
/// Needs: finished code of a function that returns, with `Frame::call_sites`.
/// Costs: O(instructions + blocks), times the number of saved registers at worst.
std::vector<object::UnwindRule> find_unwinding(const mir::Function& fn, std::span<const PlacedBlock> blocks);

}  // namespace lanewise::codegen
