#include "mir/verify.h"

#include <gmock/gmock.h>

#include "mir/text.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::mir {
namespace {

using testing::HasSubstr;

constexpr std::string_view kAllocated = "[allocated max_sgprs=16 max_vgprs=8]";

/// The verifier's complaint, or nothing. The last block gets its s_endpgm here.
std::string fault(std::string_view blocks, std::string_view fields = "") {
  const Function fn = parse(format_text("function @f gfx1100 wave32 {}\nb0: {}\ns_endpgm", fields, blocks));
  try {
    verify(fn);
  } catch (const InternalError& error) {
    return error.what();
  }
  return "";
}

void expect_faults(std::initializer_list<std::pair<const char*, const char*>> cases,
                   std::string_view fields = "") {
  for (const auto& [code, problem] : cases) {
    EXPECT_THAT(fault(std::string("\n") + code, fields), HasSubstr(problem)) << code;
  }
}

/// An if and else, which the wave walks one after the other.
std::string diamond(std::string_view in_then, std::string_view in_else, std::string_view in_join) {
  return format_text(R"(wave_to(b1) lane_to(b1,b2)
      s_branch -> b1
    b1: wave_from(b0) wave_to(b2) lane_from(b0) lane_to(b3)
      {}
      s_branch -> b2
    b2: wave_from(b1) wave_to(b3) lane_from(b0) lane_to(b3)
      {}
      s_branch -> b3
    b3: wave_from(b2) lane_from(b1,b2)
      {})",
                     in_then, in_else, in_join);
}

TEST(Verify, AcceptsALoop) {
  EXPECT_EQ(fault(R"(
      {%s0,%s1}@s0.fixed, %v2@v0.fixed = start
      s_branch -> b1
    b1:
      %s3 = phi 0, %s4
      %s4, %c5 = s_add_u32 %s3, 1
      global_store_b32 %v2, {%s0,%s1}, %v2
      %v6 = v_fma_f32 %s3, %s3, 1000
      %c7 = s_cmp_lt_u32 %s4, 100
      s_cbranch_scc1 %c7 -> b1
      s_branch -> b2
    b2:)"),
            "");
}

TEST(Verify, JudgesEachBankOnItsOwnGraph) {
  EXPECT_EQ(fault(diamond("%s0 = s_mov_b32 1", "%v1 = v_mov_b32 %s0", "")), "");
  EXPECT_EQ(fault(diamond("%v0 = v_mov_b32 1", "%v1 = v_mov_b32 2", "%v2 = phi %v0, %v1")), "");
  EXPECT_THAT(fault(diamond("%v0 = v_mov_b32 1", "%v1 = v_mov_b32 %v0", "")), HasSubstr("on the lane graph"));
  EXPECT_THAT(fault(diamond("%v0 = v_mov_b32 1", "%v1 = v_mov_b32 2", "%v2 = phi %v1, %v0")),
              HasSubstr("on the lane graph"));
  EXPECT_THAT(fault(diamond("%v1 = v_mov_b32 %s0", "%s0 = s_mov_b32 1", "")), HasSubstr("on the wave graph"));
  EXPECT_THAT(fault(diamond("", "", "%s0 = phi 1, 2")), HasSubstr("one use for each predecessor"));
  EXPECT_THAT(fault(diamond("", "", "%v0 = phi 1")), HasSubstr("one use for each predecessor"));
}

TEST(Verify, RejectsBrokenEdges) {
  EXPECT_THAT(fault("wave_to(b1)\ns_branch -> b1\nb1:"), HasSubstr("wave edge to b1 is listed at one end"));
  EXPECT_THAT(fault("wave_to(b1)\ns_branch -> b1\nb1: wave_from(b0) lane_from(b0)"), HasSubstr("lane edge"));
  EXPECT_THAT(fault("wave_to(b1)\ns_branch -> b0\nb1: wave_from(b0)"), HasSubstr("not a wave successor"));
  EXPECT_THAT(fault("wave_to(b1)\ns_endpgm\nb1: wave_from(b0)"), HasSubstr("no branch goes to"));
  expect_faults({{"s_nop\nb1:", "ends in neither"},
                 {"s_branch -> b0", "must end its block"},
                 {"s_cbranch_execz -> b0", "before the final s_branch"},
                 {"s_nop -> b0", "have a target"}});
}

TEST(Verify, RejectsBrokenSsa) {
  expect_faults({{"%v0 = v_mov_b32 1\n%v0 = v_mov_b32 2", "defined twice"},
                 {"%v0 = v_mov_b32 %v1", "has no def"},
                 {"%v0 = v_mov_b32 %v0", "does not dominate"},
                 {"s_nop\n%v0@v0.fixed = start", "start must come first"}});
}

TEST(Verify, RejectsOperandsThatTheRowDoesNotTake) {
  expect_faults({{"%v0 = v_add_f32 1", "too few operands"},
                 {"%v0 = v_add_f32 1, 2, 3", "too many uses"},
                 {"%v0, %c1 = v_mov_b32 1", "too many defs"},
                 {"%s0 = v_mov_b32 1", "wrong bank"},
                 {"%s0 = s_mov_b32 v1", "wrong bank"},
                 {"{%v0,%s1} = v_add_f64 0, 0", "mixes banks"},
                 {"%v0 = v_add_f64 0, 0", "1 dwords instead of 2"},
                 {"%v0 = global_load_b32 v0, off", "1 dwords instead of 2"},
                 {"{%s0,%s1} = v_cmp_eq_u32 0, 0", "2 dwords instead of 1"},
                 {"%v0 = v_mov_b32 off", "is off"},
                 {"%v0 = v_and_b32 v1.neg, v2", "modifier"},
                 {"%v0 = ds_load_b32 0", "cannot be encoded"},
                 {"{%v0,%v1} = v_add_f64 0x4024000000000001:2, 0", "cannot be encoded"},
                 {"%v0, %v1 = parallel_copy 1", "pairs single registers"}});
}

TEST(Verify, LimitsScalarReads) {
  EXPECT_EQ(fault("\n%v0 = v_fma_f32 1000, s1, 1000"), "");
  expect_faults({{"%v0 = v_fma_f32 s0, s1, s2", "constant bus"},
                 {"%v0 = v_fma_f32 s0, s1, 1000", "constant bus"},
                 {"%v0 = v_div_fmas_f32 s0, s1, v2", "constant bus"},
                 {"{%v0,%v1} = v_lshlrev_b64 s0, s[2:3]", "constant bus"},
                 {"%s0 = s_mul_i32 1000, 2000", "two literals"}});
}

TEST(Verify, RejectsAClobberedScc) {
  for (const char* between :
       {"%s1 = s_not_b32 1", "{%s1,%s2} = symbol_address low(0,0)", "s_branch -> b1\nb1:"}) {
    EXPECT_THAT(fault(format_text("\n%c0 = s_cmp_eq_u32 1, 2\n{}\n%s3 = s_cselect_b32 1, 2, %c0", between)),
                HasSubstr("SCC no longer holds"));
  }
  EXPECT_EQ(fault("\n%c0 = s_cmp_eq_u32 1, 2\n%s1 = s_mul_i32 3, 4\n%s3 = s_cselect_b32 1, 2, %c0"), "");
}

TEST(Verify, ChecksRegistersOnceAllocated) {
  EXPECT_EQ(fault("\nv7 = v_cndmask_b32 s15, v0, vcc_lo [paired]\nv0 = v_mov_b32 v1", kAllocated), "");
  expect_faults({{"%v0 = v_mov_b32 1", "has no register"},
                 {"%v0@s0 = v_mov_b32 1", "another bank's register"},
                 {"v[7:8] = v_add_f64 0, 0", "over the budget"},
                 {"s16 = s_mov_b32 0", "over the budget"},
                 {"s[1:2] = s_mov_b64 0", "misaligned"},
                 {"s[2:5] = s_load_b128 s[0:1], null", "misaligned"},
                 {"v0 = v_fmac_f32 v1, v2, v3", "tied operands"},
                 {"v0 = v_div_fmas_f32 v1, v2, v3, s0", "wrong register"},
                 {"v[0:1].early_clobber, null = v_mad_u64_u32 v1, v2, 0", "early clobber"},
                 {"v0 = v_mov_b32 1 [paired]\nv2 = v_mov_b32 2", "cannot issue"}},
                kAllocated);
}

}  // namespace
}  // namespace lanewise::mir
