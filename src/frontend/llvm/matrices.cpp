// The intrinsics for MFMA, SMFMAC, WMMA and SWMMAC, which are named as their instructions are.

#include "frontend/llvm/requests.h"
#include "isa/matrix.h"
#include "support/bits.h"
#include "support/error.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;
using isa::Request;
using enum Request::Option;

/// The argument as a field of the request's immediate.
uint32_t field(Call call, unsigned argument, isa::RequestField layout) {
  const uint64_t value = call.immediate(argument);
  if (value > low_bits(layout.bits))
    fail("operand {} of {} is out of range", argument,
         std::string_view(call.source.getCalledOperand()->getName()));
  return value << layout.first;
}

/// A, B, the sum, then cbsz, abid and blgp.
void dense_product(Call call, Request request) {
  request.immediate = field(call, 3, isa::kCbsz) | field(call, 4, isa::kAbid) | field(call, 5, isa::kBlgp);
  define_by_instruction(call, request, std::array{0U, 1U, 2U});
}

/// A, B, the sum, the indices, then cbsz and abid.
void sparse_product(Call call, Request request) {
  request.immediate = field(call, 4, isa::kCbsz) | field(call, 5, isa::kAbid);
  define_by_instruction(call, request, std::array{0U, 1U, 3U, 2U});
}

/// A, B, the sum, the two formats, then for each factor the byte of its scale and that scale. As in LLVM,
/// two scales that are the constant 0 stand for none.
void scaled_product(Call call, Request request) {
  constexpr auto kLastFormat = static_cast<uint64_t>(isa::MatrixElement::fp4);
  if (std::max(call.immediate(3), call.immediate(4)) > kLastFormat) call.refuse();
  request.immediate = field(call, 3, isa::kCbsz) | field(call, 4, isa::kBlgp);
  const auto is_zero = [&](unsigned i) { return call.out.function().constant_bits(call.value(i)) == 0; };
  if (is_zero(6) && is_zero(8)) {
    request.op = request.op == isa::Op::v_mfma_scale_f32_16x16x128_f8f6f4
                     ? isa::Op::v_mfma_f32_16x16x128_f8f6f4
                     : isa::Op::v_mfma_f32_32x32x64_f8f6f4;
    return define_by_instruction(call, request, std::array{0U, 1U, 2U});
  }
  request.immediate |= field(call, 5, isa::kScaleBytes[0]) | field(call, 7, isa::kScaleBytes[1]);
  define_by_instruction(call, request, std::array{0U, 1U, 2U, 6U, 8U});
}

/// A, B, the sum and any indices. An integer factor follows a flag that says whether it is signed. A last
/// flag says whether to clamp an integer sum, or which half of its registers a 16-bit sum is in.
void wave_product(Call call, Request request, isa::MatrixShape shape) {
  const bool is_integer = shape.sum == isa::MatrixElement::i32;
  const unsigned second = is_integer ? 3 : 1;
  if (is_integer) {
    request.options.set(first_signed, call.immediate(0) != 0);
    request.options.set(second_signed, call.immediate(2) != 0);
    request.options.set(clamp, call.immediate(call.source.arg_size() - 1) != 0);
  } else if (!shape.sparse && shape.sum != isa::MatrixElement::f32 && call.immediate(3) != 0) {
    call.require(isa::info(request.op, call.out.target()).uses[2].halves);
    request.options.set(high_half);
  }
  if (shape.sparse)
    return define_by_instruction(call, request, std::array{second / 2, second, second + 2, second + 1});
  define_by_instruction(call, request, std::array{second / 2, second, second + 1});
}

}  // namespace

void translate_matrix_product(Call call, llvm::StringRef words) {
  words.consume_back(".tied");
  const Request request{.op = instruction_named_by(call, words)};
  require_instruction(call, request.op);
  const isa::MatrixShape shape = isa::matrix_shape(request.op);
  if (!shape.is_mfma) return wave_product(call, request, shape);
  if (shape.scaled) return scaled_product(call, request);
  return shape.sparse ? sparse_product(call, request) : dense_product(call, request);
}

}  // namespace lanewise::frontend
