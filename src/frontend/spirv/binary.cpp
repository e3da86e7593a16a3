#include "frontend/spirv/binary.h"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "frontend/spirv/flatten.h"
#include "frontend/spirv/translate.h"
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

Owned<spv_context_t> make_context() { return {spvContextCreate(SPV_ENV_VULKAN_1_3), spvContextDestroy}; }

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \n") + 1);
}

/// SPIRV-Tools may be too old to name these.
void refuse_if_new(uint32_t capability) {
  constexpr std::pair<uint32_t, std::string_view> kNames[] = {
      {4212, "Float8EXT"},
      {4473, "UntypedPointersKHR"},
      {5087, "QuadControlKHR"},
      {5116, "BFloat16TypeKHR"},
      {5394, "CooperativeVectorNV"},
      {5430, "CooperativeMatrixReductionsNV"},
      {5431, "CooperativeMatrixConversionsNV"},
      {5432, "CooperativeMatrixPerElementOperationsNV"},
      {5433, "CooperativeMatrixTensorAddressingNV"},
      {5434, "CooperativeMatrixBlockLoadsNV"},
      {5439, "TensorAddressingNV"},
      {5629, "ExpectAssumeKHR"},
      {6024, "ReplicatedCompositesEXT"},
      {6029, "FloatControls2"},
  };
  for (const auto& [number, name] : kNames) {
    if (number == capability) fail("OpCapability {}: it is not supported", name);
  }
}

/// Gives the validator's complaint, if it has one. Every layout that some Vulkan feature allows is accepted.
std::optional<std::string> find_fault(Words words) {
  const Owned<spv_validator_options_t> options(spvValidatorOptionsCreate(), spvValidatorOptionsDestroy);
  spvValidatorOptionsSetScalarBlockLayout(options.get(), true);
  spvValidatorOptionsSetWorkgroupScalarBlockLayout(options.get(), true);
  spvValidatorOptionsSetAllowLocalSizeId(options.get(), true);
  spvValidatorOptionsSetFriendlyNames(options.get(), false);  // Making them takes a pass of its own.
  spv_const_binary_t binary{words.data(), words.size()};
  spv_diagnostic found = nullptr;
  const spv_result_t result = spvValidateWithOptions(make_context().get(), options.get(), &binary, &found);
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

/// A refusal always comes from validating the module as it is.
void validate(Words words, bool flatten) {
  const auto flat = flatten ? flatten_large_functions(make_context().get(), words) : std::nullopt;
  if (flat && !find_fault(*flat)) return;
  if (const std::optional<std::string> fault = find_fault(words)) fail("invalid SPIR-V: {}", *fault);
}

/// Debian 12's SPIRV-Tools knows cooperative matrices only in NVIDIA's spelling, which says less. This copies
/// instructions, and gives those that spelling.
class Respeller {
 public:
  explicit Respeller(std::vector<uint32_t>& words) : words_(words) {}

  /// Gives where the copy starts.
  uint32_t add(const Instruction& inst) {
    const uint32_t opcode = inst.opcode;
    if (opcode == kOpMatrixType && truth_ == 0) declare_truth();
    const uint32_t start = words_.size();
    const Words old = inst.operands;
    if (opcode == spv::OpCapability && !old.empty()) refuse_if_new(old[0]);
    if (opcode == spv::OpCapability && old.size() == 1 && old[0] == kCapabilityMatrices) {
      write(spv::OpCapability, {spv::CapabilityCooperativeMatrixNV});
    } else if (opcode == spv::OpExtension && inst.string_at(0) == "SPV_KHR_cooperative_matrix") {
      write_extension("SPV_NV_cooperative_matrix");
      write_extension("SPV_VALIDATOR_ignore_type_decl_unique");  // Types that differ only in their use.
    } else if (opcode == kOpMatrixType && old.size() == 6) {
      write(spv::OpTypeCooperativeMatrixNV, {}, old.first(5));
    } else if (opcode == kOpMatrixLoad && old.size() >= 5) {
      write(spv::OpCooperativeMatrixLoadNV, {old[0], old[1], old[2], old[4], truth_}, inst.from(5));
    } else if (opcode == kOpMatrixStore && old.size() >= 4) {
      write(spv::OpCooperativeMatrixStoreNV, {old[0], old[1], old[3], truth_}, inst.from(4));
    } else if (opcode == kOpMatrixMulAdd && old.size() >= 5) {
      write(spv::OpCooperativeMatrixMulAddNV, {}, old.first(5));
    } else {
      write(opcode == kOpMatrixLength ? spv::OpCooperativeMatrixLengthNV : inst.opcode, {}, old);
    }
    return start;
  }

 private:
  void write(spv::Op opcode, std::initializer_list<uint32_t> first, Words rest = {}) {
    write_instruction(words_, opcode, first, rest);
  }

  void write_extension(std::string_view name) {
    std::vector<uint32_t> text(name.size() / 4 + 1);
    std::memcpy(text.data(), name.data(), name.size());
    write(spv::OpExtension, {}, text);
  }

  /// The boolean that stands for a layout.
  void declare_truth() {
    const uint32_t type = words_[kIdBoundWord];
    truth_ = type + 1;
    words_[kIdBoundWord] = std::max(type, type + 2);
    write(spv::OpTypeBool, {type});
    write(spv::OpConstantTrue, {type, truth_});
  }

  std::vector<uint32_t>& words_;
  uint32_t truth_ = 0;
};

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
  Words rest = Words(words_).subspan(kHeaderWords);
  while (!rest.empty()) {
    const size_t count = rest[0] >> spv::WordCountShift;
    if (count == 0 || count > rest.size()) break;
    instructions_.push_back({static_cast<spv::Op>(rest[0] & spv::OpCodeMask), rest.subspan(1, count - 1)});
    rest = rest.subspan(count);
  }
  validated_.assign(words_.begin(), words_.begin() + kHeaderWords);
  Respeller respeller(validated_);
  for (const Instruction& inst : instructions_) validated_at_.push_back(respeller.add(inst));
  validated_.insert(validated_.end(), rest.begin(), rest.end());
  validate(validated_, has_large_function(instructions_));
  LW_ASSERT(rest.empty());
}

std::string Binary::text_of(const Instruction& instruction) const {
  constexpr uint32_t kOptions = SPV_BINARY_TO_TEXT_OPTION_NO_HEADER |
                                SPV_BINARY_TO_TEXT_OPTION_SHOW_BYTE_OFFSET |
                                SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES;
  constexpr size_t kLongest = 120;  // About one line of a terminal.
  spv_text made = nullptr;
  spvBinaryToText(make_context().get(), validated_.data(), validated_.size(), kOptions, &made, nullptr);
  const Owned<spv_text_t> owned(made, spvTextDestroy);
  const std::string_view text = made ? std::string_view(made->str, made->length) : "";
  const size_t end =
      text.find(format_text(" ; {:#010x}", 4 * validated_at_[&instruction - instructions_.data()]));
  if (end == std::string_view::npos) return format_text("opcode {}", uint32_t{instruction.opcode});
  const size_t start = text.rfind('\n', end) + 1;
  return std::string(trimmed(text.substr(start, std::min(end - start, kLongest))));
}

}  // namespace spirv
}  // namespace lanewise::frontend
