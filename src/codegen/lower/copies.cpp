#include "codegen/lower/copies.h"

#include <algorithm>
#include <array>

#include "codegen/lower/part_copies.h"
#include "mir/builder.h"
#include "mir/machine.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Reg;
using mir::Operand;

class CopySequencer {
 public:
  CopySequencer(mir::Function& fn, std::vector<mir::Inst*>& out) : fn_(fn), out_(out) {}

  void run(std::span<const Operand> defs, std::span<const Operand> uses) {
    for (size_t i = 0; i < defs.size(); ++i) {
      state(defs[i].reg) = {};
      if (uses[i].is_register()) state(uses[i].reg) = {};
    }
    for (size_t i = 0; i < defs.size(); ++i) {
      if (!uses[i].is_register() || uses[i].reg == defs[i].reg) continue;
      state(defs[i].reg).source = uses[i].reg.code;
      state(defs[i].reg).waits = true;
      ++state(uses[i].reg).readers;
    }
    drain(defs);
    for (const Operand& def : defs) {
      if (state(def.reg).waits) rotate(def.reg);
    }
    for (size_t i = 0; i < defs.size(); ++i) {
      if (uses[i].is_constant()) move(defs[i].reg, uses[i]);
    }
  }

 private:
  struct RegisterState {
    uint16_t source;
    uint16_t readers;
    bool waits;
  };

  RegisterState& state(Reg reg) { return states_[reg.code]; }

  /// Writes the registers that nothing is still to read, and then those which that sets free. Each batch goes
  /// by rising register, so that neighbours can become one move.
  void drain(std::span<const Operand> defs) {
    std::vector<Reg> queue;
    for (const Operand& def : defs) {
      if (state(def.reg).waits && state(def.reg).readers == 0) queue.push_back(def.reg);
    }
    for (size_t next = 0, batch_end = 0; next < queue.size(); ++next) {
      if (next == batch_end) {
        std::sort(queue.begin() + static_cast<ptrdiff_t>(next), queue.end());
        batch_end = queue.size();
      }
      const Reg reg = queue[next];
      const Reg source{state(reg).source};
      move(reg, Operand::physical(source));
      state(reg).waits = false;
      if (--state(source).readers == 0 && state(source).waits) queue.push_back(source);
    }
  }

  /// What is left after draining are plain cycles, each within one bank.
  void rotate(Reg start) {
    const Reg spares = fn_.storage.spare_vgprs;
    // Where a move between AGPRs takes the first spare, there is a second.
    const Reg temporary = start.is_scalar() ? isa::kM0 : spares + (fn_.has(Op::v_accvgpr_mov_b32) ? 0 : 1);
    if (!start.is_vgpr()) move(temporary, Operand::physical(start));
    Reg reg = start;
    for (; Reg{state(reg).source} != start; reg = {state(reg).source}) {
      const Operand source = Operand::physical({state(reg).source});
      start.is_vgpr() ? swap_vgprs(fn_, Operand::physical(reg), source, out_) : move(reg, source);
      state(reg).waits = false;
    }
    if (!start.is_vgpr()) move(reg, Operand::physical(temporary));
    state(reg).waits = false;
  }

  void move(Reg to, const Operand& from) {
    // Only selection knows whether a VGPR is uniform.
    LW_ASSERT(!to.is_scalar() || from.is_constant() || from.reg.is_scalar());
    const Op op = mir::move_for(mir::bank_of(to), from.is_register() && from.reg.is_agpr());
    if (!fn_.has(op)) {
      move(fn_.storage.spare_vgprs, from);
      return move(to, Operand::physical(fn_.storage.spare_vgprs));
    }
    out_.push_back(fn_.create(op, {Operand::physical(to)}, {from}));
  }

  mir::Function& fn_;
  std::vector<mir::Inst*>& out_;
  std::array<RegisterState, Reg::kEnd> states_;  // Only those that the copy names are ever set or read.
};

}  // namespace

void swap_vgprs(mir::Function& fn, const Operand& left, const Operand& right, std::vector<mir::Inst*>& out) {
  if (fn.has(Op::v_swap_b32)) return out.push_back(fn.create(Op::v_swap_b32, {left, right}, {right, left}));
  for (const Operand& def : {left, right, left})
    out.push_back(fn.create(Op::v_xor_b32, {def}, {left, right}));
}

void lower_parallel_copy(mir::Function& fn, std::span<const Operand> defs, std::span<const Operand> uses,
                         std::vector<mir::Inst*>& out) {
  if (std::ranges::none_of(defs, [&](const Operand& def) { return fn.is_narrow(def); }))
    return CopySequencer(fn, out).run(defs, uses);
  // The copies among VGPRs go first, as no other reads a VGPR.
  std::array<std::vector<Operand>, 2> vector;
  std::array<std::vector<Operand>, 2> others;
  const auto reads_vgpr = [&](size_t i) { return uses[i].is_register() && uses[i].reg.is_vgpr(); };
  for (size_t i = 0; i < defs.size(); ++i) {
    LW_ASSERT(defs[i].reg.is_vgpr() || !reads_vgpr(i));
    if (!reads_vgpr(i) && fn.is_narrow(defs[i])) continue;
    auto& [its_defs, its_uses] = reads_vgpr(i) ? vector : others;
    its_defs.push_back(defs[i]);
    its_uses.push_back(uses[i]);
  }
  lower_part_copies(fn, vector[0], vector[1], out);
  for (size_t i = 0; i < defs.size(); ++i) {
    if (!reads_vgpr(i) && fn.is_narrow(defs[i]))
      move_part(fn, defs[i].reg, part_of(fn, defs[i]), uses[i], out);
  }
  CopySequencer(fn, out).run(others[0], others[1]);
}

}  // namespace lanewise::codegen
