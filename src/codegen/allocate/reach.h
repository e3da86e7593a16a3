#pragma once

// How instructions reach a narrow value: by a half's name, op_sel, SDWA, a D16 form, or a constant that says
// where a field is. An operand may name a narrow value only if it reaches every place that the value could
// get, and a def only if it keeps the rest of the register. So the allocator is free to put it anywhere.

#include "codegen/allocate/widths.h"

namespace lanewise::codegen {

/// What the bytes above a narrow value are to a use that depends on them.
enum class Extension : uint8_t { none, zero, sign };

struct Narrowing {
  uint8_t bytes = mir::kRegisterBytes;
  Extension extension = Extension::none;
};

/// Another instruction that gives the bytes that matter of the same result, and reaches parts where this one
/// does not. Null if there is none. No block lists it.
mir::Inst* equivalent_with_parts(mir::Function& fn, const Widths& widths, const mir::Inst& inst);

/// For a use that depends on the low `demanded` bytes.
bool reaches_use(const mir::Function& fn, const mir::Inst& inst, unsigned index, Narrowing narrowing,
                 unsigned demanded);
bool reaches_def(const mir::Function& fn, const mir::Inst& inst, unsigned bytes);

/// These give the instruction the form that does reach the value, as if that began at byte 0.
void reach_use(const mir::Function& fn, mir::Inst& inst, unsigned index, Narrowing narrowing);
void reach_def(const mir::Function& fn, mir::Inst& inst, unsigned bytes);

/// After allocation, points each such operand at the bytes that its value has got.
void aim_at_parts(mir::Function& fn);

}  // namespace lanewise::codegen
