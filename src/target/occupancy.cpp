#include "target/occupancy.h"

#include <algorithm>

#include "support/bits.h"
#include "target/model/registers.h"
#include "target/model/special_sgprs.h"

namespace lanewise {
namespace {

unsigned file_size(Target target) { return target.processor->wave32_vgprs_per_simd * 32U / target.wave_size; }
unsigned granule(Target target) { return target.processor->wave32_vgpr_granule * 32U / target.wave_size; }
unsigned parts_of_wgp(Target target) { return target.modes.has(Mode::cu_mode) ? 2 : 1; }

}  // namespace

unsigned simds_per_group(Target target) { return target.processor->simds_per_group / parts_of_wgp(target); }
unsigned shared_lds_bytes(Target target) { return target.processor->shared_lds_bytes / parts_of_wgp(target); }

unsigned vector_file_use(Target target, unsigned vgprs, unsigned agprs) {
  return agprs != 0 && target.has(Feature::unified_register_file) ? align_up(vgprs, model::kAgprAlign) + agprs
                                                                  : std::max(vgprs, agprs);
}

unsigned waves_per_simd(Target target, unsigned vgprs, unsigned lds_bytes, unsigned group_size) {
  const Processor& processor = *target.processor;
  uint64_t waves = file_size(target) / align_up(std::max(vgprs, 1U), granule(target));
  if (lds_bytes != 0) {
    const uint64_t groups = shared_lds_bytes(target) / lds_bytes;
    const uint64_t group_waves = divide_up(group_size, target.wave_size);
    waves = std::min(waves, divide_up(groups * group_waves, simds_per_group(target)));
  }
  return std::clamp<unsigned>(waves, 1, processor.max_waves_per_simd);
}

unsigned vgprs_for_waves(Target target, unsigned waves) {
  const unsigned share =
      file_size(target) / std::clamp<unsigned>(waves, 1, target.processor->max_waves_per_simd);
  const unsigned banks = target.has(Feature::unified_register_file) ? 2 : 1;
  return std::min(share - share % granule(target), banks * target.processor->vgprs);
}

unsigned extra_sgprs(Target target, bool uses_vcc, bool uses_flat_scratch) {
  const model::SpecialSgprs& special = model::special_sgprs(target);
  unsigned count = uses_vcc ? special.vcc : 0;
  if (target.may_replay()) count = std::max<unsigned>(count, special.xnack_mask);
  if (uses_flat_scratch || target.has(Feature::architected_scratch))
    count = std::max<unsigned>(count, special.flat_scratch);
  return count;
}

unsigned sgprs_for_waves(Target target, unsigned waves) {
  const Processor& processor = *target.processor;
  const unsigned all = processor.sgprs + extra_sgprs(target, true, true);
  if (processor.sgprs_per_simd == 0) return all;
  const unsigned share =
      processor.sgprs_per_simd / std::clamp<unsigned>(waves, 1, processor.max_waves_per_simd);
  return std::min(all, share - share % model::special_sgprs(target).budget_granule);
}

unsigned waves_to_launch(Target target, unsigned group_size) {
  return divide_up(divide_up(group_size, target.wave_size), simds_per_group(target));
}

}  // namespace lanewise
