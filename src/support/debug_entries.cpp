#include "support/debug_entries.h"

#include "support/runtime_source.h"

namespace lanewise {

DebugEntryId add_subprogram(SourceMap& sources, std::string_view name, std::string_view linkage_name,
                            SourceFileId file, uint32_t line) {
  const DebugEntryId id = sources.entries.add({.tag = dwarf::kSubprogram});
  AttributeList list(sources.entries[id].attributes);
  list.text(dwarf::kName, name);
  if (linkage_name != name) list.text(dwarf::kLinkageName, linkage_name);
  list.declared_at(file, line);
  return id;
}

Location users_location(const SourceMap& sources, Location location) {
  while (location && sources.places[location].inlined_at) {
    const SourcePlace& place = sources.places[location];
    const SourceFile& file = sources.files[place.file];
    if (place.line != 0 && !is_runtime_source(file.directory + '/' + file.name)) break;
    location = place.inlined_at;
  }
  return location;
}

}  // namespace lanewise
