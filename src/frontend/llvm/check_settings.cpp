#include "frontend/llvm/check_settings.h"

#include "frontend/llvm/refusals.h"
#include "target/settings.h"

namespace lanewise::frontend {
namespace {

namespace convention = llvm::CallingConv;

/// Those that the table tells apart.
constexpr std::pair<convention::ID, std::string_view> kConventions[] = {
    {convention::AMDGPU_KERNEL, "amdgpu_kernel"},
    {convention::SPIR_KERNEL, "spir_kernel"},
    {convention::PTX_Kernel, "ptx_kernel"},
    {convention::AMDGPU_Gfx, "amdgpu_gfx"},
    {convention::AMDGPU_Gfx_WholeWave, "amdgpu_gfx_whole_wave"},
    {convention::AMDGPU_CS, "amdgpu_cs"},
    {convention::AMDGPU_CS_Chain, "amdgpu_cs_chain"},
    {convention::AMDGPU_CS_ChainPreserve, "amdgpu_cs_chain_preserve"},
    {convention::AMDGPU_ES, "amdgpu_es"},
    {convention::AMDGPU_GS, "amdgpu_gs"},
    {convention::AMDGPU_HS, "amdgpu_hs"},
    {convention::AMDGPU_LS, "amdgpu_ls"},
    {convention::AMDGPU_PS, "amdgpu_ps"},
    {convention::AMDGPU_VS, "amdgpu_vs"},
};

struct Check {
  bool relocatable;
  Causes causes;
};

void check_setting(SettingKind kind, std::string_view name, Check& check) {
  const SettingRow* row = find_setting(kind, name);
  LW_ASSERT(row != nullptr);
  if (row->treatment == Treatment::refused && (row->when == When::always || check.relocatable))
    check.causes.add({.message = refusal(*row, name)});
}

void check_convention(convention::ID id, Check& check) {
  const auto* known = std::ranges::find(kConventions, id, [](const auto& row) { return row.first; });
  if (known != std::end(kConventions)) check_setting(SettingKind::calling_convention, known->second, check);
}

void check_attributes(llvm::AttributeSet attributes, Check& check) {
  for (const llvm::Attribute attribute : attributes) {
    if (!attribute.isStringAttribute()) {
      check_setting(SettingKind::attribute, llvm::Attribute::getNameFromAttrKind(attribute.getKindAsEnum()),
                    check);
    } else if (const llvm::StringRef value = attribute.getValueAsString(); value != "0" && value != "false") {
      check_setting(SettingKind::attribute, attribute.getKindAsString(), check);
    }
  }
}

void check_metadata(const llvm::GlobalObject& symbol, Check& check) {
  if (!symbol.hasMetadata()) return;
  llvm::SmallVector<std::pair<unsigned, llvm::MDNode*>, 8> attachments;
  llvm::SmallVector<llvm::StringRef, 64> names;
  symbol.getAllMetadata(attachments);
  symbol.getContext().getMDKindNames(names);
  for (const auto& [kind, node] : attachments) check_setting(SettingKind::metadata, names[kind], check);
}

}  // namespace

void check_module_settings(const llvm::Module& source, bool relocatable) {
  Check check{relocatable};
  llvm::SmallVector<llvm::Module::ModuleFlagEntry, 8> flags;
  source.getModuleFlagsMetadata(flags);
  for (const llvm::Module::ModuleFlagEntry& flag : flags)
    check_setting(SettingKind::module_flag, flag.Key->getString(), check);
  for (const llvm::NamedMDNode& list : source.named_metadata())
    check_setting(SettingKind::named_metadata, list.getName(), check);
  for (const llvm::GlobalObject& symbol : source.global_objects()) {
    if (symbol.isDeclaration()) continue;
    Check own{relocatable};
    if (llvm::isa<llvm::GlobalIFunc>(symbol)) check_setting(SettingKind::symbol_property, "ifunc", own);
    if (const auto* function = llvm::dyn_cast<llvm::Function>(&symbol)) {
      check_convention(function->getCallingConv(), own);
    } else if (symbol.hasSection()) {
      check_setting(SettingKind::symbol_property, "section " + symbol.getSection().str(), own);
    }
    if (!own.causes.empty()) check.causes.add(own.causes, site_of(symbol));
  }
  check.causes.throw_if_any();
}

void check_function_settings(const llvm::Function& function, bool relocatable) {
  Check check{relocatable};
  for (const llvm::AttributeSet attributes : function.getAttributes()) check_attributes(attributes, check);
  if (function.hasPrefixData()) check_setting(SettingKind::symbol_property, "prefix", check);
  if (function.hasPrologueData()) check_setting(SettingKind::symbol_property, "prologue", check);
  check_metadata(function, check);
  check.causes.throw_if_any();
}

void check_variable_settings(const llvm::GlobalVariable& variable, bool relocatable) {
  Check check{relocatable};
  if (variable.isThreadLocal()) check_setting(SettingKind::symbol_property, "thread_local", check);
  check_attributes(variable.getAttributes(), check);
  check_metadata(variable, check);
  check.causes.throw_if_any();
}

void check_call_settings(const llvm::CallInst& call, bool relocatable) {
  Check check{relocatable};
  const llvm::Intrinsic::ID intrinsic = call.getIntrinsicID();
  // The bundles of an assumption are its promises.
  for (unsigned i = 0; i < call.getNumOperandBundles() && intrinsic != llvm::Intrinsic::assume; ++i)
    check_setting(SettingKind::operand_bundle, call.getOperandBundleAt(i).getTagName(), check);
  if (intrinsic == llvm::Intrinsic::not_intrinsic && !call.isInlineAsm()) {
    check_convention(call.getCallingConv(), check);
    for (const llvm::AttributeSet attributes : call.getAttributes()) check_attributes(attributes, check);
  }
  check.causes.throw_if_any();
}

}  // namespace lanewise::frontend
