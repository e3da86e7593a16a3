// The constrained float intrinsics, and those that read and change the wave's rounding mode.
//
// A constrained operation's rounding argument only says what the mode is. The operation is pinned in its
// place among the changes of the mode, and rounds as the wave then does. No exception traps on these
// processors unless a debugger asks, so the exception argument needs nothing more than that the operation
// stays.

#include <llvm/IR/IntrinsicInst.h>

#include "frontend/common/emit_rounding.h"
#include "frontend/llvm/intrinsics.h"
#include "support/bits.h"

namespace lanewise::frontend {
namespace {

using Call = const IntrinsicCall&;
using ir::IntPredicate;
using Operands = Translator::Operands;
namespace id = llvm::Intrinsic;

const llvm::ConstrainedFPIntrinsic& constrained_call(Call call) {
  return llvm::cast<llvm::ConstrainedFPIntrinsic>(call.source);
}

/// As `current_rounding`, but a constant where the call says that it is to nearest.
Value rounding_of(Call call, Element element) {
  const bool is_nearest = constrained_call(call).getRoundingMode() == llvm::RoundingMode::NearestTiesToEven;
  return is_nearest ? call.out.b32(0) : current_rounding(call.out, element);
}

/// The hardware narrows in the wave's mode, except to a bfloat.
Scalar converted(Call call, Scalar value, Element to) {
  const Scalar result = convert_float(call.out, value, to);
  if (to.kind != Kind::bfloat || value.element == to) return result;
  return reround_conversion(call.out, result, value, rounding_of(call, to));
}

/// Defines each lane by `Compute`. A bfloat operation is done on floats, as two roundings in one direction
/// give what one would.
template <Scalar (*Compute)(Call, Operands)>
void constrained(Call call) {
  Emitter& out = call.out;
  out.function().float_mode.is_dynamic = true;
  call.define_lanes(constrained_call(call).getNonMetadataArgCount(), [&](Operands in) {
    std::array<Scalar, 3> operands;
    std::ranges::transform(in, operands.begin(),
                           [&](Scalar each) { return promote_bfloat(out, pinned(out, each)); });
    const Scalar result = Compute(call, Operands(operands).first(in.size()));
    return pinned(out,
                  result.element.kind == Kind::integer ? result : converted(call, result, call.result()));
  });
}

/// For an operation that is exact or one instruction.
Scalar in_any_mode(Call call, Operands in) { return float_operation(call.out, call.op, in, call.flags()); }

/// For one whose result does not depend on the mode, or is not rounded correctly in any.
template <Scalar (*Compute)(Call, Operands) = in_any_mode>
Scalar to_nearest(Call call, Operands in) {
  return rounding_to_nearest(call.out, in, [&](Operands inside) { return Compute(call, inside); });
}

Scalar multiply_add(Call call, Operands in) {
  if (!call.translator.options.contract_never) return in_any_mode(call, in);
  const Scalar product = float_operation(call.out, Op::fmul, in.first(2), {});
  return float_operation(call.out, Op::fadd, std::array{product, in[2]}, {});
}

Scalar quotient(Call call, Operands in) {
  const Scalar nearest = to_nearest(call, in);
  return reround_quotient(call.out, nearest, in[0], in[1], rounding_of(call, nearest.element));
}

Scalar root(Call call, Operands in) {
  const Scalar nearest = to_nearest(call, in);
  return reround_root(call.out, nearest, in[0], rounding_of(call, nearest.element));
}

/// v_rndne takes no notice of the mode.
Scalar whole_number(Call call, Operands in) {
  Emitter& out = call.out;
  const Value rounding = rounding_of(call, in[0].element);
  Scalar result = float_operation(out, Op::frint, in, {});
  for (const auto& [mode, op] : {std::pair{Rounding::up, Op::fceil}, std::pair{Rounding::down, Op::ffloor},
                                 std::pair{Rounding::toward_zero, Op::ftrunc}}) {
    const Value chosen = out.compare_with(IntPredicate::eq, rounding, static_cast<uint32_t>(mode));
    result = out.choose(chosen, float_operation(out, op, in, {}), result);
  }
  return result;
}

Scalar unchanged(Call /*call*/, Operands in) { return in[0]; }

template <Scalar (*Round)(Call, Operands)>
Scalar to_integer(Call call, Operands in) {
  return float_to_integer(call.out, Round(call, in), call.result().bits, call.sign(), false);
}

Scalar from_integer(Call call, Operands in) {
  Emitter& out = call.out;
  const Element to = call.result();
  const Scalar result = integer_to_float(out, in[0], call.sign(), to);
  if (to.kind != Kind::bfloat) return result;
  return reround_conversion(out, result, integer_to_float(out, in[0], call.sign(), kDouble),
                            rounding_of(call, to));
}

Scalar comparison(Call call, Operands in) {
  const auto predicate = llvm::cast<llvm::ConstrainedFPCmpIntrinsic>(call.source).getPredicate();
  return boolean(call.out, compare(call.out, predicate, in[0], in[1], call.flags()));
}

template <NanRule Rule>
Scalar min_max(Call call, Operands in) {
  return float_min_max(call.out, call.op, Rule, in[0], in[1], call.flags());
}

Scalar scaled(Call call, Operands in) { return float_ldexp(call.out, in[0], in[1], call.flags()); }
Scalar whole_power(Call call, Operands in) { return integer_power(call.out, in[0], in[1], call.flags()); }

/// 2^(y log2 |x|) in float, as llc's code has it, and so with an error that grows with that exponent. The
/// sign and the special cases are C's.
Scalar power(Call call, Operands in) {
  using enum ir::FloatPredicate;
  Emitter& out = call.out;
  if (in[0].bits() == 64) call.refuse();
  const auto number = [&](double value) { return float_constant(out, kFloat, value).value(); };
  const Value x = convert_float(out, in[0], kFloat).value();
  const Scalar y = convert_float(out, in[1], kFloat);
  const Scalar logarithm = out.scalar(out.op(Op::flog2, {out.op(Op::fabs, {x})}, call.flags()), kFloat);
  const Value size = out.op(Op::fexp2, {legacy_product(out, logarithm, y).value()}, call.flags());
  const auto has_fraction = [&](Value value) { return out.fcmp(une, out.op(Op::ftrunc, {value}), value); };
  const Value is_fractional = has_fraction(y.value());
  const Value is_odd =
      out.select(is_fractional, out.truth(false), has_fraction(out.op(Op::fmul, {y.value(), number(0.5)})));
  const Value is_imaginary =
      out.op(Op::bit_and, {is_fractional, float_class(out, out.scalar(x, kFloat),
                                                      out.b32(llvm::fcNegNormal | llvm::fcNegSubnormal))});
  const Value real = out.select(is_odd, out.op(Op::fcopysign, {size, x}), size);
  const Value result = out.select(is_imaginary, number(std::numeric_limits<double>::quiet_NaN()), real);
  return convert_float(out, out.scalar(result, kFloat), in[0].element);
}

void plain_power(Call call) {
  call.define_lanes(2, [&](Operands in) { return power(call, in); });
}

void narrow_in_direction(Call call) {
  const Shape from = shape_of(call.argument(0)->getType());
  if (from.lanes != shape_of(call.source.getType()).lanes || from.element.bits <= call.result().bits)
    call.refuse();
  const auto* name =
      llvm::cast<llvm::MDString>(llvm::cast<llvm::MetadataAsValue>(call.argument(1))->getMetadata());
  // In the order of `Rounding`.
  constexpr std::array<std::string_view, 4> kNames{"round.tonearest", "round.upward", "round.downward",
                                                   "round.towardzero"};
  const auto* found = std::ranges::find(kNames, std::string_view(name->getString()));
  if (found == kNames.end())
    fail("llvm.fptrunc.round with {} is not supported", std::string_view(name->getString()));
  call.define_lanes(1, [&](Operands in) {
    return narrow_float(call.out, in[0], call.result(), static_cast<Rounding>(found - kNames.begin()));
  });
}

/// llvm.get.rounding gives C's FLT_ROUNDS where all formats round alike, and otherwise a number from 8 to 19
/// (AMDGPUUsage, "LLVM IR Intrinsics"). Closing the gap between the two ranges lets each fit four bits.
constexpr unsigned kStandardModes = 4;
constexpr unsigned kModeGap = 4;

constexpr unsigned packed_mode_number(unsigned field) {
  const unsigned single = field % 4;
  const unsigned others = field / 4;
  return single == others ? (single + 1) % 4
                          : kStandardModes + 3 * single + others - (others > single ? 1 : 0);
}

/// Sixteen entries of four bits: by MODE.FP_ROUND, or the inverse of that.
constexpr uint64_t mode_table(bool inverse) {
  uint64_t table = 0;
  for (unsigned field = 0; field < 16; ++field) {
    const unsigned number = packed_mode_number(field);
    table |= inverse ? uint64_t{field} << 4 * number : uint64_t{number} << 4 * field;
  }
  return table;
}

Value table_entry(Emitter& out, uint64_t table, Value index) {
  const Value shifted =
      out.op(Op::lshr, {out.constant(Type::b64, table), out.with_constant(Op::shl, index, 2)});
  return out.with_constant(Op::bit_and, out.extract(shifted, 0), 15);
}

void get_rounding(Call call) {
  Emitter& out = call.out;
  const Value number = table_entry(out, mode_table(false), read_mode(out, model::kRoundModeField));
  call.define(out.select(out.compare_with(IntPredicate::ult, number, kStandardModes), number,
                         out.with_constant(Op::add, number, kModeGap)));
}

void change_mode(Call call, int field, Value bits) {
  call.out.function().float_mode.is_dynamic = true;
  write_mode(call.out, field, bits);
}

void set_rounding(Call call) {
  Emitter& out = call.out;
  const Value number = out.op(Op::umin, {call.value(0), out.with_constant(Op::sub, call.value(0), kModeGap)});
  change_mode(call, model::kRoundModeField, table_entry(out, mode_table(true), number));
}

// The environment and the control modes have llc's layouts. The first is these two fields, a dword each.
constexpr int kEnvironmentField = model::hardware_register_field(model::kHwRegMode, 0, 23);

isa::Request exception_flags(Call call, isa::Op op) {
  const bool has_own = call.out.target().has(Feature::user_exception_flags);
  const int field =
      model::hardware_register_field(has_own ? model::kHwRegUserExceptions : model::kHwRegTrapStatus, 0, 5);
  return {.op = op, .immediate = static_cast<uint32_t>(field)};
}

void get_environment(Call call) {
  if (!call.source.getType()->isIntegerTy(64)) call.refuse();
  const Value mode = read_mode(call.out, kEnvironmentField);
  const Value flags =
      call.out.emit(Op::machine_effect, Type::b32, {}, exception_flags(call, isa::Op::s_getreg_b32));
  call.define(call.out.pair(mode, flags));
}

void set_environment(Call call) {
  if (!call.argument(0)->getType()->isIntegerTy(64)) call.refuse();
  change_mode(call, kEnvironmentField, call.out.extract(call.value(0), 0));
  call.out.emit(Op::machine_effect, Type::none, {call.out.extract(call.value(0), 1)},
                exception_flags(call, isa::Op::s_setreg_b32));
}

// The second is the bits for rounding, denormals, DX10 clamp and IEEE, and those that enable exceptions.
constexpr unsigned kControlBits = 10;
constexpr unsigned kFirstEnable = 12;
constexpr unsigned kEnables = 7;

void get_control_modes(Call call) {
  if (!call.source.getType()->isIntegerTy(32)) call.refuse();
  call.define(call.out.with_constant(Op::bit_and, read_mode(call.out, kEnvironmentField),
                                     low_bits(kControlBits) | low_bits(kEnables) << kFirstEnable));
}

void set_control_modes(Call call) {
  if (!call.argument(0)->getType()->isIntegerTy(32)) call.refuse();
  change_mode(call, model::hardware_register_field(model::kHwRegMode, 0, kControlBits), call.value(0));
  change_mode(call, model::hardware_register_field(model::kHwRegMode, kFirstEnable, kEnables),
              call.out.with_constant(Op::lshr, call.value(0), kFirstEnable));
}

/// No pass looks through a freeze, but selection would still fuse a product with a sum.
void arithmetic_fence(Call call) {
  Emitter& out = call.out;
  const Parts parts = call.translator.stored(call.argument(0));
  call.translator.define_stored(call.source, out.generate(parts.size(), [&](unsigned i) {
    out.function()[parts[i]].flags.set(ir::Flag::contract, false);
    return out.op(Op::freeze, {parts[i]});
  }));
}

void to_half_bits(Call call) {
  if (call.argument(0)->getType()->isVectorTy()) call.refuse();
  call.define_lanes(1, [&](Operands in) {
    return scalar_from_dwords(call.out, scalar_to_dwords(call.out, convert_float(call.out, in[0], kHalf)),
                              {16});
  });
}

void from_half_bits(Call call) {
  if (call.source.getType()->isVectorTy()) call.refuse();
  call.define_lanes(1, [&](Operands in) {
    return convert_float(call.out, scalar_from_dwords(call.out, in[0].limbs, kHalf), call.result());
  });
}

constexpr auto kRows = sorted_by_id(std::to_array<IntrinsicRow>({
    {id::experimental_constrained_fadd, constrained<in_any_mode>, Op::fadd},
    {id::experimental_constrained_fsub, constrained<in_any_mode>, Op::fsub},
    {id::experimental_constrained_fmul, constrained<in_any_mode>, Op::fmul},
    {id::experimental_constrained_fma, constrained<in_any_mode>, Op::fma},
    {id::experimental_constrained_ceil, constrained<in_any_mode>, Op::fceil},
    {id::experimental_constrained_floor, constrained<in_any_mode>, Op::ffloor},
    {id::experimental_constrained_trunc, constrained<in_any_mode>, Op::ftrunc},
    {id::experimental_constrained_roundeven, constrained<in_any_mode>, Op::frint},
    {id::experimental_constrained_fmuladd, constrained<multiply_add>, Op::fma},
    {id::experimental_constrained_fdiv, constrained<quotient>, Op::fdiv},
    {id::experimental_constrained_sqrt, constrained<root>, Op::fsqrt},
    {id::experimental_constrained_ldexp, constrained<scaled>},
    {id::experimental_constrained_rint, constrained<whole_number>},
    {id::experimental_constrained_nearbyint, constrained<whole_number>},
    {id::experimental_constrained_fpext, constrained<unchanged>},
    {id::experimental_constrained_fptrunc, constrained<unchanged>},
    {id::experimental_constrained_sitofp, constrained<from_integer>, {}, kSigned},
    {id::experimental_constrained_uitofp, constrained<from_integer>},
    {id::experimental_constrained_fptosi, constrained<to_integer<unchanged>>, {}, kSigned},
    {id::experimental_constrained_fptoui, constrained<to_integer<unchanged>>},
    {id::experimental_constrained_lrint, constrained<to_integer<whole_number>>, {}, kSigned},
    {id::experimental_constrained_llrint, constrained<to_integer<whole_number>>, {}, kSigned},
    {id::experimental_constrained_lround, constrained<to_integer<to_nearest<>>>, Op::fround, kSigned},
    {id::experimental_constrained_llround, constrained<to_integer<to_nearest<>>>, Op::fround, kSigned},
    {id::experimental_constrained_fcmp, constrained<comparison>},
    {id::experimental_constrained_fcmps, constrained<comparison>},
    {id::experimental_constrained_minnum, constrained<min_max<NanRule::ignore>>, Op::fmin},
    {id::experimental_constrained_maxnum, constrained<min_max<NanRule::ignore>>, Op::fmax},
    {id::experimental_constrained_minimum, constrained<min_max<NanRule::propagate>>, Op::fmin},
    {id::experimental_constrained_maximum, constrained<min_max<NanRule::propagate>>, Op::fmax},
    {id::experimental_constrained_frem, constrained<to_nearest<>>, Op::frem},
    {id::experimental_constrained_round, constrained<to_nearest<>>, Op::fround},
    {id::experimental_constrained_exp, constrained<to_nearest<>>, Op::fexp},
    {id::experimental_constrained_exp2, constrained<to_nearest<>>, Op::fexp2},
    {id::experimental_constrained_log, constrained<to_nearest<>>, Op::flog},
    {id::experimental_constrained_log2, constrained<to_nearest<>>, Op::flog2},
    {id::experimental_constrained_log10, constrained<to_nearest<>>, Op::flog10},
    {id::experimental_constrained_sin, constrained<to_nearest<>>, Op::fsin},
    {id::experimental_constrained_cos, constrained<to_nearest<>>, Op::fcos},
    {id::experimental_constrained_pow, constrained<to_nearest<power>>},
    {id::experimental_constrained_powi, constrained<to_nearest<whole_power>>},

    {id::get_rounding, get_rounding},
    {id::set_rounding, set_rounding},
    {id::get_fpenv, get_environment},
    {id::set_fpenv, set_environment},
    {id::get_fpmode, get_control_modes},
    {id::set_fpmode, set_control_modes},

    {id::pow, plain_power},
    {id::fptrunc_round, narrow_in_direction},
    {id::arithmetic_fence, arithmetic_fence},
    {id::convert_to_fp16, to_half_bits},
    {id::convert_from_fp16, from_half_bits},
}));

}  // namespace

std::span<const IntrinsicRow> float_environment_intrinsics() { return kRows; }

}  // namespace lanewise::frontend
