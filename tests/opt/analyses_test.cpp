// The cache of analyses: what it keeps, and that verification finds what is out of date.

#include <gmock/gmock.h>

#include "driver/ir_runner.h"
#include "ir/cfg.h"
#include "ir/text.h"
#include "support/error.h"

namespace lanewise::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kLoop = R"(kernel "k"() {
bb0:
  %id = group_id b32
  jump -> bb1
bb1:
  %again = icmp b1 %id, b32 0 [eq]
  branch %again -> bb1, bb2
bb2:
  %callee = function_address b64 [1]
  call %callee
  ret
}
function "f"() {
bb0:
  ret
})";

/// Runs a pass under `--verify`, with the given analysis cached.
void run_with(auto analysis, FunctionPass::Body body) {
  Module module = parse(kLoop);
  const CompileOptions options{.verify = true};
  PassRunner runner(options);
  FunctionRunner passes(runner, module, module.functions.front());
  std::invoke(analysis, passes.analyses());
  passes.run({"probe", body, 0});
}

template <Preserved Claim>
Preserved add_block(const Module& /*module*/, Function& fn, Analyses& /*analyses*/) {
  split_predecessors(fn, BlockId(2), std::array<uint8_t, 1>{1});
  sort_blocks(fn);
  return Claim;
}

template <Preserved Claim>
Preserved make_divergent(const Module& /*module*/, Function& fn, Analyses& /*analyses*/) {
  fn[fn[kEntry].insts.front()].op = Op::work_item_id;
  return Claim;
}

auto fails_with(const char* message) { return ThrowsMessage<InternalError>(HasSubstr(message)); }

TEST(Analyses, VerificationFindsAPassThatClaimsTooMuch) {
  EXPECT_THAT([] { run_with(&Analyses::dominators, add_block<Preserved::cfg>); },
              fails_with("after probe: internal error: the cached dominator tree"));
  EXPECT_THAT([] { run_with(&Analyses::loops, add_block<Preserved::cfg>); }, fails_with("loop forest"));
  EXPECT_THAT([] { run_with(&Analyses::uniformity, make_divergent<Preserved::all>); },
              fails_with("uniformity"));
}

TEST(Analyses, DropWhatAPassDoesNotPreserve) {
  EXPECT_NO_THROW(run_with(&Analyses::uniformity, add_block<Preserved::nothing>));
  EXPECT_NO_THROW(run_with(&Analyses::uniformity, make_divergent<Preserved::cfg>));
}

TEST(Analyses, VerificationFindsAStaleCallGraph) {
  const auto remove_call = [](Keeps claim) {
    Module module = parse(kLoop);
    const CompileOptions options{.verify = true};
    PassRunner runner(options);
    const auto body = [](Module& changed, ModuleAnalyses& analyses) {
      analyses.call_graph();
      std::vector<Value>& insts = changed.functions.front().blocks.back().insts;
      insts.erase(insts.begin(), insts.end() - 1);
    };
    ModuleRunner(runner, module).run({"probe", body, 0, claim});
  };
  EXPECT_THAT([&] { remove_call(Keeps::call_graph); }, fails_with("call graph"));
  EXPECT_NO_THROW(remove_call(Keeps::nothing));
}

}  // namespace
}  // namespace lanewise::ir
