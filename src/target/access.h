#pragma once

// How memory is accessed, in the terms of the memory model. Both `ir` and `mir` carry this.

#include <cstdint>

#include "support/flags.h"
#include "support/unordered_enum.h"
#include "target/abi.h"

namespace lanewise {

enum class Ordering : uint8_t { none, relaxed, acquire, release, acquire_release, sequential };
LW_UNORDERED_ENUM(Ordering);

constexpr bool has_acquire(Ordering ordering) {
  using enum Ordering;
  return ordering == acquire || ordering == acquire_release || ordering == sequential;
}
constexpr bool has_release(Ordering ordering) {
  using enum Ordering;
  return ordering == release || ordering == acquire_release || ordering == sequential;
}

/// From the narrowest to the widest, so scopes may be compared.
enum class Scope : uint8_t { lane, wave, group, agent, system };

enum class AtomicOp : uint8_t {
  swap,
  add,
  sub,
  bit_and,
  bit_or,
  bit_xor,
  smin,
  smax,
  umin,
  umax,
  increment,
  decrement,
  fadd,
  fsub,
  fmin,
  fmax,
  nand,
  packed_half_add,  ///< Of two halves in a dword.
  packed_bfloat_add,
  // Only where the processor has the instruction.
  conditional_sub,  ///< Unless the result would be negative.
  clamped_sub,      ///< Down to 0.
  ordered_add,      ///< Of a ticket and an addend: llvm.amdgcn.global.atomic.ordered.add.b64.
};
LW_UNORDERED_ENUM(AtomicOp);

/// Whether it is an update of integers that every processor has an instruction for.
constexpr bool is_basic_integer(AtomicOp op) {
  using enum AtomicOp;
  switch (op) {
    case swap:
    case add:
    case sub:
    case bit_and:
    case bit_or:
    case bit_xor:
    case smin:
    case smax:
    case umin:
    case umax:
    case increment:
    case decrement: return true;
    case fadd:
    case fsub:
    case fmin:
    case fmax:
    case nand:
    case packed_half_add:
    case packed_bfloat_add:
    case conditional_sub:
    case clamped_sub:
    case ordered_add: return false;
  }
  __builtin_unreachable();
}

/// Whether its instructions must give the old value, wanted or not (RDNA4 guide, chapter 11).
constexpr bool always_returns(AtomicOp op) {
  return op == AtomicOp::conditional_sub || op == AtomicOp::clamped_sub || op == AtomicOp::ordered_add;
}

enum class AccessFlag : uint8_t {
  is_volatile,
  /// Nothing writes this memory between the start of the dispatch and the load, so it may be a scalar load.
  invariant,
  nontemporal,
  one_address_space,  ///< The ordering covers only the access's own address space.
  no_fine_grained_memory,
  ignore_denormal_mode,
  no_remote_memory,  ///< The memory is this device's own: amdgpu.no.remote.memory.
  not_scratch,       ///< A flat address is not in the scratch aperture: !noalias.addrspace.
};

/// From here on, an `alias_scope` numbers a record of what is known of an access to LDS, or of a load into
/// it: one of its function's `lds_tags` in `ir`, and one of its `footprints` in `mir`.
constexpr uint16_t kFirstLdsRecord = 0x8000;
constexpr unsigned kMaxLdsRecords = UINT16_MAX + 1 - kFirstLdsRecord;

/// Whether two values of `alias_scope` show by themselves that their accesses never touch the same byte.
constexpr bool are_different_scopes(uint16_t a, uint16_t b) {
  return a != b && a != 0 && b != 0 && a < kFirstLdsRecord && b < kFirstLdsRecord;
}

/// What is known of a memory operation or a fence.
struct Access {
  AddressSpace space = AddressSpace::flat;  ///< A fence orders `local`, `global` or (flat) both.
  uint8_t align_log2 : 6 = 0;
  /// A load into LDS that only written waits complete: no later access or fence waits for it.
  bool asynchronous : 1 = false;
  /// A written wait counts it, so it is neither removed, merged nor reordered with others on its counter.
  bool counted : 1 = false;
  Ordering ordering = Ordering::none;
  Scope scope = Scope::system;
  Flags<AccessFlag, uint8_t> flags;
  AtomicOp atomic = AtomicOp::swap;
  /// 0 if unknown: see `are_different_scopes`. Whatever joins two accesses that differ here must clear it.
  uint16_t alias_scope = 0;

  unsigned align() const { return 1U << align_log2; }
};

}  // namespace lanewise
