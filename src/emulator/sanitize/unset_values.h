#pragma once

// Follows bits that nothing has set through registers, LDS and scratch, and reports them once they decide an
// address, a branch or what is stored in global memory. Merely moving them is no mistake: compilers spill,
// pack and compute on undefined values.

#include <set>

#include "emulator/sanitize/dependences.h"
#include "emulator/sanitize/reporter.h"

namespace lanewise::emulator::sanitize {

class UnsetValues {
 public:
  UnsetValues(Program& program, Reporter& reporter) : reporter_(reporter), dependences_(program, origins_) {}

  void start_group(const Group& group);

  /// All but the data of accesses is followed before the instruction runs, while its sources are there.
  void before(Wave& wave, Flow& flow) {
    UnsetRegisters& unset = registers_of(wave);
    const u64 active = wave.active().mask;
    u64 found = 0;
    for (const Slots slots : flow.vector_reads) found |= unset.any(slots);
    if (!flow.reads_inactive_lanes) found &= active;
    for (const Slots slots : flow.scalar_reads) found |= unset.any(slots);
    if (found != 0 || flow.shape > Flow::Shape::accesses) return follow(wave, flow);
    if (flow.shape == Flow::Shape::accesses) return;
    for (const Slots slots : flow.scalar_writes) unset.set(slots);
    for (const Slots slots : flow.vector_writes) found |= unset.any(slots);
    if ((flow.writes_inactive_lanes ? found : found & active) != 0) set_vector_results(wave, flow);
  }

  void after_access(const Wave& wave, const Flow& flow);
  void end_wave(const Wave& wave);

  /// Follows what these lanes have just loaded as if it were unset, and sends the finding if it decides
  /// anything.
  void distrust(const Wave& wave, const Flow& flow, LaneSet lanes, u32 finding);

  /// For an instruction that is about to use the index in these bits of M0.
  void check_index(const Wave& wave, u32 bits);

 private:
  class Access;

  struct WaveShadow {
    UnsetRegisters registers;
    UnsetBytes scratch;  ///< The lanes' dwords are interleaved, so a spill is one range.
    /// Findings about racing loads that have decided a branch or an address. They are dropped only if the
    /// wave is one of Triton's spare ones: from then on it runs stores, but all with no lane in range.
    std::set<u32> races;
    bool has_idle_store = false;
  };
  struct GroupShadow {
    UnsetBytes lds;
    std::vector<WaveShadow> waves;
  };

  UnsetRegisters& registers_of(const Wave& wave) { return shadow_of(wave).registers; }
  WaveShadow& shadow_of(const Wave& wave) { return groups_[wave.group.slot].waves[wave.index]; }
  void send_races(const Wave& wave);
  void set_first_registers(const Wave& wave);
  void follow(Wave& wave, Flow& flow);
  void set_vector_results(Wave& wave, Flow& flow);
  bool spoil_floats(const Wave& wave, const Flow& flow);
  void move_lane(const Wave& wave, const Flow& flow);
  void copy_index(const Wave& wave, const Flow& flow);
  void check_vcc(const Wave& wave);
  void report_sources(const Wave& wave, const Flow& flow, std::string_view decided);

  /// Of unset bits that the running instruction reads.
  Mark mark_of(const Wave& wave, isa::Reg reg, unsigned lane);
  void report(const Wave& wave, unsigned lane, Mark mark, std::string_view decided,
              std::optional<u64> address = std::nullopt);

  Reporter& reporter_;
  Origins origins_;
  Dependences dependences_;
  std::vector<GroupShadow> groups_;  ///< By slot.
};

}  // namespace lanewise::emulator::sanitize
