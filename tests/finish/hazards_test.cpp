#include <gtest/gtest.h>

#include "codegen/finish/dependency_waits.h"
#include "listing.h"
#include "support/format.h"

namespace lanewise::codegen {
namespace {

Lines fixes(std::string_view code, std::string_view wave = "wave32") {
  return additions({insert_dependency_waits}, code, format_text("gfx1100 {}", wave));
}

Lines wait_before(std::string_view field, std::string_view mnemonic) {
  return {format_text("s_waitcnt_depctr depctr_{}(0) < {}", field, mnemonic)};
}

std::string valus(unsigned count) { return repeat("v20 = v_mov_b32 0", count); }

Lines trans_use(std::string_view between) {
  return fixes(format_text("v1 = v_rcp_f32 v0\n{}\nv2 = v_add_f32 v1, v1", between));
}

TEST(Hazards, TranscendentalResult) {
  const Lines fixed = wait_before("va_vdst", "v_add_f32");
  EXPECT_EQ(trans_use(valus(5) + repeat("s_nop", 9)), fixed);
  EXPECT_EQ(trans_use(valus(6)), Lines{});
  EXPECT_EQ(trans_use(repeat("v20 = v_mov_b32 0 [paired]\nv21 = v_mov_b32 0", 5)), fixed);
  EXPECT_EQ(trans_use("v3 = v_exp_f32 v0"), fixed);
  EXPECT_EQ(trans_use(repeat("v3 = v_exp_f32 v0", 2)), Lines{});
  EXPECT_EQ(trans_use("ds_store_b32 v0, v0"), Lines{});
  EXPECT_EQ(trans_use("v4 = v_mov_b32 0 [paired]\nv3 = v_mul_f32 v0, v1"),
            wait_before("va_vdst", "v_mov_b32"));
}

TEST(Hazards, CrossABackEdge) {
  EXPECT_EQ(fixes("s_branch -> b1\nb1:\nv2 = v_add_f32 v1, v1\nv1 = v_rcp_f32 v0\n"
                  "s_cbranch_vccz -> b1\ns_branch -> b2\nb2:"),
            wait_before("va_vdst", "v_add_f32"));
}

TEST(Hazards, SurviveAJoinOfManyPaths) {
  constexpr unsigned paths = 50;
  std::string code;
  for (unsigned path = 0; path < paths; ++path) {
    code += format_text("v{} = v_rcp_f32 0\ns_cbranch_vccz -> b{}\ns_branch -> b{}\nb{}:\n", path, paths,
                        path + 1, path + 1);
  }
  EXPECT_EQ(fixes(code + "v60 = v_not_b32 v45"), wait_before("va_vdst", "v_not_b32"));
}

TEST(Hazards, PermlaneAfterCmpx) {
  constexpr const char* code = "v_cmpx_eq_u32 0, v0\n{}\nv1 = v_permlanex16_b32 v2, s0, s1";
  EXPECT_EQ(fixes(format_text(code, "v_nop\ns_branch -> b1\nb1:")),
            Lines{"v_mov_b32_e32 v2, v2 < v_permlanex16_b32"});
  EXPECT_EQ(fixes(format_text(code, valus(1))), Lines{});
}

TEST(Hazards, DependentMatrixProducts) {
  constexpr const char* code =
      "v[16:23] = v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23]\n{}\n"
      "v[24:31] = v_wmma_f32_16x16x16_f16 v[0:7], {}";
  EXPECT_EQ(fixes(format_text(code, "s_nop", "v[16:23], 0")), Lines{"v_nop < v_wmma_f32_16x16x16_f16"});
  EXPECT_EQ(fixes(format_text(code, "v40 = v_mov_b32 0", "v[16:23], 0")), Lines{});
  EXPECT_EQ(fixes(format_text(code, "", "v[8:15], v[16:23]")), Lines{});
}

Lines forwarding(unsigned before, unsigned after, unsigned last, std::string_view wave = "wave64") {
  return fixes(
      format_text("v0 = v_mov_b32 0\n{}exec = s_mov_b64 -1:2\n{}v1 = v_mov_b32 0\n{}v2 = v_add_f32 v0, v1",
                  valus(before), valus(after), valus(last)),
      wave);
}

TEST(Hazards, PartialForwarding) {
  const Lines fixed = wait_before("va_vdst", "v_add_f32");
  EXPECT_EQ(forwarding(0, 0, 0), fixed);
  EXPECT_EQ(forwarding(1, 1, 4), fixed);
  EXPECT_EQ(forwarding(0, 2, 4), fixed);
  EXPECT_EQ(forwarding(2, 1, 0), Lines{});
  EXPECT_EQ(forwarding(0, 0, 5), Lines{});
  EXPECT_EQ(forwarding(0, 0, 0, "wave32"), Lines{});
  const std::string rewritten =
      "v0 = v_mov_b32 0\nexec = s_mov_b64 -1:2\nv1 = v_mov_b32 0\nv0 = v_mov_b32 1\n";
  EXPECT_EQ(fixes(rewritten + "v2 = v_add_f32 v0, v1", "wave64"), Lines{});
}

TEST(Hazards, RewrittenLaneMask) {
  const auto after_select = [](std::string_view mask, std::string_view rest) {
    return fixes(format_text("v0 = v_cndmask_b32 v0, v1, {}\n{}{}", mask, valus(30), rest), "wave64");
  };
  EXPECT_EQ(after_select("s[2:3]", "s3 = s_mov_b32 0\ns4 = s_not_b32 s3\ns4 = s_brev_b32 s3"),
            wait_before("sa_sdst", "s_not_b32"));
  EXPECT_EQ(after_select("s[2:3]", "s[2:3] = v_cmp_eq_u32 0, v0\nv0 = v_not_b32 s2"),
            wait_before("va_sdst", "v_not_b32"));
  EXPECT_EQ(after_select("vcc", "vcc = v_cmp_eq_u32 0, v0\ns_cbranch_vccz -> b1\ns_branch -> b1\nb1:"),
            wait_before("va_vcc", "s_cbranch_vccz"));
  EXPECT_EQ(after_select("s[2:3]", "s4 = s_not_b32 s3\ns4 = s_not_b32 s4"), Lines{});
  EXPECT_EQ(fixes("v0 = v_cndmask_b32 v0, v1, s2\ns2 = s_mov_b32 0\ns4 = s_not_b32 s2"), Lines{});
}

TEST(Hazards, RewrittenSgprOnGfx12) {
  const auto after_read = [](std::string_view rest) {
    return additions({insert_dependency_waits}, format_text("v0 = v_cndmask_b32 s2, v1, vcc_lo\n{}", rest),
                     "gfx1201 wave32");
  };
  const auto wait = [](std::string_view field, std::string_view mnemonic) {
    return Lines{format_text("s_wait_alu depctr_{}(0) < {}", field, mnemonic)};
  };
  EXPECT_EQ(after_read("s3 = s_mov_b32 0\ns4 = s_not_b32 s3"), wait("sa_sdst", "s_not_b32"));
  EXPECT_EQ(after_read("s3 = s_sendmsg_rtn_b32 [offset=131]\ns4 = s_not_b32 s3"),
            wait("sa_sdst", "s_not_b32"));
  EXPECT_EQ(after_read("s4 = s_mov_b32 0\ns5 = s_not_b32 s4"), Lines{});
  EXPECT_EQ(after_read("s2 = s_mov_b32 0\ns8 = s_load_b32 s[0:1], null\ns4 = s_not_b32 s2"), Lines{});
  EXPECT_EQ(after_read("s2 = v_readfirstlane_b32 v0\nv0 = v_not_b32 s2"), wait("va_sdst", "v_not_b32"));
  EXPECT_EQ(after_read("s2 = v_readfirstlane_b32 v0\ns4 = s_not_b32 s2\nv0 = v_not_b32 s2"), Lines{});
  EXPECT_EQ(after_read("vcc_lo = v_cmp_eq_u32 0, v0\nv0 = v_cndmask_b32 0, v1, vcc_lo"),
            wait("va_vcc", "v_cndmask_b32"));
  EXPECT_EQ(after_read("s2 = s_mov_b32 0\nv4 = v_mov_b32 0 [paired]\nv3 = v_mul_f32 s2, v1"),
            wait("sa_sdst", "v_mov_b32"));
}

}  // namespace
}  // namespace lanewise::codegen
