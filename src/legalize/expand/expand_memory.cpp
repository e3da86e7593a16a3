// Loads and stores that are too wide or too little aligned for one instruction.

#include <algorithm>
#include <array>

#include "ir/analysis/accesses.h"
#include "legalize/expand/expansions.h"
#include "support/error.h"
#include "target/model/access_legality.h"

namespace lanewise::legalize {

using namespace ir;

namespace {

Access at_offset(Access access, unsigned bytes) {
  access.align_log2 = std::min<int>(access.align_log2, std::countr_zero(bytes));
  return access;
}

/// Taking the widest each time gives the fewest pieces.
unsigned widest_piece(const Target& target, unsigned bytes_left, Access access, bool is_load) {
  const auto fits = [&](unsigned bytes) {
    return bytes <= bytes_left && model::is_legal_access(target, 8 * bytes, access, is_load);
  };
  for (const unsigned bytes : model::kDwordAccessBytes) {
    if (fits(bytes)) return bytes;
  }
  return fits(2) ? 2 : 1;
}

Value join(Builder& builder, std::span<const Value> dwords) {
  return dwords.size() == 1 ? dwords[0] : builder.emit(Op::tuple, type_of_bits(dwords.size() * 32), dwords);
}

Value dword_of(Emitter& e, Value value, unsigned index) {
  if (e.type_of(value) > Type::b32) return e.builder().extract(value, index);
  return e.type_of(value) == Type::b32 ? value : e.convert(Op::anyext, Type::b32, value);
}

/// Puts what was loaded from this byte on into `dwords`.
void insert_piece(Emitter& e, Value piece, unsigned byte, std::span<Value> dwords) {
  if (e.type_of(piece) >= Type::b32) {
    for (unsigned i = 0; i < dwords_of(e.type_of(piece)); ++i) dwords[byte / 4 + i] = dword_of(e, piece, i);
    return;
  }
  const Value bits = e.shift(Op::shl, e.convert(Op::zext, Type::b32, piece), 8 * (byte % 4));
  dwords[byte / 4] = byte % 4 == 0 ? bits : e.op(Op::bit_or, dwords[byte / 4], bits);
}

Value extract_piece(Emitter& e, Value whole, unsigned byte, Type type) {
  std::array<Value, kMaxTupleDwords> dwords;
  for (unsigned i = 0; i < dwords_of(type); ++i) dwords[i] = dword_of(e, whole, byte / 4 + i);
  if (type >= Type::b32) return join(e.builder(), std::span(dwords).first(dwords_of(type)));
  return e.convert(Op::trunc, type, e.shift(Op::lshr, dwords[0], 8 * (byte % 4)));
}

}  // namespace

bool is_selectable_access(const Target& target, const Function& fn, const Inst& inst) {
  const Access access = inst.access();
  const Type type = accessed_type(fn, inst);
  if (access.ordering == Ordering::none)
    return model::is_legal_access(target, bits_of(type), access, inst.op == Op::load);
  return access.space != AddressSpace::scratch && can_be_atomic(type, access);
}

Value expand_access(Emitter& e, const Inst& inst) {
  Builder& builder = e.builder();
  const bool is_load = inst.op == Op::load;
  const Type type = accessed_type(e.function(), inst);
  const Value base = inst.operand(0);
  Access access = inst.access();
  if (access.ordering != Ordering::none) {
    if (!can_be_atomic(type, access)) refuse_atomic(type, access);
    access.ordering = Ordering::none;
  }
  if (model::is_legal_access(e.target(), bits_of(type), access, is_load)) {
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
      insert_piece(e, builder.load(piece, address, piece_access), first, dwords);
    } else {
      builder.store(address, extract_piece(e, inst.operand(1), first, piece), piece_access);
    }
    first += bits_of(piece) / 8;
  }
  if (!is_load) return {};
  return type < Type::b32 ? e.convert(Op::trunc, type, dwords[0])
                          : join(builder, std::span(dwords).first(dwords_of(type)));
}

bool can_be_atomic(Type type, Access access) {
  return bits_of(type) <= 8 * model::kMaxAtomicBytes && access.align() * 8ULL >= bits_of(type);
}

void refuse_atomic(Type type, Access access) {
  const unsigned bytes = bits_of(type) / 8;
  if (bytes > model::kMaxAtomicBytes)
    fail("an atomic access of {} bytes is not supported; the widest is {}", bytes, model::kMaxAtomicBytes);
  fail("an atomic access of {} bytes that is aligned to only {} is not supported", bytes, access.align());
}

}  // namespace lanewise::legalize
