#include "target/model/kernel_descriptor.h"

#include <algorithm>
#include <array>

#include "target/model/registers.h"

namespace lanewise::model {
namespace {

using enum Feature;
using enum Generation;

LW_KNOWS_GENERATIONS_TO(gfx12);

// The first bit of each register or group of fields.
constexpr uint16_t kRsrc3 = 352, kRsrc1 = 384, kRsrc2 = 416, kProperties = 448, kPreload = 464;

// A field that assembly sets has the name of its directive. After the width come the first and last
// generation that have it, the features that it needs, and those that rule it out.
#define DIRECTIVE(name, bit, width, ...) \
  DescriptorField { &KernelDescriptor::name, bit, width, #name, __VA_ARGS__ }
#define DERIVED(name, bit, width, ...) \
  DescriptorField { &KernelDescriptor::name, bit, width, "", __VA_ARGS__ }

constexpr std::array kFields{
    DIRECTIVE(group_segment_fixed_size, 0, 32, gfx7, gfx12),
    DIRECTIVE(private_segment_fixed_size, 32, 32, gfx7, gfx12),
    DIRECTIVE(kernarg_size, 64, 32, gfx7, gfx12),

    DERIVED(accum_offset, kRsrc3 + 0, 6, gfx9, gfx9, unified_register_file),
    DIRECTIVE(tg_split, kRsrc3 + 16, 1, gfx9, gfx9, split_work_groups),
    DIRECTIVE(shared_vgpr_count, kRsrc3 + 0, 4, gfx10, gfx11),
    DIRECTIVE(inst_pref_size, kRsrc3 + 4, 6, gfx11, gfx11),
    DIRECTIVE(inst_pref_size, kRsrc3 + 4, 8, gfx12, gfx12),

    DERIVED(granulated_vgpr_count, kRsrc1 + 0, 6, gfx7, gfx12),
    DERIVED(granulated_sgpr_count, kRsrc1 + 6, 4, gfx7, gfx12),
    DERIVED(priority, kRsrc1 + 10, 2, gfx7, gfx12),
    DIRECTIVE(float_round_mode_32, kRsrc1 + 12, 2, gfx7, gfx12),
    DIRECTIVE(float_round_mode_16_64, kRsrc1 + 14, 2, gfx7, gfx12),
    DIRECTIVE(float_denorm_mode_32, kRsrc1 + 16, 2, gfx7, gfx12),
    DIRECTIVE(float_denorm_mode_16_64, kRsrc1 + 18, 2, gfx7, gfx12),
    DIRECTIVE(dx10_clamp, kRsrc1 + 21, 1, gfx7, gfx11),
    DIRECTIVE(round_robin_scheduling, kRsrc1 + 21, 1, gfx12, gfx12),
    DIRECTIVE(ieee_mode, kRsrc1 + 23, 1, gfx7, gfx11),
    DIRECTIVE(fp16_overflow, kRsrc1 + 26, 1, gfx9, gfx12),
    DIRECTIVE(workgroup_processor_mode, kRsrc1 + 29, 1, gfx10, gfx12),
    DIRECTIVE(memory_ordered, kRsrc1 + 30, 1, gfx10, gfx12),
    DIRECTIVE(forward_progress, kRsrc1 + 31, 1, gfx10, gfx12),

    DIRECTIVE(enable_private_segment, kRsrc2 + 0, 1, gfx9, gfx12, architected_scratch),
    DescriptorField{&KernelDescriptor::enable_private_segment,
                    kRsrc2 + 0,
                    1,
                    "system_sgpr_private_segment_wavefront_offset",
                    gfx7,
                    gfx10,
                    {},
                    architected_scratch},
    DIRECTIVE(user_sgpr_count, kRsrc2 + 1, 5, gfx7, gfx12),
    DIRECTIVE(system_sgpr_workgroup_id_x, kRsrc2 + 7, 1, gfx7, gfx12),
    DIRECTIVE(system_sgpr_workgroup_id_y, kRsrc2 + 8, 1, gfx7, gfx12),
    DIRECTIVE(system_sgpr_workgroup_id_z, kRsrc2 + 9, 1, gfx7, gfx12),
    DIRECTIVE(system_sgpr_workgroup_info, kRsrc2 + 10, 1, gfx7, gfx12),
    DIRECTIVE(system_vgpr_workitem_id, kRsrc2 + 11, 2, gfx7, gfx12),
    DERIVED(granulated_lds_size, kRsrc2 + 15, 9, gfx7, gfx12),
    DIRECTIVE(exception_fp_ieee_invalid_op, kRsrc2 + 24, 1, gfx7, gfx12),
    DIRECTIVE(exception_fp_denorm_src, kRsrc2 + 25, 1, gfx7, gfx12),
    DIRECTIVE(exception_fp_ieee_div_zero, kRsrc2 + 26, 1, gfx7, gfx12),
    DIRECTIVE(exception_fp_ieee_overflow, kRsrc2 + 27, 1, gfx7, gfx12),
    DIRECTIVE(exception_fp_ieee_underflow, kRsrc2 + 28, 1, gfx7, gfx12),
    DIRECTIVE(exception_fp_ieee_inexact, kRsrc2 + 29, 1, gfx7, gfx12),
    DIRECTIVE(exception_int_div_zero, kRsrc2 + 30, 1, gfx7, gfx12),

    DIRECTIVE(user_sgpr_private_segment_buffer, kProperties + 0, 1, gfx7, gfx10, {}, architected_scratch),
    DIRECTIVE(user_sgpr_dispatch_ptr, kProperties + 1, 1, gfx7, gfx12),
    DIRECTIVE(user_sgpr_queue_ptr, kProperties + 2, 1, gfx7, gfx12),
    DIRECTIVE(user_sgpr_kernarg_segment_ptr, kProperties + 3, 1, gfx7, gfx12),
    DIRECTIVE(user_sgpr_dispatch_id, kProperties + 4, 1, gfx7, gfx12),
    DIRECTIVE(user_sgpr_flat_scratch_init, kProperties + 5, 1, gfx7, gfx10, {}, architected_scratch),
    DIRECTIVE(user_sgpr_private_segment_size, kProperties + 6, 1, gfx7, gfx12),
    DIRECTIVE(wavefront_size32, kProperties + 10, 1, gfx10, gfx12),
    DIRECTIVE(uses_dynamic_stack, kProperties + 11, 1, gfx7, gfx12),

    DIRECTIVE(user_sgpr_kernarg_preload_length, kPreload + 0, 7, gfx9, gfx9, argument_preload),
    DIRECTIVE(user_sgpr_kernarg_preload_offset, kPreload + 7, 9, gfx9, gfx9, argument_preload),
};

#undef DIRECTIVE
#undef DERIVED

struct EnableBit {
  KernelInput input;
  uint32_t KernelDescriptor::* member;
};

constexpr std::array kEnableBits{
    EnableBit{KernelInput::private_segment_buffer, &KernelDescriptor::user_sgpr_private_segment_buffer},
    EnableBit{KernelInput::dispatch_ptr, &KernelDescriptor::user_sgpr_dispatch_ptr},
    EnableBit{KernelInput::queue_ptr, &KernelDescriptor::user_sgpr_queue_ptr},
    EnableBit{KernelInput::kernarg_ptr, &KernelDescriptor::user_sgpr_kernarg_segment_ptr},
    EnableBit{KernelInput::dispatch_id, &KernelDescriptor::user_sgpr_dispatch_id},
    EnableBit{KernelInput::flat_scratch_init, &KernelDescriptor::user_sgpr_flat_scratch_init},
    EnableBit{KernelInput::private_segment_size, &KernelDescriptor::user_sgpr_private_segment_size},
    EnableBit{KernelInput::group_id_x, &KernelDescriptor::system_sgpr_workgroup_id_x},
    EnableBit{KernelInput::group_id_y, &KernelDescriptor::system_sgpr_workgroup_id_y},
    EnableBit{KernelInput::group_id_z, &KernelDescriptor::system_sgpr_workgroup_id_z},
    EnableBit{KernelInput::group_info, &KernelDescriptor::system_sgpr_workgroup_info},
};

}  // namespace

Modes KernelDescriptor::placement(const Processor& processor) const {
  Modes modes;
  modes.set(Mode::cu_mode, processor.features.has(work_group_processors) && workgroup_processor_mode == 0);
  modes.set(Mode::tg_split, tg_split != 0);
  return modes;
}

unsigned KernelDescriptor::vgpr_block(const Processor& processor) const {
  return wavefront_size32 != 0 || processor.features.has(unified_register_file) ? 8 : 4;
}

unsigned KernelDescriptor::vector_registers(const Processor& processor) const {
  return (granulated_vgpr_count + 1) * vgpr_block(processor);
}

unsigned KernelDescriptor::vgprs(const Processor& processor) const {
  const unsigned all = vector_registers(processor);
  if (!processor.features.has(unified_register_file)) return all;
  return std::min(all, (accum_offset + 1) * kAgprAlign);
}

unsigned KernelDescriptor::agprs(const Processor& processor) const {
  if (!processor.features.has(accumulator_registers)) return 0;
  if (!processor.features.has(unified_register_file)) return vgprs(processor);
  return std::min<unsigned>(vector_registers(processor) - vgprs(processor), processor.vgprs);
}

unsigned KernelDescriptor::sgprs(const Processor& processor) const {
  return descriptor_counts_sgprs(processor) ? (granulated_sgpr_count + 1) * kSgprBlock : processor.sgprs;
}

KernelInputs KernelDescriptor::inputs(const Processor& processor) const {
  KernelInputs enabled = KernelInput::work_item_id_x;
  enabled.set(KernelInput::scratch_wave_offset,
              enable_private_segment != 0 && !processor.features.has(architected_scratch));
  for (const EnableBit& bit : kEnableBits) enabled.set(bit.input, this->*bit.member != 0);
  enabled.set(KernelInput::work_item_id_y, system_vgpr_workitem_id >= 1);
  enabled.set(KernelInput::work_item_id_z, system_vgpr_workitem_id >= 2);
  return enabled;
}

void KernelDescriptor::set_inputs(KernelInputs inputs) {
  for (const EnableBit& bit : kEnableBits) this->*bit.member = inputs.has(bit.input);
  if (inputs.has(KernelInput::scratch_wave_offset)) enable_private_segment = 1;
  system_vgpr_workitem_id =
      inputs.has(KernelInput::work_item_id_z) ? 2 : inputs.has(KernelInput::work_item_id_y);
}

std::span<const DescriptorField> descriptor_fields() { return kFields; }

bool DescriptorField::exists_on(const Processor& processor) const {
  return in_range(processor.generation, first, last) && processor.features.has_all(needs) &&
         !processor.features.has_any(excludes);
}

}  // namespace lanewise::model
