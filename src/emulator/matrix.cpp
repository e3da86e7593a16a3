// WMMA, SWMMAC, MFMA and SMFMAC. Every lane takes part, whatever exec holds. AMD does not say how the sums
// round inside; here they are taken in double, which holds integer ones exactly, and rounded once.

#include <charconv>

#include "emulator/matrix_layout.h"
#include "emulator/semantics.h"
#include "support/error.h"

namespace lanewise::emulator {
namespace {

using Values = std::vector<double>;

/// In a scaled MFMA, this many elements along K share a scale.
constexpr unsigned kScaledRun = 32;
/// Of f8f6f4, by cbsz for A and by blgp for B.
constexpr std::array<std::string_view, 5> kChosenFormats{"fp8", "bf8", "fp6", "bf6", "fp4"};

struct MatrixOperation {
  isa::Inst inst;
  MatrixShape shape;
  MatrixLayout a;
  MatrixLayout b;
  MatrixLayout sum;
  bool scales = false;
  bool flushes = false;  ///< The denormals of factors and sums, in every mode.
  unsigned index_set = 0;
  unsigned sum_step = 0;  ///< In bits, from one element of a lane to the next.
  unsigned sum_shift = 0;

  void operator()(Wave& wave) const;
  Values read_factor(const Wave& wave, Factor factor) const;
  std::vector<u8> read_positions(const Wave& wave) const;
};

Values MatrixOperation::read_factor(const Wave& wave, Factor factor) const {
  const auto index = static_cast<unsigned>(factor);
  const isa::Operand& operand = inst.uses[index];
  const MatrixLayout& layout = factor == Factor::a ? a : b;
  const Element& element = factor == Factor::a ? shape.a : shape.b;
  const PackedOperand registers(wave, operand.reg, layout.items * element.width);
  const bool flushes_all = element.name == "f32" ? wave.mode.flushes_inputs(true) : flushes;
  // xf32 has the fraction of an f16.
  const u64 kept = element.name == "xf32" ? ~low_bits(13) : ~u64{0};
  Values values(layout.elements.size());
  for (size_t n = 0; n < values.size(); ++n) {
    const auto [lane, item] = layout.elements[n];
    const u64 bits = registers.field(lane, item * element.width, element.width) & kept;
    const double value = element.decode(flushes_all ? element.flush(bits) : bits);
    values[n] = (item % 2 == 0 ? operand.neg : operand.neg_hi) ? -value : value;
  }
  if (!scales) return values;
  // Each lane has the scale of `kScaledRun` elements of a row, in the byte that op_sel and op_sel_hi pick.
  const isa::Operand& scale = inst.uses[3 + index];
  const PackedOperand exponents(wave, scale.reg, 32);
  const unsigned bit = 8 * (scale.hi + 2 * scale.hi_for_hi);
  for (size_t n = 0; n < values.size(); ++n) {
    values[n] *=
        scale_factor(exponents.field(n % shape.depth / kScaledRun * shape.side + n / shape.depth, bit, 8));
  }
  return values;
}

/// Where along the depth each element of a sparse A lies.
std::vector<u8> MatrixOperation::read_positions(const Wave& wave) const {
  const u32* indices = wave.read_vgpr(inst.uses[2].reg);
  const unsigned first = index_set * 2 * a.items % 32;
  std::vector<u8> positions(a.elements.size());
  for (size_t n = 0; n < positions.size(); ++n) {
    const auto [lane, item] = a.elements[n];
    positions[n] = n % (shape.depth / 2) / 2 * 4 + (indices[lane] >> (first + 2 * item) & 3);
  }
  return positions;
}

Type constant_type(const Element& element) {
  if (element.width == 16) return element.name == "f16" ? Type::f16 : Type::bf16;
  return element.width == 64 ? Type::f64 : Type::b32;
}

void MatrixOperation::operator()(Wave& wave) const {
  const Values left = read_factor(wave, Factor::a), right = read_factor(wave, Factor::b);
  const std::vector<u8> positions = shape.sparse ? read_positions(wave) : std::vector<u8>();
  const isa::Operand c = shape.sparse ? isa::Operand{.reg = inst.defs[0].reg} : inst.uses[2];
  const PackedOperand addends(wave, c.reg, sum.items * sum_step, constant_type(shape.sum));
  const size_t side = shape.side, terms = shape.sparse ? shape.depth / 2 : shape.depth;
  const unsigned width = shape.sum.width;
  Values sums(sum.elements.size());
  for (size_t n = 0; n < sums.size(); ++n) {
    const auto [lane, item] = sum.elements[n];
    if (lane == LaneElement::kNowhere) continue;
    const u64 addend = addends.field(lane, item * sum_step + sum_shift, width);
    double total = shape.sum.decode(flushes ? shape.sum.flush(addend) : addend);
    if (c.neg_hi) total = std::abs(total);
    if (c.neg) total = -total;
    const size_t row = n / side, first = row * terms;
    const double* column = &right[(row / side * side + n % side) * shape.depth];
    for (size_t k = 0; k < terms; ++k) {
      const double x = left[first + k], y = column[shape.sparse ? positions[first + k] : k];
      total = width == 64 ? std::fma(x, y, total) : total + x * y;
    }
    sums[n] = total;
  }
  PackedResult result(wave, inst.defs[0].reg, sum.items * sum_step);
  const bool saturates = shape.sum.kind == Element::Kind::integer && inst.modifiers.clamp;
  const bool truncates = shape.sum.name == "bf16";
  for (size_t n = 0; n < sums.size(); ++n) {
    const auto [lane, item] = sum.elements[n];
    if (lane == LaneElement::kNowhere) continue;
    const u64 bits = truncates ? truncate_to_bfloat(sums[n]) : shape.sum.encode(sums[n], saturates);
    result.set(lane, item * sum_step + sum_shift, width, flushes ? shape.sum.flush(bits) : bits);
  }
}

unsigned number_in(std::string_view word) {
  unsigned number = 0;
  std::from_chars(word.data(), word.data() + word.size(), number);
  return number;
}

/// `name` is what follows the family: SUM_MxNxK[_BLOCKSb]_A[_B].
std::optional<MatrixShape> parse_shape(std::string_view name, const isa::Modifiers& modifiers,
                                       Target target) {
  const std::string_view sum_name = take_word(name), sizes = take_word(name);
  MatrixShape shape{.side = number_in(sizes), .depth = number_in(sizes.substr(sizes.rfind('x') + 1))};
  if (number_in(name) != 0) shape.blocks = number_in(take_word(name));
  // Each copy of the factors is treated as a block.
  if (behavior_of(target).matrix_family == MatrixFamily::replicated_wmma)
    shape.blocks = target.wave_size / 16;
  std::string_view a_name = take_word(name), b_name = name.empty() ? a_name : name;
  if (a_name == "f8f6f4" && std::max(modifiers.cbsz, modifiers.blgp) < kChosenFormats.size()) {
    a_name = kChosenFormats[modifiers.cbsz];
    b_name = kChosenFormats[modifiers.blgp];
  }
  const std::optional<Element> a = element_named(a_name, target), b = element_named(b_name, target);
  const std::optional<Element> sum = element_named(sum_name, target);
  if (!a || !b || !sum) return std::nullopt;
  shape.a = *a;
  shape.b = *b;
  shape.sum = *sum;
  return shape;
}

/// cbsz and abid broadcast one block of A to its neighbours. blgp moves B among groups of 16 lanes.
void apply_broadcasts(MatrixOperation& operation) {
  const isa::Modifiers& modifiers = operation.inst.modifiers;
  const unsigned receivers = 1 << modifiers.cbsz, side = operation.shape.side, pattern = modifiers.blgp;
  if (receivers > operation.shape.blocks || (receivers > 1 && modifiers.abid >= receivers)) {
    fail("cbsz and abid name a block that the instruction lacks");
  }
  for (LaneElement& element : operation.a.elements) {
    if (receivers > 1) element.lane += side * (modifiers.abid - element.lane / side % receivers);
  }
  for (LaneElement& element : operation.b.elements) {
    if (pattern >= 4) element.lane = element.lane % 16 + 16 * (pattern - 4);
    if (pattern == 3) element.lane = (element.lane + 16) % 64;
    if (pattern == 1 || pattern == 2) element.lane = element.lane % 32 + 32 * (pattern - 1);
  }
}

void apply_mfma_controls(MatrixOperation& operation, std::string_view name, Target target) {
  const isa::Modifiers& modifiers = operation.inst.modifiers;
  if (operation.shape.sparse) {
    operation.index_set = modifiers.cbsz % 4 == 0 ? modifiers.abid : 0;
  } else if (operation.shape.sum.width == 64) {
    for (unsigned n = 0; n < 3 && cdna_behavior_of(target).blgp_negates_f64; ++n) {
      operation.inst.uses[n].neg = (modifiers.blgp >> n & 1) != 0;
    }
  } else if (!name.ends_with("f8f6f4")) {
    apply_broadcasts(operation);
  }
}

}  // namespace

Action bind_matrix(const isa::Inst& inst, std::string_view name, Target target) {
  const bool sparse = take(name, "v_smfmac_") || take(name, "v_swmmac_");
  if (!sparse && !take(name, "v_mfma_") && !take(name, "v_wmma_")) return {};
  const bool scales = take(name, "scale_");
  std::optional<MatrixShape> shape = parse_shape(name, inst.modifiers, target);
  if (!shape) return {};
  shape->sparse = sparse;
  MatrixOperation operation{.inst = inst,
                            .shape = *shape,
                            .a = factor_layout(*shape, Factor::a, target),
                            .b = factor_layout(*shape, Factor::b, target),
                            .sum = sum_layout(*shape, target),
                            .scales = scales,
                            .flushes = flushes_factors(shape->a.name, target),
                            .index_set = inst.modifiers.index_key,
                            .sum_step = shape->sum.width};
  const MatrixFamily family = behavior_of(target).matrix_family;
  if (family == MatrixFamily::mfma) apply_mfma_controls(operation, name, target);
  if (family == MatrixFamily::replicated_wmma) {
    // Each element of the accumulator has a register, and op_sel picks the half for one of 16 bits.

    operation.sum_step = 32;
    operation.sum_shift = shape->sum.width == 16 && inst.uses[2].hi ? 16 : 0;
  }
  if (shape->a.name.starts_with("iu")) {
    operation.shape.a.is_signed = inst.uses[0].neg;
    operation.shape.b.is_signed = inst.uses[1].neg;
    for (unsigned n = 0; n < 2; ++n) operation.inst.uses[n] = {.reg = inst.uses[n].reg};
  }
  return operation;
}

}  // namespace lanewise::emulator
