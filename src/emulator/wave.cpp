#include "emulator/wave.h"

#include "support/error.h"

namespace lanewise::emulator {
namespace {

constexpr unsigned kZero = 128, kLargestInteger = 192, kSmallestInteger = 208, kFirstFloat = 240;
constexpr std::array kFloatConstants{0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0x1.45f306dc9c882p-3};
constexpr unsigned kVccIsZero = 251, kExecIsZero = 252;

/// Differs between registers and lanes, has no zero byte, and is huge as a float and as an offset.
constexpr u32 junk(unsigned reg, unsigned lane) {
  return 0xde808080 | (reg & 63) << 16 | (reg >> 6) << 8 | lane;
}

/// A 16-bit integer operand sees the f32, and a pair of floats has the constant in its low half alone.
u64 float_constant(double value, Type type) {
  if (width_of(type) == 64) return to_bits(value);
  if (type == Type::f16 || type == Type::f16_pair) return double_to_half(value);
  const u64 single = to_bits(static_cast<float>(value));
  return type == Type::bf16 || type == Type::bf16_pair ? single >> 16 : single;
}

u64 extend_literal(u32 literal, Type type) {
  if (type == Type::f64) return u64{literal} << 32;
  return type == Type::i64 ? sign_extend(literal, 32) : literal;
}

}  // namespace

Wave::Wave(Group& owner, unsigned position)
    : group(owner),
      index(position),
      size(owner.allocation.wave_size),
      scratch(size),
      vgprs_(size_t{owner.allocation.vgprs} * size) {}

void Wave::reset() {
  vgpr_count_ = group.allocation.vgprs;
  for (unsigned reg = 0; reg < sgprs_.size(); ++reg) sgprs_[reg] = junk(reg, 0x7f);
  for (unsigned reg = 0; reg < vgpr_count_; ++reg) {
    u32* values = &vgprs_[size_t{reg} * size];
    for (unsigned n = 0, count = size; n < count; ++n) values[n] = junk(reg, n);
  }
  for (std::vector<u8>& bytes : scratch) bytes.clear();
  waits.wait_for_all();
  scc = true;
  cache_tag = ++group.cache_tags;
  state = State::running;
}

u64 Wave::read_scalar(isa::Reg reg, Type type, u32 literal) const {
  if (reg == isa::kNull) return 0;
  if (reg.is_scalar()) {
    check_sgpr(reg, "read");
    if (dwords_of(type) == 1) return sgprs_[reg.code];
    check_sgpr(reg + 1, "read");
    return sgprs_[reg.code] | u64{sgprs_[reg.code + 1]} << 32;
  }
  const u64 width = low_bits(32 * dwords_of(type));
  if (reg.code <= kLargestInteger) return reg.code - kZero;
  if (reg.code <= kSmallestInteger) return (u64{kLargestInteger} - reg.code) & width;
  if (reg.is_inline_constant()) return float_constant(kFloatConstants[reg.code - kFirstFloat], type);
  switch (reg.code) {
    case isa::kLiteral.code: return extend_literal(literal, type);
    case isa::kSharedBase.code: return kSharedAperture & width;
    case isa::kSharedLimit.code: return (kSharedAperture | UINT32_MAX) & width;
    case isa::kPrivateBase.code: return kPrivateAperture & width;
    case isa::kPrivateLimit.code: return (kPrivateAperture | UINT32_MAX) & width;
    case kVccIsZero: return read_scalar(isa::kVcc, Type::mask) == 0;
    case kExecIsZero: return active().mask == 0;
    case isa::kScc.code: return scc;
    default: fail("operand {} is not a scalar source", reg.code);
  }
}

void Wave::write_scalar(isa::Reg reg, Type type, u64 value) {
  if (reg == isa::kNull) return;
  for (unsigned n = 0; n < dwords_of(type); ++n) {
    check_sgpr(reg + n, "overwritten");
    sgprs_[reg.code + n] = value >> (32 * n);
  }
}

void Wave::load_sgpr(isa::Reg reg, u32 value) {
  if (reg >= isa::kFirstTrapRegister) fail("a scalar load can write only SGPRs and VCC");
  waits.expect(reg, Queue::scalar, kBothHalves, file_address());
  sgprs_[reg.code] = value;
}

u32* Wave::load_vgpr(isa::Reg reg, Queues queues, Halves halves) {
  const size_t offset = offset_of(reg);
  waits.expect(reg, queues, halves, file_address());
  return &vgprs_[offset];
}

void Wave::check_sgpr(isa::Reg reg, const char* use) const {
  if (!reg.is_scalar() || (reg >= isa::kFirstTrapRegister && reg < isa::kM0)) [[unlikely]] {
    fail("scalar register {} is beyond those that a kernel may use", reg.code);
  }
  waits.require(reg, use);
}

void Wave::report_missing_vgpr(unsigned number) const {
  if (vgpr_count_ == 0) fail("v{} is used after the wave gave up its VGPRs", number);
  fail("v{} is beyond the descriptor's count of {} VGPRs", number, vgpr_count_);
}

}  // namespace lanewise::emulator
