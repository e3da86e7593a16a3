#include "frontend/spirv/flatten.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/dominators.h"
#include "ir/cfg.h"

namespace lanewise::frontend::spirv {
namespace {

using ir::BlockId;

constexpr uint32_t kMaxIdBound = 0x3fffff;  // One of SPIR-V's universal limits.

struct Parsed {
  spv::Op opcode;
  Words words;  ///< With the opcode's.
  uint32_t type;
  uint32_t result;
  std::vector<uint32_t> uses;  ///< The ids that it reads, apart from its type.
  uint32_t function = 0;       ///< The id of the one that holds it.
  BlockId block;               ///< Within that.
};

using Body = std::span<const Parsed>;

bool is_merge(spv::Op opcode) { return opcode == spv::OpLoopMerge || opcode == spv::OpSelectionMerge; }

/// The instructions of a module, and where each id is defined.
class ParsedModule {
 public:
  bool read(spv_const_context context, Words module) {
    if (module[kIdBoundWord] > kMaxIdBound) return false;
    rest_ = module.subspan(kHeaderWords);
    const auto add = [](void* self, const spv_parsed_instruction_t* inst) {
      static_cast<ParsedModule*>(self)->add(*inst);
      return SPV_SUCCESS;
    };
    if (spvBinaryParse(context, this, module.data(), module.size(), nullptr, add, nullptr) != SPV_SUCCESS)
      return false;
    definitions_.resize(module[kIdBoundWord]);
    return std::ranges::all_of(insts, [&](const Parsed& inst) {
      return inst.result == 0 ||
             (inst.result < definitions_.size() && !std::exchange(definitions_[inst.result], &inst));
    });
  }

  /// For an id that is not defined, an instruction with no opcode, type or block.
  const Parsed& operator[](uint32_t id) const {
    return id < definitions_.size() && definitions_[id] != nullptr ? *definitions_[id] : nothing_;
  }

  /// 0 for what is not a value.
  uint32_t type_of(uint32_t id) const { return (*this)[id].opcode == spv::OpFunction ? 0 : (*this)[id].type; }

  std::vector<Parsed> insts;

 private:
  void add(const spv_parsed_instruction_t& source) {
    Parsed inst{static_cast<spv::Op>(source.opcode), rest_.first(source.num_words), source.type_id,
                source.result_id};
    rest_ = rest_.subspan(source.num_words);
    for (const spv_parsed_operand_t& operand : std::span(source.operands, source.num_operands)) {
      if (operand.type == SPV_OPERAND_TYPE_ID || operand.type == SPV_OPERAND_TYPE_SCOPE_ID ||
          operand.type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID)
        inst.uses.push_back(inst.words[operand.offset]);
    }
    if (inst.opcode == spv::OpLabel) block_ = BlockId(block_ ? block_.index + 1 : 0);
    inst.function = function_;
    inst.block = block_;
    if (inst.opcode == spv::OpFunction || inst.opcode == spv::OpFunctionEnd) {
      function_ = inst.result;
      block_ = {};
    }
    insts.push_back(std::move(inst));
  }

  Words rest_;
  uint32_t function_ = 0;
  BlockId block_;
  std::vector<const Parsed*> definitions_;
  Parsed nothing_{};
};

/// Checks one function, whose `body` runs from its first label to its last terminator.
class FlowCheck {
 public:
  FlowCheck(const ParsedModule& module, Body body)
      : module_(module), body_(body), function_(body[0].function) {
    graph_.blocks.resize(body.back().block.index + 1);
    merges_.resize(graph_.blocks.size());
  }

  bool run() {
    if (!read_blocks() || !graph_[ir::kEntry].predecessors.empty()) return false;
    const ir::Dominators dominators(graph_);
    return loops_nest(dominators) && std::ranges::all_of(body_, [&](const Parsed& inst) {
             return inst.opcode == spv::OpPhi ? check_phi(inst, dominators) : check_uses(inst, dominators);
           });
  }

 private:
  BlockId block_named(uint32_t id) const {
    return module_[id].opcode == spv::OpLabel && module_[id].function == function_ ? module_[id].block
                                                                                   : BlockId();
  }

  bool are_labels(Words ids) const {
    return std::ranges::all_of(ids, [&](uint32_t id) { return static_cast<bool>(block_named(id)); });
  }

  spv::Op kind_of_value(uint32_t id) const { return module_[module_.type_of(id)].opcode; }

  /// Each block is a label, phis, other instructions, perhaps a merge, and a terminator.
  bool read_blocks() {
    spv::Op before = spv::OpUnreachable;
    for (const Parsed& inst : body_) {
      if (is_terminator(before) != (inst.opcode == spv::OpLabel)) return false;
      if (is_merge(before) && !is_terminator(inst.opcode)) return false;
      if (inst.opcode == spv::OpPhi && before != spv::OpPhi && before != spv::OpLabel) return false;
      if ((inst.opcode == spv::OpVariable && inst.block != ir::kEntry) ||
          (inst.opcode == spv::OpPhi && inst.block == ir::kEntry))
        return false;
      if (is_merge(inst.opcode) && !are_labels(inst.uses)) return false;
      if (inst.opcode == spv::OpLoopMerge) merges_[inst.block] = block_named(inst.uses[0]);
      if (is_terminator(inst.opcode) && !read_terminator(inst)) return false;
      before = inst.opcode;
    }
    return is_terminator(before);
  }

  static bool has_distinct_cases(const Parsed& inst) {
    std::vector<std::pair<uint32_t, uint32_t>> cases;
    const size_t count = inst.uses.size() - 2;
    const Words pairs = inst.words.subspan(3);
    for (size_t i = 0; i < count; ++i) {
      const Words one = pairs.subspan(i * (pairs.size() / count), pairs.size() / count);
      cases.emplace_back(one[0], one[one.size() - 2]);
    }
    std::ranges::sort(cases);
    return std::ranges::adjacent_find(cases) == cases.end();
  }

  bool read_terminator(const Parsed& inst) {
    const uint32_t result_type = module_[function_].type;
    const bool returns_void = module_[result_type].opcode == spv::OpTypeVoid;
    switch (inst.opcode) {
      case spv::OpUnreachable: return true;
      case spv::OpReturn: return returns_void;
      case spv::OpReturnValue: return !returns_void && module_.type_of(inst.uses[0]) == result_type;
      case spv::OpBranch: return add_edges(inst.block, inst.uses);
      case spv::OpBranchConditional:
        return kind_of_value(inst.uses[0]) == spv::OpTypeBool &&
               add_edges(inst.block, Words(inst.uses).subspan(1));
      case spv::OpSwitch:
        return kind_of_value(inst.uses[0]) == spv::OpTypeInt && has_distinct_cases(inst) &&
               add_edges(inst.block, Words(inst.uses).subspan(1));
      default: return false;
    }
  }

  /// Predecessors come out sorted, and each once.
  bool add_edges(BlockId from, Words targets) {
    if (!are_labels(targets)) return false;
    for (const uint32_t target : targets) {
      const std::vector<BlockId>& known = graph_[block_named(target)].predecessors;
      if (known.empty() || known.back() != from) graph_.add_edge(from, block_named(target));
    }
    return true;
  }

  /// Back edges lead to loop headers. Another edge leads to the merge block of a loop, or stays in its loop.
  bool loops_nest(const ir::Dominators& dominators) const {
    IdVector<BlockId, uint8_t> is_visited(graph_.blocks.size());
    IdVector<BlockId, uint8_t> ends_loop(graph_.blocks.size());
    IdVector<BlockId, std::optional<BlockId>> headers(
        graph_.blocks.size());  // Of the loop that it is entered in.
    for (const BlockId block : ir::reverse_post_order(graph_)) {
      is_visited[block] = true;
      const BlockId outer = headers[block].value_or(BlockId());
      const BlockId merge = merges_[block];
      if (merge && dominators.reachable(merge)) {
        if (is_visited[merge] || !dominators.dominates(block, merge) || std::exchange(ends_loop[merge], true))
          return false;
        headers[merge] = outer;
      }
      const BlockId inner = merge ? block : outer;
      for (const BlockId next : graph_[block].successors) {
        if (is_visited[next]) {
          if (!merges_[next] || !dominators.dominates(next, block)) return false;
        } else if (!ends_loop[next] && std::exchange(headers[next], inner).value_or(inner) != inner) {
          return false;
        }
      }
    }
    return true;
  }

  bool is_available(uint32_t id, BlockId block, const ir::Dominators& dominators) const {
    const Parsed& definition = module_[id];
    if (definition.function != function_) return definition.function == 0;
    return !definition.block || !dominators.reachable(block) ||
           (dominators.reachable(definition.block) && dominators.dominates(definition.block, block));
  }

  /// The order within a block is left to the validator.
  bool check_uses(const Parsed& inst, const ir::Dominators& dominators) const {
    return std::ranges::all_of(
        inst.uses, [&](uint32_t id) { return block_named(id) || is_available(id, inst.block, dominators); });
  }

  bool check_phi(const Parsed& phi, const ir::Dominators& dominators) const {
    const spv::Op kind = module_[phi.type].opcode;
    if (kind == spv::OpTypeVoid || (kind >= spv::OpTypeImage && kind <= spv::OpTypeSampledImage))
      return false;
    std::vector<BlockId> sources;
    for (size_t i = 0; i + 1 < phi.uses.size(); i += 2) {
      const BlockId source = sources.emplace_back(block_named(phi.uses[i + 1]));
      if (!source || module_.type_of(phi.uses[i]) != phi.type ||
          !is_available(phi.uses[i], source, dominators))
        return false;
    }
    std::ranges::sort(sources);
    return phi.uses.size() % 2 == 0 && sources == graph_[phi.block].predecessors;
  }

  const ParsedModule& module_;
  Body body_;
  uint32_t function_;
  ir::Function graph_;                 // Blocks and edges only.
  IdVector<BlockId, BlockId> merges_;  // Of each loop header.
};

/// A phi becomes a copy of a source that is defined before it.
void write_as_one_block(const ParsedModule& module, Body body, std::vector<uint32_t>& out) {
  for (const Parsed& inst : body) {
    if (inst.opcode == spv::OpPhi) {
      const auto source = std::ranges::find_if(
          inst.uses, [&](uint32_t id) { return module.type_of(id) != 0 && &module[id] < &inst; });
      if (source == inst.uses.end()) {
        write_instruction(out, spv::OpUndef, {inst.type, inst.result});
      } else {
        write_instruction(out, spv::OpCopyObject, {inst.type, inst.result, *source});
      }
    } else if (&inst == body.data() ||
               !(inst.opcode == spv::OpLabel || is_merge(inst.opcode) || is_terminator(inst.opcode))) {
      out.insert(out.end(), inst.words.begin(), inst.words.end());
    }
  }
  write_instruction(out, spv::OpUnreachable, {});
}

}  // namespace

std::optional<std::vector<uint32_t>> flatten_large_functions(spv_const_context context, Words module) {
  ParsedModule parsed;
  if (!parsed.read(context, module)) return std::nullopt;
  std::vector<uint32_t> out(module.begin(), module.begin() + kHeaderWords);
  for (Body rest = parsed.insts; !rest.empty();) {
    Body next = rest.first(1);
    if (rest[0].opcode == spv::OpLabel)
      next = {rest.begin(), std::ranges::find_if(rest, [](const Parsed& inst) {
                return inst.opcode == spv::OpFunctionEnd || inst.opcode == spv::OpFunction;
              })};
    rest = rest.subspan(next.size());
    if (next.size() > 1 && next.back().block.index >= kMaxValidatedBlocks) {
      if (next[0].function == 0 || !FlowCheck(parsed, next).run()) return std::nullopt;
      write_as_one_block(parsed, next, out);
    } else if (next[0].opcode != spv::OpName || parsed[next[0].uses[0]].opcode != spv::OpLabel) {
      for (const Parsed& inst : next) out.insert(out.end(), inst.words.begin(), inst.words.end());
    }
  }
  return out;
}

}  // namespace lanewise::frontend::spirv
