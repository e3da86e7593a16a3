#include "frontend/llvm/assembly_template.h"

#include <llvm/ADT/StringRef.h>

#include "support/error.h"

namespace lanewise::frontend {
namespace {

using llvm::StringRef;

/// The modifiers are those of LLVM's AsmPrinter. Its AMDGPU printer adds only `r`, which changes nothing.
std::optional<std::string> spell(const TemplateOperand& operand, StringRef modifier) {
  const bool is_plain = modifier.empty() || modifier == "r" || modifier == "c" || modifier == "l";
  if (!operand.number) return is_plain ? std::optional(operand.text) : std::nullopt;
  const auto bits = static_cast<uint64_t>(*operand.number);
  if (modifier == "n") return std::to_string(static_cast<int64_t>(-bits));
  if (modifier == "s") return std::to_string((32 - bits) & 31);
  return is_plain || modifier == "a" ? std::optional(std::to_string(*operand.number)) : std::nullopt;
}

/// Reads what follows a dollar sign.
std::string read_placeholder(StringRef& text, std::span<const TemplateOperand> operands, unsigned unique_id) {
  if (text.consume_front("$")) return "$";
  if (text.consume_front("{:uid}")) return std::to_string(unique_id);
  if (text.consume_front("{:comment}")) return ";";
  if (text.consume_front("{:private}")) return ".L";
  const std::string_view written = text.substr(0, text.find_first_of(" ,\n"));
  const bool braced = text.consume_front("{");
  size_t index = 0;
  const bool has_index = !text.consumeInteger(10, index) && index < operands.size();
  StringRef modifier;
  if (braced && text.consume_front(":")) {
    modifier = text.take_front();
    text = text.substr(1);
  }
  if (!has_index || (braced && !text.consume_front("}"))) fail("'${}' names no operand", written);
  const std::optional<std::string> spelling = spell(operands[index], modifier);
  if (!spelling) fail("the modifier of '${}' does not suit the operand", written);
  return *spelling;
}

}  // namespace

std::string fill_template(std::string_view text, std::span<const TemplateOperand> operands,
                          unsigned unique_id) {
  std::string out;
  bool is_other_dialect = false;
  for (StringRef rest = text; !rest.empty();) {
    const StringRef plain = rest.split('$').first;
    if (!is_other_dialect) out += plain;
    rest = rest.drop_front(plain.size());
    if (!rest.consume_front("$")) break;
    if (rest.consume_front("(") || rest.consume_front(")")) {
      is_other_dialect = false;
    } else if (rest.consume_front("|")) {
      is_other_dialect = true;
    } else if (const std::string filled = read_placeholder(rest, operands, unique_id); !is_other_dialect) {
      out += filled;
    }
  }
  return out;
}

}  // namespace lanewise::frontend
