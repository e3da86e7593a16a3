#pragma once

// Debug locations. An instruction holds only an index into the module's `SourceMap`.

#include <string>

#include "support/id.h"

namespace lanewise {

using Location = Id<struct LocationTag>;
using SourceFileId = Id<struct SourceFileTag>;

struct SourceFile {
  std::string directory;  ///< The base of a relative `name`.
  std::string name;
};

struct SourcePlace {
  SourceFileId file;
  uint32_t line = 0;    ///< From 1.
  uint32_t column = 0;  ///< From 1, or 0 if unknown.
  Location inlined_at;  ///< The call site that the code was inlined into. It has a lower index.
};

/// Empty for a module without debug information.
struct SourceMap {
  IdVector<SourceFileId, SourceFile> files;
  IdVector<Location, SourcePlace> places;
};

}  // namespace lanewise
