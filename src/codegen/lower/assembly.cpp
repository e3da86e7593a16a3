#include "codegen/lower/assembly.h"

#include <array>

#include "codegen/lower/block_splitter.h"
#include "isa/constants.h"
#include "mir/assembly.h"
#include "mir/builder.h"
#include "mir/machine.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Reg;
using isa::Tuple;
using mir::BlockId;
using mir::Inst;
using mir::Operand;

/// Whether the text has the real register, and the operand is only a copy of it.
bool stays_in_place(Reg reg) { return reg == isa::kM0 || reg == isa::kScc || reg == isa::kExec; }

class StatementExpander {
 public:
  StatementExpander(BlockSplitter& out, mir::Function& fn, const Inst& statement)
      : out_(out),
        fn_(fn),
        statement_(statement),
        assembly_(mir::read_assembly(fn.assemblies.at(statement.modifiers.offset))),
        issues_(isa::parse_lines(assembly_.text, fn.target)) {}

  void run() {
    fn_.location = statement_.location;
    name_registers(assembly_.uses, statement_.uses());
    name_registers(assembly_.defs, statement_.defs());
    const bool indexes = std::ranges::any_of(
        issues_, [](const isa::Issue& issue) { return isa::indexes_registers(issue.inst); });
    enter();
    if (indexes) touch_registers();
    emit_text();
    if (indexes) touch_registers();
    leave();
    fn_.location = {};
  }

 private:
  void emit(Op op, std::initializer_list<Operand> defs, std::initializer_list<Operand> uses) {
    out_.append(fn_.create(op, defs, uses)).verbatim = true;
  }

  void copy(const Operand& to, const Operand& from) {
    if (to.reg.is_scalar() && to.dwords == 2) return emit(Op::s_mov_b64, {registers(to)}, {registers(from)});
    for (unsigned i = 0; i < to.dwords; ++i) {
      emit(mir::move_for(mir::bank_of(to.reg), from.reg.is_agpr()), {Operand::physical(to.reg + i)},
           {Operand::physical(from.reg + i)});
    }
  }

  void name_registers(std::span<const Tuple> names, std::span<const Operand> operands) {
    for (size_t i = 0; i < names.size(); ++i) {
      for (unsigned dword = 0; dword < names[i].dwords && !stays_in_place(names[i].reg); ++dword)
        places_[names[i].reg.code + dword] = operands[i].reg + dword;
    }
  }

  Reg place_of(Reg name) const {
    return name.is_off() || places_[name.code].is_off() ? name : places_[name.code];
  }
  Operand place_of(Tuple name) const { return Operand::physical(place_of(name.reg), name.dwords); }
  const Operand& temporary(size_t index) const { return statement_.def(assembly_.defs.size() + index); }

  /// Runs in the lanes that were off at the start, and leaves those on.
  void move_saved_registers(bool saves) {
    emit(fn_.for_masks(Op::s_not_b32, Op::s_not_b64), {fn_.exec()}, {registers(temporary(0))});
    for (size_t i = 0; i < assembly_.saved.size(); ++i) {
      const Operand own = place_of(assembly_.saved[i]);
      saves ? copy(temporary(2 + i), own) : copy(own, temporary(2 + i));
    }
  }

  void check_apart(const Operand& use) const {
    for (const Operand& def : statement_.defs()) {
      if (mir::registers_of(def).overlaps(mir::registers_of(use)))
        fail("inline assembly: an input that is only read got the register of one that is updated");
    }
  }

  void enter() {
    if (assembly_.has_temporaries()) copy(temporary(0), fn_.exec());
    if (!assembly_.saved.empty()) {
      move_saved_registers(true);
      copy(fn_.exec(), temporary(0));
    }
    const Operand* exec = nullptr;
    for (size_t i = 0; i < assembly_.uses.size(); ++i) {
      const Tuple name = assembly_.uses[i];
      const Operand& use = statement_.use(i);
      if (!use.tied && !use.fixed) check_apart(use);
      if (name.reg == isa::kExec) {
        exec = &use;
      } else if (name.reg == isa::kScc) {
        emit(Op::s_cmp_lg_u32, {}, {registers(use), Operand::constant(0)});
      } else if (place_of(name.reg) != use.reg) {
        copy(place_of(name), use);
      }
    }
    if (exec != nullptr) copy(fn_.exec(), *exec);
  }

  void leave() {
    for (size_t i = 0; i < assembly_.defs.size(); ++i) {
      const Tuple name = assembly_.defs[i];
      if (name.reg == isa::kScc) {
        emit(Op::s_cselect_b32, {registers(statement_.def(i))}, {Operand::constant(1), Operand::constant(0)});
      } else if (stays_in_place(name.reg)) {
        copy(statement_.def(i), place_of(name));
      }
    }
    if (!assembly_.has_temporaries()) return;
    const Operand& exec = temporary(assembly_.restores_exec() ? 0 : 1);
    if (!assembly_.restores_exec()) copy(exec, fn_.exec());
    if (!assembly_.saved.empty()) move_saved_registers(false);
    copy(fn_.exec(), exec);
  }

  /// Operands do not show what an index reaches. Moving each register to itself brings in the waits and the
  /// wait states that the code before and after the statement needs.
  void touch_registers() {
    for (const Tuple name : assembly_.defs) {
      if (name.reg < isa::kVcc || name.reg.is_vgpr()) copy(place_of(name), place_of(name));
    }
  }

  Operand use_of(const isa::Inst& inst, unsigned index) const {
    const Reg reg = inst.uses[index].reg;
    const unsigned dwords = isa::use_dwords(inst, index, fn_.target);
    if (reg.is_off()) return {};
    if (reg != isa::kLiteral && !reg.is_inline_constant()) return Operand::physical(place_of(reg), dwords);
    const Operand constant = mir::written_constant(inst, index, fn_.target);
    uint32_t literal = 0;
    if (!constant.is_off() &&
        (reg == isa::kLiteral ||
         mir::place_constant(constant.bits(), fn_.info(inst.op).uses[index], fn_.target, literal) == reg))
      return constant;
    // No value would be encoded so. `to_machine` keeps the code and the literal of such an operand.
    Operand encoded = Operand::physical(reg, dwords);
    encoded.set_values(Operand::constant(inst.literal));
    return encoded;
  }

  void emit(const isa::Inst& inst) {
    // Later passes place these hints, and the written ones would not suit the code that results.
    if (isa::is_issue_hint(inst)) return;
    const isa::InstInfo& row = fn_.info(inst.op);
    std::vector<Operand> defs(row.def_count);
    std::vector<Operand> uses;
    uses.reserve(row.use_count + 1);
    for (unsigned i = 0; i < row.def_count; ++i) {
      if (!inst.defs[i].reg.is_off())
        defs[i] = place_of({inst.defs[i].reg, isa::def_dwords(inst, i, fn_.target)});
      defs[i].hi = inst.defs[i].hi;
    }
    for (unsigned i = 0; i < row.use_count; ++i)
      uses.push_back(mir::with_modifiers(use_of(inst, i), inst.uses[i]));
    if (isa::keeps_part_of_result(inst) && row.unit != isa::Unit::matrix)
      uses.emplace_back(registers(defs[0])).tied = true;
    mir::make_verbatim(out_.append(fn_.create(inst.op, defs, uses)), inst);
  }

  /// Which halves may pair depends on their registers, so they are issued apart. Both read before either
  /// writes.
  void emit(const isa::Issue& issue) {
    if (!issue.paired) return emit(issue.inst);
    const auto reads_result = [](const isa::Inst& reader, const isa::Inst& writer) {
      return std::ranges::count(reader.uses, writer.defs[0].reg, &isa::Operand::reg) != 0;
    };
    const bool reverses = reads_result(*issue.paired, issue.inst);
    if (reverses && reads_result(issue.inst, *issue.paired))
      fail(
          "inline assembly: where it branches or changes exec, the halves of a pair cannot read each other's "
          "registers");
    emit(reverses ? *issue.paired : issue.inst);
    emit(reverses ? issue.inst : *issue.paired);
  }

  void emit_text() {
    std::vector<BlockId> blocks(issues_.size() + 1);
    for (size_t i = 0; i < issues_.size(); ++i) {
      if (!isa::is_branch(issues_[i].inst)) continue;
      for (const size_t start : {isa::branch_target(issues_[i].inst, i), i + 1}) {
        if (!blocks.at(start)) blocks[start] = out_.add_block();
      }
    }
    bool falls_through = true;
    for (size_t i = 0; i <= issues_.size(); ++i) {
      if (blocks[i] && falls_through) out_.branch(Op::s_branch, blocks[i]);
      if (blocks[i]) out_.move_to(blocks[i]);
      if (i == issues_.size()) break;
      const isa::Inst& inst = issues_[i].inst;
      falls_through = inst.op != Op::s_branch;
      if (isa::is_branch(inst)) {
        out_.branch(inst.op, blocks[isa::branch_target(inst, i)]);
      } else {
        emit(issues_[i]);
      }
    }
  }

  BlockSplitter& out_;
  mir::Function& fn_;
  const Inst& statement_;
  mir::OpaqueAssembly assembly_;
  std::vector<isa::Issue> issues_;
  std::array<Reg, Reg::kEnd> places_;  // By name.
};

}  // namespace

void expand_assembly(mir::Function& fn) {
  if (fn.assemblies.empty()) return;
  BlockSplitter splitter(fn);
  splitter.run([](const Inst* inst) { return inst->pseudo == mir::Pseudo::assembly; },
               [&](const Inst& statement) { StatementExpander(splitter, fn, statement).run(); });
  fn.assemblies.clear();
}

}  // namespace lanewise::codegen
