#include "codegen/finish/cache_rules.h"

#include <algorithm>

namespace lanewise::codegen {
namespace {

using isa::CacheScope;
using isa::Op;

constexpr CacheBits kGlc{.glc = true};
constexpr CacheBits kGlcSlc{.glc = true, .slc = true};
constexpr CacheBits kGlcDlc{.glc = true, .dlc = true};

constexpr ScopeRules kGcnDevice{.load = kGlc, .invalidations = {{{Op::buffer_wbinvl1_vol}}}};

constexpr CacheRules kGcn{
    .volatile_load = kGlc,
    .nontemporal_load = kGlcSlc,
    .nontemporal_store = kGlcSlc,
    .group = {.spans_caches = false},
    .agent = kGcnDevice,
    .system = kGcnDevice,
};

/// Its L2 may hold lines of memory that other devices write.
constexpr CacheRules kCdna2 = [] {
  CacheRules rules = kGcn;
  rules.system.write_back = {Op::buffer_wbl2};
  rules.system.invalidations = {{{Op::buffer_invl2}, {Op::buffer_wbinvl1_vol}}};
  return rules;
}();

constexpr CacheBits kSc0 = kGlc;
constexpr CacheBits kSc1{.scc = true};
constexpr CacheBits kSc0Sc1{.glc = true, .scc = true};
constexpr CacheBits kNt{.slc = true};

/// One device has several L2 caches. In an update sc0 asks for the old value, and no bit means the device.
constexpr CacheRules kCdna3{
    .volatile_load = kSc0Sc1,
    .volatile_store = kSc0Sc1,
    .nontemporal_load = kNt,
    .nontemporal_store = kNt,
    .group = {.spans_caches = false, .load = kSc0, .store = kSc0},
    .agent = {.load = kSc1,
              .store = kSc1,
              .write_back = {Op::buffer_wbl2, kSc1},
              .invalidations = {{{Op::buffer_inv, kSc1}}}},
    .system = {.load = kSc0Sc1,
               .store = kSc0Sc1,
               .update = kSc1,
               .write_back = {Op::buffer_wbl2, kSc0Sc1},
               .invalidations = {{{Op::buffer_inv, kSc0Sc1}}}},
};

constexpr ScopeRules kRdnaGroup{.load = kGlc, .invalidations = {{{Op::buffer_gl0_inv}}}};

constexpr ScopeRules rdna_device(CacheBits load) {
  return {.load = load, .invalidations = {{{Op::buffer_gl1_inv}, {Op::buffer_gl0_inv}}}};
}

constexpr CacheRules kGfx10{
    .volatile_load = kGlcDlc,
    .nontemporal_load = {.slc = true},
    .nontemporal_store = kGlcSlc,
    .group = kRdnaGroup,
    .agent = rdna_device(kGlcDlc),
    .system = rdna_device(kGlcDlc),
};

constexpr CacheRules kGfx11{
    .volatile_load = kGlcDlc,
    .volatile_store = {.dlc = true},
    .nontemporal_load = {.slc = true, .dlc = true},
    .nontemporal_store = {.glc = true, .slc = true, .dlc = true},
    .group = kRdnaGroup,
    .agent = rdna_device(kGlc),
    .system = rdna_device(kGlc),
};

constexpr ScopeRules gfx12_scope(CacheScope scope) {
  const CacheBits bits{.scope = scope};
  return {.load = bits,
          .store = bits,
          .update = bits,
          .write_back = {scope == CacheScope::system ? Op::global_wb : Op::count, bits},
          .invalidations = {{{Op::global_inv, bits}}}};
}

constexpr CacheRules kGfx12{
    .volatile_load = {.scope = CacheScope::system},
    .volatile_store = {.scope = CacheScope::system},
    .nontemporal_load = {.th = 1},
    .nontemporal_store = {.th = 1},
    .group = gfx12_scope(CacheScope::se),
    .agent = gfx12_scope(CacheScope::device),
    .system = gfx12_scope(CacheScope::system),
};

constexpr CacheRules with_group(CacheRules rules, const ScopeRules& group) {
  rules.group = group;
  return rules;
}

/// The waves share an L0 cache, so nothing is invalidated. Their accesses can still reach it out of order.
constexpr ScopeRules kOneComputeUnit{};
constexpr CacheRules kGfx10CuMode = with_group(kGfx10, kOneComputeUnit);
constexpr CacheRules kGfx11CuMode = with_group(kGfx11, kOneComputeUnit);
constexpr CacheRules kGfx12CuMode = with_group(kGfx12, kOneComputeUnit);

constexpr CacheRules kCdna2Split = with_group(kCdna2, kGcnDevice);
constexpr CacheRules kCdna3Split =
    with_group(kCdna3, {.load = kSc0, .store = kSc0, .invalidations = {{{Op::buffer_inv, kSc0}}}});

}  // namespace

void CacheBits::add_to(isa::Modifiers& modifiers) const {
  modifiers.glc |= glc;
  modifiers.slc |= slc;
  modifiers.dlc |= dlc;
  modifiers.scc |= scc;
  if (th != 0) modifiers.th = th;
  modifiers.scope = std::max(CacheScope{modifiers.scope}, scope);
}

const CacheRules& cache_rules(Target target) {
  const bool cu_mode = target.modes.has(Mode::cu_mode);
  switch (target.generation()) {
    case Generation::gfx10: return cu_mode ? kGfx10CuMode : kGfx10;
    case Generation::gfx11: return cu_mode ? kGfx11CuMode : kGfx11;
    case Generation::gfx12: return cu_mode ? kGfx12CuMode : kGfx12;
    default: break;
  }
  const bool is_split = target.modes.has(Mode::tg_split);
  if (target.has(Feature::scope_cache_bits)) return is_split ? kCdna3Split : kCdna3;
  if (!isa::is_available(Op::buffer_invl2, target)) return kGcn;
  return is_split ? kCdna2Split : kCdna2;
}

}  // namespace lanewise::codegen
