#pragma once

// How an instruction was written, and whether LLVM's assembler takes that. Private to the isa library.

#include <array>
#include <string_view>
#include <vector>

#include "isa/codec.h"
#include "isa/layout.h"
#include "isa/numbers.h"

namespace lanewise::isa {

enum class Length : uint8_t { shortest, short_form, long_form };

struct Mnemonic {
  std::string_view written;
  std::string_view name;  ///< Without its suffixes.
  Op op;
  Length length = Length::shortest;
  bool is_dpp = false;
  bool is_sdwa = false;
  bool is_dual = false;
  bool is_alias = false;  ///< No generation has it as its own name for the row.
};

struct WrittenModifier {
  std::string_view name;
  std::string_view text;  ///< With its value.
  unsigned list = 0;      ///< The entries of a list, the first lowest.
};

/// What the text says and the `Inst` does not.
struct Spelling {
  Mnemonic mnemonic;
  std::vector<WrittenModifier> modifiers;
  std::array<Number, kMaxUses> numbers;
  /// For each def and use, the half that a VGPR's name ends in: 'l', 'h' or 0.
  std::array<char, kMaxDefs + kMaxUses> halves{};
  bool has_op_sel = false;           ///< One that selects halves or bytes.
  bool has_unit_omod = false;        ///< mul:1 or div:1.
  bool has_offset_register = false;  ///< Of a scalar load.
};

/// What was read from one place to a later one, without the blanks at its end.
inline std::string_view text_between(const Scanner& before, const Scanner& after) {
  const std::string_view text = before.rest().substr(0, before.rest().size() - after.rest().size());
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

inline void set_modifier(Modifiers& modifiers, Field wanted, unsigned value) {
  update_modifiers(modifiers, [&](Field field, unsigned old) { return field == wanted ? value : old; });
}

/// Throws `Error` if LLVM's assembler refuses the text, or makes another instruction of it.
void check_spelling(const Spelling& spelling, const Inst& inst, Target target);

/// `parse` takes any generation's mnemonics, and modifiers in any order. This takes only what LLVM's
/// assembler does.
Issue parse_strictly(std::string_view line, Target target);

}  // namespace lanewise::isa
