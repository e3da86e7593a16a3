#include "codegen/finish/release_vgprs.h"

#include "codegen/finish/counters.h"
#include "mir/analysis/register_usage.h"
#include "mir/walk.h"
#include "target/model/system_codes.h"
#include "target/occupancy.h"

namespace lanewise::codegen {
namespace {

using isa::Format;
using isa::Op;
using isa::Trait;

/// Follows which kinds of store may be outstanding. The message also gives up the wave's scratch memory, so
/// it is not sent while a scratch store may be.
class VgprReleaser {
 public:
  enum class Store : uint8_t { global, scratch };
  using State = Flags<Store, uint8_t>;

  explicit VgprReleaser(mir::Function& fn) : fn_(fn), counters_(fn.target) {}

  static bool join(State& into, const State& other) {
    const bool grows = !into.has_all(other);
    into |= other;
    return grows;
  }

  const State& run(mir::BlockId block, const State& entry, mir::InstList& out) {
    pending_ = entry;
    for (mir::Inst* inst : mir::walk(fn_, fn_[block])) {
      if (inst->is(Op::s_endpgm) && pending_ == Store::global) {
        // The message needs an s_nop before it (requiresNopBeforeDeallocVGPRs in LLVM's GCNSubtarget.h).
        out.push_back(create_with_immediate(fn_, Op::s_nop, 0));
        out.push_back(create_with_immediate(fn_, Op::s_sendmsg, model::kMessageDeallocVgprs));
      }
      out.push_back(inst);
      track(*inst);
    }
    return pending_;
  }

 private:
  void track(const mir::Inst& inst) {
    const isa::InstInfo& row = inst.info();
    if (Wait wait; row.unit == isa::Unit::control && counters_.read(inst, wait)) {
      if (wait.counts[counters_[WaitEvent::vector_store].counter] == 0) pending_ = {};
    } else if (inst.has(Trait::stores) && events_of(inst).has_any(kStoreEvents)) {
      const bool may_be_scratch =
          row.format == Format::scratch || (row.format == Format::flat && fn_.scratch_bytes != 0);
      pending_.set(may_be_scratch ? Store::scratch : Store::global);
    }
  }

  mir::Function& fn_;
  WaitCounters counters_;
  State pending_;
};

bool vgprs_limit_occupancy(const mir::Function& fn) {
  const unsigned free = vgprs_for_waves(fn.target, fn.target.processor->max_waves_per_simd);
  return fn.budget.vgprs > free && count_registers(fn).vgprs > free;
}

}  // namespace

void release_vgprs(mir::Function& fn) {
  // The stores of other functions are not followed, and may be to scratch.
  if (!fn.target.has(Feature::vgpr_release_message) || fn.frame.has_pointers()) return;
  if (!vgprs_limit_occupancy(fn)) return;
  VgprReleaser releaser(fn);
  rewrite_forward(fn, releaser);
}

}  // namespace lanewise::codegen
