"""Cooperative matrices of several shapes and types, against NumPy."""

import unittest

import numpy as np
from building import TARGETS, builds, kernel
from floats import SMALL_FLOATS, declaration, encode

import lanewise

RANDOM = np.random.default_rng(5)
HEAD = (
    f"OpCapability VulkanMemoryModel OpCapability !6022 OpCapability !5118 OpCapability !4213 {SMALL_FLOATS}"
)
TYPES = {"uchar": "u1", "uint": "u4", "half": "f2", "float": "f4", "double": "f8"}
SUBGROUP, WORKGROUP = 3, 2
STRIDE = 32  # In words.


def stored(name, matrix):
    """Rows that are `STRIDE` words apart, with junk between."""
    if name in TYPES:
        elements = matrix.astype(TYPES[name])
    else:
        elements = encode(name, matrix.astype(float), "RTE").astype("u2" if name == "bfloat" else "u1")
    rows = np.full((32, STRIDE * 4), 0x7F, np.uint8)
    data = np.ascontiguousarray(elements).view(np.uint8)
    rows[: len(data), : data.shape[1]] = data
    return rows.view(np.uint32).ravel()


class Products(unittest.TestCase):
    def check(self, names, shape, operands=0, scope=SUBGROUP, low=-4, start=0):
        """C = A * B + C, with B in columns. Only the first wave takes part, unless the scope is more."""
        m, n, k = shape
        a, b, c = (RANDOM.integers(low, 4, size) for size in ((m, k), (k, n), (m, n)))
        c += start
        types = "".join(declaration(name) for name in sorted(set(names) - set(TYPES)))
        body = ""
        for use, (name, rows, columns) in enumerate(zip(names, (m, k, m), (k, n, n), strict=True)):
            types += f""" {{OpTypeCooperativeMatrixKHR %type{use} %{name} %{scope} %{rows} %{columns} %{use}}}
              %start{use} = OpConstant %uint {use * 32 * STRIDE}"""
            body += f""" %at{use} = OpAccessChain %to_uint %words %0 %start{use}
              {{OpCooperativeMatrixLoadKHR %type{use} %m{use} %at{use} %{int(use == 1)} %{STRIDE}}}"""
        body += f""" {{OpCooperativeMatrixMulAddKHR %type2 %sum %m0 %m1 %m2 {operands}}}
          {{OpCooperativeMatrixStoreKHR %at2 %sum %0 %{STRIDE}}}"""
        if scope == SUBGROUP:
            types += " %to_wave = OpTypePointer Input %uint %wave = OpVariable %to_wave Input"
            body = f"""%w = OpLoad %uint %wave %is_first = OpIEqual %bool %w %0
              OpSelectionMerge %end None OpBranchConditional %is_first %first %end
              %first = OpLabel {body} OpBranch %end %end = OpLabel"""
        wave = ("OpDecorate %wave BuiltIn SubgroupId", "%wave") if scope == SUBGROUP else ("", "")
        module = kernel(body, HEAD + " OpCapability GroupNonUniform", wave[0], types, wave[1], "Vulkan")
        wanted = np.minimum(a @ b + c, 2**32 - 1 if operands == 16 else 2**31 - 1)
        for code in builds(module, targets=[*TARGETS[1:], ("gfx1201", ["-mattr=+wavefrontsize64"])]):
            words = np.concatenate(list(map(stored, names, (a, b.T, c))))
            lanewise.run(code, "main", groups=1, bindings={0: words, 1: None})
            np.testing.assert_array_equal(words[64 * STRIDE :], stored(names[2], wanted))

    def test_what_the_hardware_multiplies(self):
        self.check(("half", "half", "half"), (16, 16, 16))
        self.check(("uchar", "uchar", "uint"), (16, 16, 32), operands=15)

    def test_small_floats(self):
        self.check(("bfloat", "bfloat", "float"), (16, 16, 16))
        self.check(("bfloat", "bfloat", "bfloat"), (8, 8, 8))
        self.check(("e4m3", "e5m2", "float"), (16, 16, 16))

    def test_tiles_that_reach_past_the_matrix(self):
        self.check(("half", "half", "float"), (24, 8, 20))

    def test_types_with_no_instruction(self):
        self.check(("float", "float", "float"), (8, 20, 4))
        self.check(("double", "double", "double"), (4, 4, 4))
        self.check(("uint", "uchar", "uint"), (8, 8, 8), operands=16, low=0, start=2**32 - 20)

    def test_a_matrix_of_the_work_group(self):
        self.check(("half", "half", "float"), (16, 16, 16), scope=WORKGROUP)


if __name__ == "__main__":
    unittest.main()
