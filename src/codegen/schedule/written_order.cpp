#include "codegen/schedule/written_order.h"

#include <algorithm>
#include <utility>

#include "mir/machine.h"

namespace lanewise::codegen {
namespace {

using isa::Trait;
using isa::Unit;
using mir::Inst;

enum class KindName : uint8_t {
  other,
  valu,
  salu,
  matrix,
  transcendental,
  vector_read,
  vector_write,
  lds_read,
  lds_write
};

/// By `KindName`: the two bits of llvm.amdgcn.sched.barrier's mask that each let it pass: that of its class
/// (all ALU, all vector memory, all LDS), and its own.
constexpr auto kPassingBits = std::to_array<int32_t>(
    {0, 0x1 | 0x2, 0x1 | 0x4, 0x1 | 0x8, 0x1 | 0x400, 0x10 | 0x20, 0x10 | 0x40, 0x80 | 0x100, 0x80 | 0x200});

KindName kind_of(const Inst* inst) {
  using enum KindName;
  if (inst->is_pseudo() || inst->verbatim) return other;
  const bool loads = inst->has(Trait::loads);
  const bool is_one_way = loads != inst->has(Trait::stores);
  switch (inst->info().unit) {
    case Unit::valu: return valu;
    case Unit::salu: return salu;
    case Unit::matrix: return matrix;
    case Unit::transcendental: return transcendental;
    case Unit::vmem:
    case Unit::flat: return !is_one_way ? other : loads ? vector_read : vector_write;
    case Unit::lds: return !is_one_way ? other : loads ? lds_read : lds_write;
    default: return other;
  }
}

}  // namespace

void WrittenOrder::clear() {
  for (Kind& kind : kinds_) {
    kind.barrier = {};
    kind.since.clear();
  }
  last_wait_ = last_vector_access_ = last_lds_access_ = {};
}

void WrittenOrder::add(std::span<Inst* const> insts, ItemId token,
                       const std::function<void(ItemId)>& follow) {
  static_assert(kPassingBits.size() == kKinds);
  const Inst& first = *insts[0];
  if (first.pseudo == mir::Pseudo::schedule_barrier) {
    for (unsigned index = 0; index < kKinds; ++index) {
      if ((first.modifiers.offset & kPassingBits[index]) != 0) continue;
      Kind& kind = kinds_[index];
      std::ranges::for_each(kind.since, std::cref(follow));
      kind.since.clear();
      if (const ItemId earlier = std::exchange(kind.barrier, token)) follow(earlier);
    }
    return;
  }
  const KindName name = kind_of(&first);
  const bool is_mixed = std::ranges::count(insts, name, kind_of) != std::ssize(insts);
  Kind& kind = kinds_[static_cast<size_t>(is_mixed ? KindName::other : name)];
  if (kind.barrier) follow(kind.barrier);
  kind.since.push_back(token);
  order_counted(first, token, follow);
}

void WrittenOrder::order_counted(const Inst& inst, ItemId token, const std::function<void(ItemId)>& follow) {
  if (inst.is_pseudo()) return;
  const Unit unit = inst.info().unit;
  const bool waits = inst.verbatim && unit == Unit::control;
  if (!waits && !mir::is_vector_memory(unit)) return;
  if (last_wait_) follow(last_wait_);
  if (waits) last_wait_ = token;
  if (!inst.verbatim && !inst.access.counted) return;
  const auto chain = [&](ItemId& last) {
    if (const ItemId earlier = std::exchange(last, token)) follow(earlier);
  };
  if (unit != Unit::lds) chain(last_vector_access_);
  if (unit != Unit::vmem) chain(last_lds_access_);
}

}  // namespace lanewise::codegen
