// OpenCL's printf. Each call appends a record to a buffer that the runtime prints once the kernel has ended:
// the number of its format, then its arguments. The formats go to the metadata (AMDGPUUsage,
// "amdhsa.printf").

#include <llvm/IR/Constants.h>
#include <llvm/IR/IRBuilder.h>

#include "frontend/llvm/kernel.h"
#include "frontend/llvm/lower_module.h"
#include "frontend/llvm/types.h"
#include "support/bits.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::frontend {
namespace {

constexpr const char* kAllocator = "__printf_alloc";
constexpr llvm::Align kRecordAlign = llvm::Align::Constant<4>();

/// The buffer starts with the count of bytes that are taken and the count that it has room for. The runtime
/// reads all that the first count covers, so a call that does not fit must leave it alone.
constexpr const char* kOwnAllocator = R"(
define internal ptr addrspace(1) @lanewise.printf_alloc(i32 %bytes) cold {{
entry:
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %place = getelementptr i8, ptr addrspace(4) %hidden, i64 {}
  %buffer = load ptr addrspace(1), ptr addrspace(4) %place
  %second = getelementptr i8, ptr addrspace(1) %buffer, i64 4
  %room = load i32, ptr addrspace(1) %second
  %first = load atomic i32, ptr addrspace(1) %buffer syncscope("agent") monotonic, align 4
  br label %test
test:
  %taken = phi i32 [%first, %entry], [%found, %claim]
  %left = sub i32 %room, %taken
  %fits = icmp ule i32 %bytes, %left
  br i1 %fits, label %claim, label %full
claim:
  %end = add i32 %taken, %bytes
  %swap = cmpxchg ptr addrspace(1) %buffer, i32 %taken, i32 %end syncscope("agent") monotonic monotonic
  %found = extractvalue {{i32, i1}} %swap, 0
  %won = extractvalue {{i32, i1}} %swap, 1
  br i1 %won, label %done, label %test
done:
  %offset = zext i32 %taken to i64
  %records = getelementptr i8, ptr addrspace(1) %buffer, i64 8
  %record = getelementptr i8, ptr addrspace(1) %records, i64 %offset
  ret ptr addrspace(1) %record
full:
  ret ptr addrspace(1) null
}}
)";

/// OpenMP's programs have a printf of their own, in their C library.
llvm::Function* opencl_printf(const llvm::Module& module) {
  llvm::Function* function = module.getFunction("printf");
  const bool is_it = function != nullptr && function->isDeclaration() && function->isVarArg() &&
                     function->arg_size() == 1 && function->getReturnType()->isIntegerTy(32);
  return is_it && module.getModuleFlag("openmp") == nullptr ? function : nullptr;
}

bool lacks_allocator(const llvm::Module& module) {
  const llvm::Function* allocator = module.getFunction(kAllocator);
  return allocator != nullptr && allocator->isDeclaration();
}

/// The text that a pointer into a constant array names, up to its null.
std::optional<llvm::StringRef> constant_text(const llvm::Value& pointer, const llvm::DataLayout& layout) {
  if (!pointer.getType()->isPointerTy()) return std::nullopt;
  llvm::APInt offset(layout.getIndexTypeSizeInBits(pointer.getType()), 0);
  const auto* variable =
      llvm::dyn_cast<llvm::GlobalVariable>(pointer.stripAndAccumulateConstantOffsets(layout, offset, true));
  if (variable == nullptr || !variable->isConstant() || !variable->hasDefinitiveInitializer())
    return std::nullopt;
  if (variable->getInitializer()->isNullValue()) return "";
  const auto* bytes = llvm::dyn_cast<llvm::ConstantDataArray>(variable->getInitializer());
  if (bytes == nullptr || !bytes->isString()) return std::nullopt;
  return bytes->getAsString().substr(offset.getLimitedValue()).split('\0').first;
}

/// The runtime splits an entry at its colons, and undoes these escapes.
std::string escaped(llvm::StringRef text) {
  constexpr std::string_view kControls = "\a\b\f\n\r\v", kLetters = "abfnrv";
  std::string result;
  for (const char c : text) {
    const size_t control = kControls.find(c);
    result += c == ':'                            ? "\\72"
              : control != std::string_view::npos ? std::string{'\\', kLetters[control]}
                                                  : std::string{c};
  }
  return result;
}

/// Takes from `rest` the next conversion, and gives it with the text before it. Empty if there is none.
llvm::StringRef take_conversion(llvm::StringRef& rest) {
  size_t start = rest.find('%');
  while (rest.substr(start).starts_with("%%")) start = rest.find('%', start + 2);
  const size_t last = rest.find_first_of("cdieEfFgGaAosuxXp", start);
  if (last == llvm::StringRef::npos) return {};
  const llvm::StringRef taken = rest.take_front(last + 1);
  rest = rest.drop_front(last + 1);
  return taken;
}

class PrintfCall {
 public:
  PrintfCall(llvm::CallInst& call, const Lowering& lowering)
      : call_(call), lowering_(lowering), layout_(call.getDataLayout()), build_(&call) {}

  void lower(llvm::StringRef format, llvm::NamedMDNode& formats) {
    const uint32_t id = formats.getNumOperands() + 1;
    fields_.push_back(build_.getInt32(id));
    for (llvm::Value* argument : llvm::drop_begin(call_.args())) {
      const llvm::StringRef conversion = take_conversion(format);
      if (conversion.empty()) break;
      add_argument(argument, conversion);
    }
    std::string entry = format_text("{}:{}:", id, fields_.size() - 1);
    for (const llvm::Value* field : llvm::drop_begin(fields_)) entry += format_text("{}:", size_of(field));
    llvm::LLVMContext& context = call_.getContext();
    entry += escaped(format_ + format.str());
    formats.addOperand(llvm::MDNode::get(context, llvm::MDString::get(context, entry)));
    append_record();
  }

 private:
  uint64_t size_of(const llvm::Value* field) const { return allocated_bytes(layout_, field->getType()); }

  /// Every field is a whole number of dwords.
  void add_argument(llvm::Value* argument, llvm::StringRef conversion) {
    llvm::Type* type = argument->getType();
    if (conversion.back() == 's' && type->isPointerTy()) return add_text(*argument, conversion);
    format_ += conversion;
    if (size_of(argument) % 4 == 0) {
      fields_.push_back(argument);
    } else if (type->isFPOrFPVectorTy()) {
      fields_.push_back(build_.CreateFPExt(argument, type->getWithNewType(build_.getFloatTy())));
    } else if (type->isIntOrIntVectorTy()) {
      const bool is_signed = !llvm::StringRef("xXuo").contains(conversion.back());
      fields_.push_back(build_.CreateIntCast(argument, type->getWithNewBitWidth(32), is_signed));
    } else {
      fail("printf cannot print a value of type {}", spelling(*type));
    }
  }

  /// The record holds the text itself, with its null.
  void add_text(const llvm::Value& pointer, llvm::StringRef conversion) {
    const std::optional<llvm::StringRef> known = constant_text(pointer, layout_);
    if (!known) {
      lowering_.warnings.push_back(format_text("{}: printf shows ??? for a string that is not a literal",
                                               std::string_view(call_.getFunction()->getName())));
    }
    std::string text = known.value_or("???").str();
    if (text.empty()) {
      // The runtime takes an empty text for a null pointer, so it is given no characters of another.
      text = "-";
      format_ += conversion.drop_back().take_front(conversion.find('.', conversion.rfind('%')));
      format_ += ".0s";
    } else {
      format_ += conversion;
    }
    text.resize(align_up(text.size() + 1, 4));
    fields_.push_back(llvm::ConstantDataArray::getRaw(text, text.size() / 4, build_.getInt32Ty()));
  }

  void append_record() {
    uint64_t bytes = 0;
    for (const llvm::Value* field : fields_) bytes += size_of(field);
    const llvm::FunctionCallee allocator =
        lowering_.module.getOrInsertFunction(kAllocator, build_.getPtrTy(kGlobalSpace), build_.getInt32Ty());
    llvm::Value* record = build_.CreateCall(allocator, build_.getInt32(bytes));
    llvm::Value* is_full = build_.CreateIsNull(record);
    call_.replaceAllUsesWith(build_.CreateSExt(is_full, call_.getType()));

    llvm::BasicBlock* before = call_.getParent();
    llvm::BasicBlock* after = before->splitBasicBlock(&call_);
    llvm::BasicBlock* fill = llvm::BasicBlock::Create(call_.getContext(), "", call_.getFunction(), after);
    before->getTerminator()->eraseFromParent();
    build_.SetInsertPoint(before);
    build_.CreateCondBr(is_full, after, fill);
    build_.SetInsertPoint(fill);
    for (uint64_t offset = 0; llvm::Value* field : fields_) {
      build_.CreateAlignedStore(field, build_.CreateInBoundsPtrAdd(record, build_.getInt64(offset)),
                                kRecordAlign);
      offset += size_of(field);
    }
    build_.CreateBr(after);
    call_.eraseFromParent();
  }

  llvm::CallInst& call_;
  const Lowering& lowering_;
  const llvm::DataLayout& layout_;
  llvm::IRBuilder<> build_;
  std::vector<llvm::Value*> fields_;
  std::string format_;  // As far as the arguments so far reach.
};

/// In the order of the module, which numbers the formats.
std::vector<llvm::CallInst*> calls_of(const llvm::Function* callee, llvm::Module& module) {
  std::vector<llvm::CallInst*> calls;
  for (llvm::Function& function : module) {
    for (llvm::BasicBlock& block : function) {
      for (llvm::Instruction& instruction : block) {
        auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
        if (call != nullptr && call->getCalledFunction() == callee && !call->isNoBuiltin())
          calls.push_back(call);
      }
    }
  }
  return calls;
}

/// A block that holds variables of the frame must stay the entry, though it is split at a call.
void move_variables_up(llvm::Function& function) {
  llvm::BasicBlock& entry = function.getEntryBlock();
  const llvm::BasicBlock::iterator start = entry.getFirstNonPHIOrDbgOrAlloca();
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::make_range(start, entry.end()))) {
    const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable != nullptr && variable->isStaticAlloca()) instruction.moveBefore(entry.begin());
  }
}

}  // namespace

bool needs_printf_buffer(const Lowering& lowering) {
  return opencl_printf(lowering.module) != nullptr || lacks_allocator(lowering.module);
}

void lower_printf(const Lowering& lowering) {
  llvm::Module& module = lowering.module;
  const llvm::Function* function = opencl_printf(module);
  const llvm::Function* last_caller = nullptr;
  for (llvm::CallInst* call : function ? calls_of(function, module) : std::vector<llvm::CallInst*>()) {
    const llvm::Value& pointer = *call->getArgOperand(0);
    if (const std::optional<llvm::StringRef> format = constant_text(pointer, module.getDataLayout())) {
      llvm::Function& caller = *call->getFunction();
      if (std::exchange(last_caller, &caller) != &caller) move_variables_up(caller);
      naming_errors(std::string_view(caller.getName()), [&] {
        PrintfCall(*call, lowering).lower(*format, *module.getOrInsertNamedMetadata("llvm.printf.fmts"));
      });
    } else if (llvm::isa<llvm::UndefValue, llvm::ConstantPointerNull>(pointer.stripPointerCasts())) {
      call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), 0));
      call->eraseFromParent();
    }
  }
  // clang links the device library before any call of its allocator exists, and so leaves that out.
  if (!lacks_allocator(module)) return;
  add_definitions(module,
                  format_text(fmt::runtime(kOwnAllocator),
                              hidden_offset(model::Hidden::printf_buffer, lowering.code_object_version)));
  llvm::Function* declared = module.getFunction(kAllocator);
  llvm::Function* own = module.getFunction("lanewise.printf_alloc");
  declared->replaceAllUsesWith(own);
  if (!lowering.relocatable) return;
  // Another object may yet bring the library's.
  own->takeName(declared);
  own->setLinkage(llvm::GlobalValue::WeakAnyLinkage);
  own->setVisibility(llvm::GlobalValue::HiddenVisibility);
}

}  // namespace lanewise::frontend
