#pragma once

// The state of a wave and of its work-group. Every register access is checked against the descriptor and
// the outstanding loads, so an instruction's implicit operands are whatever its semantics touch.

#include <optional>
#include <vector>

#include "emulator/floats.h"
#include "emulator/memory.h"
#include "emulator/signature.h"
#include "emulator/waits.h"
#include "isa/register.h"
#include "support/bits.h"

namespace lanewise::emulator {

/// What a dispatch gives every wave.
struct Allocation {
  unsigned wave_size = 0;
  unsigned vgprs = 0;
  u32 lds_bytes = 0;
  u32 scratch_bytes = 0;  ///< For each lane.
  u64 load_base = 0;
  /// The group's waves may sit behind different caches, so one sees another's store only after a wait.
  bool spans_caches = false;
};

struct Group {
  Memory& memory;
  Allocation allocation;
  std::array<u32, 3> id{};
  unsigned wave_count = 0;
  std::vector<u8> lds;
  /// The stores that no wait covered when the last barrier completed, by rising address.
  std::vector<StoredRange> unsettled;
  u64 clock = 0;  ///< Instructions issued in the dispatch.
  u32 cache_tags = 0;
};

/// The numbers of a mask's set bits, for range-for.
struct LaneSet {
  u64 mask;

  unsigned operator*() const { return std::countr_zero(mask); }
  void operator++() { mask &= mask - 1; }
  bool operator==(const LaneSet&) const = default;
  LaneSet begin() const { return *this; }
  static LaneSet end() { return {0}; }
  bool has(unsigned lane) const { return (mask >> lane & 1) != 0; }
};

class Wave {
 public:
  enum class State : uint8_t { running, at_barrier, ended };

  Wave(Group& owner, unsigned position);

  /// Makes everything junk, as a new wave finds it.
  void reset();

  LaneSet active() const {
    return {(sgprs_[isa::kExec.code] | u64{sgprs_[isa::kExecHi.code]} << 32) & low_bits(size)};
  }

  /// A scalar register or a constant, as an operand of this type reads it. A 16-bit type gives both halves.
  u64 read_scalar(isa::Reg reg, Type type, u32 literal = 0) const;
  void write_scalar(isa::Reg reg, Type type, u64 value);

  /// A VGPR's value in each lane.
  const u32* read_vgpr(isa::Reg reg) const { return &vgprs_[checked_offset(reg, "read")]; }
  u32* write_vgpr(isa::Reg reg) { return &vgprs_[checked_offset(reg, "overwritten")]; }

  /// Like the writes above, for the result of the memory operation just issued.
  void load_sgpr(isa::Reg reg, u32 value);
  u32* load_vgpr(isa::Reg reg, Queues queues, Halves halves = kBothHalves);

  void release_vgprs() { vgpr_count_ = 0; }

  /// Of the running instruction, as a disassembly of the file shows it.
  u64 file_address() const { return address - group.allocation.load_base; }

  Group& group;
  const unsigned index;
  const unsigned size;
  State state = State::ended;
  u64 address = 0;  ///< Of the running instruction.
  u64 next = 0;     ///< Of the one to run after it.
  bool scc = false;
  Mode mode;
  Waits waits;
  /// Marks this wave's stores since it last invalidated the scalar cache.
  u32 cache_tag = 0;
  /// The lane that a fault would be in; none while the instruction acts for the whole wave.
  std::optional<unsigned> lane;
  /// For each lane, grown as it is touched.
  std::vector<std::vector<u8>> scratch;

 private:
  size_t offset_of(isa::Reg reg) const {
    const unsigned number = reg.code - isa::Reg::kFirstVgpr;
    if (number >= vgpr_count_) [[unlikely]] {
      report_missing_vgpr(number);
    }
    return size_t{number} * size;
  }
  size_t checked_offset(isa::Reg reg, const char* use) const {
    const size_t offset = offset_of(reg);
    waits.require(reg, use);
    return offset;
  }
  [[noreturn]] void report_missing_vgpr(unsigned number) const;
  unsigned dwords_of(Type type) const {
    return type == Type::mask ? size / 32 : width_of(type) == 64 ? 2 : 1;
  }
  void check_sgpr(isa::Reg reg, const char* use) const;

  std::array<u32, 128> sgprs_{};
  std::vector<u32> vgprs_;
  unsigned vgpr_count_ = 0;
};

}  // namespace lanewise::emulator
