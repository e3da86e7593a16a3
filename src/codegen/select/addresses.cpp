#include "codegen/select/selector.h"
#include "support/bits.h"

namespace lanewise::codegen {
namespace {

using mir::Operand;

/// The parts of an address that is a 64-bit base plus a zero-extended 32-bit index.
struct Indexed {
  ir::Value base;
  ir::Value index;
};

Indexed split_index(const ir::Function& fn, ValueMap& values, ir::Value address) {
  const ir::Inst& sum = fn[address];
  if (sum.op != ir::Op::ptr_add && sum.op != ir::Op::add) return {};
  for (const unsigned i : {0, 1}) {
    const Operand& high = values.pieces(sum.operand(1 - i))[1];
    if (values.is_scalar(sum.operand(i)) && high.is_constant() && high.bits() == 0)
      return {sum.operand(i), sum.operand(1 - i)};
  }
  return {};
}

}  // namespace

Selector::Address Selector::global_address(Value address) {
  const unsigned bits = fn_.target.processor->global_offset_bits;
  Displaced displaced = split_displacement(source_, address);
  if (is_scalar(displaced.base) && displaced.offset >= 0 && displaced.offset <= INT32_MAX) {
    const int32_t offset = displaced.offset & low_bits(bits - 1);
    return {Operand::constant(displaced.offset - offset), whole(displaced.base), offset};
  }
  if (!fits_signed(displaced.offset, bits)) displaced = {address};
  const auto offset = static_cast<int32_t>(displaced.offset);
  if (is_scalar(displaced.base)) return {Operand::constant(0), whole(displaced.base), offset};
  if (const Indexed indexed = split_index(source_, values_, displaced.base); indexed.base) {
    return {dword(indexed.index), whole(indexed.base), offset};
  }
  return {.vector = in_vgprs(displaced.base), .offset = offset};
}

/// Before gfx12 the register part of a scratch address is unsigned, so it may not lie below the frame.
Selector::Address Selector::scratch_address(Value address) {
  const unsigned bits = fn_.target.processor->global_offset_bits;
  const Operand full = dword(address);
  if (full.is_constant() && full.bits() <= low_bits(bits - 1))
    return {.offset = static_cast<int32_t>(full.bits())};
  Displaced displaced = split_displacement(source_, address);
  if (const ir::Inst& base = inst_of(displaced.base); base.op == ir::Op::slot_address && fn_.frame.returns) {
    const int64_t offset = slot_offsets_[ir::SlotId(base.imm)] + displaced.offset;
    if (offset >= 0 && fits_signed(offset, bits))
      return {.scalar = Operand::physical(fn_.storage.frame_base), .offset = static_cast<int32_t>(offset)};
  }
  if (!displaced.base_in_bounds || displaced.offset < 0 || !fits_signed(displaced.offset, bits))
    displaced = {address};
  Address result{.offset = static_cast<int32_t>(displaced.offset)};
  (is_scalar(displaced.base) ? result.scalar : result.vector) = dword(displaced.base);
  return result;
}

Selector::Address Selector::lds_address(Value address, int32_t largest_offset, int32_t multiple) {
  const auto fits = [&](int64_t offset) {
    return offset >= 0 && offset <= largest_offset && offset % multiple == 0;
  };
  const Operand full = dword(address);
  if (full.is_constant() && fits(full.bits()))
    return {.vector = Operand::constant(0), .offset = static_cast<int32_t>(full.bits())};

  // A variable's address is a constant too, and stands first in its ptr_add.
  Displaced displaced = split_displacement(source_, address);
  const ir::Inst& sum = inst_of(displaced.base);
  if (sum.op == ir::Op::ptr_add) {
    const std::optional<uint64_t> variable = source_.constant_bits(sum.operand(0));
    if (variable && fits(displaced.offset + *variable))
      displaced = {sum.operand(1), static_cast<int64_t>(displaced.offset + *variable)};
  }
  if (!fits(displaced.offset)) return {.vector = full};
  return {.vector = dword(displaced.base), .offset = static_cast<int32_t>(displaced.offset)};
}

/// Here `vector` holds the offset register. The offset leaves room for `extent` more bytes.
Selector::Address Selector::scalar_load_address(Value address, int32_t extent) {
  Displaced displaced = split_displacement(source_, address);
  const bool fits = displaced.offset >= 0 && displaced.offset <= INT32_MAX &&
                    fits_signed(displaced.offset + extent, fn_.target.processor->scalar_offset_bits);
  // The hardware drops the low two bits of each part on its own.
  if (!fits || displaced.offset % 4 != 0) displaced = {address};
  const auto offset = static_cast<int32_t>(displaced.offset);
  return {Operand::physical(isa::kNull), whole(displaced.base), offset};
}

Selector::Address Selector::address_for(AddressSpace space, Value address) {
  if (space == AddressSpace::local) return lds_address(address, UINT16_MAX, 1);
  if (space == AddressSpace::scratch) return scratch_address(address);
  if (space != AddressSpace::flat) return global_address(address);

  // A flat access finds its aperture before it adds the offset.
  Displaced displaced = split_displacement(source_, address);
  if (!displaced.base_in_bounds || displaced.offset < 0 ||
      !fits_signed(displaced.offset, fn_.target.processor->global_offset_bits)) {
    displaced = {address};
  }
  return {.vector = in_vgprs(displaced.base), .offset = static_cast<int32_t>(displaced.offset)};
}

}  // namespace lanewise::codegen
