#include "object/describe.h"

#include <algorithm>
#include <bit>

#include "object/elf_constants.h"
#include "support/bits.h"
#include "support/error.h"
#include "support/format.h"
#include "target/model/code_layout.h"
#include "target/occupancy.h"

namespace lanewise::object {
namespace {

/// Both bits of a denormal mode: inputs and results.
constexpr uint32_t kKeepDenormals = 3;

uint32_t relocated_bytes(RelocationKind kind) { return kind == RelocationKind::abs64 ? 8 : 4; }

void check_symbol(const Image& image, const Symbol& symbol) {
  for (const Alias& own : names_of(symbol)) {
    if (own.name.find('\0') != std::string::npos) fail("a symbol's name holds a null character");
  }
  if (symbol.name.empty() && linkage_of(symbol) != Linkage::internal) {
    fail("a kernel or an exported symbol has no name");
  }
  if (symbol.size >= elf::kAddressLimit) fail("'{}' is too large: {} bytes", symbol.name, symbol.size);
  const bool is_code = symbol.section == Section::text;
  LW_ASSERT(std::has_single_bit(symbol.align) && symbol.bytes.size() <= symbol.size);
  LW_ASSERT(is_code ? symbol.bytes.size() == symbol.size && symbol.size % 4 == 0 : !symbol.kernel);
  LW_ASSERT(symbol.section != Section::bss || symbol.bytes.empty());
  for (const Relocation& relocation : symbol.relocations) {
    LW_ASSERT(relocation.symbol.index < image.symbols.size());
    LW_ASSERT(relocation.offset + relocated_bytes(relocation.kind) <= symbol.size);
    LW_ASSERT(!is_code || relocation.kind != RelocationKind::abs64);
  }
}

void check_descriptor_names(const Image& image) {
  std::vector<std::string> taken;
  for (const Symbol& symbol : image.symbols) {
    for (const Alias& own : names_of(symbol)) {
      if (own.name.ends_with(kDescriptorSuffix)) taken.push_back(own.name);
    }
  }
  if (taken.empty()) return;
  std::ranges::sort(taken);
  for (const Symbol& symbol : image.symbols) {
    if (!symbol.kernel) continue;
    for (const Alias& own : names_of(symbol)) {
      if (std::ranges::binary_search(taken, descriptor_name(own.name)))
        fail("'{}' is the name that the descriptor of kernel '{}' needs", descriptor_name(own.name),
             own.name);
    }
  }
}

/// A wave always has a VGPR, in which its work-item id arrives.
unsigned vector_registers(const Resources& used, Target target) {
  return vector_file_use(target, std::max(used.vgprs, 1U), used.agprs);
}

/// `inst_pref_size`: all of the code, or as much as the field can ask for.
uint32_t prefetched_lines(uint64_t code_bytes, Target target) {
  constexpr unsigned kLineBytes = 128;
  for (const model::DescriptorField& field : model::descriptor_fields()) {
    if (field.member == &KernelDescriptor::inst_pref_size && field.exists_on(*target.processor))
      return std::min(divide_up(code_bytes, kLineBytes), low_bits(field.width));
  }
  return 0;
}

uint32_t wgp_mode(const Kernel& kernel) { return kernel.signature.placement.has(Mode::cu_mode) ? 0 : 1; }

KernelMetadata kernel_metadata(const std::string& name, const Kernel& kernel, Target target) {
  const Resources& used = kernel.resources;
  return {
      .name = name,
      .symbol = descriptor_name(name),
      .signature = kernel.signature,
      .group_segment_fixed_size = used.lds_bytes,
      .private_segment_fixed_size = used.scratch_bytes,
      .wavefront_size = target.wave_size,
      .sgpr_count = total_sgprs(kernel, target),
      .vgpr_count = used.agprs != 0 ? vector_registers(used, target) : used.vgprs,
      .agpr_count = target.has(Feature::accumulator_registers) ? std::optional(used.agprs) : std::nullopt,
      .sgpr_spill_count = used.sgpr_spills,
      .vgpr_spill_count = used.vgpr_spills,
      .uses_dynamic_stack = used.uses_dynamic_stack,
      .workgroup_processor_mode =
          target.has(Feature::work_group_processors) ? std::optional(wgp_mode(kernel)) : std::nullopt,
  };
}

}  // namespace

unsigned total_sgprs(const Kernel& kernel, Target target) {
  return kernel.resources.sgprs +
         extra_sgprs(target, kernel.resources.uses_vcc, kernel.inputs.has(KernelInput::flat_scratch_init));
}

unsigned occupancy(const Kernel& kernel, Target target, unsigned dynamic_lds_bytes) {
  target.modes = kernel.signature.placement;
  const Resources& used = kernel.resources;
  unsigned waves = waves_per_simd(target, vector_registers(used, target), used.lds_bytes + dynamic_lds_bytes,
                                  kernel.signature.max_group_size);
  while (waves > 1 && total_sgprs(kernel, target) > sgprs_for_waves(target, waves)) --waves;
  return waves;
}

CodeTrailer code_trailer(Target target) {
  const model::CodePadding padding = model::code_padding(target);
  if (padding.lines == 0) return {};
  return {padding.is_nops ? kNopWord : kCodeEndWord, padding.line_bytes, padding.lines * padding.line_bytes};
}

uint32_t elf_flags(Target target) {
  const auto field = [target](Feature feature, Setting setting) {
    return target.has(feature) ? static_cast<uint32_t>(setting) + 1 : 0;
  };
  return target.processor->elf_machine | field(Feature::xnack, target.xnack) << elf::kXnackShift |
         field(Feature::sramecc, target.sramecc) << elf::kSrameccShift |
         uint32_t{target.processor->generic_version} << elf::kGenericVersionShift;
}

void check_writable(const Image& image) {
  if (image.code_object_version < 4 || image.code_object_version > 6)
    fail("code object version {} is not supported; 4 to 6 are", image.code_object_version);
  if (image.target.processor->generic_version != 0 && image.code_object_version < 6)
    fail("{} needs code object version 6", image.target.processor->name);
  for (const Symbol& symbol : image.symbols) check_symbol(image, symbol);
  check_descriptor_names(image);
}

Section section_of(const Symbol& symbol) {
  return symbol.section == Section::text || symbol.relocations.empty() ? symbol.section : Section::data;
}

uint32_t alignment_of(const Symbol& symbol) {
  return std::max(symbol.align, symbol.kernel ? model::kEntryAlign : symbol.section == Section::text ? 4 : 1);
}

Linkage linkage_of(const Symbol& symbol) {
  return symbol.kernel && symbol.linkage == Linkage::internal ? Linkage::exported : symbol.linkage;
}

std::vector<Alias> names_of(const Symbol& symbol) {
  std::vector<Alias> names{{symbol.name, linkage_of(symbol), symbol.is_hidden, 0, symbol.size}};
  for (const Alias& alias : symbol.aliases) {
    names.push_back(alias);
    if (symbol.section == Section::text) names.back().size = symbol.size;
  }
  return names;
}

KernelDescriptor describe_kernel(const Kernel& kernel, uint64_t code_bytes, Target target) {
  const Resources& used = kernel.resources;
  const FloatMode mode = kernel.float_mode;
  KernelDescriptor descriptor{
      .group_segment_fixed_size = used.lds_bytes,
      .private_segment_fixed_size = used.scratch_bytes,
      .kernarg_size = kernel.signature.kernarg_bytes,
      .accum_offset = static_cast<uint32_t>(divide_up(std::max(used.vgprs, 1U), kAccumOffsetUnit) - 1),
      // Spills may have taken LDS since the kernel was laid out.
      .tg_split = kernel.signature.placement.has(Mode::tg_split) && used.lds_bytes == 0,
      .inst_pref_size = prefetched_lines(code_bytes, target),
      .float_round_mode_32 = mode.rounding_at_start & 3U,
      .float_round_mode_16_64 = mode.rounding_at_start >> 2 & 3U,
      .float_denorm_mode_32 = mode.f32_denormals ? kKeepDenormals & ~mode.flushed_at_start : 0,
      .float_denorm_mode_16_64 = mode.f16_f64_denormals ? kKeepDenormals & ~(mode.flushed_at_start >> 2) : 0,
      .dx10_clamp = mode.dx10_clamp,
      .ieee_mode = mode.ieee,
      .workgroup_processor_mode = wgp_mode(kernel),
      .memory_ordered = 1,
      .forward_progress = 1,
      .enable_private_segment = used.scratch_bytes != 0 || used.uses_dynamic_stack,
      .user_sgpr_count = kernel.user_sgprs,
      .wavefront_size32 = target.wave_size == 32,
      .uses_dynamic_stack = used.uses_dynamic_stack,
      .user_sgpr_kernarg_preload_length = kernel.preloaded_dwords,
  };
  descriptor.granulated_vgpr_count =
      divide_up(vector_registers(used, target), descriptor.vgpr_block(*target.processor)) - 1;
  if (model::descriptor_counts_sgprs(*target.processor))
    descriptor.granulated_sgpr_count = divide_up(std::max(total_sgprs(kernel, target), 1U), kSgprBlock) - 1;
  descriptor.set_inputs(kernel.inputs);
  return descriptor;
}

Metadata describe_image(const Image& image) {
  Metadata metadata{.printf_formats = image.printf_formats,
                    .target = format_text("amdgcn-amd-amdhsa--{}", target_id(image.target)),
                    .version = image.code_object_version == 4 ? kMetadataOfVersion4 : kMetadataOfVersion5};
  for (const Symbol& symbol : image.symbols) {
    if (!symbol.kernel) continue;
    const Kernel& kernel = *symbol.kernel;
    for (const Alias& own : names_of(symbol))
      metadata.kernels.push_back(kernel_metadata(own.name, kernel, image.target));
  }
  for (KernelMetadata& kernel : metadata.kernels) {
    if (image.code_object_version == 4) kernel.workgroup_processor_mode.reset();
  }
  return metadata;
}

}  // namespace lanewise::object
