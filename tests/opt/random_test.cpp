// Each pass must leave valid IR that writes what the original wrote.

#include <gtest/gtest.h>

#include <algorithm>

#include "driver/ir_passes.h"
#include "interpreter.h"
#include "ir/cfg.h"
#include "ir/text.h"
#include "ir/transform/demote_values.h"
#include "ir/transform/make_reducible.h"
#include "ir/transform/simplify_cfg.h"
#include "ir/verify.h"
#include "legalize/normalize/normalize.h"
#include "opt/memory/promote_slots.h"
#include "random_program.h"

namespace lanewise::test {
namespace {

constexpr unsigned kPrograms = 150;
constexpr unsigned kInputs = 3;

/// Gives how many inputs the program's behaviour is defined for.
unsigned check_program(ir::Module module, unsigned level) {
  ir::verify(module);
  std::array<std::optional<Writes>, kInputs> expected;
  for (unsigned input = 0; input < kInputs; ++input)
    expected[input] = interpret(module, input, Promises::checked);

  const auto check_pass = [&](std::string_view name, auto&& run) {
    if (testing::Test::HasFailure()) return;
    SCOPED_TRACE(std::string(name));
    run();
    ASSERT_NO_THROW(ir::verify(module)) << ir::print(module);
    for (unsigned input = 0; input < kInputs; ++input) {
      if (expected[input])
        ASSERT_TRUE(interpret(module, input, Promises::ignored) == expected[input]) << ir::print(module);
    }
  };
  ir::Function& kernel = module.functions.front();
  for (const ModulePass& pass : module_passes()) check_pass(pass.name, [&] { pass.run(module); });
  for (const FunctionPass& pass : function_passes()) {
    // Expansions have tests of their own. Promotion always runs, since it is what makes the phis.
    if (pass.name != "expand" && (pass.level <= level || pass.name == "promote-slots"))
      check_pass(pass.name, [&] { pass.run(module, kernel); });
  }
  check_pass("the end", [&] { legalize::verify_normal_form(kernel); });
  return std::ranges::count_if(expected, [](const auto& writes) { return writes.has_value(); });
}

/// `--gtest_shuffle --gtest_repeat=N` tries other programs.
void check_programs(const ProgramShape& shape, unsigned level) {
  const uint64_t first =
      GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() * kPrograms : 0;
  unsigned compared = 0;
  for (uint64_t seed = first; seed < first + kPrograms && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    compared += check_program(random_program(seed, shape), level);
  }
  EXPECT_GT(compared, kPrograms * kInputs / 4);
}

TEST(RandomPrograms, Arithmetic) { check_programs({.statements = 120, .memory_percent = 0}, 3); }
TEST(RandomPrograms, Memory) { check_programs({.blocks = 2, .statements = 16, .memory_percent = 70}, 3); }
TEST(RandomPrograms, ControlFlow) { check_programs({.blocks = 14, .statements = 4, .memory_percent = 3}, 3); }
TEST(RandomPrograms, ControlFlowUnoptimized) {
  check_programs({.blocks = 20, .statements = 3, .memory_percent = 0}, 0);
}
TEST(RandomPrograms, Calls) {
  check_programs({.blocks = 4, .statements = 12, .memory_percent = 3, .calls = 3}, 3);
}

/// With limits so low that small programs pass them.
TEST(RandomPrograms, LastResorts) {
  unsigned demoted = 0, flattened = 0;
  for (uint64_t seed = 0; seed < kPrograms; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    ir::Module module = random_program(seed, {.blocks = 24, .statements = 4, .memory_percent = 0});
    const std::optional<Writes> expected = interpret(module, 0, Promises::checked);
    if (!expected) continue;
    ir::Function& fn = module.functions.front();
    opt::promote_slots(module, fn);
    simplify_cfg(fn);
    const size_t slots = fn.slots.size();
    if (seed % 3 == 0) {
      bound_live_ranges(fn, seed % 40);
    } else {
      make_reducible(fn, seed % 2);
    }
    (seed % 3 == 0 ? demoted : flattened) += fn.slots.size() > slots;
    ir::sort_blocks(fn);
    ASSERT_NO_THROW(ir::verify(module)) << ir::print(module);
    ASSERT_TRUE(seed % 3 == 0 || is_reducible(fn));
    ASSERT_TRUE(interpret(module, 0, Promises::ignored) == expected) << ir::print(module);
  }
  EXPECT_GT(demoted, 10);
  EXPECT_GT(flattened, 10);
}

TEST(RandomPrograms, PrintAndParseBack) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    ir::Module module = random_program(seed, {.blocks = 8, .calls = 1});
    for (const FunctionPass& pass : function_passes()) {
      if (pass.name == "promote-slots") pass.run(module, module.functions.back());
    }
    const std::string text = ir::print(module);
    const ir::Module parsed = ir::parse(text);
    ASSERT_EQ(ir::print(parsed), text);
    ASSERT_TRUE(interpret(parsed, 0, Promises::checked) == interpret(module, 0, Promises::checked));
  }
}

}  // namespace
}  // namespace lanewise::test
