#pragma once

#include <array>
#include <vector>

#include "codegen/select/structurize/destinations.h"
#include "codegen/select/structurize/plan.h"
#include "codegen/select/structurize/value_map.h"
#include "codegen/select/structurize/waiting.h"

namespace lanewise::codegen {

/// A condition in SCC or in a lane mask, or its opposite.
struct Condition {
  mir::Operand operand;
  bool negated = false;
};

/// Turns the control flow of one lane into that of a wave, by partial control-flow linearization (Moll and
/// Hack, 2018). The wave visits the blocks in the plan's order. Lanes that branch to a later block than the
/// wave does are turned off in exec and *wait* there; a block where lanes may wait *gathers* them by
/// restoring exec. Uniform branches stay branches. The lanes that wait at a block are a mask in SGPRs, unless
/// the block is crowded: then they are found in the `DestinationTable`.
///
/// It builds both of `mir`'s graphs: blocks, branches, writes to exec and phis. Selection calls `enter` for
/// each block in the plan's order, fills the block, and ends it with one of the `leave` calls.
///
/// Needs:  the normal form of legalize/normalize/normal_form.h.
/// Leaves: no block of the source runs without lanes; exec is written only before the first and after
///         the last vector instruction of a block.
/// Costs:  for each edge, the phis that it leads to plus the bounded number of blocks that have a mask.
class Structurizer {
 public:
  Structurizer(const ir::Function& source, const WavePlan& plan, ValueMap& values, mir::Builder& builder);

  void enter(ir::BlockId block);
  /// Follows the code that the function starts with.
  void start();
  void leave_by_return();
  void leave_by_jump();
  void leave_by_uniform_branch(const Condition& scc);
  void leave_by_divergent_branch(const Condition& mask);

 private:
  /// For the source block at one position of the plan.
  struct BlockState {
    mir::BlockId guard;  ///< Restores exec and skips `body` if it has no lanes; else the same as `body`.
    mir::BlockId body;
    /// These split a uniform branch's edges to blocks that gather, to hold the code that notes who waits.
    std::array<mir::BlockId, 2> edge_blocks;
    std::array<uint32_t, 2> phi_operand{};  ///< For each edge out, its number among the target's edges in.
    uint32_t scalar_count = 0;              ///< The size of its `Waiting::scalars`.
    bool needs_lanes = true;                ///< False if it only ends the program.
    bool is_crowded = false;
    bool saves_exec = false;
    mir::Operand saved_exec;
    /// If set, its lanes are those that left this block, and met `condition` if that is not off.
    ir::BlockId lanes_from;
    Condition condition;
    std::span<const mir::Operand> no_lanes;  ///< Its `Waiting::scalars` while no lane has branched to it.
    std::vector<WaitingState> arrivals;      ///< One for each of the wave's forward edges into it.
  };

  /// A loop header's phi, and the entry of `Waiting::scalars` that gives its operand on the back edge.
  struct CarriedScalar {
    mir::Inst* phi;
    uint32_t position;
    uint32_t scalar;
  };

  void create_blocks();
  void choose_lane_sources();
  bool lives_in_sgprs(ir::Value phi) const;
  std::span<const mir::Operand> no_lanes(uint32_t position);
  std::span<const mir::Operand> scalars_at(const WaitingState& state, uint32_t position);
  uint32_t target_of(unsigned edge) const;
  uint32_t next_stop(uint32_t target) const;

  void open_loop(ir::LoopId loop);
  void close_loop(const WaitingState& state);
  void restore_exec(std::span<const mir::Operand> scalars);
  void gather_crowd();
  void save_exec();

  std::span<const mir::Operand> incoming(ir::Value phi, unsigned edge);
  void pass_vector_phis(unsigned edge, bool materialize);
  mir::Operand as_vector(std::span<const mir::Operand> truth);
  mir::Operand mask_of(const Condition& lanes);
  void pass_destination(unsigned edge, const Condition& lanes);
  void pass_scalars(WaitingState& state, unsigned edge, const Condition& lanes);
  void mark_lane_edge(unsigned edge, const Condition& lanes);
  void narrow_exec(const Condition& lanes);
  void branch(isa::Op op, std::span<const mir::Operand> uses, uint32_t position, const WaitingState& state);
  void branch_to_block(isa::Op op, std::span<const mir::Operand> uses, mir::BlockId target);

  const ir::Function& source_;
  const WavePlan& plan_;
  ValueMap& values_;
  mir::Builder& builder_;
  mir::Function& fn_;
  unsigned mask_dwords_;
  DestinationTable destinations_;
  Arena arena_;
  std::vector<BlockState> blocks_;
  std::vector<std::vector<CarriedScalar>> open_loops_;
  uint32_t position_ = 0;
  WaitingState waiting_;
};

}  // namespace lanewise::codegen
