#pragma once

#include "ir/function.h"
#include "mir/builder.h"

namespace lanewise::codegen {

/// What stands for each `ir` value in `mir`: one piece for each register, which is a value, a constant or,
/// if undefined, off. A scalar value has no piece in a VGPR; a vector value may have pieces that are not.
///
/// A b1 is always as wide as a lane mask. A scalar one is all ones or all zeros, so it is a valid mask too.
/// In a vector one, the bits of inactive lanes hold anything.
class ValueMap {
 public:
  ValueMap(const ir::Function& source, Target target, IdVector<ir::Value, uint8_t> scalar)
      : source_(source), target_(target), scalar_(std::move(scalar)), pieces_(source.insts.size()) {}

  bool is_scalar(ir::Value value) const { return scalar_[value]; }

  unsigned dwords(ir::Value value) const {
    const ir::Type type = source_[value].type;
    return type == ir::Type::b1 ? target_.lane_mask_dwords() : ir::dwords_of(type);
  }

  std::span<const mir::Operand> pieces(ir::Value value) {
    if (pieces_[value] == nullptr) define_constant(value);
    return {pieces_[value], dwords(value)};
  }

  /// The pieces of a value that is being defined, for the caller to fill.
  std::span<mir::Operand> define(ir::Value value) {
    const std::span<mir::Operand> pieces = arena_.allocate<mir::Operand>(dwords(value));
    pieces_[value] = pieces.data();
    return pieces;
  }

  void define(ir::Value value, const mir::Operand& whole) {
    unsigned index = 0;
    for (mir::Operand& piece : define(value)) piece = mir::piece_of(whole, index++);
  }

  /// `pieces` must live as long as the map.
  void alias(ir::Value value, std::span<const mir::Operand> pieces) { pieces_[value] = pieces.data(); }

 private:
  void define_constant(ir::Value value);

  const ir::Function& source_;
  Target target_;
  IdVector<ir::Value, uint8_t> scalar_;
  IdVector<ir::Value, const mir::Operand*> pieces_;
  Arena arena_;
};

}  // namespace lanewise::codegen
