// Branches, calls, barriers, waits, messages and hardware registers.

#include <chrono>

#include "emulator/barrier.h"
#include "emulator/bit_functions.h"
#include "emulator/dispatch.h"
#include "emulator/program.h"
#include "emulator/semantics.h"
#include "support/error.h"

namespace lanewise::emulator {
namespace {

using isa::Inst;

enum HardwareRegister : uint8_t {
  kMode = 1,
  kTrapStatus = 3,
  kMemoryBases = 15,
  kUserExceptions = 18,
  kFlatScratchLow = 20,
  kFlatScratchHigh,
  kShaderCycles = 29,
  kShaderCyclesHigh
};
enum Message : uint8_t { kInterrupt = 1, kDeallocateVgprs = 3, kGetRealTime = 131 };

constexpr unsigned kCounterBits = 6;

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

/// A counter field with every bit set waits for nothing.
void wait(Wave& wave, Queue queue, unsigned count, unsigned bits = kCounterBits) {
  if (count >= low_bits(bits)) return;
  wave.waits.wait(queue, count);
  // LDS and scalar loads share lgkmcnt. A bound on their sum is a bound on each.
  if (queue == Queue::lds && !wave.target.has(Feature::split_counters)) wave.waits.wait(Queue::scalar, count);
}

void wait_for_counters(Wave& wave, const Inst& inst) {
  if (wave.target.has(Feature::split_counters)) return wave.waits.wait_for_all();
  const auto read = [&](ImmediateBits field) { return immediate(inst, field.offset, field.width); };
  const Behavior& fields = wave.behavior;
  wait(wave, Queue::lds, read(fields.lgkmcnt), fields.lgkmcnt.width);
  wait(wave, Queue::vector_loads, read(fields.vmcnt) | read(fields.vmcnt_high) << fields.vmcnt.width,
       fields.vmcnt.width + fields.vmcnt_high.width);
}

/// For a count that is a register plus the immediate.
template <Queue Waited>
void wait_for_sum(Wave& wave, const Inst& inst) {
  const u32 from_register = wave.read_scalar(inst.uses[0].reg, Type::b32) & low_bits(kCounterBits);
  wait(wave, Waited, from_register + immediate(inst, 0, kCounterBits));
}

template <Queue Waited>
void wait_for(Wave& wave, const Inst& inst) {
  wait(wave, Waited, immediate(inst, 0, kCounterBits));
}

template <Queue Waited>
void wait_with_lds(Wave& wave, const Inst& inst) {
  wait(wave, Waited, immediate(inst, 8, kCounterBits));
  wait_for<Queue::lds>(wave, inst);
}

void expect_group_barrier(i32 number) {
  if (number != -1) fail("barrier {} is not modelled", number);
}

bool signal(Wave& wave, const Inst& inst) {
  expect_group_barrier(static_cast<i32>(wave.read_scalar(inst.uses[0].reg, Type::b32)));
  return signal_barrier(wave);
}

void wait_for_signals(Wave& wave, const Inst& inst) {
  expect_group_barrier(static_cast<i16>(immediate(inst)));
  wait_at_barrier(wave);
}

void barrier(Wave& wave, const Inst& /*inst*/) {
  signal_barrier(wave);
  wait_at_barrier(wave);
}

void get_barrier_state(Wave& wave, const Inst& inst) {
  expect_group_barrier(static_cast<i32>(wave.read_scalar(inst.uses[0].reg, Type::b32)));
  const std::span<Wave> waves = wave.group.waves;
  const u32 signals = std::ranges::count(waves, Wave::Barrier::signalled, &Wave::barrier);
  wave.waits.issue(Queue::scalar);
  wave.load_sgpr(inst.defs[0].reg, signals << 16 | waves.size() << 4 | 1);
}

u32 with_field(u32 bits, unsigned offset, unsigned width, u32 value) {
  const auto mask = static_cast<u32>(low_bits(width) << offset);
  return (bits & ~mask) | (value << offset & mask);
}

void set_mode_field(Wave& wave, unsigned offset, unsigned width, u32 value) {
  wave.mode.bits = with_field(wave.mode.bits, offset, width, value);
  // Processors without indexing give its bit another meaning.
  if (!wave.behavior.has_gpr_indexing && wave.mode.has(Mode::kIndexing))
    fail("bit 27 of the mode is not modelled");
}

void set_m0_field(Wave& wave, unsigned offset, unsigned width, u32 value) {
  wave.write_scalar(isa::kM0, Type::b32,
                    with_field(wave.read_scalar(isa::kM0, Type::b32), offset, width, value));
}

void set_index(Wave& wave, const Inst& inst) {
  set_m0_field(wave, 0, 8, wave.read_scalar(inst.uses[0].reg, Type::b32, inst.literal));
}

void set_indexed_operands(Wave& wave, const Inst& inst) { set_m0_field(wave, 12, 4, immediate(inst)); }

void start_indexing(Wave& wave, const Inst& inst) {
  set_index(wave, inst);
  set_indexed_operands(wave, inst);
  set_mode_field(wave, Mode::kIndexing, 1, 1);
}

void set_skipping(Wave& wave, const Inst& inst) {
  const auto source = [&](unsigned n) { return wave.read_scalar(inst.uses[n].reg, Type::b32, inst.literal); };
  set_mode_field(wave, kVectorSkipBit, 1, source(0) >> source(1) % 32);
}

bool is_flat_scratch(const Wave& wave, unsigned number) {
  return wave.behavior.flat_scratch_is_hardware_register &&
         (number == kFlatScratchLow || number == kFlatScratchHigh);
}

bool holds_exception_flags(const Wave& wave, unsigned number) {
  return number == (wave.target.has(Feature::user_exception_flags) ? kUserExceptions : kTrapStatus);
}

u64 clock_of(const Wave& wave) {
  if (!wave.group.settings.real_time_clocks) return wave.group.clock;
  using Ticks = std::chrono::duration<u64, std::ratio<1, 100'000'000>>;
  return std::chrono::duration_cast<Ticks>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

u32 hardware_register(const Wave& wave, unsigned number) {
  const Behavior& behavior = wave.behavior;
  if (number == kMode) return wave.mode.bits;
  if (holds_exception_flags(wave, number)) return wave.exception_flags;
  if (is_flat_scratch(wave, number)) return wave.flat_scratch() >> 32 * (number - kFlatScratchLow);
  if (number == kMemoryBases && behavior.has_memory_bases_register) {
    return pack_halves(kPrivateAperture >> 48, kSharedAperture >> 48);
  }
  if (number == kShaderCycles && behavior.shader_cycles_bits != 0)
    return clock_of(wave) & low_bits(behavior.shader_cycles_bits);
  if (number == kShaderCyclesHigh && behavior.has_shader_cycles_high) return clock_of(wave) >> 32;
  fail("reading hardware register {} is not modelled", number);
}

void set_register(Wave& wave, const Inst& inst) {
  const unsigned number = immediate(inst, 0, 6), offset = immediate(inst, 6, 5),
                 width = immediate(inst, 11, 5) + 1;
  const u32 value = wave.read_scalar(inst.uses[0].reg, Type::b32, inst.literal);
  if (number == kMode) return set_mode_field(wave, offset, width, value);
  if (holds_exception_flags(wave, number)) {
    wave.exception_flags = with_field(wave.exception_flags, offset, width, value);
    return;
  }
  if (!is_flat_scratch(wave, number)) fail("writing hardware register {} is not modelled", number);
  wave.set_flat_scratch(number - kFlatScratchLow,
                        with_field(hardware_register(wave, number), offset, width, value));
}

void get_register(Wave& wave, const Inst& inst) {
  const u32 value = hardware_register(wave, immediate(inst, 0, 6));
  wave.write_scalar(inst.defs[0].reg, Type::b32,
                    bit_field(value, immediate(inst, 6, 5), immediate(inst, 11, 5) + 1));
}

void expect_message(const Wave& wave, const Inst& inst, Message modelled) {
  if (immediate(inst, 0, 8) != modelled || !wave.behavior.has_dealloc_and_clock_messages) {
    fail("message {} is not modelled", immediate(inst, 0, 8));
  }
}

void send_message(Wave& wave, const Inst& inst) {
  const auto& interrupt = wave.group.dispatch.interrupt;
  if (immediate(inst, 0, 8) == kInterrupt && interrupt)
    return interrupt(wave.read_scalar(isa::kM0, Type::b32));
  expect_message(wave, inst, kDeallocateVgprs);
  wave.release_vgprs();
}

template <unsigned Dwords>
void read_clock(Wave& wave, const Inst& inst) {
  wave.waits.issue(Queue::scalar);
  const u64 now = clock_of(wave);
  for (unsigned n = 0; n < Dwords; ++n) wave.load_sgpr(inst.defs[0].reg + n, now >> (32 * n));
}

template <unsigned Dwords>
void request_message(Wave& wave, const Inst& inst) {
  expect_message(wave, inst, kGetRealTime);
  read_clock<Dwords>(wave, inst);
}

void invalidate_scalar_cache(Wave& wave, const Inst& /*inst*/) { wave.stores.clear(); }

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
    {"s_waitcnt", wait_for_counters},
    {"s_waitcnt_vmcnt", wait_for_sum<Queue::vector_loads>},
    {"s_waitcnt_vscnt", wait_for_sum<Queue::vector_stores>},
    {"s_waitcnt_lgkmcnt", wait_for_sum<Queue::lds>},
    {"s_wait_loadcnt", wait_for<Queue::vector_loads>},
    {"s_wait_storecnt", wait_for<Queue::vector_stores>},
    {"s_wait_samplecnt", wait_for<Queue::samples>},
    {"s_wait_dscnt", wait_for<Queue::lds>},
    {"s_wait_kmcnt", wait_for<Queue::scalar>},
    {"s_wait_loadcnt_dscnt", wait_with_lds<Queue::vector_loads>},
    {"s_wait_storecnt_dscnt", wait_with_lds<Queue::vector_stores>},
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
    {"s_barrier", barrier},
    {"s_barrier_signal", [](Wave& wave, const Inst& inst) { signal(wave, inst); }},
    {"s_barrier_signal_isfirst", [](Wave& wave, const Inst& inst) { wave.scc = signal(wave, inst); }},
    {"s_barrier_wait", wait_for_signals},
    {"s_get_barrier_state", get_barrier_state},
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
    {"s_set_gpr_idx_on", start_indexing},
    {"s_set_gpr_idx_idx", set_index},
    {"s_set_gpr_idx_mode", set_indexed_operands},
    {"s_set_gpr_idx_off", [](Wave& wave, const Inst&) { set_mode_field(wave, Mode::kIndexing, 1, 0); }},
    {"s_setvskip", set_skipping},
    {"s_memtime", read_clock<2>},
    {"s_memrealtime", read_clock<2>},
    {"s_dcache_inv", invalidate_scalar_cache},
    {"s_dcache_inv_vol", invalidate_scalar_cache},
    // Hints, and waits for what is not modelled.
    {"s_nop", nothing},
    {"s_clause", nothing},
    {"s_waitcnt_depctr", nothing},
    {"s_waitcnt_expcnt", nothing},
    {"s_wait_expcnt", nothing},
    {"s_wait_bvhcnt", nothing},
    {"s_wait_event", nothing},
    {"s_dcache_wb", nothing},
    {"s_dcache_wb_vol", nothing},
    {"s_sleep", nothing},
    {"s_sleep_var", nothing},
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

Flow flow_of(std::string_view name) {
  const ControlRow* row = name.starts_with("s_") ? find_row(kRows, name) : nullptr;
  if (row != nullptr && row->run == nothing) return Flow::hint;
  return row == nullptr || name.starts_with("s_wait") ? Flow::straight : Flow::control;
}

Action bind_control(const Inst& inst, std::string_view name, Target /*target*/) {
  const ControlRow* row = find_row(kRows, name);
  if (row == nullptr) return {};
  return [run = row->run, inst](Wave& wave) { run(wave, inst); };
}

}  // namespace lanewise::emulator
