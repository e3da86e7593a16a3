#include <gtest/gtest.h>

#include "codegen/finish/alu_delays.h"
#include "codegen/finish/clauses.h"
#include "codegen/finish/release_vgprs.h"
#include "listing.h"

namespace lanewise::codegen {
namespace {

constexpr PassList kHints{insert_clauses, insert_alu_delays, release_vgprs};

Lines hints(std::string_view code) { return additions(kHints, code); }

TEST(Hints, DelaysNameTheProducer) {
  const std::string producer = "v0 = v_mov_b32 0\n";
  const std::string consumer = "v1 = v_not_b32 v0\n";
  EXPECT_EQ(hints(producer + repeat("v9 = v_mov_b32 0", 3) + consumer),
            Lines{"s_delay_alu instid0(VALU_DEP_4) < v_not_b32"});
  EXPECT_EQ(hints(producer + repeat("v9 = v_mov_b32 0", 4) + consumer), Lines{});
  EXPECT_EQ(hints(producer + "ds_store_b32 v0, v0\n" + consumer), Lines{});
  EXPECT_EQ(hints(producer + "v2 = v_mov_b32 0 [paired]\nv3 = v_mov_b32 0\n" + consumer),
            Lines{"s_delay_alu instid0(VALU_DEP_2) < v_not_b32"});
  EXPECT_EQ(hints("v0 = v_rcp_f32 v9\n" + consumer), Lines{"s_delay_alu instid0(TRANS32_DEP_1) < v_not_b32"});
}

TEST(Hints, DelaysKnowTheScalarUnit) {
  EXPECT_EQ(hints("s0 = v_readfirstlane_b32 v0\ns2 = s_not_b32 s1\nv1 = v_mov_b32 s0"), Lines{});
  EXPECT_EQ(additions(kHints, "s0 = s_add_f32 s0, s1\nv1 = v_mov_b32 s0", "gfx1151 wave32"),
            Lines{"s_delay_alu instid0(SALU_CYCLE_3) < v_mov_b32"});
}

TEST(Hints, OnlyThoseThatExist) {
  const std::string code = repeat("v1 = global_load_b32 v0, s[0:1]", 2) +
                           "v2 = v_mov_b32 0\nv3 = v_not_b32 v2\n" +
                           repeat("global_store_b32 v0, s[0:1], v200", 2);
  EXPECT_EQ(additions(kHints, code, "gfx942 wave64"), Lines{});
  EXPECT_EQ(additions(kHints, code, "gfx1030 wave32"), Lines{"s_clause 0x1 < global_load_b32"});
}

TEST(Hints, OneDelayServesTwoInstructions) {
  EXPECT_EQ(hints("s0 = s_mov_b32 0\nv0 = v_not_b32 s0\ns5 = s_mov_b32 0\nv1 = v_mov_b32 v0"),
            Lines{"s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_1) | instid1(VALU_DEP_1) < v_not_b32"});
}

TEST(Hints, ClausesHoldOneKindOnOneBase) {
  EXPECT_EQ(hints(R"(
      s2 = s_load_b32 s[0:1], null
      s3 = s_load_b32 s[0:1], null [offset=8]
      s6 = s_load_b32 s[4:5], null
      v1 = global_load_b32 v0, s[0:1]
      global_store_b32 v0, s[0:1], v9
      v2 = ds_load_b32 v0
      v3 = ds_load_b32 v0)"),
            Lines{"s_clause 0x1 < s_load_b32"});
  EXPECT_EQ(hints(repeat("v1 = global_load_b32 v0, s[0:1]", 35)),
            (Lines{"s_clause 0x1f < global_load_b32", "s_clause 0x2 < global_load_b32"}));
}

TEST(Hints, FreesVgprsThatLimitOccupancy) {
  const std::string store = "global_store_b32 v0, s[0:1], v96\n";
  EXPECT_EQ(hints(store + "s_branch -> b1\nb1:"),
            Lines{"s_nop 0; s_sendmsg sendmsg(MSG_DEALLOC_VGPRS) < s_endpgm"});
  EXPECT_EQ(hints("global_store_b32 v0, s[0:1], v95"), Lines{});
  EXPECT_EQ(hints(store + "s_waitcnt_vscnt null"), Lines{});
  EXPECT_EQ(hints("scratch_store_b32 v0, off, v1\n" + store), Lines{});
}

}  // namespace
}  // namespace lanewise::codegen
