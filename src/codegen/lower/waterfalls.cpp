#include "codegen/lower/waterfalls.h"

#include <algorithm>
#include <bit>

#include "codegen/lower/block_splitter.h"
#include "isa/rules.h"
#include "mir/waterfall.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::BlockId;
using mir::Inst;
using mir::Operand;

bool is_waterfall(const Inst* inst) { return inst->waterfall != 0; }

class Expander {
 public:
  explicit Expander(mir::Function& fn) : fn_(fn), out_(fn) {}

  void run() {
    out_.run(is_waterfall, [&](Inst& inst) { expand(inst); });
  }

 private:
  Inst& emit(Op op, std::initializer_list<Operand> defs, std::initializer_list<Operand> uses) {
    return out_.append(fn_.create(op, defs, uses));
  }

  void continue_in_new_block(uint32_t loop_depth) {
    const BlockId next = out_.add_block();
    fn_[next].loop_depth = loop_depth;
    out_.branch(Op::s_branch, next);
    out_.move_to(next);
  }

  /// Leaves on the lanes that agree with the first, and gives the instruction that lane's operands.
  void choose_lanes(Inst& inst, std::span<const Operand> scalars) {
    for (unsigned rest = inst.waterfall, nth = 0; rest != 0; rest &= rest - 1, ++nth) {
      const Operand& use = inst.use(std::countr_zero(rest));
      for (unsigned i = 0; i < use.dwords; ++i) {
        emit(Op::v_readfirstlane_b32, {Operand::physical(scalars[nth].reg + i)},
             {Operand::physical(use.reg + i)});
      }
    }
    for (unsigned rest = inst.waterfall, nth = 0; rest != 0; rest &= rest - 1, ++nth) {
      Operand& use = inst.use(std::countr_zero(rest));
      for (unsigned i = 0; i < use.dwords; i += 2) {
        const unsigned dwords = std::min(use.dwords - i, 2U);
        Inst& compare =
            emit(dwords == 2 ? Op::v_cmpx_eq_u64 : Op::v_cmpx_eq_u32, {fn_.exec()},
                 {Operand::physical(scalars[nth].reg + i, dwords), Operand::physical(use.reg + i, dwords)});
        if (!isa::cmpx_writes_mask(fn_.target)) fn_.set_operands(compare, {}, compare.uses());
      }
      use = registers(scalars[nth]);
    }
  }

  void expand(Inst& inst) {
    const std::span<const Operand> temporaries = mir::waterfall_temporaries(inst);
    const Operand saved = registers(temporaries[temporaries.size() - 2]);
    const Operand remaining = registers(temporaries.back());
    const Op move = fn_.for_masks(Op::s_mov_b32, Op::s_mov_b64);
    const uint32_t depth = fn_[out_.block()].loop_depth;
    emit(move, {saved}, {fn_.exec()});
    emit(move, {remaining}, {fn_.exec()});

    continue_in_new_block(depth + 1);
    choose_lanes(inst, temporaries);
    const std::span<const Operand> defs = inst.defs().first(inst.def_count - temporaries.size());
    // A lane read has a second def, the VGPR that takes what it has read.
    const bool broadcasts = inst.is(Op::v_readlane_b32);
    inst.waterfall = 0;
    fn_.set_operands(inst, broadcasts ? defs.first(1) : defs, inst.uses());
    out_.append(&inst);
    if (broadcasts) emit(Op::v_mov_b32, {registers(defs[1])}, {registers(defs[0])});
    if (fn_.has(Op::s_and_not1_wrexec_b64)) {
      emit(fn_.for_masks(Op::s_and_not1_wrexec_b32, Op::s_and_not1_wrexec_b64), {remaining}, {remaining});
    } else {
      emit(Op::s_and_not1_b64, {remaining}, {remaining, fn_.exec()});
      emit(move, {fn_.exec()}, {remaining});
    }
    out_.branch(Op::s_cbranch_execnz, out_.block());

    continue_in_new_block(depth);
    emit(move, {fn_.exec()}, {saved});
  }

  mir::Function& fn_;
  BlockSplitter out_;
};

}  // namespace

void expand_waterfalls(mir::Function& fn) { Expander(fn).run(); }

}  // namespace lanewise::codegen
