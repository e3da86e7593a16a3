#include "codegen/select/banks.h"

#include <algorithm>

#include "codegen/select/forms.h"
#include "ir/cfg.h"
#include "support/bits.h"

namespace lanewise::codegen {
namespace {

using ir::Op;

/// Without s_load_u8, a narrow scalar load reads the whole aligned dword. Only in the kernel arguments and
/// the dispatch packet is it known that the rest of a dword can be read.
bool has_scalar_load(const ir::Function& fn, const ir::Inst& load, Target target) {
  const Access access = load.access();
  if (access.space != AddressSpace::global && access.space != AddressSpace::constant) return false;
  if (!access.flags.has(AccessFlag::invariant) || load.has_effects()) return false;
  if (ir::bits_of(load.type) >= 32) return access.align() >= 4;
  if (isa::is_available(isa::Op::s_load_u8, target)) return 8 * access.align() >= ir::bits_of(load.type);
  const BaseOffset address = split_constant_offset(fn, load.operand(0));
  const Op base = fn[address.base].op;
  return (base == Op::kernarg_ptr || base == Op::dispatch_ptr) && address.offset >= 0 &&
         address.offset < INT16_MAX && address.offset * 8 % ir::bits_of(load.type) == 0;
}

bool has_scalar_form(const ir::Function& fn, const ir::Inst& inst, Target target) {
  switch (inst.op) {
    case Op::freeze:
    case Op::pin:
    case Op::phi:
    case Op::select:
    case Op::tuple:
    case Op::extract:
    case Op::pack16:
    case Op::high16:
    case Op::trunc:
    case Op::zext:
    case Op::sext:
    case Op::anyext:
    case Op::umul_wide:
    case Op::smul_wide:
    case Op::buffer_load_constant:
    case Op::fneg:
    case Op::fabs: return true;
    case Op::umul24:
    case Op::smul24: return inst.flags.has(ir::Flag::exact);
    case Op::ubfe:
    case Op::sbfe: return fn.constant_bits(inst.operand(1)) && fn.constant_bits(inst.operand(2));
    case Op::icmp:
    case Op::fcmp: return scalar_comparison(fn, inst, target) != kNoForm;
    case Op::load: return has_scalar_load(fn, inst, target);
    default:
      return inst.operand_count == 0 || forms_of(inst.op).s32 != kNoForm ||
             (target.has(Feature::scalar_float) && scalar_float_form(fn, inst) != kNoForm);
  }
}

class BankChoice {
 public:
  BankChoice(const ir::Function& fn, const WavePlan& plan, Target target)
      : fn_(fn), plan_(plan), target_(target), scalar_(fn.insts.size(), true) {}

  IdVector<ir::Value, uint8_t> run() && {
    const ir::BlockOrder& order = plan_.order;
    for (uint32_t first = 0; first < order.end();) {
      const ir::LoopId loop = plan_.forest.innermost[order.blocks[first]];
      const uint32_t end = (loop ? order.latch_position[loop] : first) + 1;
      const auto blocks = std::span(order.blocks).subspan(first, end - first);
      walk(blocks, false);
      for (unsigned walks = 1; loop && has_stale_phi(blocks); ++walks) walk(blocks, walks == kPreciseWalks);
      first = end;
    }
    return std::move(scalar_);
  }

 private:
  /// Each walk carries a change round one more loop-carried phi. After this many, all the loop's phis go to
  /// VGPRs, which is always right. The bound is arbitrary, and keeps a long chain of phis from taking
  /// quadratic time.
  static constexpr unsigned kPreciseWalks = 4;

  bool can_be_scalar(ir::Value value) const {
    const ir::Inst& inst = fn_[value];
    if (plan_.uniformity.divergent[value]) return false;
    // An expanded integer division estimates a reciprocal on the vector unit, and ends that with a
    // float_to_unsigned. Reading it back into an SGPR keeps the rest of a uniform division, and its users,
    // scalar.
    if (inst.has(ir::Trait::uniform) || inst.op == Op::float_to_unsigned) return true;
    return std::ranges::all_of(inst.operands(), [&](ir::Value operand) { return scalar_[operand]; }) &&
           has_scalar_form(fn_, inst, target_);
  }

  void walk(std::span<const ir::BlockId> blocks, bool no_scalar_phis) {
    for (const ir::BlockId block : blocks) {
      for (const ir::Value value : fn_[block].insts) {
        scalar_[value] =
            scalar_[value] && can_be_scalar(value) && !(no_scalar_phis && fn_[value].op == Op::phi);
      }
    }
  }

  /// Whether a phi was taken to be scalar before its operand on a back edge turned out not to be.
  bool has_stale_phi(std::span<const ir::BlockId> blocks) const {
    return std::ranges::any_of(blocks, [&](ir::BlockId block) {
      return std::ranges::any_of(ir::phis(fn_, block),
                                 [&](ir::Value phi) { return scalar_[phi] && !can_be_scalar(phi); });
    });
  }

  const ir::Function& fn_;
  const WavePlan& plan_;
  Target target_;
  IdVector<ir::Value, uint8_t> scalar_;
};

}  // namespace

IdVector<ir::Value, uint8_t> choose_banks(const ir::Function& fn, const WavePlan& plan, Target target) {
  return BankChoice(fn, plan, target).run();
}

BaseOffset split_constant_offset(const ir::Function& fn, ir::Value address) {
  // `simplify` merges chains of constant additions, so longer ones are rare. The bound is arbitrary.
  constexpr unsigned kMaxSteps = 4;
  const unsigned bits = ir::bits_of(fn[address].type);
  BaseOffset result{address};
  for (unsigned steps = 0; steps < kMaxSteps; ++steps) {
    const ir::Inst& inst = fn[result.base];
    const bool is_disjoint_or = inst.op == Op::bit_or && inst.flags.has(ir::Flag::disjoint);
    if (inst.op != Op::ptr_add && inst.op != Op::add && !is_disjoint_or) break;
    const std::optional<uint64_t> step = fn.constant_bits(inst.operand(1));
    if (!step) break;
    result.base = inst.operand(0);
    result.offset = sign_extend(result.offset + *step, bits);
    result.base_in_bounds &=
        is_disjoint_or || inst.flags.has_any({ir::Flag::in_bounds, ir::Flag::no_unsigned_wrap});
    result.base_in_aperture &= is_disjoint_or || inst.flags.has(ir::Flag::in_bounds);
  }
  return result;
}

}  // namespace lanewise::codegen
