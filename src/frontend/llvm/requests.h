#pragma once

// What the intrinsics that stand for one instruction share.

#include "frontend/llvm/intrinsics.h"
#include "isa/request.h"

namespace lanewise::frontend {

/// Refuses the call unless the processor has the instruction.
void require_instruction(const IntrinsicCall& call, isa::Op op);

/// Emits the call's `op` with this payload. Refuses the call unless the processor has the instruction.
Value emit_request(const IntrinsicCall& call, isa::Request request, Type type, Parts operands);

/// Defines the call's result from its bits.
void define_dwords(const IntrinsicCall& call, Parts dwords);

/// Runs the instruction on these arguments, each of which must be as wide as the operand that it becomes.
void define_by_instruction(const IntrinsicCall& call, isa::Request request,
                           std::span<const unsigned> arguments);

/// For an intrinsic whose words, with a v_ before them, are a mnemonic of some processor.
isa::Op instruction_named_by(const IntrinsicCall& call, llvm::StringRef words);

/// Each takes the words of an intrinsic's name after llvm.amdgcn, without the types.
void translate_matrix_product(const IntrinsicCall& call, llvm::StringRef words);
void translate_narrow_conversion(const IntrinsicCall& call, llvm::StringRef words);

}  // namespace lanewise::frontend
