#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// On gfx11 two instructions issue as a pair only if the VGPRs that they read through one port differ in
/// parity. This guesses that neighbours will pair, and records a conflict between the values that would then
/// share a port.
/// Costs: constant for each instruction.
class ParityConflicts {
 public:
  explicit ParityConflicts(const mir::Function& fn);

  bool is_active() const { return !conflicts_.empty(); }

  /// Takes the next instruction of the block.
  void note(const mir::Inst& inst);

  /// None if the value is in no conflict.
  mir::Value of(mir::Value value) const {
    return value.index < conflicts_.size() ? conflicts_[value] : mir::Value();
  }

 private:
  const mir::Function& fn_;
  IdVector<mir::Value, mir::Value> conflicts_;
  const mir::Inst* alone_ = nullptr;  // The last that could pair and has no partner yet.
};

}  // namespace lanewise::codegen
