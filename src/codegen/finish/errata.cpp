#include "codegen/finish/errata.h"

#include <optional>

#include "codegen/finish/counters.h"
#include "codegen/finish/inst_queries.h"
#include "mir/analysis/register_usage.h"
#include "mir/convention.h"
#include "mir/walk.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Reg;
using mir::Inst;
using mir::Operand;
using mir::RegisterRange;

/// The block in which a wave is given VGPRs, on the processors with `Feature::shift64_last_vgpr_bug` (LLVM's
/// fixShift64HighRegBug).
constexpr unsigned kVgprBlock = 8;

constexpr Features kErrata{Feature::getpc_zero_extends_bug, Feature::shift64_last_vgpr_bug,
                           Feature::partial_vcc_write_bug, Feature::scalar_load_vccz_bug};

class Errata {
 public:
  explicit Errata(mir::Function& fn) : fn_(fn) {}

  void run(mir::Block& block) {
    out_.clear();
    for (Inst* inst : mir::walk(fn_, block)) {
      if (inst->is(Op::s_getpc_b64) && fn_.target.has(Feature::getpc_zero_extends_bug)) {
        extend_program_counter(inst);
      } else if (shifts_by_last_vgpr(*inst)) {
        shift_elsewhere(inst);
      } else {
        if (inst->is_branch() && inst->has(isa::Trait::reads_vcc)) refresh_vccz();
        out_.push_back(inst);
      }
    }
    if (out_.size() != block.insts.size()) block.insts = out_;
  }

 private:
  /// The result has 48 bits and is not sign-extended.
  void extend_program_counter(Inst* getpc) {
    const Operand high = Operand::physical(getpc->def().reg + 1);
    out_.push_back(getpc);
    out_.push_back(fn_.create(Op::s_sext_i32_i16, {high}, {high}));
  }

  /// A branch on VCC reads the bit vccz, which may be stale. Writing VCC to itself makes it current.
  void refresh_vccz() {
    if (fn_.target.has(Feature::scalar_load_vccz_bug)) {
      const WaitCounters counters(fn_.target);
      counters.append(fn_, counters.drain(WaitEvent::scalar_load), out_);
    } else if (!fn_.target.has(Feature::partial_vcc_write_bug) || follows_whole_vcc_write()) {
      return;
    }
    const Operand vcc = Operand::physical(isa::kVcc, 2);
    out_.push_back(fn_.create(Op::s_mov_b64, {vcc}, {vcc}));
  }

  bool follows_whole_vcc_write() const {
    for (auto inst = out_.rbegin(); inst != out_.rend() && !mir::leaves_function(**inst); ++inst) {
      for (const Operand& def : (*inst)->defs()) {
        const RegisterRange range = mir::registers_of(def);
        if (range.overlaps(kVccRange)) return range == kVccRange && (*inst)->info().unit != isa::Unit::smem;
      }
    }
    return false;
  }

  /// The shift reads the register after its count too, and goes wrong if the wave was not given that one.
  bool shifts_by_last_vgpr(const Inst& inst) {
    if (!fn_.target.has(Feature::shift64_last_vgpr_bug)) return false;
    if (!inst.is(Op::v_lshlrev_b64) && !inst.is(Op::v_lshrrev_b64) && !inst.is(Op::v_ashrrev_i64))
      return false;
    const Reg count = inst.use(0).reg;
    if (!inst.use(0).is_register() || !count.is_vgpr() || count.code % kVgprBlock != kVgprBlock - 1)
      return false;
    if (!touched_) touched_ = touched_registers(fn_);
    return !(count + 1).is_vgpr() || !(*touched_)[count.code + 1];
  }

  /// Exchanges the count with another register around the shift; its whole pair, if that is an operand too.
  void shift_elsewhere(Inst* shift) {
    const RegisterRange result = mir::registers_of(shift->def());
    const RegisterRange value = mir::registers_of(shift->use(1));
    const Reg from{static_cast<uint16_t>(shift->use(0).reg.code - 1)};
    Reg to = isa::vgpr(0);
    while (result.overlaps({to, 2}) || value.overlaps({to, 2})) to = to + 2;
    const unsigned first = result.overlaps({from, 2}) || value.overlaps({from, 2}) ? 0 : 1;
    const auto exchange = [&] {
      for (unsigned half = first; half < 2; ++half) {
        const Operand one = Operand::physical(from + half);
        const Operand other = Operand::physical(to + half);
        out_.push_back(fn_.create(Op::v_swap_b32, {one, other}, {other, one}));
      }
    };
    for (Operand* operand : {&shift->def(), &shift->use(0), &shift->use(1)}) {
      if (!mir::registers_of(*operand).overlaps({from, 2})) continue;
      *operand = Operand::physical(to + (operand->reg.code - from.code), operand->dwords);
    }
    exchange();
    out_.push_back(shift);
    exchange();
  }

  mir::Function& fn_;
  std::optional<mir::RegisterBits> touched_;
  mir::InstList out_;
};

}  // namespace

void work_around_errata(mir::Function& fn) {
  if (!fn.target.processor->features.has_any(kErrata)) return;
  Errata errata(fn);
  for (mir::Block& block : fn.blocks) errata.run(block);
}

}  // namespace lanewise::codegen
