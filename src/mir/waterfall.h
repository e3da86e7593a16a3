#pragma once

// An instruction whose scalar operands differ between lanes runs once for each distinct value of them, with
// only the lanes that have that value on. Until codegen/lower/waterfalls.h makes the loop, it is one `Inst`:
//
//   - `Inst::waterfall` has a bit for each such use, which is in VGPRs;
//   - its own defs are followed by early-clobber SGPR temporaries: one as wide as each of those uses, in
//     their order, then a lane mask for the exec to restore and one for the lanes that are still to run;
//   - it clobbers SCC, and leaves exec as it was.
//
// Each lane runs the instruction once, so VGPR results may share registers with uses as they otherwise would.

#include "mir/function.h"

namespace lanewise::mir {

/// Makes a loop over the uses that `looped` has bits for, by adding the temporaries. The instruction may be
/// a pseudo instruction; it must keep the two masks.
void make_waterfall(Function& fn, Inst& inst, unsigned looped);

/// The last defs of such an instruction: its temporaries.
std::span<Operand> waterfall_temporaries(const Inst& inst);

}  // namespace lanewise::mir
