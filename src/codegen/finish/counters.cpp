#include "codegen/finish/counters.h"

#include "support/error.h"

namespace lanewise::codegen {
namespace {

using isa::Op;

// Only exports, GDS and pixel shaders' parameter loads use gfx11's expcnt, and compute code has none.
enum Gfx11Counter : uint8_t { vmcnt, lgkmcnt, vscnt };

constexpr std::array<Counter, 3> kGfx11Counters{{
    {.op = Op::s_waitcnt, .idle = 0xfff7, .shift = 10, .most = 63},
    {.op = Op::s_waitcnt, .idle = 0xfff7, .shift = 4, .most = 63},
    {.op = Op::s_waitcnt_vscnt, .idle = 0x3f, .shift = 0, .most = 63},
}};

constexpr CounterModel kGfx11{
    .counters = kGfx11Counters,
    .rules = {{
        /* vector_load */ {.counter = vmcnt, .counts_in_order = true, .writes_in_order = true},
        /* sample */ {.counter = vmcnt, .counts_in_order = true, .writes_in_order = true},
        /* flat_load */ {.counter = vmcnt, .counts_in_order = true},
        /* vector_store */ {.counter = vscnt, .counts_in_order = true},
        /* lds */ {.counter = lgkmcnt, .counts_in_order = true},
        /* scalar_load */ {.counter = lgkmcnt},
        /* message */ {.counter = lgkmcnt},
    }},
};

bool returns_data(const mir::Inst& inst) { return inst.def_count != 0 && !inst.def().is_off(); }

Events vector_memory_events(const mir::Inst& inst) {
  if (!returns_data(inst)) return inst.has(isa::Trait::stores) ? Event::vector_store : Events();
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
    case isa::Unit::flat: return {Event::lds, returns_data(inst) ? Event::flat_load : Event::vector_store};
    case isa::Unit::lds:
      if (inst.modifiers.gds) fail("{} on the global data share is not supported", row.name);
      return Event::lds;
    default: return row.immediate == isa::Immediate::message ? Event::message : Events();
  }
}

bool CounterModel::read(const mir::Inst& inst, Wait& wait) const {
  // A register operand adds to the count, which makes it unknown here.
  if (inst.use_count != 0 && inst.use(0).reg != isa::kNull) return false;
  bool found = false;
  for (unsigned index = 0; index < counters.size(); ++index) {
    const Counter& counter = counters[index];
    if (!inst.is(counter.op)) continue;
    found = true;
    const unsigned count = inst.modifiers.offset >> counter.shift & counter.most;
    if (count != counter.most) wait.limit(index, count);
  }
  return found;
}

void CounterModel::append(mir::Function& fn, const Wait& wait, InstList& out) const {
  mir::Inst* inst = nullptr;
  for (unsigned index = 0; index < counters.size(); ++index) {
    const Counter& counter = counters[index];
    if (wait.counts[index] == Wait::kAny) continue;
    if (inst == nullptr || inst->op != counter.op) {
      const bool takes_register = isa::info(counter.op).use_count != 0;
      inst = takes_register ? fn.create(counter.op, {}, {mir::Operand::physical(isa::kNull)})
                            : fn.create(counter.op, {}, {});
      inst->modifiers.offset = counter.idle;
      out.push_back(inst);
    }
    inst->modifiers.offset &= ~(counter.most << counter.shift);
    inst->modifiers.offset |= wait.counts[index] << counter.shift;
  }
}

const CounterModel& counter_model(Target target) {
  if (target.generation() == Generation::gfx11) return kGfx11;
  fail("the wait counters of {} are not supported", target.processor->name);
}

}  // namespace lanewise::codegen
