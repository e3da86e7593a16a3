#pragma once

#include "codegen/allocate/register_file.h"
#include "mir/function.h"

namespace lanewise::codegen {

/// Chooses free registers so that few copies follow: a value wants the register of the phi or the two-address
/// result that it flows into, and its place in the tuple that will use it. Registers that are wanted later
/// are passed over while there are others. All of this is advice: nothing here affects correctness.
///
/// Times count phis and instructions from the start of the function.
class Preferences {
 public:
  Preferences(const mir::Function& fn, const RegisterFile& file);

  /// Free registers for a def at time `now`, or `isa::kOff`.
  isa::Reg choose(const mir::Operand& def, uint32_t now);

  /// Like `choose`, but with no wish of its own.
  isa::Reg first_free(mir::Bank bank, unsigned dwords, uint32_t now) const;

  /// Notes where a value was defined.
  void record(mir::Value value, isa::Reg reg);

 private:
  /// Values that follow one another in a register share one wish.
  struct Wish {
    const mir::Operand* tuple = nullptr;
    mir::Value phi;  ///< That it flows into.
    uint32_t last_def = 0;
    uint32_t tuple_time = 0;
    isa::Reg reg;
    uint8_t index = 0;  ///< In `tuple`.
    bool placed = false;
  };

  void link_two_address_chains();
  void note_phi(const mir::Inst& phi, uint32_t time);
  void note_inst(const mir::Inst& inst, uint32_t time);
  Wish& wish_of(mir::Value value) {
    return wishes_[leaders_[value.index < leaders_.size() ? value : fn_.origin(value)]];
  }
  isa::Reg wanted(const mir::Operand& def, unsigned index);
  isa::Reg plan_tuple(const mir::Operand& def, const Wish& wish, uint32_t now);
  bool fits(const mir::Operand& def, isa::Reg first) const;
  void reserve(isa::Reg reg, uint32_t until);

  const mir::Function& fn_;
  const RegisterFile& file_;
  IdVector<mir::Value, mir::Value> leaders_;
  IdVector<mir::Value, Wish> wishes_;
  std::array<uint32_t, isa::Reg::kEnd> wanted_until_{};
};

}  // namespace lanewise::codegen
