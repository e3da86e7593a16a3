// The input is read both as a line of assembly and as machine code. Whatever has an encoding must decode
// again.

#include <cstring>

#include "fuzzer.h"
#include "isa/codec.h"

void lanewise::fuzz(std::string_view input) {
  for (const uint8_t wave_size : {32, 64}) {
    const Target target{processors().data(), wave_size};
    std::vector<uint32_t> code;
    if (accepts([&] { isa::encode(isa::parse(input, target), target, code); }))
      LW_ASSERT(isa::decode(code, target).has_value());

    code.assign(input.size() / 4, 0);
    if (!code.empty()) std::memcpy(code.data(), input.data(), 4 * code.size());
    if (const auto decoded = isa::decode(code, target)) LW_ASSERT(!isa::print(*decoded, target).empty());
  }
}
