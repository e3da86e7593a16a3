#include "frontend/llvm/assembly_directives.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/TargetParser/TargetParser.h>

#include <algorithm>
#include <span>

#include "frontend/llvm/assembly_source.h"
#include "isa/expression.h"
#include "isa/statement.h"
#include "support/error.h"

namespace lanewise::frontend {
namespace {

using llvm::StringRef;
using Lines = std::span<const std::string>;
using Substitutions = std::vector<std::pair<std::string, std::string>>;

// Arbitrary bounds, which stop endless recursion and repetition.
constexpr unsigned kMaxDepth = 64;
constexpr uint64_t kMaxBytes = 16 << 20;

/// These give alignment, which only affects speed, or describe symbols and sources that are not written.
constexpr std::array<StringRef, 25> kIgnored{
    ".align",    ".balign",      ".balignl",       ".balignw",       ".p2align",
    ".p2alignl", ".p2alignw",    ".globl",         ".global",        ".local",
    ".weak",     ".hidden",      ".protected",     ".type",          ".size",
    ".ident",    ".file",        ".loc",           ".print",         ".warning",
    ".addrsig",  ".addrsig_sym", ".no_dead_strip", ".amdgcn_target", ".amdhsa_code_object_version"};

bool repeats(StringRef directive) {
  return directive == ".rept" || directive == ".rep" || directive == ".irp" || directive == ".irpc";
}

StringRef unquoted(StringRef text) {
  return text.size() > 1 && text.front() == '"' && text.back() == '"' ? text.drop_front().drop_back() : text;
}

/// Takes the lines up to the end of a macro or a repetition off the front.
Lines take_body(Lines& lines, bool is_macro) {
  unsigned depth = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    StringRef line = lines[i];
    const std::string name = take_name(line).lower();
    if (is_macro ? name == ".macro" : repeats(name)) ++depth;
    if ((is_macro ? name != ".endm" && name != ".endmacro" : name != ".endr") || depth-- != 0) continue;
    const Lines body = lines.first(i);
    lines = lines.subspan(i + 1);
    return body;
  }
  fail("{} is missing", is_macro ? ".endm" : ".endr");
}

AssemblyMacro::Parameter parameter_of(StringRef text) {
  AssemblyMacro::Parameter parameter{.name = take_name(text).str()};
  parameter.is_required = text.consume_front(":req");
  parameter.takes_rest = text.consume_front(":vararg");
  if (text.consume_front("=")) {
    parameter.preset = unquoted(text.ltrim());
  } else if (!text.empty() || parameter.name.empty()) {
    fail("a macro's parameter is malformed");
  }
  return parameter;
}

Substitutions bind_arguments(StringRef name, const AssemblyMacro& macro, StringRef text) {
  Substitutions bound;
  bound.reserve(macro.parameters.size());
  for (const AssemblyMacro::Parameter& parameter : macro.parameters)
    bound.emplace_back(parameter.name, parameter.preset);
  size_t position = 0;
  for (StringRef argument : split_arguments(text)) {
    StringRef value = argument;
    const StringRef keyword = take_name(value);
    if (!keyword.empty() && !value.starts_with("==") && value.consume_front("=")) {
      position = std::ranges::find(macro.parameters, keyword, &AssemblyMacro::Parameter::name) -
                 macro.parameters.begin();
      argument = value.ltrim();
    }
    if (position >= bound.size()) fail("the macro {} has no parameter for '{}'", name.str(), argument.str());
    if (macro.parameters[position].takes_rest) {
      bound[position].second.assign(argument.begin(), text.end());
      break;
    }
    if (!argument.empty()) bound[position].second = unquoted(argument);
    ++position;
  }
  for (size_t i = 0; i < bound.size(); ++i) {
    if (macro.parameters[i].is_required && bound[i].second.empty())
      fail("the macro {} needs a value for {}", name.str(), bound[i].first);
  }
  return bound;
}

class Expander {
 public:
  Expander(AssemblyDefinitions& definitions, Target target)
      : definitions_(definitions), target_(target), listing_(target) {}

  Listing run(StringRef text) && {
    expand(source_lines(text));
    // An instruction may name a symbol that is set after it.
    if (!definitions_.symbols.empty())
      listing_.rewrite_operands([&](StringRef operands) { return operands_with_values(operands); });
    listing_.finish();
    return std::move(listing_);
  }

 private:
  struct Condition {
    bool is_taken;
    bool was_taken;  ///< Or the whole conditional is skipped.
  };

  void spend(uint64_t bytes) {
    bytes_ += std::min(bytes, kMaxBytes) + 1;
    if (bytes_ > kMaxBytes) fail("it expands to more than {} bytes", kMaxBytes);
  }

  std::optional<int64_t> value_of(StringRef name) const {
    if (const auto found = definitions_.symbols.find(name); found != definitions_.symbols.end())
      return found->second;
    if (!name.consume_front(".amdgcn.gfx_generation_")) return std::nullopt;
    const llvm::AMDGPU::IsaVersion version = llvm::AMDGPU::getIsaVersion(target_.processor->name);
    return llvm::StringSwitch<std::optional<int64_t>>(name)
        .Case("number", version.Major)
        .Case("minor", version.Minor)
        .Case("stepping", version.Stepping)
        .Default(std::nullopt);
  }

  /// In an instruction, a register hides a symbol of its name.
  std::string operands_with_values(StringRef text) const {
    if (definitions_.symbols.empty() && !text.contains(".amdgcn.")) return text.str();
    return replace_symbols(text, [&](StringRef name) {
      return isa::at_register(isa::Scanner(name)) ? std::nullopt : value_of(name);
    });
  }

  /// Those of a list of expressions.
  std::vector<int64_t> values_of(StringRef text) const {
    const std::string numbers = replace_symbols(text, [&](StringRef name) { return value_of(name); });
    std::vector<int64_t> values;
    for (std::string_view rest = numbers;; rest.remove_prefix(1)) {
      const std::optional<int64_t> value = isa::take_expression(rest);
      if (!value || (!rest.empty() && rest[0] != ',')) fail("'{}' is not a constant expression", text.str());
      values.push_back(*value);
      if (rest.empty()) return values;
    }
  }

  int64_t evaluate(StringRef text) const {
    const std::vector<int64_t> values = values_of(text);
    if (values.size() != 1) fail("'{}' is more than one expression", text.str());
    return values[0];
  }

  bool holds(StringRef directive, StringRef text) const {
    const StringRef kind = directive.drop_front(StringRef(".if").size());
    if (kind == "b" || kind == "nb") return text.empty() == (kind == "b");
    if (kind == "def" || kind == "ndef" || kind == "notdef")
      return (value_of(text) || listing_.has_label(text)) == (kind == "def");
    if (kind == "c" || kind == "nc" || kind == "eqs" || kind == "nes") {
      const auto [left, right] = text.split(',');
      return (left.trim() == right.trim()) != kind.starts_with("n");
    }
    const int64_t value = evaluate(text);
    const auto result = llvm::StringSwitch<std::optional<bool>>(kind)
                            .Cases({"", "ne"}, value != 0)
                            .Case("eq", value == 0)
                            .Case("lt", value < 0)
                            .Case("le", value <= 0)
                            .Case("gt", value > 0)
                            .Case("ge", value >= 0)
                            .Default(std::nullopt);
    if (!result) fail("the directive {} is not supported", directive.str());
    return *result;
  }

  /// Gives false unless the directive is part of a conditional.
  bool step_conditional(StringRef directive, StringRef text, std::vector<Condition>& open) const {
    if (directive.starts_with(".if")) {
      const bool is_skipped = !open.empty() && !open.back().is_taken;
      const bool is_taken = !is_skipped && holds(directive, text);
      open.push_back({is_taken, is_taken || is_skipped});
      return true;
    }
    if (directive != ".else" && directive != ".elseif" && directive != ".endif") return false;
    if (open.empty()) fail("{} has no .if", directive.str());
    Condition& last = open.back();
    last.is_taken = !last.was_taken && (directive != ".elseif" || evaluate(text) != 0);
    last.was_taken |= last.is_taken;
    if (directive == ".endif") open.pop_back();
    return true;
  }

  /// Gives false if `.exitm` ends it early.
  bool expand(Lines lines) {
    if (++depth_ > kMaxDepth) fail("macros and repetitions nest more than {} deep", kMaxDepth);
    std::vector<Condition> open;
    bool goes_on = true;
    while (goes_on && !lines.empty()) {
      StringRef line = lines.front();
      lines = lines.subspan(1);
      spend(line.size());
      const bool is_skipped = !open.empty() && !open.back().is_taken;
      for (StringRef label; !is_skipped && !(label = take_label(line)).empty();) listing_.add_label(label);
      if (line.empty()) continue;
      const StringRef name = take_name(line);
      if (!step_conditional(name.lower(), line, open) && !is_skipped) goes_on = statement(name, line, lines);
    }
    if (goes_on && !open.empty()) fail(".endif is missing");
    --depth_;
    return goes_on;
  }

  /// `\()` is nothing, `\@` counts all calls of macros, and `\+` is `round`.
  std::vector<std::string> substituted(Lines body, const Substitutions& substitutions, uint64_t round) {
    std::string text;
    for (StringRef rest : body) {
      while (rest.contains('\\')) {
        const auto [before, after] = rest.split('\\');
        text += before;
        rest = after;
        const StringRef name = take_name(rest);
        const auto found = std::ranges::find(substitutions, name, &Substitutions::value_type::first);
        rest = after;
        if (found != substitutions.end()) {
          spend(found->second.size());
          text += found->second;
          rest = after.drop_front(name.size());
        } else if (rest.consume_front("@")) {
          text += std::to_string(definitions_.macro_calls);
        } else if (rest.consume_front("+")) {
          text += std::to_string(round);
        } else if (!rest.consume_front("()")) {
          text += '\\';
        }
      }
      (text += rest) += '\n';
    }
    spend(text.size());
    return source_lines(text);
  }

  /// `.exitm` leaves a repetition, and not the macro around it.
  void repeat(StringRef directive, StringRef text, Lines body) {
    if (!directive.starts_with(".irp")) {
      const int64_t count = evaluate(text);
      if (count < 0) fail("{} has a negative count", directive.str());
      for (int64_t round = 0; round < count && expand(substituted(body, {}, round));) ++round;
      return;
    }
    const std::string name = take_name(text).str();
    if (name.empty() || !text.consume_front(",")) fail("{} needs a name and a comma", directive.str());
    std::vector<StringRef> values;
    if (directive == ".irp") {
      values = split_arguments(text);
    } else {
      for (const char& letter : unquoted(text.trim())) values.emplace_back(&letter, 1);
    }
    for (size_t round = 0; round < values.size(); ++round) {
      if (!expand(substituted(body, {{name, unquoted(values[round]).str()}}, round))) return;
    }
  }

  void define_macro(StringRef text, Lines body) {
    const StringRef name = take_name(text);
    if (name.empty()) fail(".macro needs a name");
    text.consume_front(",");
    AssemblyMacro macro{.body = {body.begin(), body.end()}};
    for (const StringRef parameter : split_arguments(text))
      macro.parameters.push_back(parameter_of(parameter));
    definitions_.macros[name] = std::move(macro);
  }

  void call(StringRef name, AssemblyMacro& macro, StringRef text) {
    const std::vector<std::string> lines =
        substituted(macro.body, bind_arguments(name, macro, text), macro.calls++);
    ++definitions_.macro_calls;
    expand(lines);
  }

  void assign(StringRef name, StringRef expression) {
    const int64_t value = evaluate(expression);
    definitions_.symbols[name] = value;
  }

  void add_data(int64_t value, int64_t bytes) {
    if (!is_in_text_) fail("data outside .text is not supported");
    spend(bytes);
    listing_.add_bytes(value, bytes);
  }

  /// Gives false unless the directive makes data.
  bool make_data(StringRef directive, StringRef text) {
    if (directive == ".fill") {
      const std::vector<int64_t> values = values_of(text);
      const int64_t bytes = values.size() > 1 ? std::clamp<int64_t>(values[1], 0, 8) : 1;
      // Only four bytes of the pattern count.
      for (int64_t i = 0; i < values[0]; ++i) add_data(values.size() > 2 ? values[2] & UINT32_MAX : 0, bytes);
      return true;
    }
    const unsigned bytes = llvm::StringSwitch<unsigned>(directive)
                               .Case(".byte", 1)
                               .Cases({".short", ".2byte", ".value"}, 2)
                               .Cases({".long", ".int", ".4byte"}, 4)
                               .Cases({".quad", ".8byte"}, 8)
                               .Default(0);
    if (bytes == 0) return false;
    for (const int64_t value : values_of(text)) {
      if (!llvm::isIntN(8 * bytes, value) && !llvm::isUIntN(8 * bytes, value))
        fail("{} does not fit {}", value, directive.str());
      add_data(value, bytes);
    }
    return true;
  }

  /// Gives false unless the directive chooses a section. One that gets no contents is harmless.
  bool choose_section(StringRef directive, StringRef text) {
    if (directive == ".pushsection") sections_.push_back(is_in_text_);
    if (directive == ".popsection" && !sections_.empty()) {
      is_in_text_ = sections_.back();
      sections_.pop_back();
    } else if (directive == ".section" || directive == ".pushsection") {
      is_in_text_ = take_name(text) == ".text";
    } else if (directive == ".text" || directive == ".data" || directive == ".rodata" ||
               directive == ".bss") {
      is_in_text_ = directive == ".text";
    } else {
      return false;
    }
    return true;
  }

  void run_directive(const std::string& directive, StringRef text, Lines& lines) {
    if (directive == ".set" || directive == ".equ" || directive == ".equiv") {
      const StringRef name = take_name(text);
      if (name.empty() || !text.consume_front(",")) fail("{} needs a name and a comma", directive);
      if (directive == ".equiv" && value_of(name)) fail("{} is defined already", name.str());
      assign(name, text);
    } else if (repeats(directive)) {
      repeat(directive, text, take_body(lines, false));
    } else if (directive == ".macro") {
      define_macro(text, take_body(lines, true));
    } else if (directive == ".purgem") {
      definitions_.macros.erase(text);
    } else if (directive == ".error" || directive == ".err" || directive == ".abort") {
      fail("{} {}", directive, text.str());
    } else if (!make_data(directive, text) && !choose_section(directive, text) &&
               !llvm::is_contained(kIgnored, directive) && !directive.starts_with(".cfi_")) {
      fail("the directive {} is not supported", directive);
    }
  }

  /// Gives false for `.exitm`. A directive with a body takes that off `lines`.
  bool statement(StringRef name, StringRef text, Lines& lines) {
    if (!name.empty() && !text.starts_with("==") && text.consume_front("=")) {
      assign(name, text);
    } else if (const auto macro = definitions_.macros.find(name); macro != definitions_.macros.end()) {
      call(name, macro->second, text);
    } else if (name.equals_insensitive(".exitm") && depth_ > 1) {
      return false;
    } else if (name.starts_with(".")) {
      run_directive(name.lower(), text, lines);
    } else {
      if (!is_in_text_) fail("code outside .text is not supported");
      listing_.add_instruction(name.lower(), operands_with_values(text));
    }
    return true;
  }

  AssemblyDefinitions& definitions_;
  Target target_;
  Listing listing_;
  unsigned depth_ = 0;
  uint64_t bytes_ = 0;
  bool is_in_text_ = true;
  std::vector<uint8_t> sections_;  // What `is_in_text_` was at each open .pushsection.
};

}  // namespace

Listing expand_directives(StringRef text, AssemblyDefinitions& definitions, Target target) {
  return Expander(definitions, target).run(text);
}

AssemblyDefinitions read_module_assembly(StringRef text, Target target) {
  AssemblyDefinitions definitions;
  if (!expand_directives(text, definitions, target).empty())
    fail("code and data outside functions are not supported");
  return definitions;
}

}  // namespace lanewise::frontend
