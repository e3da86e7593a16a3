#pragma once

// The face of a cube map that a direction points at, as the Vulkan specification selects it.

#include "frontend/spirv/translator.h"

namespace lanewise::frontend::spirv {

class CubeFace {
 public:
  /// `direction` is three floats.
  CubeFace(const Floats& f, Parts direction);

  /// A float from 0 to 5, for +X, -X, +Y, -Y, +Z and -Z.
  Value index() const { return index_; }
  /// The two coordinates on the face, which spans 1 around `centre`.
  Parts coordinates(double centre) const;
  /// How those change when the direction changes by `step`.
  Parts gradient(Parts step) const;

 private:
  Floats f_;
  Value index_;
  Value twice_major_;
  Value scale_;
  std::array<Value, 2> from_centre_;
};

}  // namespace lanewise::frontend::spirv
