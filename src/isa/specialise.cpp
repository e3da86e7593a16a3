// How a row as written becomes the row of one processor.

#include <algorithm>
#include <memory>
#include <span>

#include "isa/layout.h"
#include "isa/matrix.h"
#include "isa/opcodes.h"
#include "isa/per_target.h"
#include "isa/rules.h"

namespace lanewise::isa {

LW_KNOWS_GENERATIONS_TO(gfx12);

namespace {

using enum Generation;
using enum Trait;

std::span<OperandInfo> defs_of(InstInfo& row) { return {row.defs.data(), row.def_count}; }
std::span<OperandInfo> uses_of(InstInfo& row) { return {row.uses.data(), row.use_count}; }

void remove(InstInfo& row, Traits traits) { row.traits = row.traits.without(traits); }
void remove(OperandInfo& operand, Accepts accepts) { operand.accepts = operand.accepts.without(accepts); }

bool is_wide(const OperandInfo& operand) { return operand.dwords > 1; }

/// Before gfx11, only op_sel reaches a register's upper half.
bool has_op_sel(Op op, const InstInfo& row, Target target) {
  if (!target.has(Feature::packed_16_bit) || is_short_vector(row.format)) return false;
  if (is_dot_product(op)) return target.processor->matrix_core < MatrixCore::cdna3;
  return !row.traits.has(clears_high_half);
}

/// Of the instructions with op_sel on gfx9, LLVM and Mesa agree only on these that a result in the low half
/// keeps the upper one.
bool keeps_high_half_on_gfx9(Op op) {
  using enum Op;
  return op == v_mad_f16 || op == v_mad_u16 || op == v_mad_i16 || op == v_fma_f16 || op == v_div_fixup_f16;
}

void specialise_halves(Op op, InstInfo& row, Target target) {
  if (target.has(Feature::register_halves)) return;
  if (has_op_sel(op, row, target)) {
    if (target.generation() == gfx9 && row.defs[0].halves && !keeps_high_half_on_gfx9(op))
      row.traits.set(clears_high_half);
    return;
  }
  // Here a 16-bit result clears the upper half of its register. For these three on gfx9, AMD and LLVM
  // disagree on whether it does, so nothing may count on that.
  const bool is_sum_in_place = op == Op::v_mac_f16 || op == Op::v_madak_f16 || op == Op::v_madmk_f16;
  if (row.defs[0].halves &&
      (target.in_range(gfx7, gfx8) || (target.generation() == gfx9 && !is_sum_in_place))) {
    row.traits.set(clears_high_half);
  }
  for (OperandInfo& def : defs_of(row)) def.halves = false;
  for (OperandInfo& use : uses_of(row)) use.halves = false;
}

bool has_sdwa(Op op, InstInfo& row, Target target) {
  if (!target.has(Feature::sdwa) || !is_short_vector(row.format)) return false;
  if (op == Op::v_mac_f32 || op == Op::v_mac_f16) return target.generation() == gfx8;
  if (op == Op::v_cvt_pk_f32_fp8 || op == Op::v_cvt_pk_f32_bf8) return true;
  return !row.traits.has_any({short_only, indexed, last_use_is_def}) && !is_wide(row.defs[0]) &&
         std::ranges::none_of(uses_of(row), is_wide);
}

void specialise_vector(Op op, InstInfo& row, Target target) {
  const Generation generation = target.generation();
  if (row.format == Format::vopc && in_range(generation, gfx7, gfx9) && row.def_count == 0) {
    row.defs[row.def_count++] = info(Op::v_cmp_eq_u32).defs[0];
  }
  if (in_range(generation, gfx7, gfx10) && (op == Op::v_alignbit_b32 || op == Op::v_alignbyte_b32)) {
    row.uses[2] = row.uses[1];
    remove(row, clamp);
  }
  if (row.format == Format::vop2 && row.traits.has(cross_lane)) row.traits.set(short_only);
  if (generation == gfx7 && op == Op::v_cvt_f32_f16) remove(row.uses[0], Accept::inline_constant);
  if (generation == gfx9 && row.format == Format::vop2 && is_dot_product(op)) {
    remove(row, short_only);
    row.uses[1].accepts = row.uses[0].accepts;
  }
  specialise_halves(op, row, target);
  row.traits.set(takes_sdwa, has_sdwa(op, row, target));
  if (!target.has(Feature::dpp) ||
      (!target.has(Feature::vop3_dpp) && row.format != Format::vop1 && row.format != Format::vop2))
    remove(row, dpp);
  if (target.processor->extensions.has(Extension::cdna2) && row.uses[0].type == DataType::f64 &&
      (row.format == Format::vop1 || row.format == Format::vop2))
    row.traits.set(dpp);
  if (generation == gfx7 && !is_float(row.defs[0].type)) remove(row, clamp);
  if (in_range(generation, gfx7, gfx11) && row.format == Format::vop1) remove(row, selects_byte);
  if (op == Op::v_accvgpr_write_b32 && !target.has(Feature::unified_register_file))
    remove(row.uses[0], Accept::sgpr);
  if (!target.has(Feature::vop3_literal) && !is_short_vector(row.format)) {
    for (OperandInfo& use : uses_of(row)) remove(use, Accept::literal);
  }
}

void specialise_matrix(Op op, InstInfo& row, Target target) {
  const MatrixShape shape = matrix_shape(op);
  if (shape.is_mfma) {
    if (!target.has(Feature::matrix_sums_need_agprs)) return;
    // An inline constant is left out too, as gfx908 misreads it (LLVM's mfma-inline-literal-bug).
    row.defs[0].accepts = row.uses[2].accepts = Accept::agpr;
    return;
  }
  // The rows as written have the widths of the first WMMA.
  if (target.has(Feature::wmma_repeated_factors)) return;
  const auto dwords = [&](unsigned elements, MatrixElement element) -> uint8_t {
    return std::max(elements * bits_of(element) / (32 * target.wave_size), 1U);
  };
  OperandInfo& sum = row.uses[row.use_count - 1];
  row.uses[0].dwords = dwords(shape.m * shape.k / (shape.sparse ? 2 : 1), shape.a);
  row.uses[1].dwords = dwords(shape.k * shape.n, shape.b);
  row.defs[0].dwords = sum.dwords = dwords(shape.m * shape.n, shape.sum);
  sum.halves = false;
}

/// The number of channels in the name of a formatted access.
uint8_t channels_of(const InstInfo& row) { return row.name.size() - row.name.rfind('_') - 1; }

bool takes_lds_modifier(Op op, Target target) {
  using enum Op;
  if (op == buffer_load_b96 || op == buffer_load_b128)
    return target.processor->extensions.has(Extension::cdna4);
  return target.in_range(gfx7, gfx10) &&
         (op == buffer_load_u8 || op == buffer_load_i8 || op == buffer_load_u16 || op == buffer_load_i16 ||
          op == buffer_load_b32 || op == buffer_load_format_x);
}

void specialise_memory(Op op, InstInfo& row, Target target) {
  const Generation generation = target.generation();
  const bool is_buffer = row.format == Format::mubuf || row.format == Format::mtbuf;
  const unsigned first_data = row.format == Format::ds ? 1 : is_buffer ? 3 : 2;
  if (target.has(Feature::unified_register_file)) {
    const auto allow_agprs = [](OperandInfo& data) {
      data.accepts.set(Accept::agpr, data.accepts.has(Accept::vgpr));
    };
    allow_agprs(row.defs[0]);
    allow_agprs(row.uses[first_data]);
    if (row.format == Format::ds) allow_agprs(row.uses[2]);
  }
  if (takes_lds_modifier(op, target)) {
    row.traits.set(takes_lds);
    row.defs[0].accepts.set(Accept::off);
  }
  if (is_buffer && target.has(Feature::buffer_offset_needs_register))
    remove(row.uses[2], Accept::inline_constant);
  if (is_buffer && generation == gfx8 && row.name.find("d16_format") != std::string_view::npos) {
    (row.def_count != 0 ? row.defs[0] : row.uses[first_data]).dwords = channels_of(row);
    remove(row, writes_low_half);
  }
  if (row.format == Format::mimg && generation == gfx7) remove(row, d16);
  if (op == Op::image_msaa_load && generation == gfx10) remove(row, gathers);
  if (is_atomic(row) && generation == gfx12) row.defs[0].accepts.set(Accept::off);
  // The float atomics are those that came with this extension.
  if (is_atomic(row) && target.has(Feature::float_atomics_return_nothing) &&
      opcode_on(op, *target.processor).extension == Extension::cdna1) {
    row.defs[0].accepts = Accept::off;
  }
  if (op == Op::global_load_tr_b64 || op == Op::global_load_tr_b128)
    row.defs[0].dwords /= target.lane_mask_dwords();
}

std::unique_ptr<Table> make_table(Target target) {
  auto table = std::make_unique<Table>(kTable);
  for (size_t index = 0; index < table->size(); ++index) {
    const auto op = static_cast<Op>(index);
    InstInfo& row = (*table)[index];
    const Opcode opcode = opcode_on(op, *target.processor);
    if (opcode.number == kAbsent) continue;
    row.opcode = opcode.number;
    row.format = opcode.format.value_or(row.format);
    if (row.swapped != Op::count && opcode_on(row.swapped, *target.processor).number == kAbsent)
      row.swapped = Op::count;
    if (row.unit == Unit::matrix) {
      specialise_matrix(op, row, target);
    } else if (is_vector_alu(row.format)) {
      specialise_vector(op, row, target);
    } else if (row.unit == Unit::lds || row.unit == Unit::vmem || row.unit == Unit::flat) {
      specialise_memory(op, row, target);
    }
  }
  return table;
}

}  // namespace

const Table& table_of(Target target) { return per_target<Table, make_table>(target); }

}  // namespace lanewise::isa
