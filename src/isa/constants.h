#pragma once

#include <cstdint>
#include <optional>

#include "isa/register.h"
#include "isa/table.h"

namespace lanewise::isa {

/// The inline constant that gives an operand of this type these bits. Bits past its width are ignored.
std::optional<Reg> inline_constant(uint64_t bits, DataType type, unsigned dwords);

/// The 32-bit literal that gives an operand of this type these bits.
std::optional<uint32_t> literal_for(uint64_t bits, DataType type, unsigned dwords);

}  // namespace lanewise::isa
