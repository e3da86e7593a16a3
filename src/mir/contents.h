#pragma once

// For the allocation checker: which values are the same bits under different numbers.

#include <string>

#include "mir/function.h"

namespace lanewise::mir {

/// What a register or slot holds: an original value's index, a 32-bit constant, or one of two marks.
using Content = uint64_t;
constexpr Content kNothing = UINT64_MAX;       ///< Of a cell: nothing that may be read.
constexpr Content kAnything = UINT64_MAX - 1;  ///< Of a use: it is undefined, so any cell serves.

/// The index of the first def and use that are a copy, or the def count if there is none.
unsigned first_copy(const Inst& inst);

class Contents {
 public:
  /// Throws `InternalError` if a remade value or a repair phi differs from its origin.
  explicit Contents(const Function& fn);

  Content of(Value value) const { return contents_[value]; }
  /// What a use needs in its register number `piece`.
  Content of(const Operand& use, unsigned piece) const;
  /// What an instruction leaves in that register of its def number `index`.
  Content left_by(const Inst& inst, unsigned index, unsigned piece) const;

  static bool is_value(Content content) { return content <= UINT32_MAX; }
  static std::string describe(Content content);

 private:
  struct Def {
    const Inst* inst = nullptr;
    uint32_t index = 0;
    uint32_t piece = 0;
    bool operator==(const Def&) const = default;
  };

  Value root(Value value) const;
  bool only_moves(const Def& def) const;
  bool same_computation(const Def& left, const Def& right) const;
  void find_defs();
  void check_stand_in(BlockId block, Value value, const Def& def) const;

  const Function& fn_;
  IdVector<Value, Def> defs_;  ///< By original value.
  IdVector<Value, Content> contents_;
};

}  // namespace lanewise::mir
