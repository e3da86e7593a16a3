#pragma once

#include <compare>
#include <cstdint>

#include "target/model/registers.h"

namespace lanewise::isa {

/// A register or constant, numbered as in gfx11's source operand field and alike on every generation:
/// SGPRs from 0, special registers, inline constants from 128, VGPRs from 256, and then AGPRs. A tuple is
/// named by its first register. target/model/registers.h says how many of each there can be.
struct Reg {
  static constexpr uint16_t kFirstVgpr = 256;
  static constexpr uint16_t kFirstAgpr = kFirstVgpr + model::kMaxVgprs;
  static constexpr uint16_t kEnd = kFirstAgpr + model::kMaxAgprs;

  uint16_t code = kEnd;

  constexpr bool is_off() const { return code == kEnd; }
  /// An SGPR, VCC, a trap register, null, M0 or exec.
  constexpr bool is_scalar() const { return code < 128; }
  constexpr bool is_inline_constant() const {
    return (code >= 128 && code <= 208) || (code >= 240 && code <= 248);
  }
  constexpr bool is_vgpr() const { return code >= kFirstVgpr && code < kFirstAgpr; }
  constexpr bool is_agpr() const { return code >= kFirstAgpr && code < kEnd; }
  constexpr Reg operator+(unsigned step) const { return {static_cast<uint16_t>(code + step)}; }
  constexpr auto operator<=>(const Reg&) const = default;
};

constexpr Reg sgpr(unsigned index) { return Reg{0} + index; }
constexpr Reg vgpr(unsigned index) { return Reg{Reg::kFirstVgpr} + index; }
constexpr Reg agpr(unsigned index) { return Reg{Reg::kFirstAgpr} + index; }

/// These two pairs exist up to gfx9, past the last SGPR. On later processors their codes are SGPRs.
constexpr Reg kXnackMask{102};
constexpr Reg kFlatScratch{104};
constexpr Reg kFlatScratchHi{105};
constexpr Reg kVcc{model::kMaxSgprs};
constexpr Reg kVccHi = kVcc + 1;
constexpr Reg kFirstTrapRegister{108};
static_assert(kVccHi < kFirstTrapRegister);
constexpr Reg kNull{124};
constexpr Reg kM0{125};
constexpr Reg kExec{126};
constexpr Reg kExecHi{127};
constexpr Reg kSharedBase{235};
constexpr Reg kSharedLimit{236};
constexpr Reg kPrivateBase{237};
constexpr Reg kPrivateLimit{238};
constexpr Reg kScc{253};
constexpr Reg kLiteral{255};
/// An optional operand that is left out.
constexpr Reg kOff{};

}  // namespace lanewise::isa
