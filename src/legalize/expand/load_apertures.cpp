#include "legalize/expand/load_apertures.h"

#include <algorithm>

#include "ir/idioms.h"
#include "ir/rewrite.h"
#include "legalize/abi/pass_inputs.h"

namespace lanewise::legalize {

using namespace ir;

/// Where `amd_queue_t` holds the high halves of the apertures (amd_hsa_queue.h).
constexpr uint32_t kQueueSharedBase = 0x40, kQueuePrivateBase = 0x44;

Preserved load_apertures(const Module& module, Function& fn, Analyses& /*analyses*/) {
  const std::optional<ImplicitInput> source = aperture_source(module.target, module.code_object_version);
  if (!source) return Preserved::all;
  if (std::ranges::none_of(fn.insts, [](const Inst& inst) { return inst.op == Op::aperture; }))
    return Preserved::all;
  Rewriter rewriter(fn);
  Builder& build = rewriter.builder();
  rewriter.run([&](Value value) {
    if (fn[value].op != Op::aperture) return value;
    const bool local = fn[value].as<AddressSpace>() == AddressSpace::local;
    const Value base = find_pointer_input(build, *source);
    if (source == ImplicitInput::implicitarg_ptr)
      return load_hidden_argument(build, base,
                                  local ? model::Hidden::shared_base : model::Hidden::private_base);
    const Value offset = build.constant(Type::b64, local ? kQueueSharedBase : kQueuePrivateBase);
    return build.load(Type::b32, build.op(Op::ptr_add, {base, offset}, Flag::in_bounds),
                      {.space = AddressSpace::constant, .align_log2 = 2, .flags = AccessFlag::invariant});
  });
  return Preserved::cfg;
}

}  // namespace lanewise::legalize
