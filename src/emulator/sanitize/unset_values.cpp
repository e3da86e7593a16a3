#include "emulator/sanitize/unset_values.h"

#include "emulator/routing.h"
#include "support/format.h"

namespace lanewise::emulator::sanitize {
namespace {

using Shape = Flow::Shape;

std::string name_place(const Origin& origin, const Arguments& arguments) {
  switch (origin.place) {
    case Origin::Place::lds: return "LDS";
    case Origin::Place::scratch: return "scratch";
    case Origin::Place::device: return arguments.describe(origin.address);
    case Origin::Place::reg:
    case Origin::Place::race: break;
  }
  return origin.reg == kSccSlot ? "scc" : origin.reg == isa::kM0 ? "m0" : name_of(origin.reg);
}

}  // namespace

void UnsetValues::start_group(const Group& group) {
  if (groups_.size() <= group.slot) groups_.resize(group.slot + 1);
  GroupShadow& shadow = groups_[group.slot];
  shadow.lds.reset();
  if (shadow.waves.size() < group.waves.size()) shadow.waves.resize(group.waves.size());
  for (const Wave& wave : group.waves) {
    registers_of(wave).reset(group.allocation);
    set_first_registers(wave);
    shadow_of(wave).scratch.reset();
    shadow_of(wave).races.clear();
    shadow_of(wave).has_idle_store = false;
  }
}

void UnsetValues::set_first_registers(const Wave& wave) {
  const object::KernelDescriptor& descriptor = wave.group.dispatch.kernel.descriptor;
  UnsetRegisters& unset = registers_of(wave);
  unsigned sgprs = descriptor.user_sgpr_count + descriptor.system_sgpr_workgroup_info;
  if (!wave.target.has(Feature::group_ids_in_trap_registers)) {
    sgprs += descriptor.system_sgpr_workgroup_id_x + descriptor.system_sgpr_workgroup_id_y +
             descriptor.system_sgpr_workgroup_id_z;
  }
  if (!wave.target.has(Feature::architected_scratch)) sgprs += descriptor.enable_private_segment;
  unset.set(Slots::of(isa::sgpr(0), sgprs));
  unset.set(Slots::of(kGroupIdYz, 3));
  unset.set(Slots::of(isa::kExec, 2));
  const unsigned ids =
      wave.target.has(Feature::packed_work_item_ids) ? 1 : descriptor.system_vgpr_workitem_id + 1;
  unset.set(Slots::of(isa::vgpr(0), ids), wave.active().mask);
}

void UnsetValues::follow(Wave& wave, Flow& flow) {
  UnsetRegisters& unset = registers_of(wave);
  switch (flow.shape) {
    case Shape::accesses: {
      const bool reads_data =
          flow.data[0].is_off() && isa::info(flow.issue.inst.op).traits.has(isa::Trait::stores);
      return report_sources(wave, flow, reads_data ? "a store" : "an address");
    }
    case Shape::branches_on_vcc: return check_vcc(wave);
    case Shape::reads_lane:
    case Shape::writes_lane: move_lane(wave, flow); break;
    case Shape::sets_index: return copy_index(wave, flow);
    case Shape::computes:
      if (!flow.is_float_arithmetic || !spoil_floats(wave, flow)) dependences_.propagate(wave, flow, unset);
      break;
    case Shape::controls:
      report_sources(wave, flow, "a branch");
      for (const Slots slots : flow.scalar_writes) unset.set(slots);
  }
  // Exec decides which side of a branch each lane takes.
  for (unsigned half = 0; half < wave.size / 32; ++half) {
    const isa::Reg exec = isa::kExec + half;
    const u32 lanes = unset.bits(exec, 0);
    if (lanes != 0) report(wave, 32 * half + std::countr_zero(lanes), mark_of(wave, exec, 0), "a branch");
  }
  unset.set(Slots::of(isa::kExec, 2));
}

void UnsetValues::set_vector_results(Wave& wave, Flow& flow) {
  UnsetRegisters& unset = registers_of(wave);
  const isa::Inst& inst = flow.issue.inst;
  if (flow.may_skip_lanes) return dependences_.propagate(wave, flow, unset);
  if (!flow.is_probed) {
    dependences_.probe(wave, flow);
    return before(wave, flow);
  }
  const LaneSet lanes = flow.writes_inactive_lanes ? LaneSet{~u64{0}}
                        : flow.is_dpp              ? route_dpp(wave.active(), inst).writes
                                                   : wave.active();
  for (const Slots slots : flow.vector_writes) unset.set(slots, lanes.mask);
}

/// An unset float may be a NaN, so no trial is needed to tell that the result is unset. False if a scalar is.
bool UnsetValues::spoil_floats(const Wave& wave, const Flow& flow) {
  UnsetRegisters& unset = registers_of(wave);
  if (std::ranges::any_of(flow.scalar_reads, [&](Slots slots) { return unset.any(slots) != 0; }))
    return false;
  const u64 active = wave.active().mask;
  u64 spoiled = 0;
  UnsetLanes source, result{};
  flow.vector_reads.for_each([&](Slots slot) {
    const LaneSet lanes{unset.any(slot) & active & ~spoiled};
    if (lanes.mask == 0) return;
    spoiled |= lanes.mask;
    unset.read_all(slot.reg(), source);
    for (const unsigned lane : lanes) {
      result.bits[lane] = UINT32_MAX;
      result.marks[lane] =
          source.marks[lane].origin != 0 ? source.marks[lane] : mark_of(wave, slot.reg(), lane);
      result.marks[lane].is_computed = true;
    }
  });
  unset.write_all(flow.issue.inst.defs[0].reg, active, result);
  return true;
}

/// These are frequent, as they spill scalar registers, and nearly always meet other lanes that are unset.
void UnsetValues::move_lane(const Wave& wave, const Flow& flow) {
  const isa::Inst& inst = flow.issue.inst;
  UnsetRegisters& unset = registers_of(wave);
  const isa::Reg from = inst.uses[0].reg, selector = inst.uses[1].reg;
  report_sources(wave, flow, "a lane's number");
  const u64 number = selector.is_off() ? *wave.active() : wave.read_scalar(selector, Type::b32, inst.literal);
  const unsigned lane = number % wave.size;
  const u32 bits = is_vector(from) || from.is_scalar() ? unset.bits(from, lane) : 0;
  if (inst.defs[0].reg != isa::kNull)
    unset.write(inst.defs[0].reg, lane, bits, bits == 0 ? Mark{} : mark_of(wave, from, lane));
}

/// One bit that is set to 1 decides the branch, whatever the others are.
void UnsetValues::check_vcc(const Wave& wave) {
  const UnsetRegisters& unset = registers_of(wave);
  const u64 bits = unset.bits(isa::kVcc, 0) | (wave.size == 64 ? u64{unset.bits(isa::kVccHi, 0)} << 32 : 0);
  if (bits == 0 || (wave.read_scalar(isa::kVcc, Type::mask) & ~bits) != 0) return;
  const unsigned lane = std::countr_zero(bits);
  report(wave, lane, mark_of(wave, isa::kVcc + lane / 32, 0), "a branch");
}

void UnsetValues::distrust(const Wave& wave, const Flow& flow, LaneSet lanes, u32 finding) {
  if (flow.results.empty()) return reporter_.send(finding);
  Mark mark = origins_.mark({.place = Origin::Place::race, .finding = finding}, finding);
  mark.is_computed = true;  // It is no padding.
  UnsetRegisters& unset = registers_of(wave);
  for (const SlotList* writes : {&flow.vector_writes, &flow.scalar_writes}) {
    writes->for_each([&](Slots slot) {
      for (const unsigned lane : lanes)
        unset.write(slot.reg(), lane, unset.bits(slot.reg(), lane) | slot.bits(), mark);
    });
  }
}

void UnsetValues::send_races(const Wave& wave) {
  for (const u32 finding : std::exchange(shadow_of(wave).races, {})) reporter_.send(finding);
}

void UnsetValues::end_wave(const Wave& wave) {
  if (!shadow_of(wave).has_idle_store) send_races(wave);
}

void UnsetValues::copy_index(const Wave& wave, const Flow& flow) {
  constexpr u32 kIndex = 0xff, kOperands = 0xf000;
  const isa::Inst& inst = flow.issue.inst;
  UnsetRegisters& unset = registers_of(wave);
  const isa::Reg from = inst.uses[0].reg;
  const u32 copied = from.is_scalar() ? unset.bits(from, 0) & kIndex : 0;
  const u32 written = inst.op == isa::Op::s_set_gpr_idx_on ? kIndex | kOperands : kIndex;
  unset.write(isa::kM0, 0, (unset.bits(isa::kM0, 0) & ~written) | copied,
              copied != 0 ? mark_of(wave, from, 0) : unset.mark(isa::kM0, 0));
}

void UnsetValues::check_index(const Wave& wave, u32 bits) {
  if ((registers_of(wave).bits(isa::kM0, 0) & bits) != 0)
    report(wave, *wave.active() % wave.size, mark_of(wave, isa::kM0, 0), "a register's index");
}

void UnsetValues::report_sources(const Wave& wave, const Flow& flow, std::string_view decided) {
  const UnsetRegisters& unset = registers_of(wave);
  const u64 active = wave.active().mask;
  const bool is_vector_access =
      flow.shape == Shape::accesses && isa::info(flow.issue.inst.op).format != isa::Format::smem;
  if (active == 0 && is_vector_access) return;
  for (const SlotList* reads : {&flow.vector_reads, &flow.scalar_reads}) {
    reads->for_each([&](Slots slot) {
      const u64 found = unset.any(slot) & (slot.are_vector() ? active : ~u64{0});
      if (found == 0) return;
      const unsigned lane = std::countr_zero(slot.are_vector() ? found : active) % wave.size;
      report(wave, lane, mark_of(wave, slot.reg(), lane), decided);
    });
  }
}

Mark UnsetValues::mark_of(const Wave& wave, isa::Reg reg, unsigned lane) {
  const Mark mark = registers_of(wave).mark(reg, lane);
  return mark.origin != 0 ? mark
                          : origins_.mark({static_cast<u32>(wave.file_address()), Origin::Place::reg, reg});
}

void UnsetValues::report(const Wave& wave, unsigned lane, Mark mark, std::string_view decided,
                         std::optional<u64> address) {
  const Origin& origin = origins_[mark];
  if (origin.place == Origin::Place::race) {
    shadow_of(wave).races.insert(origin.finding);
    if (address) send_races(wave);
    return;
  }
  const Arguments& arguments = reporter_.arguments();
  const std::optional<u64> concerned = origin.place == Origin::Place::device ? origin.address : address;
  const bool is_shared = origin.place == Origin::Place::lds && wave.group.waves.size() > 1;
  reporter_.send(reporter_.draft(wave, {"unset", origin.instruction, concerned}, [&] {
    return Wording{
        lane, format_text("an unset value decides {}{}: nothing had set {} when it was read at {}{}", decided,
                          address ? " to " + arguments.describe(*address) : "", name_place(origin, arguments),
                          reporter_.describe(wave, origin.instruction),
                          is_shared ? "; if another wave sets it, a barrier is missing" : "")};
  }));
}

}  // namespace lanewise::emulator::sanitize
