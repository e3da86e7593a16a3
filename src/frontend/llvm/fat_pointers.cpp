#include "frontend/llvm/fat_pointers.h"

#include "support/bits.h"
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
  access.indexed = static_cast<bool>(ref.index);
  return {ref.resource, ref.address, out.b32(0), ref.index ? ref.index : out.undef(Type::b32), access};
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

Parts cast_buffer_pointer(Emitter& out, Parts pointer, unsigned dwords) {
  const Parts position = pointer.first(pointer.size() - model::kBufferResourceDwords);
  return out.join(out.generate(dwords - model::kBufferResourceDwords,
                               [&](unsigned i) { return i < position.size() ? position[i] : out.b32(0); }),
                  pointer.last(model::kBufferResourceDwords));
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

Value swap_within_dword(Emitter& out, MemoryRef at, Value expected, Value desired) {
  const Type type = out.type_of(expected);
  const Value shift = out.with_constant(Op::shl, out.with_constant(Op::bit_and, at.address, 3), 3);
  const Value mask = out.op(Op::shl, {out.b32(low_bits(ir::bits_of(type))), shift});
  const auto merged = [&](Value part, Value others) {
    return out.op(Op::bit_select,
                  {mask, out.op(Op::shl, {out.emit(Op::anyext, Type::b32, {part}), shift}), others});
  };
  at.address = out.with_constant(Op::bit_and, at.address, ~uint64_t{3});
  // The first swap may only find out what the other bytes hold. It is tried again while they alone differ.
  const Parts last = out.repeat(out.keep(out.b32(0)), [&](Parts others) {
    const Value wanted = merged(expected, others[0]);
    const Value found = update_through_fat_pointer(out, at, merged(desired, others[0]), wanted);
    const Value difference = out.op(Op::bit_xor, {found, wanted});
    const Value matches = out.compare_with(ir::IntPredicate::eq, out.op(Op::bit_and, {difference, mask}), 0);
    return Emitter::Iteration{
        out.keep(found),
        out.op(Op::bit_and, {matches, out.compare_with(ir::IntPredicate::ne, difference, 0)})};
  });
  return out.narrow(out.op(Op::lshr, {last[0], shift}), type);
}

bool has_buffer_atomic(AtomicOp op) { return is_basic_integer(op); }

}  // namespace lanewise::frontend
