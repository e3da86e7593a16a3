#pragma once

// Which instructions are legal. Private to the isa library.

#include <cstdint>
#include <optional>
#include <string_view>

#include "isa/layout.h"

namespace lanewise::isa {

/// Why an instruction has no encoding: `field` and `reason` make a sentence.
struct Fault {
  const char* reason = nullptr;
  Field field = Field::opcode;

  explicit operator bool() const { return reason != nullptr; }
};

/// `layout` is that of the instruction's row and form.
Fault find_fault(const Inst& inst, const Layout& layout, Target target);

/// An instruction's opcode as half of a pair. One too large for the X half's field can only be Y.
std::optional<unsigned> dual_opcode(Op op);
std::optional<Op> dual_op(unsigned opcode);

/// A run of DPP16 controls. With more than one, the syntax is `name:number`, counted from `base`.
struct DppControls {
  std::string_view name;
  uint16_t base;
  uint16_t first;
  uint16_t last;
};

inline constexpr std::array kDppControls{
    DppControls{"quad_perm", 0, 0, 0xff},           DppControls{"row_shl", 0x100, 0x101, 0x10f},
    DppControls{"row_shr", 0x110, 0x111, 0x11f},    DppControls{"row_ror", 0x120, 0x121, 0x12f},
    DppControls{"row_mirror", 0x140, 0x140, 0x140}, DppControls{"row_half_mirror", 0x141, 0x141, 0x141},
    DppControls{"row_share", 0x150, 0x150, 0x15f},  DppControls{"row_xmask", 0x160, 0x160, 0x16f},
};

/// Null if the control means nothing.
const DppControls* find_dpp_controls(int control);

/// The distinct scalar values that one issue reads. As in LLVM's assembler, a value counts twice if it is
/// read at two widths, and an implied VCC is the whole pair.
class ConstantBus {
 public:
  void add(const Inst& inst, Target target);
  unsigned reads() const { return count_; }

 private:
  void add(Reg reg, unsigned dwords);

  std::array<uint16_t, 8> keys_{};
  unsigned count_ = 0;
};

}  // namespace lanewise::isa
