#include "options/normalize.h"

#include <algorithm>
#include <optional>

#include "options/llvm_options.h"
#include "support/error.h"
#include "support/nearest.h"

namespace lanewise::options {
namespace {

class Normalizer {
 public:
  Normalizer(std::span<const char* const> words, std::span<DeclaredOption> declared, std::string_view command)
      : rest_(words), declared_(declared), command_(command) {}

  std::vector<std::string> run() && {
    while (!rest_.empty() && rest_[0] != std::string_view("--")) add(next_word());
    result_.insert(result_.end(), rest_.begin(), rest_.end());
    return std::move(result_);
  }

 private:
  std::string_view next_word() {
    const std::string_view word = rest_[0];
    rest_ = rest_.subspan(1);
    return word;
  }

  /// As in llc, an option that has one dash may be given two, and --help and --version may be given one.
  DeclaredOption* find(std::string_view name) const {
    if (name == "-help") name = "--help";
    if (name == "-version") name = "--version";
    const auto option = std::ranges::find_if(declared_, [name](const DeclaredOption& each) {
      return each.name == name || (each.name[1] != '-' && each.name == name.substr(1));
    });
    return option != declared_.end() ? &*option : nullptr;
  }

  void add(std::string_view word) {
    if (!word.starts_with('-') || word == "-") {
      result_.emplace_back(word);
    } else if (DeclaredOption* option = find(word.substr(0, word.find('=')))) {
      add_declared(*option, word);
    } else if (find(kLlvmPrefixOption) != nullptr && find_llvm_option(word) != nullptr) {
      add_llvm_option(word);  // Before joined values, as LLVM has names that start with -o and -j.
    } else {
      add_joined(word);
    }
  }

  /// NAME, NAME=VALUE, or NAME and then VALUE.
  void add_declared(DeclaredOption& option, std::string_view word) {
    const size_t equals = std::min(word.find('='), word.size());
    if (!option.takes_value) {
      add_name(option).append(word.substr(equals));
    } else if (equals == word.size()) {
      if (rest_.empty()) fail_usage("{}: its value is missing; see `{} --help`", option.name, command_);
      add_value(option, next_word());
    } else if (equals + 1 < word.size()) {
      add_value(option, word.substr(equals + 1));
    } else if (option.name != "-mcpu" && option.name != "-mattr") {
      // Those two are what a build script's unset variable leaves, and llc takes them as absent.
      fail_usage("{} has no value after its '='", option.name);
    }
  }

  /// A letter with its value joined to it, such as -DNAME=1, -O2 or llc's --O2.
  void add_joined(std::string_view word) {
    const std::string_view joined = word.substr(word.starts_with("--O") ? 1 : 0);
    DeclaredOption* option = find(joined.substr(0, 2));
    if (option == nullptr || !option->takes_value) refuse_unknown(word.substr(0, word.find('=')));
    add_value(*option, joined.substr(2));
  }

  void add_value(DeclaredOption& option, std::string_view value) {
    if (option.name == kLlvmPrefixOption) return add_llvm_option(value);
    add_name(option);
    result_.emplace_back(value);
  }

  std::string& add_name(DeclaredOption& option) {
    option.is_given = true;
    return result_.emplace_back(gnu_name(option.name));
  }

  void add_llvm_option(std::string_view word) {
    // Only the program prints remarks, so the library does not declare their option.
    const std::optional<std::string> own = translate_llvm_option(word);
    if (own && find(own->substr(0, own->find('='))) != nullptr) add(*own);
  }

  [[noreturn]] void refuse_unknown(std::string_view name) const {
    std::vector<std::string_view> names;
    for (const DeclaredOption& option : declared_) names.emplace_back(option.name);
    fail_usage("unknown option '{}'; the nearest known one is {}", name, nearest(name, names));
  }

  std::span<const char* const> rest_;
  std::span<DeclaredOption> declared_;
  std::string_view command_;
  std::vector<std::string> result_;
};

}  // namespace

std::string gnu_name(std::string_view name) {
  const bool needs_dash = name.size() > 2 && name[0] == '-' && name[1] != '-';
  return std::string(needs_dash ? "-" : "").append(name);
}

std::vector<std::string> normalize(std::span<const char* const> words, std::span<DeclaredOption> declared,
                                   std::string_view command) {
  return Normalizer(words, declared, command).run();
}

}  // namespace lanewise::options
