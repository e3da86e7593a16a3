// Functions and control flow. Every call is inlined as it is met: Vulkan allows no recursion, and what a
// pointer parameter points to is then always known.

#include <ranges>
#include <unordered_map>
#include <utility>

#include "frontend/spirv/translator.h"
#include "ir/cfg.h"
#include "support/bits.h"

namespace lanewise::frontend::spirv {
namespace {

/// Inlining recurses, so this arbitrary bound keeps it within a thread's stack.
constexpr unsigned kMaxCallDepth = 256;

/// Whether phis of this type hold its halves in pairs, as packed instructions want them.
bool crosses_packed(const DataType& type) {
  return type.element == kHalf && type.child != nullptr && type.form != DataType::Form::matrix;
}

/// Ends `block` with a branch to `header` that no pass can see is never taken.
void add_untaken_edge(Emitter& out, ir::BlockId block, ir::BlockId header) {
  ir::Function& fn = out.function();
  const ir::BlockId rest = out.add_block();
  const Value terminator = fn[block].terminator();
  fn[block].insts.pop_back();
  fn[terminator].block = rest;
  fn[rest].insts.push_back(terminator);
  fn[rest].successors = std::exchange(fn[block].successors, {});
  for (const ir::BlockId next : fn[rest].successors) std::ranges::replace(fn[next].predecessors, block, rest);
  out.move_to(block);
  const Value active = out.emit(Op::ballot, Type::b64, {out.truth(true)});
  out.branch(out.compare_with(ir::IntPredicate::eq, active, 0), header, rest);
  for (const Value phi : ir::phis(fn, header)) {
    std::vector<Value> operands(fn[phi].operands().begin(), fn[phi].operands().end());
    operands.push_back(phi);
    fn.set_operands(phi, operands);
  }
}

}  // namespace

/// Translates one call's copy of a function. Blocks that constants make unreachable are left out.
class Inliner {
 public:
  Inliner(Translator& translator, const Instruction& function)
      : t_(translator),
        out_(translator.out_),
        function_(function),
        call_site_(translator.fn_.location),
        location_(call_site_) {}

  Parts run(Words arguments) {
    read_function(arguments);
    const DataType& result = t_.type(function_[0]);
    const Id<Translator::Loop> outer = t_.loop_;
    labels_[0].block = out_.block();
    labels_[0].loop = outer;
    const std::vector<uint32_t> order = post_order();
    for (size_t i = order.size(); i-- > 0;) translate_block(labels_[order[i]]);
    for (const Label& label : labels_) close_phis(label);
    t_.loop_ = outer;

    if (!exit_.block) {
      out_.move_to(out_.add_block());
      return t_.filled(result, false);
    }
    out_.move_to(exit_.block);
    size_t taken = 0;
    const Parts values = receive(exit_, result, taken);
    close_phis(exit_);
    return unpacked(result, values);
  }

 private:
  using In = const Instruction&;

  struct Label {
    uint32_t id = 0;
    const Instruction* first = nullptr;
    const Instruction* terminator = nullptr;
    ir::BlockId block;  ///< None until an edge leads here.
    Id<Translator::Loop> loop;
    bool knows_loop = false;
    bool is_visited = false;
    bool is_translated = false;
    uint32_t ended_loop_control = 0;  ///< Of the loop whose merge block this is.
    std::vector<Value> incoming;      ///< The phis' operands, edge by edge.
    std::vector<Value> phis;

    const Instruction* loop_merge() const {
      return terminator != first && terminator[-1].opcode == spv::OpLoopMerge ? terminator - 1 : nullptr;
    }
  };

  void read_function(Words arguments) {
    const Instruction* end = std::to_address(t_.binary_.instructions().end());
    for (const Instruction* inst = &function_ + 1; inst != end && inst->opcode != spv::OpFunctionEnd;
         ++inst) {
      t_.charge_work(1);
      if (inst->opcode == spv::OpFunctionParameter) {
        if (arguments.empty()) fail_malformed();
        t_.entity((*inst)[1]) = t_.operand(arguments[0]);
        arguments = arguments.subspan(1);
      } else if (inst->opcode == spv::OpLabel) {
        index_of_[(*inst)[0]] = labels_.size();
        labels_.push_back({.id = (*inst)[0], .first = inst + 1});
      } else if (is_terminator(inst->opcode) && !labels_.empty()) {
        labels_.back().terminator = inst;
      }
    }
    if (labels_.empty()) fail("the function has no body");
  }

  uint32_t index_of(uint32_t id) const {
    const auto found = index_of_.find(id);
    if (found == index_of_.end()) fail_malformed();
    return found->second;
  }

  /// The words of each literal of a switch. The selector's type is not known when the order is chosen.
  size_t literal_words(In inst) const {
    for (size_t i = 3; i < inst.size(); i += 2) {
      if (!index_of_.contains(inst[i])) return 2;
    }
    return inst.size() % 2 == 0 ? 1 : 2;
  }

  std::vector<uint32_t> targets(const Label& label) const {
    if (label.terminator == nullptr) Translator::refuse();
    In inst = *label.terminator;
    if (inst.opcode == spv::OpBranch) return {inst[0]};
    if (inst.opcode == spv::OpBranchConditional) return {inst[1], inst[2]};
    if (inst.opcode != spv::OpSwitch) return {};
    std::vector<uint32_t> ids;
    const size_t step = literal_words(inst) + 1;
    for (size_t i = 1; i < inst.size(); i += step) ids.push_back(inst[i]);
    return ids;
  }

  std::vector<uint32_t> post_order() {
    std::vector<uint32_t> order;
    std::vector<std::pair<uint32_t, std::vector<uint32_t>>> path{{0, targets(labels_[0])}};
    labels_[0].is_visited = true;
    while (!path.empty()) {
      std::vector<uint32_t>& rest = path.back().second;
      if (rest.empty()) {
        order.push_back(path.back().first);
        path.pop_back();
        continue;
      }
      const uint32_t next = index_of(rest.back());
      rest.pop_back();
      if (!std::exchange(labels_[next].is_visited, true)) path.emplace_back(next, targets(labels_[next]));
    }
    return order;
  }

  void send(Label& to, const DataType& type, uint32_t id) {
    Parts values = t_.parts(id);
    if (values.size() != type.leaves) fail_malformed();
    t_.charge_work(values.size());
    if (crosses_packed(type)) values = pack(out_, {kHalf, type.count}, values);
    to.incoming.insert(to.incoming.end(), values.begin(), values.end());
  }

  /// Takes the next value that the edges into a block carry.
  Parts receive(Label& label, const DataType& type, size_t& taken) {
    const size_t count = crosses_packed(type) ? (type.count + 1) / 2 : type.leaves;
    if (taken + count > label.incoming.size()) fail_malformed();
    const bool joins = t_.fn_[label.block].predecessors.size() > 1 || (label.first && label.loop_merge());
    return out_.generate(count, [&](unsigned) {
      const Value first = label.incoming[taken++];
      return joins ? label.phis.emplace_back(out_.open_phi(out_.type_of(first))) : first;
    });
  }

  Parts unpacked(const DataType& type, Parts values) {
    if (!crosses_packed(type)) return values;
    return out_.generate(type.count, [&](unsigned lane) { return packed_lane(out_, kHalf, values, lane); });
  }

  void close_phis(const Label& label) {
    std::vector<Value> operands;
    for (size_t phi = 0; phi < label.phis.size(); ++phi) {
      operands.clear();
      for (size_t i = phi; i < label.incoming.size(); i += label.phis.size())
        operands.push_back(label.incoming[i]);
      t_.fn_.set_operands(label.phis[phi], operands);
    }
  }

  uint32_t operand_from(In phi, uint32_t label) {
    constexpr size_t kMostSearched = 32;  // In words. An arbitrary bound, past which a table is made.
    if (phi.size() <= kMostSearched) {
      size_t i = 2;
      while (phi[i + 1] != label) i += 2;
      return phi[i];
    }
    const auto key = [&](uint32_t source) { return uint64_t{phi[1]} << 32 | source; };
    if (!wide_phis_.contains(key(label))) {
      t_.charge_work(phi.size() / 2);
      for (size_t i = 2; i < phi.size(); i += 2) wide_phis_.emplace(key(phi[i + 1]), phi[i]);
    }
    return wide_phis_[key(label)];
  }

  /// Gives the block, to which the caller must add one edge.
  ir::BlockId edge(const Label& from, uint32_t id) {
    Label& to = labels_[index_of(id)];
    if (&to == labels_.data() || (to.is_translated && to.loop_merge() == nullptr)) fail_malformed();
    if (!to.block) to.block = out_.add_block();
    if (!std::exchange(to.knows_loop, true)) to.loop = t_.loop_;
    for (const Instruction* phi = to.first; phi->opcode == spv::OpPhi; ++phi)
      send(to, t_.type((*phi)[0]), operand_from(*phi, from.id));
    return to.block;
  }

  void enter(In inst) {
    t_.current_ = &inst;
    if (inst.line != located_.line || inst.scope != located_.scope) {
      located_ = inst;
      const size_t known = t_.module_.sources.places.size();
      location_ = t_.locations_.of(inst, function_, call_site_);
      t_.charge_work(t_.module_.sources.places.size() - known);
    }
    t_.fn_.location = location_;
  }

  void translate_block(Label& label) {
    if (!label.block) return;
    label.is_translated = true;
    out_.move_to(label.block);
    t_.loop_ = label.loop;
    if (const Instruction* merge = label.loop_merge()) {
      Label& after = labels_[index_of((*merge)[0])];
      after.loop = label.loop;
      after.knows_loop = true;
      after.ended_loop_control = (*merge)[2];
      t_.loop_ = t_.loops_.add({label.block, label.loop});
    }
    const Instruction* inst = label.first;
    size_t taken = 0;
    std::vector<std::pair<const Instruction*, Parts>> received;
    for (; inst->opcode == spv::OpPhi; ++inst) {
      enter(*inst);
      received.emplace_back(inst, receive(label, t_.type((*inst)[0]), taken));
    }
    for (const auto& [phi, values] : received) t_.define(*phi, unpacked(t_.type((*phi)[0]), values));
    for (; inst != label.terminator; ++inst) {
      enter(*inst);
      t_.translate(*inst);
    }
    enter(*inst);
    terminate(label, *inst);
  }

  ir::LoopHint hint_of_exit(uint32_t id) const {
    const uint32_t control = labels_[index_of(id)].ended_loop_control;
    if ((control & spv::LoopControlDontUnrollMask) != 0) return ir::LoopHint::keep;
    return (control & spv::LoopControlUnrollMask) != 0 ? ir::LoopHint::unroll : ir::LoopHint::none;
  }

  void terminate(const Label& label, In inst) {
    switch (inst.opcode) {
      case spv::OpBranch: return out_.jump(edge(label, inst[0]));
      case spv::OpBranchConditional: {
        const Value condition = t_.condition(inst[0]);
        if (const std::optional<uint64_t> known = t_.fn_.constant_bits(condition))
          return out_.jump(edge(label, inst[*known != 0 ? 1 : 2]));
        const ir::BlockId if_true = edge(label, inst[1]);
        out_.branch(condition, if_true, edge(label, inst[2]));
        t_.fn_[t_.fn_[out_.block()].terminator()].payload =
            std::max(hint_of_exit(inst[1]), hint_of_exit(inst[2]));
        return;
      }
      case spv::OpSwitch: return choose(label, inst);
      case spv::OpReturnValue: send(exit_, t_.type(function_[0]), inst[0]); [[fallthrough]];
      case spv::OpReturn:
        if (!exit_.block) exit_.block = out_.add_block();
        return out_.jump(exit_.block);
      case spv::OpUnreachable: out_.emit(Op::unreachable, Type::none, {}); return;
      default: Translator::refuse();
    }
  }

  void choose(const Label& label, In inst) {
    const Scalar selector = t_.scalar(inst[0]);
    const size_t words = selector.bits() > 32 ? 2 : 1;
    if (inst.size() > 2 && words != literal_words(inst)) Translator::refuse();
    std::vector<Value> operands{extended(out_, selector, Sign::zero)[0]};
    const std::vector<uint32_t> ids = targets(label);
    for (size_t i = 2; i < inst.size(); i += words + 1) {
      const uint64_t bits = inst[i] | (words == 2 ? uint64_t{inst[i + 1]} << 32 : 0);
      operands.push_back(out_.constant(out_.type_of(operands[0]), bits & low_bits(selector.bits())));
    }
    if (operands.size() == 1 || t_.fn_.constant_bits(operands[0])) {
      const size_t taken = std::find(operands.begin() + 1, operands.end(), operands[0]) - operands.begin();
      return out_.jump(edge(label, ids[taken % ids.size()]));
    }
    for (const uint32_t id : ids) t_.fn_.add_edge(out_.block(), edge(label, id));
    out_.emit(Op::multiway, Type::none, operands);
  }

  Translator& t_;
  Emitter& out_;
  const Instruction& function_;
  const Location call_site_;
  Location location_;
  Instruction located_{};  // Has the notes that `location_` was made from.
  std::vector<Label> labels_;
  std::unordered_map<uint32_t, uint32_t> index_of_;
  std::unordered_map<uint64_t, uint32_t> wide_phis_;  // By the ids of the phi and of a predecessor.
  Label exit_;
};

Parts Translator::inline_call(uint32_t function, Words arguments) {
  const Instruction* source = entity(function).source;
  if (source == nullptr || source->opcode != spv::OpFunction) fail_malformed();
  if (++call_depth_ > kMaxCallDepth) fail("calls are nested more than {} deep", kMaxCallDepth);
  const Instruction* call = current_;
  const Location outer = fn_.location;
  const Parts result = Inliner(*this, *source).run(arguments);
  fn_.location = outer;
  current_ = call;
  --call_depth_;
  return result;
}

void Translator::note_subgroup_operation() {
  if (loop_ && (subgroup_blocks_.empty() || subgroup_blocks_.back().first != out_.block()))
    subgroup_blocks_.emplace_back(out_.block(), loop_);
}

/// In SPIR-V, a block that leads only to a `break` is still in its loop, and its subgroup operations see
/// only the lanes that break in this round. In `ir` it would run once, after the loop. An edge back to the
/// header, which is never taken, keeps it inside.
void Translator::keep_lanes_in_loops() {
  if (subgroup_blocks_.empty()) return;
  IdVector<ir::BlockId, uint32_t> seen;
  uint32_t search = 0;
  std::map<ir::BlockId, std::vector<ir::BlockId>> blocks_by_header;
  for (const auto& [block, innermost] : subgroup_blocks_) {
    for (Id<Loop> loop = innermost; loop; loop = loops_[loop].parent) {
      charge_work(1);
      blocks_by_header[loops_[loop].header].push_back(block);
    }
  }
  // Inner loops have later headers. The first edge into a header is the one from outside.
  for (const auto& [header, members] : std::views::reverse(blocks_by_header)) {
    if (fn_[header].predecessors.size() < 2) continue;
    seen.resize(fn_.blocks.size());
    seen[header] = ++search;
    std::vector<ir::BlockId> work(fn_[header].predecessors.begin() + 1, fn_[header].predecessors.end());
    const auto mark_loop = [&] {
      while (!work.empty()) {
        const ir::BlockId block = work.back();
        work.pop_back();
        charge_work(1);
        if (std::exchange(seen[block], search) != search)
          work.insert(work.end(), fn_[block].predecessors.begin(), fn_[block].predecessors.end());
      }
    };
    mark_loop();
    for (const ir::BlockId block : std::views::reverse(members)) {
      if (seen[block] == search) continue;
      add_untaken_edge(out_, block, header);
      seen.resize(fn_.blocks.size());
      work.push_back(block);
      mark_loop();
    }
  }
}

}  // namespace lanewise::frontend::spirv
