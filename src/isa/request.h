#pragma once

// Instructions that a program asks for by name, in an intrinsic or in inline assembly.

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "isa/codec.h"
#include "isa/scanner.h"
#include "target/access.h"
#include "target/request.h"

namespace lanewise::isa {

static_assert(Request{}.form == Form::native);

/// A part of the `immediate` of a request for a matrix instruction.
struct RequestField {
  uint8_t first;
  uint8_t bits;
};
constexpr RequestField kCbsz{0, 3};
constexpr RequestField kAbid{3, 4};
constexpr RequestField kBlgp{7, 3};
constexpr std::array<RequestField, 2> kScaleBytes{{{10, 2}, {12, 2}}};

/// The instruction with all its modifiers, and a VGPR for every operand.
Inst instantiate(Request request, Target target);

/// The instruction for an atomic update of 32 or 64 bits in the flat, global, local or buffer space, if any
/// processor has one, or if this one has. Only in LDS does it matter whether the old value is wanted.
std::optional<Op> atomic_instruction(AddressSpace space, unsigned bits, AtomicOp op, bool returns);
std::optional<Op> atomic_instruction(AddressSpace space, unsigned bits, AtomicOp op, bool returns,
                                     Target target);

struct Tuple {
  Reg reg;
  unsigned dwords;  ///< 0 if the name does not say.
};

/// Whether inline assembly may use a register as the name of a value.
constexpr bool holds_value(Reg reg) { return reg.is_vgpr() || reg.is_agpr() || reg <= kVccHi || reg == kM0; }

/// Throws `Error`.
Tuple read_register(Scanner& scanner);

/// Reads an instruction from each line that is not blank. Throws `Error`.
std::vector<Issue> parse_lines(std::string_view text, Target target);

/// Whether the first def keeps some of its bits or lanes, although no use of the row stands for it.
bool keeps_part_of_result(const Inst& inst);

}  // namespace lanewise::isa
