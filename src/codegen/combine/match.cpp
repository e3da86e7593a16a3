// Lays the patterns of combine/rules.h over instructions.

#include <algorithm>

#include "codegen/combine/folds.h"
#include "codegen/combine/rules.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::Inst;
using mir::Operand;
using Kind = PatternNode::Kind;

bool same_with_modifiers(const Operand& left, const Operand& right) {
  return mir::same_source(left, right) && left.neg == right.neg && left.abs == right.abs &&
         left.hi == right.hi;
}

/// One attempt to lay a rule over an instruction.
class Match {
 public:
  /// `exchanges` has a bit for each instruction whose first two operands are tried the other way round.
  Match(Rewriter& rewriter, const Rule& rule, unsigned exchanges)
      : rewriter_(rewriter), rule_(rule), exchanges_(exchanges) {}

  bool apply(Inst& root) {
    if (!match_inst(root) || !passes_guard()) return false;
    const Pattern& emit = rule_.emit;
    const isa::InstInfo& row = isa::info(emit.nodes[0].op);
    std::array<Operand, 3> storage;
    const std::span<Operand> uses = std::span(storage).first(emit.size - 1);
    for (size_t i = 0; i < uses.size(); ++i) {
      const PatternNode& node = emit.nodes[i + 1];
      uses[i] = node.kind == Kind::constant ? Operand::constant(node.number) : *variables_[node.number];
      uses[i].neg ^= node.neg;
      uses[i].neg_hi ^= node.neg && row.format == isa::Format::vop3p;
    }
    const bool may_contract = root.may_contract;
    if (!rewriter_.replace(root,
                           {.op = emit.nodes[0].op, .uses = uses, .may_copy_constant = may_copy_constant()}))
      return false;
    root.may_contract = may_contract && all_contract_;
    root.no_nans = no_nans_;
    return true;
  }

 private:
  /// Where a long encoding has no literal, a move of it is one scalar instruction for many vector ones.
  bool may_copy_constant() const { return !rewriter_.fn.target.has(Feature::vop3_literal); }

  bool passes_guard() const {
    const mir::Function& fn = rewriter_.fn;
    switch (rule_.needs) {
      case Needs::contraction:
        if (!all_contract_) return false;
        break;
      case Needs::flushed_f32:
        if (fn.float_mode.f32_denormals) return false;
        break;
      case Needs::no_nans:
        if (!no_nans_) return false;
        break;
      case Needs::nothing: break;
    }
    if (rule_.holds == nullptr) return true;
    const auto constant = [&](const Operand* use) {
      return use->has_modifiers() ? std::nullopt : rewriter_.constant_of(*use);
    };
    const std::optional<uint32_t> b = constant(variables_[1]);
    const std::optional<uint32_t> c = constant(variables_[2]);
    return b && c && rule_.holds(*b, *c);
  }

  // The recursion follows the pattern, not the input.
  bool match_inst(const Inst& inst) {
    const Op op = rewriter_.plain_op(inst);
    if (op != rule_.match.nodes[next_node_++].op) return false;
    all_contract_ &= inst.may_contract;
    no_nans_ &= inst.no_nans;
    const bool exchange = (exchanges_ >> inst_count_++ & 1) != 0;
    if (exchange && isa::info(op).swapped != op) return false;
    for (unsigned i = 0; i < inst.use_count; ++i) {
      const unsigned index = exchange && i < 2 ? 1 - i : i;
      if (!match_operand(inst.use(index), inst.info(), index)) return false;
    }
    return true;
  }

  bool match_operand(const Operand& use, const isa::InstInfo& row, unsigned index) {
    const PatternNode& node = rule_.match.nodes[next_node_];
    if (node.kind == Kind::instruction) {
      Operand bare = use;
      bare.neg ^= node.neg;
      bare.neg_hi ^= node.neg && row.format == isa::Format::vop3p;
      const Inst* def = is_unmodified(bare, row.uses[index]) ? rewriter_.sole_def(use) : nullptr;
      return def != nullptr && match_inst(*def);
    }
    ++next_node_;
    if (node.kind == Kind::constant)
      return use.is_constant() && use.bits() == node.number && !use.has_modifiers();
    const Operand*& bound = variables_[node.number];
    if (bound == nullptr) bound = &use;
    return same_with_modifiers(*bound, use);
  }

  Rewriter& rewriter_;
  const Rule& rule_;
  unsigned exchanges_;
  unsigned next_node_ = 0;
  unsigned inst_count_ = 0;
  bool all_contract_ = true;
  bool no_nans_ = true;
  std::array<const Operand*, Pattern::kVariables> variables_{};
};

/// What a bitwise operation gives for operands that are rows of a truth table.
std::optional<uint8_t> apply_logic(Op op, const std::array<uint8_t, 3>& in, int32_t table) {
  switch (op) {
    case Op::v_not_b32: return ~in[0];
    case Op::v_and_b32: return in[0] & in[1];
    case Op::v_or_b32: return in[0] | in[1];
    case Op::v_xor_b32: return in[0] ^ in[1];
    case Op::v_xnor_b32: return ~(in[0] ^ in[1]);
    case Op::v_bfi_b32: return (in[0] & in[1]) | (~in[0] & in[2]);
    case Op::v_bitop3_b32: {
      uint8_t result = 0;
      for (unsigned bit = 0; bit < 8; ++bit) {
        const unsigned row = (in[0] >> bit & 1) << 2 | (in[1] >> bit & 1) << 1 | (in[2] >> bit & 1);
        result |= (table >> row & 1) << bit;
      }
      return result;
    }
    default: return {};
  }
}

}  // namespace

bool apply_rules(Rewriter& rewriter, Inst& root) {
  const std::span<const Rule> candidates = rules_for(rewriter.plain_op(root));
  if (candidates.empty()) return false;
  std::array<Op, 3> inner{Op::count, Op::count, Op::count};
  for (unsigned i = 0; i < root.use_count; ++i) {
    if (const Inst* def = rewriter.sole_def(root.use(i))) inner[i] = rewriter.plain_op(*def);
  }
  if (std::ranges::count(inner, Op::count) == std::ssize(inner)) return false;

  const auto is_instruction = [](const PatternNode& node) { return node.kind == Kind::instruction; };
  for (const Rule& rule : candidates) {
    const auto below = std::span(rule.match.nodes).subspan(1);
    if (std::ranges::find(inner, std::ranges::find_if(below, is_instruction)->op) == inner.end() ||
        !rewriter.fn.has(rule.emit.nodes[0].op))
      continue;
    for (unsigned exchanges = 0; exchanges < 2U << std::ranges::count_if(below, is_instruction);
         ++exchanges) {
      if (Match(rewriter, rule, exchanges).apply(root)) return true;
    }
  }
  return false;
}

bool fold_truth_table(Rewriter& rewriter, Inst& inst) {
  constexpr std::array<uint8_t, 3> kColumns{0xf0, 0xcc, 0xaa};
  const auto is_logic = [&](const Inst* other) {
    return other != nullptr && apply_logic(rewriter.plain_op(*other), {}, 0);
  };
  if (!rewriter.fn.has(Op::v_bitop3_b32) || !is_logic(&inst)) return false;
  // Each bit of `opened` is an operand whose def is absorbed.
  for (unsigned opened = (1U << inst.use_count) - 1; opened != 0; --opened) {
    std::array<Operand, 3> inputs;
    unsigned count = 0;
    bool fits = true;
    const auto column_of = [&](const Operand& use) -> uint8_t {
      unsigned index = 0;
      while (index < count && !mir::same_source(inputs[index], use)) ++index;
      if (index == count && count < inputs.size()) inputs[count++] = use;
      fits &= index < count;
      return fits ? kColumns[index] : 0;
    };
    std::array<uint8_t, 3> outer{};
    for (unsigned i = 0; i < inst.use_count && fits; ++i) {
      const Inst* def = rewriter.sole_def(inst.use(i));
      if ((opened >> i & 1) == 0) {
        outer[i] = column_of(inst.use(i));
      } else if (fits = is_logic(def); fits) {
        std::array<uint8_t, 3> inner{};
        for (unsigned j = 0; j < def->use_count; ++j) inner[j] = column_of(def->use(j));
        outer[i] = apply_logic(def->op, inner, def->modifiers.offset).value_or(0);
      }
    }
    if (!fits) continue;
    std::fill(inputs.begin() + count, inputs.end(), inputs[0]);
    const uint8_t table = apply_logic(inst.op, outer, inst.modifiers.offset).value_or(0);
    if (rewriter.replace(inst, {.op = Op::v_bitop3_b32,
                                .uses = inputs,
                                .modifiers = {.offset = table},
                                .may_copy_constant = true}))
      return true;
  }
  return false;
}

}  // namespace lanewise::codegen
