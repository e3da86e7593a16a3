#include "codegen/allocate/narrow_webs.h"

#include "mir/blocks.h"

namespace lanewise::codegen {
namespace {

using isa::Trait;
using mir::BlockId;
using mir::Inst;
using mir::kRegisterBytes;
using mir::Operand;
using mir::Value;

/// A value that lives for fewer instructions is left whole, as it frees a register too briefly. Tuned.
constexpr uint32_t kShortestLife = 12;

/// Whether a move beside the instruction, which runs in the lanes that are on, cannot stand in for an
/// operand.
bool needs_own_operands(const mir::Function& fn, const Inst& inst) {
  if (inst.is_pseudo()) return inst.pseudo != mir::Pseudo::call && inst.pseudo != mir::Pseudo::start;
  const auto is_whole_wave = [&](const Operand& def) {
    return def.is_values() && fn.bank(def.value()) == mir::Bank::wave_vgpr;
  };
  return inst.verbatim || inst.waterfall != 0 || isa::is_dpp(inst.form) ||
         inst.info().unit == isa::Unit::matrix || inst.info().format == isa::Format::mimg ||
         inst.info().traits.has_any({Trait::cross_lane, Trait::ignores_exec, Trait::indexed}) ||
         std::ranges::any_of(inst.defs(), is_whole_wave);
}

}  // namespace

size_t end_of_own_lanes(const mir::Block& block) {
  const auto writes_exec = [](const Inst* inst) {
    return inst->has(Trait::writes_exec) || std::ranges::any_of(inst->defs(), [](const Operand& def) {
             return def.is_register() && def.reg == isa::kExec;
           });
  };
  const auto end = block.insts.begin() + static_cast<ptrdiff_t>(mir::end_of_lanes(block));
  const auto begin = std::min(end, block.insts.begin() + static_cast<ptrdiff_t>(mir::body_start(block)));
  return std::find_if(begin, end, writes_exec) - block.insts.begin();
}

Value NarrowWebs::root(Value value) {
  while (roots_[value] != value) value = roots_[value] = roots_[roots_[value]];
  return value;
}

void NarrowWebs::include(Web& web, const Operand& source) const {
  const Widths::Extent extent = widths_.extent(source);
  web.extent = {std::max(web.extent.zero, extent.zero), std::max(web.extent.sign, extent.sign)};
}

NarrowWebs::NarrowWebs(mir::Function& fn, const mir::Demand& demand, const Widths& widths)
    : fn_(fn), demand_(demand), widths_(widths), roots_(fn.values.size()), webs_(fn.values.size()) {
  for (const Value value : fn_.values.ids()) roots_[value] = value;
  for (const mir::Block& block : fn_.blocks) {
    for (const Inst* phi : block.phis)
      mir::for_each_value(phi->uses(), [&](Value value) { roots_[root(value)] = root(phi->def().value()); });
  }
  for (const Value value : fn_.values.ids()) {
    Web& own = web(value);
    own.demanded = std::max<unsigned>(own.demanded, widths_.demanded(value));
    own.is_barred |= !is_vgpr(value);
  }
  IdVector<Value, uint32_t> defined(fn_.values.size());
  for (const BlockId id : fn_.blocks.ids()) {
    const mir::Block& block = fn_[id];
    for (const Value value : demand_.live.out[id]) web(value).lives_long = true;
    for (const Inst* phi : block.phis) {
      for (const Operand& use : phi->uses()) {
        if (use.is_constant()) include(web(phi->def().value()), use);
      }
      web(phi->def().value()).lives_long = true;
    }
    const size_t begin = mir::body_start(block);
    const size_t end = end_of_own_lanes(block);
    for (uint32_t index = 0; index < block.insts.size(); ++index) {
      const Inst& inst = *block.insts[index];
      mir::for_each_value(inst.uses(), [&](Value value) {
        if (index >= defined[value] + kShortestLife) web(value).lives_long = true;
      });
      mir::for_each_value(inst.defs(), [&](Value value) {
        defined[value] = index;
        if (is_vgpr(value)) include(web(value), Operand(value));
      });
      if (index < begin || index >= end || needs_own_operands(fn_, inst))
        mir::for_each_value(inst.all_operands(), [&](Value value) { web(value).is_barred = true; });
    }
  }
}

template <typename Visit>
void NarrowWebs::for_each_value_in(BlockId block, Visit visit) {
  std::ranges::for_each(demand_.live.in[block], visit);
  for (const Inst* phi : fn_[block].phis) visit(phi->def().value());
  for (const Inst* inst : fn_[block].insts) mir::for_each_value(inst->defs(), visit);
}

unsigned NarrowWebs::least_pressure() {
  unsigned least = 0;
  for (const BlockId block : fn_.blocks.ids()) {
    const unsigned peak = demand_.peaks[block].vgprs;
    if (peak <= least) continue;
    unsigned saved = 0;
    for_each_value_in(block, [&](Value value) { saved += kRegisterBytes - web(value).fewest_bytes(); });
    least = std::max(least, peak - std::min(saved, peak * (kRegisterBytes - 1)) / kRegisterBytes);
  }
  return least;
}

void NarrowWebs::find_candidates(unsigned most_vgprs) {
  for (const BlockId block : fn_.blocks.ids()) {
    if (demand_.peaks[block].vgprs > most_vgprs)
      for_each_value_in(block, [&](Value value) { web(value).is_crowded = true; });
  }
  count_moves();
}

bool NarrowWebs::reaches(const Inst& inst, unsigned operand, Narrowing narrowing) const {
  if (operand < inst.def_count) return reaches_def(fn_, inst, narrowing.bytes);
  const unsigned index = operand - inst.def_count;
  return reaches_use(fn_, inst, index, narrowing, widths_.demanded(inst, index));
}

void NarrowWebs::count_moves() {
  const auto is_candidate = [&](Value value) { return web(value).is_crowded && web(value).may_narrow(); };
  for (const mir::Block& block : fn_.blocks) {
    const uint64_t weight = weight_of(block);
    for (const Inst* written : block.insts) {
      if (!names_any(*written, is_candidate)) continue;
      const Inst* equivalent = equivalent_with_parts(fn_, widths_, *written);
      const Inst& inst = equivalent != nullptr ? *equivalent : *written;
      for (unsigned operand = 0; operand < inst.def_count + inst.use_count; ++operand) {
        for (const Value value : inst.operands[operand].values()) {
          if (!is_candidate(value)) continue;
          Web& own = web(value);
          own.accesses += weight;
          for (const unsigned bytes : {1, 2}) {
            if (own.in(bytes).bytes == bytes && !reaches(inst, operand, own.in(bytes)))
              own.moves[bytes - 1] += weight;
          }
        }
      }
    }
  }
}

IdVector<Value, uint8_t> NarrowWebs::choose(Effort effort) {
  constexpr uint64_t kAccessesForEachMove = 4;  // What makes a web cheap. Tuned.
  IdVector<Value, uint8_t> chosen(roots_.size());
  for (const Value value : roots_.ids()) {
    const Web& own = web(value);
    chosen[value] = kRegisterBytes;
    for (const unsigned bytes : {2, 1}) {
      if (own.is_crowded && own.in(bytes).bytes == bytes &&
          (effort == Effort::all_webs || own.moves[bytes - 1] * kAccessesForEachMove <= own.accesses))
        chosen[value] = bytes;
    }
  }
  return chosen;
}

}  // namespace lanewise::codegen
