#pragma once

// How long instructions take. These numbers guide the order of instructions and the hints; no result relies
// on them. The emulator's cycle estimate has its own.

#include <cstdint>

#include "target/model/unit.h"
#include "target/target.h"

namespace lanewise::model {

/// In issue slots: an ordinary instruction takes one.
struct Timing {
  uint16_t issue = 1;  ///< The issue interval: from its issue until the next instruction's.
  uint16_t vector_result =
      1;  ///< The latency: from its issue until a VGPR result can be read without a stall.
  uint16_t scalar_result = 1;  ///< Likewise for an SGPR result.
};

/// The cycles from issue until a dependent ALU instruction can issue, where s_delay_alu can say so. They are
/// zero on other processors.
struct AluLatencies {
  uint8_t valu = 0;
  uint8_t transcendental = 0;
  uint8_t salu = 0;
  uint8_t salu_float = 0;
};

struct TimingModel {
  PerUnit<Timing> units;  ///< For scheduling, before registers are allocated.
  AluLatencies alu;       ///< For s_delay_alu and dual issue, after.
};

const TimingModel& timing_model(Target target);

}  // namespace lanewise::model
