#pragma once

// The tokens of assembly source, as LLVM's assembler splits them.

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <vector>

namespace lanewise::frontend {

/// The lines that are not blank, trimmed and without their comments.
std::vector<std::string> source_lines(llvm::StringRef text);

/// Takes the name of a symbol, a directive or a mnemonic off the front of the text, or a number, and the
/// blanks after it. Empty if there is none.
llvm::StringRef take_name(llvm::StringRef& text);

/// Takes `name:` off the front of a line, if it is there.
llvm::StringRef take_label(llvm::StringRef& line);

/// The arguments of a macro or a directive. Commas separate them, and so do blanks that no operator is
/// beside. Each is a part of `text`.
std::vector<llvm::StringRef> split_arguments(llvm::StringRef text);

/// Replaces each symbol for which `value_of` has a value. A name before `(` or `[`, or before `:` outside
/// brackets, is a keyword and stays.
std::string replace_symbols(llvm::StringRef text,
                            llvm::function_ref<std::optional<int64_t>(llvm::StringRef)> value_of);

}  // namespace lanewise::frontend
