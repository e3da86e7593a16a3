#pragma once

// The code generator's stages, for the driver: `select`, then each of `passes()`, then `emit`.

#include <span>
#include <string_view>

#include "ir/analysis/analyses.h"
#include "mir/analysis/analyses.h"
#include "mir/convention.h"
#include "object/image.h"

namespace lanewise::codegen {

/// What the user asks of register allocation.
struct Limits {
  uint32_t sgprs = UINT32_MAX;
  uint32_t vgprs = UINT32_MAX;
  bool spill_to_lds = false;
  uint32_t dynamic_lds_bytes = 0;
};

/// Plans the wave's walk through a kernel in the IR's normal form, and selects its instructions.
mir::Function select(const ir::Module& module, const ir::Function& kernel, ir::Analyses& analyses,
                     const Limits& limits, const mir::CallContext& context = {});

/// How far a function has come, in order.
enum class Stage : uint8_t {
  ssa,
  spilled,
  allocated,
  lowered,  ///< Its only pseudo instructions are fences and scheduling barriers.
  machine,  ///< It has none.
};

Stage stage_of(const mir::Function& fn);

struct Pass {
  std::string_view name;
  mir::Preserved (*body)(mir::Function&, mir::Analyses&);
  Stage input;         ///< From `allocated` on, a later stage will do too.
  unsigned level = 0;  ///< The lowest -O level at which it runs.

  void run(mir::Function& fn, mir::Analyses& analyses) const { analyses.keep_only(body(fn, analyses)); }
};

/// In the order in which they run.
std::span<const Pass> passes();

/// What the encoder runs on the long jumps that it makes: the passes `errata`, `wait-states` and `hazards`.
void make_safe(mir::Function& fn);

/// The code, with its resources in `kernel` even if it is none. A relocation's symbol counts the module's
/// globals and then its functions.
object::Symbol emit(const ir::Function& source, const mir::Function& fn);

}  // namespace lanewise::codegen
