#include "object/inlined_calls.h"

#include <map>

#include "object/dwarf.h"

namespace lanewise::object {
namespace {

using namespace dwarf;

struct Abbreviation {
  struct Field {
    uint64_t attribute;
    uint64_t form;
    uint64_t constant;
  };

  uint64_t tag = 0;
  std::vector<Field> fields;
};

std::map<uint64_t, Abbreviation> read_abbreviations(Cursor table) {
  std::map<uint64_t, Abbreviation> abbreviations;
  for (uint64_t code = table.leb128(); code != 0; code = table.leb128()) {
    Abbreviation& abbreviation = abbreviations[code] = {.tag = table.leb128()};
    table.take(1);  // Whether it has children. A call's entry precedes those within it, so that is no matter.
    while (true) {
      const uint64_t attribute = table.leb128(), form = table.leb128();
      if (attribute == 0) break;
      abbreviation.fields.push_back({attribute, form, form == kImplicitConstant ? table.leb128(true) : 0});
    }
  }
  return abbreviations;
}

/// A debugging information entry.
struct Entry {
  uint64_t tag = 0;
  std::map<uint64_t, Value> values;

  const Value* find(Attribute attribute) const {
    const auto found = values.find(attribute);
    return found == values.end() ? nullptr : &found->second;
  }
  uint64_t number(Attribute attribute) const { return find(attribute) ? find(attribute)->number : 0; }
};

struct Range {
  uint64_t begin;
  uint64_t bytes;
};

class CompilationUnit {
 public:
  CompilationUnit(const SourceLines& sections, UnitBytes unit)
      : sections_(sections),
        entries_(unit.bytes),
        offset_size_(unit.offset_size),
        version_(entries_.fixed(2)) {
    if (version_ >= 5) entries_.take(2);  // Its type and the size of an address.
    abbreviations_ = read_abbreviations(Cursor::at(sections.abbreviations, entries_.fixed(offset_size_)));
    if (version_ < 5) entries_.take(1);
    root_ = read_entry();
  }

  bool has_table(uint64_t offset) const {
    return root_.find(kLineTable) && root_.number(kLineTable) == offset;
  }

  std::vector<std::vector<InlinedCall>> calls_at(std::span<const uint64_t> addresses) {
    std::vector<std::vector<InlinedCall>> calls(addresses.size());
    while (!entries_.rest.empty()) {
      const Entry entry = read_entry();
      if (entry.tag != kInlinedSubroutine) continue;
      for (const auto [begin, bytes] : ranges_of(entry)) {
        for (const size_t index : indices_within(addresses, begin, bytes))
          calls[index].push_back({entry.number(kCallFile), entry.number(kCallLine)});
      }
    }
    return calls;
  }

 private:
  Entry read_entry() {
    const uint64_t code = entries_.leb128();
    if (code == 0) return {};
    const auto found = abbreviations_.find(code);
    if (found == abbreviations_.end()) fail("the debug information has no abbreviation {}", code);
    Entry entry{found->second.tag};
    for (const auto& [attribute, form, constant] : found->second.fields)
      entry.values[attribute] =
          form == kImplicitConstant ? Value{form, constant} : entries_.value(form, offset_size_);
    return entry;
  }

  uint64_t indexed_address(uint64_t index) const {
    return Cursor::at(sections_.addresses, root_.number(kAddressBase) + 8 * index).fixed(8);
  }

  uint64_t low_pc(const Entry& entry) const {
    const Value* low = entry.find(kLowPc);
    return low == nullptr ? 0 : low->form == kAddress ? low->number : indexed_address(low->number);
  }

  std::vector<Range> ranges_of(const Entry& entry) const {
    if (const Value* high = entry.find(kHighPc)) {
      const uint64_t low = low_pc(entry);
      return {{low, high->form == kAddress ? high->number - low : high->number}};
    }
    const Value* ranges = entry.find(kRanges);
    if (ranges == nullptr) return {};
    if (version_ < 5) return read_old_list(Cursor::at(sections_.ranges, ranges->number));
    uint64_t offset = ranges->number;
    if (ranges->form == kRangeListIndex) {
      const uint64_t base = root_.number(kRangeListsBase);
      offset = base + Cursor::at(sections_.range_lists, base + offset * offset_size_).fixed(offset_size_);
    }
    return read_list(Cursor::at(sections_.range_lists, offset));
  }

  std::vector<Range> read_old_list(Cursor list) const {
    std::vector<Range> ranges;
    for (uint64_t base = low_pc(root_);;) {
      const uint64_t begin = list.fixed(8), end = list.fixed(8);
      if (begin == 0 && end == 0) return ranges;
      if (begin == UINT64_MAX) {
        base = end;
      } else {
        ranges.push_back({base + begin, end - begin});
      }
    }
  }

  std::vector<Range> read_list(Cursor list) const {
    std::vector<Range> ranges;
    for (uint64_t base = low_pc(root_);;) {
      const uint64_t kind = list.fixed(1);
      if (kind == kEndOfList || kind > kStartLength) return ranges;
      const auto read_address = [&] {
        if (kind == kOffsetPair) return base + list.leb128();
        return kind < kOffsetPair ? indexed_address(list.leb128()) : list.fixed(8);
      };
      const uint64_t begin = read_address();
      if (kind == kBaseAddressIndex || kind == kBaseAddress) {
        base = begin;
        continue;
      }
      const bool has_length = kind == kStartIndexLength || kind == kStartLength;
      ranges.push_back({begin, has_length ? list.leb128() : read_address() - begin});
    }
  }

  const SourceLines& sections_;
  Cursor entries_;
  unsigned offset_size_;
  uint64_t version_;
  std::map<uint64_t, Abbreviation> abbreviations_;
  Entry root_;
};

}  // namespace

std::vector<std::vector<InlinedCall>> inlined_calls(const SourceLines& sections, uint64_t table_offset,
                                                    std::span<const uint64_t> addresses) {
  for (Cursor units{sections.info}; !units.rest.empty();) {
    CompilationUnit unit(sections, take_unit(units));
    if (unit.has_table(table_offset)) return unit.calls_at(addresses);
  }
  return std::vector<std::vector<InlinedCall>>(addresses.size());
}

}  // namespace lanewise::object
