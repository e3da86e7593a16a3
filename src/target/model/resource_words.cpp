#include "target/model/resource_words.h"

namespace lanewise::model {
namespace {

using enum Generation;

// The fields that Mesa's ac_build_raw_buffer_descriptor sets: one 32-bit float, with the channels in order.
constexpr uint32_t kChannelsInOrder = 4 | 5 << 3 | 6 << 6 | 7 << 9;  // DST_SEL_X to DST_SEL_W
constexpr uint32_t kSplitFloat32 = 7 << 12 | 4 << 15;                // NUM_FORMAT and DATA_FORMAT
constexpr uint32_t kUnifiedFloat32 = 22 << 12;                       // FORMAT
constexpr uint32_t kResourceLevel = 1 << 24;                         // RESOURCE_LEVEL
constexpr uint32_t kRawRangeCheck = 3 << 28;                         // OOB_SELECT

constexpr PerGeneration<uint32_t> kRawFormats{{
    {gfx7, kChannelsInOrder | kSplitFloat32},
    {gfx8, kChannelsInOrder | kSplitFloat32},
    {gfx9, kChannelsInOrder | kSplitFloat32},
    {gfx10, kChannelsInOrder | kUnifiedFloat32 | kRawRangeCheck | kResourceLevel},
    {gfx11, kChannelsInOrder | kUnifiedFloat32 | kRawRangeCheck},
    {gfx12, kChannelsInOrder | kUnifiedFloat32 | kRawRangeCheck},
}};

}  // namespace

uint32_t raw_buffer_format(Target target) { return kRawFormats[target.generation()]; }

}  // namespace lanewise::model
