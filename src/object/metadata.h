#pragma once

// The MessagePack note from which a runtime learns how to launch each kernel.

#include <string>
#include <string_view>
#include <vector>

#include "object/code_object.h"

namespace lanewise::object {

/// `amdhsa.version` in code object version 4, and from 5 on.
inline constexpr std::array<uint32_t, 2> kMetadataOfVersion4{1, 1}, kMetadataOfVersion5{1, 2};

struct Metadata {
  std::vector<KernelMetadata> kernels;
  std::vector<std::string> printf_formats;
  std::string target;
  std::array<uint32_t, 2> version{};
};

/// Throws `Error` if the note is malformed or lacks a key that a launch needs. Unknown keys are ignored.
Metadata unpack_metadata(std::string_view note);

std::string pack_metadata(const Metadata& metadata);

/// The YAML document that stands for the note in assembly text.
std::string metadata_yaml(const Metadata& metadata);

}  // namespace lanewise::object
