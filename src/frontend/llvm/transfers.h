#pragma once

// Loads, stores, copies and fills of any number of bytes.

#include "frontend/common/emit_packing.h"

namespace lanewise::frontend {

/// An address, and how to access it.
struct MemoryRef {
  Value address;
  ir::Access access;
  Value resource;  ///< Of a fat pointer, whose offset is the address.
  Value index;     ///< Of a strided pointer.
};

MemoryRef offset_ref(Emitter& out, MemoryRef ref, uint64_t bytes);
/// Casts between address spaces. A cast between two spaces that share no address gives undef.
Value cast_address(Emitter& out, Value address, AddressSpace from, AddressSpace to);

/// These take and give the stored form.
Parts load_value(Emitter& out, MemoryRef from, Shape shape);
void store_value(Emitter& out, MemoryRef to, Shape shape, Parts stored);

/// `size` is a b32 or b64. Short constant sizes give straight-line code, and others loops.
void copy_bytes(Emitter& out, MemoryRef to, MemoryRef from, Value size);
/// The same, for ranges that may overlap.
void move_bytes(Emitter& out, MemoryRef to, MemoryRef from, Value size);
void fill_bytes(Emitter& out, MemoryRef to, Scalar byte, Value size);

}  // namespace lanewise::frontend
