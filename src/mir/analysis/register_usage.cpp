#include "mir/analysis/register_usage.h"

#include <algorithm>
#include <array>

#include "mir/machine.h"
#include "mir/walk.h"
#include "target/model/registers.h"

namespace lanewise::mir {
namespace {

unsigned input_sgprs(const Function& fn) {
  using enum KernelInput;
  unsigned count = fn.user_sgprs;
  for (const KernelInput input : {group_id_x, group_id_y, group_id_z, group_info, scratch_wave_offset}) {
    count += fn.inputs.has(input);
  }
  return count;
}

unsigned input_vgprs(const Function& fn) {
  if (fn.target.has(Feature::packed_work_item_ids)) return 1;
  if (fn.inputs.has(KernelInput::work_item_id_z)) return 3;
  return fn.inputs.has(KernelInput::work_item_id_y) ? 2 : 1;
}

/// The end of the widest operand that starts at each register, or 0.
using Ends = std::array<uint16_t, isa::Reg::kEnd + 1>;

Ends find_ends(const Function& fn) {
  Ends ends{};
  isa::Traits traits;
  for (const Block& block : fn.blocks) {
    for (const Inst* inst : walk(fn, block)) {
      traits |= inst->info().traits;
      for (const Operand& operand : inst->all_operands()) {
        uint16_t& end = ends[operand.reg.code];
        end = std::max<uint16_t>(end, operand.is_register() ? operand.reg.code + operand.dwords : 0);
      }
    }
  }
  if (traits.has(isa::Trait::reads_vcc)) ends[isa::kVcc.code] = isa::kVcc.code + fn.target.lane_mask_dwords();
  return ends;
}

}  // namespace

RegisterUsage count_registers(const Function& fn) {
  RegisterUsage usage{.sgprs = input_sgprs(fn), .vgprs = input_vgprs(fn)};
  const Ends ends = find_ends(fn);
  const auto reach = [&](uint32_t& used, isa::Reg base, unsigned count) {
    const uint16_t end = std::ranges::max(std::span(ends).subspan(base.code, count));
    used = std::max<uint32_t>(used + base.code, end) - base.code;
  };
  reach(usage.sgprs, isa::sgpr(0), fn.target.processor->sgprs);
  reach(usage.vgprs, isa::vgpr(0), model::kMaxVgprs);
  reach(usage.agprs, isa::agpr(0), model::kMaxAgprs);
  usage.uses_vcc = ends[isa::kVcc.code] != 0 || ends[isa::kVccHi.code] != 0;
  return usage;
}

RegisterBits touched_registers(const Function& fn) {
  RegisterBits touched;
  const auto touch = [&](RegisterRange range) {
    for (unsigned code = range.first; code < range.end; ++code) touched.set(code);
  };
  for (const Block& block : fn.blocks) {
    for (const Inst* inst : walk(fn, block)) {
      for_each_read(*inst, fn.target, touch);
      for_each_write(*inst, fn.target, touch);
    }
  }
  return touched;
}

RegisterSet written_registers(const Function& fn) {
  RegisterSet written;
  for (const Block& block : fn.blocks) {
    for (const Inst* inst : walk(fn, block)) {
      for_each_write(*inst, fn.target,
                     [&](RegisterRange range) { written.add({range.first}, range.end - range.first); });
    }
  }
  return written;
}

}  // namespace lanewise::mir
