#include "legalize/assembly/forward_registers.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "ir/rewrite.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

/// The lanes that a wave of either size has.
constexpr uint32_t kLanesOfTable = 32;

Value& lds_address(const Inst& load) { return load.operands()[load.operand_count - 2]; }

/// LLVM writes null as 0, and casts a flat null to all ones.
bool has_null_address(const Function& fn, const Inst& load) {
  const Inst& address = fn[lds_address(load)];
  if (address.op == Op::from_flat) return fn.constant_bits(address.operand(0)) == 0;
  return address.op == Op::constant && (address.bits() == 0 || address.bits() == UINT32_MAX);
}

class RegisterForwarder {
 public:
  explicit RegisterForwarder(Function& fn) : fn_(fn), rewriter_(fn), build_(rewriter_.builder()) {}

  void run() {
    find_carried();
    rewriter_.run([&](Value value) { return visit(value); }, [&](BlockId block) { enter(block); });
  }

 private:
  /// Whether the wave comes to a block only from the one before, and with all its lanes.
  bool continues(BlockId block) const {
    const std::vector<BlockId>& sources = fn_[block].predecessors;
    return sources.size() == 1 && sources[0].index + 1 == block.index &&
           fn_[sources[0]].successors.size() == 1;
  }

  /// Gives a lane to each register that some stretch of straight-line code reads before it sets it.
  void find_carried() {
    sets_m0_ = std::ranges::any_of(fn_.insts, [](const Inst& inst) {
      return inst.op == Op::set_register && inst.payload.number<RegisterCode>() == Assembly::kM0ForNull;
    });
    std::set<uint64_t> known;
    for (const BlockId block : fn_.blocks.ids()) {
      is_continued_.push_back(false);
      if (continues(block)) is_continued_[block.index - 1] = true;
      if (!continues(block)) known.clear();
      if (block == kEntry) known.insert(Assembly::kM0ForNull);
      for (const Value value : fn_[block].insts) {
        const Inst& inst = fn_[value];
        if (inst.op != Op::get_register && inst.op != Op::set_register &&
            !(sets_m0_ && inst.has(Trait::fills_lds)))
          continue;
        const uint64_t code =
            inst.has(Trait::fills_lds) ? Assembly::kM0ForNull : inst.payload.number<RegisterCode>();
        const bool reads =
            inst.has(Trait::fills_lds) ? has_null_address(fn_, inst) : inst.op == Op::get_register;
        if (known.insert(code).second && reads) lanes_.try_emplace(code, lanes_.size());
      }
    }
  }

  void enter(BlockId block) {
    block_ = block;
    if (block != kEntry) return;
    set(Assembly::kM0ForNull, build_.b32(0));
    for (const auto& [code, lane] : lanes_) set(code, build_.b32(0));
  }

  void set(uint64_t code, Value value) {
    values_[code] = value;
    if (lanes_.contains(code)) changed_.insert(code);
  }

  Value get(uint64_t code) {
    Value& value = values_[code];
    if (!value) value = access(Op::table_lane, Type::b32, code, {});
    return value;
  }

  Value access(Op op, Type type, uint64_t code, Value value) {
    const uint32_t lane = lanes_.at(code);
    const std::array operands{value, build_.b32(lane % kLanesOfTable)};
    return build_.emit(op, type, std::span(operands).last(info(op).operands),
                       LaneTable{lane / kLanesOfTable});
  }

  Value visit(Value value) {
    const Inst inst = fn_[value];
    if (inst.op == Op::get_register) return get(inst.payload.number<RegisterCode>());
    if (inst.op == Op::set_register) {
      set(inst.payload.number<RegisterCode>(), inst.operand(0));
      return {};
    }
    if (sets_m0_ && inst.has(Trait::fills_lds)) {
      if (has_null_address(fn_, inst)) {
        lds_address(inst) = get(Assembly::kM0ForNull);
      } else {
        // It sets M0 itself, and llc then sets it again for the next null.
        set(Assembly::kM0ForNull, build_.b32(0));
      }
    }
    if (inst.has(Trait::terminator) && !is_continued_[block_.index]) {
      for (const uint64_t code : std::exchange(changed_, {}))
        access(Op::set_table_lane, Type::none, code, values_[code]);
      values_.clear();
    }
    return value;
  }

  Function& fn_;
  Rewriter rewriter_;
  Builder& build_;
  BlockId block_;
  bool sets_m0_ = false;
  std::vector<uint8_t> is_continued_;  // For each block.
  std::map<uint64_t, uint32_t> lanes_;
  std::map<uint64_t, Value> values_;  // In the straight-line code so far.
  std::set<uint64_t> changed_;        // Of those, the ones not yet written to their lanes.
};

}  // namespace

void forward_registers(Module& module, ModuleAnalyses& /*analyses*/) {
  const auto names_register = [](const Inst& inst) {
    return inst.op == Op::set_register || inst.op == Op::get_register;
  };
  for (Function& fn : module.functions) {
    if (!fn.blocks.empty() && std::ranges::any_of(fn.insts, names_register)) RegisterForwarder(fn).run();
  }
}

}  // namespace lanewise::legalize
