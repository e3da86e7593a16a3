#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "emulator/semantics.h"
#include "object/code_object.h"

namespace lanewise::emulator {

/// The bit of the mode that s_setvskip sets.
constexpr unsigned kVectorSkipBit = 28;

/// The loaded code. Instructions are decoded and bound to their semantics when a wave first reaches them.
/// Several threads may use it at once.
class Program {
 public:
  /// An instruction's part in synchronising with other groups and the host.
  enum class Role : uint8_t {
    none,
    publishes,  ///< An atomic with no result, or a store that bypasses the caches.
    polls,      ///< An atomic with a result, or such a load.
    sleeps,
  };

  struct BoundInstruction {
    Action action;
    u64 address;
    u8 bytes;
    Role role;
    Flow flow;
    /// How many instructions from this one on may run with no check between them; 0 if it has a role. They
    /// are neighbours in an array, and only the last may be `Flow::control`.
    u16 straight = 0;
  };

  Program(const object::CodeObject& code_object, Target target, u64 load_base);

  /// Throws `Error` if there is no instruction at `address`, or one without semantics.
  const BoundInstruction& at(u64 address) {
    const u64 offset = address - code_start_;
    if (offset % 4 == 0 && offset / 4 < instructions_.size()) {
      if (const BoundInstruction* bound = instructions_[offset / 4].load(std::memory_order_acquire))
        return *bound;
    }
    return prepare(address);
  }

  /// Runs the wave's instruction while `s_set_gpr_idx_on` is in force.
  void run_indexed(Wave& wave);

  /// Whether a wave with `kVectorSkipBit` set passes over this instruction.
  bool is_skipped(u64 address) const;

  /// Of an instruction that has run.
  isa::Issue issue_at(u64 address) const { return decode(address).value_or(isa::Decoded{}); }

  bool holds_code(u64 address) const;

  /// The address in the file, the function and the disassembly, for a message.
  std::string describe(u64 address) const;

 private:
  const BoundInstruction& prepare(u64 address);
  BoundInstruction bind_at(u64 address) const;
  Action bind_indexed(u64 address, u32 m0) const;
  std::vector<u32> words_at(u64 address) const;
  std::optional<isa::Decoded> decode(u64 address) const;

  const object::CodeObject& code_object_;
  Target target_;
  u64 load_base_;
  u64 code_start_ = 0;
  /// For each dword from the first executable segment to the last.
  std::vector<std::atomic<const BoundInstruction*>> instructions_;
  std::mutex storage_mutex_;
  std::deque<std::vector<BoundInstruction>> storage_;
  std::map<std::pair<u64, u32>, Action> indexed_;  ///< By address and M0, under `storage_mutex_`.
};

}  // namespace lanewise::emulator
