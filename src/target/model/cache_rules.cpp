#include "target/model/cache_rules.h"

#include "target/extension.h"

namespace lanewise::model {
namespace {

using enum CacheInst;
using enum Generation;

constexpr CacheBits kGlc{.glc = true};
constexpr CacheBits kGlcSlc{.glc = true, .slc = true};
constexpr CacheBits kGlcDlc{.glc = true, .dlc = true};

constexpr ScopeRules kGcnDevice{.load = kGlc, .invalidations = {{{buffer_wbinvl1_vol}}}};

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
  rules.system.write_back = {buffer_wbl2};
  rules.system.invalidations = {{{buffer_invl2}, {buffer_wbinvl1_vol}}};
  return rules;
}();

constexpr CacheBits kSc0 = kGlc;
constexpr CacheBits kSc1{.scc = true};
constexpr CacheBits kSc0Sc1{.glc = true, .scc = true};
constexpr CacheBits kNt{.slc = true};

/// One device has several L2 caches. In a read-modify-write sc0 asks for the old value, and without sc1 the
/// scope is the device.
constexpr CacheRules kCdna3{
    .volatile_load = kSc0Sc1,
    .volatile_store = kSc0Sc1,
    .nontemporal_load = kNt,
    .nontemporal_store = kNt,
    .group = {.spans_caches = false, .load = kSc0, .store = kSc0},
    .agent = {.load = kSc1,
              .store = kSc1,
              .write_back = {buffer_wbl2, kSc1},
              .invalidations = {{{buffer_inv, kSc1}}}},
    .system = {.load = kSc0Sc1,
               .store = kSc0Sc1,
               .read_modify_write = kSc1,
               .write_back = {buffer_wbl2, kSc0Sc1},
               .invalidations = {{{buffer_inv, kSc0Sc1}}}},
};

constexpr ScopeRules kRdnaGroup{.load = kGlc, .invalidations = {{{buffer_gl0_inv}}}};

constexpr ScopeRules rdna_device(CacheBits load) {
  return {.load = load, .invalidations = {{{buffer_gl1_inv}, {buffer_gl0_inv}}}};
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

constexpr ScopeRules with_scope(CacheScope scope) {
  const CacheBits bits{.scope = scope};
  return {.load = bits,
          .store = bits,
          .read_modify_write = bits,
          .write_back = {scope == CacheScope::system ? global_wb : none, bits},
          .invalidations = {{{global_inv, bits}}}};
}

constexpr uint8_t kNontemporalHint = 1;  // TH_LOAD_NT and TH_STORE_NT.

constexpr CacheRules kGfx12{
    .volatile_load = {.scope = CacheScope::system},
    .volatile_store = {.scope = CacheScope::system},
    .nontemporal_load = {.th = kNontemporalHint},
    .nontemporal_store = {.th = kNontemporalHint},
    .group = with_scope(CacheScope::se),
    .agent = with_scope(CacheScope::device),
    .system = with_scope(CacheScope::system),
};

/// A family's rules, in each mode that changes which caches a work-group shares.
struct RulesByMode {
  CacheRules plain;
  CacheRules cu_mode;
  CacheRules tg_split;
};

constexpr RulesByMode with_cu_mode(const CacheRules& plain) {
  RulesByMode rules{plain, plain, plain};
  // The waves share an L0 cache, so nothing is invalidated. Their accesses can still reach it out of order.
  rules.cu_mode.group = {};
  return rules;
}

constexpr RulesByMode with_tg_split(const CacheRules& plain, const ScopeRules& split_group) {
  RulesByMode rules{plain, plain, plain};
  rules.tg_split.group = split_group;
  return rules;
}

constexpr RulesByMode kCdna2ByMode = with_tg_split(kCdna2, kGcnDevice);
constexpr RulesByMode kCdna3ByMode =
    with_tg_split(kCdna3, {.load = kSc0, .store = kSc0, .invalidations = {{{buffer_inv, kSc0}}}});

constexpr PerGeneration<RulesByMode> kRules{{
    {gfx7, {kGcn, kGcn, kGcn}},
    {gfx8, {kGcn, kGcn, kGcn}},
    {gfx9, {kGcn, kGcn, kGcn}},
    {gfx10, with_cu_mode(kGfx10)},
    {gfx11, with_cu_mode(kGfx11)},
    {gfx12, with_cu_mode(kGfx12)},
}};

const RulesByMode& rules_of(Target target) {
  if (target.has(Feature::scope_cache_bits)) return kCdna3ByMode;
  if (target.processor->extensions.has(Extension::l2_invalidate)) return kCdna2ByMode;
  return kRules[target.generation()];
}

}  // namespace

const CacheRules& cache_rules(Target target) {
  const RulesByMode& rules = rules_of(target);
  if (target.modes.has(Mode::tg_split)) return rules.tg_split;
  return target.modes.has(Mode::cu_mode) ? rules.cu_mode : rules.plain;
}

}  // namespace lanewise::model
