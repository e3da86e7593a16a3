#pragma once

// The kinds of instruction and of operand that the rows are written with.

#include <initializer_list>

#include "isa/opcodes.h"
#include "isa/table.h"

namespace lanewise::isa::rows {

/// What a family of rows has in common.
struct Kind {
  Format format;
  Unit unit;
  Immediate immediate = Immediate::none;
  AddressParts address_parts;
};

constexpr Kind sopk(Immediate immediate) { return {Format::sopk, Unit::salu, immediate}; }
constexpr Kind sopp(Immediate immediate) { return {Format::sopp, Unit::control, immediate}; }
constexpr Kind mimg(AddressParts parts) { return {Format::mimg, Unit::vmem, Immediate::none, parts}; }

constexpr Kind kSop1{Format::sop1, Unit::salu};
constexpr Kind kSop1Branch{Format::sop1, Unit::branch};
constexpr Kind kSop1Message{Format::sop1, Unit::control, Immediate::message};
constexpr Kind kSop1Control{Format::sop1, Unit::control};
constexpr Kind kSopcIndexMode{Format::sopc, Unit::salu, Immediate::index_mode};
constexpr Kind kSop2{Format::sop2, Unit::salu};
constexpr Kind kSopc{Format::sopc, Unit::salu};
constexpr Kind kSopkBranch{Format::sopk, Unit::branch, Immediate::branch};
constexpr Kind kSopkWait{Format::sopk, Unit::control, Immediate::hex};
constexpr Kind kSoppBranch{Format::sopp, Unit::branch, Immediate::branch};
constexpr Kind kSmem{Format::smem, Unit::smem, Immediate::memory_offset};
constexpr Kind kVop1{Format::vop1, Unit::valu};
constexpr Kind kVop1Transcendental{Format::vop1, Unit::transcendental};
constexpr Kind kVop2{Format::vop2, Unit::valu};
constexpr Kind kVopc{Format::vopc, Unit::valu};
constexpr Kind kVop3{Format::vop3, Unit::valu};
constexpr Kind kVop3Transcendental{Format::vop3, Unit::transcendental};
constexpr Kind kVop3TruthTable{Format::vop3, Unit::valu, Immediate::truth_table};
constexpr Kind kVop3p{Format::vop3p, Unit::valu};
constexpr Kind kVop3pMatrix{Format::vop3p, Unit::matrix};
constexpr Kind kDs{Format::ds, Unit::lds, Immediate::memory_offset};
constexpr Kind kDsPair{Format::ds, Unit::lds, Immediate::offset_pair};
constexpr Kind kDsSwizzle{Format::ds, Unit::lds, Immediate::swizzle};
constexpr Kind kFlat{Format::flat, Unit::flat, Immediate::memory_offset};
constexpr Kind kGlobal{Format::global, Unit::vmem, Immediate::memory_offset};
constexpr Kind kScratch{Format::scratch, Unit::vmem, Immediate::memory_offset};
constexpr Kind kMubuf{Format::mubuf, Unit::vmem, Immediate::memory_offset};
constexpr Kind kMtbuf{Format::mtbuf, Unit::vmem, Immediate::memory_offset};

constexpr Accepts kAnyScalar{Accept::sgpr, Accept::inline_constant, Accept::literal};
constexpr Accepts kAnySource = kAnyScalar | Accept::vgpr;

constexpr OperandInfo typed(DataType type, Accepts accepts) {
  const uint8_t dwords = type == DataType::i64 || type == DataType::f64 ? 2 : 1;
  return {.type = type, .dwords = dwords, .accepts = accepts, .halves = is_16_bit(type)};
}

constexpr OperandInfo untyped(uint8_t dwords, Accepts accepts) { return {DataType::bits, dwords, accepts}; }

constexpr OperandInfo or_off(OperandInfo operand) {
  operand.accepts.set(Accept::off);
  return operand;
}

constexpr OperandInfo with_float_modifiers(OperandInfo operand) {
  operand.float_modifiers = true;
  return operand;
}

constexpr OperandInfo with_neg(OperandInfo operand) {
  operand.neg_only = true;
  return operand;
}

constexpr OperandInfo with_halves(OperandInfo operand) {
  operand.halves = true;
  return operand;
}

constexpr OperandInfo without_halves(OperandInfo operand) {
  operand.halves = false;
  return operand;
}

constexpr Opcode as_vop2(Opcode opcode) { return {opcode.number, opcode.extension, Format::vop2}; }
constexpr Opcode as_vop3(Opcode opcode) { return {opcode.number, opcode.extension, Format::vop3}; }

// Scalar operands.
constexpr OperandInfo kSgpr32 = untyped(1, Accept::sgpr);
constexpr OperandInfo kSgpr64 = untyped(2, Accept::sgpr);
constexpr OperandInfo kSgpr96 = untyped(3, Accept::sgpr);
constexpr OperandInfo kSgpr128 = untyped(4, Accept::sgpr);
constexpr OperandInfo kSgpr256 = untyped(8, Accept::sgpr);
constexpr OperandInfo kSgpr512 = untyped(16, Accept::sgpr);
constexpr OperandInfo kScalar32 = typed(DataType::i32, kAnyScalar);
constexpr OperandInfo kScalar64 = typed(DataType::i64, kAnyScalar);
constexpr OperandInfo kScalarF16{DataType::f16, 1, kAnyScalar};
constexpr OperandInfo kScalarF32 = typed(DataType::f32, kAnyScalar);
constexpr OperandInfo kBarrier = typed(DataType::i32, {Accept::sgpr, Accept::inline_constant});
constexpr OperandInfo kLane = typed(DataType::i32, {Accept::sgpr, Accept::inline_constant});
constexpr OperandInfo kMask{DataType::lane_mask, 0, Accept::sgpr};
constexpr OperandInfo kLiteral32 = typed(DataType::i32, Accept::literal);
constexpr OperandInfo kLiteralF16{DataType::f16, 1, Accept::literal};
constexpr OperandInfo kLiteralF32 = typed(DataType::f32, Accept::literal);

// Operands that must be VGPRs.
constexpr OperandInfo vgprs(uint8_t dwords) { return untyped(dwords, Accept::vgpr); }
constexpr OperandInfo kVgpr32 = untyped(1, Accept::vgpr);
constexpr OperandInfo kVgpr64 = untyped(2, Accept::vgpr);
constexpr OperandInfo kVgpr96 = untyped(3, Accept::vgpr);
constexpr OperandInfo kVgpr128 = untyped(4, Accept::vgpr);
constexpr OperandInfo kVgprI16 = typed(DataType::i16, Accept::vgpr);
constexpr OperandInfo kVgprI32 = typed(DataType::i32, Accept::vgpr);
constexpr OperandInfo kVgprI64 = typed(DataType::i64, Accept::vgpr);
constexpr OperandInfo kVgprF16 = typed(DataType::f16, Accept::vgpr);
constexpr OperandInfo kVgprBf16 = typed(DataType::bf16, Accept::vgpr);
constexpr OperandInfo kVgprF32 = typed(DataType::f32, Accept::vgpr);
constexpr OperandInfo kVgprF64 = typed(DataType::f64, Accept::vgpr);
constexpr OperandInfo kVgprI16x2 = typed(DataType::packed_i16, Accept::vgpr);
constexpr OperandInfo kVgprF16x2 = typed(DataType::packed_f16, Accept::vgpr);
constexpr OperandInfo kVgprBf16x2 = typed(DataType::packed_bf16, Accept::vgpr);
constexpr OperandInfo kVgprF32x2{DataType::packed_f32, 2, Accept::vgpr};
/// The opcode says which half is written.
constexpr OperandInfo kVgprFixedHalf{DataType::f16, 1, Accept::vgpr};

// Vector ALU sources.
constexpr OperandInfo kB32 = untyped(1, kAnySource);
constexpr OperandInfo kI16 = typed(DataType::i16, kAnySource);
constexpr OperandInfo kI32 = typed(DataType::i32, kAnySource);
constexpr OperandInfo kI64 = typed(DataType::i64, kAnySource);
constexpr OperandInfo kF16Plain = typed(DataType::f16, kAnySource);
constexpr OperandInfo kF32Plain = typed(DataType::f32, kAnySource);
constexpr OperandInfo kF16 = with_float_modifiers(kF16Plain);
constexpr OperandInfo kBf16 = with_float_modifiers(typed(DataType::bf16, kAnySource));
constexpr OperandInfo kF32 = with_float_modifiers(kF32Plain);
constexpr OperandInfo kF64 = with_float_modifiers(typed(DataType::f64, kAnySource));
constexpr OperandInfo kF32NegOnly = with_neg(kF32Plain);
constexpr OperandInfo kF64NegOnly = with_neg(typed(DataType::f64, kAnySource));
constexpr OperandInfo kSelected16 = with_float_modifiers(kI16);
constexpr OperandInfo kSelected32 = with_float_modifiers(kB32);

// Packed sources.
constexpr OperandInfo kI16x2 = with_halves(typed(DataType::packed_i16, kAnySource));
constexpr OperandInfo kF16x2 = with_neg(with_halves(typed(DataType::packed_f16, kAnySource)));
constexpr OperandInfo kBf16x2 = with_neg(with_halves(typed(DataType::packed_bf16, kAnySource)));
constexpr OperandInfo kB32x2 = with_halves({DataType::packed_f32, 2, kAnySource});
constexpr OperandInfo kF32x2 = with_neg(kB32x2);
constexpr OperandInfo kI16x2Plain = typed(DataType::packed_i16, kAnySource);
constexpr OperandInfo kBf16x2Plain = typed(DataType::packed_bf16, kAnySource);
constexpr OperandInfo kF16x2Plain = typed(DataType::packed_f16, kAnySource);
constexpr OperandInfo kF16x2Whole = with_float_modifiers(kF16x2Plain);
constexpr OperandInfo kBf16x2Whole = with_float_modifiers(typed(DataType::packed_bf16, kAnySource));
/// Generations differ in what v_pk_fmac_f16 reads as an inline constant's upper half.
constexpr OperandInfo kF16x2NotInline =
    typed(DataType::packed_f16, {Accept::sgpr, Accept::vgpr, Accept::literal});
constexpr OperandInfo kMixed = with_halves(kF32);
constexpr OperandInfo kSignChosen = with_neg(kI32);

// WMMA. On gfx11 a sum or result is 256 elements, one to a lane's dword. On gfx12 every width follows from
// the shape.
constexpr Accepts kMatrixSum{Accept::vgpr, Accept::inline_constant};
constexpr OperandInfo kMatrixF16 = with_neg({DataType::packed_f16, 8, Accept::vgpr});
constexpr OperandInfo kMatrixBf16 = with_neg({DataType::packed_bf16, 8, Accept::vgpr});
constexpr OperandInfo kMatrixIu8 = with_neg({DataType::i32, 4, Accept::vgpr});
constexpr OperandInfo kMatrixIu4 = with_neg({DataType::i32, 2, Accept::vgpr});
constexpr OperandInfo kMatrixSumF32 = with_neg({DataType::f32, 0, kMatrixSum});
constexpr OperandInfo kMatrixSumF16 = with_halves(with_neg({DataType::f16, 0, kMatrixSum}));
constexpr OperandInfo kMatrixSumBf16 = with_halves(with_neg({DataType::bf16, 0, kMatrixSum}));
constexpr OperandInfo kMatrixSumI32{DataType::i32, 0, kMatrixSum};
constexpr OperandInfo kMatrixResult = untyped(0, Accept::vgpr);
constexpr OperandInfo kMatrixFp8 = untyped(0, Accept::vgpr);

constexpr OperandInfo sized_by_shape(OperandInfo operand) {
  operand.dwords = 0;
  return operand;
}

// MFMA.
constexpr Accepts kEitherFile{Accept::vgpr, Accept::agpr};
constexpr OperandInfo kAgpr32 = untyped(1, Accept::agpr);
constexpr OperandInfo kScale = with_halves(typed(DataType::i32, Accept::vgpr));
constexpr OperandInfo factor(uint8_t dwords) { return untyped(dwords, kEitherFile); }
constexpr OperandInfo product(uint8_t dwords) { return untyped(dwords, kEitherFile); }
constexpr OperandInfo sum(DataType type, uint8_t dwords) {
  return {type, dwords, kEitherFile | Accept::inline_constant};
}

// Memory operands.
constexpr OperandInfo kNothing = untyped(0, Accept::off);
constexpr OperandInfo kSgpr32OrOff = or_off(kSgpr32);
constexpr OperandInfo kSgpr64OrOff = or_off(kSgpr64);
constexpr OperandInfo kVgpr32OrOff = or_off(kVgpr32);
constexpr OperandInfo kVgpr64OrOff = or_off(kVgpr64);
constexpr OperandInfo kVectorAddress = untyped(0, Accept::vgpr);
constexpr OperandInfo kBufferAddress = or_off(kVectorAddress);
constexpr OperandInfo kBufferOffset = typed(DataType::i32, {Accept::sgpr, Accept::inline_constant});
constexpr OperandInfo kTexel = untyped(0, Accept::vgpr);
constexpr OperandInfo kTexelOrOff = or_off(kTexel);

struct Row {
  InstInfo info;
  Opcodes opcodes;
};

constexpr Row row(std::string_view name, Kind kind, std::initializer_list<OperandInfo> defs,
                  std::initializer_list<OperandInfo> uses, Traits traits, Opcodes opcodes,
                  Op swapped = Op::count) {
  InstInfo result{.name = name,
                  .format = kind.format,
                  .unit = kind.unit,
                  .traits = traits,
                  .swapped = swapped,
                  .opcode = kAbsent,
                  .immediate = kind.immediate,
                  .address_parts = kind.address_parts};
  for (const OperandInfo& def : defs) result.defs[result.def_count++] = def;
  for (const OperandInfo& use : uses) result.uses[result.use_count++] = use;
  if (kind.format == Format::mimg) {
    result.uses[result.use_count++] = kVectorAddress;
    while (result.use_count < kMaxUses) result.uses[result.use_count++] = or_off(kVectorAddress);
  }
  if (traits.has(Trait::indexed)) result.traits.set(Trait::side_effects);
  return {result, opcodes};
}

}  // namespace lanewise::isa::rows
