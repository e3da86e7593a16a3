// A load into LDS ignores M0's two lowest bits and its highest. The state is the scalar registers that, on
// some path, hold a constant or a sum with one that has such a bit.

#include <tuple>

#include "check/flow.h"
#include "check/rules.h"
#include "support/format.h"

namespace lanewise::check {
namespace {

using isa::Op;

constexpr uint32_t kNarrowBits = 0xfffc, kWideBits = 0x3fffc;

struct Value {
  uint16_t reg;
  uint32_t constant;
  bool is_sum;  ///< Of the constant and an unknown term.
  uint64_t address;
  static constexpr uint8_t age = 0;  // NOLINT(readability-identifier-naming): as `OpenItems` names it.

  /// One value stands for all that lose the same bits, which bounds the state.
  auto key() const {
    return std::tuple(reg, is_sum, constant % 4, constant > UINT16_MAX, constant > (kWideBits | 3));
  }
};
using State = OpenItems<Value>;

uint32_t used_bits(const Step& load, Target target) {
  const bool is_buffer = isa::info(load.code.inst.op).format == isa::Format::mubuf;
  const MatrixCore first_wide = is_buffer ? MatrixCore::cdna4 : MatrixCore::cdna3;
  return target.processor->matrix_core >= first_wide ? kWideBits : kNarrowBits;
}

/// An unknown term may make up for a constant's low bits. It does not where the instruction's offset does.
bool loses_bits(const Value& value, const Step& load, Target target) {
  if (!value.is_sum) return (value.constant & ~used_bits(load, target)) != 0;
  return value.constant % 4 != 0 && (value.constant + load.modifiers().offset) % 4 == 0;
}

std::vector<Value> values_made(const State& state, const Step& step) {
  const isa::Inst& inst = step.code.inst;
  std::vector<Value> made;
  const auto make = [&](std::optional<uint32_t> constant, bool is_sum) {
    if (constant && (*constant & ~kNarrowBits) != 0)
      made.push_back({step.result.first, *constant, is_sum, step.address});
  };
  if (step.is(Op::s_movk_i32)) make(static_cast<int16_t>(inst.modifiers.offset), false);
  if (step.is(Op::s_add_i32) || step.is(Op::s_add_u32)) {
    const std::optional<uint32_t> left = integer_constant(inst, 0), right = integer_constant(inst, 1);
    make(left && right ? *left + *right : left ? left : right, !left || !right);
  }
  if (!step.is(Op::s_mov_b32)) return made;
  make(integer_constant(inst, 0), false);
  for (const Value& value : state.items) {
    if (step.sources[0].has(value.reg))
      made.push_back({step.result.first, value.constant, value.is_sum, value.address});
  }
  return made;
}

}  // namespace

void check_lds_base(Routine& routine) {
  if (std::ranges::none_of(routine.steps, [](const Step& step) { return step.has(Fact::fills_lds); })) return;
  follow_all_paths(routine, State(), [&](State& state, const Step& step, auto report) {
    for (const Value& value : state.items) {
      if (!step.has(Fact::fills_lds)) break;
      if (value.reg != isa::kM0.code || !loses_bits(value, step, routine.target)) continue;
      report([&] {
        return format_text("M0 erratum: m0 is {}{:#x} from {:#x}, but only the bits {:#x} count",
                           value.is_sum ? "a sum with " : "", value.constant, value.address,
                           used_bits(step, routine.target));
      });
    }
    const std::vector<Value> made = values_made(state, step);
    std::erase_if(state.items,
                  [&](const Value& value) { return is_call(step) || step.writes.has(value.reg); });
    for (const Value& value : made) state.add(value);
  });
}

}  // namespace lanewise::check
