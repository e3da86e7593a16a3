#include "mir/builder.h"

#include <algorithm>

#include "mir/index_mode.h"
#include "mir/legalize.h"
#include "mir/machine.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::mir {
namespace {

using isa::Op;

/// In dwords: the sum of a 32x32 matrix product.
constexpr unsigned kWidestOperand = 32;

bool is_zero(const Operand& mask) { return mask.is_constant() && mask.bits() == 0; }
bool is_full(const Operand& mask) { return mask.is_constant() && mask.bits() == low_bits(32 * mask.dwords); }

}  // namespace

Op move_for(Bank to, bool from_agpr) {
  if (to == Bank::agpr) return from_agpr ? Op::v_accvgpr_mov_b32 : Op::v_accvgpr_write_b32;
  return to == Bank::sgpr ? Op::s_mov_b32 : from_agpr ? Op::v_accvgpr_read_b32 : Op::v_mov_b32;
}

Operand piece_of(const Operand& operand, unsigned index) {
  switch (operand.kind) {
    case Operand::Kind::values: return Operand(operand.values()[index]);
    case Operand::Kind::physical: return Operand::physical(operand.reg + index);
    case Operand::Kind::constant: return Operand::constant(operand.bits() >> (32 * index));
    default: return {};
  }
}

bool same_source(const Operand& left, const Operand& right) {
  if (left.kind != right.kind || left.dwords != right.dwords) return false;
  if (left.is_values()) return std::ranges::equal(left.values(), right.values());
  return left.kind == Operand::Kind::physical ? left.reg == right.reg : left.bits() == right.bits();
}

Operand with_modifiers_of(Operand source, const Operand& model) {
  source.hi = model.hi;
  source.neg = model.neg;
  source.abs = model.abs;
  source.hi_for_hi = model.hi_for_hi;
  source.neg_hi = model.neg_hi;
  source.tied = model.tied;
  return source;
}

Inst& Builder::emit(Op op, std::span<const Operand> defs, std::span<const Operand> uses) {
  if (!fn_.has(op) && !is_indexed_vector_move(op))
    fail("this needs {}, which {} lacks", isa::info(op).name, fn_.target.processor->name);
  Inst* inst = fn_.create(op, defs, uses);
  const Repairs repairs = needed_repairs(fn_, op, uses);
  for (unsigned i = 0; i < inst->info().use_count; ++i) {
    if (repairs[i] == Repair::none) continue;
    const Bank bank = repairs[i] == Repair::to_sgpr ? Bank::sgpr : Bank::vgpr;
    inst->use(i) = with_modifiers_of(shared_copy(bank, uses[i]), uses[i]);
  }
  // On RDNA a wave64 instruction runs as two halves, and the first would overwrite what the second reads.
  const bool in_halves = fn_.target.wave_size == 64 && fn_.target.has(Feature::wave64_in_two_passes);
  for (unsigned i = 0; in_halves && i < inst->info().def_count; ++i) {
    inst->def(i).early_clobber |=
        inst->info().defs[i].type == isa::DataType::lane_mask && defs[i].is_values();
  }
  // A scalar load that is issued again must still find its address.
  if (inst->info().unit == isa::Unit::smem && !defs.empty() && defs[0].dwords > 1 && fn_.target.may_replay())
    inst->def().early_clobber = true;
  return append(inst);
}

Operand Builder::no_lane_mask() {
  if (!fn_.target.has(Feature::null_register)) return new_lane_mask();
  return Operand::physical(isa::kNull, fn_.target.lane_mask_dwords());
}

Operand Builder::op(Op op, std::span<const Operand> uses) {
  if (!fn_.target.has(Feature::add_without_carry))
    op = op == Op::v_add_nc_u32 ? Op::v_add_co_u32 : op == Op::v_sub_nc_u32 ? Op::v_sub_co_u32 : op;
  const isa::InstInfo& row = fn_.info(op);
  const isa::OperandInfo& slot = row.defs[0];
  const unsigned dwords = slot.type == isa::DataType::lane_mask ? fn_.target.lane_mask_dwords() : slot.dwords;
  const std::array defs{fn_.new_values(slot.accepts.has(isa::Accept::vgpr) ? Bank::vgpr : Bank::sgpr, dwords),
                        row.def_count == 2 ? no_lane_mask() : Operand()};
  emit(op, std::span(defs).first(row.def_count), uses);
  return defs[0];
}

Operand Builder::copy(Bank bank, const Operand& piece) {
  Operand source = piece.is_off() ? Operand::constant(0) : piece;
  const auto is_in = [&](Bank from) { return source.is_values() && fn_.bank(source.value()) == from; };
  if (bank == Bank::agpr && !is_in(Bank::vgpr) && !is_inline(source, fn_.target))
    source = copy(Bank::vgpr, source);
  const Operand result = fn_.new_values(bank);
  append(fn_.create(move_for(bank, is_in(Bank::agpr)), {result}, {source}));
  return result;
}

Operand Builder::shared_copy(Bank bank, const Operand& source) {
  if (source.kind == Operand::Kind::physical) return in_bank(bank, source);
  constexpr uint64_t kGolden = 0x9e3779b97f4a7c15;
  const uint64_t key = source.is_values() ? source.value().index : source.bits();
  Copy& recent = copies_[((key * kGolden) >> 32) % copies_.size()];
  if (recent.block != block_ || recent.bank != bank || !same_source(recent.source, source)) {
    recent = {block_, bank, source, in_bank(bank, source)};
  }
  return recent.result;
}

Operand Builder::in_bank(Bank bank, const Operand& operand) {
  if (bank == Bank::sgpr && operand.dwords == 2 && is_inline(operand, fn_.target)) {
    return op(Op::s_mov_b64, {Operand::constant(operand.bits(), 2)});
  }
  std::array<Value, kWidestOperand> values;
  for (unsigned i = 0; i < operand.dwords; ++i) {
    const Operand piece = piece_of(operand, i);
    values[i] = join_in(bank, {&piece, 1}).value();
  }
  return fn_.tuple(std::span(values).first(operand.dwords));
}

Operand Builder::join_in(Bank bank, std::span<const Operand> pieces) {
  std::array<Value, kWidestOperand> values;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const bool in_place = pieces[i].is_values() && fn_.bank(pieces[i].value()) == bank;
    LW_ASSERT(in_place || bank != Bank::sgpr || !pieces[i].is_values());
    values[i] = (in_place ? pieces[i] : copy(bank, pieces[i])).value();
  }
  return fn_.tuple(std::span(values).first(pieces.size()));
}

Operand Builder::join(std::span<const Operand> pieces) {
  if (pieces.size() == 1) return pieces[0].is_off() ? Operand::constant(0) : pieces[0];
  if (pieces.size() == 2 && !pieces[0].is_register() && !pieces[1].is_register()) {
    return Operand::constant(pieces[0].bits() | pieces[1].bits() << 32, 2);
  }
  const auto is_vector = [&](const Operand& piece) {
    return piece.is_values() && fn_.bank(piece.value()) != Bank::sgpr;
  };
  return join_in(std::ranges::any_of(pieces, is_vector) ? Bank::vgpr : Bank::sgpr, pieces);
}

Operand Builder::mask_and(const Operand& left, const Operand& right) {
  if (is_zero(left) || (is_full(right) && left.is_values())) return left;
  if (is_zero(right) || (is_full(left) && right.is_values())) return right;
  return op(for_masks(Op::s_and_b32, Op::s_and_b64), {left, right});
}

Operand Builder::mask_and_not(const Operand& left, const Operand& right) {
  if (is_zero(left)) return left;
  return op(for_masks(Op::s_and_not1_b32, Op::s_and_not1_b64), {left, right});
}

Operand Builder::mask_or(const Operand& left, const Operand& right) {
  if (is_full(left) || (is_zero(right) && left.is_values())) return left;
  if (is_full(right) || (is_zero(left) && right.is_values())) return right;
  if (is_zero(left)) return op(for_masks(Op::s_mov_b32, Op::s_mov_b64), {right});
  return op(for_masks(Op::s_or_b32, Op::s_or_b64), {left, right});
}

Operand Builder::mask_select(const Operand& choice, const Operand& if_set, const Operand& if_clear) {
  if (is_full(if_set)) return mask_or(if_clear, choice);
  if (is_zero(if_set)) return mask_and_not(if_clear, choice);
  if (is_full(if_clear)) return op(for_masks(Op::s_or_not1_b32, Op::s_or_not1_b64), {if_set, choice});
  const Operand kept = mask_and_not(if_clear, choice);
  return mask_or(kept, mask_and(if_set, choice));
}

}  // namespace lanewise::mir
