// target/settings/tool_options.def says what each of lld's options does here.

#include "cli/linker_words.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iomanip>
#include <iterator>
#include <sstream>
#include <utility>

#include "cli/join.h"
#include "options/llvm_options.h"

namespace lanewise::cli {
namespace {

/// --lanewise-NAME is lanewise's option --NAME. lld knows no such option, so a build that gives one cannot
/// miss lanewise in silence.
constexpr std::string_view kOwnPrefix = "--lanewise-";

const SettingRow* row_named(std::string_view name) { return find_setting(SettingKind::lld_option, name); }

/// Splits at white space, but for what is in double quotes.
Words split_words(const std::string& text) {
  std::istringstream stream(text);
  Words words;
  for (std::string word; stream >> std::quoted(word);) words.push_back(word);
  return words;
}

/// An option, or an input file if `name` is empty.
struct Option {
  std::string name;  ///< As its row spells it.
  std::string value;
  std::string written;
};

/// `LANEWISE_HIP` has the values of `LANEWISE_TRITON` that choose what a refusal does.
bool environment_is_strict() {
  const char* variable = std::getenv("LANEWISE_HIP");
  const std::string_view mode = variable != nullptr ? variable : "";
  if (!mode.empty() && mode != "on" && mode != "strict")
    fail_usage("LANEWISE_HIP: '{}' is not one of on, strict", mode);
  return mode == "strict";
}

class LineReader {
 public:
  LinkerLine read(const Words& words) && {
    line_.is_strict = environment_is_strict();
    line_.translated = {"--check-allocation"};
    for (const std::string& word : words) expand(word, 0);
    std::vector<Option> options;
    while (next_ < words_.size()) {
      const size_t first = next_;
      const Option& option = options.emplace_back(take_option());
      if (option.name != "flavor=")
        line_.for_lld.insert(line_.for_lld.end(), words_.begin() + first, words_.begin() + next_);
      if (option.name == "L=" || option.name == "library-path=") folders_.push_back(option.value);
    }
    for (const Option& option : options) {
      try {
        option.name.empty() ? add_input(option.value) : apply(option);
      } catch (const UsageError& refusal) {
        line_.refusals.emplace_back(refusal.what());
      } catch (const Error&) {
        // What looks like a missing file may be the value of an unknown option before it.
        if (line_.refusals.empty()) throw;
      }
    }
    if (line_.inputs.empty()) fail_usage("{}", line_.refusals.empty() ? "no input" : line_.refusals[0]);
    line_.translated.push_back(line_.inputs[0]);
    if (needs_join_ || line_.inputs.size() > 1) line_.for_join = std::move(for_join_);
    const char* more = std::getenv("LANEWISE_HIP_OPTIONS");
    std::ranges::move(split_words(more ? more : ""), std::back_inserter(line_.own));
    return std::move(line_);
  }

 private:
  /// Expands response files, where @FILE stands for the words in FILE, and takes lanewise's own options out.
  void expand(const std::string& word, unsigned depth) {
    constexpr unsigned kMaxDepth = 8;  // Arbitrary; it stops a response file that names itself.
    if (word.starts_with(kOwnPrefix)) return add_own(word.substr(kOwnPrefix.size()));
    if (!word.starts_with('@')) return words_.push_back(word);
    if (depth == kMaxDepth) fail_usage("{}: response files are nested too deeply", word);
    for (const std::string& inner : split_words(read_file(line_.files.emplace_back(word.substr(1)))))
      expand(inner, depth + 1);
  }

  void add_own(const std::string& option) {
    if (option == "strict") {
      line_.is_strict = true;
    } else {
      line_.own.push_back("--" + option);
    }
  }

  /// A long option has one dash or two, and its value after = or in the next word. The value of a one-letter
  /// option may also be joined to it.
  Option take_option() {
    const std::string& word = words_[next_++];
    if (!word.starts_with('-') || word == "-") return {.value = word};
    const std::string text = word.substr(word.starts_with("--") ? 2 : 1);
    const size_t equals = text.find('=');
    const std::string name = text.substr(0, equals), letter = text.substr(0, 1) + '=';
    if (equals == std::string::npos && row_named(name)) return {name, "", word};
    if (row_named(name + '=')) {
      if (equals != std::string::npos) return {name + '=', text.substr(equals + 1), word};
      if (next_ == words_.size()) fail_usage("{} needs a value", word);
      const std::string& value = words_[next_++];
      return {name + '=', value, word + ' ' + value};
    }
    if (!word.starts_with("--") && row_named(letter)) return {letter, text.substr(1), word};
    return {text.empty() ? word : text, "", word};
  }

  static bool honours(std::string_view name, const Option& option) {
    return options::is_honoured(row_named(name), SettingKind::lld_option, option.written);
  }

  void apply(const Option& option) {
    const auto& [name, value, written] = option;
    if (!honours(name, option) || name == "L=" || name == "library-path=") return;
    if (name == "flavor=" || name == "m=") {
      if (value != "gnu" && value != "elf64_amdgpu")
        fail_usage("as lld, lanewise only links for AMD GPUs, not for {}", value);
    } else if (name == "o=" || name == "output=") {
      line_.translated.insert(line_.translated.end(), {"-o", line_.output = value});
    } else if (name == "l=" || name == "library=") {
      add_input(find_library(value));
    } else if (name == "mllvm=" || (name == "plugin-opt=" && value.starts_with('-'))) {
      add_llvm_option(value);
    } else if (name == "plugin-opt=" || name == "z=") {
      if (honours(name + value.substr(0, value.find('=')), option)) add_keyword(value);
    } else if (name == "lto-emit-asm") {
      add_keyword("emit-asm");
    } else if (name == "save-temps") {
      add_keyword(name);
    } else if (name.starts_with("lto-CGO")) {
      line_.translated.push_back(name.substr(name.find('O')).insert(0, "-"));
    } else if (name.ends_with("fatal-warnings")) {
      line_.fatal_warnings = !name.starts_with("no-");
    } else {
      for_join_.push_back((name.size() <= 2 ? "-" : "--") + name.substr(0, name.find('=')));
      if (name.ends_with('=')) for_join_.push_back(value);
    }
  }

  /// What follows -z or -plugin-opt.
  void add_keyword(const std::string& keyword) {
    if (keyword == "emit-asm") return line_.translated.push_back("-filetype=asm");
    if (keyword == "save-temps") {
      line_.saves_temporaries = true;
      return;
    }
    if (keyword.starts_with("mcpu=")) line_.translated.push_back('-' + keyword);
    for_join_.push_back(keyword == "muldefs" ? "--allow-multiple-definition" : "--plugin-opt=" + keyword);
  }

  /// A harmless option is not passed on to ld.lld, which does not know those of other releases of LLVM.
  void add_llvm_option(const std::string& word) {
    // The value of the option before it, as in -mllvm -inline-threshold -mllvm 500.
    if (std::exchange(may_take_value_, false) && !word.starts_with('-')) return;
    const std::optional<std::string> own = options::translate_llvm_option(word);
    may_take_value_ = !own && word.find('=') == std::string::npos;
    if (!own) return;
    line_.translated.push_back(*own);
    if (own->starts_with("-mattr=") || own->starts_with("-mcpu="))
      for_join_.push_back("--plugin-opt=" + word);
  }

  std::string find_library(const std::string& name) const {
    const std::string file = name.starts_with(':') ? name.substr(1) : "lib" + name + ".a";
    for (const std::filesystem::path& folder : folders_) {
      if (std::error_code ignored; std::filesystem::exists(folder / file, ignored)) return folder / file;
    }
    fail("-l{}: no folder given by -L has {}", name, file);
  }

  void add_input(const std::string& path) {
    line_.inputs.push_back(path);
    line_.files.push_back(path);
    for_join_.push_back(path);
    // Standard input can be read only once.
    if (path == "-") return;
    const std::string file = read_file(path);
    check_joinable(path, file, line_.files);
    // clang makes an empty file for a unit that has no device code.
    needs_join_ |= file.empty() || is_archive(file);
  }

  LinkerLine line_;
  Words words_;
  size_t next_ = 0;
  std::vector<std::filesystem::path> folders_;
  Words for_join_;
  bool needs_join_ = false;
  bool may_take_value_ = false;
};

}  // namespace

LinkerLine read_linker_line(const Words& words) { return LineReader().read(words); }

}  // namespace lanewise::cli
