#include "frontend/llvm/assembly_text.h"

#include <llvm/ADT/StringExtras.h>

#include "isa/syntax.h"
#include "support/error.h"

namespace lanewise::frontend {
namespace {

using isa::Op;
using isa::Trait;

void check_supported(const isa::Inst& inst, Target target) {
  const isa::InstInfo& row = isa::info(inst.op, target);
  const auto refuse_if = [&](bool condition, std::string_view reason) {
    if (condition) fail("{} is not supported, as it {}", row.name, reason);
  };
  refuse_if((row.unit == isa::Unit::branch && row.format != isa::Format::sopp) || inst.op == Op::s_code_end,
            "leaves the statement");
  for (unsigned i = 0; i < row.use_count; ++i) {
    const isa::Reg reg = inst.uses[i].reg;
    refuse_if(isa::is_read_only_register(reg) && row.uses[i].dwords == 2 &&
                  std::ranges::count(inst.uses, reg, &isa::Operand::reg) > 1,
              "names a 64-bit aperture register twice");
  }
}

/// Waits and the instructions that act on a cache have neither an address nor a result. Exec decides which
/// lanes an access serves.
bool orders_memory(const isa::Inst& inst) {
  const isa::InstInfo& row = isa::info(inst.op);
  return row.traits.has_any({Trait::loads, Trait::stores}) || row.name.starts_with("s_barrier") ||
         row.name.starts_with("s_wait") || row.unit == isa::Unit::vmem || row.unit == isa::Unit::flat ||
         row.unit == isa::Unit::smem || inst.op == Op::s_endpgm || isa::writes_exec(inst);
}

class Examiner {
 public:
  explicit Examiner(Target target) : target_(target) {}

  AssemblyEffects run(std::string_view text) {
    std::vector<uint32_t> code;
    const std::vector<isa::Issue> issues = isa::parse_lines(text, target_);
    effects_.is_opaque = isa::is_opaque(issues, target_);
    for (const isa::Issue& issue : issues) {
      isa::encode(issue, target_, code);
      isa::for_each_inst(issue, [&](const isa::Inst& inst) { read(inst); });
      isa::for_each_inst(issue, [&](const isa::Inst& inst) { write(inst); });
    }
    if (is_indexing_) fail("it leaves the GPR index mode on");
    // What it writes on some paths only, it may read on just those.
    const Registers unsure = effects_.written & ~overwritten_;
    effects_.kept |= unsure;
    effects_.needed &= ~unsure;
    return effects_;
  }

 private:
  void note_read(Registers& set, isa::Tuple tuple) const {
    for (unsigned i = 0; i < tuple.dwords; ++i) {
      if (!overwritten_[tuple.reg.code + i]) set.set(tuple.reg.code + i);
    }
  }

  void read(const isa::Inst& inst) {
    check_supported(inst, target_);
    const isa::InstInfo& row = isa::info(inst.op, target_);
    isa::for_each_value_read(inst, target_, [&](isa::Tuple tuple, unsigned use) {
      const bool is_old_value = inst.op == Op::v_writelane_b32 && use == isa::use_sharing_def(row);
      const bool is_optional = is_old_value || (use == isa::kMaxUses && tuple.reg == isa::kM0) ||
                               inst.op == Op::s_barrier_signal_isfirst;
      note_read(is_optional ? effects_.kept : effects_.needed, tuple);
    });
    if (isa::keeps_part_of_result(inst))
      note_read(effects_.kept, {inst.defs[0].reg, isa::def_dwords(inst, 0, target_)});
  }

  void write(const isa::Inst& inst) {
    isa::for_each_value_written(inst, target_, [&](isa::Tuple tuple) {
      add_registers(effects_.written, tuple);
      const bool is_vector = tuple.reg >= isa::vgpr(0);
      if (!has_branched_ && !(is_vector && effects_.writes_exec)) add_registers(overwritten_, tuple);
    });
    has_branched_ |= isa::is_branch(inst);
    effects_.writes_exec |= isa::writes_exec(inst);
    effects_.orders_memory |= orders_memory(inst);
    effects_.indexes |= isa::indexes_registers(inst);
    if (inst.op == Op::s_set_gpr_idx_on || inst.op == Op::s_set_gpr_idx_off)
      is_indexing_ = inst.op == Op::s_set_gpr_idx_on;
  }

  Target target_;
  AssemblyEffects effects_;
  Registers overwritten_;  // In all lanes, on every path to here.
  bool has_branched_ = false;
  bool is_indexing_ = false;
};

}  // namespace

void add_registers(Registers& set, isa::Tuple tuple) {
  for (unsigned i = 0; i < tuple.dwords; ++i) set.set(tuple.reg.code + i);
}

Registers registers_named(std::string_view mnemonic, std::string_view operands) {
  Registers named;
  for (size_t i = 0; i < operands.size(); ++i) {
    const bool starts_word = i == 0 || (!llvm::isAlnum(operands[i - 1]) && operands[i - 1] != '_');
    if (!starts_word || (operands[i] != 'v' && operands[i] != 's' && operands[i] != 'a')) continue;
    isa::Scanner scanner(operands.substr(i));
    if (!isa::at_register(scanner) || (scanner.peek_word() == "a16" && mnemonic.starts_with("image")))
      continue;
    add_registers(named, isa::read_register(scanner));
  }
  return named;
}

AssemblyEffects examine_assembly(std::string_view text, Target target) { return Examiner(target).run(text); }

}  // namespace lanewise::frontend
