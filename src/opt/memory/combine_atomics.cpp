#include "opt/memory/combine_atomics.h"

#include <algorithm>
#include <array>

#include "ir/analysis/varying.h"
#include "ir/cfg.h"
#include "ir/counted.h"
#include "ir/rewrite.h"
#include "ir/transform/atomic_update.h"
#include "isa/atomic_support.h"
#include "opt/memory/wave_scan.h"

namespace lanewise::opt {
namespace {

using namespace ir;

using Marks = IdVector<Value, uint8_t>;

enum class Method : uint8_t {
  none,
  repeat,  ///< All lanes have one operand, so their number says what they do together.
  count,   ///< Each lane adds 0 or 1.
  scan,    ///< The operands are combined across the lanes.
  fold,    ///< One compare-and-swap loop applies the lanes' updates in their order.
};

struct Plan {
  Method method = Method::none;
  bool is_read = false;        ///< Something uses the old value.
  bool tests_address = false;  ///< The lanes probably agree on the address, which is found out as they run.
};

AtomicOp update_of(const Inst& inst) {
  return inst.op == Op::atomic ? inst.access().atomic : inst.as<ResourceAccess>().atomic;
}

/// How the operands of two updates combine into the operand of one that does both, if they do.
std::optional<AtomicOp> combining_update(const Inst& inst) {
  using enum AtomicOp;
  if (inst.type < Type::b32) return std::nullopt;
  switch (const AtomicOp update = update_of(inst)) {
    case sub: return add;
    case fadd:
    case fsub: return inst.flags.has(Flag::reassociate) ? std::optional(fadd) : std::nullopt;
    case add:
    case bit_and:
    case bit_or:
    case bit_xor:
    case smin:
    case smax:
    case umin:
    case umax:
    case fmin:
    case fmax: return update;
    default: return std::nullopt;
  }
}

/// Whether equal operands name the same memory in all lanes.
bool is_candidate(const Function& fn, const Inst& inst) {
  if ((inst.op != Op::atomic && inst.op != Op::buffer_atomic) || is_counted(inst)) return false;
  if (inst.op == Op::buffer_atomic) {
    constexpr uint32_t kAddsLaneToIndex = 1 << 23;  // ADD_TID_ENABLE, in a resource's last dword.
    const Inst& resource = fn[inst.operand(0)];
    return !inst.as<ResourceAccess>().is_volatile && resource.op == Op::tuple &&
           (fn.constant_bits(resource.operand(3)).value_or(kAddsLaneToIndex) & kAddsLaneToIndex) == 0;
  }
  const Access access = inst.access();
  return !access.flags.has(AccessFlag::is_volatile) && 8 * access.align() >= bits_of(inst.type) &&
         (access.space == AddressSpace::global || access.space == AddressSpace::local ||
          (access.space == AddressSpace::flat && access.flags.has(AccessFlag::not_scratch)));
}

class Planner {
 public:
  Planner(const Target& target, const Function& fn)
      : target_(target),
        fn_(fn),
        may_vary_(find_varying(fn)),
        by_lane_(fn.insts.size()),
        read_(fn.insts.size()) {
    for (const Block& block : fn.blocks) {
      for (const Value value : block.insts) {
        const Inst& inst = fn[value];
        bool by_lane = inst.has(Trait::divergent) ||
                       (inst.op == Op::load && !inst.access().flags.has(AccessFlag::invariant));
        for (const Value operand : inst.operands()) {
          by_lane |= by_lane_[operand];
          read_[operand] = true;
        }
        by_lane_[value] = by_lane && !inst.has(Trait::uniform);
      }
    }
  }

  Plan plan(Value value) const {
    const Inst& inst = fn_[value];
    if (!is_candidate(fn_, inst) || has_one_lane(inst.block)) return {};
    const auto place = inst.operands().first(inst.operand_count - 1);
    if (std::ranges::any_of(place, [&](Value operand) { return by_lane_[operand]; })) return {};
    const bool may_differ = std::ranges::any_of(place, [&](Value operand) { return may_vary_[operand]; });
    // Past the end of a buffer, every lane reads zero.
    if (inst.op == Op::buffer_atomic && (may_differ || read_[value])) return {};
    const Method method = method_for(inst);
    // A tuned choice: these mostly count rare events or hand out slots for them, so the test is only more
    // code.
    if (may_differ && (method == Method::repeat || (method != Method::fold && read_[value]))) return {};
    return {.method = method, .is_read = read_[value] != 0, .tests_address = may_differ};
  }

 private:
  Method method_for(const Inst& inst) const {
    const bool is_native =
        inst.op != Op::atomic || isa::updates_atomically(target_, bits_of(inst.type), inst.access());
    const std::optional<AtomicOp> combining = combining_update(inst);
    if (!combining) return is_native ? Method::none : Method::fold;
    const Value operand = inst.operands().back();
    if (!may_vary_[operand] && combining != AtomicOp::fadd) return Method::repeat;
    const Inst& source = fn_[operand];
    if (combining == AtomicOp::add && source.op == Op::zext && fn_[source.operand(0)].type == Type::b1)
      return Method::count;
    // LDS takes conflicting lanes one after another too, and faster than a loop does.
    const bool is_lds = inst.op == Op::atomic && inst.access().space == AddressSpace::local;
    return is_lds && is_native && !scans_in_parallel(target_, *combining, inst.type) ? Method::none
                                                                                     : Method::scan;
  }

  /// Whether the condition has this truth only if something that differs between lanes equals something.
  bool picks_one_lane(Value condition, bool truth, unsigned depth = 2) const {
    const Inst& test = fn_[condition];
    if (test.op == Op::icmp)
      return may_vary_[condition] && test.as<IntPredicate>() == (truth ? IntPredicate::eq : IntPredicate::ne);
    return depth != 0 && test.op == (truth ? Op::bit_and : Op::bit_or) &&
           std::ranges::any_of(test.operands(),
                               [&](Value term) { return picks_one_lane(term, truth, depth - 1); });
  }

  /// A guess, for judging profit only: the block is reached by a test such as `id == 0`.
  bool has_one_lane(BlockId block) const {
    constexpr unsigned kMaxSteps = 4;  // An arbitrary bound on the blocks that are searched.
    for (unsigned step = 0; step < kMaxSteps && fn_[block].predecessors.size() == 1; ++step) {
      const BlockId from = fn_[block].predecessors[0];
      const Inst& branch = fn_[fn_[from].terminator()];
      if (branch.op == Op::branch && picks_one_lane(branch.operand(0), fn_[from].successors[0] == block))
        return true;
      block = from;
    }
    return false;
  }

  const Target& target_;
  const Function& fn_;
  Marks may_vary_;
  Marks by_lane_;  // A guess: it is computed from something that differs between lanes, or is loaded.
  Marks read_;
};

/// Gives `if_true()` or `if_false()`, each of which may add blocks.
Value either(Emitter& e, Value condition, const auto& if_true, const auto& if_false) {
  Builder& build = e.builder();
  const std::array arms{e.new_block(), e.new_block()};
  const BlockId join = e.new_block();
  build.branch(condition, arms[0], arms[1]);
  std::array<Value, 2> results;
  for (const unsigned arm : {0, 1}) {
    build.move_to(arms[arm]);
    results[arm] = arm == 0 ? if_true() : if_false();
    build.jump(join);
  }
  build.move_to(join);
  return add_phi(e.function(), join, e.type_of(results[0]), results);
}

/// Rewrites one atomic.
class Combiner {
 public:
  Combiner(Emitter& e, const Inst& inst, Plan plan) : e_(e), inst_(inst), plan_(plan) {}

  Value run() {
    if (!plan_.tests_address) return combined();
    const Value address = inst_.operand(0);
    const Value others = lanes_where(e_, e_.icmp(IntPredicate::ne, address, shared(address)));
    return either(
        e_, e_.icmp(IntPredicate::eq, others, e_.integer_like(others, 0)), [&] { return combined(); },
        [&] { return update_with(inst_.operands().back()); });
  }

 private:
  Value combined() {
    active_ = count_lanes(e_, lanes_where(e_, e_.builder().constant(Type::b1, 1)));
    is_first_ = e_.icmp(IntPredicate::eq, active_.before, e_.b32(0));
    if (plan_.method == Method::fold) return fold();
    const WaveScan scan = combine_operands();
    const Value old = in_first_lane([&] { return update_with(scan.total); });
    if (!plan_.is_read) return old;
    const Value seen = updated_value(e_, update_of(inst_), old, scan.before);
    // Even the identity may change a float's bits.
    const bool is_exact = is_basic_integer(update_of(inst_)) && scan.before != inst_.operands().back();
    return is_exact ? seen : e_.select(is_first_, old, seen);
  }

  WaveScan combine_operands() {
    const Value operand = inst_.operands().back();
    const AtomicOp combining = combining_update(inst_).value_or(AtomicOp::add);
    if (plan_.method == Method::scan) return scan_lanes(e_, combining, operand, plan_.is_read);
    if (plan_.method == Method::count) {
      const WaveScan count = count_lanes(e_, lanes_where(e_, e_.function()[operand].operand(0)));
      return {widened(count.total), widened(count.before)};
    }
    if (combining != AtomicOp::add && combining != AtomicOp::bit_xor) return {operand, operand};
    const auto repeated = [&](Value count) {
      return e_.mul(widened(combining == AtomicOp::add ? count : e_.op(Op::bit_and, count, e_.b32(1))),
                    operand);
    };
    return {repeated(active_.total), repeated(active_.before)};
  }

  Value fold() {
    Builder& build = e_.builder();
    const Value address = inst_.operand(0);
    Access access = inst_.access();
    access.atomic = AtomicOp::swap;
    Access first_look = access;
    first_look.ordering = Ordering::relaxed;
    const Value initial = shared(build.load(inst_.type, address, first_look));

    e_.begin_loop();
    const BlockId retry = build.block();
    const Value guess = e_.carry(initial);
    const WaveScan scan = fold_lanes(e_, update_of(inst_), guess, inst_.operand(1), plan_.is_read);
    const Value seen = in_first_lane(
        [&] { return build.emit(Op::compare_swap, inst_.type, {address, guess, scan.total}, access); });
    e_.carry_next(guess, seen);
    const BlockId done = e_.new_block();
    build.branch(same_bits(e_, seen, guess), done, retry);
    build.move_to(done);
    return plan_.is_read ? scan.before : seen;
  }

  Value update_with(Value operand) {
    std::vector operands(inst_.operands().begin(), inst_.operands().end());
    operands.back() = operand;
    return e_.builder().emit(inst_.op, inst_.type, operands, inst_.payload);
  }

  /// Runs `action` in the first lane alone, and gives all lanes its result.
  Value in_first_lane(const auto& action) {
    const Value found = either(e_, is_first_, action, [&] { return e_.function().undef(inst_.type); });
    return plan_.is_read || plan_.method == Method::fold ? shared(found) : found;
  }

  Value shared(Value value) {
    if (e_.width_of(value) >= 32) return from_first_lane(e_.builder(), value);
    return e_.convert(Op::trunc, inst_.type, shared(e_.convert(Op::anyext, Type::b32, value)));
  }

  Value widened(Value count) {
    return inst_.type == Type::b64 ? e_.convert(Op::zext, Type::b64, count) : count;
  }

  Emitter& e_;
  const Inst inst_;  // A copy, since emitting moves the original.
  Plan plan_;
  WaveScan active_;
  Value is_first_;
};

}  // namespace

Preserved combine_atomics(const Module& module, Function& fn, Analyses& /*analyses*/) {
  const auto is_atomic = [](const Inst& inst) {
    return inst.op == Op::atomic || inst.op == Op::buffer_atomic;
  };
  // A lane that assembly has turned off would still take part in the reduction.
  const auto may_write_exec = [&](const Inst& inst) {
    if (!inst.payload.is<AssemblyId>()) return false;
    const std::string& text = module.assemblies[inst.as<AssemblyId>()].text;
    return text.find("exec") != std::string::npos || text.find("v_cmpx") != std::string::npos;
  };
  if (std::ranges::none_of(fn.insts, is_atomic) || std::ranges::any_of(fn.insts, may_write_exec))
    return Preserved::all;
  Rewriter rewriter(fn);
  const Planner planner(module.target, fn);
  IdVector<Value, Plan> plans(fn.insts.size());
  for (const Block& block : fn.blocks) {
    for (const Value value : block.insts) plans[value] = planner.plan(value);
  }
  Emitter emitter(module.target, rewriter.builder());
  rewriter.run([&](Value value) {
    return plans[value].method == Method::none ? value : Combiner(emitter, fn[value], plans[value]).run();
  });
  return Preserved::nothing;
}

}  // namespace lanewise::opt
