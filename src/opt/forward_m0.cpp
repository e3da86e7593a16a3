#include "opt/forward_m0.h"

#include <algorithm>

#include "ir/rewrite.h"

namespace lanewise::opt {
namespace {

using namespace ir;

constexpr Access kVariable{.space = AddressSpace::scratch, .align_log2 = 2};

bool loads_to_lds(const Inst& inst) {
  return inst.op == Op::load_to_lds || inst.op == Op::buffer_load_to_lds;
}

Value& lds_address(const Inst& load) { return load.operands()[load.operand_count - 2]; }

/// LLVM writes null as 0, and casts a flat null to all ones.
bool has_null_address(const Function& fn, const Inst& load) {
  const Inst& address = fn[lds_address(load)];
  if (address.op == Op::from_flat) return fn.constant_bits(address.operand(0)) == 0;
  return address.op == Op::constant && (address.imm == 0 || address.imm == UINT32_MAX);
}

void forward_in(Function& fn) {
  const bool is_read = std::ranges::any_of(
      fn.insts, [&](const Inst& inst) { return loads_to_lds(inst) && has_null_address(fn, inst); });
  Rewriter rewriter(fn);
  Builder& build = rewriter.builder();
  Value variable;
  const auto enter = [&](BlockId block) {
    if (block != kEntry || !is_read) return;
    variable = build.emit(Op::slot_address, Type::b32, {}, fn.slots.add({.bytes = 4}).index);
    build.store(variable, build.b32(0), kVariable);
  };
  const auto visit = [&](Value value) {
    if (fn[value].op == Op::set_m0) {
      if (is_read) build.store(variable, fn[value].operand(0), kVariable);
      return Value();
    }
    if (!is_read || !loads_to_lds(fn[value])) return value;
    if (has_null_address(fn, fn[value])) {
      const Value m0 = build.op(Op::read_first_lane, {build.load(Type::b32, variable, kVariable)});
      lds_address(fn[value]) = m0;
    } else {
      // It sets M0 itself, and llc then sets it again for the next null.
      build.store(variable, build.b32(0), kVariable);
    }
    return value;
  };
  rewriter.run(visit, enter);
}

}  // namespace

void forward_m0(Module& module) {
  if (module.assemblies.empty()) return;
  for (Function& fn : module.functions) {
    if (!fn.blocks.empty() && std::ranges::count(fn.insts, Op::set_m0, &Inst::op) != 0) forward_in(fn);
  }
}

}  // namespace lanewise::opt
