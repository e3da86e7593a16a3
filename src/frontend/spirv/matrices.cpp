// Cooperative matrices of 16 by 16, on WMMA and MFMA. Each lane holds a part of one row of A, or of one
// column of B or of a sum: the one whose number is the lane's modulo 16.

#include "frontend/spirv/translator.h"

namespace lanewise::frontend::spirv {
namespace {

using Form = DataType::Form;
using enum isa::Request::Option;

constexpr unsigned kSide = 16;

enum class Use : uint8_t { a, b, sum };
enum class Layout : uint8_t { row_major, column_major };

// The operands of a product.
constexpr uint32_t kSignedA = 1;
constexpr uint32_t kSignedB = 2;
constexpr uint32_t kSignedSums = 4 | 8;
constexpr uint32_t kSaturating = 16;

}  // namespace

DataType Translator::matrix_type(In inst) {
  if (!has(isa::Op::v_wmma_f32_16x16x16_f16) && !has(isa::Op::v_mfma_f32_16x16x16_f16))
    fail("{} has no matrix instructions", target_.processor->name);
  if (constant(inst[2]) != spv::ScopeSubgroup || constant(inst[3]) != kSide || constant(inst[4]) != kSide)
    fail("it is {} by {}, but only cooperative matrices of 16 by 16 in a subgroup are supported",
         constant(inst[3]), constant(inst[4]));
  const DataType& component = type(inst[1]);
  if (component.form != Form::scalar || constant(inst[5]) > static_cast<uint64_t>(Use::sum)) fail_malformed();
  const bool is_whole =
      target_.has(Feature::wmma_repeated_factors) && static_cast<Use>(constant(inst[5])) != Use::sum;
  const uint32_t count = is_whole ? kSide : kSide * kSide / target_.wave_size;
  return {.form = Form::cooperative_matrix,
          .element = component.element,
          .is_signed = component.is_signed,
          .child = &component,
          .count = count,
          .stride = component.bytes,
          .leaves = count,
          .bytes = count * component.bytes,
          .align = component.align,
          .depth = 1};
}

/// `operands` start with the layout.
void Translator::transfer_matrix(const DataType& matrix, uint32_t address, Words operands,
                                 const std::function<void(const Entity&, unsigned)>& move) {
  if (matrix.form != Form::cooperative_matrix || operands.size() < 2) fail_malformed();
  if (constant(operands[0]) > static_cast<uint64_t>(Layout::column_major)) refuse();
  const auto use = static_cast<Use>(constant((*matrix.source)[5]));
  const bool is_contiguous =
      (static_cast<Layout>(constant(operands[0])) == Layout::row_major) == (use == Use::a);
  const Value stride = integer32(operands[1]);
  operands = operands.subspan(2);
  const Entity start = with_operands(pointer(address), operands);
  if (start.binding != nullptr) fail_malformed();

  // The lane's items lie at `first + step * item` along its line. The order of a factor's does not matter, as
  // long as A and B agree.
  const Value line = out_.with_constant(Op::bit_and, lane_id(), kSide - 1);
  const Value group = out_.with_constant(Op::lshr, lane_id(), std::countr_zero(kSide));
  Value first = out_.with_constant(Op::mul, group, matrix.count % kSide);
  unsigned step = 1;
  if (use == Use::sum && target_.has(Feature::wmma_repeated_factors)) {
    first = group;
    step = target_.wave_size / kSide;
  } else if (use == Use::sum && target_.has(Feature::wmma_interleaved_sums) && target_.wave_size == 64) {
    first = out_.op(Op::bit_or, {out_.with_constant(Op::shl, out_.with_constant(Op::bit_and, group, 1), 3),
                                 out_.with_constant(Op::shl, out_.with_constant(Op::lshr, group, 1), 2)});
  }

  const DataType& component = *matrix.child;
  const auto along = [&](const Entity& from, Value count, bool is_minor, unsigned factor) {
    if (is_minor) return advanced(from, component, count, factor * component.bytes);
    Entity moved =
        advanced(from, component, out_.op(Op::mul, {count, stride}), factor * start.pointee->bytes);
    moved.access.align_log2 = 2;  // Vulkan aligns every row.
    return moved;
  };
  Entity own =
      along(along(start, is_contiguous ? line : first, false, 1), is_contiguous ? first : line, true, 1);
  if (is_contiguous && step == 1)
    own.access.align_log2 = std::countr_zero(std::min<uint64_t>(matrix.bytes, 4));
  for (unsigned item = 0; item < matrix.count; ++item) {
    Entity element = along(own, out_.b32(item), is_contiguous, step);
    element.access.align_log2 = std::min(element.access.align_log2, own.access.align_log2);
    move(element, item);
  }
}

void Translator::multiply_matrices(In inst) {
  const DataType& sum = type(inst[0]);
  const auto matrix = [&](uint32_t id, Use use) -> const DataType& {
    const DataType& found = *operand(id).type;
    if (found.form != Form::cooperative_matrix || static_cast<Use>(constant((*found.source)[5])) != use)
      fail_malformed();
    return found;
  };
  const Element factor = matrix(inst[2], Use::a).element;
  const bool is_integer = factor == Element{8} && sum.element == Element{32};
  const bool is_float = factor == kHalf && (sum.element == kHalf || sum.element == kFloat);
  if (matrix(inst[3], Use::b).element != factor || matrix(inst[4], Use::sum).element != sum.element ||
      (!is_integer && !is_float))
    fail("only products of halves into halves or floats, and of bytes into 32 bits, are supported");
  const uint32_t mask = inst.size() > 5 ? inst[5] : 0;
  const bool is_wmma = has(isa::Op::v_wmma_f32_16x16x16_f16);
  const bool saturates = (mask & kSaturating) != 0;
  if (is_integer && saturates && (mask & kSignedSums) != kSignedSums) refuse();
  if (is_integer && !is_wmma && (saturates || (mask & kSignedA) == 0 || (mask & kSignedB) == 0))
    fail("{} multiplies only signed bytes, without saturation", target_.processor->name);

  isa::Request request{.op = is_wmma ? isa::Op::v_wmma_f32_16x16x16_f16 : isa::Op::v_mfma_f32_16x16x16_f16};
  if (is_wmma && sum.element == kHalf) request.op = isa::Op::v_wmma_f16_16x16x16_f16;
  if (is_integer && is_wmma) {
    request.op = isa::Op::v_wmma_i32_16x16x16_iu8;
    request.options.set(first_signed, (mask & kSignedA) != 0);
    request.options.set(second_signed, (mask & kSignedB) != 0);
    request.options.set(clamp, saturates);
  } else if (is_integer) {
    request.op = has(isa::Op::v_mfma_i32_16x16x16_i8) ? isa::Op::v_mfma_i32_16x16x16_i8
                                                      : isa::Op::v_mfma_i32_16x16x32_i8;
  }
  const auto packed = [&](uint32_t id) {
    const Parts dwords = to_bits({factor, operand(id).type->count}, parts(id));
    const bool is_deeper = request.op == isa::Op::v_mfma_i32_16x16x32_i8;
    return tuple_of(out_, is_deeper ? out_.join(dwords, out_.keep(out_.b32(0))) : dwords);
  };

  // A sum of halves is packed, or has a dword for each, or is made of floats for the instruction.
  const Shape shape{sum.element, sum.count};
  const bool is_spread = sum.element == kHalf && (!is_wmma || target_.has(Feature::wmma_repeated_factors));
  const Parts before = lanes(inst[4], sum.count);
  const Value addend =
      tuple_of(out_, !is_spread ? to_bits(shape, before) : out_.generate(sum.count, [&](unsigned i) {
        return out_.emit(is_wmma ? Op::anyext : Op::fconvert, Type::b32, {before[i]});
      }));
  const Parts after = dwords_of(out_, machine(Op::machine_across_lanes, request, out_.type_of(addend),
                                              {packed(inst[2]), packed(inst[3]), addend}));
  define(inst, !is_spread ? from_bits(shape, after) : out_.generate(sum.count, [&](unsigned i) {
    return out_.emit(is_wmma ? Op::trunc : Op::fconvert, Type::b16, {after[i]});
  }));
}

bool Translator::translate_matrix(In inst) {
  switch (static_cast<uint32_t>(inst.opcode)) {
    case kOpMatrixLoad: {
      const std::span<Value> values = out_.allocate(std::min<uint64_t>(type(inst[0]).leaves, kSide));
      transfer_matrix(type(inst[0]), inst[2], inst.from(3),
                      [&](const Entity& element, unsigned item) { values[item] = load(element)[0]; });
      define(inst, values);
      return true;
    }
    case kOpMatrixStore:
      transfer_matrix(
          *operand(inst[1]).type, inst[0], inst.from(2),
          [&](const Entity& element, unsigned item) { store(element, parts(inst[1]).subspan(item, 1)); });
      return true;
    case kOpMatrixMulAdd:
      note_subgroup_operation();
      multiply_matrices(inst);
      return true;
    case kOpMatrixLength: define(inst, out_.b32(type(inst[2]).count)); return true;
    default: return false;
  }
}

}  // namespace lanewise::frontend::spirv
