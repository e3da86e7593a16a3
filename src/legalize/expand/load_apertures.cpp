#include "legalize/expand/load_apertures.h"

#include <algorithm>

#include "ir/idioms.h"
#include "ir/rewrite.h"
#include "legalize/abi/pass_inputs.h"

namespace lanewise::legalize {

using namespace ir;

Preserved load_apertures(const Module& module, Function& fn, Analyses& /*analyses*/) {
  if (module.target.has(Feature::aperture_registers)) return Preserved::all;
  if (std::ranges::none_of(fn.insts, [](const Inst& inst) { return inst.op == Op::aperture; }))
    return Preserved::all;
  Rewriter rewriter(fn);
  Builder& build = rewriter.builder();
  rewriter.run([&](Value value) {
    if (fn[value].op != Op::aperture) return value;
    const bool local = fn[value].as<AddressSpace>() == AddressSpace::local;
    return load_hidden_argument(build, find_hidden_arguments(build),
                                local ? model::Hidden::shared_base : model::Hidden::private_base);
  });
  return Preserved::cfg;
}

}  // namespace lanewise::legalize
