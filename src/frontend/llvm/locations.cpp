#include "frontend/llvm/locations.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include "support/dwarf.h"
#include "support/format.h"

namespace lanewise::frontend {
namespace {

/// Calls further out than this are forgotten. The bound is arbitrary, and also ends a cycle in malformed
/// input.
constexpr unsigned kMaxInlineDepth = 64;

}  // namespace

std::string_view text_of(const llvm::Metadata* node) {
  const auto* text = llvm::dyn_cast_or_null<llvm::MDString>(node);
  return text == nullptr ? "" : text->getString().split('\0').first;
}

llvm::ArrayRef<llvm::MDOperand> elements_of(const llvm::Metadata* node) {
  const auto* tuple = llvm::dyn_cast_or_null<llvm::MDTuple>(node);
  return tuple == nullptr ? llvm::ArrayRef<llvm::MDOperand>() : tuple->operands();
}

bool has_full_debug_information(const llvm::Module& module) {
  const llvm::NamedMDNode* units = module.getNamedMetadata("llvm.dbg.cu");
  return units != nullptr && llvm::any_of(units->operands(), [](const llvm::MDNode* node) {
           const auto* unit = llvm::dyn_cast_or_null<llvm::DICompileUnit>(node);
           return unit != nullptr && unit->getEmissionKind() == llvm::DICompileUnit::FullDebug;
         });
}

Location Locations::location_of(const llvm::Metadata* node, unsigned depth) {
  const auto* source = llvm::dyn_cast_or_null<llvm::DILocation>(node);
  if (source == nullptr || depth > kMaxInlineDepth) return {};
  if (const auto known = locations_.find(node); known != locations_.end()) return known->second;
  Location location = location_of(source->getRawInlinedAt(), depth + 1);
  const auto* scope = llvm::dyn_cast_or_null<llvm::DILocalScope>(source->getRawScope());
  if (const SourceFileId file = file_of(scope ? scope->getRawFile() : nullptr))
    location = map.places.add({file, source->getLine(), source->getColumn(), location, entry_of(scope)});
  return locations_[node] = location;
}

/// Line 0 marks code that belongs to no one line. The call that holds it is the best there is.
Location Locations::with_line(Location location) const {
  while (location && map.places[location].line == 0) location = map.places[location].inlined_at;
  return location;
}

Location Locations::call_site_of(const llvm::Metadata* node) {
  const auto* source = llvm::dyn_cast_or_null<llvm::DILocation>(node);
  return source == nullptr ? Location() : location_of(source->getRawInlinedAt(), 1);
}

Location Locations::opening_of(const llvm::Function& function) {
  const auto* source =
      llvm::dyn_cast_or_null<llvm::DISubprogram>(function.getMetadata(llvm::LLVMContext::MD_dbg));
  const SourceFileId file = file_of(source ? source->getRawFile() : nullptr);
  if (!file) return {};
  const unsigned line = source->getScopeLine() != 0 ? source->getScopeLine() : source->getLine();
  return map.places.add({.file = file, .line = line, .scope = entry_of(source)});
}

SourceFileId Locations::file_of(const llvm::Metadata* file) {
  const auto* source = llvm::dyn_cast_or_null<llvm::DIFile>(file);
  if (source == nullptr) return {};
  const auto [entry, is_new] = files_.try_emplace(file);
  if (!is_new) return entry->second;
  if (const std::string_view name = text_of(source->getRawFilename()); !name.empty())
    entry->second = add_file({std::string(text_of(source->getRawDirectory())), std::string(name)});
  return entry->second;
}

SourceFileId Locations::add_file(const SourceFile& file) {
  SourceFileId& id = paths_[{file.directory, file.name}];
  if (!id) id = map.files.add(file);
  return id;
}

DebugEntryId Locations::add_subprogram(DebugEntry entry) {
  std::string key;
  for (const DebugAttribute& attribute : entry.attributes)
    key += format_text("{} {} {}", attribute.name, attribute.number, attribute.bytes) + '\0';
  DebugEntryId& id = appended_[std::move(key)];
  if (!id) id = map.entries.add(std::move(entry));
  return id;
}

uint32_t Locations::append(const SourceMap& other) {
  const uint32_t first = map.places.size();
  IdVector<SourceFileId, SourceFileId> files;
  for (const SourceFile& file : other.files) files.push_back(add_file(file));
  IdVector<DebugEntryId, DebugEntryId> entries;
  for (DebugEntry entry : other.entries) {
    for (DebugAttribute& attribute : entry.attributes) {
      if (attribute.name == dwarf::kDeclarationFile)
        attribute.number = files[SourceFileId(attribute.number - 1)].index + 1;
    }
    entries.push_back(add_subprogram(std::move(entry)));
  }
  for (SourcePlace place : other.places) {
    place.file = files[place.file];
    if (place.inlined_at) place.inlined_at.index += first;
    if (place.scope) place.scope = entries[place.scope];
    map.places.add(place);
  }
  return first;
}

}  // namespace lanewise::frontend
