#include <gtest/gtest.h>

#include <bit>

#include "cases.h"
#include "emulator/elements.h"
#include "emulator/floats.h"
#include "emulator/lanes.h"
#include "emulator/semantics.h"

namespace lanewise::emulator {
namespace {

TEST(Semantics, CoverEveryInstructionButSomeForImagesAndTransposition) {
  for (const Processor& processor : processors()) {
    const Target target = Snippet{.processor = processor.name}.target();
    for (const isa::InstInfo& row : isa::kTable) {
      const isa::Inst inst{.op = static_cast<isa::Op>(&row - isa::kTable.data())};
      if (!isa::is_available(inst.op, target)) continue;
      const bool is_left_out = row.name.find("_pck") != std::string_view::npos ||
                               row.name == "image_get_lod" || row.name == "image_gather4h" ||
                               row.name == "ds_load_b96_tr_b6";
      EXPECT_EQ(static_cast<bool>(bind({.inst = inst}, target)), !is_left_out)
          << row.name << " on " << processor.name;
    }
  }
}

TEST(NarrowFloats, SurviveTheRoundTripAndRoundToEven) {
  for (const std::string_view processor : {"gfx942", "gfx950"}) {
    for (const std::string_view name : {"fp8", "bf8", "fp6", "bf6", "fp4"}) {
      const Element element =
          element_named(name, Snippet{.processor = processor}.target()).value_or(Element());
      for (unsigned bits = 0; bits + 1 < 1U << element.width; ++bits) {
        const double value = element.decode(bits), next = element.decode(bits + 1);
        if (!std::isnan(value)) ASSERT_EQ(element.encode(value), bits) << name;
        if (!std::isfinite(next) || !(std::abs(next) > std::abs(value))) continue;
        ASSERT_EQ(element.encode((value + next) / 2), bits + bits % 2) << name;
      }
    }
  }
}

TEST(Halves, SurviveTheRoundTripAndRoundEachWay) {
  for (unsigned bits = 0; bits <= 0xffff; ++bits) ASSERT_EQ(double_to_half(half_to_double(bits)), bits);
  for (unsigned bits = 0; bits < 0x7bff; ++bits) {
    const double middle = (half_to_double(bits) + half_to_double(bits + 1)) / 2;
    ASSERT_EQ(double_to_half(middle), bits + bits % 2);
    ASSERT_EQ(double_to_half(middle, Rounding::up), bits + 1);
    ASSERT_EQ(double_to_half(-middle, Rounding::up), 0x8000 | bits);
    ASSERT_EQ(double_to_half(middle, Rounding::toward_zero), bits);
  }
  EXPECT_EQ(double_to_half(65520), 0x7c00);
  EXPECT_EQ(double_to_half(1e9, Rounding::down), 0x7bff);
}

// clang-format off
TEST(Transcendentals, RoundAsTheHostsDoublesDo) {
  const auto agree = [](std::string_view name, double (*reference)(double), float value) {
    std::array<u32, 1> source{std::bit_cast<u32>(value)}, result{};
    find_float_row(name).value_or(LaneRow{}).compute({{source.data()}, result.data()}, {1});
    return result[0] == std::bit_cast<u32>(static_cast<float>(reference(value)));
  };
  constexpr u32 kLeastNormal = 0x00800000, kInfinity = 0x7f800000, kPrimeStep = 100'003;
  for (u32 bits = kLeastNormal; bits < kInfinity; bits += kPrimeStep) {
    const auto value = std::bit_cast<float>(bits);
    ASSERT_TRUE(agree("v_log_f32", std::log2, value)) << value;
    ASSERT_TRUE(agree("v_exp_f32", std::exp2, value) && agree("v_exp_f32", std::exp2, -value)) << value;
  }
}

TEST(Values, Scalar) {
  check({
      {"s_add_u32 s4, -1, 2; s_addc_u32 s4, s4, 5; v_mov_b32 v2, s4", 7},
      {"s_add_i32 s4, 0x7fffffff, 1; v_mov_b32 v2, src_scc", 1},
      {"s_mov_b32 s4, 0xf80; s_bfe_i32 s4, s4, 0x40008; v_mov_b32 v2, s4", 0xffffffff},
      {"s_mov_b64 s[4:5], 0x80000000; v_mov_b32 v2, s5", 0},
      {"s_ashr_i64 s[4:5], 0x80000000, 1; v_mov_b32 v2, s5", 0xffffffff},
      {"s_movk_i32 s4, 0xfffe; s_mulk_i32 s4, 0x3; s_addk_i32 s4, 0xffff; v_mov_b32 v2, s4", 0xfffffff9},
      {"s_mov_b32 s4, 0xffff; s_cmpk_eq_u32 s4, 0xffff; v_mov_b32 v2, src_scc", 1},
      {"s_mov_b32 s4, 0xffff; s_cmpk_eq_i32 s4, 0xffff; v_mov_b32 v2, src_scc", 0},
      {"s_or_saveexec_b32 s4, 6; s_mov_b32 s5, exec_lo; s_mov_b32 exec_lo, s4; v_lshl_or_b32 v2, s5, 4, s4", 0x71},
      {"s_wqm_b32 s4, 0x102; v_mov_b32 v2, s4", 0xf0f},
      {"s_mov_b32 m0, 2; s_movreld_b32 s4, 9; s_movrels_b32 s8, s4; v_add_nc_u32 v2, s6, s8", 18},
      {"v_mov_b32 v2, 1; s_call_b64 s[4:5], 1; s_branch 2; v_mov_b32 v2, 5; s_setpc_b64 s[4:5]", 5},
  });
}

TEST(Values, Integer) {
  check({
      {"v_add_co_u32 v2, s4, -1, 3; v_add_co_ci_u32 v2, null, v2, 10, s4", 13},
      {"v_sub_nc_u32 v2, 1, 2 clamp", 0},
      {"v_add_nc_i32 v2, 0x7fffffff, 2 clamp", 0x7fffffff},
      {"v_mad_u64_u32 v[3:4], null, -1, -1, 1; v_mov_b32 v2, v4", 0xfffffffe},
      {"v_mul_hi_i32_i24 v2, 0x800000, 0x800000", 0x4000},
      {"v_mov_b32 v3, 0x80332211; v_mov_b32 v4, 0x0c090402; v_perm_b32 v2, 5, v3, v4", 0x00ff0533},
      {"v_med3_i32 v2, -5, 9, 3", 3},
      {"v_cls_i32 v2, 0xffff0000", 16},
      {"v_mov_b32 v2, 0x11112222; v_add_nc_u16 v2.h, v2.l, v2.h", 0x33332222},
      {"v_mov_b32 v3, 0x00080001; v_alignbit_b32 v2, 1, 0x200, v3.h", 0x01000002},
      {"v_mov_b32 v3, 0x00010002; v_alignbyte_b32 v2, 1, 0x200, v3.h", 0x01000002},
      {"v_mov_b32 v2, 0x11112222; v_swap_b16 v2.l, v2.h", 0x22221111},
      {"v_mov_b32 v3, 0x70000001; v_pk_add_i16 v2, v3, v3 op_sel:[1,0] clamp", 0x7fff7001},
      {"v_mov_b32 v3, 0x02ff; v_dot4_i32_iu8 v2, v3, v3, 1 neg_lo:[1,0,0]", static_cast<uint32_t>(-250)},
      {"v_mov_b32 v2, 3; v_mov_b32 v3, 4; v_dual_mov_b32 v3, v2 :: v_dual_mov_b32 v2, v3; v_lshl_or_b32 v2, v2, 4, v3", 0x43},
      {"s_mov_b32 m0, 3; v_movreld_b32 v4, 8; v_movrels_b32 v2, v4; v_add_nc_u32 v2, v2, v7", 16},
      {"v_mov_b32 v8, 0x04030201; v_mov_b32 v9, 9; v_mov_b32 v7, 0; v_mqsad_u32_u8 v[12:15], v[8:9], 1, v[4:7]; v_mov_b32 v2, v15", 3},
  });
}

TEST(Values, Float) {
  check({
      {"v_fma_f32 v2, -|2.0|, 4.0, 1.0", 0xc0e00000},
      {"v_add_f32 v2, 1.0, 2.0 clamp", 0x3f800000},
      {"v_add_f32 v2, 0x7fc00000, 2.0 clamp", 0},
      {"v_max_f32 v2, 0x7f800001, 1.0", 0x7fc00001},
      {"v_max_f32 v2, 0x7fc00001, 1.0", 0x3f800000},
      {"v_min_f32 v2, 0, 0x80000000", 0x80000000},
      {"v_fract_f32 v2, 0x80800000", 0x3f7fffff},
      {"v_sin_f32 v2, 0x3f400000", 0xbf800000},
      {"v_cos_f32 v2, 0x3e800000", 0},
      {"v_rcp_f32 v2, 0x00400000", 0x7f800000},
      {"v_cvt_i32_f32 v2, 0x7f000000", 0x7fffffff},
      {"v_cmp_class_f16 s4, 0x8001, 16; v_mov_b32 v2, s4", 1},
      {"v_cmp_nlt_f32 s4, 0x7fc00000, 0; v_mov_b32 v2, s4", 1},
      {"v_cmp_neq_f32 s4, 0x80000000, 0; v_mov_b32 v2, s4", 0},
      {"v_add_f64 v[3:4], 0x40080000, 1.0; v_mov_b32 v2, v4", 0x40100000},
      {"v_trig_preop_f64 v[3:4], 1.0, 0; v_mov_b32 v2, v3", 0x6dc9c882},
      {"v_mov_b32 v3, 0x40003c00; v_pk_mul_f16 v2, v3, 2.0 op_sel_hi:[1,0] neg_hi:[1,0]", 0xc4004000},
      {"v_mov_b32 v3, 0xc0003c00; v_fma_mix_f32 v2, |v3|, v3, 1.0 op_sel:[1,0,0] op_sel_hi:[1,1,0]", 0x40400000},
      {"v_mov_b32 v2, 7; v_fma_mixhi_f16 v2, 2.0, 2.0, 0", 0x44000007},
      {"v_mov_b32 v3, 0x40003c00; v_dot2_f32_f16 v2, v3, v3, 1.0", 0x40c00000},
      {"v_mov_b32 v2, 0x40003c00; v_pk_fmac_f16 v2, v2, v2", 0x46004000},
  });
}

TEST(Values, FloatModes) {
  check({
      {"v_mul_f32 v2, 0x00800000, 0.5", 0x00400000},
      {"s_denorm_mode 12; v_mul_f32 v2, 0x00800000, 0.5", 0},
      {"s_denorm_mode 13; v_mul_f32 v2, 0x00400000, 2.0", 0x00800000},
      {"s_denorm_mode 14; v_mul_f32 v2, 0x00400000, 2.0", 0},
      {"s_denorm_mode 3; v_cvt_f32_f16 v2, 1", 0},
      {"s_round_mode 0x1; v_add_f32 v2, 1.0, 0x30000000", 0x3f800001},
      {"s_round_mode 0x4; v_add_f32 v2, 1.0, 0x30000000", 0x3f800000},
      {"s_round_mode 0x1; v_rndne_f32 v2, 0x40200000", 0x40000000},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 3; v_mov_b32 v2, 0; v_cvt_f16_f32 v2.l, 0x3f803fff", 0x3c01},
      {"s_round_mode 0x3; v_cvt_f32_u32 v2, -1", 0x4f7fffff},
      {"s_round_mode 0xf; v_cvt_f32_u32 v2, 0", 0},
      {"s_round_mode 0xa; v_cvt_f32_u32 v2, 0", 0},
      {"s_round_mode 0x1; v_log_f32 v2, 4.0", 0x40000000},
      {"s_round_mode 0x2; v_log_f32 v2, 1.0", 0},
      {"s_round_mode 0x3; v_exp_f32 v2, 0x43480000", 0x7f7fffff},
      {"s_round_mode 0x3; v_exp_f32 v2, 0x7f800000", 0x7f800000},
      {"s_round_mode 0x3; v_div_fixup_f32 v2, 0x7f800000, 0.5, -1.0", 0xff7fffff},
      {"s_round_mode 0x1; v_mov_b32 v3, 0x7f000000; v_div_fixup_f32 v2, 0, v3, 0x00800000", 1},
      {"s_round_mode 0x8; v_trig_preop_f64 v[4:5], 1.0, 31; v_mov_b32 v2, v5", 0},
      {"s_getreg_b32 s4, hwreg(HW_REG_MODE, 0, 10); v_mov_b32 v2, s4", 0x3f0},
      {"v_add_f32 v2, 1.0, 1.0 mul:4", 0x40000000},
  });
  check({
      {"v_add_f32 v2, 1.0, 1.0 mul:4", 0x41000000},
      {"v_max_f32 v2, 0x7f800001, 1.0", 0x3f800000},
      {"v_add_f32 v2, 0x7fc00000, 2.0 clamp", 0x7fc00000},
  }, {.mode = {.f32_denormals = false, .ieee = false, .dx10_clamp = false}});
}

TEST(Values, ModeSetFromARegister) {
  const auto product = [](std::string_view denormals) {
    return "s_mov_b32 s4, " + std::string(denormals) +
           "; s_setreg_b32 hwreg(HW_REG_MODE, 4, 2), s4; v_mov_b32 v3, 0x00800000; v_mul_f32 v2, 0.5, v3";
  };
  const std::string_view rounds_up = "s_mov_b32 s4, 1; s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s4;"
                                     "v_mov_b32 v3, 0x30000000; v_add_f32 v2, 1.0, v3";
  for (const std::string_view processor : {"gfx700", "gfx942", "gfx1030", "gfx1201"}) {
    check({{product("0"), 0}, {rounds_up, 0x3f800001}}, {.processor = processor});
    check({{product("3"), 0x00400000}}, {.processor = processor, .mode = {.f32_denormals = false}});
  }
}

TEST(Values, WritelaneIgnoresExec) {
  check_lanes({.code = "v_mov_b32 v2, 0; s_mov_b32 exec_lo, 0; v_writelane_b32 v2, 7, 5; s_mov_b32 exec_lo, -1"},
              [](uint32_t n) { return n == 5 ? 7 : 0; });
}

TEST(Values, Memory) {
  check({
      {"global_load_i8 v2, v1, s[2:3] offset:7; s_waitcnt vmcnt(0)", 0xffffff88},
      {"v_mov_b32 v2, 1; global_load_d16_hi_b16 v2, v1, s[2:3] offset:1; s_waitcnt vmcnt(0)", 0x33220001},
      {"v_mov_b32 v4, 5; v_mov_b32 v5, 0x44332211; global_atomic_cmpswap_b32 v1, v[4:5], s[2:3];"
       "global_atomic_inc_u32 v2, v1, v4, s[2:3] glc; s_waitcnt vmcnt(0)", 5},
      {"v_mov_b32 v3, 9; ds_store_2addr_b32 v1, v0, v3 offset1:2; ds_load_b32 v2, v1 offset:8; s_waitcnt lgkmcnt(0)", 9},
      {"v_mov_b32 v3, 9; ds_store_b32 v1, v0; ds_cmpstore_b32 v1, v3, v0; ds_add_rtn_u32 v2, v1, v3; s_waitcnt lgkmcnt(0)", 9},
      {"s_mov_b64 s[4:5], src_shared_base; v_mov_b32 v4, 4; v_mov_b32 v5, s5; flat_store_b32 v[4:5], v4 offset:4;"
       "ds_load_b32 v2, v4 offset:4; s_waitcnt lgkmcnt(0)", 4},
      {"s_mov_b64 s[4:5], src_private_base; v_mov_b32 v4, 4; v_mov_b32 v5, s5; scratch_store_b32 off, v4, off offset:4;"
       "flat_load_b32 v2, v[4:5]; s_waitcnt vmcnt(0) lgkmcnt(0)", 4},
  }, {.lds_bytes = 16, .scratch_bytes = 16, .buffer = {0x44332211, 0x88776655}});
}

TEST(Values, Buffers) {
  const auto with_resource = [](std::string_view word3, std::string_view code) {
    const std::string text = "s_mov_b64 s[4:5], s[2:3]; s_mov_b32 s6, 8; s_mov_b32 s7, " + std::string(word3) + ";" +
                             std::string(code) + "; s_waitcnt vmcnt(0) lgkmcnt(0)";
    return Snippet{.code = text, .buffer = {1, 0x00ff8000, 3}}.run();
  };
  EXPECT_EQ(with_resource("0x31016fac", "buffer_load_b64 v[2:3], off, s[4:7], 0 offset:4")[0], 0x00ff8000);
  EXPECT_EQ(with_resource("0x31016fac", "buffer_load_b32 v2, v1, s[4:7], 0 offen offset:8")[0], 0);
  EXPECT_EQ(with_resource("0x31016fac", "buffer_store_b32 v0, off, s[4:7], 0 offset:8")[2], 3);
  EXPECT_EQ(with_resource("0x21016fac", "buffer_store_b32 v0, off, s[4:7], 0 offset:8")[2], 0);
  EXPECT_EQ(with_resource("0x31016fac", "s_buffer_load_b64 s[8:9], s[4:7], 0x4; s_waitcnt lgkmcnt(0); v_mov_b32 v2, s9")[0], 0);
  EXPECT_EQ(with_resource("0x3102afae", "buffer_load_format_x v2, off, s[4:7], 0 offset:4")[0], 0x3f800000);
  EXPECT_EQ(with_resource("0x31016fac",
                          "tbuffer_load_format_x v2, off, s[4:7], 0 format:[BUF_FMT_16_SINT] offset:4")[0], 0xffff8000);
  EXPECT_EQ(with_resource("0x31016fac", "v_mov_b32 v4, 2.0; v_mov_b32 v5, -1.0;"
                          "tbuffer_store_format_xy v[4:5], off, s[4:7], 0 format:[BUF_FMT_8_8_SNORM] offset:4")[1], 0x00ff817f);
}

TEST(Values, CrossLane) {
  check_lanes({.code = "v_mov_b32 v2, 64; v_mov_b32_dpp v2, v0 row_shr:1 row_mask:0xf bank_mask:0xf"},
              [](uint32_t n) { return n % 16 == 0 ? 64 : n - 1; });
  check_lanes({.code = "v_mov_b32 v2, 64; v_mov_b32_dpp v2, v0 row_shl:2 row_mask:0x2 bank_mask:0xe bound_ctrl:1"},
              [](uint32_t n) { return n < 20 ? 64 : n < 30 ? n + 2 : 0; });
  check_lanes({.code = "v_add_nc_u32_dpp v2, v0, v0 dpp8:[7,6,5,4,3,2,1,0]"}, [](uint32_t n) { return n + (n ^ 7); });
  check_lanes({.code = "s_mov_b32 s4, 0x76543210; v_permlanex16_b32 v2, v0, s4, 0xfedcba98"}, [](uint32_t n) { return n ^ 16; });
  check_lanes({.code = "v_permlane64_b32 v2, v0", .wave_size = 64}, [](uint32_t n) { return n ^ 32; });
  check_lanes({.code = "ds_bpermute_b32 v2, v1, v0 offset:4; s_waitcnt lgkmcnt(0)", .wave_size = 64},
              [](uint32_t n) { return (n & 32) | (n + 1) % 32; });
  check_lanes({.code = "ds_permute_b32 v2, v1, v0 offset:4; s_waitcnt lgkmcnt(0)"}, [](uint32_t n) { return (n + 31) % 32; });
  check_lanes({.code = "ds_swizzle_b32 v2, v0 offset:swizzle(SWAP,4); s_waitcnt lgkmcnt(0)"}, [](uint32_t n) { return n ^ 4; });
  check_lanes({.code = "v_mbcnt_lo_u32_b32 v2, -1, 0; v_mbcnt_hi_u32_b32 v2, -1, v2", .wave_size = 64}, [](uint32_t n) { return n; });
  check_lanes({.code = "v_mov_b32 v2, 0; v_readlane_b32 s4, v1, 35; v_writelane_b32 v2, s4, 5"},
              [](uint32_t n) { return n == 5 ? 12 : 0; });
  check_lanes({.code = "v_mov_b32 v2, 0; v_cmpx_lt_u32 40, v0; v_readfirstlane_b32 s4, v0; v_mov_b32 v2, s4; s_mov_b64 exec, -1",
               .wave_size = 64}, [](uint32_t n) { return n > 40 ? 41 : 0; });
}

// Every element of A's row r is r and of B's column c is c + 1, so D[r][c] is 16 r (c + 1) + 1.
TEST(Values, MatrixLayout) {
  const std::string factors = "v_and_b32 v3, 15, v0; v_mul_lo_u32 v4, v3, 0x11111111; v_mov_b32 v5, v4;"
                              "v_min_u32 v3, 14, v3; v_add_nc_u32 v3, 1, v3; v_mul_lo_u32 v6, v3, 0x11111111; v_mov_b32 v7, v6;";
  const auto element = [](uint32_t row, uint32_t lane) { return 16 * row * std::min(lane % 16 + 1, 15U) + 1; };
  check_lanes({.code = factors + "v_wmma_i32_16x16x16_iu4 v[8:15], v[4:5], v[6:7], 1; v_mov_b32 v2, v11"},
              [&](uint32_t n) { return element(6 + n / 16, n); });
  check_lanes({.code = factors + "v_wmma_i32_16x16x16_iu4 v[8:11], v[4:5], v[6:7], 1; v_mov_b32 v2, v11", .wave_size = 64},
              [&](uint32_t n) { return element(12 + n / 16, n); });
}

TEST(Values, WmmaIgnoresExec) {
  check_lanes({.code = "v_mov_b32 v4, 0; v_mov_b32 v5, 0; s_mov_b32 exec_lo, 1;"
                       "v_wmma_i32_16x16x16_iu4 v[8:15], v[4:5], v[4:5], 7; s_mov_b32 exec_lo, -1; v_mov_b32 v2, v9"},
              [](uint32_t) { return 7; });
}

TEST(Families, SixteenBitResultsClearOrKeepTheOtherHalf) {
  const std::string_view add = "v_mov_b32 v2, -1; v_mov_b32 v3, 2; v_add_nc_u16 v2, v3, v3";
  const std::string_view mad = "v_mov_b32 v2, -1; v_mad_u16 v2, 2, 3, 4";
  check({{add, 4}, {mad, 10}}, {.processor = "gfx803"});
  check({{add, 4}, {mad, 0xffff000a}, {"v_mov_b32 v2, -1; v_mad_legacy_u16 v2, 2, 3, 4", 10},
         {"v_mov_b32 v2, -1; v_pk_add_u16 v2, 1, 2 op_sel_hi:[0,0]", 0x30003}}, {.processor = "gfx900"});
  check({{add, 0xffff0004}, {mad, 0xffff000a}}, {.processor = "gfx1030"});

  const std::string_view load = "v_mov_b32 v2, 5; global_load_d16_hi_b16 v2, v1, s[2:3]; s_waitcnt vmcnt(0)";
  check({{load, 0x90005}}, {.processor = "gfx900", .buffer = {9}});
  check({{load, 0x9dbdb}}, {.processor = "gfx906", .buffer = {9}});
}

TEST(Families, Gcn) {
  check({
      {"v_mov_b32 v3, 3; v_lshl_b32 v2, 1, v3", 8},
      {"v_mov_b32 v3, 1; v_max_f32 v2, v3, v3", 1},
      {"v_mov_b32 v3, 0x3f800001; v_mov_b32 v2, 0xbf800002; v_mac_f32 v2, v3, v3", 0},
      {"v_mov_b32 v3, 0x7fc00000; v_min_legacy_f32 v2, 1.0, v3", 0x7fc00000},
      {"v_rsq_clamp_f32 v2, 0", 0x7f7fffff},
      {"v_cmpx_eq_u32 vcc, 0, v0; v_mov_b32 v2, vcc_lo", 1},
      {"s_mov_b64 s[4:5], 0; s_mov_b32 s6, 0; s_mov_b32 s7, 0xf000; v_mov_b32 v4, s2; v_mov_b32 v5, s3;"
       "buffer_load_b32 v2, v[4:5], s[4:7], 0 addr64 offset:4; s_waitcnt vmcnt(0)", 6},
      {"s_mov_b64 s[4:5], s[2:3]; s_mov_b32 s6, 4; s_mov_b32 s7, 0xf000; buffer_load_b32 v2, off, s[4:7], 4; s_waitcnt vmcnt(0)", 0},
  }, {.processor = "gfx700", .mode = {.f32_denormals = false}, .buffer = {5, 6}});
  check({
      {"v_mov_b32 v3, 0x8000ff; v_mov_b32 v2, -1;"
       "v_add_u32_sdwa v2, sext(v3), v3 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_0 src1_sel:WORD_1", 0xffff7fff},
      {"v_mov_b32 v3, 0x80; v_mov_b32_sdwa v2, v3 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:DWORD", 0xffff8000},
      {"v_mov_b32 v3, 0x40003c00; v_add_f16_sdwa v2, -v3, v3 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_0 src1_sel:WORD_1",
       0x3c000000},
      {"v_mov_b32 v6, 9; s_set_gpr_idx_on 2, gpr_idx(SRC0); v_mov_b32 v2, v4; s_set_gpr_idx_off", 9},
      {"s_set_gpr_idx_on 3, gpr_idx(DST); v_mov_b32 v4, 8; s_set_gpr_idx_off; v_mov_b32 v2, v7", 8},
      {"v_mov_b32 v7, 1.0; v_mov_b32 v3, 2.0; s_set_gpr_idx_on 3, gpr_idx(DST); v_mac_f32 v4, v3, v3; s_set_gpr_idx_off; v_mov_b32 v2, v7", 0x40a00000},
      {"v_mov_b32 v2, 1.0; v_mov_b32 v3, 2.0; s_set_gpr_idx_on 3, gpr_idx(SRC2); v_mac_f32 v2, v3, v3; s_set_gpr_idx_off", 0x40a00000},
      {"v_mov_b32 v7, 1.0; s_set_gpr_idx_on 3, gpr_idx(SRC2); v_madmk_f32 v2, 2.0, 0x40000000, v4; s_set_gpr_idx_off", 0x40a00000},
      {"v_mov_b32 v6, 9; s_set_gpr_idx_on 0x102, gpr_idx(SRC0); v_readlane_b32 s4, v4, 0; s_set_gpr_idx_off; v_mov_b32 v2, s4", 9},
      {"v_mov_b32 v5, 4; v_mov_b32 v6, 9; s_set_gpr_idx_on 1, gpr_idx(SRC0); v_mov_b32 v2, v4; s_add_u32 m0, m0, 1; v_add_nc_u32 v2, v4, v2;"
       "s_set_gpr_idx_off", 13},
      {"s_mov_b64 s[4:5], s[2:3]; s_mov_b32 s6, 8; s_mov_b32 s7, 0x27fac; v_mov_b32 v3, 0;"
       "tbuffer_load_format_x v2, off, s[4:7], 4 format:[BUF_DATA_FORMAT_8,BUF_NUM_FORMAT_USCALED]; s_waitcnt vmcnt(0)", 0x40c00000},
      {"s_add_u32 s8, s8, s14; s_addc_u32 s9, s9, 0; v_mov_b32 v3, 7; buffer_store_b32 v3, off, s[8:11], 0 offset:8;"
       "s_movk_i32 s4, 0x200; buffer_load_b32 v2, off, s[8:11], s4; s_waitcnt vmcnt(0)", 7},
      {"s_mov_b32 m0, 8; global_load_lds_b32 v1, s[2:3] offset:4; s_waitcnt vmcnt(0); ds_load_b32 v2, v1 offset:12;"
       "s_waitcnt lgkmcnt(0)", 6},
  }, {.processor = "gfx900", .lds_bytes = 16, .scratch_bytes = 16, .buffer = {5, 6}});

  const auto moved = [](std::string_view control, const std::function<uint32_t(uint32_t)>& expected) {
    check_lanes({.code = "v_mov_b32 v2, 99; v_mov_b32_dpp v2, v0 " + std::string(control) + " row_mask:0xf bank_mask:0xf",
                 .processor = "gfx803"}, expected);
  };
  moved("wave_shr:1", [](uint32_t n) { return n == 0 ? 99 : n - 1; });
  moved("wave_rol:1", [](uint32_t n) { return (n + 1) % 64; });
  moved("row_bcast:15", [](uint32_t n) { return n < 16 ? 99 : n / 16 * 16 - 1; });
  moved("row_bcast:31", [](uint32_t n) { return n < 32 ? 99 : 31; });
  check_lanes({.code = "ds_bpermute_b32 v2, v1, v0 offset:4; s_waitcnt lgkmcnt(0)", .processor = "gfx803"},
              [](uint32_t n) { return (n + 1) % 64; });
}

TEST(Families, Cdna) {
  const std::string_view to_fp8 = "v_mov_b32 v2, -1; v_mov_b32 v3, 1.0; v_mov_b32 v4, 0xc4000000; v_cvt_pk_fp8_f32 v2, v3, v4";
  check({
      {"v_accvgpr_write_b32 a3, 5; v_accvgpr_mov_b32 a4, a3; v_accvgpr_read_b32 v2, a4", 5},
      {"v_mov_b32 v4, 1.0; v_mov_b32 v5, 2.0; v_pk_mul_f32 v[6:7], v[4:5], 2.0 op_sel:[1,0] op_sel_hi:[0,0] neg_hi:[1,0];"
       "v_sub_f32 v2, v6, v7", 0x40c00000},
      {"v_mov_b32 v4, 1; v_mov_b32 v5, 2; v_pk_mov_b32 v[4:5], v[4:5], v[4:5] op_sel:[1,0]; v_lshl_or_b32 v2, v4, 4, v5", 0x21},
      {"v_mov_b64 v[4:5], -1; v_lshl_add_u64 v[4:5], v[4:5], 2, 5; v_or_b32 v2, v4, v5", 1},
      {"v_mov_b32 v3, 0xff02; v_dot4_i32_i8 v2, v3, v3, 1", 6},
      {to_fp8, 0xffff8040},
      {"v_mov_b32 v3, 0x7f00; v_cvt_f32_fp8_sdwa v2, v3 src0_sel:BYTE_1", 0x43700000},
      {"v_mov_b32 v3, 0x3c004000; global_store_b32 v1, v3, s[2:3]; global_atomic_pk_add_f16 v1, v3, s[2:3];"
       "global_load_b32 v2, v1, s[2:3]; s_waitcnt vmcnt(0)", 0x40004400},
  }, {.processor = "gfx942"});
  check({
      {to_fp8, 0xffffff38},
      {"v_mov_b32 v3, 0xf0; v_mov_b32 v4, 0xcc; v_mov_b32 v5, 0xaa; v_bitop3_b32 v2, v3, v4, v5 bitop3:0x6a", 0x6a},
      {"v_mov_b32 v3, 0x3f818000; v_cvt_pk_bf16_f32 v2, v3, -2.0", 0xc0003f82},
      {"v_mov_b32 v3, 0x7fc00000; v_maximum3_f32 v2, 1.0, v3, 2.0", 0x7fc00000},
      {"v_mov_b32 v3, 0xf300; v_cvt_scalef32_pk_f16_fp4 v2, v3, 2.0 op_sel:[1,0,0]", 0xca004200},
      {"v_mov_b32 v2, 0; v_cvt_scalef32_pk_fp4_f32 v2, 4.0, -1.0, 2.0 op_sel:[0,0,1,0]", 0x9400},
      {"v_mov_b32 v2, 0; v_mov_b32 v3, 0x3f880000; v_mov_b32 v4, 0x80000000; v_cvt_sr_fp8_f32 v2, v3, v4", 0x39},
  }, {.processor = "gfx950"});
  check_lanes({.code = "v_mov_b32 v2, v0; v_add_u32 v3, 64, v0; v_permlane32_swap_b32 v2, v3", .processor = "gfx950"},
              [](uint32_t n) { return n < 32 ? n : n + 32; });
  // Each lane has read four consecutive numbers, and gets a column of its group's four rows.
  check_lanes({.code = "v_lshlrev_b32 v3, 3, v0; v_mul_u32_u24 v4, 0x40004, v0; v_add_u32 v4, 0x10000, v4; v_add_u32 v5, 0x20002, v4;"
                       "ds_store_b64 v3, v[4:5]; ds_read_b64_tr_b16 v[6:7], v3; s_waitcnt lgkmcnt(0); v_mov_b32 v2, v7",
               .processor = "gfx950", .lds_bytes = 512},
              [](uint32_t n) { return (n / 16 * 64 + n % 16 + 32) * 0x10001 + 0x100000; });
}

TEST(Families, Rdna) {
  check({
      {"s_add_f32 s4, 1.0, 2.0; v_mov_b32 v2, s4", 0x40400000},
      {"s_mov_b32 s4, 0x40003c00; s_cvt_hi_f32_f16 s4, s4; v_mov_b32 v2, s4", 0x40000000},
      {"s_mov_b32 s4, -1; s_mov_b32 exec_lo, 0; s_mul_f16 s4, 2.0, 2.0; s_mov_b32 exec_lo, 1; v_mov_b32 v2, s4", 0x4400},
      {"s_cmp_nlt_f32 0x7fc00000, 1.0; s_cselect_b32 s4, 1, 2; v_mov_b32 v2, s4", 1},
  }, {.processor = "gfx1151"});
  check({
      {"v_max_num_f32 v2, 0x7f800001, 1.0", 0x3f800000},
      {"v_mov_b32 v3, 0x7f800001; v_max_num_f32 v2, v3, v3", 0x7fc00001},
      {"v_minimum_f32 v2, 0, 0x80000000", 0x80000000},
      {"v_s_rcp_f32 s4, 4.0; v_mov_b32 v2, s4", 0x3e800000},
      {"s_mul_u64 s[4:5], -1, 3; s_add_nc_u64 s[4:5], s[4:5], 1; v_mov_b32 v2, s5", 0xffffffff},
      {"s_load_i8 s4, s[2:3], 0x1; s_wait_kmcnt 0x0; v_mov_b32 v2, s4", 0xffffff80},
      {"v_mov_b32 v3, 0x4038; v_dot4_f32_fp8_bf8 v2, v3, v3, 1.0", 0x40b00000},
      {"v_mov_b32 v3, -4; scratch_store_b32 v3, v3, off offset:8; scratch_load_b32 v2, off, off offset:4; s_wait_loadcnt 0x0", 0xfffffffc},
      {"v_mov_b32 v3, 0x9000; global_atomic_cond_sub_u32 v2, v1, v3, s[2:3] th:TH_ATOMIC_RETURN; s_wait_loadcnt 0x0", 0x8000},
  }, {.processor = "gfx1201", .scratch_bytes = 8, .buffer = {0x8000}});

  // Each byte of the buffer is its own offset, and each lane reads eight.
  Dwords offsets(64);
  for (uint32_t n = 0; n < offsets.size(); ++n) offsets[n] = 0x03020100 + 0x04040404 * n;
  check_lanes({.code = "v_lshlrev_b32 v3, 3, v0; global_load_tr_b64 v[4:5], v3, s[2:3]; s_wait_loadcnt 0x0; v_mov_b32 v2, v5",
               .processor = "gfx1201", .buffer = offsets},
              [](uint32_t n) { return (8 * (n / 16 * 16 + n / 8 % 2 * 4 + 8) + n % 8) * 0x01010101 + 0x18100800; });
}

// A lane's factors are all its number plus one, or all ones, so each result shows which lanes it was made from.
TEST(Families, MatrixLayouts) {
  const auto check_product = [](std::string_view processor, std::string_view product, const std::function<uint32_t(uint32_t)>& expected) {
    check_lanes({.code = "v_add_nc_u32 v4, 1, v0; v_mul_u32_u24 v4, 0x101, v4; v_lshl_or_b32 v4, v4, 16, v4; v_mov_b32 v5, v4;"
                         "v_mov_b32 v8, 0x1010101; v_mov_b32 v9, v8; v_mov_b32 v10, v8; v_mov_b32 v11, v8;" + std::string(product),
                 .processor = processor}, expected);
  };
  // Row r is in the lanes r, r + 16 and so on, eight elements in each.
  check_product("gfx942", "v_mfma_i32_16x16x32_i8 a[0:3], v[4:5], v[8:9], 1; v_accvgpr_read_b32 v2, a3",
                [](uint32_t n) { return 8 * (4 * (n / 16 * 4 + 3 + 1) + 96) + 1; });
  check_product("gfx942", "v_mfma_i32_32x32x16_i8 v[16:31], v[4:5], v[8:9], 0; v_mov_b32 v2, v21",
                [](uint32_t n) { return 8 * (2 * (8 + n / 32 * 4 + 1 + 1) + 32); });
  check_product("gfx908", "v_accvgpr_write_b32 a2, 0; v_mfma_i32_4x4x4i8 a[0:3], v4, v8, a[0:3] cbsz:2 abid:1; v_accvgpr_read_b32 v2, a2",
                [](uint32_t n) { return 4 * (n / 16 * 16 + 4 + 2 + 1); });
  check_product("gfx908", "v_accvgpr_write_b32 a0, 0; v_mfma_i32_4x4x4i8 a[0:3], v8, v4, a[0:3] blgp:3; v_accvgpr_read_b32 v2, a0",
                [](uint32_t n) { return 4 * ((n + 16) % 64 + 1); });
  check_product("gfx1201", "v_wmma_i32_16x16x16_iu8 v[16:23], v[4:5], v[8:9], 0; v_mov_b32 v2, v19",
                [](uint32_t n) { return 8 * (2 * (n / 16 * 8 + 3 + 1) + 16); });
  // Of every four elements of B, which are 1, 2, 4 and 8, the second set of indices picks the last two.
  const std::string sparse = "v_mov_b32 v12, 0x8040201; v_mov_b32 v13, v12; v_mov_b32 v14, v12; v_mov_b32 v15, v12;"
                             "v_mov_b32 v3, 0xeeee4444; v_mov_b32 v16, 1;";
  check_product("gfx942", sparse + "v_smfmac_i32_16x16x64_i8 v[16:19], v[8:9], v[12:15], v3 abid:1; v_mov_b32 v2, v16",
                [](uint32_t) { return 16 * 12 + 1; });
  check_product("gfx1201", sparse + "v_swmmac_i32_16x16x32_iu8 v[16:23], v[8:9], v[12:15], v3 index_key:1; v_mov_b32 v2, v16",
                [](uint32_t) { return 8 * 12 + 1; });
  // All of A is 1.0 in fp4 and of B 2.0. The second byte of the scale doubles A.
  check_product("gfx950", "v_mov_b32 v4, 0x22222222; v_mov_b32 v5, v4; v_mov_b64 v[6:7], v[4:5]; v_mov_b32 v8, 0x44444444;"
                          "v_mov_b32 v9, v8; v_mov_b64 v[10:11], v[8:9]; v_mov_b32 v3, 0x807f;"
                          "v_mfma_scale_f32_16x16x128_f8f6f4 v[16:19], v[4:7], v[8:11], 0, v3, v3 op_sel:[1,0,0] op_sel_hi:[0,0,0] cbsz:4 blgp:4;"
                          "v_cvt_u32_f32 v2, v18", [](uint32_t) { return 512; });
}
// clang-format on

TEST(Values, UndefinedStateIsJunk) {
  for (const std::string_view code :
       {"s_nop 0", "v_mov_b32 v2, s9", "v_mov_b32 v2, m0", "ds_load_b32 v2, v1; s_waitcnt lgkmcnt(0)",
        "scratch_load_b32 v2, v1, off; s_waitcnt vmcnt(0)"}) {
    const uint32_t value = Snippet{.code = code, .lds_bytes = 4, .scratch_bytes = 4}.run()[0];
    for (unsigned shift = 0; shift < 32; shift += 8) EXPECT_NE(value >> shift & 0xff, 0) << code;
  }
}

}  // namespace
}  // namespace lanewise::emulator
