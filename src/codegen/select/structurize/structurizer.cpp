#include "codegen/select/structurize/structurizer.h"

#include <algorithm>

#include "ir/analysis/crowds.h"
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

/// Moves the pieces that are the halves of a recent SGPR pair to VGPRs by one instruction. That matters where
/// lanes leave a loop, since the copies run in every iteration.
void copy_scalar_pairs(mir::Builder& builder, std::span<Operand> pieces) {
  constexpr size_t kMaxLookBack = 32;  // An arbitrary bound on the search for the pair's def.
  const mir::Function& fn = builder.function();
  if (!fn.has(Op::v_mov_b64)) return;
  for (size_t i = 0; i + 1 < pieces.size(); ++i) {
    if (!pieces[i].is_values() || fn.bank(pieces[i].value()) != mir::Bank::sgpr) continue;
    const std::span insts(fn[builder.block()].insts);
    const auto defines_both = [&](const mir::Inst* inst) {
      return inst->def_count != 0 && inst->def().is_values() && inst->def().dwords == 2 &&
             mir::same_source(mir::piece_of(inst->def(), 0), pieces[i]) &&
             mir::same_source(mir::piece_of(inst->def(), 1), pieces[i + 1]);
    };
    if (std::ranges::none_of(insts.last(std::min(insts.size(), kMaxLookBack)), defines_both)) continue;
    const Operand copy = builder.op(Op::v_mov_b64, {builder.join(pieces.subspan(i, 2))});
    pieces[i] = mir::piece_of(copy, 0);
    pieces[i + 1] = mir::piece_of(copy, 1);
  }
}

}  // namespace

Structurizer::Structurizer(const ir::Function& source, const WavePlan& plan, ValueMap& values,
                           mir::Builder& builder)
    : source_(source),
      plan_(plan),
      values_(values),
      builder_(builder),
      fn_(builder.function()),
      mask_dwords_(fn_.target.lane_mask_dwords()),
      destinations_(source, builder),
      blocks_(plan.order.end() + 1) {
  choose_lane_sources();
  create_blocks();
  blocks_[0].arrivals.emplace_back();
}

/// Scalar and b1 phis live in SGPRs, which all lanes share, so the waiting state carries their operands
/// to the block. A crowded block has no waiting state, so its b1 phis come in VGPRs, as 0 or 1.
bool Structurizer::lives_in_sgprs(ir::Value phi) const {
  return values_.is_scalar(phi) ||
         (source_[phi].type == ir::Type::b1 && !blocks_[plan_.order.position[source_[phi].block]].is_crowded);
}

void Structurizer::start() {
  if (std::ranges::any_of(blocks_, &BlockState::is_crowded)) destinations_.open();
}

void Structurizer::choose_lane_sources() {
  const ir::BlockOrder& order = plan_.order;
  for (const ir::BlockId block : order.blocks) {
    const uint32_t position = order.position[block];
    BlockState& here = blocks_[position];
    here.needs_lanes = !source_.kernel || source_[source_[block].insts.front()].op != ir::Op::ret;
    here.is_crowded = ir::is_crowded(plan_.uniformity, position) && here.needs_lanes;
    if (plan_.uniformity.gathers[position] && here.needs_lanes && !here.is_crowded && order.rejoins[block]) {
      here.lanes_from = order.rejoins[block];
      blocks_[order.position[here.lanes_from]].saves_exec = true;
    }
    here.scalar_count = mask_dwords_;
    for (const ir::Value phi : ir::phis(source_, block))
      here.scalar_count += lives_in_sgprs(phi) ? values_.dwords(phi) : 0;
    uint32_t operand = 0;
    for (const ir::BlockId from : source_[block].predecessors) {
      blocks_[order.position[from]].phi_operand[source_[from].successors[0] == block ? 0 : 1] = operand++;
    }
  }
}

void Structurizer::create_blocks() {
  const ir::Uniformity& uniformity = plan_.uniformity;
  fn_.blocks.reserve(2 * blocks_.size());
  for (position_ = 0; position_ < plan_.order.end(); ++position_) {
    const ir::BlockId block = plan_.order.blocks[position_];
    const ir::LoopId loop = plan_.forest.innermost[block];
    const auto add_block = [&] {
      return fn_.blocks.add({.loop_depth = loop ? plan_.forest.loops[loop].depth : 0});
    };
    BlockState& here = blocks_[position_];
    const bool may_be_empty = uniformity.gathers[position_] && here.needs_lanes && !here.lanes_from &&
                              uniformity.first_waiting[position_] != ir::Uniformity::kNobodyWaits;
    here.guard = add_block();
    here.body = may_be_empty || here.is_crowded ? add_block() : here.guard;
    // A guess at the size, only to spare reallocations.
    constexpr size_t kForControl = 6;
    fn_[here.body].insts.reserve(source_[block].insts.size() * 5 / 4 + kForControl);
    if (source_[block].successors.size() != 2 || uniformity.divergent[source_[block].terminator()]) continue;
    // The edge block of the nearer target comes last, where it may fall through.
    const unsigned further = target_of(0) < target_of(1) ? 1 : 0;
    for (const unsigned edge : {further, 1 - further}) {
      if (uniformity.gathers[target_of(edge)]) here.edge_blocks[edge] = add_block();
    }
  }
  if (uniformity.gathers[position_]) {
    blocks_[position_].guard = fn_.blocks.add({.insts = {fn_.create(Op::s_endpgm, {}, {})}});
  }
}

std::span<const Operand> Structurizer::no_lanes(uint32_t position) {
  BlockState& here = blocks_[position];
  if (here.no_lanes.empty()) {
    const std::span<Operand> scalars = arena_.allocate<Operand>(here.scalar_count);
    std::fill_n(scalars.begin(), mask_dwords_, Operand::constant(0));
    here.no_lanes = scalars;
  }
  return here.no_lanes;
}

std::span<const Operand> Structurizer::scalars_at(const WaitingState& state, uint32_t position) {
  const Waiting* entry = find_waiting(state, position);
  return entry != nullptr ? entry->scalars : no_lanes(position);
}

uint32_t Structurizer::target_of(unsigned edge) const {
  return plan_.order.position[source_[plan_.order.blocks[position_]].successors[edge]];
}

/// Where the wave goes when the running lanes go to `target`.
uint32_t Structurizer::next_stop(uint32_t target) const {
  return std::min(target, plan_.uniformity.first_waiting[position_]);
}

void Structurizer::enter(ir::BlockId block) {
  position_ = plan_.order.position[block];
  BlockState& here = blocks_[position_];
  LW_ASSERT(!here.arrivals.empty());
  builder_.move_to(here.guard);
  waiting_ = join_states(fn_, here.guard, here.arrivals, arena_,
                         [&](uint32_t position) { return no_lanes(position); });
  here.arrivals = {};
  if (const ir::LoopId loop = plan_.forest.innermost[block];
      loop && plan_.forest.loops[loop].header == block) {
    open_loop(loop);
  }

  const std::span<const Operand> scalars = scalars_at(waiting_, position_);
  if (find_waiting(waiting_, position_) != nullptr) waiting_.erase(waiting_.begin());
  size_t scalar = mask_dwords_;
  for (const ir::Value phi : ir::phis(source_, block)) {
    if (!lives_in_sgprs(phi)) continue;
    const std::span<Operand> pieces = values_.define(phi);
    std::ranges::copy(scalars.subspan(scalar, pieces.size()), pieces.begin());
    scalar += pieces.size();
  }

  if (here.is_crowded) return gather_crowd();
  if (plan_.uniformity.gathers[position_] && here.needs_lanes) restore_exec(scalars);
  if (here.guard != here.body) {
    branch(Op::s_cbranch_execz, {}, plan_.uniformity.first_waiting[position_], waiting_);
    branch_to_block(Op::s_branch, {}, here.body);
    builder_.move_to(here.body);
  }
}

void Structurizer::gather_crowd() {
  const ir::BlockId block = plan_.order.blocks[position_];
  destinations_.gather(position_);
  if (const uint32_t next = plan_.uniformity.first_waiting[position_]; next != ir::Uniformity::kNobodyWaits)
    branch(Op::s_cbranch_execz, {}, next, waiting_);
  branch_to_block(Op::s_branch, {}, blocks_[position_].body);
  builder_.move_to(blocks_[position_].body);
  // Or the next iteration would take these lanes to have come again.
  if (plan_.forest.innermost[block]) destinations_.set(fn_.exec(), 0);
  for (const ir::Value phi : ir::phis(source_, block)) {
    if (source_[phi].type == ir::Type::b1)
      values_.define(phi, builder_.op(Op::v_cmp_ne_u32, {Operand::constant(0), values_.pieces(phi)[0]}));
  }
}

void Structurizer::restore_exec(std::span<const Operand> scalars) {
  const BlockState& here = blocks_[position_];
  const Op move = builder_.for_masks(Op::s_mov_b32, Op::s_mov_b64);
  if (!here.lanes_from) {
    builder_.emit(move, {fn_.exec()}, {builder_.join(scalars.first(mask_dwords_))});
    return;
  }
  const Operand& saved = blocks_[plan_.order.position[here.lanes_from]].saved_exec;
  if (here.condition.operand.is_off()) {
    builder_.emit(move, {fn_.exec()}, {saved});
  } else {
    builder_.emit(and_op(builder_, here.condition), {fn_.exec()}, {saved, here.condition.operand});
  }
}

/// Gives a phi to each scalar of the waiting state that the loop may change: the header's own, and those of
/// its waiting exits.
void Structurizer::open_loop(ir::LoopId loop) {
  std::vector<CarriedScalar>& carried = open_loops_.emplace_back();
  const auto carry = [&](uint32_t position) {
    const BlockState& here = blocks_[position];
    if (here.is_crowded) return;
    const bool has_mask = position != position_ && here.needs_lanes && !here.lanes_from;
    const std::span<Operand> scalars = arena_.copy(scalars_at(waiting_, position));
    // Lanes are merged into a divergent b1, which must not read a register that nothing has written.
    size_t next = mask_dwords_;
    for (const ir::Value phi : ir::phis(source_, plan_.order.blocks[position])) {
      if (!lives_in_sgprs(phi)) continue;
      if (plan_.uniformity.divergent[phi] && scalars[next].is_off())
        std::ranges::fill(scalars.subspan(next, values_.dwords(phi)), Operand::constant(0));
      next += values_.dwords(phi);
    }
    for (uint32_t scalar = has_mask ? 0 : mask_dwords_; scalar < scalars.size(); ++scalar) {
      const std::array uses{scalars[scalar], Operand()};
      scalars[scalar] = fn_.new_values(mir::Bank::sgpr);
      carried.push_back({fn_.create(mir::Pseudo::phi, scalars.subspan(scalar, 1), uses), position, scalar});
      fn_[builder_.block()].phis.push_back(carried.back().phi);
    }
    set_waiting(waiting_, {position, scalars});
  };
  carry(position_);
  std::ranges::for_each(plan_.uniformity.waiting_exits[loop], carry);
}

void Structurizer::close_loop(const WaitingState& state) {
  for (const auto& [phi, position, scalar] : open_loops_.back())
    phi->use(1) = scalars_at(state, position)[scalar];
  open_loops_.pop_back();
}

void Structurizer::save_exec() {
  BlockState& here = blocks_[position_];
  if (here.saves_exec)
    here.saved_exec = builder_.op(builder_.for_masks(Op::s_mov_b32, Op::s_mov_b64), {fn_.exec()});
}

/// The operand of a phi on an edge. An undefined operand usually stays undefined, and its register holds
/// anything. But a uniform phi that lives in a lane mask or a VGPR must be the same in all lanes, or a
/// `freeze` of it would not be, so it gets 0.
std::span<const Operand> Structurizer::incoming(ir::Value phi, unsigned edge) {
  const std::span<const Operand> pieces =
      values_.pieces(source_[phi].operand(blocks_[position_].phi_operand[edge]));
  const bool lanes_agree = values_.is_scalar(phi) && source_[phi].type != ir::Type::b1;
  if (lanes_agree || plan_.uniformity.divergent[phi] || std::ranges::none_of(pieces, &Operand::is_off))
    return pieces;
  const std::span<Operand> defined = arena_.copy(pieces);
  std::ranges::replace_if(defined, &Operand::is_off, Operand::constant(0));
  return defined;
}

Operand Structurizer::as_vector(std::span<const Operand> truth) {
  if (truth[0].is_off()) return {};
  const Operand mask = builder_.in_bank(mir::Bank::sgpr, builder_.join(truth));
  return builder_.op(Op::v_cndmask_b32, {Operand::constant(0), Operand::constant(1), mask});
}

/// Adds the lane's edge. A phi's operands are in its own bank; with `materialize` none is constant either.
void Structurizer::pass_vector_phis(unsigned edge, bool materialize) {
  const ir::BlockId target = plan_.order.blocks[target_of(edge)];
  const mir::BlockId body = blocks_[target_of(edge)].body;
  const size_t operand = fn_[body].lane_predecessors.size();
  fn_.add_lane_edge(builder_.block(), body);
  std::vector<Operand> pieces;
  for (const ir::Value phi : ir::phis(source_, target)) {
    if (lives_in_sgprs(phi)) continue;
    const bool is_truth = source_[phi].type == ir::Type::b1;
    if (operand == 0) {
      const std::vector<Operand> uses(source_[phi].operand_count);
      for (Operand& piece : values_.define(phi).first(is_truth ? 1 : values_.dwords(phi))) {
        piece = fn_.new_values(mir::Bank::vgpr);
        fn_[body].phis.push_back(fn_.create(mir::Pseudo::phi, {&piece, 1}, uses));
      }
    }
    if (is_truth) {
      pieces.push_back(as_vector(incoming(phi, edge)));
    } else {
      std::ranges::copy(incoming(phi, edge), std::back_inserter(pieces));
    }
  }
  const ir::LoopId loop = plan_.forest.innermost[plan_.order.blocks[position_]];
  if (loop && loop != plan_.forest.innermost[target]) copy_scalar_pairs(builder_, pieces);
  for (size_t i = 0; i < pieces.size(); ++i) {
    const Operand& piece = pieces[i];
    const bool stays = piece.is_off() || (piece.is_constant() && !materialize);
    fn_[body].phis[i]->use(operand) = stays ? piece : builder_.join_in(mir::Bank::vgpr, {&piece, 1});
  }
}

/// The active lanes that meet `lanes`, or all if it is off.
Operand Structurizer::mask_of(const Condition& lanes) {
  return lanes.operand.is_off() ? fn_.exec()
                                : builder_.op(and_op(builder_, lanes), {fn_.exec(), lanes.operand});
}

/// Records that those lanes take an edge, if it leads to a crowded block.
void Structurizer::pass_destination(unsigned edge, const Condition& lanes) {
  if (blocks_[target_of(edge)].is_crowded) destinations_.set(mask_of(lanes), target_of(edge));
}

/// Records the same in `state`, if it leads to another block.
void Structurizer::pass_scalars(WaitingState& state, unsigned edge, const Condition& lanes) {
  const uint32_t target = target_of(edge);
  const BlockState& here = blocks_[target];
  if (here.is_crowded) return;
  const std::span<Operand> scalars = arena_.copy(scalars_at(state, target));
  if (plan_.uniformity.gathers[target] && here.needs_lanes && !here.lanes_from) {
    const Operand arriving = mask_of(lanes);
    spread(builder_.mask_or(builder_.join(scalars.first(mask_dwords_)), arriving),
           scalars.first(mask_dwords_));
  }

  size_t scalar = mask_dwords_;
  for (const ir::Value phi : ir::phis(source_, plan_.order.blocks[target])) {
    if (!lives_in_sgprs(phi)) continue;
    const std::span<const Operand> pieces = incoming(phi, edge);
    const std::span<Operand> held = scalars.subspan(scalar, pieces.size());
    scalar += pieces.size();
    if (std::ranges::all_of(pieces, &Operand::is_off)) continue;
    // Active lanes that take the other edge may be written too: they will pass here again before they read.
    if (plan_.uniformity.divergent[phi] && !held[0].is_off()) {
      const Operand others = builder_.join(held);
      spread(builder_.mask_select(fn_.exec(), builder_.join(pieces), others), held);
    } else {
      std::ranges::copy(pieces, held.begin());
    }
  }
  set_waiting(state, {target, scalars});
}

void Structurizer::branch_to_block(Op op, std::span<const Operand> uses, mir::BlockId target) {
  builder_.append(fn_.create(op, {}, uses)).target = target;
  fn_.add_wave_edge(builder_.block(), target);
}

void Structurizer::branch(Op op, std::span<const Operand> uses, uint32_t position,
                          const WaitingState& state) {
  branch_to_block(op, uses, blocks_[position].guard);
  if (position <= position_) {
    close_loop(state);
  } else {
    blocks_[position].arrivals.push_back(state);
  }
}

void Structurizer::leave_by_return() {
  const uint32_t waiting = plan_.uniformity.first_waiting[position_];
  if (waiting == ir::Uniformity::kNobodyWaits) {
    builder_.emit(Op::s_endpgm, {}, {});
  } else {
    branch(Op::s_branch, {}, waiting, waiting_);
  }
}

void Structurizer::leave_by_jump() {
  pass_vector_phis(0, false);
  pass_destination(0, {});
  save_exec();
  pass_scalars(waiting_, 0, {});
  branch(Op::s_branch, {}, next_stop(target_of(0)), waiting_);
}

void Structurizer::leave_by_uniform_branch(const Condition& scc) {
  const BlockState& here = blocks_[position_];
  for (const unsigned edge : {0, 1}) {
    if (here.edge_blocks[edge]) {
      fn_.add_lane_edge(here.body, here.edge_blocks[edge]);
    } else {
      pass_vector_phis(edge, false);
    }
  }
  save_exec();
  for (const unsigned edge : {0, 1}) {
    const Op op = edge == 1 ? Op::s_branch : scc.negated ? Op::s_cbranch_scc0 : Op::s_cbranch_scc1;
    const std::span<const Operand> uses(&scc.operand, 1 - edge);
    WaitingState state = waiting_;
    builder_.move_to(here.body);
    if (here.edge_blocks[edge]) {
      branch_to_block(op, uses, here.edge_blocks[edge]);
      builder_.move_to(here.edge_blocks[edge]);
      pass_vector_phis(edge, false);
      pass_destination(edge, {});
      pass_scalars(state, edge, {});
      branch(Op::s_branch, {}, next_stop(target_of(edge)), state);
    } else {
      pass_scalars(state, edge, {});  // No lane waits there, so this emits nothing.
      branch(op, uses, target_of(edge), state);
    }
  }
}

/// Marks where the copies go for lanes that will wait.
void Structurizer::mark_lane_edge(unsigned edge, const Condition& lanes) {
  const Operand temporary = builder_.new_lane_mask();
  Operand mask = lanes.operand;
  mask.neg = lanes.negated;
  builder_.append(fn_.create(mir::Pseudo::lane_edge, {&temporary, 1}, {&mask, 1})).target =
      blocks_[target_of(edge)].body;
}

void Structurizer::narrow_exec(const Condition& lanes) {
  BlockState& here = blocks_[position_];
  const Op op = lanes.negated ? builder_.for_masks(Op::s_and_not0_saveexec_b32, Op::s_and_not0_saveexec_b64)
                              : builder_.for_masks(Op::s_and_saveexec_b32, Op::s_and_saveexec_b64);
  if (here.saves_exec && fn_.has(op)) {
    here.saved_exec = builder_.op(op, {lanes.operand});
    return;
  }
  save_exec();
  builder_.emit(and_op(builder_, lanes), {fn_.exec()}, {fn_.exec(), lanes.operand});
}

void Structurizer::leave_by_divergent_branch(const Condition& mask) {
  const Condition condition{builder_.in_bank(mir::Bank::sgpr, mask.operand), mask.negated};
  const unsigned near = target_of(0) < target_of(1) ? 0 : 1;
  const unsigned far = 1 - near;
  const bool near_waits = plan_.uniformity.gathers[target_of(near)];
  pass_vector_phis(far, true);
  pass_vector_phis(near, near_waits);
  for (const unsigned edge : {far, near}) pass_destination(edge, for_edge(condition, edge));
  mark_lane_edge(far, for_edge(condition, far));
  if (near_waits) mark_lane_edge(near, for_edge(condition, near));

  // The else side of a plain if takes its lanes from the saved exec, and needs no mask of its own.
  const ir::BlockId block = plan_.order.blocks[position_];
  const ir::BlockId other = plan_.order.blocks[target_of(far)];
  if (blocks_[position_].saves_exec && !blocks_[target_of(far)].is_crowded &&
      source_[other].predecessors.size() == 1 &&
      plan_.forest.innermost[other] == plan_.forest.innermost[block]) {
    blocks_[target_of(far)].lanes_from = block;
    blocks_[target_of(far)].condition = for_edge(condition, far);
  }
  pass_scalars(waiting_, far, for_edge(condition, far));

  WaitingState going_on = waiting_;
  pass_scalars(going_on, near, for_edge(condition, near));
  if (near_waits) {
    save_exec();
    branch(Op::s_branch, {}, next_stop(target_of(near)), going_on);
    return;
  }
  narrow_exec(for_edge(condition, near));
  branch(Op::s_cbranch_execnz, {}, target_of(near), going_on);
  branch(Op::s_branch, {}, next_stop(target_of(far)), waiting_);
}

}  // namespace lanewise::codegen
