#pragma once

// The IR's text form, which docs/ir.md describes.

#include <string>
#include <string_view>

#include "ir/module.h"

namespace lanewise::ir {

/// Values are numbered in the order of their definitions, so equal functions print alike.
std::string print(const Function& fn);
std::string print(const Module& module);

/// The module without the bodies of its functions: what a pass on one function needs to know of the rest.
std::string print_declarations(const Module& module);

/// Reads what `print` writes; a lone function is a module too. A function replaces an earlier one of its
/// name, and a `target` line starts the module anew, so a series of dumps reads as the last state that it
/// shows. Nothing is folded or verified. Throws `Error` with the line number.
Module parse(std::string_view text);

}  // namespace lanewise::ir
