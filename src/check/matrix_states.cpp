// The dependences of CDNA's matrix cores, with each count as a function of the passes. llc 22 leaves the
// same, but for the chain erratum.

#include "check/matrix_states.h"

#include <algorithm>

namespace lanewise::check {
namespace {

using enum Fact;
using enum MatrixCore;
using isa::Op;

constexpr std::string_view kResult = "MFMA result", kSum = "MFMA sum", kSumOverwritten = "MFMA sum overwrite",
                           kSource = "MFMA source", kExec = "MFMA exec", kAgpr = "AGPR move",
                           kDot = "dot product", kChain = "MFMA chain erratum";

bool reads_as_sum(const Step& step, Registers registers) { return step.last_source.overlaps(registers); }

/// In any place but the sum's.
bool reads_as_factor(const Step& step, Registers registers) {
  const auto places =
      std::ranges::count_if(step.reads, [&](Registers read) { return read.overlaps(registers); });
  return places > (reads_as_sum(step, registers) ? 1 : 0);
}

bool writes_vector_source(const Step& first, const Step& second) {
  return std::ranges::any_of(
      first.writes, [&](Registers written) { return written.is_vector() && second.reads.overlaps(written); });
}

/// A sum is forwarded only to an MFMA of the same opcode, whose formats give it as many passes.
bool are_alike(const Step& first, const Step& second) {
  return second.is(first.code.inst.op) && second.passes == first.passes;
}

/// CDNA1 keeps MFMA results in AGPRs, which only two moves and other MFMAs reach.
Distance on_cdna1(const Step& first, const Step& second) {
  Distance distance;
  const Registers result = first.result;
  const bool moves_in = second.is(Op::v_accvgpr_write_b32), moves_out = second.is(Op::v_accvgpr_read_b32);
  if (first.is_mfma()) {
    distance.raise(second.is_mfma() && reads_as_sum(second, result) && second.last_source != result, 2, kSum);
    distance.raise(second.is_mfma() && reads_as_sum(second, result) && !are_alike(first, second), 2, kChain);
    distance.raise(second.is_mfma() && reads_as_factor(second, result), 4, kResult);
    distance.raise(moves_out && second.reads.overlaps(result), first.passes + 2, kResult);
    distance.raise(moves_in && second.result.overlaps(result), first.passes - 1, kResult);
    distance.raise(moves_in && reads_as_sum(first, second.result), std::max(first.passes - 3, 0),
                   kSumOverwritten);
  } else if (first.is(Op::v_accvgpr_write_b32)) {
    distance.raise(second.is_mfma() && reads_as_sum(second, result), 1, kAgpr);
    distance.raise(second.is_mfma() ? reads_as_factor(second, result) : second.reads.overlaps(result), 3,
                   kAgpr);
  } else if (second.is_mfma() || moves_in) {
    distance.raise(writes_vector_source(first, second), 2, kSource);
    distance.raise(first.writes.overlaps(kExecPair), 4, kExec);
  } else if (first.is(Op::v_accvgpr_read_b32)) {
    distance.raise(second.facts.has_any({vector_memory, lds}) && second.reads.overlaps(result), 2, kAgpr);
  }
  return distance;
}

/// Until an MFMA's result is in the register file.
unsigned until_written(const Step& mfma, MatrixCore core) {
  if (mfma.unit == MatrixUnit::f32 || (mfma.unit == MatrixUnit::f64 && mfma.passes == 4))
    return mfma.passes + 2;
  return mfma.passes + 3 + (core == cdna4 && mfma.unit == MatrixUnit::xdl && mfma.passes > 2);
}

/// Until an MFMA like `first` may add to its very result.
unsigned until_forwarded(const Step& first, MatrixCore core) {
  if (first.unit == MatrixUnit::f64 && first.passes == 4) return 4;
  return core >= cdna3 && first.passes == 2 ? 2 : 0;
}

/// Until `second` may add to some or all of the result of `first`, if that is not forwarded.
unsigned until_summed(const Step& first, const Step& second, MatrixCore core) {
  if (first.unit == MatrixUnit::f32) return first.passes;
  if (first.unit == MatrixUnit::f64)
    return second.unit == MatrixUnit::xdl ? 0 : first.passes + (first.passes > 4);
  if (core == cdna2) return first.passes + (second.unit == MatrixUnit::f64);
  return first.passes + 1 + (core == cdna4 && (first.passes > 2 || second.unit == MatrixUnit::xdl));
}

Distance after_mfma(const Step& first, const Step& second, MatrixCore core) {
  Distance distance;
  const Registers result = first.result;
  const unsigned written = until_written(first, core);
  if (second.is_mfma()) {
    const bool is_same_tuple = second.last_source == result;
    const bool is_chain = is_same_tuple || (first.unit == MatrixUnit::f32 && second.unit == MatrixUnit::xdl);
    distance.raise(is_same_tuple, until_forwarded(first, core), kSum);
    distance.raise(reads_as_sum(second, result) && !(is_same_tuple && are_alike(first, second)),
                   until_summed(first, second, core), is_chain ? kChain : kSum);
    distance.raise(reads_as_factor(second, result), written, kResult);
    return distance;
  }
  distance.raise(second.reads.overlaps(result), written, kResult);
  if (first.unit == MatrixUnit::f64) {
    const bool is_small = first.passes == 4;
    distance.raise(second.writes.overlaps(result), is_small ? 6 : 11, kResult);
    if (!second.has(vector_alu) && second.reads.overlaps(result)) return {is_small ? 9U : 18U, kResult};
    distance.raise(second.is(Op::v_fma_f64) || second.is(Op::v_fmac_f64), 2, "f64 unit");
    return distance;
  }
  distance.raise(second.writes.overlaps(result), written, kResult);
  distance.raise(first.unit == MatrixUnit::xdl && second.writes.overlaps(first.last_source), first.passes - 1,
                 kSumOverwritten);
  return distance;
}

/// Only a dot product of the same opcode may add to the result, or replace it, at once.
Distance after_dot_product(const Step& first, const Step& second) {
  Distance distance;
  distance.raise(second.is(first.code.inst.op)
                     ? reads_as_factor(second, first.result)
                     : second.reads.overlaps(first.result) || second.writes.overlaps(first.result),
                 3, kDot);
  return distance;
}

}  // namespace

Distance matrix_distance(const Step& first, const Step& second, MatrixCore core) {
  if (!first.has(vector_alu) || !second.facts.has_any({vector_alu, vector_memory, lds})) return {};
  if (core == cdna1) return on_cdna1(first, second);
  if (first.is_mfma()) return after_mfma(first, second, core);
  if (first.has(dot)) return second.is_mfma() ? Distance() : after_dot_product(first, second);
  Distance distance;
  if (second.is_mfma()) {
    distance.raise(writes_vector_source(first, second), 2, kSource);
    distance.raise(first.writes.overlaps(kExecPair), 4, kExec);
  }
  return distance;
}

}  // namespace lanewise::check
