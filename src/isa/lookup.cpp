// Finds rows by name and by opcode.

#include <array>
#include <memory>
#include <string>
#include <unordered_map>

#include "isa/layout.h"
#include "isa/opcodes.h"
#include "isa/per_target.h"
#include "isa/table.h"
#include "support/error.h"

namespace lanewise::isa {
namespace {

constexpr size_t kFormats = static_cast<size_t>(Format::mimg) + 1;
constexpr size_t kOpcodesInFormat = 1024;

using ByOpcode = std::array<std::array<Op, kOpcodesInFormat>, kFormats>;
using ByMnemonic = std::unordered_map<std::string, Op>;

// No two rows may answer to one key in these indices, so the order of the rows does not matter.

/// A scaled MFMA has the opcode of its plain form, from which the decoder finds it.
std::unique_ptr<ByOpcode> index_opcodes(Target target) {
  auto index = std::make_unique<ByOpcode>();
  for (auto& ops : *index) ops.fill(Op::count);
  for (size_t number = 0; number < kTable.size(); ++number) {
    const auto op = static_cast<Op>(number);
    const InstInfo& row = info(op, target);
    if (row.opcode == kAbsent || encoding_of(row, Form::native) == Encoding::mfma_scaled) continue;
    Op& entry = (*index)[static_cast<size_t>(row.format)][row.opcode];
    LW_ASSERT(entry == Op::count);
    entry = op;
  }
  return index;
}

/// Where a load into LDS is written as the plain load with `lds`, the parser finds it from that one.
std::unique_ptr<ByMnemonic> index_mnemonics(Target target) {
  auto index = std::make_unique<ByMnemonic>();
  for (size_t number = 0; number < kTable.size(); ++number) {
    const auto op = static_cast<Op>(number);
    const InstInfo& row = info(op, target);
    if (row.opcode == kAbsent || is_written_with_lds_modifier(row)) continue;
    const bool is_new = index->emplace(mnemonic(op, target), op).second;
    LW_ASSERT(is_new);
  }
  return index;
}

std::optional<Op> own_op_named(const std::string& name, Target target) {
  const auto& index = per_target<ByMnemonic, index_mnemonics>(target);
  const auto found = index.find(name);
  return found == index.end() ? std::nullopt : std::optional(found->second);
}

/// FNV-1a.
constexpr uint32_t hash_name(std::string_view name) {
  uint32_t hash = 2166136261;
  for (const char letter : name) hash = (hash ^ static_cast<uint8_t>(letter)) * 16777619;
  return hash;
}

/// An open-addressed hash table.
constexpr auto kByName = [] {
  std::array<Op, 4096> slots{};
  static_assert(2 * static_cast<size_t>(Op::count) < slots.size());
  slots.fill(Op::count);
  const auto hashes = std::to_array<uint32_t>({
#define LW_INST(name, ...) hash_name(#name),
#include "isa/rows/all.def"
#undef LW_INST
  });
  for (size_t row = 0; row < hashes.size(); ++row) {
    uint32_t hash = hashes[row];
    while (slots[hash % slots.size()] != Op::count) ++hash;
    slots[hash % slots.size()] = static_cast<Op>(row);
  }
  return slots;
}();

}  // namespace

std::optional<Op> op_named(std::string_view name) {
  for (uint32_t hash = hash_name(name);; ++hash) {
    const Op op = kByName[hash % kByName.size()];
    if (op == Op::count) return std::nullopt;
    if (info(op).name == name) return op;
  }
}

std::optional<Op> op_named(std::string_view mnemonic, Target target) {
  const std::optional<Op> as_written = op_named(mnemonic);
  if (as_written && is_available(*as_written, target) && isa::mnemonic(*as_written, target) == mnemonic)
    return as_written;
  const std::string name(mnemonic);
  if (const std::optional<Op> op = own_op_named(name, target)) return op;
  if (as_written == Op::image_atomic_fadd) return std::nullopt;  // No processor spells it so.
  std::optional<Op> op = as_written;
  for (const std::string_view older : {"gfx1030", "gfx90a", "gfx950"}) {
    if (!op) op = own_op_named(name, {&processor_named(older), 64});
  }
  // ds_cmpst and ds_cmpstore take their data in opposite orders, so neither can stand for the other.
  return op && encoding_of(info(*op), Form::native) == Encoding::ds_compare ? std::nullopt : op;
}

std::optional<Op> op_numbered(Target target, Format format, unsigned opcode) {
  if (opcode >= kOpcodesInFormat) return std::nullopt;
  const Op op = per_target<ByOpcode, index_opcodes>(target)[static_cast<size_t>(format)][opcode];
  return op == Op::count ? std::nullopt : std::optional(op);
}

}  // namespace lanewise::isa
