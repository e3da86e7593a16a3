#include "codegen/allocate/parity_conflicts.h"

#include <algorithm>
#include <utility>

#include "isa/rules.h"

namespace lanewise::codegen {
namespace {

using mir::Inst;
using mir::Operand;

/// A v_fma_f32 often becomes v_fmac_f32.
bool may_pair(const Inst& inst) {
  return !inst.is_pseudo() && inst.form == isa::Form::native &&
         (inst.op == isa::Op::v_fma_f32 || isa::dual_opcode(inst.op)) && inst.def().is_values() &&
         std::ranges::none_of(inst.uses(), &Operand::has_modifiers);
}

}  // namespace

ParityConflicts::ParityConflicts(const mir::Function& fn) : fn_(fn) {
  if (fn.target.has(Feature::dual_issue_parity_bug) && fn.target.wave_size == 32)
    conflicts_.resize(fn.values.size());
}

void ParityConflicts::note(const Inst& inst) {
  if (!may_pair(inst)) return;
  const auto reads_alone = [&](const Operand& use) {
    return use.is_values() && use.value() == alone_->def().value();
  };
  if (alone_ == nullptr || std::ranges::any_of(inst.uses(), reads_alone)) {
    alone_ = &inst;
    return;
  }
  const Inst& partner = *std::exchange(alone_, nullptr);
  // A lone VGPR source of two is read through the second port, as only the first takes anything else.
  const auto at_port = [&](const Inst& half, unsigned port) {
    const auto in_vgpr = [&](unsigned index) {
      return index < half.use_count && half.use(index).is_values() &&
             fn_.bank(half.use(index).value()) == mir::Bank::vgpr;
    };
    const unsigned index = port < 2 && half.use_count > 1 && !in_vgpr(1) ? 1 - port : port;
    return in_vgpr(index) ? half.use(index).value() : mir::Value();
  };
  for (unsigned port = 0; port < 3; ++port) {
    const mir::Value one = at_port(partner, port);
    const mir::Value other = at_port(inst, port);
    if (!one || !other || one == other || std::max(one, other).index >= conflicts_.size()) continue;
    if (!conflicts_[one]) conflicts_[one] = other;
    if (!conflicts_[other]) conflicts_[other] = one;
  }
}

}  // namespace lanewise::codegen
