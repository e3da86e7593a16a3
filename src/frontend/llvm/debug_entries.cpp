// LLVM's debug metadata as DWARF's entries. Operands are taken raw and checked here, as the verifier may not
// have seen them.

#include "support/debug_entries.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Support/LEB128.h>

#include "frontend/llvm/locations.h"
#include "support/bits.h"

namespace lanewise::frontend {
namespace {

using namespace llvm::dwarf;
using llvm::DINode;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;
using llvm::isa;
using llvm::isa_and_nonnull;
using llvm::Metadata;

bool has_entry(const Metadata* node) {
  return isa_and_nonnull<llvm::DIType, llvm::DILocalScope, llvm::DINamespace, llvm::DIModule,
                         llvm::DIVariable, llvm::DIImportedEntity>(node) &&
         llvm::cast<DINode>(node)->getTag() != DW_TAG_null;
}

const Metadata* parent_of(const Metadata* node) {
  if (const auto* function = dyn_cast<llvm::DISubprogram>(node)) {
    // The definition of a member function stands outside its class.
    const Metadata* scope = function->getRawScope();
    return !function->isDefinition() || isa_and_nonnull<llvm::DINamespace, llvm::DIModule>(scope) ? scope
                                                                                                  : nullptr;
  }
  if (const auto* block = dyn_cast<llvm::DILexicalBlockBase>(node)) return block->getRawScope();
  if (const auto* type = dyn_cast<llvm::DIType>(node)) return type->getRawScope();
  if (const auto* variable = dyn_cast<llvm::DIVariable>(node)) return variable->getRawScope();
  if (const auto* space = dyn_cast<llvm::DINamespace>(node)) return space->getRawScope();
  if (const auto* module = dyn_cast<llvm::DIModule>(node)) return module->getRawScope();
  return llvm::cast<llvm::DIImportedEntity>(node)->getRawScope();
}

uint16_t tag_of(const DINode& node) {
  const auto* variable = dyn_cast<llvm::DILocalVariable>(&node);
  return variable != nullptr && variable->isParameter() ? DW_TAG_formal_parameter : node.getTag();
}

/// Whether it exists only as a part of a composite type. LLVM shares equal parts between types.
bool is_part(const Metadata* node) {
  if (const auto* member = dyn_cast_or_null<llvm::DIDerivedType>(node))
    return (member->getTag() == DW_TAG_member && !member->isStaticMember()) ||
           member->getTag() == DW_TAG_inheritance;
  return isa_and_nonnull<llvm::DIEnumerator, llvm::DISubrange>(node);
}

const llvm::Constant* constant_of(const Metadata* node) {
  const auto* wrapped = dyn_cast_or_null<llvm::ConstantAsMetadata>(node);
  return wrapped == nullptr ? nullptr : wrapped->getValue();
}

void add_integer(AttributeList list, uint16_t name, const llvm::APInt& bits, bool is_signed) {
  if (bits.getBitWidth() <= 64)
    return list.number(name, is_signed ? bits.getSExtValue() : bits.getZExtValue(), is_signed);
  list.bytes(name, dwarf::kBlock,
             {reinterpret_cast<const char*>(bits.getRawData()), divide_up(bits.getBitWidth(), 8)});
}

void add_constant(AttributeList list, const Metadata* node, const Metadata* type) {
  const llvm::Constant* value = constant_of(node);
  if (const auto* integer = dyn_cast_or_null<llvm::ConstantInt>(value))
    add_integer(list, DW_AT_const_value, integer->getValue(), is_signed_type(type));
  if (const auto* real = dyn_cast_or_null<llvm::ConstantFP>(value))
    add_integer(list, DW_AT_const_value, real->getValue().bitcastToAPInt(), false);
}

void add_flags(AttributeList list, DINode::DIFlags flags) {
  const DINode::DIFlags access = flags & DINode::FlagAccessibility;
  list.nonzero(DW_AT_accessibility, access == DINode::FlagPublic      ? DW_ACCESS_public
                                    : access == DINode::FlagProtected ? DW_ACCESS_protected
                                    : access == DINode::FlagPrivate   ? DW_ACCESS_private
                                                                      : 0);
  constexpr std::array<std::pair<DINode::DIFlags, Attribute>, 10> kFlags{{
      {DINode::FlagArtificial, DW_AT_artificial},
      {DINode::FlagFwdDecl, DW_AT_declaration},
      {DINode::FlagPrototyped, DW_AT_prototyped},
      {DINode::FlagExplicit, DW_AT_explicit},
      {DINode::FlagVector, DW_AT_GNU_vector},
      {DINode::FlagEnumClass, DW_AT_enum_class},
      {DINode::FlagExportSymbols, DW_AT_export_symbols},
      {DINode::FlagLValueReference, DW_AT_reference},
      {DINode::FlagRValueReference, DW_AT_rvalue_reference},
      {DINode::FlagNoReturn, DW_AT_noreturn},
  }};
  for (const auto& [flag, name] : kFlags) list.flag(name, (flags & flag) != 0);
}

/// An expression with one operand in its middle.
std::string expression(std::initializer_list<uint8_t> before, uint64_t operand,
                       std::initializer_list<uint8_t> after = {}) {
  std::string bytes(before.begin(), before.end());
  llvm::raw_string_ostream stream(bytes);
  llvm::encodeULEB128(operand, stream);
  return bytes.append(after.begin(), after.end());
}

}  // namespace

bool is_signed_type(const Metadata* type) {
  constexpr unsigned kMaxDepth = 16;  // An arbitrary bound, which also ends a cycle.
  for (unsigned depth = 0; depth < kMaxDepth; ++depth) {
    if (const auto* basic = dyn_cast_or_null<llvm::DIBasicType>(type))
      return basic->getSignedness() == llvm::DIBasicType::Signedness::Signed;
    if (const auto* composite = dyn_cast_or_null<llvm::DICompositeType>(type)) {
      type = composite->getRawBaseType();
    } else if (const auto* derived = dyn_cast_or_null<llvm::DIDerivedType>(type)) {
      type = derived->getRawBaseType();
    }
  }
  return false;
}

/// An entry is numbered when it is first named, and gets its attributes later, so types may refer to each
/// other in chains and cycles of any length.
class EntryBuilder {
 public:
  explicit EntryBuilder(Locations& locations) : locations_(locations), map_(locations.map) {}

  DebugEntryId run(const Metadata* node) {
    const DebugEntryId id = id_of(node);
    for (size_t next = 0; next < work_.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
      const auto [source, entry] = work_[next];
      entry_ = entry;
      describe(*source);
      map_.entries[entry_].attributes = std::exchange(attributes_, {});
    }
    return id;
  }

 private:
  DebugEntryId add(const DINode& node, DebugEntryId parent) {
    return work_.emplace_back(&node, map_.entries.add({tag_of(node), parent})).second;
  }

  DebugEntryId id_of(const Metadata* node) {
    DebugEntryId id;
    llvm::SmallVector<const DINode*> unnumbered;
    for (; has_entry(node); node = parent_of(node)) {
      const auto [known, is_new] = locations_.entries_.try_emplace(node);
      id = known->second;  // None in a cycle of scopes.
      if (!is_new) break;
      unnumbered.push_back(llvm::cast<DINode>(node));
      if (!locations_.is_full && !isa<llvm::DILexicalBlockBase>(node)) break;
    }
    for (const DINode* each : llvm::reverse(unnumbered)) {
      if (locations_.is_full) {
        if (!isa<llvm::DILexicalBlockFile>(each)) id = add(*each, id);
      } else if (const auto* function = dyn_cast<llvm::DISubprogram>(each)) {
        id = add_subprogram(map_, text_of(function->getRawName()), text_of(function->getRawLinkageName()),
                            locations_.file_of(function->getRawFile()), function->getLine());
      }
      locations_.entries_[each] = id;
    }
    return id;
  }

  DebugEntryId type_of(const Metadata* node) { return id_of(dyn_cast_or_null<llvm::DIType>(node)); }

  void name_and_place(const Metadata* name, const Metadata* file, unsigned line) {
    list_.text(DW_AT_name, text_of(name));
    if (line != 0) list_.declared_at(locations_.file_of(file), line);
  }

  void describe(const DINode& node) {
    if (const auto* type = dyn_cast<llvm::DIType>(&node)) {
      describe_type(*type);
    } else if (const auto* function = dyn_cast<llvm::DISubprogram>(&node)) {
      describe_function(*function);
    } else if (const auto* variable = dyn_cast<llvm::DIVariable>(&node)) {
      describe_variable(*variable);
    } else if (const auto* space = dyn_cast<llvm::DINamespace>(&node)) {
      list_.text(DW_AT_name, text_of(space->getRawName()));
      list_.flag(DW_AT_export_symbols, space->getExportSymbols());
    } else if (const auto* module = dyn_cast<llvm::DIModule>(&node)) {
      list_.text(DW_AT_name, text_of(module->getRawName()));
    } else if (const auto* imported = dyn_cast<llvm::DIImportedEntity>(&node)) {
      name_and_place(imported->getRawName(), imported->getRawFile(), imported->getLine());
      list_.reference(DW_AT_import, id_of(imported->getRawEntity()));
    } else if (const auto* enumerator = dyn_cast<llvm::DIEnumerator>(&node)) {
      list_.text(DW_AT_name, text_of(enumerator->getRawName()));
      add_integer(list_, DW_AT_const_value, enumerator->getValue(), !enumerator->isUnsigned());
    } else if (const auto* range = dyn_cast<llvm::DISubrange>(&node)) {
      describe_range(*range);
    } else if (const auto* parameter = dyn_cast<llvm::DITemplateParameter>(&node)) {
      describe_template_parameter(*parameter);
    }
  }

  void describe_type(const llvm::DIType& type) {
    name_and_place(type.getRawName(), type.getRawFile(), type.getLine());
    list_.nonzero(DW_AT_alignment, type.getAlignInBytes());
    if (const auto* derived = dyn_cast<llvm::DIDerivedType>(&type)) return describe_derived(*derived);
    add_flags(list_, type.getFlags());
    if (const auto* signature = dyn_cast<llvm::DISubroutineType>(&type))
      return describe_signature(signature, true);
    const uint64_t bytes = divide_up(type.getSizeInBits(), 8);
    // A debugger takes a structure with no size for an incomplete one.
    const bool is_sized = isa<llvm::DICompositeType>(type) && type.getTag() != DW_TAG_array_type;
    if (!type.isForwardDecl() && (bytes != 0 || is_sized)) list_.number(DW_AT_byte_size, bytes);
    if (const auto* basic = dyn_cast<llvm::DIBasicType>(&type))
      list_.nonzero(DW_AT_encoding, basic->getEncoding());
    if (const auto* composite = dyn_cast<llvm::DICompositeType>(&type)) describe_composite(*composite);
  }

  void describe_composite(const llvm::DICompositeType& type) {
    list_.reference(DW_AT_type, type_of(type.getRawBaseType()));
    list_.reference(DW_AT_containing_type, type_of(type.getRawVTableHolder()));
    add_template_parameters(type.getRawTemplateParams());
    for (const Metadata* element : elements_of(type.getRawElements())) {
      if (is_part(element)) {
        add(*llvm::cast<DINode>(element), entry_);
      } else if (const auto* other = dyn_cast_or_null<DINode>(element);
                 other && other->getTag() != DW_TAG_friend && other->getTag() != DW_TAG_variant_part) {
        id_of(other);
      }
    }
  }

  void describe_derived(const llvm::DIDerivedType& type) {
    list_.reference(DW_AT_type, type_of(type.getRawBaseType()));
    if (type.isStaticMember()) {
      list_.flag(DW_AT_external, true);
      list_.flag(DW_AT_declaration, true);
      add_constant(list_, type.getRawExtraData(), type.getRawBaseType());
    } else if (type.isBitField()) {
      list_.number(DW_AT_bit_size, type.getSizeInBits());
      list_.number(DW_AT_data_bit_offset, type.getOffsetInBits());
    } else if (type.getTag() == DW_TAG_inheritance && type.isVirtual()) {
      // Here the offset counts bytes back from where the vtable pointer points, to the base's own offset.
      list_.bytes(DW_AT_data_member_location, dwarf::kExpression,
                  expression({DW_OP_dup, DW_OP_deref, DW_OP_constu}, type.getOffsetInBits(),
                             {DW_OP_minus, DW_OP_deref, DW_OP_plus}));
      list_.number(DW_AT_virtuality, DW_VIRTUALITY_virtual);
    } else if (is_part(&type)) {
      list_.number(DW_AT_data_member_location, type.getOffsetInBits() / 8);
    } else {
      list_.nonzero(DW_AT_byte_size, type.getSizeInBits() / 8);
      if (type.getTag() == DW_TAG_ptr_to_member_type)
        list_.reference(DW_AT_containing_type, type_of(type.getRawExtraData()));
      // llc 22 writes the first, and AMDGPUUsage asks for the second.
      for (const Attribute name : {DW_AT_address_class, DW_AT_LLVM_address_space})
        list_.nonzero(name, type.getDWARFAddressSpace().value_or(0));
      return;
    }
    add_flags(list_, type.getFlags());
  }

  /// A bound that is not constant is left out, as is the count of -1 that stands for none.
  void describe_range(const llvm::DISubrange& range) {
    for (const auto& [name, node] : {std::pair{DW_AT_count, range.getRawCountNode()},
                                     {DW_AT_lower_bound, range.getRawLowerBound()},
                                     {DW_AT_upper_bound, range.getRawUpperBound()}}) {
      const auto* bound = dyn_cast_or_null<llvm::ConstantInt>(constant_of(node));
      if (bound != nullptr && (name != DW_AT_count || !bound->isNegative()))
        add_integer(list_, name, bound->getValue(), bound->isNegative());
    }
  }

  void add_template_parameters(const Metadata* parameters, bool in_pack = false) {
    for (const Metadata* node : elements_of(parameters)) {
      const auto* parameter = dyn_cast_or_null<llvm::DITemplateParameter>(node);
      if (parameter != nullptr && parameter->getTag() != DW_TAG_null &&
          !(in_pack && parameter->getTag() == DW_TAG_GNU_template_parameter_pack))
        add(*parameter, entry_);
    }
  }

  void describe_template_parameter(const llvm::DITemplateParameter& parameter) {
    list_.text(DW_AT_name, text_of(parameter.getRawName()));
    list_.reference(DW_AT_type, type_of(parameter.getRawType()));
    const auto* valued = dyn_cast<llvm::DITemplateValueParameter>(&parameter);
    if (valued == nullptr) return;
    add_constant(list_, valued->getValue(), parameter.getRawType());
    list_.text(DW_AT_GNU_template_name, text_of(valued->getValue()));
    if (parameter.getTag() == DW_TAG_GNU_template_parameter_pack)
      add_template_parameters(valued->getValue(), true);
  }

  /// The first type is the result's. A missing one after it stands for variadic arguments.
  void describe_signature(const Metadata* node, bool with_parameters) {
    const auto* signature = dyn_cast_or_null<llvm::DISubroutineType>(node);
    const auto types = elements_of(signature ? signature->getRawTypeArray() : nullptr);
    if (types.empty()) return;
    list_.reference(DW_AT_type, type_of(types.front()));
    if (!with_parameters) return;
    for (const Metadata* each : types.drop_front()) {
      const auto* type = dyn_cast_or_null<llvm::DIType>(each);
      DebugEntry parameter{type ? DW_TAG_formal_parameter : DW_TAG_unspecified_parameters, entry_};
      AttributeList list(parameter.attributes);
      list.reference(DW_AT_type, type_of(type));
      list.flag(DW_AT_artificial, type != nullptr && type->isArtificial());
      map_.entries.add(std::move(parameter));
    }
  }

  void describe_function(const llvm::DISubprogram& function) {
    const auto* declared = dyn_cast_or_null<llvm::DISubprogram>(function.getRawDeclaration());
    if (declared != nullptr && (declared->isDefinition() || !function.isDefinition())) declared = nullptr;
    list_.reference(DW_AT_specification, id_of(declared));
    name_and_place(declared ? nullptr : function.getRawName(), function.getRawFile(), function.getLine());
    if (declared == nullptr || declared->getRawLinkageName() != function.getRawLinkageName())
      list_.text(DW_AT_linkage_name, text_of(function.getRawLinkageName()));
    list_.flag(DW_AT_declaration, !function.isDefinition());
    add_template_parameters(function.getRawTemplateParams());
    describe_signature(function.getRawType(), !function.isDefinition());
    for (const Metadata* node : elements_of(function.getRawRetainedNodes())) {
      if (function.isDefinition()) id_of(node);
    }
    if (declared != nullptr) return;
    add_flags(list_, function.getFlags() & ~DINode::FlagFwdDecl);
    list_.flag(DW_AT_external, !function.isLocalToUnit());
    list_.nonzero(DW_AT_virtuality, function.getVirtuality());
    if (function.getVirtuality() == 0 || function.getVirtualIndex() == UINT32_MAX) return;
    list_.bytes(DW_AT_vtable_elem_location, dwarf::kExpression,
                expression({DW_OP_constu}, function.getVirtualIndex()));
    list_.reference(DW_AT_containing_type, type_of(function.getRawContainingType()));
  }

  void describe_variable(const llvm::DIVariable& variable) {
    const auto* global = dyn_cast<llvm::DIGlobalVariable>(&variable);
    const DebugEntryId member = type_of(global ? global->getRawStaticDataMemberDeclaration() : nullptr);
    list_.reference(DW_AT_specification, member);
    name_and_place(member ? nullptr : variable.getRawName(), variable.getRawFile(), variable.getLine());
    list_.reference(DW_AT_type, type_of(variable.getRawType()));
    list_.nonzero(DW_AT_alignment, variable.getAlignInBytes());
    if (global == nullptr)
      return list_.flag(DW_AT_artificial, llvm::cast<llvm::DILocalVariable>(variable).isArtificial());
    list_.text(DW_AT_linkage_name, text_of(global->getRawLinkageName()));
    list_.flag(DW_AT_external, !member && !global->isLocalToUnit());
    list_.flag(DW_AT_declaration, !global->isDefinition());
    add_template_parameters(global->getRawTemplateParams());
  }

  Locations& locations_;
  SourceMap& map_;
  std::vector<std::pair<const DINode*, DebugEntryId>> work_;
  DebugEntryId entry_;  // The one at hand.
  std::vector<DebugAttribute> attributes_;
  AttributeList list_{attributes_};
};

DebugEntryId Locations::entry_of(const Metadata* node) {
  const auto known = entries_.find(node);
  return known != entries_.end() ? known->second : EntryBuilder(*this).run(node);
}

}  // namespace lanewise::frontend
