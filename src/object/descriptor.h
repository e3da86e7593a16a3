#pragma once

// A kernel descriptor as it lies in a code object.

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "target/model/kernel_descriptor.h"
#include "target/model/registers.h"

namespace lanewise::object {

using model::kDescriptorBytes;
using model::kEntryOffsetByte;
using model::KernelDescriptor;
using model::kSgprBlock;

/// A descriptor's symbol is its kernel's with this after it.
inline constexpr std::string_view kDescriptorSuffix = ".kd";
inline constexpr unsigned kAccumOffsetUnit = model::kAgprAlign;

/// Firmware that preloads arguments starts a wave this far past the entry point. The code before that loads
/// the same registers, for firmware that does not.
inline constexpr unsigned kPreloadPrologueBytes = 256;

KernelDescriptor decode_descriptor(std::span<const uint8_t, kDescriptorBytes> bytes,
                                   const Processor& processor);
std::array<uint8_t, kDescriptorBytes> encode_descriptor(const KernelDescriptor& descriptor,
                                                        const Processor& processor);

}  // namespace lanewise::object
