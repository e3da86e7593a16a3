// Version 4 of DWARF's line table, whose files count from 1 as those of an assembler's `.file` do.

#include <span>
#include <utility>

#include "object/debug/sections.h"

namespace lanewise::object {
namespace {

constexpr uint16_t kVersion = 4;
constexpr uint8_t kInstructionBytes = 4;

// A special opcode advances the line by one of kLineRange steps from kLineBase, and the address too. The
// header states the three numbers, so any would do; they only decide how many rows fit in one byte.
constexpr int kLineBase = -5, kLineRange = 14, kOpcodeBase = 13;
constexpr std::string_view kOperandCounts{"\0\1\1\1\1\0\0\0\1\0\0\1", kOpcodeBase - 1};
constexpr uint8_t kAdvancePc = 2, kAdvanceLine = 3, kSetFile = 4, kSetColumn = 5, kSetPrologueEnd = 10;
constexpr std::string_view kEndSequence{"\0\1\1", 3}, kSetAddress{"\0\11\2", 3};

void write_header(DebugBytes& out, const SourceMap& sources) {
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

void write_rows(DebugBytes& out, const SourceMap& sources, const Symbol& function,
                std::span<const LineRow> rows) {
  SourcePlace last{.file = SourceFileId(0), .line = 1};
  uint64_t offset = 0;
  for (const LineRow& row : rows) {
    const SourcePlace& place = sources.places[row.location];
    if (place.file != last.file) out.operation(kSetFile, place.file.index + 1);
    if (place.column != last.column) out.operation(kSetColumn, place.column);
    int64_t lines = int64_t{place.line} - last.line;
    if (lines < kLineBase || lines >= kLineBase + kLineRange) {
      out.byte(kAdvanceLine);
      out.signed_number(std::exchange(lines, 0));
    }
    if (ends_prologue(function, row)) out.byte(kSetPrologueEnd);
    int64_t steps = static_cast<int64_t>(row.offset - offset) / kInstructionBytes;
    if (kOpcodeBase + kLineRange * (steps + 1) > 256) out.operation(kAdvancePc, std::exchange(steps, 0));
    out.fixed<uint8_t>(kOpcodeBase + kLineRange * steps + lines - kLineBase);
    last = place;
    offset = row.offset;
  }
  out.operation(kAdvancePc, static_cast<int64_t>(function.size - offset) / kInstructionBytes);
  out.text += kEndSequence;
}

}  // namespace

std::vector<LineRow> line_rows(const SourceMap& sources, const Symbol& function) {
  std::vector<LineRow> rows = function.lines;
  const FunctionDebug& debug = function.debug;
  if (!debug.opening || sources.places[debug.opening].line == 0) return rows;
  if (!rows.empty()) rows[0].offset = debug.prologue_end;
  if (rows.empty() || debug.prologue_end != 0) rows.insert(rows.begin(), {0, debug.opening});
  return rows;
}

DebugBytes make_line_table(const Image& image) {
  DebugBytes out;
  out.sized([&] {
    out.fixed(kVersion);
    out.sized([&] { write_header(out, image.sources); });
    for (const SymbolId id : image.symbols.ids()) {
      const std::vector<LineRow> rows = line_rows(image.sources, image.symbols[id]);
      if (rows.empty()) continue;
      out.text += kSetAddress;
      out.address(id);
      write_rows(out, image.sources, image.symbols[id], rows);
    }
  });
  return out;
}

}  // namespace lanewise::object
