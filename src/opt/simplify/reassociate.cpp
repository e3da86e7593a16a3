#include "opt/simplify/reassociate.h"

#include <algorithm>
#include <utility>

namespace lanewise::opt {
namespace {

using namespace ir;

/// How far an instruction may move. An arbitrary bound that keeps the time linear.
constexpr size_t kMaxDistance = 32;

/// Guesses, for judging profit only.
struct ValueInfo {
  uint8_t uses = 0;  // Up to 2.
  bool in_vgpr = false;
  bool is_address = false;  // An access can add its constant, but only while that comes last.
};

bool gives_vgpr(const Inst& inst) {
  if (inst.op == Op::load) return !inst.access().flags.has(AccessFlag::invariant) || inst.type < Type::b32;
  return inst.has(Trait::divergent) || inst.op == Op::image_load ||
         (inst.has(Trait::floating) && !inst.has(Trait::sign_only) && inst.op != Op::fcanonicalize);
}

bool is_profitable(const Target& target, Op op) {
  // An instruction with three operands does both, if it can read two scalars.
  const bool is_fused = target.processor->constant_bus_reads > 1;
  return op == Op::mul || op == Op::bit_and ||
         (!is_fused && (op == Op::add || op == Op::bit_or || op == Op::bit_xor));
}

IdVector<Value, ValueInfo> gather_info(const Function& fn) {
  IdVector<Value, ValueInfo> infos(fn.insts.size());
  for (const Block& block : fn.blocks) {
    for (const Value value : block.insts) {
      const Inst& inst = fn[value];
      bool in_vgpr = gives_vgpr(inst);
      for (const Value operand : inst.operands()) {
        in_vgpr |= infos[operand].in_vgpr;
        infos[operand].uses += infos[operand].uses < 2 ? 1 : 0;
        infos[operand].is_address |= inst.has(Trait::reads_memory) || inst.has(Trait::writes_memory);
      }
      // A phi may get its divergence from a branch or a back edge.
      infos[value].in_vgpr = (in_vgpr || inst.op == Op::phi) && !inst.has(Trait::uniform);
    }
  }
  return infos;
}

}  // namespace

Preserved reassociate(const Module& module, Function& fn, Analyses& /*analyses*/) {
  IdVector<Value, ValueInfo> infos = gather_info(fn);
  for (Block& block : fn.blocks) {
    for (size_t position = 0; position < block.insts.size(); ++position) {
      const Value value = block.insts[position];
      Inst& outer = fn[value];
      if (outer.type != Type::b32 || !is_profitable(module.target, outer.op) || infos[value].is_address)
        continue;
      const auto vector_side = [&](const Inst& inst) { return infos[inst.operand(0)].in_vgpr ? 0 : 1; };
      const auto is_mixed = [&](const Inst& inst) {
        return infos[inst.operand(0)].in_vgpr != infos[inst.operand(1)].in_vgpr;
      };
      if (!is_mixed(outer)) continue;
      const Value first = outer.operand(vector_side(outer));
      Inst& inner = fn[first];
      if (inner.op != outer.op || inner.block != outer.block || infos[first].uses != 1 || !is_mixed(inner))
        continue;
      const Value vector = inner.operand(vector_side(inner));
      std::array scalars{inner.operand(1 - vector_side(inner)), outer.operand(1 - vector_side(outer))};
      if (fn[scalars[0]].op == Op::constant) std::swap(scalars[0], scalars[1]);
      if (fn[scalars[0]].op == Op::constant) continue;

      // The inner one now reads the outer one's operand, so it moves down to it.

      const auto end = block.insts.begin() + static_cast<ptrdiff_t>(position);
      const auto found =
          std::find(end - static_cast<ptrdiff_t>(std::min(position, kMaxDistance)), end, first);
      if (found == end ||
          std::any_of(found, end, [&](Value other) { return fn[other].op == Op::schedule_barrier; }))
        continue;
      std::rotate(found, found + 1, end);
      std::ranges::copy(scalars, inner.operands().begin());
      std::ranges::copy(std::array{vector, first}, outer.operands().begin());
      inner.flags = outer.flags = {};
      infos[first].in_vgpr = false;
    }
  }
  return Preserved::cfg;
}

}  // namespace lanewise::opt
