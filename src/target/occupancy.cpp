#include "target/occupancy.h"

#include <algorithm>

#include "support/bits.h"

namespace lanewise {
namespace {

unsigned file_size(Target target) { return target.processor->wave32_vgprs_per_simd * 32U / target.wave_size; }
unsigned granule(Target target) { return target.processor->wave32_vgpr_granule * 32U / target.wave_size; }

}  // namespace

unsigned waves_per_simd(Target target, unsigned vgprs, unsigned lds_bytes, unsigned group_size) {
  const Processor& processor = *target.processor;
  uint64_t waves = file_size(target) / align_up(std::max(vgprs, 1U), granule(target));
  if (lds_bytes != 0) {
    const uint64_t groups = processor.shared_lds_bytes / lds_bytes;
    const uint64_t group_waves = divide_up(group_size, target.wave_size);
    waves = std::min(waves, divide_up(groups * group_waves, processor.simds_per_group));
  }
  return std::clamp<unsigned>(waves, 1, processor.max_waves_per_simd);
}

unsigned vgprs_for_waves(Target target, unsigned waves) {
  const unsigned share =
      file_size(target) / std::clamp<unsigned>(waves, 1, target.processor->max_waves_per_simd);
  return std::min<unsigned>(share - share % granule(target), target.processor->vgprs);
}

unsigned waves_to_launch(Target target, unsigned group_size) {
  return divide_up(divide_up(group_size, target.wave_size), target.processor->simds_per_group);
}

}  // namespace lanewise
