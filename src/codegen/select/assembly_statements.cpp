#include "codegen/select/assembly_statements.h"

#include <algorithm>

#include "codegen/select/assembly.h"
#include "codegen/select/exec_changes.h"
#include "codegen/select/opaque_assembly.h"
#include "mir/machine.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::Operand;

std::vector<isa::Reg> registers_in(std::string_view names) {
  std::vector<isa::Reg> registers;
  for (isa::Scanner scanner(names); !scanner.at_end();) registers.push_back(isa::read_register(scanner).reg);
  return registers;
}

bool depends_on_exec(const isa::Issue& issue) {
  const isa::Unit unit = isa::info(issue.inst.op).unit;
  return mir::is_vector_alu(unit) || mir::is_vector_memory(unit) ||
         std::ranges::any_of(issue.inst.uses, [](const isa::Operand& use) {
           return use.reg == isa::kExec || use.reg == isa::kExecHi;
         });
}

/// A whole stack slot stands in for registers, whose lanes all stay alive.
bool obeys_written_exec(const ir::Function& fn, const ir::Inst& inst) {
  using enum ir::Trait;
  if (inst.payload.is<ir::AssemblyId>() ||
      (inst.has(addressed) && fn[inst.operand(0)].op == ir::Op::slot_address &&
       !inst.access().flags.has(AccessFlag::is_volatile)))
    return false;
  return inst.has(reads_memory) || inst.has(writes_memory) || inst.has(convergent);
}

}  // namespace

void AssemblySelector::select(ir::Value value) {
  const ir::Inst& inst = source_[value];
  if (inst.op == ir::Op::assembly_result) return values_.define(value, outputs_[inst.index()]);
  const ir::Assembly& assembly = module_.assemblies[inst.as<ir::AssemblyId>()];
  mir::Function& fn = b_.function();
  NamedRegisters registers(b_);
  const std::vector<isa::Reg> inputs = registers_in(assembly.inputs);
  auto input = inputs.begin();
  for (const ir::Value operand : inst.operands()) {
    for (const Operand& piece : values_.pieces(operand)) registers[*input++] = piece;
  }
  // The text may be empty, and accesses must still stay on their side of it.
  if (inst.op == ir::Op::memory_assembly)
    b_.append(fn.create(mir::Pseudo::fence, {}, {})).access.scope = Scope::lane;
  const std::vector<isa::Issue> issues = isa::parse_lines(assembly.text, fn.target);
  const std::vector<isa::Reg> outputs = registers_in(assembly.outputs);
  if (isa::is_opaque(issues, fn.target) || (holds_exec() && std::ranges::any_of(issues, depends_on_exec))) {
    select_opaque(inst, issues, outputs, registers);
  } else {
    append_assembly(b_, issues, std::ranges::count(outputs, isa::kScc) != 0, registers);
  }
  outputs_.clear();
  for (const isa::Reg reg : outputs)
    outputs_.push_back(
        b_.in_bank(reg < isa::vgpr(0) ? mir::Bank::sgpr : mir::Bank::vgpr, registers.read(reg, 1)));
  if (inst.type != ir::Type::none) std::ranges::copy(outputs_, values_.define(value).begin());
}

/// Whether lanes that are off may hold values in VGPRs. Those that wait only to end a kernel hold none.
bool AssemblySelector::lanes_may_wait(ir::BlockId block) const {
  if (!source_.kernel) return true;
  const ir::BlockOrder& order = plan_.order;
  const uint32_t place = plan_.uniformity.first_waiting[order.position[block]];
  if (place == ir::Uniformity::kNobodyWaits || place == order.end()) return false;
  return place + 1 != order.end() || source_[source_[order.blocks[place]].insts.front()].op != ir::Op::ret;
}

void AssemblySelector::select_opaque(const ir::Inst& inst, std::span<const isa::Issue> issues,
                                     std::vector<isa::Reg> outputs, NamedRegisters& registers) {
  const mir::Function& fn = b_.function();
  const ExecChanges changes = find_exec_changes(issues, holds_exec() && is_widened_, fn.target);
  const bool leaves_exec = (changes.writes || holds_exec()) && !changes.restores;
  const bool protects = lanes_may_wait(inst.block);
  if (leaves_exec && changes.ends_with_all_lanes && changes.ends_widened && protects)
    fail("inline assembly: in divergent code, a statement that turns all lanes on must restore exec itself");
  // A mask from outside may be what puts back the lanes that an earlier statement took.
  const bool may_restore = changes.writes && changes.ends_widened &&
                           (holds_exec() || has_changed_exec_ || plan_.forest.innermost[inst.block]);
  const bool hands_on = leaves_exec && !may_restore;
  has_changed_exec_ |= !hands_on && (leaves_exec || changes.ends_with_all_lanes);
  if (holds_exec()) {
    registers.write(isa::kExec, exec_);
  } else if (hands_on) {
    own_lanes_ = b_.op(b_.for_masks(Op::s_mov_b32, Op::s_mov_b64), {fn.exec()});
  }
  if (hands_on) outputs.push_back(isa::kExec);
  append_opaque_assembly(b_,
                         {.text = module_.assemblies[inst.as<ir::AssemblyId>()].text,
                          .issues = issues,
                          .outputs = outputs,
                          .may_widen = protects ? std::span(changes.may_widen) : std::span<const uint8_t>()},
                         registers);
  exec_ = hands_on ? registers.read(isa::kExec, fn.target.lane_mask_dwords()) : Operand();
  is_widened_ = changes.ends_widened;
  if (hands_on) common_lanes_ = is_widened_ ? b_.mask_and(exec_, own_lanes_) : exec_;
  if (changes.writes) b_.forget_copies();
}

mir::Inst& AssemblySelector::set_exec(const Operand& lanes) {
  b_.forget_copies();
  return b_.emit(b_.for_masks(Op::s_mov_b32, Op::s_mov_b64), {b_.function().exec()}, {lanes});
}

void AssemblySelector::apply_exec(const ir::Inst& inst, size_t first) {
  std::vector<mir::Inst*>& insts = b_.function()[b_.block()].insts;
  if (!obeys_written_exec(source_, inst) || first >= insts.size()) return;
  set_exec(common_lanes_).verbatim = true;  // For `tighten_masked_accesses`.
  std::rotate(insts.begin() + static_cast<ptrdiff_t>(first), insts.end() - 1, insts.end());
  set_exec(own_lanes_);
}

void AssemblySelector::release_exec() {
  if (!holds_exec()) return;
  set_exec(std::exchange(exec_, {}));
  has_changed_exec_ = true;
}

}  // namespace lanewise::codegen
