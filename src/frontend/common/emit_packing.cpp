#include "frontend/common/emit_packing.h"

#include "isa/request.h"
#include "support/bits.h"
#include "target/model/byte_permute.h"

namespace lanewise::frontend {
namespace {

Value as_half(Emitter& out, Value lane) {
  return out.type_of(lane) == Type::b16 ? lane : out.narrow(lane, Type::b16);
}

/// The float that the processor rounded to this bfloat, or none.
Value rounded_alone(Emitter& out, Value half) {
  if (out.inst(half).op != Op::trunc) return {};
  const ir::Inst& whole = out.inst(out.inst(half).operand(0));
  const bool rounds = whole.op == Op::machine && whole.as<isa::Request>().op == isa::Op::v_cvt_pk_bf16_f32;
  return rounds ? whole.operand(0) : Value();
}

Value pack_halves(Emitter& out, Parts lanes) {
  if (lanes.size() == 1 || out.inst(lanes[1]).op == Op::undef)
    return out.type_of(lanes[0]) == Type::b32 ? lanes[0] : out.emit(Op::anyext, Type::b32, {lanes[0]});
  if (const std::array floats{rounded_alone(out, lanes[0]), rounded_alone(out, lanes[1])};
      floats[0] && floats[1])
    return out.machine(isa::Op::v_cvt_pk_bf16_f32, Type::b32, floats);
  return out.emit(Op::pack16, Type::b32, {as_half(out, lanes[0]), as_half(out, lanes[1])});
}

/// Lays lanes of any width end to end.
Parts concatenate(Emitter& out, Shape shape, Parts spread) {
  const std::span<Value> dwords = out.allocate(shape.dwords());
  const auto merge = [&](size_t index, Value bits) {
    if (index < dwords.size())
      dwords[index] = dwords[index] ? out.op(Op::bit_or, {dwords[index], bits}) : bits;
  };
  const unsigned bits = shape.element.bits;
  for (unsigned lane = 0; lane < shape.lanes; ++lane) {
    const Parts pieces =
        scalar_to_dwords(out, resize(out, shape.lane(spread, lane), align_up(bits, 32), Sign::zero));
    for (unsigned piece = 0; piece < pieces.size(); ++piece) {
      const unsigned first = lane * bits + 32 * piece;
      merge(first / 32, out.with_constant(Op::shl, pieces[piece], first % 32));
      if (first % 32 + std::min(bits - 32 * piece, 32U) > 32)
        merge(first / 32 + 1, out.with_constant(Op::lshr, pieces[piece], 32 - first % 32));
    }
  }
  return dwords;
}

Value pack_bytes(Emitter& out, Parts lanes) {
  // Shifts and masks fold away round constants; otherwise permutes are fewer, as they need no masks.
  if (!isa::is_available(isa::Op::v_perm_b32, out.target()) ||
      std::ranges::any_of(lanes, [&](Value lane) { return out.inst(lane).op == Op::constant; }))
    return concatenate(out, {{8}, static_cast<uint32_t>(lanes.size())}, lanes)[0];
  const auto pair = [&](size_t first) {
    if (first + 1 == lanes.size()) return lanes[first];
    return out.op(Op::byte_permute, {lanes[first + 1], lanes[first], out.b32(model::kPermLowBytes)});
  };
  return lanes.size() <= 2 ? pair(0)
                           : out.op(Op::byte_permute, {pair(2), pair(0), out.b32(model::kPermLowHalves)});
}

Value first_bit_of_lane(Emitter& out, Shape shape, Value index) {
  return out.with_constant(Op::bit_and, out.with_constant(Op::mul, index, shape.element.bits),
                           std::bit_ceil(shape.bits()) - 1);
}

}  // namespace

Parts pack(Emitter& out, Shape shape, Parts spread) {
  const size_t per_dword = 32 / shape.element.bits;
  return out.generate(shape.dwords(), [&](unsigned dword) {
    const Parts rest = spread.subspan(dword * per_dword);
    const Parts lanes = rest.first(std::min(per_dword, rest.size()));
    return shape.element.bits == 16 ? pack_halves(out, lanes) : pack_bytes(out, lanes);
  });
}

Value packed_lane(Emitter& out, Element element, Parts packed, unsigned lane) {
  const Value dword = packed[lane * element.bits / 32];
  const unsigned first = lane * element.bits % 32;
  if (element.kind == Kind::integer) return out.with_constant(Op::lshr, dword, first);
  return first == 0 ? out.narrow(dword, Type::b16) : out.emit(Op::high16, Type::b16, {dword});
}

Scalar indexed_lane(Emitter& out, Shape shape, Parts packed, Value index) {
  const Value lowered = out.op(Op::lshr, {tuple_of(out, packed), first_bit_of_lane(out, shape, index)});
  return scalar_from_dwords(out, dwords_of(out, lowered), shape.element);
}

Parts with_indexed_lane(Emitter& out, Shape shape, Parts packed, Value index, Scalar lane) {
  const Value first = first_bit_of_lane(out, shape, index);
  const Value ones = out.constant(ir::type_of_bits(32 * packed.size()), low_bits(shape.element.bits));
  const Parts mask = dwords_of(out, out.op(Op::shl, {ones, first}));
  const Value raised = out.op(Op::shl, {scalar_to_dwords(out, lane)[0], first});
  return out.generate(packed.size(),
                      [&](unsigned i) { return out.op(Op::bit_select, {mask[i], raised, packed[i]}); });
}

Parts to_dwords(Emitter& out, Shape shape, Parts stored) {
  if (shape.lanes == 1) return scalar_to_dwords(out, {stored, shape.element});
  if (shape.element.bits == 64)
    return out.generate(shape.dwords(), [&](unsigned i) { return out.extract(stored[i / 2], i % 2); });
  return shape.packs() || shape.element.bits % 32 == 0 ? stored : concatenate(out, shape, stored);
}

Parts from_dwords(Emitter& out, Shape shape, Parts dwords) {
  const Element element = shape.element;
  if (shape.packs() || element.bits == 32) return dwords.first(shape.dwords());
  const std::span<Value> spread = out.allocate(shape.stored_count());
  for (unsigned lane = 0; lane < shape.lanes; ++lane) {
    const Scalar value =
        scalar_from_dwords(out, bit_range(out, dwords, lane * element.bits, element.bits), element);
    std::ranges::copy(value.limbs, &spread[lane * element.limbs()]);
  }
  return spread;
}

Value tuple_of(Emitter& out, Parts dwords) {
  return dwords.size() == 1 ? dwords[0] : out.emit(Op::tuple, ir::type_of_bits(32 * dwords.size()), dwords);
}

Parts dwords_of(Emitter& out, Value value) {
  const Type type = out.type_of(value);
  if (type <= Type::b32)
    return out.keep(type == Type::b32 ? value : out.emit(Op::anyext, Type::b32, {value}));
  return out.generate(ir::dwords_of(type), [&](unsigned i) { return out.extract(value, i); });
}

Parts bit_range(Emitter& out, Parts dwords, unsigned first, unsigned bits) {
  const Parts source = dwords.subspan(first / 32, divide_up(first % 32 + bits, 32));
  const unsigned shift = first % 32;
  if (shift == 0) return source;
  return out.generate(divide_up(bits, 32), [&](unsigned i) {
    if (i + 1 == source.size()) return out.with_constant(Op::lshr, source[i], shift);
    return out.op(Op::funnel_right, {source[i + 1], source[i], out.b32(shift)});
  });
}

}  // namespace lanewise::frontend
