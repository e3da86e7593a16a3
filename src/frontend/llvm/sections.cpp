// Constructors and destructors, and the sections that a linker would gather between two symbols.

#include <llvm/IR/Constants.h>

#include <map>

#include "frontend/llvm/kernel.h"
#include "frontend/llvm/lower_module.h"
#include "frontend/llvm/symbols.h"
#include "frontend/llvm/types.h"
#include "support/bits.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::frontend {
namespace {

/// Of a constructor that names none. Its section has no number.
constexpr uint64_t kDefaultPriority = 65535;

struct Phase {
  const char* list;
  const char* name;
  bool runs_backwards;
};
constexpr std::array kPhases{Phase{"llvm.global_ctors", "init", false},
                             Phase{"llvm.global_dtors", "fini", true}};

/// The runtime launches a kernel of this kind, with one work-item, as it loads or unloads the code object.
/// Every object that has constructors defines it, and the linker keeps one.
constexpr const char* kPhaseKernel = R"(
define weak_odr protected amdgpu_kernel void @amdgcn.device.{0}() "device-{0}"
    "amdgpu-flat-work-group-size"="1,1" {{
entry:
  br label %test
test:
  %at = phi ptr addrspace({1}) [@__{0}_array_{2}, %entry], [%next, %call]
  %is_done = icmp eq ptr addrspace({1}) %at, @__{0}_array_{3}
  br i1 %is_done, label %done, label %call
call:
  %next = getelementptr ptr, ptr addrspace({1}) %at, i64 {4}
  %function = load ptr, ptr addrspace({1}) {5}
  call void %function()
  br label %test
done:
  ret void
}}
)";

llvm::GlobalVariable* add_variable(llvm::Module& module, llvm::Constant* value, const std::string& name) {
  return new llvm::GlobalVariable(module, value->getType(), true, llvm::GlobalValue::InternalLinkage, value,
                                  name, nullptr, llvm::GlobalValue::NotThreadLocal, kGlobalSpace);
}

const llvm::ConstantArray* entries_of(const llvm::Module& module, const Phase& phase) {
  const llvm::GlobalVariable* list = module.getNamedGlobal(phase.list);
  return list && list->hasInitializer() ? llvm::dyn_cast<llvm::ConstantArray>(list->getInitializer())
                                        : nullptr;
}

void add_phase_kernel(llvm::Module& module, const Phase& phase) {
  if (module.getNamedValue(format_text("amdgcn.device.{}", phase.name)) != nullptr) return;
  unsigned space = kGlobalSpace;
  for (const char* bound : {"start", "end"}) {
    const std::string name = format_text("__{}_array_{}", phase.name, bound);
    const llvm::GlobalValue* known = module.getNamedValue(name);
    if (known != nullptr) space = known->getAddressSpace();
    if (known != nullptr) continue;
    new llvm::GlobalVariable(module, llvm::ArrayType::get(llvm::PointerType::get(module.getContext(), 0), 0),
                             true, llvm::GlobalValue::ExternalLinkage, nullptr, name, nullptr,
                             llvm::GlobalValue::NotThreadLocal, space);
  }
  const bool back = phase.runs_backwards;
  add_definitions(module, format_text(fmt::runtime(kPhaseKernel), phase.name, space, back ? "end" : "start",
                                      back ? "start" : "end", back ? -1 : 1, back ? "%next" : "%at"));
}

struct Bound {
  std::string section;
  bool is_end;
};

/// What a declaration stands for, if it is one that the linker defines.
std::optional<Bound> bound_named_by(const llvm::GlobalVariable& variable) {
  llvm::StringRef name = variable.getName();
  if (!variable.isDeclaration() || !name.consume_front("__")) return std::nullopt;
  if (name.consume_front("start_")) return Bound{name.str(), false};
  if (name.consume_front("stop_")) return Bound{name.str(), true};
  const auto [array, end] = name.rsplit('_');
  if ((array != "init_array" && array != "fini_array" && array != "preinit_array") ||
      (end != "start" && end != "end"))
    return std::nullopt;
  return Bound{"." + array.str(), end == "end"};
}

struct Section {
  std::multimap<uint64_t, llvm::GlobalVariable*> members;  ///< By priority.
  std::vector<std::pair<llvm::GlobalVariable*, bool>> bounds;
};

void point_into(llvm::GlobalVariable& whole, uint64_t offset, llvm::GlobalVariable& part) {
  llvm::LLVMContext& context = whole.getContext();
  llvm::Constant* address = llvm::ConstantExpr::getPointerCast(
      llvm::ConstantExpr::getGetElementPtr(llvm::Type::getInt8Ty(context), &whole,
                                           llvm::ConstantInt::get(llvm::Type::getInt64Ty(context), offset)),
      part.getType());
  if (!part.isDeclaration() && !part.hasLocalLinkage()) {
    llvm::GlobalAlias* alias = llvm::GlobalAlias::create(part.getValueType(), part.getAddressSpace(),
                                                         part.getLinkage(), "", address, whole.getParent());
    alias->setVisibility(part.getVisibility());
    alias->takeName(&part);
  }
  part.replaceAllUsesWith(address);
  part.eraseFromParent();
}

/// The members become parts of one variable, so that no pass takes a pointer between the bounds for one that
/// cannot reach them.
void gather(llvm::Module& module, const std::string& name, const Section& section) {
  const llvm::DataLayout& layout = module.getDataLayout();
  std::vector<llvm::Constant*> contents;
  std::vector<uint64_t> offsets;
  uint64_t end = 0;
  llvm::Align most;
  bool is_constant = true;
  bool host_initialized = false;
  for (const auto& [priority, member] : section.members) {
    const llvm::Align align = member->getAlign().value_or(layout.getABITypeAlign(member->getValueType()));
    offsets.push_back(llvm::alignTo(end, align));
    llvm::Type* padding =
        llvm::ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), offsets.back() - end);
    contents.insert(contents.end(), {llvm::Constant::getNullValue(padding), member->getInitializer()});
    end = offsets.back() + allocated_bytes(layout, member->getValueType());
    most = std::max(most, align);
    is_constant &= member->isConstant();
    host_initialized |= member->isExternallyInitialized();
  }
  llvm::GlobalVariable& whole = *add_variable(
      module, llvm::ConstantStruct::getAnon(module.getContext(), contents, true), "section." + name);
  whole.setAlignment(most);
  whole.setConstant(is_constant);
  whole.setExternallyInitialized(host_initialized);
  for (size_t index = 0; const auto& [priority, member] : section.members)
    point_into(whole, offsets[index++], *member);
  for (const auto& [bound, is_end] : section.bounds) point_into(whole, is_end ? end : 0, *bound);
}

}  // namespace

bool has_constructors_or_bounds(const Lowering& lowering) {
  const auto has_entries = [&](const Phase& phase) { return entries_of(lowering.module, phase) != nullptr; };
  const auto is_bound = [](const llvm::GlobalVariable& variable) {
    return bound_named_by(variable).has_value();
  };
  return llvm::any_of(kPhases, has_entries) ||
         (!lowering.relocatable && llvm::any_of(lowering.module.globals(), is_bound));
}

void lower_constructors(llvm::Module& module) {
  for (const Phase& phase : kPhases) {
    const llvm::ConstantArray* entries = entries_of(module, phase);
    if (entries == nullptr) continue;
    bool has_functions = false;
    for (unsigned index = 0; index < entries->getNumOperands(); ++index) {
      const llvm::Constant* entry = entries->getOperand(index);
      const auto* number = llvm::dyn_cast_or_null<llvm::ConstantInt>(entry->getAggregateElement(0U));
      llvm::Constant* function = entry->getAggregateElement(1);
      if (function == nullptr || function->isNullValue()) break;
      if (number == nullptr) continue;
      // Under -fgpu-allow-device-init, HIP's constructor is a kernel, which the runtime launches itself.
      if (auto* kernel = llvm::dyn_cast<llvm::Function>(function->stripPointerCastsAndAliases());
          kernel != nullptr && is_kernel(*kernel)) {
        kernel->addFnAttr(format_text("device-{}", phase.name));
        continue;
      }
      has_functions = true;
      const uint64_t priority = number->getLimitedValue(kDefaultPriority);
      add_variable(module, function, format_text("{}.{}", phase.name, index))
          ->setSection(format_text(".{}_array{}", phase.name,
                                   priority == kDefaultPriority ? "" : format_text(".{}", priority)));
    }
    if (has_functions) add_phase_kernel(module, phase);
  }
}

void gather_sections(llvm::Module& module) {
  std::map<std::string, Section> sections;
  const auto is_plain = [](const llvm::GlobalVariable& variable) {
    return llvm::is_contained({kFlatSpace, kGlobalSpace, kConstantSpace}, variable.getAddressSpace());
  };
  for (llvm::GlobalVariable& variable : llvm::make_filter_range(module.globals(), is_plain)) {
    if (const std::optional<Bound> bound = bound_named_by(variable)) {
      sections[bound->section].bounds.emplace_back(&variable, bound->is_end);
    } else if (!variable.isDeclaration() && is_gathered(variable)) {
      const llvm::StringRef full = variable.getSection();
      const size_t suffix = full.find('.', 1);
      uint64_t priority = 0;
      if (full.substr(suffix).substr(1).getAsInteger(10, priority)) priority = kDefaultPriority + 1;
      sections[full.take_front(suffix).str()].members.emplace(priority, &variable);
    }
  }
  // A linker defines the bounds of the arrays of constructors even if those are empty.
  for (const auto& [name, section] : sections) {
    if (!section.bounds.empty() && (!section.members.empty() || name.starts_with('.')))
      gather(module, name, section);
  }
}

}  // namespace lanewise::frontend
