#pragma once

// How values flow through an instruction, as the instruction table tells it.

#include "emulator/sanitize/unset_bits.h"
#include "emulator/transfer.h"
#include "isa/codec.h"

namespace lanewise::emulator::sanitize {

/// The slots of a few operands.
class SlotList {
 public:
  void add(Slots slots);
  const Slots* begin() const { return slots_.data(); }
  const Slots* end() const { return begin() + size_; }
  bool empty() const { return size_ == 0; }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Slots slots : *this) {
      for (unsigned n = 0; n < slots.count; ++n) visit(Slots{static_cast<u16>(slots.first + n), 1});
    }
  }

 private:
  u16 size_ = 0;
  std::array<Slots, 9> slots_;
};

struct Flow {
  enum class Shape : u8 {
    computes,  ///< Its results depend on `vector_reads` and `scalar_reads`.
    controls,  ///< Those decide where the wave goes, and its results are set.
    accesses,  ///< Those are an address.
    // The rest need more than those lists tell.
    branches_on_vcc,
    reads_lane,
    writes_lane,
    sets_index,  ///< It copies a byte into M0.
  };

  Shape shape = Shape::computes;
  bool reads_inactive_lanes = false;
  bool writes_inactive_lanes = false;
  bool is_dpp = false;
  bool may_skip_lanes = false;  ///< Other than by DPP, an active lane with no source may keep its value.
  /// Until `Dependences::probe` has run, `vector_writes` also has the halves that the instruction keeps.
  bool is_probed = false;
  SlotList vector_reads;
  SlotList scalar_reads;
  SlotList vector_writes;
  SlotList scalar_writes;

  bool crosses_lanes = false;
  bool moves_bits = false;  ///< No carry or rounding spreads one bit of a source over the result.
  bool compares = false;
  bool is_float_arithmetic = false;  ///< Its one result, a register, is a NaN if any source is.
  SlotList results;                  ///< Whole registers.
  isa::Issue issue;

  // For an access.
  bool is_texel = false;  ///< A format converts the data, so its bytes are not followed.
  Transfer transfer;
  std::array<isa::Reg, 2> data;  ///< For each address.
};

Flow flow_of(const isa::Issue& issue, Target target);

/// With the index in M0 added to the registers that it applies to, here or under `s_set_gpr_idx_on`.
isa::Issue with_index(isa::Issue issue, u32 m0);

}  // namespace lanewise::emulator::sanitize
