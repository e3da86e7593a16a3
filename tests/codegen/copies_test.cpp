#include "codegen/lower/copies.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <unordered_map>

#include "codegen/lower/join_moves.h"
#include "mir/builder.h"
#include "mir/subdword.h"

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

/// Fills `bytes` with random aligned parts, each as its first byte and its width.
std::vector<std::pair<unsigned, unsigned>> random_parts(std::mt19937& random, unsigned bytes) {
  std::vector<std::pair<unsigned, unsigned>> parts;
  for (unsigned first = 0; first < bytes; first += parts.back().second) {
    const unsigned width = 1U << random() % 3;
    parts.emplace_back(first, first % width == 0 ? width : 1);
  }
  return parts;
}

/// Runs the moves that copies of parts become, on a file of bytes.
void run_on_bytes(const mir::Function& fn, const mir::Inst& inst, std::vector<unsigned>& file) {
  const std::vector<unsigned> before = file;
  const auto start = [](const Operand& operand) { return 4 * (operand.reg.code - isa::Reg::kFirstVgpr); };
  if (inst.op == isa::Op::v_perm_b32) {
    for (unsigned byte = 0; byte < 4; ++byte) {
      const unsigned choice = inst.use(2).bits() >> 8 * byte & 0xff;
      file[start(inst.def()) + byte] = before[start(inst.use(choice < 4 ? 1 : 0)) + choice % 4];
    }
    return;
  }
  const mir::Part written = mir::bytes_written(fn, inst);
  for (unsigned index = 0; index < inst.def_count; ++index) {
    std::copy_n(before.begin() + start(inst.use(index)) + mir::bytes_read(fn, inst, index).byte,
                written.bytes, file.begin() + start(inst.def(index)) + written.byte);
  }
}

TEST(ParallelCopy, RandomCopiesOfPartsKeepAllOtherBytes) {
  constexpr unsigned kBytes = 4 * 4;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test repeats itself.
  unsigned through_spare = 0;
  for (unsigned round = 0; round < 6000; ++round) {
    mir::Function fn;
    fn.target = {&processor_named(std::array{"gfx900", "gfx1100", "gfx1200"}[round % 3]), 64};
    fn.storage.spare_vgprs = isa::vgpr(kBytes / 4);
    fn.has_narrow_values = true;
    const auto operand_at = [&](unsigned first, unsigned width) {
      Operand operand(fn.values.add({.bytes = static_cast<uint8_t>(width)}));
      operand.reg = isa::vgpr(first / 4);
      operand.byte = first % 4;
      return operand;
    };
    std::vector<unsigned> actual(kBytes + 4);
    std::iota(actual.begin(), actual.end(), 0);
    std::vector<unsigned> expected = actual;
    auto sources = random_parts(random, kBytes);
    const auto kept = sources[random() % sources.size()];
    std::vector<Operand> defs;
    std::vector<Operand> uses;
    std::vector<bool> is_written(kBytes);
    for (const auto& [first, width] : random_parts(random, kBytes)) {
      std::ranges::shuffle(sources, random);
      const auto source = std::ranges::find(sources, width, &std::pair<unsigned, unsigned>::second);
      if (source == sources.end() || (first < kept.first + kept.second && kept.first < first + width))
        continue;
      defs.push_back(operand_at(first, width));
      uses.push_back(operand_at(source->first, width));
      std::iota(expected.begin() + first, expected.begin() + first + width, source->first);
      std::fill_n(is_written.begin() + first, width, true);
    }
    std::vector<mir::Inst*> code;
    lower_parallel_copy(fn, defs, uses, code);
    for (const mir::Inst* inst : code) run_on_bytes(fn, *inst, actual);
    through_spare += actual[kBytes] != kBytes ? 1 : 0;
    // What is left of a value that is partly overwritten may change.
    for (const auto& [first, width] : sources) {
      const auto begin = is_written.begin() + first;
      const bool stays = std::count(begin, begin + width, true) == 0;
      for (unsigned byte = first; byte < first + width; ++byte)
        ASSERT_TRUE(actual[byte] == expected[byte] || !(stays || is_written[byte])) << "round " << round;
    }
  }
  EXPECT_GT(through_spare, 100U);
}

}  // namespace
}  // namespace lanewise::codegen
