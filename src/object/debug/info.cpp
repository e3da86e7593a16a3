// .debug_info of DWARF 5, as one compilation unit, with the abbreviations and the lists that it refers to.

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "object/debug/call_frames.h"
#include "object/debug/expressions.h"
#include "object/debug/scopes.h"
#include "support/dwarf.h"
#include "support/version.h"

namespace lanewise::object {
namespace {

using namespace dwarf;

constexpr uint16_t kVersion = 5;
constexpr uint8_t kAddressBytes = 8, kFullUnit = 1, kWasInlined = 1;
/// A location list counts its kinds of entry as a range list does up to `kOffsetPair`, and then has one more.
constexpr uint8_t kLocationStartLength = kStartLength + 1;

/// Where something is while the code in `range` runs.
struct Stretch {
  SymbolId function;
  CodeRange range;
  Expression location;
};

class InfoWriter {
 public:
  InfoWriter(const Image& image, DebugSections& sections)
      : image_(image),
        sections_(sections),
        out_(sections[DebugSection::info]),
        entries_(place_entries(image)),
        offsets_(entries_.size()) {}

  void run() {
    out_.sized([&] {
      out_.fixed(kVersion);
      out_.byte(kFullUnit);
      out_.byte(kAddressBytes);
      out_.offset_into(DebugSection::abbrev);
      write_tree();
    });
    for (const auto [field, entry] : references_) out_.patch(field, offsets_[entry]);
    sections_[DebugSection::abbrev].byte(0);
    for (const DebugSection section : {DebugSection::rnglists, DebugSection::loclists}) {
      if (DebugBytes& lists = sections_[section]; lists.size() != 0) lists.patch(0, lists.size() - 4);
    }
  }

 private:
  void write_tree() {
    IdVector<DebugEntryId, DebugEntryId> first_child(entries_.size()), next_sibling(entries_.size());
    DebugEntryId next;
    for (DebugEntryId id(entries_.size()); id.index-- > 0;) {
      const PlacedEntry& entry = entries_[id];
      if (entry.tag != kNoTag)
        next_sibling[id] = std::exchange(entry.parent ? first_child[entry.parent] : next, id);
    }
    describe_unit();
    finish_entry(kCompileUnit, static_cast<bool>(next));
    while (next) {
      offsets_[next] = out_.size();
      describe(next);
      finish_entry(entries_[next].tag, static_cast<bool>(first_child[next]));
      if (first_child[next]) {
        next = first_child[next];
        continue;
      }
      for (; next && !next_sibling[next]; next = entries_[next].parent) out_.byte(0);
      if (next) next = next_sibling[next];
    }
  }

  /// Starts an attribute of the entry at hand, and gives where its value goes.
  DebugBytes& attribute(uint16_t name, uint8_t form) {
    shape_.number(name);
    shape_.byte(form);
    return values_;
  }

  void finish_entry(uint16_t tag, bool has_children) {
    DebugBytes abbreviation;
    abbreviation.number(tag);
    abbreviation.byte(has_children);
    abbreviation.append(shape_);
    const auto [known, is_new] = abbreviations_.try_emplace(abbreviation.text, abbreviations_.size() + 1);
    if (is_new) {
      DebugBytes& table = sections_[DebugSection::abbrev];
      table.number(known->second);
      table.append(abbreviation);
      table.fixed<uint16_t>(0);
    }
    out_.number(known->second);
    for (; placed_references_ < references_.size(); ++placed_references_)
      references_[placed_references_].first += out_.size();
    out_.append(values_);
    shape_.text.clear();
    values_.text.clear();
    values_.fixups.clear();
  }

  void write_reference(uint16_t name, DebugEntryId entry) {
    if (!entry || entries_[entry].tag == kNoTag) return;
    references_.emplace_back(values_.size(), entry);
    attribute(name, kReference).fixed<uint32_t>(0);
  }

  void write_given(const DebugAttribute& given) {
    if (given.form == kReference) return write_reference(given.name, DebugEntryId(given.number));
    DebugBytes& value = attribute(given.name, given.form);
    if (given.form == kUnsigned) value.number(given.number);
    if (given.form == kSigned) value.signed_number(static_cast<int64_t>(given.number));
    if (given.form == kString) value.string(given.bytes);
    if (given.form == kBlock || given.form == kExpression) value.block({.text = given.bytes});
  }

  /// Gives the attribute a new list in `section`, and returns that.
  DebugBytes& start_list(Attribute name, DebugSection section) {
    DebugBytes& lists = sections_[section];
    if (lists.size() == 0) {
      lists.fixed<uint32_t>(0);  // Its length, which comes last.
      lists.fixed(kVersion);
      lists.fixed<uint16_t>(kAddressBytes);  // And no segment selector.
      lists.fixed<uint32_t>(0);              // No table of offsets.
    }
    attribute(name, kSectionOffset).offset_into(section, lists.size());
    return lists;
  }

  void describe_unit() {
    const SourceMap& sources = image_.sources;
    attribute(kProducer, kString).string(producer());
    for (const DebugAttribute& given : sources.unit) write_given(given);
    if (std::ranges::count(sources.unit, kName, &DebugAttribute::name) == 0)
      attribute(kName, kString).string(sources.files.front().name);
    attribute(kLineTable, kSectionOffset).offset_into(DebugSection::line);
    attribute(kLowPc, kAddress).fixed<uint64_t>(0);
    DebugBytes& list = start_list(kRanges, DebugSection::rnglists);
    for (const PlacedEntry& entry : entries_) {
      if (entry.tag != kSubprogram || !entry.function) continue;
      list.byte(kStartLength);
      list.address(entry.function);
      list.number(image_.symbols[entry.function].size);
    }
    list.byte(kEndOfList);
  }

  void describe(DebugEntryId id) {
    const PlacedEntry& entry = entries_[id];
    if (id.index < image_.sources.entries.size()) {
      for (const DebugAttribute& given : image_.sources.entries[id].attributes) write_given(given);
    } else if (entry.tag == kSubprogram && !entry.origin) {
      attribute(kName, kString).string(image_.symbols[entry.function].name);
    }
    write_reference(kAbstractOrigin, entry.origin);
    if (entry.is_inlined) attribute(kInline, kUnsigned).number(kWasInlined);
    if (!entry.ranges.empty()) write_ranges(entry);
    if (entry.call) {
      const SourcePlace& call = image_.sources.places[entry.call];
      attribute(kCallFile, kUnsigned).number(call.file.index + 1);
      attribute(kCallLine, kUnsigned).number(call.line);
      attribute(kCallColumn, kUnsigned).number(call.column);
    }
    if (entry.tag == kSubprogram && entry.function) {
      const FunctionDebug& debug = image_.symbols[entry.function].debug;
      if (!debug.variables.empty() || !debug.arguments.empty())
        write_location(kFrameBase, frame_start(entry.function, debug.frame_align, 0));
    }
    if (entry.variable != nullptr) write_frame_variable(entry);
    if (entry.place != nullptr) write_static_variable(*entry.place);
  }

  void write_ranges(const PlacedEntry& entry) {
    if (entry.ranges.size() == 1) {
      attribute(kLowPc, kAddress).address(entry.function, entry.ranges[0].begin);
      attribute(kHighPc, kUnsigned).number(entry.ranges[0].end - entry.ranges[0].begin);
      return;
    }
    DebugBytes& list = start_list(kRanges, DebugSection::rnglists);
    list.byte(kBaseAddress);
    list.address(entry.function);
    for (const auto [begin, end] : entry.ranges) {
      list.operation(kOffsetPair, begin);
      list.number(end);
    }
    list.byte(kEndOfList);
  }

  void write_list(Attribute name, const std::vector<Stretch>& stretches) {
    DebugBytes& list = start_list(name, DebugSection::loclists);
    for (const auto& [function, range, location] : stretches) {
      list.byte(kLocationStartLength);
      list.address(function, range.begin);
      list.number(range.end - range.begin);
      list.block(location);
    }
    list.byte(kEndOfList);
  }

  void write_location(Attribute name, const std::vector<Stretch>& stretches) {
    if (stretches.size() != 1) return write_list(name, stretches);
    attribute(name, kExpression).block(stretches[0].location);
  }

  CodeRange all_of(SymbolId function) const {
    return {0, static_cast<uint32_t>(image_.symbols[function].size)};
  }

  /// The location `offset` past the stack pointer on entry, once that is aligned. It follows the unwinding
  /// rules, since the frame pointer is set only between the prologue and the epilogue.
  std::vector<Stretch> frame_start(SymbolId id, uint32_t align, uint32_t offset) const {
    const Symbol& function = image_.symbols[id];
    std::vector<Stretch> stretches;
    UnwindRule current = unchanged(kStackPointer);
    const auto close_at = [&](uint32_t end) {
      if (current.kind == UnwindRule::Kind::lost || end == current.offset) return;
      Expression& start = stretches.emplace_back(id, CodeRange{current.offset, end}).location;
      if (function.kernel) {
        start.constant(0);
      } else {
        start.entry_stack_pointer(current, image_.target);
        start.shift(Expression::kShiftRight, model::stack_scale(image_.target));
      }
      if (align > model::kStackAlign && !function.kernel) {
        start.add(align - 1);
        start.byte(Expression::kSignedConstant);
        start.signed_number(-int64_t{align});
        start.byte(Expression::kAnd);
      }
      start.add(offset);
      start.in_space(DwarfSpace::lane);
    };
    for (const UnwindRule& rule : function.debug.unwinding) {
      if (rule.reg != kStackPointer) continue;
      close_at(rule.offset);
      current = rule;
    }
    close_at(function.size);
    return stretches;
  }

  void write_frame_variable(const PlacedEntry& entry) {
    const FrameVariable& variable = *entry.variable;
    std::vector<Stretch> stretches;
    if (entry.is_argument && image_.symbols[entry.function].debug.frame_align > model::kStackAlign) {
      stretches = frame_start(entry.function, model::kStackAlign, variable.offset);
    } else {
      Expression& location = stretches.emplace_back().location;
      location.byte(Expression::kFromFrameBase);
      location.signed_number(variable.offset);
    }
    for (Stretch& stretch : stretches) {
      if (variable.pointer_bytes == 0) break;
      stretch.location.operation(Expression::kLoad, variable.pointer_bytes);
      stretch.location.add(variable.pointee_offset);
      stretch.location.in_space(static_cast<DwarfSpace>(variable.pointer_space));
    }
    write_location(kLocation, stretches);
  }

  void write_static_variable(const StaticPlace& place) {
    std::vector<Stretch> stretches;
    for (const auto [symbol, offset] : place.addresses) {
      Expression& location = stretches.emplace_back(symbol, symbol ? all_of(symbol) : CodeRange()).location;
      if (place.is_in_lds) {
        location.constant(offset);
        location.in_space(DwarfSpace::local);
      } else {
        location.byte(Expression::kAddress);
        location.address(symbol, offset);
      }
    }
    if (place.is_in_lds && place.addresses[0].symbol) return write_list(kLocation, stretches);
    write_location(kLocation, stretches);
  }

  const Image& image_;
  DebugSections& sections_;
  DebugBytes& out_;
  IdVector<DebugEntryId, PlacedEntry> entries_;
  IdVector<DebugEntryId, uint32_t> offsets_;
  std::unordered_map<std::string, uint32_t> abbreviations_;
  // The attributes of the entry at hand: their names and forms, and their values.
  DebugBytes shape_;
  DebugBytes values_;
  // Where each reference is: within `out_` for the first `placed_references_`, and else within `values_`.
  std::vector<std::pair<uint32_t, DebugEntryId>> references_;
  size_t placed_references_ = 0;
};

}  // namespace

DebugSections make_debug_sections(const Image& image) {
  DebugSections sections;
  InfoWriter(image, sections).run();
  sections[DebugSection::frame] = make_call_frames(image);
  return sections;
}

}  // namespace lanewise::object
