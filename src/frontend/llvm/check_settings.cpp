#include "frontend/llvm/check_settings.h"

#include "support/error.h"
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

void check_setting(SettingKind kind, std::string_view name, bool relocatable) {
  const SettingRow* row = find_setting(kind, name);
  LW_ASSERT(row != nullptr);
  if (row->treatment == Treatment::refused && (row->when == When::always || relocatable))
    fail("{}", refusal(*row, name));
}

void check_convention(convention::ID id, bool relocatable) {
  const auto* known = std::ranges::find(kConventions, id, [](const auto& row) { return row.first; });
  if (known != std::end(kConventions))
    check_setting(SettingKind::calling_convention, known->second, relocatable);
}

void check_attributes(llvm::AttributeSet attributes, bool relocatable) {
  for (const llvm::Attribute attribute : attributes) {
    if (!attribute.isStringAttribute()) {
      check_setting(SettingKind::attribute, llvm::Attribute::getNameFromAttrKind(attribute.getKindAsEnum()),
                    relocatable);
    } else if (const llvm::StringRef value = attribute.getValueAsString(); value != "0" && value != "false") {
      check_setting(SettingKind::attribute, attribute.getKindAsString(), relocatable);
    }
  }
}

void check_metadata(const llvm::GlobalObject& symbol, bool relocatable) {
  if (!symbol.hasMetadata()) return;
  llvm::SmallVector<std::pair<unsigned, llvm::MDNode*>, 8> attachments;
  llvm::SmallVector<llvm::StringRef, 64> names;
  symbol.getAllMetadata(attachments);
  symbol.getContext().getMDKindNames(names);
  for (const auto& [kind, node] : attachments) check_setting(SettingKind::metadata, names[kind], relocatable);
}

}  // namespace

void check_module_settings(const llvm::Module& source, bool relocatable) {
  llvm::SmallVector<llvm::Module::ModuleFlagEntry, 8> flags;
  source.getModuleFlagsMetadata(flags);
  for (const llvm::Module::ModuleFlagEntry& flag : flags)
    check_setting(SettingKind::module_flag, flag.Key->getString(), relocatable);
  for (const llvm::NamedMDNode& list : source.named_metadata())
    check_setting(SettingKind::named_metadata, list.getName(), relocatable);
  for (const llvm::GlobalObject& symbol : source.global_objects()) {
    if (symbol.isDeclaration()) continue;
    naming_errors(std::string_view(symbol.getName()), [&] {
      if (llvm::isa<llvm::GlobalIFunc>(symbol))
        check_setting(SettingKind::symbol_property, "ifunc", relocatable);
      if (const auto* function = llvm::dyn_cast<llvm::Function>(&symbol)) {
        check_convention(function->getCallingConv(), relocatable);
      } else if (symbol.hasSection()) {
        check_setting(SettingKind::symbol_property, "section " + symbol.getSection().str(), relocatable);
      }
    });
  }
}

void check_function_settings(const llvm::Function& function, bool relocatable) {
  for (const llvm::AttributeSet attributes : function.getAttributes())
    check_attributes(attributes, relocatable);
  if (function.hasPrefixData()) check_setting(SettingKind::symbol_property, "prefix", relocatable);
  if (function.hasPrologueData()) check_setting(SettingKind::symbol_property, "prologue", relocatable);
  check_metadata(function, relocatable);
}

void check_variable_settings(const llvm::GlobalVariable& variable, bool relocatable) {
  if (variable.isThreadLocal()) check_setting(SettingKind::symbol_property, "thread_local", relocatable);
  check_attributes(variable.getAttributes(), relocatable);
  check_metadata(variable, relocatable);
}

void check_call_settings(const llvm::CallInst& call, bool relocatable) {
  const llvm::Intrinsic::ID intrinsic = call.getIntrinsicID();
  // The bundles of an assumption are its promises.
  for (unsigned i = 0; i < call.getNumOperandBundles() && intrinsic != llvm::Intrinsic::assume; ++i)
    check_setting(SettingKind::operand_bundle, call.getOperandBundleAt(i).getTagName(), relocatable);
  if (intrinsic != llvm::Intrinsic::not_intrinsic || call.isInlineAsm()) return;
  check_convention(call.getCallingConv(), relocatable);
  for (const llvm::AttributeSet attributes : call.getAttributes()) check_attributes(attributes, relocatable);
}

}  // namespace lanewise::frontend
