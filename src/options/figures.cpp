#include "options/figures.h"

namespace lanewise::options {

std::vector<Figure> figures_of(const KernelStats& kernel) {
  const object::Resources& used = kernel.resources;
  return {
      {"instructions", kernel.instructions},
      {"code_bytes", kernel.code_bytes},
      {"sgprs", used.sgprs},
      {"vgprs", used.vgprs},
      {"agprs", used.agprs},
      {"lds_bytes", used.lds_bytes},
      {"scratch_bytes", used.scratch_bytes},
      {"sgpr_spills", used.sgpr_spills},
      {"vgpr_spills", used.vgpr_spills},
      {"waves_per_simd", kernel.waves_per_simd},
  };
}

std::vector<Figure> figures_of(const emulator::Profile& profile, uint64_t waves) {
  const emulator::Counts& counts = profile.counts;
  return {
      {"waves", waves},
      {"resident_waves", profile.resident_waves},
      {"lds_extent", profile.lds_extent},
      {"vector_alu", counts.vector_alu},
      {"transcendental", counts.transcendental},
      {"matrix", counts.matrix},
      {"scalar_alu", counts.scalar_alu},
      {"branch", counts.branch},
      {"scalar_memory", counts.scalar_memory},
      {"vector_memory", counts.vector_memory},
      {"lds", counts.lds},
      {"control", counts.control},
      {"hints", counts.hints},
      {"dual_issues", counts.dual_issues},
      {"taken_branches", counts.taken_branches},
      {"scalar_bytes", counts.scalar_bytes},
      {"global_bytes", counts.global_bytes},
      {"global_transactions", counts.global_transactions},
      {"scratch_bytes", counts.scratch_bytes},
      {"scratch_transactions", counts.scratch_transactions},
      {"lds_bytes", counts.lds_bytes},
      {"lds_bank_conflicts", counts.lds_bank_conflicts},
      {"vector_round_trips", counts.vector_round_trips},
      {"scalar_round_trips", counts.scalar_round_trips},
      {"lds_round_trips", counts.lds_round_trips},
  };
}

}  // namespace lanewise::options
