#include "object/descriptor.h"

#include <cstring>

#include "support/bits.h"
#include "support/error.h"

namespace lanewise::object {

using Words = std::array<uint32_t, kDescriptorBytes / 4>;

KernelDescriptor decode_descriptor(std::span<const uint8_t, kDescriptorBytes> bytes,
                                   const Processor& processor) {
  Words words;
  std::memcpy(words.data(), bytes.data(), kDescriptorBytes);
  KernelDescriptor descriptor;
  std::memcpy(&descriptor.entry_offset, &bytes[kEntryOffsetByte], sizeof descriptor.entry_offset);
  for (const model::DescriptorField& field : model::descriptor_fields()) {
    if (!field.exists_on(processor)) continue;
    descriptor.*field.member = (words[field.first_bit / 32] >> field.first_bit % 32) & low_bits(field.width);
  }
  return descriptor;
}

std::array<uint8_t, kDescriptorBytes> encode_descriptor(const KernelDescriptor& descriptor,
                                                        const Processor& processor) {
  Words words{};
  for (const model::DescriptorField& field : model::descriptor_fields()) {
    if (!field.exists_on(processor)) continue;
    LW_ASSERT(descriptor.*field.member <= low_bits(field.width));
    words[field.first_bit / 32] |= descriptor.*field.member << field.first_bit % 32;
  }
  std::array<uint8_t, kDescriptorBytes> bytes;
  std::memcpy(bytes.data(), words.data(), kDescriptorBytes);
  std::memcpy(&bytes[kEntryOffsetByte], &descriptor.entry_offset, sizeof descriptor.entry_offset);
  return bytes;
}

}  // namespace lanewise::object
