#include "codegen/lower/masked_accesses.h"

#include <algorithm>

#include "mir/machine.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

using mir::Inst;
using mir::Operand;
using mir::Pseudo;

bool is_exec(const Operand& operand) { return operand.is_register() && operand.reg == isa::kExec; }
bool sets_exec(const Inst* inst) { return !inst->is_pseudo() && std::ranges::any_of(inst->defs(), is_exec); }
bool is_vector(const Operand& operand) { return mir::registers_of(operand).is_vector(); }

bool is_allocators(const Inst& inst) {
  return inst.pseudo == Pseudo::parallel_copy || inst.pseudo == Pseudo::reload ||
         inst.pseudo == Pseudo::spill;
}

/// Whether running it in more lanes only gives those lanes a result too.
bool may_run_in_more_lanes(const Inst& inst) {
  if (inst.is_pseudo()) return is_allocators(inst) || inst.pseudo == Pseudo::symbol_address;
  const isa::InstInfo& row = inst.info();
  if (std::ranges::any_of(inst.all_operands(), is_exec) || mir::is_vector_memory(row.unit)) return false;
  if (!mir::is_vector_alu(row.unit)) return row.unit == isa::Unit::salu;
  const bool compares = inst.def_count != 0 && !is_vector(inst.def());
  return !compares && !row.traits.has(isa::Trait::cross_lane) && !isa::is_dpp(inst.form) &&
         row.unit != isa::Unit::matrix;
}

/// Whether an instruction may change sides with a move to exec.
struct MayPass {
  const Inst& move;

  bool operator()(const Inst* inst) const {
    return may_run_in_more_lanes(*inst) && std::ranges::none_of(inst->defs(), [&](const Operand& def) {
             return mir::registers_of(def).overlaps(mir::registers_of(move.use(0)));
           });
  }
};

bool moves_vector(const Inst* inst) {
  return is_allocators(*inst) && std::ranges::any_of(inst->defs(), is_vector);
}

}  // namespace

void tighten_masked_accesses(mir::Function& fn) {
  if (fn.assemblies.empty()) return;
  for (mir::Block& block : fn.blocks) {
    const auto end = block.insts.end();
    for (auto start = block.insts.begin(); start != end; ++start) {
      if (!(*start)->verbatim || !sets_exec(*start)) continue;
      // A waterfall loop takes the access and the second move to later blocks.
      const auto stop = std::find_if(start + 1, end, sets_exec);
      const auto first = std::find_if_not(start + 1, stop, MayPass{**start});
      auto last = stop;
      if (stop != end) {
        last = std::find_if_not(std::reverse_iterator(stop), std::reverse_iterator(first), MayPass{**stop})
                   .base();
        std::rotate(last, stop, stop + 1);
      }
      start = std::rotate(start, start + 1, first);
      if (std::any_of(first, last, moves_vector))
        fail(
            "inline assembly: registers must move while the exec that a statement left is in force; restore "
            "exec within that statement");
    }
  }
}

}  // namespace lanewise::codegen
