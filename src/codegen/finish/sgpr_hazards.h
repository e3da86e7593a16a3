#pragma once

#include <array>
#include <bitset>
#include <cstdint>

#include "mir/machine.h"

namespace lanewise::codegen {

/// Two hazards of one shape: the VALU reads an SGPR, which is rewritten any time later and then read again.
/// In VALUMaskWrite (gfx11 in wave64) the first read is as a lane mask. In VALUReadSGPR (gfx12) it is any
/// read of either register of an aligned pair. A field of s_waitcnt_depctr before the last read resolves
/// them. LLVM has them in fixVALUMaskWriteHazard and in its pass amdgpu-wait-sgpr-hazards.
class SgprHazards {
 public:
  using Set = std::bitset<isa::kVccHi.code + 1>;

  struct State {
    Set watched;  ///< The VALU has read these.
    /// Those rewritten since: by the SALU, by the VALU, and VCC by the VALU.
    std::array<Set, 3> rewritten;
  };

  explicit SgprHazards(Target target);

  bool applies() const { return watches_masks_ || watches_reads_; }

  /// Widens `into`, and tells whether it changed.
  static bool join(State& into, const State& other);

  /// Gives an empty state what holds where another function has jumped to.
  void arrive(State& state) const;

  /// The fields of s_waitcnt_depctr to wait for before this issue.
  uint16_t fields_before(const State& state, mir::Issue issue) const;
  /// Those that any issue could need.
  static uint16_t all_fields(const State& state);

  /// Moves the state past an issue.
  void advance(State& state, mir::Issue issue) const;

 private:
  Set set_of(mir::RegisterRange range) const;
  Set sgprs_read(mir::Issue issue) const;
  Set masks_read(const mir::Inst& inst) const;
  void advance_reads(State& state, mir::Issue issue) const;

  Target target_;
  bool watches_masks_;
  bool watches_reads_;
};

}  // namespace lanewise::codegen
