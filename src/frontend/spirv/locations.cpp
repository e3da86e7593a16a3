#include "frontend/spirv/locations.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <utility>

#include "support/debug_entries.h"

namespace lanewise::frontend::spirv {
namespace {

/// Of scopes, and of calls that the producer inlined. The bound is arbitrary: it keeps the recursion within a
/// thread's stack, and ends it where notes name each other in a circle.
constexpr unsigned kMaxDepth = 64;

}  // namespace

void Locations::index() {
  if (std::exchange(is_indexed_, true)) return;
  for (const Instruction& inst : binary_.instructions()) {
    if (inst.opcode == spv::OpFunction) break;
    if (inst.opcode == spv::OpString) definitions_[inst[0]] = &inst;
    if (inst.opcode == spv::OpConstant) definitions_[inst[1]] = &inst;
    if (inst.opcode == spv::OpName) names_[inst[0]] = inst.string_at(1);
  }
}

const Instruction* Locations::defined(uint32_t id, spv::Op opcode) const {
  const auto found = definitions_.find(id);
  return found != definitions_.end() && found->second->opcode == opcode ? found->second : nullptr;
}

uint32_t Locations::number(DebugNote note, size_t operand) const {
  if (note.has_literals) return note.operand(operand);
  const Instruction* constant = defined(note.operand(operand), spv::OpConstant);
  return constant != nullptr ? (*constant)[2] : 0;
}

SourceFileId Locations::file(uint32_t string) {
  const Instruction* name = defined(string, spv::OpString);
  if (name == nullptr) return {};
  SourceFileId& id = files_[string];
  if (!id)
    id = sources_.files.add(
        {.name = name->string_at(1).empty() ? "<stdin>" : std::string(name->string_at(1))});
  return id;
}

SourceFileId Locations::source(uint32_t id) {
  const DebugNote note = binary_.debug_note(id);
  return note.kind() == NonSemanticShaderDebugInfo100DebugSource ? file(note.operand(0)) : SourceFileId();
}

/// The function that a DebugFunction describes, or that holds a DebugLexicalBlock.
Locations::Subprogram Locations::subprogram(uint32_t scope, unsigned depth) {
  const DebugNote note = binary_.debug_note(scope);
  if (note.kind() == NonSemanticShaderDebugInfo100DebugLexicalBlock && depth < kMaxDepth)
    return subprogram(note.operand(3), depth + 1);
  if (note.kind() != NonSemanticShaderDebugInfo100DebugFunction) return {};
  Subprogram& found = subprograms_[scope];
  if (!found.entry) {
    const Instruction* name = defined(note.operand(0), spv::OpString);
    found.file = source(note.operand(2));
    found.entry =
        add_subprogram(sources_, name != nullptr ? name->string_at(1) : "", "", found.file, number(note, 3));
  }
  return found;
}

Location Locations::inlined_at(uint32_t id, Location call_site, unsigned depth) {
  const DebugNote note = binary_.debug_note(id);
  if (note.kind() != NonSemanticShaderDebugInfo100DebugInlinedAt || depth == kMaxDepth) return call_site;
  const std::pair key(id, call_site.index);
  if (const auto known = calls_.find(key); known != calls_.end()) return known->second;
  const Location outer = inlined_at(note.operand(2), call_site, depth + 1);
  const Subprogram caller = subprogram(note.operand(1));
  return calls_[key] = caller.file
                           ? sources_.places.add({caller.file, number(note, 0), 0, outer, caller.entry})
                           : outer;
}

Location Locations::of(const Instruction& inst, const Instruction& function, Location call_site) {
  if (inst.line == nullptr) return call_site;
  index();
  const Instruction& line = *inst.line;
  SourcePlace place;
  if (line.opcode == spv::OpLine) {
    place = {file(line[0]), line[1], line[2]};
  } else {
    const DebugNote note{&line};
    place = {source(note.operand(0)), number(note, 1), number(note, 3)};
  }
  if (!place.file || place.line == 0) return call_site;
  const DebugNote scope{inst.scope};
  place.inlined_at = inlined_at(scope.operand(1), call_site);
  place.scope = subprogram(scope.operand(0)).entry;
  if (!place.scope) {
    DebugEntryId& entry = subprograms_[function[1]].entry;
    // glslang follows a function's name with its parameters' types.
    const std::string_view name = names_[function[1]];
    if (!entry) entry = add_subprogram(sources_, name.substr(0, name.find('(')), "", place.file, place.line);
    place.scope = entry;
  }
  return sources_.places.add(place);
}

Location Locations::opening(const Instruction& function) {
  const Instruction* first = nullptr;
  for (const Instruction* inst = &function; inst->opcode != spv::OpFunctionEnd; ++inst) {
    if (inst->line == nullptr) continue;
    if (first == nullptr || inst->scope != nullptr) first = inst;
    if (inst->scope != nullptr) break;
  }
  Location place = first != nullptr ? of(*first, function, {}) : Location();
  while (place && sources_.places[place].inlined_at) place = sources_.places[place].inlined_at;
  return place;
}

}  // namespace lanewise::frontend::spirv
