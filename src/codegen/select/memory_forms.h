#pragma once

#include "ir/op.h"
#include "isa/table.h"

namespace lanewise::codegen {

/// The *route* to an address space is the kind of instruction that reaches it: flat, global, local, scratch
/// or buffer.
AddressSpace route_to(AddressSpace space, Target target);

// The vector memory instructions of each such kind. These throw `Error` where there is none.

isa::Op load_form(AddressSpace route, ir::Type type, bool sign_extend);
isa::Op store_form(AddressSpace route, ir::Type type, bool upper_half);
isa::Op atomic_form(AddressSpace route, ir::Type type, AtomicOp op, bool returns);
isa::Op compare_swap_form(AddressSpace route, ir::Type type, bool returns);

}  // namespace lanewise::codegen
