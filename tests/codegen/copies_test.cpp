#include "codegen/lower/copies.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <unordered_map>

#include "codegen/lower/join_moves.h"
#include "mir/builder.h"

namespace lanewise::codegen {
namespace {

using mir::Operand;
using Registers = std::map<isa::Reg, uint64_t>;

constexpr unsigned kRegistersOfEachBank = 6;

uint64_t read(const Registers& registers, const Operand& piece) {
  return piece.is_constant() ? piece.bits() : registers.at(piece.reg);
}

/// Each def gets its use, and all are read first: true of moves, swaps and the parallel copy itself.
void assign(Registers& registers, std::span<const Operand> defs, std::span<const Operand> uses) {
  const Registers before = registers;
  for (size_t i = 0; i < defs.size(); ++i) {
    for (unsigned k = 0; k < defs[i].dwords; ++k)
      registers[defs[i].reg + k] = read(before, mir::piece_of(uses[i], k));
  }
}

TEST(ParallelCopy, RandomCopiesGiveEachDefItsUse) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test repeats itself.
  std::vector<isa::Reg> all;
  for (unsigned i = 0; i < kRegistersOfEachBank; ++i) all.insert(all.end(), {isa::sgpr(i), isa::vgpr(i)});
  std::unordered_map<isa::Op, unsigned> seen;

  for (unsigned round = 0; round < 2000; ++round) {
    std::ranges::shuffle(all, random);
    std::vector<Operand> defs;
    std::vector<Operand> uses;
    for (const isa::Reg to : std::span(all).first(1 + random() % all.size())) {
      const unsigned index = random() % kRegistersOfEachBank;
      const isa::Reg from = to.is_vgpr() && random() % 4 != 0 ? isa::vgpr(index) : isa::sgpr(index);
      defs.push_back(Operand::physical(to));
      uses.push_back(random() % 6 == 0 ? Operand::constant(random() % 2) : Operand::physical(from));
    }
    Registers expected;
    for (const isa::Reg reg : all) expected[reg] = 1000 + reg.code;
    Registers actual = expected;
    assign(expected, defs, uses);

    mir::Function fn;
    fn.target = {&processor_named("gfx1100"), 32};
    std::vector<mir::Inst*>& code = fn.blocks.emplace_back().insts;
    lower_parallel_copy(fn, defs, uses, code);
    join_moves(fn);
    for (const mir::Inst* inst : code) {
      ASSERT_FALSE(inst->has(isa::Trait::writes_scc));
      assign(actual, inst->defs(), inst->uses());
      ++seen[inst->op];
    }
    actual.erase(isa::kM0);
    ASSERT_EQ(actual, expected) << "round " << round;
  }
  EXPECT_GT(seen[isa::Op::v_swap_b32], 0);
  EXPECT_GT(seen[isa::Op::s_mov_b64], 0);
}

}  // namespace
}  // namespace lanewise::codegen
