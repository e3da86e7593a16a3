#include "object/debug/scopes.h"

#include <algorithm>
#include <unordered_map>

#include "object/debug/sections.h"
#include "support/dwarf.h"

namespace lanewise::object {
namespace {

using namespace dwarf;

/// Scopes nest no deeper: further code counts for the scope at this depth. The bound is arbitrary, and keeps
/// the time linear.
constexpr unsigned kMaxDepth = 256;

class Placer {
 public:
  explicit Placer(const Image& image)
      : image_(image), sources_(image.sources), instance_counts_(sources_.entries.size()) {}

  IdVector<DebugEntryId, PlacedEntry> run() && {
    take_sources_entries();
    for (const SymbolId id : image_.symbols.ids()) place_function(id);
    merge_sole_instances();
    for (const StaticPlace& place : image_.statics) entries_[place.entry].place = &place;
    drop_variables_without_code();
    return std::move(entries_);
  }

 private:
  /// A lexical block that declares nothing is left out.
  void take_sources_entries() {
    IdVector<DebugEntryId, uint8_t> declares(sources_.entries.size());
    for (const DebugEntry& entry : sources_.entries) {
      if (entry.parent && entry.tag != kLexicalBlock) declares[entry.parent] = true;
    }
    for (const DebugEntryId id : sources_.entries.ids()) {
      const DebugEntry& source = sources_.entries[id];
      const bool is_block = source.tag == kLexicalBlock;
      const DebugEntryId outer = scope_for(source.parent);
      entries_.add({.tag = is_block && !declares[id] ? uint16_t{kNoTag} : source.tag,
                    .parent = is_block ? outer : source.parent});
      scopes_.add(source.tag == kSubprogram || (is_block && declares[id] && outer) ? id
                  : is_block                                                       ? outer
                                                                                   : DebugEntryId());
    }
    depths_.resize(entries_.size());
  }

  DebugEntryId scope_for(DebugEntryId scope) const { return scope ? scopes_[scope] : scope; }

  DebugEntryId add_instance(PlacedEntry entry) {
    entry.function = function_;
    if (entry.origin) ++instance_counts_[entry.origin];
    depths_.add(entry.parent ? depths_[entry.parent] + 1 : 0);
    return entries_.add(std::move(entry));
  }

  static uint64_t key_of(DebugEntryId entry, Location call) {
    return uint64_t{entry.index} << 32 | call.index;
  }

  DebugEntryId instance_at(Location location, unsigned depth = 0) {
    const SourcePlace& place = sources_.places[location];
    return instance_of(scope_for(place.scope), place.inlined_at, depth);
  }

  /// Another subprogram's code with no call site, such as that in a loop of tail calls, is inlined too.
  DebugEntryId instance_of(DebugEntryId scope, Location call, unsigned depth) {
    if (const auto known = instances_.find(key_of(scope, call)); known != instances_.end())
      return known->second;
    if (depth > kMaxDepth || (!scope && !call)) return root_;
    const bool is_block = scope && entries_[scope].tag == kLexicalBlock;
    DebugEntryId id = is_block ? instance_of(entries_[scope].parent, call, depth + 1)
                      : call   ? instance_at(call, depth + 1)
                               : root_;
    if (depths_[id] < kMaxDepth) {
      id = add_instance({.tag = is_block ? kLexicalBlock : kInlinedSubroutine,
                         .parent = id,
                         .origin = scope,
                         .call = is_block ? Location() : call});
      if (scope && !is_block) entries_[scope].is_inlined = true;
    }
    return instances_[key_of(scope, call)] = id;
  }

  void cover(DebugEntryId id, CodeRange range) {
    for (; id != root_; id = entries_[id].parent) {
      std::vector<CodeRange>& ranges = entries_[id].ranges;
      if (ranges.empty() || ranges.back().end != range.begin) ranges.push_back(range);
      ranges.back().end = range.end;
    }
  }

  void place_function(SymbolId id) {
    const Symbol& function = image_.symbols[id];
    const Location opening = function.debug.opening;
    if (function.lines.empty() && !opening) return;
    const auto size = static_cast<uint32_t>(function.size);
    const DebugEntryId own = opening ? scope_for(sources_.places[opening].scope) : DebugEntryId();
    function_ = id;
    root_ = add_instance({.tag = kSubprogram, .origin = own, .ranges = {{0, size}}});
    instances_ = decltype(instances_){{key_of(own, {}), root_}};
    const std::vector<LineRow> rows = line_rows(sources_, function);
    for (size_t row = 0; row < rows.size(); ++row) {
      const uint32_t end = row + 1 < rows.size() ? rows[row + 1].offset : size;
      if (end != rows[row].offset) cover(instance_at(rows[row].location), {rows[row].offset, end});
    }

    // In the order of the source's entries, which is that of the parameters.
    std::vector<PlacedEntry> variables;
    for (const bool is_argument : {false, true}) {
      for (const FrameVariable& variable : is_argument ? function.debug.arguments : function.debug.variables)
        variables.push_back({.origin = variable.entry, .variable = &variable, .is_argument = is_argument});
    }
    std::ranges::stable_sort(variables, {}, &PlacedEntry::origin);
    for (PlacedEntry& variable : variables) place_variable(std::move(variable));
  }

  /// Only a scope that has code gets its variables, and each of them once.
  void place_variable(PlacedEntry entry) {
    const Location call = entry.variable->inlined_at;
    const DebugEntryId scope = entries_[entry.origin].parent;
    const auto found = instances_.find(key_of(scope, call));
    if (!scope || found == instances_.end() || entries_[found->second].origin != scope) return;
    entry.tag = entries_[entry.origin].tag;
    entry.parent = found->second;
    if (instances_.try_emplace(key_of(entry.origin, call)).second) add_instance(std::move(entry));
  }

  void merge_sole_instances() {
    for (DebugEntryId id(sources_.entries.size()); id.index < entries_.size(); ++id.index) {
      PlacedEntry& instance = entries_[id];
      const bool is_in_merged = instance.parent && entries_[instance.parent].tag == kNoTag;
      if (is_in_merged) instance.parent = entries_[instance.parent].origin;
      if (!instance.origin || instance.tag == kInlinedSubroutine) continue;
      PlacedEntry& origin = entries_[instance.origin];
      if (instance.tag == kSubprogram ? instance_counts_[instance.origin] != 1
                                      : !is_in_merged || origin.parent != instance.parent)
        continue;
      origin.function = instance.function;
      origin.ranges = std::move(instance.ranges);
      origin.variable = instance.variable;
      origin.is_argument = instance.is_argument;
      instance.tag = kNoTag;
    }
  }

  /// gdb moves them to the enclosing scope, where they would hide others of the same name.
  void drop_variables_without_code() {
    for (const DebugEntryId id : sources_.entries.ids()) {
      PlacedEntry& entry = entries_[id];
      if (entry.tag == kVariable && entry.place == nullptr && entry.parent &&
          entries_[entry.parent].tag == kLexicalBlock && instance_counts_[entry.parent] == 0)
        entry.tag = kNoTag;
    }
  }

  const Image& image_;
  const SourceMap& sources_;
  IdVector<DebugEntryId, PlacedEntry> entries_;
  IdVector<DebugEntryId, uint16_t> depths_;
  // For each of the source's entries: the scope that stands for it, if it is a scope.
  IdVector<DebugEntryId, DebugEntryId> scopes_;
  IdVector<DebugEntryId, uint32_t> instance_counts_;
  // The function at hand, and its instances by their origin and call site.
  SymbolId function_;
  DebugEntryId root_;
  std::unordered_map<uint64_t, DebugEntryId> instances_;
};

}  // namespace

IdVector<DebugEntryId, PlacedEntry> place_entries(const Image& image) { return Placer(image).run(); }

}  // namespace lanewise::object
