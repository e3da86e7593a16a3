#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "frontend/spirv/binary.h"

namespace lanewise::frontend::spirv {

/// Copies a module for a validator that is older than what additions.h lists, with an older instruction in
/// the place of each new one. The stand-in has the same result and reads the same ids, so definitions,
/// dominance and the types of results are still checked. The translator checks the new instruction's own
/// rules.
///
/// - bfloat16 and 8-bit floats become integers, so no float arithmetic passes on them.
/// - Cooperative matrices get NVIDIA's spelling, which says less.
/// - Decorations and execution modes that are new, or newly allowed, are left out.
class Respeller {
 public:
  /// `words` holds the header.
  explicit Respeller(std::vector<uint32_t>& words) : words_(words) {}

  /// Says whether the instruction was copied as it is, to the end of the words.
  bool add(const Instruction& inst);

 private:
  void write(spv::Op opcode, std::initializer_list<uint32_t> first, Words rest = {}) {
    write_instruction(words_, opcode, first, rest);
  }
  void write_extension(std::string_view name);
  uint32_t new_id();
  void write_stand_in(const Instruction& inst);

  // Each says whether it has dealt with the instruction.
  bool respell_preamble(const Instruction& inst);
  bool respell_matrix(const Instruction& inst);
  bool respell_value(const Instruction& inst);

  void note_type(const Instruction& inst);
  bool has_encoded_floats(uint32_t type, Words values) const;

  std::vector<uint32_t>& words_;
  bool has_additions_ = false;
  bool has_matrices_ = false;
  bool is_past_capabilities_ = false;
  uint32_t truth_ = 0;  // The boolean that stands for a matrix's layout.
  std::unordered_map<uint32_t, uint32_t> type_of_;
  std::unordered_set<uint32_t> encoded_types_;  // Scalars, vectors and matrices of the new floats.
  std::unordered_set<uint32_t> matrix_types_;
};

/// The name of any instruction that has a stand-in.
std::string name_of(spv::Op opcode);

}  // namespace lanewise::frontend::spirv
