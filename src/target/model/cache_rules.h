#pragma once

// The memory model of each family, as the code sequences of AMDGPUUsage, "Memory Model", give it. What a
// work-group needs depends on the function's modes: it spans two L0 caches from gfx10 unless in CU mode, and
// several caches on CDNA only under tgsplit.

#include <array>
#include <cstdint>

#include "target/access.h"
#include "target/model/cache_scope.h"

namespace lanewise::model {

/// The modifiers of a memory instruction that steer the caches.
struct CacheBits {
  bool glc = false;
  bool slc = false;
  bool dlc = false;
  bool scc = false;
  uint8_t th = 0;
  CacheScope scope = CacheScope::cu;
};

/// The instructions that write a cache back or invalidate it.
enum class CacheInst : uint8_t {
  none,
  buffer_wbinvl1_vol,
  buffer_wbl2,
  buffer_invl2,
  buffer_inv,
  buffer_gl0_inv,
  buffer_gl1_inv,
  global_wb,
  global_inv
};

struct CacheOperation {
  CacheInst inst = CacheInst::none;
  CacheBits bits;
};

/// For atomics and fences of one scope.
struct ScopeRules {
  /// The scope's waves may use different caches, so a global access must be awaited to be ordered.
  bool spans_caches = true;
  CacheBits load;
  CacheBits store;
  CacheBits read_modify_write;
  CacheOperation write_back;  ///< Before a release.
  /// After an acquire. The outer cache goes first, or the inner one could refill from its stale lines.
  std::array<CacheOperation, 2> invalidations;
};

struct CacheRules {
  CacheBits volatile_load;
  CacheBits volatile_store;
  CacheBits nontemporal_load;
  CacheBits nontemporal_store;
  ScopeRules group;
  ScopeRules agent;
  ScopeRules system;

  const ScopeRules& operator[](Scope scope) const {
    return scope == Scope::system ? system : scope == Scope::agent ? agent : group;
  }
};

const CacheRules& cache_rules(Target target);

}  // namespace lanewise::model
