#pragma once

// LLVM 22's parser reads the input. This respells for it what LLVM 23 and 24 write differently, and
// newer_ir.h does the rest on the module that it gives. docs/newer-llvm.md lists both.

#include <llvm/ADT/StringRef.h>

#include <set>
#include <string>
#include <vector>

namespace lanewise::frontend {

/// An atomic instruction that LLVM 22 cannot parse becomes a call of this function. Its arguments are the
/// instruction's, and its string attributes are "operation", "scope", "ordering", "align", "volatile" and
/// "elementwise".
constexpr llvm::StringLiteral kNewerAtomic = "llvm.lanewise.atomic";
/// `bitinsert` and `bitextract` become calls of these. The first returns the same type as its first argument.
constexpr llvm::StringLiteral kBitInsert = "llvm.lanewise.bitinsert";
constexpr llvm::StringLiteral kBitExtract = "llvm.lanewise.bitextract";

/// Whether a quick search shows that the text needs respelling. Otherwise only a failed parse does.
bool is_known_newer(llvm::StringRef text);

/// A kind of debug node, such as "!DILocation", and one of its fields.
using DebugField = std::pair<std::string, std::string>;

class NewerText {
 public:
  /// `original` must outlive this.
  explicit NewerText(llvm::StringRef original);

  /// Text that is respelled as far as is known. What is malformed stays, for the parser to report.
  /// Costs: linear.
  std::string respell();

  /// Where a byte of the last respelling came from.
  size_t original_offset(size_t offset) const;

  /// Has the next respelling drop the field of debug information that starts at this offset of the
  /// original, from every node of that kind. False if none starts there.
  bool drop_field_at(size_t offset);

  struct Edit {
    llvm::StringRef old;  ///< A part of the original.
    std::string replacement;
  };

 private:
  llvm::StringRef original_;
  std::set<DebugField> dropped_fields_;
  std::vector<Edit> edits_;  // In the order of the text, and none overlaps another.
};

}  // namespace lanewise::frontend
