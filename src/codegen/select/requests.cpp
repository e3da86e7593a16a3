#include <algorithm>

#include "codegen/select/assembly.h"
#include "codegen/select/selector.h"
#include "isa/layout.h"
#include "isa/request.h"
#include "mir/assembly.h"

namespace lanewise::codegen {
namespace {

using mir::Bank;
using mir::Operand;

/// Those of a scaled MFMA, which has the most. See the `machine` rows of ir/ops.def.
constexpr unsigned kMaxUses = 5;

bool is_zero(const Operand& piece) { return !piece.is_register() && piece.bits() == 0; }

bool is_packed(isa::DataType type) {
  using enum isa::DataType;
  return type == packed_i16 || type == packed_f16 || type == packed_bf16 || type == packed_f32;
}

isa::Request avoiding_errata(isa::Request request, Target target) {
  const bool widens_byte = request.op == isa::Op::v_cvt_f32_fp8 || request.op == isa::Op::v_cvt_f32_bf8;
  // The immediate is 0 in the plain form, which then selects byte 0.
  if (widens_byte && target.has(Feature::byte_convert_bug)) request.form = isa::Form::sdwa;
  return request;
}

}  // namespace

Operand Selector::requested_use(const isa::Inst& prototype, unsigned index, Value value) {
  const isa::InstInfo& row = isa::info(prototype.op, fn_.target);
  const std::span<const Operand> pieces = values_.pieces(value);
  if (index >= row.use_count && row.traits.has(isa::Trait::reads_m0)) return for_m0(value);
  if (index >= row.use_count || prototype.form != isa::Form::native) return b_.join_in(Bank::vgpr, pieces);
  const isa::OperandInfo& info = row.uses[index];
  if (row.unit == isa::Unit::matrix) {
    const bool may_be_constant = index == 2 && info.accepts.has(isa::Accept::inline_constant) && !info.halves;
    if (may_be_constant && std::ranges::all_of(pieces, is_zero)) return Operand::constant(0);
    // Many products take one constant or uniform scale.
    return pieces.size() == 1 && !pieces[0].is_off() ? b_.shared_copy(Bank::vgpr, pieces[0])
                                                     : b_.join_in(Bank::vgpr, pieces);
  }
  if (!info.accepts.has(isa::Accept::vgpr)) {
    std::array<Operand, 2> scalars;
    for (unsigned i = 0; i < pieces.size(); ++i) scalars[i] = in_sgpr(pieces[i]);
    return b_.join(std::span(scalars).first(pieces.size()));
  }
  if (!info.accepts.has(isa::Accept::sgpr)) return b_.join_in(Bank::vgpr, pieces);
  // Instructions differ in what they read as a constant's upper half.
  const Operand use = whole(value);
  return (is_packed(info.type) || prototype.uses[index].hi) && use.is_constant() ? b_.in_bank(Bank::sgpr, use)
                                                                                 : use;
}

Operand Selector::for_m0(Value value) { return b_.in_bank(Bank::sgpr, in_sgpr(dword(value))); }

void Selector::select_request(Value value) {
  const ir::Inst& inst = inst_of(value);
  const isa::Inst prototype =
      isa::instantiate(avoiding_errata(inst.as<isa::Request>(), fn_.target), fn_.target);
  const isa::InstInfo& row = isa::info(prototype.op, fn_.target);
  std::array<Operand, kMaxUses> storage;
  const std::span<Operand> uses = std::span(storage).first(inst.operand_count);
  for (unsigned i = 0; i < uses.size(); ++i) {
    uses[i] = mir::with_modifiers(requested_use(prototype, i, inst.operand(i)), prototype.uses[i]);
    uses[i].tied = i >= row.use_count && !row.traits.has(isa::Trait::reads_m0);
  }
  if (row.unit == isa::Unit::matrix && uses[sum_of(row)].is_values())
    uses[sum_of(row)] = tied_sum(b_, uses, sum_of(row));
  // Some processors need an even register there.
  if (isa::is_wave_sync(row) && row.use_count != 0)
    uses[0] = b_.copy(Bank::vgpr, uses[0]).fixed_to(isa::vgpr(0));

  // ds_append gives all lanes the same value, but in a VGPR.
  const bool reads_back = is_scalar(value) && row.unit == isa::Unit::lds && row.def_count != 0;
  Pair defs;
  if (isa::is_swap(row)) {
    defs = {fn_.new_values(Bank::vgpr), fn_.new_values(Bank::vgpr)};
    define(value, defs);
    tie_exchange(b_, uses[0], defs[1]);
  } else if (row.def_count != 0) {
    defs[0] =
        fn_.new_values(is_scalar(value) && !reads_back ? Bank::sgpr : Bank::vgpr, values_.dwords(value));
    if (!reads_back) define(value, defs[0]);
    defs[0].hi = prototype.defs[0].hi;
    defs[0].early_clobber =
        writes_early(prototype.op) && std::ranges::none_of(uses, [](const Operand& use) { return use.tied; });
  }
  mir::Inst& emitted = b_.emit(prototype.op, std::span(defs).first(row.def_count), uses);
  emitted.form = prototype.form;
  emitted.modifiers = prototype.modifiers;
  emitted.verbatim = inst.op == ir::Op::machine_ordered;
  if (reads_back) define(value, in_sgpr(defs[0]));
}

void Selector::select_requested_load(Value value) {
  const ir::Inst& inst = inst_of(value);
  const Access access{.space = inst_of(inst.operand(0)).type == ir::Type::b32 ? AddressSpace::local
                                                                              : AddressSpace::global};
  const Address address = address_for(access.space, inst.operand(0));
  const Operand data = fn_.new_values(Bank::vgpr, values_.dwords(value));
  emit_memory(inst.as<isa::Request>().op, access, {&data, 1}, address, {});
  define(value, data);
}

void Selector::select_lane_bit(Value value) {
  const std::span<Operand> mask = values_.define(value);
  for (unsigned i = 0; i < mask.size(); ++i)
    mask[i] = b_.in_bank(Bank::sgpr, in_sgpr(dword(inst_of(value).operand(0), i)));
}

}  // namespace lanewise::codegen
