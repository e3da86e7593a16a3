#include "isa/halves.h"

#include <algorithm>

namespace lanewise::isa {

/// llvm-objdump 22 shows no op_sel in the long form of a short instruction, or in these.
bool tools_read_halves(const InstInfo& row) {
  using enum Op;
  constexpr std::array kMisread{v_mul_lo_u16,  v_min_u16,     v_min_i16,     v_max_u16,
                                v_max_i16,     v_lshlrev_b16, v_lshrrev_b16, v_ashrrev_i16,
                                v_cndmask_b16, v_and_b16,     v_or_b16,      v_xor_b16};
  return !is_short_vector(row.format) &&
         std::ranges::none_of(kMisread, [&](Op op) { return info(op).name == row.name; });
}

}  // namespace lanewise::isa
