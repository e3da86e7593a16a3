#include "frontend/llvm/transfers.h"

#include "frontend/llvm/fat_pointers.h"
#include "support/bits.h"
#include "support/error.h"
#include "target/model/memory_limits.h"

namespace lanewise::frontend {
namespace {

using ir::IntPredicate;

/// The widest access that the hardware has.
constexpr unsigned kChunkBytes = 4 * model::kMaxVectorAccessDwords;
/// Longer copies become loops. Only straight-line ones let SROA turn a private array into values, so the
/// bound is generous. It trades that against code size, and is not tuned.
constexpr uint64_t kMaxStraightBytes = 1024;
/// A straight-line memmove holds all its bytes in registers at once, and this many take 32 VGPRs.
constexpr uint64_t kMaxStraightMoveBytes = 128;

/// The size of the first access of those that cover `bytes`.
unsigned next_piece(unsigned bytes) {
  return bytes >= 4 ? std::min(bytes & ~3U, 4 * ir::kMaxTupleDwords) : std::bit_floor(bytes);
}

Parts load_dwords(Emitter& out, MemoryRef from, unsigned bytes) {
  if (from.resource) return load_through_fat_pointer(out, from, bytes);
  const std::span<Value> dwords = out.allocate(divide_up(bytes, 4));
  for (unsigned offset = 0; offset < bytes;) {
    const unsigned size = next_piece(bytes - offset);
    const MemoryRef ref = offset_ref(out, from, offset);
    const Value piece = out.load(ir::type_of_bits(8 * size), ref.address, ref.access);
    Value& dword = dwords[offset / 4];
    if (size > 4) {
      for (unsigned i = 0; i < size / 4; ++i) dwords[offset / 4 + i] = out.extract(piece, i);
    } else if (offset % 4 == 0) {
      dword = size == 4 ? piece : out.emit(Op::anyext, Type::b32, {piece});
    } else {
      const Value third = out.narrow(out.emit(Op::anyext, Type::b32, {piece}), Type::b16);
      dword = out.emit(Op::pack16, Type::b32, {out.narrow(dword, Type::b16), third});
    }
    offset += size;
  }
  return dwords;
}

void store_dwords(Emitter& out, MemoryRef to, Parts dwords, unsigned bytes) {
  if (to.resource) return store_through_fat_pointer(out, to, dwords, bytes);
  for (unsigned offset = 0; offset < bytes;) {
    const unsigned size = next_piece(bytes - offset);
    const Type type = ir::type_of_bits(8 * size);
    Value piece = dwords[offset / 4];
    if (size > 4) piece = out.emit(Op::tuple, type, dwords.subspan(offset / 4, size / 4));
    if (size < 4) piece = out.narrow(out.with_constant(Op::lshr, piece, 8 * (offset % 4)), type);
    const MemoryRef ref = offset_ref(out, to, offset);
    out.store(ref.address, piece, ref.access);
    offset += size;
  }
}

/// Whether one ir value of exactly the shape's size holds it.
bool is_one_access(Shape shape) {
  return shape.stored_count() == 1 && shape.bits() >= 8 && ir::bits_of(shape.stored_type()) == shape.bits();
}

/// `ref` moved by `offset`, a multiple of `step`.
MemoryRef indexed_ref(Emitter& out, MemoryRef ref, Value offset, unsigned step) {
  if (const auto known = out.function().constant_bits(offset)) return offset_ref(out, ref, *known);
  const Scalar index = out.scalar(offset, {ir::bits_of(out.type_of(offset))});
  const Value fitted = resize(out, index, ir::bits_of(out.type_of(ref.address)), Sign::zero).value();
  ref.address = out.op(Op::ptr_add, {ref.address, fitted});
  ref.access.align_log2 = std::min<unsigned>(ref.access.align_log2, std::countr_zero(step));
  return ref;
}

enum class Direction : bool { up, down };

/// Calls `transfer(offset, step)` in a loop over the steps from `begin` to `end`.
template <typename Transfer>
void loop_over(Emitter& out, Value begin, Value end, unsigned step, Direction direction, Transfer transfer) {
  const bool up = direction == Direction::up;
  out.when(out.icmp(IntPredicate::ne, begin, end), {}, [&] {
    out.repeat(out.keep(up ? begin : end), [&](Parts state) {
      const Value next = out.with_constant(up ? Op::add : Op::sub, state[0], step);
      transfer(up ? state[0] : next, step);
      return Emitter::Iteration{out.keep(next), out.icmp(IntPredicate::ne, next, up ? end : begin)};
    });
    return Parts();
  });
}

/// Calls `transfer(offset, bytes)` for pieces that cover `size` bytes.
template <typename Transfer>
void cover(Emitter& out, Value size, Direction direction, Transfer transfer) {
  const std::optional<uint64_t> known = out.function().constant_bits(size);
  if (known && *known <= kMaxStraightBytes && direction == Direction::up) {
    for (uint64_t offset = 0; offset < *known; offset += kChunkBytes)
      transfer(out.b32(offset), std::min<uint64_t>(kChunkBytes, *known - offset));
    return;
  }
  if (known && *known <= UINT32_MAX) size = out.b32(*known);
  const Value whole = out.with_constant(Op::bit_and, size, -uint64_t{kChunkBytes});
  const auto tail = [&] {
    if (!known) {
      loop_over(out, whole, size, 1, direction, transfer);
    } else if (const unsigned rest = *known % kChunkBytes; rest != 0) {
      transfer(out.constant(out.type_of(size), *known - rest), rest);
    }
  };
  if (direction == Direction::down) tail();
  loop_over(out, out.constant(out.type_of(size), 0), whole, kChunkBytes, direction, transfer);
  if (direction == Direction::up) tail();
}

void copy_in_direction(Emitter& out, MemoryRef to, MemoryRef from, Value size, Direction direction) {
  cover(out, size, direction, [&](Value offset, unsigned bytes) {
    const Parts dwords = load_dwords(out, indexed_ref(out, from, offset, bytes), bytes);
    store_dwords(out, indexed_ref(out, to, offset, bytes), dwords, bytes);
  });
}

}  // namespace

MemoryRef offset_ref(Emitter& out, MemoryRef ref, uint64_t bytes) {
  ref.address = out.offset_address(ref.address, bytes);
  ref.access.align_log2 = std::min<unsigned>(ref.access.align_log2, std::countr_zero(bytes));
  return ref;
}

Value cast_address(Emitter& out, Value address, AddressSpace from, AddressSpace to) {
  const Type type = ir::address_type(to);
  if (from == to || (type == Type::b64 && out.type_of(address) == Type::b64)) return address;
  if (to == AddressSpace::flat) return out.emit(Op::to_flat, type, {address}, from);
  if (from == AddressSpace::flat) return out.emit(Op::from_flat, type, {address}, to);
  return out.undef(type);
}

Parts load_value(Emitter& out, MemoryRef from, Shape shape) {
  if (is_one_access(shape) && !from.resource)
    return out.keep(out.load(shape.stored_type(), from.address, from.access));
  return from_dwords(out, shape, load_dwords(out, from, shape.bytes()));
}

void store_value(Emitter& out, MemoryRef to, Shape shape, Parts stored) {
  if (is_one_access(shape) && !to.resource) return out.store(to.address, stored[0], to.access);
  // Code that reads the last byte whole expects zeros in its spare bits.
  if (shape.lanes == 1 && shape.bits() % 8 != 0) {
    stored = extended(out, {stored, shape.element}, Sign::zero);
    shape.element.bits = 8 * shape.bytes();
  }
  store_dwords(out, to, to_dwords(out, shape, stored), shape.bytes());
}

void copy_bytes(Emitter& out, MemoryRef to, MemoryRef from, Value size) {
  copy_in_direction(out, to, from, size, Direction::up);
}

void move_bytes(Emitter& out, MemoryRef to, MemoryRef from, Value size) {
  if (const auto known = out.function().constant_bits(size); known && *known <= kMaxStraightMoveBytes)
    return store_dwords(out, to, load_dwords(out, from, *known), *known);
  if (to.resource || from.resource) fail("a memmove of this length through a fat pointer is not supported");
  const AddressSpace common = to.access.space == from.access.space ? to.access.space : AddressSpace::flat;
  const Value target = cast_address(out, to.address, to.access.space, common);
  const Value ahead =
      out.icmp(IntPredicate::ugt, target, cast_address(out, from.address, from.access.space, common));
  const ir::BlockId down = out.add_block();
  const ir::BlockId up = out.add_block();
  const ir::BlockId after = out.add_block();
  out.branch(ahead, down, up);
  for (const Direction direction : {Direction::down, Direction::up}) {
    out.move_to(direction == Direction::up ? up : down);
    copy_in_direction(out, to, from, size, direction);
    out.jump(after);
  }
  out.move_to(after);
}

void fill_bytes(Emitter& out, MemoryRef to, Scalar byte, Value size) {
  std::array<Value, kChunkBytes / 4> pattern;
  pattern.fill(out.with_constant(Op::mul, extended(out, byte, Sign::zero)[0], 0x01010101));
  cover(out, size, Direction::up, [&](Value offset, unsigned bytes) {
    store_dwords(out, indexed_ref(out, to, offset, bytes), pattern, bytes);
  });
}

}  // namespace lanewise::frontend
