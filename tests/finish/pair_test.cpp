#include "codegen/finish/pair.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "listing.h"
#include "mir/machine.h"
#include "mir/verify.h"
#include "support/format.h"

namespace lanewise::codegen {
namespace {

Lines paired(std::string_view code, std::string_view wave = "gfx1100 wave32") {
  mir::Function fn = allocated(code, wave);
  pair_dual_issue(fn);
  mir::verify(fn);
  Lines lines = listing(fn);
  lines.pop_back();
  return lines;
}

TEST(Pair, CommutesAndOrdersTheHalves) {
  EXPECT_EQ(paired("v0 = v_and_b32 v4, v5\nv1 = v_sub_f32 v8, v9"),
            Lines{"v_dual_subrev_f32 v1, v9, v8 :: v_dual_and_b32 v0, v4, v5"});
  EXPECT_EQ(paired("v0 = v_mul_f32 v4, s0\nv1 = v_mov_b32 0"),
            Lines{"v_dual_mul_f32 v0, s0, v4 :: v_dual_mov_b32 v1, 0"});
}

TEST(Pair, MovesEitherHalf) {
  EXPECT_EQ(paired("v0 = v_mov_b32 0\nv2 = v_not_b32 v0\nv1 = v_mov_b32 1"),
            (Lines{"v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 1", "v_not_b32_e32 v2, v0"}));
  EXPECT_EQ(paired("v0 = v_mov_b32 0\nv2 = v_not_b32 v3\nv1 = v_mov_b32 v2"),
            (Lines{"v_not_b32_e32 v2, v3", "v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, v2"}));
}

TEST(Pair, InterleavesChains) {
  EXPECT_EQ(paired(repeat("v0 = v_not_b32 v0", 2) + repeat("v2 = v_not_b32 v2", 2)),
            (Lines{"v_not_b32_e32 v0, v0", "v_not_b32_e32 v2, v2", "v_not_b32_e32 v0, v0",
                   "v_not_b32_e32 v2, v2"}));
}

TEST(Pair, LeavesWhatCannotPair) {
  EXPECT_EQ(paired("v0 = v_mov_b32 0\nv1 = v_mov_b32 1", "gfx1100 wave64").size(), 2);
  EXPECT_EQ(paired("v0 = v_mov_b32 0\nv1 = v_mov_b32 v0").size(), 2);
  for (const char* between : {"exec_lo = s_mov_b32 1", "v_cmpx_eq_u32 0, v9", "s_denorm_mode", "s_barrier"}) {
    EXPECT_EQ(paired(format_text("v0 = v_add_f32 0, v4\n{}\nv1 = v_add_f32 0, v5", between)).size(), 3)
        << between;
  }
}

TEST(Pair, ReadsEachPortInBothParitiesOnGfx11) {
  constexpr const char* code = "v0 = v_add_f32 v4, v8\nv1 = v_add_f32 v6, v10";
  for (const char* header : {"gfx1100 wave32", "gfx1151 wave32", "gfx11-generic wave32"}) {
    EXPECT_EQ(paired(code, header).size(), 2) << header;
    EXPECT_EQ(paired("v0 = v_mov_b32 v4\nv1 = v_mov_b32 v6", header).size(), 2) << header;
  }
  EXPECT_EQ(paired(code, "gfx1201 wave32").size(), 1);
  EXPECT_EQ(paired("v0 = v_add_f32 v4, v9\nv1 = v_add_f32 v6, v11"),
            Lines{"v_dual_add_f32 v0, v4, v9 :: v_dual_add_f32 v1, v11, v6"});
}

TEST(Pair, ReadsNoDppResultOnGfx11) {
  constexpr const char* code = "v4 = v_mov_b32 v9 [form=dpp8]\nv0 = v_mov_b32 v4\nv1 = v_mov_b32 0";
  EXPECT_EQ(paired(code, "gfx1150 wave32").size(), 3);
  EXPECT_EQ(paired(code, "gfx1201 wave32").size(), 2);
}

TEST(Pair, OverwritesNoSourceOfYOnGfx12) {
  constexpr const char* code = "v0 = v_and_b32 v1, v4\nv1 = v_mov_b32 0";
  EXPECT_EQ(paired(code).size(), 1);
  EXPECT_EQ(paired(code, "gfx1201 wave32").size(), 2);
}

TEST(Pair, KeepsALoadsFirstReaderLate) {
  EXPECT_EQ(
      paired("v5 = ds_load_b32 v9\nv0 = v_mov_b32 0\n" + repeat("v2 = v_not_b32 v0", 4) + "v1 = v_mov_b32 v5")
          .back(),
      "v_mov_b32_e32 v1, v5");
}

/// Runs a block on hashes: each result depends on the operation, on exec and on every source.
std::map<unsigned, uint64_t> trace(const mir::Function& fn) {
  std::map<unsigned, uint64_t> registers;
  const auto read = [&](unsigned code) { return registers.try_emplace(code, code).first->second; };
  const auto mix = [](uint64_t value) { return (value ^ value >> 29) * 0x9e3779b97f4a7c15 + 1; };
  const auto evaluate = [&](const mir::Inst& inst) {
    // An instruction and its commuted form must hash alike, so both count as the one with the lower number.
    const auto own = static_cast<uint64_t>(inst.op);
    const auto swapped = static_cast<uint64_t>(inst.info().swapped);
    std::vector<uint64_t> sources;
    for (const mir::Operand& use : inst.uses())
      sources.push_back(use.is_constant() ? use.bits() : read(use.reg.code));
    if (swapped < own || (swapped == own && sources[0] > sources[1])) std::swap(sources[0], sources[1]);
    uint64_t hash = mix(std::min(own, swapped)) + read(isa::kExec.code);
    for (const uint64_t source : sources) hash = mix(hash) + source;
    return mix(hash + (inst.has(isa::Trait::reads_scc) ? read(isa::kScc.code) : 0));
  };
  uint64_t history = 0;
  mir::for_each_issue(fn, fn.blocks.front(), [&](mir::Issue issue) {
    const std::array results{evaluate(*issue.front()), evaluate(*issue.back())};
    for (size_t half = 0; half < issue.size(); ++half) {
      history += results[half];
      if (issue[half]->has(isa::Trait::writes_scc)) registers[isa::kScc.code] = results[half];
      mir::for_each_write(*issue[half], fn.target, [&](mir::RegisterRange range) {
        for (unsigned code = range.first; code < range.end; ++code) registers[code] = results[half] + code;
      });
    }
  });
  registers[isa::Reg::kEnd] = history;
  return registers;
}

TEST(Pair, KeepsTheMeaningOfRandomBlocks) {
  constexpr std::array forms{"v{0} = v_mov_b32 v{1}",
                             "v{0} = v_sub_f32 v{1}, v{2}",
                             "v{0} = v_fmac_f32 v{1}, v{2}, v{0}",
                             "v{0} = v_and_b32 v{1}, s0",
                             "v{0} = v_mul_f32 100{1}, v{2}",
                             "v{0} = v_cndmask_b32 v{1}, v{2}, vcc_lo",
                             "v{0} = v_rcp_f32 v{1}",
                             "v[4:5] = ds_load_b64 v{1}",
                             "ds_store_b32 v{1}, v{2}",
                             "vcc_lo = v_cmp_lt_u32 v{1}, v{2}",
                             "s0 = v_readfirstlane_b32 v{1}",
                             "exec_lo = s_mov_b32 s0",
                             "s0 = s_add_u32 s0, 1",
                             "s1 = s_cselect_b32 s1, 100{1}"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  size_t pairs = 0;
  for (unsigned round = 0; round < 200; ++round) {
    std::string code;
    for (unsigned count = 0; count < 60; ++count) {
      const size_t form = std::min(random() % forms.size(), random() % forms.size());
      const std::array registers{random() % 12, random() % 12, random() % 12};
      code += format_text(fmt::runtime(forms[form]), registers[0], registers[1], registers[2]) + "\n";
    }
    mir::Function fn = allocated(code);
    const auto expected = trace(fn);
    pair_dual_issue(fn);
    mir::verify(fn);
    ASSERT_EQ(trace(fn), expected) << code;
    pairs +=
        std::ranges::count_if(fn.blocks.front().insts, [](const mir::Inst* inst) { return inst->paired; });
  }
  EXPECT_GT(pairs, 2000);
}

}  // namespace
}  // namespace lanewise::codegen
