#include <algorithm>
#include <bit>

#include "codegen/combine/folds.h"
#include "mir/machine.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::Inst;
using mir::Operand;

/// Nothing can be scheduled between a def of SCC and its last use, so that is kept to this many instructions.
/// Tuned.
constexpr uint32_t kLongestLife = 6;

/// Whether the instruction sets SCC to "the result is not zero".
bool tests_result(Op op) {
  constexpr std::array kOps{Op::s_and_b32, Op::s_or_b32,   Op::s_xor_b32,      Op::s_nand_b32,
                            Op::s_nor_b32, Op::s_xnor_b32, Op::s_and_not1_b32, Op::s_or_not1_b32,
                            Op::s_not_b32, Op::s_lshl_b32, Op::s_lshr_b32,     Op::s_ashr_i32,
                            Op::s_bfe_u32, Op::s_bfe_i32};
  return std::ranges::find(kOps, op) != kOps.end();
}

bool is_zero(const Operand& use) { return use.is_constant() && use.bits() == 0; }

}  // namespace

void SccFolder::visit(Inst& inst) {
  for (Operand& use : dropped_ ? inst.uses() : std::span<Operand>()) {
    if (use.is_values() && use.value() == dropped_) use.set_values(Operand(kept_));
  }
  if (inst.info().format == isa::Format::sopc && rewriter_.plain_op(inst) != Op::count) {
    if (reuse(inst)) return rewriter_.remove(inst);
    test_bit(inst);
  }
  if (!mir::clobbers_scc(inst)) return;
  writer_ = &inst;
  written_at_ = rewriter_.position();
  dropped_ = {};
}

bool SccFolder::reuse(Inst& compare) {
  if (writer_ == nullptr || rewriter_.position() - written_at_ > kLongestLife) return false;
  const Op op = rewriter_.plain_op(*writer_);
  const auto is_same = [](const Operand& left, const Operand& right) {
    return left.kind != Operand::Kind::physical && mir::same_source(left, right);
  };
  if (op == compare.op && std::ranges::equal(writer_->uses(), compare.uses(), is_same)) {
    dropped_ = compare.def().value();
    kept_ = writer_->def().value();
    return true;
  }
  if (compare.op != Op::s_cmp_lg_u32 || !is_zero(compare.use(1)) || !tests_result(op) ||
      !mir::same_source(writer_->def(), compare.use(0)))
    return false;
  rewriter_.hand_over(*writer_, std::array{writer_->def(), compare.def()}, writer_->uses());
  return true;
}

void SccFolder::test_bit(Inst& compare) {
  if ((compare.op != Op::s_cmp_eq_u32 && compare.op != Op::s_cmp_lg_u32) || !is_zero(compare.use(1))) return;
  const Inst* def = rewriter_.sole_def(compare.use(0));
  if (def == nullptr || rewriter_.plain_op(*def) != Op::s_and_b32) return;
  const uint32_t mask = rewriter_.constant_of(def->use(1)).value_or(0);
  if (!std::has_single_bit(mask)) return;
  rewriter_.replace(compare, {.op = compare.op == Op::s_cmp_eq_u32 ? Op::s_bitcmp0_b32 : Op::s_bitcmp1_b32,
                              .uses = std::array{def->use(0), Operand::constant(std::countr_zero(mask))}});
}

}  // namespace lanewise::codegen
