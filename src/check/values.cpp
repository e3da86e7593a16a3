#include "check/values.h"

#include <bit>

#include "support/bits.h"

namespace lanewise::check {
namespace {

using enum isa::Op;

/// A value that has grown this often at a block's entry becomes unknown, so that loops settle. The bound is
/// arbitrary: a higher one keeps more ranges where many paths meet, and walks loops more often.
constexpr uint8_t kMostGrowths = 4;

constexpr Value exactly(uint32_t number) { return {{number, number}, number}; }
constexpr Value kAllOnes = exactly(UINT32_MAX), kEitherBit{{0, 1}, 1};

/// The columns of a truth table for the three operands, as v_bitop3 numbers its rows.
constexpr unsigned kA = 0xf0, kB = 0xcc, kC = 0xaa;

/// The bits in which a range's values may differ.
uint32_t open_bits(Range range) { return low_bits(std::bit_width(range.low ^ range.high)); }

/// With what each of the two shows of the other.
Value narrowed(Range range, uint32_t maybe) {
  maybe &= range.low | open_bits(range);
  return {{std::min(range.low, maybe), std::min(range.high, maybe)}, maybe};
}

Range wrapped(uint64_t low, uint64_t high) {
  return low >> 32 == high >> 32 ? Range{static_cast<uint32_t>(low), static_cast<uint32_t>(high)} : kAnyValue;
}

uint32_t above_zeros(unsigned zeros) { return ~low_bits(std::min(zeros, 32U)); }

Value sum(Value a, Value b) {
  const uint32_t both = a.maybe | b.maybe;
  return narrowed(add(a.range, b.range),
                  (a.maybe & b.maybe) == 0 ? both : above_zeros(std::countr_zero(both)));
}

Value subtract(Value a, Value b) {
  return narrowed(wrapped(uint64_t{a.range.low} - b.range.high, uint64_t{a.range.high} - b.range.low),
                  UINT32_MAX);
}

Value multiply(Value a, Value b) {
  return narrowed(wrapped(uint64_t{a.range.low} * b.range.low, uint64_t{a.range.high} * b.range.high),
                  above_zeros(std::countr_zero(a.maybe) + std::countr_zero(b.maybe)));
}

/// Below 2^23, the signed and unsigned 24-bit products are the ordinary one.
Value multiply_24(Value a, Value b) { return (a.maybe | b.maybe) >> 23 == 0 ? multiply(a, b) : Value(); }

Value shift_left(Value a, Value by) {
  const Range count = by.range;
  if (count.high >= 32) return {};
  const Range range = multiply(a, {{1U << count.low, 1U << count.high}}).range;
  return narrowed(range, count.low == count.high ? a.maybe << count.low : UINT32_MAX);
}

Value shift_right(Value a, Value by) {
  const Range count = by.range;
  if (count.high >= 32) return {};
  return narrowed({a.range.low >> count.high, a.range.high >> count.low},
                  count.low == count.high ? a.maybe >> count.low : UINT32_MAX);
}

Value shift_right_signed(Value a, Value by) { return a.maybe >> 31 == 0 ? shift_right(a, by) : Value(); }

Value look_up(unsigned table, Value a, Value b, Value c = {}) {
  const auto where = [](Value value, bool is_set) {
    return is_set ? value.maybe : ~value.range.low | open_bits(value.range);
  };
  std::array<uint32_t, 2> possible{};  // By the result's bit.
  for (unsigned row = 0; row < 8; ++row)
    possible[table >> row & 1] |=
        where(a, (row & 4) != 0) & where(b, (row & 2) != 0) & where(c, (row & 1) != 0);
  return narrowed({~possible[0], possible[1]}, possible[1]);
}

Value at_most(Value value, uint32_t most) {
  return narrowed({value.range.low, std::min(value.range.high, most)}, value.maybe);
}

Value bit_and(Value a, Value b) {
  return at_most(look_up(kA & kB, a, b), std::min(a.range.high, b.range.high));
}

/// For `or` and `xor`, neither of which exceeds the sum.
Value merge(unsigned table, Value a, Value b) {
  if ((a.maybe & b.maybe) == 0) return sum(a, b);
  return at_most(look_up(table, a, b), std::min<uint64_t>(uint64_t{a.range.high} + b.range.high, UINT32_MAX));
}
Value bit_or(Value a, Value b) { return merge(kA | kB, a, b); }
Value bit_xor(Value a, Value b) { return merge(kA ^ kB, a, b); }

Value bit_field(Value a, Value offset, Value width) {
  return width.range.low == width.range.high && width.range.low < 32
             ? bit_and(shift_right(a, offset), exactly(low_bits(width.range.low)))
             : Value();
}

}  // namespace

Range add(Range a, Range b) { return wrapped(uint64_t{a.low} + b.low, uint64_t{a.high} + b.high); }

Values::Values(const Routine& kernel, Range ids) {
  constexpr uint32_t kOtherIds = 0x3ffffc00;
  const auto [x, y, z] = kernel.kernel->metadata.signature.required_group_size;
  const bool packs = kernel.target.has(Feature::packed_work_item_ids) && y * z != 1 &&
                     kernel.kernel->descriptor.system_vgpr_workitem_id != 0;
  const Value id = narrowed(ids, UINT32_MAX);
  values_[isa::vgpr(0).code] = packs ? narrowed(kAnyValue, id.maybe | kOtherIds) : id;
  values_[kExecPair.first] = values_[kExecPair.first + 1] = kAllOnes;
}

bool Values::has_all_lanes() const {
  return values_[kExecPair.first] == kAllOnes && values_[kExecPair.first + 1] == kAllOnes;
}

bool Values::join(const Values& other) {
  bool grew = below_ != other.below_ && below_ != Below();
  if (grew) below_ = {};
  for (size_t code = 0; code < values_.size(); ++code) {
    const Value both = values_[code].hull(other.values_[code]);
    if (both == values_[code]) continue;
    values_[code] = ++growths_[code] < kMostGrowths ? both : Value();
    grew = true;
  }
  return grew;
}

void Values::follow(const Instruction& instruction) {
  const isa::Inst& inst = instruction.code.inst;
  const bool swaps = instruction.is(v_swap_b32);
  const Registers def = instruction.result;
  const std::array<uint16_t, 2> targets{def.first, swaps ? inst.defs[1].reg.code : uint16_t(def.first + 1)};
  const size_t count = swaps ? 2 : std::min<size_t>(def.count, 2);
  std::array<Value, 2> results;
  if (swaps) {
    results = {values_[targets[1]], values_[targets[0]]};
  } else if (instruction.is_plain()) {
    results = def.count == 1 ? std::array{compute(inst), Value()} : compute_pair(instruction);
  }
  // Lanes that are off keep their value.
  for (size_t i = 0; i < count && def.is_vector() && !has_all_lanes(); ++i)
    results[i] = results[i].hull(values_[targets[i]]);
  if (isa::info(inst.op).traits.has(isa::Trait::writes_scc)) {
    values_[isa::kScc.code] = compare(instruction);
    below_ = instruction.is(s_cmp_lt_u32) ? Below{inst.uses[0].reg, source(inst, 1).range.high} : Below();
  }
  forget(instruction, false);
  for (size_t i = 0; i < count; ++i) values_[targets[i]] = results[i];
}

void Values::forget(const Instruction& instruction, bool whole_file) {
  if (whole_file || instruction.writes.has(below_.reg.code)) below_ = {};
  for (const Registers written : instruction.writes)
    std::fill_n(&values_[written.first], written.count, Value());
  if (!whole_file) return;
  if (instruction.result.is_vector()) {
    std::fill(values_.begin() + isa::Reg::kFirstVgpr, values_.end(), Value());
  } else {
    std::fill_n(values_.begin(), isa::kVcc.code, Value());
  }
}

Value Values::source(const isa::Inst& inst, unsigned index) const {
  if (const std::optional<uint32_t> constant = integer_constant(inst, index)) return exactly(*constant);
  const isa::Reg reg = inst.uses[index].reg;
  return reg.is_vgpr() || reg.is_agpr() || reg.is_scalar() ? values_[reg.code] : Value();
}

/// What a comparison of two known 32-bit integers leaves in SCC.
Value Values::compare(const Instruction& instruction) const {
  const isa::Inst& inst = instruction.code.inst;
  const bool is_signed = instruction.has_in_name("_i32");
  if (!instruction.has_in_name("s_cmp") || (!is_signed && !instruction.has_in_name("_u32")))
    return kEitherBit;
  const uint32_t immediate =
      is_signed ? sign_extend(inst.modifiers.offset, 16) : inst.modifiers.offset & 0xffff;
  const Range a = source(inst, 0).range;
  const Range b = instruction.has_in_name("s_cmpk") ? Range{immediate, immediate} : source(inst, 1).range;
  if (a.low != a.high || b.low != b.high) return kEitherBit;
  const uint32_t sign = is_signed ? 1U << 31 : 0;
  const auto is_one_of = [&](auto... names) { return (instruction.has_in_name(names) || ...); };
  return exactly(a.low == b.low                    ? is_one_of("_eq_", "_le_", "_ge_")
                 : (a.low ^ sign) < (b.low ^ sign) ? is_one_of("_lg_", "_le_", "_lt_")
                                                   : is_one_of("_lg_", "_ge_", "_gt_"));
}

/// Moves, and what saves and restores exec.
std::array<Value, 2> Values::compute_pair(const Instruction& instruction) const {
  const auto pair = [&](Registers source) {
    return source.count == 2 ? std::array{values_[source.first], values_[source.first + 1]}
                             : std::array<Value, 2>();
  };
  const isa::Inst& inst = instruction.code.inst;
  const std::array<Value, 2> a = pair(instruction.sources[0]), b = pair(instruction.sources[1]);
  switch (inst.op) {
    case s_mov_b64:
    case v_mov_b64:
      if (const std::optional<uint32_t> constant = integer_constant(inst, 0);
          constant && !isa::has_literal(inst))
        return {exactly(*constant), exactly(*constant >> 31 != 0 ? UINT32_MAX : 0)};
      return a;
    case s_or_b64: return {look_up(kA | kB, a[0], b[0]), look_up(kA | kB, a[1], b[1])};
    default: return instruction.has_in_name("_saveexec_") ? pair(kExecPair) : std::array<Value, 2>();
  }
}

Value Values::compute(const isa::Inst& inst) const {
  const Value a = source(inst, 0), b = source(inst, 1), c = source(inst, 2);
  const Value immediate = exactly(sign_extend(inst.modifiers.offset, 16));
  switch (inst.op) {
    case s_movk_i32: return immediate;
    case s_addk_i32: return sum(a, immediate);
    case s_mulk_i32: return multiply(a, immediate);
    case s_mov_b32:
    case v_mov_b32:
    case v_accvgpr_mov_b32:
    case v_accvgpr_read_b32:
    case v_accvgpr_write_b32:
    case v_readfirstlane_b32: return a;
    case s_cselect_b32: {
      const Value scc = values_[isa::kScc.code];
      const bool is_bounded = below_.bound != 0 && inst.uses[0].reg == below_.reg && below_.reg.is_scalar();
      const Value if_set = is_bounded ? at_most(a, below_.bound - 1) : a;
      return scc == exactly(1) ? if_set : scc == exactly(0) ? b : if_set.hull(b);
    }
    case v_cndmask_b32: return a.hull(b);
    case s_add_i32:
    case s_add_u32:
    case v_add_co_u32:
    case v_add_nc_u32: return sum(a, b);
    case v_add3_u32: return sum(sum(a, b), c);
    case s_min_u32:
    case v_min_u32:
      return narrowed({std::min(a.range.low, b.range.low), std::min(a.range.high, b.range.high)}, UINT32_MAX);
    case s_sub_i32:
    case s_sub_u32:
    case v_sub_nc_u32: return subtract(a, b);
    case v_subrev_nc_u32: return subtract(b, a);
    case s_mul_i32:
    case v_mul_lo_u32: return multiply(a, b);
    case v_mul_i32_i24:
    case v_mul_u32_u24: return multiply_24(a, b);
    case v_mad_i32_i24:
    case v_mad_u32_u24: return sum(multiply_24(a, b), c);
    case s_lshl_b32: return shift_left(a, b);
    case v_lshlrev_b32: return shift_left(b, a);
    case s_lshl1_add_u32: return sum(shift_left(a, exactly(1)), b);
    case s_lshl2_add_u32: return sum(shift_left(a, exactly(2)), b);
    case s_lshl3_add_u32: return sum(shift_left(a, exactly(3)), b);
    case s_lshl4_add_u32: return sum(shift_left(a, exactly(4)), b);
    case v_lshl_add_u32: return sum(shift_left(a, b), c);
    case v_add_lshl_u32: return shift_left(sum(a, b), c);
    case v_lshl_or_b32: return bit_or(shift_left(a, b), c);
    case s_lshr_b32: return shift_right(a, b);
    case v_lshrrev_b32: return shift_right(b, a);
    case s_ashr_i32: return shift_right_signed(a, b);
    case v_ashrrev_i32: return shift_right_signed(b, a);
    case s_bfe_u32: return bit_field(a, bit_and(b, exactly(31)), bit_field(b, exactly(16), exactly(7)));
    case v_bfe_u32: return bit_field(a, b, c);
    case s_and_b32:
    case v_and_b32: return bit_and(a, b);
    case s_or_b32:
    case v_or_b32: return bit_or(a, b);
    case s_xor_b32:
    case v_xor_b32: return bit_xor(a, b);
    case v_or3_b32: return bit_or(bit_or(a, b), c);
    case v_and_or_b32: return bit_or(bit_and(a, b), c);
    case v_xad_u32: return sum(bit_xor(a, b), c);
    case v_bfi_b32: return look_up((kA & kB) | (~kA & kC), a, b, c);
    case v_bitop3_b32: return look_up(inst.modifiers.offset, a, b, c);
    case v_mbcnt_lo_u32_b32: return sum(b, narrowed({0, 32}, UINT32_MAX));
    case v_mbcnt_hi_u32_b32: return sum(b, narrowed({0, 31}, UINT32_MAX));
    default: return {};
  }
}

bool can_follow_values(const Routine& routine) {
  using enum Property;
  return routine.kernel != nullptr && std::ranges::none_of(routine.instructions, [](const Instruction& each) {
           return is_call(each) || each.is(s_setvskip) || each.has(writes_m0) ||
                  (each.has(reads_m0) && each.properties.has_any({scalar_alu, vector_alu}));
         });
}

}  // namespace lanewise::check
