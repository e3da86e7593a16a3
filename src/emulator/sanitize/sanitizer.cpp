#include "emulator/sanitize/sanitizer.h"

#include "emulator/sanitize/races.h"
#include "emulator/sanitize/unset_values.h"

namespace lanewise::emulator {
namespace sanitize {
namespace {

/// What the two detectors need to know of an instruction, worked out when it first runs.
struct Plan {
  u64 address = 0;
  Plan* follower = nullptr;  ///< The one that last ran after it.
  bool is_indexed = false;
  bool is_vector_alu = false;
  Ordering ordering;
  Flow flow;
};

class Sanitizer final : public Observer {
 public:
  Sanitizer(const Dispatch& dispatch, Target target, const Settings& settings)
      : target_(target),
        program_(dispatch.executable.program(target.wave_size)),
        reporter_(dispatch, settings),
        races_(dispatch, target, reporter_),
        unset_(program_, reporter_) {}

  void start_group(Group& group) override {
    races_.start_group(group);
    unset_.start_group(group);
  }

  void before(Wave& wave) override {
    Plan* plan = running_->follower;
    if (plan == nullptr || plan->address != wave.address) plan = running_->follower = &plan_at(wave.address);
    running_ = plan;
    if (plan->is_indexed || (wave.mode.has(Mode::kIndexing) && plan->is_vector_alu)) [[unlikely]] {
      return before_indexed(wave);
    }
    unset_.before(wave, plan->flow);
  }

  void after(Wave& wave, u64 /*falls_to*/) override {
    std::span<const Doubt> doubts;
    if (running_->ordering.action != Ordering::Action::none)
      doubts = races_.observe(wave, running_->ordering);
    if (running_->ordering.action == Ordering::Action::end) unset_.end_wave(wave);
    if (running_->flow.shape != Flow::Shape::accesses) return;
    unset_.after_access(wave, running_->flow);
    for (const Doubt& doubt : doubts) unset_.distrust(wave, running_->flow, doubt.lanes, doubt.finding);
  }

  void complete_barrier(Group& group) override { races_.complete_barrier(group); }

 private:
  [[gnu::noinline]] Plan& plan_at(u64 address) {
    const auto [entry, is_new] = plans_.try_emplace(address);
    if (is_new) {
      const isa::Issue issue = program_.issue_at(address);
      entry->second = {.address = address,
                       .is_indexed = isa::info(issue.inst.op).traits.has(isa::Trait::indexed),
                       .is_vector_alu = isa::is_vector_alu(isa::info(issue.inst.op).format),
                       .ordering = ordering_of(issue.inst, target_),
                       .flow = flow_of(issue, target_)};
    }
    return entry->second;
  }

  [[gnu::noinline]] void before_indexed(Wave& wave) {
    // Under the GPR index mode, only the lowest byte is the index.
    unset_.check_index(wave, running_->is_indexed ? UINT32_MAX : 0xff);
    const u32 m0 = wave.read_scalar(isa::kM0, Type::b32);
    const auto [entry, is_new] = indexed_flows_.try_emplace({wave.address, m0});
    if (is_new) entry->second = flow_of(with_index(running_->flow.issue, m0), target_);
    unset_.before(wave, entry->second);
  }

  Target target_;
  Program& program_;
  Reporter reporter_;
  RaceDetector races_;
  UnsetValues unset_;
  std::unordered_map<u64, Plan> plans_;
  std::map<std::pair<u64, u32>, Flow> indexed_flows_;  ///< By address and M0.
  Plan start_;
  Plan* running_ = &start_;
};

}  // namespace
}  // namespace sanitize

std::unique_ptr<Observer> make_sanitizer(const Dispatch& dispatch, const Allocation& allocation,
                                         const Settings& settings) {
  return std::make_unique<sanitize::Sanitizer>(dispatch, allocation.target, settings);
}

}  // namespace lanewise::emulator
