#include "machine_run.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "check/check.h"
#include "codegen/encode/encode.h"
#include "codegen/passes.h"
#include "emulator/emulator.h"
#include "mir/text.h"
#include "mir/verify.h"
#include "object/write.h"
#include "support/format.h"

namespace lanewise::codegen {
namespace {

constexpr size_t kLaneBytes = 64;
constexpr size_t kResultOffset = 32;

constexpr std::string_view kPrologue = R"(b0:
  {%s0,%s1}@s0.fixed, %v2@v0.fixed = start
  {%s6,%s7}.early_clobber = s_load_b64 {%s0,%s1}, null [space=constant invariant]
  %v3 = v_lshlrev_b32 6, %v2
  %v20 = v_or_b32 %s6, %v3
  %v5 = v_mov_b32 %s7
  %v4 = v_mov_b32 %v20
  %v21 = v_or_b32 16, %v4
  %v22 = v_or_b32 32, %v4
  {%v10,%v11,%v12,%v13} = flat_load_b128 {%v4,%v5}, off
  {%v14,%v15} = flat_load_b64 {%v21,%v5}, off
)";

}  // namespace

mir::Function machine_kernel(std::string_view processor, std::string_view body, std::string_view fields) {
  return mir::parse(format_text(
      "function @k {} wave64 [kernarg_ptr work_item_id_x user_sgprs=2 lds_bytes=8192 max_group_size=64 "
      "max_sgprs=96 max_vgprs=256 {}]\n{}{}\n"
      "  flat_store_b64 {{%v22,%v5}}, off, {{%v98,%v99}}\n  s_endpgm\n",
      processor, fields, kPrologue, body));
}

void run_passes(mir::Function& fn, std::string_view first, std::string_view last) {
  mir::Analyses analyses(fn);
  const auto named = [](std::string_view name) { return std::ranges::find(passes(), name, &Pass::name); };
  for (const Pass& pass : std::span(named(first), named(last) + 1)) {
    pass.run(fn, analyses);
    analyses.verify();
  }
}

std::vector<LaneResult> run_kernel(mir::Function& fn, const std::vector<LaneInputs>& inputs) {
  mir::verify(fn);
  run_passes(fn, "number-whole-wave", passes().back().name);
  object::Symbol symbol = encode_function(fn, make_safe);
  symbol.linkage = Linkage::exported;
  if (symbol.kernel) {
    symbol.kernel->signature = {
        .arguments = {{.value_kind = "global_buffer", .address_space = "global", .size = 8}},
        .kernarg_bytes = 8};
    symbol.kernel->signature.max_group_size = kLanes;
  }
  object::Image image{.target = fn.target};
  image.symbols.add(std::move(symbol));
  const std::string code = object::write_code_object(image);
  for (const check::Finding& finding : check::check(object::read_code_object(code)))
    ADD_FAILURE() << to_string(finding);

  emulator::Launch launch{.kernel = "k", .global_size = {kLanes, 1, 1}, .local_size = {kLanes, 1, 1}};
  std::vector<uint8_t> bytes(kLanes * kLaneBytes);
  for (size_t lane = 0; lane < kLanes; ++lane)
    std::memcpy(&bytes[lane * kLaneBytes], &inputs[lane], sizeof(LaneInputs));
  launch.arguments.push_back({.kind = emulator::Argument::Kind::buffer, .bytes = std::move(bytes)});
  emulator::run(code, launch);
  std::vector<LaneResult> results(kLanes);
  for (size_t lane = 0; lane < kLanes; ++lane)
    std::memcpy(&results[lane], &launch.arguments[0].bytes[lane * kLaneBytes + kResultOffset],
                sizeof(LaneResult));
  return results;
}

std::vector<LaneInputs> random_inputs() {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test repeats itself.
  std::vector<LaneInputs> inputs(kLanes);
  for (LaneInputs& lane : inputs) std::ranges::generate(lane, std::ref(random));
  return inputs;
}

size_t count_lines(const mir::Function& fn, std::string_view text) {
  size_t count = 0;
  for (const mir::Block& block : fn.blocks) {
    count += std::ranges::count_if(block.insts, [&](const mir::Inst* inst) {
      return mir::print(fn, *inst).find(text) != std::string::npos;
    });
  }
  return count;
}

}  // namespace lanewise::codegen
