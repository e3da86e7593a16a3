// The processor table beside LLVM's.

#include <gtest/gtest.h>

#include <algorithm>

#include "subtarget.h"
#include "target/model/wait_counters.h"
#include "target/target.h"

namespace lanewise {
namespace {

using enum Feature;

struct Counterpart {
  Feature feature;
  std::string_view llvm_name;
};

constexpr Counterpart kCounterparts[] = {
    {accumulator_registers, "mai-insts"},
    {unified_register_file, "gfx90a-insts"},
    {aligned_vector_tuples, "vgpr-align2"},
    {register_halves, "true16"},
    {vop3_literal, "vop3-literal"},
    {inverse_two_pi_constant, "inv-2pi-inline-imm"},
    {arithmetic_16_bit, "16-bit-insts"},
    {packed_16_bit, "vop3p"},
    {packed_f32, "packed-fp32-ops"},
    {add_without_carry, "add-no-carry-insts"},
    {sdwa, "sdwa"},
    {sdwa_scalar_operands, "sdwa-scalar"},
    {sdwa_scalar_operands, "sdwa-sdst"},
    {dual_issue, "vopd"},
    {scalar_float, "salu-float"},
    {trig_reduced_range, "trig-reduced-range"},
    {dpp, "dpp"},
    {matrix_sums_need_agprs, "mfma-inline-literal-bug"},
    {global_instructions, "flat-global-insts"},
    {buffer_offset_needs_register, "restricted-soffset"},
    {architected_scratch, "architected-flat-scratch"},
    {aperture_registers, "aperture-regs"},
    {unaligned_lds, "unaligned-ds-access"},
    {images, "image-insts"},
    {scattered_image_addresses, "nsa-encoding"},
    {partly_scattered_addresses, "partial-nsa-encoding"},
    {half_gradients, "g16"},
    {scope_cache_bits, "gfx940-insts"},
    {agent_scope_remote_atomics, "agent-scope-fine-grained-remote-memory-atomics"},
    {xnack, "xnack-support"},
    {sramecc, "sramecc-support"},
    {store_counter, "vscnt"},
    {barrier_backs_off, "back-off-barrier"},
    {packed_work_item_ids, "packed-tid"},
    {group_ids_in_trap_registers, "architected-sgprs"},
    {argument_preload, "kernarg-preload"},
    {wide_cycle_counter, "shader-cycles-hi-lo-registers"},
    {user_sgpr_init16_bug, "user-sgpr-init16-bug"},
    {mad64_overlap_bug, "mad-intra-fwd-bug"},
    {privileged_trap_bug, "priv-enabled-trap2-nop-bug"},
    {byte_convert_bug, "cvt-fp8-vop1-bug"},
    {trans_use_hazard, "valu-trans-use-hazard"},
    {cmpx_permlane_hazard, "vcmpx-permlane-hazard"},
};

bool has_in_llvm(const llvm::MCSubtargetInfo& described, std::string_view name) {
  const auto features = described.getAllProcessorFeatures();
  const auto* found =
      std::ranges::find_if(features, [&](const auto& feature) { return feature.Key == name; });
  EXPECT_NE(found, features.end()) << name;
  return found != features.end() && described.getFeatureBits()[found->Value];
}

TEST(Features, AreThoseOfLlvm) {
  for (const Processor& processor : processors()) {
    const auto described = subtarget(processor.name);
    for (const auto& [feature, llvm_name] : kCounterparts) {
      EXPECT_EQ(processor.features.has(feature), has_in_llvm(*described, llvm_name))
          << processor.name << " " << llvm_name;
    }
  }
}

TEST(Features, AgreeWithTheModel) {
  for (const Processor& processor : processors()) {
    SCOPED_TRACE(processor.name);
    const Target target{&processor, 64};
    const model::EventRules& rules = model::event_rules(target);
    EXPECT_EQ(target.has(store_counter), rules[model::WaitEvent::vector_store].counter == model::vscnt);
    EXPECT_EQ(target.has(split_counters), rules[model::WaitEvent::scalar_load].counter == model::kmcnt);
    EXPECT_EQ(target.has(global_instructions), processor.global_offset_bits != 0);
    EXPECT_EQ(target.has(accumulator_registers), processor.matrix_core != MatrixCore::none);
  }
}

}  // namespace
}  // namespace lanewise
