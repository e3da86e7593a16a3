#include "codegen/allocate/assigner.h"

#include <algorithm>

#include "codegen/allocate/vcc.h"
#include "mir/machine.h"
#include "mir/walk.h"
#include "support/error.h"

namespace lanewise::codegen {

using isa::Reg;
using mir::Bank;
using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Value;

Assigner::Assigner(mir::Function& fn, const mir::Demand& demand, RegisterFile& file)
    : fn_(fn),
      live_(demand.live),
      file_(file),
      timeline_(fn),
      preferences_(fn, demand, timeline_, file),
      conflicts_(fn),
      assignments_(fn.values.size()) {
  boundaries_.in.resize(fn.blocks.size());
  boundaries_.out.resize(fn.blocks.size());
}

Boundaries Assigner::run() && {
  for (const BlockId block : fn_.blocks.ids()) assign_block(block);
  return std::move(boundaries_);
}

void Assigner::assign_block(BlockId block) {
  now_ = timeline_.start(block);
  is_planned_ = preferences_.covers(block);
  preferences_.enter(block);
  find_last_uses(block);
  inherit(block);
  assign_phis(block);
  boundaries_.in[block] = places_of(live_.in[block]);

  std::vector<Inst*>& insts = fn_[block].insts;
  std::vector<Inst*> assigned;
  assigned.reserve(insts.size() + insts.size() / 8);
  for (Inst* inst : insts) {
    ++now_;
    assign(*inst);
    if (Inst* copy = moves_.empty() && part_moves_.empty() ? nullptr : take_moves()) assigned.push_back(copy);
    assigned.push_back(inst);
    if (!fn_.frame.calls || (inst->pseudo != mir::Pseudo::call && inst->pseudo != mir::Pseudo::start))
      continue;
    move_received_values(*inst);
    if (Inst* copy = take_moves()) assigned.push_back(copy);
  }
  insts = std::move(assigned);

  boundaries_.out[block] = places_of(live_.out[block]);
}

std::vector<Place> Assigner::places_of(std::span<const Value> values) const {
  std::vector<Place> places(values.size());
  std::ranges::transform(values, places.begin(), [&](Value value) {
    return fn_.is_narrow(value) ? place_of(value) : Place{assignments_[value].reg};
  });
  return places;
}

void Assigner::find_last_uses(BlockId block) {
  const bool pairs = fn_.target.has(Feature::dual_issue) && fn_.target.wave_size == 32;
  uint32_t time = now_;
  for (const Inst* phi : fn_[block].phis) assignments_[phi->def().value()].last_use = time;
  for (const Inst* inst : mir::walk(fn_, fn_[block])) {
    ++time;
    mir::for_each_value(inst->all_operands(), [&](Value value) { assignments_[value].last_use = time; });
    if (conflicts_.is_active()) conflicts_.note(*inst);
    if (pairs && inst->is(isa::Op::v_cndmask_b32) && inst->use(2).is_values())
      assignments_[inst->use(2).value()].chooses = true;
  }
  for (const Value value : live_.out[block]) assignments_[value].last_use = kLivesOn;
}

void Assigner::inherit(BlockId block) {
  for (const Bank graph : {Bank::sgpr, Bank::vgpr}) {
    const mir::EdgeList& sources = mir::predecessors_for(fn_[block], graph);
    if (sources.empty() || (sources[0].index + 1 == block.index && !fn_.has_narrow_values)) continue;
    const Place* place = boundaries_.out[sources[0]].data();
    // What is in no register has `kOff`, which counts as a VGPR here.
    for (const Value value : live_.out[sources[0]]) {
      Assignment& assignment = assignments_[value];
      assignment.reg = place->reg.is_scalar() == (graph == Bank::sgpr) ? place->reg : assignment.reg;
      assignment.byte = place->byte;
      ++place;
    }
  }
  file_.clear();
  for (Host& host : hosts_) host.is_open = false;
  for (const Value value : live_.in[block]) {
    if (fn_.is_narrow(value)) {
      lodge(value, arrival_of(value));
    } else if (RegisterFile::holds(fn_.bank(value))) {
      file_.occupy(assignments_[value].reg, value);
    }
  }
  if (timeline_.latch_of(block)) move_to_plan(block);
}

/// A move within a loop has to be undone on the back edge, so those that are foreseen happen on the way in.
void Assigner::move_to_plan(BlockId header) {
  // Where the plan covers the loop, all that is off it makes way first.
  std::vector<Value> lifted;
  for (const Value value : live_.in[header]) {
    if (!is_planned_ || !mir::lives_on_lane_graph(fn_.bank(value)) || fn_.is_narrow(value) ||
        !is_off_plan(value))
      continue;
    file_.release(assignments_[value].reg);
    lifted.push_back(value);
  }
  const auto is_placed = [&](Value value) { return file_.occupant(assignments_[value].reg) == value; };
  for (const Value value : live_.in[header]) {
    Reg wanted = preferences_.destination(value);
    if (wanted.is_off()) wanted = preferences_.home(value);
    if (!file_.free().has(wanted) || fn_.is_narrow(value)) continue;
    if (is_placed(value)) file_.release(assignments_[value].reg);
    put(value, wanted);
  }
  for (const Value value : lifted) {
    if (!is_placed(value)) put(value, preferences_.eviction_target(value, now_, {}));
  }
}

void Assigner::assign_phis(BlockId block) {
  const std::vector<Inst*>& phis = fn_[block].phis;
  const auto is_waiting = [&](const Inst* phi) {
    return phi->def().reg.is_off() && !fn_.is_narrow(phi->def());
  };
  const auto define_if_free = [&](Inst* phi, Reg reg) {
    if (is_waiting(phi) && file_.free().has(reg)) define(phi->def(), reg);
  };
  for (Inst* phi : phis) define_if_free(phi, preferences_.home(phi->def().value()));
  // Failing the plan, they stay where the first edge brings them.
  for (Inst* phi : phis) {
    if (phi->use(0).is_values()) define_if_free(phi, assignments_[phi->use(0).value()].reg);
  }
  if (fn_.has_narrow_values) assign_narrow_phis(block);
  for (Inst* phi : phis) {
    if (is_waiting(phi)) define_if_free(phi, preferences_.choose(phi->def(), now_));
    LW_ASSERT(!is_waiting(phi));
  }
  for (const Inst* phi : phis) {
    if (fn_.has_narrow_values) finish_parts(phi->defs());
    release_dying(phi->defs());
  }
}

void Assigner::define(Operand& def, Reg first) {
  def.reg = first;
  for (const Value value : def.values()) {
    put(value, first);
    first = first + 1;
  }
}

void Assigner::release_dying(std::span<const Operand> operands) {
  mir::for_each_value(operands, [&](Value value) {
    const Assignment& place = assignments_[value];
    if (place.last_use <= now_ && !place.reg.is_off() && file_.occupant(place.reg) == value)
      file_.release(place.reg);
  });
}

Reg Assigner::choose_def(const Inst& inst, const Operand& def) {
  if (def.fixed) return file_.free().has_all(def.reg, def.dwords) ? def.reg : isa::kOff;
  if (&def == inst.operands && tied_ != nullptr) return assignments_[tied_->value()].reg;
  const bool is_mask = &def == lane_mask_def(inst) || (def.dwords == 1 && assignments_[def.value()].chooses);
  if (is_mask && assignments_[def.value()].last_use <= now_ + kLongestStayInVcc &&
      file_.free().has_all(isa::kVcc, def.dwords)) {
    return isa::kVcc;
  }
  if (const Reg planned = preferences_.home(def.value()); is_worth_clearing(inst, def, planned))
    return make_room(inst, def, planned);
  const Value conflict = conflicts_.of(def.value());
  return preferences_.choose(def, now_, conflict ? assignments_[conflict].reg : isa::kOff);
}

bool Assigner::assign_def(Inst& inst, Operand& def) {
  if (!takes_registers(def)) return !fn_.is_narrow(def) || assign_part(def);
  Reg chosen = choose_def(inst, def);
  if (chosen.is_off()) chosen = make_room(inst, def, def.fixed ? def.reg : isa::kOff);
  if (chosen.is_off()) return false;
  define(def, chosen);
  return true;
}

bool Assigner::try_assign(Inst& inst) {
  const auto is_misplaced = [&](const Operand& use) {
    return (use.dwords > 1 || use.fixed || &use == tied_) && use.is_values() && !in_place(inst, use);
  };
  if (std::ranges::any_of(inst.uses(), is_misplaced) && !gather_uses(inst)) return false;
  if (inst.def_count == 1 && !inst.def().early_clobber) {
    release_dying(inst.uses());
    return assign_def(inst, inst.def());
  }
  // Defs that have no choice go before those that might take their registers.
  const auto assign_defs = [&](bool early_clobber) {
    for (const bool has_choice : {false, true}) {
      for (Operand& def : inst.defs()) {
        const bool is_bound = def.fixed || (&def == inst.operands && tied_ != nullptr);
        if (def.early_clobber == early_clobber && is_bound != has_choice && !assign_def(inst, def))
          return false;
      }
    }
    return true;
  };
  if (!assign_defs(true)) return false;
  release_dying(inst.uses());
  return assign_defs(false);
}

void Assigner::assign(Inst& inst) {
  tied_ = mir::tied_use(inst);
  if (tied_ != nullptr && !takes_registers(*tied_)) tied_ = nullptr;
  saved_uses_.clear();
  if (is_exchange(inst) && dies(inst.use(0).value()))
    inst.use(0).reg = inst.def(1).reg = assignments_[inst.use(0).value()].reg;
  if (inst.pseudo == mir::Pseudo::call) {
    assign_call(inst);
  } else if (!try_assign(inst)) {
    compact(inst);
  }
  for (Operand& operand : inst.all_operands()) {
    if (!operand.is_values()) continue;
    if (const Bank bank = fn_.bank(operand.value()); RegisterFile::holds(bank)) {
      operand.reg = assignments_[operand.value()].reg;
    } else if (bank == Bank::scc) {
      operand.reg = isa::kScc;
    }
  }
  if (fn_.has_narrow_values) finish_parts(inst.all_operands());
  release_dying(inst.defs());
}

Inst* Assigner::take_moves() {
  std::vector<Operand> defs;
  std::vector<Operand> uses;
  for (const Move& move : moves_) {
    if (move.from == assignments_[move.value].reg && move.value == move.source) continue;
    if (assignments_[move.value].host != kNoHost) continue;  // Its guests move instead.
    defs.emplace_back(move.value).reg = assignments_[move.value].reg;
    uses.emplace_back(move.source).reg = move.from;
  }
  for (const auto& [value, from] : part_moves_) {
    assignments_[value].is_noted = false;
    if (from == place_of(value)) continue;
    place_of(value).give_to(defs.emplace_back(value));
    from.give_to(uses.emplace_back(value));
  }
  moves_.clear();
  part_moves_.clear();
  fn_.events[Event::moves] += defs.size();
  return defs.empty() ? nullptr : fn_.create(mir::Pseudo::parallel_copy, defs, uses);
}

}  // namespace lanewise::codegen
