#include "object/code_object.h"

#include <algorithm>

#include "support/error.h"
#include "support/nearest.h"

namespace lanewise::object {

const LoadedKernel& CodeObject::kernel(std::string_view name) const {
  std::vector<std::string_view> names;
  for (const LoadedKernel& candidate : kernels) {
    if (candidate.name() == name) return candidate;
    names.push_back(candidate.name());
  }
  if (names.empty()) fail_usage("no kernel named '{}'; the code object has none", name);
  fail_usage("no kernel named '{}'; the nearest is '{}'", name, nearest(name, names));
}

const LoadedSymbol* CodeObject::find_symbol(std::string_view name) const {
  const auto found = std::ranges::find(symbols, name, &LoadedSymbol::name);
  return found == symbols.end() ? nullptr : &*found;
}

const Segment* CodeObject::segment_at(uint64_t address, uint64_t size) const {
  const auto after = std::ranges::upper_bound(segments, address, {}, &Segment::address);
  if (after == segments.begin()) return nullptr;
  const Segment& segment = after[-1];
  return size <= segment.size && address - segment.address <= segment.size - size ? &segment : nullptr;
}

std::span<const uint8_t> CodeObject::bytes_at(uint64_t address, uint64_t size) const {
  const Segment* segment = segment_at(address, size);
  if (segment == nullptr || address - segment->address + size > segment->bytes.size()) {
    fail("corrupt code object: no segment holds {} bytes at {:#x}", size, address);
  }
  return std::span(segment->bytes).subspan(address - segment->address, size);
}

}  // namespace lanewise::object
