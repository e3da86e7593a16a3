#pragma once

// The arguments that the runtime puts after a kernel's own, in code object versions 5 and 6. The layout is
// that of emitHiddenKernelArgs in LLVM's AMDGPUHSAMetadataStreamer.cpp.

#include <cstdint>
#include <string_view>

#include "target/enum_table.h"

namespace lanewise::model {

inline constexpr uint32_t kHiddenArgumentBytes = 256;
inline constexpr uint32_t kHiddenArgumentAlign = 8;

/// In the order of their offsets. The last three are for processors that have no register for them.
enum class Hidden : uint8_t {
  block_count_x,
  block_count_y,
  block_count_z,
  group_size_x,
  group_size_y,
  group_size_z,
  remainder_x,
  remainder_y,
  remainder_z,
  global_offset_x,
  global_offset_y,
  global_offset_z,
  grid_dims,
  printf_buffer,
  hostcall_buffer,
  multigrid_sync_arg,
  heap_v1,
  default_queue,
  completion_action,
  dynamic_lds_size,
  private_base,
  shared_base,
  queue_ptr,
};
inline constexpr unsigned kHiddenCount = static_cast<unsigned>(Hidden::queue_ptr) + 1;

struct HiddenArgument {
  std::string_view value_kind;  ///< As the metadata spells it.
  uint8_t offset;               ///< From the first hidden argument.
  uint8_t size;
};

inline constexpr EnumTable<Hidden, kHiddenCount, HiddenArgument> kHiddenArguments{{
    {Hidden::block_count_x, {"hidden_block_count_x", 0, 4}},
    {Hidden::block_count_y, {"hidden_block_count_y", 4, 4}},
    {Hidden::block_count_z, {"hidden_block_count_z", 8, 4}},
    {Hidden::group_size_x, {"hidden_group_size_x", 12, 2}},
    {Hidden::group_size_y, {"hidden_group_size_y", 14, 2}},
    {Hidden::group_size_z, {"hidden_group_size_z", 16, 2}},
    {Hidden::remainder_x, {"hidden_remainder_x", 18, 2}},
    {Hidden::remainder_y, {"hidden_remainder_y", 20, 2}},
    {Hidden::remainder_z, {"hidden_remainder_z", 22, 2}},
    {Hidden::global_offset_x, {"hidden_global_offset_x", 40, 8}},
    {Hidden::global_offset_y, {"hidden_global_offset_y", 48, 8}},
    {Hidden::global_offset_z, {"hidden_global_offset_z", 56, 8}},
    {Hidden::grid_dims, {"hidden_grid_dims", 64, 2}},
    {Hidden::printf_buffer, {"hidden_printf_buffer", 72, 8}},
    {Hidden::hostcall_buffer, {"hidden_hostcall_buffer", 80, 8}},
    {Hidden::multigrid_sync_arg, {"hidden_multigrid_sync_arg", 88, 8}},
    {Hidden::heap_v1, {"hidden_heap_v1", 96, 8}},
    {Hidden::default_queue, {"hidden_default_queue", 104, 8}},
    {Hidden::completion_action, {"hidden_completion_action", 112, 8}},
    {Hidden::dynamic_lds_size, {"hidden_dynamic_lds_size", 120, 4}},
    {Hidden::private_base, {"hidden_private_base", 192, 4}},
    {Hidden::shared_base, {"hidden_shared_base", 196, 4}},
    {Hidden::queue_ptr, {"hidden_queue_ptr", 200, 8}},
}};

}  // namespace lanewise::model
