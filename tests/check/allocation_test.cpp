#include <gmock/gmock.h>

#include "mir/check_allocation.h"
#include "mir/text.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::mir {
namespace {

using testing::HasSubstr;

/// Some lanes go through b1, while the others wait at b2.
Function diamond(std::string_view before_branch, std::string_view after_branch,
                 std::string_view before_restore) {
  return parse(format_text(R"(function @f gfx1100 wave32 [allocated max_sgprs=106 max_vgprs=256]
b0: wave_to(b1,b2) lane_to(b1,b2)
  %v0@v0.fixed = start
  %s1@s0 = v_cmp_eq_u32 %v0@v0, 0
  {}
  %s2@s1 = s_and_saveexec_b32 %s1@s0
  {}
  s_cbranch_execnz -> b1
  s_branch -> b2
b1: wave_from(b0) wave_to(b2) lane_from(b0) lane_to(b2)
  %v3@v1 = v_mov_b32 7
  s_branch -> b2
b2: wave_from(b0,b1) lane_from(b0,b1)
  %v4@v1 = phi %v0@v1, %v3@v1
  {}
  exec_lo = s_mov_b32 %s2@s1
  %v5@v2 = v_not_b32 %v4@v1
  s_endpgm
)",
                           before_branch, after_branch, before_restore));
}

Function straight(std::string_view body) {
  Function fn =
      parse(format_text("function @f gfx1100 wave32 [allocated max_sgprs=106 max_vgprs=256]\n"
                        "b0:\n%v0@v0.fixed = start\n{}\ns_endpgm\n",
                        body));
  fn.storage.vgpr_slots = 2;
  return fn;
}

std::string verdict(const Function& fn) {
  try {
    check_allocation(fn);
    return "right";
  } catch (const InternalError& error) {
    return error.what();
  }
}

TEST(Allocation, KnowsWhichLanesACopyMoves) {
  const std::string copy = "%v0@v1 = parallel_copy %v0@v0";
  EXPECT_EQ(verdict(diamond(copy, "", "")), "right");
  EXPECT_EQ(verdict(diamond("%s6@s2, %v0@v1 = lane_edge %s1@s0, %v0@v0 -> b2", "", "")), "right");
  EXPECT_THAT(verdict(diamond("%s6@s2, %v0@v1 = lane_edge %s1@s0, %v0@v0 -> b1", "", "")),
              HasSubstr("v1 should hold value 0 on the edge from b0"));
  EXPECT_THAT(verdict(diamond("", copy, "")), HasSubstr("v1 should hold value 0 on the edge from b0"));
  EXPECT_THAT(verdict(diamond(copy, "", "%v4@v2 = parallel_copy %v4@v1")), HasSubstr("lanes are not on"));
}

TEST(Allocation, SlotsOutliveACallButRegistersDoNot) {
  const auto reloading = [](std::string_view reload) {
    Function fn =
        straight(format_text("spill %v0@v0 [offset=1]\ncall\n{}\n%v2@v1 = v_not_b32 %v1@v0", reload));
    fn.values[Value(1)].origin = Value(0);
    return verdict(fn);
  };
  EXPECT_EQ(reloading("%v1@v0 = reload [offset=1]"), "right");
  EXPECT_THAT(reloading("%v1@v0 = reload"), HasSubstr("slot 0 should hold value 0"));
  EXPECT_THAT(reloading(""), HasSubstr("v0 should hold value 0"));
}

TEST(Allocation, ARemadeConstantEqualsItsOrigin) {
  for (const int constant : {5, 6}) {
    Function fn = straight(format_text("%v1@v1 = v_mov_b32 5\n%v2@v2 = v_mov_b32 {}", constant));
    fn.values[Value(2)].origin = Value(1);
    EXPECT_THAT(verdict(fn), HasSubstr(constant == 5 ? "right" : "differs from its origin"));
  }
}

/// Value 1 is in the low half of v1, and is read after `middle` has put value 2 somewhere.
std::string verdict_around(std::string_view middle, std::string_view processor = "gfx1100") {
  Function fn =
      straight(format_text("%v1/2@v1 = parallel_copy %v0@v0\n{}\n%v3@v2 = v_cvt_f32_f16 %v1@v1", middle));
  fn.target = {&processor_named(processor), 64};
  return verdict(fn);
}

TEST(Allocation, KnowsWhatAnInstructionDoesToTheRestOfItsRegister) {
  const auto lost = HasSubstr("the low half of v1 should hold value 1");
  EXPECT_EQ(verdict_around("%v2/2@v1+2.hi = v_add_f16 %v0@v0, %v0@v0"), "right");
  EXPECT_THAT(verdict_around("%v2/2@v1 = v_add_f16 %v0@v0, %v0@v0"), lost);
  EXPECT_THAT(verdict_around("%v2/1@v1+1 = parallel_copy %v0@v0"), lost);
  EXPECT_THAT(verdict_around("%v2@v1 = v_not_b32 %v0@v0"), lost);
  const auto misplaced = HasSubstr("does not write its result where");
  EXPECT_THAT(verdict_around("%v2/2@v1+2 = v_add_f16 %v0@v0, %v0@v0"), misplaced);
  const std::string sdwa = "%v2/1@v1+3 = v_not_b32 %v0@v0 [form=sdwa dst_sel=3";
  EXPECT_EQ(verdict_around(sdwa + " dst_unused=2]", "gfx900"), "right");
  EXPECT_THAT(verdict_around(sdwa + "]", "gfx900"), misplaced);
  const std::string load = "%v2/2@v1+2 = ds_load_u16_d16_hi %v0@v0";
  EXPECT_EQ(verdict_around(load, "gfx900"), "right");
  EXPECT_THAT(verdict_around(load, "gfx942"), misplaced) << "with SRAM ECC it writes the whole register";
}

TEST(Allocation, KeepsReadsWithinANarrowValue) {
  const auto outside = HasSubstr("reads bytes outside");
  EXPECT_EQ(verdict_around("%v2@v3 = v_bfe_u32 %v1@v1, 8, 8"), "right");
  EXPECT_THAT(verdict_around("%v2@v3 = v_bfe_u32 %v1@v1, 8, 9"), outside);
  EXPECT_THAT(verdict_around("%v2@v3 = v_cvt_f32_f16 %v1@v1.hi"), outside);
  EXPECT_THAT(verdict_around("%v2@v3 = v_not_b32 %v1@v1"), outside);
}

TEST(Allocation, KeepsValuesOutOfReservedRegisters) {
  Function fn = straight("%v1@v9 = v_mov_b32 5");
  fn.storage.wave_vgprs = {isa::vgpr(9)};
  EXPECT_THAT(verdict(fn), HasSubstr("reserved"));
}

TEST(Allocation, ACopyFromAnEarlierIterationIsStale) {
  EXPECT_THAT(verdict(parse(R"(function @f gfx1100 wave32 [allocated max_sgprs=106 max_vgprs=256]
b0:
  %s0@s0.fixed = start
  s_branch -> b1
b1:
  %s1@s0 = phi %s0@s0, %s2@s0
  %s2@s0 = s_mul_i32 %s1@s0, 3
  %s3@s2 = s_mul_i32 %s2@s1, 3
  %s2@s1 = parallel_copy %s2@s0
  s_branch -> b1
)")),
              HasSubstr("s1 should hold value 2"));
}

}  // namespace
}  // namespace lanewise::mir
