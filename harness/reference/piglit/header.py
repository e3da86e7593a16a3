"""The header of one of piglit's files, which gives each test's launch and expected values."""

import math
import re
import struct
from dataclasses import dataclass, field
from pathlib import Path

from harness.common.process import Failure

FORMATS = {
    "char": "b",
    "uchar": "B",
    "short": "h",
    "ushort": "H",
    "int": "i",
    "uint": "I",
    "long": "q",
    "ulong": "Q",
    "half": "e",
    "float": "f",
    "double": "d",
}
ARG = re.compile(
    r"(?P<index>\d+)\s+(?P<buffer>buffer\s+)?(?P<type>[a-z]+)(?P<lanes>\d*)"
    r"(?:\[(?P<count>\d+)\])?\s+(?P<repeat>repeat\s+)?(?P<values>.*?)"
    r"(?:\s+tolerance\s+(?P<tolerance>\S+)(?P<ulp>\s+ulp)?)?"
)


class Skip(Exception):
    """The test says nothing about the back end."""


@dataclass
class Test:
    keys: dict[str, str]
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)


@dataclass
class Arg:
    index: int
    is_buffer: bool
    code: str  # struct format of one element
    size: int
    elements: dict[int, bytes] | None  # by byte offset; None for NULL
    tolerance: float
    in_ulps: bool

    def data(self) -> bytes:
        data = bytearray(self.size)
        for offset, element in (self.elements or {}).items():
            data[offset : offset + len(element)] = element
        return bytes(data)


def parse_file(path: Path) -> tuple[dict[str, str], list[Test]]:
    text = path.read_text(errors="replace")
    if path.suffix == ".cl":
        text = text.partition("/*!")[2].partition("!*/")[0]
    config: dict[str, str] = {}
    tests: list[Test] = []
    for line in re.sub(r"\\[ \t]*\n", " ", re.sub(r"#.*", "", text)).splitlines():
        key, colon, value = (part.strip() for part in line.partition(":"))
        if key == "[test]":
            tests.append(Test(config | {"name": f"test {len(tests)}"}))
        elif key == "arg_in":
            tests[-1].inputs.append(value)
        elif key == "arg_out":
            tests[-1].outputs.append(value)
        elif colon:
            (tests[-1].keys if tests else config)[key] = value
    return config, tests


def pack(code: str, word: str) -> bytes:
    if code in "efd":
        value = float.fromhex(word) if "0x" in word.lower() else float(word)
        try:
            return struct.pack("<" + code, value)
        except OverflowError:
            return struct.pack("<" + code, math.copysign(math.inf, value))
    size = struct.calcsize("<" + code)
    number = int(word, 8 if re.fullmatch(r"[-+]?0\d+", word) else 0)
    return (number % 256**size).to_bytes(size, "little")


def parse_arg(text: str) -> Arg:
    if text.split()[1] in ("image", "sampler"):
        raise Skip("uses images")
    match = ARG.fullmatch(text)
    if not match:
        raise ValueError(f"unreadable argument: {text}")
    code, lanes, count = FORMATS[match["type"]], int(match["lanes"] or 1), int(match["count"] or 1)
    width, stride = struct.calcsize("<" + code), 4 if lanes == 3 else lanes
    elements = None
    if match["values"].upper() != "NULL":
        values = [pack(code, word) for word in match["values"].split()]
        if len(values) != count * lanes and not match["repeat"]:
            raise ValueError(f"{len(values)} values for {count * lanes} elements: {text}")
        elements = {
            (i // lanes * stride + i % lanes) * width: values[i % len(values)] for i in range(count * lanes)
        }
    return Arg(
        int(match["index"]),
        bool(match["buffer"]),
        code,
        count * stride * width,
        elements,
        float(match["tolerance"] or 0),
        bool(match["ulp"]),
    )


def ordinal(bits: bytes) -> int:
    """The position of a float among those of its width, with both zeros at 0."""
    number, sign = int.from_bytes(bits, "little"), 1 << (8 * len(bits) - 1)
    return sign - number if number & sign else number


def compare(arg: Arg, data: bytes) -> None:
    if len(data) < arg.size:
        raise Failure(f"argument {arg.index} comes back with {len(data)} of {arg.size} bytes")
    for offset, want_bits in (arg.elements or {}).items():
        got_bits = data[offset : offset + len(want_bits)]
        (want,), (got,) = (struct.unpack("<" + arg.code, bits) for bits in (want_bits, got_bits))
        if got == want or (math.isnan(got) and math.isnan(want)):
            continue
        in_ulps = arg.in_ulps and arg.code in "efd"
        error = abs(ordinal(got_bits) - ordinal(want_bits)) if in_ulps else abs(got - want)
        if not (math.isfinite(got) and math.isfinite(want) and error <= arg.tolerance):
            raise Failure(
                f"argument {arg.index}[{offset // len(want_bits)}] is {got!r}, not {want!r}"
                + (f" ({error} ulp)" if in_ulps else "")
            )
