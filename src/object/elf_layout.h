#pragma once

// The sections and segments of an ELF file: where each lies, and the headers that say so.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "object/elf_constants.h"

namespace lanewise::object {

/// In the order of the file. Those that `ElfLayout::named` adds come after `count`.
enum class ElfSection : uint16_t {  // NOLINT(performance-enum-size)
  note,
  dynsym,
  gnu_hash,
  hash,
  dynstr,
  rela,
  rodata,
  enqueue_handles,
  text,
  dynamic,
  data,
  bss,
  comment,
  debug_abbrev,  ///< From here on as in `DebugSection`.
  debug_info,
  debug_line,
  debug_rnglists,
  debug_loclists,
  debug_frame,
  rela_rodata,
  rela_text,
  rela_data,
  rela_debug_info,
  rela_debug_line,
  rela_debug_rnglists,
  rela_debug_loclists,
  rela_debug_frame,
  symtab,
  strtab,
  shstrtab,
  count,
};

class ElfLayout {
 public:
  /// A relocatable object has no segments, and all its sections are at address 0.
  explicit ElfLayout(bool is_relocatable);

  /// In a relocatable object, the section of writable data that has this name.
  ElfSection named(const std::string& name);
  /// Where a relocatable object lists the relocations of `section`.
  ElfSection relocations_of(ElfSection section) const;

  /// Makes room at the end of a section, and returns the offset within it. A section that is never
  /// reserved in is left out.
  uint64_t reserve(ElfSection section, uint64_t size, uint64_t alignment);

  /// Symbol tables start with their local symbols, and their headers say how many those are.
  void set_local_symbols(ElfSection table, uint32_t count) { at(table).header.sh_info = count; }

  /// Ends reserving, and returns the file with its headers written and its sections zero.
  std::string finish(uint8_t abi_version, uint32_t flags);

  /// Its offset and address are known after `finish`, as is `index`.
  const Elf64_Shdr& header(ElfSection section) const { return at(section).header; }
  uint16_t index(ElfSection section) const { return at(section).index; }

 private:
  struct Entry {
    std::string name;
    Elf64_Shdr header{};
    uint16_t index = 0;
    bool present = false;
  };

  Entry& at(ElfSection section) { return entries_[static_cast<size_t>(section)]; }
  const Entry& at(ElfSection section) const { return entries_[static_cast<size_t>(section)]; }

  std::string name_sections();
  void pack_sections();
  std::vector<Elf64_Phdr> place_sections();

  bool is_relocatable_;
  std::vector<Entry> entries_;  // Each named section is followed by that of its relocations.
  std::map<std::string, ElfSection> named_;
};

}  // namespace lanewise::object
