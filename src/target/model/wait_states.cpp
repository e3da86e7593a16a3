#include "target/model/wait_states.h"

namespace lanewise::model {
namespace {

using enum Generation;

constexpr WaitStates kGcn{
    .sgpr_to_memory = 5,
    .sgpr_to_lane_select = 4,
    .vcc_to_div_fmas = 4,
    .exec_to_dpp = 5,
    .exec_to_mfma = 4,
    .vgpr_to_dpp = 2,
    .wide_store_to_overwrite = 1,
    .m0_to_reader = 1,
    .setreg_to_access = 2,
};

/// LLVM asks for a little less on gfx7, which gets the counts of its successors all the same.
constexpr WaitStates kGfx7 = [] {
  WaitStates states = kGcn;
  states.longest_nop = 8;
  return states;
}();

constexpr WaitStates kLateForwarding = [] {
  WaitStates states = kGcn;
  states.sgpr_to_valu = 2;
  states.exec_to_lane_access = 4;
  states.forwarding = 1;
  states.wide_store_to_overwrite = 2;
  return states;
}();

constexpr PerGeneration<WaitStates> kWaitStates{{
    {gfx7, kGfx7},
    {gfx8, kGcn},
    {gfx9, kGcn},
    {gfx10, {.atomic_to_denorm_mode = 3}},
    {gfx11, {}},
    {gfx12, {.longest_nop = 128}},
}};

}  // namespace

const WaitStates& wait_states(Target target) {
  return target.has(Feature::forwarding_hazards) ? kLateForwarding : kWaitStates[target.generation()];
}

}  // namespace lanewise::model
