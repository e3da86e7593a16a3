#include "frontend/llvm/reader.h"

#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/TargetParser/Triple.h>

#include "frontend/llvm/kernel.h"
#include "frontend/llvm/newer_ir.h"
#include "frontend/llvm/newer_text.h"
#include "support/error.h"
#include "support/format.h"

namespace lanewise::frontend {
namespace {

/// Of input that a message quotes: about two lines of a terminal.
constexpr size_t kMaxQuotedBytes = 200;

std::string shortened(llvm::StringRef text) {
  std::string line = text.trim().take_front(kMaxQuotedBytes).str();
  std::ranges::replace_if(line, [](char byte) { return !llvm::isPrint(byte); }, '?');
  return text.trim().size() > kMaxQuotedBytes ? line + "..." : line;
}

/// The first complaint in the verifier's report, with the value that it is about.
std::string first_complaint(llvm::StringRef report) {
  const auto [complaint, rest] = report.split('\n');
  const llvm::StringRef subject = rest.split('\n').first.trim();
  if (subject.empty()) return "invalid IR: " + shortened(complaint);
  return format_text("invalid IR: {} ({})", shortened(complaint), shortened(subject));
}

/// Nothing reads type-based aliasing, or the attributes on calls of intrinsics that give a value and take no
/// pointer. Verifying them would take a fifth of the verifier's time. Returns the number of instructions.
size_t drop_unread_hints(llvm::Function& function) {
  size_t count = 0;
  const auto is_pointer = [](const llvm::Type* type) { return type->isPtrOrPtrVectorTy(); };
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    ++count;
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) {
      instruction.setMetadata(llvm::LLVMContext::MD_tbaa, nullptr);
    } else if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
      if (llvm::none_of(call->getFunctionType()->params(), is_pointer) && !call->isStrictFP() &&
          !call->getType()->isVoidTy())
        call->setAttributes({});
    }
  }
  return count;
}

/// Whether it lies within very many inlined calls and lexical blocks, or in a cycle of them.
bool is_deep(const llvm::Metadata* node) {
  constexpr unsigned kMaxDepth =
      128;  // An arbitrary bound, which trades time for checks of debug information.
  for (unsigned depth = 0; depth < kMaxDepth; ++depth) {
    if (const auto* location = llvm::dyn_cast_or_null<llvm::DILocation>(node)) {
      node = location->getRawInlinedAt() ? location->getRawInlinedAt() : location->getRawScope();
    } else if (const auto* block = llvm::dyn_cast_or_null<llvm::DILexicalBlockBase>(node)) {
      node = block->getRawScope();
    } else {
      return false;
    }
  }
  return true;
}

/// LLVM's verifier follows each location to its outermost scope, which takes quadratic time if they nest
/// deeply. This hides such a function's debug information until `restore`. `Locations` needs none of it
/// verified.
class HiddenLocations {
 public:
  explicit HiddenLocations(llvm::Function& function) : function_(function) {
    const llvm::MDNode* last = nullptr;
    const auto has_deep_location = [&](const llvm::Instruction& instruction) {
      const llvm::MDNode* node = instruction.getDebugLoc().getAsMDNode();
      return std::exchange(last, node) != node && is_deep(node);
    };
    if (!function.hasMetadata() || llvm::none_of(llvm::instructions(function), has_deep_location)) return;
    subprogram_ = function.getMetadata(llvm::LLVMContext::MD_dbg);
    function.setMetadata(llvm::LLVMContext::MD_dbg, nullptr);
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      locations_.emplace_back(&instruction, instruction.getDebugLoc().getAsMDNode());
      instruction.setDebugLoc({});
      instruction.dropDbgRecords();
    }
  }

  void restore() const {
    if (subprogram_ != nullptr) function_.setMetadata(llvm::LLVMContext::MD_dbg, subprogram_);
    for (const auto& [instruction, node] : locations_) instruction->setDebugLoc(llvm::DebugLoc(node));
  }

 private:
  llvm::Function& function_;
  llvm::MDNode* subprogram_ = nullptr;
  std::vector<std::pair<llvm::Instruction*, llvm::MDNode*>> locations_;
};

/// For each symbol, LLVM's verifier visits all the users of each variable that holds its address. A table of
/// many functions with many readers takes quadratic time, so such initializers are away while this lives.
class HiddenTables {
 public:
  explicit HiddenTables(llvm::Module& module) {
    constexpr unsigned kManyUses = 64;  // Arbitrary.
    for (llvm::GlobalVariable& variable : module.globals()) {
      if (!variable.hasInitializer() || !variable.hasNUsesOrMore(kManyUses)) continue;
      llvm::Constant* table = variable.getInitializer();
      if (!llvm::isa<llvm::ConstantAggregate>(table) || table->getType() != variable.getValueType()) continue;
      tables_.emplace_back(&variable, table);
      variable.setInitializer(llvm::Constant::getNullValue(table->getType()));
    }
  }
  HiddenTables(const HiddenTables&) = delete;
  HiddenTables& operator=(const HiddenTables&) = delete;
  ~HiddenTables() {
    for (const auto& [variable, table] : tables_) variable->setInitializer(table);
  }

 private:
  std::vector<std::pair<llvm::GlobalVariable*, llvm::Constant*>> tables_;
};

std::string verify(llvm::Function& function) {
  const HiddenLocations hidden(function);
  const bool is_broken = llvm::verifyFunction(function);
  hidden.restore();
  if (!is_broken) return {};
  // Debug information changes no code, so a fault in it alone only costs the line table.
  llvm::stripDebugInfo(function);
  std::string report;
  llvm::raw_string_ostream stream(report);
  return llvm::verifyFunction(function, &stream) ? first_complaint(report) : "";
}

std::string verify(llvm::Module& module) {
  bool broken_debug_information = false;
  const std::vector<HiddenLocations> hidden(module.begin(), module.end());
  const HiddenTables tables(module);
  const auto is_valid = [&] { return !llvm::verifyModule(module, nullptr, &broken_debug_information); };
  if (is_valid() || (rewrite_rejected_metadata(module) && is_valid())) {
    std::ranges::for_each(hidden, &HiddenLocations::restore);
    return {};
  }
  for (llvm::Function& function : module) {
    if (function.empty()) continue;
    if (const std::string fault = verify(function); !fault.empty())
      return shortened(function.getName()) + ": " + fault;
  }
  std::string report;
  llvm::raw_string_ostream stream(report);
  llvm::verifyModule(module, &stream, &broken_debug_information);
  return first_complaint(report);
}

std::string check_triple(const llvm::Triple& triple) {
  if (triple.empty() || (triple.isAMDGCN() && triple.getOS() == llvm::Triple::AMDHSA)) return {};
  return format_text("the module is for '{}', not for amdgcn-amd-amdhsa", shortened(triple.str()));
}

/// The layout is the target's whatever the module says, as with llc.
std::optional<std::string> data_layout(llvm::StringRef, llvm::StringRef) {
  return llvm::Triple("amdgcn-amd-amdhsa").computeDataLayout();
}

/// LLVM promises nothing of newer bitcode, so even what seems to read may be misread.
std::string check_producer(llvm::StringRef bitcode) {
  llvm::Expected<std::string> producer = llvm::getBitcodeProducerString({bitcode, ""});
  if (llvm::errorToBool(producer.takeError())) return {};
  llvm::StringRef version = *producer;
  unsigned major = 0;
  if (!version.consume_front("LLVM") || version.consumeInteger(10, major) || major <= LLVM_VERSION_MAJOR)
    return {};
  return format_text(
      "the bitcode is from LLVM {}, and only that of LLVM {} and earlier can be read: give it as text, which "
      "that "
      "LLVM's llvm-dis or clang -S -emit-llvm writes",
      shortened(llvm::StringRef(*producer).drop_front(4)), LLVM_VERSION_MAJOR);
}

std::string at_offset(llvm::StringRef text, size_t offset, llvm::StringRef message) {
  const llvm::StringRef before = text.take_front(offset);
  return format_text("line {}, column {}: {}", before.count('\n') + 1, offset - before.rfind('\n'),
                     shortened(message));
}

template <typename Printable>
std::string printed(const Printable& printable) {
  std::string text;
  llvm::raw_string_ostream(text) << printable;
  return shortened(text);
}

}  // namespace

Reader::Reader(const std::string& input, bool free_memory) : free_memory_(free_memory) {
  llvm::StringRef text = input;
  text.consume_front("\xef\xbb\xbf");
  if (text.ltrim().empty()) fail("the input is empty");
  const bool is_bitcode = text.size() >= 4 && llvm::isBitcode(text.bytes_begin(), text.bytes_end());
  if (text.starts_with("\177ELF")) fail("the input is an ELF file, not LLVM IR or SPIR-V");
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    fail("the input is UTF-16: save it as UTF-8");
  attempt([&] { return is_bitcode ? read_bitcode(text) : read_text(text); });
  attempt([&] {
    subarchitecture_ = take_subarchitecture(*module_);
    if (!is_bitcode) rewrite_newer_ir(*module_);
    return check_triple(module_->getTargetTriple());
  });
  attempt([&] { return verify(*module_); });
}

Reader::~Reader() {
  if (!free_memory_) abandon();
}

size_t Reader::load(llvm::Function& function) {
  if (!function.isMaterializable()) return function.getInstructionCount();
  size_t count = 0;
  // Only the names of a kernel's arguments reach the output.
  context_->setDiscardValueNames(!is_kernel(function));
  attempt([&] {
    if (llvm::Error error = function.materialize())
      return "invalid bitcode: " + shortened(toString(std::move(error)));
    if (function.empty()) return std::string("invalid bitcode: the body is missing");
    count = drop_unread_hints(function);
    return verify(function);
  });
  return count;
}

void Reader::start_anew() {
  module_.reset();
  context_ = std::make_unique<llvm::LLVMContext>();
  context_->setDiagnosticHandlerCallBack([](const llvm::DiagnosticInfo*, void*) {});
}

std::string Reader::read_bitcode(llvm::StringRef input) {
  if (std::string fault = check_producer(input); !fault.empty()) return fault;
  start_anew();
  auto module =
      llvm::getLazyBitcodeModule({input, ""}, *context_, false, false, llvm::ParserCallbacks(data_layout));
  if (!module) return "invalid or truncated bitcode: " + shortened(toString(module.takeError()));
  module_ = std::move(*module);
  return {};
}

std::optional<Reader::SyntaxError> Reader::parse(llvm::StringRef text) {
  start_anew();
  module_ = std::make_unique<llvm::Module>("", *context_);
  llvm::SourceMgr sources;
  sources.setDiagHandler([](const llvm::SMDiagnostic&, void*) {});
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  llvm::SMDiagnostic error;
  // Upgrading debug information would run the verifier in a mode that prints and aborts.
  const bool upgrade_debug_information = false;
  if (!llvm::LLParser(text, sources, error, module_.get(), nullptr, *context_)
           .Run(upgrade_debug_information, data_layout))
    return std::nullopt;
  const char* place = error.getLoc().isValid() ? error.getLoc().getPointer() : text.end();
  return SyntaxError{static_cast<size_t>(place - text.begin()), error.getMessage().str()};
}

std::string Reader::read_text(llvm::StringRef input) {
  // Each field of debug information that LLVM 22 lacks costs a parse. The bound is arbitrary.
  constexpr unsigned kMostParses = 16;
  if (!is_known_newer(input) && !parse(input)) return {};
  if (input.ltrim().starts_with("#version") || input.contains("\n#version"))
    return "the input is GLSL: glslangValidator makes SPIR-V of it";
  NewerText newer(input);
  for (unsigned parses = 1;; ++parses) {
    const std::optional<SyntaxError> error = parse(newer.respell());
    if (!error) return {};
    const size_t offset = newer.original_offset(error->offset);
    if (parses == kMostParses || !error->message.starts_with("invalid field") || !newer.drop_field_at(offset))
      return at_offset(input, offset, error->message);
  }
}

void Reader::attempt(llvm::function_ref<std::string()> step) {
  std::string fault;
  const std::optional<std::string> crash = guard_.run([&] { fault = step(); });
  if (crash) fault = "cannot read the input: " + shortened(*crash);
  if (fault.empty()) return;
  // LLVM's destructors cope with any module that its parser leaves, but not with one from damaged bitcode.
  if (crash || !free_memory_ || (module_ && module_->getMaterializer() != nullptr)) abandon();
  fail("{}", fault);
}

void Reader::abandon() {
  std::ignore = module_.release();
  std::ignore = context_.release();
}

std::string spelling(const llvm::Type& type) { return printed(type); }
std::string spelling(const llvm::Value& value) { return printed(value); }

}  // namespace lanewise::frontend
