#pragma once

#include <cstdint>

#include "target/enum_table.h"

namespace lanewise::model {

/// The part of a compute unit that executes an instruction. Each row of the instruction table names one.
enum class Unit : uint8_t {
  salu,
  branch,
  control,  ///< Waits, barriers, messages and hints.
  smem,
  valu,
  transcendental,
  matrix,
  lds,
  vmem,  ///< Buffer, image, global and scratch instructions.
  flat,  ///< These may go to `lds` or to `vmem`.
};

template <typename Row>
using PerUnit = EnumTable<Unit, static_cast<size_t>(Unit::flat) + 1, Row>;

}  // namespace lanewise::model
