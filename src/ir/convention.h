#pragma once

// What a caller and its callee agree on. docs/calls.md has the whole convention.

#include <bit>
#include <cstdint>

#include "support/flags.h"

namespace lanewise::ir {

/// What a kernel starts with and hands down to the functions that need it, in the order of the registers.
enum class ImplicitInput : uint8_t {
  dispatch_ptr,
  queue_ptr,
  implicitarg_ptr,
  dispatch_id,
  group_id_x,
  group_id_y,
  group_id_z,
  kernel_id,
  work_item_id_x,  ///< These three share one value, with `model::kWorkItemIdBits` for each.
  work_item_id_y,
  work_item_id_z,
};
using ImplicitInputs = Flags<ImplicitInput, uint16_t>;

constexpr ImplicitInputs kWorkItemIds{ImplicitInput::work_item_id_x, ImplicitInput::work_item_id_y,
                                      ImplicitInput::work_item_id_z};

constexpr unsigned dwords_of(ImplicitInput input) {
  using enum ImplicitInput;
  return ImplicitInputs{dispatch_ptr, queue_ptr, implicitarg_ptr, dispatch_id}.has(input) ? 2 : 1;
}

/// Visits the inputs that travel in SGPRs.
template <typename Visit>
constexpr void for_each_scalar_input(ImplicitInputs inputs, Visit visit) {
  for (unsigned rest = inputs.bits() & ~kWorkItemIds.bits(); rest != 0; rest &= rest - 1)
    visit(static_cast<ImplicitInput>(std::countr_zero(rest)));
}

/// Divides a function's parameters, or a call's arguments, into these groups in turn:
///  - `scalar_arguments` b32 values in SGPRs;
///  - b32 and b64 values in VGPRs;
///  - if `stack_bytes` is not 0, the scratch address of the arguments that are in memory;
///  - a b32 for each dword of `inputs`.
struct Convention {
  uint32_t stack_bytes = 0;
  uint16_t scalar_arguments = 0;
  ImplicitInputs inputs;

  unsigned input_dwords() const {
    unsigned count = inputs.has_any(kWorkItemIds) ? 1 : 0;
    for_each_scalar_input(inputs, [&](ImplicitInput input) { count += dwords_of(input); });
    return count;
  }
};

}  // namespace lanewise::ir
