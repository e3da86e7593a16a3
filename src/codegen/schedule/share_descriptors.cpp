#include "codegen/schedule/share_descriptors.h"

#include <algorithm>
#include <map>
#include <utility>

#include "mir/analysis/dead_code.h"
#include "mir/blocks.h"
#include "mir/walk.h"
#include "target/model/resource_words.h"

namespace lanewise::codegen {
namespace {

using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Value;

/// Of a sampler or a buffer resource.
constexpr unsigned kWords = model::kBufferResourceDwords;
/// Shared words stay live over much of the function, so they get at most this many, and a quarter of the
/// budget.
constexpr unsigned kMostSgprs = 16;
constexpr uint64_t kIsConstant = uint64_t{1} << 32;

/// Each word is a value's number, or a constant's bits with `kIsConstant`.
using Words = std::array<uint64_t, kWords>;

struct Descriptor {
  std::vector<Operand*> uses;
  const Inst* first_user = nullptr;
  BlockId home;
  BlockId last_block;
  unsigned repeats = 0;  ///< The blocks that make it, with those in loops counted twice.
};

using Descriptors = std::map<Words, Descriptor>;

Descriptors find_descriptors(const mir::Function& fn, const mir::Dominators& dominators) {
  Descriptors found;
  IdVector<Value, uint64_t> constants(fn.values.size());
  for (const BlockId block : fn.blocks.ids()) {
    for (const Inst* inst : mir::walk(fn, fn[block])) {
      if (inst->is(isa::Op::s_mov_b32) && !inst->verbatim && inst->def().is_values() &&
          inst->use(0).is_constant())
        constants[inst->def().value()] = kIsConstant | inst->use(0).bits();
      for (Operand& use : inst->uses()) {
        if (use.dwords != kWords || !use.is_values() || use.fixed) continue;
        Words words;
        std::ranges::transform(use.values(), words.begin(), [&](Value value) {
          return std::max<uint64_t>(constants[value], value.index);
        });
        if (std::ranges::max(words) < kIsConstant) continue;
        Descriptor& descriptor = found[words];
        if (descriptor.uses.empty()) descriptor.first_user = inst;
        descriptor.uses.push_back(&use);
        descriptor.home = dominators.common_dominator(descriptor.home, block);
        if (std::exchange(descriptor.last_block, block) != block)
          descriptor.repeats += dominators.loop_of(block) ? 2 : 1;
      }
    }
  }
  return found;
}

void share(mir::Function& fn, const mir::Dominators& dominators, const Words& words,
           const Descriptor& descriptor) {
  BlockId home = descriptor.home;
  while (dominators.loop_of(home) && dominators.loop_of(home) != BlockId(0))
    home = dominators.dominator(dominators.loop_of(home));
  std::vector<Inst*>& insts = fn[home].insts;
  auto place =
      std::find(insts.begin(), insts.begin() + mir::first_terminator(fn[home]), descriptor.first_user);
  std::array<Value, kWords> values;
  for (unsigned i = 0; i < kWords; ++i) {
    values[i] = words[i] < kIsConstant ? Value(words[i]) : fn.new_value(mir::Bank::sgpr);
    if (words[i] >= kIsConstant)
      place = insts.insert(
                  place, fn.create(isa::Op::s_mov_b32, {Operand(values[i])}, {Operand::constant(words[i])})) +
              1;
  }
  for (Operand* use : descriptor.uses) use->set_values(fn.tuple(values));
}

}  // namespace

mir::Preserved share_descriptors(mir::Function& fn, mir::Analyses& analyses) {
  if (fn.blocks.size() == 1 || fn.frame.calls) return mir::kPreservesAll;
  const mir::Dominators& dominators = analyses.dominators();
  const Descriptors descriptors = find_descriptors(fn, dominators);
  std::vector<const Descriptors::value_type*> repeated;
  for (const auto& entry : descriptors) {
    if (entry.second.repeats > 1) repeated.push_back(&entry);
  }
  std::ranges::stable_sort(repeated, std::greater(), [](const auto* entry) { return entry->second.repeats; });
  unsigned taken = 0;
  for (const auto* entry : repeated) {
    taken += std::ranges::count_if(entry->first, [](uint64_t word) { return word >= kIsConstant; });
    if (taken > std::min(kMostSgprs, fn.budget.sgprs / 4)) break;
    share(fn, dominators, entry->first, entry->second);
  }
  if (repeated.empty()) return mir::kPreservesAll;
  remove_dead_code(fn);
  return mir::Analysis::dominators;
}

}  // namespace lanewise::codegen
