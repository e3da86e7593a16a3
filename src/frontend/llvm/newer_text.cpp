#include "frontend/llvm/newer_text.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <cstring>

#include "frontend/llvm/newer_intrinsics.h"
#include "frontend/llvm/text_tokens.h"
#include "support/format.h"

namespace lanewise::frontend {
namespace {

using llvm::APFloat;
using llvm::StringRef;
using std::string_view;

bool is_one_of(StringRef token, std::initializer_list<StringRef> words) {
  return llvm::is_contained(words, token);
}
bool is_comma(StringRef token) { return token == ","; }

bool ends_atomic_operands(StringRef token) {
  return is_one_of(token,
                   {",", "syncscope", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"});
}

bool is_byte_type(StringRef token) {
  return token.consume_front("b") && !token.empty() && llvm::all_of(token, llvm::isDigit);
}

const llvm::fltSemantics* float_type(StringRef token) {
  return llvm::StringSwitch<const llvm::fltSemantics*>(token)
      .Case("half", &APFloat::IEEEhalf())
      .Case("bfloat", &APFloat::BFloat())
      .Case("float", &APFloat::IEEEsingle())
      .Case("double", &APFloat::IEEEdouble())
      .Case("fp128", &APFloat::IEEEquad())
      .Case("x86_fp80", &APFloat::x87DoubleExtended())
      .Default(nullptr);
}

/// LLVM 23 has `f0x` before the bits, C's hexadecimal floats, and signed names for infinities and NaNs. It
/// also rounds a decimal to the type, where LLVM 22 takes only one that is exact.
std::optional<APFloat> read_float(StringRef literal, const llvm::fltSemantics& type) {
  if (literal.consume_front("f0x")) {
    const unsigned width = APFloat::getSizeInBits(type);
    llvm::APInt bits;
    if (4 * literal.size() != width || literal.getAsInteger(16, bits)) return std::nullopt;
    return APFloat(type, bits.zextOrTrunc(width));
  }
  const bool is_negative = literal.consume_front("-");
  if (!is_negative) literal.consume_front("+");
  APFloat value(type);
  llvm::Expected<APFloat::opStatus> status =
      value.convertFromString(literal == "qnan" ? "nan" : literal, APFloat::rmNearestTiesToEven);
  if (llvm::errorToBool(status.takeError()) || (*status & APFloat::opOverflow) != 0) return std::nullopt;
  if (is_negative) value.changeSign();
  return value;
}

/// By its bits, as LLVM 22 spells them. It spells a `float` as the `double` of that value.
std::string float_text(const APFloat& value) {
  const llvm::fltSemantics* type = &value.getSemantics();
  const llvm::APInt bits = value.bitcastToAPInt();
  const uint64_t low = bits.getRawData()[0];
  if (type == &APFloat::IEEEhalf()) return format_text("0xH{:04X}", low);
  if (type == &APFloat::BFloat()) return format_text("0xR{:04X}", low);
  if (type == &APFloat::IEEEquad()) return format_text("0xL{:016X}{:016X}", low, bits.getRawData()[1]);
  if (type == &APFloat::x87DoubleExtended())
    return format_text("0xK{:04X}{:016X}", bits.getRawData()[1], low);
  if (type == &APFloat::IEEEdouble()) return format_text("0x{:016X}", low);
  // A conversion would quiet a signalling NaN.
  if (value.isNaN())
    return format_text("0x{:016X}", low >> 31 << 63 | 0x7ffULL << 52 | (low & 0x7fffff) << 29);
  return format_text("0x{:016X}", std::bit_cast<uint64_t>(value.convertToDouble()));
}

/// "OUTPUT" or "OUTPUT|INPUT" of `denormal_fpenv`, as `denormal-fp-math` has it. Empty if it is malformed.
std::string read_denormal_mode(TextTokens& tokens) {
  const auto read_kind = [&] {
    return llvm::StringSwitch<string_view>(tokens.next())
        .Case("ieee", "ieee")
        .Case("preservesign", "preserve-sign")
        .Case("positivezero", "positive-zero")
        .Case("dynamic", "dynamic")
        .Default("");
  };
  const string_view output = read_kind();
  const string_view input = tokens.accept("|") ? read_kind() : output;
  return output.empty() || input.empty() ? "" : format_text("{},{}", output, input);
}

bool is_known_debug_node(StringRef name) {
  return llvm::StringSwitch<bool>(name.drop_front())
#define HANDLE_SPECIALIZED_MDNODE_LEAF(CLASS) .Case(#CLASS, true)
#include <llvm/IR/Metadata.def>
      .Default(name == "!DIArgList");
}

/// The scalar type, or that of the elements, of the type that is next.
StringRef next_element_type(TextTokens tokens) {
  if (tokens.accept("<")) {
    tokens.next();
    tokens.accept("x");
  }
  return tokens.next();
}

/// One walk over the tokens. A handler reads ahead on a copy of them, so that the walk also visits operands.
class Respeller {
 public:
  Respeller(StringRef text, const std::set<DebugField>& dropped_fields)
      : text_(text), dropped_fields_(dropped_fields), tokens_(text) {}

  std::vector<NewerText::Edit> run() {
    for (StringRef token = tokens_.next(); !token.empty(); token = tokens_.next()) {
      if (token.starts_with("!DI")) {
        debug_node(token);
      } else if (token.starts_with("@")) {
        symbol(token);
      } else if (token == "(" || token == ")") {
        if (!nodes_.empty() && token == "(") nodes_.emplace_back();
        if (!nodes_.empty() && token == ")") nodes_.pop_back();
      } else if (token.end() != text_.end() && *token.end() == ':') {
        label(token);
      } else if (llvm::isDigit(token[0]) || token[0] == '+' || token[0] == '-' || token.starts_with("f0x")) {
        number(token);
      } else if (llvm::isAlpha(token[0])) {
        word(token);
      }
    }
    // The parser declares only the intrinsics that it knows.
    for (const StringRef name : called_) {
      if (!declared_.contains(name))
        replace(text_.drop_front(text_.size()), format_text("\ndeclare void @{}()", string_view(name)));
    }
    std::ranges::stable_sort(edits_, {}, [](const NewerText::Edit& edit) { return edit.old.begin(); });
    return std::move(edits_);
  }

 private:
  void replace(StringRef old, std::string replacement) { edits_.push_back({old, std::move(replacement)}); }

  void word(StringRef token) {
    if (const llvm::fltSemantics* type = float_type(token)) {
      float_type_ = type;
    } else if (is_byte_type(token)) {
      // Nothing here tracks poison by the bit, or provenance through memory, so a byte is an integer.
      replace(token.take_front(), "i");
    } else if (token == "declare") {
      is_declaring_ = true;
    } else if (token == "denormal_fpenv") {
      denormal_modes(token);
    } else if (is_one_of(token,
                         {"flatten", "nofreeobj", "noipa", "nooutline", "prefalign", "dead_on_return"})) {
      // Hints and promises. As a string, each is an attribute that nothing reads, and its group is not empty.
      replace(tokens_.with_arguments(token), token == "prefalign" ? "" : '"' + token.str() + '"');
    } else if (is_one_of(token, {"sitofp", "uitofp", "addrspacecast"})) {
      drop_cast_flags();
    } else if (token == "bitcast") {
      byte_cast(token);
    } else if (token == "bitinsert" || token == "bitextract") {
      bit_access(token);
    } else if (is_one_of(token, {"atomicrmw", "load", "store"})) {
      atomic(token);
    } else if (token == "module" && tokens_.peek() == "asm") {
      module_assembly();
    } else if ((token.starts_with("DIFlag") && llvm::DINode::getFlag(token) == llvm::DINode::FlagZero) ||
               (token.starts_with("DISPFlag") && llvm::DISubprogram::getFlag(token) == 0)) {
      replace(token, "0");
    }
  }

  /// A float has the type that was named last.
  void number(StringRef token) {
    const bool is_nan = token.drop_front() == "nan" || token.drop_front() == "snan";
    if (is_nan) token = tokens_.with_arguments(token);
    const bool is_float = is_nan || token.contains('.') || token.starts_with("f0x") ||
                          token.drop_front() == "inf" || token.drop_front() == "qnan";
    if (!is_float || float_type_ == nullptr) return;
    if (const std::optional<APFloat> value = read_float(token, *float_type_))
      replace(token, float_text(*value));
  }

  /// Of a block, a kind of memory or a field.
  void label(StringRef token) {
    TextTokens ahead = tokens_;
    ahead.next();
    if (token == "target_mem" && is_one_of(ahead.peek(), {"none", "read", "write", "readwrite"}))
      return replace(token, format_text("target_mem0: {}, target_mem1", string_view(ahead.peek())));
    if (nodes_.empty() || !dropped_fields_.contains({nodes_.back().str(), token.str()})) return;
    const StringRef value = ahead.take_until(is_comma);
    tokens_ = ahead;
    if (tokens_.peek() == ",") return replace(spanning(token, tokens_.next()), "");
    // It is the last, so the comma after the last field that stays goes too.
    StringRef dropped = spanning(token, value);
    const auto before = [&] { return text_.take_front(dropped.begin() - text_.begin()).rtrim(); };
    while (!edits_.empty() && edits_.back().replacement.empty() &&
           edits_.back().old.end() == before().end()) {
      dropped = spanning(edits_.back().old, dropped);
      edits_.pop_back();
    }
    replace(before().ends_with(",") ? spanning(before().take_back(), dropped) : dropped, "");
  }

  void symbol(StringRef token) {
    const StringRef name = token.drop_front();
    if (is_newer_intrinsic(name)) (is_declaring_ ? declared_ : called_).insert(name);
    is_declaring_ = false;
  }

  void debug_node(StringRef token) {
    if (tokens_.peek() != "(") return;
    if (!is_known_debug_node(token)) return replace(tokens_.with_arguments(token), "!{}");
    if (token == "!DIExpression") return debug_expression(token);
    tokens_.next();
    nodes_.push_back(token);
  }

  /// One with an unknown operation becomes one that describes no place.
  void debug_expression(StringRef token) {
    const StringRef whole = tokens_.with_arguments(token);
    TextTokens inside(whole);
    for (StringRef part = inside.next(); !part.empty(); part = inside.next()) {
      if (part.starts_with("DIOp") ||
          (part.starts_with("DW_OP_") && llvm::dwarf::getOperationEncoding(part) == 0))
        return replace(whole, "!DIExpression(DW_OP_push_object_address)");
    }
  }

  /// `denormal_fpenv(MODE, float: MODE)`, where either part may be missing.
  void denormal_modes(StringRef token) {
    TextTokens ahead = tokens_;
    if (!ahead.accept("(")) return;
    std::string attributes;
    do {
      const bool is_single = ahead.accept("float") && ahead.accept(":");
      const std::string mode = read_denormal_mode(ahead);
      if (mode.empty()) return;
      attributes += format_text(R"( "denormal-fp-math{}"="{}")", is_single ? "-f32" : "", mode);
    } while (ahead.accept(","));
    if (ahead.peek() != ")") return;
    replace(spanning(token, ahead.next()), attributes);
    tokens_ = ahead;
  }

  /// They only permit.
  void drop_cast_flags() {
    while (is_one_of(tokens_.peek(), {"nneg", "nonnull", "fast", "nnan", "ninf", "nsz", "arcp", "contract",
                                      "afn", "reassoc"})) {
      if (const StringRef flag = tokens_.next(); flag != "nneg") replace(flag, "");
    }
  }

  /// Bytes may be cast to and from pointers, and integers may not.
  void byte_cast(StringRef token) {
    TextTokens ahead = tokens_;
    ahead.accept("(");
    const StringRef from = next_element_type(ahead);
    if (from != "ptr" && !is_byte_type(from)) return;
    if (!may_read_ahead(token)) return;
    read_to_ = ahead.take_until([](StringRef next) { return next == "to"; }).end();
    if (!ahead.accept("to")) return;
    const StringRef to = next_element_type(ahead);
    if (from == "ptr" && is_byte_type(to)) replace(token, "ptrtoint");
    if (from != "ptr" && to == "ptr") replace(token, "inttoptr");
  }

  /// Malformed text could otherwise make each of many tokens start a search to the end.
  bool may_read_ahead(StringRef token) const { return token.begin() >= read_to_; }

  /// The type that is next, with integers for bytes. It is a scalar or a vector.
  static std::string next_type(TextTokens tokens) {
    std::string type;
    const auto take = [&] {
      const StringRef token = tokens.with_arguments(tokens.next());
      type += (is_byte_type(token) ? "i" + token.drop_front().str() : token.str()) + ' ';
    };
    const bool is_vector = tokens.peek() == "<";
    for (int i = 0; i < (is_vector ? 4 : 1); ++i) take();
    if (tokens.peek() == "addrspace") take();
    if (is_vector) take();
    return type;
  }

  void start_call(StringRef old, const std::string& type, StringRef callee) {
    replace(old, format_text("call {} @{}(", type, string_view(callee)));
    called_.insert(callee);
  }

  /// `bitinsert BYTES, VALUE, OFFSET` and `bitextract TYPE, BYTES, OFFSET`.
  void bit_access(StringRef token) {
    if (!may_read_ahead(token)) return;
    TextTokens ahead = tokens_;
    const std::string type = next_type(ahead);
    ahead.take_until(is_comma);
    const StringRef comma = ahead.next();
    const TextTokens second = ahead;
    read_to_ = ahead.take_until(is_comma).end();
    if (comma != "," || !ahead.accept(",") || !ahead.accept("i32")) return;
    replace(ahead.next().take_back(0), ")");
    if (token == "bitinsert") return start_call(token, type, kBitInsert);
    start_call(spanning(token, comma), type, kBitExtract);
    tokens_ = second;
  }

  /// One that is `elementwise`, or whose operation is new.
  void atomic(StringRef token) {
    TextTokens ahead = tokens_;
    StringRef head = token;
    bool is_new = false;
    std::string attributes;
    while (is_one_of(ahead.peek(), {"atomic", "volatile", "elementwise"})) {
      is_new |= ahead.peek() == "elementwise";
      attributes += format_text(R"( "{}")", string_view(ahead.peek()));
      head = spanning(head, ahead.next());
    }
    const StringRef operation = token == "atomicrmw" ? ahead.next() : token;
    if (!(is_new || operation == "fmaximumnum" || operation == "fminimumnum") || !may_read_ahead(token))
      return;
    std::string type = "void";
    if (token == "atomicrmw") head = spanning(head, operation);
    if (token == "load") {
      type = next_type(ahead);
      ahead.take_until(is_comma);
      head = spanning(head, ahead.next());
    }
    const TextTokens operands = ahead;
    read_to_ = ahead.take_until(ends_atomic_operands).end();
    if (token != "load" && ahead.accept(",")) {
      if (token == "atomicrmw") type = next_type(ahead);
      read_to_ = ahead.take_until(ends_atomic_operands).end();
    }
    StringRef tail = ahead.peek();
    if (ahead.accept("syncscope") && ahead.accept("(")) {
      attributes += R"( "scope"=)" + ahead.next().str();
      ahead.accept(")");
    }
    const StringRef ordering = ahead.next();
    if (ordering == "," || !ends_atomic_operands(ordering)) return;
    tail = spanning(tail, ordering);
    if (ahead.accept(",") && ahead.accept("align")) {
      attributes += format_text(R"( "align"="{}")", string_view(ahead.peek()));
      tail = spanning(tail, ahead.next());
    }
    start_call(head, type, kNewerAtomic);
    replace(tail, format_text(R"() "operation"="{}" "ordering"="{}" {})", string_view(operation),
                              string_view(ordering), attributes));
    tokens_ = operands;
  }

  /// `module asm(PROPERTIES) "LINE" "LINE"`. The properties repeat the target.
  void module_assembly() {
    replace(tokens_.with_arguments(tokens_.next()), "asm");
    if (!tokens_.peek().starts_with("\"")) return;
    tokens_.next();
    while (tokens_.peek().starts_with("\"")) replace(tokens_.next().take_front(0), "module asm ");
  }

  StringRef text_;
  const std::set<DebugField>& dropped_fields_;
  TextTokens tokens_;
  std::vector<NewerText::Edit> edits_;
  const llvm::fltSemantics* float_type_ = nullptr;
  std::vector<StringRef> nodes_;  // For each open parenthesis from the outermost debug node on, its node.
  const char* read_to_ = text_.begin();
  bool is_declaring_ = false;
  std::set<StringRef> declared_;
  std::set<StringRef> called_;
};

}  // namespace

bool is_known_newer(StringRef text) {
  constexpr StringRef kAttribute = "denormal_fpenv(";
  return memmem(text.data(), text.size(), kAttribute.data(), kAttribute.size()) != nullptr;
}

NewerText::NewerText(StringRef original) : original_(original) {}

std::string NewerText::respell() {
  edits_ = Respeller(original_, dropped_fields_).run();
  const char* copied = original_.begin();
  // Only malformed text has edits that overlap.
  std::erase_if(edits_, [&](const Edit& edit) {
    return edit.old.begin() < std::exchange(copied, std::max(copied, edit.old.end()));
  });
  std::string text;
  text.reserve(original_.size() + original_.size() / 8);
  copied = original_.begin();
  for (const auto& [old, replacement] : edits_) {
    text.append(copied, old.begin()).append(replacement);
    copied = old.end();
  }
  return text.append(copied, original_.end());
}

size_t NewerText::original_offset(size_t offset) const {
  for (const auto& [old, replacement] : edits_) {
    const size_t start = old.begin() - original_.begin();
    if (offset < start) break;
    if (offset < start + replacement.size()) return start;
    offset = offset + old.size() - replacement.size();
  }
  return std::min(offset, original_.size());
}

bool NewerText::drop_field_at(size_t offset) {
  std::vector<StringRef> nodes;
  StringRef previous;
  TextTokens tokens(original_);
  for (StringRef token = tokens.next(); !token.empty(); previous = std::exchange(token, tokens.next())) {
    if (token.begin() == original_.begin() + offset)
      return !nodes.empty() && dropped_fields_.emplace(nodes.back(), token).second;
    if (token == "(") nodes.push_back(previous);
    if (token == ")" && !nodes.empty()) nodes.pop_back();
  }
  return false;
}

}  // namespace lanewise::frontend
