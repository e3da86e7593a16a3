#pragma once

#include "codegen/combine/rewriter.h"

namespace lanewise::codegen {

/// A byte of a value, or zero if there is no value.
struct Byte {
  mir::Value value;
  uint8_t index = 0;

  bool operator==(const Byte&) const = default;
};

/// Where each byte of a register comes from, the lowest first.
using Bytes = std::array<Byte, 4>;

/// The bytes of an operand as those of what its near def reads, if that only moves and clears whole bytes.
std::optional<Bytes> trace_bytes(const Rewriter& rewriter, const mir::Operand& use);

/// Whether the `count` bytes from `first` on are consecutive bytes of one value.
bool is_run(const Bytes& bytes, unsigned first, unsigned count);

/// Whether the bytes from `first` on are zero.
bool is_zero_from(const Bytes& bytes, unsigned first);

/// A def with more readers than this is left alone, as it would probably stay for one of them. Tuned.
constexpr uint32_t kMostReadersBypassing = 4;

}  // namespace lanewise::codegen
