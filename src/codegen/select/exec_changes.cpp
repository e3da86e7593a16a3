#include "codegen/select/exec_changes.h"

#include <bitset>
#include <optional>

#include "isa/constants.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Reg;

/// The scalar registers, exec among them, at which a lane mask starts that has no lane from outside.
using Masks = std::bitset<isa::kExecHi.code + 1>;

bool is_constant(Reg reg, int32_t value) { return reg == isa::inline_constant(value, isa::DataType::i32, 1); }

/// The name of a scalar operation on lane masks, without its width; empty for any other instruction.
std::string_view mask_operation(const isa::Inst& inst, Target target) {
  const std::string_view name = isa::info(inst.op).name;
  const std::string_view width = target.wave_size == 32 ? "_b32" : "_b64";
  return name.starts_with("s_") && name.ends_with(width) ? name.substr(0, name.size() - width.size()) : "";
}

Masks after(const isa::Inst& inst, const Masks& before, Target target) {
  const isa::InstInfo& row = isa::info(inst.op, target);
  const auto is_inside = [&](Reg reg) {
    return is_constant(reg, 0) || (reg.is_scalar() && before[reg.code]);
  };
  const std::string_view name = mask_operation(inst, target);
  const bool saves_exec = name.ends_with("_saveexec");
  const bool exec = before[isa::kExec.code];
  const bool left = is_inside(inst.uses[0].reg);
  const bool right = saves_exec ? exec : is_inside(inst.uses[1].reg);
  const std::string_view logic = name.substr(0, name.rfind("_saveexec"));
  // A comparison gives 0 for lanes that are off.
  const bool result = row.format == isa::Format::vopc             ? exec
                      : logic == "s_mov" || logic == "s_and_not1" ? left
                      : logic == "s_and_not0"                     ? right
                      : logic == "s_and" ? left || right
                                         : (logic == "s_or" || logic == "s_xor") && left && right;
  Masks masks = before;
  for (unsigned i = 0; i < row.def_count; ++i) {
    const Reg reg = inst.defs[i].reg;
    if (!reg.is_scalar()) continue;
    for (unsigned dword = 0; dword < isa::def_dwords(inst, i, target); ++dword) masks.reset(reg.code + dword);
    if (target.wave_size == 64) masks.reset(reg.code & ~1U);
    masks[reg.code] = i == 0 && (saves_exec ? exec : result);
  }
  if (row.traits.has(isa::Trait::indexed)) masks &= Masks().set(isa::kExec.code);
  if (row.traits.has(isa::Trait::writes_exec)) masks[isa::kExec.code] = result;
  return masks;
}

void classify_writes(std::span<const isa::Issue> issues, ExecChanges& changes) {
  unsigned written = 0;  // A bit for each half of exec.
  for (const isa::Issue& issue : issues) {
    const isa::Inst& inst = issue.inst;
    if (!isa::writes_exec(inst)) continue;
    const bool moves = inst.op == Op::s_mov_b32 || inst.op == Op::s_mov_b64;
    const bool adds = inst.op == Op::s_or_b32 || inst.op == Op::s_or_b64;
    const unsigned halves = inst.op != Op::s_mov_b32 ? 3 : inst.defs[0].reg == isa::kExec ? 1 : 2;
    changes.writes = true;
    changes.ends_with_all_lanes = is_constant(inst.uses[0].reg, -1);
    changes.restores = (moves && changes.ends_with_all_lanes) || ((moves || adds) && (written & halves) != 0);
    written |= halves;
  }
}

}  // namespace

ExecChanges find_exec_changes(std::span<const isa::Issue> issues, bool starts_widened, Target target) {
  std::vector<std::optional<Masks>> states(issues.size() + 1);
  std::vector<size_t> work;
  const auto reach = [&](size_t index, const Masks& masks) {
    std::optional<Masks>& state = states[index];
    const Masks met = state.value_or(masks) & masks;
    if (state != met && index < issues.size()) work.push_back(index);
    state = met;
  };
  reach(0, Masks().set(isa::kExec.code, !starts_widened));
  while (!work.empty()) {
    const size_t index = work.back();
    work.pop_back();
    const isa::Inst& inst = issues[index].inst;
    const Masks masks = after(inst, states[index].value_or(Masks()), target);
    if (isa::is_branch(inst)) reach(isa::branch_target(inst, index), masks);
    if (inst.op != Op::s_branch) reach(index + 1, masks);
  }
  ExecChanges changes;
  for (const std::optional<Masks>& state : states)
    changes.may_widen.push_back(state && !(*state)[isa::kExec.code]);
  changes.ends_widened = changes.may_widen.back() != 0;
  classify_writes(issues, changes);
  return changes;
}

}  // namespace lanewise::codegen
