#pragma once

// The memory model of each family, as data. What a work-group needs depends on the function's modes: it spans
// two L0 caches from gfx10 unless in CU mode, and several caches on CDNA only under tgsplit.

#include <array>
#include <cstdint>

#include "isa/inst.h"
#include "target/access.h"

namespace lanewise::codegen {

struct CacheBits {
  bool glc = false;
  bool slc = false;
  bool dlc = false;
  bool scc = false;
  uint8_t th = 0;
  isa::CacheScope scope = isa::CacheScope::cu;

  void add_to(isa::Modifiers& modifiers) const;
};

struct CacheOperation {
  isa::Op op = isa::Op::count;  ///< `Op::count` for none.
  CacheBits bits;
};

/// For atomics and fences of one scope.
struct ScopeRules {
  /// The scope's waves may use different caches, so a global access must be awaited to be ordered.
  bool spans_caches = true;
  CacheBits load;
  CacheBits store;
  CacheBits update;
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

}  // namespace lanewise::codegen
