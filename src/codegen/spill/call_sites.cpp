#include "codegen/spill/call_sites.h"

#include <algorithm>
#include <array>
#include <utility>

#include "mir/analysis/timeline.h"
#include "mir/convention.h"
#include "mir/walk.h"

namespace lanewise::codegen {

using mir::Bank;
using mir::Value;

std::vector<CallSite> find_call_sites(const mir::Function& fn, const mir::Liveness& live) {
  std::vector<CallSite> sites;
  IdVector<Value, mir::BlockId> live_in(fn.values.size());  // The block in whose walk it is live now.
  for (const mir::BlockId block : fn.blocks.ids()) {
    if (std::ranges::count(fn[block].insts, mir::Pseudo::call, &mir::Inst::pseudo) == 0) continue;
    std::array<uint32_t, static_cast<size_t>(Bank::scc) + 1> live_bytes{};
    const auto bytes = [&](Bank bank) -> uint32_t& { return live_bytes[static_cast<size_t>(bank)]; };
    const auto count = [&](Bank bank) -> uint32_t { return divide_up(bytes(bank), mir::kRegisterBytes); };
    const auto read = [&](Value value) {
      if (std::exchange(live_in[value], block) != block) bytes(fn.bank(value)) += fn.values[value].bytes;
    };
    std::ranges::for_each(live.out[block], read);
    for (const mir::Inst* inst : mir::walk_back(fn, fn[block])) {
      mir::for_each_value(inst->defs(), [&](Value value) {
        if (std::exchange(live_in[value], {}) == block) bytes(fn.bank(value)) -= fn.values[value].bytes;
      });
      if (inst->pseudo == mir::Pseudo::call) {
        const size_t callee = inst->modifiers.offset - 1;
        sites.push_back({block,
                         mir::clobbers_of(fn, *inst),
                         {count(Bank::sgpr), count(Bank::vgpr), count(Bank::agpr)},
                         callee >= fn.callees.size() || fn.callees[callee].is_brief});
      }
      mir::for_each_value(inst->uses(), read);
    }
  }
  return sites;
}

unsigned peak_without_waiting_vgprs(const mir::Function& fn, const mir::Demand& demand,
                                    std::span<const CallSite> calls) {
  using mir::BlockId;
  IdVector<Value, uint8_t> waits(fn.values.size());
  std::vector<BlockId> calling;  // In order.
  BlockId marked;
  for (const CallSite& call : calls) {
    calling.push_back(call.block);
    if (call.is_brief || std::exchange(marked, call.block) == call.block) continue;
    for (const Value value : demand.live.out[call.block]) waits[value] = fn.bank(value) == Bank::vgpr;
  }
  const mir::Timeline timeline(fn);
  IdVector<Value, BlockId> named_in(fn.values.size());  // By the first block of the run.
  unsigned peak = 0;
  for (BlockId first(0), last; first.index < fn.blocks.size(); first = BlockId(last.index + 1)) {
    const auto call = std::ranges::lower_bound(calling, first);
    last = timeline.latch_of(first);
    if (!last || (call != calling.end() && *call <= last)) last = first;
    const auto name = [&](const mir::Inst* inst) {
      mir::for_each_value(inst->uses(), [&](Value value) { named_in[value] = first; });
    };
    for (BlockId block = first; block <= last; ++block.index) std::ranges::for_each(fn[block].insts, name);
    for (BlockId block = first; block <= last; ++block.index) {
      unsigned waiting_bytes = 0;
      for (const Value value : demand.live.in[block]) {
        if (waits[value] != 0 && named_in[value] != first) waiting_bytes += fn.values[value].bytes;
      }
      const unsigned waiting = waiting_bytes / mir::kRegisterBytes;
      peak = std::max(peak, demand.peaks[block].vgprs - std::min(waiting, demand.peaks[block].vgprs));
    }
  }
  return peak;
}

}  // namespace lanewise::codegen
