#pragma once

// A SPIR-V module as a list of instructions. Only this, respell.h and flatten.h see SPIRV-Tools.

#include <cstdint>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "frontend/spirv/additions.h"

namespace lanewise::frontend::spirv {

using Words = std::span<const uint32_t>;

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
  /// The notes that apply to it, if any: an OpLine or a DebugLine, and a DebugScope.
  const Instruction* line = nullptr;
  const Instruction* scope = nullptr;

  size_t size() const { return operands.size(); }
  uint32_t operator[](size_t index) const {
    if (index >= operands.size()) fail_malformed();
    return operands[index];
  }
  Words from(size_t index) const { return operands.subspan(std::min(index, operands.size())); }
  std::string_view string_at(size_t index) const;
};

/// An instruction of a set of debug information.
struct DebugNote {
  const Instruction* inst = nullptr;
  bool has_literals =
      false;  ///< OpenCL.DebugInfo.100 has numbers where the non-semantic set names constants.

  /// Both give 0 for what is not there. Nothing has checked a note, and a fault in one is not an error.
  uint32_t kind() const { return inst != nullptr ? (*inst)[3] : 0; }
  uint32_t operand(size_t index) const {
    return inst != nullptr && 4 + index < inst->size() ? (*inst)[4 + index] : 0;
  }
};

class Binary {
 public:
  /// Throws `Error`, with SPIRV-Tools' message, unless the module is valid; docs/spirv.md says for what.
  explicit Binary(std::string_view bytes);

  /// All but the notes: lines, debug information and other non-semantic instructions.
  std::span<const Instruction> instructions() const { return instructions_; }
  DebugNote debug_note(uint32_t id) const;
  uint32_t id_bound() const { return words_[kIdBoundWord]; }

  /// One of `instructions()` in assembly form, for a message.
  std::string text_of(const Instruction& instruction) const;

 private:
  void set_notes_apart();

  std::vector<uint32_t> words_;
  std::vector<uint32_t> validated_;     // As SPIRV-Tools knows it.
  std::vector<uint32_t> validated_at_;  // Where each instruction starts there, or 0 if it was respelled.
  std::vector<Instruction> instructions_;
  std::vector<Instruction> notes_;
  std::unordered_map<uint32_t, DebugNote> debug_notes_;
};

}  // namespace lanewise::frontend::spirv
