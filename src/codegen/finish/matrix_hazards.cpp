#include "codegen/finish/matrix_hazards.h"

#include <algorithm>

#include "codegen/finish/kinds.h"
#include "isa/matrix.h"

namespace lanewise::codegen {
namespace {

using isa::Op;
using isa::Unit;
using mir::Inst;
using mir::RegisterRange;

constexpr unsigned kValuToMatrix = 2;
constexpr unsigned kDotToOther = 3;
constexpr unsigned kDoubleMatrixToFma = 2;
// On CDNA 1, where only v_accvgpr_write and v_accvgpr_read share the AGPRs with MFMAs.
constexpr unsigned kAgprToSum = 1;
constexpr unsigned kAgprToOtherRead = 3;
constexpr unsigned kAgprReadToMemory = 2;

/// The wait states from an MFMA to each use of its result.
struct Delays {
  unsigned same_sum;     ///< The next MFMA's sum is exactly these registers.
  unsigned part_of_sum;  ///< It overlaps them otherwise.
  unsigned factor;
  unsigned valu_read;
  unsigned memory_read;
  unsigned overwrite;
};

MatrixCore core_of(Target target) { return target.processor->matrix_core; }

/// A generic target's code also runs on its slowest member.
Target slowest_member(Target target) {
  if (target.processor->generic_version != 0) target.processor = &processor_named("gfx950");
  return target;
}

/// Only a product of the same kind and length can take a sum as it leaves the last one.
bool are_alike(const Inst& first, const Inst& second, Target target) {
  return first.op == second.op && isa::matrix_passes(first.op, first.modifiers, target) ==
                                      isa::matrix_passes(second.op, second.modifiers, target);
}

enum class MatrixPipe : uint8_t { xdl, f32, f64 };

MatrixPipe matrix_pipe(const Inst& mfma, Target target) {
  if (isa::is_xdl(mfma.op, target)) return MatrixPipe::xdl;
  return isa::matrix_shape(mfma.op).sum == isa::MatrixElement::f64 ? MatrixPipe::f64 : MatrixPipe::f32;
}

/// `next` is the pipe of the MFMA that takes the result as its sum.
Delays delays_of(const Inst& mfma, MatrixPipe next, Target own) {
  const Target target = slowest_member(own);
  const MatrixCore core = core_of(target);
  const unsigned passes = isa::matrix_passes(mfma.op, mfma.modifiers, target);
  const MatrixPipe pipe = matrix_pipe(mfma, target);
  if (core == MatrixCore::cdna1) return {0, 2, 4, passes + 2, passes + 2, passes - 1};
  if (pipe == MatrixPipe::f64) {
    const bool is_small = mfma.def().dwords == 2;
    const unsigned ready = is_small ? 6 : core == MatrixCore::cdna4 ? 19 : 11;
    const unsigned part = next == MatrixPipe::xdl ? 0 : ready - 2;
    return {is_small ? part : 0, part, ready, ready, is_small ? 9U : 18U, ready};
  }
  if (core == MatrixCore::cdna2) {
    return {0, passes + (next == MatrixPipe::f64), passes + 3, passes + 3, passes + 3, passes + 3};
  }
  const unsigned same = passes == 2 ? 2 : 0;
  if (pipe == MatrixPipe::f32) return {same, passes, passes + 2, passes + 2, passes + 2, passes + 2};
  const bool is_cdna4 = core == MatrixCore::cdna4;
  const unsigned ready = passes + 3 + (is_cdna4 && passes != 2);
  const unsigned part = passes + 1 + (is_cdna4 && (passes != 2 || next == MatrixPipe::xdl));
  return {same, part, ready, ready, ready, ready};
}

}  // namespace

unsigned after_matrix_write(const Inst& mfma, const Inst& later, Target target) {
  const RegisterRange result = mir::registers_of(mfma.def());
  const Unit unit = later.info().unit;
  if (unit == Unit::matrix) {
    if (!reads(later, target, result)) return 0;
    const Delays delays = delays_of(mfma, matrix_pipe(later, target), target);
    if (reads_as_factor(later, result)) return delays.factor;
    if (mir::registers_of(later.use(sum_index(later))) != result) return delays.part_of_sum;
    return std::max(delays.same_sum, are_alike(mfma, later, target) ? 0 : delays.part_of_sum);
  }
  unsigned states = 0;
  if ((later.is(Op::v_fma_f64) || later.is(Op::v_fmac_f64)) && matrix_pipe(mfma, target) == MatrixPipe::f64) {
    states = kDoubleMatrixToFma;
  }
  if (!touches(later, target, result)) return states;
  const Delays delays = delays_of(mfma, MatrixPipe::xdl, target);
  if (reads(later, target, result)) states = mir::is_vector_alu(unit) ? delays.valu_read : delays.memory_read;
  return writes(later, target, result) ? std::max(states, delays.overwrite) : states;
}

unsigned matrix_write_lifetime(const Inst& mfma, Target target) {
  const Delays delays = delays_of(mfma, MatrixPipe::xdl, target);
  return std::max(delays.valu_read, delays.memory_read);
}

unsigned matrix_sum_lifetime(const Inst& mfma, Target target) {
  const unsigned passes = isa::matrix_passes(mfma.op, mfma.modifiers, target);
  if (core_of(target) == MatrixCore::cdna1) return std::max(passes, 3U) - 3;
  return matrix_pipe(mfma, target) == MatrixPipe::xdl ? passes - 1 : 0;
}

unsigned after_valu_write(const Inst& writer, RegisterRange written, const Inst& later, Target target) {
  const MatrixCore core = core_of(target);
  if (core == MatrixCore::none) return 0;
  const Unit unit = later.info().unit;
  if (core == MatrixCore::cdna1) {
    if (!reads(later, target, written)) return 0;
    if (writer.is(Op::v_accvgpr_write_b32)) {
      return unit == Unit::matrix && !reads_as_factor(later, written) ? kAgprToSum : kAgprToOtherRead;
    }
    if (writer.is(Op::v_accvgpr_read_b32) && mir::is_vector_memory(unit)) return kAgprReadToMemory;
  } else if (isa::is_dot_product(writer.op)) {
    const bool clashes =
        later.op == writer.op ? reads_as_factor(later, written) : touches(later, target, written);
    return clashes ? kDotToOther : 0;
  }
  return feeds_matrix_core(later, target) && reads(later, target, written) ? kValuToMatrix : 0;
}

unsigned valu_write_lifetime(const Inst& writer, Target target) {
  const MatrixCore core = core_of(target);
  if (core == MatrixCore::none) return 0;
  if (core == MatrixCore::cdna1) return writer.is(Op::v_accvgpr_write_b32) ? kAgprToOtherRead : kValuToMatrix;
  return isa::is_dot_product(writer.op) ? kDotToOther : kValuToMatrix;
}

bool feeds_matrix_core(const Inst& inst, Target target) {
  return inst.info().unit == Unit::matrix ||
         (core_of(target) == MatrixCore::cdna1 && inst.is(Op::v_accvgpr_write_b32));
}

bool unguards_vector_writes(const Inst& inst, Target target) {
  if (core_of(target) == MatrixCore::cdna1) {
    return inst.is(Op::v_accvgpr_write_b32) || inst.is(Op::v_accvgpr_read_b32);
  }
  return core_of(target) == MatrixCore::cdna2 && inst.info().unit == Unit::matrix &&
         matrix_pipe(inst, target) == MatrixPipe::f64;
}

}  // namespace lanewise::codegen
