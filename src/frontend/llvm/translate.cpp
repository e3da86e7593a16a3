#include "frontend/llvm/translate.h"

#include "frontend/llvm/assembly_directives.h"
#include "frontend/llvm/async_marks.h"
#include "frontend/llvm/attributes.h"
#include "frontend/llvm/check_settings.h"
#include "frontend/llvm/kernel.h"
#include "frontend/llvm/lower_module.h"
#include "frontend/llvm/reader.h"
#include "frontend/llvm/refusals.h"
#include "frontend/llvm/translate_kernels.h"
#include "frontend/llvm/translator.h"
#include "frontend/llvm/variables.h"
#include "support/error.h"

namespace lanewise::frontend {
namespace {

unsigned code_object_version(const llvm::Module& source, unsigned by_default) {
  std::optional<uint64_t> flag = module_flag(source, "amdhsa_code_object_version");
  // LLVM renames this one only when it reads every function.
  if (!flag) flag = module_flag(source, "amdgpu_code_object_version");
  const uint64_t version = flag ? *flag / 100 : by_default;
  if (version < 4 || version > 6) fail("code object version {} is not supported: only 4 to 6 are", version);
  return version;
}

std::vector<std::string> printf_formats(const llvm::Module& source) {
  std::vector<std::string> formats;
  if (const llvm::NamedMDNode* list = source.getNamedMetadata("llvm.printf.fmts")) {
    for (const llvm::MDNode* entry : list->operands()) {
      if (entry->getNumOperands() == 0) continue;
      if (const auto* format = llvm::dyn_cast_or_null<llvm::MDString>(entry->getOperand(0)))
        formats.push_back(format->getString().str());
    }
  }
  return formats;
}

/// The host may look these up by name, and other objects may walk their sections, so they stay even if no
/// kernel reaches them.
void add_exported_variables(const llvm::Module& source, Symbols& symbols) {
  for (const llvm::GlobalVariable& variable : source.globals()) {
    if (variable.isDeclaration() || variable.getName().starts_with("llvm.") ||
        variable.getAddressSpace() == kLocalSpace || symbols.is_external(variable))
      continue;
    if (symbols.linkage_of(variable) != Linkage::internal ||
        (symbols.is_relocatable() && is_gathered(variable)))
      symbols.id(variable);
  }
}

struct ExportedAlias {
  const llvm::GlobalObject* target;
  Alias alias;
};

/// The aliases that reach the symbol table. A kernel's always do, and another function's only in a
/// relocatable module.
std::vector<ExportedAlias> exported_aliases(const llvm::Module& source, const Symbols& symbols) {
  std::vector<ExportedAlias> found;
  for (const llvm::GlobalAlias& alias : source.aliases()) {
    if (alias.hasLocalLinkage() || alias.getAddressSpace() == kLocalSpace || !alias.hasName()) continue;
    const auto* function = llvm::dyn_cast_or_null<llvm::Function>(alias.getAliaseeObject());
    const bool of_kernel = function != nullptr && is_kernel(*function);
    const Linkage linkage = symbols.linkage_of(alias);
    if (!of_kernel && (linkage == Linkage::internal || (function && !symbols.is_relocatable()))) continue;
    const auto [target, offset] = alias_target(alias);
    if (target->getAddressSpace() == kLocalSpace) continue;
    llvm::Type* type = alias.getValueType();
    found.push_back({target,
                     {.name = symbol_name(alias, 0),
                      .linkage = linkage == Linkage::weak ? linkage : Linkage::exported,
                      .is_hidden = !of_kernel && alias.hasHiddenVisibility(),
                      .offset = offset,
                      .size = type->isSized() ? allocated_bytes(source.getDataLayout(), type) : 0}});
  }
  return found;
}

/// Whether a function is translated even if nothing calls it. One that may be discarded is not, as any other
/// object that uses it has its own copy.
bool is_root(const llvm::Function& function, const LlvmOptions& options) {
  if (is_kernel(function)) return !function.isDeclaration();
  return options.relocatable && !function.isDeclarationForLinker() && !function.isDiscardableIfUnused();
}

/// For a function that is no kernel, in a relocatable module. What the linker may replace is never inlined.
void share_function(const llvm::Function& source, ir::FunctionId id, Symbols& symbols, ir::Function& fn,
                    Summary& summary) {
  symbols.set_linkage(source, fn);
  if (fn.linkage != Linkage::internal) symbols.escaping.push_back(id);
  fn.never_inline |= source.isInterposable();
  if (fn.is_external || fn.linkage == Linkage::weak) summary.callees.emplace_back();
}

/// Gives each function the needs of all that it may call. An indirect call may reach any function that
/// escapes, and in a relocatable module one that needs every hidden argument.
void propagate_needs(IdVector<ir::FunctionId, Summary>& summaries, std::span<const ir::FunctionId> escaping,
                     bool relocatable) {
  const ir::FunctionId any_escaping = summaries.add({.callees = {escaping.begin(), escaping.end()}});
  if (relocatable) {
    summaries[any_escaping].needs.set(Need::hidden_arguments);
    summaries[any_escaping].hidden_words = kAllHiddenWords;
  }
  IdVector<ir::FunctionId, std::vector<ir::FunctionId>> callers(summaries.size());
  std::vector<ir::FunctionId> changed;
  for (const ir::FunctionId caller : summaries.ids()) {
    for (const ir::FunctionId callee : summaries[caller].callees)
      callers[callee ? callee : any_escaping].push_back(caller);
    changed.push_back(caller);
  }
  while (!changed.empty()) {
    const ir::FunctionId callee = changed.back();
    changed.pop_back();
    for (const ir::FunctionId caller : callers[callee]) {
      Summary& outer = summaries[caller];
      const Summary& inner = summaries[callee];
      if (outer.needs.has_all(inner.needs) && (inner.hidden_words & ~outer.hidden_words) == 0) continue;
      outer.needs |= inner.needs;
      outer.hidden_words |= inner.hidden_words;
      changed.push_back(caller);
    }
  }
}

/// Beside assembly that keeps values in registers of its choice, a cap is there to keep the compiler out of
/// those. Here such values are allocated like any others, so the cap would only spill them.
void lift_caps(const Summary& summary, ir::RegisterCaps& caps) {
  if (summary.needs.has(Need::named_sgprs)) caps.sgprs = UINT32_MAX;
  if (summary.needs.has(Need::named_vgprs)) caps.vgprs = caps.agprs = UINT32_MAX;
}

}  // namespace

ir::Module translate_llvm(const std::string& input, const LlvmOptions& given, Causes& causes) {
  LlvmOptions options = given;
  Reader reader(input, options.free_memory);
  llvm::Module& source = reader.module();
  causes.collect([&] { check_module_settings(source, options.relocatable); });
  options.code_object_version = code_object_version(source, given.code_object_version);
  std::vector<std::string> warnings;
  if (lower_module(reader, {source, options.relocatable, options.code_object_version, warnings}))
    options.threads = 1;
  Symbols symbols(options.relocatable);
  symbols.locations.is_full = has_full_debug_information(source);
  std::vector<llvm::Function*> roots;
  for (llvm::Function& function : source) {
    if (!is_root(function, options)) continue;
    roots.push_back(&function);
    if (is_kernel(function)) symbols.id(function);
  }
  const IdRange<ir::FunctionId> kernels = symbols.functions.ids();
  ir::Module module{.target = choose_target(source, reader.subarchitecture(), roots, options),
                    .code_object_version = options.code_object_version,
                    .is_relocatable = options.relocatable,
                    .printf_formats = printf_formats(source),
                    .warnings = std::move(warnings)};
  causes.collect([&] {
    naming_errors("module-level inline assembly",
                  [&] { read_module_assembly(source.getModuleInlineAsm(), module.target); });
  });
  add_exported_variables(source, symbols);
  if (source.getMaterializer() == nullptr) resolve_async_marks(source, module.target);

  IdVector<ir::FunctionId, Summary> summaries =
      translate_kernels(input, reader, symbols, module, options, causes);
  for (const llvm::Function* function : roots) symbols.id(*function);
  const std::vector<ExportedAlias> aliases = exported_aliases(source, symbols);
  for (const ExportedAlias& exported : aliases) {
    if (const auto* function = llvm::dyn_cast<llvm::Function>(exported.target)) {
      if (!is_kernel(*function)) symbols.escaping_id(*function);
    } else {
      symbols.id(*llvm::cast<llvm::GlobalVariable>(exported.target));
    }
  }
  bool has_all_variables = true;
  while (module.functions.size() < symbols.functions.size() ||
         module.globals.size() < symbols.variables.size()) {
    if (module.globals.size() < symbols.variables.size()) {
      const llvm::GlobalVariable& variable = *symbols.variables[ir::GlobalId(module.globals.size())];
      ir::Global global;
      has_all_variables &= causes.collect([&] { global = translate_variable(variable, symbols); },
                                          [&] { return site_of(variable); });
      module.globals.add(std::move(global));
      continue;
    }
    const ir::FunctionId id = module.functions.add({});
    llvm::Function& function = *symbols.functions[id];
    ir::Function& fn = module.functions[id];
    fn.name = symbol_name(function, id.index);
    Summary& summary = summaries.emplace_back();
    if (symbols.is_external(function)) {
      fn.ban = call_ban(function);
    } else {
      summary = translate_function(reader, function, fn, symbols, module.target, options, causes);
    }
    if (options.relocatable && !fn.kernel) share_function(function, id, symbols, fn, summary);
  }
  if (!has_all_variables) causes.throw_if_any();

  for (const auto& [target, alias] : aliases) {
    const auto* function = llvm::dyn_cast<llvm::Function>(target);
    (function ? module.functions[symbols.id(*function)].aliases
              : module.globals[symbols.id(*llvm::cast<llvm::GlobalVariable>(target))].aliases)
        .push_back(alias);
  }
  module.assemblies = std::move(symbols.assemblies);
  describe_units(source, symbols);
  module.sources = std::move(symbols.locations.map);
  propagate_needs(summaries, symbols.escaping, options.relocatable);
  for (const ir::FunctionId id : module.functions.ids()) {
    lift_caps(summaries[id], module.functions[id].caps);
    if (summaries[id].needs.has(Need::refused)) discard(module.functions[id]);
  }
  for (const ir::FunctionId id : kernels) {
    std::optional<ir::Kernel>& kernel = module.functions[id].kernel;
    if (kernel && module.code_object_version == 4) kernel->signature.uniform_group_size = false;
    if (kernel && summaries[id].needs.has(Need::hidden_arguments))
      add_hidden_arguments(*symbols.functions[id], module, summaries[id].needs.has(Need::dynamic_lds),
                           summaries[id].hidden_words, kernel->signature);
  }
  return module;
}

}  // namespace lanewise::frontend
