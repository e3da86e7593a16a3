#include <fmt/core.h>

#include "check/dataflow.h"
#include "check/rules.h"
#include "support/bits.h"
#include "support/format.h"
#include "target/occupancy.h"

namespace lanewise::check {
namespace {

using object::KernelDescriptor;
using object::KernelMetadata;

// From the initial kernel execution state in LLVM's AMDGPUUsage, as are the two tables of inputs.
constexpr unsigned kMaxUserSgprs = 16, kMaxSystemSgprs = 4, kWorkItemIdBits = 10;
constexpr isa::Reg kGroupIdsYz = isa::kFirstTrapRegister + 7;

struct InputRule {
  uint32_t KernelDescriptor::* enable;
  uint8_t sgprs;
};

constexpr std::array kUserInputs{
    InputRule{&KernelDescriptor::user_sgpr_private_segment_buffer, 4},
    InputRule{&KernelDescriptor::user_sgpr_dispatch_ptr, 2},
    InputRule{&KernelDescriptor::user_sgpr_queue_ptr, 2},
    InputRule{&KernelDescriptor::user_sgpr_kernarg_segment_ptr, 2},
    InputRule{&KernelDescriptor::user_sgpr_dispatch_id, 2},
    InputRule{&KernelDescriptor::user_sgpr_flat_scratch_init, 2},
    InputRule{&KernelDescriptor::user_sgpr_private_segment_size, 1},
};

constexpr std::array kSystemInputs{
    InputRule{&KernelDescriptor::system_sgpr_workgroup_id_x, 1},
    InputRule{&KernelDescriptor::system_sgpr_workgroup_id_y, 1},
    InputRule{&KernelDescriptor::system_sgpr_workgroup_id_z, 1},
    InputRule{&KernelDescriptor::system_sgpr_workgroup_info, 1},
};

struct SharedField {
  std::string_view name;
  uint32_t KernelDescriptor::* in_descriptor;
  uint32_t KernelMetadata::* in_metadata;
};

constexpr std::array kSharedFields{
    SharedField{"LDS size", &KernelDescriptor::group_segment_fixed_size,
                &KernelMetadata::group_segment_fixed_size},
    SharedField{"scratch size", &KernelDescriptor::private_segment_fixed_size,
                &KernelMetadata::private_segment_fixed_size},
};

unsigned enabled_sgprs(const KernelDescriptor& descriptor, std::span<const InputRule> inputs) {
  unsigned count = 0;
  for (const InputRule& input : inputs) count += descriptor.*input.enable * input.sgprs;
  return count;
}

unsigned system_sgprs(const KernelDescriptor& descriptor, Target target) {
  if (target.has(Feature::group_ids_in_trap_registers)) return descriptor.system_sgpr_workgroup_info;
  return enabled_sgprs(descriptor, kSystemInputs) +
         (target.has(Feature::architected_scratch) ? 0 : descriptor.enable_private_segment);
}

/// The registers that some path has written.
struct Written {
  RegisterSet registers;

  bool join(const Written& other) {
    return std::exchange(registers, registers | other.registers) != registers;
  }
};

/// The highest use of a resource, and the first instruction that reaches it.
struct Peak {
  unsigned amount = 0;
  const Instruction* instruction = nullptr;

  void raise(unsigned to, const Instruction& by) {
    if (to > amount) *this = {to, &by};
  }
};

struct Usage {
  Target target;
  Peak vgprs, agprs, sgprs, vcc, flat_scratch, scratch, lds;
  std::vector<const Instruction*> wide_shifts;

  void add(const Instruction& instruction, Registers registers) {
    if (registers.is_vector()) {
      const bool is_agpr = registers.is_agpr();
      (is_agpr ? agprs : vgprs)
          .raise(registers.end() - (is_agpr ? isa::Reg::kFirstAgpr : isa::Reg::kFirstVgpr), instruction);
    } else if (registers.first < target.processor->sgprs) {
      sgprs.raise(registers.end(), instruction);
    } else if (registers.overlaps({isa::kFlatScratch.code, 2})) {
      flat_scratch.raise(1, instruction);
    }
    if (registers.overlaps(kVccPair)) vcc.raise(1, instruction);
  }

  void add(const Instruction& instruction) {
    for (const Registers registers : instruction.reads) add(instruction, registers);
    for (const Registers registers : instruction.writes) add(instruction, registers);
    const isa::Inst& inst = instruction.code.inst;
    if (instruction.uses_lds()) lds.raise(1, instruction);
    if (instruction.has(Property::wide_shift)) wide_shifts.push_back(&instruction);
    if (isa::info(inst.op).format != isa::Format::scratch) return;
    // A lower bound on the scratch needed. With no address register, the offset is the address. The last
    // dword of the data may be a single byte.
    unsigned end = 1;
    if (inst.uses[0].reg.is_off() && inst.uses[1].reg.is_off()) {
      const unsigned dwords = std::max({instruction.result.count, instruction.last_source.count, uint8_t{1}});
      end += inst.modifiers.offset + 4 * (dwords - 1);
    }
    scratch.raise(end, instruction);
  }

  /// The numbered SGPRs, with VCC, flat scratch and the XNACK mask where those count too.
  Peak all_sgprs() const {
    const Instruction* instruction = sgprs.instruction != nullptr ? sgprs.instruction : vcc.instruction;
    if (instruction == nullptr) return {};
    return {sgprs.amount + extra_sgprs(target, vcc.amount != 0, flat_scratch.amount != 0), instruction};
  }
};

Usage usage_with_callees(const Routine& kernel, std::span<const Routine> all) {
  Usage usage{kernel.target};
  std::set<uint64_t> seen;
  for (std::vector<const Routine*> pending{&kernel}; !pending.empty();) {
    const Routine& routine = *pending.back();
    pending.pop_back();
    for (const Instruction& instruction : routine.instructions) usage.add(instruction);
    for (const uint64_t address : routine.callees) {
      const auto callee = std::ranges::lower_bound(all, address, {}, &Routine::address);
      if (callee != all.end() && callee->address == address && seen.insert(address).second)
        pending.push_back(&*callee);
    }
  }
  return usage;
}

/// HIP and Triton can add LDS at launch with no trace in the code object; OpenCL only through an argument. An
/// OpenCL kernel is known by the type names in its metadata.
bool may_get_lds_at_launch(std::span<const KernelArgument> arguments) {
  const auto is_typed = [](const KernelArgument& argument) { return !argument.type_name.empty(); };
  return std::ranges::none_of(arguments, is_typed) || std::ranges::any_of(arguments, is_lds_sized_at_launch);
}

class DescriptorRules {
 public:
  explicit DescriptorRules(Routine& routine)
      : routine_(routine),
        processor_(*routine.target.processor),
        descriptor_(routine.kernel->descriptor),
        metadata_(routine.kernel->metadata),
        user_sgprs_(enabled_sgprs(descriptor_, kUserInputs)),
        system_sgprs_(system_sgprs(descriptor_, routine.target)) {}

  void check_fields() {
    for (const SharedField& field : kSharedFields) {
      require(descriptor_.*field.in_descriptor == metadata_.*field.in_metadata,
              "the {} is {}, but {} in the metadata", field.name, descriptor_.*field.in_descriptor,
              metadata_.*field.in_metadata);
    }
    // The metadata rounds the size up to whole dwords, and a descriptor may leave it out.
    const uint64_t kernarg = descriptor_.kernarg_size, listed = metadata_.signature.kernarg_bytes;
    require(kernarg == 0 || (kernarg + 3) / 4 == (listed + 3) / 4,
            "the kernarg size is {}, but {} in the metadata", kernarg, listed);
    require((descriptor_.uses_dynamic_stack != 0) == metadata_.uses_dynamic_stack,
            "it and the metadata differ on a dynamic stack");
    check_register_counts();
    require(descriptor_.group_segment_fixed_size <= processor_.max_group_lds_bytes,
            "it asks for {} bytes of LDS of {}", descriptor_.group_segment_fixed_size,
            processor_.max_group_lds_bytes);
    require(descriptor_.granulated_lds_size == 0, "RSRC2's LDS size must be 0");
    require(descriptor_.enable_private_segment != 0 || descriptor_.private_segment_fixed_size == 0,
            "scratch has a size but is not enabled");

    require(descriptor_.private_segment_fixed_size == 0 ||
                routine_.target.has(Feature::architected_scratch) || has_scratch_base(),
            "scratch has a size, but no input says where it is");
    check_preload();

    const unsigned count = descriptor_.user_sgpr_count;
    const unsigned least = user_sgprs_ + descriptor_.user_sgpr_kernarg_preload_length;
    require(count >= least && count <= kMaxUserSgprs, "the user SGPR count is {}, outside {} to {}", count,
            least, kMaxUserSgprs);
    const bool needs_16 =
        routine_.target.has(Feature::user_sgpr_init16_bug) && routine_.target.wave_size == 32;
    const unsigned total = count + system_sgprs_;
    require(!needs_16 || total >= kMaxUserSgprs, "wave32 needs 16 user and system SGPRs, but has {}", total);
  }

  void check_usage(const Usage& usage) {
    const unsigned vgprs = descriptor_.vgprs(processor_);
    const unsigned agprs = descriptor_.agprs(processor_);
    const unsigned sgprs = has_sgpr_count() ? descriptor_.sgprs(processor_) : UINT16_MAX;
    // Where VGPRs and AGPRs share one file, VGPRs past the first AGPR are other names for AGPRs.
    const unsigned usable_vgprs = usage.agprs.amount == 0 ? descriptor_.vector_registers(processor_) : vgprs;
    limit_registers(usage.vgprs, vgprs, usable_vgprs, metadata_.vgpr_count, "VGPRs");
    limit_registers(usage.agprs, agprs, agprs, metadata_.agpr_count.value_or(0), "AGPRs");
    limit_registers(usage.all_sgprs(), sgprs, align_up(sgprs, generation_rules(routine_.target).sgpr_granule),
                    metadata_.sgpr_count, "SGPRs, with VCC and the like");
    for (const Instruction* shift : usage.wide_shifts) {
      if (matrix_core_rules(processor_.matrix_core).shift64_bug && vgprs % 8 == 0 &&
          shift->sources[0].has(isa::vgpr(vgprs - 1).code))
        routine_.report(*shift, Class::erratum,
                        "shift hazard (64-bit shift erratum): the count is in the wave's last VGPR");
    }
    if (descriptor_.enable_private_segment == 0 || descriptor_.uses_dynamic_stack == 0) {
      limit(usage.scratch, descriptor_.enable_private_segment * descriptor_.private_segment_fixed_size,
            "or more bytes of scratch", "descriptor");
    }
    if (descriptor_.tg_split != 0) {
      require(descriptor_.group_segment_fixed_size == 0 && usage.lds.amount == 0,
              "the kernel uses LDS, but tg_split allows none");
    } else if (!may_get_lds_at_launch(metadata_.signature.arguments)) {
      limit(usage.lds, descriptor_.group_segment_fixed_size, "or more bytes of LDS", "descriptor");
    }
  }

  void check_inputs() {
    Written start;
    if (!routine_.instructions.empty() && is_preload_trap(routine_.instructions[0], routine_)) {
      insert(start.registers, {static_cast<uint16_t>(user_sgprs_),
                               static_cast<uint8_t>(descriptor_.user_sgpr_kernarg_preload_length)});
    }
    forward_dataflow(routine_, start, [&](Written& written, const Instruction& instruction, auto report) {
      const auto is_missing = [&](unsigned code) {
        return !written.registers[code] && is_missing_input(code, instruction);
      };
      for (const Registers read : instruction.reads) {
        // Where half of a result is not wanted, half of a source may be undefined.
        if (instruction.has(Property::vector_alu) && read.count > 1 &&
            !(is_missing(read.first) && is_missing(read.first + 1)))
          continue;
        for (unsigned code = read.first; code < read.end(); ++code) {
          if (!is_missing(code)) continue;
          report(Class::descriptor, [&] {
            return format_text("descriptor: reads an input in {} that is not enabled", register_name(code));
          });
        }
      }
      if (instruction.has(Property::lds) && instruction.has(Property::reads_m0) &&
          !written.registers[isa::kM0.code])
        report(Class::descriptor, [] { return "descriptor: reads m0, which has no value at launch"; });
      for (const Registers registers : instruction.writes) insert(written.registers, registers);
      if (is_call(instruction)) written.registers.set();
    });
  }

 private:
  bool has_sgpr_count() const { return generation_rules(routine_.target).descriptor_counts_sgprs; }

  bool has_scratch_base() const {
    return descriptor_.user_sgpr_private_segment_buffer != 0 || descriptor_.user_sgpr_flat_scratch_init != 0;
  }

  void check_register_counts() {
    const unsigned granted = descriptor_.vector_registers(processor_);
    require<Class::register_count>(metadata_.vgpr_count <= granted,
                                   "it grants {} VGPRs, but the metadata counts {}", granted,
                                   metadata_.vgpr_count);
    const unsigned first_agpr = (descriptor_.accum_offset + 1) * object::kAccumOffsetUnit;
    require(first_agpr <= granted, "AGPRs start at {}, past the {} registers that it grants", first_agpr,
            granted);
    const unsigned most = vgprs_for_waves(
        routine_.target, waves_to_launch(routine_.target, metadata_.signature.max_group_size));
    require(granted <= most, "a work-group of {} can have {} vector registers, but it asks for {}",
            metadata_.signature.max_group_size, most, granted);
    if (!has_sgpr_count()) return;
    const unsigned sgprs = descriptor_.sgprs(processor_);
    require<Class::register_count>(metadata_.sgpr_count <= sgprs,
                                   "it grants {} SGPRs, but the metadata counts {}", sgprs,
                                   metadata_.sgpr_count);
  }

  void check_preload() {
    if (descriptor_.user_sgpr_kernarg_preload_length == 0) return;
    const uint64_t start = routine_.address + object::kPreloadPrologueBytes;
    require(std::ranges::any_of(
                routine_.blocks,
                [&](const Block& block) { return routine_.instructions[block.first].address == start; }),
            "it preloads arguments, but no prologue branches to 256 bytes past the entry");
  }

  /// llc adds the wave's offset to the scratch base in a kernel with calls or flat accesses, even if there is
  /// no scratch.
  bool sets_up_unused_scratch(const Instruction& instruction) const {
    return has_scratch_base() && descriptor_.enable_private_segment == 0 &&
           (instruction.is(isa::Op::s_add_u32) || instruction.is(isa::Op::s_add_i32)) &&
           instruction.sources[0].end() <= user_sgprs_;
  }

  /// The instruction reads a register that nothing has written. Returns whether it must be expecting an input
  /// that the descriptor does not enable.
  bool is_missing_input(unsigned code, const Instruction& instruction) const {
    // Compilers copy and spill undefined values, such as a structure's padding.
    if (instruction.is(isa::Op::s_mov_b32) || instruction.is(isa::Op::v_mov_b32) ||
        instruction.is(isa::Op::v_writelane_b32) || instruction.has_in_name("_movrel"))
      return false;
    const unsigned first_system = descriptor_.user_sgpr_count;
    if (code == first_system + system_sgprs_ && sets_up_unused_scratch(instruction)) return false;
    if (code < kMaxUserSgprs + kMaxSystemSgprs)
      return code >= user_sgprs_ && (code < first_system || code >= first_system + system_sgprs_);
    if (code == kGroupIdsYz.code && routine_.target.has(Feature::group_ids_in_trap_registers))
      return descriptor_.system_sgpr_workgroup_id_y == 0 && descriptor_.system_sgpr_workgroup_id_z == 0;
    if (!routine_.target.has(Feature::packed_work_item_ids))
      return Registers{isa::vgpr(1).code, 2}.has(code) &&
             code - isa::Reg::kFirstVgpr > descriptor_.system_vgpr_workitem_id;
    constexpr uint16_t kZero = 128;
    const isa::Inst& inst = instruction.code.inst;
    if (code != isa::vgpr(0).code || !instruction.is(isa::Op::v_bfe_u32) || inst.uses[0].reg.code != code)
      return false;
    const unsigned first_bit = inst.uses[1].reg.code - kZero;
    return first_bit < 32 && first_bit / kWorkItemIdBits > descriptor_.system_vgpr_workitem_id;
  }

  template <Class Kind = Class::descriptor, typename... Args>
  void require(bool holds, fmt::format_string<Args...> format, Args&&... args) {
    if (holds) return;
    routine_.findings.push_back({routine_.name, routine_.kernel->descriptor_address, metadata_.symbol,
                                 "descriptor: " + format_text(format, std::forward<Args>(args)...), Kind});
  }

  void limit(Peak peak, unsigned declared, std::string_view what, std::string_view where,
             Class kind = Class::descriptor) {
    if (peak.amount > declared)
      routine_.report(
          *peak.instruction, kind,
          format_text("descriptor: needs {} {}, but the {} has {}", peak.amount, what, where, declared));
  }

  /// The hardware reads only the descriptor, but may leave more registers usable than that counts.
  void limit_registers(Peak peak, unsigned in_descriptor, unsigned usable, unsigned in_metadata,
                       std::string_view what) {
    if (peak.amount <= in_descriptor)
      return limit(peak, in_metadata, what, "metadata", Class::register_count);
    limit(peak, in_descriptor, what, "descriptor",
          peak.amount <= usable ? Class::register_count : Class::descriptor);
  }

  Routine& routine_;
  const Processor& processor_;
  const KernelDescriptor& descriptor_;
  const KernelMetadata& metadata_;
  unsigned user_sgprs_;
  unsigned system_sgprs_;
};

}  // namespace

void check_descriptor(Routine& kernel, std::span<const Routine> all) {
  DescriptorRules rules(kernel);
  rules.check_fields();
  rules.check_usage(usage_with_callees(kernel, all));
  rules.check_inputs();
}

}  // namespace lanewise::check
