#pragma once

#include "mir/function.h"

namespace lanewise::codegen {

/// On gfx11 two instructions issue as a pair only if the VGPRs that they read through one port differ in
/// parity. This guesses that neighbours will pair, and makes rivals of the values that would then share a
/// port. Costs: constant for each instruction.
class Rivals {
 public:
  explicit Rivals(const mir::Function& fn);

  bool apply() const { return !rivals_.empty(); }

  /// Takes the next instruction of the block.
  void note(const mir::Inst& inst);

  /// None if the value has no rival.
  mir::Value of(mir::Value value) const {
    return value.index < rivals_.size() ? rivals_[value] : mir::Value();
  }

 private:
  const mir::Function& fn_;
  IdVector<mir::Value, mir::Value> rivals_;
  const mir::Inst* alone_ = nullptr;  // The last that could pair and has no partner yet.
};

}  // namespace lanewise::codegen
