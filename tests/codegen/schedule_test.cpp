#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "machine_run.h"
#include "mir/analysis/pressure.h"
#include "mir/text.h"
#include "mir/verify.h"
#include "support/format.h"

namespace lanewise::codegen {
namespace {

/// `line` for each number from 0, which is its argument 0; arguments 1 to 3 are that plus 1000, 2000 and
/// 2001.
std::string repeat(unsigned count, std::string_view line) {
  std::string text;
  for (unsigned i = 0; i < count; ++i)
    text += format_text(fmt::runtime(line), i, 1000 + i, 2000 + i, 2001 + i) + "\n";
  return text;
}

/// Folds %v1000 and on into %v98, in a chain.
std::string sum(unsigned count, const std::string& first = "v_mov_b32 %v13") {
  return "%v2000 = " + first + "\n" + repeat(count, "%v{3} = v_mad_u32_u24 %v{2}, 3, %v{1}") +
         format_text("%v98 = v_mov_b32 %v{}\n%v99 = v_mov_b32 0\n", 2000 + count);
}

void schedule(mir::Function& fn) { run_passes(fn, "share-descriptors", "schedule"); }

constexpr const char* kFillLds = "ds_store_b128 %v3, {%v10,%v11,%v12,%v13} [space=local]\n";

/// A kernel after scheduling, which has been seen to compute what it did before.
class Scheduled {
 public:
  explicit Scheduled(const std::string& body, const char* fields = "lds_bytes=4096 max_vgprs=64") {
    mir::Function before = machine_kernel("gfx1100", body, fields);
    mir::Function after = machine_kernel("gfx1100", body, fields);
    schedule(after);
    text_ = mir::print(after);
    peak = mir::measure_demand(after).peak();
    EXPECT_EQ(run_kernel(before, random_inputs()), run_kernel(after, random_inputs())) << text_;
  }

  /// Whether the first line with one text comes before the first with the other.
  testing::AssertionResult has_order(std::string_view first, std::string_view second) const {
    const size_t end = text_.find(second);
    return end != std::string::npos && text_.find(first) < end ? testing::AssertionSuccess()
                                                               : testing::AssertionFailure() << text_;
  }

  mir::Pressure peak;

 private:
  std::string text_;
};

TEST(Schedule, SinksHundredsOfLoadsToTheirUses) {
  const Scheduled result(kFillLds + repeat(400, "%v{1} = ds_load_u8 %v3 [space=local offset=7]") + sum(400));
  EXPECT_LE(result.peak.vgprs, 64U);
}

TEST(Schedule, FinishesWithSharedOperandsBeforeLoadingOthers) {
  // Four rows of accumulators, one after the other, each reading the same 100 loads.
  std::string body = kFillLds + repeat(100, "%v{1} = ds_load_u8 %v3 [space=local offset=3]");
  for (unsigned row = 0; row < 4; ++row) {
    const unsigned first = 3000 + 200 * row;
    body += format_text("%v{} = v_mov_b32 %v{}\n", first, 10 + row);
    for (unsigned i = 0; i < 100; ++i)
      body += format_text("%v{} = v_mad_u32_u24 %v{}, 5, %v{}\n", first + i + 1, first + i, 1000 + i);
  }
  body += "%v98 = v_xor_b32 %v3100, %v3300\n%v99 = v_xor_b32 %v3500, %v3700";
  EXPECT_LE(Scheduled(body).peak.vgprs, 64U);
}

TEST(Schedule, KeepsLoadsAboveWhatMayChangeTheirMemory) {
  const auto with = [](const char* between) {
    return Scheduled(std::string(kFillLds) + "%v30 = v_or_b32 0, %v3\n" +
                     repeat(100, "%v{1} = ds_load_u8 %v3 [space=local offset=4 alias_scope=1]") + between +
                     "\n" + sum(100, "ds_load_b32 %v30 [space=local offset=4]"))
        .peak.vgprs;
  };
  EXPECT_GE(with("ds_store_b32 %v3, %v14 [space=local offset=4]"), 100U);
  EXPECT_GE(with("ds_store_b64 %v3, {%v14,%v15} [space=local]"), 100U);
  EXPECT_GE(with("ds_store_b32 %v30, %v14 [space=local offset=16]"), 100U);
  EXPECT_GE(with("ds_store_b32 %v3, %v14 [space=local offset=16 is_volatile]"), 100U);
  EXPECT_GE(with("fence [scope=group ordering=release]\ns_barrier"), 100U);
  EXPECT_GE(with("fence [scope=wave]"), 100U);
  EXPECT_LE(with("ds_store_b32 %v3, %v14 [space=local offset=16]"), 64U);
  EXPECT_LE(with("ds_store_b32 %v30, %v14 [space=local offset=16 alias_scope=2]"), 64U);
  EXPECT_LE(with("global_store_b32 {%v4,%v5}, off, %v14 [space=global]"), 64U);
}

TEST(Schedule, AnInvariantLoadGoesUpPastAStoreButNotDown) {
  const std::string store = "global_store_b32 {%v4,%v5}, off, %v15 [space=global]\n";
  const std::string loads = repeat(100, "%v{1} = global_load_b32 {{%v4,%v5}}, off [space=global invariant]");
  EXPECT_GE(Scheduled(loads + store + sum(100, "global_load_b32 {%v4,%v5}, off [space=global]")).peak.vgprs,
            100U);
  const auto after_store = [&](const char* flag) {
    return Scheduled(format_text("{}%v1000 = global_load_u8 {{%v21,%v5}}, off [space=global {}]\n{}", store,
                                 flag, sum(1)));
  };
  EXPECT_TRUE(after_store("invariant").has_order("global_load_u8", "global_store_b32"));
  EXPECT_TRUE(after_store("").has_order("global_store_b32", "global_load_u8"));
}

TEST(Schedule, StartsLoadsTogetherWithinTheRegistersThatItHas) {
  const std::string step =
      "%v{1} = global_load_u8 {{%v4,%v5}}, off [space=global offset=3]\n%v{3} = v_mad_u32_u24 %v{2}, 3, "
      "%v{1}";
  const Scheduled result("%v2000 = v_mov_b32 0\n" + repeat(100, step) +
                         "%v98 = v_mov_b32 %v2100\n%v99 = v_mov_b32 0");
  EXPECT_TRUE(result.has_order("%v1020 = global_load", "v_mad_u32_u24"));
  EXPECT_LE(result.peak.vgprs, 64U);
}

TEST(Schedule, KeepsSccExecAndTheFloatMode) {
  const Scheduled result(
      "%s30 = v_readfirstlane_b32 %v10\n" +
      repeat(100,
             "%c5{1} = s_cmp_lt_u32 %s30, 0x{0}000000\n%s6{1} = s_cselect_b32 {0}, 1, %c5{1}\n"
             "%s7{1} = s_add_i32 %s6{1}, %s30\n%v{1} = v_mov_b32 %s7{1}") +
      sum(100));
  EXPECT_LE(result.peak.vgprs, 64U);
  const std::string made = repeat(100, "%v{1} = v_mul_f32 {0}, %v10");
  EXPECT_GE(Scheduled(made + "s_denorm_mode [offset=0]\n" + sum(100)).peak.vgprs, 100U);
  EXPECT_GE(Scheduled("%v30 = v_mov_b32 %v10\n" + made + "{%s31,%s32} = s_or_saveexec_b64 0:2\n" + sum(100))
                .peak.vgprs,
            100U);
}

TEST(Schedule, SinksAcrossBlocksUnlessAStoreIsOnTheWay) {
  const auto with = [](const char* between) {
    return Scheduled(kFillLds + repeat(100, "%v{1} = ds_load_u8 %v3 [space=local offset=4]") +
                     "s_branch -> b1\nb1:\n" + between + "\ns_branch -> b2\nb2:\n" + sum(100))
        .peak.vgprs;
  };
  EXPECT_LE(with(""), 64U);
  EXPECT_GE(with("ds_store_b32 %v3, %v14 [space=local offset=4]"), 100U);
}

TEST(Schedule, MakesCheapValuesAgainInALoopButLeavesLoadsOutside) {
  const auto with = [](const char* def) {
    return Scheduled(kFillLds + repeat(100, def) +
                     "%s30 = s_mov_b32 0\ns_branch -> b1\nb1:\n%s31 = phi %s30, %s32\n" + sum(100) +
                     "%s32 = s_add_i32 %s31, 1\n%c33 = s_cmp_lt_u32 %s32, 3\ns_cbranch_scc1 %c33 -> "
                     "b1\ns_branch -> b2\nb2:")
        .peak.vgprs;
  };
  EXPECT_LE(with("%v{1} = v_xor_b32 {0}, %v10"), 64U);
  EXPECT_GE(with("%v{1} = ds_load_u8 %v3 [space=local]"), 100U);
}

TEST(Schedule, LeavesWhatSeesOtherLanesInItsBlock) {
  const auto with = [](const char* def) {
    return Scheduled(repeat(100, def) + "s_branch -> b1\nb1:\n" + sum(100)).peak.vgprs;
  };
  EXPECT_LE(with("%v{1} = v_xor_b32 %v11, %v10"), 64U);
  EXPECT_GE(with("%v{1} = v_xor_b32 %v11, %v10 [form=dpp16 offset=1]"), 100U);
}

TEST(Schedule, MakesADescriptorsConstantsOnce) {
  std::string body = "%s30 = s_and_b32 %s7, 0xffff\n";
  for (unsigned i = 0; i < 3; ++i) {
    body += format_text(
        "s_branch -> b{0}\nb{0}:\n%s4{0} = s_mov_b32 4096\n%s5{0} = s_mov_b32 0x31027000\n"
        "%v{1} = buffer_load_b32 %v3, {{%s6,%s30,%s4{0},%s5{0}}}, 0 [offen space=global offset={2}]\n",
        i + 1, 1000 + i, 4 * i);
  }
  mir::Function fn = machine_kernel("gfx1100", body + sum(3));
  schedule(fn);
  EXPECT_EQ(count_lines(fn, "0x31027000"), 1U);
  const Scheduled agrees(body + sum(3));
}

}  // namespace
}  // namespace lanewise::codegen
