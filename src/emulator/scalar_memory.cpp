// Scalar loads.

#include <charconv>

#include "emulator/buffer.h"
#include "emulator/semantics.h"

namespace lanewise::emulator {
namespace {

constexpr unsigned kMaxDwords = 16;

void scalar_load(Wave& wave, const isa::Inst& inst, unsigned dwords, bool from_buffer) {
  const u64 offset = wave.read_scalar(inst.uses[1].reg, Type::b32) + inst.modifiers.offset;
  std::array<u32, kMaxDwords> words{};
  const std::span<u8> bytes = bytes_of(words, size_t{4} * dwords);
  if (from_buffer) {
    const BufferResource resource(wave, inst.uses[0].reg);
    for (unsigned at = 0; at < bytes.size(); at += 4) {
      const std::optional<u64> address = resource.scalar_address(offset + at);
      if (address) load_through_scalar_cache(wave, *address, bytes.subspan(at, 4));
    }
  } else {
    load_through_scalar_cache(wave, wave.read_scalar(inst.uses[0].reg, Type::b64) + offset, bytes);
  }
  wave.waits.issue(Queue::scalar);
  if (inst.defs[0].reg == isa::kNull) return;
  for (unsigned n = 0; n < dwords; ++n) wave.load_sgpr(inst.defs[0].reg + n, words[n]);
}

}  // namespace

Action bind_scalar_load(const isa::Inst& inst, std::string_view name) {
  const bool from_buffer = take(name, "s_buffer_load_b");
  if (!from_buffer && !take(name, "s_load_b")) return {};
  unsigned bits = 0;
  std::from_chars(name.data(), name.data() + name.size(), bits);
  if (bits < 32 || bits > 32 * kMaxDwords) return {};
  return [=](Wave& wave) { scalar_load(wave, inst, bits / 32, from_buffer); };
}

}  // namespace lanewise::emulator
