#include "mir/subdword.h"

#include <algorithm>
#include <bit>

#include "isa/rules.h"
#include "mir/machine.h"
#include "target/model/byte_permute.h"
#include "target/model/wait_counters.h"

namespace lanewise::mir {
namespace {

using isa::Op;
using isa::Select;
using isa::Trait;

// clang-format off
/// Flat loads are left whole, as they may finish in any order.
constexpr NarrowAccess kNarrowAccesses[] = {
    {Op::ds_load_u16, Op::ds_load_u16_d16, Op::ds_load_u16_d16_hi, 2},
    {Op::ds_load_i16, Op::ds_load_u16_d16, Op::ds_load_u16_d16_hi, 2, true},
    {Op::ds_load_u8, Op::ds_load_u8_d16, Op::ds_load_u8_d16_hi, 1},
    {Op::ds_load_i8, Op::ds_load_i8_d16, Op::ds_load_i8_d16_hi, 1, true},
    {Op::flat_load_u16, Op::count, Op::count, 2},
    {Op::flat_load_i16, Op::count, Op::count, 2, true},
    {Op::flat_load_u8, Op::count, Op::count, 1},
    {Op::flat_load_i8, Op::count, Op::count, 1, true},
    {Op::global_load_u16, Op::global_load_d16_b16, Op::global_load_d16_hi_b16, 2},
    {Op::global_load_i16, Op::global_load_d16_b16, Op::global_load_d16_hi_b16, 2, true},
    {Op::global_load_u8, Op::global_load_d16_u8, Op::global_load_d16_hi_u8, 1},
    {Op::global_load_i8, Op::global_load_d16_i8, Op::global_load_d16_hi_i8, 1, true},
    {Op::buffer_load_u16, Op::buffer_load_d16_b16, Op::buffer_load_d16_hi_b16, 2},
    {Op::buffer_load_i16, Op::buffer_load_d16_b16, Op::buffer_load_d16_hi_b16, 2, true},
    {Op::buffer_load_u8, Op::buffer_load_d16_u8, Op::buffer_load_d16_hi_u8, 1},
    {Op::buffer_load_i8, Op::buffer_load_d16_i8, Op::buffer_load_d16_hi_i8, 1, true},
    {Op::scratch_load_u16, Op::scratch_load_d16_b16, Op::scratch_load_d16_hi_b16, 2},
    {Op::scratch_load_i16, Op::scratch_load_d16_b16, Op::scratch_load_d16_hi_b16, 2, true},
    {Op::scratch_load_u8, Op::scratch_load_d16_u8, Op::scratch_load_d16_hi_u8, 1},
    {Op::scratch_load_i8, Op::scratch_load_d16_i8, Op::scratch_load_d16_hi_i8, 1, true},
    {Op::ds_store_b16, Op::count, Op::ds_store_b16_d16_hi, 2},
    {Op::flat_store_b16, Op::count, Op::flat_store_d16_hi_b16, 2},
    {Op::global_store_b16, Op::count, Op::global_store_d16_hi_b16, 2},
    {Op::buffer_store_b16, Op::count, Op::buffer_store_d16_hi_b16, 2},
    {Op::scratch_store_b16, Op::count, Op::scratch_store_d16_hi_b16, 2},
    {Op::ds_store_b8, Op::count, Op::ds_store_b8_d16_hi, 1},
    {Op::flat_store_b8, Op::count, Op::flat_store_d16_hi_b8, 1},
    {Op::global_store_b8, Op::count, Op::global_store_d16_hi_b8, 1},
    {Op::buffer_store_b8, Op::count, Op::buffer_store_d16_hi_b8, 1},
    {Op::scratch_store_b8, Op::count, Op::scratch_store_d16_hi_b8, 1},
};
// clang-format on

/// For each instruction, the first entry that has it, counted from 1.
constexpr auto kEntries = [] {
  std::array<uint8_t, static_cast<size_t>(Op::count) + 1> entries{};
  for (size_t number = std::size(kNarrowAccesses); number > 0; --number) {
    const NarrowAccess& access = kNarrowAccesses[number - 1];
    for (const Op op : {access.plain, access.low, access.high}) entries[static_cast<size_t>(op)] = number;
  }
  return entries;
}();

Part half(bool upper) { return {upper ? 2U : 0U, 2}; }

/// Where op_sel or a half's name chooses.
Part selected_half(const isa::InstInfo& row, unsigned index, const Operand& use) {
  using enum isa::DataType;
  const isa::OperandInfo& place = row.uses[index];
  if (row.traits.has(Trait::mixed_precision)) return use.hi_for_hi ? half(use.hi) : Part();
  if (place.halves && (place.type == packed_f16 || place.type == packed_i16) &&
      isa::has_hi_for_hi(row, index))
    return use.hi == use.hi_for_hi ? half(use.hi) : Part();
  return isa::is_16_bit(place.type) ? half(use.hi) : Part();
}

Part bit_field(const Operand& offset, const Operand& width) {
  if (!offset.is_constant() || !width.is_constant() || width.bits() == 0 || width.bits() >= 32 ||
      offset.bits() + width.bits() > 32)
    return {};
  const unsigned first = offset.bits() / 8;
  return {first, static_cast<unsigned>(offset.bits() + width.bits() + 7) / 8 - first};
}

}  // namespace

Part part_of(Select select) {
  if (select == Select::dword) return {};
  return select < Select::word0 ? Part(static_cast<unsigned>(select), 1) : half(select == Select::word1);
}

Select select_of(Part part) {
  if (part.is_whole()) return Select::dword;
  return part.bytes == 1 ? static_cast<Select>(part.byte) : part.byte == 0 ? Select::word0 : Select::word1;
}

const NarrowAccess* narrow_access(Op op) {
  const unsigned number = op == Op::count ? 0 : kEntries[static_cast<size_t>(op)];
  return number == 0 ? nullptr : &kNarrowAccesses[number - 1];
}

const NarrowAccess& narrow_access(isa::Format format, bool store, unsigned bytes) {
  return *std::ranges::find_if(kNarrowAccesses, [&](const NarrowAccess& access) {
    const isa::InstInfo& row = isa::info(access.plain);
    return row.format == format && row.traits.has(Trait::stores) == store && access.bytes == bytes;
  });
}

bool can_load_half(const Function& fn, const NarrowAccess& load) {
  return load.low != Op::count && fn.has(load.low) && !fn.target.may_correct_sram();
}

bool can_load_both_halves(const Function& fn, const NarrowAccess& load) {
  return can_load_half(fn, load) &&
         (isa::info(load.plain).unit == isa::Unit::lds ||
          model::event_rules(fn.target)[model::WaitEvent::vector_load].writes_in_order);
}

Part permuted_bytes(uint32_t selector, unsigned index) {
  unsigned both = 0;
  for (unsigned byte = 0; byte < kRegisterBytes; ++byte) {
    const unsigned choice = selector >> 8 * byte & 0xff;
    if (choice < model::kPermZero)
      both |= 1U << (choice < model::kPermFirstSign ? choice : 2 * (choice - model::kPermFirstSign) + 1);
  }
  const unsigned own = both >> (index == 0 ? model::kPermFirstSource : model::kPermSecondSource) & 0xf;
  if (own == 0) return {};
  const unsigned first = std::countr_zero(own);
  return {first, static_cast<unsigned>(std::bit_width(own)) - first};
}

Part bytes_read(const Function& fn, const Inst& inst, unsigned index) {
  const isa::InstInfo& row = fn.info(inst.op);
  if (inst.is_pseudo() || index >= row.use_count || inst.use(index).dwords != 1) return {};
  if (const NarrowAccess* access = narrow_access(inst.op)) {
    const bool is_data = row.traits.has(Trait::stores) && index + 1 == row.use_count;
    return is_data ? Part(inst.op == access->high ? 2 : 0, access->bytes) : Part();
  }
  if (!is_vector_alu(row.unit) || row.unit == isa::Unit::matrix || isa::is_tied(row, index) ||
      row.traits.has_any({Trait::raw_op_sel, Trait::selects_byte}))
    return {};
  if (inst.form == isa::Form::sdwa && index < 2) {
    const Part part = part_of(index == 0 ? inst.modifiers.src0_sel : inst.modifiers.src1_sel);
    if (!part.is_whole()) return part;
  }
  if ((inst.op == Op::v_bfe_u32 || inst.op == Op::v_bfe_i32) && index == 0)
    return bit_field(inst.use(1), inst.use(2));
  if (inst.op == Op::v_perm_b32 && index < 2 && inst.use(2).is_constant())
    return permuted_bytes(inst.use(2).bits(), index);
  if (const auto* found = std::ranges::find(kByteConversions, inst.op); found != kByteConversions.end())
    return {static_cast<unsigned>(found - kByteConversions.begin()), 1};
  return selected_half(row, index, inst.use(index));
}

Part bytes_written(const Function& fn, const Inst& inst) {
  const isa::InstInfo& row = fn.info(inst.op);
  if (inst.form == isa::Form::sdwa)
    return inst.modifiers.dst_unused == isa::Unused::preserve ? part_of(inst.modifiers.dst_sel) : Part();
  if (row.traits.has_any({Trait::writes_low_half, Trait::writes_high_half})) {
    const bool is_corrected = row.traits.has(Trait::loads) && fn.target.may_correct_sram();
    return is_corrected ? Part() : half(row.traits.has(Trait::writes_high_half));
  }
  const bool keeps_other_half = row.defs[0].halves && isa::is_16_bit(row.defs[0].type) &&
                                (inst.def().hi || !row.traits.has(Trait::clears_high_half));
  return keeps_other_half ? half(inst.def().hi) : Part();
}

void keep_rest(Function& fn, Inst& inst) {
  std::vector<Operand> uses(inst.uses().begin(), inst.uses().end());
  uses.emplace_back(Operand::physical(inst.def().reg)).tied = true;
  fn.set_operands(inst, inst.defs(), uses);
}

}  // namespace lanewise::mir
