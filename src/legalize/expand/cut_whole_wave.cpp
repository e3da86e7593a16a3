#include "legalize/expand/cut_whole_wave.h"

#include <algorithm>
#include <utility>

#include "ir/builder.h"
#include "ir/cfg.h"

namespace lanewise::legalize {
namespace {

using namespace ir;

/// A block is cut after each run of this many whole-wave instructions. The bound is arbitrary: a longer run
/// needs fewer registers that are kept, but is computed once more for each `whole_wave` that shares it.
constexpr uint32_t kSegmentLength = 256;

struct State {
  bool is_needed = false;  ///< Its inactive lanes may reach a `whole_wave`.
  bool is_filled = false;  ///< They depend on a `set_inactive` or an earlier `whole_wave`.
  bool is_cut = false;
  bool is_broadcast = false;  ///< It is uniform, yet may sit only in the active lanes of a VGPR.
  uint32_t segment = 0;
  std::vector<Value> users;  ///< The needed ones.
};

/// The operands whose inactive lanes the result depends on.
std::span<const Value> whole_wave_operands(const Inst& inst) {
  return inst.operands().subspan(inst.op == Op::set_inactive ? 1 : 0);
}

/// A value of any type, whose dwords `dword(index)` gives.
template <typename Dword>
Value from_dwords(Builder& build, Type type, Dword dword) {
  if (type == Type::b1) return build.icmp(IntPredicate::ne, dword(0), build.b32(0));
  if (type <= Type::b32) return type == Type::b32 ? dword(0) : build.emit(Op::trunc, type, {dword(0)});
  std::vector<Value> dwords(dwords_of(type));
  for (unsigned index = 0; index < dwords.size(); ++index) dwords[index] = dword(index);
  return build.emit(Op::tuple, type, dwords);
}

/// Without folding, which could give an operand that is about to be replaced.
Value dword_of(Builder& build, Value value, unsigned index) {
  const Type type = build.type_of(value);
  if (type == Type::b32) return value;
  if (!build.function()[value].block && type > Type::b32) return build.extract(value, index);
  const Op op = type > Type::b32 ? Op::extract : type == Type::b1 ? Op::zext : Op::anyext;
  return append(build.function(), build.block(), op, Type::b32, {&value, 1},
                op == Op::extract ? Payload(Index{index}) : Payload());
}

class Cutter {
 public:
  Cutter(Function& fn, Analyses& analyses) : fn_(fn), analyses_(analyses), states_(fn.insts.size()) {}

  /// Gives whether there is anything to change.
  bool plan() {
    find_needed();
    find_filled();
    number_segments();
    bool changes = false;
    for (const Value value : needed_) {
      decide(value);
      changes |= states_[value].is_cut || states_[value].is_broadcast;
    }
    return changes;
  }

  void apply() {
    divergent_ = analyses_.uniformity().divergent;
    replacements_.resize(states_.size());
    Builder build(fn_);
    for (const BlockId block : fn_.blocks.ids()) rebuild(build, block);
    for (const auto& [phi, source, dword] : carriers_) feed(build, phi, source, dword);
    for (const Value value : kept_) {
      for (Value& operand : fn_[value].operands()) operand = replaced(operand);
    }
  }

 private:
  /// A new phi for one dword of an old one.
  struct Carrier {
    Value phi;
    Value source;
    unsigned dword;
  };

  /// What has effects runs once, and only in the active lanes.
  static bool can_run_again(const Inst& inst) {
    return !inst.has_effects() && (!inst.has(Trait::reads_memory) || inst.op == Op::load);
  }

  void find_needed() {
    const auto need = [&](Value value) {
      if (fn_[value].block && !std::exchange(states_[value].is_needed, true)) needed_.push_back(value);
    };
    for (const Block& block : fn_.blocks) {
      for (const Value value : block.insts) {
        if (fn_[value].op == Op::whole_wave) need(value);
      }
    }
    for (size_t next = 0; next < needed_.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
      const Value user = needed_[next];
      if (!can_run_again(fn_[user])) continue;
      for (const Value operand : whole_wave_operands(fn_[user])) {
        need(operand);
        states_[operand].users.push_back(user);
      }
    }
  }

  void find_filled() {
    std::vector<Value> work;
    std::ranges::copy_if(needed_, std::back_inserter(work), [&](Value value) {
      return fn_[value].op == Op::set_inactive || fn_[value].op == Op::whole_wave;
    });
    while (!work.empty()) {
      State& state = states_[work.back()];
      work.pop_back();
      if (!std::exchange(state.is_filled, true))
        work.insert(work.end(), state.users.begin(), state.users.end());
    }
    // What only an ordinary load needs is not needed: whole-wave code starts from that load's result.
    for (const Value value : needed_) {
      states_[value].is_needed = false;
      if (fn_[value].op == Op::whole_wave) work.push_back(value);
    }
    while (!work.empty()) {
      const Value value = work.back();
      work.pop_back();
      if (!fn_[value].block || std::exchange(states_[value].is_needed, true) || is_start(value)) continue;
      std::ranges::copy(whole_wave_operands(fn_[value]), std::back_inserter(work));
    }
    std::erase_if(needed_, [&](Value value) { return !states_[value].is_needed; });
  }

  bool is_uniform(Value value) const { return !analyses_.uniformity().divergent[value]; }

  /// Whether whole-wave code takes it as ordinary code has computed it.
  bool is_start(Value value) const {
    const Inst& inst = fn_[value];
    if (!can_run_again(inst)) return true;
    return !states_[value].is_filled && (inst.op == Op::load || inst.op == Op::read_first_lane ||
                                         (inst.op == Op::phi && is_uniform(value)));
  }

  void number_segments() {
    uint32_t segment = 0;
    for (const Block& block : fn_.blocks) {
      ++segment;
      for (uint32_t length = 0; const Value value : block.insts) {
        if (states_[value].is_filled && ++length % kSegmentLength == 0) ++segment;
        states_[value].segment = segment;
      }
    }
  }

  void decide(Value value) {
    State& state = states_[value];
    const Inst& inst = fn_[value];
    if (is_start(value) || (inst.op == Op::phi && is_uniform(value))) {
      state.is_broadcast = inst.type != Type::b1 && inst.op != Op::read_first_lane && is_uniform(value);
      return;
    }
    // A load that ordinary code makes too must have the right address in the active lanes.
    const auto is_far = [&](Value user) {
      return states_[user].is_needed &&
             (states_[user].segment != state.segment || fn_[user].op == Op::phi || fn_[user].op == Op::load);
    };
    state.is_cut = inst.op == Op::phi || (state.is_filled && inst.op != Op::whole_wave &&
                                          (inst.op == Op::load || std::ranges::any_of(state.users, is_far)));
  }

  Value replaced(Value value) const {
    return value.index < replacements_.size() && replacements_[value] ? replacements_[value] : value;
  }

  void rebuild(Builder& build, BlockId block) {
    const std::vector<Value> insts = std::exchange(fn_[block].insts, {});
    const auto first_other =
        std::ranges::find_if(insts, [&](Value value) { return fn_[value].op != Op::phi; });
    build.move_to(block);
    size_t carrier = carriers_.size();
    for (const Value phi : std::span(insts.begin(), first_other)) {
      for (unsigned dword = 0; states_[phi].is_cut && dword < dwords_of(fn_[phi].type); ++dword)
        carriers_.push_back({append(fn_, block, Op::phi, Type::b32), phi, dword});
      if (!states_[phi].is_cut) fn_[block].insts.push_back(kept_.emplace_back(phi));
    }
    // The results of a call must follow it directly, so they are changed after the last.
    std::vector<Value> waiting;
    for (const Value value : insts) {
      if (fn_[value].op != Op::call_result) {
        for (const Value earlier : std::exchange(waiting, {})) replace(build, earlier, carrier);
      }
      if (fn_[value].op != Op::phi) fn_[block].insts.push_back(kept_.emplace_back(value));
      if (states_[value].is_cut || states_[value].is_broadcast) waiting.push_back(value);
    }
  }

  void replace(Builder& build, Value value, size_t& carrier) {
    fn_.location = fn_[value].location;
    const bool is_cut = states_[value].is_cut;
    const bool is_carried = is_cut && fn_[value].op == Op::phi;
    const Type type = fn_[value].type;
    std::vector<Value> dwords(dwords_of(type));
    for (unsigned index = 0; index < dwords.size(); ++index)
      dwords[index] = is_carried ? carriers_[carrier++].phi : dword_of(build, value, index);
    for (Value& dword : dwords) {
      if (is_cut) dword = build.op(Op::whole_wave, {dword});
    }
    replacements_[value] = from_dwords(build, type, [&](unsigned index) {
      return divergent_[value] ? dwords[index] : build.op(Op::read_first_lane, {dwords[index]});
    });
  }

  void feed(Builder& build, Value phi, Value source, unsigned dword) {
    std::vector<Value> operands;
    for (const BlockId from : fn_[fn_[phi].block].predecessors) {
      const Value terminator = fn_[from].terminator();
      fn_[from].insts.pop_back();
      build.move_to(from);
      const Value given = replaced(fn_[source].operand(operands.size()));
      operands.push_back(build.op(Op::whole_wave, {dword_of(build, given, dword)}));
      fn_[from].insts.push_back(terminator);
    }
    fn_.set_operands(phi, operands);
  }

  Function& fn_;
  Analyses& analyses_;
  IdVector<Value, State> states_;
  IdVector<Value, uint8_t> divergent_;
  IdVector<Value, Value> replacements_;
  std::vector<Value> needed_;
  std::vector<Value> kept_;  // The old instructions, whose operands are still to be replaced.
  std::vector<Carrier> carriers_;
};

}  // namespace

Preserved cut_whole_wave(const Module& /*module*/, Function& fn, Analyses& analyses) {
  if (std::ranges::none_of(fn.insts, [](const Inst& inst) { return inst.op == Op::whole_wave; }))
    return Preserved::all;
  Cutter cutter(fn, analyses);
  if (!cutter.plan()) return Preserved::all;
  cutter.apply();
  return Preserved::cfg;
}

}  // namespace lanewise::legalize
