#include "codegen/select/selector.h"
#include "target/model/byte_permute.h"

namespace lanewise::codegen {

using isa::Op;
using mir::Operand;

/// v_cndmask_b32 flips and clears sign bits as float instructions do.
Operand Selector::signed_dword(Value value, unsigned index) {
  if (index == 0) return source_for(Op::v_cndmask_b32, 0, value);
  const bool neg = inst_of(value).op == ir::Op::fneg;
  if (neg) value = inst_of(value).operand(0);
  const bool abs = inst_of(value).op == ir::Op::fabs;
  Operand operand = dword(abs ? inst_of(value).operand(0) : value, index);
  operand.neg = neg;
  operand.abs = abs;
  return operand;
}

void Selector::select_conditional_move(Value value) {
  const ir::Inst& inst = inst_of(value);
  const Value if_true = inst.operand(1);
  const Value if_false = inst.operand(2);
  if (inst.type == ir::Type::b1) {
    const Condition choice = mask_condition(inst.operand(0));
    const Operand if_set = whole(choice.negated ? if_false : if_true);
    return define(value, b_.mask_select(choice.operand, if_set, whole(choice.negated ? if_true : if_false)));
  }

  const bool scalar = is_scalar(value);
  const Condition choice = scalar ? scc_condition(inst.operand(0)) : mask_condition(inst.operand(0));
  const std::span<Operand> pieces = values_.define(value);
  for (unsigned i = 0; i < pieces.size(); ++i) {
    const bool has_sign =
        !scalar && i + 1 == pieces.size() && (inst.type == ir::Type::b32 || inst.type == ir::Type::b64);
    const Operand yes = has_sign ? signed_dword(if_true, i) : dword(if_true, i);
    const Operand no = has_sign ? signed_dword(if_false, i) : dword(if_false, i);
    if (!has_sign && mir::same_source(yes, no)) {
      pieces[i] = yes;
    } else if (scalar) {
      pieces[i] = choose_by_scc(choice, yes, no);
    } else {
      pieces[i] =
          b_.op(Op::v_cndmask_b32, {choice.negated ? yes : no, choice.negated ? no : yes, choice.operand});
    }
  }
}

/// A register holds one value however often it is read, so this only gives undefined pieces a value.
void Selector::select_freeze(Value value) {
  const std::span<Operand> pieces = values_.define(value);
  for (unsigned i = 0; i < pieces.size(); ++i) pieces[i] = dword(inst_of(value).operand(0), i);
}

void Selector::select_tuple(Value value) {
  const std::span<Operand> pieces = values_.define(value);
  for (unsigned i = 0; i < pieces.size(); ++i) pieces[i] = values_.pieces(inst_of(value).operand(i))[0];
}

void Selector::select_pack16(Value value) {
  const ir::Inst& inst = inst_of(value);
  const bool scalar = is_scalar(value);
  std::array<bool, 2> upper{};
  Pair from;
  for (const unsigned i : {0, 1}) {
    const ir::Inst& half = inst_of(inst.operand(i));
    upper[i] = half.op == ir::Op::high16;
    from[i] = dword(upper[i] ? half.operand(0) : inst.operand(i));
  }
  if (inst_of(inst.operand(1)).op == ir::Op::undef) return define(value, dword(inst.operand(0)));
  constexpr std::array kPacks{Op::s_pack_ll_b32_b16, Op::s_pack_hl_b32_b16, Op::s_pack_lh_b32_b16,
                              Op::s_pack_hh_b32_b16};
  const Op pack = scalar ? kPacks[upper[0] + 2 * upper[1]] : Op::v_perm_b32;
  if (!fn_.has(pack)) {
    const Operand low = bit_field(scalar, false, from[0], upper[0] ? 16 : 0, 16);
    const Operand high = upper[1] ? binary(ir::Op::bit_and, scalar, from[1], Operand::constant(0xffff0000))
                                  : binary(ir::Op::shl, scalar, from[1], Operand::constant(16));
    return define(value, binary(ir::Op::bit_or, scalar, low, high));
  }
  if (scalar) return define(value, b_.op(pack, {from[0], from[1]}));
  // v_pack_b32_f16 would change NaNs and denormals.
  const uint32_t selector = model::perm_halves(upper[0], upper[1]);
  define(value, b_.op(pack, {from[1], from[0], Operand::constant(selector)}));
}

Operand Selector::extend_boolean(Value value) {
  const ir::Inst& inst = inst_of(value);
  const Operand yes = Operand::constant(inst.op == ir::Op::sext ? UINT32_MAX : 1);
  const Operand no = Operand::constant(0);
  if (is_scalar(value)) return choose_by_scc(scc_condition(inst.operand(0)), yes, no);
  const Condition mask = mask_condition(inst.operand(0));
  return b_.op(Op::v_cndmask_b32, {mask.negated ? yes : no, mask.negated ? no : yes, mask.operand});
}

Operand Selector::extend_narrow(Value value) {
  const bool is_signed = inst_of(value).op == ir::Op::sext;
  const Value narrow = inst_of(value).operand(0);
  const ir::Inst& def = inst_of(narrow);
  const bool scalar = is_scalar(value);
  const bool is_loaded = def.op == ir::Op::load || def.op == ir::Op::buffer_load;
  if (is_loaded && (!scalar || fn_.has(Op::s_load_u8)) &&
      is_signed == static_cast<bool>(sign_extended_[narrow]))
    return dword(narrow);
  if (def.op == ir::Op::high16) return bit_field(scalar, is_signed, dword(def.operand(0)), 16, 16);
  return bit_field(scalar, is_signed, dword(narrow), 0, ir::bits_of(def.type));
}

void Selector::select_extension(Value value) {
  const ir::Inst& inst = inst_of(value);
  const ir::Type from = inst_of(inst.operand(0)).type;
  const Operand low = from == ir::Type::b1    ? extend_boolean(value)
                      : from == ir::Type::b32 ? dword(inst.operand(0))
                                              : extend_narrow(value);
  if (inst.type != ir::Type::b64) return define(value, low);
  if (inst.op == ir::Op::zext) return define(value, Pair{low, Operand::constant(0)});
  const Operand high =
      from == ir::Type::b1 ? low : binary(ir::Op::ashr, is_scalar(value), low, Operand::constant(31));
  define(value, Pair{low, high});
}

}  // namespace lanewise::codegen
