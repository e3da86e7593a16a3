#include "frontend/spirv/capabilities.h"

#include <algorithm>

#include "frontend/spirv/binary.h"

namespace lanewise::frontend::spirv {
namespace {

constexpr uint32_t kNewAndSupported[] = {
    kCapabilityFloat8,     kCapabilityFloat8Matrices, kCapabilityQuadControl,  kCapabilityBfloat,
    kCapabilityBfloatDot,  kCapabilityBfloatMatrices, kCapabilityPoisonFreeze, kCapabilityMatrices,
    kCapabilityReplicates, kCapabilityFloatControls2, kCapabilityFma};

/// A module may have these for its other entry points. What they allow is refused if the compute shader uses
/// it.
constexpr spv::Capability kOfGraphicsStages[] = {spv::CapabilityGeometry,
                                                 spv::CapabilityTessellation,
                                                 spv::CapabilityTessellationPointSize,
                                                 spv::CapabilityGeometryPointSize,
                                                 spv::CapabilityClipDistance,
                                                 spv::CapabilityCullDistance,
                                                 spv::CapabilitySampleRateShading,
                                                 spv::CapabilityInputAttachment,
                                                 spv::CapabilityDerivativeControl,
                                                 spv::CapabilityInterpolationFunction,
                                                 spv::CapabilityTransformFeedback,
                                                 spv::CapabilityGeometryStreams,
                                                 spv::CapabilityMultiViewport,
                                                 spv::CapabilityShaderLayer,
                                                 spv::CapabilityShaderViewportIndex,
                                                 spv::CapabilityDrawParameters,
                                                 spv::CapabilityStorageInputOutput16,
                                                 spv::CapabilityMultiView,
                                                 spv::CapabilityStencilExportEXT,
                                                 spv::CapabilityDemoteToHelperInvocation};

constexpr std::pair<uint32_t, std::string_view> kNewNames[] = {
    {4166, "TileImageColorReadAccessEXT"},
    {4167, "TileImageDepthReadAccessEXT"},
    {4168, "TileImageStencilReadAccessEXT"},
    {4174, "TensorsARM"},
    {4175, "StorageTensorArrayDynamicIndexingARM"},
    {4176, "StorageTensorArrayNonUniformIndexingARM"},
    {4191, "GraphARM"},
    {4201, "CooperativeMatrixLayoutsARM"},
    {4473, "UntypedPointersKHR"},
    {4484, "TextureSampleWeightedQCOM"},
    {4485, "TextureBoxFilterQCOM"},
    {4486, "TextureBlockMatchQCOM"},
    {4495, "TileShadingQCOM"},
    {4496, "CooperativeMatrixConversionQCOM"},
    {4498, "TextureBlockMatch2QCOM"},
    {5067, "ShaderEnqueueAMDX"},
    {5120, "AbortKHR"},
    {5128, "DescriptorHeapEXT"},
    {5146, "ConstantDataKHR"},
    {5336, "RayTracingPositionFetchKHR"},
    {5380, "DisplacementMicromapNV"},
    {5388, "ShaderInvocationReorderEXT"},
    {5391, "RayQueryPositionFetchKHR"},
    {5394, "CooperativeVectorNV"},
    {5404, "AtomicFloat16VectorNV"},
    {5409, "RayTracingDisplacementMicromapNV"},
    {5414, "RawAccessChainsNV"},
    {5418, "RayTracingSpheresGeometryNV"},
    {5419, "RayTracingLinearSweptSpheresGeometryNV"},
    {5423, "PushConstantBanksNV"},
    {5425, "LongVectorEXT"},
    {5426, "Shader64BitIndexingEXT"},
    {5430, "CooperativeMatrixReductionsNV"},
    {5431, "CooperativeMatrixConversionsNV"},
    {5432, "CooperativeMatrixPerElementOperationsNV"},
    {5433, "CooperativeMatrixTensorAddressingNV"},
    {5434, "CooperativeMatrixBlockLoadsNV"},
    {5435, "CooperativeVectorTrainingNV"},
    {5437, "RayTracingClusterAccelerationStructureNV"},
    {5439, "TensorAddressingNV"},
    {6144, "ArithmeticFenceEXT"},
    {6912, "DotProductFloat16AccFloat32VALVE"},
    {6913, "DotProductFloat16AccFloat16VALVE"},
    {6914, "DotProductBFloat16AccVALVE"},
    {6915, "DotProductFloat8AccFloat32VALVE"},
};

}  // namespace

bool is_supported(uint32_t capability) {
  using namespace spv;
  switch (capability) {
    case CapabilityMatrix:
    case CapabilityShader:
    case CapabilityFloat16:
    case CapabilityFloat64:
    case CapabilityInt8:
    case CapabilityInt16:
    case CapabilityInt64:
    case CapabilityInt64Atomics:
    case CapabilityAtomicFloat32AddEXT:
    case CapabilityAtomicFloat64AddEXT:
    case CapabilityAtomicFloat32MinMaxEXT:
    case CapabilityAtomicFloat64MinMaxEXT:
    case CapabilityStorageBuffer16BitAccess:
    case CapabilityUniformAndStorageBuffer16BitAccess:
    case CapabilityStoragePushConstant16:
    case CapabilityStorageBuffer8BitAccess:
    case CapabilityUniformAndStorageBuffer8BitAccess:
    case CapabilityStoragePushConstant8:
    case CapabilityWorkgroupMemoryExplicitLayoutKHR:
    case CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR:
    case CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR:
    case CapabilityVariablePointersStorageBuffer:
    case CapabilityVariablePointers:
    case CapabilityPhysicalStorageBufferAddresses:
    case CapabilityVulkanMemoryModel:
    case CapabilityVulkanMemoryModelDeviceScope:
    case CapabilityDenormPreserve:
    case CapabilityDenormFlushToZero:
    case CapabilitySignedZeroInfNanPreserve:
    case CapabilityRoundingModeRTE:
    case CapabilityRoundingModeRTZ:
    case CapabilityDeviceGroup:
    case CapabilityDotProductInputAll:
    case CapabilityDotProductInput4x8Bit:
    case CapabilityDotProductInput4x8BitPacked:
    case CapabilityDotProduct:
    case CapabilityExpectAssumeKHR:
    case CapabilityShaderClockKHR:
    case CapabilityUniformDecoration:
    case CapabilityGroups:
    case CapabilityGroupNonUniformRotateKHR:
    case CapabilitySubgroupBallotKHR:
    case CapabilitySubgroupVoteKHR:
    case CapabilityImageGatherExtended:
    case CapabilitySampled1D:
    case CapabilityImage1D:
    case CapabilitySampledCubeArray:
    case CapabilityImageCubeArray:
    case CapabilitySampledRect:
    case CapabilityImageRect:
    case CapabilityStorageImageMultisample:
    case CapabilityImageMSArray:
    case CapabilityInt64ImageEXT:
    case CapabilityMinLod:
    case CapabilityFloat16ImageAMD:
    case CapabilityImageGatherBiasLodAMD:
    case CapabilityImageReadWriteLodAMD:
    case CapabilityFragmentMaskAMD:
    case CapabilitySampledBuffer:
    case CapabilityImageBuffer:
    case CapabilityStorageImageExtendedFormats:
    case CapabilityImageQuery:
    case CapabilityStorageImageReadWithoutFormat:
    case CapabilityStorageImageWriteWithoutFormat: return true;
    default:
      return is_new_and_supported(capability) || std::ranges::count(kOfGraphicsStages, capability) != 0 ||
             (capability >= CapabilityUniformBufferArrayDynamicIndexing &&
              capability <= CapabilityStorageImageArrayDynamicIndexing) ||
             (capability >= CapabilityGroupNonUniform && capability <= CapabilityGroupNonUniformQuad) ||
             (capability >= CapabilityShaderNonUniform &&
              capability <= CapabilityStorageTexelBufferArrayNonUniformIndexing);
  }
}

bool is_new_and_supported(uint32_t capability) {
  return std::ranges::count(kNewAndSupported, capability) != 0;
}

std::string_view name_if_new(uint32_t capability) {
  for (const auto& [number, name] : kNewNames) {
    if (number == capability) return name;
  }
  return {};
}

}  // namespace lanewise::frontend::spirv
