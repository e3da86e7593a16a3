#pragma once

// Finds the hazards that wait states resolve. The counts, and their sources, are in
// target/model/wait_states.h.

#include <cstdint>
#include <span>
#include <vector>

#include "codegen/finish/matrix_hazards.h"
#include "mir/analysis/register_usage.h"
#include "mir/machine.h"
#include "target/model/wait_states.h"

namespace lanewise::codegen {

/// What a recent instruction did that a later one may have to keep its distance from.
enum class HazardKind : uint8_t {
  scalar_write,  ///< By the VALU.
  vector_write,  ///< By the VALU, but not by an MFMA.
  /// A `vector_write` that memory instructions no longer wait for, because of the instruction after it.
  write_without_interlock,
  load,
  wide_store,  ///< The registers are its data.
  m0_write,    ///< By the SALU.
  hardware_register_write,
  atomic,
  matrix_write,
  accumulator_read,  ///< An MFMA is still reading its C.
  open_clause,       ///< The block before ended in this memory instruction.
};

/// A recent instruction, kept until no later one can need a wait state after it.
struct PendingHazard {
  const mir::Inst* source;
  mir::RegisterRange registers;
  HazardKind kind;
  uint8_t lifetime;  ///< No instruction needs more wait states after it than this.
  uint8_t age = 0;   ///< The wait states since.

  unsigned remaining() const { return lifetime - age; }
  bool is_same(const PendingHazard& other) const {
    return source == other.source && registers == other.registers && kind == other.kind;
  }
};

/// Follows straight-line code, and tells how many wait states the next instruction needs.
class HazardRecognizer {
 public:
  explicit HazardRecognizer(Target target)
      : target_(target), states_(model::wait_states(target)), matrix_(target) {}

  /// Starts a block with what its predecessors leave.
  void enter(std::span<const PendingHazard> pending);
  const std::vector<PendingHazard>& pending() const { return pending_; }
  /// The hazards that the next block starts with.
  const std::vector<PendingHazard>& leave();

  /// The wait states that are still missing.
  unsigned states_before(const mir::Inst& inst) const;

  /// How many wait states back the oldest instruction lies with which this one has a hazard: 1 if it is the
  /// last one, and 0 if there is none.
  unsigned distance_to_hazard(const mir::Inst& inst) const;

  /// Moves past an instruction, or past wait states in which nothing issues.
  void advance(const mir::Inst& inst);
  void idle(unsigned states);

 private:
  /// A soft clause: a run of scalar or of vector memory instructions. After a page fault all of it is issued
  /// again, so none of it may overwrite what any of it reads (LLVM's checkSoftClauseHazards).
  struct Clause {
    const mir::Inst* last = nullptr;
    mir::RegisterBits read;
    mir::RegisterBits written;
  };

  void age(unsigned states);
  void add(const mir::Inst& inst, HazardKind kind, unsigned lifetime, mir::RegisterRange registers = {});
  void add_valu(const mir::Inst& inst);
  void add_memory(const mir::Inst& inst);
  void lose_interlock_of_latest_writes();
  void extend(Clause& clause, const mir::Inst& inst) const;
  bool breaks_clause(const mir::Inst& inst) const;

  unsigned states_between(const PendingHazard& hazard, const mir::Inst& inst) const;
  unsigned after_scalar_write(mir::RegisterRange written, const mir::Inst& inst) const;
  unsigned after_vector_write(const PendingHazard& hazard, const mir::Inst& inst) const;

  Target target_;
  model::WaitStates states_;
  MatrixHazards matrix_;
  std::vector<PendingHazard> pending_;
  Clause clause_;
};

}  // namespace lanewise::codegen
