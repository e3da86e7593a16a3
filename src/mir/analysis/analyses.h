#pragma once

#include <optional>

#include "mir/analysis/dominators.h"
#include "mir/analysis/fixed_registers.h"
#include "mir/analysis/pressure.h"

namespace lanewise::mir {

enum class Analysis : uint8_t { dominators, demand, fixed_registers };

/// What a pass returns: the analyses that it has left true or has brought up to date.
using Preserved = Flags<Analysis, uint8_t>;
constexpr Preserved kPreservesAll{Analysis::dominators, Analysis::demand, Analysis::fixed_registers};

/// For a pass that, if it `changed` anything, left the blocks, the edges and the fixed operands alone.
constexpr Preserved all_but_demand_if(bool changed) {
  return changed ? kPreservesAll.without(Analysis::demand) : kPreservesAll;
}

/// The analyses of one function. Each is computed when a pass first asks for it, and kept until a pass fails
/// to preserve it. A pass therefore gives the same result whether or not others ran before it.
class Analyses {
 public:
  explicit Analyses(const Function& fn) : fn_(fn) {}

  const Dominators& dominators() { return dominators_ ? *dominators_ : dominators_.emplace(fn_); }
  /// Liveness and register pressure. A pass may update it in place.
  Demand& demand() { return demand_ ? *demand_ : demand_.emplace(measure_demand(fn_)); }
  const FixedRegisters& fixed_registers() {
    return fixed_ ? *fixed_ : fixed_.emplace(find_fixed_registers(fn_));
  }

  /// Null unless it is at hand. For a pass that would update it, but has no use for it.
  Demand* cached_demand() { return demand_ ? &*demand_ : nullptr; }

  void keep_only(Preserved preserved);

  /// Throws `InternalError` if what is kept differs from a fresh computation.
  void verify() const;

 private:
  const Function& fn_;
  std::optional<Dominators> dominators_;
  std::optional<Demand> demand_;
  std::optional<FixedRegisters> fixed_;
};

}  // namespace lanewise::mir
