#include "ir/verify.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/dominators.h"
#include "ir/typing.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::ir {
namespace {

class Verifier {
 public:
  explicit Verifier(const Function& fn) : fn_(fn), position_(fn.insts.size(), kUnlisted) {}

  void run() {
    check_edges();
    for (const BlockId block : fn_.blocks.ids()) check_list(block);
    const Dominators dominators(fn_);
    for (const Block& block : fn_.blocks) {
      for (const Value value : block.insts) {
        check_operands(value, dominators);
        if (!well_typed(fn_, fn_[value]))
          reject(value, "has wrong types or a wrong payload: " + types(value));
      }
    }
  }

 private:
  static constexpr uint32_t kUnlisted = UINT32_MAX;

  [[noreturn]] void reject(BlockId block, std::string_view fault) const {
    fail_internal("invalid IR in {}: bb{} {}", fn_.name, block.index, fault);
  }

  [[noreturn]] void reject(Value value, std::string_view fault) const {
    const Inst& inst = fn_[value];
    reject(inst.block, format_text("instruction {} ({}) {}", position_[value], info(inst.op).name, fault));
  }

  std::string types(Value value) const {
    std::string text = format_text("b{} from", bits_of(fn_[value].type));
    for (const Value operand : fn_[value].operands()) text += format_text(" b{}", bits_of(fn_[operand].type));
    return text;
  }

  void check_edges() const {
    if (!fn_[kEntry].predecessors.empty()) reject(kEntry, "is the entry and has predecessors");
    IdVector<BlockId, std::vector<BlockId>> sources(fn_.blocks.size());
    for (const BlockId block : fn_.blocks.ids()) {
      for (const BlockId successor : fn_[block].successors) {
        if (successor.index >= fn_.blocks.size()) reject(block, "has a successor that does not exist");
        sources[successor].push_back(block);
      }
    }
    for (const BlockId block : fn_.blocks.ids()) {
      std::vector<BlockId> listed = fn_[block].predecessors;
      std::ranges::sort(listed);
      if (listed != sources[block]) reject(block, "lists other predecessors than the blocks that lead to it");
    }
  }

  static size_t successor_count(const Inst& terminator) {
    switch (terminator.op) {
      case Op::jump: return 1;
      case Op::branch: return 2;
      case Op::multiway: return terminator.operand_count;
      default: return 0;
    }
  }

  void check_list(BlockId id) {
    const Block& block = fn_[id];
    if (block.insts.empty()) reject(id, "is empty");
    for (uint32_t i = 0; i < block.insts.size(); ++i) {
      const Value value = block.insts[i];
      if (value.index >= fn_.insts.size()) reject(id, "lists an instruction that does not exist");
      const Inst& inst = fn_[value];
      if (inst.block != id || inst.op == Op::constant || inst.op == Op::undef)
        reject(id, format_text("lists a {} that is not its own", info(inst.op).name));
      if (std::exchange(position_[value], i) != kUnlisted) reject(value, "is listed twice");
      if (inst.has(Trait::terminator) != (i + 1 == block.insts.size()))
        reject(id, "does not have exactly one terminator, at its end");
      if (inst.op == Op::phi && i != 0 && fn_[block.insts[i - 1]].op != Op::phi)
        reject(value, "follows an instruction that is no phi");
      const size_t count = inst.op == Op::phi ? block.predecessors.size() : info(inst.op).operands;
      if (inst.operand_count != count && (inst.op == Op::phi || count != OpInfo::kAny))
        reject(value, format_text("has {} operands, not {}", inst.operand_count, count));
    }
    if (block.successors.size() != successor_count(fn_[block.terminator()]))
      reject(block.terminator(), "has the wrong number of successors");
  }

  void check_operands(Value value, const Dominators& dominators) const {
    const Inst& inst = fn_[value];
    for (unsigned i = 0; i < inst.operand_count; ++i) {
      const Value operand = inst.operand(i);
      if (operand.index >= fn_.insts.size()) reject(value, "has an operand that does not exist");
      const Inst& definition = fn_[operand];
      if (definition.op == Op::constant || definition.op == Op::undef) {
        if (!well_typed(fn_, definition))
          reject(value, "has a constant of a type that constants cannot have");
        continue;
      }
      const BlockId user = inst.op == Op::phi ? fn_[inst.block].predecessors[i] : inst.block;
      if (!dominators.reachable(user)) continue;
      if (position_[operand] == kUnlisted)
        reject(value, format_text("uses a {} that no block lists", info(definition.op).name));
      const bool too_early =
          inst.op != Op::phi && definition.block == user && position_[operand] >= position_[value];
      if (too_early || !dominators.dominates(definition.block, user))
        reject(value, format_text("is not dominated by its operand {}", i));
    }
  }

  const Function& fn_;
  IdVector<Value, uint32_t> position_;
};

bool names_what_exists(const Module& module, const Inst& inst) {
  if (inst.op == Op::function_address) return inst.as<FunctionId>().index < module.functions.size();
  if (inst.payload.is<AssemblyId>()) return inst.as<AssemblyId>().index < module.assemblies.size();
  if (inst.op != Op::global_address) return true;
  return inst.as<GlobalId>().index < module.globals.size() &&
         inst.type == address_type(module.globals[inst.as<GlobalId>()].space);
}

}  // namespace

void verify(const Function& fn) {
  if (!fn.blocks.empty()) Verifier(fn).run();
}

void verify(const Module& module) {
  for (const Function& fn : module.functions) {
    verify(fn);
    for (const Block& block : fn.blocks) {
      for (const Value value : block.insts) {
        if (!names_what_exists(module, fn[value]))
          fail_internal("invalid IR in {}: a {} names nothing of its type", fn.name, info(fn[value].op).name);
      }
    }
  }
}

}  // namespace lanewise::ir
