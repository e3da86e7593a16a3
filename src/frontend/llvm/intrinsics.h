#pragma once

// The tables that say how each intrinsic is translated, and the handlers that several of them use.
//
//   intrinsics.cpp         the intrinsics that every LLVM target has, but for those of the next three files
//   vectors.cpp            those that rearrange, mask and count the lanes of vectors
//   fixed_point.cpp        fixed-point and carry-less arithmetic
//   float_environment.cpp  constrained floats and rounding modes
//   amdgcn.cpp             llvm.amdgcn.* that become operations of `ir`
//   instructions.cpp       llvm.amdgcn.* that are one machine instruction, which `ir` carries as a `Request`
//   cross_lane.cpp         llvm.amdgcn.* that move values between lanes
//   wave_state.cpp         named registers, barriers, global wave sync, and the end of a wave
//
// Images, buffers, matrix products and narrow conversions have no rows: their names are parsed.

#include <llvm/IR/Intrinsics.h>

#include "frontend/llvm/translator.h"

namespace lanewise::frontend {

struct IntrinsicCall;

/// How one intrinsic is translated. The handler says what the other members mean.
struct IntrinsicRow {
  using Handler = void (*)(const IntrinsicCall&);

  constexpr IntrinsicRow(llvm::Intrinsic::ID id, Handler handler, Op op = Op::none, uint32_t detail = 0)
      : id(id), handler(handler), op(op), detail(detail) {}
  /// `op` is one of the `machine` operations.
  constexpr IntrinsicRow(llvm::Intrinsic::ID id, Handler handler, Op op, isa::Op instruction)
      : id(id), handler(handler), op(op), instruction(instruction) {}

  llvm::Intrinsic::ID id;
  Handler handler;
  Op op;
  isa::Op instruction = isa::Op::count;
  uint32_t detail = 0;
};

/// One call, with what its row says.
struct IntrinsicCall {
  using Operands = Translator::Operands;

  Translator& translator;
  Emitter& out;
  const llvm::CallInst& source;
  Op op;
  isa::Op instruction = isa::Op::count;
  uint32_t detail = 0;

  const llvm::Value* argument(unsigned index) const { return source.getArgOperand(index); }
  Scalar scalar(unsigned index) const { return translator.scalar(argument(index)); }
  Value value(unsigned index) const { return scalar(index).value(); }
  /// Of an argument that the verifier requires to be constant.
  uint64_t immediate(unsigned index) const {
    return llvm::cast<llvm::ConstantInt>(argument(index))->getZExtValue();
  }
  Element result() const { return shape_of(source.getType()).element; }
  ir::InstFlags flags() const { return translator.float_flags(source); }
  Sign sign() const { return Sign{detail != 0}; }

  void define(Value value) const { translator.define_spread(source, out.keep(value)); }
  void define_lanes(unsigned count, llvm::function_ref<Scalar(Operands)> compute) const {
    translator.define_lanes(source, count, compute);
  }
  /// For a result that is a struct of two members with the lanes of the first argument.
  void define_pair(Parts first_spread, Parts second_spread) const;
  [[noreturn]] void refuse() const;
  /// Refuses the call, naming the processor, unless that has what it needs.
  void require(bool has_it) const;
};

/// The `detail` of a row whose handler reads `sign()`.
constexpr uint32_t kSigned = 1;

template <size_t Count>
consteval std::array<IntrinsicRow, Count> sorted_by_id(std::array<IntrinsicRow, Count> rows) {
  std::ranges::sort(rows, {}, &IntrinsicRow::id);
  if (std::ranges::adjacent_find(rows, {}, &IntrinsicRow::id) != rows.end())
    fail("an intrinsic has two rows");
  return rows;
}

// The sorted rows of each file.
std::span<const IntrinsicRow> amdgcn_intrinsics();
std::span<const IntrinsicRow> instruction_intrinsics();
std::span<const IntrinsicRow> cross_lane_intrinsics();
std::span<const IntrinsicRow> wave_state_intrinsics();
std::span<const IntrinsicRow> vector_intrinsics();
std::span<const IntrinsicRow> float_environment_intrinsics();
std::span<const IntrinsicRow> fixed_point_intrinsics();

/// Any result is undefined.
void ignore(const IntrinsicCall& call);
/// `op` on the arguments.
void direct(const IntrinsicCall& call, ir::Payload payload);
void direct(const IntrinsicCall& call);
/// `op` on each lane of the float arguments.
void float_lanes(const IntrinsicCall& call);
void classify(const IntrinsicCall& call);

// lds_loads.cpp
void load_from_pointer_to_lds(const IntrinsicCall& call);
void load_transposed(const IntrinsicCall& call);

}  // namespace lanewise::frontend
