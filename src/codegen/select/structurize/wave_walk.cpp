#include "codegen/select/structurize/wave_walk.h"

#include <algorithm>

#include "ir/cfg.h"
#include "support/error.h"

namespace lanewise::codegen {

using isa::Op;
using mir::Operand;

namespace {

Condition for_edge(const Condition& condition, unsigned edge) {
  return {condition.operand, condition.negated != (edge == 1)};
}

Op and_op(const mir::Builder& builder, const Condition& lanes) {
  return lanes.negated ? builder.for_masks(Op::s_and_not1_b32, Op::s_and_not1_b64)
                       : builder.for_masks(Op::s_and_b32, Op::s_and_b64);
}

void spread(const Operand& whole, std::span<Operand> pieces) {
  for (size_t i = 0; i < pieces.size(); ++i) pieces[i] = mir::piece_of(whole, i);
}

}  // namespace

WaveWalk::WaveWalk(const ir::Function& source, const WavePlan& plan, ValueMap& values, mir::Builder& builder)
    : source_(source),
      plan_(plan),
      values_(values),
      builder_(builder),
      fn_(builder.function()),
      mask_dwords_(fn_.target.lane_mask_dwords()),
      places_(plan.order.end() + 1) {
  choose_lane_sources();
  create_blocks();
  places_[0].arrivals.emplace_back();
}

/// Scalar and b1 phis live in SGPRs, so they become slots of the waiting state.
bool WaveWalk::is_slot(ir::Value phi) const {
  return values_.is_scalar(phi) || source_[phi].type == ir::Type::b1;
}

void WaveWalk::choose_lane_sources() {
  const ir::BlockOrder& order = plan_.order;
  for (const ir::BlockId block : order.blocks) {
    const uint32_t position = order.position[block];
    Place& place = places_[position];
    place.needs_lanes = !source_.kernel || source_[source_[block].insts.front()].op != ir::Op::ret;
    if (plan_.uniformity.gathers[position] && place.needs_lanes && order.rejoins[block]) {
      place.lanes_from = order.rejoins[block];
      places_[order.position[place.lanes_from]].saves_exec = true;
    }
    place.slot_count = mask_dwords_;
    for (const ir::Value phi : ir::phis(source_, block))
      place.slot_count += is_slot(phi) ? values_.dwords(phi) : 0;
    uint32_t operand = 0;
    for (const ir::BlockId from : source_[block].predecessors) {
      places_[order.position[from]].phi_operand[source_[from].successors[0] == block ? 0 : 1] = operand++;
    }
  }
}

void WaveWalk::create_blocks() {
  const ir::Uniformity& uniformity = plan_.uniformity;
  fn_.blocks.reserve(2 * places_.size());
  for (position_ = 0; position_ < plan_.order.end(); ++position_) {
    const ir::BlockId block = plan_.order.blocks[position_];
    const ir::LoopId loop = plan_.forest.innermost[block];
    const auto add_block = [&] {
      return fn_.blocks.add({.loop_depth = loop ? plan_.forest.loops[loop].depth : 0});
    };
    Place& place = places_[position_];
    const bool may_be_empty = uniformity.gathers[position_] && place.needs_lanes && !place.lanes_from &&
                              uniformity.first_waiting[position_] != ir::Uniformity::kNobodyWaits;
    place.gate = add_block();
    place.body = may_be_empty ? add_block() : place.gate;
    constexpr size_t kForControl = 6;
    fn_[place.body].insts.reserve(source_[block].insts.size() * 5 / 4 + kForControl);
    if (source_[block].successors.size() != 2 || uniformity.divergent[source_[block].terminator()]) continue;
    // The detour to the nearer target comes last, where it may fall through.
    const unsigned further = target_of(0) < target_of(1) ? 1 : 0;
    for (const unsigned edge : {further, 1 - further}) {
      if (uniformity.gathers[target_of(edge)]) place.detours[edge] = add_block();
    }
  }
  if (uniformity.gathers[position_]) {
    places_[position_].gate = fn_.blocks.add({.insts = {fn_.create(Op::s_endpgm, {}, {})}});
  }
}

std::span<const Operand> WaveWalk::nobody(uint32_t position) {
  Place& place = places_[position];
  if (place.nobody.empty()) {
    const std::span<Operand> slots = arena_.allocate<Operand>(place.slot_count);
    std::fill_n(slots.begin(), mask_dwords_, Operand::constant(0));
    place.nobody = slots;
  }
  return place.nobody;
}

std::span<const Operand> WaveWalk::slots_at(const WaitingState& state, uint32_t position) {
  const Waiting* entry = find_waiting(state, position);
  return entry != nullptr ? entry->slots : nobody(position);
}

uint32_t WaveWalk::target_of(unsigned edge) const {
  return plan_.order.position[source_[plan_.order.blocks[position_]].successors[edge]];
}

/// Where the wave goes when the running lanes go to `target`.
uint32_t WaveWalk::next_stop(uint32_t target) const {
  return std::min(target, plan_.uniformity.first_waiting[position_]);
}

void WaveWalk::enter(ir::BlockId block) {
  position_ = plan_.order.position[block];
  Place& place = places_[position_];
  LW_ASSERT(!place.arrivals.empty());
  builder_.move_to(place.gate);
  state_ = join_states(fn_, place.gate, place.arrivals, arena_,
                       [&](uint32_t position) { return nobody(position); });
  place.arrivals = {};
  if (const ir::LoopId loop = plan_.forest.innermost[block];
      loop && plan_.forest.loops[loop].header == block) {
    open_loop(loop);
  }

  const std::span<const Operand> slots = slots_at(state_, position_);
  if (find_waiting(state_, position_) != nullptr) state_.erase(state_.begin());
  size_t slot = mask_dwords_;
  for (const ir::Value phi : ir::phis(source_, block)) {
    if (!is_slot(phi)) continue;
    const std::span<Operand> pieces = values_.define(phi);
    std::ranges::copy(slots.subspan(slot, pieces.size()), pieces.begin());
    slot += pieces.size();
  }

  if (plan_.uniformity.gathers[position_] && place.needs_lanes) restore_exec(slots);
  if (place.gate != place.body) {
    branch(Op::s_cbranch_execz, {}, plan_.uniformity.first_waiting[position_], state_);
    branch_to_block(Op::s_branch, {}, place.body);
    builder_.move_to(place.body);
  }
}

void WaveWalk::restore_exec(std::span<const Operand> slots) {
  const Place& place = places_[position_];
  const Op move = builder_.for_masks(Op::s_mov_b32, Op::s_mov_b64);
  if (!place.lanes_from) {
    builder_.emit(move, {fn_.exec()}, {builder_.join(slots.first(mask_dwords_))});
    return;
  }
  const Operand& saved = places_[plan_.order.position[place.lanes_from]].saved_exec;
  if (place.condition.operand.is_off()) {
    builder_.emit(move, {fn_.exec()}, {saved});
  } else {
    builder_.emit(and_op(builder_, place.condition), {fn_.exec()}, {saved, place.condition.operand});
  }
}

/// Gives a phi to each slot that the loop may change: the header's own, and those of its waiting exits.
void WaveWalk::open_loop(ir::LoopId loop) {
  std::vector<CarriedSlot>& carried = open_loops_.emplace_back();
  const auto carry = [&](uint32_t position) {
    const Place& place = places_[position];
    const bool has_mask = position != position_ && place.needs_lanes && !place.lanes_from;
    const std::span<Operand> slots = arena_.copy(slots_at(state_, position));
    // Lanes are merged into a divergent b1, which must not read a register that nothing has written.
    size_t next = mask_dwords_;
    for (const ir::Value phi : ir::phis(source_, plan_.order.blocks[position])) {
      if (!is_slot(phi)) continue;
      if (plan_.uniformity.divergent[phi] && slots[next].is_off())
        std::ranges::fill(slots.subspan(next, values_.dwords(phi)), Operand::constant(0));
      next += values_.dwords(phi);
    }
    for (uint32_t slot = has_mask ? 0 : mask_dwords_; slot < slots.size(); ++slot) {
      const std::array uses{slots[slot], Operand()};
      slots[slot] = fn_.new_values(mir::Bank::sgpr);
      carried.push_back({fn_.create(mir::Pseudo::phi, slots.subspan(slot, 1), uses), position, slot});
      fn_[builder_.block()].phis.push_back(carried.back().phi);
    }
    set_waiting(state_, {position, slots});
  };
  carry(position_);
  std::ranges::for_each(plan_.uniformity.waiting_exits[loop], carry);
}

void WaveWalk::close_loop(const WaitingState& state) {
  for (const auto& [phi, position, slot] : open_loops_.back()) phi->use(1) = slots_at(state, position)[slot];
  open_loops_.pop_back();
}

void WaveWalk::save_exec() {
  Place& place = places_[position_];
  if (place.saves_exec)
    place.saved_exec = builder_.op(builder_.for_masks(Op::s_mov_b32, Op::s_mov_b64), {fn_.exec()});
}

/// What a phi gets on an edge. Whatever a register held would not do for an undefined operand of a uniform
/// phi in a lane mask or a VGPR: the lanes could disagree, and `freeze` would show it.
std::span<const Operand> WaveWalk::incoming(ir::Value phi, unsigned edge) {
  const std::span<const Operand> pieces =
      values_.pieces(source_[phi].operand(places_[position_].phi_operand[edge]));
  const bool lanes_agree = values_.is_scalar(phi) && source_[phi].type != ir::Type::b1;
  if (lanes_agree || plan_.uniformity.divergent[phi] || std::ranges::none_of(pieces, &Operand::is_off))
    return pieces;
  const std::span<Operand> defined = arena_.copy(pieces);
  std::ranges::replace_if(defined, &Operand::is_off, Operand::constant(0));
  return defined;
}

/// Adds the lane's edge. A phi's operands are in its own bank; with `materialize` none is constant either.
void WaveWalk::pass_vector_phis(unsigned edge, bool materialize) {
  const ir::BlockId target = plan_.order.blocks[target_of(edge)];
  const mir::BlockId body = places_[target_of(edge)].body;
  const size_t operand = fn_[body].lane_predecessors.size();
  fn_.add_lane_edge(builder_.block(), body);
  size_t next = 0;
  for (const ir::Value phi : ir::phis(source_, target)) {
    if (is_slot(phi)) continue;
    if (operand == 0) {
      const std::vector<Operand> uses(source_[phi].operand_count);
      for (Operand& piece : values_.define(phi)) {
        piece = fn_.new_values(mir::Bank::vgpr);
        fn_[body].phis.push_back(fn_.create(mir::Pseudo::phi, {&piece, 1}, uses));
      }
    }
    for (const Operand& piece : incoming(phi, edge)) {
      const bool stays = piece.is_off() || (piece.is_constant() && !materialize);
      fn_[body].phis[next++]->use(operand) = stays ? piece : builder_.join_in(mir::Bank::vgpr, {&piece, 1});
    }
  }
}

/// Records in `state` that the active lanes take an edge: those that meet `lanes`, or all if it is off.
void WaveWalk::pass_slots(WaitingState& state, unsigned edge, const Condition& lanes) {
  const uint32_t target = target_of(edge);
  const Place& place = places_[target];
  const std::span<Operand> slots = arena_.copy(slots_at(state, target));
  if (plan_.uniformity.gathers[target] && place.needs_lanes && !place.lanes_from) {
    const Operand arriving = lanes.operand.is_off()
                                 ? fn_.exec()
                                 : builder_.op(and_op(builder_, lanes), {fn_.exec(), lanes.operand});
    spread(builder_.mask_or(builder_.join(slots.first(mask_dwords_)), arriving), slots.first(mask_dwords_));
  }

  size_t slot = mask_dwords_;
  for (const ir::Value phi : ir::phis(source_, plan_.order.blocks[target])) {
    if (!is_slot(phi)) continue;
    const std::span<const Operand> pieces = incoming(phi, edge);
    const std::span<Operand> held = slots.subspan(slot, pieces.size());
    slot += pieces.size();
    if (std::ranges::all_of(pieces, &Operand::is_off)) continue;
    // Active lanes that take the other edge may be written too: they will pass here again before they read.
    if (plan_.uniformity.divergent[phi] && !held[0].is_off()) {
      const Operand others = builder_.join(held);
      spread(builder_.mask_select(fn_.exec(), builder_.join(pieces), others), held);
    } else {
      std::ranges::copy(pieces, held.begin());
    }
  }
  set_waiting(state, {target, slots});
}

void WaveWalk::branch_to_block(Op op, std::span<const Operand> uses, mir::BlockId target) {
  builder_.append(fn_.create(op, {}, uses)).target = target;
  fn_.add_wave_edge(builder_.block(), target);
}

void WaveWalk::branch(Op op, std::span<const Operand> uses, uint32_t position, const WaitingState& state) {
  branch_to_block(op, uses, places_[position].gate);
  if (position <= position_) {
    close_loop(state);
  } else {
    places_[position].arrivals.push_back(state);
  }
}

void WaveWalk::leave_by_return() {
  const uint32_t waiting = plan_.uniformity.first_waiting[position_];
  if (waiting == ir::Uniformity::kNobodyWaits) {
    builder_.emit(Op::s_endpgm, {}, {});
  } else {
    branch(Op::s_branch, {}, waiting, state_);
  }
}

void WaveWalk::leave_by_jump() {
  pass_vector_phis(0, false);
  save_exec();
  pass_slots(state_, 0, {});
  branch(Op::s_branch, {}, next_stop(target_of(0)), state_);
}

void WaveWalk::leave_by_uniform_branch(const Condition& scc) {
  const Place& place = places_[position_];
  for (const unsigned edge : {0, 1}) {
    if (place.detours[edge]) {
      fn_.add_lane_edge(place.body, place.detours[edge]);
    } else {
      pass_vector_phis(edge, false);
    }
  }
  save_exec();
  for (const unsigned edge : {0, 1}) {
    const Op op = edge == 1 ? Op::s_branch : scc.negated ? Op::s_cbranch_scc0 : Op::s_cbranch_scc1;
    const std::span<const Operand> uses(&scc.operand, 1 - edge);
    WaitingState state = state_;
    builder_.move_to(place.body);
    if (place.detours[edge]) {
      branch_to_block(op, uses, place.detours[edge]);
      builder_.move_to(place.detours[edge]);
      pass_vector_phis(edge, false);
      pass_slots(state, edge, {});
      branch(Op::s_branch, {}, next_stop(target_of(edge)), state);
    } else {
      pass_slots(state, edge, {});  // Nobody waits there, so this emits nothing.
      branch(op, uses, target_of(edge), state);
    }
  }
}

/// Marks where the copies go for lanes that will wait.
void WaveWalk::park(unsigned edge, const Condition& lanes) {
  const Operand temporary = builder_.new_lane_mask();
  Operand mask = lanes.operand;
  mask.neg = lanes.negated;
  builder_.append(fn_.create(mir::Pseudo::lane_edge, {&temporary, 1}, {&mask, 1})).target =
      places_[target_of(edge)].body;
}

void WaveWalk::narrow_exec(const Condition& lanes) {
  Place& place = places_[position_];
  const Op op = lanes.negated ? builder_.for_masks(Op::s_and_not0_saveexec_b32, Op::s_and_not0_saveexec_b64)
                              : builder_.for_masks(Op::s_and_saveexec_b32, Op::s_and_saveexec_b64);
  if (place.saves_exec && fn_.has(op)) {
    place.saved_exec = builder_.op(op, {lanes.operand});
    return;
  }
  save_exec();
  builder_.emit(and_op(builder_, lanes), {fn_.exec()}, {fn_.exec(), lanes.operand});
}

void WaveWalk::leave_by_divergent_branch(const Condition& mask) {
  const Condition condition{builder_.in_bank(mir::Bank::sgpr, mask.operand), mask.negated};
  const unsigned near = target_of(0) < target_of(1) ? 0 : 1;
  const unsigned far = 1 - near;
  const bool near_waits = plan_.uniformity.gathers[target_of(near)];
  pass_vector_phis(far, true);
  pass_vector_phis(near, near_waits);
  park(far, for_edge(condition, far));
  if (near_waits) park(near, for_edge(condition, near));

  // The else side of a plain if takes its lanes from the saved exec, and needs no mask of its own.
  const ir::BlockId block = plan_.order.blocks[position_];
  const ir::BlockId other = plan_.order.blocks[target_of(far)];
  if (places_[position_].saves_exec && source_[other].predecessors.size() == 1 &&
      plan_.forest.innermost[other] == plan_.forest.innermost[block]) {
    places_[target_of(far)].lanes_from = block;
    places_[target_of(far)].condition = for_edge(condition, far);
  }
  pass_slots(state_, far, for_edge(condition, far));

  WaitingState going_on = state_;
  pass_slots(going_on, near, for_edge(condition, near));
  if (near_waits) {
    save_exec();
    branch(Op::s_branch, {}, next_stop(target_of(near)), going_on);
    return;
  }
  narrow_exec(for_edge(condition, near));
  branch(Op::s_cbranch_execnz, {}, target_of(near), going_on);
  branch(Op::s_branch, {}, next_stop(target_of(far)), state_);
}

}  // namespace lanewise::codegen
