"""Cube, rectangle, multisampled and 64-bit images, against the Vulkan specification's rules in NumPy."""

import unittest

import numpy as np
from building import GROUP, LANES, builds, expect_results, kernel

import lanewise
from lanewise import Image

TARGETS = [("gfx803", []), ("gfx906", []), ("gfx1030", []), ("gfx1100", ["-O0"]), ("gfx1201", [])]
RANDOM = np.random.default_rng(7)
BUFFERS = """layout(binding = 0) buffer In { vec4 given[]; };
layout(binding = 1) buffer Out { vec4 found[][4]; };
"""


def runs(glsl, given, resources):
    """For each target, four vectors for each invocation, and the images afterwards."""
    for code in builds(glsl.replace("BUFFERS", GROUP + BUFFERS), targets=TARGETS):
        found = np.zeros((64, 4, 4), np.float32)
        bindings = {
            f"set0.binding{name}": Image(each.array.copy(), each.options) if isinstance(each, Image) else each
            for name, each in resources.items()
        }
        inputs = {0: np.asarray(given, np.float32), 1: found}
        lanewise.run(code, "main", groups=1, bindings=inputs | bindings)
        yield found.transpose(1, 0, 2), [each.array for each in bindings.values() if isinstance(each, Image)]


def project(x, y, z):
    """The face, and the coordinates on it from 0 to 1."""
    if abs(z) >= abs(x) and abs(z) >= abs(y):
        face, s, t, major = (4, x, -y, z) if z > 0 else (5, -x, -y, z)
    elif abs(y) >= abs(x):
        face, s, t, major = (2, x, z, y) if y > 0 else (3, x, -z, y)
    else:
        face, s, t, major = (0, -z, -y, x) if x > 0 else (1, z, -y, x)
    return face, s / abs(major) / 2 + 0.5, t / abs(major) / 2 + 0.5


def nearest(cube, direction):
    face, s, t = project(*direction)
    return cube[face, int(t * cube.shape[1]), int(s * cube.shape[1])]


class Cubes(unittest.TestCase):
    def test_sampling_chooses_the_face_and_the_layer(self):
        glsl = """BUFFERS
        layout(binding = 2) uniform samplerCube cube;
        layout(binding = 3) uniform samplerCubeArray cubes;
        layout(binding = 4) uniform samplerCubeShadow depths;
        void main() {
          found[I][0] = textureLod(cube, given[I].xyz, 0);
          found[I][1] = textureGrad(cubes, given[I], vec3(0.01), given[I].zxy / 99);
          found[I][2] = vec4(textureSize(cubes, 0), textureQueryLevels(cube));
          found[I][3].x = textureGrad(depths, vec4(given[I].xyz, 0.5), vec3(0), vec3(0));
        }"""
        cubes = RANDOM.random((3, 6, 2, 2, 4), np.float32)
        given = RANDOM.choice([-9, -7, -5, -3, 2, 4, 6, 8], (64, 3)) * [1, 1.01, 1.02]
        layers = np.linspace(-1.3, 3.8, 64)
        resources = {"2": Image(cubes[0], "cube"), "3": Image(cubes, "cubearray")}
        resources |= {"4": Image(cubes[1, ..., 0].copy(), "cube"), "4.sampler": "sampler:normalized,less"}
        resources |= {f"{n}.sampler": "sampler:normalized" for n in (2, 3)}
        chosen = np.clip(np.rint(layers), 0, 2).astype(int)
        for found, _ in runs(glsl, np.column_stack([given, layers]), resources):
            np.testing.assert_array_equal(found[0], [nearest(cubes[0], each) for each in given])
            np.testing.assert_array_equal(found[1], list(map(nearest, cubes[chosen], given)))
            np.testing.assert_array_equal(found[2], [[2, 2, 3, 1]] * 64)
            np.testing.assert_array_equal(
                found[3, :, 0], [nearest(cubes[1], each)[0] > 0.5 for each in given]
            )

    def test_a_filter_reaches_over_every_edge(self):
        glsl = """BUFFERS layout(binding = 2) uniform samplerCube cube;
        void main() { found[I][0] = textureLod(cube, given[I].xyz, 0); }"""
        cube = RANDOM.random((6, 4, 4, 4), np.float32)
        # On an edge, level with a row of texels: halfway between one texel of each face.
        points, expected = [], []
        for axis in range(3):
            for a, b, along in ((a, b, c) for a in (-1, 1) for b in (-1, 1) for c in (-0.75, 0.25)):
                sides = [np.roll([along, a * u, b * v], axis) for u, v in ((1, 0.9999), (0.9999, 1))]
                points += [[*side, 0] for side in sides]
                expected += [(nearest(cube, sides[0]) + nearest(cube, sides[1])) / 2] * 2
        resources = {"2": Image(cube, "cube"), "2.sampler": "sampler:linear,normalized,border"}
        for found, _ in runs(glsl, np.resize(points, (64, 4)), resources):
            np.testing.assert_allclose(found[0, :48], expected, rtol=1e-6)

    def test_loads_stores_and_atomics_count_faces(self):
        glsl = """BUFFERS
        layout(binding = 2, r32ui) uniform uimageCubeArray cubes;
        layout(binding = 3, r32f) uniform imageCube cube;
        void main() {
          ivec3 at = ivec3(I % 2, I / 2 % 2, I / 4);
          found[I][0] = vec4(imageAtomicAdd(cubes, at, I), imageSize(cubes));
          imageStore(cube, at, imageLoad(cube, at) + I);
        }"""
        cubes = RANDOM.integers(1, 99, (2, 6, 2, 2), np.uint32)
        cube = cubes[1].astype(np.float32)
        for found, after in runs(glsl, [0], {"2": Image(cubes, "cubearray"), "3": Image(cube, "cube")}):
            np.testing.assert_array_equal(found[0, :, 0], [*cubes.flat, *[0] * 16])
            np.testing.assert_array_equal(found[0, :, 1:], 2)
            np.testing.assert_array_equal(after[0].ravel(), cubes.ravel() + LANES[:48])
            np.testing.assert_array_equal(after[1].ravel(), cube.ravel() + LANES[:24])

    def test_amds_projection(self):
        glsl = """#extension GL_AMD_gcn_shader : require
        BUFFERS void main() {
          found[I][0].xyz = vec3(cubeFaceIndexAMD(given[I].xyz), cubeFaceCoordAMD(given[I].xyz));
        }"""
        given = RANDOM.normal(size=(64, 4)).astype(np.float32)
        for found, _ in runs(glsl, given, {}):
            np.testing.assert_allclose(found[0, :, :3], [project(*each[:3]) for each in given], atol=1e-6)


class Others(unittest.TestCase):
    def test_rectangles_count_texels_whatever_the_sampler(self):
        glsl = """BUFFERS
        layout(binding = 2) uniform sampler2DRect rectangle;
        layout(binding = 3, rgba32f) uniform image2DRect copy;
        void main() {
          ivec2 at = ivec2(I % 8, I / 8);
          found[I][0] = textureGrad(rectangle, vec2(at) + vec2(1, 0.5), vec2(0), vec2(0));
          found[I][1] = textureProjGrad(rectangle, vec3(4 * at + 2, 4), vec2(0), vec2(0));
          found[I][2] = vec4(textureSize(rectangle), imageSize(copy));
          imageStore(copy, at, texelFetch(rectangle, at + 1));
        }"""
        texels = RANDOM.integers(0, 99, (10, 9, 4)).astype(np.float32)
        resources = {"2": Image(texels), "2.sampler": "sampler:linear,normalized"}
        for found, after in runs(glsl, [0], resources | {"3": Image(np.zeros((8, 8, 4), np.float32))}):
            np.testing.assert_array_equal(found[0].reshape(8, 8, 4), (texels[:8, :8] + texels[:8, 1:]) / 2)
            np.testing.assert_array_equal(found[1].reshape(8, 8, 4), texels[:8, :8])
            np.testing.assert_array_equal(found[2], [[9, 10, 8, 8]] * 64)
            np.testing.assert_array_equal(after[1], texels[1:9, 1:])

    def test_samples(self):
        glsl = """#extension GL_AMD_shader_fragment_mask : require
        BUFFERS
        layout(binding = 2) uniform sampler2DMS four;
        layout(binding = 3, r32i) uniform iimage2DMSArray two;
        void main() {
          ivec2 at = ivec2(I / 4 % 2, I / 8);
          found[I][0] = texelFetch(four, at, int(I % 4));
          found[I][1] = fragmentFetchAMD(four, at, fragmentMaskFetchAMD(four, at) >> 4 * (3 - I % 4) & 15);
          found[I][2] = vec4(imageSize(two), 10 * textureSamples(four) + imageSamples(two));
          ivec3 layered = ivec3(I / 2 % 4, I / 8 % 2, I / 16);
          if (I % 3 == 0) imageStore(two, layered, int(I % 2), -imageLoad(two, layered, int(I % 2)));
          else imageAtomicMax(two, layered, int(I % 2), 50);
        }"""
        four = RANDOM.random((8, 2, 4, 4), np.float32)
        two = RANDOM.integers(0, 99, (4, 2, 4, 2), np.int32)
        resources = {"2": Image(four, "2dms"), "2.sampler": None, "3": Image(two, "2dmsarray")}
        for found, after in runs(glsl, [0], resources):
            np.testing.assert_array_equal(found[0], four.reshape(64, 4))
            np.testing.assert_array_equal(found[1], four[:, :, ::-1].reshape(64, 4))
            np.testing.assert_array_equal(found[2], [[4, 2, 4, 42]] * 64)
            flat = two.ravel()
            np.testing.assert_array_equal(after[1].ravel(), np.where(LANES % 3, np.maximum(flat, 50), -flat))

    def test_texels_of_64_bits(self):
        glsl = """#extension GL_EXT_shader_image_int64 : require
        BUFFERS
        layout(binding = 2, r64i) uniform i64image2D plane;
        layout(binding = 3, r64ui) uniform u64imageBuffer list;
        void main() {
          ivec2 at = ivec2(I % 8, I / 8);
          i64vec4 texel = imageLoad(plane, at);
          found[I][0] = vec4(texel >> i64vec4(40, 0, 0, 0));
          imageAtomicMin(plane, at, -(1l << 35));
          if (I < 16) imageStore(list, int(I), imageLoad(list, int(I)) * 3);
          else if (I < 32) imageAtomicCompSwap(list, int(I), uint64_t(texel.x), 1ul << 50);
          else imageAtomicAdd(list, 32, uint64_t(texel.x));
        }"""
        plane = RANDOM.integers(-(2**60), 2**60, 64)
        words = (plane + (LANES % 2).astype(np.int64) * 2**32).view(np.uint64)
        wanted = words.copy()
        wanted[:16] *= 3
        wanted[16:32:2] = 2**50
        wanted[32:33] += plane[32:].view(np.uint64).sum(keepdims=True)
        for found, after in runs(glsl, [0], {"2": Image(plane.reshape(8, 8)), "3": Image(words, "1dbuffer")}):
            np.testing.assert_array_equal(found[0], [[each >> 40, 0, 0, 1] for each in plane])
            np.testing.assert_array_equal(after[0].ravel(), np.minimum(plane, -(2**35)))
            np.testing.assert_array_equal(after[1], wanted)

    def test_float_atomics_and_gathers_with_four_offsets(self):
        glsl = """#extension GL_EXT_shader_atomic_float : require
        #extension GL_EXT_shader_atomic_float2 : require
        BUFFERS
        layout(binding = 2, r32f) uniform image2D sums;
        layout(binding = 3) uniform sampler2D plane;
        void main() {
          imageAtomicAdd(sums, ivec2(I % 2, 0), given[I].x);
          imageAtomicMin(sums, ivec2(2, 0), given[I].x);
          const ivec2 offsets[4] = {{0, 0}, {2, -1}, {-3, 1}, {1, 3}};
          found[I][0] = textureGatherOffsets(plane, vec2(4.75), offsets, 1);
        }"""
        given = RANDOM.integers(-99, 99, (64, 4)) / 4
        plane = RANDOM.random((8, 8, 2), np.float32)
        resources = {"2": Image(np.ones((1, 3), np.float32)), "3": Image(plane), "3.sampler": "sampler:"}
        x = given[:, 0]
        for found, after in runs(glsl, given, resources):
            np.testing.assert_array_equal(after[0], [[1 + x[::2].sum(), 1 + x[1::2].sum(), x.min()]])
            np.testing.assert_array_equal(found[0], [plane[[4, 3, 5, 7], [4, 6, 1, 5], 1]] * 64)

    def test_buffers_images_and_samplers_in_one_binding(self):
        glsl = """BUFFERS
        layout(binding = 2) buffer Data { vec4 data; } buffers[2];
        layout(binding = 2) uniform texture2D images[2];
        layout(binding = 2) uniform sampler samplers[2];
        void main() {
          found[I][0] = buffers[0].data + textureLod(sampler2D(images[1], samplers[0]), vec2(1, 0), 0);
        }"""
        texels = np.arange(8, dtype=np.float32).reshape(1, 2, 4)
        resources = {
            "2.0": np.full(4, 100, np.float32),
            "2.1.image": Image(texels),
            "2.0.sampler": "sampler:",
        }
        for found, _ in runs(glsl, [0], resources | dict.fromkeys(["2.1", "2.0.image", "2.1.sampler"])):
            np.testing.assert_array_equal(found[0], [[104, 105, 106, 107]] * 64)

    def test_a_fetch_with_a_variable_offset_as_newer_vulkan_allows(self):
        module = kernel(
            """%image = OpLoad %Line %line %offset = OpBitwiseAnd %uint %x %3
            %texel = OpImageFetch %uvec4 %image %i Lod|Offset %0 %offset
            %red = OpCompositeExtract %uint %texel 0 PUT %red""",
            head="OpCapability Sampled1D OpCapability ImageGatherExtended",
            modes="OpDecorate %line DescriptorSet 0 OpDecorate %line Binding 2",
            types="""%uvec4 = OpTypeVector %uint 4 %Line = OpTypeImage %uint 1D 0 0 0 1 Unknown
            %to_Line = OpTypePointer UniformConstant %Line %line = OpVariable %to_Line UniformConstant""",
            variables="%line",
        )
        line = Image(7 * np.arange(99, dtype=np.uint32), "1d")
        expect_results(module, LANES, [7 * (LANES + LANES % 4)], more={2: line}, targets=TARGETS)

    def test_arrays_of_the_wrong_shape_are_refused(self):
        glsl = "layout(binding = 0, r32f) uniform image2D image; void main() {}"
        code = builds(glsl, targets=TARGETS[:1])[0]
        for shape, kind, options, message in (
            ((6, 2, 3), "f4", "cube", "square faces"),
            ((12, 2, 2), "f4", "cube", "6 square faces"),
            ((2, 3, 2, 2), "f4", "cubearray", "6 faces"),
            ((2, 2, 3), "f4", "2dms", "samples, not 3"),
            ((2, 2), "f8", "2d", "of integers"),
            ((2, 2, 2), "u8", "2d", "one channel"),
        ):
            with self.assertRaisesRegex(lanewise.UsageError, message):
                lanewise.run(code, "main", groups=1, bindings={0: Image(np.zeros(shape, kind), options)})


if __name__ == "__main__":
    unittest.main()
