// An access to a poison address is undefined, so the no-wrap flags hold for every address that is accessed.
// That is what lets `p + sext(i + 1)` be computed from `p + sext(i)`.

#include "opt/memory/chain_addresses.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/pointers.h"
#include "ir/analysis/polynomial.h"
#include "ir/fold.h"
#include "isa/table.h"
#include "target/model/access_legality.h"

namespace lanewise::opt {
namespace {

using namespace ir;

// Arbitrary bounds that keep the time linear. Passing one only loses a link.
constexpr size_t kMaxLookBack = 16;    ///< The earlier addresses that are searched for the same root.
constexpr unsigned kMaxCompared = 4;   ///< Of those, the ones whose distance is computed.
constexpr size_t kMaxSteps = 16;       ///< Different distances in a block.
constexpr unsigned kMaxCostDepth = 6;  ///< Levels of operands that count as an address's own arithmetic.
constexpr unsigned kMaxIndexDepth =
    3;  ///< From an address to its index: an addition, a shift and an extension.

/// For how many more instructions an address may stay live. A tuned trade of arithmetic against registers.
constexpr uint32_t kWindow = 192;

/// The operations whose cost is counted as that of an address.
bool is_address_arithmetic(Op op) {
  switch (op) {
    case Op::ptr_add:
    case Op::zext:
    case Op::sext:
    case Op::anyext:
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::umul_high:
    case Op::smul_high:
    case Op::umul_wide:
    case Op::smul_wide:
    case Op::umul24:
    case Op::smul24:
    case Op::udiv:
    case Op::sdiv:
    case Op::urem:
    case Op::srem:
    case Op::shl: return true;
    default: return has_trait(op, Trait::logical);
  }
}

bool is_candidate(const Inst& inst) {
  if (!inst.has(Trait::addressed)) return false;
  // The hardware checks a flat or scratch address before it adds the constant.
  return inst.access().space != AddressSpace::flat && inst.access().space != AddressSpace::scratch;
}

class AddressChainer {
 public:
  AddressChainer(const Target& target, Function& fn) : target_(target), fn_(fn), info_(fn.insts.size()) {}

  void run() {
    for (const Block& block : fn_.blocks) {
      for (const Value value : block.insts) record(value);
    }
    for (const BlockId block : fn_.blocks.ids()) {
      for (const Part part : {Part::address, Part::index}) {
        part_ = part;
        find_bases(block);
        if (choose_links()) rewrite(block);
        if (bases_.size() < 2) break;
      }
    }
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  /// What is chained. Where 32-bit arithmetic may wrap, two addresses have no known distance, but their
  /// indices do.
  enum class Part : uint8_t { address, index };

  struct ValueInfo {
    uint32_t base = kNone;  // Its index in `bases_`, if it has one in this block.
    uint8_t uses = 0;       // Up to 2.
    bool varying = false;   // A guess, for judging profit only.
  };

  /// An address without its constant, or the index in one.
  struct Base {
    Value value;
    Value root;  // The pointer that it is an offset from; none for a constant.
    Access access;
    int64_t first_offset = 0;
    uint32_t last_used = 0;
    std::optional<Polynomial> form;
    uint32_t from = kNone;  // It is that base, plus `step` if there is one, plus `offset`.
    uint32_t step = kNone;
    int64_t offset = 0;
    Address now;  // Its value after the rewrite.
  };

  struct Step {
    Polynomial distance;
    Type type;
    unsigned cost = 0;
    unsigned saving = 0;
    Value value;
  };

  void record(Value value) {
    const Inst& inst = fn_[value];
    bool varying = inst.has(Trait::divergent);
    for (const Value operand : inst.operands()) {
      varying |= info_[operand].varying;
      info_[operand].uses += info_[operand].uses < 2 ? 1 : 0;
    }
    info_[value].varying = varying && !inst.has(Trait::uniform);
  }

  Value base_pointer(Value pointer) const {
    pointer = strip_offsets(fn_, pointer);
    return fn_[pointer].op == Op::constant ? Value() : pointer;
  }

  /// The operand through which a b64 address depends on its index.
  static unsigned index_operand(const Inst& inst) { return inst.op == Op::ptr_add ? 1 : 0; }

  /// The part of an access's address that is being chained, if it has one that this pass did not make.
  Address part_of(const Inst& access) const {
    if (!is_candidate(access)) return {};
    const Address address = split_address(fn_, access.operand(0));
    if (!address.base || address.base.index >= info_.size()) return {};
    if (part_ == Part::address) return address;
    Value value = address.base;
    for (unsigned depth = 0; depth < kMaxIndexDepth && fn_[value].type == Type::b64; ++depth) {
      const Op op = fn_[value].op;
      if (op != Op::ptr_add && op != Op::shl && op != Op::zext && op != Op::sext && op != Op::umul_wide &&
          op != Op::smul_wide)
        return {};
      value = fn_[value].operand(index_operand(fn_[value]));
    }
    return {value != address.base && fn_[value].type == Type::b32 && info_[value].uses == 1 ? value
                                                                                            : Value()};
  }

  Value with_index(Builder& build, Value value, Value index) {
    const Inst inst = fn_[value];
    if (inst.type == Type::b32) return index;
    Expression copy(inst.op, inst.type, inst.operands());
    copy.operand[index_operand(inst)] = with_index(build, inst.operand(index_operand(inst)), index);
    return build.emit(inst.op, inst.type, copy.operands(), inst.payload);
  }

  void find_bases(BlockId block) {
    for (const Base& base : bases_) info_[base.value].base = kNone;
    bases_.clear();
    steps_.clear();
    uint32_t position = 0;
    for (const Value value : fn_[block].insts) {
      ++position;
      const Inst& inst = fn_[value];
      const Address address = part_of(inst);
      if (!address.base) continue;
      uint32_t& index = info_[address.base].base;
      if (index == kNone) {
        index = bases_.size();
        bases_.push_back({address.base, base_pointer(split_address(fn_, inst.operand(0)).base), inst.access(),
                          address.offset, position});
        if (fn_[address.base].block == block) find_link(bases_.back());
      }
      bases_[index].last_used = position;
    }
  }

  const Polynomial& form_of(Base& base) {
    if (!base.form) base.form = Polynomial::of(fn_, base.value);
    return *base.form;
  }

  /// Takes the latest base that is a constant away, or else the latest that is the fewest terms away.
  void find_link(Base& base) {
    std::optional<Polynomial> best;
    unsigned compared = 0;
    for (size_t back = 2; back <= bases_.size() && back <= kMaxLookBack && compared < kMaxCompared; ++back) {
      const size_t i = bases_.size() - back;
      Base& other = bases_[i];
      if (other.root != base.root || other.access.space != base.access.space ||
          base.last_used - other.last_used > kWindow)
        continue;
      ++compared;
      const std::optional<Polynomial> distance = form_of(base).minus(form_of(other));
      if (!distance || (best && distance->terms().size() >= best->terms().size())) continue;
      best = distance;
      base.from = i;
      if (best->terms().empty()) break;
    }
    if (best) weigh_link(base, *best);
  }

  void weigh_link(Base& base, const Polynomial& distance) {
    const Type type = fn_[base.value].type;
    const bool varying = info_[base.value].varying;
    if (distance.terms().empty() && part_ == Part::address) {
      const uint64_t whole = distance.constant() + bases_[base.from].offset;
      const int64_t offset = sign_extend(whole, bits_of(type));
      if (model::fits_offset(target_, base.access, static_cast<int64_t>(offset + uint64_t(base.first_offset)),
                             varying)) {
        base.offset = offset;
        return;
      }
    }
    const unsigned own = own_cost(base.value, 0);
    const unsigned addition = addition_cost(type, varying);
    auto step = std::ranges::find_if(
        steps_, [&](const Step& other) { return other.type == type && other.distance == distance; });
    if (own <= addition || (step == steps_.end() && steps_.size() == kMaxSteps)) {
      base.from = kNone;
      return;
    }
    if (step == steps_.end()) step = steps_.insert(step, {distance, type, cost_of(distance, type)});
    step->saving += own - addition;
    base.step = step - steps_.begin();
  }

  // Costs are in machine instructions.

  unsigned addition_cost(Type type, bool varying) const {
    return type == Type::b32 ||
                   isa::is_available(varying ? isa::Op::v_lshl_add_u64 : isa::Op::s_add_nc_u64, target_)
               ? 1
               : 2;
  }

  static unsigned cost_of(const Polynomial& distance, Type type) {
    unsigned operations = 0;
    for (const Polynomial::Term& term : distance.terms())
      operations +=
          (term.second.value ? 1 : 0) + (term.coefficient == 1 ? 0 : 1) + (type == Type::b64 ? 1 : 0);
    if (!distance.terms().empty()) operations += distance.terms().size() - (distance.constant() == 0 ? 1 : 0);
    return operations * dwords_of(type);
  }

  /// Of the arithmetic that nothing else needs.
  unsigned own_cost(Value value, unsigned depth) const {
    const Inst& inst = fn_[value];
    if (!is_address_arithmetic(inst.op) || depth == kMaxCostDepth || (depth != 0 && info_[value].uses > 1))
      return 0;
    unsigned cost = inst.op == Op::zext ? 0 : 1;
    if (inst.op == Op::mul && info_[value].varying) cost = 2;  // It runs at a quarter of the rate.
    if (inst.type == Type::b64 && (inst.op == Op::ptr_add || inst.op == Op::add)) {
      const Op offset = fn_[inst.operand(1)].op;
      const bool varying = info_[inst.operand(1)].varying;
      const bool is_absorbed = varying && (offset == Op::umul_wide || offset == Op::smul_wide ||
                                           (offset == Op::zext && !info_[inst.operand(0)].varying));
      cost = is_absorbed ? 0 : addition_cost(inst.type, info_[value].varying);
    }
    for (const Value operand : inst.operands()) {
      if (fn_[operand].block == inst.block) cost += own_cost(operand, depth + 1);
    }
    return cost;
  }

  /// Drops the links whose distance costs what it saves, and gives whether any is left.
  bool choose_links() {
    bool any = false;
    for (Base& base : bases_) {
      if (base.step != kNone && steps_[base.step].saving <= steps_[base.step].cost) base.from = kNone;
      any |= base.from != kNone;
    }
    return any;
  }

  Op addition() const { return part_ == Part::address ? Op::ptr_add : Op::add; }

  static Value displaced(Builder& build, Value base, uint64_t offset) {
    return build.op(Op::ptr_add, {base, build.constant(build.type_of(base), offset)});
  }

  Address follow_link(Builder& build, const Base& base) {
    if (base.from == kNone) return {base.value};
    const Address from = bases_[base.from].now;
    if (base.step == kNone) return {from.base, base.offset};
    Step& step = steps_[base.step];
    if (!step.value) step.value = step.distance.emit(build, step.type);
    return {build.op(addition(), {displaced(build, from.base, from.offset), step.value})};
  }

  void rewrite(BlockId block) {
    Builder build(fn_, block);
    for (const Value value : std::exchange(fn_[block].insts, {})) {
      if (const Value part = part_of(fn_[value]).base) {
        fn_.location = fn_[value].location;
        Base& base = bases_[info_[part].base];
        if (!base.now.base) base.now = follow_link(build, base);
        if (base.from != kNone) {
          const Address old = split_address(fn_, fn_[value].operand(0));
          const Value rest =
              part_ == Part::address ? base.now.base : with_index(build, old.base, base.now.base);
          const Value chained = displaced(build, rest, static_cast<uint64_t>(base.now.offset) + old.offset);
          fn_[value].operands()[0] = chained;
        }
      }
      fn_[block].insts.push_back(value);
    }
  }

  const Target& target_;
  Function& fn_;
  IdVector<Value, ValueInfo> info_;
  Part part_ = Part::address;
  std::vector<Base> bases_;
  std::vector<Step> steps_;
};

}  // namespace

Preserved chain_addresses(const Module& module, Function& fn, Analyses& /*analyses*/) {
  AddressChainer(module.target, fn).run();
  return Preserved::cfg;
}

}  // namespace lanewise::opt
