"""Compiles GLSL compute shaders through SPIR-V, runs them, and compares with NumPy."""

import unittest

import numpy as np
from building import GROUP, LANES, WORDS, Bindings, assemble, builds, expect_words, spirv_of
from numpy.typing import ArrayLike

import lanewise


class Resources(unittest.TestCase):
    def test_sets_bindings_and_push_constants(self) -> None:
        glsl = """
        layout(set = 1, binding = 2) buffer Y { float y[]; };
        layout(set = 0, binding = 5) readonly buffer X { float x[]; };
        layout(push_constant) uniform Push { float a; uint count; };
        void main() { if (I < count) y[I] += a * x[I]; }"""
        x = np.arange(128, dtype=np.float32)
        for code in builds(GROUP + glsl):
            y = np.ones(128, np.float32)
            push: list[lanewise.Argument] = [np.float32(2.5), np.uint32(100)]
            lanewise.run(code, "main", groups=2, bindings={5: x, (1, 2): y}, push_constants=push)
            np.testing.assert_array_equal(y, np.where(x < 100, 1 + 2.5 * x, 1))

    def test_uniform_block_with_a_row_major_matrix(self) -> None:
        glsl = """
        layout(binding = 0) buffer Out { vec2 result; };
        layout(std140, binding = 1) uniform In { float scale[2]; layout(row_major) mat3x2 m; vec3 v; };
        void main() { if (I == 0) result = scale[1] * (m * v); }"""
        block = np.arange(20, dtype=np.float32).reshape(5, 4)
        for code in builds(GROUP + glsl):
            result = np.zeros(2, np.float32)
            lanewise.run(code, "main", groups=1, bindings={0: result, 1: block})
            np.testing.assert_array_equal(result, block[1, 0] * block[2:4, :3] @ block[4, :3])

    def test_descriptor_array_with_an_index_for_each_lane(self) -> None:
        glsl = """
        layout(binding = 1) buffer In { uint data[]; } inputs[3];
        void main() { words[I] = inputs[nonuniformEXT(I % 3)].data[I]; }"""
        for code in builds(WORDS + glsl):
            words = LANES.copy()
            buffers = [("set0.binding0", words), *((f"set0.binding1.{n}", LANES + 100 * n) for n in range(3))]
            lanewise.run(code, "main", groups=1, bindings=dict(buffers))
            np.testing.assert_array_equal(words, LANES + 100 * (LANES % 3))

    def test_an_index_past_a_descriptor_array_reaches_no_other_binding(self) -> None:
        for length, options in (("2", ["--unsized-descriptors=16"]), ("", ["--unsized-descriptors=2"])):
            glsl = f"""
            layout(binding = 1) buffer In {{ uint data[]; }} inputs[{length}];
            layout(binding = 2) buffer Next {{ uint next[]; }};
            layout(push_constant) uniform Push {{ int which; }};
            void main() {{ words[I] = inputs[which].data[I] + next[I]; }}"""

            def run(code: lanewise.Compiled, which: int) -> ArrayLike:
                words = LANES.copy()
                bindings: Bindings = {0: words, (0, 1, 0): LANES + 100, (0, 1, 1): LANES + 200, 2: LANES + 1}
                lanewise.run(code, "main", groups=1, bindings=bindings, push_constants=[np.int32(which)])
                return words

            plain = builds(WORDS + glsl, *options)
            robust = builds(WORDS + glsl, *options, "--robust-buffers")
            for code in plain + robust:
                np.testing.assert_array_equal(run(code, 1), 2 * LANES + 201)
            for which in (2, -1, 1 << 29):
                for code in robust:
                    np.testing.assert_array_equal(run(code, which), LANES + 1)
                for code in plain:
                    with self.assertRaises(lanewise.Error):
                        run(code, which)

    def test_an_index_past_an_array_of_images_or_samplers_faults(self) -> None:
        glsl = """
        layout(binding = 1) uniform utexture2D images[2];
        layout(binding = 2) uniform sampler samplers[2];
        layout(binding = 3) uniform usampler2D next;
        layout(push_constant) uniform Push { int image, filtering; };
        void main() {
          words[I] = textureLod(usampler2D(images[image], samplers[filtering]), vec2(0), 0).x;
          words[I] += texelFetch(next, ivec2(0), 0).x;
        }"""
        code = lanewise.compile(spirv_of(WORDS + glsl), "gfx1100")

        def run(*indices: int) -> ArrayLike:
            words = LANES.copy()
            bindings: Bindings = {"set0.binding0": words}
            for name, texel in (("1.0", 10), ("1.1", 20), ("3", 3)):
                bindings[f"set0.binding{name}"] = lanewise.Image(np.full((1, 1), texel, np.uint32), "2d")
            bindings |= {f"set0.binding{name}": "sampler:nearest" for name in ("2.0", "2.1", "3.sampler")}
            push: list[lanewise.Argument] = [np.int32(index) for index in indices]
            lanewise.run(code, "main", groups=1, bindings=bindings, push_constants=push)
            return words

        np.testing.assert_array_equal(run(1, 1), 23)
        for indices in ((4, 0), (0, 3), (0, -1)):
            with self.assertRaises(lanewise.Error):
                run(*indices)

    def test_device_addresses_of_bytes_and_longs(self) -> None:
        glsl = """
        layout(buffer_reference, buffer_reference_align = 1) buffer Bytes { int8_t at[]; };
        layout(buffer_reference, buffer_reference_align = 8) buffer Longs { int64_t at[]; };
        layout(push_constant) uniform Push { Bytes from; Longs to; };
        void main() { to.at[I] = int64_t(from.at[I]) << 33; }"""
        small = np.arange(-32, 32, dtype=np.int8)
        for code in builds(GROUP + glsl):
            wide = np.zeros(64, np.int64)
            lanewise.run(code, "main", groups=1, push_constants=[small, wide])
            np.testing.assert_array_equal(wide, small.astype(np.int64) << 33)

    def test_length_of_a_buffer(self) -> None:
        expect_words("void main() { words[I] = words.length(); }", 64)

    def test_robust_buffers(self) -> None:
        glsl = "void main() { uint far = words[I + 64]; words[I + 32] = far + 7; }"
        expect_words(glsl, np.where(LANES < 32, LANES, 7), "--robust-buffers")
        with self.assertRaises(lanewise.Error):
            expect_words(glsl, 0)

    def test_offsets_in_robust_buffers_do_not_wrap(self) -> None:
        glsl = """
        struct Row { uint first[8]; uint rest[8]; };
        layout(binding = 0) buffer Rows { Row rows[]; };
        layout(binding = 1) buffer Bytes { uint head; uint8_t bytes[]; };
        layout(push_constant) uniform Push { int row, column; };
        void main() { head = rows[row].rest[column + 1] + 1000 * uint(bytes[column]); }"""
        for code in builds("layout(local_size_x = 1) in;" + glsl, "--robust-buffers"):
            for row, column, wanted in ((1, 0, 6126), (-1, -3, 0), (2**25, 2**29, 0), (2**26, 4, 0)):
                head = np.array([0x05050505, 6], np.uint32)
                push: list[lanewise.Argument] = [np.int32(row), np.int32(column)]
                lanewise.run(code, "main", groups=1, bindings={0: LANES + 101, 1: head}, push_constants=push)
                self.assertEqual(head[0], wanted)

    def test_a_pointer_steps_back_in_a_robust_buffer(self) -> None:
        text = """OpCapability Shader
          OpCapability VariablePointersStorageBuffer
          OpMemoryModel Logical GLSL450
          OpEntryPoint GLCompute %main "main" %buffer
          OpExecutionMode %main LocalSize 1 1 1
          OpDecorate %words ArrayStride 4
          OpDecorate %to_int ArrayStride 4
          OpDecorate %block Block
          OpMemberDecorate %block 0 Offset 0
          OpDecorate %buffer DescriptorSet 0
          OpDecorate %buffer Binding 0
          %void = OpTypeVoid
          %signature = OpTypeFunction %void
          %int = OpTypeInt 32 1
          %words = OpTypeRuntimeArray %int
          %block = OpTypeStruct %words
          %to_block = OpTypePointer StorageBuffer %block
          %to_int = OpTypePointer StorageBuffer %int
          %zero = OpConstant %int 0
          %five = OpConstant %int 5
          %buffer = OpVariable %to_block StorageBuffer
          %main = OpFunction %void None %signature
          %entry = OpLabel
          %first = OpAccessChain %to_int %buffer %zero %zero
          %step = OpLoad %int %first
          %middle = OpAccessChain %to_int %buffer %zero %five
          %moved = OpPtrAccessChain %to_int %middle %step
          %value = OpLoad %int %moved
          OpStore %first %value
          OpReturn
          OpFunctionEnd"""
        code = lanewise.compile(assemble(text), "gfx1100", ["--robust-buffers"])
        for step, wanted in ((2, 107), (-2, 103), (-6, 0), (2**30, 0), (-(2**30), 0)):
            words = np.array([step, *range(101, 108)], np.int32)
            lanewise.run(code, "main", groups=1, bindings={0: words})
            self.assertEqual(words[0], wanted)

    def test_specialization_constants(self) -> None:
        glsl = """
        layout(constant_id = 3) const uint kCount = 2;
        void main() { uint table[kCount * 2]; words[I] *= table.length(); }"""
        expect_words(glsl, LANES * 4)
        expect_words(glsl, LANES * 10, "--spec", "3=5")


class Computing(unittest.TestCase):
    def test_calls_loops_and_switches(self) -> None:
        glsl = """
        void step_of(inout uint n) { switch (n & 1) { case 0: n /= 2; return; default: n = 3 * n + 1; } }
        void main() {
          uint steps = 0;
          for (uint n = words[I] + 1; n != 1; ++steps) step_of(n);
          words[I] = steps;
        }"""

        def steps(n: int) -> int:
            return 0 if n == 1 else 1 + steps(3 * n + 1 if n % 2 else n // 2)

        expect_words(glsl, [steps(n) for n in range(1, 65)])

    def test_private_array_with_a_variable_index(self) -> None:
        for size in (4, 200):
            glsl = f"""void main() {{
              uint table[{size}];
              for (uint n = 0; n < {size}; ++n) table[n] = n * I;
              table[I % {size}] += 5;
              words[I] = table[words[I] * 3 % {size}];
            }}"""
            index = LANES * 3 % size
            expect_words(glsl, index * LANES + 5 * (index == LANES % size))

    def test_shared_memory_barriers_and_atomics(self) -> None:
        glsl = """
        shared uint sums[4];
        void main() {
          if (I < 4) sums[I] = 0;
          barrier();
          atomicAdd(sums[I % 4], words[I]);
          barrier();
          words[I] = sums[I / 16];
        }"""
        expect_words(glsl, LANES.reshape(16, 4).sum(axis=0).repeat(16))

    def test_subgroup_operations_see_the_lanes_of_their_branch(self) -> None:
        glsl = """void main() {
          if (I < 32 && I % 3 == 0) words[I] = subgroupInclusiveAdd(words[I]);
          else words[I] = subgroupBroadcastFirst(7);
        }"""
        chosen = (LANES < 32) & (LANES % 3 == 0)
        expect_words(glsl, np.where(chosen, np.cumsum(LANES * chosen), 7))

    def test_a_shuffle_is_one_permute_where_that_reaches_the_whole_wave(self) -> None:
        module = spirv_of(WORDS + "void main() { words[I] = subgroupShuffle(I * 3, 63 - words[I]); }")
        for mcpu, permutes in [("gfx942", True), ("gfx1100", False), ("gfx1201", True)]:
            options = ["-mattr=+wavefrontsize64", "--verify"]
            code = lanewise.compile(module, mcpu, options, assembly=True)
            self.assertEqual("ds_bpermute_b32" in str(code.assembly), permutes, mcpu)
            words = LANES.copy()
            lanewise.run(code, "main", groups=1, bindings={0: words})
            np.testing.assert_array_equal(words, (63 - LANES) * 3)

    def test_lanes_that_leave_a_loop_apart_stay_apart_until_its_merge_block(self) -> None:
        glsl = """void main() {
          if (I >= 32) return;
          uint inside = 0;
          for (uint n = 0;; ++n) {
            if (n == words[I] % 4) { inside = subgroupAdd(1); break; }
          }
          words[I] = inside * 100 + subgroupAdd(1);
        }"""
        expect_words(glsl, np.where(LANES < 32, 832, LANES))

    def test_standard_functions(self) -> None:
        glsl = """
        layout(binding = 0) buffer Data { vec4 data[]; };
        void main() {
          float x = data[I].x;
          data[I] = vec4(exp(x), log(x), inversesqrt(x), mix(atan(x), pow(x, 1.5), 0.25));
        }"""
        x = np.linspace(0.1, 3, 64, dtype=np.float32)
        expected = np.stack([np.exp(x), np.log(x), x**-0.5, 0.75 * np.arctan(x) + 0.25 * x**1.5], axis=1)
        for code in builds(GROUP + glsl):
            data = np.stack([x] * 4, axis=1)
            lanewise.run(code, "main", groups=1, bindings={0: data})
            np.testing.assert_allclose(data, expected, rtol=1e-5, atol=1e-6)


class Reading(unittest.TestCase):
    module = spirv_of(WORDS + "void main() { words[I] = 1; }")

    def test_either_byte_order_gives_the_same_code(self) -> None:
        swapped = np.frombuffer(self.module, np.uint32).byteswap().tobytes()
        first, second = (lanewise.compile(each, "gfx1100").output for each in (self.module, swapped))
        self.assertEqual(first, second)

    def test_a_module_cut_short_is_refused(self) -> None:
        for size in range(4, len(self.module), 7):
            with self.assertRaises(lanewise.Error):
                lanewise.compile(self.module[:size], "gfx1100")

    def test_a_graphics_stage_is_refused_by_name(self) -> None:
        with self.assertRaisesRegex(lanewise.Error, "(?i)fragment"):
            lanewise.compile(spirv_of("void main() {}", "frag"), "gfx1100")

    def test_options_that_do_not_fit_the_module_are_refused(self) -> None:
        for option, named in (("--entry=other", "other"), ("--spec=9=1", "9")):
            with self.assertRaisesRegex(lanewise.UsageError, named):
                lanewise.compile(self.module, "gfx1100", [option])


if __name__ == "__main__":
    unittest.main()
