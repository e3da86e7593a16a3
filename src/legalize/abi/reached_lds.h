#pragma once

#include <optional>

#include "ir/analysis/call_graph.h"
#include "target/model/memory_limits.h"

namespace lanewise::legalize {

/// Sorted, and each once.
using LdsVariables = std::vector<ir::GlobalId>;
using LdsUses = IdVector<ir::FunctionId, LdsVariables>;

void sort_and_unique(LdsVariables& variables);

/// For each kernel, the variables that the functions which it reaches use. `used` has each function's own.
/// Costs: a walk for each kernel, which ends at functions that reach few variables. If `may_give_up`, it gives
///        none once that is far from linear.
std::optional<LdsUses> find_callee_variables(const ir::Module& module, const ir::CallGraph& graph,
                                             const LdsUses& used, bool may_give_up);

/// Addresses that hold in every kernel, as with LLVM's module strategy for LDS. A kernel may so pay for
/// variables that it does not reach, but only for those of kernels that share LDS with it, directly or
/// through others.
struct CommonAddresses {
  /// Of the variables that callees use, but for those that the input has placed or the launch sizes.
  std::vector<std::pair<ir::GlobalId, uint64_t>> addresses;
  /// All that the launch sizes share an address. This is the most aligned of those that callees use.
  ir::GlobalId launch_sized;
  /// For each kernel, the variable of its callees that ends last, and `launch_sized` if they use any such.
  LdsUses decisive;
};

/// Gives none if the input has placed a variable that the launch sizes.
/// Costs: nearly linear.
std::optional<CommonAddresses> find_common_addresses(const ir::Module& module, const ir::CallGraph& graph,
                                                     const LdsUses& used);

constexpr uint64_t kWidestLdsAccess = 4 * model::kMaxVectorAccessDwords;

/// A variable is aligned for accesses of up to `access_bytes`, as far as it holds any.
uint64_t lds_alignment(const ir::Global& variable, uint64_t access_bytes);

}  // namespace lanewise::legalize
