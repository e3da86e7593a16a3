#include "emulator/transfer.h"

#include <charconv>

#include "emulator/semantics.h"

namespace lanewise::emulator {
namespace {

constexpr std::array<std::string_view, 6> kPaths{"ds", "flat", "global", "scratch", "buffer", "tbuffer"};

bool apply_type(Transfer& transfer, std::string_view word) {
  if (word.empty() || std::string_view("buif").find(word[0]) == std::string_view::npos) return false;
  unsigned bits = 0;
  std::from_chars(word.data() + 1, word.data() + word.size(), bits);
  transfer.bytes = bits / 8;
  transfer.is_signed = word[0] == 'i';
  transfer.is_float = word[0] == 'f';
  return bits >= 8 && bits <= 128;
}

bool apply_option(Transfer& transfer, std::string_view word) {
  if (word == "2addr" || word == "stride64") {
    transfer.pair_scale = word == "2addr" ? 1 : 64;
  } else if (word == "d16") {
    transfer.d16 = true;
  } else if (word == "hi") {
    transfer.high = true;
  } else if (word == "rtn") {
    transfer.returns = true;
  } else if (word == "lds") {
    transfer.to_lds = true;
  } else if (word == "addtid") {
    transfer.adds_lane = true;
  } else if (std::string_view("xyzw").starts_with(word)) {
    transfer.components = word.size();
  } else {
    return word == "format";
  }
  return true;
}

/// `type` is the word after `tr`. For LDS it is the elements' type, and for global memory that of a lane's
/// access.
bool apply_transposition(Transfer& transfer, std::string_view type) {
  transfer.returns = true;
  if (transfer.path == Transfer::Path::ds) {
    std::from_chars(type.data() + 1, type.data() + type.size(), transfer.transposed_width);
    return transfer.bytes == 8;
  }
  transfer.transposed_width = type == "b128" ? 16 : 8;
  return apply_type(transfer, type);
}

}  // namespace

std::optional<Transfer> parse_transfer(std::string_view name) {
  const auto* path = std::ranges::find(kPaths, take_word(name));
  if (path == kPaths.end()) return std::nullopt;
  Transfer transfer{.path = static_cast<Transfer::Path>(path - kPaths.begin())};
  take(name, "atomic_");
  std::string_view operation, type;
  for (const std::string_view words : {"pk_add", "cond_sub", "sub_clamp", "ordered_add"}) {
    if (name.starts_with(words)) operation = words;
  }
  if (operation.empty()) operation = name.substr(0, name.find('_'));
  name.remove_prefix(std::min(operation.size() + 1, name.size()));
  if (operation == "pk_add") {
    transfer.returns = take(name, "rtn_");
    transfer.bytes = 4;
    type = std::exchange(name, {});
  }
  while (!name.empty()) {
    const std::string_view word = take_word(name);
    if (word == "tr") return apply_transposition(transfer, name) ? std::optional(transfer) : std::nullopt;
    if (apply_option(transfer, word)) continue;
    if (!apply_type(transfer, word)) return std::nullopt;
    type = word;
  }
  if (operation == "load" || operation == "store") {
    transfer.returns = operation == "load";
    transfer.kind = transfer.returns ? Transfer::Kind::load : Transfer::Kind::store;
    return transfer;
  }
  transfer.kind = Transfer::Kind::atomic;
  transfer.atomic = find_atomic(operation, type);
  return transfer.atomic == nullptr ? std::nullopt : std::optional(transfer);
}

}  // namespace lanewise::emulator
