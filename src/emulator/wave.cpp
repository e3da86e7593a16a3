#include "emulator/wave.h"

#include "support/error.h"

namespace lanewise::emulator {
namespace {

// The operand codes of the inline constants.
constexpr unsigned kZero = 128, kLargestInteger = 192, kSmallestInteger = 208, kFirstFloat = 240;
constexpr std::array kFloatConstants{0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0x1.45f306dc9c882p-3};
constexpr unsigned kVccIsZero = 251, kExecIsZero = 252;

/// Differs between registers and lanes, has no zero byte, and is huge as a float and as an offset.
constexpr u32 junk(unsigned reg, unsigned lane) {
  return 0xde808080 | (reg & 63) << 16 | (reg >> 6) << 8 | lane;
}

/// The bits of an inline float constant. An integer operand gets those of the f32, even if it has 16 bits. A
/// packed operand gets the constant in its low half, and 0 in the other.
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

LW_INLINE void fill_with_junk(u32* values, unsigned registers, unsigned size) {
  for (unsigned reg = 0; reg < registers; ++reg, values += size)
    fill_lanes(values, size, [=](u32 lane) { return junk(reg, lane); });
}

LW_HOST_VECTORS void fill_with_junk_quickly(u32* values, unsigned registers, unsigned size) {
  fill_with_junk(values, registers, size);
}

}  // namespace

std::optional<u64> constant_value(isa::Reg reg, Type type, u32 literal, unsigned wave_size) {
  if (reg == isa::kNull) return 0;
  if (reg.is_scalar()) return std::nullopt;
  const u64 width = low_bits(32 * dwords_of(type, wave_size));
  if (reg.code <= kLargestInteger) return reg.code - kZero;
  if (reg.code <= kSmallestInteger) return (u64{kLargestInteger} - reg.code) & width;
  if (reg.is_inline_constant()) return float_constant(kFloatConstants[reg.code - kFirstFloat], type);
  switch (reg.code) {
    case isa::kLiteral.code: return extend_literal(literal, type);
    case isa::kSharedBase.code: return kSharedAperture & width;
    case isa::kSharedLimit.code: return (kSharedAperture | UINT32_MAX) & width;
    case isa::kPrivateBase.code: return kPrivateAperture & width;
    case isa::kPrivateLimit.code: return (kPrivateAperture | UINT32_MAX) & width;
    default: return std::nullopt;
  }
}

void LaneScratch::grow(size_t bytes) {
  constexpr size_t kCacheLine = 64;
  const size_t used = align_up(bytes, kCacheLine);
  if (used > stride_) {
    // An odd number of lines keeps the lanes from competing for the same sets of the host's cache.
    const size_t stride = std::bit_ceil(used) | kCacheLine;
    std::vector<u8> wider(stride * lanes_);
    for (size_t lane = 0; lane < lanes_; ++lane)
      std::copy_n(bytes_.data() + lane * stride_, used_, &wider[lane * stride]);
    bytes_.swap(wider);
    stride_ = stride;
  }
  for (size_t lane = 0; lane < lanes_; ++lane)
    std::fill_n(&bytes_[lane * stride_ + used_], used - used_, kJunkByte);
  used_ = used;
}

Wave::Wave(Group& owner, unsigned position)
    : group(owner),
      target(owner.allocation.target),
      behavior(behavior_of(target)),
      index(position),
      size(target.wave_size),
      waits(target),
      scratch(size),
      vgprs_(divide_up(u64{owner.allocation.vgprs + owner.allocation.agprs} * size, kMaxLanes)) {}

void Wave::reset() {
  vgpr_count_ = group.allocation.vgprs;
  for (unsigned reg = 0; reg < sgprs_.size(); ++reg) sgprs_[reg] = junk(reg, 0x7f);
  // M0 bounds LDS addresses on these processors. Junk would be a huge bound, and hide code that never sets
  // it.
  if (target.has(Feature::lds_needs_m0)) sgprs_[isa::kM0.code] = 0;
  (takes_fast_paths ? fill_with_junk_quickly : fill_with_junk)(reinterpret_cast<u32*>(vgprs_.data()),
                                                               vgpr_count_ + group.allocation.agprs, size);
  scratch.clear();
  waits.wait_for_all();
  scc = true;
  exception_flags = 0;
  stores.clear();
  lane.reset();
  state = State::running;
  barrier = Barrier::idle;
}

void Wave::release_vgprs() {
  std::fill_n(&ready_rows_[isa::Reg::kFirstVgpr], vgpr_count_, nullptr);
  vgpr_count_ = 0;
}

u64 Wave::read_constant_or_flag(isa::Reg reg, Type type, u32 literal) const {
  if (const std::optional<u64> value = constant_value(reg, type, literal, size)) return *value;
  switch (reg.code) {
    case kVccIsZero: return read_scalar(isa::kVcc, Type::mask) == 0;
    case kExecIsZero: return active().mask == 0;
    case isa::kScc.code: return scc;
    default: fail("operand {} is not a scalar source", reg.code);
  }
}

void Wave::write_scalar(isa::Reg reg, Type type, u64 value) {
  if (reg == isa::kNull) return;
  if (reg >= isa::kFirstTrapRegister && reg < isa::kM0) fail("a kernel may not write a trap register");
  if (!reg.is_scalar()) claim_sgpr(reg);
  write_sgprs(reg, dwords_of(type, size) == 2, value);
}

void Wave::load_sgpr(isa::Reg reg, u32 value) {
  if (reg >= isa::kFirstTrapRegister) fail("a scalar load can write only SGPRs and VCC");
  if (!granted_[reg.code]) claim_sgpr(reg);
  waits.expect(reg, kBothHalves, file_address());
  ready_sgprs_[reg.code] = false;
  sgprs_[reg.code] = value;
}

u32* Wave::load_unready_vgpr(isa::Reg reg, Halves halves) {
  u32* row = row_of(reg);
  waits.expect(reg, halves, file_address());
  return row;
}

inline u32* Wave::row_of(isa::Reg reg) const {
  unsigned row = reg.code - isa::Reg::kFirstVgpr;
  if (row >= vgpr_count_) {
    const unsigned agpr = reg.code - isa::Reg::kFirstAgpr;
    if (!reg.is_agpr() || agpr >= group.allocation.agprs) fail_for_missing(reg);
    row = vgpr_count_ + agpr;
  }
  return reinterpret_cast<u32*>(vgprs_.data()) + size_t{row} * size;
}

u32* Wave::check_row(isa::Reg reg, const char* use) const {
  u32* row = row_of(reg);
  waits.require(reg, use);
  if (takes_fast_paths) ready_rows_[reg.code] = row;
  return row;
}

void Wave::check_unready_sgpr(isa::Reg reg, const char* use) const {
  if (!reg.is_scalar() || !granted_[reg.code]) claim_sgpr(reg);
  waits.require(reg, use);
  ready_sgprs_[reg.code] = takes_fast_paths;
}

void Wave::claim_sgpr(isa::Reg reg) const {
  const bool holds_id =
      target.has(Feature::group_ids_in_trap_registers) && reg >= kGroupIdYz && reg <= kGroupIdX;
  if (behavior.special_sgprs_are_counted && (reg == isa::kFlatScratch || reg == isa::kFlatScratchHi)) {
    claim(0, behavior.flat_scratch_sgprs);
  } else if (reg < isa::kVcc) {
    claim(reg.code + 1, 0);
  } else if (reg <= isa::kVccHi) {
    claim(0, 2);
  } else if (!reg.is_scalar() || (reg < isa::kM0 && !holds_id)) {
    fail("scalar register {} is beyond those that a kernel may use", reg.code);
  }
  granted_[reg.code] = true;
}

/// Up to gfx9, VCC and flat scratch are the last of the SGPRs that the wave was given.
void Wave::claim(unsigned numbered, unsigned special) const {
  numbered_sgprs_ = std::max(numbered_sgprs_, numbered);
  if (behavior.special_sgprs_are_counted) special_sgprs_ = std::max(special_sgprs_, special);
  if (numbered_sgprs_ <= target.processor->sgprs &&
      numbered_sgprs_ + special_sgprs_ <= group.allocation.sgprs)
    return;
  fail("s{} is beyond the descriptor's count of {} SGPRs, of which VCC and flat scratch take {}",
       numbered_sgprs_ - 1, group.allocation.sgprs, special_sgprs_);
}

void Wave::fail_for_missing(isa::Reg reg) const {
  if (reg.is_agpr()) {
    fail("a{} is beyond the descriptor's count of {} AGPRs", reg.code - isa::Reg::kFirstAgpr,
         group.allocation.agprs);
  }
  const unsigned number = reg.code - isa::Reg::kFirstVgpr;
  if (vgpr_count_ == 0) fail("v{} is used after the wave gave up its VGPRs", number);
  fail("v{} is beyond the descriptor's count of {} VGPRs", number, vgpr_count_);
}

}  // namespace lanewise::emulator
