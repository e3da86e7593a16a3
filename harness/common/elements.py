"""The types of buffers' elements, among them floats that NumPy lacks, and comparing elements."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.common.process import Failure

Array = NDArray[Any]

# The NumPy type that holds the bits of each.
STORAGE = {
    "f32": "<f4",
    "f16": "<f2",
    "bf16": "<u2",
    "e4m3": "u1",
    "e4m3fnuz": "u1",
    "i8": "i1",
    "u8": "u1",
    "i32": "<i4",
    "u32": "<u4",
    "i64": "<i8",
}
FP8_BIASES = {"e4m3": 7, "e4m3fnuz": 8}


def is_integer(element: str) -> bool:
    return element[0] in "iu"


def fp8_values(element: str) -> Array:
    """The value of each of the 256 codes."""
    exponent, fraction = np.divmod(np.arange(128), 8)
    positive = np.ldexp(fraction / 8 + (exponent > 0), np.maximum(exponent, 1) - FP8_BIASES[element])
    values = np.concatenate([positive, -positive])
    values[[0x80] if element == "e4m3fnuz" else [0x7F, 0xFF]] = np.nan
    return values


def encode(values: Array, element: str) -> Array:
    """Types that NumPy lacks are rounded towards zero."""
    if element == "bf16":
        values = values.astype("<f4").view("<u4") >> 16
    elif element in FP8_BIASES:
        codes = np.searchsorted(fp8_values(element)[:127], np.abs(values), side="right") - 1
        values = codes + 128 * ((values < 0) & (codes > 0))
    return values.astype(STORAGE[element])


def decode(stored: Array, element: str) -> Array:
    """The values, as doubles."""
    if element == "bf16":
        stored = (stored.astype("<u4") << 16).view("<f4")
    elif element in FP8_BIASES:
        stored = fp8_values(element)[stored]
    return stored.astype(float)


def bits(data: Array) -> Array:
    return data.view(f"u{data.itemsize}")


def fail_if_any(wrong: Array, buffer: str, got: Array, expected: Array) -> None:
    """`wrong` tells for each element of the buffer whether it is."""
    if wrong.any():
        at = int(wrong.argmax())
        example = f"[{at}] is {got.flat[at]!s}, not {expected.flat[at]!s}"
        raise Failure(f"{buffer} differs in {wrong.sum()} of {wrong.size} elements; {example}")
