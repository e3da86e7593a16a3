
#include <algorithm>
#include <bit>

#include "mir/index_mode.h"
#include "mir/legalize.h"
#include "mir/machine.h"
#include "mir/verify_parts.h"
#include "mir/waterfall.h"
#include "support/format.h"

namespace lanewise::mir {
namespace {

using isa::Accept;
using isa::Trait;

Bank file_of(Bank bank) { return bank == Bank::wave_vgpr ? Bank::vgpr : bank; }

bool is_in(const Function& fn, const Operand& operand, Bank file) {
  if (!operand.is_register()) return false;
  return file == (operand.is_values() ? file_of(fn.bank(operand.value())) : bank_of(operand.reg));
}

bool is_null(const Operand& operand) { return operand.is_register() && operand.reg == isa::kNull; }

void verify_placement(const Site& site, const Operand& operand) {
  const isa::Reg reg = operand.reg;
  const RegisterCount& budget = site.fn.budget;
  site.require(!reg.is_off(), "an operand has no register");
  site.require(is_in(site.fn, operand, bank_of(reg)), "a value is in another bank's register");
  const auto within = [&](isa::Reg first, unsigned count) {
    site.require(!site.fn.allocated || reg + operand.dwords <= first + count,
                 "a register is over the budget");
  };
  if (reg.is_vgpr()) within(isa::vgpr(0), budget.vgprs);
  if (reg.is_agpr()) within(isa::agpr(0), budget.agprs);
  // Up to gfx9, flat scratch has the codes after the last SGPR.
  if (reg < isa::sgpr(site.fn.target.processor->sgprs) || (reg < isa::kVcc && operand.is_values()))
    within(isa::sgpr(0), budget.sgprs);
  if (reg.is_scalar() && operand.dwords > 1 && !site.inst->is_pseudo()) {
    site.require(reg.code % (operand.dwords == 2 ? 2 : 4) == 0, "an SGPR tuple is misaligned");
  }
  if (reg >= isa::vgpr(0) && operand.dwords > 1 && site.fn.target.has(Feature::aligned_vector_tuples)) {
    const bool is_abi = site.inst->is_pseudo() || site.inst->is(isa::Op::s_setpc_b64);
    site.require(is_abi || reg.code % 2 == 0, "a vector tuple is misaligned");
  }
}

/// What holds for any operand of any instruction.
void verify_operand(const Site& site, const Operand& operand) {
  const Function& fn = site.fn;
  for (const Value value : operand.values()) {
    site.require(value.index < fn.values.size(), "an operand names no value");
    site.require(file_of(fn.bank(value)) == file_of(fn.bank(operand.value())), "a tuple mixes banks");
    const unsigned bytes = fn.values[value].bytes;
    site.require(bytes == kRegisterBytes ||
                     (bytes <= 2 && fn.bank(value) == Bank::vgpr && operand.dwords == 1 && !operand.fixed),
                 "only a single VGPR that allocation chooses can be a half or a byte");
    site.require(operand.byte % bytes == 0, "a part of a register is misaligned");
  }
  if (!operand.is_register() || is_in(fn, operand, Bank::scc)) return;
  if (fn.allocated || operand.fixed || !operand.is_values()) verify_placement(site, operand);
}

/// `dwords` is what the row asks for in this place.
void verify_place(const Site& site, const Operand& operand, const isa::OperandInfo& place, unsigned dwords) {
  const Function& fn = site.fn;
  if (operand.is_off()) return site.require(place.accepts.has(Accept::off), "a needed operand is off");
  site.require(
      (!operand.abs || place.float_modifiers) && (!operand.neg || place.float_modifiers || place.neg_only),
      "an operand does not take this modifier");
  if (operand.is_constant()) {
    uint32_t literal = 0;
    site.require(!place_constant(operand.bits(), place, fn.target, literal).is_off(),
                 "a constant cannot be encoded in its place");
    const bool extends_either_way = operand.bits() <= INT32_MAX;
    return site.require(dwords > 2 || operand.dwords == dwords || extends_either_way,
                        "a constant has the wrong width");
  }
  if (!operand.is_register())
    return site.require(place.accepts.has(Accept::literal), "a symbol needs a literal");
  const bool is_scalar = is_in(fn, operand, Bank::sgpr) || (site.inst->verbatim && operand.reg == isa::kScc);
  site.require((is_scalar && place.accepts.has(Accept::sgpr)) ||
                   (is_in(fn, operand, Bank::vgpr) && place.accepts.has(Accept::vgpr)) ||
                   (is_in(fn, operand, Bank::agpr) && place.accepts.has(Accept::agpr)),
               "an operand is in the wrong bank");
  if (operand.dwords != dwords && !is_null(operand) && !site.inst->has(Trait::indexed) &&
      !is_under_index_mode(*site.inst)) {
    site.reject(format_text("an operand has {} dwords instead of {}", operand.dwords, dwords));
  }
}

/// Until `place-accumulators`, a matrix product is in VGPRs even where the processor needs it in AGPRs.
const isa::InstInfo& row_for(const Site& site) {
  const Inst& inst = *site.inst;
  const bool is_generic = !site.fn.allocated && site.fn.target.has(Feature::matrix_sums_need_agprs) &&
                          inst.info().unit == isa::Unit::matrix;
  return is_generic ? inst.info() : site.fn.info(inst.op);
}

void verify_places(const Site& site) {
  const Inst& inst = *site.inst;
  const isa::InstInfo& row = row_for(site);
  // Widths depend on the modifiers and on which operands are left out, but not on registers.
  isa::Inst shape{.op = inst.op, .modifiers = inst.modifiers};
  const auto stand_in = [](const Operand& operand) { return operand.is_off() ? isa::kOff : isa::vgpr(0); };
  for (unsigned index = 0; index < row.def_count; ++index) shape.defs[index].reg = stand_in(inst.def(index));
  for (unsigned index = 0; index < row.use_count; ++index) shape.uses[index].reg = stand_in(inst.use(index));
  for (unsigned index = 0; index < row.def_count; ++index) {
    verify_place(site, inst.def(index), row.defs[index], isa::def_dwords(shape, index, site.fn.target));
  }
  for (unsigned index = 0; index < row.use_count; ++index) {
    verify_place(site, inst.use(index), row.uses[index], isa::use_dwords(shape, index, site.fn.target));
  }
}

/// The operands after the row's must stand for something that the instruction does touch.
void verify_implicit(const Site& site) {
  const Function& fn = site.fn;
  const Inst& inst = *site.inst;
  // A return also uses the results, and a trap the queue's address.
  if (inst.is(isa::Op::s_setpc_b64) || inst.is(isa::Op::s_trap) || is_under_index_mode(inst)) return;
  const isa::Traits traits = inst.info().traits;
  for (const Operand& def : inst.defs().subspan(fn.info(inst.op).def_count)) {
    site.require(is_in(fn, def, Bank::scc) ? traits.has(Trait::writes_scc)
                                           : def.reg == isa::kExec && traits.has(Trait::writes_exec),
                 "there are too many defs");
  }
  for (const Operand& use : inst.uses().subspan(inst.info().use_count)) {
    const bool keeps_def =
        use.tied || traits.has_any({Trait::writes_low_half, Trait::writes_high_half, Trait::lane_controls});
    // Lowering copies a value to M0.
    const bool placed = use.reg.is_scalar() && !(use.is_values() && reads_m0(inst));
    site.require((is_in(fn, use, Bank::scc) && traits.has(Trait::reads_scc)) ||
                     (is_in(fn, use, Bank::vgpr) && keeps_def) || use.reg == isa::kExec ||
                     (is_in(fn, use, Bank::sgpr) && (traits.has(Trait::reads_vcc) || reads_m0(inst))),
                 "there are too many uses");
    site.require(
        !placed || use.reg == isa::kExec || use.reg == (traits.has(Trait::reads_vcc) ? isa::kVcc : isa::kM0),
        "an implicit use is in the wrong register");
  }
}

bool same_scalar(const Function& fn, const Operand& left, const Operand& right) {
  if (left.dwords != right.dwords) return false;
  if (fn.allocated || !left.is_values() || !right.is_values()) return left.reg == right.reg;
  return std::ranges::equal(left.values(), right.values());
}

/// Returns whether there is a literal.
bool verify_one_literal(const Site& site) {
  const isa::InstInfo& row = site.fn.info(site.inst->op);
  bool found = false;
  std::pair<Operand::Kind, uint64_t> first;
  for (unsigned index = 0; index < row.use_count; ++index) {
    const Operand& use = site.inst->use(index);
    if (use.is_off() || use.is_register()) continue;
    uint32_t word = 0;
    if (use.is_constant() &&
        place_constant(use.bits(), row.uses[index], site.fn.target, word) != isa::kLiteral) {
      continue;
    }
    const std::pair<Operand::Kind, uint64_t> literal(use.kind, use.is_constant() ? word : use.bits());
    site.require(!found || literal == first, "there are two literals");
    found = true;
    first = literal;
  }
  return found;
}

void verify_constant_bus(const Site& site, bool has_literal) {
  const Function& fn = site.fn;
  const isa::InstInfo& row = site.fn.info(site.inst->op);
  const auto uses = site.inst->uses().first(row.use_count);
  if (const int index = literal_use(*site.inst, fn.target);
      index >= 0 && !fn.target.has(Feature::vop3_literal))
    site.require(has_short_form_for_literal(fn, site.inst->op, uses, index), "VOP3 takes no literal");
  const auto on_bus = [&](const Operand& use) { return is_in(fn, use, Bank::sgpr) && !is_null(use); };
  unsigned reads = has_literal + row.traits.has(Trait::reads_vcc);
  for (size_t index = 0; index < uses.size(); ++index) {
    // M0 reaches v_writelane's lane number by another way.
    if (site.inst->is(isa::Op::v_writelane_b32) && index == 1 && uses[index].reg == isa::kM0) continue;
    reads += on_bus(uses[index]) && std::ranges::none_of(uses.first(index), [&](const Operand& earlier) {
               return on_bus(earlier) && same_scalar(fn, earlier, uses[index]);
             });
  }
  const unsigned limit = row.traits.has(Trait::one_scalar_read) ? 1 : fn.target.processor->constant_bus_reads;
  site.require(reads <= limit, "the constant bus is overloaded");
}

void verify_sharing(const Site& site) {
  const Inst& inst = *site.inst;
  if (const Operand* tied = tied_use(inst))
    site.require(tied->reg == inst.def().reg, "tied operands are apart");
  for (const Operand& def : inst.defs()) {
    if (!def.early_clobber) continue;
    for (const Operand& use : inst.uses()) {
      site.require(!registers_of(def).overlaps(registers_of(use)), "an early clobber overlaps a use");
    }
  }
}

/// The instruction's own rules are checked once it stands in its loop.
void verify_waterfall(const Site& site) {
  const Inst& inst = *site.inst;
  const unsigned looped = inst.waterfall;
  site.require(inst.def_count >= std::popcount(looped) + 2U && inst.use_count >= std::bit_width(looped),
               "a waterfall has too few operands");
  unsigned rest = looped;
  for (const Operand& temporary : waterfall_temporaries(inst)) {
    const Operand* use = rest == 0 ? nullptr : &inst.use(std::countr_zero(rest));
    site.require(use == nullptr || is_in(site.fn, *use, Bank::vgpr), "a waterfall loops over VGPRs");
    site.require(is_in(site.fn, temporary, Bank::sgpr) &&
                     temporary.dwords == (use != nullptr ? use->dwords : site.fn.target.lane_mask_dwords()),
                 "a waterfall's temporary does not fit");
    rest &= rest - 1;
  }
  if (site.fn.allocated) verify_sharing(site);
}

void verify_pseudo(const Site& site) {
  const Inst& inst = *site.inst;
  const auto is_narrow = [](const Operand& operand) { return operand.dwords <= 1; };
  switch (inst.pseudo) {
    case Pseudo::start: return site.require(inst.use_count == 0, "start has no uses");
    case Pseudo::phi:
      return site.require(std::ranges::all_of(inst.uses(), is_narrow), "a phi's use is a tuple");
    case Pseudo::parallel_copy:
      return site.require(inst.def_count == inst.use_count && std::ranges::all_of(inst.defs(), is_narrow) &&
                              std::ranges::all_of(inst.uses(), is_narrow),
                          "a parallel copy pairs single registers");
    case Pseudo::lane_edge:
      return site.require(inst.def_count != 0 && inst.def_count == inst.use_count &&
                              inst.target.index < site.fn.blocks.size(),
                          "a lane_edge needs a target, a mask, a temporary and a use for each further def");
    case Pseudo::symbol_address:
      return site.require(inst.def_count != 0 && inst.def().dwords == 2 &&
                              is_in(site.fn, inst.def(), Bank::sgpr) && inst.use_count == 1 &&
                              inst.use(0).kind == Operand::Kind::symbol_low,
                          "a symbol_address turns a symbol into an SGPR pair");
    case Pseudo::spill:
      return site.require(inst.def_count == 0 && inst.use_count == 1, "a spill has one use");
    case Pseudo::reload:
      return site.require(inst.def_count == 1 && inst.use_count == 0, "a reload has one def");
    case Pseudo::call: return;
    case Pseudo::schedule_group:
    case Pseudo::schedule_strategy:
      return site.require(inst.def_count == 0 &&
                              inst.use_count == (inst.pseudo == Pseudo::schedule_group ? 3 : 1) &&
                              std::ranges::all_of(inst.uses(), &Operand::is_constant),
                          "a group takes three constants, and a strategy one");
    case Pseudo::fence: return site.require(inst.def_count + inst.use_count == 0, "a fence has no operands");
    case Pseudo::table_value:
    case Pseudo::table_lane:
    case Pseudo::fill_table:
    case Pseudo::copy_table:
    case Pseudo::set_table_lane:
      return site.require(static_cast<uint32_t>(inst.modifiers.offset) < site.fn.storage.lane_tables,
                          "there is no such lane table");
    default: return;
  }
}

}  // namespace

void verify_operands(const Site& site) {
  const Inst& inst = *site.inst;
  for (const Operand& def : inst.defs()) {
    site.require(def.is_register() || def.is_off(), "a def is not a register");
    verify_operand(site, def);
  }
  for (const Operand& use : inst.uses()) verify_operand(site, use);
  if (inst.waterfall != 0) return verify_waterfall(site);
  if (inst.is_pseudo()) return verify_pseudo(site);

  const isa::InstInfo& row = site.fn.info(inst.op);
  site.require(site.fn.has(inst.op) || is_indexed_vector_move(inst.op),
               "the processor lacks this instruction");
  site.require(inst.def_count >= row.def_count && inst.use_count >= row.use_count,
               "there are too few operands");
  verify_places(site);
  verify_implicit(site);
  const bool has_literal = verify_one_literal(site);
  if (is_vector_alu(row.unit)) verify_constant_bus(site, has_literal);
  if (site.fn.allocated) verify_sharing(site);
}

}  // namespace lanewise::mir
