#include "isa/table.h"

#include "isa/rows/vocabulary.h"

namespace lanewise::isa {
namespace rows {
namespace {

using enum AddressPart;
using enum Extension;
using enum Immediate;
using enum Op;
using enum Trait;

constexpr std::array<Row, static_cast<size_t>(count)> kRows{{
#define LW_INST(name, ...) row(#name, __VA_ARGS__),
#include "isa/rows/all.def"
#undef LW_INST
}};

template <typename Part>
constexpr std::array<Part, kRows.size()> column(Part Row::* part) {
  std::array<Part, kRows.size()> parts{};
  for (size_t index = 0; index < parts.size(); ++index) parts[index] = kRows[index].*part;
  return parts;
}

}  // namespace
}  // namespace rows

constexpr Table kTable = rows::column(&rows::Row::info);

Opcode opcode_on(Op op, const Processor& processor) {
  static constexpr auto kOpcodes = rows::column(&rows::Row::opcodes);
  static constexpr PerGeneration<Opcode Opcodes::*> kColumns{{
      {Generation::gfx7, &Opcodes::gfx7},
      {Generation::gfx8, &Opcodes::gfx8},
      {Generation::gfx9, &Opcodes::gfx9},
      {Generation::gfx10, &Opcodes::gfx10},
      {Generation::gfx11, &Opcodes::gfx11},
      {Generation::gfx12, &Opcodes::gfx12},
  }};
  const Opcodes& opcodes = kOpcodes[static_cast<size_t>(op)];
  if (processor.extensions.has(opcodes.cdna.extension)) return opcodes.cdna;
  const Opcode opcode = opcodes.*kColumns[processor.generation];
  return opcode.extension == Extension::unconditional || processor.extensions.has(opcode.extension)
             ? opcode
             : Opcode{};
}

}  // namespace lanewise::isa
