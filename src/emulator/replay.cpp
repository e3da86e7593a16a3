#include "emulator/replay.h"

#include <algorithm>
#include <list>
#include <utility>

#include "target/occupancy.h"

namespace lanewise::emulator {
namespace {

using Time = u64;
using Role = Cost::Role;

constexpr Time kNever = UINT64_MAX;
/// How many times the compute unit is filled with groups. More would weigh its start and its drain less, and
/// take longer to replay. The number is a choice, not a measurement.
constexpr unsigned kFillings = 3;

/// A ring buffer of the completion times of the last `Depth` operations of one kind.
template <unsigned Depth>
class History {
 public:
  void add(Time time) { times_[count_++ % Depth] = time; }
  /// 1 is the latest.
  Time back(unsigned steps) const { return times_[(count_ - steps) % Depth]; }

 private:
  std::array<Time, Depth> times_{};
  unsigned count_ = 0;
};

struct ResidentGroup;

struct ResidentWave {
  ResidentGroup* group = nullptr;
  unsigned simd = 0;
  const Event* next = nullptr;
  const Event* end = nullptr;
  Time clock = 0;     ///< When the last instruction lets the wave go on.
  Time operands = 0;  ///< When those of the next can be read.
  unsigned signals = 0;
  bool must_await = false;  ///< The last instruction was s_barrier.
  Time held_until = 0;      ///< When it could go on but for the barrier.
  /// The dependences that s_delay_alu has named for the next instructions, four bits for each.
  u32 delays = 0;
  History<4> vector_results, transcendental_results;
  Time scalar_issue = 0;
  Time alu_drained = 0;
  std::array<History<Machine::kOutstanding + 1>, kQueueCount> queues;
  std::array<Time, isa::Reg::kEnd> written{};
};

struct ResidentGroup {
  std::vector<ResidentWave> waves;
  unsigned running = 0;
  unsigned signalled = 0;
  unsigned barriers = 0;  ///< Completed.
  Time barrier_time = 0;
};

struct Simd {
  struct WaveSlot {
    ResidentWave* wave;
    Time ready;
    Pipe pipe;
  };
  std::vector<WaveSlot> slots;  ///< Oldest first, which is their priority.
  std::array<Time, kPipeCount> free{};
  Time wake = kNever;

  Time earliest(const WaveSlot& slot) const {
    const Time pipe = free[static_cast<size_t>(slot.pipe)];
    return std::max({slot.ready, pipe, is_valu_pipe(slot.pipe) ? free[0] : 0});
  }
};

class Replay {
 public:
  Replay(std::span<const GroupTrace> traces, const Machine& machine, unsigned memory_latency, u64 total)
      : traces_(traces), machine_(machine), memory_latency_(memory_latency), total_(total) {}

  Time run(unsigned resident) {
    while (started_ < resident) start_group(0);
    while (!groups_.empty()) {
      Simd& simd = *std::ranges::min_element(simds_, {}, &Simd::wake);
      step(simd, simd.wake);
    }
    return std::max({end_, std::ranges::max(vector_ports_), std::ranges::max(lds_ports_)});
  }

 private:
  void start_group(Time now) {
    const GroupTrace& trace = traces_[started_++ % traces_.size()];
    ResidentGroup& group = groups_.emplace_back();
    group.waves.resize(trace.size());
    group.running = trace.size();
    for (size_t n = 0; n < trace.size(); ++n) {
      Simd& simd = *std::ranges::min_element(simds_, {}, [](const Simd& each) { return each.slots.size(); });
      ResidentWave& wave = group.waves[n];
      wave.group = &group;
      wave.simd = &simd - simds_.data();
      wave.next = trace[n].data();
      wave.end = wave.next + trace[n].size();
      wave.clock = now;
      prepare(simd.slots.emplace_back(Simd::WaveSlot{.wave = &wave}));
      simd.wake = std::min(simd.wake, now);
    }
  }

  /// Issues every instruction that is ready at `now`, and sets when the SIMD can next issue.
  void step(Simd& simd, Time now) {
    simd.wake = kNever;
    Time wake = kNever;
    for (size_t n = 0; n < simd.slots.size(); ++n) {
      Simd::WaveSlot& slot = simd.slots[n];
      if (simd.earliest(slot) <= now) {
        ResidentWave& wave = *slot.wave;
        issue(simd, wave, now);
        if (wave.next == wave.end) {
          simd.slots.erase(simd.slots.begin() + static_cast<ptrdiff_t>(n));
          simd.wake = now;
          return retire(wave);
        }
        prepare(slot);
      }
      wake = std::min(wake, simd.earliest(slot));
    }
    simd.wake = std::min(simd.wake, wake);
  }

  /// `cause` is an instid field of s_delay_alu: 1 to 4 count back through VALU results, 5 to 7 through
  /// transcendental ones, and from 9 they are cycles after a SALU instruction.
  static Time delayed_until(const ResidentWave& wave, unsigned cause) {
    constexpr unsigned kFirstTranscendental = 5, kAccumulator = 8;
    if (cause == 0 || cause == kAccumulator) return 0;
    if (cause < kFirstTranscendental) return wave.vector_results.back(cause);
    if (cause < kAccumulator) return wave.transcendental_results.back(cause - kFirstTranscendental + 1);
    return wave.scalar_issue + 1 + cause - kAccumulator;
  }

  /// Works out when the wave's next instruction may be issued, as far as the wave alone decides.
  void prepare(Simd::WaveSlot& slot) const {
    ResidentWave& wave = *slot.wave;
    Time ready = wave.clock;
    for (; wave.next->cost->issue == 0; ++wave.next) {
      const Cost& hint = *wave.next->cost;
      if (hint.role != Role::delay) continue;
      const unsigned skip = hint.immediate >> 4 & 7, second = hint.immediate >> 7 & 15;
      ready = std::max(ready, delayed_until(wave, hint.immediate & 15));
      wave.delays = second << 4 * skip;
    }
    const Event& event = *wave.next;
    const Cost& cost = *event.cost;
    ready = std::max(ready, delayed_until(wave, wave.delays & 15));
    wave.operands = 0;
    for (const auto [first, count] : cost.reads) {
      for (unsigned n = 0; n < count; ++n) wave.operands = std::max(wave.operands, wave.written[first + n]);
    }
    if (!machine_.stalls_in_alu || !cost.is_vector_alu()) ready = std::max(ready, wave.operands);
    if (cost.is_vector_alu() || event.port_cycles != 0)
      ready = std::max(ready, wave.written[isa::kExec.code]);
    if (cost.role == Role::drain_alu) ready = std::max(ready, wave.alu_drained);
    for (unsigned queue = 0; queue < kQueueCount && (event.waits || !event.issued.empty()); ++queue) {
      const unsigned allowed =
          event.issued.has(static_cast<Queue>(queue)) ? Machine::kOutstanding - 1 : event.outstanding[queue];
      if (allowed != Event::kNoWait) ready = std::max(ready, wave.queues[queue].back(allowed + 1));
    }
    if (std::exchange(wave.must_await, false) || cost.role == Role::await) {
      wave.held_until = ready;
      ready = wave.group->barriers < wave.signals ? kNever : std::max(ready, wave.group->barrier_time);
    }
    slot.ready = ready;
    slot.pipe = cost.pipe;
  }

  void issue(Simd& simd, ResidentWave& wave, Time now) {
    const Event& event = *wave.next++;
    const Cost& cost = *event.cost;
    const Time start = std::max(now, wave.operands);
    wave.delays >>= 4;
    wave.clock = start + cost.issue + (event.jumps ? Machine::kTakenBranch : 0);
    if (cost.pipe != Pipe::none) simd.free[static_cast<size_t>(cost.pipe)] = start + cost.busy;
    const Time done = start + cost.latency;
    if (cost.is_vector_alu()) {
      simd.free[0] = start + cost.issue;
      (cost.pipe == Pipe::transcendental ? wave.transcendental_results : wave.vector_results).add(done);
      wave.alu_drained = std::max(wave.alu_drained, done);
    } else if (cost.pipe == Pipe::scalar) {
      wave.scalar_issue = start;
    }
    for (const auto [first, count] : cost.writes) std::fill_n(&wave.written[first], count, done);
    if (!event.issued.empty()) access_memory(wave, event, start);
    if (cost.role == Role::signal || cost.role == Role::barrier) {
      ++wave.signals;
      ++wave.group->signalled;
      wave.must_await = cost.role == Role::barrier;
      complete_barrier(*wave.group, wave.clock);
    }
  }

  void access_memory(ResidentWave& wave, const Event& event, Time start) {
    Time done = start + Machine::kScalarLatency;
    if (event.port_cycles != 0) {
      Time& port = (event.in_lds ? lds_ports_ : vector_ports_)[wave.simd / machine_.simds_per_port];
      port = std::max(port, start) + event.port_cycles;
      done = port + (event.in_lds ? Machine::kLdsLatency : memory_latency_);
    }
    for (unsigned queue = 0; queue < kQueueCount; ++queue) {
      auto& history = wave.queues[queue];
      if (event.issued.has(static_cast<Queue>(queue))) history.add(std::max(done, history.back(1)));
    }
  }

  void complete_barrier(ResidentGroup& group, Time now) {
    if (group.signalled < group.running) return;
    group.signalled = 0;
    ++group.barriers;
    group.barrier_time = now;
    for (Simd& simd : simds_) {
      for (Simd::WaveSlot& slot : simd.slots) {
        if (slot.wave->group != &group || slot.ready != kNever) continue;
        slot.ready = std::max(slot.wave->held_until, now);
        simd.wake = std::min(simd.wake, slot.ready);
      }
    }
  }

  void retire(ResidentWave& wave) {
    ResidentGroup& group = *wave.group;
    const Time now = wave.clock;
    end_ = std::max(end_, now);
    if (--group.running != 0) return complete_barrier(group, now);
    groups_.remove_if([&](const ResidentGroup& each) { return &each == &group; });
    if (started_ < total_) start_group(now);
  }

  std::span<const GroupTrace> traces_;
  Machine machine_;
  unsigned memory_latency_;
  u64 total_;
  u64 started_ = 0;
  Time end_ = 0;
  std::list<ResidentGroup> groups_;
  std::array<Simd, Machine::kSimds> simds_;
  std::array<Time, Machine::kSimds> vector_ports_{}, lds_ports_{};
};

}  // namespace

unsigned resident_groups(const Allocation& allocation, unsigned group_waves) {
  const Target target = allocation.target;
  const unsigned registers = vector_file_use(target, allocation.vgprs, allocation.agprs);
  unsigned waves = waves_per_simd(target, registers, 0, 0);
  if (target.processor->sgprs_per_simd != 0)
    waves = std::min(waves, target.processor->sgprs_per_simd / allocation.sgprs);
  unsigned groups = waves * Machine::kSimds / group_waves;
  if (allocation.lds_bytes != 0)
    groups = std::min(groups, target.processor->shared_lds_bytes / allocation.lds_bytes);
  return std::max(groups, 1U);
}

double cycles_per_group(std::span<const GroupTrace> groups, const Machine& machine, unsigned resident,
                        unsigned memory_latency) {
  const u64 total = divide_up(u64{kFillings} * resident, groups.size()) * groups.size();
  const Time cycles = Replay(groups, machine, memory_latency, total).run(resident);
  return static_cast<double>(cycles) / static_cast<double>(total);
}

}  // namespace lanewise::emulator
