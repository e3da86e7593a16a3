#pragma once

#include "ir/function.h"
#include "mir/builder.h"

namespace lanewise::codegen {

/// A lane table that holds, for each lane that waits at a crowded block, that block's position, and 0 for
/// other lanes. One VGPR so stands for any number of lane masks.
class DestinationTable {
 public:
  DestinationTable(const ir::Function& source, mir::Builder& builder) : source_(source), builder_(builder) {}

  /// Takes a table that the source does not use, and clears it. This comes before the other calls.
  void open();
  void set(const mir::Operand& lanes, uint32_t position);
  /// Makes exec the lanes that wait at `position`.
  void gather(uint32_t position);

 private:
  mir::Operand all_lanes() const;

  const ir::Function& source_;
  mir::Builder& builder_;
  uint32_t table_ = 0;
};

/// Appends one of the pseudo instructions that access a lane table. `result` is off if it has none.
void access_table(mir::Builder& builder, mir::Pseudo access, uint32_t table, const mir::Operand& result,
                  std::initializer_list<mir::Operand> uses);

}  // namespace lanewise::codegen
