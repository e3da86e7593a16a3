#include "frontend/llvm/assembly_listing.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "isa/expression.h"
#include "isa/request.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::frontend {
namespace {

using llvm::StringRef;

/// Each register name starts a scan of the rest of its line, so this arbitrary bound keeps that from being
/// quadratic.
constexpr size_t kMaxLineLength = 4096;

/// A branch within a statement must stay short, as a long jump overwrites SCC. A short one reaches 32,767
/// dwords, which leaves eight for each instruction with its waits.
constexpr int64_t kMaxBranchDistance = 4095;

bool is_branch(StringRef mnemonic) { return mnemonic == "s_branch" || mnemonic.starts_with("s_cbranch_"); }

bool is_number(StringRef text) { return !text.empty() && llvm::all_of(text, llvm::isDigit); }

/// As in `1b` and `1f`.
bool names_numbered_label(StringRef text) {
  return (text.ends_with("b") || text.ends_with("f")) && is_number(text.drop_back());
}

}  // namespace

void Listing::add_label(StringRef name) {
  decode_bytes();
  std::vector<size_t>& places = labels_[name];
  if (!places.empty() && !is_number(name)) fail("the label {} is defined twice", name.str());
  places.push_back(lines_.size());
}

void Listing::add_instruction(std::string mnemonic, std::string operands) {
  decode_bytes();
  if (mnemonic.size() + operands.size() > kMaxLineLength)
    fail("a line is longer than {} bytes", kMaxLineLength);
  lines_.push_back({std::move(mnemonic), std::move(operands)});
}

void Listing::add_bytes(uint64_t value, unsigned count) {
  for (unsigned i = 0; i < count; ++i) bytes_.push_back(value >> 8 * i);
}

void Listing::decode_bytes() {
  if (bytes_.size() % 4 != 0) fail("its data is not a whole number of dwords");
  std::vector<uint32_t> words(bytes_.size() / 4);
  for (size_t i = 0; i < bytes_.size(); ++i) words[i / 4] |= uint32_t{bytes_[i]} << 8 * (i % 4);
  bytes_.clear();
  for (std::span<const uint32_t> rest = words; !rest.empty();) {
    const std::optional<isa::Decoded> decoded = isa::decode(rest, target_);
    if (!decoded) fail("the word {:#x} starts no instruction of {}", rest[0], target_.processor->name);
    const std::string printed = isa::print(*decoded, target_);
    const auto [mnemonic, operands] = StringRef(printed).split(' ');
    lines_.push_back({mnemonic.str(), operands.str()});
    rest = rest.subspan(decoded->dwords);
  }
}

size_t Listing::target_of(StringRef label, size_t branch) const {
  const bool is_numbered = names_numbered_label(label);
  if (const auto found = labels_.find(is_numbered ? label.drop_back() : label); found != labels_.end()) {
    const std::vector<size_t>& places = found->second;
    if (!is_numbered) return places[0];
    const auto next = std::ranges::upper_bound(places, branch);
    if (label.ends_with("f") && next != places.end()) return *next;
    if (label.ends_with("b") && next != places.begin()) return next[-1];
  }
  fail("a branch to {} is not supported, as the statement has no such label", label.str());
}

void Listing::finish() {
  decode_bytes();
  for (size_t i = 0; i < lines_.size(); ++i) {
    Line& line = lines_[i];
    const StringRef label = StringRef(line.operands).rtrim(", \t");
    if (!is_branch(line.mnemonic) || (isa::starts_expression(label) && !names_numbered_label(label)))
      continue;
    line.target = label == "." ? i : target_of(label, i);
    line.operands = "0";
  }
}

void Listing::rewrite_operands(llvm::function_ref<std::string(StringRef)> rewrite) {
  for (Line& line : lines_) line.operands = rewrite(line.operands);
}

void Listing::for_each_line(llvm::function_ref<void(StringRef, StringRef)> visit) const {
  for (const Line& line : lines_) visit(line.mnemonic, line.operands);
}

/// Of each instruction as it is written, and of the end.
std::vector<int64_t> Listing::dword_offsets() const {
  std::vector<int64_t> offsets{0};
  std::vector<uint32_t> code;
  for (const Line& line : lines_) {
    isa::encode(isa::parse(format_text("{} {}", line.mnemonic, line.operands), target_), target_, code);
    offsets.push_back(std::ssize(code));
  }
  return offsets;
}

std::string Listing::text() const {
  std::string text;
  std::vector<int64_t> offsets;
  for (size_t i = 0; i < lines_.size(); ++i) {
    const Line& line = lines_[i];
    const std::string written =
        line.operands.empty() ? line.mnemonic : format_text("{} {}", line.mnemonic, line.operands);
    if (!is_branch(line.mnemonic)) {
      (text += written) += '\n';
      continue;
    }
    size_t target = line.target.value_or(0);
    if (!line.target) {
      if (offsets.empty()) offsets = dword_offsets();
      const int64_t offset =
          offsets[i + 1] + static_cast<int16_t>(isa::parse(written, target_).inst.modifiers.offset);
      target = std::ranges::lower_bound(offsets, offset) - offsets.begin();
      if (target == offsets.size() || offsets[target] != offset)
        fail("'{}' is not supported, as it goes to no instruction of the statement", written);
    }
    const int64_t distance = static_cast<int64_t>(target) - static_cast<int64_t>(i);
    if (std::abs(distance) > kMaxBranchDistance)
      fail("a branch passes more than {} instructions", kMaxBranchDistance);
    text += format_text("{} {}\n", line.mnemonic, distance);
  }
  return text;
}

}  // namespace lanewise::frontend
