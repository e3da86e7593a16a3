#include "object/line_table.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace lanewise::object {
namespace {

constexpr uint16_t kVersion = 4;
constexpr uint8_t kInstructionBytes = 4;

// A special opcode advances the line by one of kLineRange steps from kLineBase, and the address too. The
// header states the three numbers, so any would do; they only decide how many rows fit in one byte.
constexpr int kLineBase = -5, kLineRange = 14, kOpcodeBase = 13;
constexpr std::string_view kOperandCounts{"\0\1\1\1\1\0\0\0\1\0\0\1", kOpcodeBase - 1};
constexpr uint8_t kAdvancePc = 2, kAdvanceLine = 3, kSetFile = 4, kSetColumn = 5;
constexpr std::string_view kEndSequence{"\0\1\1", 3}, kSetAddress{"\0\11\2", 3};

/// Code 1: a compile unit without children. It has stmt_list as sec_offset, low_pc as addr, high_pc as data8,
/// and producer and name as strings.
constexpr std::string_view kAbbreviations{"\x01\x11\x00\x10\x17\x11\x01\x12\x07\x25\x08\x03\x08\0\0\0", 16};

class Bytes {
 public:
  template <typename Integer>
  void fixed(Integer value) {
    text.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  /// LEB128, of either sign. An unsigned reader takes a positive number's form too.
  void number(int64_t value) {
    for (; value < -64 || value > 63; value >>= 7) fixed<uint8_t>(value | 0x80);
    fixed<uint8_t>(value & 0x7f);
  }

  void operation(uint8_t opcode, int64_t operand) {
    fixed(opcode);
    number(operand);
  }

  void string(std::string_view value) { text.append(value) += '\0'; }

  /// Runs `write`, and puts the size of what it wrote before that.
  template <typename Write>
  void sized(Write write) {
    const size_t field = text.size();
    fixed<uint32_t>(0);
    write();
    const uint32_t size = text.size() - field - sizeof size;
    std::memcpy(&text[field], &size, sizeof size);
  }

  std::string text;
};

void write_header(Bytes& out, const SourceMap& sources) {
  constexpr int kOperationsPerInstruction = 1, kRowsAreStatements = 1;
  for (const int field : {int{kInstructionBytes}, kOperationsPerInstruction, kRowsAreStatements, kLineBase,
                          kLineRange, kOpcodeBase})
    out.fixed<int8_t>(field);
  out.text += kOperandCounts;
  for (const SourceFile& file : sources.files)
    if (!file.directory.empty()) out.string(file.directory);
  out.string("");
  unsigned directories = 0;
  for (const SourceFile& file : sources.files) {
    out.string(file.name);
    out.number(file.directory.empty() ? 0 : ++directories);
    out.fixed<uint16_t>(0);  // Its time and size are unknown.
  }
  out.string("");
}

void write_rows(Bytes& out, const SourceMap& sources, const Symbol& function) {
  SourcePlace last{.file = SourceFileId(0), .line = 1};
  uint64_t offset = 0;
  for (const LineRow& row : function.lines) {
    const SourcePlace& place = sources.places[row.location];
    if (place.file != last.file) out.operation(kSetFile, place.file.index + 1);
    if (place.column != last.column) out.operation(kSetColumn, place.column);
    int64_t lines = int64_t{place.line} - last.line;
    if (lines < kLineBase || lines >= kLineBase + kLineRange)
      out.operation(kAdvanceLine, std::exchange(lines, 0));
    int64_t steps = static_cast<int64_t>(row.offset - offset) / kInstructionBytes;
    if (kOpcodeBase + kLineRange * (steps + 1) > 256) out.operation(kAdvancePc, std::exchange(steps, 0));
    out.fixed<uint8_t>(kOpcodeBase + kLineRange * steps + lines - kLineBase);
    last = place;
    offset = row.offset;
  }
  out.operation(kAdvancePc, static_cast<int64_t>(function.size - offset) / kInstructionBytes);
  out.text += kEndSequence;
}

std::string compile_unit(const SourceMap& sources, uint64_t code_bytes) {
  Bytes out;
  out.sized([&] {
    out.fixed(kVersion);
    out.fixed<uint32_t>(0);
    out.fixed<uint8_t>(sizeof(uint64_t));
    out.number(1);
    out.fixed<uint32_t>(0);
    out.fixed<uint64_t>(0);
    out.fixed(code_bytes);
    out.string("lanewise");
    out.string(sources.files.front().name);
  });
  return std::move(out.text);
}

}  // namespace

bool has_lines(const Image& image) {
  return std::ranges::any_of(image.symbols, [](const Symbol& symbol) { return !symbol.lines.empty(); });
}

LineTable make_line_table(const Image& image, const IdVector<SymbolId, uint64_t>& offsets,
                          uint64_t code_bytes) {
  LineTable table{.abbreviations = std::string(kAbbreviations),
                  .info = compile_unit(image.sources, code_bytes)};
  Bytes out;
  out.sized([&] {
    out.fixed(kVersion);
    out.sized([&] { write_header(out, image.sources); });
    for (const SymbolId id : image.symbols.ids()) {
      if (image.symbols[id].lines.empty()) continue;
      out.text += kSetAddress;
      table.line_addresses.push_back({out.text.size(), offsets[id]});
      out.fixed<uint64_t>(0);
      write_rows(out, image.sources, image.symbols[id]);
    }
  });
  table.lines = std::move(out.text);
  return table;
}

}  // namespace lanewise::object
