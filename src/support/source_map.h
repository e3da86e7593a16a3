#pragma once

// Debug information. An instruction holds only an index into the module's `SourceMap`. docs/debugging.md
// follows it from the input to the object.

#include <string>
#include <vector>

#include "support/id.h"

namespace lanewise {

using Location = Id<struct LocationTag>;
using SourceFileId = Id<struct SourceFileTag>;
using DebugEntryId = Id<struct DebugEntryTag>;

struct SourceFile {
  std::string directory;  ///< The base of a relative `name`.
  std::string name;
};

struct SourcePlace {
  SourceFileId file;
  uint32_t line = 0;    ///< From 1. Only a call site may have 0, for unknown.
  uint32_t column = 0;  ///< From 1, or 0 if unknown.
  Location inlined_at;  ///< The call site that the code was inlined into. It has a lower index.
  DebugEntryId scope;   ///< The subprogram or lexical block, if it is known.
};

/// Its name and form are DWARF's: see support/debug_entries.h.
struct DebugAttribute {
  uint16_t name = 0;
  uint8_t form = 0;
  uint64_t number = 0;  ///< Of a reference, the entry's index.
  std::string bytes;    ///< Of a string or an expression.
};

/// A debugging information entry, such as a type, a subprogram or a variable. It has what the source says,
/// and no address.
struct DebugEntry {
  uint16_t tag = 0;
  DebugEntryId parent;  ///< It has a lower index. None stands for the compilation unit.
  std::vector<DebugAttribute> attributes;
};

/// A variable of the source that lies in a function's frame.
struct FrameVariable {
  DebugEntryId entry;
  Location inlined_at;
  uint32_t offset = 0;
  /// If not 0, the frame holds only a pointer of this size, and the variable lies `pointee_offset` past it.
  uint8_t pointer_bytes = 0;
  uint8_t pointer_space = 0;  ///< As DWARF numbers address spaces.
  uint32_t pointee_offset = 0;
};

/// A variable of the source that lies in one of the module's globals.
struct StaticVariable {
  DebugEntryId entry;
  uint32_t global = 0;
  uint32_t offset = 0;
};

/// Empty for a module without debug information.
struct SourceMap {
  IdVector<SourceFileId, SourceFile> files;
  IdVector<Location, SourcePlace> places;
  IdVector<DebugEntryId, DebugEntry> entries;
  std::vector<DebugAttribute> unit;  ///< Of the compilation unit.
  std::vector<StaticVariable> statics;

  bool empty() const { return files.empty(); }
};

}  // namespace lanewise
