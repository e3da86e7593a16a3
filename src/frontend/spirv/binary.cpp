#include "frontend/spirv/binary.h"

#include <spirv-tools/libspirv.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <unordered_set>

#include "frontend/spirv/capabilities.h"
#include "frontend/spirv/flatten.h"
#include "frontend/spirv/respell.h"
#include "frontend/spirv/translate.h"
#include "support/causes.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::frontend {

bool is_spirv(std::string_view input) {
  return input.starts_with("\x03\x02\x23\x07") || input.starts_with("\x07\x23\x02\x03");
}

namespace spirv {
namespace {

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

Owned<spv_context_t> make_context(spv_target_env environment = SPV_ENV_VULKAN_1_3) {
  return {spvContextCreate(environment), spvContextDestroy};
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \n") + 1);
}

/// Empty if SPIRV-Tools cannot read the module.
std::string disassemble(Words words, uint32_t options) {
  spv_text made = nullptr;
  spvBinaryToText(make_context().get(), words.data(), words.size(),
                  options | SPV_BINARY_TO_TEXT_OPTION_NO_HEADER, &made, nullptr);
  const Owned<spv_text_t> owned(made, spvTextDestroy);
  return made ? std::string(made->str, made->length) : "";
}

[[noreturn]] void refuse_capability(uint32_t capability) {
  std::vector<uint32_t> alone{spv::MagicNumber, spv::Version, 0, 1, 0};
  write_instruction(alone, spv::OpCapability, {capability});
  if (const std::string text = disassemble(alone, 0); !text.empty())
    fail("{}: it is not supported", trimmed(text));
  if (const std::string_view name = name_if_new(capability); !name.empty())
    fail("OpCapability {}: it is not supported", name);
  fail("OpCapability {}: it is not supported, and is newer than those that lanewise can name", capability);
}

/// This comes before validation, which may not know what a capability allows.
void check_capabilities(std::span<const Instruction> instructions) {
  constexpr size_t kMostRefused =
      32;  // More than a report shows. Naming one takes a run of the disassembler.
  Causes causes;
  size_t refused = 0;
  for (const Instruction& inst : instructions) {
    if (inst.opcode != spv::OpCapability || inst.size() != 1) break;
    if (!is_supported(inst[0]) && ++refused <= kMostRefused)
      causes.collect([&] { refuse_capability(inst[0]); });
  }
  causes.throw_if_any();
}

/// Gives the validator's complaint, if it has one. Every layout that some Vulkan feature allows is accepted.
std::optional<std::string> find_fault(Words words, spv_target_env environment) {
  const Owned<spv_validator_options_t> options(spvValidatorOptionsCreate(), spvValidatorOptionsDestroy);
  spvValidatorOptionsSetScalarBlockLayout(options.get(), true);
  spvValidatorOptionsSetWorkgroupScalarBlockLayout(options.get(), true);
  spvValidatorOptionsSetAllowLocalSizeId(options.get(), true);
  spvValidatorOptionsSetFriendlyNames(options.get(), false);  // Making them takes a pass of its own.
  spv_const_binary_t binary{words.data(), words.size()};
  spv_diagnostic found = nullptr;
  const spv_result_t result =
      spvValidateWithOptions(make_context(environment).get(), options.get(), &binary, &found);
  const Owned<spv_diagnostic_t> diagnostic(found, spvDiagnosticDestroy);
  if (result == SPV_SUCCESS) return std::nullopt;
  return std::string(found ? trimmed(found->error) : "it cannot be read");
}

bool has_large_function(std::span<const Instruction> instructions) {
  size_t blocks = 0;
  return std::ranges::any_of(instructions, [&](const Instruction& inst) {
    blocks = inst.opcode == spv::OpFunction ? 0 : blocks + (inst.opcode == spv::OpLabel ? 1 : 0);
    return blocks > kMaxValidatedBlocks;
  });
}

/// Rules of the Vulkan of 2023 that later versions lift, or that shaders for OpenGL and AMD's own do not
/// keep.
bool is_waived(std::string_view fault) {
  constexpr std::string_view kRules[] = {
      "VUID-StandaloneSpirv-Offset-04663",  // Only a gather has a variable offset.
      "VUID-StandaloneSpirv-Base-04781",    // Bit fields and bit counts are of 32 bits.
      "VUID-StandaloneSpirv-Result-04780",  // An image read gives four components.
      "VUID-StandaloneSpirv-None-04638",    // No memory scope is wider than the device.
      "Capability ImageRect is not allowed", "Capability SampledRect is not allowed",
  };
  return std::ranges::any_of(
      kRules, [&](std::string_view rule) { return fault.find(rule) != std::string_view::npos; });
}

/// Whether the fault is only that SPIRV-Tools' grammar lacks a number or a name.
bool is_unknown_to_validator(std::string_view fault) {
  return fault.starts_with("Invalid opcode: ") || fault.starts_with("Invalid extended instruction ") ||
         (fault.starts_with("Invalid ") && fault.find(" operand: ") != std::string_view::npos);
}

/// A refusal always comes from validating the module as it is. The validator stops at the first fault, so a
/// module that breaks a waived rule is held only to SPIR-V's own.
void validate(Words words, bool flatten) {
  const auto flat = flatten ? flatten_large_functions(make_context().get(), words) : std::nullopt;
  const auto check = [](Words module) {
    const std::optional<std::string> fault = find_fault(module, SPV_ENV_VULKAN_1_3);
    return fault && is_waived(*fault) ? find_fault(module, SPV_ENV_UNIVERSAL_1_6) : fault;
  };
  if (flat && !check(*flat)) return;
  const std::optional<std::string> fault = check(words);
  if (!fault) return;
  if (is_unknown_to_validator(*fault))
    fail("the module is damaged, or uses something newer than lanewise knows: unknown {}",
         fault->substr(fault->find(' ') + 1));
  fail("invalid SPIR-V: {}", *fault);
}

enum class NoteSet : uint8_t { other, shader_debug, opencl_debug };

/// None for a set whose instructions do something.
std::optional<NoteSet> note_set_named(std::string_view name) {
  if (name.starts_with("NonSemantic.Shader.DebugInfo.")) return NoteSet::shader_debug;
  if (name == "OpenCL.DebugInfo.100") return NoteSet::opencl_debug;
  if (name.starts_with("NonSemantic.") || name == "DebugInfo") return NoteSet::other;
  return std::nullopt;
}

}  // namespace

void write_instruction(std::vector<uint32_t>& words, spv::Op opcode, std::initializer_list<uint32_t> first,
                       Words rest) {
  words.push_back((1 + first.size() + rest.size()) << spv::WordCountShift | opcode);
  words.insert(words.end(), first);
  words.insert(words.end(), rest.begin(), rest.end());
}

void fail_malformed() { fail("its operands are not of the kinds that it needs"); }

std::string_view Instruction::string_at(size_t index) const {
  const Words rest = from(index);
  const auto* text = reinterpret_cast<const char*>(rest.data());
  return {text, strnlen(text, rest.size_bytes())};
}

Binary::Binary(std::string_view bytes) : words_(bytes.size() / 4) {
  if (bytes.size() % 4 != 0 || words_.size() < kHeaderWords)
    fail("invalid SPIR-V: {} bytes are not a header and whole words", bytes.size());
  std::memcpy(words_.data(), bytes.data(), bytes.size());
  if (words_[0] != spv::MagicNumber) {
    for (uint32_t& word : words_) word = __builtin_bswap32(word);
  }
  const uint32_t major = words_[1] >> 16 & 0xff;
  const uint32_t minor = words_[1] >> 8 & 0xff;
  if (std::pair(major, minor) > std::pair(1U, 6U))
    fail("SPIR-V {}.{} is newer than 1.6, and is not supported", major, minor);
  Words rest = Words(words_).subspan(kHeaderWords);
  while (!rest.empty()) {
    const size_t count = rest[0] >> spv::WordCountShift;
    if (count == 0 || count > rest.size()) break;
    instructions_.push_back({static_cast<spv::Op>(rest[0] & spv::OpCodeMask), rest.subspan(1, count - 1)});
    rest = rest.subspan(count);
  }
  check_capabilities(instructions_);
  set_notes_apart();
  validated_.assign(words_.begin(), words_.begin() + kHeaderWords);
  Respeller respeller(validated_);
  for (const Instruction& inst : instructions_)
    validated_at_.push_back(respeller.add(inst) ? validated_.size() - inst.size() - 1 : 0);
  validated_.insert(validated_.end(), rest.begin(), rest.end());
  validate(validated_, has_large_function(instructions_));
  LW_ASSERT(rest.empty());
}

/// The validator does not see the notes: producers disagree with it and with each other on their rules, and
/// they change no code. A line or a scope holds until the next, or to the end of its function.
void Binary::set_notes_apart() {
  std::unordered_map<uint32_t, NoteSet> sets;
  std::unordered_set<uint32_t> ids;
  const auto is_extended = [&](const Instruction& inst) {
    return (inst.opcode == spv::OpExtInst || inst.opcode == kOpExtInstWithForwardRefs) && inst.size() >= 4 &&
           sets.contains(inst[2]);
  };
  const auto is_note = [&](const Instruction& inst) {
    return (inst.opcode == spv::OpLine && inst.size() == 3) || inst.opcode == spv::OpNoLine ||
           is_extended(inst);
  };
  for (const Instruction& inst : instructions_) {
    if (inst.opcode != spv::OpExtInstImport || inst.size() < 2) continue;
    if (const std::optional<NoteSet> set = note_set_named(inst.string_at(1))) sets[inst[0]] = *set;
  }
  for (const Instruction& inst : instructions_) {
    if (is_note(inst)) notes_.push_back(inst);
    if (is_extended(inst)) ids.insert(inst[1]);
  }
  if (notes_.empty() && sets.empty()) return;

  const Instruction* next_note = notes_.data();
  const Instruction* line = nullptr;
  const Instruction* scope = nullptr;
  size_t kept = 0;
  for (const Instruction inst : instructions_) {
    if (!is_note(inst)) {
      const bool names =
          inst.opcode == spv::OpExtInstImport || inst.opcode == spv::OpName || inst.opcode == spv::OpDecorate;
      if (!(names && inst.size() > 0 && (sets.contains(inst[0]) || ids.contains(inst[0]))))
        instructions_[kept++] = {inst.opcode, inst.operands, line, scope};
      if (inst.opcode == spv::OpFunctionEnd) line = scope = nullptr;
      continue;
    }
    const Instruction* note = next_note++;
    if (!is_extended(inst)) {
      line = inst.opcode == spv::OpLine ? note : nullptr;
    } else if (const NoteSet set = sets[inst[2]]; set != NoteSet::other) {
      debug_notes_[inst[1]] = {note, set == NoteSet::opencl_debug};
      // The two sets have the same numbers for what they share.
      if (inst[3] == NonSemanticShaderDebugInfo100DebugLine) line = note;
      if (inst[3] == NonSemanticShaderDebugInfo100DebugNoLine) line = nullptr;
      if (inst[3] == NonSemanticShaderDebugInfo100DebugScope) scope = note;
      if (inst[3] == NonSemanticShaderDebugInfo100DebugNoScope) scope = nullptr;
    }
  }
  instructions_.resize(kept);
}

DebugNote Binary::debug_note(uint32_t id) const {
  const auto found = debug_notes_.find(id);
  return found == debug_notes_.end() ? DebugNote() : found->second;
}

std::string Binary::text_of(const Instruction& instruction) const {
  constexpr size_t kLongest = 120;  // About one line of a terminal.
  const uint32_t at = validated_at_[&instruction - instructions_.data()];
  if (at == 0) return name_of(instruction.opcode);
  const std::string text = disassemble(
      validated_, SPV_BINARY_TO_TEXT_OPTION_SHOW_BYTE_OFFSET | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES);
  const size_t end = text.find(format_text(" ; {:#010x}", 4 * at));
  if (end == std::string::npos) return name_of(instruction.opcode);
  const size_t start = text.rfind('\n', end) + 1;
  return std::string(trimmed(text.substr(start, std::min(end - start, kLongest))));
}

}  // namespace spirv
}  // namespace lanewise::frontend
