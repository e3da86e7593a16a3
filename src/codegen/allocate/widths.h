#pragma once

#include <optional>

#include "mir/function.h"

namespace lanewise::codegen {

/// How many of each value's low bytes matter, for either of two reasons: nothing reads the others, or the
/// others only extend them.
///
/// Needs: SSA form.
/// Costs: linear in the operands, as a value's demand can rise only four times.
class Widths {
 public:
  explicit Widths(const mir::Function& fn);

  /// The fewest bytes from which a value follows by extension with zeros, and with its sign.
  struct Extent {
    uint8_t zero = mir::kRegisterBytes;
    uint8_t sign = mir::kRegisterBytes;
  };

  /// The low bytes that any use depends on.
  unsigned demanded(mir::Value value) const { return demanded_[value]; }
  /// Those that one use depends on.
  unsigned demanded(const mir::Inst& inst, unsigned index) const;
  /// Whether nothing depends on more than the low half of the first def, and on no other def.
  bool only_low_half_matters(const mir::Inst& inst) const;

  /// Of a constant, or of a value that no phi defines.
  Extent extent(const mir::Operand& operand) const;

 private:
  unsigned demanded_of_result(const mir::Inst& inst) const;
  std::optional<uint32_t> constant_of(const mir::Operand& use) const;

  const mir::Function& fn_;
  IdVector<mir::Value, const mir::Inst*> defs_;
  IdVector<mir::Value, uint8_t> demanded_;
};

}  // namespace lanewise::codegen
