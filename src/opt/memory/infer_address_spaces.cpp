#include "opt/memory/infer_address_spaces.h"

#include <algorithm>

#include "ir/rewrite.h"
#include "ir/transform/dead_code.h"

namespace lanewise::opt {
namespace {

using namespace ir;

/// Each sweep carries a space over one more back edge. The bound is arbitrary, and keeps the time linear.
constexpr unsigned kMaxSweeps = 8;

/// None while nothing is known; flat for a pointer that may be into any space.
using Origin = std::optional<AddressSpace>;
using Origins = IdVector<Value, Origin>;

bool is_flat_access(const Inst& inst) {
  return inst.has(Trait::addressed) && inst.access().space == AddressSpace::flat;
}

bool is_narrow(Origin origin) { return origin && address_type(*origin) == Type::b32; }

/// The operands whose space is that of the result.
std::span<Value> sources(const Inst& inst) {
  switch (inst.op) {
    case Op::ptr_add: return inst.operands().first(1);
    case Op::select: return inst.operands().subspan(1);
    case Op::phi: return inst.operands();
    default: return {};
  }
}

Origin origin_of(const Function& fn, const Origins& origins, const Inst& inst) {
  if (inst.op == Op::to_flat) return inst.as<AddressSpace>();
  if (inst.op == Op::global_address || inst.op == Op::kernarg_ptr || inst.op == Op::dispatch_ptr ||
      (inst.op == Op::load && inst.access().space == AddressSpace::constant))
    return AddressSpace::global;
  if (sources(inst).empty()) return AddressSpace::flat;
  Origin result;
  for (const Value source : sources(inst)) {
    const Origin origin = fn[source].op == Op::constant ? AddressSpace::flat : origins[source];
    if (origin) result = result && result != origin ? AddressSpace::flat : origin;
  }
  return result;
}

bool find_origins(const Function& fn, Origins& origins) {
  std::vector<Value> pointers;
  for (const Block& block : fn.blocks) {
    for (const Value value : block.insts) {
      if (fn[value].type == Type::b64) pointers.push_back(value);
    }
  }
  for (unsigned sweep = 0; sweep < kMaxSweeps; ++sweep) {
    bool changed = false;
    for (const Value value : pointers) {
      const Origin origin = origin_of(fn, origins, fn[value]);
      changed |= origin != origins[value];
      origins[value] = origin;
    }
    if (!changed) return true;
  }
  return false;
}

/// Computes each flat pointer into the local or scratch space again, as a b32 pointer in that space. Unused
/// ones are left dead.
class Narrower {
 public:
  Narrower(Function& fn, Rewriter& rewriter, const Origins& origins)
      : fn_(fn), build_(rewriter.builder()), origins_(origins), narrowed_(origins.size()) {}

  Value visit(Value value) {
    const Inst inst = fn_[value];
    if (is_narrow(origins_[value])) narrowed_[value] = narrow(inst, value);
    if (inst.op == Op::from_flat && origin(inst.operand(0)) == inst.as<AddressSpace>())
      return narrowed(inst.operand(0));
    if (!is_flat_access(inst)) return value;
    Value& address = inst.operands()[0];
    Access access = inst.access();
    access.space = origin(address).value_or(AddressSpace::flat);
    if (is_narrow(access.space)) address = narrowed(address);
    fn_[value].payload = access;
    return value;
  }

  void finish_phis() {
    for (const Value phi : phis_) {
      for (Value& operand : fn_[narrowed_[phi]].operands()) operand = narrowed(operand);
    }
  }

 private:
  Origin origin(Value value) const { return value.index < origins_.size() ? origins_[value] : Origin(); }
  Value narrowed(Value value) { return narrowed_[value] ? narrowed_[value] : fn_.undef(Type::b32); }

  Value narrow(const Inst& inst, Value value) {
    switch (inst.op) {
      case Op::to_flat: return inst.operand(0);
      case Op::select:
        return build_.select(inst.operand(0), narrowed(inst.operand(1)), narrowed(inst.operand(2)));
      case Op::ptr_add:
        // From below its object, the b32 pointer may wrap where the flat pointer does not.
        return build_.op(Op::ptr_add, {narrowed(inst.operand(0)), build_.extract(inst.operand(1), 0)},
                         inst.flags.has(Flag::in_bounds) ? inst.flags : InstFlags());
      default: phis_.push_back(value); return build_.emit(Op::phi, Type::b32, inst.operands());
    }
  }

  Function& fn_;
  Builder& build_;
  const Origins& origins_;
  IdVector<Value, Value> narrowed_;
  std::vector<Value> phis_;
};

}  // namespace

Preserved infer_address_spaces(const Module& /*module*/, Function& fn, Analyses& /*analyses*/) {
  if (std::ranges::none_of(fn.insts,
                           [](const Inst& inst) { return is_flat_access(inst) || inst.op == Op::from_flat; }))
    return Preserved::all;
  Rewriter rewriter(fn);
  Origins origins(fn.insts.size());
  if (!find_origins(fn, origins)) return Preserved::all;
  Narrower narrower(fn, rewriter, origins);
  rewriter.run([&](Value value) { return narrower.visit(value); });
  narrower.finish_phis();
  remove_dead_code(fn);
  return Preserved::cfg;
}

}  // namespace lanewise::opt
