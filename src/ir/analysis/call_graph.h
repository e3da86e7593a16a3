#pragma once

#include <span>
#include <vector>

#include "ir/module.h"

namespace lanewise::ir {

/// The function that a call names, or none if the call is indirect.
inline FunctionId callee_of(const Function& fn, const Inst& call) {
  const Inst& target = fn[call.operand(0)];
  return target.op == Op::function_address ? target.as<FunctionId>() : FunctionId();
}

/// What one function's code says of others.
struct References {
  std::vector<FunctionId> calls;  ///< One for each call, as `callee_of` gives it.
  std::vector<FunctionId> taken;  ///< Those whose address it uses other than to call them.
};

References find_references(const Function& fn);

/// The call that is the last thing a kernel does, with all its lanes, or none.
Value final_call(const Function& fn);

/// Whether other objects may call it.
inline bool is_exported(const Function& fn) {
  return !fn.kernel && !fn.is_external && (fn.linkage != Linkage::internal || !fn.aliases.empty());
}

/// Who may call whom. One node more than there are functions stands for the target of an indirect call, and
/// calls each function whose address is taken. In a relocatable module it also stands for the other
/// objects: it calls each exported function, and each function that the linker may supply calls it.
/// Costs: linear in the module.
class CallGraph {
 public:
  enum class Indirect : bool { ignored, followed };

  /// A strongly connected component (SCC): functions that can reach each other.
  struct Component {
    std::vector<FunctionId> members;
    bool recursive = false;
  };

  explicit CallGraph(const Module& module, Indirect indirect = Indirect::followed);

  size_t size() const { return callees_.size(); }
  FunctionId any_target() const { return FunctionId(size() - 1); }
  /// One for each call.
  std::span<const FunctionId> callees(FunctionId caller) const { return callees_[caller]; }

  /// Callees come before their callers.
  std::span<const Component> components() const { return components_; }

  bool operator==(const CallGraph& other) const { return callees_ == other.callees_; }

 private:
  void find_components();

  IdVector<FunctionId, std::vector<FunctionId>> callees_;
  std::vector<Component> components_;
};

}  // namespace lanewise::ir
