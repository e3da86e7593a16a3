#pragma once

// The two forms of a vector, and its bits as memory holds them.

#include "frontend/common/emit_integers.h"

namespace lanewise::frontend {

/// A scalar or vector type.
///
/// Vectors are scalarized, and a *lane* here is an element of one, not a lane of the wave.
/// A vector is either *spread*, as each lane's limbs in turn, or, if its lanes have 8 or 16 bits,
/// *packed* into b32 values. Its *stored* form, which phis, calls and aggregates use, is packed if it can be.
struct Shape {
  Element element;
  uint32_t lanes = 1;

  bool packs() const { return lanes > 1 && (element.bits == 8 || element.bits == 16); }
  unsigned bits() const { return element.bits * lanes; }
  unsigned bytes() const { return (bits() + 7) / 8; }
  unsigned dwords() const { return (bits() + 31) / 32; }
  unsigned stored_count() const { return packs() ? dwords() : lanes * element.limbs(); }
  Type stored_type() const { return packs() ? Type::b32 : element.type(); }
  Scalar lane(Parts spread, unsigned index) const {
    return {spread.subspan(index * element.limbs(), element.limbs()), element};
  }
};

Parts pack(Emitter& out, Shape shape, Parts spread);
Value packed_lane(Emitter& out, Element element, Parts packed, unsigned lane);

/// For a packed vector of up to two dwords. The b32 index counts modulo the lanes, rounded up to a power of
/// two.
Scalar indexed_lane(Emitter& out, Shape shape, Parts packed, Value index);
Parts with_indexed_lane(Emitter& out, Shape shape, Parts packed, Value index, Scalar lane);

/// Between the stored form and b32 values in memory order. Bits past the end hold anything.
Parts to_dwords(Emitter& out, Shape shape, Parts stored);
Parts from_dwords(Emitter& out, Shape shape, Parts dwords);

/// One value from b32 values, and back.
Value tuple_of(Emitter& out, Parts dwords);
Parts dwords_of(Emitter& out, Value value);

/// The `bits` bits that start at bit `first` of `dwords`, with anything above them.
Parts bit_range(Emitter& out, Parts dwords, unsigned first, unsigned bits);

}  // namespace lanewise::frontend
