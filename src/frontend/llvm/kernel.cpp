#include "frontend/llvm/kernel.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "frontend/llvm/attributes.h"
#include "frontend/llvm/symbols.h"
#include "frontend/llvm/types.h"
#include "support/bits.h"
#include "support/error.h"
#include "support/format.h"
#include "target/model/hidden_arguments.h"
#include "target/model/launch.h"
#include "target/model/registers.h"

namespace lanewise::frontend {
namespace {

/// An arbitrary bound, far above what runtimes pass, that keeps offsets within 32 bits.
constexpr uint64_t kMaxKernargBytes = 1 << 20;
constexpr std::string_view kLdsPointer = "dynamic_shared_pointer";

using model::Hidden;

/// The attribute by which a kernel says that it does not need a hidden argument. Empty if there is none.
std::string_view attribute_against(Hidden hidden) {
  switch (hidden) {
    case Hidden::hostcall_buffer: return "amdgpu-no-hostcall-ptr";
    case Hidden::multigrid_sync_arg: return "amdgpu-no-multigrid-sync-arg";
    case Hidden::heap_v1: return "amdgpu-no-heap-ptr";
    case Hidden::default_queue: return "amdgpu-no-default-queue";
    case Hidden::completion_action: return "amdgpu-no-completion-action";
    case Hidden::queue_ptr: return "amdgpu-no-queue-ptr";
    default: return {};
  }
}

/// Version 4 has one word for each of these, in this order. The first that a kernel needs takes the word.
constexpr std::pair<Hidden, uint32_t> kVersion4Words[] = {
    {Hidden::global_offset_x, 0},   {Hidden::global_offset_y, 1},    {Hidden::global_offset_z, 2},
    {Hidden::printf_buffer, 3},     {Hidden::hostcall_buffer, 3},    {Hidden::default_queue, 4},
    {Hidden::completion_action, 5}, {Hidden::multigrid_sync_arg, 6},
};
constexpr uint32_t kVersion4Bytes = 56;

/// By LLVM's number.
constexpr std::string_view kSpaceNames[] = {"generic", "global", "region", "local", "constant", "private"};

llvm::StringRef string_at(const llvm::MDNode* node, unsigned index) {
  if (node == nullptr || index >= node->getNumOperands()) return {};
  const auto* string = llvm::dyn_cast_or_null<llvm::MDString>(node->getOperand(index));
  return string ? string->getString() : "";
}

uint32_t number_at(const llvm::MDNode* node, unsigned index) {
  if (node == nullptr || index >= node->getNumOperands()) return 0;
  const auto* number = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(node->getOperand(index));
  return number ? number->getLimitedValue(UINT32_MAX) : 0;
}

std::array<uint32_t, 3> three_numbers(const llvm::MDNode* node) {
  return {number_at(node, 0), number_at(node, 1), number_at(node, 2)};
}

std::string opencl_type_name(const llvm::Type* type, bool is_signed) {
  const llvm::Type* element = type->getScalarType();
  std::string name = element->isHalfTy()     ? "half"
                     : element->isFloatTy()  ? "float"
                     : element->isDoubleTy() ? "double"
                                             : "unknown";
  if (element->isIntegerTy()) {
    const unsigned bits = element->getIntegerBitWidth();
    name = bits == 8    ? "char"
           : bits == 16 ? "short"
           : bits == 32 ? "int"
           : bits == 64 ? "long"
                        : format_text("i{}", bits);
    if (!is_signed) name.insert(0, "u");
  }
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector ? name + std::to_string(vector->getNumElements()) : name;
}

std::string vec_type_hint(const llvm::MDNode* hint) {
  if (hint == nullptr || hint->getNumOperands() == 0) return {};
  const auto* example = llvm::dyn_cast_or_null<llvm::ValueAsMetadata>(hint->getOperand(0));
  return example ? opencl_type_name(example->getType(), number_at(hint, 1) != 0) : "";
}

/// OpenCL's descriptions of the arguments, each a list with one string for each.
struct ArgumentNotes {
  const llvm::MDNode* names;
  const llvm::MDNode* types;
  const llvm::MDNode* base_types;
  const llvm::MDNode* accesses;
  const llvm::MDNode* qualifiers;
};

std::string_view value_kind(const llvm::Type* type, llvm::StringRef base_type, bool is_pipe) {
  if (is_pipe) return "pipe";
  const bool has_dimensions =
      base_type.starts_with("image1d_") || base_type.starts_with("image2d_") || base_type == "image3d_t";
  if (has_dimensions && base_type.ends_with("_t") && type->isPointerTy()) return "image";
  if (base_type == "sampler_t") return "sampler";
  if (base_type == "queue_t") return "queue";
  if (!type->isPointerTy()) return "by_value";
  return type->getPointerAddressSpace() == kLocalSpace ? kLdsPointer : "global_buffer";
}

KernelArgument describe_argument(const llvm::Argument& source, const llvm::Type* type,
                                 const ArgumentNotes& notes) {
  const unsigned index = source.getArgNo();
  const llvm::StringRef qualifiers = string_at(notes.qualifiers, index);
  KernelArgument argument{.name = string_at(notes.names, index).str(),
                          .type_name = string_at(notes.types, index).str(),
                          .is_const = qualifiers.contains("const"),
                          .is_restrict = qualifiers.contains("restrict"),
                          .is_volatile = qualifiers.contains("volatile"),
                          .is_pipe = qualifiers.contains("pipe")};
  if (argument.name.empty()) argument.name = source.getName();
  argument.value_kind = value_kind(type, string_at(notes.base_types, index), argument.is_pipe);
  if (type->isPointerTy() && type->getPointerAddressSpace() < std::size(kSpaceNames) &&
      (argument.value_kind == kLdsPointer || argument.value_kind == "global_buffer"))
    argument.address_space = kSpaceNames[type->getPointerAddressSpace()];
  if (argument.value_kind == kLdsPointer)
    argument.pointee_align = source.getParamAlign().valueOrOne().value();
  const llvm::StringRef access = string_at(notes.accesses, index);
  if (access == "read_only" || access == "write_only" || access == "read_write") argument.access = access;
  if (source.hasNoAliasAttr()) {
    if (source.hasAttribute(llvm::Attribute::WriteOnly)) argument.actual_access = "write_only";
    if (source.onlyReadsMemory()) argument.actual_access = "read_only";
  }
  return argument;
}

void lay_out_arguments(const llvm::Function& kernel, KernelSignature& signature) {
  const ArgumentNotes notes{kernel.getMetadata("kernel_arg_name"), kernel.getMetadata("kernel_arg_type"),
                            kernel.getMetadata("kernel_arg_base_type"),
                            kernel.getMetadata("kernel_arg_access_qual"),
                            kernel.getMetadata("kernel_arg_type_qual")};
  const llvm::DataLayout& layout = kernel.getDataLayout();
  uint64_t end = 0;
  for (const llvm::Argument& source : kernel.args()) {
    if (is_hidden_argument(source)) continue;
    if (source.getArgNo() != signature.arguments.size())
      fail("an amdgpu-hidden-argument comes before an explicit one");
    llvm::Type* type = source.hasByRefAttr() ? source.getParamByRefType() : source.getType();
    const uint64_t size = allocated_bytes(layout, type);
    const llvm::MaybeAlign asked = source.hasByRefAttr() ? source.getParamAlign() : std::nullopt;
    const uint64_t align = asked.value_or(layout.getABITypeAlign(type)).value();
    const uint64_t offset = align_up(end, align);
    end = offset + size;
    if (std::max({size, align, end}) > kMaxKernargBytes)
      fail("the arguments take more than {} bytes", kMaxKernargBytes);
    KernelArgument& argument = signature.arguments.emplace_back(describe_argument(source, type, notes));
    argument.offset = offset;
    argument.size = size;
    signature.kernarg_align = std::max<uint32_t>(signature.kernarg_align, align);
  }
  signature.kernarg_bytes = align_up(end, 4);
}

uint32_t max_group_size(const llvm::Function& kernel, std::array<uint32_t, 3> required) {
  const double product = 1.0 * required[0] * required[1] * required[2];
  if (product > model::kMaxGroupSize)
    fail("reqd_work_group_size asks for more than {} work-items", model::kMaxGroupSize);
  const auto [least, most, unused] = numbers(kernel, "amdgpu-flat-work-group-size");
  const auto exact = static_cast<uint32_t>(product);
  if (least >= 1 && least <= most && most <= model::kMaxGroupSize) return std::max(most, exact);
  return exact != 0 ? exact : model::kMaxGroupSize;
}

/// The second number of `amdgpu-agpr-alloc`. The first is only what the function needs.
uint32_t max_agprs(const llvm::Function& kernel) {
  if (!attribute(kernel, "amdgpu-agpr-alloc").contains(',')) return UINT32_MAX;
  const auto [least, most, unused] = numbers(kernel, "amdgpu-agpr-alloc");
  return std::min<uint64_t>(align_up(std::max(least, most), model::kAgprAlign), UINT32_MAX);
}

/// The arguments that are `inreg` from the first on.
uint32_t preloadable_dwords(const llvm::Function& kernel, const KernelSignature& signature) {
  uint32_t end = 0;
  for (const llvm::Argument& source : kernel.args()) {
    if (!source.hasInRegAttr() || source.hasByRefAttr() || is_hidden_argument(source)) break;
    const KernelArgument& argument = signature.arguments[source.getArgNo()];
    end = argument.offset + argument.size;
  }
  return divide_up(end, 4);
}

std::string enqueue_handle(const llvm::Function& kernel) {
  const llvm::MDNode* associated = kernel.getMetadata(llvm::LLVMContext::MD_associated);
  const auto* handle =
      associated && associated->getNumOperands() != 0
          ? llvm::mdconst::dyn_extract_or_null<llvm::GlobalVariable>(associated->getOperand(0))
          : nullptr;
  if (handle == nullptr || !is_enqueue_handle(*handle)) return attribute(kernel, "runtime-handle").str();
  if (!handle->hasName()) fail("its enqueue handle has no name");
  return symbol_name(*handle, 0);
}

std::optional<uint32_t> lds_kernel_id(const llvm::Function& kernel) {
  // Ids index the tables of LDS addresses, so this arbitrary bound limits their size.
  constexpr uint32_t kMaxId = 1 << 20;
  const llvm::MDNode* node = kernel.getMetadata("llvm.amdgcn.lds.kernel.id");
  if (node == nullptr) return std::nullopt;
  if (number_at(node, 0) > kMaxId) fail("its llvm.amdgcn.lds.kernel.id is more than {}", kMaxId);
  return number_at(node, 0);
}

bool is_needed(Hidden hidden, const llvm::Function& kernel, Target target, bool has_dynamic_lds) {
  switch (hidden) {
    case Hidden::printf_buffer: return kernel.getParent()->getNamedMetadata("llvm.printf.fmts") != nullptr;
    case Hidden::dynamic_lds_size: return has_dynamic_lds;
    case Hidden::private_base:
    case Hidden::shared_base: return !target.has(Feature::aperture_registers);
    default: return attribute_against(hidden).empty() || !kernel.hasFnAttribute(attribute_against(hidden));
  }
}

/// Whether it can be left out, for the code does not read its word. Code generation may come to read the
/// queue's address.
bool is_unread(Hidden hidden, uint32_t offset, uint32_t words_read) {
  return !attribute_against(hidden).empty() && hidden != Hidden::queue_ptr &&
         (words_read >> offset / model::kHiddenArgumentAlign & 1) == 0;
}

/// With offsets from the first. Version 4 leaves no gaps: an argument that is not needed is `hidden_none`.
std::vector<KernelArgument> hidden_arguments(const llvm::Function& kernel, const ir::Module& module,
                                             bool has_dynamic_lds, uint32_t words_read) {
  std::vector<KernelArgument> list;
  const auto is_listed = [&](Hidden hidden, uint32_t offset) {
    return is_needed(hidden, kernel, module.target, has_dynamic_lds) &&
           !is_unread(hidden, offset, words_read);
  };
  if (module.code_object_version == 4) {
    constexpr uint32_t kWord = model::kHiddenArgumentAlign;
    for (uint32_t offset = 0; offset < kVersion4Bytes; offset += kWord)
      list.push_back({.value_kind = "hidden_none", .offset = offset, .size = kWord});
    for (const auto& [hidden, word] : llvm::reverse(kVersion4Words)) {
      if (is_listed(hidden, kWord * word)) list[word].value_kind = model::kHiddenArguments[hidden].value_kind;
    }
    return list;
  }
  for (unsigned index = 0; index < model::kHiddenCount; ++index) {
    const auto hidden = static_cast<Hidden>(index);
    const auto [value_kind, offset, size] = model::kHiddenArguments[hidden];
    if (is_listed(hidden, offset))
      list.push_back({.value_kind = std::string(value_kind), .offset = offset, .size = size});
  }
  return list;
}

/// The distances by which `user` may move a pointer; none if they are unknown, or it does something else.
std::vector<uint64_t> possible_steps(const llvm::User& user, const llvm::DataLayout& layout) {
  if (llvm::isa<llvm::SelectInst, llvm::AddrSpaceCastInst>(user)) return {0};
  const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&user);
  if (step == nullptr) return {};
  llvm::APInt offset(layout.getIndexTypeSizeInBits(step->getType()), 0);
  if (step->accumulateConstantOffset(layout, offset)) return {offset.getLimitedValue()};
  // A group's size is read from one of two places, the second for a partial group.
  const auto* choice = llvm::dyn_cast<llvm::SelectInst>(step->getOperand(1));
  if (choice == nullptr || step->getNumIndices() != 1 || !step->getSourceElementType()->isIntegerTy(8))
    return {};
  const auto* first = llvm::dyn_cast<llvm::ConstantInt>(choice->getTrueValue());
  const auto* second = llvm::dyn_cast<llvm::ConstantInt>(choice->getFalseValue());
  if (first == nullptr || second == nullptr || first->isNegative() || second->isNegative()) return {};
  return {first->getLimitedValue(model::kHiddenArgumentBytes),
          second->getLimitedValue(model::kHiddenArgumentBytes)};
}

}  // namespace

ir::Kernel describe_kernel(const llvm::Function& kernel) {
  KernelSignature signature{.required_group_size = three_numbers(kernel.getMetadata("reqd_work_group_size")),
                            .group_size_hint = three_numbers(kernel.getMetadata("work_group_size_hint")),
                            .vec_type_hint = vec_type_hint(kernel.getMetadata("vec_type_hint")),
                            .uniform_group_size = attribute(kernel, "uniform-work-group-size") == "true",
                            .max_group_counts = numbers(kernel, "amdgpu-max-num-workgroups"),
                            .enqueue_handle = enqueue_handle(kernel),
                            .kind = kernel.hasFnAttribute("device-init")   ? "init"
                                    : kernel.hasFnAttribute("device-fini") ? "fini"
                                                                           : ""};
  std::ranges::replace(signature.max_group_counts, UINT32_MAX, 0);
  signature.max_group_size = max_group_size(kernel, signature.required_group_size);
  const llvm::NamedMDNode* versions = kernel.getParent()->getNamedMetadata("opencl.ocl.version");
  if (versions != nullptr && versions->getNumOperands() != 0) {
    signature.language = "OpenCL C";
    signature.language_version = {number_at(versions->getOperand(0), 0),
                                  number_at(versions->getOperand(0), 1)};
  }
  lay_out_arguments(kernel, signature);
  const uint32_t preloadable = preloadable_dwords(kernel, signature);
  const std::array<uint32_t, 3> lds = numbers(kernel, "amdgpu-lds-size");
  return {.signature = std::move(signature),
          .min_waves = numbers(kernel, "amdgpu-waves-per-eu")[0],
          .max_agprs = max_agprs(kernel),
          .preloadable_dwords = preloadable,
          .reserved_lds_bytes = lds[0],
          .max_lds_bytes = attribute(kernel, "amdgpu-lds-size").contains(',') ? lds[1] : UINT32_MAX,
          .id = lds_kernel_id(kernel)};
}

uint32_t argument_offset(const llvm::Argument& argument, const KernelSignature& signature) {
  if (!is_hidden_argument(argument)) return signature.arguments[argument.getArgNo()].offset;
  const size_t index = argument.getArgNo() - signature.arguments.size();
  if (index >= model::kHiddenCount ||
      !argument.getType()->isIntegerTy(8 * model::kHiddenArguments[static_cast<Hidden>(index)].size))
    fail("its amdgpu-hidden-argument parameters are not the hidden arguments in their order");
  return align_up(signature.kernarg_bytes, model::kHiddenArgumentAlign) +
         model::kHiddenArguments[static_cast<Hidden>(index)].offset;
}

uint32_t hidden_words_read(const llvm::Function& function) {
  std::vector<std::pair<const llvm::Value*, uint64_t>> pointers;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call && call->getCalledOperand()->getName() == "llvm.amdgcn.implicitarg.ptr")
      pointers.emplace_back(call, 0);
  }
  // Selects can make the number of paths exponential. Past this arbitrary bound, every argument counts as
  // read.
  constexpr size_t kMaxPointers = 1 << 16;
  const llvm::DataLayout& layout = function.getDataLayout();
  uint32_t words = 0;
  for (size_t next = 0; next < pointers.size(); ++next) {
    const auto [pointer, offset] = pointers[next];
    if (offset >= model::kHiddenArgumentBytes || next == kMaxPointers) return kAllHiddenWords;
    for (const llvm::User* user : pointer->users()) {
      if (llvm::isa<llvm::LoadInst>(user)) {
        const uint64_t end = std::min<uint64_t>(offset + allocated_bytes(layout, user->getType()),
                                                model::kHiddenArgumentBytes);
        words |= low_bits(divide_up(end, model::kHiddenArgumentAlign)) &
                 ~low_bits(offset / model::kHiddenArgumentAlign);
        continue;
      }
      const std::vector<uint64_t> steps = possible_steps(*user, layout);
      if (steps.empty()) return kAllHiddenWords;
      for (const uint64_t step : steps) pointers.emplace_back(user, offset + step);
    }
  }
  return words;
}

uint32_t hidden_offset(Hidden hidden, unsigned code_object_version) {
  if (code_object_version != 4) return model::kHiddenArguments[hidden].offset;
  const auto* row = std::ranges::find(kVersion4Words, hidden, [](const auto& known) { return known.first; });
  LW_ASSERT(row != std::end(kVersion4Words));
  return model::kHiddenArgumentAlign * row->second;
}

void add_hidden_arguments(const llvm::Function& kernel, const ir::Module& module, bool reaches_dynamic_lds,
                          uint32_t words_read, KernelSignature& signature) {
  const bool has_dynamic_lds = reaches_dynamic_lds || std::ranges::count(signature.arguments, kLdsPointer,
                                                                         &KernelArgument::value_kind) != 0;
  const uint32_t start = align_up(signature.kernarg_bytes, model::kHiddenArgumentAlign);
  for (KernelArgument& argument : hidden_arguments(kernel, module, has_dynamic_lds, words_read)) {
    argument.offset += start;
    signature.arguments.push_back(std::move(argument));
  }
  const uint32_t asked = numbers(kernel, "amdgpu-implicitarg-num-bytes")[0];
  if (asked > kMaxKernargBytes) fail("the arguments take more than {} bytes", kMaxKernargBytes);
  const uint32_t usual = module.code_object_version == 4 ? kVersion4Bytes : model::kHiddenArgumentBytes;
  signature.kernarg_bytes = start + std::max<uint32_t>(usual, align_up(asked, 4));
  signature.kernarg_align = std::max(signature.kernarg_align, model::kHiddenArgumentAlign);
}

}  // namespace lanewise::frontend
