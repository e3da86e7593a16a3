#include "isa/table.h"

#include "isa/rows/vocabulary.h"

namespace lanewise::isa {
namespace rows {
namespace {

using enum AddressPart;
using enum Immediate;
using enum Op;
using enum Trait;

constexpr std::array<InstInfo, static_cast<size_t>(count)> kRows{{
#define LW_INST(name, ...) row(#name, __VA_ARGS__),
#include "isa/rows/all.def"
#undef LW_INST
}};

}  // namespace
}  // namespace rows

constexpr std::array<InstInfo, static_cast<size_t>(Op::count)> kTable = rows::kRows;

namespace {

constexpr size_t kNameSlots = 4096;
static_assert(kNameSlots > 2 * kTable.size());

/// FNV-1a.
constexpr size_t first_slot(std::string_view name) {
  uint32_t hash = 2166136261;
  for (const char letter : name) hash = (hash ^ static_cast<uint8_t>(letter)) * 16777619;
  return hash % kNameSlots;
}

/// An open-addressed hash table of the mnemonics.
constexpr auto kOpsByName = [] {
  std::array<Op, kNameSlots> slots{};
  slots.fill(Op::count);
  for (size_t index = 0; index < kTable.size(); ++index) {
    size_t slot = first_slot(kTable[index].name);
    while (slots[slot] != Op::count) slot = (slot + 1) % kNameSlots;
    slots[slot] = static_cast<Op>(index);
  }
  return slots;
}();

}  // namespace

bool is_available(Op op, Target target) { return info(op).opcode.in(target.generation()) != kAbsent; }

std::optional<Op> op_named(std::string_view mnemonic) {
  for (size_t slot = first_slot(mnemonic); kOpsByName[slot] != Op::count; slot = (slot + 1) % kNameSlots) {
    if (info(kOpsByName[slot]).name == mnemonic) return kOpsByName[slot];
  }
  return std::nullopt;
}

}  // namespace lanewise::isa
