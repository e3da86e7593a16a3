#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Instruction.h>

#include <map>

#include "support/source_map.h"

namespace lanewise::frontend {

/// Whether a compilation unit has more than line tables.
bool has_full_debug_information(const llvm::Module& module);

/// Numbers debug locations, and the scopes, types and variables behind them, as they are first met. Debug
/// information need not have passed the verifier: whatever is malformed counts as missing.
class Locations {
 public:
  Location of(const llvm::Instruction& instruction) {
    const llvm::MDNode* node = instruction.getDebugLoc().getAsMDNode();
    return node == nullptr ? Location() : with_line(location_of(node, 0));
  }
  /// The call that the code at a `DILocation` was inlined at.
  Location call_site_of(const llvm::Metadata* node);
  Location opening_of(const llvm::Function& function);
  SourceFileId file_of(const llvm::Metadata* file);

  /// The entry of a scope, a type or a variable, with all that it refers to. Unless `is_full`, a lexical
  /// block gives its subprogram's, which has only its names. It is defined in debug_entries.cpp.
  DebugEntryId entry_of(const llvm::Metadata* node);

  /// Adds another map's places after these, and gives what that adds to their numbers. Neither `is_full`.
  uint32_t append(const SourceMap& other);

  SourceMap map;
  bool is_full = false;

 private:
  friend class EntryBuilder;

  Location location_of(const llvm::Metadata* node, unsigned depth);
  Location with_line(Location location) const;
  SourceFileId add_file(const SourceFile& file);
  DebugEntryId add_subprogram(DebugEntry entry);

  llvm::DenseMap<const llvm::Metadata*, Location> locations_;
  llvm::DenseMap<const llvm::Metadata*, SourceFileId> files_;
  llvm::DenseMap<const llvm::Metadata*, DebugEntryId> entries_;
  std::map<std::pair<std::string, std::string>, SourceFileId> paths_;
  std::map<std::string, DebugEntryId> appended_;  // By their attributes.
};

/// Empty unless `node` is a string. It ends at the first zero byte, as a string of DWARF does.
std::string_view text_of(const llvm::Metadata* node);

/// Empty unless `node` is a tuple.
llvm::ArrayRef<llvm::MDOperand> elements_of(const llvm::Metadata* node);

/// Whether a type is a signed integer, under any names and qualifiers.
bool is_signed_type(const llvm::Metadata* type);

}  // namespace lanewise::frontend
