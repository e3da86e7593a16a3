// The code that stands in for firmware that cannot preload a kernel's arguments.

#include <algorithm>
#include <bit>

#include "isa/codec.h"
#include "object/describe.h"
#include "support/error.h"

namespace lanewise::object {
namespace {

bool preloads(const Symbol& symbol) { return symbol.kernel && symbol.kernel->preloaded_dwords != 0; }

isa::Reg kernarg_pointer(KernelInputs inputs) {
  using enum KernelInput;
  LW_ASSERT(inputs.has(kernarg_ptr));
  unsigned before = 0;
  for (const KernelInput input : {private_segment_buffer, dispatch_ptr, queue_ptr}) {
    if (inputs.has(input)) before += input_dwords(input);
  }
  return isa::sgpr(before);
}

std::vector<uint32_t> prologue(const Kernel& kernel, Target target) {
  using enum isa::Op;
  constexpr std::array kLoads{s_load_b32, s_load_b64, s_load_b128, s_load_b256};
  constexpr unsigned kDwords = kPreloadPrologueBytes / 4;
  LW_ASSERT(target.has(Feature::argument_preload) && kernel.preloaded_dwords < kernel.user_sgprs);
  std::vector<uint32_t> code;
  for (unsigned done = 0; done < kernel.preloaded_dwords;) {
    const unsigned left = kernel.preloaded_dwords - done, first = kernel.user_sgprs - left;
    // A tuple of SGPRs must be aligned.
    const unsigned widest = first % 4 == 0 ? 8 : first % 2 == 0 ? 2 : 1;
    const unsigned dwords = std::bit_floor(std::min(left, widest));
    isa::encode(isa::Inst{.op = kLoads[std::countr_zero(dwords)],
                          .defs = {{{isa::sgpr(first)}}},
                          .uses = {{{kernarg_pointer(kernel.inputs)}, {isa::kNull}}},
                          .modifiers = {.offset = static_cast<int32_t>(4 * done)}},
                target, code);
    done += dwords;
  }
  isa::encode(isa::Inst{.op = s_waitcnt}, target, code);
  const auto skipped = static_cast<int32_t>(kDwords - code.size() - 1);
  isa::encode(isa::Inst{.op = s_branch, .modifiers = {.offset = skipped}}, target, code);
  code.resize(kDwords, kNopWord);
  return code;
}

}  // namespace

std::optional<Image> with_preload_prologues(const Image& image) {
  if (std::ranges::none_of(image.symbols, preloads)) return std::nullopt;
  Image completed = image;
  for (Symbol& symbol : completed.symbols) {
    if (!symbol.kernel || !preloads(symbol)) continue;
    const std::vector<uint32_t> code = prologue(*symbol.kernel, image.target);
    const auto* bytes = reinterpret_cast<const uint8_t*>(code.data());
    symbol.bytes.insert(symbol.bytes.begin(), bytes, bytes + kPreloadPrologueBytes);
    symbol.size += kPreloadPrologueBytes;
    for (Relocation& relocation : symbol.relocations) relocation.offset += kPreloadPrologueBytes;
    for (LineRow& row : symbol.lines) row.offset += row.offset == 0 ? 0 : kPreloadPrologueBytes;
    symbol.debug.prologue_end += kPreloadPrologueBytes;
  }
  return completed;
}

}  // namespace lanewise::object
