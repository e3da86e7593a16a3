#include "codegen/allocate/widths.h"

#include <algorithm>
#include <bit>

#include "mir/subdword.h"
#include "mir/walk.h"
#include "target/model/byte_permute.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using mir::Inst;
using mir::kRegisterBytes;
using mir::Operand;
using mir::Value;

/// A bit for each use whose higher bits cannot change the result's lower ones.
unsigned modular_uses(Op op) {
  using enum Op;
  switch (op) {
    case v_mov_b32:
    case v_not_b32:
    case v_add_nc_u32:
    case v_add_co_u32:
    case v_add_nc_u16:
    case v_sub_nc_u32:
    case v_sub_co_u32:
    case v_sub_nc_u16:
    case v_mul_lo_u32:
    case v_mul_lo_u16:
    case v_mul_u32_u24:
    case v_mul_i32_i24:
    case v_mad_u32_u24:
    case v_mad_i32_i24:
    case v_mad_u16:
    case v_add3_u32:
    case v_xad_u32:
    case v_and_b32:
    case v_or_b32:
    case v_xor_b32:
    case v_xnor_b32:
    case v_or3_b32:
    case v_xor3_b32:
    case v_and_or_b32:
    case v_bfi_b32:
    case v_bitop3_b32: return 0b111;
    case v_add_co_ci_u32:
    case v_sub_co_ci_u32:
    case v_add_lshl_u32:
    case v_cndmask_b32: return 0b011;
    case v_lshl_add_u32:
    case v_lshl_or_b32: return 0b101;
    case v_lshlrev_b16:
    case v_lshlrev_b32: return 0b010;
    default: return 0;
  }
}

bool is_plain(const Inst& inst) {
  return !inst.is_pseudo() && !inst.verbatim && inst.waterfall == 0 && inst.form == isa::Form::native &&
         inst.modifiers.has_only_offset();
}

uint8_t bytes_for(unsigned bits) { return bits <= 8 ? 1 : bits <= 16 ? 2 : kRegisterBytes; }

Widths::Extent unsigned_field(unsigned bits) { return {bytes_for(bits), bytes_for(bits + 1)}; }
Widths::Extent signed_field(unsigned bits) { return {.sign = bytes_for(bits)}; }

Widths::Extent extent_of_constant(uint32_t bits) {
  return static_cast<int32_t>(bits) < 0 ? signed_field(std::bit_width(~bits) + 1)
                                        : unsigned_field(std::bit_width(bits));
}

}  // namespace

Widths::Widths(const mir::Function& fn) : fn_(fn), defs_(fn.values.size()), demanded_(fn.values.size()) {
  std::vector<const Inst*> pending;
  const auto note = [&](const Inst* inst) {
    mir::for_each_value(inst->defs(), [&](Value value) { defs_[value] = inst; });
    pending.push_back(inst);
  };
  for (const mir::Block& block : fn.blocks) {
    std::ranges::for_each(block.phis, note);
    for (const Inst* inst : mir::walk(fn, block)) note(inst);
  }
  // Backwards, so that only a phi can make a def that has had its turn need another.
  std::vector<const Inst*> again;
  IdVector<Value, uint8_t> is_done(fn.values.size());
  while (!pending.empty() || !again.empty()) {
    std::vector<const Inst*>& list = pending.empty() ? again : pending;
    const Inst& inst = *list.back();
    list.pop_back();
    mir::for_each_value(inst.defs(), [&](Value value) { is_done[value] = 1; });
    for (unsigned index = 0; index < inst.use_count; ++index) {
      for (const Value value : inst.use(index).values()) {
        if (demanded_[value] == kRegisterBytes) continue;
        const unsigned bytes = demanded(inst, index);
        if (bytes <= demanded_[value]) continue;
        demanded_[value] = bytes;
        if (std::exchange(is_done[value], 0) != 0) again.push_back(defs_[value]);
      }
    }
  }
}

std::optional<uint32_t> Widths::constant_of(const Operand& use) const {
  if (use.is_constant()) return use.bits();
  const Inst* def = use.is_values() ? defs_[use.value()] : nullptr;
  if (def == nullptr || !(def->is(Op::s_mov_b32) || def->is(Op::v_mov_b32)) || !is_plain(*def) ||
      !def->use(0).is_constant())
    return {};
  return def->use(0).bits();
}

/// A carry depends on every bit.
unsigned Widths::demanded_of_result(const Inst& inst) const {
  const auto is_read = [&](const Operand& def) {
    if (!def.is_values()) return def.reg != isa::kNull;
    return std::ranges::any_of(def.values(), [&](Value value) { return demanded_[value] != 0; });
  };
  const Operand& result = inst.def();
  if (result.values().size() != 1 || result.hi || std::ranges::any_of(inst.defs().subspan(1), is_read))
    return kRegisterBytes;
  return std::max<unsigned>(demanded_[result.value()], 1);
}

bool Widths::only_low_half_matters(const Inst& inst) const { return demanded_of_result(inst) <= 2; }

unsigned Widths::demanded(const Inst& inst, unsigned index) const {
  const Operand& use = inst.use(index);
  if (use.dwords != 1 || fn_.bank(use.value()) != mir::Bank::vgpr || inst.verbatim || inst.waterfall != 0)
    return kRegisterBytes;
  if (inst.pseudo == mir::Pseudo::phi) return demanded_of_result(inst);
  const mir::Part read = mir::bytes_read(fn_, inst, index);
  unsigned bytes = read.bytes;
  const bool is_sdwa =
      inst.form == isa::Form::sdwa && !inst.modifiers.clamp && inst.modifiers.dst_sel == isa::Select::dword;
  if ((!is_plain(inst) && !is_sdwa) || use.neg || use.abs || use.tied) return read.end();
  if ((modular_uses(inst.op) >> index & 1) != 0) bytes = std::min(bytes, demanded_of_result(inst));
  if (is_sdwa) return read.byte + bytes;
  if (inst.op == Op::v_and_b32) {
    const uint32_t mask = constant_of(inst.use(1 - index)).value_or(UINT32_MAX);
    bytes = std::min<unsigned>(bytes, bytes_for(std::bit_width(mask)));
  } else if (inst.op == Op::v_lshlrev_b32 && index == 1) {
    bytes = std::min(bytes, kRegisterBytes - constant_of(inst.use(0)).value_or(0) % 32 / 8);
  } else if (inst.op == Op::v_perm_b32 && index < 2) {
    if (const auto selector = constant_of(inst.use(2))) return mir::permuted_bytes(*selector, index).end();
  }
  return read.byte + bytes;
}

Widths::Extent Widths::extent(const Operand& operand) const {
  if (const auto bits = constant_of(operand)) return extent_of_constant(*bits);
  const Inst& def = *defs_[operand.value()];
  if (def.is_pseudo() || def.verbatim || def.def().dwords != 1) return {};
  if (const mir::NarrowAccess* load = mir::narrow_access(def.op); load != nullptr && def.op == load->plain)
    return load->is_signed ? signed_field(8 * load->bytes) : unsigned_field(8 * load->bytes);
  if (!is_plain(def)) return {};
  const auto number = [&](unsigned index) { return constant_of(def.use(index)); };
  switch (def.op) {
    case Op::v_and_b32:
      return unsigned_field(std::bit_width(number(0).value_or(UINT32_MAX) & number(1).value_or(UINT32_MAX)));
    case Op::v_bfe_u32: return unsigned_field(number(2).value_or(31) % 32);
    case Op::v_bfe_i32: return signed_field(number(2).value_or(31) % 32);
    case Op::v_lshrrev_b32: return unsigned_field(32 - number(0).value_or(0) % 32);
    case Op::v_ashrrev_i32: return signed_field(32 - number(0).value_or(0) % 32);
    case Op::v_perm_b32: {
      constexpr unsigned kZero = model::kPermZero;
      const uint32_t others = number(2).value_or(0) ^ model::perm_selector(kZero, kZero, kZero, kZero);
      return unsigned_field(align_up(static_cast<unsigned>(std::bit_width(others)), 8));
    }
    default: return {};
  }
}

}  // namespace lanewise::codegen
