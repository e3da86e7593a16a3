#include <algorithm>
#include <cctype>
#include <charconv>
#include <unordered_map>

#include "mir/text.h"
#include "mir/text_words.h"
#include "support/bits.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::mir {
namespace {

/// The widest tuple that any instruction takes: the sum of a 32x32 matrix product.
constexpr unsigned kMaxOperandDwords = 32;
/// Tables are indexed by value, so a mistyped number must not ask for gigabytes.
constexpr unsigned kMaxValueIndex = 1U << 26;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Reads the pieces of one line.
class Line {
 public:
  Line(std::string_view text, unsigned number) : rest_(text), number_(number) {}

  [[noreturn]] void reject(std::string_view problem) const {
    fail("line {}: {} at '{}'", number_, problem, rest_);
  }

  /// The next character, or 0 at the end.
  char peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
    return rest_.empty() ? '\0' : rest_.front();
  }

  bool starts_with(std::string_view prefix) { return peek() != 0 && rest_.starts_with(prefix); }

  bool starts_numbered(char letter) { return peek() == letter && rest_.size() > 1 && is_digit(rest_[1]); }

  /// Takes `prefix` if it stands here with no space before it.
  bool accept_attached(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  bool accept(std::string_view prefix) { return peek() != 0 && accept_attached(prefix); }

  void expect(std::string_view prefix) {
    if (!accept(prefix)) reject(format_text("expected '{}'", prefix));
  }

  char letter() {
    const char next = peek();
    if (next == 0) reject("expected more");
    rest_.remove_prefix(1);
    return next;
  }

  std::string_view peek_word() {
    peek();
    const auto* end = std::ranges::find_if_not(
        rest_, [](unsigned char each) { return each == '_' || std::isalnum(each) != 0; });
    return {rest_.begin(), end};
  }

  std::string_view word() { return take(peek_word().size()); }

  std::string_view up_to_space() {
    peek();
    return take(std::min(rest_.find(' '), rest_.size()));
  }

  uint64_t number() {
    const bool negative = accept("-");
    const int base = accept("0x") ? 16 : 10;
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
    if (error != std::errc()) reject("expected a number");
    take(end - rest_.data());
    return negative ? -value : value;
  }

  unsigned number_in(unsigned lowest, unsigned highest) {
    const uint64_t value = number();
    if (value < lowest || value > highest) reject(format_text("expected {} to {}", lowest, highest));
    return value;
  }

  bool has_defs() const { return rest_.find(" = ") != std::string_view::npos; }

 private:
  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view rest_;
  unsigned number_;
};

template <typename Table>
const auto* find_named(const Table& table, std::string_view name) {
  const auto found = std::ranges::find_if(table, [&](const auto& row) { return row.name == name; });
  return found == table.end() ? nullptr : &*found;
}

template <typename Owner>
void parse_fields(Line& line, Owner& owner, std::span<const words::Field<Owner>> table) {
  if (!line.accept("[")) return;
  while (!line.accept("]")) {
    const auto* field = find_named(table, line.peek_word());
    if (field == nullptr) line.reject("unknown field");
    line.word();
    int64_t value = 1;
    if (!field->values.empty()) {
      line.expect("=");
      value = std::ranges::find(field->values, line.word()) - field->values.begin();
      if (value == std::ssize(field->values)) line.reject(format_text("unknown {}", field->name));
    } else if (line.accept("=")) {
      value = line.number();
    }
    field->set(owner, value);
    if (field->get(owner) != value) line.reject(format_text("{} is out of range", field->name));
  }
}

unsigned parse_width(Line& line, unsigned otherwise) {
  return line.accept_attached(":") ? line.number_in(1, kMaxOperandDwords) : otherwise;
}

Operand parse_registers(Line& line) {
  if (const auto* named = find_named(words::named_registers(), line.peek_word())) {
    line.word();
    return Operand::physical(named->reg, parse_width(line, named->dwords));
  }
  if (line.starts_numbered('r')) {
    line.letter();
    const isa::Reg reg = isa::Reg{0} + line.number_in(0, isa::Reg::kFirstVgpr - 1);
    return Operand::physical(reg, parse_width(line, 1));
  }
  for (const auto& [letter, base, size] : words::kRegisterFiles) {
    if (line.peek() != letter) continue;
    line.letter();
    if (!line.accept_attached("[")) return Operand::physical(base + line.number_in(0, size - 1));
    const unsigned first = line.number_in(0, size - 1);
    line.expect(":");
    const unsigned last = line.number_in(first, std::min(size, first + kMaxOperandDwords) - 1);
    line.expect("]");
    return Operand::physical(base + first, last - first + 1);
  }
  line.reject("expected an operand");
}

void parse_register_runs(Line& line, std::string_view word, RegisterSet& set) {
  while (line.accept(word)) {
    const isa::Reg first = parse_registers(line).reg;
    line.expect("..");
    const isa::Reg last = parse_registers(line).reg;
    if (last < first) line.reject("the range is empty");
    set.add(first, last.code - first.code + 1);
  }
}

Operand parse_symbol(Line& line, Operand::Kind half) {
  const unsigned index = line.number_in(0, UINT32_MAX);
  line.expect(",");
  const auto addend = static_cast<int64_t>(line.number());
  if (!fits_signed(addend, 32)) line.reject("the addend is out of range");
  line.expect(")");
  return Operand::symbol(half, index, addend);
}

class Parser {
 public:
  /// Takes one function off the front of `text`, whose first line has this number.
  Function run(std::string_view& text, unsigned& number) {
    for (; !text.empty(); ++number) {
      const std::string_view whole = text.substr(0, text.find('\n'));
      Line line(whole.substr(0, whole.find(';')), number);
      if (!fn_.blocks.empty() && line.starts_with("function @")) break;
      text.remove_prefix(std::min(whole.size() + 1, text.size()));
      if (constexpr std::string_view kStart = "assembly "; fn_.blocks.empty() && whole.starts_with(kStart)) {
        std::ranges::replace(fn_.assemblies.emplace_back(whole.substr(kStart.size())), '\\', '\n');
        continue;
      }
      if (line.peek() != 0) statement(line);
      if (line.peek() != 0) line.reject("expected the end of the line");
    }
    if (fn_.blocks.empty()) fail("the text has no function with a block");
    if (blocks_named_ > fn_.blocks.size()) fail("block b{} is not defined", blocks_named_ - 1);
    if (!has_edges_) follow_branches();
    return std::move(fn_);
  }

 private:
  void statement(Line& line) {
    if (fn_.target.processor == nullptr) return header(line);
    if (line.starts_numbered('b')) return label(line);
    if (fn_.blocks.empty() && line.accept("callee")) return callee(line);
    if (fn_.blocks.empty() && line.accept("footprint")) return footprint(line);
    if (fn_.blocks.empty()) line.reject("expected a block's label");
    const bool in_slot = line.accept("in_slot");
    Inst* inst = instruction(line);
    Block& block = fn_.blocks.back();
    (in_slot ? block.slot_phis : inst->pseudo == Pseudo::phi ? block.phis : block.insts).push_back(inst);
  }

  void header(Line& line) {
    line.expect("function @");
    fn_.name = line.up_to_space();
    fn_.target.processor = &processor_named(line.up_to_space());
    fn_.target.wave_size = line.accept("wave32") ? 32 : 64;
    if (fn_.target.wave_size == 64) line.expect("wave64");
    parse_fields(line, fn_, words::function_fields());
    parse_register_runs(line, "allocatable", fn_.allocatable.registers);
    parse_register_runs(line, "saved", fn_.frame.saved);
    while (line.accept("whole_wave")) fn_.storage.wave_vgprs.push_back(parse_registers(line).reg);
  }

  void callee(Line& line) {
    Callee& made = fn_.callees.emplace_back();
    parse_fields(line, made, words::callee_fields());
    parse_register_runs(line, "clobbers", made.clobbers);
  }

  void footprint(Line& line) {
    Footprint& made = fn_.footprints.emplace_back();
    parse_fields(line, made, words::footprint_fields());
    while (line.accept("in")) parse_fields(line, made.domains.emplace_back(), words::scope_set_fields());
    while (line.accept("at")) {
      LdsPlace& place = made.places.emplace_back();
      parse_fields(line, place[0], words::lds_range_fields());
      if (line.accept("and")) {
        parse_fields(line, place[1], words::lds_range_fields());
      } else {
        place[1] = place[0];
      }
    }
  }

  void label(Line& line) {
    if (block_id(line).index != fn_.blocks.size()) line.reject("blocks are numbered in order from 0");
    line.expect(":");
    Block& block = fn_.blocks.emplace_back();
    while (const auto* list = find_named(words::kEdgeLists, line.peek_word())) {
      has_edges_ = true;
      line.word();
      line.expect("(");
      do (block.*list->member).push_back(block_id(line));
      while (line.accept(","));
      line.expect(")");
    }
    if (!line.accept("depth(")) return;
    block.loop_depth = line.number_in(0, UINT32_MAX);
    line.expect(")");
  }

  BlockId block_id(Line& line) {
    line.expect("b");
    const BlockId id(line.number_in(0, BlockId::kNone - 1));
    blocks_named_ = std::max(blocks_named_, id.index + 1);
    return id;
  }

  Inst* instruction(Line& line) {
    std::vector<Operand> defs;
    std::vector<Operand> uses;
    if (line.has_defs()) {
      defs = operands(line);
      line.expect("=");
    }
    const std::string_view name = line.peek_word();
    const auto pseudos = words::pseudo_names();
    const auto pseudo = std::ranges::find(pseudos.subspan(1), name);
    const auto op = isa::op_named(name);
    if (!op && pseudo == pseudos.end()) line.reject("unknown instruction");
    line.word();
    if (line.peek() != 0 && !line.starts_with("[") && !line.starts_with("->")) uses = operands(line);
    Inst* inst = op ? fn_.create(*op, defs, uses)
                    : fn_.create(static_cast<Pseudo>(pseudo - pseudos.begin()), defs, uses);
    if (line.accept("->")) inst->target = block_id(line);
    parse_fields(line, *inst, words::inst_fields());
    return inst;
  }

  std::vector<Operand> operands(Line& line) {
    std::vector<Operand> list;
    do {
      Operand& operand = list.emplace_back(plain_operand(line));
      if (line.accept_attached("@")) operand.reg = parse_registers(line).reg;
      if (line.accept_attached("+")) operand.byte = line.number_in(0, kRegisterBytes - 1);
      while (line.accept_attached(".")) {
        const auto* flag = find_named(words::operand_flags(), line.word());
        if (flag == nullptr) line.reject("unknown operand flag");
        flag->set(operand, 1);
      }
    } while (line.accept(","));
    return list;
  }

  Operand plain_operand(Line& line) {
    if (line.peek() == '%') return Operand(value(line));
    if (line.accept("{")) return tuple(line);
    if (line.accept("off")) return {};
    if (line.accept("low(")) return parse_symbol(line, Operand::Kind::symbol_low);
    if (line.accept("high(")) return parse_symbol(line, Operand::Kind::symbol_high);
    if (line.peek() != '-' && !is_digit(line.peek())) return parse_registers(line);
    const uint64_t bits = line.number();
    const unsigned dwords = parse_width(line, 1);
    if (dwords == 1 && bits > UINT32_MAX && !fits_signed(bits, 32)) line.reject("the number needs ':2'");
    return Operand::constant(bits, dwords);
  }

  Operand tuple(Line& line) {
    std::vector<Value> pieces;
    do pieces.push_back(value(line));
    while (pieces.size() < kMaxOperandDwords && line.accept(","));
    line.expect("}");
    return fn_.tuple(pieces);
  }

  Value value(Line& line) {
    line.expect("%");
    const size_t bank = words::kBankLetters.find(line.letter());
    if (bank == std::string_view::npos) line.reject("unknown bank");
    const Value value(line.number_in(0, kMaxValueIndex));
    if (value.index >= fn_.values.size()) {
      fn_.values.resize(value.index + 1);
      seen_.resize(value.index + 1);
    }
    ValueInfo& info = fn_.values[value];
    if (seen_[value] != 0 && info.bank != static_cast<Bank>(bank)) line.reject("the value has another bank");
    seen_[value] = 1;
    info.bank = static_cast<Bank>(bank);
    if (line.accept_attached("/")) info.bytes = line.number_in(1, kRegisterBytes);
    fn_.has_narrow_values |= info.bytes < kRegisterBytes;
    if (line.accept_attached("~")) info.origin = Value(line.number_in(0, value.index));
    return value;
  }

  void follow_branches() {
    for (const BlockId id : fn_.blocks.ids()) {
      for (const Inst* inst : fn_[id].insts) {
        if (!inst->is_branch() || std::ranges::count(fn_[id].wave_successors, inst->target) != 0) continue;
        fn_.add_wave_edge(id, inst->target);
        fn_.add_lane_edge(id, inst->target);
      }
    }
  }

  Function fn_;
  IdVector<Value, uint8_t> seen_;
  uint32_t blocks_named_ = 0;
  bool has_edges_ = false;
};

}  // namespace

Function parse(std::string_view text) {
  unsigned number = 1;
  Function fn = Parser().run(text, number);
  if (!text.empty()) fail("line {}: expected only one function", number);
  return fn;
}

std::vector<Function> parse_all(std::string_view text) {
  std::vector<Function> functions;
  std::unordered_map<std::string, size_t> indices;
  for (unsigned number = 1; !text.empty() || functions.empty();) {
    Function fn = Parser().run(text, number);
    const size_t index = indices.try_emplace(fn.name, functions.size()).first->second;
    (index == functions.size() ? functions.emplace_back() : functions[index]) = std::move(fn);
  }
  return functions;
}

}  // namespace lanewise::mir
