#pragma once

// Calls of functions that are marked `dontcall-error` or `dontcall-warn`. Only one that survives every pass
// counts.

#include <map>

#include "ir/module.h"
#include "object/image.h"
#include "support/causes.h"

namespace lanewise {

/// The banned functions that one function calls, each with the place of a call.
using BannedCalls = std::map<ir::FunctionId, Location>;

/// For a function that is ready for selection.
BannedCalls find_banned_calls(const ir::Function& caller);

/// Reports each of those whose address `code`, the caller's, still holds.
void report_banned_calls(const ir::Module& module, BannedCalls calls, const object::Symbol& code,
                         Causes& errors, Causes& warnings);

}  // namespace lanewise
