#include "target/model/code_layout.h"

namespace lanewise::model {
namespace {

using enum Generation;

// The amounts are those that llc 22 writes.
constexpr PerGeneration<CodePadding> kPadding{{
    {gfx7, {}},
    {gfx8, {}},
    {gfx9, {}},
    {gfx10, {.line_bytes = 64, .lines = 3}},
    {gfx11, {.line_bytes = 128, .lines = 3}},
    {gfx12, {.line_bytes = 128, .lines = 3}},
}};
constexpr CodePadding kDeepPrefetchPadding{.is_nops = true, .line_bytes = 64, .lines = 16};

}  // namespace

CodePadding code_padding(Target target) {
  return target.has(Feature::deep_code_prefetch) ? kDeepPrefetchPadding : kPadding[target.generation()];
}

}  // namespace lanewise::model
