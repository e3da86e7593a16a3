#pragma once

#include <cstdint>

namespace lanewise::model {

/// With `Feature::temporal_hints`, how far an access is coherent: compute unit, shader engine, device or
/// system.
enum class CacheScope : uint8_t { cu, se, device, system };

}  // namespace lanewise::model
