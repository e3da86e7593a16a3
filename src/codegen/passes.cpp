#include "codegen/passes.h"

#include <algorithm>

#include "codegen/allocate/allocate.h"
#include "codegen/combine/combine.h"
#include "codegen/combine/pack_floats.h"
#include "codegen/encode/encode.h"
#include "codegen/finish/errata.h"
#include "codegen/finish/fill_gaps.h"
#include "codegen/finish/hazards.h"
#include "codegen/finish/hints.h"
#include "codegen/finish/memory_model.h"
#include "codegen/finish/pair.h"
#include "codegen/finish/waits.h"
#include "codegen/lower/frame.h"
#include "codegen/lower/lower.h"
#include "codegen/lower/repeated_moves.h"
#include "codegen/lower/tidy_branches.h"
#include "codegen/schedule/schedule.h"
#include "codegen/select/select.h"
#include "support/error.h"

namespace lanewise::codegen {
namespace {

constexpr Pass kPasses[] = {
    {"combine", combine},
    {"pack-floats", pack_floats, 2},
    {"schedule", schedule, 1},
    {"allocate", allocate_registers},
    {"lower", lower},
    {"frame", build_frame},
    {"tidy-branches", tidy_branches},
    {"repeated-moves", drop_repeated_moves, 2},
    {"pair", pair_dual_issue, 2},
    {"errata", work_around_errata},
    {"memory-model", apply_memory_model},
    {"fill-gaps", fill_gaps, 2},
    {"waits", insert_waits},
    {"hazards", fix_hazards},
    {"hints", insert_hints, 1},
};

/// Whether the LDS after a kernel's own is free, and each work-item's place in it follows from its x id.
bool has_lds_to_itself(const ir::Kernel& kernel) {
  const KernelSignature& signature = kernel.signature;
  const auto is_dynamic = [](const KernelArgument& argument) {
    return argument.value_kind == "dynamic_shared_pointer";
  };
  return signature.required_group_size[0] == signature.max_group_size && !kernel.has_dynamic_lds &&
         std::ranges::none_of(signature.arguments, is_dynamic);
}

}  // namespace

void make_safe(mir::Function& fn) {
  work_around_errata(fn);
  fix_hazards(fn);
}

mir::Function select(const ir::Module& module, const ir::Function& kernel, const Limits& limits) {
  mir::Function fn = select_instructions(module, kernel, {limits.sgprs, limits.vgprs});
  if (limits.spill_to_lds && kernel.kernel && has_lds_to_itself(*kernel.kernel)) {
    fn.storage.lds_room = fn.target.processor->max_group_lds_bytes - fn.lds_bytes;
  }
  return fn;
}

std::span<const Pass> passes() { return kPasses; }

object::Symbol emit(const ir::Function& source, const mir::Function& fn) {
  object::Symbol symbol = encode_function(fn, make_safe);
  symbol.linkage = source.linkage;
  if (symbol.kernel && source.kernel) symbol.kernel->signature = source.kernel->signature;
  return symbol;
}

}  // namespace lanewise::codegen
