#include "listing.h"

#include <set>

#include "isa/codec.h"
#include "mir/machine.h"
#include "mir/text.h"
#include "mir/verify.h"
#include "support/format.h"

namespace lanewise::codegen {
namespace {

std::string assembly(mir::Issue issue, Target target) {
  isa::Issue machine{mir::to_machine(*issue[0], target)};
  if (issue.size() == 2) machine.paired = mir::to_machine(*issue[1], target);
  return isa::print(machine, target);
}

}  // namespace

mir::Function allocated(std::string_view code, std::string_view header) {
  mir::Function fn = mir::parse(format_text("function @f {}\nb0:\n{}\ns_endpgm", header, code));
  fn.allocated = true;
  fn.budget = {.sgprs = fn.target.processor->sgprs, .vgprs = fn.target.processor->vgprs};
  if (fn.target.has(Feature::accumulator_registers)) fn.budget.agprs = fn.budget.vgprs;
  mir::verify(fn);
  return fn;
}

Lines listing(const mir::Function& fn) {
  Lines lines;
  for (const mir::Block& block : fn.blocks) {
    mir::for_each_issue(fn, block, [&](mir::Issue issue) { lines.push_back(assembly(issue, fn.target)); });
  }
  return lines;
}

Lines additions(PassList passes, std::string_view code, std::string_view header) {
  mir::Function fn = allocated(code, header);
  std::set<const mir::Inst*> original;
  for (const mir::Block& block : fn.blocks) original.insert(block.insts.begin(), block.insts.end());
  for (const auto pass : passes) pass(fn);
  mir::verify(fn);
  Lines lines;
  std::string added;
  for (const mir::Block& block : fn.blocks) {
    mir::for_each_issue(fn, block, [&](mir::Issue issue) {
      if (!original.contains(issue[0])) {
        added += (added.empty() ? "" : "; ") + assembly(issue, fn.target);
      } else if (!added.empty()) {
        lines.push_back(format_text("{} < {}", added, issue[0]->info().name));
        added.clear();
      }
    });
  }
  return lines;
}

std::string repeat(std::string_view lines, unsigned count) {
  std::string text;
  while (count-- > 0) text.append(lines).push_back('\n');
  return text;
}

}  // namespace lanewise::codegen
