#include "emulator/descriptor_fields.h"

namespace lanewise::emulator {
namespace {

// Each field is {word, first bit, width}.

constexpr FormatFields kSplitBufferFormat{.data = {3, 15, 4}, .numeric = {3, 12, 3}};

constexpr PerGeneration<FormatFields> kBufferFormats({
    {Generation::gfx7, kSplitBufferFormat},
    {Generation::gfx8, kSplitBufferFormat},
    {Generation::gfx9, kSplitBufferFormat},
    {Generation::gfx10, {.data = {3, 12, 7}}},
    {Generation::gfx11, {.data = {3, 12, 6}}},
    {Generation::gfx12, {.data = {3, 12, 6}}},
});

constexpr ImageFields kGfx7Image{
    .format = {.data = {1, 20, 6}, .numeric = {1, 26, 4}},
    .width = {2, 0, 14},
    .height = {2, 14, 14},
    .last_slice = {4, 0, 13},
    .first_layer = {5, 0, 13},
    .last_layer = {5, 13, 13},
    .pitch = {4, 13, 14},
    .always_has_pitch = true,
    .levels = {{{3, 12, 8}}},
    .samples_log2 = {3, 16, 4},
    .srgb_format = 10 | 9 << FormatFields::kNumericShift,
    .linear_tiling = 8,
};

constexpr ImageFields kGfx9Image = [] {
  ImageFields fields = kGfx7Image;
  fields.last_layer = fields.last_slice;
  fields.pitch.width = 16;
  fields.linear_tiling = 0;
  return fields;
}();

constexpr ImageFields kGfx10Image{
    .format = {.data = {1, 20, 9}},
    .width = {1, 30, 2},
    .width_high = {2, 0, 12},
    .height = {2, 14, 14},
    .last_slice = {4, 0, 13},
    .first_layer = {4, 16, 13},
    .last_layer = {4, 0, 13},
    .pitch = {4, 0, 14},
    .levels = {{{3, 12, 8}}},
    .samples_log2 = {3, 16, 4},
    .srgb_format = 130,
};

constexpr ImageFields kGfx11Image = [] {
  ImageFields fields = kGfx10Image;
  fields.format.data.width = 8;
  fields.levels[1] = {1, 16, 4};
  fields.srgb_format = 66;
  return fields;
}();

constexpr ImageFields kGfx12Image{
    .format = {.data = {1, 17, 8}},
    .width = {1, 30, 2},
    .width_high = {2, 0, 14},
    .height = {2, 14, 16},
    .last_slice = {4, 0, 14},
    .first_layer = {4, 16, 14},
    .last_layer = {4, 0, 14},
    .pitch = {4, 0, 16},
    .levels = {{{1, 12, 5}, {1, 25, 5}, {3, 15, 5}}},
    .samples_log2 = {3, 15, 5},
    .srgb_format = 66,
};

constexpr PerGeneration<ImageFields> kImages({
    {Generation::gfx7, kGfx7Image},
    {Generation::gfx8, kGfx7Image},
    {Generation::gfx9, kGfx9Image},
    {Generation::gfx10, kGfx10Image},
    {Generation::gfx11, kGfx11Image},
    {Generation::gfx12, kGfx12Image},
});

}  // namespace

FormatFields buffer_format_fields(Generation generation) { return kBufferFormats[generation]; }

const ImageFields& image_fields(Generation generation) { return kImages[generation]; }

}  // namespace lanewise::emulator
