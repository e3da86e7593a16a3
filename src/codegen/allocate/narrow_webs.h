#pragma once

#include <algorithm>
#include <array>

#include "codegen/allocate/reach.h"
#include "mir/analysis/pressure.h"

namespace lanewise::codegen {

/// The instructions from a block's `body_start` up to this index run in the block's own lanes.
size_t end_of_own_lanes(const mir::Block& block);

/// How often a block is taken to run: eight times for each loop around it, as a guess.
inline uint64_t weight_of(const mir::Block& block) {
  return uint64_t{1} << 3 * std::min(block.loop_depth, 6U);
}

template <typename Test>
bool names_any(const mir::Inst& inst, Test test) {
  return std::ranges::any_of(inst.all_operands(), [&](const mir::Operand& operand) {
    return std::ranges::any_of(operand.values(), test);
  });
}

/// Which values fit in a half or a byte, and which of those are worth the moves that they then need.
class NarrowWebs {
 public:
  enum class Effort : uint8_t { cheap_webs, all_webs };

  /// Costs: nearly linear in the operands and the blocks' live values.
  NarrowWebs(mir::Function& fn, const mir::Demand& demand, const Widths& widths);

  /// No packing gets below this: it takes all of a block's narrow values to be live at its peak.
  unsigned least_pressure();
  /// Makes candidates of the webs that live where the pressure passes `most_vgprs`, and prices them.
  void find_candidates(unsigned most_vgprs);
  /// The bytes that each value would take.
  IdVector<mir::Value, uint8_t> choose(Effort effort);
  Narrowing narrowing_of(mir::Value value, unsigned bytes) { return web(value).in(bytes); }
  /// Whether an operand, counted with the defs first, can name such a value.
  bool reaches(const mir::Inst& inst, unsigned operand, Narrowing narrowing) const;

 private:
  /// The values that phis join.
  struct Web {
    Widths::Extent extent{1, 1};
    uint8_t demanded = 1;
    bool is_barred = false;
    bool lives_long = false;
    bool is_crowded = false;  ///< It is live in a block whose pressure must fall.
    uint64_t accesses = 0;    ///< Weighted, as are the moves that it needs as a byte and as a half.
    std::array<uint64_t, 2> moves{};

    /// Whole if it does not fit.
    Narrowing in(unsigned bytes) const {
      const auto size = static_cast<uint8_t>(bytes);
      if (is_barred || !lives_long) return {};
      if (demanded <= bytes) return {size};
      if (extent.zero <= bytes) return {size, Extension::zero};
      return extent.sign <= bytes ? Narrowing{size, Extension::sign} : Narrowing();
    }
    unsigned fewest_bytes() const { return std::min(in(1).bytes, in(2).bytes); }
    bool may_narrow() const { return fewest_bytes() < mir::kRegisterBytes; }
  };

  mir::Value root(mir::Value value);
  Web& web(mir::Value value) { return webs_[root(value)]; }
  bool is_vgpr(mir::Value value) const { return fn_.bank(value) == mir::Bank::vgpr; }
  void include(Web& web, const mir::Operand& source) const;
  template <typename Visit>
  void for_each_value_in(mir::BlockId block, Visit visit);
  void count_moves();

  mir::Function& fn_;
  const mir::Demand& demand_;
  const Widths& widths_;
  IdVector<mir::Value, mir::Value> roots_;
  IdVector<mir::Value, Web> webs_;  // By root.
};

}  // namespace lanewise::codegen
