#pragma once

#include "ir/op.h"
#include "isa/table.h"

namespace lanewise::codegen {

// The vector memory instructions for each address space. These throw `Error` where there is none.

isa::Op load_form(AddressSpace space, ir::Type type, bool sign_extend);
isa::Op store_form(AddressSpace space, ir::Type type, bool upper_half);
isa::Op atomic_form(AddressSpace space, ir::Type type, AtomicOp op, bool returns);
isa::Op compare_swap_form(AddressSpace space, ir::Type type, bool returns);

}  // namespace lanewise::codegen
