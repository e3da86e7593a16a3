#pragma once

#include <array>
#include <vector>

#include "codegen/select/structurize/plan.h"
#include "codegen/select/structurize/value_map.h"
#include "codegen/select/structurize/waiting.h"

namespace lanewise::codegen {

/// A condition in SCC or in a lane mask, or its opposite.
struct Condition {
  mir::Operand operand;
  bool negated = false;
};

/// Builds both of `mir`'s graphs from a plan: blocks, branches, writes to exec and phis. Selection calls
/// `enter` for each block in the plan's order, fills the block, and ends it with one of the `leave` calls.
///
/// Leaves: no block of the source runs without lanes; exec is written only before the first and after
///         the last vector instruction of a block.
/// Costs:  for each edge, the phis that it leads to plus the places where lanes wait.
class WaveWalk {
 public:
  WaveWalk(const ir::Function& source, const WavePlan& plan, ValueMap& values, mir::Builder& builder);

  void enter(ir::BlockId block);
  void leave_by_return();
  void leave_by_jump();
  void leave_by_uniform_branch(const Condition& scc);
  void leave_by_divergent_branch(const Condition& mask);

 private:
  /// All that belongs to one position of the plan.
  struct Place {
    mir::BlockId gate;  ///< Restores exec and skips `body` if it has no lanes; else the same as `body`.
    mir::BlockId body;
    std::array<mir::BlockId, 2> detours;    ///< For a uniform branch's edges to blocks that gather.
    std::array<uint32_t, 2> phi_operand{};  ///< For each edge out, its number among the target's edges in.
    uint32_t slot_count = 0;
    bool needs_lanes = true;  ///< False if it only ends the program.
    bool saves_exec = false;
    mir::Operand saved_exec;
    /// If set, its lanes are those that left this block, and met `condition` if that is not off.
    ir::BlockId lanes_from;
    Condition condition;
    std::span<const mir::Operand> nobody;
    std::vector<WaitingState> arrivals;
  };

  /// A loop header's phi, and the slot that gives its operand on the back edge.
  struct CarriedSlot {
    mir::Inst* phi;
    uint32_t position;
    uint32_t slot;
  };

  void create_blocks();
  void choose_lane_sources();
  bool is_slot(ir::Value phi) const;
  std::span<const mir::Operand> nobody(uint32_t position);
  std::span<const mir::Operand> slots_at(const WaitingState& state, uint32_t position);
  uint32_t target_of(unsigned edge) const;
  uint32_t next_stop(uint32_t target) const;

  void open_loop(ir::LoopId loop);
  void close_loop(const WaitingState& state);
  void restore_exec(std::span<const mir::Operand> slots);
  void save_exec();

  std::span<const mir::Operand> incoming(ir::Value phi, unsigned edge);
  void pass_vector_phis(unsigned edge, bool materialize);
  void pass_slots(WaitingState& state, unsigned edge, const Condition& lanes);
  void park(unsigned edge, const Condition& lanes);
  void narrow_exec(const Condition& lanes);
  void branch(isa::Op op, std::span<const mir::Operand> uses, uint32_t position, const WaitingState& state);
  void branch_to_block(isa::Op op, std::span<const mir::Operand> uses, mir::BlockId target);

  const ir::Function& source_;
  const WavePlan& plan_;
  ValueMap& values_;
  mir::Builder& builder_;
  mir::Function& fn_;
  unsigned mask_dwords_;
  Arena arena_;
  std::vector<Place> places_;
  std::vector<std::vector<CarriedSlot>> open_loops_;
  uint32_t position_ = 0;
  WaitingState state_;
};

}  // namespace lanewise::codegen
