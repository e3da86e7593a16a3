#include "frontend/llvm/refusals.h"

#include <llvm/IR/DebugInfoMetadata.h>

#include "frontend/llvm/check_settings.h"
#include "support/format.h"

namespace lanewise::frontend {
namespace {

/// Debug information need not have passed the verifier, so each step is checked.
template <typename Node>
std::string position_of(const llvm::Metadata* node) {
  const auto* entity = llvm::dyn_cast_or_null<Node>(node);
  const auto* file = entity ? llvm::dyn_cast_or_null<llvm::DIFile>(entity->getRawFile()) : nullptr;
  const auto* name = file ? llvm::dyn_cast_or_null<llvm::MDString>(file->getOperand(0)) : nullptr;
  if (name == nullptr || entity->getLine() == 0) return {};
  return format_text("{}:{}", std::string_view(name->getString()), entity->getLine());
}

}  // namespace

Site site_of(const llvm::GlobalObject& symbol) {
  const llvm::MDNode* node = symbol.getMetadata(llvm::LLVMContext::MD_dbg);
  const auto* variable = llvm::dyn_cast_or_null<llvm::DIGlobalVariableExpression>(node);
  return {llvm::GlobalValue::dropLLVMManglingEscape(symbol.getName()).str(),
          variable ? position_of<llvm::DIGlobalVariable>(variable->getRawVariable())
                   : position_of<llvm::DISubprogram>(node)};
}

void Translator::translate_or_refuse(const llvm::Instruction& source) {
  const auto has_no_value = [&](const llvm::Value* value) { return without_value_.contains(value); };
  const auto site = [&] { return Site{.position = source_position(symbols_.locations.map, fn_.location)}; };
  if ((without_value_.empty() || llvm::none_of(source.operand_values(), has_no_value)) &&
      causes.collect([&] { translate_instruction(source); }, site))
    return;
  // Its users may have causes of their own. If its very type is refused, they have nothing to add.
  constant_depth_ = 0;
  if (!source.getType()->isVoidTy() &&
      !Causes().collect([&] { define_stored(source, undefined(source.getType())); }))
    without_value_.insert(&source);
}

Summary translate_function(Reader& reader, llvm::Function& source, ir::Function& fn, Symbols& symbols,
                           Target target, const LlvmOptions& options, Causes& causes) {
  size_t size = 0;
  // A fault in the input ends the reader, so it is not collected.
  naming_errors(fn.name, [&] { size = reader.load(source); });
  Translator translator(source, fn, symbols, target, options);
  Causes& own = translator.causes;
  const auto site = [&] { return Site{fn.name, site_of(source).position}; };
  Summary summary;
  own.collect([&] { check_function_settings(source, options.relocatable); });
  try {
    own.collect([&] { summary = translator.run(size); }, site);
  } catch (const InternalError&) {
    // An instruction that was refused halfway may leave the function in any state.
    if (own.empty()) throw;
  }
  if (own.empty()) return summary;
  causes.add(own, site());
  discard(fn);
  return {.needs = Need::refused};
}

void discard(ir::Function& fn) {
  std::string name = std::move(fn.name);
  fn = {};
  fn.name = std::move(name);
}

}  // namespace lanewise::frontend
