#include "isa/request.h"

#include <algorithm>

namespace lanewise::isa {

std::vector<Issue> parse_lines(std::string_view text, Target target) {
  std::vector<Issue> issues;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (!Scanner(line).at_end()) issues.push_back(parse(line, target));
  }
  return issues;
}

bool keeps_part_of_result(const Inst& inst) {
  using enum Trait;
  const InstInfo& row = info(inst.op);
  if (!inst.defs[0].reg.is_vgpr() || row.traits.has(last_use_is_def)) return false;
  return is_dpp16(inst.form) || inst.modifiers.tfe || is_16_bit(row.defs[0].type) ||
         (row.unit == Unit::matrix && is_16_bit(row.uses[2].type)) ||
         row.traits.has_any({writes_low_half, writes_high_half, lane_controls});
}

}  // namespace lanewise::isa
