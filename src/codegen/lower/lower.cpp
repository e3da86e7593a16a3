#include "codegen/lower/lower.h"

#include <utility>

#include "codegen/lower/assembly.h"
#include "codegen/lower/copies.h"
#include "codegen/lower/idle_moves.h"
#include "codegen/lower/masked_accesses.h"
#include "codegen/lower/spill_slots.h"
#include "mir/blocks.h"
#include "mir/convention.h"
#include "mir/machine.h"
#include "mir/walk.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::Inst;
using mir::Operand;

/// Runs the copies with only the edge's lanes on.
void lower_lane_edge(mir::Function& fn, const Inst& edge, std::vector<Inst*>& out) {
  const Operand saved = Operand::physical(edge.def().reg, edge.def().dwords);
  Operand mask = Operand::physical(edge.use(0).reg, edge.use(0).dwords);
  Op narrow = fn.for_masks(Op::s_and_saveexec_b32, Op::s_and_saveexec_b64);
  if (edge.use(0).neg && fn.has(Op::s_and_not0_saveexec_b64)) {
    narrow = fn.for_masks(Op::s_and_not0_saveexec_b32, Op::s_and_not0_saveexec_b64);
  } else if (edge.use(0).neg) {
    out.push_back(fn.create(Op::s_not_b64, {saved}, {std::exchange(mask, saved)}));
  }
  out.push_back(fn.create(narrow, {saved}, {mask}));
  lower_parallel_copy(fn, edge.defs().subspan(1), edge.uses().subspan(1), out);
  out.push_back(fn.create(fn.for_masks(Op::s_mov_b32, Op::s_mov_b64), {fn.exec()}, {saved}));
}

void lower_symbol_address(mir::Function& fn, const Inst& address, std::vector<Inst*>& out) {
  const Operand low = Operand::physical(address.def().reg);
  const Operand high = Operand::physical(address.def().reg + 1);
  const Operand& symbol = address.use(0);
  out.push_back(fn.create(Op::s_getpc_b64, {Operand::physical(low.reg, 2)}, {}));
  out.push_back(fn.create(Op::s_add_u32, {low}, {low, symbol}));
  const Operand symbol_high =
      Operand::symbol(Operand::Kind::symbol_high, symbol.symbol_index(), symbol.symbol_addend());
  out.push_back(fn.create(Op::s_addc_u32, {high}, {high, symbol_high}));
}

Inst* lower_call(mir::Function& fn, const Inst& call) {
  Inst* jump = fn.create(Op::s_swappc_b64, {Operand::physical(mir::kReturnAddress, 2)}, {call.use(0)});
  jump->location = call.location;
  if (fn.frame.is_described) fn.frame.call_sites.push_back({jump, mir::clobbers_of(fn, call)});
  return jump;
}

/// An instruction that reads M0 has the value for it as its last use.
void set_m0(mir::Function& fn, const Inst& reader, std::vector<Inst*>& out) {
  if (!mir::reads_m0(reader) || reader.use_count == reader.info().use_count) return;
  Operand& value = reader.uses().back();
  if (!value.is_values()) return;
  out.push_back(fn.create(Op::s_mov_b32, {Operand::physical(isa::kM0)}, {value}));
  value = Operand::physical(isa::kM0);
}

/// An old trap handler wants the queue's address in s[0:1]. It does not return, so overwriting them is
/// harmless.
void pass_queue(mir::Function& fn, Inst& trap, std::vector<Inst*>& out) {
  if (!trap.is(Op::s_trap) || trap.use_count == 0) return;
  out.push_back(fn.create(Op::s_mov_b64, {Operand::physical(isa::sgpr(0), 2)}, {trap.use(0)}));
  trap.use(0) = Operand::physical(isa::sgpr(0), 2);
}

/// `s_waitcnt 0` must come right after a GWS instruction (LLVM's bundleInstWithWaitcnt).
void wait_for_wave_sync(mir::Function& fn, const Inst& inst, std::vector<Inst*>& out) {
  if (inst.modifiers.gds) out.emplace_back(fn.create(Op::s_waitcnt, {}, {}))->verbatim = true;
}

}  // namespace

void lower(mir::Function& fn) {
  remove_idle_moves(fn);
  mir::leave_ssa(fn);
  tighten_masked_accesses(fn);
  std::vector<Inst*> out;
  SpillSlots slots(fn);
  for (mir::Block& block : fn.blocks) {
    out.clear();
    for (Inst* inst : mir::walk(fn, block)) {
      switch (inst->pseudo) {
        case mir::Pseudo::none:
          set_m0(fn, *inst, out);
          pass_queue(fn, *inst, out);
          out.push_back(inst);
          wait_for_wave_sync(fn, *inst, out);
          break;
        case mir::Pseudo::assembly:
        case mir::Pseudo::schedule_barrier:
        case mir::Pseudo::fence: out.push_back(inst); break;
        case mir::Pseudo::parallel_copy: lower_parallel_copy(fn, inst->defs(), inst->uses(), out); break;
        case mir::Pseudo::lane_edge: lower_lane_edge(fn, *inst, out); break;
        case mir::Pseudo::symbol_address: lower_symbol_address(fn, *inst, out); break;
        case mir::Pseudo::call: out.push_back(lower_call(fn, *inst)); break;
        case mir::Pseudo::spill:
        case mir::Pseudo::reload: slots.lower(*inst, out); break;
        case mir::Pseudo::table_value:
        case mir::Pseudo::table_lane:
        case mir::Pseudo::fill_table:
        case mir::Pseudo::copy_table:
        case mir::Pseudo::set_table_lane: slots.lower_table_access(*inst, out); break;
        case mir::Pseudo::start: slots.prepare(out); break;
        case mir::Pseudo::schedule_group:
        case mir::Pseudo::schedule_strategy:
        case mir::Pseudo::phi: break;
      }
    }
    if (out.back()->is(Op::s_setpc_b64)) out.back()->use_count = 1;
    block.insts = out;
  }
  expand_assembly(fn);
}

}  // namespace lanewise::codegen
