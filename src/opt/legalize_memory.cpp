#include "opt/legalize_memory.h"

#include <algorithm>
#include <array>

#include "opt/address.h"
#include "support/error.h"

namespace lanewise::opt {

using namespace ir;

namespace {

Access at_offset(Access access, unsigned bytes) {
  access.align_log2 = std::min<int>(access.align_log2, std::countr_zero(bytes));
  return access;
}

/// Taking the widest each time gives the fewest pieces.
unsigned widest_piece(unsigned dwords_left, Access access, bool is_load) {
  for (const unsigned dwords : {16, 8, 4, 3, 2}) {
    if (dwords <= dwords_left && is_selectable_width(type_of_bits(dwords * 32), access, is_load))
      return dwords;
  }
  return 1;
}

void load_piece(Builder& builder, Value address, Access access, std::span<Value> dwords) {
  const Value piece = builder.load(type_of_bits(dwords.size() * 32), address, access);
  for (unsigned i = 0; i < dwords.size(); ++i)
    dwords[i] = dwords.size() == 1 ? piece : builder.extract(piece, i);
}

Value join(Builder& builder, std::span<const Value> dwords) {
  return dwords.size() == 1 ? dwords[0] : builder.emit(Op::tuple, type_of_bits(dwords.size() * 32), dwords);
}

}  // namespace

bool is_selectable_width(Type type, Access access, bool is_load) {
  const unsigned bits = bits_of(type);
  if (bits <= 32) return true;
  if (access.space == AddressSpace::local || access.space == AddressSpace::flat)
    return bits <= 128 && access.align() >= (bits == 64 ? 4 : 16);
  if (bits <= 128) return true;
  return (bits == 256 || bits == 512) && is_load && access.align() >= 4 &&
         access.flags.has(AccessFlag::invariant) && access.space != AddressSpace::scratch;
}

bool is_selectable_access(const Function& fn, const Inst& inst) {
  const Access access = inst.access();
  const Type type = accessed_type(fn, inst);
  if (access.ordering == Ordering::none) return is_selectable_width(type, access, inst.op == Op::load);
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
    if (is_load) return builder.load(type, base, access);
    builder.store(base, inst.operand(1), access);
    return {};
  }

  std::array<Value, kMaxTupleDwords> storage;
  const std::span dwords(storage.data(), dwords_of(type));
  for (unsigned first = 0; first < dwords.size();) {
    const Access piece_access = at_offset(access, first * 4);
    const auto piece = dwords.subspan(first, widest_piece(dwords.size() - first, piece_access, is_load));
    const Value address = first == 0 ? base
                                     : builder.op(Op::ptr_add, {base, e.integer_like(base, first * 4)},
                                                  {Flag::in_bounds, Flag::no_unsigned_wrap});
    if (is_load) {
      load_piece(builder, address, piece_access, piece);
    } else {
      for (unsigned i = 0; i < piece.size(); ++i) piece[i] = builder.extract(inst.operand(1), first + i);
      builder.store(address, join(builder, piece), piece_access);
    }
    first += piece.size();
  }
  return is_load ? join(builder, dwords) : Value();
}

bool can_be_atomic(Type type, Access access) {
  return bits_of(type) <= 64 && access.align() * 8ULL >= bits_of(type);
}

void refuse_atomic(Type type, Access access) {
  const unsigned bytes = bits_of(type) / 8;
  if (bytes > 8) fail("an atomic access of {} bytes is not supported; the widest is 8", bytes);
  fail("an atomic access of {} bytes that is aligned to only {} is not supported", bytes, access.align());
}

}  // namespace lanewise::opt
