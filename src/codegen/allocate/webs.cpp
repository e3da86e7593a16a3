#include "codegen/allocate/webs.h"

#include <algorithm>

#include "mir/machine.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::Bank;
using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Value;

/// One bit gives the bank of all of a memory instruction's data, so it is free only where that goes one way.
bool has_free_data(const Inst& inst, const isa::InstInfo& row) {
  if (inst.def_count == 0 || inst.def().is_off()) return true;
  const auto is_data = [](const isa::OperandInfo& use) { return use.accepts.has(isa::Accept::agpr); };
  return mir::tied_use(inst) == nullptr &&
         std::ranges::none_of(std::span(row.uses).first(row.use_count), is_data);
}

bool flows_into_result(const Inst& inst, const Operand& use) {
  return inst.pseudo == mir::Pseudo::phi || &use == sum_of(inst);
}

class WebFinder {
 public:
  explicit WebFinder(const mir::Function& fn) : fn_(fn), states_(fn.values.size()) {}

  std::vector<Web> run() && {
    for_each_inst([&](const Inst& inst, BlockId /*block*/) {
      mir::for_each_value(inst.defs(), [&](Value value) {
        states_[value].parent = value;
        states_[value].def = &inst;
        states_[value].defined_at = ++now_;
      });
      for (const Operand& use : inst.uses()) {
        for (const Value value : use.values()) {
          states_[value].starts += flows_into_result(inst, use) ? 1 : 0;
          states_[value].has_other_uses |= !flows_into_result(inst, use);
        }
      }
    });
    for_each_inst([&](const Inst& inst, BlockId /*block*/) { link(inst); });
    for (const Value value : states_.ids()) {
      if (states_[value].def == nullptr || !mir::lives_on_lane_graph(fn_.bank(value))) continue;
      uint32_t& web = states_[root(value)].web;
      if (web == kNone) {
        web = webs_.size();
        webs_.emplace_back();
      }
      const Inst& def = *states_[value].def;
      webs_[web].is_constant = webs_[web].values.empty() && def.is(Op::v_mov_b32) && def.use(0).is_constant();
      webs_[web].values.push_back(value);
    }
    for_each_inst([&](const Inst& inst, BlockId block) {
      ++now_;
      if (inst.pseudo != mir::Pseudo::phi) return weigh(inst, block);
      if (is_vector(fn_, inst.def())) web_of(inst.def().value()).has_phi = true;
    });
    return std::move(webs_);
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct State {
    Value parent;  ///< In a union-find.
    const Inst* def = nullptr;
    uint32_t defined_at = 0;
    bool has_other_uses = false;
    uint32_t starts = 0;   ///< How many phis and sums it flows into.
    uint32_t web = kNone;  ///< Of a root.
    BlockId read_in;       ///< Where it was last in a VGPR, and when.
    uint32_t read_at = 0;
  };

  template <typename Visit>
  void for_each_inst(Visit visit) const {
    for (const BlockId block : fn_.blocks.ids()) {
      for (const Inst* phi : fn_[block].phis) visit(*phi, block);
      for (const Inst* inst : fn_[block].insts) visit(*inst, block);
    }
  }

  Value root(Value value) {
    while (states_[value].parent != value)
      value = states_[value].parent = states_[states_[value].parent].parent;
    return value;
  }
  void join(Value left, Value right) { states_[root(left)].parent = root(right); }
  Web& web_of(Value value) { return webs_[states_[root(value)].web]; }

  /// One register that starts many sums, or has other uses too, has to be copied anyway and must not make one
  /// web of them all. What comes round a loop is no such start.
  void join_unless_shared(Value source, Value result) {
    constexpr uint32_t kMostStarts = 3;  // Enough for a loop's phi and those of its exits.
    const State& state = states_[source];
    const bool is_shared = (state.starts > kMostStarts || state.has_other_uses) &&
                           state.def->def().dwords == 1 && state.def->pseudo != mir::Pseudo::phi &&
                           state.defined_at < states_[result].defined_at;
    if (!is_shared) join(source, result);
  }

  std::vector<Value> stored_by(const Inst& inst) const {
    std::vector<Value> data;
    for (const Operand& use : inst.uses()) {
      if (is_vector(fn_, use) && reach_of(fn_, inst, use) == Reach::either)
        data.insert(data.end(), use.values().begin(), use.values().end());
    }
    return data;
  }

  void link(const Inst& inst) {
    const bool is_memory = mir::is_vector_memory(inst.info().unit);
    for (const Operand& operand : inst.all_operands()) {
      if (!is_vector(fn_, operand)) continue;
      const bool is_use = &operand >= inst.operands + inst.def_count;
      if (is_use && flows_into_result(inst, operand)) {
        for (const Value value : operand.values()) join_unless_shared(value, inst.def().value());
      } else if (!(is_use && is_memory) && reach_of(fn_, inst, operand) != Reach::vgprs) {
        for (const Value value : operand.values()) join(value, operand.value());
      }
    }
    if (!is_memory) return;
    const std::vector<Value> data = stored_by(inst);
    if (std::ranges::all_of(data, [&](Value value) { return states_[value].def->has(isa::Trait::loads); })) {
      for (const Value value : data) join(value, data[0]);
    }
  }

  void weigh(const Inst& inst, BlockId block) {
    const uint64_t frequency = frequency_at(fn_[block].loop_depth);
    const std::vector<Value> data =
        mir::is_vector_memory(inst.info().unit) ? stored_by(inst) : std::vector<Value>();
    const bool mixes_webs =
        std::ranges::any_of(data, [&](Value value) { return root(value) != root(data[0]); });
    for (const Operand& operand : inst.all_operands()) {
      if (!is_vector(fn_, operand)) continue;
      const Reach reach = reach_of(fn_, inst, operand);
      for (const Value value : operand.values()) {
        Web& web = web_of(value);
        State& state = states_[value];
        if (reach == Reach::agprs) {
          web.cost_in_vgprs += frequency;
          web.needs_agprs |= &operand == inst.operands && sum_of(inst) != nullptr &&
                             fn_.target.has(Feature::matrix_sums_need_agprs);
        } else if (reach == Reach::vgprs || mixes_webs) {
          if (state.read_in != block || state.read_at + kSharedReadDistance < now_)
            web.cost_in_agprs += frequency;
          state.read_in = block;
          state.read_at = now_;
        }
      }
    }
  }

  const mir::Function& fn_;
  IdVector<Value, State> states_;
  std::vector<Web> webs_;
  uint32_t now_ = 0;
};

}  // namespace

const Operand* sum_of(const Inst& inst) {
  if (inst.info().unit != isa::Unit::matrix) return nullptr;
  const Operand* tied = mir::tied_use(inst);
  return tied != nullptr ? tied : &inst.use(2);
}

bool is_plain_move(const mir::Function& fn, const Inst& inst) {
  const bool is_move = inst.is(Op::v_mov_b32) || inst.is(Op::v_accvgpr_write_b32) ||
                       inst.is(Op::v_accvgpr_read_b32) || inst.is(Op::v_accvgpr_mov_b32);
  return is_move && !inst.verbatim && inst.form == isa::Form::native && inst.modifiers == isa::Modifiers() &&
         inst.use_count == 1 && !inst.use(0).has_modifiers() && is_vector(fn, inst.def()) &&
         !inst.def().fixed && (is_vector(fn, inst.use(0)) || mir::is_inline(inst.use(0), fn.target));
}

Reach reach_of(const mir::Function& fn, const Inst& inst, const Operand& operand) {
  if (&operand == sum_of(inst)) return reach_of(fn, inst, inst.def());
  if (inst.pseudo == mir::Pseudo::assembly && operand.abs) return Reach::agprs;
  if (inst.is_pseudo() || operand.fixed || inst.waterfall != 0) return Reach::vgprs;
  const isa::InstInfo& row = fn.info(inst.op);
  const bool is_def = &operand < inst.operands + inst.def_count;
  const size_t index = &operand - inst.operands - (is_def ? 0 : inst.def_count);
  if (is_plain_move(fn, inst)) return Reach::either;
  const bool writes_agprs =
      inst.def_count != 0 && is_vector(fn, inst.def()) && fn.bank(inst.def().value()) == Bank::agpr;
  const Reach written = writes_agprs ? Reach::agprs : Reach::vgprs;
  if (index >= (is_def ? row.def_count : row.use_count)) return written;
  const isa::Accepts accepts = (is_def ? row.defs[index] : row.uses[index]).accepts;
  if (!accepts.has(isa::Accept::agpr)) return Reach::vgprs;
  // Inline assembly gets the AGPRs that it asks for.
  if (!accepts.has(isa::Accept::vgpr) || (inst.verbatim && is_def && writes_agprs)) return Reach::agprs;
  return mir::is_vector_memory(row.unit) && !has_free_data(inst, row) ? written : Reach::either;
}

uint64_t frequency_at(uint32_t loop_depth) {
  constexpr unsigned kLog2Trips = 4;  // Arbitrary.
  constexpr unsigned kDeepest = 5;    // Keeps products of sums of frequencies within 64 bits.
  return uint64_t{1} << kLog2Trips * std::min(loop_depth, kDeepest);
}

std::vector<Web> find_webs(const mir::Function& fn) { return WebFinder(fn).run(); }

}  // namespace lanewise::codegen
