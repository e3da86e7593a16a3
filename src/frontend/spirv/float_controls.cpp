// What a shader asks of its float arithmetic: denormals, rounding and fast math.

#include "frontend/spirv/translator.h"

namespace lanewise::frontend::spirv {
namespace {

using enum ir::Flag;

constexpr std::pair<uint32_t, ir::Flag> kFastMathFlags[] = {
    {spv::FPFastMathModeNotNaNMask, no_nans},
    {spv::FPFastMathModeNotInfMask, no_infinities},
    {spv::FPFastMathModeNSZMask, no_signed_zeros},
    {spv::FPFastMathModeAllowRecipMask, reciprocal},
    {kFastMathContract, contract},
    {kFastMathReassociate, reassociate},
};

/// By `spv::FPRoundingMode`.
constexpr Rounding kRoundings[] = {Rounding::nearest, Rounding::toward_zero, Rounding::up, Rounding::down};

}  // namespace

bool Translator::read_float_mode(In inst) {
  switch (inst[1]) {
    case spv::ExecutionModeDenormPreserve: fn_.float_mode.f32_denormals |= inst[2] == 32; break;
    case spv::ExecutionModeDenormFlushToZero: fn_.float_mode.f16_f64_denormals &= inst[2] == 32; break;
    case spv::ExecutionModeSignedZeroInfNanPreserve: keeps_special_floats_ = true; break;
    case spv::ExecutionModeRoundingModeRTE: roundings_[inst[2]] = Rounding::nearest; break;
    case spv::ExecutionModeRoundingModeRTZ: roundings_[inst[2]] = Rounding::toward_zero; break;
    case kModeFastMathDefault: {
      const DataType& floats = type(inst[2]);
      if (floats.form != Form::scalar || !floats.is_float()) fail_malformed();
      std::erase_if(fast_math_defaults_, [&](const auto& given) { return given.first == floats.element; });
      fast_math_defaults_.emplace_back(floats.element, constant(inst[3]));
      break;
    }
    default: return false;
  }
  return true;
}

/// The hardware has one rounding mode for floats, and one for halves and doubles. Where halves are computed
/// as floats, they need both.
void Translator::settle_rounding() {
  const auto share = [&](uint32_t first, uint32_t second) {
    if (roundings_.contains(first)) roundings_.emplace(second, roundings_[first]);
    if (roundings_.contains(second)) roundings_.emplace(first, roundings_[second]);
    if (roundings_.contains(first) && roundings_[first] != roundings_[second])
      fail("{} cannot round floats of {} and of {} bits in different modes", target_.processor->name, first,
           second);
  };
  if (!target_.has(Feature::arithmetic_16_bit) && roundings_.contains(16) &&
      roundings_[16] != Rounding::nearest)
    share(16, 32);
  share(16, 64);
  FloatMode& mode = fn_.float_mode;
  mode.rounding_at_start = static_cast<uint8_t>(roundings_[32]) | static_cast<uint8_t>(roundings_[64]) << 2;
  mode.is_dynamic = mode.rounding_at_start != 0;
}

Rounding Translator::rounding_of(In inst, const DataType& result) {
  if (const std::optional<uint32_t> mode = decoration(inst[1], spv::DecorationFPRoundingMode)) {
    if (*mode >= std::size(kRoundings)) fail_malformed();
    return kRoundings[*mode];
  }
  // The execution modes are only for the IEEE formats.
  const auto asked = roundings_.find(result.element.bits);
  return asked == roundings_.end() || result.encoding != Encoding::plain ? Rounding::nearest : asked->second;
}

/// Vulkan asks for neither signed zeros nor correctly rounded functions, unless the shader does.
Floats Translator::floats(In inst) {
  if (decoration(inst[1], spv::DecorationFPRoundingMode)) fail("only a conversion can have a rounding mode");
  std::optional<uint32_t> mask = decoration(inst[1], spv::DecorationFPFastMathMode);
  if (!mask && !fast_math_defaults_.empty()) {
    // Once any type has a default, that of the others is to allow nothing.
    mask = 0;
    for (const auto& [element, given] : fast_math_defaults_) {
      if (element == type(inst[0]).element) mask = given;
    }
  }
  ir::InstFlags flags;
  if (mask) {
    for (const auto& [bit, flag] : kFastMathFlags)
      flags.set(flag, (*mask & (bit | spv::FPFastMathModeFastMask)) != 0);
  } else if (!decoration(inst[1], spv::DecorationNoContraction)) {
    flags = {contract, reassociate};
    if (!keeps_special_floats_) flags |= {no_signed_zeros, no_nans};
  }
  if (options_.contract_never) flags = flags.without({contract, reassociate});
  flags.set(approximate, !fn_.float_mode.f32_denormals);
  return {out_, flags};
}

}  // namespace lanewise::frontend::spirv
