#include "codegen/combine/bytes.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "codegen/combine/folds.h"
#include "support/bits.h"
#include "target/model/byte_permute.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::Inst;
using mir::Operand;
using MaybeBytes = std::optional<Bytes>;

bool moves_bytes(Op op) {
  switch (op) {
    case Op::v_lshlrev_b32:
    case Op::v_lshrrev_b32:
    case Op::v_and_b32:
    case Op::v_or_b32:
    case Op::v_or3_b32:
    case Op::v_lshl_or_b32:
    case Op::v_and_or_b32:
    case Op::v_bfe_u32:
    case Op::v_bfi_b32:
    case Op::v_perm_b32: return true;
    default: return false;
  }
}

/// Works out an instruction's bytes, looking through the defs of those operands that `opened` has a bit for.
class Tracer {
 public:
  Tracer(const Rewriter& rewriter, const Inst& inst, unsigned opened)
      : rewriter_(rewriter), inst_(inst), opened_(opened) {}

  MaybeBytes run() const {
    switch (rewriter_.plain_op(inst_)) {
      case Op::v_lshlrev_b32: return shifted(operand(1), 0, -1);
      case Op::v_lshrrev_b32: return shifted(operand(1), 0, 1);
      case Op::v_and_b32: return conjunction();
      case Op::v_or_b32: return joined(operand(0), operand(1));
      case Op::v_or3_b32: return joined(joined(operand(0), operand(1)), operand(2));
      case Op::v_lshl_or_b32: return joined(shifted(operand(0), 1, -1), operand(2));
      case Op::v_and_or_b32: return joined(conjunction(), operand(2));
      case Op::v_bfe_u32: {
        const std::optional<uint32_t> width = constant(2);
        return width && *width < 32 ? masked(shifted(operand(0), 1, 1), low_bits(*width)) : std::nullopt;
      }
      case Op::v_bfi_b32: {
        const std::optional<uint32_t> mask = constant(0);
        return mask ? joined(masked(operand(1), *mask), masked(operand(2), ~*mask)) : std::nullopt;
      }
      case Op::v_perm_b32: return permuted();
      default: return {};
    }
  }

 private:
  std::optional<uint32_t> constant(unsigned index) const { return rewriter_.constant_of(inst_.use(index)); }

  MaybeBytes operand(unsigned index) const {
    const Operand& use = inst_.use(index);
    if ((opened_ >> index & 1) != 0) return trace_bytes(rewriter_, use);
    if (use.is_constant() && use.bits() == 0) return Bytes();
    if (!use.is_values()) return {};
    const mir::Value value = use.value();
    return Bytes{{{value, 0}, {value, 1}, {value, 2}, {value, 3}}};
  }

  MaybeBytes shifted(const MaybeBytes& from, unsigned count_index, int direction) const {
    const std::optional<uint32_t> count = constant(count_index);
    if (!from || !count || *count % 8 != 0 || *count >= 32) return {};
    Bytes result;
    for (int i = 0; i < 4; ++i) {
      const int source = i + direction * static_cast<int>(*count / 8);
      if (source >= 0 && source < 4) result[i] = (*from)[source];
    }
    return result;
  }

  static MaybeBytes masked(MaybeBytes bytes, uint32_t mask) {
    for (unsigned i = 0; bytes && i < 4; ++i) {
      const uint8_t kept = mask >> 8 * i;
      if (kept != 0 && kept != UINT8_MAX) return {};
      if (kept == 0) (*bytes)[i] = {};
    }
    return bytes;
  }

  MaybeBytes conjunction() const {
    for (const unsigned side : {0, 1}) {
      if (const std::optional<uint32_t> mask = constant(side)) return masked(operand(1 - side), *mask);
    }
    return {};
  }

  static MaybeBytes joined(MaybeBytes left, const MaybeBytes& right) {
    if (!left || !right) return {};
    for (unsigned i = 0; i < 4; ++i) {
      if (!(*right)[i].value) continue;
      if ((*left)[i].value) return {};
      (*left)[i] = (*right)[i];
    }
    return left;
  }

  MaybeBytes permuted() const {
    const std::optional<uint32_t> selector = constant(2);
    const std::array from{operand(1), operand(0)};
    Bytes result;
    for (unsigned i = 0; selector && i < 4; ++i) {
      const uint8_t choice = *selector >> 8 * i;
      if (choice == model::kPermZero) continue;
      if (choice >= model::kPermFirstSign) return {};
      const MaybeBytes& source = from[choice / model::kPermFirstSource];
      if (!source) return {};
      result[i] = (*source)[choice % 4];
    }
    return selector ? MaybeBytes(result) : std::nullopt;
  }

  const Rewriter& rewriter_;
  const Inst& inst_;
  unsigned opened_;
};

/// With a mask, a shift or a bit field.
bool emit_simply(Rewriter& rewriter, Inst& inst, const Bytes& bytes) {
  const auto lowest = std::ranges::find_if(bytes, [](Byte byte) { return static_cast<bool>(byte.value); });
  if (lowest == bytes.end()) return false;
  const int shift = lowest->index - static_cast<int>(lowest - bytes.begin());
  uint32_t mask = 0;
  for (int i = 0; i < 4; ++i) {
    if (!bytes[i].value) continue;
    if (bytes[i].value != lowest->value || bytes[i].index != i + shift) return false;
    mask |= 0xffU << 8 * i;
  }
  const auto become = [&](Op op, std::initializer_list<Operand> uses) {
    return rewriter.replace(inst, {.op = op, .uses = uses});
  };
  const Operand source(lowest->value);
  const uint32_t bits = 8 * std::abs(shift);
  const Operand count = Operand::constant(bits);
  if (shift == 0) return become(Op::v_and_b32, {Operand::constant(mask), source});
  if (shift < 0) return mask == UINT32_MAX << bits && become(Op::v_lshlrev_b32, {count, source});
  if (mask == UINT32_MAX >> bits) return become(Op::v_lshrrev_b32, {count, source});
  return (mask & (mask + 1)) == 0 &&
         become(Op::v_bfe_u32, {source, count, Operand::constant(std::popcount(mask))});
}

bool emit_permute(Rewriter& rewriter, Inst& inst, const Bytes& bytes) {
  std::array<mir::Value, 2> sources;
  uint32_t selector = 0;
  for (unsigned i = 0; i < 4; ++i) {
    uint32_t choice = model::kPermZero;
    if (const auto [value, index] = bytes[i]; value) {
      const unsigned side = !sources[0] || sources[0] == value ? 0 : 1;
      if (sources[side] && sources[side] != value) return false;
      sources[side] = value;
      choice = model::kPermFirstSource * side + index;
    }
    selector |= choice << 8 * i;
  }
  if (!sources[0]) return false;
  const std::array uses{Operand(sources[sources[1] ? 1 : 0]), Operand(sources[0]),
                        Operand::constant(selector)};
  return rewriter.replace(inst, {.op = Op::v_perm_b32, .uses = uses, .may_copy_constant = true});
}

}  // namespace

MaybeBytes trace_bytes(const Rewriter& rewriter, const Operand& use) {
  const Inst* def = rewriter.near_def(use);
  return def != nullptr && moves_bytes(def->op) ? Tracer(rewriter, *def, 0).run() : std::nullopt;
}

bool is_run(const Bytes& bytes, unsigned first, unsigned count) {
  const Byte start = bytes[first];
  for (unsigned i = 1; i < count; ++i) {
    if (bytes[first + i] != Byte{start.value, static_cast<uint8_t>(start.index + i)}) return false;
  }
  return static_cast<bool>(start.value);
}

bool is_zero_from(const Bytes& bytes, unsigned first) {
  return std::all_of(bytes.begin() + first, bytes.end(), [](Byte byte) { return !byte.value; });
}

bool fold_bytes(Rewriter& rewriter, Inst& inst, bool may_permute) {
  if (!moves_bytes(inst.op)) return false;
  unsigned traceable = 0;
  unsigned dying = 0;
  for (unsigned i = 0; i < inst.use_count; ++i) {
    const uint32_t readers = rewriter.most_uses(inst.use(i));
    if (readers > kMostReadersBypassing || !trace_bytes(rewriter, inst.use(i))) continue;
    traceable |= 1U << i;
    dying |= readers == 1 ? 1U << i : 0;
  }
  for (unsigned opened = traceable; opened != 0; opened = (opened - 1) & traceable) {
    const MaybeBytes bytes = Tracer(rewriter, inst, opened).run();
    if (!bytes) continue;
    if (emit_simply(rewriter, inst, *bytes)) return true;
    // A permute is longer than the others, and so must save an instruction.
    const bool pays = (opened & dying) != 0 || inst.op == Op::v_perm_b32;
    if (may_permute && pays && emit_permute(rewriter, inst, *bytes)) return true;
  }
  return false;
}

bool delay_shift(Rewriter& rewriter, Inst& inst) {
  constexpr uint32_t kHalf = 16;
  if (inst.op != Op::v_cndmask_b32 || rewriter.fn.bank(inst.def().value()) != mir::Bank::vgpr) return false;
  std::array uses{inst.use(0), inst.use(1), inst.use(2)};
  unsigned shifts = 0;
  for (Operand& use : std::span(uses).first(2)) {
    if (use.has_modifiers()) return false;
    if (const Inst* def = rewriter.sole_def(use); def != nullptr &&
                                                  rewriter.plain_op(*def) == Op::v_lshrrev_b32 &&
                                                  rewriter.constant_of(def->use(0)) == kHalf) {
      use = def->use(1);
      ++shifts;
    } else if (const std::optional<uint32_t> bits = rewriter.constant_of(use); bits && *bits <= UINT16_MAX) {
      use = Operand::constant(*bits << kHalf);
    } else {
      return false;
    }
  }
  if (shifts == 0) return false;
  const Operand chosen = rewriter.insert({.op = Op::v_cndmask_b32, .uses = uses, .may_copy_constant = true});
  return !chosen.is_off() && rewriter.replace(inst, {.op = Op::v_lshrrev_b32,
                                                     .uses = std::array{Operand::constant(kHalf), chosen}});
}

}  // namespace lanewise::codegen
