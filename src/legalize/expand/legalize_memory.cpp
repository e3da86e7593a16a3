#include "legalize/expand/legalize_memory.h"

#include <algorithm>
#include <array>

#include "ir/analysis/address.h"
#include "support/error.h"

namespace lanewise::legalize {

using namespace ir;

namespace {

Access at_offset(Access access, unsigned bytes) {
  access.align_log2 = std::min<int>(access.align_log2, std::countr_zero(bytes));
  return access;
}

/// Taking the widest each time gives the fewest pieces.
unsigned widest_piece(const Target& target, unsigned bytes_left, Access access, bool is_load) {
  for (const unsigned bytes : {64, 32, 16, 12, 8, 4, 2}) {
    if (bytes <= bytes_left && is_selectable_width(target, type_of_bits(8 * bytes), access, is_load))
      return bytes;
  }
  return 1;
}

Value join(Builder& builder, std::span<const Value> dwords) {
  return dwords.size() == 1 ? dwords[0] : builder.emit(Op::tuple, type_of_bits(dwords.size() * 32), dwords);
}

Value dword_of(Emitter& e, Value value, unsigned index) {
  if (e.type_of(value) > Type::b32) return e.builder().extract(value, index);
  return e.type_of(value) == Type::b32 ? value : e.convert(Op::anyext, Type::b32, value);
}

/// Puts what was loaded from this byte on into `dwords`.
void place_piece(Emitter& e, Value piece, unsigned byte, std::span<Value> dwords) {
  if (e.type_of(piece) >= Type::b32) {
    for (unsigned i = 0; i < dwords_of(e.type_of(piece)); ++i) dwords[byte / 4 + i] = dword_of(e, piece, i);
    return;
  }
  const Value bits = e.shift(Op::shl, e.convert(Op::zext, Type::b32, piece), 8 * (byte % 4));
  dwords[byte / 4] = byte % 4 == 0 ? bits : e.op(Op::bit_or, dwords[byte / 4], bits);
}

Value take_piece(Emitter& e, Value whole, unsigned byte, Type type) {
  std::array<Value, kMaxTupleDwords> dwords;
  for (unsigned i = 0; i < dwords_of(type); ++i) dwords[i] = dword_of(e, whole, byte / 4 + i);
  if (type >= Type::b32) return join(e.builder(), std::span(dwords).first(dwords_of(type)));
  return e.convert(Op::trunc, type, e.shift(Op::lshr, dwords[0], 8 * (byte % 4)));
}

/// Scratch behind a resource keeps each of a lane's dwords in another row, and before gfx9 so it does for
/// flat instructions.
bool may_be_swizzled(const Target& target, Access access) {
  if (access.space == AddressSpace::scratch) return !target.has(Feature::architected_scratch);
  return access.space == AddressSpace::flat && target.generation() < Generation::gfx9 &&
         !access.flags.has(AccessFlag::not_scratch);
}

}  // namespace

bool is_selectable_width(const Target& target, Type type, Access access, bool is_load) {
  const unsigned bits = bits_of(type);
  const bool is_aligned = 8 * access.align() >= std::min(bits, 32U);
  if (may_be_swizzled(target, access)) return bits <= 32 && is_aligned;
  if (access.space == AddressSpace::local || access.space == AddressSpace::flat) {
    if (bits <= 32) return is_aligned || target.generation() >= Generation::gfx9;
    // An LDS instruction can move two halves that are each aligned.
    // A flat one that reaches LDS takes them in turn, but on gfx10 and before gfx9 gives wrong data.
    const bool flat_splits =
        target.generation() == Generation::gfx9 || target.generation() >= Generation::gfx11;
    const bool has_halves =
        bits == 64 || (bits == 128 && (access.space == AddressSpace::local || flat_splits));
    return bits <= 128 && access.align() >= (has_halves ? bits / 16 : 16);
  }
  if (bits <= 128) return true;
  return (bits == 256 || bits == 512) && is_load && is_aligned && access.flags.has(AccessFlag::invariant) &&
         access.space != AddressSpace::scratch;
}

bool fits_offset(const Target& target, Access access, int64_t offset, bool varying) {
  constexpr unsigned kLocalOffsetBits = 16;
  const Processor& processor = *target.processor;
  if (access.space == AddressSpace::local) return offset >= 0 && offset >> kLocalOffsetBits == 0;
  if (access.flags.has(AccessFlag::invariant) && !varying && offset >= 0)
    return fits_signed(offset, processor.scalar_offset_bits);
  // Where flat instructions have no offset, neighbouring accesses still gain by sharing their base.
  const bool in_buffer = access.space == AddressSpace::scratch ? !target.has(Feature::architected_scratch)
                                                               : processor.global_offset_bits == 0;
  if (in_buffer) return offset >= 0 && offset >> processor.buffer_offset_bits == 0;
  return fits_signed(offset, processor.global_offset_bits);
}

bool is_selectable_access(const Target& target, const Function& fn, const Inst& inst) {
  const Access access = inst.access();
  const Type type = accessed_type(fn, inst);
  if (access.ordering == Ordering::none)
    return is_selectable_width(target, type, access, inst.op == Op::load);
  return access.space != AddressSpace::scratch && can_be_atomic(type, access);
}

Value legalize_access(Emitter& e, const Inst& inst) {
  Builder& builder = e.builder();
  const bool is_load = inst.op == Op::load;
  const Type type = accessed_type(e.function(), inst);
  const Value base = inst.operand(0);
  Access access = inst.access();
  if (access.ordering != Ordering::none) {
    if (!can_be_atomic(type, access)) refuse_atomic(type, access);
    access.ordering = Ordering::none;
  }
  if (is_selectable_width(e.target(), type, access, is_load)) {
    if (is_load) return builder.load(type, base, access);
    builder.store(base, inst.operand(1), access);
    return {};
  }

  std::array<Value, kMaxTupleDwords> dwords;
  const unsigned bytes = bits_of(type) / 8;
  for (unsigned first = 0; first < bytes;) {
    const Access piece_access = at_offset(access, first);
    const Type piece = type_of_bits(8 * widest_piece(e.target(), bytes - first, piece_access, is_load));
    const Value address = first == 0 ? base
                                     : builder.op(Op::ptr_add, {base, e.integer_like(base, first)},
                                                  {Flag::in_bounds, Flag::no_unsigned_wrap});
    if (is_load) {
      place_piece(e, builder.load(piece, address, piece_access), first, dwords);
    } else {
      builder.store(address, take_piece(e, inst.operand(1), first, piece), piece_access);
    }
    first += bits_of(piece) / 8;
  }
  if (!is_load) return {};
  return type < Type::b32 ? e.convert(Op::trunc, type, dwords[0])
                          : join(builder, std::span(dwords).first(dwords_of(type)));
}

bool can_be_atomic(Type type, Access access) {
  return bits_of(type) <= 64 && access.align() * 8ULL >= bits_of(type);
}

void refuse_atomic(Type type, Access access) {
  const unsigned bytes = bits_of(type) / 8;
  if (bytes > 8) fail("an atomic access of {} bytes is not supported; the widest is 8", bytes);
  fail("an atomic access of {} bytes that is aligned to only {} is not supported", bytes, access.align());
}

}  // namespace lanewise::legalize
