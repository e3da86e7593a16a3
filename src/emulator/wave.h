#pragma once

// The state of a wave and of its work-group. Every register access is checked against the descriptor and the
// outstanding loads, so an instruction's implicit operands are whatever its semantics touch.

#include <optional>
#include <span>
#include <vector>

#include "emulator/access_log.h"
#include "emulator/floats.h"
#include "emulator/generations.h"
#include "emulator/memory.h"
#include "emulator/signature.h"
#include "emulator/store_log.h"
#include "emulator/waits.h"
#include "isa/register.h"
#include "support/bits.h"

namespace lanewise::emulator {

/// What a dispatch gives every wave.
struct Allocation {
  Target target;
  unsigned sgprs = 0;  ///< Up to gfx9, VCC and flat scratch come out of these.
  unsigned vgprs = 0;
  unsigned agprs = 0;
  u32 lds_bytes = 0;
  u32 scratch_bytes = 0;           ///< For each lane.
  bool has_dynamic_stack = false;  ///< The launch chose that size.
  u64 load_base = 0;
  /// The group's waves may sit behind different caches, so one sees another's store only after a wait.
  bool spans_caches = false;
};

struct Dispatch;
struct Settings;
class Wave;

struct Group {
  const Dispatch& dispatch;
  const Settings& settings;
  RegionCache memory;
  Allocation allocation;
  unsigned slot = 0;  ///< Small, and unique among the live groups of the dispatch.
  std::array<u32, 3> id{};
  std::vector<u8> lds;
  /// The stores that no wait had covered when the last barrier completed, by rising address. It is a race for
  /// another wave to read them.
  std::vector<StoredRange> unfenced_stores;
  /// The same for the next barrier, from the waves that have signalled it.
  std::vector<StoredRange> signalled_stores;
  u64 clock = 0;     ///< Instructions issued.
  u64 barriers = 0;  ///< How many have completed.
  std::span<Wave> waves;
  AccessLog* accesses = nullptr;  ///< Receives every access, if the launch has an `Observer`.
};

/// The trap registers in which gfx12 passes ids.
constexpr isa::Reg kGroupIdYz = isa::kFirstTrapRegister + 7, kWaveId = kGroupIdYz + 1,
                   kGroupIdX = kGroupIdYz + 2;

/// A VGPR or an AGPR.
constexpr bool is_vector(isa::Reg reg) { return reg.is_vgpr() || reg.is_agpr(); }

/// How many registers a scalar operand takes.
constexpr unsigned dwords_of(Type type, unsigned wave_size) {
  return type == Type::mask ? wave_size / 32 : width_of(type) == 64 ? 2 : 1;
}

/// What `Wave::read_scalar` gives for an operand that is the same on every run; none for any other.
std::optional<u64> constant_value(isa::Reg reg, Type type, u32 literal, unsigned wave_size);

/// The scratch of a wave's lanes, which grows as it is touched.
class LaneScratch {
 public:
  explicit LaneScratch(unsigned lanes) : lanes_(lanes) {}

  /// Makes room for this many bytes in every lane, and gives those of lane 0.
  u8* reach(size_t bytes) {
    if (bytes > used_) [[unlikely]] {
      grow(bytes);
    }
    return bytes_.data();
  }

  /// From one lane's bytes to the next's. It changes with `reach`.
  size_t stride() const { return stride_; }

  void clear() { used_ = 0; }

 private:
  void grow(size_t bytes);

  unsigned lanes_;
  size_t used_ = 0;
  size_t stride_ = 0;
  std::vector<u8> bytes_;
};

class Wave {
 public:
  enum class State : uint8_t { running, at_barrier, ended };
  /// Each wave signals the barrier. The last signal completes it, and each wave then passes it with a wait.
  enum class Barrier : uint8_t { idle, signalled, complete };

  Wave(Group& owner, unsigned position);

  /// Fills the registers with junk, so that code which reads one before writing it goes wrong visibly.
  void reset();

  /// For a wave that is known to have this size.
  template <unsigned Size>
  LaneSet active() const {
    return {sgprs_[isa::kExec.code] | (Size == 64 ? u64{sgprs_[isa::kExecHi.code]} << 32 : 0)};
  }
  LaneSet active() const { return size == 64 ? active<64>() : active<32>(); }

  /// A scalar register or a constant, as an operand of this type reads it. A 16-bit type gives both halves.
  u64 read_scalar(isa::Reg reg, Type type, u32 literal = 0) const {
    if (reg.is_scalar() && reg != isa::kNull) return read_sgprs(reg, dwords_of(type, size) == 2);
    return read_constant_or_flag(reg, type, literal);
  }
  void write_scalar(isa::Reg reg, Type type, u64 value);

  /// The same for a scalar register other than null; to be written, other than a trap register too.
  u64 read_sgprs(isa::Reg first, bool is_pair) const {
    check_sgpr(first, "read");
    if (!is_pair) return sgprs_[first.code];
    check_sgpr(first + 1, "read");
    return sgprs_[first.code] | u64{sgprs_[first.code + 1]} << 32;
  }
  void write_sgprs(isa::Reg first, bool is_pair, u64 value) {
    check_sgpr(first, "overwritten");
    sgprs_[first.code] = value;
    if (!is_pair) return;
    check_sgpr(first + 1, "overwritten");
    sgprs_[first.code + 1] = value >> 32;
  }

  /// For the registers that a wave starts with, some of which it may not write itself.
  void preset(isa::Reg reg, u32 value) { sgprs_[reg.code] = value; }

  u64 flat_scratch() const {
    return sgprs_[flat_scratch_index()] | u64{sgprs_[flat_scratch_index() + 1]} << 32;
  }
  void set_flat_scratch(unsigned half, u32 value) { sgprs_[flat_scratch_index() + half] = value; }

  /// A VGPR's or an AGPR's value in each lane.
  const u32* read_vgpr(isa::Reg reg) const { return checked_row(reg, "read"); }
  u32* write_vgpr(isa::Reg reg) { return checked_row(reg, "overwritten"); }

  /// For the fast paths. These check nothing, and give null unless the register has passed its checks since
  /// the last load into it.
  u32* ready_vgpr(isa::Reg reg) const { return ready_rows_[reg.code]; }
  u32* ready_sgpr(isa::Reg reg) { return ready_sgprs_[reg.code] ? &sgprs_[reg.code] : nullptr; }

  /// Like the writes above, for the result of the memory operation just issued.
  void load_sgpr(isa::Reg reg, u32 value);
  u32* load_vgpr(isa::Reg reg, Halves halves = kBothHalves) {
    u32* row = std::exchange(ready_rows_[reg.code], nullptr);
    if (row == nullptr) return load_unready_vgpr(reg, halves);
    waits.expect_first(reg, halves, file_address());
    return row;
  }

  void release_vgprs();

  /// Of the running instruction, as a disassembly of the file shows it.
  u64 file_address() const { return address - group.allocation.load_base; }

  Group& group;
  const Target target;
  const Behavior& behavior;
  const unsigned index;
  const unsigned size;
  State state = State::ended;
  Barrier barrier = Barrier::idle;
  u64 address = 0;  ///< Of the running instruction.
  u64 next = 0;     ///< Of the one to run after it.
  bool scc = false;
  /// Otherwise every instruction takes the general path, which gives the same results and faults.
  bool takes_fast_paths = has_host_vectors();
  Mode mode;
  u32 exception_flags = 0;  ///< As the code last wrote them: no instruction raises one.
  Waits waits;
  StoreLog stores;  ///< A scalar load of one of these may be stale.
  /// The lane that a fault would be in; none while the instruction acts for the whole wave.
  std::optional<unsigned> lane;
  LaneScratch scratch;
  /// Room for the running instruction's scalar sources in every lane, which spares it a stack frame.
  std::array<PerLane<u32>, 3> broadcasts;

 private:
  static constexpr unsigned kScalarCodes = 128;
  /// With room for the longest tuple that an instruction can name past the last register.
  static constexpr unsigned kCodes = isa::Reg::kEnd + 32;

  /// From gfx10 flat scratch is no SGPR, and is kept in two extra elements of `sgprs_`.
  unsigned flat_scratch_index() const {
    return behavior.special_sgprs_are_counted ? isa::kFlatScratch.code : kScalarCodes;
  }
  /// Throws `Error` unless the wave has this VGPR or AGPR.
  u32* row_of(isa::Reg reg) const;
  u32* checked_row(isa::Reg reg, const char* use) const {
    u32* row = ready_rows_[reg.code];
    return row != nullptr ? row : check_row(reg, use);
  }
  u32* check_row(isa::Reg reg, const char* use) const;
  u32* load_unready_vgpr(isa::Reg reg, Halves halves);
  [[noreturn]] void fail_for_missing(isa::Reg reg) const;
  u64 read_constant_or_flag(isa::Reg reg, Type type, u32 literal) const;
  void check_sgpr(isa::Reg reg, const char* use) const {
    if (!ready_sgprs_[reg.code]) [[unlikely]] {
      check_unready_sgpr(reg, use);
    }
  }
  void check_unready_sgpr(isa::Reg reg, const char* use) const;
  /// On an SGPR's first use: throws `Error` unless the descriptor grants it together with those used before.
  void claim_sgpr(isa::Reg reg) const;
  void claim(unsigned numbered, unsigned special) const;

  std::array<u32, kScalarCodes + 2> sgprs_{};
  /// The scalar registers used so far, which fit the descriptor together.
  mutable std::array<bool, kScalarCodes> granted_{};
  mutable unsigned numbered_sgprs_ = 0;
  mutable unsigned special_sgprs_ = 0;
  /// The registers that have passed their checks since the last load into them, by their codes.
  mutable std::array<bool, kScalarCodes + 1> ready_sgprs_{};
  mutable std::array<u32*, kCodes> ready_rows_{};
  mutable std::vector<PerLane<u32>> vgprs_;  ///< Then the AGPRs. In wave32, each element holds two.
  unsigned vgpr_count_ = 0;
};

}  // namespace lanewise::emulator
