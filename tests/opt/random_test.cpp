// Each pass must leave valid IR that writes what the original wrote.

#include <gtest/gtest.h>

#include <algorithm>

#include "driver/ir_runner.h"
#include "interpreter.h"
#include "ir/cfg.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "legalize/normalize/demote_values.h"
#include "legalize/normalize/make_reducible.h"
#include "legalize/normalize/normal_form.h"
#include "random_program.h"

namespace lanewise::test {
namespace {

constexpr unsigned kPrograms = 150;
constexpr unsigned kInputs = 3;

/// Runs the whole pipeline, on all functions as if they were unoptimised, and interprets the program after
/// each pass. Gives how many inputs its behaviour is defined for.
unsigned check_program(ir::Module module, unsigned level, std::string_view disabled) {
  ir::verify(module);
  std::array<std::optional<Writes>, kInputs> expected;
  for (unsigned input = 0; input < kInputs; ++input)
    expected[input] = interpret(module, input, Promises::checked);

  CompileOptions options{.optimization_level = level,
                         .verify = true,
                         .time_passes = false,
                         .disabled_passes = {std::string(disabled)},
                         .print_after = {"all"}};
  std::string checked;
  options.print = [&](std::string_view text) {
    const std::string_view program = text.substr(text.find('\n'));
    if (testing::Test::HasFailure() || program == checked) return;
    checked = program;
    ASSERT_NO_THROW(ir::verify(module)) << text;
    for (unsigned input = 0; input < kInputs; ++input) {
      if (expected[input])
        ASSERT_TRUE(interpret(module, input, Promises::ignored) == expected[input]) << text;
    }
  };
  PassRunner runner(options);
  Causes causes;
  ModuleRunner(runner, module).run_pipeline(causes);
  causes.throw_if_any();
  ir::Function& kernel = module.functions.front();
  FunctionRunner passes(runner, module, kernel);
  for (FunctionPass pass : function_passes()) {
    // Expansions have tests of their own. Promotion always runs, since it is what makes the phis.
    if (pass.name == "promote-slots") pass.level = 0;
    if (pass.name != "expand") passes.run(pass);
  }
  legalize::verify_form(kernel, legalize::Form::normal);
  return std::ranges::count_if(expected, [](const auto& writes) { return writes.has_value(); });
}

/// Every other program runs without one optional pass, on which no other may depend.
std::string_view pass_to_disable(uint64_t seed) {
  std::vector<std::string_view> optional;
  for (const std::span<const FunctionPass> table : {function_passes(), group_steps()}) {
    for (const FunctionPass& pass : table) {
      if (pass.level != 0) optional.push_back(pass.name);
    }
  }
  return seed % 2 == 0 ? "" : optional[seed / 2 % optional.size()];
}

void run_passes(ir::Module& module, ir::Function& fn, std::initializer_list<std::string_view> names) {
  const CompileOptions options;
  PassRunner runner(options);
  FunctionRunner passes(runner, module, fn);
  for (const std::string_view name : names) passes.run(name);
}

/// `--gtest_shuffle --gtest_repeat=N` tries other programs.
void check_programs(const ProgramShape& shape, unsigned level) {
  const uint64_t first =
      GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() * kPrograms : 0;
  unsigned compared = 0;
  for (uint64_t seed = first; seed < first + kPrograms && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    compared += check_program(random_program(seed, shape), level, pass_to_disable(seed));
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
    run_passes(module, fn, {"promote-slots", "simplify-cfg"});
    const size_t slots = fn.slots.size();
    if (seed % 3 == 0) {
      legalize::demote_longest_ranges(fn, seed % 40);
    } else {
      legalize::add_cycle_headers(fn, seed % 2);
    }
    (seed % 3 == 0 ? demoted : flattened) += fn.slots.size() > slots;
    ir::sort_blocks(fn);
    ASSERT_NO_THROW(ir::verify(module)) << ir::print(module);
    ASSERT_TRUE(seed % 3 == 0 || ir::Analyses(fn).is_reducible());
    ASSERT_TRUE(interpret(module, 0, Promises::ignored) == expected) << ir::print(module);
  }
  EXPECT_GT(demoted, 10);
  EXPECT_GT(flattened, 10);
}

TEST(RandomPrograms, LoopsClosedThroughTheStack) {
  unsigned demoted = 0;
  for (uint64_t seed = 0; seed < kPrograms; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    ir::Module module = random_program(seed, {.blocks = 24, .statements = 4, .memory_percent = 0});
    const std::optional<Writes> expected = interpret(module, 0, Promises::checked);
    if (!expected) continue;
    ir::Function& fn = module.functions.front();
    run_passes(module, fn,
               {"promote-slots", "simplify-cfg", "make-reducible", "lower-switches", "simplify-cfg",
                "simplify-loops"});
    const size_t slots = fn.slots.size();
    ir::Analyses analyses(fn);
    legalize::close_loops_within(fn, analyses, seed % 8);
    demoted += fn.slots.size() > slots;
    ASSERT_NO_THROW(ir::verify(module)) << ir::print(module);
    ASSERT_NO_THROW(legalize::verify_form(fn, legalize::Form::lcssa)) << ir::print(module);
    ASSERT_TRUE(interpret(module, 0, Promises::ignored) == expected) << ir::print(module);
  }
  EXPECT_GT(demoted, 10);
}

TEST(RandomPrograms, PrintAndParseBack) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    ir::Module module = random_program(seed, {.blocks = 8, .calls = 1});
    run_passes(module, module.functions.back(), {"promote-slots"});
    const std::string text = ir::print(module);
    const ir::Module parsed = ir::parse(text);
    ASSERT_EQ(ir::print(parsed), text);
    ASSERT_TRUE(interpret(parsed, 0, Promises::checked) == interpret(module, 0, Promises::checked));
  }
}

}  // namespace
}  // namespace lanewise::test
