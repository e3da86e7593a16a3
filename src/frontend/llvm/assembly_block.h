#pragma once

// Emits a block of inline assembly whose operands have their registers.

#include <string>
#include <vector>

#include "frontend/common/emitter.h"
#include "frontend/llvm/assembly_text.h"
#include "ir/module.h"

namespace lanewise::frontend {

struct AssemblyBlock {
  ir::Op op;  ///< One of the three kinds of assembly.
  std::string text;
  std::vector<isa::Reg> inputs;
  std::vector<Value> values;  ///< Of the inputs.
  std::vector<isa::Reg> outputs;
  bool is_opaque = false;
};

/// Gives the value of each output. v_writelane_b32 and v_readlane_b32 reach lanes that are off, which only
/// `ir` can follow, so they become operations of their own between the other parts of the text, unless that
/// is opaque.
Parts emit_assembly(Emitter& out, const AssemblyBlock& block,
                    IdVector<ir::AssemblyId, ir::Assembly>& assemblies);

template <typename Visit>
void for_each_register(const Registers& set, Visit visit) {
  if (set.none()) return;
  for (uint16_t code = 0; code < isa::Reg::kEnd; ++code) {
    if (set[code]) visit(isa::Reg{code});
  }
}

}  // namespace lanewise::frontend
