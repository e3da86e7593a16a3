#include "codegen/finish/counters.h"

#include <bit>

#include "codegen/finish/kinds.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

using isa::Counter;
using isa::Op;
using isa::WaitInstruction;
using enum isa::Counter;

constexpr EventRule unordered(Counter counter) { return {counter, false, false}; }
constexpr EventRule counted_in_order(Counter counter) { return {counter, true, false}; }
constexpr EventRule written_in_order(Counter counter) { return {counter, true, true}; }

/// A flat access may leave the counter of the memory that it missed early.
constexpr std::array kGcnRules{
    /* vector_load */ written_in_order(vmcnt),
    /* sample */ written_in_order(vmcnt),
    /* flat_load */ unordered(vmcnt),
    /* vector_store */ counted_in_order(vmcnt),
    /* flat_store */ unordered(vmcnt),
    /* lds */ counted_in_order(lgkmcnt),
    /* flat_lds */ unordered(lgkmcnt),
    /* scalar_load */ unordered(lgkmcnt),
    /* message */ unordered(lgkmcnt),
    /* invalidation */ unordered(vmcnt),
};

/// From gfx11.5 a point sample may take the path of loads, and so overtake another sample.
constexpr std::array kRdnaRules{
    /* vector_load */ written_in_order(vmcnt),
    /* sample */ counted_in_order(vmcnt),
    /* flat_load */ counted_in_order(vmcnt),
    /* vector_store */ counted_in_order(vscnt),
    /* flat_store */ counted_in_order(vscnt),
    /* lds */ counted_in_order(lgkmcnt),
    /* flat_lds */ counted_in_order(lgkmcnt),
    /* scalar_load */ unordered(lgkmcnt),
    /* message */ unordered(lgkmcnt),
    /* invalidation */ unordered(vmcnt),
};

constexpr std::array kSplitRules{
    /* vector_load */ counted_in_order(vmcnt),
    /* sample */ counted_in_order(samplecnt),
    /* flat_load */ counted_in_order(vmcnt),
    /* vector_store */ counted_in_order(vscnt),
    /* flat_store */ counted_in_order(vscnt),
    /* lds */ counted_in_order(lgkmcnt),
    /* flat_lds */ counted_in_order(lgkmcnt),
    /* scalar_load */ unordered(kmcnt),
    /* message */ unordered(kmcnt),
    /* invalidation */ counted_in_order(vmcnt),
};

/// By generation.
constexpr CounterModel kModels[] = {
    {Generation::gfx7, 2, kGcnRules},   {Generation::gfx8, 2, kGcnRules},
    {Generation::gfx9, 2, kGcnRules},   {Generation::gfx10, 3, kRdnaRules},
    {Generation::gfx11, 3, kRdnaRules}, {Generation::gfx12, 5, kSplitRules},
};

bool suits(const WaitInstruction& instruction, const Wait& wait) {
  bool any = false;
  bool all = true;
  for (unsigned counter = 0; counter < kMaxCounters; ++counter) {
    if (instruction.fields[counter] == 0) continue;
    any |= wait.counts[counter] != Wait::kAny;
    all &= wait.counts[counter] != Wait::kAny;
  }
  return instruction.combines ? all : any;
}

bool returns_data(const mir::Inst& inst) { return inst.def_count != 0 && !inst.def().is_off(); }

Events vector_memory_events(const mir::Inst& inst) {
  if (loads_into_lds(inst)) return Event::vector_load;
  if (inst.is(Op::buffer_inv) || inst.is(Op::global_inv)) return Event::invalidation;
  if (!returns_data(inst))
    return inst.has(isa::Trait::stores) || writes_back(inst) ? Event::vector_store : Events();
  const bool samples =
      inst.info().format == isa::Format::mimg && (!inst.use(1).is_off() || inst.has(isa::Trait::gathers));
  return samples ? Event::sample : Event::vector_load;
}

}  // namespace

Events events_of(const mir::Inst& inst) {
  const isa::InstInfo& row = inst.info();
  switch (row.unit) {
    case isa::Unit::smem: return Event::scalar_load;
    case isa::Unit::vmem: return vector_memory_events(inst);
    case isa::Unit::flat:
      if (!memories_of(inst).local) return vector_memory_events(inst);
      return {Event::flat_lds, returns_data(inst) ? Event::flat_load : Event::flat_store};
    case isa::Unit::lds:
      if (inst.modifiers.gds) fail("{} on the global data share is not supported", row.name);
      return Event::lds;
    default:
      return row.immediate == isa::Immediate::message || inst.is(Op::s_barrier_signal_isfirst) ||
                     inst.is(Op::s_get_barrier_state)
                 ? Event::message
                 : Events();
  }
}

unsigned CounterModel::most(unsigned counter) const {
  unsigned width = 0;
  for (const WaitInstruction& instruction : isa::wait_instructions(generation)) {
    width = std::max<unsigned>(width, std::popcount(instruction.fields[counter]));
  }
  return low_bits(width);
}

Wait CounterModel::drain(Events events) const {
  Wait wait;
  for (unsigned rest = events.bits(); rest != 0; rest &= rest - 1) {
    wait.limit(rules[std::countr_zero(rest)].counter, 0);
  }
  return wait;
}

bool CounterModel::read(const mir::Inst& inst, Wait& wait) const {
  // A register operand adds to the count, which makes it unknown here.
  if (inst.use_count != 0 && inst.use(0).reg != isa::kNull) return false;
  const std::optional<Wait> asked = isa::read_wait(inst.op, inst.modifiers.offset, generation);
  if (asked) wait.limit(*asked);
  return asked.has_value();
}

void CounterModel::append(mir::Function& fn, Wait wait, mir::InstList& out) const {
  for (const WaitInstruction& instruction : isa::wait_instructions(generation)) {
    if (!suits(instruction, wait)) continue;
    unsigned immediate = instruction.other_bits;
    for (unsigned counter = 0; counter < counter_count; ++counter) {
      const unsigned field = instruction.fields[counter];
      if (field != 0) immediate |= isa::place_count(std::exchange(wait.counts[counter], Wait::kAny), field);
    }
    const bool takes_register = isa::info(instruction.op).use_count != 0;
    out.push_back(takes_register ? fn.create(instruction.op, {}, {mir::Operand::physical(isa::kNull)})
                                 : fn.create(instruction.op, {}, {}));
    out.back()->modifiers.offset = static_cast<int32_t>(immediate);
  }
}

const CounterModel& counter_model(Target target) { return kModels[static_cast<size_t>(target.generation())]; }

}  // namespace lanewise::codegen
