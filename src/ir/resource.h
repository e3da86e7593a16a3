#pragma once

// The payload of the operations on images and buffer resources.

#include <cstdint>

#include "support/flags.h"
#include "target/access.h"

namespace lanewise::ir {

enum class ResourceForm : uint8_t {
  plain,      ///< A buffer's bytes, or an image's texel at integer coordinates.
  formatted,  ///< A buffer's element, in the format that its resource gives.
  typed,      ///< Likewise, in the access's own `format`.
  sample,
  gather,
  gather_fragments,  ///< One channel of four fragments of a multisampled texel.
  size,
  level_of_detail,
};

/// In the order of the hardware's field.
enum class ImageDim : uint8_t { d1, d2, d3, cube, d1_array, d2_array, d2_msaa, d2_msaa_array };

/// What an image address holds besides its coordinates.
enum class ImageOption : uint8_t {
  compare,
  gradients,
  bias,
  level,
  level_zero,
  mip,
  clamp,
  offset,
  half_gradients,
  // No part of the address. With either, a load's result has one more dword, which is 0 unless it failed.
  fetch_status,   ///< tfe. Buffer loads take it too.
  level_warning,  ///< lwe.
};

struct ResourceAccess {
  Flags<ImageOption, uint16_t> options;
  ResourceForm form = ResourceForm::plain;
  ImageDim dim = ImageDim::d1;
  Scope scope = Scope::lane;  ///< Any other makes it a relaxed atomic access of that scope.
  AtomicOp atomic = AtomicOp::swap;
  uint8_t format = 0;  ///< Or the bytes of a plain load into LDS or with `fetch_status`.
  /// An image's channel mask, or the number of components of a formatted buffer access.
  uint8_t channels : 7 = 0;
  bool asynchronous : 1 = false;  ///< As `Access::asynchronous`.
  /// The hardware's cache bits, as the intrinsics' operand has them on this processor.
  uint8_t policy = 0;
  bool is_volatile : 1 = false;
  bool nontemporal : 1 = false;
  bool half_data : 1 = false;  ///< Components have 16 bits, two to a dword.
  bool half_coordinates : 1 = false;
  bool unnormalized : 1 = false;
  bool indexed : 1 = false;   ///< A buffer access reads its index operand.
  bool compares : 1 = false;  ///< An atomic swap's data is the new value, then the expected one.
  bool counted : 1 = false;   ///< As `Access::counted`.
  uint16_t alias_scope = 0;   ///< As in `Access`, for the LDS that a load into it writes.
};

}  // namespace lanewise::ir
