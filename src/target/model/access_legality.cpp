#include "target/model/access_legality.h"

#include <algorithm>

namespace lanewise::model {
namespace {

/// Swizzled scratch interleaves the lanes by dwords, so a lane's own dwords are not neighbours.
bool may_be_swizzled(const Target& target, Access access) {
  if (access.space == AddressSpace::scratch) return !target.has(Feature::architected_scratch);
  return access.space == AddressSpace::flat && !target.has(Feature::multi_dword_flat_scratch) &&
         !access.flags.has(AccessFlag::not_scratch);
}

}  // namespace

bool is_legal_access(const Target& target, unsigned bits, Access access, bool is_load) {
  constexpr unsigned kMaxVectorBits = 32 * kMaxVectorAccessDwords;
  const bool is_aligned = 8 * access.align() >= std::min(bits, 32U);
  if (may_be_swizzled(target, access)) return bits <= 32 && is_aligned;
  if (access.space == AddressSpace::local || access.space == AddressSpace::flat) {
    if (bits <= 32) return is_aligned || target.has(Feature::unaligned_lds);
    // A two-address LDS instruction moves two halves, which need only their own alignment.
    const bool has_halves =
        bits == 64 ||
        (bits == 128 && (access.space == AddressSpace::local || target.has(Feature::flat_splits_lds_access)));
    return bits <= kMaxVectorBits && access.align() >= (has_halves ? bits / 16 : 16);
  }
  if (bits <= kMaxVectorBits) return true;
  return (bits == 256 || bits == 512) && is_load && is_aligned && access.flags.has(AccessFlag::invariant) &&
         access.space != AddressSpace::scratch;
}

bool fits_offset(const Target& target, Access access, int64_t offset, bool is_divergent) {
  if (access.space == AddressSpace::local) return kLdsOffsets.contains(offset);
  if (access.flags.has(AccessFlag::invariant) && !is_divergent && offset >= 0)
    return scalar_load_offsets(target).contains(offset);
  // Where flat instructions have no offset, neighbouring accesses still gain by sharing their base.
  const bool in_buffer = !target.has(access.space == AddressSpace::scratch ? Feature::architected_scratch
                                                                           : Feature::global_instructions);
  return (in_buffer ? buffer_offsets(target) : global_offsets(target)).contains(offset);
}

}  // namespace lanewise::model
