"""Shaders for what spirv.md calls refused, by the page's own words."""

from case import Case

# Debian's glslang and SPIRV-Tools predate cooperative matrices, so their type is given by number.
MATRIX_TYPE = "!0x00071168"
MATRICES = 'OpCapability !6022 OpExtension "SPV_KHR_cooperative_matrix"'
BASICS = "%float = OpTypeFloat 32 %int = OpTypeInt 32 0 %subgroup = OpConstant %int 3"


def shader(body, message, top="", size="local_size_x = 64"):
    head = f"#version 460\nlayout({size}) in;\nlayout(binding = 0) buffer B {{ float x[]; }};"
    return Case(f"{head}\n{top}\nvoid main() {{ {body} }}", message, language="comp")


def module(head, message, types="", body="", modes=""):
    source = f"""OpCapability Shader OpCapability VulkanMemoryModel {head}
        OpMemoryModel Logical Vulkan OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 64 1 1 {modes}
        %void = OpTypeVoid %type = OpTypeFunction %void {types}
        %main = OpFunction %void None %type %entry = OpLabel {body} OpReturn OpFunctionEnd"""
    return Case(source, message, language="spvasm")


def capability(number, name):
    return module(f"OpCapability !{number}", name)


def calls(depth, each):
    """Functions that each call the one before, `each` times."""
    return "void f0() { x[0] += 1; }" + "".join(
        f"void f{n + 1}() {{ {f'f{n}();' * each} }}" for n in range(depth)
    )


PAGES = {
    "spirv.md": {
        "Graphics stages": [
            Case("#version 460\nvoid main() {}", "only compute shaders", language=stage)
            for stage in ("vert", "frag")
        ],
        "Untyped pointers": [capability(4473, "UntypedPointersKHR")],
        "atomics on halves": [capability(6095, "AtomicFloat16AddEXT")],
        "Different rounding modes for halves and doubles": [
            module(
                "OpCapability RoundingModeRTE OpCapability RoundingModeRTZ",
                "16 and of 64 bits in different modes",
                modes="OpExecutionMode %main RoundingModeRTE 16 OpExecutionMode %main RoundingModeRTZ 64",
            )
        ],
        "Group operations over a work-group": [
            module(
                'OpCapability Groups OpExtension "SPV_AMD_shader_ballot"',
                "only the scope of a subgroup",
                f"{BASICS} %group = OpConstant %int 2",
                "%sum = OpGroupIAdd %int %group Reduce %group",
            )
        ],
        "Sparse images": [capability(41, "SparseResidency")],
        "derivatives": [capability(5288, "ComputeDerivativeGroupQuads")],
        "Other vendors' extensions": [capability(4174, "TensorsARM"), capability(5584, "INTEL")],
        "ray queries": [capability(4472, "RayQueryKHR")],
        "Rows or columns of a cooperative matrix: 256": [
            module(
                MATRICES,
                "1 to 256 rows",
                f"""{BASICS} %side = OpConstant %int 257 %use = OpConstant %int 0
                {MATRIX_TYPE} %matrix %float %subgroup %side %side %use""",
            )
        ],
        "NVIDIA's matrix extensions": [
            capability(5394, "CooperativeVectorNV"),
            capability(5430, "CooperativeMatrixReductionsNV"),
            module(
                'OpCapability CooperativeMatrixNV OpExtension "SPV_NV_cooperative_matrix"',
                "CooperativeMatrixNV",
                f"{BASICS} %matrix = OpTypeCooperativeMatrixNV %float %subgroup %subgroup %subgroup",
            ),
        ],
        "Invocations in a work-group: 1,024": [
            shader("", "1 to 1024", size="local_size_x = 1024, local_size_y = 2")
        ],
        "Kernel arguments: 64 KiB": [
            shader("x[0] = a[1];", "65536", "layout(push_constant) uniform P { float a[16384]; };")
        ],
        "One variable: 16 MiB": [shader("float a[4194305]; a[int(x[1])] = 1; x[0] = a[2];", "16777216")],
        "Instructions, with every call inlined: About 4 million": [
            shader("f22();", "over 4194304", calls(22, 2))
        ],
        "Nesting of calls or of types: 256": [shader("f257();", "more than 256 deep", calls(257, 1))],
    }
}
