#include "codegen/combine/combine.h"

#include <algorithm>

#include "codegen/combine/dead_code.h"
#include "codegen/combine/rules.h"
#include "mir/builder.h"
#include "mir/legalize.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::Inst;
using mir::Operand;

bool is_plain(const Inst& inst) {
  return !inst.is_pseudo() && !inst.verbatim && inst.form == isa::Form::native && inst.def_count == 1 &&
         !inst.modifiers.clamp && inst.modifiers.omod == 0;
}

bool same_with_modifiers(const Operand& left, const Operand& right) {
  return mir::same_source(left, right) && left.neg == right.neg && left.abs == right.abs &&
         left.hi == right.hi;
}

/// Whether the instruction sets SCC to "the result is not zero".
bool tests_result(const Inst& inst) {
  constexpr std::array kOps{Op::s_and_b32, Op::s_or_b32,   Op::s_xor_b32,      Op::s_nand_b32,
                            Op::s_nor_b32, Op::s_xnor_b32, Op::s_and_not1_b32, Op::s_or_not1_b32,
                            Op::s_not_b32, Op::s_lshl_b32, Op::s_lshr_b32,     Op::s_ashr_i32,
                            Op::s_bfe_u32, Op::s_bfe_i32};
  return is_plain(inst) && std::ranges::find(kOps, inst.op) != kOps.end();
}

class Combiner {
 public:
  explicit Combiner(mir::Function& fn) : fn_(fn), definitions_(remove_dead_code(fn)) {}

  void run() {
    for (const mir::BlockId block : fn_.blocks.ids()) {
      block_ = block;
      Inst* previous = nullptr;
      for (Inst* inst : fn_[block].insts) {
        if (is_plain(*inst)) absorb_lane_move(*inst);
        if (is_plain(*inst)) rewrite(*inst);
        if (previous != nullptr) reuse_scc(*previous, *inst);
        previous = inst;
      }
      std::erase_if(fn_[block].insts, [](const Inst* inst) { return inst->marked; });
    }
  }

 private:
  /// One attempt to lay a pattern over instructions.
  struct Match {
    const Rule& rule;
    unsigned exchanges;  // A bit for each instruction whose first two operands are tried the other way round.
    unsigned next_node = 0;
    unsigned inst_count = 0;
    std::array<Inst*, Pattern::kMostInstructions> insts{};
    std::array<const Operand*, Pattern::kVariables> variables{};
  };

  /// The instruction that gives exactly this operand, if it can be absorbed.
  Inst* sole_def(const Operand& use) const {
    if (!use.is_values()) return nullptr;
    const Definition& definition = definitions_[use.value()];
    const auto used_once = [&](mir::Value value) { return definitions_[value].uses == 1; };
    const bool absorbable = definition.block == block_ && std::ranges::all_of(use.values(), used_once) &&
                            is_plain(*definition.inst) && mir::same_source(definition.inst->def(), use);
    return absorbable ? definition.inst : nullptr;
  }

  // The recursion follows the pattern, not the input.
  bool match_inst(Match& match, Inst& inst) const {
    if (inst.op != match.rule.match.nodes[match.next_node++].op) return false;
    if (match.rule.contracts && !inst.may_contract) return false;
    const bool exchange = (match.exchanges >> match.inst_count & 1) != 0;
    if (exchange && inst.info().swapped != inst.op) return false;
    match.insts[match.inst_count++] = &inst;
    for (unsigned i = 0; i < inst.use_count; ++i) {
      if (!match_operand(match, inst.use(exchange && i < 2 ? 1 - i : i))) return false;
    }
    return true;
  }

  bool match_operand(Match& match, const Operand& use) const {
    const PatternNode& node = match.rule.match.nodes[match.next_node];
    if (node.kind == PatternNode::Kind::instruction) {
      Inst* def = use.neg == node.neg && !use.abs && !use.hi && !use.neg_hi ? sole_def(use) : nullptr;
      return def != nullptr && match_inst(match, *def);
    }
    ++match.next_node;
    if (node.kind == PatternNode::Kind::constant) return use.is_constant() && use.bits() == node.number;
    const Operand*& bound = match.variables[node.number];
    if (bound == nullptr) bound = &use;
    return same_with_modifiers(*bound, use);
  }

  void count_uses(const Inst& inst, int change) {
    for (const Operand& use : inst.uses()) {
      for (const mir::Value value : use.values()) definitions_[value].uses += change;
    }
  }

  bool replace(const Match& match) {
    const Pattern& emit = match.rule.emit;
    std::array<Operand, 3> storage;
    const std::span<Operand> uses = std::span(storage).first(emit.size - 1);
    for (size_t i = 0; i < uses.size(); ++i) {
      const PatternNode& node = emit.nodes[i + 1];
      uses[i] = node.kind == PatternNode::Kind::constant ? Operand::constant(node.number)
                                                         : *match.variables[node.number];
      uses[i].neg ^= node.neg;
    }
    const Op op = emit.nodes[0].op;
    if (!isa::is_available(op, fn_.target) || !mir::is_legal(fn_, op, uses)) return false;

    Inst& root = *match.insts[0];
    for (Inst* inst : std::span(match.insts).first(match.inst_count)) {
      count_uses(*inst, -1);
      inst->marked = inst != &root;
    }
    root.op = op;
    fn_.set_operands(root, root.defs(), uses);
    count_uses(root, 1);
    return true;
  }

  void rewrite(Inst& root) {
    const std::span<const Rule> candidates = rules_for(root.op);
    if (candidates.empty()) return;
    std::array<Op, 2> inner{Op::count, Op::count};
    for (unsigned i = 0; i < root.use_count; ++i) {
      if (const Inst* def = sole_def(root.use(i))) inner[i] = def->op;
    }
    if (inner[0] == Op::count && inner[1] == Op::count) return;

    const auto is_instruction = [](const PatternNode& node) {
      return node.kind == PatternNode::Kind::instruction;
    };
    for (const Rule& rule : candidates) {
      const auto below = std::span(rule.match.nodes).subspan(1);
      if (std::ranges::find(inner, std::ranges::find_if(below, is_instruction)->op) == inner.end()) continue;
      for (unsigned exchanges = 0; exchanges < 2U << std::ranges::count_if(below, is_instruction);
           ++exchanges) {
        Match match{rule, exchanges};
        if (match_inst(match, root) && replace(match)) return;
      }
    }
  }

  /// Lets a VOP2 instruction read other lanes itself, in place of a DPP move that writes every lane.
  void absorb_lane_move(Inst& inst) {
    const isa::InstInfo& row = inst.info();
    if (row.format != isa::Format::vop2 || inst.use_count != 2 || !row.traits.has(isa::Trait::dpp)) return;
    for (const unsigned side : {0, 1}) {
      const Operand& moved = inst.use(side);
      const Operand& other = inst.use(1 - side);
      if (!moved.is_values() || row.uses[side].halves) continue;
      const auto [move, block, uses] = definitions_[moved.value()];
      const Op op = side == 0 ? inst.op : row.swapped;
      if (!isa::is_dpp(move->form) || !move->is(Op::v_mov_b32) || move->verbatim || move->use_count != 1)
        continue;
      // Whole-wave values and the others are computed under different masks.
      const mir::Bank bank = fn_.bank(move->use(0).value());
      if (uses != 1 || block != block_ || op == Op::count || !other.is_values() ||
          fn_.bank(other.value()) != bank)
        continue;
      fn_.set_operands(inst, inst.defs(), std::array{mir::with_modifiers_of(move->use(0), moved), other});
      inst.op = op;
      inst.form = move->form;
      inst.modifiers = move->modifiers;
      move->marked = true;
      return;
    }
  }

  /// Drops a comparison with zero of what the instruction before it has just tested.
  void reuse_scc(Inst& previous, Inst& compare) {
    if (!compare.is(Op::s_cmp_lg_u32) || compare.verbatim ||
        !mir::same_source(compare.use(1), Operand::constant(0)))
      return;
    if (!tests_result(previous) || !mir::same_source(previous.def(), compare.use(0))) return;
    fn_.set_operands(previous, std::array{previous.def(), compare.def()}, previous.uses());
    compare.marked = true;
  }

  mir::Function& fn_;
  Definitions definitions_;
  mir::BlockId block_;
};

}  // namespace

void combine(mir::Function& fn) { Combiner(fn).run(); }

}  // namespace lanewise::codegen
