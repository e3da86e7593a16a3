#include <gmock/gmock.h>

#include "driver/pass_runner.h"
#include "mir/text.h"
#include "options/compile_options.h"
#include "support/error.h"

namespace lanewise::options {
namespace {

/// Stands in for an allocator that has a use read the wrong register.
void allocate_wrongly(const std::vector<const char*>& words) {
  mir::Function fn = mir::parse(R"(function @f gfx1100 wave32 [allocated max_sgprs=106 max_vgprs=256]
b0:
  %v0@v0.fixed = start
  %v1@v2 = v_not_b32 %v0@v1
  s_endpgm
)");
  CompileOptions options;
  Parser parser("lanewise");
  add_compile_options(parser, options);
  ASSERT_FALSE(parser.parse(words));
  const auto keep = [](mir::Function& /*fn*/, mir::Analyses& /*analyses*/) { return mir::Preserved(); };
  mir::Analyses analyses(fn);
  PassRunner(options).run({kAllocatePass, keep}, fn, analyses);
}

TEST(CheckAllocation, AWrongRegisterIsAnInternalError) {
  EXPECT_THROW(allocate_wrongly({"--check-allocation"}), InternalError);
  EXPECT_THROW(allocate_wrongly({"--no-check-allocation", "--check-allocation"}), InternalError);
  EXPECT_THROW(allocate_wrongly({"--verify"}), InternalError);
  EXPECT_NO_THROW(allocate_wrongly({}));
  EXPECT_NO_THROW(allocate_wrongly({"--check-allocation", "--no-check-allocation"}));
}

}  // namespace
}  // namespace lanewise::options
