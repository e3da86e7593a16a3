#pragma once

#include "object/image.h"

namespace lanewise::object {

struct CodeRange {
  uint32_t begin = 0;
  uint32_t end = 0;
};

/// An entry of .debug_info: one of the source's, or an instance of one in some function's code.
struct PlacedEntry {
  uint16_t tag = 0;  ///< 0 if it is left out.
  DebugEntryId parent;
  DebugEntryId origin;      ///< Of an instance.
  bool is_inlined = false;  ///< It is the origin of an inlined call.
  SymbolId function;        ///< That `ranges` and `variable` belong to.
  std::vector<CodeRange> ranges;
  Location call;  ///< Of an inlined call.
  const FrameVariable* variable = nullptr;
  bool is_argument = false;  ///< `variable` is among the arguments in memory.
  const StaticPlace* place = nullptr;
};

/// The source's entries under their own numbers, and then an instance for each function, inlined call,
/// lexical block and variable that the code has. A subprogram that is compiled once and never inlined is its
/// own instance.
IdVector<DebugEntryId, PlacedEntry> place_entries(const Image& image);

}  // namespace lanewise::object
