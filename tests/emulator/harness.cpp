#include "harness.h"

#include <sstream>

#include "isa/codec.h"
#include "object/write.h"
#include "support/error.h"

namespace lanewise::emulator {
namespace {

std::string build(const Snippet& snippet) {
  object::Image image{.target = {&processor_named("gfx1100"), static_cast<uint8_t>(snippet.wave_size)}};
  std::istringstream lines("s_load_b64 s[2:3], s[0:1], 0x0; v_lshlrev_b32 v1, 2, v0; s_waitcnt lgkmcnt(0);" +
                           std::string(snippet.code) + "; global_store_b32 v1, v2, s[2:3]; s_endpgm");
  Dwords code;
  for (std::string line; std::getline(lines >> std::ws, line, ';');) {
    isa::encode(isa::parse(line, image.target), image.target, code);
  }
  const object::Kernel kernel{
      .signature = {.arguments = {{.value_kind = "global_buffer", .address_space = "global", .size = 8}},
                    .kernarg_bytes = 8},
      .inputs = {KernelInput::kernarg_ptr, KernelInput::group_id_x, KernelInput::work_item_id_x},
      .user_sgprs = 15,
      .float_mode = snippet.mode,
      .resources = {
          .sgprs = 32, .vgprs = 32, .lds_bytes = snippet.lds_bytes, .scratch_bytes = snippet.scratch_bytes}};
  image.symbols.add({.name = "snippet",
                     .linkage = Linkage::exported,
                     .align = 256,
                     .size = 4 * code.size(),
                     .bytes = buffer_of(code).bytes,
                     .kernel = kernel});
  return object::write_code_object(image);
}

}  // namespace

Dwords Snippet::run() const {
  Dwords initial = buffer;
  initial.resize(std::max<size_t>(items, buffer.size()));
  Launch launch{.kernel = "snippet",
                .global_size = {items, 1, 1},
                .local_size = {items, 1, 1},
                .step_limit = 20000,
                .arguments = {buffer_of(initial)},
                .ended_waves_leave_barriers = ended_waves_leave_barriers};
  emulator::run(build(*this), launch);
  return contents<uint32_t>(launch.arguments[0]);
}

std::string Snippet::fault() const {
  try {
    run();
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace lanewise::emulator
