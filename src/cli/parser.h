#pragma once

// Only for options.cpp, as CLI11 is slow to compile.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "cli/commands.h"
#include "cli/llvm_options.h"
#include "cli/numbers.h"
#include "support/error.h"
#include "support/nearest.h"

namespace lanewise::cli {

/// llc spells these with one dash. CLI11 knows only two, so they gain one going in and lose it coming out.
constexpr auto kOneDashOptions =
    std::to_array<std::string_view>({"-mcpu", "-mattr", "-mtriple", "-march", "-filetype", "-fp-contract",
                                     "-relocation-model", "-amdhsa-code-object-version", "-mllvm"});

/// llc's other names for options.
constexpr auto kSynonyms =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"-help", "--help"},
                                                                  {"-version", "--version"},
                                                                  {"-verify-machineinstrs", "--verify"},
                                                                  {"--verify-machineinstrs", "--verify"},
                                                                  {"--o", "-o"}});

inline std::string with_two_dashes(std::string_view word) {
  for (const auto& [synonym, name] : kSynonyms)
    if (word == synonym) return std::string(name);
  if (word.starts_with("--O") || word.starts_with("--o=")) word.remove_prefix(1);
  if ((word.starts_with("-O=") || word.starts_with("-o=")) && word.size() > 3)
    return std::string(word).erase(2, 1);
  const bool needs_dash =
      std::ranges::find(kOneDashOptions, word.substr(0, word.find('='))) != kOneDashOptions.end();
  return (needs_dash ? "-" : "") + std::string(word);
}

inline std::string with_one_dash(std::string text, char filler) {
  for (const std::string_view option : kOneDashOptions) {
    const size_t place = text.find("-" + std::string(option));
    if (place == std::string::npos) continue;
    text.erase(place, 1);
    const size_t gap = text.find("  ", place);
    if (filler != '\0' && gap < text.find('\n', place)) text.insert(gap, 1, filler);
  }
  return text;
}

/// CLI11, with values handed over as text so that every option is converted and refused in the same words.
class Parser {
 public:
  using Handler = std::function<void(const std::string&)>;

  Parser(const char* name, const char* description, const char* footer) : app_(description, name) {
    app_.footer(footer);
    app_.allow_extras();
  }

  CLI::App& app() { return app_; }

  /// From now on `add` passes over what no word could name, and gives null. Declaring every option would take
  /// the library a tenth of a small compile's time.
  void declare_only_for(std::span<const char* const> words) { words_ = words; }

  /// The handler sees each value in turn, so the last of a repeated option wins, as in llc.
  CLI::Option* add(const char* name, const char* value_name, const char* description, Handler handler) {
    if (passes_over(name)) return nullptr;
    const auto each = [handler = std::move(handler)](const CLI::results_t& values) {
      std::ranges::for_each(values, handler);
      return true;
    };
    return app_.add_option(name, each, description)->type_name(value_name)->take_all();
  }

  CLI::Option* add(const char* name, const char* value_name, const char* description, std::string& place) {
    return add(name, value_name, description, [&place](const std::string& value) { place = value; });
  }

  void add_flag(const char* name, bool& place, const char* description = "") {
    if (!passes_over(name)) app_.add_flag(name, place, description);
  }

  template <typename Number>
  void add_number(const char* name, const char* value_name, const char* description, Number& place,
                  uint64_t least, uint64_t most) {
    add(name, value_name, description,
        [=, &place](const std::string& text) { place = parse_number(text, least, most, name); });
  }

  /// Declares -mllvm. A word that is one of LLVM's options, and none of those declared, goes to it too.
  void add_llvm_options(const char* description, Handler handler) {
    const auto words = std::exchange(words_, std::nullopt);
    add("--mllvm", "OPTION", description, std::move(handler))->allow_extra_args(false);
    words_ = words;
  }

  /// What to print instead of running the command, if the words ask for that.
  std::optional<PrintCommand> parse(std::span<const char* const> words) {
    std::vector<std::string> reversed = respelt(words);
    std::ranges::reverse(reversed);
    // An unset variable leaves these, which llc takes as absent. CLI11 would take the next word as the value.
    std::erase_if(reversed, [](const std::string& word) { return word == "--mcpu=" || word == "--mattr="; });
    refuse_empty_values(reversed);
    try {
      app_.parse(reversed);
    } catch (const CLI::CallForHelp&) {
      return PrintCommand{with_one_dash(app_.help(), ' ')};
    } catch (const CLI::CallForVersion& version) {
      return PrintCommand{version.what()};
    } catch (const CLI::ParseError& error) {
      refuse_extras();
      fail_usage("{}; see `{} --help`", with_one_dash(error.what(), '\0'), app_.get_name());
    }
    refuse_extras();
    return std::nullopt;
  }

  /// For the library, which prints nothing.
  void parse_without_printing(std::span<const char* const> words) {
    if (parse(words)) fail_usage("options that only print, such as --help, belong to the program");
  }

 private:
  bool passes_over(std::string_view names) {
    const std::string_view name = names.substr(0, names.find(',')).substr(names.starts_with('!') ? 1 : 0);
    const std::string_view stem = name.substr(name.find_first_not_of('-'));
    const auto has_stem = [&](std::string_view word) { return word.find(stem) != std::string_view::npos; };
    if (!words_ || std::ranges::any_of(*words_, has_stem)) return false;
    passed_over_.push_back(name);
    return true;
  }

  /// The words as CLI11 needs them. It would take -global-isel for -g and more letters.
  std::vector<std::string> respelt(std::span<const char* const> words) const {
    const bool takes_llvm_options = takes_value("--mllvm");
    std::vector<std::string> result;
    bool has_ended = false, is_value = false;
    for (const char* given : words) {
      std::string word = has_ended || is_value ? given : with_two_dashes(given);
      has_ended |= !is_value && word == "--";
      if (takes_llvm_options && !has_ended && !is_value && find_llvm_option(word) != nullptr &&
          app_.get_option_no_throw(word.substr(0, word.find('='))) == nullptr)
        word.insert(0, "--mllvm=");
      is_value = !is_value && takes_value(word);
      result.push_back(std::move(word));
    }
    return result;
  }

  bool takes_value(const std::string& name) const {
    const CLI::Option* option = name.starts_with('-') ? app_.get_option_no_throw(name) : nullptr;
    return option != nullptr && option->get_expected_min() != 0;
  }

  void refuse_empty_values(std::span<const std::string> reversed) const {
    for (size_t index = reversed.size(); index-- > 0 && reversed[index] != "--";) {
      const std::string& word = reversed[index];
      if (!word.ends_with('=') || (index + 1 < reversed.size() && takes_value(reversed[index + 1]))) continue;
      if (const std::string name = word.substr(0, word.size() - 1); takes_value(name))
        fail_usage("{} has no value after its '='", with_one_dash(name, '\0'));
    }
  }

  void refuse_extras() const {
    for (const std::string& word : app_.remaining()) {
      if (word == "--") continue;
      if (!word.starts_with('-')) fail_usage("unexpected argument '{}'; there can be only one input", word);
      std::vector<std::string> names;
      for (const CLI::Option* option : app_.get_options()) {
        if (option->nonpositional()) names.push_back(with_one_dash(option->get_name(), '\0'));
      }
      for (const std::string_view other : passed_over_)
        names.push_back(with_one_dash(std::string(other), '\0'));
      const std::string name = with_one_dash(word.substr(0, word.find('=')), '\0');
      fail_usage("unknown option '{}'; the nearest known one is {}", name,
                 nearest(name, std::vector<std::string_view>(names.begin(), names.end())));
    }
  }

  CLI::App app_;
  std::optional<std::span<const char* const>> words_;
  std::vector<std::string_view> passed_over_;
};

}  // namespace lanewise::cli
