#include "check/instruction.h"

#include <gtest/gtest.h>

#include "isa/matrix.h"

namespace lanewise::check {
namespace {

// The checker works out an MFMA's passes from its name, apart from the account that the compiler schedules
// by.
TEST(Instruction, AgreesWithTheInstructionTableOnEveryMfma) {
  const Classifier classifier;
  unsigned compared = 0;
  for (const char* name : {"gfx908", "gfx90a", "gfx942", "gfx950"}) {
    const Target target{&processor_named(name), 64};
    for (size_t index = 0; index < isa::kTable.size(); ++index) {
      const auto op = static_cast<isa::Op>(index);
      if (isa::info(op).unit != isa::Unit::matrix || !isa::is_available(op, target)) continue;
      for (const isa::Modifiers modifiers : {isa::Modifiers{}, {.cbsz = 4}, {.cbsz = 2, .blgp = 4}}) {
        SCOPED_TRACE(std::string(name) + " " + std::string(isa::info(op).name));
        const Instruction instruction = classifier.make(0, {{{.op = op, .modifiers = modifiers}}, 2}, target);
        EXPECT_EQ(instruction.passes, isa::matrix_passes(op, modifiers, target));
        EXPECT_EQ(instruction.unit == MatrixUnit::xdl, isa::is_xdl(op, target));
        ++compared;
      }
    }
  }
  EXPECT_GT(compared, 400);
}

}  // namespace
}  // namespace lanewise::check
