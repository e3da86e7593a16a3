#include "legalize/abi/inline_calls.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "ir/builder.h"
#include "ir/cfg.h"
#include "legalize/abi/inherit_modes.h"
#include "support/error.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

// A function's size includes what is inlined into it. One that has a single call is inlined at any size, and
// so is every function of a module that `avoids_calls`. The limits are tuned trades of the cost of a call
// against code size and compile time.

/// A function of up to this size is inlined at every call.
constexpr size_t kMaxSmallInstructions = 1024;
/// A function that is not small stays if it is larger than this, or has more calls than `kMaxCopies`: it
/// then runs long enough to pay for the call, and the copies would crowd the instruction cache.
constexpr size_t kMaxDuplicatedInstructions = size_t{1} << 14;
constexpr size_t kMaxCopies = 7;
/// A call that ends its kernel costs little, as it is made once and preserves no registers, so copies may add
/// only this many instructions.
constexpr size_t kMaxFinalGrowth = 4096;
/// A cold call stays if it would be one of several copies of a function that is larger than this, which is
/// about what a call and its arguments take.
constexpr size_t kMaxColdInstructions = 48;
/// Once so many instructions have been copied into one function, its other calls stay.
constexpr size_t kMaxInlinedInstructions = size_t{1} << 20;
/// Ever smaller functions are copied until the module stays within the larger of these. Both are arbitrary,
/// and keep many kernels that share a chain of calls from each taking a copy of it.
constexpr size_t kMinModuleBound = size_t{1} << 18;
constexpr size_t kMaxModuleGrowth = 32;

using FunctionSet = IdVector<FunctionId, uint8_t>;

struct CallCount {
  size_t all = 0;
  size_t final = 0;  ///< Those that a kernel ends with.
};

/// Which calls are inlined.
class Policy {
 public:
  Policy(const Module& module, const CallGraph& graph);

  bool is_inlinable(FunctionId id) const { return inlinable_[id] != 0; }
  bool has_several_calls(FunctionId id) const { return counts_[id].all > 1; }
  /// `is_repeated` says that the call itself is one of several copies.
  bool inlines(const Inst& call, FunctionId callee, bool is_repeated) const {
    const bool stays_cold = call.flags.has(Flag::cold) && !module_.avoids_calls &&
                            sizes_[callee] > kMaxColdInstructions &&
                            (is_repeated || has_several_calls(callee));
    return is_inlinable(callee) && !stays_cold;
  }
  /// Of the function, once the chosen calls in it are inlined.
  size_t size(FunctionId id) const { return sizes_[id]; }

 private:
  /// Returns the size of the module that results.
  size_t choose(const CallGraph& graph, size_t most_copied);

  const Module& module_;
  IdVector<FunctionId, CallCount> counts_;
  IdVector<FunctionId, size_t> sizes_;
  FunctionSet inlinable_;
};

/// The copying of one function. Each function has at most one in progress.
struct InlineFrame {
  const Function* source = nullptr;
  bool active = false;
  bool is_repeated = false;  // It, or what it is copied into, is one of several copies.
  InstFlags kept_flags;      // Of the calls in it that stay.
  Location call_site;
  uint32_t first_slot = 0;
  IdVector<Value, Value> values;
  IdVector<BlockId, BlockId> first;  // Calls split a block, so its copy begins and ends in different ones.
  IdVector<BlockId, BlockId> last;
  BlockId block;  // Where the copying has got to.
  size_t position = 0;
  std::vector<Value> arguments;
  Value kept_call;             // The call that it made last, unless that was inlined.
  std::vector<Value> results;  // Of the call that it made last.
  std::vector<BlockId> returns;
};

/// The locations of inlined code: those of the callee, with the call after their own chain of calls.
class InlinedLocations {
 public:
  explicit InlinedLocations(SourceMap& sources) : places_(sources.places) {}

  /// The call stands in where the callee, like a library's function, has no location.
  Location at(Location location, Location call) {
    if (!location || !call) return location ? location : call;
    const auto key_of = [&](Location own) { return uint64_t{own.index} << 32 | call.index; };
    Location outer = call;
    for (; location; location = places_[location].inlined_at) {
      if (const auto known = copies_.find(key_of(location)); known != copies_.end()) {
        outer = known->second;
        break;
      }
      chain_.push_back(location);
    }
    for (const Location own : chain_ | std::views::reverse) {
      SourcePlace place = places_[own];
      place.inlined_at = outer;
      outer = copies_[key_of(own)] = places_.add(place);
    }
    chain_.clear();
    return outer;
  }

 private:
  IdVector<Location, SourcePlace>& places_;
  std::unordered_map<uint64_t, Location> copies_;
  std::vector<Location> chain_;
};

class Inliner {
 public:
  Inliner(Module& module, const Policy& policy)
      : module_(module), policy_(policy), locations_(module.sources), builder_(out_) {}

  /// Replaces the body of `fn`, which is the module's function `id`.
  void run(FunctionId id, Function& fn) {
    out_.insts.reserve(std::min<size_t>(policy_.size(id), kMaxInlinedInstructions));
    out_.blocks.add({});
    enter(id).kept_flags = {Flag::tail, Flag::must_tail, Flag::cold};
    while (!stack_.empty()) {
      InlineFrame& copy = *stack_.back();
      if (copy.block.index < copy.source->blocks.size()) {
        copy_next(copy);
      } else {
        leave(copy);
      }
    }
    fn.modes |= out_.modes;
    fn.is_unoptimized |= out_.is_unoptimized;
    fn.debug.variables = std::move(out_.debug.variables);
    fn.take_body(std::move(out_));
  }

 private:
  InlineFrame& enter(FunctionId id) {
    const Function& source = module_.functions[id];
    InlineFrame& copy = copies_[id.index];
    if (!copy.source) {
      copy.source = &source;
      out_.modes |= source.modes & kModesOfCode;
      out_.is_unoptimized |= source.is_unoptimized;
      copy.values.resize(source.insts.size());
      copy.first.resize(source.blocks.size());
      copy.last.resize(source.blocks.size());
      copy.first_slot = out_.slots.size();
      out_.slots.insert(out_.slots.end(), source.slots.begin(), source.slots.end());
    }
    for (const BlockId block : source.blocks.ids())
      copy.first[block] = block == kEntry ? builder_.block() : out_.blocks.add({});
    copy.active = true;
    copy.call_site = out_.location;
    copy.block = kEntry;
    copy.position = 0;
    copy.returns.clear();
    stack_.push_back(&copy);
    return copy;
  }

  Value mapped(InlineFrame& copy, Value value) {
    const Inst& inst = (*copy.source)[value];
    Value& result = copy.values[value];
    if (!result)
      result = inst.op == Op::constant ? out_.constant(inst.type, inst.bits()) : out_.undef(inst.type);
    return result;
  }

  void copy_next(InlineFrame& copy) {
    ++copied_;
    if (copy.position == 0) builder_.move_to(copy.first[copy.block]);
    const Value value = (*copy.source)[copy.block].insts[copy.position++];
    const Inst& inst = (*copy.source)[value];
    out_.location = locations_.at(inst.location, copy.call_site);
    operands_.clear();
    if (inst.op != Op::phi && inst.op != Op::call_result) {
      for (const Value operand : inst.operands()) operands_.push_back(mapped(copy, operand));
    }

    if (inst.op == Op::parameter && stack_.size() > 1) {
      copy.values[value] = copy.arguments[inst.index()];
    } else if (inst.op == Op::call) {
      call(copy, inst);
    } else if (inst.op == Op::call_result && copy.kept_call) {
      copy.values[value] = builder_.emit(inst.op, inst.type, {copy.kept_call}, inst.payload);
    } else if (inst.op == Op::call_result) {
      // A call through a pointer may expect other results than its callee gives, which is undefined.
      const bool given =
          inst.index() < copy.results.size() && out_[copy.results[inst.index()]].type == inst.type;
      copy.values[value] = given ? copy.results[inst.index()] : out_.undef(inst.type);
    } else if (inst.op == Op::ret && stack_.size() > 1) {
      copy.returns.push_back(copy.block);
    } else {
      const Payload payload =
          inst.payload.is<StackSlotId>() ? StackSlotId(copy.first_slot + inst.slot().index) : inst.payload;
      copy.values[value] = builder_.emit(inst.op, inst.type, operands_, payload, inst.flags);
    }

    if (inst.has(Trait::terminator)) {
      copy.last[copy.block] = builder_.block();
      copy.block = BlockId(copy.block.index + 1);
      copy.position = 0;
    }
  }

  void call(InlineFrame& caller, const Inst& inst) {
    const Inst& target = out_[operands_[0]];
    const FunctionId id = target.op == Op::function_address ? target.as<FunctionId>() : FunctionId();
    const auto arguments = std::span(operands_).subspan(1);
    const auto type_of = [&](Value value) { return out_[value].type; };
    // A copied call is a tail call only if the one that it came through was, and no frame holds arguments.
    const bool uses_stack = inst.as<Convention>().stack_bytes != 0;
    const InstFlags flags =
        inst.flags & (uses_stack && stack_.size() > 1 ? InstFlags(Flag::cold) : caller.kept_flags);
    if (id && policy_.inlines(inst, id, caller.is_repeated) && !copies_[id.index].active &&
        copied_ < kMaxInlinedInstructions &&
        std::ranges::equal(arguments, module_.functions[id].parameters, {}, type_of)) {
      caller.kept_call = {};
      InlineFrame& callee = enter(id);
      callee.arguments.assign(arguments.begin(), arguments.end());
      callee.is_repeated = caller.is_repeated || policy_.has_several_calls(id);
      callee.kept_flags = uses_stack ? InstFlags(Flag::cold) : flags | Flag::cold;
    } else {
      caller.kept_call = builder_.emit(Op::call, Type::none, operands_, inst.payload, flags);
    }
  }

  void leave(InlineFrame& copy) {
    const Function& source = *copy.source;
    for (const BlockId block : source.blocks.ids()) {
      for (const BlockId from : source[block].predecessors)
        out_[copy.first[block]].predecessors.push_back(copy.last[from]);
      for (const BlockId to : source[block].successors)
        out_[copy.last[block]].successors.push_back(copy.first[to]);
      for (const Value phi : phis(source, block)) {
        operands_.clear();
        for (const Value operand : source[phi].operands()) operands_.push_back(mapped(copy, operand));
        out_.set_operands(copy.values[phi], operands_);
      }
    }
    copy_variables(copy);
    copy.active = false;
    stack_.pop_back();
    if (!stack_.empty()) join_returns(copy, stack_.back()->results);
  }

  /// An inlined function finds its arguments in memory in the slot that its caller has put them in.
  void copy_variables(const InlineFrame& copy) {
    for (auto [slot, variable] : copy.source->debug.variables) {
      if (slot) {
        slot.index += copy.first_slot;
      } else if (stack_.size() > 1) {
        const Inst& arguments = out_[copy.arguments.back()];
        if (arguments.op != Op::slot_address) continue;
        slot = arguments.slot();
      }
      variable.inlined_at = locations_.at(variable.inlined_at, copy.call_site);
      out_.debug.variables.push_back({slot, variable});
    }
  }

  /// Leaves the builder where the caller goes on.
  void join_returns(InlineFrame& copy, std::vector<Value>& results) {
    const Function& source = *copy.source;
    const bool single = copy.returns.size() == 1;
    const BlockId join = single ? copy.last[copy.returns[0]] : out_.blocks.add({});
    if (!single) {
      for (const BlockId block : copy.returns) {
        builder_.move_to(copy.last[block]);
        builder_.jump(join);
      }
    }
    builder_.move_to(join);
    results.clear();
    for (const Type type : source.results) {
      operands_.clear();
      for (const BlockId block : copy.returns)
        operands_.push_back(mapped(copy, source[source[block].terminator()].operand(results.size())));
      results.push_back(single ? operands_[0] : builder_.emit(Op::phi, type, operands_));
    }
  }

  const Module& module_;
  const Policy& policy_;
  InlinedLocations locations_;
  Function out_;
  Builder builder_;
  std::unordered_map<uint32_t, InlineFrame> copies_;  // By function.
  std::vector<InlineFrame*> stack_;
  std::vector<Value> operands_;
  size_t copied_ = 0;
};

bool is_worth_copying(size_t size, CallCount calls) {
  if (calls.all <= 1 || size <= kMaxSmallInstructions) return true;
  if (calls.final == calls.all) return size * (calls.all - 1) <= kMaxFinalGrowth;
  return size <= kMaxDuplicatedInstructions && calls.all <= kMaxCopies;
}

Policy::Policy(const Module& module, const CallGraph& graph)
    : module_(module), counts_(graph.size()), sizes_(graph.size()), inlinable_(graph.size()) {
  for (const FunctionId id : module.functions.ids()) {
    for (const FunctionId callee : graph.callees(id)) ++counts_[callee].all;
    const Function& fn = module.functions[id];
    if (const Value last = final_call(fn); last && callee_of(fn, fn[last]))
      ++counts_[callee_of(fn, fn[last])].final;
  }
  size_t input = 0;
  for (const Function& fn : module.functions) input += fn.insts.size();
  size_t most_copied = kMaxDuplicatedInstructions;
  while (choose(graph, most_copied) > std::max(kMinModuleBound, kMaxModuleGrowth * input) && most_copied != 0)
    most_copied /= 2;
}

size_t Policy::choose(const CallGraph& graph, size_t most_copied) {
  size_t total = 0;
  for (const CallGraph::Component& component : graph.components()) {
    for (const FunctionId id : component.members) {
      if (id == graph.any_target()) continue;
      const Function& fn = module_.functions[id];
      sizes_[id] = fn.insts.size();
      for (const Inst& inst : graph.callees(id).empty() ? std::span<const Inst>() : std::span(fn.insts)) {
        const FunctionId callee = inst.op == Op::call ? callee_of(fn, inst) : FunctionId();
        if (callee && inlines(inst, callee, has_several_calls(id))) sizes_[id] += sizes_[callee];
      }
      const bool pays =
          is_worth_copying(sizes_[id], counts_[id]) && (!has_several_calls(id) || sizes_[id] <= most_copied);
      inlinable_[id] = !component.recursive && !fn.kernel && !fn.blocks.empty() && !fn.never_inline &&
                       !fn.has_dynamic_stack && (module_.avoids_calls || pays);
      if (!is_inlinable(id)) total += sizes_[id];
    }
  }
  return total;
}

void check_calls(const Module& module, const Function& caller, std::span<const FunctionId> callees) {
  for (const FunctionId id : callees) {
    if (!id) continue;
    const Function& callee = module.functions[id];
    if (callee.blocks.empty() && !callee.is_external)
      fail("{}: call to '{}', which the module does not define", caller.name, callee.name);
    if (callee.kernel) fail("{}: call to the kernel '{}' is not supported", caller.name, callee.name);
  }
}

}  // namespace

void inline_calls(Module& module, ModuleAnalyses& /*analyses*/) {
  for (Function& fn : module.functions)
    if (!fn.blocks.empty()) sort_blocks(fn);

  const CallGraph graph(module, CallGraph::Indirect::ignored);
  const Policy policy(module, graph);

  FunctionSet needed(module.functions.size());
  std::vector<FunctionId> work;
  const auto need = [&](FunctionId id) {
    if (id && !std::exchange(needed[id], true)) work.push_back(id);
  };
  for (const FunctionId id : module.functions.ids()) {
    if (module.functions[id].kernel || is_exported(module.functions[id])) need(id);
  }
  for (const Global& global : module.globals) {
    for (const StoredAddress& address : global.addresses) need(address.function);
  }
  while (!work.empty()) {
    const FunctionId id = work.back();
    work.pop_back();
    Function& fn = module.functions[id];
    if (fn.is_external) continue;
    if (std::ranges::any_of(graph.callees(id),
                            [&](FunctionId callee) { return policy.is_inlinable(callee); })) {
      Inliner(module, policy).run(id, fn);
      if (policy.is_inlinable(id)) sort_blocks(fn);  // It may yet be copied itself.
    }
    References references = find_references(fn);
    if (!references.calls.empty() || !references.taken.empty()) {
      // Unreachable calls go now, so that the call graph stays the same when a later pass sorts the blocks.
      sort_blocks(fn);
      references = find_references(fn);
    }
    check_calls(module, fn, references.calls);
    std::ranges::copy_if(references.calls, std::back_inserter(fn.banned_callees),
                         [&](FunctionId callee) { return callee && module.functions[callee].ban; });
    std::ranges::for_each(references.calls, need);
    std::ranges::for_each(references.taken, need);
  }
  for (const FunctionId id : module.functions.ids()) {
    if (needed[id]) continue;
    module.functions[id].blocks.clear();
    module.functions[id].free_instructions();
    module.functions[id].is_external = false;
  }
}

}  // namespace lanewise::legalize
