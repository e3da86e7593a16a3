#pragma once

// What the verifier's files share.

#include <string_view>

#include "mir/function.h"

namespace lanewise::mir {

/// An instruction under scrutiny, or a block if there is none.
struct Site {
  const Function& fn;
  BlockId block;
  const Inst* inst = nullptr;

  [[noreturn]] void reject(std::string_view problem) const;

  void require(bool condition, std::string_view problem) const {
    if (!condition) reject(problem);
  }
};

/// Visits the phis and then the instructions of each block.
template <typename Visit>
void for_each_site(const Function& fn, Visit visit) {
  for (const BlockId block : fn.blocks.ids()) {
    for (const Inst* phi : fn[block].phis) visit(Site{fn, block, phi});
    for (const Inst* inst : fn[block].insts) visit(Site{fn, block, inst});
  }
}

/// The blocks that a phi's uses follow.
inline const EdgeList& phi_sources(const Function& fn, BlockId block, const Inst& phi) {
  return lives_on_lane_graph(fn.bank(phi.def().value())) ? fn[block].lane_predecessors
                                                         : fn[block].wave_predecessors;
}

void verify_operands(const Site& site);
void verify_ssa(const Function& fn);

}  // namespace lanewise::mir
