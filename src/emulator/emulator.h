#pragma once

// Runs any producer's code object on the CPU, strictly. See docs/emulator.md.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/image_argument.h"
#include "emulator/settings.h"

namespace lanewise::emulator {

/// One explicit kernel argument.
struct Argument {
  enum class Kind : uint8_t {
    buffer,  ///< Global memory holding `bytes`, which the kernel updates in place.
    null,    ///< A null global pointer.
    local,   ///< A pointer to `local_bytes` of LDS.
    value,   ///< `bytes`, by value.
    image,   ///< `bytes` are its texels, with no gaps, and are updated in place.
    sampler,
    pointer,  ///< `address`, which should lie in one of the launch's mappings.
  };

  Kind kind = Kind::null;
  std::vector<uint8_t> bytes;
  uint32_t local_bytes = 0;
  ImageLayout image;
  SamplerState sampler;
  /// The caller's own memory, which a buffer then holds in place of `bytes`. Those of two buffers may
  /// overlap.
  std::optional<std::span<uint8_t>> borrowed;
  bool read_only = false;  ///< Makes a store to a buffer a fault.
  /// The kernel's name for it. Without names, arguments go in order. Those of one name are joined, if
  /// it takes a value; a buffer among them gives its address.
  std::string name;
  uint64_t address = 0;
};

/// The caller's memory, which the kernel finds at a known address, so that it can follow pointers to it.
/// Mappings whose addresses and bytes overlap alike become one.
struct Mapping {
  std::string name;
  uint64_t address = 0;
  std::span<uint8_t> bytes;
  bool read_only = false;
};

enum class Stream : uint8_t { output, error };

struct Launch {
  std::string kernel;
  unsigned dimensions = 1;
  /// In work-items. The last group along an axis is partial if `local_size` does not divide this.
  std::array<uint32_t, 3> global_size{1, 1, 1};
  std::array<uint32_t, 3> local_size{1, 1, 1};
  /// Stands for those two, with the work-group size that the kernel requires.
  std::optional<std::array<uint32_t, 3>> groups;
  std::array<uint64_t, 3> global_offset{};
  uint32_t dynamic_lds_bytes = 0;
  std::vector<Argument> arguments;
  std::vector<Mapping> mappings;
  /// The least scratch of each lane if the kernel's stack has no fixed size. The default is HIP's.
  uint32_t stack_bytes = 1024;
  /// False acts as firmware that cannot preload arguments: it runs the prologue that loads them.
  bool preloads_arguments = true;
  Settings settings;
  /// Receives the text of each of the kernel's printf calls and failed assertions.
  std::function<void(Stream, std::string_view)> print;
  /// Runs the code object's constructors before the kernel and its destructors after, as a runtime does.
  bool runs_constructors = false;
};

/// Runs the launch to its end, given the bytes of a loadable code object.
/// Throws `UsageError` if the launch does not fit the kernel, `Error` for a bad code object, and `Fault`.
Statistics run(std::string_view code_object, Launch& launch);

}  // namespace lanewise::emulator
