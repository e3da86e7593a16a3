#include "mir/text.h"

#include <gmock/gmock.h>

#include "isa/codec.h"
#include "mir/machine.h"
#include "support/error.h"

namespace lanewise::mir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kHeader = "function @f gfx1100 wave32\nb0:\n";

Function parse_line(std::string_view line) { return parse(std::string(kHeader).append(line)); }

TEST(Text, PrintsWhatItParses) {
  constexpr std::string_view text =
      R"(function @a.b gfx1100 wave64 [kernarg_ptr user_sgprs=2 ieee=0 lds_bytes=0x1000]
b0: wave_to(b1) lane_to(b1)
  {%s0,%s1}@s0.fixed, %v2@v0.fixed = start
  {%v3,%v4,%v5} = global_load_b96 %v2, {%s0,%s1} [offset=-16 glc space=global ordering=acquire is_volatile]
  {%s6,%s7}, %c8 = s_and_b64 exec, -1:2
  %v9/2 = v_add_f16 %v3.hi.neg.abs, 0x3c00 [may_contract omod=2]
  {%s10,%s11}.early_clobber = symbol_address low(3,-8)
  s[4:5] = s_mov_b64 shared_base:2
  %w12 = v_mov_b32 high(1,4)
  %a13, null:2 = parallel_copy a7, r108
  s_branch -> b1
b1: wave_from(b1,b0) wave_to(b1) lane_from(b0) depth(1)
  %s14 = phi off, 0xffff0000
  fence [space=local ordering=release scope=group]
  s_branch -> b1
)";
  EXPECT_EQ(print(parse(text)), text);
}

TEST(Text, FillsTheStructures) {
  const Function fn = parse_line("%v1/2@v7.hi = v_add_f16 -2, s3.neg [clamp] ; a comment");
  const Inst& inst = *fn.blocks.front().insts[0];
  EXPECT_EQ(inst.op, isa::Op::v_add_f16);
  EXPECT_EQ(inst.def().reg, isa::vgpr(7));
  EXPECT_TRUE(inst.def().hi && inst.use(1).neg && inst.modifiers.clamp);
  EXPECT_EQ(fn.values[Value(1)].bytes, 2);
  EXPECT_EQ(inst.use(0).bits(), 0xfffffffe);
}

TEST(Text, FollowsBranchesWhenNoEdgeIsListed) {
  const Function fn = parse_line("s_cbranch_scc1 -> b0\ns_branch -> b1\nb1:\ns_endpgm");
  EXPECT_THAT(print(fn), HasSubstr("b0: wave_from(b0) wave_to(b0,b1) lane_from(b0) lane_to(b0,b1)\n"));
}

TEST(Text, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"v0 = v_frob v1", "line 3: unknown instruction"},
      {"v0 = v_mov_b32 q1", "expected an operand"},
      {"v256 = v_mov_b32 0", "expected 0 to 255"},
      {"v0 = v_mov_b32 0x100000000", "needs ':2'"},
      {"v0 = v_mov_b32 v1.up", "unknown operand flag"},
      {"%v1 = v_mov_b32 %s1", "another bank"},
      {"s_nop [omod=4]", "omod is out of range"},
      {"s_nop [glc", "unknown field"},
      {"fence [scope=world]", "unknown scope"},
      {"s_branch -> b4", "b4 is not defined"},
      {"b2:", "numbered in order"},
      {"s_nop 1 2", "end of the line"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { parse_line(bad.first); }, ThrowsMessage<Error>(HasSubstr(bad.second))) << bad.first;
  }
}

std::string assembly(std::string_view line) {
  const Function fn = parse_line(line);
  return isa::print({to_machine(*fn.blocks.front().insts[0], fn.target)}, fn.target);
}

TEST(Machine, PlacesConstantsByOperandType) {
  EXPECT_EQ(assembly("v0 = v_add_f32 0x3f800000, v1"), "v_add_f32_e32 v0, 1.0, v1");
  EXPECT_EQ(assembly("v0 = v_add_f32 0x3c00, v1"), "v_add_f32_e32 v0, 0x3c00, v1");
  EXPECT_THAT(assembly("v0 = v_add_f16 0x3c00, v1"), HasSubstr(", 1.0, "));
  EXPECT_EQ(assembly("v[0:1] = v_add_f64 0x4024000000000000:2, v[2:3]"),
            "v_add_f64 v[0:1], 0x40240000, v[2:3]");
  EXPECT_THAT(assembly("v0 = v_fmaak_f32 v1, v2, 0x3f800000"), HasSubstr("0x3f800000"));
  EXPECT_THROW(assembly("v0 = v_add_f32 100, 200"), InternalError);
  EXPECT_THROW(assembly("s[0:1] = s_mov_b64 0x100000000:2"), InternalError);
}

TEST(Machine, TakesTheShortFormWhereItFits) {
  EXPECT_EQ(assembly("vcc_lo = v_cmp_lt_u32 s0, v1"), "v_cmp_lt_u32_e32 vcc_lo, s0, v1");
  EXPECT_EQ(assembly("s2 = v_cmp_lt_u32 s0, v1"), "v_cmp_lt_u32_e64 s2, s0, v1");
  EXPECT_EQ(assembly("v0 = v_add_f32 v1.neg, v2"), "v_add_f32_e64 v0, -v1, v2");
}

TEST(Machine, DropsImplicitOperands) {
  EXPECT_EQ(assembly("%s0@s4, %c1@scc = s_addc_u32 s1, 7, %c2@scc"), "s_addc_u32 s4, s1, 7");
}

}  // namespace
}  // namespace lanewise::mir
