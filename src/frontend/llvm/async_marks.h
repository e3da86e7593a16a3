#pragma once

// LLVM 23's asynchronous loads into LDS. Nothing waits for one by itself. The program sets marks between
// them, and waits until at most N marks are outstanding: all that came before the others has then landed.

#include <llvm/IR/Module.h>

#include "target/target.h"

namespace lanewise::frontend {

/// What newer_intrinsics.cpp makes of a mark and of a wait, which has the number of marks as its argument.
constexpr llvm::StringLiteral kAsyncMark = "llvm.lanewise.mark";
constexpr llvm::StringLiteral kWaitForAsyncMark = "llvm.lanewise.wait";

/// For a call of one of LLVM 22's loads into LDS.
void mark_asynchronous(llvm::Instruction& load);
bool is_asynchronous(const llvm::Instruction& load);

/// Drops the marks, and makes each wait for one an `s.waitcnt` whose vmcnt is the fewest loads that follow
/// the mark on any path. That is a written wait, so no pass changes the loads that it counts.
/// Needs:  a verified module from text.
/// Costs:  nothing without marks; otherwise a data-flow analysis of the functions that wait.
void resolve_async_marks(llvm::Module& module, Target target);

}  // namespace lanewise::frontend
