#include "emulator/transfer.h"

#include <charconv>

namespace lanewise::emulator {
namespace {

constexpr std::array<std::string_view, 6> kPaths{"ds", "flat", "global", "scratch", "buffer", "tbuffer"};

std::string_view take_word(std::string_view& name) {
  const std::string_view word = name.substr(0, name.find('_'));
  name.remove_prefix(std::min(word.size() + 1, name.size()));
  return word;
}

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
  } else if (word == "addtid") {
    transfer.adds_lane = true;
  } else if (std::string_view("xyzw").starts_with(word)) {
    transfer.components = word.size();
  } else {
    return word == "format";
  }
  return true;
}

}  // namespace

std::optional<Transfer> parse_transfer(std::string_view name) {
  const auto* path = std::ranges::find(kPaths, take_word(name));
  if (path == kPaths.end()) return std::nullopt;
  Transfer transfer{.path = static_cast<Transfer::Path>(path - kPaths.begin())};
  std::string_view operation = take_word(name), type;
  if (operation == "atomic") operation = take_word(name);
  while (!name.empty()) {
    const std::string_view word = take_word(name);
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
