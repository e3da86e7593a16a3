#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "ir/function.h"
#include "mir/builder.h"

namespace lanewise::codegen {

/// The value that each register holds which inline assembly names. SCC's is an SGPR value, 0 if it is clear.
class NamedRegisters {
 public:
  explicit NamedRegisters(mir::Builder& builder) : b_(builder) {}

  static mir::Bank bank_of(isa::Reg reg) { return reg == isa::kScc ? mir::Bank::sgpr : mir::bank_of(reg); }

  /// Off if it holds nothing. An input for an SGPR may differ between lanes, and stays so until `read`.
  mir::Operand& operator[](isa::Reg reg) {
    const auto found = std::ranges::find(registers_, reg, &std::pair<isa::Reg, mir::Operand>::first);
    return found != registers_.end() ? found->second : registers_.emplace_back(reg, mir::Operand()).second;
  }

  bool is_vector(const mir::Operand& piece) const {
    return piece.is_values() && b_.function().bank(piece.value()) != mir::Bank::sgpr;
  }

  /// What the registers hold, in their own bank.
  mir::Operand read(isa::Reg first, unsigned dwords) {
    const mir::Bank bank = bank_of(first);
    std::array<mir::Operand, ir::kMaxTupleDwords> pieces;
    for (unsigned i = 0; i < dwords; ++i) {
      mir::Operand& piece = (*this)[first + i];
      if (bank == mir::Bank::sgpr && is_vector(piece)) {
        pieces[i] = b_.op(isa::Op::v_readfirstlane_b32, {piece});
      } else {
        pieces[i] = piece = b_.join_in(bank, {&piece, 1});
      }
    }
    return b_.join_in(bank, std::span(pieces).first(dwords));
  }

  /// As in llc's code, the VALU reads an input for SGPRs in each lane. Off unless these hold such an input.
  mir::Operand read_per_lane(isa::Reg first, unsigned dwords) {
    if (!first.is_scalar() || dwords > 2) return {};
    const std::array pieces{(*this)[first], dwords == 2 ? (*this)[first + 1] : mir::Operand()};
    return is_vector(pieces[0]) || is_vector(pieces[1])
               ? b_.join_in(mir::Bank::vgpr, std::span(pieces).first(dwords))
               : mir::Operand();
  }

  void write(isa::Reg first, const mir::Operand& values) {
    for (unsigned i = 0; i < values.dwords; ++i) (*this)[first + i] = mir::piece_of(values, i);
  }

 private:
  mir::Builder& b_;
  std::vector<std::pair<isa::Reg, mir::Operand>> registers_;  // A few, and never more than the processor has.
};

/// Whether a use could as well be a VGPR.
inline bool takes_vgpr(const isa::InstInfo& row, unsigned use) {
  return isa::is_vector_alu(row.format) && use < row.use_count &&
         row.uses[use].accepts.has(isa::Accept::vgpr);
}

}  // namespace lanewise::codegen
