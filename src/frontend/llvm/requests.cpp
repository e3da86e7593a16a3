#include "frontend/llvm/requests.h"

#include "frontend/llvm/fat_pointers.h"
#include "frontend/llvm/resources.h"
#include "isa/matrix.h"

namespace lanewise::frontend {

using Call = const IntrinsicCall&;

void require_instruction(Call call, isa::Op op) { call.require(isa::is_available(op, call.out.target())); }

Value emit_request(Call call, isa::Request request, Type type, Parts operands) {
  require_instruction(call, request.op);
  return call.out.emit(call.op, type, operands, request);
}

void define_dwords(Call call, Parts dwords) {
  call.translator.define_stored(call.source, from_dwords(call.out, shape_of(call.source.getType()), dwords));
}

void define_by_instruction(Call call, isa::Request request, std::span<const unsigned> arguments) {
  const Target target = call.out.target();
  require_instruction(call, request.op);
  const isa::InstInfo& row = isa::info(request.op, target);
  const isa::Inst prototype = isa::instantiate(request, target);
  const Parts operands = call.out.generate(arguments.size(), [&](unsigned i) {
    const Parts dwords = argument_dwords(call, arguments[i]);
    const unsigned wanted = i < row.use_count ? isa::use_dwords(prototype, i, target) : 1;
    // A factor whose format is chosen may come in a type that has room for the widest.
    const bool may_be_wider =
        row.unit == isa::Unit::matrix && i < 2 && isa::matrix_shape(request.op).chooses_formats;
    call.require(may_be_wider ? dwords.size() >= wanted : dwords.size() == wanted);
    return tuple_of(call.out, dwords.first(wanted));
  });
  const unsigned count = isa::def_dwords(prototype, 0, target);
  const Value result = emit_request(call, request, ir::type_of_bits(32 * count), operands);
  if (count == 0) return;
  call.require(shape_of(call.source.getType()).dwords() == count);
  define_dwords(call, dwords_of(call.out, result));
}

isa::Op instruction_named_by(Call call, llvm::StringRef words) {
  const auto [known, is_new] = call.translator.named_instructions.try_emplace(call.source.getIntrinsicID());
  if (is_new) {
    std::string name = "v_" + words.str();
    std::ranges::replace(name, '.', '_');
    const std::optional<isa::Op> op = isa::op_named(name, call.out.target());
    if (!op) call.refuse();
    known->second = *op;
  }
  return known->second;
}

}  // namespace lanewise::frontend
