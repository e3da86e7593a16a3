"""Pointers, AMD's instructions, debug information, and modules that are newer than the validator."""

import re
import subprocess
import tempfile
import unittest

import numpy as np
from building import GROUP, LANES, WORDS, builds, expect_results, expect_words, kernel, results_of, spirv_of

import lanewise

POINTERS = "OpCapability VariablePointers"
SIGNED = LANES.astype(np.int64)


class Pointers(unittest.TestCase):
    def test_differences(self):
        module = kernel(
            """%other = OpAccessChain %to_uint %words %0 %20
            %a = OpPtrDiff %uint %at %other PUT %a
            %own = OpAccessChain %to_triple %triples %x %fifth = OpAccessChain %to_triple %triples %5
            %b = OpPtrDiff %ulong %fifth %own %low = OpUConvert %uint %b PUT %low
            %shifted = OpShiftRightLogical %ulong %b %32 %high = OpUConvert %uint %shifted PUT %high
            %first = OpAccessChain %to_triple %triples %0 %is_null = OpPtrEqual %bool %first %null
            %c = OpSelect %uint %is_null %1 %2 PUT %c""",
            POINTERS,
            "OpDecorate %to_uint ArrayStride 4",
            """%count = OpConstant %uint 64 %Triples = OpTypeArray %uvec3 %count
            %to_Triples = OpTypePointer Workgroup %Triples %to_triple = OpTypePointer Workgroup %uvec3
            %triples = OpVariable %to_Triples Workgroup %null = OpConstantNull %to_triple""",
            "%triples",
        )
        expect_results(module, LANES, [SIGNED - 20, 5 - SIGNED, (5 - SIGNED) >> 32, 2])

    def test_a_select_of_arrays_of_buffers(self):
        module = kernel(
            """%is_low = OpULessThan %bool %x %20 %array = OpSelect %to_Pair %is_low %left %right
            %which = OpUMod %uint %x %3 %element = OpAccessChain %to_uint %array %which %0 %i
            %value = OpLoad %uint %element PUT %value""",
            POINTERS,
            """OpDecorate %left DescriptorSet 0 OpDecorate %left Binding 2
            OpDecorate %right DescriptorSet 0 OpDecorate %right Binding 3""",
            """%Pair = OpTypeArray %Words %2 %to_Pair = OpTypePointer StorageBuffer %Pair
            %left = OpVariable %to_Pair StorageBuffer %right = OpVariable %to_Pair StorageBuffer""",
            "%left %right",
        )
        more = {(0, binding, n): LANES + 1000 * binding + 100 * n for binding in (2, 3) for n in (0, 1)}
        wanted = (LANES + np.where(LANES < 20, 2000, 3000) + 100 * (LANES % 3)) * (LANES % 3 < 2)
        expect_results(module, LANES, [wanted], "--robust-buffers", more=more)

    def test_a_selected_pointer_stays_coherent(self):
        body = """%is_low = OpULessThan %bool %x %20 %other = OpAccessChain %to_uint %results %0 %x %9
          %either = OpSelect %to_uint %is_low %at %other %value = OpLoad %uint %either PUT %value"""
        for modes, count in (("", 0), ("OpMemberDecorate %Results 0 Coherent", 1)):
            code = lanewise.compile(kernel(body, POINTERS, modes), "gfx1100", assembly=True)
            self.assertEqual(len(re.findall("global_load.* glc", code.assembly)), count)


class Amd(unittest.TestCase):
    def test_three_way_minima_maxima_and_medians(self):
        glsl = """#extension GL_AMD_shader_trinary_minmax : require
        #define ALL(T) T(min3(T(a), T(b), T(c))), T(max3(T(a), T(b), T(c))), T(mid3(T(a), T(b), T(c)))
        layout(binding = 0) buffer In { int given[][3]; };
        layout(binding = 1) buffer Out { ivec3 found[][4]; };
        void main() {
          int a = given[I][0], b = given[I][1], c = given[I][2];
          found[I] = ivec3[](ivec3(ALL(int)), ivec3(ALL(uint)), ivec3(ALL(float)), ivec3(ALL(int16_t)));
        }"""
        given = np.random.default_rng(3).integers(-99999, 99999, (64, 3), np.int32)
        wanted = [np.sort(given.astype(kind))[:, [0, 2, 1]].astype("i4") for kind in ("i4", "u4", "f4", "i2")]
        for code in builds(GROUP + glsl):
            found = np.zeros((64, 4, 4), np.int32)
            lanewise.run(code, "main", groups=1, bindings={0: given, 1: found})
            np.testing.assert_array_equal(found[..., :3], np.stack(wanted, axis=1))

    def test_swizzles_and_group_operations(self):
        active = (LANES < 32) & (LANES % 5 != 0)
        values = (LANES + 100) * active
        for expression, wanted in (
            (
                "swizzleInvocationsAMD(x, uvec4(2, 0, 3, 3))",
                values[LANES // 4 * 4 + np.tile([2, 0, 3, 3], 16)],
            ),
            ("swizzleInvocationsMaskedAMD(x, uvec3(27, 2, 9))", values[(LANES & 27 | 2) ^ 9]),
            ("writeInvocationAMD(x, 7, 3)", np.where(LANES == 3, 7, values)),
            ("mbcntAMD(0xaaaaaaaaaaaaaaaaul)", LANES // 2),
            ("addInvocationsExclusiveScanNonUniformAMD(x)", np.cumsum(values) - values),
            ("uint(minInvocationsNonUniformAMD(float(x)))", 101),
        ):
            glsl = f"""#extension GL_AMD_shader_ballot : require
            void main() {{ uint x = words[I] + 100; if (I < 32 && I % 5 != 0) words[I] = {expression}; }}"""
            with self.subTest(expression):
                expect_words(glsl, np.where(active, wanted, LANES))

    def test_clocks_advance(self):
        glsl = """#extension GL_AMD_gcn_shader : require
        #extension GL_EXT_shader_realtime_clock : require
        void main() {
          uint64_t before = timeAMD(), early = clockRealtimeEXT();
          for (uint n = 0; n < 50; ++n) atomicAdd(words[I], 1);
          words[I] = uint(timeAMD() > before) + 2 * uint(clockRealtimeEXT() > early);
        }"""
        expect_words(glsl, 3)

    def test_operands_of_other_types_are_refused(self):
        head = 'OpExtension "{0}" %set = OpExtInstImport "{0}"'.format("SPV_AMD_shader_trinary_minmax")
        for operands in ("%float %set FMin3AMD %f %f %h", "%half %set UMid3AMD %h %h %h"):
            with self.assertRaisesRegex(lanewise.Error, "not of the kinds"):
                lanewise.compile(
                    kernel(f"%h = OpFConvert %half %f %r = OpExtInst {operands}", head), "gfx1100"
                )


class Newer(unittest.TestCase):
    def test_hints_replicates_and_freezes(self):
        module = kernel(
            """%is_small = OpULessThan %bool %x %big OpAssumeTrueKHR %is_small
            %expected = OpExpectKHR %uint %x %3 PUT %expected
            {OpCompositeConstructReplicateEXT %uvec3 %xs %x} %sums = OpIAdd %uvec3 %xs %sevens
            %last = OpCompositeExtract %uint %sums 2 PUT %last
            {OpPoisonKHR %uint %any} {OpFreezeKHR %uint %fixed %any} %more = OpIAdd %uint %fixed %x
            %same = OpISub %uint %more %fixed PUT %same
            %wide = OpUConvert %ulong %x %bits = OpBitCount %uint %wide PUT %bits""",
            "OpCapability ExpectAssumeKHR OpCapability !6024 OpCapability !5156 "
            'OpExtension "SPV_KHR_expect_assume"',
            "OpExecutionMode %main !6023 OpSource !11 !1",
            "%big = OpConstant %uint 99 {OpConstantCompositeReplicateEXT %uvec3 %sevens %7}",
        )
        expect_results(module, LANES, [LANES, LANES + 7, LANES, [bin(n).count("1") for n in LANES]])

    def test_rotations_and_votes_of_quads(self):
        module = kernel(
            """%a = OpGroupNonUniformRotateKHR %uint %3 %x %5 %8 PUT %a
            %rest = OpUMod %uint %x %7 %vote = OpINotEqual %bool %rest %0 %against = OpLogicalNot %bool %vote
            {OpGroupNonUniformQuadAllKHR %bool %all %vote} %b = OpSelect %uint %all %1 %0 PUT %b
            {OpGroupNonUniformQuadAnyKHR %bool %any %against} %c = OpSelect %uint %any %1 %0 PUT %c
            %d = OpGroupNonUniformRotateKHR %uint %3 %x %1 PUT %d""",
            'OpCapability GroupNonUniformRotateKHR OpCapability !5087 OpExtension "SPV_KHR_subgroup_rotate"',
        )
        votes = (LANES % 7 != 0).reshape(16, 4).all(axis=1).repeat(4)
        for mcpu, wave in (("gfx1100", 32), ("gfx942", 64)):
            rotated = [np.roll(LANES.reshape(-1, size), -by, 1).ravel() for size, by in ((8, 5), (wave, 1))]
            expect_results(module, LANES, [rotated[0], votes, ~votes, rotated[1]], targets=[(mcpu, [])])

    def test_what_is_too_new_is_not_called_invalid(self):
        later = bytearray(kernel(""))
        later[5] = 7
        for module, message in (
            (kernel("", "OpCapability !4174 OpCapability RayQueryKHR"), "TensorsARM: .*\n.*RayQueryKHR: "),
            (kernel("", "OpCapability !29999"), "29999: it is not supported"),
            (kernel("", modes="OpExecutionMode %main !29999"), "newer than lanewise.*29999"),
            (kernel(f"!{1 << 16 | 29999}"), "newer than lanewise.*29999"),
            (bytes(later), "1.7 is newer"),
        ):
            with self.assertRaisesRegex(lanewise.Error, message) as caught:
                lanewise.compile(module, "gfx1100")
            self.assertNotIn("invalid", str(caught.exception).lower())

    def test_stand_ins_keep_the_rules_of_definitions_and_types(self):
        head = "OpCapability !6030 OpCapability !6024 OpCapability !5087"
        for body, message in (
            ("{OpFmaKHR %float %r %f %f %later} %later = OpFNegate %float %f", "invalid SPIR-V"),
            ("{OpFmaKHR %float %r %f %f %x}", "OpFmaKHR: its operands"),
            ("{OpFmaKHR %float %r %f}", "OpFmaKHR: its operands"),
            (
                "%t = OpIEqual %bool %x %x {OpGroupNonUniformQuadAllKHR %Box %r %t}",
                "QuadAllKHR: its operands",
            ),
            ("%d = OpFConvert %double %f {OpCompositeConstructReplicateEXT %row %r %d}", "its operands"),
        ):
            with self.assertRaisesRegex(lanewise.Error, message):
                lanewise.compile(kernel(body, head, types="%Box = OpTypeStruct %double"), "gfx1100")


def frames(module, mnemonic):
    """The function and the line of each frame at an instruction, from the innermost."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(lanewise.compile(module, "gfx1100").output)
        file.flush()
        subprocess.run(["llvm-dwarfdump-22", "--verify", "--quiet", file.name], check=True)
        listing = subprocess.check_output(["llvm-objdump-22", "-d", file.name], text=True)
        address = re.search(mnemonic + r".*// (\w+):", listing)[1]
        said = subprocess.check_output(["llvm-symbolizer-22", "-e", file.name, f"0x{address}"], text=True)
    return [(name, int(line)) for name, line in re.findall(r"(.*)\n.*:(\d+):\d+\n", said)]


class Debugging(unittest.TestCase):
    def test_lines_and_calls_from_glslang(self):
        glsl = """#line 100
        uint mirror(uint x) {
          return bitfieldReverse(x) >> 26;
        }
        void main() {
          for (uint n = 0; n < 3; ++n)
            words[I] = mirror(words[I]);
        }"""
        for flag in ("-g", "-gVS"):
            module = spirv_of(WORDS + glsl, "comp", flag)
            self.assertEqual(frames(module, "v_bfrev"), [("mirror", 101), ("main", 105)], flag)
            for code in builds(module):
                words = LANES.copy()
                lanewise.run(code, "main", groups=1, bindings={0: words})
                np.testing.assert_array_equal(words, [int(f"{n:06b}"[::-1], 2) for n in LANES])

    def module(self, body, outer=""):
        return kernel(
            body,
            'OpCapability Groups OpExtension "SPV_AMD_shader_ballot" '
            '%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"',
            '%file = OpString "shader.hlsl" %outer = OpString "main" %name = OpString "helper"',
            f"""%source = OpExtInst %void %debug DebugSource %file
            {{OpExtInstWithForwardRefsKHR %void %type %debug 8 %0 %callee}}
            %caller = OpExtInst %void %debug DebugFunction %outer %type %source %20 %1 %source %name %0 %20
            %callee = OpExtInst %void %debug DebugFunction %name %type %source %5 %1 %source %name %0 %5
            %block = OpExtInst %void %debug DebugLexicalBlock %source %6 %1 %callee
            %call = OpExtInst %void %debug DebugInlinedAt %25 %caller {outer}""",
        )

    INLINED = """%s = OpExtInst %void %debug DebugScope %block %call
      %l = OpExtInst %void %debug DebugLine %source %7 %7 %3 %9 """

    def test_calls_that_the_producer_inlined(self):
        body = self.INLINED + "%r = OpBitReverse %uint %x PUT %r"
        self.assertEqual(frames(self.module(body), "v_bfrev"), [("helper", 7), ("main", 25)])
        # A call that is inlined at itself means nothing, and does no harm.
        self.assertEqual(next(results_of(self.module(body, "%call"), LANES))[0, 1], 2**31)

    def test_a_refusal_gives_its_line(self):
        with self.assertRaisesRegex(
            lanewise.Error, "shader.hlsl:7:3, inlined at shader.hlsl:25: .*OpGroupIAdd"
        ):
            lanewise.compile(self.module(self.INLINED + "%r = OpGroupIAdd %uint %2 Reduce %x"), "gfx1100")


if __name__ == "__main__":
    unittest.main()
