#include "frontend/llvm/readable_name.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Demangle/ItaniumDemangle.h>

#include "frontend/llvm/crash_guard.h"

namespace lanewise::frontend {
namespace {

namespace itanium = llvm::itanium_demangle;

constexpr size_t kMaxNameBytes = 100;
/// Substitutions let the text grow exponentially with the mangled name, so printing stops after this many
/// nodes. The bound is arbitrary, and far above what a name that fits has.
constexpr unsigned kMaxNodes = 1 << 14;
/// Of the template arguments that are printed at the first attempt.
constexpr int kMaxDepth = 4;

/// Prints a name with "<...>" for the template arguments that are nested deeper than `depth`.
class ElidingPrinter : public itanium::OutputBuffer {
 public:
  explicit ElidingPrinter(int depth) : depth_(depth) {}
  ElidingPrinter(const ElidingPrinter&) = delete;
  ElidingPrinter& operator=(const ElidingPrinter&) = delete;
  ~ElidingPrinter() override { std::free(getBuffer()); }

  void printLeft(const itanium::Node& node) override {
    if (++nodes_ > kMaxNodes) return;
    if (node.getKind() != itanium::Node::KTemplateArgs) return OutputBuffer::printLeft(node);
    if (--depth_ < 0) {
      *this += "<...>";
    } else {
      OutputBuffer::printLeft(node);
    }
    ++depth_;
  }

  void printRight(const itanium::Node& node) override {
    if (++nodes_ <= kMaxNodes) OutputBuffer::printRight(node);
  }

 private:
  int depth_;
  unsigned nodes_ = 0;
};

/// Empty unless it is a C++ name.
std::string demangled(const std::string& symbol) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str())) return {};
  std::string text;
  for (int depth = kMaxDepth; depth >= 0 && (text.empty() || text.size() > kMaxNameBytes); --depth) {
    ElidingPrinter printer(depth);
    text = demangler.finishDemangle(static_cast<itanium::OutputBuffer*>(&printer));
    // Only a template's name has its result, and that of every kernel is this.
    if (text.starts_with("void ")) text.erase(0, text.find(' ') + 1);
  }
  return text;
}

}  // namespace

std::string readable_name(const std::string& symbol) {
  std::string name;
  // The demangler recurses as deeply as the name nests.
  if (symbol.starts_with("_Z")) CrashGuard().run([&] { name = demangled(symbol); });
  if (name.empty()) name = symbol;
  return name.size() <= kMaxNameBytes ? name : name.substr(0, kMaxNameBytes) + "...";
}

}  // namespace lanewise::frontend
