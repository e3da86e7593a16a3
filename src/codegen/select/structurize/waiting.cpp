#include "codegen/select/structurize/waiting.h"

#include <algorithm>

#include "mir/builder.h"

namespace lanewise::codegen {

using mir::Operand;

const Waiting* find_waiting(const WaitingState& state, uint32_t position) {
  const auto found = std::ranges::lower_bound(state, position, {}, &Waiting::position);
  return found != state.end() && found->position == position ? &*found : nullptr;
}

void set_waiting(WaitingState& state, const Waiting& entry) {
  const auto found = std::ranges::lower_bound(state, entry.position, {}, &Waiting::position);
  if (found != state.end() && found->position == entry.position) {
    *found = entry;
  } else {
    state.insert(found, entry);
  }
}

std::vector<uint32_t> waiting_positions(std::span<const WaitingState> states) {
  std::vector<uint32_t> positions;
  for (const WaitingState& state : states) {
    for (const Waiting& entry : state) positions.push_back(entry.position);
  }
  std::ranges::sort(positions);
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  return positions;
}

std::span<const Operand> join_scalars(mir::Function& fn, mir::BlockId block,
                                      std::span<const std::span<const Operand>> edges, Arena& arena) {
  if (std::ranges::all_of(edges, [&](auto scalars) { return scalars.data() == edges[0].data(); }))
    return edges[0];
  const std::span<Operand> joined = arena.allocate<Operand>(edges[0].size());
  std::vector<Operand> uses(edges.size());
  for (size_t scalar = 0; scalar < joined.size(); ++scalar) {
    for (size_t i = 0; i < edges.size(); ++i) {
      uses[i] = edges[i][scalar];
      if (!uses[i].is_off()) joined[scalar] = uses[i];
    }
    // A constant may stand for what is undefined; a value may not, since its def would not dominate.
    const auto agrees = [&](const Operand& use) {
      return mir::same_source(use, joined[scalar]) || (use.is_off() && joined[scalar].is_constant());
    };
    if (std::ranges::all_of(uses, agrees)) continue;
    joined[scalar] = fn.new_values(mir::Bank::sgpr);
    fn[block].phis.push_back(fn.create(mir::Pseudo::phi, joined.subspan(scalar, 1), uses));
  }
  return joined;
}

}  // namespace lanewise::codegen
