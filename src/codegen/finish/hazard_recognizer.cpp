#include "codegen/finish/hazard_recognizer.h"

#include <algorithm>

#include "codegen/finish/inst_queries.h"
#include "target/model/system_codes.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Trait;
using isa::Unit;
using mir::Inst;
using mir::RegisterRange;

bool is_global_memory(Unit unit) { return unit == Unit::vmem || unit == Unit::flat; }

bool can_share_clause(const Inst& first, const Inst& second) {
  const Unit unit = second.info().unit;
  return first.info().unit == Unit::smem ? unit == Unit::smem : is_global_memory(unit);
}

bool reads_one_lane(const Inst& inst) {
  return inst.is(Op::v_readlane_b32) || inst.is(Op::v_readfirstlane_b32);
}

/// These write some bytes of a register and keep the rest. Right after one of them, another reads the old
/// value of the rest (docs/errata.md).
bool packs_byte_floats(const Inst& inst) {
  return inst.is(Op::v_cvt_pk_fp8_f32) || inst.is(Op::v_cvt_pk_bf8_f32) || inst.is(Op::v_cvt_sr_fp8_f32) ||
         inst.is(Op::v_cvt_sr_bf8_f32);
}

/// Whether the instruction reads M0 with no interlock. The LDS's bounds check and the VALU do have one.
bool reads_m0_early(const Inst& inst) {
  if (loads_into_lds(inst)) return true;
  const Unit unit = inst.info().unit;
  if (unit == Unit::lds) return inst.has(Trait::reads_lane_id) || inst.modifiers.gds;
  return inst.has(Trait::reads_m0) && !mir::is_vector_alu(unit);
}

bool names_same_hardware_register(const Inst& first, const Inst& second) {
  return second.info().immediate == isa::Immediate::hardware_register &&
         ((first.modifiers.offset ^ second.modifiers.offset) & model::kHwRegIdMask) == 0;
}

/// Empty for an image store with a 256-bit resource, which has no hazard.
RegisterRange stored_data(const Inst& inst) {
  const isa::InstInfo& row = inst.info();
  if (row.format == isa::Format::mimg)
    return inst.modifiers.r128 ? mir::registers_of(inst.use(2)) : RegisterRange();
  const RegisterRange data = mir::registers_of(inst.use(row.use_count - 1));
  return data.is_vector() ? data : RegisterRange();
}

}  // namespace

void HazardRecognizer::enter(std::span<const PendingHazard> pending) {
  pending_.assign(pending.begin(), pending.end());
  clause_.last = nullptr;
}

const std::vector<PendingHazard>& HazardRecognizer::leave() {
  if (clause_.last != nullptr) add(*clause_.last, HazardKind::open_clause, 1);
  return pending_;
}

void HazardRecognizer::idle(unsigned states) {
  if (states == 0) return;
  age(states);
  clause_.last = nullptr;
}

void HazardRecognizer::age(unsigned states) {
  size_t kept = 0;
  for (PendingHazard& hazard : pending_) {
    if (hazard.remaining() <= states) continue;
    hazard.age += states;
    pending_[kept++] = hazard;
  }
  pending_.erase(pending_.begin() + static_cast<ptrdiff_t>(kept), pending_.end());
}

void HazardRecognizer::add(const Inst& inst, HazardKind kind, unsigned lifetime, RegisterRange registers) {
  if (lifetime != 0) pending_.push_back({&inst, registers, kind, static_cast<uint8_t>(lifetime)});
}

void HazardRecognizer::advance(const Inst& inst) {
  const isa::InstInfo& row = inst.info();
  if (inst.is(Op::s_nop)) {
    return idle((inst.modifiers.offset & (states_.longest_nop - 1)) + 1);
  }
  age(1);
  if (!target_.has(Feature::wait_state_hazards)) {
    const bool is_atomic = is_global_memory(row.unit) && row.traits.has_all({Trait::loads, Trait::stores});
    if (is_atomic) add(inst, HazardKind::atomic, states_.atomic_to_denorm_mode);
    return;
  }
  if (row.unit == Unit::smem || mir::is_vector_memory(row.unit)) return add_memory(inst);
  clause_.last = nullptr;
  if (mir::is_vector_alu(row.unit)) return add_valu(inst);
  if (writes(inst, target_, {isa::kM0, 1})) add(inst, HazardKind::m0_write, states_.m0_to_reader);
  if (row.immediate == isa::Immediate::hardware_register && row.def_count == 0) {
    add(inst, HazardKind::hardware_register_write, states_.setreg_to_access);
  }
}

void HazardRecognizer::add_valu(const Inst& inst) {
  if (matrix_.breaks_memory_interlock(inst)) lose_interlock_of_latest_writes();
  if (inst.info().unit == Unit::matrix) {
    add(inst, HazardKind::matrix_write, matrix_.result_lifetime(inst), mir::registers_of(inst.def()));
    const RegisterRange sum = mir::registers_of(inst.use(accumulator_index(inst)));
    if (!sum.empty()) add(inst, HazardKind::accumulator_read, matrix_.accumulator_lifetime(inst), sum);
    return;
  }
  const unsigned vector_lifetime = std::max<unsigned>(states_.vgpr_to_dpp, matrix_.valu_write_lifetime(inst));
  mir::for_each_write(inst, target_, [&](RegisterRange range) {
    if (!range.is_vector()) return add(inst, HazardKind::scalar_write, states_.sgpr_to_memory, range);
    add(inst, HazardKind::vector_write, vector_lifetime, range);
  });
}

void HazardRecognizer::lose_interlock_of_latest_writes() {
  for (size_t index = pending_.size(); index-- > 0;) {
    const PendingHazard write = pending_[index];
    if (write.kind != HazardKind::vector_write || write.age != 1) continue;
    pending_.push_back({write.source, write.registers, HazardKind::write_without_interlock,
                        matrix_.interlock_loss_lifetime(), write.age});
  }
}

void HazardRecognizer::add_memory(const Inst& inst) {
  const Unit unit = inst.info().unit;
  if (clause_.last != nullptr && !can_share_clause(*clause_.last, inst)) clause_.last = nullptr;
  if (target_.may_replay() && unit != Unit::lds) extend(clause_, inst);
  if (unit == Unit::smem) return;
  if (inst.def_count != 0) add(inst, HazardKind::load, states_.vgpr_to_dpp, mir::registers_of(inst.def()));
  if (unit == Unit::lds || !inst.has(Trait::stores)) return;
  if (const RegisterRange data = stored_data(inst); data.end - data.first > 2) {
    add(inst, HazardKind::wide_store, states_.wide_store_to_overwrite, data);
  }
}

void HazardRecognizer::extend(Clause& clause, const Inst& inst) const {
  if (clause.last == nullptr) clause = {};
  clause.last = &inst;
  const auto add_to = [](mir::RegisterBits& bits) {
    return [&bits](RegisterRange range) {
      for (unsigned code = range.first; code < range.end; ++code) bits.set(code);
    };
  };
  mir::for_each_read(inst, target_, add_to(clause.read));
  mir::for_each_write(inst, target_, add_to(clause.written));
}

bool HazardRecognizer::breaks_clause(const Inst& inst) const {
  if (clause_.last == nullptr || !can_share_clause(*clause_.last, inst)) return false;
  // A store may overwrite the memory that a load of the clause reads.
  if (inst.has(Trait::stores) && clause_.written.any()) return true;
  Clause longer = clause_;
  extend(longer, inst);
  return (longer.read & longer.written).any();
}

unsigned HazardRecognizer::states_before(const Inst& inst) const {
  unsigned missing = breaks_clause(inst) ? 1 : 0;
  for (const PendingHazard& hazard : pending_) {
    if (hazard.remaining() <= missing) continue;
    missing = std::max(missing + hazard.age, states_between(hazard, inst)) - hazard.age;
  }
  return missing;
}

unsigned HazardRecognizer::distance_to_hazard(const Inst& inst) const {
  const auto oldest = std::ranges::find_if(
      pending_, [&](const PendingHazard& hazard) { return states_between(hazard, inst) != 0; });
  return oldest == pending_.end() ? 0 : oldest->age + 1;
}

unsigned HazardRecognizer::states_between(const PendingHazard& hazard, const Inst& inst) const {
  const Unit unit = inst.info().unit;
  const auto all_if = [&](bool applies) { return applies ? hazard.lifetime : 0U; };
  switch (hazard.kind) {
    case HazardKind::scalar_write: return after_scalar_write(hazard.registers, inst);
    case HazardKind::vector_write: return after_vector_write(hazard, inst);
    case HazardKind::write_without_interlock:
      return all_if(mir::is_vector_memory(unit) && reads(inst, target_, hazard.registers));
    case HazardKind::load: return all_if(isa::is_dpp(inst.form) && touches(inst, target_, hazard.registers));
    case HazardKind::wide_store:
      return all_if(mir::is_vector_alu(unit) && writes(inst, target_, hazard.registers));
    case HazardKind::m0_write: return all_if(reads_m0_early(inst));
    case HazardKind::hardware_register_write:
      return all_if(names_same_hardware_register(*hazard.source, inst));
    case HazardKind::atomic: return all_if(inst.is(Op::s_denorm_mode));
    case HazardKind::matrix_write: return matrix_.after_mfma(*hazard.source, inst);
    case HazardKind::accumulator_read:
      return all_if(unit != Unit::matrix && writes(inst, target_, hazard.registers));
    case HazardKind::open_clause: return all_if(can_share_clause(*hazard.source, inst));
  }
  return 0;
}

unsigned HazardRecognizer::after_scalar_write(RegisterRange written, const Inst& inst) const {
  const Unit unit = inst.info().unit;
  const bool is_exec = written.overlaps(kExecRange);
  if (is_global_memory(unit)) return is_exec || reads(inst, target_, written) ? states_.sgpr_to_memory : 0;
  if (!mir::is_vector_alu(unit)) return 0;
  const bool selects_lane = inst.is(Op::v_readlane_b32) || inst.is(Op::v_writelane_b32);
  if (is_exec) {
    if (isa::is_dpp(inst.form)) return states_.exec_to_dpp;
    if (matrix_.feeds_core(inst) || is_permlane(inst)) return states_.exec_to_mfma;
    if (states_.exec_to_lane_access != 0 && (selects_lane || reads_one_lane(inst)))
      return states_.exec_to_lane_access;
  }
  if (selects_lane && mir::registers_of(inst.use(1)).overlaps(written)) return states_.sgpr_to_lane_select;
  if (inst.has(Trait::reads_vcc) && written.overlaps(kVccRange)) return states_.vcc_to_div_fmas;
  return states_.sgpr_to_valu != 0 && reads(inst, target_, written) ? states_.sgpr_to_valu : 0;
}

unsigned HazardRecognizer::after_vector_write(const PendingHazard& hazard, const Inst& inst) const {
  const Inst& writer = *hazard.source;
  const Unit unit = inst.info().unit;
  const RegisterRange written = hazard.registers;
  unsigned states = matrix_.after_valu_write(writer, written, inst);
  if (!mir::is_vector_alu(unit)) return states;
  // Lanes that DPP leaves alone keep the destination, which is read for that.
  if ((isa::is_dpp(inst.form) || is_permlane(inst)) && touches(inst, target_, written)) {
    states = std::max<unsigned>(states, states_.vgpr_to_dpp);
  }
  if (states != 0 || hazard.age != 0 || states_.forwarding == 0) return states;
  const bool leaves_pipe = writer.info().unit == Unit::transcendental && unit != Unit::transcendental;
  if ((leaves_pipe || reads_one_lane(inst)) && reads(inst, target_, written)) return states_.forwarding;
  const bool is_partial = shifts_result(writer) || (packs_byte_floats(writer) && packs_byte_floats(inst));
  return is_partial && touches(inst, target_, written) ? states_.forwarding : 0;
}

}  // namespace lanewise::codegen
