#pragma once

#include "ir/function.h"
#include "isa/table.h"

namespace lanewise::codegen {

constexpr isa::Op kNoForm = isa::Op::count;

/// The instructions that do an `ir` operation directly, by the width of its first operand.
struct Forms {
  ir::Op op = ir::Op::none;
  isa::Op v16 = kNoForm;
  isa::Op v32 = kNoForm;
  isa::Op v64 = kNoForm;
  isa::Op s32 = kNoForm;
  isa::Op s64 = kNoForm;
  bool reversed = false;  ///< The vector forms take their two operands the other way round.
  bool clamp = false;
  isa::Op v64_forward = kNoForm;  ///< For a processor that lacks the reversed form.

  isa::Op vector(ir::Type type) const {
    return type == ir::Type::b64 ? v64 : type == ir::Type::b32 ? v32 : v16;
  }
  isa::Op scalar(ir::Type type) const { return type == ir::Type::b64 ? s64 : s32; }
};

const Forms& forms_of(ir::Op op);

/// The scalar instruction for a float operation or conversion, on a processor with `Feature::scalar_float`.
isa::Op scalar_float_form(const ir::Function& fn, const ir::Inst& inst);

/// For an icmp or an fcmp, if the processor has one.
isa::Op scalar_comparison(const ir::Function& fn, const ir::Inst& comparison, Target target);
isa::Op vector_comparison(ir::IntPredicate predicate, ir::Type type);
isa::Op vector_comparison(ir::FloatPredicate predicate, ir::Type type);

}  // namespace lanewise::codegen
