#pragma once

// What both writers derive from an image, so that the ELF file and the assembly text cannot differ.

#include <cstdint>
#include <string>

#include "isa/table.h"
#include "object/descriptor.h"
#include "object/image.h"
#include "object/metadata.h"

namespace lanewise::object {

/// The code ends with s_code_end up to a cache line and for three more, which instruction prefetch may read.
inline constexpr unsigned kCodeLineBytes = 128;
inline constexpr unsigned kCodeTrailerBytes = 3 * kCodeLineBytes;

/// Throws `Error` if the image's version, names or sizes cannot be written.
void check_writable(const Image& image);

/// Constants that hold addresses go with the writable data, as the loader has to patch them.
Section section_of(const Symbol& symbol);

uint32_t alignment_of(const Symbol& symbol);

/// Kernels are exported whatever their linkage, as a runtime finds them by name.
Linkage linkage_of(const Symbol& symbol);

inline std::string descriptor_name(const Symbol& kernel) {
  return kernel.name + std::string(kDescriptorSuffix);
}

/// All but `entry_offset`.
KernelDescriptor describe_kernel(const Kernel& kernel, uint64_t code_bytes, Target target);

Metadata describe_image(const Image& image);

/// The encoding of an instruction with no operands.
uint32_t filler_word(isa::Op op, Target target);

}  // namespace lanewise::object
