// The wait states around CDNA's matrix cores, as functions of an MFMA's passes. In an MFMA's
// D = A * B + C, A and B are the factors and C is the accumulator, which findings call the sum.
//
// Each function names the one of LLVM's GCNHazardRecognizer that has the same counts. Those for gfx950 are
// what llc 22 emits. The chain erratum, which llc 22 lacks, is in docs/errata.md.

#include "check/mfma_hazards.h"

#include <algorithm>

namespace lanewise::check {
namespace {

using enum Property;
using enum MatrixCore;
using isa::Op;

constexpr std::string_view kResult = "MFMA result", kSum = "MFMA sum", kSumOverwritten = "MFMA sum overwrite",
                           kSource = "MFMA source", kExec = "MFMA exec", kAgpr = "AGPR move",
                           kDot = "dot product", kChain = "MFMA chain erratum";

/// From a VALU write to an MFMA that reads it, on every core: checkMAIHazards908 and checkMAIHazards90A.
constexpr unsigned kValuToMfma = 2, kExecToMfma = 4;

/// On CDNA1: checkMAIHazards908 and checkMAILdStHazards.
constexpr struct {
  unsigned result_to_accumulator = 2;  ///< Unless it is the same tuple, of an MFMA with the same opcode.
  unsigned result_to_factor = 4;
  unsigned agpr_write_to_accumulator = 1;
  unsigned agpr_write_to_other_read = 3;
  unsigned agpr_read_to_memory = 2;
} kCdna1;

/// After an f64 MFMA: checkMAIVALUHazards.
struct F64WaitStates {
  unsigned result_to_overwrite;
  unsigned result_to_memory;
};
constexpr F64WaitStates kF64Of4x4{.result_to_overwrite = 6, .result_to_memory = 9};
constexpr F64WaitStates kF64Of16x16{.result_to_overwrite = 11, .result_to_memory = 18};
constexpr unsigned kF64MfmaToFma = 2;

/// From a dot product to another use of its result: checkMAIVALUHazards.
constexpr unsigned kDotToUse = 3;

bool reads_as_accumulator(const Instruction& instruction, Registers registers) {
  return instruction.last_source.overlaps(registers);
}

/// Through any operand but the accumulator.
bool reads_as_factor(const Instruction& instruction, Registers registers) {
  const auto operands =
      std::ranges::count_if(instruction.reads, [&](Registers read) { return read.overlaps(registers); });
  return operands > (reads_as_accumulator(instruction, registers) ? 1 : 0);
}

bool writes_vector_source(const Instruction& first, const Instruction& second) {
  return std::ranges::any_of(
      first.writes, [&](Registers written) { return written.is_vector() && second.reads.overlaps(written); });
}

/// A result is forwarded as an accumulator only between MFMAs of one opcode and one count of passes. The
/// passes of f8f6f4 depend on its formats.
bool can_forward(const Instruction& first, const Instruction& second) {
  return second.is(first.code.inst.op) && second.passes == first.passes;
}

/// CDNA1 keeps MFMA results in AGPRs, which only v_accvgpr_read, v_accvgpr_write and other MFMAs reach:
/// checkMAIHazards908.
WaitStates on_cdna1(const Instruction& first, const Instruction& second) {
  WaitStates required;
  const Registers result = first.result;
  const bool moves_in = second.is(Op::v_accvgpr_write_b32), moves_out = second.is(Op::v_accvgpr_read_b32);
  if (first.is_mfma()) {
    required.raise(second.is_mfma() && reads_as_accumulator(second, result) && second.last_source != result,
                   kCdna1.result_to_accumulator, kSum);
    required.raise(second.is_mfma() && reads_as_accumulator(second, result) && !can_forward(first, second),
                   kCdna1.result_to_accumulator, kChain);
    required.raise(second.is_mfma() && reads_as_factor(second, result), kCdna1.result_to_factor, kResult);
    required.raise(moves_out && second.reads.overlaps(result), first.passes + 2, kResult);
    required.raise(moves_in && second.result.overlaps(result), first.passes - 1, kResult);
    required.raise(moves_in && reads_as_accumulator(first, second.result), std::max(first.passes - 3, 0),
                   kSumOverwritten);
  } else if (first.is(Op::v_accvgpr_write_b32)) {
    required.raise(second.is_mfma() && reads_as_accumulator(second, result), kCdna1.agpr_write_to_accumulator,
                   kAgpr);
    required.raise(second.is_mfma() ? reads_as_factor(second, result) : second.reads.overlaps(result),
                   kCdna1.agpr_write_to_other_read, kAgpr);
  } else if (second.is_mfma() || moves_in) {
    required.raise(writes_vector_source(first, second), kValuToMfma, kSource);
    required.raise(first.writes.overlaps(kExecPair), kExecToMfma, kExec);
  } else if (first.is(Op::v_accvgpr_read_b32)) {
    required.raise(second.properties.has_any({vector_memory, lds}) && second.reads.overlaps(result),
                   kCdna1.agpr_read_to_memory, kAgpr);
  }
  return required;
}

/// Until an MFMA's result is in the register file, where any instruction may read or overwrite it:
/// checkMAIHazards90A and checkMAIVALUHazards.
unsigned until_written(const Instruction& mfma, MatrixCore core) {
  if (mfma.unit == MatrixUnit::f32 || (mfma.unit == MatrixUnit::f64 && mfma.passes == 4))
    return mfma.passes + 2;
  return mfma.passes + 3 + (core == cdna4 && mfma.unit == MatrixUnit::xdl && mfma.passes > 2);
}

/// Until an MFMA may take exactly the result of `first` as its accumulator: checkMAIHazards90A.
unsigned until_forwarded(const Instruction& first, MatrixCore core) {
  if (first.unit == MatrixUnit::f64 && first.passes == 4) return 4;
  return matrix_core_rules(core).has_f32_unit && first.passes == 2 ? 2 : 0;
}

/// Until the accumulator of `second` may overlap the result of `first`, if that is not forwarded:
/// checkMAIHazards90A.
unsigned until_accumulable(const Instruction& first, const Instruction& second, MatrixCore core) {
  if (first.unit == MatrixUnit::f32) return first.passes;
  if (first.unit == MatrixUnit::f64)
    return second.unit == MatrixUnit::xdl ? 0 : first.passes + (first.passes > 4);
  if (core == cdna2) return first.passes + (second.unit == MatrixUnit::f64);
  return first.passes + 1 + (core == cdna4 && (first.passes > 2 || second.unit == MatrixUnit::xdl));
}

WaitStates after_mfma(const Instruction& first, const Instruction& second, MatrixCore core) {
  WaitStates required;
  const Registers result = first.result;
  const unsigned written = until_written(first, core);
  if (second.is_mfma()) {
    const bool is_same_tuple = second.last_source == result;
    const bool is_chain = is_same_tuple || (first.unit == MatrixUnit::f32 && second.unit == MatrixUnit::xdl);
    required.raise(is_same_tuple, until_forwarded(first, core), kSum);
    required.raise(reads_as_accumulator(second, result) && !(is_same_tuple && can_forward(first, second)),
                   until_accumulable(first, second, core), is_chain ? kChain : kSum);
    required.raise(reads_as_factor(second, result), written, kResult);
    return required;
  }
  required.raise(second.reads.overlaps(result), written, kResult);
  if (first.unit == MatrixUnit::f64) {
    const F64WaitStates& f64 = first.passes == 4 ? kF64Of4x4 : kF64Of16x16;
    required.raise(second.writes.overlaps(result), f64.result_to_overwrite, kResult);
    if (!second.has(vector_alu) && second.reads.overlaps(result)) return {f64.result_to_memory, kResult};
    required.raise(second.is(Op::v_fma_f64) || second.is(Op::v_fmac_f64), kF64MfmaToFma, "f64 unit");
    return required;
  }
  required.raise(second.writes.overlaps(result), written, kResult);
  // The XDL unit reads its accumulator until its last pass.
  required.raise(first.unit == MatrixUnit::xdl && second.writes.overlaps(first.last_source), first.passes - 1,
                 kSumOverwritten);
  return required;
}

/// Only a dot product of the same opcode may accumulate on the result, or overwrite it, with no wait state.
WaitStates after_dot_product(const Instruction& first, const Instruction& second) {
  WaitStates required;
  required.raise(second.is(first.code.inst.op)
                     ? reads_as_factor(second, first.result)
                     : second.reads.overlaps(first.result) || second.writes.overlaps(first.result),
                 kDotToUse, kDot);
  return required;
}

}  // namespace

WaitStates mfma_wait_states(const Instruction& first, const Instruction& second, MatrixCore core) {
  if (!first.has(vector_alu) || !second.properties.has_any({vector_alu, vector_memory, lds})) return {};
  switch (core) {
    case none: return {};
    case cdna1: return on_cdna1(first, second);
    case cdna2:
    case cdna3:
    case cdna4: break;
  }
  if (first.is_mfma()) return after_mfma(first, second, core);
  if (first.has(dot)) return second.is_mfma() ? WaitStates() : after_dot_product(first, second);
  WaitStates required;
  if (second.is_mfma()) {
    required.raise(writes_vector_source(first, second), kValuToMfma, kSource);
    required.raise(first.writes.overlaps(kExecPair), kExecToMfma, kExec);
  }
  return required;
}

}  // namespace lanewise::check
