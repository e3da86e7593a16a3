#include <algorithm>
#include <bit>

#include "codegen/select/memory_forms.h"
#include "codegen/select/selector.h"
#include "target/model/memory_limits.h"
#include "target/model/operand_fields.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::Operand;

/// An LDS access that is not aligned to its size is quicker as two halves, in one instruction.
bool wants_two_addresses(const Access& access, ir::Type type) {
  return access.space == AddressSpace::local && (type == ir::Type::b64 || type == ir::Type::b128) &&
         access.align() * 8 < ir::bits_of(type);
}

/// Such an instruction counts its two offsets in halves of the access, and the second is one more.
constexpr int32_t kLargestFirstOffset = model::kLdsPairOffsets.most - 1;

int32_t adjacent_offsets(int32_t offset, int32_t half_bytes) {
  return model::lds_offset_pair(offset / half_bytes, offset / half_bytes + 1);
}

}  // namespace

mir::Inst& Selector::emit_memory(Op op, const Access& access, std::span<const Operand> defs,
                                 const Address& address, std::span<const Operand> data) {
  const bool is_buffer = !address.resource.is_off();
  std::array<Operand, 4> uses{address.vector, address.scalar};
  if (is_buffer)
    uses = {address.vector, address.resource,
            address.scalar.is_off() ? Operand::constant(0) : address.scalar};
  const size_t first_data = is_buffer ? 3 : access.space == AddressSpace::local ? 1 : 2;
  std::ranges::copy(data, uses.begin() + first_data);
  mir::Inst& inst = b_.emit(op, defs, std::span(uses).first(first_data + data.size()));
  inst.modifiers.offset = address.offset;
  inst.modifiers.offen = is_buffer && address.vector.dwords == 1;
  inst.modifiers.addr64 = is_buffer && address.vector.dwords == 2;
  inst.access = access;
  return inst;
}

void Selector::select_load(Value value) {
  const ir::Inst& load = inst_of(value);
  const Access access = load.access();
  const std::span<Operand> pieces = values_.define(value);
  const auto read = [&](Op op, const Address& address, unsigned first, unsigned dwords) {
    const Operand data = fn_.new_values(mir::Bank::vgpr, dwords);
    emit_memory(op, access, {&data, 1}, address, {});
    for (unsigned i = 0; i < dwords; ++i) pieces[first + i] = mir::piece_of(data, i);
  };

  if (wants_two_addresses(access, load.type)) {
    const auto half = static_cast<int32_t>(2 * pieces.size());
    Address address = lds_address(load.operand(0), kLargestFirstOffset * half, half);
    address.offset = adjacent_offsets(address.offset, half);
    return read(half == 4 ? Op::ds_load_2addr_b32 : Op::ds_load_2addr_b64, address, 0, pieces.size());
  }
  const AddressSpace route = route_to(access.space, fn_.target);
  Address address = address_for(access.space, load.operand(0));
  if (pieces.size() <= model::kMaxVectorAccessDwords) {
    const bool extends_sign = ir::bits_of(load.type) < 32 && sign_extended_[value];
    return read(load_form(route, load.type, extends_sign), address, 0, pieces.size());
  }

  // `opt` merges loads up to the width of a scalar load. If the address diverges after all, it takes several.
  const model::OffsetRange offsets =
      route == AddressSpace::buffer ? model::buffer_offsets(fn_.target) : model::global_offsets(fn_.target);
  const bool offsets_reach = offsets.contains(address.offset + 4 * std::ssize(pieces));
  const AddressSpace piece_route =
      offsets_reach || route != AddressSpace::buffer ? route : AddressSpace::flat;
  for (unsigned first = 0; first < pieces.size(); first += model::kMaxVectorAccessDwords) {
    const unsigned dwords = std::min<unsigned>(model::kMaxVectorAccessDwords, pieces.size() - first);
    if (!offsets_reach) {
      const Pair step{Operand::constant(4 * first), Operand::constant(0)};
      address = {.vector = b_.join_in(mir::Bank::vgpr, add64(false, false, halves(load.operand(0)), step))};
    }
    read(load_form(piece_route, ir::type_of_bits(32 * dwords), false), address, first, dwords);
    address.offset += 4 * model::kMaxVectorAccessDwords;
  }
}

void Selector::select_scalar_load(Value value) {
  constexpr std::array kByWidth{Op::s_load_b32, Op::s_load_b64, Op::s_load_b128, Op::s_load_b256,
                                Op::s_load_b512};
  const ir::Inst& load = inst_of(value);
  const std::span<Operand> pieces = values_.define(value);
  const auto read = [&](Op op, const Address& from, unsigned first) {
    const Operand data = b_.op(op, {from.scalar, from.vector});
    b_.last().modifiers.offset = from.offset + static_cast<int32_t>(4 * first);
    b_.last().access = load.access();
    for (unsigned i = 0; i < data.dwords; ++i) pieces[first + i] = mir::piece_of(data, i);
    return data.dwords;
  };
  if (load.type < ir::Type::b32 && fn_.has(Op::s_load_u8)) {
    constexpr std::array kNarrow{Op::s_load_u8, Op::s_load_i8, Op::s_load_u16, Op::s_load_i16};
    const auto bytes = static_cast<int32_t>(ir::bits_of(load.type) / 8);
    read(kNarrow[2 * (bytes - 1) + sign_extended_[value]], scalar_load_address(load.operand(0), bytes), 0);
    return;
  }
  Address address;
  unsigned shift = 0;
  if (ir::bits_of(load.type) < 32) {
    const BaseOffset split = split_constant_offset(source_, load.operand(0));
    address = {Operand::physical(isa::kNull), whole(split.base), static_cast<int32_t>(split.offset & ~3)};
    shift = 8 * (split.offset & 3);
  } else {
    address = scalar_load_address(load.operand(0), static_cast<int32_t>(4 * pieces.size()));
  }
  // Under a tight cap, a wide result would not fit beside its address. A quarter is a cautious share.
  const unsigned widest = std::clamp(fn_.budget.sgprs / 4, 1U, model::kMaxScalarLoadDwords);
  for (unsigned first = 0; first < pieces.size();) {
    const unsigned dwords = std::min<unsigned>(widest, pieces.size() - first);
    const bool has_three = dwords == 3 && fn_.has(Op::s_load_b96);
    first += read(has_three ? Op::s_load_b96 : kByWidth[std::bit_width(dwords) - 1], address, first);
  }
  pieces[0] = binary(ir::Op::lshr, true, pieces[0], Operand::constant(shift));
}

void Selector::select_store(const ir::Inst& store) {
  const Access access = store.access();
  const Value stored = store.operand(1);
  const ir::Inst& def = inst_of(stored);
  if (wants_two_addresses(access, def.type)) {
    const std::span<const Operand> pieces = values_.pieces(stored);
    const auto half = static_cast<int32_t>(2 * pieces.size());
    Address address = lds_address(store.operand(0), kLargestFirstOffset * half, half);
    address.offset = adjacent_offsets(address.offset, half);
    const Pair data{b_.join(pieces.first(pieces.size() / 2)), b_.join(pieces.last(pieces.size() / 2))};
    emit_memory(half == 4 ? Op::ds_store_2addr_b32 : Op::ds_store_2addr_b64, access, {}, address, data);
    return;
  }
  const bool upper_half = def.op == ir::Op::high16 && fn_.has(Op::ds_store_b16_d16_hi);
  const Address address = address_for(access.space, store.operand(0));
  const Operand data = in_vgprs(upper_half ? def.operand(0) : stored);
  emit_memory(store_form(route_to(access.space, fn_.target), def.type, upper_half), access, {}, address,
              {&data, 1});
}

void Selector::select_atomic(Value value) {
  const ir::Inst& inst = inst_of(value);
  const Access access = inst.access();
  const bool returns = use_counts_[value] != 0 || always_returns(access.atomic);
  const AddressSpace route = route_to(access.space, fn_.target);
  const bool local = route == AddressSpace::local;
  const Address address = address_for(access.space, inst.operand(0));

  const Op op = inst.op == ir::Op::atomic ? atomic_form(route, inst.type, access.atomic, returns)
                                          : compare_swap_form(route, inst.type, returns);
  Pair data;
  if (inst.op == ir::Op::atomic) {
    data[0] = in_vgprs(inst.operand(1));
  } else if (local) {
    data = {in_vgprs(inst.operand(2)), in_vgprs(inst.operand(1))};
  } else {
    std::array<Operand, 4> both;
    const auto expected = std::ranges::copy(values_.pieces(inst.operand(2)), both.begin()).out;
    data[0] = b_.join_in(mir::Bank::vgpr,
                         {both.begin(), std::ranges::copy(values_.pieces(inst.operand(1)), expected).out});
  }

  const unsigned def_count = isa::info(op).def_count;
  const bool has_result = local ? def_count != 0 : returns;
  const Operand old = has_result ? fn_.new_values(mir::Bank::vgpr, ir::dwords_of(inst.type)) : Operand();
  mir::Inst& atomic =
      emit_memory(op, access, {&old, def_count}, address, std::span(data).first(data[1].is_off() ? 1 : 2));
  atomic.modifiers.glc = returns && !local;
  define(value, old);
}

}  // namespace lanewise::codegen
