#include "codegen/finish/recent_past.h"

#include <algorithm>

#include "codegen/finish/kinds.h"
#include "codegen/finish/matrix_hazards.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Trait;
using isa::Unit;
using mir::Inst;
using mir::RegisterRange;

// The wait states between a write or read and what follows. Those of the matrix cores are apart.
constexpr unsigned kSgprToMemory = 5;
constexpr unsigned kSgprToLaneSelect = 4;
constexpr unsigned kVccToDivFmas = 4;
constexpr unsigned kSgprToValu = 2;
constexpr unsigned kExecToDpp = 5;
constexpr unsigned kExecToLanes = 4;  ///< To MFMAs, permlanes and instructions that name a lane.
constexpr unsigned kVgprToOtherLanes = 2;
constexpr unsigned kVgprToMemory = 2;
constexpr unsigned kForwarding = 1;
constexpr unsigned kM0ToReader = 1;
constexpr unsigned kHardwareRegister = 2;
constexpr unsigned kAtomicToDenormMode = 3;

constexpr unsigned kHardwareRegisterIdBits = 0x3f;
constexpr RegisterRange kAllVgprs{isa::vgpr(0), isa::Reg::kFirstAgpr - isa::Reg::kFirstVgpr};

bool is_global_memory(Unit unit) { return unit == Unit::vmem || unit == Unit::flat; }

bool can_share_clause(const Inst& first, const Inst& second) {
  const Unit unit = second.info().unit;
  return first.info().unit == Unit::smem ? unit == Unit::smem : is_global_memory(unit);
}

bool reads_one_lane(const Inst& inst) {
  return inst.is(Op::v_readlane_b32) || inst.is(Op::v_readfirstlane_b32);
}

/// These keep the rest of their register, and miss what the last of them has just put there.
bool packs_byte_floats(const Inst& inst) {
  return inst.is(Op::v_cvt_pk_fp8_f32) || inst.is(Op::v_cvt_pk_bf8_f32) || inst.is(Op::v_cvt_sr_fp8_f32) ||
         inst.is(Op::v_cvt_sr_bf8_f32);
}

/// The LDS's bounds check and the VALU wait for M0 by themselves.
bool reads_m0_early(const Inst& inst) {
  if (loads_into_lds(inst)) return true;
  const Unit unit = inst.info().unit;
  if (unit == Unit::lds) return inst.has(Trait::reads_lane_id);
  return inst.has(Trait::reads_m0) && !mir::is_vector_alu(unit);
}

bool names_same_hardware_register(const Inst& first, const Inst& second) {
  return second.info().immediate == isa::Immediate::hardware_register &&
         ((first.modifiers.offset ^ second.modifiers.offset) & kHardwareRegisterIdBits) == 0;
}

RegisterRange stored_data(const Inst& inst) {
  const isa::InstInfo& row = inst.info();
  if (row.format == isa::Format::mimg)
    return inst.modifiers.r128 ? mir::registers_of(inst.use(2)) : RegisterRange();
  const RegisterRange data = mir::registers_of(inst.use(row.use_count - 1));
  return data.is_vector() ? data : RegisterRange();
}

}  // namespace

void RecentPast::enter(std::span<const Mark> marks) {
  marks_.assign(marks.begin(), marks.end());
  clause_.last = nullptr;
}

const std::vector<Mark>& RecentPast::leave() {
  if (clause_.last != nullptr) mark(*clause_.last, Cause::open_clause, 1);
  return marks_;
}

void RecentPast::idle(unsigned states) {
  if (states == 0) return;
  age(states);
  clause_.last = nullptr;
}

void RecentPast::age(unsigned states) {
  size_t kept = 0;
  for (Mark& mark : marks_) {
    if (mark.remaining() <= states) continue;
    mark.age += states;
    marks_[kept++] = mark;
  }
  marks_.erase(marks_.begin() + static_cast<ptrdiff_t>(kept), marks_.end());
}

void RecentPast::mark(const Inst& inst, Cause cause, unsigned lifetime, RegisterRange registers) {
  if (lifetime != 0) marks_.push_back({&inst, registers, cause, static_cast<uint8_t>(lifetime)});
}

void RecentPast::pass(const Inst& inst) {
  const isa::InstInfo& row = inst.info();
  if (inst.is(Op::s_nop)) {
    return idle((inst.modifiers.offset & (target_.generation() == Generation::gfx7 ? 7 : 15)) + 1);
  }
  age(1);
  if (!target_.has(Feature::wait_state_hazards)) {
    const bool is_atomic = is_global_memory(row.unit) && row.traits.has_all({Trait::loads, Trait::stores});
    if (is_atomic) mark(inst, Cause::atomic, kAtomicToDenormMode);
    return;
  }
  if (row.unit == Unit::smem || mir::is_vector_memory(row.unit)) return mark_memory(inst);
  clause_.last = nullptr;
  if (mir::is_vector_alu(row.unit)) return mark_valu(inst);
  if (inst.is(Op::s_set_gpr_idx_off)) {
    marks_.push_back({&inst, kAllVgprs, Cause::vector_write, kVgprToOtherLanes, 1});
  }
  if (writes(inst, target_, {isa::kM0, 1})) mark(inst, Cause::m0_write, kM0ToReader);
  if (row.immediate == isa::Immediate::hardware_register && row.def_count == 0) {
    mark(inst, Cause::hardware_register_write, kHardwareRegister);
  }
}

void RecentPast::mark_valu(const Inst& inst) {
  if (unguards_vector_writes(inst, target_)) unguard_latest_writes();
  if (inst.info().unit == Unit::matrix) {
    mark(inst, Cause::matrix_write, matrix_write_lifetime(inst, target_), mir::registers_of(inst.def()));
    const RegisterRange sum = mir::registers_of(inst.use(sum_index(inst)));
    if (!sum.empty()) mark(inst, Cause::matrix_sum_read, matrix_sum_lifetime(inst, target_), sum);
    return;
  }
  const unsigned vector_lifetime = std::max(kVgprToOtherLanes, valu_write_lifetime(inst, target_));
  mir::for_each_write(inst, target_, [&](RegisterRange range) {
    if (!range.is_vector()) return mark(inst, Cause::scalar_write, kSgprToMemory, range);
    mark(inst, Cause::vector_write, vector_lifetime, inst.has(Trait::indexed) ? kAllVgprs : range);
  });
}

void RecentPast::unguard_latest_writes() {
  for (size_t index = marks_.size(); index-- > 0;) {
    const Mark write = marks_[index];
    if (write.cause != Cause::vector_write || write.age != 1) continue;
    marks_.push_back({write.source, write.registers, Cause::unguarded_write, kVgprToMemory, write.age});
  }
}

void RecentPast::mark_memory(const Inst& inst) {
  const Unit unit = inst.info().unit;
  if (clause_.last != nullptr && !can_share_clause(*clause_.last, inst)) clause_.last = nullptr;
  if (target_.may_replay() && unit != Unit::lds) extend(clause_, inst);
  if (unit == Unit::smem) return;
  if (inst.def_count != 0) mark(inst, Cause::load, kVgprToOtherLanes, mir::registers_of(inst.def()));
  if (unit == Unit::lds || !inst.has(Trait::stores)) return;
  if (const RegisterRange data = stored_data(inst); data.end - data.first > 2) {
    mark(inst, Cause::wide_store, target_.has(Feature::forwarding_hazards) ? 2 : 1, data);
  }
}

void RecentPast::extend(Clause& clause, const Inst& inst) const {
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

bool RecentPast::breaks_clause(const Inst& inst) const {
  if (clause_.last == nullptr || !can_share_clause(*clause_.last, inst)) return false;
  // A store may overwrite the memory that a load of the clause reads.
  if (inst.has(Trait::stores) && clause_.written.any()) return true;
  Clause longer = clause_;
  extend(longer, inst);
  return (longer.read & longer.written).any();
}

unsigned RecentPast::states_before(const Inst& inst) const {
  unsigned missing = breaks_clause(inst) ? 1 : 0;
  for (const Mark& mark : marks_) {
    if (mark.remaining() <= missing) continue;
    missing = std::max(missing + mark.age, states_between(mark, inst)) - mark.age;
  }
  return missing;
}

unsigned RecentPast::gap_before(const Inst& inst) const {
  const auto oldest =
      std::ranges::find_if(marks_, [&](const Mark& mark) { return states_between(mark, inst) != 0; });
  return oldest == marks_.end() ? 0 : oldest->age + 1;
}

unsigned RecentPast::states_between(const Mark& mark, const Inst& inst) const {
  const Unit unit = inst.info().unit;
  const auto all_if = [&](bool applies) { return applies ? mark.lifetime : 0U; };
  // The VALU instructions after this one may touch any VGPR.
  if (inst.is(Op::s_set_gpr_idx_on)) return mark.registers.is_vector() ? mark.lifetime - 1 : 0;
  switch (mark.cause) {
    case Cause::scalar_write: return after_scalar_write(mark.registers, inst);
    case Cause::vector_write: return after_vector_write(mark, inst);
    case Cause::unguarded_write:
      return all_if(mir::is_vector_memory(unit) && reads(inst, target_, mark.registers));
    case Cause::load: return all_if(isa::is_dpp(inst.form) && touches(inst, target_, mark.registers));
    case Cause::wide_store: return all_if(mir::is_vector_alu(unit) && writes(inst, target_, mark.registers));
    case Cause::m0_write: return all_if(reads_m0_early(inst));
    case Cause::hardware_register_write: return all_if(names_same_hardware_register(*mark.source, inst));
    case Cause::atomic: return all_if(inst.is(Op::s_denorm_mode));
    case Cause::matrix_write: return after_matrix_write(*mark.source, inst, target_);
    case Cause::matrix_sum_read: return all_if(unit != Unit::matrix && writes(inst, target_, mark.registers));
    case Cause::open_clause: return all_if(can_share_clause(*mark.source, inst));
  }
  return 0;
}

unsigned RecentPast::after_scalar_write(RegisterRange written, const Inst& inst) const {
  const Unit unit = inst.info().unit;
  const bool is_exec = written.overlaps(kExecRange);
  if (is_global_memory(unit)) return is_exec || reads(inst, target_, written) ? kSgprToMemory : 0;
  if (!mir::is_vector_alu(unit)) return 0;
  const bool forwards = target_.has(Feature::forwarding_hazards);
  const bool selects_lane = inst.is(Op::v_readlane_b32) || inst.is(Op::v_writelane_b32);
  if (is_exec) {
    if (isa::is_dpp(inst.form)) return kExecToDpp;
    const bool names_lane = selects_lane || reads_one_lane(inst);
    if (feeds_matrix_core(inst, target_) || is_permlane(inst) || (forwards && names_lane))
      return kExecToLanes;
  }
  if (selects_lane && mir::registers_of(inst.use(1)).overlaps(written)) return kSgprToLaneSelect;
  if (inst.has(Trait::reads_vcc) && written.overlaps(kVccRange)) return kVccToDivFmas;
  return forwards && reads(inst, target_, written) ? kSgprToValu : 0;
}

unsigned RecentPast::after_vector_write(const Mark& mark, const Inst& inst) const {
  const Inst& writer = *mark.source;
  const Unit unit = inst.info().unit;
  const RegisterRange written = mark.registers;
  unsigned states = after_valu_write(writer, written, inst, target_);
  if (!mir::is_vector_alu(unit)) return states;
  // Lanes that DPP leaves alone keep the destination, which is read for that.
  if ((isa::is_dpp(inst.form) || is_permlane(inst)) && touches(inst, target_, written)) {
    states = std::max(states, kVgprToOtherLanes);
  }
  if (states != 0 || mark.age != 0 || !target_.has(Feature::forwarding_hazards)) return states;
  const bool leaves_pipe = writer.info().unit == Unit::transcendental && unit != Unit::transcendental;
  if ((leaves_pipe || reads_one_lane(inst)) && reads(inst, target_, written)) return kForwarding;
  const bool is_partial = shifts_result(writer) || (packs_byte_floats(writer) && packs_byte_floats(inst));
  return is_partial && touches(inst, target_, written) ? kForwarding : 0;
}

}  // namespace lanewise::codegen
