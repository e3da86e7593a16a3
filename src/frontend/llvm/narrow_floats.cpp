// The intrinsics that convert floats of 8, 6 and 4 bits or round stochastically. They are named as their
// instructions are.

#include <numeric>

#include "frontend/llvm/requests.h"
#include "target/model/operand_fields.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;
using isa::Request;
using enum Request::Option;

uint32_t byte_at(Call call, unsigned argument) {
  if (call.immediate(argument) > 3) call.refuse();
  return call.immediate(argument);
}

/// The arguments are the old value if the instruction keeps some of it, the sources, and then which part of
/// the source or of the result holds the narrow floats. op_sel has the first in its low bits, and the second
/// in its high ones.
void scaled(Call call, Request request) {
  const isa::InstInfo& row = isa::info(request.op);
  const bool keeps = row.traits.has(isa::Trait::last_use_is_def);
  const unsigned parts = call.source.arg_size() - row.use_count;
  if (parts == 2) {
    request.immediate =
        byte_at(call, row.use_count) | call.immediate(row.use_count + 1) * model::kOpSelHighResult;
  } else if (parts == 1) {
    const bool is_half = call.argument(row.use_count)->getType()->isIntegerTy(1);
    request.immediate = byte_at(call, row.use_count) * (!keeps    ? 1
                                                        : is_half ? model::kOpSelHighResult
                                                                  : model::kOpSelHighResult / 2);
  }
  std::array<unsigned, isa::kMaxUses> order{};
  std::iota(order.begin(), order.end(), keeps ? 1 : 0);
  if (keeps) order[row.use_count - 1] = 0;
  define_by_instruction(call, request, std::span(order).first(row.use_count));
}

/// A dword, and which of its bytes or halves to read.
void widen(Call call, Request request) {
  const uint32_t part = byte_at(call, 1);
  const bool is_pair = call.source.getType()->isVectorTy();
  if (part != 0 && call.out.target().has(Feature::sdwa)) {
    request.form = isa::Form::sdwa;
    request.immediate = is_pair ? static_cast<uint32_t>(isa::Select::word1) : part;
  } else if (is_pair) {
    request.options.set(high_source, part != 0);
  } else {
    request.immediate = part;
  }
  define_by_instruction(call, request, std::array{0U});
}

/// Two sources, the old value, and which of its bytes or halves to write.
void narrow(Call call, Request request) {
  constexpr std::array kUses{0U, 1U, 2U};
  if (isa::info(request.op).traits.has(isa::Trait::selects_byte)) {
    request.immediate = byte_at(call, 3);
    return define_by_instruction(call, request, kUses);
  }
  request.options.set(high_result, call.immediate(3) != 0);
  define_by_instruction(call, request,
                        std::span(kUses).first(llvm::isa<llvm::UndefValue>(call.argument(2)) ? 2 : 3));
}

}  // namespace

void translate_narrow_conversion(Call call, llvm::StringRef words) {
  Request request{.op = instruction_named_by(call, words)};
  require_instruction(call, request.op);
  if (words.starts_with("cvt.scalef32.")) return scaled(call, request);
  if (words.contains("f16.f32")) {
    request.options.set(high_result, call.immediate(3) != 0);
    return define_by_instruction(call, request, std::array{1U, 2U, 0U});
  }
  return words.ends_with(".f32") ? narrow(call, request) : widen(call, request);
}

}  // namespace lanewise::frontend
