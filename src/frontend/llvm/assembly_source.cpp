#include "frontend/llvm/assembly_source.h"

#include <llvm/ADT/StringExtras.h>

#include "support/error.h"
#include "support/format.h"

namespace lanewise::frontend {
namespace {

using llvm::StringRef;

constexpr StringRef kBlanks = " \t";
constexpr StringRef kLineEnds = "\r\n";

bool is_name_letter(char letter) {
  return llvm::isAlnum(letter) || letter == '_' || letter == '.' || letter == '$';
}

/// A string, a character in quotes, or else one byte.
size_t token_size(StringRef text) {
  if (text[0] == '\'' && text.size() > 2 && text[2] == '\'') return 3;
  if (text[0] != '"') return 1;
  for (size_t i = 1; i < text.size() && !kLineEnds.contains(text[i]); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == '"') return i + 1;
  }
  fail("a string has no end");
}

/// Takes the next line off the text, and gives it without its comments. A block comment is a blank, even
/// where it spans lines.
std::string take_line(StringRef& text) {
  const auto skip_line = [&] { text = text.substr(text.find_first_of(kLineEnds)); };
  if (text.ltrim(kBlanks).starts_with("#")) skip_line();
  std::string line;
  while (!text.empty() && !kLineEnds.contains(text.front())) {
    if (text.starts_with(";") || text.starts_with("//")) {
      skip_line();
    } else if (text.consume_front("/*")) {
      if (!text.contains("*/")) fail("a comment has no end");
      text = text.split("*/").second;
      line += ' ';
    } else {
      const size_t size = token_size(text);
      line += text.take_front(size);
      text = text.drop_front(size);
    }
  }
  text = text.substr(1);
  return line;
}

}  // namespace

std::vector<std::string> source_lines(StringRef text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string written = take_line(text);
    if (const StringRef line = StringRef(written).trim(kBlanks); !line.empty()) lines.emplace_back(line);
  }
  return lines;
}

StringRef take_name(StringRef& text) {
  const StringRef name = text.take_while(is_name_letter);
  text = text.drop_front(name.size()).ltrim(kBlanks);
  return name;
}

StringRef take_label(StringRef& line) {
  StringRef rest = line;
  const StringRef name = take_name(rest);
  if (name.empty() || !rest.consume_front(":")) return {};
  line = rest.ltrim(kBlanks);
  return name;
}

std::vector<StringRef> split_arguments(StringRef text) {
  constexpr StringRef kOperators = "+-~/*.=|^&!<>";
  std::vector<StringRef> arguments;
  for (text = text.trim(kBlanks); !text.empty();) {
    size_t end = 0;
    for (int depth = 0; end < text.size() && (depth > 0 || text[end] != ',');) {
      if (depth == 0 && kBlanks.contains(text[end])) {
        const size_t next = text.find_first_not_of(kBlanks, end);
        if (!kOperators.contains(text[end - 1]) && !kOperators.contains(text[next])) break;
        end = next;
        continue;
      }
      depth += text[end] == '(' ? 1 : text[end] == ')' ? -1 : 0;
      end += token_size(text.drop_front(end));
    }
    arguments.push_back(text.take_front(end).rtrim(kBlanks));
    text = text.drop_front(end).ltrim(kBlanks);
    if (text.consume_front(",")) text = text.ltrim(kBlanks);
  }
  return arguments;
}

std::string replace_symbols(StringRef text, llvm::function_ref<std::optional<int64_t>(StringRef)> value_of) {
  std::string out;
  for (int brackets = 0; !text.empty();) {
    const StringRef name = text.take_while(is_name_letter);
    const StringRef token = name.empty() ? text.take_front(token_size(text)) : name;
    text = text.drop_front(token.size());
    brackets += token == "[" ? 1 : token == "]" ? -1 : 0;
    const bool is_keyword =
        text.starts_with("(") || text.starts_with("[") || (brackets == 0 && text.starts_with(":"));
    const std::optional<int64_t> value = name.empty() || is_keyword ? std::nullopt : value_of(name);
    if (!value) {
      out += token;
    } else {
      out += *value < 0 ? format_text("({})", *value) : std::to_string(*value);
    }
  }
  return out;
}

}  // namespace lanewise::frontend
