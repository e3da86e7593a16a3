#pragma once

// What both writers derive from an image, so that the ELF file and the assembly text cannot differ.

#include <cstdint>
#include <optional>
#include <string>

#include "object/descriptor.h"
#include "object/image.h"
#include "object/metadata.h"

namespace lanewise::object {

/// s_nop 0 and s_code_end are encoded alike on every processor that has them.
inline constexpr uint32_t kNopWord = 0xbf800000;
inline constexpr uint32_t kCodeEndWord = 0xbf9f0000;

/// `model::CodePadding` as bytes: the code ends with `word` up to a multiple of `line_bytes`, and for `bytes`
/// more.
struct CodeTrailer {
  uint32_t word = kNopWord;
  unsigned line_bytes = 4;
  unsigned bytes = 0;
};

CodeTrailer code_trailer(Target target);

uint32_t elf_flags(Target target);

/// `image` with a prologue in each kernel that preloads arguments; none if no kernel does.
std::optional<Image> with_preload_prologues(const Image& image);

/// Throws `Error` if the image's version, names or sizes cannot be written.
void check_writable(const Image& image);

/// Constants that hold addresses go with the writable data, as the loader has to patch them.
Section section_of(const Symbol& symbol);

uint32_t alignment_of(const Symbol& symbol);

/// Kernels are exported whatever their linkage, as a runtime finds them by name.
Linkage linkage_of(const Symbol& symbol);

/// The symbol's own name, then its aliases, each with the size that its entry in a symbol table has.
std::vector<Alias> names_of(const Symbol& symbol);

inline std::string descriptor_name(const std::string& kernel) {
  return kernel + std::string(kDescriptorSuffix);
}

/// All but `entry_offset`.
KernelDescriptor describe_kernel(const Kernel& kernel, uint64_t code_bytes, Target target);

Metadata describe_image(const Image& image);

}  // namespace lanewise::object
