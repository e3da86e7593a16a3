// llvm.convert.from.arbitrary.fp and llvm.convert.to.arbitrary.fp: floats of 4 to 8 bits, held in integers.

#include <llvm/IR/FPEnv.h>

#include "frontend/llvm/newer_intrinsics.h"

namespace lanewise::frontend {
namespace {

namespace id = llvm::Intrinsic;
using llvm::Type;
using llvm::Value;

enum class Specials : uint8_t {
  ieee,            ///< The greatest exponent is for infinities and NaNs.
  nan_all_ones,    ///< No infinities.
  nan_minus_zero,  ///< No infinities, and one zero.
  none,
};

struct Format {
  llvm::StringRef name;
  int bits;
  int fraction_bits;
  int bias;
  Specials specials;

  int sign() const { return 1 << (bits - 1); }
  /// The code of the largest finite value.
  int largest() const {
    return sign() - 1 -
           (specials == Specials::ieee ? 1 << fraction_bits : specials == Specials::nan_all_ones);
  }
  int nan() const { return specials == Specials::nan_minus_zero ? sign() : sign() - 1; }
};

constexpr Format kFormats[] = {
    {"Float8E5M2", 8, 2, 15, Specials::ieee},
    {"Float8E4M3", 8, 3, 7, Specials::ieee},
    {"Float8E3M4", 8, 4, 3, Specials::ieee},
    {"Float8E4M3FN", 8, 3, 7, Specials::nan_all_ones},
    {"Float8E5M2FNUZ", 8, 2, 16, Specials::nan_minus_zero},
    {"Float8E4M3FNUZ", 8, 3, 8, Specials::nan_minus_zero},
    {"Float8E4M3B11FNUZ", 8, 3, 11, Specials::nan_minus_zero},
    {"Float6E3M2FN", 6, 2, 3, Specials::none},
    {"Float6E2M3FN", 6, 3, 1, Specials::none},
    {"Float4E2M1FN", 4, 1, 1, Specials::none},
};

/// The format that the second argument names, if it and the types suit each other.
const Format* format_of(const llvm::CallInst& call, Type* floats, Type* codes) {
  const std::optional<llvm::StringRef> name = string_argument(call, 1);
  const Format* format = llvm::find_if(kFormats, [&](const Format& known) { return known.name == name; });
  const bool suits = format != std::end(kFormats) && floats->isFPOrFPVectorTy() &&
                     codes == floats->getWithNewType(Type::getIntNTy(call.getContext(), format->bits));
  return suits ? format : nullptr;
}

std::optional<id::ID> rounding_of(const llvm::CallInst& call) {
  using llvm::RoundingMode;
  switch (
      llvm::convertStrToRoundingMode(string_argument(call, 2).value_or("")).value_or(RoundingMode::Invalid)) {
    case RoundingMode::NearestTiesToEven: return id::roundeven;
    case RoundingMode::NearestTiesToAway: return id::round;
    case RoundingMode::TowardZero: return id::trunc;
    case RoundingMode::TowardPositive: return id::ceil;
    case RoundingMode::TowardNegative: return id::floor;
    default: return std::nullopt;
  }
}

/// Every value of every format is a normal `float`, and narrower types are widened to that.
Type* working_type(Builder& build, Type* floats) {
  return floats->getScalarSizeInBits() < 32 ? floats->getWithNewType(build.getFloatTy()) : floats;
}

}  // namespace

Value* convert_from_arbitrary_float(Builder& build, llvm::CallInst& call) {
  const Format* format =
      call.arg_size() == 2 ? format_of(call, call.getType(), call.getArgOperand(0)->getType()) : nullptr;
  if (format == nullptr) return nullptr;
  Type* floats = working_type(build, call.getType());
  Type* words = floats->getWithNewType(build.getInt32Ty());
  const auto number = [&](int value) { return llvm::ConstantInt::getSigned(words, value); };
  Value* code = build.CreateZExt(call.getArgOperand(0), words);
  Value* magnitude = build.CreateAnd(code, format->sign() - 1);
  // Taking 1 less than the exponent from the code leaves the fraction with its leading 1, if it has one.
  Value* steps = build.CreateBinaryIntrinsic(id::usub_sat, build.CreateLShr(magnitude, format->fraction_bits),
                                             number(1));
  Value* significand =
      build.CreateUIToFP(build.CreateSub(magnitude, build.CreateShl(steps, format->fraction_bits)), floats);
  Value* value = build.CreateLdexp(significand,
                                   build.CreateAdd(steps, number(1 - format->bias - format->fraction_bits)));
  const auto replace_if = [&](Value* condition, Value* special) {
    value = build.CreateSelect(condition, special, value);
  };
  replace_if(build.CreateICmpUGT(magnitude, number(format->largest())), llvm::ConstantFP::getQNaN(floats));
  if (format->specials == Specials::ieee)
    replace_if(build.CreateICmpEQ(magnitude, number(format->largest() + 1)),
               llvm::ConstantFP::getInfinity(floats));
  Value* negated = build.CreateFNeg(value);
  replace_if(build.CreateICmpNE(code, magnitude), negated);
  if (format->specials == Specials::nan_minus_zero)
    replace_if(build.CreateICmpEQ(code, number(format->nan())), llvm::ConstantFP::getQNaN(floats));
  return build.CreateFPTrunc(value, call.getType());
}

Value* convert_to_arbitrary_float(Builder& build, llvm::CallInst& call) {
  if (call.arg_size() != 4) return nullptr;
  const Format* format = format_of(call, call.getArgOperand(0)->getType(), call.getType());
  const std::optional<id::ID> rounding = rounding_of(call);
  const auto* saturates = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(3));
  if (format == nullptr || !rounding || saturates == nullptr) return nullptr;
  Type* floats = working_type(build, call.getArgOperand(0)->getType());
  Type* words = floats->getWithNewType(build.getInt32Ty());
  const auto number = [&](int value) { return llvm::ConstantInt::getSigned(words, value); };
  Value* value = build.CreateFPExt(call.getArgOperand(0), floats);
  Value* bits =
      build.CreateBitCast(value, floats->getWithNewType(build.getIntNTy(floats->getScalarSizeInBits())));

  // The biased exponent less 1, which is 0 for the format's denormals. It scales the last place to 1.
  const llvm::fltSemantics& source = floats->getScalarType()->getFltSemantics();
  const int source_bias = llvm::APFloat::semanticsMaxExponent(source);
  Value* field = build.CreateLShr(bits, llvm::APFloat::semanticsPrecision(source) - 1);
  Value* steps = build.CreateBinaryIntrinsic(
      id::usub_sat, build.CreateAnd(build.CreateTrunc(field, words), 2 * source_bias + 1),
      number(source_bias - format->bias + 1));
  Value* scaled =
      build.CreateLdexp(value, build.CreateSub(number(format->bias + format->fraction_bits - 1), steps));
  Value* rounded = build.CreateUnaryIntrinsic(id::fabs, build.CreateUnaryIntrinsic(*rounding, scaled));
  // This keeps an infinity within the integers. A significand that rounded up carries into the exponent.
  Value* significand =
      build.CreateFPToUI(build.CreateMinNum(rounded, llvm::ConstantFP::get(floats, format->sign())), words);
  Value* magnitude = build.CreateAdd(significand, build.CreateShl(steps, format->fraction_bits));

  // Without an infinity, an overflow that does not saturate is poison, for which the largest value will do.
  const bool has_infinity = format->specials == Specials::ieee && saturates->isZero();
  magnitude = build.CreateBinaryIntrinsic(id::umin, magnitude, number(format->largest() + has_infinity));
  Value* is_negative = build.CreateIsNeg(bits);
  if (format->specials == Specials::nan_minus_zero)
    is_negative = build.CreateAnd(is_negative, build.CreateIsNotNull(magnitude));
  Value* code = build.CreateSelect(is_negative, build.CreateOr(magnitude, format->sign()), magnitude);
  return build.CreateTrunc(build.CreateSelect(build.CreateFCmpUNO(value, value), number(format->nan()), code),
                           call.getType());
}

}  // namespace lanewise::frontend
