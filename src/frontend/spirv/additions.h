#pragma once

// What has been added to SPIR-V since the headers of Debian 12, which are of early 2023.

#include <cstdint>

namespace lanewise::frontend::spirv {

constexpr uint32_t kCapabilityFloat8 = 4212;
constexpr uint32_t kCapabilityFloat8Matrices = 4213;
constexpr uint32_t kCapabilityQuadControl = 5087;
constexpr uint32_t kCapabilityBfloat = 5116;
constexpr uint32_t kCapabilityBfloatDot = 5117;
constexpr uint32_t kCapabilityBfloatMatrices = 5118;
constexpr uint32_t kCapabilityPoisonFreeze = 5156;
constexpr uint32_t kCapabilityMatrices = 6022;
constexpr uint32_t kCapabilityReplicates = 6024;
constexpr uint32_t kCapabilityFloatControls2 = 6029;
constexpr uint32_t kCapabilityFma = 6030;

constexpr uint32_t kOpFma = 4427;
constexpr uint32_t kOpExtInstWithForwardRefs = 4433;
constexpr uint32_t kOpMatrixType = 4456;
constexpr uint32_t kOpMatrixLoad = 4457;
constexpr uint32_t kOpMatrixStore = 4458;
constexpr uint32_t kOpMatrixMulAdd = 4459;
constexpr uint32_t kOpMatrixLength = 4460;
constexpr uint32_t kOpConstantReplicate = 4461;
constexpr uint32_t kOpSpecConstantReplicate = 4462;
constexpr uint32_t kOpReplicate = 4463;
constexpr uint32_t kOpQuadAll = 5110;
constexpr uint32_t kOpQuadAny = 5111;
constexpr uint32_t kOpPoison = 5158;
constexpr uint32_t kOpFreeze = 5159;

constexpr uint32_t kModeArithmeticPoison = 5157;
constexpr uint32_t kModeMaximallyReconverges = 6023;
constexpr uint32_t kModeFastMathDefault = 6028;

constexpr uint32_t kDecorationSaturatedFloat8 = 4216;

constexpr uint32_t kEncodingBfloat = 0;
constexpr uint32_t kEncodingE4M3 = 4214;
constexpr uint32_t kEncodingE5M2 = 4215;

constexpr uint32_t kFastMathContract = 0x10000;
constexpr uint32_t kFastMathReassociate = 0x20000;

}  // namespace lanewise::frontend::spirv
