#pragma once

// What front ends and reports do with a `SourceMap`.

#include <string_view>

#include "support/dwarf.h"
#include "support/source_map.h"

namespace lanewise {

/// Adds attributes to a list. Those with nothing to say are left out.
class AttributeList {
 public:
  explicit AttributeList(std::vector<DebugAttribute>& list) : list_(list) {}

  void text(uint16_t name, std::string_view value) {
    if (!value.empty()) list_.push_back({name, dwarf::kString, 0, std::string(value)});
  }
  void number(uint16_t name, uint64_t value, bool is_signed = false) {
    list_.push_back({name, is_signed ? dwarf::kSigned : dwarf::kUnsigned, value});
  }
  void nonzero(uint16_t name, uint64_t value) {
    if (value != 0) number(name, value);
  }
  void flag(uint16_t name, bool is_set) {
    if (is_set) list_.push_back({name, dwarf::kFlag});
  }
  void reference(uint16_t name, DebugEntryId entry) {
    if (entry) list_.push_back({name, dwarf::kReference, entry.index});
  }
  void bytes(uint16_t name, dwarf::Form form, std::string_view value) {
    list_.push_back({name, form, 0, std::string(value)});
  }
  /// DWARF counts files from 1.
  void declared_at(SourceFileId file, uint32_t line) {
    if (!file || line == 0) return;
    number(dwarf::kDeclarationFile, file.index + 1);
    number(dwarf::kDeclarationLine, line);
  }

 private:
  std::vector<DebugAttribute>& list_;
};

/// A function of which only the names and the place are known. Any of those may be missing.
DebugEntryId add_subprogram(SourceMap& sources, std::string_view name, std::string_view linkage_name,
                            SourceFileId file, uint32_t line);

/// The place to name in a message: `location`, or for code from the runtime's headers the call that it was
/// inlined at.
Location users_location(const SourceMap& sources, Location location);

}  // namespace lanewise
