#include "codegen/finish/wait_states.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "codegen/finish/errata.h"
#include "codegen/finish/fill_gaps.h"
#include "listing.h"
#include "support/format.h"

namespace lanewise::codegen {
namespace {

/// The wait states that are added to the code.
unsigned states(std::string_view processor, std::string_view code) {
  mir::Function fn = allocated(code, format_text("{} wave64", processor));
  const auto count = [&] {
    unsigned sum = 0;
    for (const mir::Block& block : fn.blocks) {
      for (const mir::Inst* inst : block.insts)
        sum += inst->is(isa::Op::s_nop) ? inst->modifiers.offset + 1 : 0;
    }
    return sum;
  };
  const unsigned before = count();
  insert_wait_states(fn);
  return count() - before;
}

struct WaitStates : testing::Test {
  const std::string writes_sgpr = "s0 = v_readfirstlane_b32 v9\n";
  const std::string writes_vcc = "vcc = v_cmp_eq_u32 0, v0\n";
  const std::string writes_vgpr = "v0 = v_mov_b32 0\n";
  const std::string global_load = "v1 = global_load_b32 v0, s[0:1]\n";
  const std::string div_fmas = "v0 = v_div_fmas_f32 v0, v1, v2\n";
};
using FillGaps = WaitStates;
using Errata = WaitStates;

TEST_F(WaitStates, AfterAScalarResultOfTheValu) {
  EXPECT_EQ(states("gfx900", writes_sgpr + global_load), 5);
  EXPECT_EQ(states("gfx900", writes_sgpr + "s_nop [offset=1]\ns5 = s_mov_b32 0\n" + global_load), 2);
  EXPECT_EQ(states("gfx803", writes_sgpr + "s1 = v_readlane_b32 v0, s0"), 4);
  EXPECT_EQ(states("gfx700", writes_vcc + div_fmas), 4);
  EXPECT_EQ(states("gfx90a", writes_vcc + "v0 = v_cndmask_b32 v0, v1, vcc"), 0);
  EXPECT_EQ(states("gfx942", writes_vcc + "v0 = v_cndmask_b32 v0, v1, vcc"), 2);
  EXPECT_EQ(states("gfx942", writes_sgpr + "s1 = s_not_b32 s0"), 0);
  EXPECT_EQ(states("gfx1030", writes_sgpr + global_load), 0);
}

TEST_F(WaitStates, AfterAVectorResult) {
  EXPECT_EQ(states("gfx803", writes_vgpr + "v1 = v_mov_b32 v0 [form=dpp16]"), 2);
  EXPECT_EQ(states("gfx90a", writes_vgpr + "s0 = v_readfirstlane_b32 v0"), 0);
  EXPECT_EQ(states("gfx942", writes_vgpr + "s0 = v_readfirstlane_b32 v0"), 1);
  EXPECT_EQ(states("gfx942", "v0 = v_rcp_f32 v1\nv2 = v_not_b32 v0"), 1);
  EXPECT_EQ(states("gfx942", "v0 = v_rcp_f32 v1\nv2 = v_exp_f32 v0"), 0);
  EXPECT_EQ(states("gfx942", "v0 = v_fma_mixhi_f16 v1, v1, v1\nv2 = v_not_b32 v0"), 1);
  EXPECT_EQ(states("gfx950", writes_vgpr + "v0, v1 = v_permlane32_swap_b32 v1, v0"), 2);
}

TEST_F(WaitStates, AfterStoresAndScalarState) {
  const std::string overwrites = "global_store_b128 v8, s[0:1], v[0:3]\n" + writes_vgpr;
  EXPECT_EQ(states("gfx906", overwrites), 1);
  EXPECT_EQ(states("gfx942", overwrites), 2);
  EXPECT_EQ(states("gfx942", "global_store_b64 v8, s[0:1], v[0:1]\n" + writes_vgpr), 0);
  EXPECT_EQ(states("gfx942", "m0 = s_mov_b32 0\nglobal_load_lds_b32 v0, s[0:1]"), 1);
  EXPECT_EQ(states("gfx803", "m0 = s_mov_b32 -1\nv0 = ds_load_b32 v0"), 0);
  EXPECT_EQ(states("gfx900", "s_setreg_b32 s0 [offset=1]\ns1 = s_getreg_b32 [offset=2049]"), 2);
  EXPECT_EQ(states("gfx900", "s_setreg_b32 s0 [offset=1]\ns1 = s_getreg_b32 [offset=4]"), 0);
  EXPECT_EQ(states("gfx1030", "off = global_atomic_max_f32 v0, s[0:1], v1\ns_denorm_mode"), 3);
}

TEST_F(WaitStates, BreakAClauseThatCannotBeReplayed) {
  const std::string overwrites = global_load + "v0 = global_load_b32 v2, s[0:1]";
  EXPECT_EQ(states("gfx942", overwrites), 1);
  EXPECT_EQ(states("gfx942", global_load + "v3 = global_load_b32 v2, s[0:1]"), 0);
  EXPECT_EQ(states("gfx942", global_load + "global_store_b32 v2, s[0:1], v2"), 1);
  EXPECT_EQ(states("gfx942", "s2 = s_load_b32 s[0:1], null\ns0 = s_load_b32 s[4:5], null"), 1);
  EXPECT_EQ(states("gfx942", global_load + "s_branch -> b1\nb1:\nv0 = global_load_b32 v2, s[0:1]"), 1);
  EXPECT_EQ(states("gfx803", "s2 = s_load_b32 s[0:1], null\ns0 = s_load_b32 s[4:5], null"), 0);
}

TEST_F(WaitStates, CountOnlyBranchesThatAreSureToStay) {
  EXPECT_EQ(states("gfx900", writes_vcc + "s_branch -> b1\nb1:\n" + div_fmas), 4);
  EXPECT_EQ(states("gfx900", writes_vcc + "s_cbranch_scc0 -> b2\ns_branch -> b1\nb1:\ns_branch -> b2\nb2:\n" +
                                 div_fmas),
            4);
  EXPECT_EQ(states("gfx900", "s_branch -> b1\nb1:\n" + div_fmas + writes_vcc +
                                 "s_cbranch_scc0 -> b1\ns_branch -> b2\nb2:"),
            3);
}

TEST_F(WaitStates, SurviveAJoinOfManyPaths) {
  constexpr unsigned paths = 200;
  std::string code;
  for (unsigned path = 1; path <= paths; ++path) {
    code +=
        format_text("{}s_cbranch_scc0 -> b{}\ns_branch -> b{}\nb{}:\n", writes_sgpr, paths + 1, path, path);
  }
  EXPECT_EQ(states("gfx900", format_text("{}s_endpgm\nb{}:\n{}", code, paths + 1, global_load)), 4);
}

TEST_F(WaitStates, EndBeforeACall) {
  EXPECT_EQ(states("gfx900", writes_sgpr + "s[30:31] = s_swappc_b64 s[4:5]"), 3);
}

TEST_F(WaitStates, AroundAMatrixProduct) {
  const std::string product = "a[0:15] = v_mfma_f32_32x32x8_f16 v[0:1], v[2:3], a[0:15]\n";
  const std::string from_others = "a[0:15] = v_mfma_f32_32x32x8_f16 v[0:1], v[2:3], a[16:31]\n";
  const auto on_each = [](const std::string& code) {
    return std::array{states("gfx908", code), states("gfx90a", code), states("gfx942", code),
                      states("gfx950", code)};
  };
  using Counts = std::array<unsigned, 4>;
  EXPECT_EQ(on_each(product + product), (Counts{0, 0, 0, 0}));
  EXPECT_EQ(on_each(product + "v9 = v_accvgpr_read_b32 a3"), (Counts{18, 19, 11, 12}));
  EXPECT_EQ(on_each(product + "a3 = v_accvgpr_write_b32 0"), (Counts{15, 19, 11, 12}));
  EXPECT_EQ(on_each(from_others + "a16 = v_accvgpr_write_b32 0"), (Counts{13, 15, 7, 7}));
  EXPECT_EQ(on_each(product + "a[32:35] = v_mfma_f32_16x16x16_f16 v[0:1], v[2:3], a[0:3]"),
            (Counts{2, 16, 9, 10}));
  EXPECT_EQ(on_each(writes_vgpr + product), (Counts{2, 2, 2, 2}));
  EXPECT_EQ(on_each("a3 = v_accvgpr_write_b32 0\n" + product), (Counts{1, 2, 2, 2}));
  EXPECT_EQ(on_each("v4 = v_accvgpr_read_b32 a0\nds_store_b32 v0, v4"), (Counts{2, 0, 0, 0}));
}

TEST_F(Errata, OnlyLikeProductsPassOnASumAtOnce) {
  const std::string code =
      "a[0:3] = v_mfma_f32_16x16x16_f16 v[0:1], v[2:3], a[0:3]\n"
      "a[0:3] = v_mfma_f32_4x4x4_16b_f16 v[0:1], v[2:3], a[0:3]\n";
  EXPECT_EQ(states("gfx908", code), 2);
  EXPECT_EQ(states("gfx90a", code), 8);
  EXPECT_EQ(states("gfx942", code), 5);
  EXPECT_EQ(states("gfx950", code), 6);
}

TEST_F(Errata, AGenericTargetWaitsForItsSlowestMember) {
  EXPECT_EQ(
      states("gfx9-4-generic", "v[8:15] = v_mfma_f64_16x16x4_f64 v[4:5], v[2:3], v[8:15]\nv0 = v_not_b32 v8"),
      19);
  EXPECT_EQ(
      states("gfx9-4-generic", "v[4:7] = v_mfma_f32_16x16x16_f16 v[0:1], v[2:3], v[4:7]\nv0 = v_not_b32 v4"),
      8);
}

TEST_F(Errata, AWideBufferStoreWithAnSgprOffsetKeepsItsData) {
  EXPECT_EQ(states("gfx942", "buffer_store_b128 off, s[0:3], s4, v[0:3]\n" + writes_vgpr), 2);
}

TEST_F(Errata, ConversionsIntoOneRegisterStayApart) {
  EXPECT_EQ(states("gfx942", "v0 = v_cvt_pk_fp8_f32 v1, v2\nv0.hi = v_cvt_pk_fp8_f32 v3, v4"), 1);
}

TEST_F(WaitStates, AroundDoubleAndDotProducts) {
  const std::string product = "v[8:15] = v_mfma_f64_16x16x4_f64 v[4:5], v[2:3], v[8:15]\n";
  EXPECT_EQ(states("gfx942", product + "v0 = v_not_b32 v8"), 11);
  EXPECT_EQ(states("gfx950", product + "v0 = v_not_b32 v8"), 19);
  EXPECT_EQ(states("gfx942", product + "ds_store_b32 v0, v8"), 18);
  EXPECT_EQ(states("gfx90a", product + "v[0:1] = v_fma_f64 0, 0, 0"), 2);
  EXPECT_EQ(states("gfx90a", writes_vgpr + product + global_load), 1);
  const std::string dot = "v0 = v_dot4_u32_u8 v1, v2, v0\n";
  EXPECT_EQ(states("gfx90a", dot + dot), 0);
  EXPECT_EQ(states("gfx90a", dot + "v3 = v_not_b32 v0"), 3);
  EXPECT_EQ(states("gfx908", dot + "v3 = v_not_b32 v0"), 0);
}

/// The order of the code after its gaps are filled, as each instruction's old index.
std::string filled(std::string_view code) {
  mir::Function fn = allocated(code, "gfx942 wave64");
  const std::vector<mir::Inst*> before = fn.blocks.front().insts;
  fill_gaps(fn);
  std::string order;
  for (const mir::Inst* inst : fn.blocks.front().insts)
    order += std::to_string(std::ranges::find(before, inst) - before.begin());
  order.pop_back();
  return order;
}

TEST_F(FillGaps, MovesOnlyWhatIsIndependent) {
  const std::string select = writes_vcc + "v1 = v_cndmask_b32 v2, v3, vcc\n";
  EXPECT_EQ(filled("v4 = v_mov_b32 0\n" + select + "s0 = s_mov_b32 0\nv5 = v_mov_b32 0"), "10324");
  EXPECT_EQ(filled(writes_vgpr + select + "v2 = v_mov_b32 0\nv5 = v_not_b32 v1"), "01234");
  EXPECT_EQ(filled("v4 = v_mov_b32 0\nexec = s_mov_b64 0:2\n" + select + "s_barrier\nv5 = v_mov_b32 0"),
            "012345");
  EXPECT_EQ(filled("v4 = ds_load_b32 v9\n" + select + "v5 = v_not_b32 v4"), "0123");
  EXPECT_EQ(filled(select + "s0 = s_cselect_b32 vcc_lo, 0\ns1 = s_not_b32 s2").substr(1, 2), "23");
  EXPECT_EQ(filled(select + "v2 = v_mov_b32 s0\ns0 = s_cselect_b32 1, 0\ns1 = s_not_b32 s2"), "01234");
}

Lines worked_around(std::string_view code, std::string_view header) {
  mir::Function fn = allocated(code, header);
  work_around_errata(fn);
  Lines lines = listing(fn);
  lines.pop_back();
  return lines;
}

TEST_F(Errata, AShiftCountLeavesTheLastVgprOfABlock) {
  constexpr const char* header = "gfx90a wave64";
  EXPECT_EQ(worked_around("v[0:1] = v_lshlrev_b64 v7, v[2:3]", header),
            (Lines{"v_swap_b32 v7, v5", "v_lshlrev_b64 v[0:1], v5, v[2:3]", "v_swap_b32 v7, v5"}));
  EXPECT_EQ(worked_around("v[6:7] = v_lshrrev_b64 v7, v[0:1]", header),
            (Lines{"v_swap_b32 v6, v2", "v_swap_b32 v7, v3", "v_lshrrev_b64 v[2:3], v3, v[0:1]",
                   "v_swap_b32 v6, v2", "v_swap_b32 v7, v3"}));
  EXPECT_EQ(worked_around("v[8:9] = v_lshlrev_b64 v7, v[2:3]", header).size(), 1);
  for (const char* later : {"gfx942 wave64", "gfx950 wave64", "gfx9-4-generic wave64"})
    EXPECT_EQ(worked_around("v[0:1] = v_lshlrev_b64 v7, v[2:3]", later).size(), 3) << later;
}

TEST_F(Errata, VcczIsMadeCurrent) {
  const auto before_branch = [](const std::string& code, std::string_view header) {
    return additions({work_around_errata}, code + "s_cbranch_vccz -> b1\ns_branch -> b1\nb1:", header);
  };
  EXPECT_EQ(before_branch(writes_vcc, "gfx900 wave64"), Lines{});
  EXPECT_EQ(before_branch("vcc_lo = s_mov_b32 0\n", "gfx900 wave64"),
            Lines{"s_mov_b64 vcc, vcc < s_cbranch_vccz"});
  EXPECT_EQ(before_branch(writes_vcc, "gfx700 wave64"),
            Lines{"s_waitcnt lgkmcnt(0); s_mov_b64 vcc, vcc < s_cbranch_vccz"});
}

}  // namespace
}  // namespace lanewise::codegen
