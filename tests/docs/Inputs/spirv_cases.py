"""Shaders for what spirv.md calls refused, by the page's own words."""

from case import Case

# Debian's glslang and SPIRV-Tools predate cooperative matrices, so their instructions are given by number.
MATRIX_TYPE, MATRIX_PRODUCT = "!0x00071168", "!0x0006116b"
MATRICES = 'OpCapability !6022 OpExtension "SPV_KHR_cooperative_matrix"'
BASICS = "%float = OpTypeFloat 32 %int = OpTypeInt 32 0 %subgroup = OpConstant %int 3"


def shader(body, message, top="", size="local_size_x = 64"):
    head = f"#version 460\nlayout({size}) in;\nlayout(binding = 0) buffer B {{ float x[]; }};"
    return Case(f"{head}\n{top}\nvoid main() {{ {body} }}", message, language="comp")


def image(kind, coordinates, message):
    top = f"layout(binding = 1, r32f) uniform {kind} i;"
    return shader(f"x[0] = imageLoad(i, {coordinates}).x;", message, top)


def module(head, message, types="", body=""):
    source = f"""OpCapability Shader OpCapability VulkanMemoryModel {head}
        OpMemoryModel Logical Vulkan OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 64 1 1
        %void = OpTypeVoid %type = OpTypeFunction %void {types}
        %main = OpFunction %void None %type %entry = OpLabel {body} OpReturn OpFunctionEnd"""
    return Case(source, message, language="spvasm")


def capability(number, name):
    return module(f"OpCapability !{number}", name)


def float_product(side, message):
    types = f"{BASICS} %side = OpConstant %int {side}"
    for use in range(3):
        types += f""" %use{use} = OpConstant %int {use}
            {MATRIX_TYPE} %matrix{use} %float %subgroup %side %side %use{use}
            %value{use} = OpUndef %matrix{use}"""
    return module(MATRICES, message, types, f"{MATRIX_PRODUCT} %matrix2 %sum %value0 %value1 %value2")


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
        "bfloat16 and 8-bit floats": [capability(5116, "BFloat16TypeKHR"), capability(4212, "Float8EXT")],
        "Untyped pointers": [capability(4473, "UntypedPointersKHR")],
        "`FloatControls2`": [capability(6029, "FloatControls2")],
        "Cube and multisampled images": [
            image("imageCube", "ivec3(0)", "only 1D, 2D, 3D"),
            image("image2DMS", "ivec2(0), 0", "ultisample"),
        ],
        "Other shapes and types": [
            float_product(8, "16 by 16"),
            float_product(16, "only products of halves"),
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
