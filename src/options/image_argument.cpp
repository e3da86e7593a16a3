#include "options/image_argument.h"

#include <algorithm>
#include <span>

#include "options/npy.h"
#include "options/values.h"
#include "support/error.h"

namespace lanewise::options {
namespace {

using emulator::ImageLayout;
using Geometry = ImageLayout::Geometry;
using Number = ImageLayout::Number;

// Each is in the order of its enumeration.
constexpr std::string_view kGeometries[] = {"1d",       "2d",   "3d",        "1darray", "2darray",
                                            "1dbuffer", "cube", "cubearray", "2dms",    "2dmsarray"};
constexpr std::string_view kOrders[] = {"rgba", "bgra", "argb", "abgr", "alpha", "intensity", "luminance"};
constexpr std::string_view kAddressings[] = {"edge", "border", "repeat", "mirror"};
constexpr std::string_view kFilters[] = {"nearest", "linear"};
constexpr std::string_view kCoordinates[] = {"unnormalized", "normalized"};
constexpr std::string_view kComparisons[] = {"never",   "less",     "equal",  "lequal",
                                             "greater", "notequal", "gequal", "always"};

/// The axes of an array besides its channels, by `Geometry`.
constexpr unsigned kAxes[] = {1, 2, 3, 2, 3, 1, 3, 4, 3, 4};

template <typename Choice>
bool try_choice(std::span<const std::string_view> names, std::string_view word, Choice& choice) {
  const auto found = std::ranges::find(names, word);
  if (found != names.end()) choice = static_cast<Choice>(found - names.begin());
  return found != names.end();
}

Number number_of(char kind, bool normalized) {
  if (kind == 'u') return normalized ? Number::unorm : Number::uint;
  if (kind == 'i') return normalized ? Number::snorm : Number::sint;
  if (kind != 'f' || normalized)
    fail_usage("an image holds floats or integers, and only integers take 'norm'");
  return Number::real;
}

ImageLayout parse_image_layout(const NpyArray& array, std::string_view options) {
  ImageLayout layout;
  bool normalized = false;
  for (const std::string_view word : split_at_commas(options)) {
    normalized |= word == "norm";
    if (word.empty() || word == "norm" || try_choice(kGeometries, word, layout.geometry) ||
        try_choice(kOrders, word, layout.order))
      continue;
    fail_usage("'{}' is not an image's geometry, its channel order or 'norm'", word);
  }
  const unsigned axes = kAxes[static_cast<size_t>(layout.geometry)];
  if (array.shape.size() != axes && array.shape.size() != axes + 1) {
    fail_usage("the array of a {} image has {} axes, or one more for channels, not {}",
               kGeometries[static_cast<size_t>(layout.geometry)], axes, array.shape.size());
  }
  const auto extent = [&](unsigned axis) { return std::min<uint64_t>(array.shape[axis], UINT32_MAX); };
  unsigned left = axes;
  if (layout.geometry == Geometry::d2_msaa || layout.geometry == Geometry::d2_msaa_array)
    layout.samples = extent(--left);
  for (unsigned axis = 0; axis < layout.size.size() && left > 0; ++axis) layout.size[axis] = extent(--left);
  if (layout.geometry == Geometry::cube_array) {
    if (layout.size[2] != 6) fail_usage("a cube has 6 faces, not {}", layout.size[2]);
    layout.size[2] = std::min<uint64_t>(extent(0) * 6, UINT32_MAX / 6 * 6);
  }
  if (layout.geometry == Geometry::d1_array) std::swap(layout.size[1], layout.size[2]);
  layout.channels = array.shape.size() == axes ? 1 : extent(axes);
  layout.channel_bytes = array.element_bytes;
  layout.number = number_of(array.kind, normalized);
  return layout;
}

}  // namespace

emulator::Argument image_from_npy(std::string_view file, std::string_view options) {
  const NpyArray array = describe_npy(file);
  return {.kind = emulator::Argument::Kind::image,
          .bytes = {file.begin() + array.data_offset, file.end()},
          .image = parse_image_layout(array, options)};
}

emulator::SamplerState parse_sampler(std::string_view options) {
  emulator::SamplerState state;
  for (const std::string_view word : split_at_commas(options)) {
    if (word.empty() || try_choice(kAddressings, word, state.addressing) ||
        try_choice(kFilters, word, state.linear) || try_choice(kCoordinates, word, state.normalized) ||
        try_choice(kComparisons, word, state.comparison))
      continue;
    fail_usage("'{}' is not a sampler's filter, its address mode, its comparison or 'normalized'", word);
  }
  return state;
}

}  // namespace lanewise::options
