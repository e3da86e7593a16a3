// Parses lld's command line, with which clang asks for a HIP program's bitcode to become a code object.
// target/settings/tool_options.def says what each option does here.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iomanip>
#include <iterator>
#include <sstream>
#include <utility>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/join.h"
#include "options/llvm_options.h"

namespace lanewise::cli {
namespace {

using Words = std::vector<std::string>;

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

class LinkerLine {
 public:
  explicit LinkerLine(std::span<const char* const> words) {
    for (const char* word : words) expand(word, 0);
    std::vector<Option> options;
    while (next_ < words_.size()) options.push_back(take_option());
    for (const Option& option : options)
      if (option.name == "L=" || option.name == "library-path=") folders_.push_back(option.value);
    for (const Option& option : options) option.name.empty() ? add_input(option.value) : apply(option);
  }

  Command command() {
    if (inputs_.empty()) fail_usage("no input");
    own_.push_back(inputs_[0]);
    const char* more = std::getenv("LANEWISE_HIP_OPTIONS");
    std::ranges::move(split_words(more ? more : ""), std::back_inserter(own_));
    std::vector<const char*> pointers(own_.size());
    std::ranges::transform(own_, pointers.begin(), &std::string::c_str);
    Command command = parse_command_line(pointers);
    if (auto* compile = std::get_if<CompileCommand>(&command)) {
      compile->options.infer_hidden_arguments = true;
      compile->fatal_warnings = fatal_warnings_;
      compile->input.other_files = std::move(files_);
      if (needs_join_ || inputs_.size() > 1) compile->input.linker_words = std::move(for_join_);
    }
    return command;
  }

 private:
  /// Expands response files: @FILE stands for the words in FILE.
  void expand(const std::string& word, unsigned depth) {
    constexpr unsigned kMaxDepth = 8;  // Arbitrary; it stops a response file that names itself.
    if (!word.starts_with('@')) return words_.push_back(word);
    if (depth == kMaxDepth) fail_usage("{}: response files are nested too deeply", word);
    for (const std::string& inner : split_words(read_file(files_.emplace_back(word.substr(1)))))
      expand(inner, depth + 1);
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
      own_.insert(own_.end(), {"-o", value});
    } else if (name == "l=" || name == "library=") {
      add_input(find_library(value));
    } else if (name == "mllvm=" || (name == "plugin-opt=" && value.starts_with('-'))) {
      add_llvm_option(value);
    } else if (name == "plugin-opt=" || name == "z=") {
      if (honours(name + value.substr(0, value.find('=')), option)) add_keyword(value);
    } else if (name == "lto-emit-asm") {
      add_keyword("emit-asm");
    } else if (name.starts_with("lto-CGO")) {
      own_.push_back(name.substr(name.find('O')).insert(0, "-"));
    } else if (name.ends_with("fatal-warnings")) {
      fatal_warnings_ = !name.starts_with("no-");
    } else {
      for_join_.push_back((name.size() <= 2 ? "-" : "--") + name.substr(0, name.find('=')));
      if (name.ends_with('=')) for_join_.push_back(value);
    }
  }

  /// What follows -z or -plugin-opt.
  void add_keyword(const std::string& keyword) {
    if (keyword == "emit-asm") return own_.push_back("-filetype=asm");
    if (keyword.starts_with("mcpu=")) own_.push_back('-' + keyword);
    for_join_.push_back(keyword == "muldefs" ? "--allow-multiple-definition" : "--plugin-opt=" + keyword);
  }

  /// A harmless option is not passed on to ld.lld, which does not know those of other releases of LLVM.
  void add_llvm_option(const std::string& word) {
    // The value of the option before it, as in -mllvm -inline-threshold -mllvm 500.
    if (std::exchange(may_take_value_, false) && !word.starts_with('-')) return;
    const std::optional<std::string> own = options::translate_llvm_option(word);
    may_take_value_ = !own && word.find('=') == std::string::npos;
    if (!own) return;
    own_.push_back(*own);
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
    // Standard input can be read only once.
    if (path != "-") {
      const std::string file = read_file(path);
      std::ranges::move(check_joinable(path, file), std::back_inserter(files_));
      // clang makes an empty file for a unit that has no device code.
      needs_join_ |= file.empty() || is_archive(file);
    }
    inputs_.push_back(path);
    files_.push_back(path);
    for_join_.push_back(path);
  }

  Words words_;
  size_t next_ = 0;
  std::vector<std::filesystem::path> folders_;
  Paths inputs_;
  Paths files_;                      // All that is read.
  Words own_{"--check-allocation"};  // The equivalent command line of lanewise.
  Words for_join_;                   // The command line for ld.lld, if it has to link the inputs first.
  bool needs_join_ = false;
  bool fatal_warnings_ = false;
  bool may_take_value_ = false;
};

}  // namespace

Command parse_linker_words(std::span<const char* const> words) { return LinkerLine(words).command(); }

}  // namespace lanewise::cli
