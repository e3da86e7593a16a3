#include "codegen/lower/shorten.h"

#include <algorithm>
#include <utility>

#include "isa/constants.h"
#include "mir/machine.h"
#include "mir/walk.h"
#include "support/bits.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::Inst;
using mir::Operand;

bool in_vgpr(const Operand& operand) { return operand.is_register() && operand.reg.is_vgpr(); }

bool is_literal(const Operand& operand, isa::DataType type) {
  return operand.is_constant() && !isa::inline_constant(operand.bits(), type, 1);
}

/// A short encoding's second source is a VGPR.
void put_vgpr_second(const mir::Function& fn, Inst& inst) {
  const Op swapped = fn.info(inst.op).swapped;
  if (swapped == Op::count || in_vgpr(inst.use(1)) || !in_vgpr(inst.use(0))) return;
  std::swap(inst.use(0), inst.use(1));
  inst.op = swapped;
}

void shorten_fma(const mir::Function& fn, Inst& inst) {
  if (std::ranges::any_of(inst.uses(), &Operand::has_modifiers) || inst.modifiers.clamp ||
      inst.modifiers.omod != 0 || mir::tied_use(inst) != nullptr)
    return;
  put_vgpr_second(fn, inst);
  if (!in_vgpr(inst.use(1))) return;
  const auto become = [&](Op op) {
    if (fn.has(op)) inst.op = op;
    return inst.op == op;
  };
  const bool single = inst.op == Op::v_fma_f32;
  if (in_vgpr(inst.use(2)) && inst.use(2).reg == inst.def().reg) {
    become(single ? Op::v_fmac_f32 : inst.op == Op::v_fma_f16 ? Op::v_fmac_f16 : Op::v_fmac_f64);
  } else if (single && is_literal(inst.use(2), isa::DataType::f32)) {
    become(Op::v_fmaak_f32);
  } else if (single && is_literal(inst.use(0), isa::DataType::f32) && in_vgpr(inst.use(2)) &&
             become(Op::v_fmamk_f32)) {
    std::swap(inst.use(0), inst.use(1));
  }
}

void shorten_scalar_move(Inst& inst) {
  const Operand& source = inst.use(0);
  if (!is_literal(source, isa::DataType::i32) || !fits_signed(sign_extend(source.bits(), 32), 16)) return;
  inst.op = Op::s_movk_i32;
  inst.modifiers.offset = static_cast<int32_t>(source.bits());
  inst.use_count = 0;
}

/// An address that has landed in consecutive registers needs one field, which saves a dword.
void join_image_address(Inst& inst) {
  const std::span<Operand> fields = inst.uses().subspan(isa::kFirstImageAddress);
  unsigned dwords = 0;
  for (const Operand& field : fields) {
    if (!field.is_off() && field.reg != fields[0].reg + dwords) return;
    dwords += field.dwords;
  }
  fields[0] = Operand::physical(fields[0].reg, dwords);
  std::ranges::fill(fields.subspan(1), Operand());
}

void shorten(const mir::Function& fn, Inst& inst) {
  if (inst.is_pseudo() || inst.form != isa::Form::native || inst.verbatim) return;
  const isa::Format format = fn.info(inst.op).format;
  if (format == isa::Format::vop2 || format == isa::Format::vopc) {
    put_vgpr_second(fn, inst);
  } else if (inst.op == Op::v_fma_f32 || inst.op == Op::v_fma_f16 || inst.op == Op::v_fma_f64) {
    shorten_fma(fn, inst);
  } else if (format == isa::Format::mimg) {
    join_image_address(inst);
  } else if (inst.op == Op::s_mov_b32) {
    shorten_scalar_move(inst);
  }
}

}  // namespace

void shorten_encodings(mir::Function& fn) {
  for (const mir::Block& block : fn.blocks) {
    for (Inst* inst : mir::walk(fn, block)) shorten(fn, *inst);
  }
}

}  // namespace lanewise::codegen
