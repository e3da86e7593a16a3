#include "mir/contents.h"

#include <algorithm>

#include "mir/verify_parts.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::mir {
namespace {

constexpr Content kConstant = uint64_t{1} << 32;

/// The use that a def is a plain copy of, if any.
const Operand* source_of(const Inst& inst, unsigned index) {
  using enum isa::Op;
  const bool moves = index == 0 && (inst.is(s_mov_b32) || inst.is(s_mov_b64) || inst.is(v_mov_b32)) &&
                     inst.use_count == 1 && !inst.use(0).has_modifiers() &&
                     inst.modifiers == isa::Modifiers{};
  return moves || index >= first_copy(inst) ? &inst.use(index) : nullptr;
}

/// Visits each piece of each def, those of all phis first.
template <typename Visit>
void for_each_def(const Function& fn, Visit visit) {
  for (const auto list : {&Block::phis, &Block::slot_phis, &Block::insts}) {
    for (const BlockId block : fn.blocks.ids()) {
      for (const Inst* inst : fn[block].*list) {
        for (uint32_t index = 0; index < inst->def_count; ++index) {
          uint32_t piece = 0;
          for (const Value value : inst->def(index).values()) visit(block, value, {inst, index, piece++});
        }
      }
    }
  }
}

}  // namespace

unsigned first_copy(const Inst& inst) {
  if (inst.pseudo == Pseudo::parallel_copy) return 0;
  return inst.pseudo == Pseudo::lane_edge ? 1 : inst.def_count;
}

Contents::Contents(const Function& fn) : fn_(fn), defs_(fn.values.size()), contents_(fn.values.size()) {
  find_defs();
  for (const Value value : fn.values.ids()) {
    const Def& def = defs_[root(value)];
    const Operand* source = def.inst != nullptr ? source_of(*def.inst, def.index) : nullptr;
    const bool is_known = source != nullptr && (source->is_constant() || source->is_off());
    contents_[value] = is_known ? of(*source, def.piece) : root(value).index;
  }
  for_each_def(fn, [&](BlockId block, Value value, const Def& def) { check_stand_in(block, value, def); });
}

Value Contents::root(Value value) const {
  for (size_t steps = 0; fn_.origin(value) != value; ++steps) {
    if (steps == fn_.values.size()) fail_internal("the origins of value {} form a cycle", value.index);
    value = fn_.origin(value);
  }
  return value;
}

bool Contents::only_moves(const Def& def) const {
  const Value value = def.inst->def(def.index).values()[def.piece];
  if (def.inst->pseudo == Pseudo::reload) return true;
  if (def.inst->pseudo == Pseudo::phi) return root(value) != value;
  const Operand* source = source_of(*def.inst, def.index);
  return source != nullptr && source->is_values() && root(source->values()[def.piece]) == root(value);
}

/// Where the original def is gone, the first instruction that rematerialises the value is taken as its def.
void Contents::find_defs() {
  for (const bool originals : {true, false}) {
    for_each_def(fn_, [&](BlockId, Value value, const Def& def) {
      Def& known = defs_[root(value)];
      if (known.inst == nullptr && (root(value) == value) == originals && !only_moves(def)) known = def;
    });
  }
}

bool Contents::same_computation(const Def& left, const Def& right) const {
  const auto same_use = [&](const Operand& one, const Operand& other) {
    if (one.kind != other.kind || one.dwords != other.dwords || one.neg != other.neg || one.abs != other.abs)
      return false;
    if (!one.is_values()) return one.is_register() ? one.reg == other.reg : one.bits() == other.bits();
    return std::ranges::equal(one.values(), other.values(), [&](Value a, Value b) { return of(a) == of(b); });
  };
  const Inst& one = *left.inst;
  const Inst& other = *right.inst;
  return one.op == other.op && one.pseudo == other.pseudo && one.modifiers == other.modifiers &&
         left.index == right.index && left.piece == right.piece &&
         std::ranges::equal(one.uses(), other.uses(), same_use);
}

void Contents::check_stand_in(BlockId block, Value value, const Def& def) const {
  const Inst& inst = *def.inst;
  const Site site{fn_, block, &inst};
  const Def& original = defs_[root(value)];
  if (def == original || def.index >= first_copy(inst) || inst.pseudo == Pseudo::reload) return;
  site.require(root(value) != value, "a value is defined twice");
  if (inst.pseudo == Pseudo::phi) {
    for (const Operand& use : inst.uses())
      site.require(use.is_off() || of(use, 0) == of(value), "a repair phi joins another value");
    return;
  }
  const Operand* source = source_of(inst, def.index);
  site.require((source != nullptr && of(*source, def.piece) == of(value)) || of(value) == kAnything ||
                   (original.inst != nullptr && same_computation(def, original)),
               "a remade value differs from its origin");
}

Content Contents::of(const Operand& use, unsigned piece) const {
  if (use.is_values()) return of(use.values()[piece]);
  if (use.is_constant()) return kConstant | static_cast<uint32_t>(piece < 2 ? use.bits() >> (32 * piece) : 0);
  return use.is_off() ? kAnything : kNothing;
}

/// A copy that serves a phi may bear the phi's name, but it holds the operand until the edge is crossed.
Content Contents::left_by(const Inst& inst, unsigned index, unsigned piece) const {
  const Operand& def = inst.def(index);
  const bool defines = def.is_values() && defs_[root(def.values()[piece])] == Def{&inst, index, piece};
  if (index >= first_copy(inst) && !defines) return of(inst.use(index), piece);
  return def.is_values() ? of(def.values()[piece]) : kNothing;
}

std::string Contents::describe(Content content) {
  if (content >= kAnything) return "nothing certain";
  if (is_value(content)) return format_text("value {}", content);
  return format_text("the constant {:#x}", static_cast<uint32_t>(content));
}

}  // namespace lanewise::mir
