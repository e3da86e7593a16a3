#include "codegen/select/memory_forms.h"
#include "codegen/select/selector.h"
#include "mir/convention.h"
#include "target/model/memory_limits.h"
#include "target/model/resource_words.h"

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
  const model::OffsetRange offsets = model::global_offsets(fn_.target);
  BaseOffset split = split_constant_offset(source_, address);
  if (is_scalar(split.base) && split.offset >= 0 && split.offset <= INT32_MAX) {
    const int32_t offset = split.offset & offsets.most;
    return {Operand::constant(split.offset - offset), whole(split.base), offset};
  }
  if (!offsets.contains(split.offset)) split = {address};
  const auto offset = static_cast<int32_t>(split.offset);
  if (is_scalar(split.base)) return {Operand::constant(0), whole(split.base), offset};
  if (const Indexed indexed = split_index(source_, values_, split.base); indexed.base) {
    return {dword(indexed.index), whole(indexed.base), offset};
  }
  return {.vector = in_vgprs(split.base), .offset = offset};
}

/// A constant joins the scalar base if there is one, which costs no VGPR.
Selector::Address Selector::global_address_without_offset(Value address, int32_t added) {
  const auto plus = [&](Value base, int64_t offset) {
    if (offset == 0) return whole(base);
    return b_.join(add64(is_scalar(base), false, halves(base), halves(Operand::constant(offset, 2))));
  };
  if (is_scalar(address)) return {Operand::constant(0), plus(address, added)};
  const BaseOffset split = split_constant_offset(source_, address);
  if (const Indexed indexed = split_index(source_, values_, split.base); indexed.base)
    return {dword(indexed.index), plus(indexed.base, split.offset + added)};
  return {.vector = added == 0 ? in_vgprs(address) : plus(address, added)};
}

/// The uniform part of the address is the resource's base, and the rest is a 64-bit vector address. So a
/// pointer that diverges needs no waterfall loop.
Selector::Address Selector::global_buffer_address(Value address) {
  BaseOffset split = split_constant_offset(source_, address);
  if (!model::buffer_offsets(fn_.target).contains(split.offset)) split = {address};
  Address result{.offset = static_cast<int32_t>(split.offset)};
  Pair base{Operand::constant(0), Operand::constant(0)};
  if (is_scalar(split.base)) {
    base = halves(split.base);
  } else if (const Indexed indexed = split_index(source_, values_, split.base); indexed.base) {
    base = halves(indexed.base);
    result.vector = in_vgprs(indexed.index);
  } else {
    result.vector = in_vgprs(split.base);
  }
  const Pair rest = halves(b_.shared_copy(
      mir::Bank::sgpr, Operand::constant(uint64_t{model::kAddr64BufferFormat} << 32 | UINT32_MAX, 2)));
  base = halves(b_.shared_copy(mir::Bank::sgpr, b_.join(base)));
  result.resource = b_.join_in(mir::Bank::sgpr, std::array{base[0], base[1], rest[0], rest[1]});
  return result;
}

/// Before gfx12 the register part of a scratch address is unsigned, so a constant moves into the offset only
/// if the rest cannot lie below the frame. A buffer instruction's scalar offset is scaled by the wave size.
/// The frame pointer is too, but a computed address is not, so there even a uniform one goes in a VGPR.
Selector::Address Selector::scratch_address(Value address) {
  const bool is_buffer = !fn_.target.has(Feature::architected_scratch);
  const auto fits = [&](int64_t offset) {
    return offset >= 0 && offset <= model::largest_scratch_offset(fn_.target);
  };
  const auto make = [&](const Operand& vector, const Operand& scalar, int64_t offset) {
    return Address{vector, scalar, static_cast<int32_t>(offset),
                   is_buffer ? Operand::physical(mir::kScratchResource, mir::kResourceDwords) : Operand()};
  };
  const Operand full = dword(address);
  if (full.is_constant() && fits(full.bits())) return make({}, {}, full.bits());
  if (full.is_constant() && full.bits() <= INT32_MAX) {
    // Accesses that are near each other share the register that holds the rest.
    const auto offset = static_cast<int64_t>(full.bits() % (model::largest_scratch_offset(fn_.target) + 1));
    const Operand rest = Operand::constant(full.bits() - offset);
    return is_buffer ? make(rest, {}, offset) : make({}, rest, offset);
  }
  BaseOffset split = split_constant_offset(source_, address);
  if (const ir::Inst& base = inst_of(split.base); base.op == ir::Op::slot_address && fn_.frame.returns) {
    const int64_t offset = slot_offsets_[base.slot()] + split.offset;
    if (fits(offset)) return make({}, Operand::physical(fn_.storage.frame_base), offset);
  }
  if (!split.base_in_bounds || !fits(split.offset)) split = {address};
  const Operand base = dword(split.base);
  return is_scalar(split.base) && !is_buffer ? make({}, base, split.offset) : make(base, {}, split.offset);
}

Selector::Address Selector::lds_address(Value address, int32_t largest_offset, int32_t multiple) {
  const auto fits = [&](int64_t offset) {
    return offset >= 0 && offset <= largest_offset && offset % multiple == 0;
  };
  const Operand full = dword(address);
  if (full.is_constant() && fits(full.bits()))
    return {.vector = Operand::constant(0), .offset = static_cast<int32_t>(full.bits())};

  // A variable's address is a constant too, and stands first in its ptr_add.
  BaseOffset split = split_constant_offset(source_, address);
  const ir::Inst& sum = inst_of(split.base);
  if (sum.op == ir::Op::ptr_add) {
    const std::optional<uint64_t> variable = source_.constant_bits(sum.operand(0));
    if (variable && fits(split.offset + *variable))
      split = {sum.operand(1), static_cast<int64_t>(split.offset + *variable)};
  }
  if (!fits(split.offset)) return {.vector = full};
  return {.vector = dword(split.base), .offset = static_cast<int32_t>(split.offset)};
}

/// Here `vector` holds the offset register. The offset leaves room for `extent` more bytes.
Selector::Address Selector::scalar_load_address(Value address, int32_t extent) {
  BaseOffset split = split_constant_offset(source_, address);
  const model::OffsetRange offsets = model::scalar_load_offsets(fn_.target);
  const bool fits = offsets.contains(split.offset) && offsets.contains(split.offset + extent);
  // The hardware drops the low bits of the base and of the offset separately, so both must be aligned.
  if (!fits || split.offset % std::min(extent, 4) != 0) split = {address};
  const auto offset = static_cast<int32_t>(split.offset);
  return {Operand::physical(isa::kNull), whole(split.base), offset};
}

/// A flat access finds its aperture before it adds the offset.
Selector::Address Selector::flat_address(Value address) {
  BaseOffset split = split_constant_offset(source_, address);
  if (!split.base_in_aperture || !model::flat_offsets(fn_.target).contains(split.offset)) split = {address};
  return {.vector = in_vgprs(split.base), .offset = static_cast<int32_t>(split.offset)};
}

Selector::Address Selector::address_for(AddressSpace space, Value address) {
  if (space == AddressSpace::scratch) return scratch_address(address);
  switch (route_to(space, fn_.target)) {
    case AddressSpace::local: return lds_address(address, model::kLdsOffsets.most, 1);
    case AddressSpace::flat: return flat_address(address);
    case AddressSpace::buffer: return global_buffer_address(address);
    default: return global_address(address);
  }
}

}  // namespace lanewise::codegen
