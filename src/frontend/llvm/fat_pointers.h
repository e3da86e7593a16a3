#pragma once

// Accesses through a buffer resource. A resource (address space 8) is a 128-bit integer. A fat pointer
// (address space 7) is a 160-bit one: an offset, then a resource. A strided pointer (address space 9) has
// 192: an offset, an index, then a resource.

#include "frontend/llvm/transfers.h"
#include "ir/resource.h"

namespace lanewise::frontend {

/// The address operands of a buffer access, and its payload.
struct BufferRef {
  Value resource;
  Value offset;
  Value scalar_offset;
  Value index;
  ir::ResourceAccess access;
};

Value access_buffer(Emitter& out, Op op, Type type, const BufferRef& ref, Value data = {});

/// Any number of bytes, as b32 values.
Parts load_buffer_bytes(Emitter& out, const BufferRef& from, unsigned bytes);
void store_buffer_bytes(Emitter& out, const BufferRef& to, Parts dwords, unsigned bytes);

/// Between those three kinds, by their counts of dwords. An offset or index that `pointer` lacks is 0.
Parts cast_buffer_pointer(Emitter& out, Parts pointer, unsigned dwords);

/// These take a reference with a `resource`. An ordered access becomes a plain one between fences.
Parts load_through_fat_pointer(Emitter& out, MemoryRef from, unsigned bytes);
void store_through_fat_pointer(Emitter& out, MemoryRef to, Parts dwords, unsigned bytes);
/// Does the reference's atomic operation or, given `expected`, a compare-and-swap. Gives the old value.
Value update_through_fat_pointer(Emitter& out, MemoryRef at, Value operand, Value expected = {});

/// A compare-and-swap of a b8 or b16, by those of the dword that holds it.
Value swap_within_dword(Emitter& out, MemoryRef at, Value expected, Value desired);

/// The float atomics of buffers flush denormals and fail on some memory, so they do not count.
bool has_buffer_atomic(AtomicOp op);

}  // namespace lanewise::frontend
