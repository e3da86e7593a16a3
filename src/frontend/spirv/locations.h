#pragma once

// Source locations, from OpLine or from the debug information sets.

#include <map>
#include <unordered_map>

#include "frontend/spirv/binary.h"
#include "support/source_map.h"

namespace lanewise::frontend::spirv {

class Locations {
 public:
  Locations(const Binary& binary, SourceMap& sources) : binary_(binary), sources_(sources) {}

  /// Where an instruction of `function` is, in the copy that is inlined at `call_site`. That is the call site
  /// if the module does not say.
  Location of(const Instruction& inst, const Instruction& function, Location call_site);

  /// Where the body of a function starts, if any of it has a line.
  Location opening(const Instruction& function);

 private:
  struct Subprogram {
    DebugEntryId entry;
    SourceFileId file;
  };

  void index();
  const Instruction* defined(uint32_t id, spv::Op opcode) const;
  uint32_t number(DebugNote note, size_t operand) const;
  SourceFileId file(uint32_t string);
  SourceFileId source(uint32_t id);
  Subprogram subprogram(uint32_t scope, unsigned depth = 0);
  Location inlined_at(uint32_t id, Location call_site, unsigned depth = 0);

  const Binary& binary_;
  SourceMap& sources_;
  bool is_indexed_ = false;
  std::unordered_map<uint32_t, const Instruction*> definitions_;  // Of strings and constants.
  std::unordered_map<uint32_t, std::string_view> names_;
  std::unordered_map<uint32_t, SourceFileId> files_;
  std::unordered_map<uint32_t, Subprogram> subprograms_;     // By a scope, or by an OpFunction.
  std::map<std::pair<uint32_t, uint32_t>, Location> calls_;  // By a DebugInlinedAt and the outer call site.
};

}  // namespace lanewise::frontend::spirv
