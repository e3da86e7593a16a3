#include "mir/analysis/analyses.h"

#include <gtest/gtest.h>

#include "mir/text.h"
#include "support/error.h"

namespace lanewise::mir {
namespace {

Function two_blocks() {
  return parse(R"(function @f gfx1100 wave32
b0:
  %v0@v0.fixed = start
  %v1 = v_not_b32 %v0
  s_branch -> b1
b1:
  ds_store_b32 %v0, %v1
  s_endpgm
)");
}

TEST(Analyses, KeepsOnlyWhatIsPreserved) {
  const Function fn = two_blocks();
  Analyses analyses(fn);
  EXPECT_EQ(analyses.cached_demand(), nullptr);
  EXPECT_EQ(analyses.demand().peak().vgprs, 2U);
  analyses.keep_only(kPreservesAll);
  EXPECT_NE(analyses.cached_demand(), nullptr);
  analyses.keep_only(Analysis::dominators);
  EXPECT_EQ(analyses.cached_demand(), nullptr);
}

TEST(Analyses, VerifyingFindsWhatIsStale) {
  const auto is_stale_after = [](Analysis kept, auto change) {
    Function fn = two_blocks();
    Analyses analyses(fn);
    analyses.dominators();
    analyses.demand();
    analyses.fixed_registers();
    analyses.verify();
    change(fn);
    analyses.keep_only(kept);
    try {
      analyses.verify();
      return false;
    } catch (const InternalError&) {
      return true;
    }
  };
  const auto drop_store = [](Function& fn) { fn.blocks.back().insts.erase(fn.blocks.back().insts.begin()); };
  const auto add_loop = [](Function& fn) { fn.add_wave_edge(BlockId(1), BlockId(1)); };
  const auto move_input = [](Function& fn) { fn.blocks.front().insts.front()->def().reg = isa::vgpr(1); };
  EXPECT_TRUE(is_stale_after(Analysis::demand, drop_store));
  EXPECT_FALSE(is_stale_after(Analysis::dominators, drop_store));
  EXPECT_TRUE(is_stale_after(Analysis::dominators, add_loop));
  EXPECT_TRUE(is_stale_after(Analysis::fixed_registers, move_input));
}

}  // namespace
}  // namespace lanewise::mir
