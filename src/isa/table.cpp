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

/// An open-addressed hash table of rows.
template <size_t Size>
class OpIndex {
 public:
  constexpr OpIndex() { slots_.fill(Op::count); }

  constexpr void insert(uint32_t hash, size_t row) {
    ++used_;
    while (slots_[hash % Size] != Op::count) ++hash;
    slots_[hash % Size] = static_cast<Op>(row);
  }

  template <typename Matches>
  std::optional<Op> find(uint32_t hash, Matches matches) const {
    for (; slots_[hash % Size] != Op::count; ++hash) {
      if (matches(info(slots_[hash % Size]))) return slots_[hash % Size];
    }
    return std::nullopt;
  }

  constexpr bool is_sparse() const { return 2 * used_ < Size; }

 private:
  std::array<Op, Size> slots_{};
  size_t used_ = 0;
};

/// FNV-1a.
constexpr uint32_t hash_name(std::string_view name) {
  uint32_t hash = 2166136261;
  for (const char letter : name) hash = (hash ^ static_cast<uint8_t>(letter)) * 16777619;
  return hash;
}

/// Fibonacci hashing.
constexpr uint32_t hash_opcode(Generation generation, Format format, unsigned opcode) {
  const uint32_t key = static_cast<uint32_t>(generation) << 16 | static_cast<uint32_t>(format) << 10 | opcode;
  return key * 2654435769U >> 16;
}

constexpr auto kByName = [] {
  OpIndex<4096> index;
  for (size_t row = 0; row < kTable.size(); ++row) index.insert(hash_name(kTable[row].name), row);
  return index;
}();

constexpr auto kByOpcode = [] {
  using enum Generation;
  OpIndex<4096> index;
  for (size_t row = 0; row < kTable.size(); ++row) {
    for (const Generation generation : {gfx7, gfx8, gfx9, gfx10, gfx11, gfx12}) {
      const int opcode = kTable[row].opcode.in(generation);
      if (opcode != kAbsent) index.insert(hash_opcode(generation, kTable[row].format, opcode), row);
    }
  }
  return index;
}();

static_assert(kByName.is_sparse() && kByOpcode.is_sparse());

}  // namespace

bool is_available(Op op, Target target) { return info(op).opcode.in(target.generation()) != kAbsent; }

std::optional<Op> op_named(std::string_view mnemonic) {
  return kByName.find(hash_name(mnemonic), [&](const InstInfo& row) { return row.name == mnemonic; });
}

std::optional<Op> op_numbered(Generation generation, Format format, unsigned opcode) {
  return kByOpcode.find(hash_opcode(generation, format, opcode), [&](const InstInfo& row) {
    return row.format == format && row.opcode.in(generation) == static_cast<int>(opcode);
  });
}

}  // namespace lanewise::isa
