#include "emulator/emulator.h"

#include "emulator/barrier.h"
#include "emulator/dispatch.h"
#include "emulator/program.h"
#include "emulator/trace.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::emulator {
namespace {

/// How many instructions a wave issues before the next has its turn, so that waves which spin on one another
/// make progress. A prime, so that turns do not keep ending at the same place in a loop.
constexpr unsigned kTimeSlice = 509;

using State = Wave::State;

/// Runs the work-groups one after another.
class Scheduler {
 public:
  Scheduler(const object::CodeObject& code_object, Launch& launch)
      : launch_(launch),
        dispatch_(code_object, launch),
        program_(code_object, dispatch_.allocation().target, dispatch_.allocation().load_base),
        group_{.memory = dispatch_.memory(), .allocation = dispatch_.allocation()} {
    if (launch.profile) tracer_.emplace(program_, group_);
  }

  Statistics run() {
    Statistics statistics;
    const std::array<u32, 3> counts = dispatch_.group_counts();
    for (u32 z = 0; z < counts[2]; ++z) {
      for (u32 y = 0; y < counts[1]; ++y) {
        for (u32 x = 0; x < counts[0]; ++x) {
          start_group({x, y, z});
          run_group();
          statistics.waves += waves().size();
        }
      }
    }
    dispatch_.write_back_images();
    statistics.instructions = group_.clock;
    if (tracer_) statistics.profile = tracer_->finish();
    return statistics;
  }

 private:
  std::span<Wave> waves() const { return group_.waves; }

  Wave* first_in(State state) {
    const auto found = std::ranges::find(waves(), state, &Wave::state);
    return found == waves().end() ? nullptr : &*found;
  }

  void start_group(const std::array<u32, 3>& id) {
    const auto [width, height, depth] = dispatch_.group_size(id);
    group_.id = id;
    group_.lds.assign(group_.allocation.lds_bytes, kJunkByte);
    group_.unfenced_stores.clear();
    group_.signalled_stores.clear();
    group_start_ = group_.clock;
    const size_t count = divide_up(width * height * depth, group_.allocation.target.wave_size);
    waves_.reserve(count);
    while (waves_.size() < count) waves_.emplace_back(group_, waves_.size());
    group_.waves = {waves_.data(), count};
    for (Wave& wave : waves()) dispatch_.start(wave);
    if (tracer_) tracer_->start_group();
  }

  void run_group() {
    while (true) {
      for (Wave& wave : waves()) {
        if (tracer_) {
          run_time_slice(wave, [&tracer = *tracer_, &wave](u64 falls_to) { tracer.record(wave, falls_to); });
        } else {
          run_time_slice(wave, [](u64) {});
        }
      }
      if (first_in(State::running) != nullptr) continue;
      Wave* waiting = first_in(State::at_barrier);
      if (waiting == nullptr) return;
      // No wave runs, so one that has not signalled has ended.
      const auto absent = std::ranges::find_if(
          waves(), [](const Wave& wave) { return wave.barrier != Wave::Barrier::signalled; });
      if (!launch_.ended_waves_leave_barriers) {
        report(*waiting, format_text("the barrier can never complete: wave {} has ended without reaching it",
                                     absent->index));
      }
      complete_barrier(group_);
    }
  }

  template <typename Observer>
  void run_time_slice(Wave& wave, Observer observe) {
    u64 previous = wave.address;
    try {
      for (unsigned issued = 0; issued < kTimeSlice && wave.state == State::running; ++issued) {
        previous = std::exchange(wave.address, wave.next);
        const Program::BoundInstruction& instruction = program_.at(wave.address);
        if (group_.clock++ - group_start_ >= launch_.step_limit) pass_step_limit();
        wave.next += instruction.bytes;
        if (wave.mode.has(Mode::kIndexing)) [[unlikely]] {
          program_.run_indexed(wave);
        } else {
          instruction.action(wave);
        }
        observe(wave.address + instruction.bytes);
      }
      dispatch_.host_calls().serve();
    } catch (const InternalError&) {
      throw;
    } catch (const Error& error) {
      // If the wave has left the code, report the jump that took it there.
      if (!program_.holds_code(wave.address)) wave.address = previous;
      report(wave, error.what());
    }
  }

  [[noreturn]] void pass_step_limit() {
    const Wave* waiting = first_in(State::at_barrier);
    if (waiting == nullptr) fail("the step limit of {} instructions is passed", launch_.step_limit);
    fail("the step limit of {} instructions is passed, while wave {} waits at the barrier at {:#x}",
         launch_.step_limit, waiting->index, waiting->file_address());
  }

  /// A fault of the whole wave is reported for its first active lane.
  [[noreturn]] void report(const Wave& wave, std::string_view problem) const {
    fail("kernel '{}' at {}, lane {} of wave {} in group {},{},{}: {}", launch_.kernel,
         program_.describe(wave.address), wave.lane.value_or(*wave.active() % wave.size), wave.index,
         group_.id[0], group_.id[1], group_.id[2], problem);
  }

  const Launch& launch_;
  Dispatch dispatch_;
  Program program_;
  Group group_;
  std::vector<Wave> waves_;
  std::optional<Tracer> tracer_;
  u64 group_start_ = 0;
};

}  // namespace

Statistics run(std::string_view code_object, Launch& launch) {
  const object::CodeObject loaded = object::read_code_object(code_object);
  return Scheduler(loaded, launch).run();
}

}  // namespace lanewise::emulator
