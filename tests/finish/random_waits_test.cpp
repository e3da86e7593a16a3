// Walks random paths through random graphs with a model of the counters that shares nothing with the pass.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>

#include "codegen/finish/waits.h"
#include "listing.h"
#include "mir/text.h"
#include "support/format.h"

namespace lanewise::codegen {
namespace {

constexpr unsigned kBlocks = 6;

std::string random_code(std::mt19937& random) {
  constexpr std::array forms{"v{0} = global_load_b32 v{1}, s[8:9]", "v{0} = ds_load_b32 v{1}",
                             "ds_store_b32 v{0}, v{1}", "v{0} = v_add_f32 s{2}, v{1}",
                             "s{2} = s_load_b32 s[8:9], null"};
  std::string code;
  for (unsigned block = 1; block <= kBlocks; ++block) {
    for (unsigned count = random() % 6; count > 0; --count) {
      const std::array numbers{random() % 16, random() % 16, random() % 8, random() % forms.size()};
      code += format_text(fmt::runtime(forms[numbers[3]]), numbers[0], numbers[1], numbers[2]) + "\n";
    }
    code +=
        format_text("s_cbranch_scc0 -> b{0}\ns_branch -> b{1}\nb{1}:\n", 1 + random() % (kBlocks - 1), block);
  }
  return code;
}

/// The destinations of what may be outstanding, oldest first.
struct Queues {
  std::deque<isa::Reg> global, lds, scalar;

  void wait(unsigned immediate) {
    const unsigned vmcnt = immediate >> 10;
    const unsigned lgkmcnt = immediate >> 4 & 63;
    while (vmcnt != 63 && global.size() > vmcnt) global.pop_front();
    while (lgkmcnt != 63 && lds.size() > lgkmcnt) lds.pop_front();
    if (lgkmcnt == 0) scalar.clear();
  }

  /// Whether the instruction is safe to issue now.
  bool issue(const mir::Inst& inst) {
    const bool is_global = inst.is(isa::Op::global_load_b32);
    const auto is_free = [&](isa::Reg reg, bool behind_global) {
      return std::ranges::count(lds, reg) + std::ranges::count(scalar, reg) == 0 &&
             (behind_global || std::ranges::count(global, reg) == 0);
    };
    const isa::Reg result = inst.def_count == 0 ? isa::kOff : inst.def().reg;
    const bool safe =
        (result.is_off() || is_free(result, is_global)) &&
        std::ranges::all_of(inst.uses(), [&](const mir::Operand& use) { return is_free(use.reg, false); });
    if (is_global) global.push_back(result);
    if (inst.info().unit == isa::Unit::lds) lds.push_back(result);
    if (inst.info().unit == isa::Unit::smem) scalar.push_back(result);
    if (inst.is(isa::Op::s_waitcnt)) wait(inst.modifiers.offset);
    return safe;
  }
};

bool survives_walks(const mir::Function& fn, std::mt19937& random) {
  for (unsigned walk = 0; walk < 10; ++walk) {
    Queues queues;
    for (const mir::Block* block = &fn.blocks.front(); !block->wave_successors.empty();) {
      for (const mir::Inst* inst : block->insts) {
        if (!queues.issue(*inst)) return false;
      }
      block = &fn[block->wave_successors[random() % block->wave_successors.size()]];
    }
  }
  return true;
}

TEST(Waits, CoverRandomPaths) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  unsigned unsafe_without = 0;
  for (unsigned round = 0; round < 200; ++round) {
    mir::Function fn = allocated(random_code(random));
    unsafe_without += !survives_walks(fn, random);
    insert_waits(fn);
    ASSERT_TRUE(survives_walks(fn, random)) << mir::print(fn);
  }
  EXPECT_GT(unsafe_without, 150);
}

}  // namespace
}  // namespace lanewise::codegen
