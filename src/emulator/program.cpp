#include "emulator/program.h"

#include <cstring>
#include <ranges>

#include "emulator/access.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::emulator {
namespace {

Program::Role role_of(const isa::Inst& inst) {
  using enum Program::Role;
  const std::string_view name = isa::info(inst.op).name;
  const auto has = [&](std::string_view word) { return name.find(word) != std::string_view::npos; };
  if (name.starts_with("s_sleep") || name.starts_with("ds_gws_")) return sleeps;
  if (name.starts_with("ds_")) return none;
  if (has("_atomic_")) return returns_old_value(inst.modifiers) ? polls : publishes;
  // Before gfx942, non-temporal accesses set both glc and slc.
  if (!is_coherent(inst.modifiers) || inst.modifiers.slc) return none;
  return has("_load") ? polls : has("_store") ? publishes : none;
}

}  // namespace

Program::Program(const object::CodeObject& code_object, Target target, u64 load_base)
    : code_object_(code_object), target_(target), load_base_(load_base) {
  size_t dwords = 0;
  for (const object::Segment& segment : code_object.segments) {
    if (!segment.executable) continue;
    if (dwords == 0) code_start_ = load_base + segment.address / 4 * 4;
    dwords = divide_up(load_base + segment.address + segment.bytes.size() - code_start_, 4);
  }
  instructions_ = decltype(instructions_)(dwords);
}

bool Program::holds_code(u64 address) const {
  const object::Segment* segment = code_object_.segment_at(address - load_base_);
  return address % 4 == 0 && segment != nullptr && segment->executable &&
         address - load_base_ - segment->address < segment->bytes.size();
}

std::vector<u32> Program::words_at(u64 address) const {
  constexpr size_t kLongestInstruction = 8;  // In dwords; no encoding is longer.
  const object::Segment& segment = *code_object_.segment_at(address - load_base_);
  const u64 offset = address - load_base_ - segment.address;
  const size_t bytes = std::min(4 * kLongestInstruction, segment.bytes.size() - offset);
  std::vector<u32> words(divide_up(bytes, 4));
  std::memcpy(words.data(), segment.bytes.data() + offset, bytes);
  return words;
}

std::optional<isa::Decoded> Program::decode(u64 address) const {
  return holds_code(address) ? isa::decode(words_at(address), target_) : std::nullopt;
}

Program::BoundInstruction Program::bind_at(u64 address) const {
  if (!holds_code(address)) fail("the wave goes on to address {:#x}, which holds no code", address);
  const std::optional<isa::Decoded> decoded = decode(address);
  if (!decoded) {
    fail("{:#010x} starts no instruction of {} that the emulator knows", words_at(address)[0],
         target_.processor->name);
  }
  if (decoded->paired && target_.wave_size != 32) fail("dual issue needs wave32");
  Action action = bind(*decoded, target_);
  if (!action) fail("{} is not modelled", isa::mnemonic(decoded->inst.op, target_));
  return {std::move(action), address, static_cast<u8>(4 * decoded->dwords), role_of(decoded->inst),
          flow_of(isa::info(decoded->inst.op).name)};
}

const Program::BoundInstruction& Program::prepare(u64 address) {
  // An arbitrary bound, which keeps `straight` small and the array cheap to grow.
  constexpr size_t kLongestRun = 256;
  const auto slot = [&](u64 at) -> auto& { return instructions_[(at - code_start_) / 4]; };
  std::vector<BoundInstruction> run;
  run.push_back(bind_at(address));
  try {
    while (run.back().flow != Flow::control && run.size() < kLongestRun) {
      const u64 next = run.back().address + run.back().bytes;
      if (!holds_code(next) || slot(next) != nullptr) break;
      run.push_back(bind_at(next));
    }
  } catch (const InternalError&) {
    throw;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is thrown again if a wave gets that far.
  }
  u16 straight = 0;
  for (BoundInstruction& each : run | std::views::reverse)
    each.straight = straight = each.role == Role::none ? straight + 1 : 0;
  const std::lock_guard lock(storage_mutex_);
  for (const BoundInstruction& instruction : storage_.emplace_back(std::move(run)))
    slot(instruction.address).store(&instruction, std::memory_order_release);
  return storage_.back().front();
}

Action Program::bind_indexed(u64 address, u32 m0) const {
  isa::Issue issue = issue_at(address);
  isa::Inst& inst = issue.inst;
  const isa::InstInfo& row = isa::info(inst.op, target_);
  if (!isa::is_vector_alu(row.format)) return bind(issue, target_);
  // The guides do not say how the mode acts on these.
  if (row.traits.has(isa::Trait::indexed) || row.name.find("_swap_") != std::string_view::npos)
    fail("{} under the GPR index mode is not modelled", row.name);
  index_operands(inst, m0);
  const auto expect_aligned = [&](isa::Reg reg, unsigned dwords) {
    if (reg.is_vgpr() && dwords > 1 && reg.code % 2 != 0 && target_.has(Feature::aligned_vector_tuples))
      fail("the register index {} in m0 misaligns a tuple", m0 & 255);
  };
  expect_aligned(inst.defs[0].reg, isa::def_dwords(inst, 0, target_));
  for (unsigned index = 0; index < row.use_count; ++index)
    expect_aligned(inst.uses[index].reg, isa::use_dwords(inst, index, target_));
  return bind(issue, target_);
}

void Program::run_indexed(Wave& wave) {
  constexpr u32 kFields = 0xf0ff;
  const u32 m0 = wave.read_scalar(isa::kM0, Type::b32) & kFields;
  std::unique_lock lock(storage_mutex_);
  Action& action = indexed_[{wave.address, m0}];
  if (!action) action = bind_indexed(wave.address, m0);
  lock.unlock();
  action(wave);
}

bool Program::is_skipped(u64 address) const {
  return isa::is_available(isa::Op::s_setvskip, target_) &&
         !isa::info(issue_at(address).inst.op).name.starts_with("s_");
}

std::string Program::describe(u64 address) const {
  const u64 in_file = address - load_base_;
  std::string text = format_text("{:#x}", in_file);
  for (const object::LoadedSymbol& symbol : code_object_.symbols) {
    if (!symbol.is_function || in_file - symbol.address >= symbol.size) continue;
    text += format_text(" <{}+{:#x}>", symbol.name, in_file - symbol.address);
    break;
  }
  if (const std::optional<isa::Decoded> decoded = decode(address)) {
    text += " `" + isa::print(*decoded, target_) + "`";
  }
  return text;
}

}  // namespace lanewise::emulator
