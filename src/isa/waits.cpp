#include "isa/waits.h"

#include <bit>

namespace lanewise::isa {
namespace {

using enum Generation;

constexpr WaitInstruction waitcnt(Generation generation) {
  const model::WaitcntFields fields = model::kWaitcntFields[generation];
  return {.op = Op::s_waitcnt, .fields = {fields.vmcnt, fields.lgkmcnt}, .other_bits = fields.expcnt};
}

// The fields are in the order of `Counter`: vmcnt, lgkmcnt, vscnt, samplecnt and kmcnt.
constexpr WaitInstruction kLoadWait{Op::s_waitcnt_vmcnt, {0x3f}};
constexpr WaitInstruction kLdsWait{Op::s_waitcnt_lgkmcnt, {0, 0x3f}};
constexpr WaitInstruction kStoreWait{Op::s_waitcnt_vscnt, {0, 0, 0x3f}};

constexpr WaitInstruction kGfx7Waits[] = {waitcnt(gfx7)};
constexpr WaitInstruction kGfx8Waits[] = {waitcnt(gfx8)};
constexpr WaitInstruction kGfx9Waits[] = {waitcnt(gfx9)};
constexpr WaitInstruction kGfx10Waits[] = {waitcnt(gfx10), kStoreWait, kLoadWait, kLdsWait};
constexpr WaitInstruction kGfx11Waits[] = {waitcnt(gfx11), kStoreWait, kLoadWait, kLdsWait};
constexpr WaitInstruction kGfx12Waits[] = {
    {.op = Op::s_wait_loadcnt_dscnt, .fields = {0x3f00, 0x3f}, .combines = true},
    {.op = Op::s_wait_storecnt_dscnt, .fields = {0, 0x3f, 0x3f00}, .combines = true},
    {Op::s_wait_loadcnt, {0x3f}},
    {Op::s_wait_dscnt, {0, 0x3f}},
    {Op::s_wait_storecnt, {0, 0, 0x3f}},
    {Op::s_wait_samplecnt, {0, 0, 0, 0x3f}},
    {Op::s_wait_kmcnt, {0, 0, 0, 0, 0x1f}},
};

constexpr PerGeneration<std::span<const WaitInstruction>> kWaits{{
    {gfx7, kGfx7Waits},
    {gfx8, kGfx8Waits},
    {gfx9, kGfx9Waits},
    {gfx10, kGfx10Waits},
    {gfx11, kGfx11Waits},
    {gfx12, kGfx12Waits},
}};

}  // namespace

std::span<const WaitInstruction> wait_instructions(Target target) { return kWaits[target.generation()]; }

std::optional<Wait> read_wait(Op op, unsigned immediate, Target target) {
  const std::span<const WaitInstruction> instructions = wait_instructions(target);
  const auto found = std::ranges::find(instructions, op, &WaitInstruction::op);
  if (found == instructions.end()) return std::nullopt;
  Wait wait;
  for (unsigned counter = 0; counter < kMaxCounters; ++counter) {
    const unsigned field = found->fields[counter];
    if ((immediate & field) != field) wait.limit(counter, extract_bits(immediate, field));
  }
  return wait;
}

unsigned extract_bits(unsigned immediate, unsigned field) {
  unsigned count = 0;
  for (unsigned place = 0; field != 0; field &= field - 1, ++place) {
    count |= (immediate >> std::countr_zero(field) & 1) << place;
  }
  return count;
}

unsigned deposit_bits(unsigned count, unsigned field) {
  unsigned immediate = 0;
  for (; field != 0; field &= field - 1, count >>= 1) immediate |= (count & 1) << std::countr_zero(field);
  return immediate;
}

}  // namespace lanewise::isa
