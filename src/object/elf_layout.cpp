#include "object/elf_layout.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "support/bits.h"
#include "support/error.h"
#include "target/abi.h"

namespace lanewise::object {
namespace {

using enum ElfSection;

constexpr uint64_t kPageBytes = 4096;
constexpr uint32_t kNotLoaded = 0, kRead = PF_R, kExecute = PF_R | PF_X, kWrite = PF_R | PF_W;

struct SectionKind {
  std::string_view name;
  uint32_t type;
  uint32_t access;           ///< A run of sections with the same access is one segment.
  uint64_t entry_bytes = 0;  ///< 1 marks strings that a linker may merge.
  std::optional<ElfSection> link;
  std::optional<ElfSection> relocates;
};

constexpr std::array<SectionKind, static_cast<size_t>(count)> kKinds{{
    {".note", SHT_NOTE, kRead},
    {".dynsym", SHT_DYNSYM, kRead, sizeof(Elf64_Sym), dynstr},
    {".gnu.hash", SHT_GNU_HASH, kRead, 0, dynsym},
    {".hash", SHT_HASH, kRead, sizeof(Elf64_Word), dynsym},
    {".dynstr", SHT_STRTAB, kRead},
    {".rela.dyn", SHT_RELA, kRead, sizeof(Elf64_Rela), dynsym},
    {".rodata", SHT_PROGBITS, kRead},
    {kEnqueueHandleSection, SHT_PROGBITS, kRead},
    {".text", SHT_PROGBITS, kExecute},
    {".dynamic", SHT_DYNAMIC, kWrite, sizeof(Elf64_Dyn), dynstr},
    {".data", SHT_PROGBITS, kWrite},
    {".bss", SHT_NOBITS, kWrite},
    {".comment", SHT_PROGBITS, kNotLoaded, 1},
    {".debug_abbrev", SHT_PROGBITS, kNotLoaded},
    {".debug_info", SHT_PROGBITS, kNotLoaded},
    {".debug_line", SHT_PROGBITS, kNotLoaded},
    {".debug_rnglists", SHT_PROGBITS, kNotLoaded},
    {".debug_loclists", SHT_PROGBITS, kNotLoaded},
    {".debug_frame", SHT_PROGBITS, kNotLoaded},
    {".rela.rodata", SHT_RELA, kNotLoaded, sizeof(Elf64_Rela), symtab, rodata},
    {".rela.text", SHT_RELA, kNotLoaded, sizeof(Elf64_Rela), symtab, text},
    {".rela.data", SHT_RELA, kNotLoaded, sizeof(Elf64_Rela), symtab, data},
    {".rela.debug_info", SHT_RELA, kNotLoaded, sizeof(Elf64_Rela), symtab, debug_info},
    {".rela.debug_line", SHT_RELA, kNotLoaded, sizeof(Elf64_Rela), symtab, debug_line},
    {".rela.debug_rnglists", SHT_RELA, kNotLoaded, sizeof(Elf64_Rela), symtab, debug_rnglists},
    {".rela.debug_loclists", SHT_RELA, kNotLoaded, sizeof(Elf64_Rela), symtab, debug_loclists},
    {".rela.debug_frame", SHT_RELA, kNotLoaded, sizeof(Elf64_Rela), symtab, debug_frame},
    {".symtab", SHT_SYMTAB, kNotLoaded, sizeof(Elf64_Sym), strtab},
    {".strtab", SHT_STRTAB, kNotLoaded},
    {".shstrtab", SHT_STRTAB, kNotLoaded},
}};

/// Of the section at this place in the file.
SectionKind kind_of(size_t place, std::string_view name) {
  if (place < kKinds.size()) return kKinds[place];
  if ((place - kKinds.size()) % 2 != 0)
    return {name, SHT_RELA, kNotLoaded, sizeof(Elf64_Rela), symtab, static_cast<ElfSection>(place - 1)};
  const uint32_t type = name.starts_with(".init_array")      ? SHT_INIT_ARRAY
                        : name.starts_with(".fini_array")    ? SHT_FINI_ARRAY
                        : name.starts_with(".preinit_array") ? SHT_PREINIT_ARRAY
                                                             : SHT_PROGBITS;
  return {name, type, kWrite};
}

uint64_t section_flags(uint32_t access) {
  return (access != kNotLoaded ? SHF_ALLOC : 0) | (access == kExecute ? SHF_EXECINSTR : 0) |
         (access == kWrite ? SHF_WRITE : 0);
}

Elf64_Phdr segment_over(const Elf64_Shdr& section, uint32_t type, uint32_t access) {
  return {type,
          access,
          section.sh_offset,
          section.sh_addr,
          section.sh_addr,
          section.sh_size,
          section.sh_size,
          section.sh_addralign};
}

}  // namespace

ElfLayout::ElfLayout(bool is_relocatable) : is_relocatable_(is_relocatable), entries_(kKinds.size()) {}

ElfSection ElfLayout::named(const std::string& name) {
  LW_ASSERT(is_relocatable_);
  const auto [found, is_new] = named_.try_emplace(name, static_cast<ElfSection>(entries_.size()));
  if (is_new) entries_.insert(entries_.end(), {{.name = name}, {.name = ".rela" + name}});
  if (entries_.size() >= SHN_LORESERVE) fail("the module's variables are in too many sections");
  return found->second;
}

ElfSection ElfLayout::relocations_of(ElfSection section) const {
  if (section >= count) return static_cast<ElfSection>(static_cast<size_t>(section) + 1);
  return static_cast<ElfSection>(std::ranges::find(kKinds, section, &SectionKind::relocates) -
                                 kKinds.begin());
}

uint64_t ElfLayout::reserve(ElfSection section, uint64_t size, uint64_t alignment) {
  Entry& entry = at(section);
  const uint64_t offset = align_up(entry.header.sh_size, alignment);
  entry.present = true;
  entry.header.sh_size = offset + size;
  entry.header.sh_addralign = std::max(entry.header.sh_addralign, alignment);
  if (entry.header.sh_size >= elf::kAddressLimit) fail("the module's variables are too large");
  return offset;
}

/// Numbers the sections, fills in all of their headers but the place, and returns .shstrtab.
std::string ElfLayout::name_sections() {
  at(shstrtab).present = true;
  uint16_t next_index = 1;
  for (Entry& entry : entries_) entry.index = entry.present ? next_index++ : 0;
  std::string names(1, '\0');
  for (size_t i = 0; i < entries_.size(); ++i) {
    if (!entries_[i].present) continue;
    const SectionKind kind = kind_of(i, entries_[i].name);
    Elf64_Shdr& header = entries_[i].header;
    header.sh_name = names.size();
    header.sh_type = kind.type;
    header.sh_flags = section_flags(kind.access);
    if (kind.type == SHT_PROGBITS && kind.entry_bytes == 1) header.sh_flags |= SHF_MERGE | SHF_STRINGS;
    // Only the bounds of a named section may refer to it, which does not keep it under --gc-sections.
    if (i >= kKinds.size() && kind.access == kWrite) header.sh_flags |= SHF_GNU_RETAIN;
    header.sh_entsize = kind.entry_bytes;
    header.sh_link = kind.link ? index(*kind.link) : 0;
    if (kind.relocates) {
      header.sh_flags |= SHF_INFO_LINK;
      header.sh_info = index(*kind.relocates);
    }
    names.append(kind.name) += '\0';
  }
  reserve(shstrtab, names.size(), 1);
  return names;
}

void ElfLayout::pack_sections() {
  uint64_t offset = sizeof(Elf64_Ehdr);
  for (Entry& entry : entries_) {
    if (!entry.present) continue;
    entry.header.sh_offset = align_up(offset, entry.header.sh_addralign);
    if (entry.header.sh_type != SHT_NOBITS) offset = entry.header.sh_offset + entry.header.sh_size;
  }
}

/// The file is packed. Each segment's addresses run ahead of its file offsets by at least a page more than
/// those of the one before, so that no page has two kinds of access.
std::vector<Elf64_Phdr> ElfLayout::place_sections() {
  // The header table, three loaded ones, and those for .dynamic, the stack and the note.
  constexpr unsigned kSegments = 7;
  uint64_t segment_align = kPageBytes;
  for (const Entry& entry : entries_) segment_align = std::max(segment_align, entry.header.sh_addralign);
  const uint64_t table_bytes = (at(text).present ? kSegments : kSegments - 1) * sizeof(Elf64_Phdr);
  const uint64_t start = sizeof(Elf64_Ehdr);
  std::vector<Elf64_Phdr> segments{{PT_PHDR, kRead, start, start, start, table_bytes, table_bytes, 8},
                                   {.p_type = PT_LOAD, .p_flags = kRead, .p_align = segment_align}};
  uint64_t offset = start + table_bytes, lead = 0;
  for (size_t i = 0; i < entries_.size(); ++i) {
    if (!entries_[i].present) continue;
    Elf64_Shdr& header = entries_[i].header;
    const uint32_t access = kKinds[i].access;
    header.sh_offset = align_up(offset, header.sh_addralign);
    const uint64_t end = header.sh_offset + header.sh_size;
    if (header.sh_type != SHT_NOBITS) offset = end;
    if (access == kNotLoaded) continue;
    const bool starts_segment = access != segments.back().p_flags;
    if (starts_segment) lead += segment_align;
    header.sh_addr = header.sh_offset + lead;
    if (starts_segment) segments.push_back(segment_over(header, PT_LOAD, access));
    Elf64_Phdr& segment = segments.back();
    segment.p_align = segment_align;
    segment.p_filesz = offset - segment.p_offset;
    segment.p_memsz = end - segment.p_offset;
  }
  segments.push_back(segment_over(header(dynamic), PT_DYNAMIC, kWrite));
  segments.push_back({.p_type = PT_GNU_STACK, .p_flags = kWrite});
  segments.push_back(segment_over(header(note), PT_NOTE, kRead));
  LW_ASSERT(segments.size() * sizeof(Elf64_Phdr) == table_bytes);
  return segments;
}

std::string ElfLayout::finish(uint8_t abi_version, uint32_t flags) {
  const std::string names = name_sections();
  std::vector<Elf64_Phdr> segments;
  if (is_relocatable_) {
    pack_sections();
  } else {
    segments = place_sections();
  }
  const Entry& last = *std::ranges::find_if(entries_.rbegin(), entries_.rend(), &Entry::present);
  const Elf64_Ehdr file_header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, elf::kOsAbiHsa,
                  abi_version},
      .e_type = static_cast<uint16_t>(is_relocatable_ ? ET_REL : ET_DYN),
      .e_machine = EM_AMDGPU,
      .e_version = EV_CURRENT,
      .e_phoff = is_relocatable_ ? 0 : sizeof(Elf64_Ehdr),
      .e_shoff = align_up(last.header.sh_offset + last.header.sh_size, alignof(Elf64_Shdr)),
      .e_flags = flags,
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_phentsize = static_cast<uint16_t>(is_relocatable_ ? 0 : sizeof(Elf64_Phdr)),
      .e_phnum = static_cast<uint16_t>(segments.size()),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<uint16_t>(last.index + 1),
      .e_shstrndx = index(shstrtab),
  };
  std::string file(file_header.e_shoff + file_header.e_shnum * sizeof(Elf64_Shdr), '\0');
  std::memcpy(file.data(), &file_header, sizeof file_header);
  if (!is_relocatable_)
    std::memcpy(&file[file_header.e_phoff], segments.data(), segments.size() * sizeof(Elf64_Phdr));
  file.replace(header(shstrtab).sh_offset, names.size(), names);
  for (const Entry& entry : entries_) {
    if (!entry.present) continue;
    std::memcpy(&file[file_header.e_shoff + entry.index * sizeof(Elf64_Shdr)], &entry.header,
                sizeof(Elf64_Shdr));
  }
  return file;
}

}  // namespace lanewise::object
