"""Makes SPIR-V from GLSL or from assembly, and compiles it for several processors."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import lanewise

TARGETS: list[tuple[str, list[str]]] = [
    ("gfx1100", ["-O0"]),
    ("gfx1100", []),
    ("gfx1100", ["-mattr=+wavefrontsize64"]),
    ("gfx1201", []),
    ("gfx1030", []),
    ("gfx942", []),
]
PRELUDE = """#version 460
#extension GL_EXT_buffer_reference : enable
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#define I gl_GlobalInvocationID.x
"""
GROUP = "layout(local_size_x = 64) in;\n"
WORDS = GROUP + "layout(binding = 0) buffer Words { uint words[]; };\n"
LANES = np.arange(64, dtype=np.uint32)
Bindings = dict[int | tuple[int, int] | tuple[int, int, int] | str, lanewise.Argument]


# Debian's assembler is older than these opcodes, so instructions with them are given to it as numbers.
OPCODES = {
    "OpTypeFloat": 22,
    "OpConstant": 43,
    "OpSpecConstant": 50,
    "OpExecutionModeId": 331,
    "OpFmaKHR": 4427,
    "OpExtInstWithForwardRefsKHR": 4433,
    "OpTypeCooperativeMatrixKHR": 4456,
    "OpCooperativeMatrixLoadKHR": 4457,
    "OpCooperativeMatrixStoreKHR": 4458,
    "OpCooperativeMatrixMulAddKHR": 4459,
    "OpConstantCompositeReplicateEXT": 4461,
    "OpCompositeConstructReplicateEXT": 4463,
    "OpGroupNonUniformQuadAllKHR": 5110,
    "OpGroupNonUniformQuadAnyKHR": 5111,
    "OpPoisonKHR": 5158,
    "OpFreezeKHR": 5159,
}


def spirv_of(glsl, stage="comp", *flags):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "shader.spv")
        command = ["glslangValidator", "--quiet", "--stdin", "-S", stage, "--target-env", "vulkan1.3", *flags]
        subprocess.run([*command, "-o", str(output)], input=PRELUDE + glsl, text=True, check=True)
        return output.read_bytes()


def assemble(text):
    """An instruction in braces has only ids and numbers as operands, with its result id among them."""

    def numeric(match):
        name, *operands = match[1].split()
        words = " ".join(each if each[0] == "%" else f"!{each}" for each in operands)
        # OpNoLine ends the optional operands of the instruction before.
        return f" OpNoLine !{len(operands) + 1 << 16 | OPCODES[name]} {words} "

    command = ["spirv-as", "--target-env", "vulkan1.3", "-o", "-", "-"]
    source = re.sub(r"{(.*?)}", numeric, text).encode()
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, check=True).stdout


def kernel(body, head="", modes="", types="", variables="", model="GLSL450"):
    """A shader in assembly. %x and the float %f are invocation %i's word of binding 0.

    `PUT %value` appends a word to the invocation's 16 of binding 1.
    """
    count = iter(range(16))

    def put(match):
        n = next(count)
        return f"%out{n} = OpAccessChain %to_uint %results %0 %i %{n} OpStore %out{n} {match[1]}"

    numbers = " ".join(f"%{n} = OpConstant %uint {n}" for n in range(33))
    text = f"""OpCapability Shader OpCapability Float16 OpCapability Float64 OpCapability Int8
      OpCapability Int16 OpCapability Int64 {head}
      OpMemoryModel Logical {model}
      OpEntryPoint GLCompute %main "main" %id %words %results {variables}
      OpExecutionMode %main LocalSize 64 1 1 {modes}
      OpDecorate %id BuiltIn GlobalInvocationId
      OpDecorate %list ArrayStride 4 OpDecorate %row ArrayStride 4 OpDecorate %rows ArrayStride 64
      OpDecorate %Words Block OpMemberDecorate %Words 0 Offset 0
      OpDecorate %Results Block OpMemberDecorate %Results 0 Offset 0
      OpDecorate %words DescriptorSet 0 OpDecorate %words Binding 0
      OpDecorate %results DescriptorSet 0 OpDecorate %results Binding 1
      %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool
      %uchar = OpTypeInt 8 0 %ushort = OpTypeInt 16 0 %uint = OpTypeInt 32 0 %ulong = OpTypeInt 64 0
      %half = OpTypeFloat 16 %float = OpTypeFloat 32 %double = OpTypeFloat 64
      {numbers}
      %list = OpTypeRuntimeArray %uint %row = OpTypeArray %uint %16 %rows = OpTypeRuntimeArray %row
      %Words = OpTypeStruct %list %Results = OpTypeStruct %rows %uvec3 = OpTypeVector %uint 3
      %to_Words = OpTypePointer StorageBuffer %Words %to_Results = OpTypePointer StorageBuffer %Results
      %to_uint = OpTypePointer StorageBuffer %uint %to_id = OpTypePointer Input %uvec3
      %words = OpVariable %to_Words StorageBuffer %results = OpVariable %to_Results StorageBuffer
      %id = OpVariable %to_id Input
      {types}
      %main = OpFunction %void None %signature %entry = OpLabel
      %ids = OpLoad %uvec3 %id %i = OpCompositeExtract %uint %ids 0
      %at = OpAccessChain %to_uint %words %0 %i %x = OpLoad %uint %at %f = OpBitcast %float %x
      {re.sub(r"PUT (%[a-z0-9_]+)", put, body)}
      OpReturn OpFunctionEnd"""
    return assemble(text)


def builds(shader, *options, targets=TARGETS):
    """GLSL or a module for each target, verified and checked."""
    module = spirv_of(shader) if isinstance(shader, str) else shader
    codes = [lanewise.compile(module, mcpu, ["--verify", *flags, *options]) for mcpu, flags in targets]
    assert not [finding for code in codes for finding in lanewise.check(code)]
    return codes


def expect_words(glsl, expected, *options):
    """Runs one group on a buffer that holds 0 to 63."""
    for code in builds(WORDS + glsl, *options):
        words = LANES.copy()
        lanewise.run(code, "main", groups=1, bindings={0: words})
        np.testing.assert_array_equal(words, expected)


def results_of(module, words, *options, more=None, targets=TARGETS):
    """For each target, what each `PUT` of a `kernel` gave for the words."""
    padded = np.resize(words.view(np.uint32), -(-len(words) // 64) * 64)
    for code in builds(module, *options, targets=targets):
        results = np.zeros((len(padded), 16), np.uint32)
        bindings = {0: padded.copy(), 1: results, **(more or {})}
        lanewise.run(code, "main", groups=len(padded) // 64, bindings=bindings)
        yield np.ascontiguousarray(results[: len(words)].T)


def expect_results(module, words, expected, *options, **settings):
    for results in results_of(module, words, *options, **settings):
        for n, wanted in enumerate(expected):
            np.testing.assert_array_equal(results[n], np.asarray(wanted).astype(np.uint32), f"result {n}")
