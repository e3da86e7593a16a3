#include "codegen/passes.h"

#include "codegen/allocate/allocate.h"
#include "codegen/combine/combine.h"
#include "codegen/finish/encode.h"
#include "codegen/finish/hazards.h"
#include "codegen/finish/hints.h"
#include "codegen/finish/memory_model.h"
#include "codegen/finish/waits.h"
#include "codegen/lower/lower.h"
#include "codegen/lower/tidy_branches.h"
#include "codegen/pair/pair.h"
#include "codegen/select/select.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

constexpr Pass kPasses[] = {
    {"combine", combine},
    {"allocate", allocate_registers},
    {"lower", lower},
    {"tidy-branches", tidy_branches},
    {"pair", pair_dual_issue, 2},
    {"memory-model", apply_memory_model},
    {"waits", insert_waits},
    {"hazards", fix_hazards},
    {"hints", insert_hints, 1},
};

}  // namespace

mir::Function select(const ir::Module& module, const ir::Function& kernel) {
  return select_instructions(module, kernel);
}

std::span<const Pass> passes() { return kPasses; }

object::Symbol emit(const ir::Function& kernel, const mir::Function& fn) {
  LW_ASSERT(kernel.kernel.has_value());
  object::Symbol symbol = encode_function(fn);
  symbol.linkage = kernel.linkage;
  symbol.kernel->signature = kernel.kernel->signature;
  return symbol;
}

}  // namespace lanewise::codegen
