#pragma once

// The parts of AMD's HSA ABI that front ends, the code generator and the object writer all speak of.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/flags.h"
#include "target/model/launch.h"
#include "target/model/resource_words.h"
#include "target/target.h"

namespace lanewise {

enum class AddressSpace : uint8_t { flat, global, local, constant, scratch, buffer };

/// Who can see a symbol. Only `internal` symbols stay out of the dynamic symbol table.
enum class Linkage : uint8_t { internal, exported, weak };

/// A further name, which is never internal, for a function or for a part of a variable.
struct Alias {
  std::string name;
  Linkage linkage = Linkage::exported;
  bool is_hidden = false;
  uint64_t offset = 0;
  uint64_t size = 0;  ///< Of the part. A function's alias has the function's size.
};

/// Of the variables through which one kernel enqueues another. The runtime fills them in.
inline constexpr std::string_view kEnqueueHandleSection = ".amdgpu.kernel.runtime.handle";

/// One entry of a kernel's `.args` metadata. Strings are spelt as there; empty means absent.
struct KernelArgument {
  std::string name;
  std::string type_name;
  std::string value_kind;  ///< by_value, global_buffer, dynamic_shared_pointer, hidden_block_count_x, ...
  std::string address_space;
  std::string access;
  std::string actual_access;
  uint32_t offset = 0;
  uint32_t size = 0;
  uint32_t pointee_align = 0;
  bool is_const = false;
  bool is_restrict = false;
  bool is_volatile = false;
  bool is_pipe = false;

  bool hidden() const { return value_kind.starts_with("hidden_"); }
  bool operator==(const KernelArgument&) const = default;
};

/// What a runtime must know to launch a kernel, apart from the resources that its code uses.
struct KernelSignature {
  std::vector<KernelArgument> arguments;  ///< The explicit ones, then the hidden ones.
  uint32_t kernarg_bytes = 0;
  uint32_t kernarg_align = 4;
  uint32_t max_group_size = model::kMaxGroupSize;
  std::array<uint32_t, 3> required_group_size{};  ///< Zeros if any size will do.
  std::array<uint32_t, 3> group_size_hint{};
  std::string vec_type_hint;
  std::string language;
  std::array<uint32_t, 2> language_version{};
  bool uniform_group_size = false;
  std::array<uint32_t, 3> max_group_counts{};  ///< Zero where there is no limit.
  std::string enqueue_handle;                  ///< The symbol of the kernel's handle, if it has one.
  std::string kind;  ///< "init" or "fini" if the runtime is to launch it on loading or unloading.
  Modes placement;   ///< Those that the descriptor holds: `cu_mode` and `tg_split`.

  bool operator==(const KernelSignature&) const = default;
};

/// The values that the hardware can place in registers before a wave starts, in their order there.
enum class KernelInput : uint8_t {
  private_segment_buffer,
  dispatch_ptr,
  queue_ptr,
  kernarg_ptr,
  dispatch_id,
  flat_scratch_init,
  private_segment_size,
  group_id_x,
  group_id_y,
  group_id_z,
  group_info,
  scratch_wave_offset,  ///< Only where scratch is not architected.
  work_item_id_x,
  work_item_id_y,
  work_item_id_z,
};
using KernelInputs = Flags<KernelInput, uint16_t>;

/// The registers that the hardware fills for an input.
constexpr unsigned input_dwords(KernelInput input) {
  if (input == KernelInput::private_segment_buffer) return model::kBufferResourceDwords;
  return input <= KernelInput::flat_scratch_init ? 2 : 1;
}

/// The float state that a wave starts with. Unless it `is_dynamic`, rounding is to nearest even.
struct FloatMode {
  bool f32_denormals = true;
  bool f16_f64_denormals = true;
  bool ieee = true;
  bool dx10_clamp = true;
  /// Both kinds of denormals are kept above, yet the wave may flush any. The code must be right either way,
  /// and must not write the mode.
  bool may_flush = false;
  /// With `may_flush`: the bits of MODE.FP_DENORM that a kernel starts without.
  uint8_t flushed_at_start = 0;
  /// The function may run in any rounding mode, and its calls may change the mode: LLVM's `strictfp`.
  bool is_dynamic = false;
  /// With `is_dynamic`: the MODE.FP_ROUND that a kernel starts with.
  uint8_t rounding_at_start = 0;

  bool operator==(const FloatMode&) const = default;
};

}  // namespace lanewise
