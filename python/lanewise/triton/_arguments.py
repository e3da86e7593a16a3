"""Lowers the arguments of a Triton kernel to what its code object takes, as Triton's HIP launcher does."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any

import numpy

from lanewise._elements import FLOATS, size_of
from lanewise._library import UsageError
from lanewise.triton._memory import Reference, reference_to

# The struct module's letters for Triton's scalar types.
SCALAR_FORMATS = {
    **{"i1": "?", "i8": "b", "i16": "h", "i32": "i", "i64": "q"},
    **{"u1": "?", "u8": "B", "u16": "H", "u32": "I", "u64": "Q"},
    **{"fp16": "e", "fp32": "f", "fp64": "d"},
}
# A kernel that was compiled from a file of IR has MLIR's names in its signature.
MLIR_FLOATS = {
    **{"f16": "fp16", "f32": "fp32", "f64": "fp64"},
    **{"f8E4M3FN": "fp8e4nv", "f8E4M3FNUZ": "fp8e4b8", "f8E5M2": "fp8e5", "f8E5M2FNUZ": "fp8e5b16"},
}


def parameters_of(source: Any) -> dict[str, Any]:
    """The type of each, in the function's order, which a signature need not have."""
    order = source.fn.arg_names if hasattr(source, "fn") else source.signature
    return {str(name): source.signature[name] for name in order if name in source.signature}


def scalar(name: str, kind: str, value: Any) -> bytes:
    if kind != "bf16" and kind not in SCALAR_FORMATS:
        raise UsageError(f"{name}: a parameter of type {kind} cannot be passed to the emulator")
    try:
        if kind not in ("fp32", "bf16"):
            return struct.pack("<" + SCALAR_FORMATS[kind], value)
        # Like Triton's launcher, this overflows to infinity and truncates to bf16.
        with numpy.errstate(over="ignore"):
            single = numpy.frombuffer(struct.pack("d", value)).astype("<f4").tobytes()
        return single[2:] if kind == "bf16" else single
    except (struct.error, OverflowError, TypeError) as error:
        raise UsageError(f"{name}: {value!r} is not of type {kind}: {error}") from None


def may_hold(given: str, wanted: str) -> bool:
    """Integers may differ in their sign, and stand for the floats that NumPy lacks."""
    if given == wanted:
        return True
    return (
        given not in FLOATS and wanted not in ("fp16", "fp32", "fp64") and size_of(given) == size_of(wanted)
    )


def pointer(name: str, element: str, value: Any) -> Reference:
    element = element.removeprefix("k")  # It marks a pointer to constants.
    element = MLIR_FLOATS.get(element, element)
    if element.startswith("*"):
        element = "i64"
    reference, given = reference_to(name, element, value)
    if given is not None and not may_hold(given, element):
        raise UsageError(f"{name}: the kernel takes a pointer to {element}, but the dtype is {value.dtype}")
    return reference


def descriptor(name: str, kind: str, value: Any) -> Iterator[bytes | Reference]:
    """Triton takes a tensor descriptor apart, and passes its shape and strides twice."""
    element, _, block = kind.removeprefix("tensordesc<").partition("[")
    rank = block.partition("]")[0].count(",") + 1
    if not hasattr(value, "block_shape") or len(value.shape) != rank:
        raise UsageError(f"{name}: the kernel takes a TensorDescriptor of rank {rank}")
    yield pointer(name, element, value.base)
    yield from (scalar(name, "i64", size) for size in (*value.shape, *value.strides))
    yield scalar(name, "i1", value.padding == "nan")
    if hasattr(value, "round_f32_to_tf32"):  # Triton 3.6 has neither the field nor the parameter.
        yield scalar(name, "i1", value.round_f32_to_tf32)
    yield from (scalar(name, "i32", size) for size in value.shape)
    yield from (scalar(name, "i64", stride) for stride in value.strides)


def lower(name: str, kind: Any, value: Any) -> Iterator[bytes | Reference]:
    if isinstance(kind, tuple):
        if not isinstance(value, tuple | list) or len(value) != len(kind):
            raise UsageError(f"{name}: the kernel takes a tuple of {len(kind)}")
        fields = getattr(value, "_fields", None)
        for index, pair in enumerate(zip(kind, value, strict=True)):
            yield from lower(f"{name}.{fields[index]}" if fields else f"{name}[{index}]", *pair)
    elif kind.startswith("*"):
        yield pointer(name, kind[1:], value)
    elif kind.startswith("tensordesc<"):
        yield from descriptor(name, kind, value)
    elif kind != "constexpr":
        yield scalar(name, MLIR_FLOATS.get(kind, kind), value)
