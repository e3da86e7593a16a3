#pragma once

// A SPIR-V module as a list of instructions. Only this and flatten.h see SPIRV-Tools.

#include <cstdint>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::frontend::spirv {

using Words = std::span<const uint32_t>;

// SPV_KHR_cooperative_matrix, which is newer than Debian 12's headers.
constexpr uint32_t kCapabilityMatrices = 6022;
constexpr uint32_t kOpMatrixType = 4456;
constexpr uint32_t kOpMatrixLoad = 4457;
constexpr uint32_t kOpMatrixStore = 4458;
constexpr uint32_t kOpMatrixMulAdd = 4459;
constexpr uint32_t kOpMatrixLength = 4460;

constexpr size_t kHeaderWords = 5;
constexpr size_t kIdBoundWord = 3;

[[noreturn]] void fail_malformed();

/// Of those that a compute shader has.
inline bool is_terminator(spv::Op opcode) { return opcode >= spv::OpBranch && opcode <= spv::OpUnreachable; }

void write_instruction(std::vector<uint32_t>& words, spv::Op opcode, std::initializer_list<uint32_t> first,
                       Words rest = {});

struct Instruction {
  spv::Op opcode;
  Words operands;  ///< All words but the first, so a result's type and id come first.

  size_t size() const { return operands.size(); }
  uint32_t operator[](size_t index) const {
    if (index >= operands.size()) fail_malformed();
    return operands[index];
  }
  Words from(size_t index) const { return operands.subspan(std::min(index, operands.size())); }
  std::string_view string_at(size_t index) const;
};

class Binary {
 public:
  /// Throws `Error`, with SPIRV-Tools' message, unless the module is valid for Vulkan 1.3, but see flatten.h.
  explicit Binary(std::string_view bytes);

  std::span<const Instruction> instructions() const { return instructions_; }
  uint32_t id_bound() const { return words_[kIdBoundWord]; }

  /// One of `instructions()` in assembly form, for a message.
  std::string text_of(const Instruction& instruction) const;

 private:
  std::vector<uint32_t> words_;
  std::vector<uint32_t> validated_;     // As SPIRV-Tools knows it.
  std::vector<uint32_t> validated_at_;  // Where each instruction starts there.
  std::vector<Instruction> instructions_;
};

}  // namespace lanewise::frontend::spirv
