#include "opt/calls/preload_arguments.h"

#include <algorithm>
#include <array>

#include "ir/analysis/accesses.h"
#include "ir/analysis/pointers.h"
#include "ir/rewrite.h"
#include "target/model/launch.h"
#include "target/model/resource_words.h"

namespace lanewise::opt {
namespace {

using namespace ir;

unsigned free_user_sgprs(Target target, const Function& fn, const Kernel& kernel) {
  KernelInputs pointers = KernelInput::kernarg_ptr;
  for (const Block& block : fn.blocks) {
    for (const Value value : block.insts) {
      if (fn[value].op == Op::dispatch_ptr) pointers.set(KernelInput::dispatch_ptr);
      if (fn[value].op == Op::queue_ptr) pointers.set(KernelInput::queue_ptr);
      if (fn[value].op == Op::dispatch_id) pointers.set(KernelInput::dispatch_id);
    }
  }
  const bool has_resource = !target.has(Feature::architected_scratch);
  pointers.set(KernelInput::flat_scratch_init, has_resource && kernel.flat_scratch);
  return model::kMaxUserSgprs - 2 * std::popcount(pointers.bits()) -
         (has_resource ? model::kBufferResourceDwords : 0);
}

}  // namespace

Preserved preload_arguments(const Module& module, Function& fn, Analyses& /*analyses*/) {
  if (!fn.kernel || fn.kernel->preloadable_dwords == 0 || !module.target.has(Feature::argument_preload))
    return Preserved::all;
  Kernel& kernel = *fn.kernel;
  const int64_t limit = std::min(kernel.preloadable_dwords, free_user_sgprs(module.target, fn, kernel));
  Rewriter rewriter(fn);
  Builder& build = rewriter.builder();
  rewriter.run([&](Value value) {
    const Inst inst = fn[value];
    if (inst.op != Op::load || inst.type < Type::b32 || !is_plain(inst.access())) return value;
    const Address address = split_address(fn, inst.operand(0));
    if (!address.base || fn[address.base].op != Op::kernarg_ptr || address.offset % 4 != 0) return value;
    const int64_t first = address.offset / 4;
    const unsigned count = dwords_of(inst.type);
    if (first < 0 || first + count > limit) return value;
    kernel.preloaded_dwords = std::max<uint32_t>(kernel.preloaded_dwords, first + count);
    std::array<Value, kMaxTupleDwords> dwords;
    for (unsigned i = 0; i < count; ++i)
      dwords[i] = build.emit(Op::preloaded_argument, Type::b32, {}, Index(first + i));
    return count == 1 ? dwords[0] : build.emit(Op::tuple, inst.type, std::span(dwords).first(count));
  });
  return Preserved::cfg;
}

}  // namespace lanewise::opt
