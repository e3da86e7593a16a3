#pragma once

// The hazards that wait states resolve. Each instruction issued is one wait state, and s_nop N is N + 1.

#include <cstdint>
#include <span>
#include <vector>

#include "mir/analysis/register_usage.h"
#include "mir/machine.h"

namespace lanewise::codegen {

/// What a recent instruction did that a later one may have to keep its distance from.
enum class Cause : uint8_t {
  scalar_write,  ///< By the VALU.
  vector_write,  ///< By the VALU, but not by an MFMA.
  /// A `vector_write` that memory instructions no longer wait for, because of the instruction after it.
  unguarded_write,
  load,
  wide_store,  ///< The registers are its data.
  m0_write,    ///< By the SALU.
  hardware_register_write,
  atomic,
  matrix_write,
  matrix_sum_read,
  open_clause,  ///< The block before ended in this memory instruction.
};

struct Mark {
  const mir::Inst* source;
  mir::RegisterRange registers;
  Cause cause;
  uint8_t lifetime;  ///< No instruction needs more wait states after it than this.
  uint8_t age = 0;   ///< The wait states since.

  unsigned remaining() const { return lifetime - age; }
  bool is_same(const Mark& other) const {
    return source == other.source && registers == other.registers && cause == other.cause;
  }
};

/// Follows straight code, and knows how long any next instruction has to wait.
class RecentPast {
 public:
  explicit RecentPast(Target target) : target_(target) {}

  void enter(std::span<const Mark> marks);
  const std::vector<Mark>& marks() const { return marks_; }
  /// The marks that the next block starts with.
  const std::vector<Mark>& leave();

  /// The wait states that are still missing.
  unsigned states_before(const mir::Inst& inst) const;

  /// How many of the latest wait states lie between this instruction and one that it must keep its distance
  /// from, that one included.
  unsigned gap_before(const mir::Inst& inst) const;

  void pass(const mir::Inst& inst);
  void idle(unsigned states);

 private:
  /// A run of scalar or of vector memory instructions. After a page fault all of it is issued again, so none
  /// of it may overwrite what any of it reads.
  struct Clause {
    const mir::Inst* last = nullptr;
    mir::RegisterBits read;
    mir::RegisterBits written;
  };

  void age(unsigned states);
  void mark(const mir::Inst& inst, Cause cause, unsigned lifetime, mir::RegisterRange registers = {});
  void mark_valu(const mir::Inst& inst);
  void mark_memory(const mir::Inst& inst);
  void unguard_latest_writes();
  void extend(Clause& clause, const mir::Inst& inst) const;
  bool breaks_clause(const mir::Inst& inst) const;

  unsigned states_between(const Mark& mark, const mir::Inst& inst) const;
  unsigned after_scalar_write(mir::RegisterRange written, const mir::Inst& inst) const;
  unsigned after_vector_write(const Mark& mark, const mir::Inst& inst) const;

  Target target_;
  std::vector<Mark> marks_;
  Clause clause_;
};

}  // namespace lanewise::codegen
