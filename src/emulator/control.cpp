// Branches, calls, barriers, waits, messages and hardware registers. The layouts of the immediates here
// are gfx11's.

#include "emulator/bit_functions.h"
#include "emulator/semantics.h"
#include "support/error.h"

namespace lanewise::emulator {
namespace {

using isa::Inst;

enum HardwareRegister : uint8_t { kMode = 1, kMemoryBases = 15, kShaderCycles = 29 };
enum Message : uint8_t { kDeallocateVgprs = 3, kGetRealTime = 131 };

/// A counter field with every bit set waits for nothing.
constexpr unsigned kNoWait = 63;

u32 immediate(const Inst& inst, unsigned offset = 0, unsigned width = 16) {
  return bit_field<u32>(inst.modifiers.offset, offset, width);
}

void branch_if(bool taken, Wave& wave, const Inst& inst) {
  if (taken) wave.next += 4 * sign_extend(immediate(inst), 16);
}

void save_return_address(Wave& wave, const Inst& inst) {
  wave.write_scalar(inst.defs[0].reg, Type::b64, wave.next);
}

void call_register(Wave& wave, const Inst& inst) {
  const u64 target = wave.read_scalar(inst.uses[0].reg, Type::b64);
  save_return_address(wave, inst);
  wave.next = target;
}

void call_relative(Wave& wave, const Inst& inst) {
  save_return_address(wave, inst);
  branch_if(true, wave, inst);
}

void wait(Wave& wave, Queue queue, unsigned count) {
  if (count == kNoWait) return;
  wave.waits.wait(queue, count);
  // These two share lgkmcnt. However the scalar loads fall, it bounds the LDS operations outstanding.
  if (queue == Queue::lds) wave.waits.wait(Queue::scalar, count);
}

void wait_for_loads(Wave& wave, const Inst& inst) {
  wait(wave, Queue::lds, immediate(inst, 4, 6));
  wait(wave, Queue::vector_loads, immediate(inst, 10, 6));
}

template <Queue Waited>
void wait_for_one(Wave& wave, const Inst& inst) {
  const u32 count = (wave.read_scalar(inst.uses[0].reg, Type::b32) & kNoWait) + immediate(inst, 0, 6);
  wait(wave, Waited, std::min(count, kNoWait));
}

void set_mode_field(Wave& wave, unsigned offset, unsigned width, u32 value) {
  const auto mask = static_cast<u32>(low_bits(width) << offset);
  wave.mode.bits = (wave.mode.bits & ~mask) | (value << offset & mask);
}

void set_register(Wave& wave, const Inst& inst) {
  if (immediate(inst, 0, 6) != kMode) {
    fail("writing hardware register {} is not modelled", immediate(inst, 0, 6));
  }
  const u32 value = wave.read_scalar(inst.uses[0].reg, Type::b32, inst.literal);
  set_mode_field(wave, immediate(inst, 6, 5), immediate(inst, 11, 5) + 1, value);
}

u32 hardware_register(const Wave& wave, unsigned number) {
  switch (number) {
    case kMode: return wave.mode.bits;
    case kMemoryBases: return pack_halves(kPrivateAperture >> 48, kSharedAperture >> 48);
    case kShaderCycles: return wave.group.clock & low_bits(20);
    default: fail("reading hardware register {} is not modelled", number);
  }
}

void get_register(Wave& wave, const Inst& inst) {
  const u32 value = hardware_register(wave, immediate(inst, 0, 6));
  wave.write_scalar(inst.defs[0].reg, Type::b32,
                    bit_field(value, immediate(inst, 6, 5), immediate(inst, 11, 5) + 1));
}

void expect_message(const Inst& inst, Message modelled) {
  if (immediate(inst, 0, 8) != modelled) fail("message {} is not modelled", immediate(inst, 0, 8));
}

void send_message(Wave& wave, const Inst& inst) {
  expect_message(inst, kDeallocateVgprs);
  wave.release_vgprs();
}

template <unsigned Dwords>
void request_message(Wave& wave, const Inst& inst) {
  expect_message(inst, kGetRealTime);
  wave.waits.issue(Queue::scalar);
  for (unsigned n = 0; n < Dwords; ++n) wave.load_sgpr(inst.defs[0].reg + n, wave.group.clock >> (32 * n));
}

void trap(Wave& /*wave*/, const Inst& inst) {
  constexpr unsigned kDebugTrap = 3;  // Does nothing without a debugger.
  if (immediate(inst, 0, 8) != kDebugTrap) fail("the kernel traps");
}

void halt(Wave& /*wave*/, const Inst& inst) {
  if (immediate(inst, 0, 1) != 0) fail("the wave halts");
}

void nothing(Wave& /*wave*/, const Inst& /*inst*/) {}

u64 vcc(const Wave& wave) { return wave.read_scalar(isa::kVcc, Type::mask); }

struct ControlRow {
  std::string_view name;
  void (*run)(Wave&, const Inst&);
};

// clang-format off
constexpr auto kRows = std::to_array<ControlRow>({
    {"s_delay_alu", nothing},
    {"s_waitcnt", wait_for_loads},
    {"s_waitcnt_vmcnt", wait_for_one<Queue::vector_loads>},
    {"s_waitcnt_vscnt", wait_for_one<Queue::vector_stores>},
    {"s_waitcnt_lgkmcnt", wait_for_one<Queue::lds>},
    {"s_wait_idle", [](Wave& wave, const Inst&) { wave.waits.wait_for_all(); }},
    {"s_branch", [](Wave& wave, const Inst& inst) { branch_if(true, wave, inst); }},
    {"s_cbranch_scc0", [](Wave& wave, const Inst& inst) { branch_if(!wave.scc, wave, inst); }},
    {"s_cbranch_scc1", [](Wave& wave, const Inst& inst) { branch_if(wave.scc, wave, inst); }},
    {"s_cbranch_vccz", [](Wave& wave, const Inst& inst) { branch_if(vcc(wave) == 0, wave, inst); }},
    {"s_cbranch_vccnz", [](Wave& wave, const Inst& inst) { branch_if(vcc(wave) != 0, wave, inst); }},
    {"s_cbranch_execz", [](Wave& wave, const Inst& inst) { branch_if(wave.active().mask == 0, wave, inst); }},
    {"s_cbranch_execnz", [](Wave& wave, const Inst& inst) { branch_if(wave.active().mask != 0, wave, inst); }},
    {"s_getpc_b64", save_return_address},
    {"s_setpc_b64", [](Wave& wave, const Inst& inst) { wave.next = wave.read_scalar(inst.uses[0].reg, Type::b64); }},
    {"s_swappc_b64", call_register},
    {"s_call_b64", call_relative},
    {"s_barrier", [](Wave& wave, const Inst&) { wave.state = Wave::State::at_barrier; }},
    {"s_endpgm", [](Wave& wave, const Inst&) { wave.state = Wave::State::ended; }},
    {"s_code_end", [](Wave&, const Inst&) { fail("the wave runs past the end of the code"); }},
    {"s_trap", trap},
    {"s_sethalt", halt},
    {"s_sendmsghalt", [](Wave&, const Inst&) { fail("the wave halts"); }},
    {"s_sendmsg", send_message},
    {"s_sendmsg_rtn_b32", request_message<1>},
    {"s_sendmsg_rtn_b64", request_message<2>},
    {"s_getreg_b32", get_register},
    {"s_setreg_b32", set_register},
    {"s_setreg_imm32_b32", set_register},
    {"s_round_mode", [](Wave& wave, const Inst& inst) { set_mode_field(wave, 0, 4, immediate(inst)); }},
    {"s_denorm_mode", [](Wave& wave, const Inst& inst) { set_mode_field(wave, 4, 4, immediate(inst)); }},
    {"s_dcache_inv", [](Wave& wave, const Inst&) { wave.cache_tag = ++wave.group.cache_tags; }},
    // Hints, and waits for what is not modelled.
    {"s_nop", nothing},
    {"s_clause", nothing},
    {"s_waitcnt_depctr", nothing},
    {"s_waitcnt_expcnt", nothing},
    {"s_sleep", nothing},
    {"s_wakeup", nothing},
    {"s_setprio", nothing},
    {"s_set_inst_prefetch_distance", nothing},
    {"s_icache_inv", nothing},
    {"s_gl1_inv", nothing},
    {"s_incperflevel", nothing},
    {"s_decperflevel", nothing},
    {"s_ttracedata", nothing},
    {"s_ttracedata_imm", nothing},
});
// clang-format on

}  // namespace

Action bind_control(const Inst& inst, std::string_view name) {
  const ControlRow* row = find_row(kRows, name);
  if (row == nullptr) return {};
  return [run = row->run, inst](Wave& wave) { run(wave, inst); };
}

}  // namespace lanewise::emulator
