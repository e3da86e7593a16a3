#include "check/counters.h"

#include "support/bits.h"

namespace lanewise::check {
namespace {

using enum isa::Op;

struct CounterRule {
  std::string_view name;
  isa::Op wait;            ///< The instruction that waits on this counter alone.
  uint8_t mask = kNoWait;  ///< Of the bits that the count has.
};

/// By `Counter`.
constexpr std::array kSplitCounters{
    CounterRule{"loadcnt", s_wait_loadcnt},   CounterRule{"samplecnt", s_wait_samplecnt},
    CounterRule{"storecnt", s_wait_storecnt}, CounterRule{"dscnt", s_wait_dscnt},
    CounterRule{"kmcnt", s_wait_kmcnt, 31},
};

CounterRule rule_of(Counter counter, Target target) {
  if (target.has(Feature::split_counters)) return kSplitCounters[static_cast<size_t>(counter)];
  const GenerationRules& rules = generation_rules(target);
  const auto mask_of = [](unsigned width) { return static_cast<uint8_t>(low_bits(width)); };
  const Counter shared = shared_counter(counter, target);
  if (shared == Counter::load)
    return {"vmcnt", s_waitcnt_vmcnt, mask_of(rules.vmcnt.width + rules.vmcnt_high.width)};
  if (shared == Counter::store) return {"vscnt", s_waitcnt_vscnt};
  return {"lgkmcnt", s_waitcnt_lgkmcnt, mask_of(rules.lgkmcnt.width)};
}

/// The count that the instruction waits for, in the low bits. All ones if it does not wait on this counter.
uint32_t field_of(const Instruction& instruction, Counter counter, Target target) {
  const uint32_t bits = instruction.modifiers().offset;
  if (instruction.is(s_wait_idle) || (instruction.is(s_waitcnt) && target.has(Feature::split_counters)))
    return 0;
  if (instruction.is(rule_of(counter, target).wait) && instruction.reads.empty()) return bits;
  if (instruction.is(s_wait_loadcnt_dscnt) || instruction.is(s_wait_storecnt_dscnt)) {
    if (counter == Counter::lds) return bits;
    if (counter == (instruction.is(s_wait_loadcnt_dscnt) ? Counter::load : Counter::store)) return bits >> 8;
  }
  if (!instruction.is(s_waitcnt) || counter == Counter::store) return UINT32_MAX;
  const GenerationRules& rules = generation_rules(target);
  if (counter != Counter::load) return rules.lgkmcnt.read(bits);
  return rules.vmcnt.read(bits) | rules.vmcnt_high.read(bits) << rules.vmcnt.width;
}

}  // namespace

Counter shared_counter(Counter counter, Target target) {
  if (target.has(Feature::split_counters)) return counter;
  if (counter == Counter::lds || counter == Counter::scalar) return Counter::lds;
  return counter == Counter::store && target.has(Feature::store_counter) ? counter : Counter::load;
}

std::string_view counter_name(Counter counter, Target target) { return rule_of(counter, target).name; }

unsigned greatest_count(Counter counter, Target target) { return rule_of(counter, target).mask - 1; }

uint8_t wait_count(const Instruction& instruction, Counter counter, Target target) {
  if (!instruction.has(Property::waits)) return kNoWait;
  const uint8_t mask = rule_of(counter, target).mask;
  const uint8_t count = field_of(instruction, shared_counter(counter, target), target) & mask;
  return count == mask ? kNoWait : count;
}

}  // namespace lanewise::check
