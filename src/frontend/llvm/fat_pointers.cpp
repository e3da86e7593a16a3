#include "frontend/llvm/fat_pointers.h"

#include "support/bits.h"
#include "support/error.h"
#include "target/model/memory_limits.h"

namespace lanewise::frontend {
namespace {

/// Calls `access(ref, bytes before it, type)` for accesses that the hardware has and that cover `bytes`.
template <typename Visit>
void for_each_piece(Emitter& out, const BufferRef& start, unsigned bytes, Visit access) {
  for (unsigned done = 0; done < bytes;) {
    const unsigned rest = bytes - done;
    const unsigned size =
        rest >= 4 ? std::min(rest & ~3U, 4 * model::kMaxVectorAccessDwords) : std::bit_floor(rest);
    BufferRef ref = start;
    if (done != 0) ref.offset = out.with_constant(Op::add, start.offset, done);
    access(ref, done, ir::type_of_bits(8 * size));
    done += size;
  }
}

BufferRef in_buffer(Emitter& out, MemoryRef ref) {
  ir::ResourceAccess access{.atomic = ref.access.atomic};
  if (ref.access.ordering != Ordering::none) access.scope = ref.access.scope;
  access.is_volatile = ref.access.flags.has(AccessFlag::is_volatile);
  access.nontemporal = ref.access.flags.has(AccessFlag::nontemporal);
  return {ref.resource, ref.address, out.b32(0), out.undef(Type::b32), access};
}

/// Emits a fence of `half`, which is acquire or release, if the access's ordering includes it.
void fence(Emitter& out, Access access, Ordering half) {
  if (!(half == Ordering::acquire ? has_acquire(access.ordering) : has_release(access.ordering))) return;
  const bool own_space = access.flags.has(AccessFlag::one_address_space);
  Access ordered{.space = own_space ? AddressSpace::global : AddressSpace::flat,
                 .ordering = half,
                 .scope = access.scope};
  ordered.flags.set(AccessFlag::one_address_space, own_space);
  out.emit(Op::fence, Type::none, {}, ordered);
}

}  // namespace

Value access_buffer(Emitter& out, Op op, Type type, const BufferRef& ref, Value data) {
  const std::array operands{ref.resource, ref.offset, ref.scalar_offset, ref.index, data};
  return out.emit(op, type, std::span(operands).first(ir::info(op).operands), ref.access);
}

Parts load_buffer_bytes(Emitter& out, const BufferRef& from, unsigned bytes) {
  const std::span<Value> dwords = out.allocate(divide_up(bytes, 4));
  for_each_piece(out, from, bytes, [&](const BufferRef& ref, unsigned done, Type type) {
    const Parts piece = dwords_of(out, access_buffer(out, Op::buffer_load, type, ref));
    Value& first = dwords[done / 4];
    if (done % 4 == 0) {
      std::ranges::copy(piece, &first);
    } else {
      first =
          out.emit(Op::pack16, Type::b32, {out.narrow(first, Type::b16), out.narrow(piece[0], Type::b16)});
    }
  });
  return dwords;
}

void store_buffer_bytes(Emitter& out, const BufferRef& to, Parts dwords, unsigned bytes) {
  for_each_piece(out, to, bytes, [&](const BufferRef& ref, unsigned done, Type type) {
    Value data = tuple_of(out, dwords.subspan(done / 4, ir::dwords_of(type)));
    if (type < Type::b32) data = out.narrow(out.with_constant(Op::lshr, data, 8 * (done % 4)), type);
    access_buffer(out, Op::buffer_store, Type::none, ref, data);
  });
}

Parts load_through_fat_pointer(Emitter& out, MemoryRef from, unsigned bytes) {
  const BufferRef ref = in_buffer(out, from);
  fence(out, from.access, Ordering::release);
  const Parts dwords = load_buffer_bytes(out, ref, bytes);
  fence(out, from.access, Ordering::acquire);
  return dwords;
}

void store_through_fat_pointer(Emitter& out, MemoryRef to, Parts dwords, unsigned bytes) {
  fence(out, to.access, Ordering::release);
  store_buffer_bytes(out, in_buffer(out, to), dwords, bytes);
}

Value update_through_fat_pointer(Emitter& out, MemoryRef at, Value operand, Value expected) {
  const Type type = out.type_of(operand);
  if (type < Type::b32) fail("atomic updates of {} bits in a buffer are not supported", ir::bits_of(type));
  BufferRef ref = in_buffer(out, at);
  if (expected) {
    ref.access.compares = true;
    const Parts desired = dwords_of(out, operand);
    operand = tuple_of(out, out.join(desired, dwords_of(out, expected)));
  }
  fence(out, at.access, Ordering::release);
  const Value old = access_buffer(out, Op::buffer_atomic, type, ref, operand);
  fence(out, at.access, Ordering::acquire);
  return old;
}

bool has_buffer_atomic(AtomicOp op) { return is_basic_integer(op); }

}  // namespace lanewise::frontend
