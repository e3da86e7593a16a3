// Scalar ALU instructions.

#include <string>

#include "emulator/bit_functions.h"
#include "emulator/lanes.h"
#include "emulator/scalar_operand.h"
#include "emulator/semantics.h"
#include "support/error.h"

namespace lanewise::emulator {
namespace {

enum class Effect : uint8_t {
  none,
  nonzero,    ///< SCC tells whether the result is not zero.
  in_place,   ///< The second source is the destination.
  only_flag,  ///< The result goes to SCC.
};

struct Flag {
  bool scc;
  uint8_t relations;  ///< Those that a compare accepts.
};

/// An instruction that is ready to run.
struct BoundOperation {
  void (*shortcut)(const BoundOperation&, Wave&);
  u64 (*compute)(Flag&, u64, u64);
  std::array<ScalarSource, 2> sources;
  ScalarResult result;
  uint8_t relations;
  bool tests_result;  ///< SCC tells whether it is not zero.

  void operator()(Wave& wave) const { shortcut(*this, wave); }

  template <typename Compute>
  LW_INLINE u64 update_scc(Wave& wave, u64 a, u64 b, Compute semantics) const {
    Flag flag{wave.scc, relations};
    const u64 value = semantics(flag, a, b);
    wave.scc = tests_result ? value != 0 : flag.scc;
    return value;
  }

  [[gnu::noinline]] void run_with_checks(Wave& wave) const {
    const u64 a = sources[0].read(wave), b = sources[1].read(wave);
    result.write(wave, update_scc(wave, a, b, compute));
  }
};

struct ScalarRow {
  std::string_view name;
  decltype(BoundOperation::shortcut) shortcut;
  decltype(BoundOperation::compute) compute;
  Types types;
  Effect effect;
};

template <typename Lambda>
u64 compute(Flag& flag, u64 a, u64 b) {
  return Signature<Lambda>::apply(flag, [=](size_t n) { return n == 0 ? a : b; });
}

/// Nearly always, every register is known to pass its checks.
template <typename Lambda>
void shortcut(const BoundOperation& operation, Wave& wave) {
  constexpr Types kTypes = Signature<Lambda>::kTypes;
  constexpr bool kWrites = kTypes.result != Type::mask, kWritesPair = width_of(kTypes.result) == 64;
  const std::optional<u64> a = operation.sources[0].peek(wave, width_of(kTypes.sources[0]) == 64);
  const std::optional<u64> b = kTypes.sources[1] == Type::none
                                   ? 0
                                   : operation.sources[1].peek(wave, width_of(kTypes.sources[1]) == 64);
  u32* result = kWrites ? operation.result.peek(wave, kWritesPair) : nullptr;
  if (!a || !b || (kWrites && result == nullptr)) return operation.run_with_checks(wave);
  const u64 value = operation.update_scc(wave, *a, *b, compute<Lambda>);
  if constexpr (kWrites) result[0] = value;
  if constexpr (kWritesPair) result[1] = value >> 32;
}

template <typename Lambda>
constexpr ScalarRow row(std::string_view name, Lambda /*semantics*/, Effect effect = Effect::none) {
  return {name, shortcut<Lambda>, compute<Lambda>, Signature<Lambda>::kTypes, effect};
}

/// SCC tells whether `exact` does not fit.
template <typename T>
T overflowing(Flag& flag, i64 exact) {
  flag.scc = exact != static_cast<T>(exact);
  return static_cast<T>(exact);
}

template <typename T>
T choose(Flag& flag, bool first, T a, T b) {
  flag.scc = first;
  return first ? a : b;
}

/// s_quadmask and s_wqm: each group of four bits that is not zero becomes `bits` ones.
template <typename T>
T summarize_quads(T value, unsigned bits) {
  u64 result = 0;
  for (unsigned quad = 0; quad < kWidth<T> / 4; ++quad) {
    if ((value >> (4 * quad) & 15) != 0) result |= low_bits(bits) << (bits * quad);
  }
  return result;
}

u64 double_bits(u32 value) {
  u64 result = 0;
  for (const unsigned bit : LaneSet{value}) result |= u64{3} << (2 * bit);
  return result;
}

u32 magnitude(u32 value) { return static_cast<i32>(value) < 0 ? -value : value; }

using enum Effect;

// clang-format off
/// Rows named without their type, for b32 and b64.
template <typename T>
constexpr std::array kBitwiseRows{
    row("s_mov", [](T a) { return a; }),
    row("s_cmov", [](Flag& flag, T a, T old) { return flag.scc ? a : old; }, in_place),
    row("s_cselect", [](Flag& flag, T a, T b) { return flag.scc ? a : b; }),
    row("s_not", [](T a) { return ~a; }, nonzero),
    row("s_and", [](T a, T b) { return a & b; }, nonzero),
    row("s_or", [](T a, T b) { return a | b; }, nonzero),
    row("s_xor", [](T a, T b) { return a ^ b; }, nonzero),
    row("s_nand", [](T a, T b) { return ~(a & b); }, nonzero),
    row("s_nor", [](T a, T b) { return ~(a | b); }, nonzero),
    row("s_xnor", [](T a, T b) { return ~(a ^ b); }, nonzero),
    row("s_and_not0", [](T a, T b) { return ~a & b; }, nonzero),
    row("s_and_not1", [](T a, T b) { return a & ~b; }, nonzero),
    row("s_or_not0", [](T a, T b) { return ~a | b; }, nonzero),
    row("s_or_not1", [](T a, T b) { return a | ~b; }, nonzero),
    row("s_lshl", [](T a, u32 b) { return a << shift_count<T>(b); }, nonzero),
    row("s_lshr", [](T a, u32 b) { return a >> shift_count<T>(b); }, nonzero),
    row("s_bfm", [](u32 a, u32 b) -> T { return low_bits(shift_count<T>(a)) << shift_count<T>(b); }),
    row("s_brev", [](T a) { return reverse_bits(a); }),
    row("s_ctz_i32", [](T a) { return trailing_zeros(a); }),
    row("s_ff0_i32", [](T a) { return trailing_zeros(~a); }),
    row("s_bcnt0_i32", [](T a) { return std::popcount(~a); }, nonzero),
    row("s_bcnt1_i32", [](T a) { return std::popcount(a); }, nonzero),
    row("s_bitset0", [](u32 bit, T old) { return old & ~(T{1} << shift_count<T>(bit)); }, in_place),
    row("s_bitset1", [](u32 bit, T old) { return old | T{1} << shift_count<T>(bit); }, in_place),
    row("s_bitcmp0", [](T a, u32 bit) { return (a >> shift_count<T>(bit) & 1) == 0; }, only_flag),
    row("s_bitcmp1", [](T a, u32 bit) { return (a >> shift_count<T>(bit) & 1) == 1; }, only_flag),
    row("s_quadmask", [](T a) { return summarize_quads(a, 1); }, nonzero),
    row("s_wqm", [](T a) { return summarize_quads(a, 4); }, nonzero),
};

/// Likewise for u32, i32, u64 and i64.
template <typename T>
constexpr std::array kArithmeticRows{
    row("s_cmp", [](Flag& flag, T a, T b) { return (flag.relations & (a < b ? kLess : a == b ? kEqual : kGreater)) != 0; },
        only_flag),
    row("s_min", [](Flag& flag, T a, T b) { return choose(flag, a < b, a, b); }),
    row("s_max", [](Flag& flag, T a, T b) { return choose(flag, a >= b, a, b); }),
    row("s_ashr", [](T a, u32 b) { return a >> shift_count<T>(b); }, nonzero),
    row("s_bfe", [](T a, u32 b) { return bit_field(a, shift_count<T>(b), b >> 16 & 127); }, nonzero),
    row("s_clz_i32", [](T a) { return leading_zeros(a); }),
};

constexpr std::array kRows{
    row("s_add_u32", [](Flag& flag, u32 a, u32 b) { return overflowing<u32>(flag, i64{a} + b); }),
    row("s_sub_u32", [](Flag& flag, u32 a, u32 b) { return overflowing<u32>(flag, i64{a} - b); }),
    row("s_add_i32", [](Flag& flag, i32 a, i32 b) { return overflowing<i32>(flag, i64{a} + b); }),
    row("s_sub_i32", [](Flag& flag, i32 a, i32 b) { return overflowing<i32>(flag, i64{a} - b); }),
    row("s_addc_u32", [](Flag& flag, u32 a, u32 b) { return overflowing<u32>(flag, i64{a} + b + flag.scc); }),
    row("s_subb_u32", [](Flag& flag, u32 a, u32 b) { return overflowing<u32>(flag, i64{a} - b - flag.scc); }),
    row("s_lshl1_add_u32", [](Flag& flag, u32 a, u32 b) { return overflowing<u32>(flag, i64{a} * 2 + b); }),
    row("s_lshl2_add_u32", [](Flag& flag, u32 a, u32 b) { return overflowing<u32>(flag, i64{a} * 4 + b); }),
    row("s_lshl3_add_u32", [](Flag& flag, u32 a, u32 b) { return overflowing<u32>(flag, i64{a} * 8 + b); }),
    row("s_lshl4_add_u32", [](Flag& flag, u32 a, u32 b) { return overflowing<u32>(flag, i64{a} * 16 + b); }),
    row("s_add_nc_u64", [](u64 a, u64 b) { return a + b; }),
    row("s_sub_nc_u64", [](u64 a, u64 b) { return a - b; }),
    row("s_mul_u64", [](u64 a, u64 b) { return a * b; }),
    row("s_mul_i32", [](u32 a, u32 b) { return a * b; }),
    row("s_mul_hi_u32", [](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; }),
    row("s_mul_hi_i32", [](i32 a, i32 b) -> i32 { return i64{a} * b >> 32; }),
    row("s_abs_i32", [](u32 a) { return magnitude(a); }, nonzero),
    row("s_absdiff_i32", [](u32 a, u32 b) { return magnitude(a - b); }, nonzero),
    row("s_cls_i32", [](i32 a) { return leading_sign_bits(a); }),
    row("s_cls_i32_i64", [](i64 a) { return leading_sign_bits(a); }),
    row("s_sext_i32_i8", [](u32 a) -> i32 { return sign_extend(a, 8); }),
    row("s_sext_i32_i16", [](u32 a) -> i32 { return sign_extend(a, 16); }),
    row("s_bitreplicate_b64_b32", [](u32 a) { return double_bits(a); }),
    row("s_pack_ll_b32_b16", [](u32 a, u32 b) { return pack_halves(a, b); }),
    row("s_pack_lh_b32_b16", [](u32 a, u32 b) { return pack_halves(a, b >> 16); }),
    row("s_pack_hl_b32_b16", [](u32 a, u32 b) { return pack_halves(a >> 16, b); }),
    row("s_pack_hh_b32_b16", [](u32 a, u32 b) { return pack_halves(a >> 16, b >> 16); }),
};
// clang-format on

const ScalarRow* find_typed_row(std::string_view stem, std::string_view suffix) {
  if (suffix == "b32") return find_row(kBitwiseRows<u32>, stem);
  if (suffix == "b64") return find_row(kBitwiseRows<u64>, stem);
  if (suffix == "u32") return find_row(kArithmeticRows<u32>, stem);
  if (suffix == "i32") return find_row(kArithmeticRows<i32>, stem);
  if (suffix == "u64") return find_row(kArithmeticRows<u64>, stem);
  if (suffix == "i64") return find_row(kArithmeticRows<i64>, stem);
  return nullptr;
}

struct ScalarOperation {
  const ScalarRow* row = nullptr;
  isa::Reg destination;
  std::array<isa::Reg, 2> sources;
  u32 literal = 0;
  uint8_t relations = 0;
};

BoundOperation bind_operands(const ScalarOperation& operation, Target target) {
  const ScalarRow& row = *operation.row;
  BoundOperation bound{.shortcut = row.shortcut,
                       .compute = row.compute,
                       .relations = operation.relations,
                       .tests_result = row.effect == nonzero || row.effect == only_flag};
  for (unsigned n = 0; n < 2 && row.types.sources[n] != Type::none; ++n)
    bound.sources[n] = ScalarSource(operation.sources[n], row.types.sources[n], operation.literal, target);
  if (row.effect != only_flag) bound.result = ScalarResult(operation.destination, row.types.result, target);
  return bound;
}

/// Combines the source with exec; the destination gets the old exec or the new one.
Action update_exec(ScalarOperation operation, bool saves_old, Target target) {
  const Type type = operation.row->types.result;
  const ScalarResult copy(std::exchange(operation.destination, isa::kExec), type, target);
  operation.sources[1] = isa::kExec;
  return [=, update = bind_operands(operation, target), is_pair = width_of(type) == 64](Wave& wave) {
    const u64 old = wave.read_sgprs(isa::kExec, is_pair);
    update(wave);
    copy.write(wave, saves_old ? old : wave.read_sgprs(isa::kExec, is_pair));
  };
}

/// Rewrites a SOPK instruction, such as s_addk, as the ordinary one with a literal. Returns that one's stem.
std::string widen_immediate(ScalarOperation& operation, const isa::Inst& inst, const Mnemonic& mnemonic) {
  std::string stem(mnemonic.stem);
  const bool moves = stem == "s_movk" || stem == "s_cmovk", compares = stem.starts_with("s_cmpk");
  if (!moves && !compares && stem != "s_addk" && stem != "s_mulk") return stem;
  operation.literal =
      bit_field(inst.modifiers.offset, 0, 16) & (mnemonic.suffix == "u32" ? 0xffff : UINT32_MAX);
  operation.sources[moves ? 0 : 1] = isa::kLiteral;
  if (!moves && !compares) operation.sources[0] = operation.destination;
  return stem.erase(stem.find('k'), 1);
}

Action bind_indexed_move(const isa::Inst& inst, const Mnemonic& mnemonic) {
  const Type type = mnemonic.suffix == "b64" ? Type::b64 : Type::b32;
  const bool source = mnemonic.stem != "s_movreld", destination = mnemonic.stem != "s_movrels";
  return [=](Wave& wave) {
    const u32 m0 = wave.read_scalar(isa::kM0, Type::b32);
    if (type == Type::b64 && m0 % 2 != 0) fail("the register index {} in m0 misaligns a tuple", m0);
    const isa::Reg from = inst.uses[0].reg, to = inst.defs[0].reg;
    const u64 value =
        wave.read_scalar(source ? indexed(from, destination ? m0 & 1023 : m0) : from, type, inst.literal);
    wave.write_scalar(destination ? indexed(to, source ? m0 >> 16 & 1023 : m0) : to, type, value);
  };
}

}  // namespace

Action bind_scalar_alu(const isa::Inst& inst, std::string_view name, Target target) {
  Mnemonic mnemonic(name);
  if (name.starts_with("s_movrel")) return bind_indexed_move(inst, mnemonic);
  ScalarOperation operation{.destination = inst.defs[0].reg,
                            .sources = {inst.uses[0].reg, inst.uses[1].reg},
                            .literal = inst.literal};
  const std::string stem = widen_immediate(operation, inst, mnemonic);
  if (stem == "s_mov" || stem == "s_cmov") mnemonic.suffix = mnemonic.suffix == "b64" ? "b64" : "b32";

  const auto [base, variant] = Mnemonic(stem);
  const bool writes_exec = variant == "saveexec" || variant == "wrexec";
  operation.row = find_row(kRows, stem + '_' + std::string(mnemonic.suffix));
  if (operation.row == nullptr) {
    operation.row = find_typed_row(writes_exec || base == "s_cmp" ? base : stem, mnemonic.suffix);
  }
  if (operation.row == nullptr) return {};
  if (base == "s_cmp") {
    const std::optional<uint8_t> relations = relations_named(variant);
    if (!relations) return {};
    operation.relations = *relations;
  }
  if (operation.row->effect == in_place) operation.sources[1] = operation.destination;
  return writes_exec ? update_exec(operation, variant == "saveexec", target)
                     : bind_operands(operation, target);
}

}  // namespace lanewise::emulator
