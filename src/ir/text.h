#pragma once

// The IR's text form, which docs/ir.md describes.

#include <string>
#include <string_view>

#include "ir/module.h"

namespace lanewise::ir {

/// Values are numbered in the order of their definitions, so equal functions print alike.
std::string print(const Function& fn);
std::string print(const Module& module);

/// Reads what `print` writes; a lone function is a module too. Nothing is folded or verified.
/// Throws `Error` with the line number.
Module parse(std::string_view text);

}  // namespace lanewise::ir
