// Which slot or global each variable of the source lies in.

#include "frontend/llvm/variables.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

#include "frontend/llvm/translator.h"
#include "support/debug_entries.h"

namespace lanewise::frontend {
namespace {

using namespace llvm::dwarf;
using llvm::dyn_cast_or_null;

/// The operations of an expression, without those by which clang names an address space. Where a variable
/// really lies is known better here.
llvm::SmallVector<uint64_t> operations_of(const llvm::Metadata* node) {
  const auto* expression = dyn_cast_or_null<llvm::DIExpression>(node);
  llvm::SmallVector<uint64_t> kept;
  for (auto rest = expression ? expression->getElements() : llvm::ArrayRef<uint64_t>(); !rest.empty();) {
    const bool names_space =
        rest.size() >= 4 && rest[0] == DW_OP_constu && rest[2] == DW_OP_swap && rest[3] == DW_OP_xderef;
    if (!names_space) kept.push_back(rest[0]);
    rest = rest.drop_front(names_space ? 4 : 1);
  }
  return kept;
}

/// The way from an address to a variable.
struct Path {
  uint32_t offset = 0;
  std::optional<uint32_t> pointee_offset;  ///< Set if it goes through a pointer.
};

/// None for any other expression, such as that of a part of a variable.
std::optional<Path> path_of(const llvm::Metadata* expression) {
  const llvm::SmallVector<uint64_t> operations = operations_of(expression);
  Path path;
  for (size_t next = 0; next < operations.size(); ++next) {
    if (operations[next] == DW_OP_plus_uconst && next + 1 < operations.size()) {
      (path.pointee_offset ? *path.pointee_offset : path.offset) += operations[++next];
    } else if (operations[next] == DW_OP_deref && !path.pointee_offset) {
      path.pointee_offset = 0;
    } else {
      return std::nullopt;
    }
  }
  return path;
}

/// A pointer that is not all of its alloca counts as flat, as those in the source's own types are.
bool follow_pointer(const llvm::Value& address, const llvm::DataLayout& layout, FrameVariable& variable) {
  const auto* slot = llvm::dyn_cast<llvm::AllocaInst>(address.stripPointerCasts());
  const llvm::Type* type = slot ? slot->getAllocatedType() : nullptr;
  const unsigned space = type != nullptr && type->isPointerTy() ? type->getPointerAddressSpace() : 0;
  variable.pointer_bytes = layout.getPointerSize(space);
  variable.pointer_space = llvm::AMDGPU::mapToDWARFAddrSpace(space);
  return llvm::AMDGPU::mapToDWARFAddrSpace(space) >= 0;
}

/// False unless `address` is at a fixed place in the frame.
bool find_slot(const ir::Function& fn, Value address, ir::SlotVariable& found) {
  while (fn[address].op == Op::to_flat ||
         (fn[address].op == Op::ptr_add && fn.constant_bits(fn[address].operand(1)))) {
    if (fn[address].op == Op::ptr_add) found.variable.offset += fn[fn[address].operand(1)].bits();
    address = fn[address].operand(0);
  }
  const ir::Inst& base = fn[address];
  if (base.op == Op::slot_address) found.slot = base.slot();
  return found.slot || (base.op == Op::parameter && fn.convention.stack_bytes != 0 &&
                        base.index() + 1 == fn.parameters.size());
}

const llvm::DIGlobalVariable* variable_of(const llvm::DIGlobalVariableExpression* pair) {
  return dyn_cast_or_null<llvm::DIGlobalVariable>(pair ? pair->getRawVariable() : nullptr);
}

/// A constant that takes no memory has its value in its expression.
void describe_global(const llvm::Metadata* node, Locations& locations) {
  const auto* pair = dyn_cast_or_null<llvm::DIGlobalVariableExpression>(node);
  const DebugEntryId entry = locations.entry_of(variable_of(pair));
  if (!entry) return;
  const llvm::SmallVector<uint64_t> operations = operations_of(pair->getRawExpression());
  std::vector<DebugAttribute>& attributes = locations.map.entries[entry].attributes;
  if (operations.size() == 3 && (operations[0] == DW_OP_constu || operations[0] == DW_OP_consts) &&
      operations[2] == DW_OP_stack_value &&
      std::ranges::count(attributes, DW_AT_const_value, &DebugAttribute::name) == 0)
    AttributeList(attributes)
        .number(DW_AT_const_value, operations[1], is_signed_type(variable_of(pair)->getRawType()));
}

void describe_root(const llvm::DICompileUnit& unit, SourceMap& map) {
  AttributeList list(map.unit);
  const llvm::DISourceLanguageName language = unit.getSourceLanguage();
  if (!language.hasVersionedName()) {
    list.nonzero(DW_AT_language, language.getName());
  } else if (const auto code =
                 toDW_LANG(static_cast<SourceLanguageName>(language.getName()), language.getVersion())) {
    list.nonzero(DW_AT_language, *code);
  }
  const auto* file = dyn_cast_or_null<llvm::DIFile>(unit.getRawFile());
  if (file == nullptr) return;
  list.text(DW_AT_name, text_of(file->getRawFilename()));
  // Readers would put a relative one before each file's own directory, which has it already.
  if (const std::string_view directory = text_of(file->getRawDirectory()); directory.starts_with('/'))
    list.text(DW_AT_comp_dir, directory);
}

}  // namespace

void Translator::describe_function() {
  Locations& locations = symbols_.locations;
  fn_.debug.opening = locations.opening_of(source_);
  if (!fn_.debug.opening || !locations.is_full) return;
  for (const llvm::Instruction& instruction : llvm::instructions(source_)) {
    for (const llvm::DbgVariableRecord& record : llvm::filterDbgVars(instruction.getDbgRecordRange())) {
      const DebugEntryId entry =
          locations.entry_of(dyn_cast_or_null<llvm::DILocalVariable>(record.getRawVariable()));
      const auto* address = dyn_cast_or_null<llvm::LocalAsMetadata>(record.getRawLocation());
      if (!entry || !record.isDbgDeclare() || address == nullptr) continue;
      // Only what is translated already is looked at, so no instruction is made.
      const Parts parts = values_.lookup(address->getValue()).parts;
      const std::optional<Path> path = path_of(record.getRawExpression());
      if (parts.size() != 1 || !path) continue;
      ir::SlotVariable found{
          .variable = {.entry = entry,
                       .inlined_at = locations.call_site_of(record.getDebugLoc().getAsMDNode()),
                       .offset = path->offset,
                       .pointee_offset = path->pointee_offset.value_or(0)}};
      if (find_slot(fn_, parts[0], found) &&
          (!path->pointee_offset || follow_pointer(*address->getValue(), layout_, found.variable)))
        fn_.debug.variables.push_back(found);
    }
  }
}

void describe_units(const llvm::Module& module, Symbols& symbols) {
  Locations& locations = symbols.locations;
  const llvm::NamedMDNode* units = module.getNamedMetadata("llvm.dbg.cu");
  if (units == nullptr) return;
  for (const llvm::MDNode* node : units->operands()) {
    const auto* unit = dyn_cast_or_null<llvm::DICompileUnit>(node);
    if (unit == nullptr) continue;
    if (locations.map.unit.empty()) describe_root(*unit, locations.map);
    if (!locations.is_full) return;
    for (const llvm::Metadata* global : elements_of(unit->getRawGlobalVariables()))
      describe_global(global, locations);
    for (const llvm::Metadata* list :
         {unit->getRawEnumTypes(), unit->getRawRetainedTypes(), unit->getRawImportedEntities()}) {
      for (const llvm::Metadata* element : elements_of(list)) locations.entry_of(element);
    }
  }
  if (!locations.is_full) return;
  for (const ir::GlobalId id : symbols.variables.ids()) {
    llvm::SmallVector<llvm::MDNode*> nodes;
    symbols.variables[id]->getMetadata(llvm::LLVMContext::MD_dbg, nodes);
    for (const llvm::MDNode* node : nodes) {
      const auto* pair = dyn_cast_or_null<llvm::DIGlobalVariableExpression>(node);
      const DebugEntryId entry = locations.entry_of(variable_of(pair));
      const std::optional<Path> path = entry ? path_of(pair->getRawExpression()) : std::nullopt;
      if (path && !path->pointee_offset) locations.map.statics.push_back({entry, id.index, path->offset});
    }
  }
}

}  // namespace lanewise::frontend
