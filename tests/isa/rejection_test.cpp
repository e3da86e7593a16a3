#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "helpers.h"
#include "support/error.h"

namespace lanewise::isa {
namespace {

using testing::HasSubstr;

struct Refusal {
  std::string_view line;
  std::string_view message;
};

/// Empty if the line assembles.
std::string complaint(std::string_view line, Target target = gfx1100()) {
  try {
    assembled(line, target);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

std::string complaint(const Inst& inst) {
  Code code;
  try {
    encode(inst, gfx1100(), code);
    return "";
  } catch (const Error& error) {
    return code.empty() ? error.what() : "";
  }
}

void expect_refusals(std::initializer_list<Refusal> refusals, Target target = gfx1100()) {
  for (const Refusal& refusal : refusals) {
    EXPECT_THAT(complaint(refusal.line, target), HasSubstr(refusal.message)) << refusal.line;
  }
}

Inst parsed(std::string_view line) { return parse(line, gfx1100()).inst; }

TEST(Rejection, ConstantBus) {
  expect_refusals({
      {"v_fma_f32 v0, s1, s2, s3", "constant bus"},
      {"v_fma_f32 v0, s1, s2, 0x1234", "constant bus"},
      {"v_fma_f32 v0, s1, s2, src_scc", "constant bus"},
      {"v_cndmask_b32 v0, s1, s2, vcc_lo", "constant bus"},
      {"v_div_fmas_f32 v0, s1, s2, v3", "constant bus"},
      {"v_lshlrev_b64 v[0:1], s1, s[2:3]", "constant bus"},
      {"v_mad_u64_u32 v[0:1], null, s2, s3, s[2:3]", "constant bus"},
  });
  EXPECT_EQ(complaint("v_fma_f32 v0, s1, s2, s1"), "");
  EXPECT_EQ(complaint("v_fma_f32 v0, s1, s2, null"), "");
  EXPECT_EQ(complaint("v_fma_f32 v0, 0x1234, s2, 0x1234"), "");
}

TEST(Rejection, Registers) {
  expect_refusals({
      {"s_mov_b64 s[1:2], 0", "def 0 is a misaligned"},
      {"s_load_b128 s[2:5], s[0:1], 0", "def 0 is a misaligned"},
      {"s_buffer_load_b32 s0, s[2:5], 0", "use 0 is a misaligned"},
      {"s_load_b32 m0, s[0:1], 0", "cannot be M0 or exec"},
      {"s_add_u32 s0, v1, s2", "use 0 cannot be a VGPR"},
      {"v_mov_b32 s0, v1", "def 0 cannot be a scalar"},
      {"v_readfirstlane_b32 m0, v1", "cannot be M0"},
      {"v_readlane_b32 s0, v1, 0x1234", "use 1 cannot be a literal"},
      {"v_cndmask_b32 v0, v1, v2, -1", "use 2 cannot be a constant"},
      {"v_mqsad_u32_u8 v[0:3], v[2:3], v4, v[8:11]", "overlaps"},
      {"global_load_b32 v0, v1, null", "cannot be null"},
      {"global_load_b32 v0, off, s[0:1]", "use 0 is missing"},
      {"buffer_load_b32 v0, off, s[0:3], 0 offen", "does not match offen"},
      {"s_waitcnt_vscnt s0, 0", "must be null"},
  });
  expect_refusals({{"v_cmp_eq_u32 s[1:2], v0, v1", "misaligned"}}, gfx1100(64));
}

TEST(Rejection, WhatTextCannotSay) {
  Inst inst = parsed("global_load_b128 v[0:3], v[0:1], off");
  inst.defs[0].reg = vgpr(253);
  EXPECT_THAT(complaint(inst), HasSubstr("past the last VGPR"));
  inst = parsed("s_load_b128 s[0:3], s[0:1], 0");
  inst.defs[0].reg = sgpr(104);
  EXPECT_THAT(complaint(inst), HasSubstr("past the last scalar"));
  inst = parsed("v_fmac_f32 v0, v1, v2");
  inst.uses[2].reg = vgpr(3);
  EXPECT_THAT(complaint(inst), HasSubstr("same as the first def"));
  inst = parsed("v_swap_b32 v0, v1");
  inst.uses[0].reg = vgpr(3);
  EXPECT_THAT(complaint(inst), HasSubstr("same as the first use"));
  inst = parsed("v_mov_b32 v0, v1");
  inst.uses[1].reg = vgpr(3);
  EXPECT_THAT(complaint(inst), HasSubstr("one too many"));
  inst = parsed("v_mov_b32 v0, v1");
  inst.uses[0].reg = agpr(3);
  EXPECT_THAT(complaint(inst), HasSubstr("cannot be an AGPR"));
  inst = parsed("v_mov_b32 v0, v1 row_shl:1");
  inst.modifiers.offset = 0x130;
  EXPECT_THAT(complaint(inst), HasSubstr("out of range"));
}

TEST(Rejection, ImmediatesAreCheckedAtBothEnds) {
  struct Range {
    std::string_view line;
    int lowest;
    int highest;
  };
  for (const Range& range : std::initializer_list<Range>{
           {"global_load_b32 v0, v[0:1], off", -4096, 4095},
           {"scratch_load_b32 v0, off, s0", -4096, 4095},
           {"flat_load_b32 v0, v[0:1]", 0, 4095},
           {"buffer_load_b32 v0, off, s[0:3], 0", 0, 4095},
           {"ds_load_b32 v0, v0", 0, 65535},
           {"s_load_b32 s0, s[0:1]", -0x100000, 0xfffff},
           {"s_buffer_load_b32 s0, s[0:3]", 0, 0xfffff},
           {"s_branch 0", -32768, 32767},
           {"s_movk_i32 s0, 0", -32768, 32767},
           {"s_cmpk_eq_u32 s0, 0", 0, 65535},
           {"s_sendmsg_rtn_b32 s0, 0", 0, 255},
           {"s_barrier", 0, 0},
           {"buffer_gl0_inv", 0, 0},
           {"v_mov_b32 v0, v1", 0, 0},
       }) {
    Inst inst = parsed(range.line);
    for (const int offset : {range.lowest - 1, range.lowest, range.highest, range.highest + 1}) {
      inst.modifiers.offset = offset;
      EXPECT_EQ(complaint(inst).empty(), offset >= range.lowest && offset <= range.highest)
          << range.line << " with " << offset;
    }
  }
}

TEST(Rejection, Modifiers) {
  expect_refusals({
      {"v_add_nc_u32 v0, -v1, v2", "takes no neg"},
      {"v_div_scale_f32 v0, s0, |v1|, v2, v3", "takes no abs"},
      {"v_pk_add_f16 v0, |v1|, v2", "takes no abs"},
      {"v_dot4_i32_iu8 v0, v1, v2, v3 neg_hi:[1,0,0]", "takes no neg_hi"},
      {"v_add_f32 v0, v1, v2 op_sel:[1,0,0]", "has no halves"},
      {"v_add_f32 v0, v1, v2 op_sel:[0,0,1]", "def 0 takes no such modifier"},
      {"v_and_b32 v0, v1, v2 clamp", "clamp does not apply"},
      {"v_add_nc_u32 v0, v1, v2 mul:2", "output modifier does not apply"},
      {"v_mov_b32 v0, v1 row_mask:1", "row_mask does not apply"},
      {"s_load_b32 s0, s[0:1], 0 slc", "slc does not apply"},
      {"ds_load_b32 v0, v1 glc", "glc does not apply"},
      {"global_atomic_add_u32 v[0:1], v2, off glc", "glc does not apply"},
      {"image_gather4 v[0:3], v0, s[0:7], s[8:11] dmask:3 dim:1D", "one channel"},
      {"image_load v0, [v0, v1], s[0:7] dmask:1 dim:3D", "use 4"},
  });
}

TEST(Rejection, Forms) {
  expect_refusals({
      {"v_add_f32_e32 v0, v1, s2", "use 1 needs the long"},
      {"v_add_f32_e32 v0, -v1, v2", "use 0 needs the long"},
      {"v_add_f32_e32 v0, v1, v2 clamp", "clamp needs the long"},
      {"v_add_f16_e32 v128.l, v1.l, v2.l", "def 0 needs the long"},
      {"v_cmp_eq_u32_e32 s0, v1, v2", "def 0 needs the long"},
      {"v_cndmask_b32_e32 v0, v1, v2, s0", "use 2 needs the long"},
      {"v_fmaak_f32_e64 v0, v1, v2, 0x1234", "no long encoding"},
      {"v_mul_lo_u32 v0, v1, v2 row_shl:1", "no DPP form"},
      {"v_mov_b32 v0, s1 row_shl:1", "must be a VGPR"},
      {"v_fma_f32 v0, v1, v2, 0x1234 row_shl:1", "cannot be a literal"},
  });
}

TEST(Rejection, Pairs) {
  expect_refusals({
      {"v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v2", "pair"},
      {"v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v5", "pair"},
      {"v_dual_mov_b32 v0, 0x1234 :: v_dual_mov_b32 v1, 0x4321", "pair"},
      {"v_dual_and_b32 v0, v1, v2 :: v_dual_mov_b32 v1, v2", "pair"},
      {"v_dual_mov_b32 v0, v1 :: v_dual_or_b32 v1, v2, v3", "pair"},
      {"v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v1, -v2, v3", "pair"},
      {"v_dual_mov_b32 v0, v1 row_shl:1 :: v_dual_mov_b32 v1, v2", "pair"},
  });
  expect_refusals({{"v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v2", "pair"}}, gfx1100(64));
}

TEST(Rejection, Syntax) {
  expect_refusals({
      {"", "expected a name"},
      {"v_frobnicate v0", "unknown instruction 'v_frobnicate'"},
      {"ds_cmpst_b32 v0, v1, v2", "unknown instruction"},
      {"s_mov_b32_e32 s0, s1", "unknown instruction"},
      {"v_mov_b32 v0", "expected a register at column 13"},
      {"v_mov_b32 v256, v0", "from 0 to 255"},
      {"v_mov_b32 v[0:1], v0", "covers 1 registers, not 2"},
      {"v_mov_b32 v0, v1.h", "expected a modifier"},
      {"v_mov_b32 v0, 0x100000000", "can hold"},
      {"v_mov_b32 v0, 99999999999999999999999", "expected an integer"},
      {"v_add_f16 v0.l, 70000.0, v0.l", "can hold"},
      {"v_add_f64 v[0:1], 0.1, v[0:1]", "can hold"},
      {"v_fma_f32 v0, 0x1234, 0x4321, v0", "one literal"},
      {"v_mov_b32_dpp v0, v1", "a DPP control"},
      {"v_dual_mov_b32 v0, v1", "expected '::'"},
      {"v_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v2", "end of the line"},
      {"global_atomic_add_u32 v0, v[0:1], v2, off", "expected glc"},
      {"s_waitcnt vmcnt(64)", "from 0 to 63"},
  });
}

TEST(Rejection, WhatOnlyOtherProcessorsHave) {
  expect_refusals(
      {
          {"v_add_f16 v0, v1, v2", "gfx700 has no instruction"},
          {"v_mov_b32 v0, v1 row_shl:1", "no DPP form"},
          {"s_load_dword s0, s[0:1], s2 offset:4", "cannot go with an offset register"},
          {"flat_load_dword v0, v[0:1] offset:4", "out of range"},
          {"buffer_load_dword v0, v[0:1], s[0:3], 0 offen addr64", "cannot go with offen"},
          {"s_mov_b32 s0, ttmp12", "past the last scalar"},
      },
      target_named("gfx700"));
  expect_refusals(
      {
          {"v_add_f32_sdwa v0, s1, v2", "must be a VGPR with SDWA"},
          {"v_cmp_eq_u32_sdwa s[0:1], v1, v2", "must be VCC"},
          {"v_mad_f16 v0, v1, v2, v3 op_sel:[1,0,0,0]", "has no halves"},
          {"s_mov_b32 s0, src_shared_base", "cannot be this register"},
          {"s_mov_b32 s102, 0", "a register that this processor has"},
          {"s_waitcnt vmcnt(16)", "from 0 to 15"},
      },
      target_named("gfx803"));
  expect_refusals(
      {
          {"v_fma_f32 v0, v1, v2, 0x1234", "cannot be a literal"},
          {"v_add_f32 v0, 0x1234, v2 clamp", "no literal in the long encoding"},
          {"v_add_co_u32 v0, null, v1, v2", "cannot be null"},
          {"v_cndmask_b32 v0, s0, v1, vcc", "constant bus"},
          {"v_mov_b32 v0, v1 row_xmask:1", "out of range"},
          {"v_mov_b32 v0, v1 dpp8:[0,1,2,3,4,5,6,7]", "no DPP form"},
          {"scratch_load_dword v0, v1, s2", "cannot go with a vector address"},
          {"global_load_dword a0, v[0:1], off", "cannot be an AGPR"},
          {"global_atomic_add_f32 v0, v[0:1], v2, off glc", "def 0 cannot be a VGPR"},
          {"v_mfma_f32_4x4x1f32 v[0:3], v0, v1, v[0:3]", "def 0 cannot be a VGPR"},
      },
      target_named("gfx908"));
  expect_refusals(
      {
          {"v_mac_f32 v0, v1, v2", "gfx950 has no instruction"},
          {"v_add_f64 v[0:1], v[1:2], v[4:5]", "use 0 is a misaligned vector"},
          {"ds_write2_b32 v0, a1, v2", "same register file"},
          {"v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, v[0:3]", "the result's register file"},
          {"v_mfma_f32_32x32x2_f32 a[0:15], v0, v1, a[2:17]", "overlaps part"},
          {"v_mfma_f32_16x16x128_f8f6f4 a[0:3], v[0:7], v[8:15], a[0:3] cbsz:4", "covers 4 registers, not 8"},
          {"v_dot2_f32_f16 v0, v1, v2, v3 op_sel_hi:[0,1,1]", "must be read whole"},
          {"v_mov_b64 v[0:1], v[2:3] row_shl:1", "out of range"},
      },
      target_named("gfx950"));
  expect_refusals(
      {
          {"s_barrier", "gfx1201 has no instruction"},
          {"s_barrier_signal s0", "a constant or M0"},
          {"buffer_load_b32 v0, off, s[0:3], 0", "use 2 cannot be"},
          {"global_load_b32 v0, v[0:1], off glc", "glc does not apply"},
          {"global_load_b32 v0, v[0:1], off th:TH_STORE_NT", "a temporal hint"},
      },
      target_named("gfx1201", 32));
}

TEST(Rejection, OffsetsEndWhereTheProcessorSays) {
  for (const Processor& processor : processors()) {
    const Target target{&processor, 64};
    const auto expect_last = [&](std::string_view line, int last, int next) {
      Inst inst = parse(line, target).inst;
      inst.modifiers.offset = last;
      EXPECT_TRUE(is_encodable(inst, target)) << line << " on " << processor.name;
      inst.modifiers.offset = next;
      EXPECT_FALSE(is_encodable(inst, target)) << line << " on " << processor.name;
    };
    const int buffer_end = 1 << processor.buffer_offset_bits;
    expect_last("buffer_load_b32 v0, off, s[0:3], s4", buffer_end - 1, buffer_end);
    if (!target.has(Feature::global_instructions)) continue;
    const int global_end = 1 << (processor.global_offset_bits - 1);
    expect_last("global_load_b32 v0, v[0:1], off", global_end - 1, global_end);
    expect_last("global_load_b32 v0, v[0:1], off", -global_end, -global_end - 1);
    const int scalar_end = 1 << (processor.scalar_offset_bits - 1);
    expect_last("s_load_b32 s0, s[0:1]", scalar_end - 1, scalar_end);
  }
}

TEST(Rejection, WordsThatMeanNothing) {
  for (const Code& code : std::initializer_list<Code>{
           {},
           {0xffffffff, 0xffffffff},
           {0xbe80ff00},              // An unassigned SOP1 opcode.
           {0xbe8000d1},              // s_mov_b32 from a reserved source.
           {0xbe810100},              // s_mov_b64 to an odd register.
           {0xd6130000, 0x000c0401},  // v_fma_f32 of three SGPRs.
       }) {
    EXPECT_FALSE(decode(code, gfx1100())) << testing::PrintToString(code);
  }
}

}  // namespace
}  // namespace lanewise::isa
