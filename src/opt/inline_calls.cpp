#include "opt/inline_calls.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/cfg.h"
#include "support/error.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// The copying of one function. Without recursion, each function has at most one in progress.
struct Copy {
  const Function* source = nullptr;
  bool active = false;
  uint32_t first_slot = 0;
  IdVector<Value, Value> values;
  IdVector<BlockId, BlockId> first;  // Calls split a block, so its copy begins and ends in different ones.
  IdVector<BlockId, BlockId> last;
  BlockId block;  // Where the copying has got to.
  size_t position = 0;
  std::vector<Value> arguments;
  std::vector<Value> results;  // Of the call that it made last.
  std::vector<BlockId> returns;
};

class Inliner {
 public:
  explicit Inliner(const Module& module)
      : module_(module), builder_(out_), copies_(module.functions.size()) {}

  Function run(FunctionId id) {
    const Function& kernel = module_.functions[id];
    out_.name = kernel.name;
    out_.linkage = kernel.linkage;
    out_.float_mode = kernel.float_mode;
    out_.kernel = kernel.kernel;
    out_.blocks.add({});
    enter(id);
    while (!stack_.empty()) {
      Copy& copy = *stack_.back();
      if (copy.block.index < copy.source->blocks.size()) {
        copy_next(copy);
      } else {
        leave(copy);
      }
    }
    return std::move(out_);
  }

 private:
  Copy& enter(FunctionId id) {
    const Function& source = module_.functions[id];
    Copy& copy = copies_[id];
    if (!copy.source) {
      copy.source = &source;
      copy.values.resize(source.insts.size());
      copy.first.resize(source.blocks.size());
      copy.last.resize(source.blocks.size());
      copy.first_slot = out_.slots.size();
      out_.slots.insert(out_.slots.end(), source.slots.begin(), source.slots.end());
    }
    for (const BlockId block : source.blocks.ids())
      copy.first[block] = block == kEntry ? builder_.block() : out_.blocks.add({});
    copy.active = true;
    copy.block = kEntry;
    copy.position = 0;
    copy.returns.clear();
    stack_.push_back(&copy);
    return copy;
  }

  Value mapped(Copy& copy, Value value) {
    const Inst& inst = (*copy.source)[value];
    Value& result = copy.values[value];
    if (!result)
      result = inst.op == Op::constant ? out_.constant(inst.type, inst.imm) : out_.undef(inst.type);
    return result;
  }

  void copy_next(Copy& copy) {
    if (++copied_ > kMaxInlinedInstructions && stack_.size() > 1)
      fail("{}: inlining its calls gives more than {} instructions", out_.name, kMaxInlinedInstructions);
    if (copy.position == 0) builder_.move_to(copy.first[copy.block]);
    const Value value = (*copy.source)[copy.block].insts[copy.position++];
    const Inst& inst = (*copy.source)[value];
    operands_.clear();
    if (inst.op != Op::phi && inst.op != Op::call_result) {
      for (const Value operand : inst.operands()) operands_.push_back(mapped(copy, operand));
    }

    if (inst.op == Op::parameter) {
      copy.values[value] = copy.arguments[inst.imm];
    } else if (inst.op == Op::call) {
      call(copy);
    } else if (inst.op == Op::call_result) {
      if (inst.imm >= copy.results.size() || out_[copy.results[inst.imm]].type != inst.type)
        fail("{}: a call's result differs in type from its callee's", copy.source->name);
      copy.values[value] = copy.results[inst.imm];
    } else if (inst.op == Op::ret && stack_.size() > 1) {
      copy.returns.push_back(copy.block);
    } else {
      const uint64_t imm = inst.op == Op::slot_address ? copy.first_slot + inst.imm : inst.imm;
      copy.values[value] = builder_.emit(inst.op, inst.type, operands_, imm, inst.flags);
    }

    if (inst.has(Trait::terminator)) {
      copy.last[copy.block] = builder_.block();
      copy.block = BlockId(copy.block.index + 1);
      copy.position = 0;
    }
  }

  void call(const Copy& caller) {
    const std::string& name = caller.source->name;
    if (out_[operands_[0]].op != Op::function_address) fail("{}: indirect calls are not supported", name);
    const FunctionId id(out_[operands_[0]].imm);
    const Function& callee = module_.functions[id];
    if (callee.blocks.empty()) fail("{}: call to '{}', which the module does not define", name, callee.name);
    if (callee.kernel) fail("{}: call to the kernel '{}' is not supported", name, callee.name);
    if (copies_[id].active) fail("{}: recursive call to '{}' is not supported", name, callee.name);
    const auto arguments = std::span(operands_).subspan(1);
    if (!std::ranges::equal(arguments, callee.parameters, {}, [&](Value value) { return out_[value].type; }))
      fail("{}: the arguments of a call to '{}' differ from its parameters", name, callee.name);
    enter(id).arguments.assign(arguments.begin(), arguments.end());
  }

  void leave(Copy& copy) {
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
    copy.active = false;
    stack_.pop_back();
    if (!stack_.empty()) join_returns(copy, stack_.back()->results);
  }

  /// Leaves the builder where the caller goes on.
  void join_returns(Copy& copy, std::vector<Value>& results) {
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
  Function out_;
  Builder builder_;
  IdVector<FunctionId, Copy> copies_;
  std::vector<Copy*> stack_;
  std::vector<Value> operands_;
  size_t copied_ = 0;
};

bool has_calls(const Function& fn) {
  return std::ranges::any_of(fn.insts, [](const Inst& inst) { return inst.op == Op::call; });
}

}  // namespace

void inline_calls(Module& module) {
  for (Function& fn : module.functions) sort_blocks(fn);
  for (const FunctionId id : module.functions.ids()) {
    Function& fn = module.functions[id];
    if (fn.kernel && has_calls(fn)) fn = Inliner(module).run(id);
  }
  for (Function& fn : module.functions) {
    if (!fn.kernel) fn.blocks.clear();
  }
}

}  // namespace lanewise::opt
