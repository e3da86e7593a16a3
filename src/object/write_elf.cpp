#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "object/debug/sections.h"
#include "object/describe.h"
#include "object/elf_layout.h"
#include "object/symbol_hash.h"
#include "object/write.h"
#include "support/bits.h"
#include "support/error.h"
#include "support/version.h"

namespace lanewise::object {
namespace {

using enum ElfSection;

struct SectionOffset {
  ElfSection section = text;
  uint64_t offset = 0;
};

using EntryId = Id<struct EntryTag>;

/// A symbol of the image, a kernel's descriptor, or the start of a section.
struct TableEntry {
  std::string name;
  SectionOffset place;
  uint64_t size = 0;
  Linkage linkage = Linkage::internal;
  bool is_hidden = false;
  bool is_external = false;
  bool is_section = false;
  uint32_t name_offset = 0;
  uint32_t index = 0;  ///< In .symtab.
};

/// Bytes whose value depends on an address. They are filled in here, or left to the linker or the loader.
struct Fixup {
  SectionOffset place;
  uint32_t type = elf::kRelocationNone;
  EntryId target;
  int64_t addend = 0;
};

ElfSection elf_section(Section section) {
  constexpr std::array kSections{text, rodata, data, bss, enqueue_handles};
  return kSections[static_cast<size_t>(section)];
}

ElfSection elf_section(DebugSection section) {
  return static_cast<ElfSection>(static_cast<unsigned>(debug_abbrev) + static_cast<unsigned>(section));
}

std::string metadata_note(const Image& image) {
  const std::string body = pack_metadata(describe_image(image));
  const Elf64_Nhdr header{elf::kNoteOwner.size(), static_cast<uint32_t>(body.size()), elf::kMetadataNote};
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  for (const std::string_view part : {elf::kNoteOwner, std::string_view(body)}) {
    bytes += part;
    bytes.resize(align_up(bytes.size(), 4));
  }
  return bytes;
}

/// Reserves every section, lets the layout give addresses, then fills the sections in.
class Writer {
 public:
  Writer(const Image& image, bool is_relocatable)
      : image_(image),
        is_relocatable_(is_relocatable),
        trailer_(code_trailer(image.target)),
        layout_(is_relocatable) {}

  std::string write() {
    reserve_symbols();
    if (!image_.sources.empty()) reserve_debug_sections();
    reserve_symbol_tables();
    reserve_bytes(note, metadata_note(image_), 4);
    // As an assembler lays out .ident: an empty string comes first.
    reserve_bytes(comment, std::string(1, '\0') + producer() + '\0', 1);
    for (const Fixup& fixup : fixups_) {
      if (const std::optional<ElfSection> list = relocation_section_for(fixup))
        layout_.reserve(*list, sizeof(Elf64_Rela), 8);
    }
    if (!is_relocatable_) layout_.reserve(dynamic, dynamic_entries().size() * sizeof(Elf64_Dyn), 8);

    file_ = layout_.finish(image_.code_object_version - elf::kVersionBias, elf_flags(image_.target));

    for (const auto& [section, bytes] : ready_) put({section}, bytes);
    pad_code();
    for (const SymbolId id : image_.symbols.ids()) write_symbol(id);
    for (const Fixup& fixup : fixups_) apply(fixup);
    write_symbol_table(symtab, local_, exported_);
    if (is_relocatable_) return std::move(file_);
    put({dynamic}, dynamic_entries());
    write_symbol_table(dynsym, {}, exported_);
    return std::move(file_);
  }

 private:
  SectionOffset reserve(ElfSection section, uint64_t size, uint64_t alignment) {
    return {section, layout_.reserve(section, size, alignment)};
  }

  /// For a section whose contents depend on no address.
  void reserve_bytes(ElfSection section, const auto& contents, uint64_t alignment) {
    const auto bytes = std::as_bytes(std::span(contents));
    layout_.reserve(section, bytes.size(), alignment);
    ready_.emplace_back(section, std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  }

  uint64_t address(SectionOffset place) const { return layout_.header(place.section).sh_addr + place.offset; }

  void put(SectionOffset place, const auto& contents) {
    const auto bytes = std::as_bytes(std::span(contents));
    if (bytes.empty()) return;
    std::memcpy(&file_[layout_.header(place.section).sh_offset + place.offset], bytes.data(), bytes.size());
  }

  EntryId add_entry(TableEntry entry) {
    std::vector<EntryId>& list = entry.linkage == Linkage::internal ? local_ : exported_;
    const bool is_listed = is_relocatable_ || !entry.is_section;
    const EntryId id = entries_.add(std::move(entry));
    return is_listed ? list.emplace_back(id) : id;
  }

  void reserve_symbols() {
    for (const Symbol& symbol : image_.symbols) {
      std::vector<SectionOffset>& places = descriptors_.emplace_back();
      if (!symbol.kernel) continue;
      for (const Alias& own : names_of(symbol)) {
        places.push_back(reserve(rodata, kDescriptorBytes, kDescriptorBytes));
        add_entry({descriptor_name(own.name), places.back(), kDescriptorBytes, own.linkage});
      }
    }
    bool has_code = false;
    for (const Symbol& symbol : image_.symbols) {
      LW_ASSERT(is_relocatable_ || (!symbol.is_external && !symbol.is_hidden));
      entry_of_.add(EntryId(entries_.size()));
      if (symbol.is_external) continue;
      const ElfSection section =
          symbol.section_name.empty() ? elf_section(section_of(symbol)) : layout_.named(symbol.section_name);
      const uint64_t offset = layout_.reserve(section, symbol.size, alignment_of(symbol));
      for (const Alias& own : names_of(symbol))
        add_entry({own.name, {section, offset + own.offset}, own.size, own.linkage, own.is_hidden});
      has_code |= symbol.section == Section::text;
    }
    if (is_relocatable_) add_external_entries();
    code_bytes_ = layout_.header(text).sh_size;
    if (has_code) reserve(text, trailer_.bytes, trailer_.line_bytes);
    for (const SymbolId id : image_.symbols.ids()) add_fixups(id);
  }

  /// A use of a weak alias is an external symbol of the alias's name, and shares its entry.
  void add_external_entries() {
    std::unordered_map<std::string, EntryId> weak;
    for (const EntryId id : exported_) {
      if (entries_[id].linkage == Linkage::weak) weak.emplace(entries_[id].name, id);
    }
    for (const SymbolId id : image_.symbols.ids()) {
      const Symbol& symbol = image_.symbols[id];
      if (!symbol.is_external) continue;
      const auto alias = weak.find(symbol.name);
      entry_of_[id] = alias != weak.end()
                          ? alias->second
                          : add_entry({symbol.name, {}, 0, symbol.linkage, symbol.is_hidden, true});
    }
  }

  SectionOffset start_of_symbol(SymbolId id) const { return entries_[entry_of_[id]].place; }

  void add_fixups(SymbolId id) {
    constexpr std::array kTypes{elf::kRelocationRel32Lo, elf::kRelocationRel32Hi, elf::kRelocationAbs64};
    const SectionOffset start = start_of_symbol(id);
    for (const Relocation& relocation : image_.symbols[id].relocations) {
      fixups_.push_back({{start.section, start.offset + relocation.offset},
                         kTypes[static_cast<size_t>(relocation.kind)],
                         entry_of_[relocation.symbol],
                         relocation.addend});
    }
    // The entries of a symbol's aliases follow its own.
    for (uint32_t entry = entry_of_[id].index; const SectionOffset descriptor : descriptors_[id]) {
      fixups_.push_back({{rodata, descriptor.offset + kEntryOffsetByte},
                         elf::kRelocationRel64,
                         EntryId(entry++),
                         kEntryOffsetByte});
    }
  }

  void reserve_debug_sections() {
    DebugSections sections = make_debug_sections(image_);
    sections[DebugSection::line] = make_line_table(image_);
    std::array<EntryId, static_cast<size_t>(count)> starts;
    const auto start_of = [&](ElfSection section) {
      EntryId& start = starts[static_cast<size_t>(section)];
      return start ? start : start = add_entry({.place = {section}, .is_section = true});
    };
    for (uint8_t index = 0; const DebugBytes& bytes : sections) {
      const ElfSection section = elf_section(DebugSection{index++});
      if (bytes.size() != 0)
        reserve_bytes(section, bytes.text, section == debug_frame ? kDebugFrameAlign : 1);
      for (const DebugBytes::Fixup& field : bytes.fixups) {
        Fixup& fixup = fixups_.emplace_back(SectionOffset{section, field.offset},
                                            field.symbol ? elf::kRelocationAbs64 : elf::kRelocationAbs32);
        fixup.addend = field.addend;
        if (!field.symbol) {
          fixup.target = start_of(elf_section(field.section));
        } else if (image_.symbols[field.symbol].section != Section::text) {
          fixup.target = entry_of_[field.symbol];
        } else {
          // Not by its symbol, which the linker may bind to another object's copy of a weak function.
          fixup.target = start_of(text);
          fixup.addend += static_cast<int64_t>(start_of_symbol(field.symbol).offset);
        }
      }
    }
  }

  void reserve_hash_tables() {
    const auto name_of = [this](EntryId id) { return std::string_view(entries_[id].name); };
    std::ranges::stable_sort(exported_, {}, [&, count = exported_.size()](EntryId id) {
      return gnu_hash_bucket(name_of(id), count);
    });
    std::vector<std::string_view> names(exported_.size());
    std::ranges::transform(exported_, names.begin(), name_of);
    reserve_bytes(gnu_hash, gnu_hash_table(names), 8);
    reserve_bytes(hash, sysv_hash_table(names), 4);
    layout_.reserve(dynsym, (1 + exported_.size()) * sizeof(Elf64_Sym), 8);
    layout_.set_local_symbols(dynsym, 1);
  }

  void reserve_symbol_tables() {
    if (!is_relocatable_) reserve_hash_tables();
    // .strtab starts as a copy of .dynstr, so that a name has one offset in both.
    std::string strings(1, '\0');
    for (const auto& [list, section] : {std::pair{&exported_, dynstr}, std::pair{&local_, strtab}}) {
      uint32_t index = 1 + (list == &local_ ? 0 : local_.size());
      for (const EntryId id : *list) {
        entries_[id].index = index++;
        if (entries_[id].is_section) continue;
        entries_[id].name_offset = strings.size();
        strings.append(entries_[id].name) += '\0';
      }
      if (section == strtab || !is_relocatable_) reserve_bytes(section, strings, 1);
    }
    layout_.reserve(symtab, (1 + local_.size() + exported_.size()) * sizeof(Elf64_Sym), 8);
    layout_.set_local_symbols(symtab, 1 + local_.size());
  }

  std::vector<Elf64_Dyn> dynamic_entries() const {
    std::vector<Elf64_Dyn> entries;
    const auto add = [&](int64_t tag, uint64_t value) { entries.push_back({tag, {value}}); };
    if (layout_.header(rela).sh_size != 0) {
      add(DT_RELA, address({rela}));
      add(DT_RELASZ, layout_.header(rela).sh_size);
      add(DT_RELAENT, sizeof(Elf64_Rela));
      add(DT_RELACOUNT, layout_.header(rela).sh_size / sizeof(Elf64_Rela));
    }
    add(DT_SYMTAB, address({dynsym}));
    add(DT_SYMENT, sizeof(Elf64_Sym));
    add(DT_STRTAB, address({dynstr}));
    add(DT_STRSZ, layout_.header(dynstr).sh_size);
    add(DT_GNU_HASH, address({gnu_hash}));
    add(DT_HASH, address({hash}));
    add(DT_NULL, 0);
    return entries;
  }

  /// Fills all of .text; the functions then overwrite their parts.
  void pad_code() {
    for (uint64_t offset = 0; offset < layout_.header(text).sh_size; offset += 4) {
      put({text, offset}, std::array{offset < code_bytes_ ? kNopWord : trailer_.word});
    }
  }

  void write_symbol(SymbolId id) {
    const Symbol& symbol = image_.symbols[id];
    put(start_of_symbol(id), symbol.bytes);
    if (!symbol.kernel) return;
    const KernelDescriptor descriptor = describe_kernel(*symbol.kernel, symbol.size, image_.target);
    for (const SectionOffset place : descriptors_[id])
      put(place, encode_descriptor(descriptor, *image_.target.processor));
  }

  /// The section whose relocation leaves this fixup to the linker or the loader; none if it is filled in
  /// here.
  std::optional<ElfSection> relocation_section_for(const Fixup& fixup) const {
    if (is_relocatable_) return layout_.relocations_of(fixup.place.section);
    return fixup.place.section == data && fixup.type == elf::kRelocationAbs64 ? std::optional(rela)
                                                                              : std::nullopt;
  }

  void apply(const Fixup& fixup) {
    const uint64_t target = address(entries_[fixup.target].place) + fixup.addend;
    const bool is_absolute = fixup.type == elf::kRelocationAbs32 || fixup.type == elf::kRelocationAbs64;
    uint64_t value = is_absolute ? target : target - address(fixup.place);
    if (const std::optional<ElfSection> list = relocation_section_for(fixup)) {
      const Elf64_Rela entry =
          is_relocatable_
              ? Elf64_Rela{fixup.place.offset, ELF64_R_INFO(entries_[fixup.target].index, fixup.type),
                           fixup.addend}
              : Elf64_Rela{address(fixup.place), elf::kRelocationRelative64, static_cast<int64_t>(target)};
      put({*list, listed_[*list]++ * sizeof entry}, std::array{entry});
      value = 0;
    }
    if (fixup.type == elf::kRelocationAbs64 || fixup.type == elf::kRelocationRel64)
      return put(fixup.place, std::array{value});
    put(fixup.place,
        std::array{static_cast<uint32_t>(fixup.type == elf::kRelocationRel32Hi ? value >> 32 : value)});
  }

  /// Exported symbols are protected: references within the code object are bound to them. An external one is
  /// too, which lets the linker resolve its distance whatever the visibility of its definition.
  Elf64_Sym elf_symbol(const TableEntry& entry) const {
    const bool is_local = entry.linkage == Linkage::internal;
    const unsigned binding = is_local ? STB_LOCAL : entry.linkage == Linkage::weak ? STB_WEAK : STB_GLOBAL;
    const unsigned type = entry.is_external             ? STT_NOTYPE
                          : entry.is_section            ? STT_SECTION
                          : entry.place.section == text ? STT_FUNC
                                                        : STT_OBJECT;
    return {.st_name = entry.name_offset,
            .st_info = static_cast<uint8_t>(ELF64_ST_INFO(binding, type)),
            .st_other = static_cast<uint8_t>(is_local          ? STV_DEFAULT
                                             : entry.is_hidden ? STV_HIDDEN
                                                               : STV_PROTECTED),
            .st_shndx = entry.is_external ? uint16_t{SHN_UNDEF} : layout_.index(entry.place.section),
            .st_value = address(entry.place),
            .st_size = entry.size};
  }

  void write_symbol_table(ElfSection section, std::span<const EntryId> local,
                          std::span<const EntryId> exported) {
    std::vector<Elf64_Sym> table(1);
    for (const EntryId id : local) table.push_back(elf_symbol(entries_[id]));
    for (const EntryId id : exported) table.push_back(elf_symbol(entries_[id]));
    put({section}, table);
  }

  const Image& image_;
  bool is_relocatable_;
  CodeTrailer trailer_;
  ElfLayout layout_;
  IdVector<EntryId, TableEntry> entries_;
  IdVector<SymbolId, EntryId> entry_of_;
  IdVector<SymbolId, std::vector<SectionOffset>> descriptors_;
  std::vector<EntryId> local_;
  std::vector<EntryId> exported_;
  std::vector<std::pair<ElfSection, std::string>> ready_;
  std::vector<Fixup> fixups_;
  std::unordered_map<ElfSection, size_t> listed_;  ///< The entries that each section has so far.
  uint64_t code_bytes_ = 0;
  std::string file_;
};

std::string write_elf(const Image& image, bool is_relocatable) {
  check_writable(image);
  const std::optional<Image> completed = with_preload_prologues(image);
  return Writer(completed ? *completed : image, is_relocatable).write();
}

}  // namespace

std::string write_code_object(const Image& image) { return write_elf(image, false); }
std::string write_relocatable(const Image& image) { return write_elf(image, true); }

}  // namespace lanewise::object
