#pragma once

// How much one memory instruction moves, and the offsets that its immediate reaches. The widths of the fields
// are in the processor table, and the isa tests compare the encodings with llvm-mc's.

#include <cstdint>

#include "target/target.h"

namespace lanewise::model {

/// For LDS, flat, global, scratch and buffer instructions.
inline constexpr unsigned kMaxVectorAccessDwords = 4;
inline constexpr unsigned kMaxScalarLoadDwords = 16;

/// Every address of a lane's scratch has at most this many bits. processors.cpp checks it.
inline constexpr unsigned kScratchAddressBits = 24;

/// In bytes, with both ends included.
struct OffsetRange {
  int32_t least = 0;
  int32_t most = 0;

  constexpr bool contains(int64_t offset) const { return offset >= least && offset <= most; }
};

/// What an unsigned field of this many bits holds.
constexpr OffsetRange unsigned_offsets(unsigned bits) {
  return {0, static_cast<int32_t>((uint32_t{1} << bits) - 1)};
}

inline constexpr OffsetRange kLdsOffsets = unsigned_offsets(16);
/// Each of the two offsets of a two-address LDS instruction. These count elements, not bytes.
inline constexpr OffsetRange kLdsPairOffsets = unsigned_offsets(8);

inline OffsetRange buffer_offsets(Target target) {
  return unsigned_offsets(target.processor->buffer_offset_bits);
}

/// Only those from 0 up, which every processor takes.
inline OffsetRange scalar_load_offsets(Target target) {
  return unsigned_offsets(target.processor->scalar_offset_bits - 1);
}

/// Only those from 0 up, which every processor takes. Just 0 without `Feature::global_instructions`.
inline OffsetRange flat_offsets(Target target) {
  if (!target.has(Feature::global_instructions)) return {};
  return unsigned_offsets(target.processor->global_offset_bits - 1);
}

/// Of global and scratch instructions. Just 0 without `Feature::global_instructions`.
inline OffsetRange global_offsets(Target target) {
  if (!target.has(Feature::global_instructions)) return {};
  const int32_t most = flat_offsets(target).most;
  return {-most - 1, most};
}

/// The largest offset of the instructions that reach scratch: its own, or else buffer instructions.
inline uint32_t largest_scratch_offset(Target target) {
  return (target.has(Feature::architected_scratch) ? global_offsets(target) : buffer_offsets(target)).most;
}

}  // namespace lanewise::model
