#include "frontend/spirv/cubes.h"

namespace lanewise::frontend::spirv {

CubeFace::CubeFace(const Floats& f, Parts direction) : f_(f) {
  const auto part = [&](Op op) { return f.out.emit(op, Type::b32, direction.first(3)); };
  index_ = part(Op::cube_id);
  twice_major_ = part(Op::cube_ma);
  scale_ = f.div(f.like(index_, 1), f.op(Op::fabs, {twice_major_}));
  from_centre_ = {f.mul(part(Op::cube_sc), scale_), f.mul(part(Op::cube_tc), scale_)};
}

Parts CubeFace::coordinates(double centre) const {
  return f_.out.generate(2, [&](unsigned i) { return f_.add(from_centre_[i], f_.like(index_, centre)); });
}

/// The quotient rule, on `minor / (2 |major|)`.
Parts CubeFace::gradient(Parts step) const {
  Emitter& out = f_.out;
  const Value on_z = out.fcmp(ir::FloatPredicate::oge, index_, f_.like(index_, 4));
  const Value past_x = out.fcmp(ir::FloatPredicate::oge, index_, f_.like(index_, 2));
  const auto by_axis = [&](Value x, Value y, Value z) {
    return out.select(on_z, z, out.select(past_x, y, x));
  };
  const Value sign = f_.op(Op::fcopysign, {f_.like(index_, 1), twice_major_});
  const Parts outward = out.generate(3, [&](unsigned i) { return f_.mul(step[i], sign); });
  const Value down = f_.op(Op::fneg, {step[1]});
  const std::array minor{by_axis(f_.op(Op::fneg, {outward[2]}), step[0], outward[0]),
                         by_axis(down, outward[2], down)};
  const Value major = f_.mul(by_axis(outward[0], outward[1], outward[2]), f_.like(index_, 2));
  return out.generate(
      2, [&](unsigned i) { return f_.mul(f_.sub(minor[i], f_.mul(from_centre_[i], major)), scale_); });
}

}  // namespace lanewise::frontend::spirv
