"""Rounding modes, fast-math flags, bfloat16 and 8-bit floats, against exact arithmetic."""

import unittest

import numpy as np
from building import LANES, TARGETS, expect_results, kernel, results_of

import lanewise

RANDOM = np.random.default_rng(11)
MODES = ["RTE", "RTZ", "RTP", "RTN"]
SMALL_FLOATS = "OpCapability !5116 OpCapability !5117 OpCapability !4212"
# The width, the fraction's bits, the bias, the number of finite magnitudes, and SPIR-V's encoding.
FORMATS = {
    "half": (16, 10, 15, 0x7C00, ""),
    "bfloat": (16, 7, 127, 0x7F80, 0),
    "e4m3": (8, 3, 7, 0x7F, 4214),
    "e5m2": (8, 2, 15, 0x7C, 4215),
}


def magnitudes(name):
    """Of each finite code, and of the one after the last as if the format went on."""
    _, fraction, bias, count, _ = FORMATS[name]
    exponent, mantissa = np.divmod(np.arange(count + 1), 1 << fraction)
    return np.ldexp(mantissa + (exponent > 0) * 2.0**fraction, np.maximum(exponent, 1) - bias - fraction)


def encode(name, numbers, mode, saturates=False):
    """Chooses between each number's two neighbours in the list of all."""
    table = magnitudes(name)
    size, negative, last = np.abs(numbers).astype(float), np.signbit(numbers), len(table) - 1
    below = np.minimum(np.searchsorted(table, size, "right") - 1, last - 1)
    middle = (table[below] + table[below + 1]) / 2
    outward = {
        "RTE": (size > middle) | (size == middle) & (below % 2 == 1),
        "RTZ": False,
        "RTP": ~negative,
        "RTN": negative,
    }[mode]
    code = below + ((size > table[below]) & outward | np.isinf(size))
    return np.minimum(code, last - saturates) | negative.astype(int) << FORMATS[name][0] - 1


def boundaries(name, kind=np.float32):
    """Numbers of the format, the midpoints between them, and their neighbours in `kind`."""
    table = magnitudes(name)
    some = np.r_[0:40, RANDOM.integers(0, len(table) - 1, 60), len(table) - 4 : len(table) - 1]
    exact = np.r_[table[some], (table[some] + table[some + 1]) / 2].astype(kind)
    near = np.r_[exact, np.nextafter(exact, kind(0)), np.nextafter(exact, kind(np.inf)), 3e38, np.inf]
    return np.r_[near, -near].astype(kind)


def declaration(name):
    width, *_, encoding = FORMATS[name]
    return "" if name == "half" else f"{{OpTypeFloat %{name} {width} {encoding}}}"


def put_bits(name, value):
    bits = "%uchar" if FORMATS[name][0] == 8 else "%ushort"
    return f" {value}b = OpBitcast {bits} {value} {value}w = OpUConvert %uint {value}b PUT {value}w "


def toward_zero(exact, kind):
    rounded = exact.astype(kind)
    return np.where(np.abs(rounded) > np.abs(exact), np.nextafter(rounded, kind(0)), rounded)


PRESERVE = "OpCapability DenormPreserve", "OpExecutionMode %main DenormPreserve 32"


class Conversions(unittest.TestCase):
    def test_narrowing_in_each_mode(self):
        for name in FORMATS:
            cases = [(mode, False) for mode in MODES] + [("RTE", True)] * (FORMATS[name][0] == 8)
            body = "".join(
                f"%r{n} = OpFConvert %{name} %f" + put_bits(name, f"%r{n}") for n in range(len(cases))
            )
            modes = "".join(
                f" OpDecorate %r{n} " + ("!4216" if saturates else f"FPRoundingMode {mode}")
                for n, (mode, saturates) in enumerate(cases)
            )
            module = kernel(body, f"{SMALL_FLOATS} {PRESERVE[0]}", PRESERVE[1] + modes, declaration(name))
            numbers = boundaries(name)
            with self.subTest(name):
                expect_results(module, numbers, [encode(name, numbers, *case) for case in cases])
                for results in results_of(module, np.float32([np.nan]), targets=TARGETS[:2]):
                    sizes = results[: len(cases)] % 2 ** (FORMATS[name][0] - 1)
                    self.assertTrue((sizes >= FORMATS[name][3] + (name != "e4m3")).all())

    def test_doubles_round_once_and_integers_convert(self):
        body = "%d = OpFConvert %double %f %more = OpFMul %double %d %nudge %r = OpFConvert %e4m3 %more"
        body += put_bits("e4m3", "%r") + "%s = OpConvertUToF %e5m2 %i" + put_bits("e5m2", "%s")
        body += "%t = OpFConvert %e4m3 %s %n = OpConvertFToU %uint %s PUT %n" + put_bits("e4m3", "%t")
        types = declaration("e4m3") + declaration("e5m2") + "%nudge = OpConstant %double 0x1.0000000001p0"
        numbers = boundaries("e4m3")
        counts = encode("e5m2", np.arange(len(numbers), dtype=float), "RTE")
        rounded = magnitudes("e5m2")[counts]
        nudged = encode("e4m3", numbers.astype(float) * (1 + 2**-40), "RTE")
        module = kernel(body, SMALL_FLOATS, types=types)
        expect_results(module, numbers, [nudged, counts, rounded, encode("e4m3", rounded, "RTE")])

    def test_integers_round_once_to_bfloat(self):
        body = "%r = OpConvertUToF %bfloat %x" + put_bits("bfloat", "%r")
        body += "%w = OpUConvert %ulong %x %s = OpConvertSToF %bfloat %w" + put_bits("bfloat", "%s")
        ties = np.arange(0x101, 0x121, 2, dtype=np.uint32) << 20
        numbers = np.r_[ties - 1, ties, ties + 1, ties + 2]
        wanted = encode("bfloat", numbers.astype(float), "RTE")
        expect_results(kernel(body, SMALL_FLOATS, types=declaration("bfloat")), numbers, [wanted, wanted])

    def test_every_8_bit_float_widens_exactly(self):
        codes = np.arange(256, dtype=np.uint32)
        for name, beyond in (("e4m3", [np.nan]), ("e5m2", [np.inf] + [np.nan] * 3)):
            body = f"""%b = OpUConvert %uchar %x %s = OpBitcast %{name} %b
              %w = OpFConvert %float %s %r = OpBitcast %uint %w PUT %r"""
            positive = np.r_[magnitudes(name)[:-1], beyond]
            for results in results_of(kernel(body, SMALL_FLOATS, types=declaration(name)), codes):
                np.testing.assert_array_equal(results[0].view(np.float32), np.r_[positive, -positive])
                self.assertEqual(results[0, 128], 2**31)

    def test_bfloat_dot_products_and_constants(self):
        types = declaration("bfloat") + "%pair = OpTypeVector %bfloat 2 {OpSpecConstant %bfloat %k 0x4040}"
        types += "%wide = OpSpecConstantOp %float FConvert %k"
        body = """%v = OpBitcast %pair %x {OpCompositeConstructReplicateEXT %pair %ks %k}
          %dot = OpDot %bfloat %v %ks %w = OpBitcast %uint %wide PUT %w""" + put_bits("bfloat", "%dot")
        module = kernel(body, SMALL_FLOATS + " OpCapability !6024", "OpDecorate %k SpecId 0", types)
        numbers = RANDOM.integers(1, 200, (64, 2)).astype(np.float32)
        words = (numbers.view(np.uint32) >> 16).astype(np.uint16).view(np.uint32).ravel()
        for k, options in ((3, []), (-0.10009765625, ["--spec=0=-0.1"])):
            wanted = [np.float32(k).view(np.uint32), encode("bfloat", numbers.sum(axis=1) * k, "RTE")]
            expect_results(module, words, wanted, *options)
        with self.assertRaisesRegex(lanewise.UsageError, "too large"):
            lanewise.compile(module, "gfx1100", ["--spec=0=3.4e38"])

    def test_arithmetic_on_small_floats_is_invalid(self):
        body = "%b = OpFConvert %bfloat %f %r = OpFAdd %bfloat %b %b"
        with self.assertRaisesRegex(lanewise.Error, "invalid SPIR-V"):
            lanewise.compile(kernel(body, SMALL_FLOATS, types=declaration("bfloat")), "gfx1100")


class Controls(unittest.TestCase):
    def test_a_shader_that_rounds_toward_zero(self):
        body = """%a = OpFMul %float %f %third %aw = OpBitcast %uint %a PUT %aw
          %b = OpFMul %float %third %five %bw = OpBitcast %uint %b PUT %bw
          %c = OpConvertUToF %float %x %cw = OpBitcast %uint %c PUT %cw
          %odd = OpBitwiseOr %uint %i %1 %q = OpUDiv %uint %x %odd PUT %q
          %h = OpFConvert %half %f %s = OpFMul %half %h %h"""
        body += put_bits("half", "%h") + put_bits("half", "%s")
        types = "%third = OpConstant %float 0x1.555556p-2 %five = OpConstant %float 5"
        head = "OpCapability RoundingModeRTZ OpCapability RoundingModeRTE"
        x = RANDOM.normal(0, 30, 128).astype(np.float32)
        words, third = x.view(np.uint32), float(np.float32(1 / 3))
        for single, half in (("RTZ", "RTZ"), ("RTZ", "RTE"), ("RTE", "RTZ")):
            modes = (
                f"OpExecutionMode %main RoundingMode{single} 32 OpExecutionMode %main RoundingMode{half} 16"
            )
            exact = [x.astype(float) * third, np.array(third * 5), words.astype(float)]
            singles = [toward_zero(e, np.float32) if single == "RTZ" else e.astype(np.float32) for e in exact]
            h = encode("half", x, half)
            square = encode("half", h.astype(np.uint16).view(np.float16).astype(float) ** 2, half)
            wanted = [*(each.view(np.uint32) for each in singles), words // (np.arange(128) | 1), h, square]
            with self.subTest(single=single, half=half):
                expect_results(kernel(body, head, modes, types), x, wanted)

    def test_fast_math_flags_decide_what_may_change(self):
        body = """%square = OpFMul %float %f %f %rest = OpFAdd %float %square %minus_one
          %restw = OpBitcast %uint %rest PUT %restw
          %zero = OpFMul %float %f %nought %zerow = OpBitcast %uint %zero PUT %zerow
          {OpFmaKHR %float %fused %f %f %minus_one} %fusedw = OpBitcast %uint %fused PUT %fusedw"""
        types = (
            "%minus_one = OpConstant %float -1 %nought = OpConstant %float 0 %all = OpConstant %uint 0x7000f"
        )
        x = -(1 + (2 * LANES + 1) * 2.0**-14).astype(np.float32)
        fused = (x.astype(float) ** 2 - 1).astype(np.float32).view(np.uint32)
        strict, fast = [(x * x - 1).view(np.uint32), 2**31, fused], [fused, 0, fused]
        self.assertTrue((strict[0] != fused).all())

        def default(kind, mask):
            return f"{{OpExecutionModeId %main 6028 %{kind} %{mask}}}"

        def each(mask):
            return "".join(
                f" OpDecorate %{name} FPFastMathMode !{mask}" for name in ("square", "rest", "zero")
            )

        for modes, wanted in (
            (default("float", 0), strict),
            (default("float", "all"), fast),
            (default("half", "all"), strict),
            (default("float", "all") + each(0), strict),
            (default("float", 0) + each(0x10000), [fused, 2**31, fused]),
            (each(5), [strict[0], 0, fused]),
        ):
            module = kernel(body, "OpCapability !6029 OpCapability !6030", modes, types)
            with self.subTest(modes):
                expect_results(module, x, wanted, targets=[("gfx1100", []), ("gfx942", [])])


if __name__ == "__main__":
    unittest.main()
