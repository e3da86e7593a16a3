// The rules are those of section 6.6 of the CDNA2 and CDNA3 guides, and of their pages on s_movrels and
// s_movreld.

#include "check/indexing.h"

#include "check/dataflow.h"
#include "check/values.h"
#include "support/format.h"

namespace lanewise::check {
namespace {

using enum isa::Op;
using enum Property;

/// Under the mode, M0 has the index in its lowest byte, and these four bits from this one up.
constexpr unsigned kOperandsShift = 12, kAllOperands = 15;
constexpr Range kAnyByte{0, UINT8_MAX};

/// An index with more values than this counts as unknown. No tuple of LLVM's or of lanewise's is longer, so
/// such a range tells of the index's type, not of the array.
constexpr uint32_t kLongestArray = 32;

Range low_byte(Range range) {
  if (range.low >> 8 != range.high >> 8) return kAnyByte;
  return {range.low & UINT8_MAX, range.high & UINT8_MAX};
}

bool is_relative_move(const Instruction& instruction) { return instruction.has_in_name("_movrel"); }

bool is_mode_instruction(const Instruction& instruction) { return instruction.has_in_name("_gpr_idx_"); }

/// Each flag tells what holds on some path.
struct State {
  Values values;
  bool may_be_on = false;
  bool may_be_off = true;
  bool m0_is_index = false;
  /// Something that did not read M0 has written it under the mode, and what it wrote is not known.
  bool m0_is_replaced = false;
  Range index = kAnyByte;
  std::optional<uint8_t> operands;  ///< Those that the mode applies to, if all paths agree.

  bool join(const State& other) {
    const auto flags = [&] { return std::tuple(may_be_on, may_be_off, m0_is_index, m0_is_replaced); };
    const auto before = std::tuple(flags(), index, operands);
    may_be_on |= other.may_be_on;
    may_be_off |= other.may_be_off;
    m0_is_index |= other.m0_is_index;
    m0_is_replaced |= other.m0_is_replaced;
    index = index.hull(other.index);
    if (operands != other.operands) operands.reset();
    return values.join(other.values) || before != std::tuple(flags(), index, operands);
  }
};

/// The operands that an index applies to, and the values that it may have.
struct Selection {
  uint8_t operands = 0;
  Range index = kAnyValue;

  bool is_bounded() const { return index.high - index.low < kLongestArray; }
};

class IndexRules {
 public:
  IndexRules(const Routine& routine, const Classifier& classifier)
      : routine_(routine), classifier_(classifier), resolved_(routine.instructions) {}

  template <typename Report>
  void operator()(State& state, const Instruction& instruction, Report report) {
    check_mode(state, instruction, report);
    Instruction& resolved = resolved_[&instruction - routine_.instructions.data()] = instruction;
    const Selection selection = selection_of(state, instruction);
    if (selection.operands != 0 && selection.is_bounded()) resolved = resolve(instruction, selection, report);
    follow(state, resolved, selection);
  }

  std::vector<Instruction> take_resolved() { return std::move(resolved_); }

 private:
  static Selection selection_of(const State& state, const Instruction& instruction) {
    if (is_relative_move(instruction)) {
      const uint8_t operands = (instruction.has_in_name("reld_") ? 0 : Reach::kFirstSource) |
                               (instruction.has_in_name("rels_") ? 0 : Reach::kResult);
      // s_movrelsd_2 has an index in each half of M0.
      return {operands, instruction.has_in_name("_2_") ? kAnyValue : state.values[isa::kM0]};
    }
    if (!state.may_be_on || !instruction.has(vector_alu)) return {};
    if (!state.operands || state.may_be_off) return {kAllOperands};
    return {*state.operands, state.index};
  }

  template <typename Report>
  void check_mode(const State& state, const Instruction& instruction, Report report) const {
    const auto say = [&](Class kind, const char* cause) { report(kind, [=] { return std::string(cause); }); };
    if (state.m0_is_index && instruction.properties.has_all({lds, reads_m0}) &&
        routine_.target.has(Feature::lds_needs_m0))
      say(Class::indexing, "m0 bounds this access, but may still hold a register's index");
    if (!state.may_be_on) return;
    if (is_call(instruction) || (routine_.kernel == nullptr && is_return(instruction)))
      say(Class::indexing,
          "the GPR index mode may still be on, and would move the other function's registers");
    if (instruction.is(s_endpgm))
      say(Class::doubtful_indexing,
          "the GPR index mode may still be on; an s_set_gpr_idx_off may be missing");
    if (!instruction.has(vector_alu)) return;
    if (state.may_be_off)
      say(Class::indexing, "the GPR index mode is on along some paths to here, and off along others");
    if (state.m0_is_replaced)
      say(Class::doubtful_indexing,
          "m0 was overwritten under the GPR index mode, and now selects the registers");
  }

  /// The end of the registers, in the file of `reg`, that the routine can have.
  unsigned end_of_file(unsigned reg) const {
    const Processor& processor = *routine_.target.processor;
    if (reg < isa::Reg::kFirstVgpr) return processor.sgprs;
    if (routine_.kernel == nullptr) return isa::Reg::kFirstAgpr;
    // Where they share one file, VGPRs past the first AGPR are other names for AGPRs.
    const object::KernelDescriptor& descriptor = routine_.kernel->descriptor;
    const unsigned count = descriptor.vgprs(processor) + descriptor.agprs(processor);
    return std::min<unsigned>(isa::Reg::kFirstVgpr + count, isa::Reg::kFirstAgpr);
  }

  template <typename Report>
  Instruction resolve(const Instruction& instruction, Selection selection, Report report) const {
    const Range index = selection.index;
    const bool is_scalar = instruction.has(scalar_alu);
    const auto move = [&](Registers named) {
      if (named.count == 0 || named.is_agpr() || named.is_vector() == is_scalar) return named;
      const uint64_t end = end_of_file(named.first);
      const auto beyond = [&](const char* verb, uint32_t step) {
        return format_text("an index of {} {} {} past the last register, {}", step, verb,
                           register_name(named.first), register_name(end - 1));
      };
      if (uint64_t{named.end()} + index.low > end) {
        report(Class::indexing, [&] { return beyond("takes", index.low); });
        return named;
      }
      if (uint64_t{named.end()} + index.high > end)
        report(Class::doubtful_indexing, [&] { return beyond("would take", index.high); });
      const bool is_aligned = is_scalar || routine_.target.has(Feature::aligned_vector_tuples);
      if (is_aligned && named.count > 1 && index.low == index.high && index.low % 2 != 0)
        report(Class::indexing, [&] { return format_text("an index of {} misaligns a tuple", index.low); });
      // The rules for matrix instructions compare whole tuples, which a wider range would not be.
      const uint32_t last = instruction.has(matrix) ? index.low : index.high;
      const unsigned first = named.first + index.low;
      named.count = std::min(uint64_t{named.end()} + last, end) - first;
      named.first = first;
      return named;
    };
    const Reach reach{selection.operands, move};
    return classifier_.make(instruction.address, instruction.code, routine_.target, reach);
  }

  static void follow(State& state, const Instruction& instruction, Selection selection) {
    const isa::Inst& inst = instruction.code.inst;
    if (instruction.is(s_set_gpr_idx_on) || instruction.is(s_set_gpr_idx_idx))
      state.index = low_byte(state.values.of_source(inst, 0));
    if (instruction.is(s_set_gpr_idx_on) || instruction.is(s_set_gpr_idx_mode))
      state.operands = inst.modifiers.offset & kAllOperands;
    if (instruction.is(s_set_gpr_idx_on) || instruction.is(s_set_gpr_idx_off) || is_call(instruction)) {
      state.may_be_on = instruction.is(s_set_gpr_idx_on);
      state.may_be_off = !state.may_be_on;
      state.m0_is_replaced = false;
    }
    if (selection.operands == 0) {
      state.values.follow(instruction);
    } else {
      state.values.forget(instruction, (selection.operands & Reach::kResult) != 0 && !selection.is_bounded());
    }
    if (is_call(instruction)) state.values = {};
    const bool writes = instruction.writes.has(isa::kM0.code);
    if (writes || is_call(instruction)) state.m0_is_index = is_mode_instruction(instruction);
    if (is_relative_move(instruction)) state.m0_is_index = true;
    if (writes && !is_mode_instruction(instruction)) follow_m0(state, instruction);
  }

  /// Code may set the mode's fields by plain arithmetic on M0.
  static void follow_m0(State& state, const Instruction& instruction) {
    const Range m0 = state.values[isa::kM0];
    state.index = low_byte(m0);
    state.operands.reset();
    if (m0.low >> kOperandsShift == m0.high >> kOperandsShift)
      state.operands = m0.low >> kOperandsShift & kAllOperands;
    if (!instruction.reads.has(isa::kM0.code)) state.m0_is_replaced = state.may_be_on && !state.operands;
  }

  const Routine& routine_;
  const Classifier& classifier_;
  std::vector<Instruction> resolved_;
};

}  // namespace

void resolve_indices(Routine& routine, const Classifier& classifier) {
  if (std::ranges::none_of(routine.instructions, [](const Instruction& each) {
        return each.is(s_set_gpr_idx_on) || (each.has(reads_m0) && is_relative_move(each));
      }))
    return;
  // The last walk of each block starts from the fixed point, so its operands are the ones that stay.
  IndexRules rules(routine, classifier);
  forward_dataflow(routine, State(), std::ref(rules));
  routine.instructions = rules.take_resolved();
}

}  // namespace lanewise::check
