#include "target/target.h"

#include <algorithm>
#include <array>

#include "support/error.h"
#include "support/nearest.h"

namespace lanewise {
namespace {

using enum Feature;

constexpr std::array kProcessors{
    Processor{
        .name = "gfx1100",
        .generation = Generation::gfx11,
        .elf_machine = 0x41,
        .features = {wave32, packed_work_item_ids, vop3_literal, dual_issue, float_atomic_add,
                     user_sgpr_init16_bug, mad64_overlap_bug, privileged_trap_bug, trans_use_hazard,
                     partial_forwarding_hazard, mask_write_hazard, cmpx_permlane_hazard, wmma_hazard},
        .sgprs = 106,
        .vgprs = 256,
        .wave32_vgprs_per_simd = 1536,
        .wave32_vgpr_granule = 24,
        .max_waves_per_simd = 16,
        .simds_per_group = 4,
        .constant_bus_reads = 2,
        .global_offset_bits = 13,
        .scalar_offset_bits = 21,
        .max_group_lds_bytes = 65536,
        .shared_lds_bytes = 131072,
        .max_wave_scratch_bytes = 256 * 32767,
    },
};

}  // namespace

std::span<const Processor> processors() { return kProcessors; }

const Processor& processor_named(std::string_view name) {
  const auto* found = std::ranges::find(kProcessors, name, &Processor::name);
  if (found != kProcessors.end()) return *found;
  std::array<std::string_view, kProcessors.size()> names;
  std::ranges::transform(kProcessors, names.begin(), &Processor::name);
  fail_usage("unknown processor '{}'; the nearest known one is {}", name, nearest(name, names));
}

const Processor* processor_with_elf_machine(unsigned machine) {
  const auto* found = std::ranges::find(kProcessors, machine, &Processor::elf_machine);
  return found == kProcessors.end() ? nullptr : found;
}

}  // namespace lanewise
