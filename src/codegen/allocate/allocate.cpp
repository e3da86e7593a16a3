#include "codegen/allocate/allocate.h"

#include <algorithm>

#include "codegen/allocate/assigner.h"
#include "codegen/allocate/edges.h"
#include "support/error.h"
#include "target/occupancy.h"

namespace lanewise::codegen {
namespace {

/// Whether the code might outgrow a branch's 16-bit offset, so that a long branch needs an SGPR pair.
bool may_need_long_branches(const mir::Function& fn) {
  constexpr size_t kBranchReachDwords = 1 << 15;
  constexpr size_t kDwordsPerInstruction = 8;  // With its waits, hints and copies.
  size_t count = 0;
  for (const mir::Block& block : fn.blocks) count += block.phis.size() + block.insts.size();
  return fn.blocks.size() > 1 && count * kDwordsPerInstruction > kBranchReachDwords;
}

void require(std::string_view file, unsigned needed, unsigned available) {
  if (needed <= available) return;
  fail("it needs {} {} but may use {}, and spilling is not supported", needed, file, available);
}

}  // namespace

void allocate_registers(mir::Function& fn) {
  const mir::Liveness live = mir::compute_liveness(fn);
  const mir::RegisterCount peak = mir::peak_pressure(fn, live);
  const unsigned sgprs = may_need_long_branches(fn) ? fn.budget.sgprs / 2 * 2 - 2 : fn.budget.sgprs;
  require("SGPRs", peak.sgprs, sgprs + RegisterFile::kVccRegisters);
  require("VGPRs", peak.vgprs, fn.budget.vgprs);

  const unsigned waves = waves_per_simd(fn.target, peak.vgprs, fn.lds_bytes, fn.max_group_size);
  RegisterFile file(sgprs, std::min(fn.budget.vgprs, vgprs_for_waves(fn.target, waves)));
  const Boundaries boundaries = Assigner(fn, live, file).run();
  fn.allocated = true;
  connect_edges(fn, live, boundaries);
}

}  // namespace lanewise::codegen
