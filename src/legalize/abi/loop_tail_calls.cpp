#include "legalize/abi/loop_tail_calls.h"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/builder.h"
#include "ir/cfg.h"
#include "legalize/abi/inherit_modes.h"
#include "support/error.h"
#include "target/model/calling_convention.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

/// LLVM allows that only in the conventions tailcc and swifttailcc.
constexpr std::string_view kOtherTypes = "musttail calls between functions of different types";

bool must_tail(const Inst& inst) { return inst.op == Op::call && inst.flags.has(Flag::must_tail); }

auto signature_of(const Function& fn) {
  return std::tuple(fn.parameters, fn.results, fn.convention.scalar_arguments, fn.convention.stack_bytes);
}

/// The `must_tail` calls. After the functions comes a node for each signature, which stands for the target of
/// an indirect call and leads to each such function whose address is taken.
class TailGraph {
 public:
  TailGraph(const Module& module, std::span<const FunctionId> taken) : nodes_(module.functions.size()) {
    std::map<decltype(signature_of(module.functions.front())), FunctionId> targets;
    const auto any_target_like = [&](const Function& fn) {
      const auto [entry, is_new] = targets.try_emplace(signature_of(fn));
      return is_new ? entry->second = nodes_.add({}) : entry->second;
    };
    const auto add_edge = [&](FunctionId from, FunctionId to) {
      // The linker may replace a weak function, so its body cannot stand in for it.
      if (to.index < module.functions.size() && module.functions[to].linkage == Linkage::weak) return;
      nodes_[from].callees.push_back(to);
      nodes_[to].callers.push_back(from);
    };
    for (const FunctionId id : taken) add_edge(any_target_like(module.functions[id]), id);
    for (const FunctionId id : module.functions.ids()) {
      const Function& fn = module.functions[id];
      for (const Inst& inst : fn.insts) {
        if (must_tail(inst)) add_edge(id, callee_of(fn, inst) ? callee_of(fn, inst) : any_target_like(fn));
      }
    }
  }

  /// The connected parts of what lies on a cycle or between two, without the nodes for signatures.
  std::vector<std::vector<FunctionId>> find_groups(size_t function_count) {
    peel(&Node::callees, &Node::callers);
    peel(&Node::callers, &Node::callees);
    std::vector<std::vector<FunctionId>> groups;
    for (const FunctionId root : nodes_.ids()) {
      if (std::exchange(nodes_[root].is_done, true)) continue;
      std::vector<FunctionId>& group = groups.emplace_back(1, root);
      for (size_t next = 0; next < group.size(); ++next) {
        for (const Edges edges : {&Node::callees, &Node::callers}) {
          for (const FunctionId other : nodes_[group[next]].*edges) {
            if (!std::exchange(nodes_[other].is_done, true)) group.push_back(other);
          }
        }
      }
      std::erase_if(group, [&](FunctionId id) { return id.index >= function_count; });
    }
    return groups;
  }

 private:
  struct Node {
    std::vector<FunctionId> callees;
    std::vector<FunctionId> callers;
    bool is_done = false;
  };
  using Edges = std::vector<FunctionId> Node::*;

  /// Takes out the nodes from which every path along `forward` ends.
  void peel(Edges forward, Edges backward) {
    IdVector<FunctionId, size_t> open(nodes_.size());
    std::vector<FunctionId> ended;
    for (const FunctionId id : nodes_.ids()) {
      open[id] = (nodes_[id].*forward).size();
      if (open[id] == 0 || nodes_[id].is_done) ended.push_back(id);
    }
    for (const FunctionId id : ended) nodes_[id].is_done = true;
    for (size_t next = 0; next < ended.size(); ++next) {
      for (const FunctionId other : nodes_[ended[next]].*backward) {
        if (--open[other] == 0 && !std::exchange(nodes_[other].is_done, true)) ended.push_back(other);
      }
    }
  }

  IdVector<FunctionId, Node> nodes_;
};

/// Builds the function that holds a group's bodies. Before their own parameters it takes, in SGPRs, the
/// number of the body to start with and the address of any arguments in memory.
class LoopBuilder {
 public:
  LoopBuilder(Module& module, std::span<const FunctionId> members, std::span<const FunctionId> taken)
      : module_(module), members_(members), taken_(taken), build_(out_) {
    const Function& first = module.functions[members[0]];
    out_.name = first.name + ".tail_loop";
    out_.float_mode = first.float_mode;
    out_.modes = first.modes;
    out_.caps = first.caps;
    out_.results = first.results;
    convention_ = first.convention;
    types_.assign(first.parameters.begin(), first.parameters.end() - (convention_.stack_bytes != 0 ? 1 : 0));
    for (const FunctionId id : members) {
      if (signature_of(module.functions[id]) != signature_of(first)) refuse(kOtherTypes);
      numbers_.emplace(id, numbers_.size());
    }
    const unsigned added = convention_.stack_bytes != 0 ? 2 : 1;
    out_.convention.scalar_arguments = convention_.scalar_arguments + added;
    if (out_.convention.scalar_arguments > model::scalar_argument_dwords(module.target))
      refuse("musttail calls whose inreg arguments fill the SGPRs");
    out_.parameters.assign(added, Type::b32);
    out_.parameters.insert(out_.parameters.end(), types_.begin(), types_.end());
  }

  void run() {
    open_loop();
    BlockId test = header_.block;
    for (const FunctionId id : members_) {
      const BlockId body = copy_body(module_.functions[id]);
      build_.move_to(test);
      if (id == members_.back()) {
        build_.jump(body);
      } else {
        test = out_.blocks.add({});
        build_.branch(build_.icmp(IntPredicate::eq, header_.phis[0], build_.b32(numbers_.at(id))), body,
                      test);
      }
    }
    if (lookup_.block) look_up_target();
    close(header_);
    const Convention convention = out_.convention;
    const FunctionId loop = module_.functions.add(std::move(out_));
    for (const FunctionId id : members_) call_loop(module_.functions[id], numbers_.at(id), loop, convention);
  }

 private:
  /// A block with a phi for what to run, and one for each argument.
  struct Join {
    BlockId block;
    std::vector<Value> phis;
    std::vector<std::vector<Value>> arrivals;
  };

  [[noreturn]] void refuse(std::string_view calls) const {
    fail("{}: recursion through {} is not supported", module_.functions[members_[0]].name, calls);
  }

  Join make_join(Type target) {
    Join join{.block = out_.blocks.add({})};
    join.phis.push_back(append(out_, join.block, Op::phi, target));
    for (const Type type : types_) join.phis.push_back(append(out_, join.block, Op::phi, type));
    return join;
  }

  void jump_to(Join& join, Value target, std::span<const Value> arguments) {
    std::vector<Value>& arrival = join.arrivals.emplace_back(1, target);
    arrival.insert(arrival.end(), arguments.begin(), arguments.end());
    build_.jump(join.block);
  }

  void close(const Join& join) {
    for (size_t index = 0; index < join.phis.size(); ++index) {
      std::vector<Value> operands;
      operands.reserve(join.arrivals.size());
      for (const std::vector<Value>& arrival : join.arrivals) operands.push_back(arrival[index]);
      out_.set_operands(join.phis[index], operands);
    }
  }

  void open_loop() {
    out_.blocks.add({});
    std::vector<Value> parameters;
    for (const Type type : out_.parameters) {
      const Value parameter = build_.emit(Op::parameter, type, {}, Index(parameters.size()));
      const bool is_scalar = parameters.size() < out_.convention.scalar_arguments;
      parameters.push_back(is_scalar ? build_.op(Op::read_first_lane, {parameter}) : parameter);
    }
    if (convention_.stack_bytes != 0) stack_arguments_ = parameters[1];
    // Each body's dynamic variables start here again, so they are given back as by a return.
    if (std::ranges::any_of(members_, [&](FunctionId id) { return module_.functions[id].has_dynamic_stack; }))
      stack_base_ = build_.emit(Op::stack_pointer, Type::b32, {});
    header_ = make_join(Type::b32);
    jump_to(header_, parameters[0], std::span(parameters).last(types_.size()));
  }

  /// What stands for an instruction that is not copied, or none.
  Value replacement_for(const Function& source, const Inst& inst) {
    // Lanes that come from different calls meet in the loop, so each call picks its first lane itself.
    const bool is_scalar_parameter = inst.op == Op::read_first_lane &&
                                     source[inst.operand(0)].op == Op::parameter &&
                                     source[inst.operand(0)].index() < convention_.scalar_arguments;
    if (is_scalar_parameter) return replacement_for(source, source[inst.operand(0)]);
    switch (inst.op) {
      case Op::constant: return out_.constant(inst.type, inst.bits());
      case Op::undef: return out_.undef(inst.type);
      case Op::stack_pointer: return stack_base_;
      case Op::parameter:
        return inst.index() < types_.size() ? header_.phis[1 + inst.index()] : stack_arguments_;
      default: return {};
    }
  }

  /// Returns the copy of its entry.
  BlockId copy_body(const Function& source) {
    out_.modes |= source.modes & kModesOfCode;
    out_.is_unoptimized |= source.is_unoptimized;
    out_.has_dynamic_stack |= source.has_dynamic_stack;
    const uint32_t first_slot = out_.slots.size();
    const uint32_t first_block = out_.blocks.size();
    out_.slots.insert(out_.slots.end(), source.slots.begin(), source.slots.end());
    for (const auto& [slot, variable] : source.debug.variables) {
      if (slot) out_.debug.variables.push_back({StackSlotId(first_slot + slot.index), variable});
    }
    IdVector<Value, Value> values(source.insts.size());
    for (const Value value : source.insts.ids()) values[value] = replacement_for(source, source[value]);

    for (const Block& block : source.blocks) {
      const BlockId id = out_.blocks.add({});
      for (const BlockId from : block.predecessors)
        out_[id].predecessors.emplace_back(first_block + from.index);
      for (const BlockId to : block.successors) out_[id].successors.emplace_back(first_block + to.index);
      for (const Value value : block.insts) {
        if (values[value]) continue;
        const Inst& inst = source[value];
        const Payload payload =
            inst.payload.is<StackSlotId>() ? StackSlotId(first_slot + inst.slot().index) : inst.payload;
        out_.location = inst.location;
        values[value] = append(out_, id, inst.op, inst.type, inst.operands(), payload);
        out_[values[value]].flags = inst.flags;
      }
    }
    out_.location = {};
    const uint32_t end = out_.blocks.size();
    for (BlockId id(first_block); id.index < end; ++id.index) {
      for (const Value value : out_[id].insts) {
        for (Value& operand : out_[value].operands()) operand = values[operand];
      }
    }
    for (BlockId id(first_block); id.index < end; ++id.index) replace_call(id);
    return BlockId(first_block);
  }

  /// The front end has already copied the arguments in memory to where the caller found its own.
  void replace_call(BlockId block) {
    std::vector<Value>& insts = out_[block].insts;
    const auto place = std::ranges::find_if(insts, [&](Value value) { return must_tail(out_[value]); });
    if (place == insts.end() || !out_[block].successors.empty()) return;
    const Inst call = out_[*place];
    const FunctionId callee = callee_of(out_, call);
    if (callee ? !numbers_.contains(callee)
               : std::ranges::none_of(members_, [&](FunctionId id) { return is_taken(id); })) {
      if (convention_.stack_bytes != 0) out_[*place].flags = {};  // They are no longer this function's own.
      return;
    }
    const auto type_of = [&](Value value) { return out_[value].type; };
    if (!std::ranges::equal(call.operands().subspan(1), module_.functions[members_[0]].parameters, {},
                            type_of))
      refuse(kOtherTypes);
    insts.erase(place, insts.end());
    build_.move_to(block);
    std::vector<Value> arguments(call.operands().begin() + 1, call.operands().end());
    arguments.resize(types_.size());
    for (Value& scalar : std::span(arguments).first(convention_.scalar_arguments))
      scalar = build_.op(Op::read_first_lane, {scalar});
    if (callee) return jump_to(header_, build_.b32(numbers_.at(callee)), arguments);
    if (convention_.stack_bytes != 0 || convention_.scalar_arguments != 0)
      refuse("indirect musttail calls with inreg arguments or arguments in memory");
    if (!lookup_.block) lookup_ = make_join(Type::b64);
    jump_to(lookup_, call.operand(0), arguments);
  }

  bool is_taken(FunctionId id) const { return std::ranges::binary_search(taken_, id); }

  /// An indirect call goes round the loop if its target is one of the group, and is made otherwise.
  void look_up_target() {
    close(lookup_);
    build_.move_to(lookup_.block);
    const Value none = build_.b32(members_.size());
    Value number = none;
    for (const FunctionId id : members_) {
      if (!is_taken(id)) continue;
      const Value address = build_.emit(Op::function_address, Type::b64, {}, id);
      number = build_.select(build_.icmp(IntPredicate::eq, lookup_.phis[0], address),
                             build_.b32(numbers_.at(id)), number);
    }
    const BlockId inside = out_.blocks.add({});
    const BlockId outside = out_.blocks.add({});
    build_.branch(build_.icmp(IntPredicate::eq, number, none), outside, inside);
    build_.move_to(inside);
    jump_to(header_, number, std::span(lookup_.phis).subspan(1));
    build_.move_to(outside);
    return_call(build_, lookup_.phis, convention_, true);
  }

  static void return_call(Builder& build, std::span<const Value> operands, Convention convention,
                          bool is_tail) {
    const Value call =
        build.emit(Op::call, Type::none, operands, convention, is_tail ? Flag::tail : InstFlags());
    std::vector<Value> results;
    for (const Type type : build.function().results)
      results.push_back(build.emit(Op::call_result, type, {call}, Index(results.size())));
    build.emit(Op::ret, Type::none, results);
  }

  static void call_loop(Function& fn, uint32_t number, FunctionId loop, Convention convention) {
    fn.take_body(Function());
    fn.debug.variables.clear();
    fn.has_dynamic_stack = false;
    Builder build(fn, fn.blocks.add({}));
    std::vector<Value> operands{build.emit(Op::function_address, Type::b64, {}, loop), build.b32(number)};
    for (const Type type : fn.parameters)
      operands.push_back(build.emit(Op::parameter, type, {}, Index(operands.size() - 2)));
    const bool uses_stack = fn.convention.stack_bytes != 0;
    if (uses_stack) std::rotate(operands.begin() + 2, operands.end() - 1, operands.end());
    return_call(build, operands, convention, !uses_stack);
  }

  Module& module_;
  std::span<const FunctionId> members_;
  std::span<const FunctionId> taken_;  // Sorted.
  std::map<FunctionId, uint32_t> numbers_;
  Convention convention_;    // The members'.
  std::vector<Type> types_;  // Of their parameters in registers.
  Function out_;
  Builder build_;
  Join header_;
  Join lookup_;
  Value stack_arguments_;
  Value stack_base_;
};

}  // namespace

void loop_tail_calls(Module& module, ModuleAnalyses& /*analyses*/) {
  const auto has_any = [](const Function& fn) {
    return !fn.kernel && std::ranges::any_of(fn.insts, must_tail);
  };
  if (std::ranges::none_of(module.functions, has_any)) return;
  const CallGraph graph(module);
  const std::span<const FunctionId> taken = graph.callees(graph.any_target());
  for (const std::vector<FunctionId>& group : TailGraph(module, taken).find_groups(module.functions.size()))
    LoopBuilder(module, group, taken).run();
}

}  // namespace lanewise::legalize
