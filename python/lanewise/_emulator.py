"""Launching kernels on the emulator. Only this needs NumPy, so it is imported late."""

from __future__ import annotations

import io
import json
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias, Union

from lanewise._compiler import CodeObject, Options, bytes_of, words_of
from lanewise._library import CArgument, UsageError, c_string, call

if TYPE_CHECKING:
    import numpy

Array: TypeAlias = "numpy.ndarray[Any, Any]"
Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


@dataclass(frozen=True)
class Local:
    """A pointer to this many bytes of LDS."""

    size: int


@dataclass(frozen=True, eq=False)
class Image:
    """An OpenCL image. `options` are those of `lanewise run`, such as "2d,norm"."""

    array: Array
    options: str = ""


Argument: TypeAlias = Union[Array, "numpy.generic", bytes, str, Local, Image, None]
Binding: TypeAlias = int | tuple[int, int] | tuple[int, int, int] | str


@dataclass(frozen=True)
class Launch:
    waves: int
    instructions: int
    """Issued, summed over the waves."""
    output: str
    """What the kernel printed."""
    log: str
    """Its failed assertions."""


def axes_of(axes: Axes) -> str:
    sizes = axes if isinstance(axes, Sequence) else [axes]
    return ",".join(str(operator.index(size)) for size in sizes)


def name_of(binding: Binding) -> str:
    if isinstance(binding, str):
        return binding
    descriptor_set, *rest = binding if isinstance(binding, tuple) else (0, binding)
    return f"set{descriptor_set}.binding" + ".".join(map(str, rest))


def lower(argument: Argument, index: int | str) -> tuple[str, Array | None]:
    """The argument's form in the C API, and the array that holds its bytes."""
    import numpy

    if argument is None:
        return "null", None
    if isinstance(argument, str):
        return argument, None
    if isinstance(argument, Local):
        return f"local:{argument.size}", None
    if isinstance(argument, bytes):
        return "value", numpy.frombuffer(argument, numpy.uint8)
    if isinstance(argument, numpy.generic):
        return "value", numpy.array(argument)
    if isinstance(argument, Image):
        file = io.BytesIO()
        numpy.save(file, numpy.ascontiguousarray(argument.array), allow_pickle=False)
        return f"image:{argument.options}", numpy.frombuffer(file.getbuffer(), numpy.uint8)
    if not isinstance(argument, numpy.ndarray):
        raise TypeError(
            f"argument {index}: a {type(argument).__name__} does not say what the kernel gets; "
            "give a NumPy array, or a NumPy number such as numpy.float32(2.5)"
        )
    if not (argument.flags.c_contiguous or argument.flags.f_contiguous):
        raise UsageError(f"argument {index}: the array is not contiguous")
    if argument.dtype.hasobject or not argument.dtype.isnative:
        raise UsageError(f"argument {index}: a GPU cannot read an array of {argument.dtype}")
    return "buffer" if argument.flags.writeable else "const-buffer", argument


def run(
    code_object: CodeObject,
    kernel: str,
    *arguments: Argument,
    global_size: Axes | None = None,
    local_size: Axes | None = None,
    groups: Axes | None = None,
    bindings: Mapping[Binding, Argument] | None = None,
    push_constants: Argument | Sequence[Argument] = (),
    dynamic_lds: int = 0,
    options: Options = (),
) -> Launch:
    """Run a kernel of any compiler's code object on the CPU, updating its arrays in place.

    The sizes count work-items. An argument is a NumPy array (a buffer), a NumPy number or `bytes` (by value),
    `None` (a null pointer), a `Local`, an `Image`, or a word of `lanewise run` such as "sampler:linear".

    A shader takes `groups` for the sizes, and `bindings` and `push_constants` for `arguments`.
    A key of `bindings` is a binding of set 0, (set, binding), (set, binding, element) or an argument's name.
    `push_constants` is a value, or a list of them to be joined, in which an array stands for its address.
    """
    lowered = [lower(argument, index) for index, argument in enumerate(arguments)]
    named = [(name_of(binding), argument) for binding, argument in (bindings or {}).items()]
    pieces: Sequence[Argument]
    if isinstance(push_constants, Sequence) and not isinstance(
        push_constants, str | bytes | bytearray | memoryview
    ):
        pieces = push_constants
    else:
        pieces = [push_constants]
    named += [("push_constants", piece) for piece in pieces]
    for name, argument in named:
        form, array = lower(argument, name)
        lowered.append((f"{name}={form}", array))
    arguments += tuple(argument for _, argument in named)
    table = (CArgument * len(lowered))()
    for entry, (form, array) in zip(table, lowered, strict=True):
        entry.form = c_string(form)
        if array is not None:
            entry.data, entry.size = array.ctypes.data, array.nbytes
    sizes = {"global": global_size, "local": local_size, "groups": groups}
    words = [f"--{name}={axes_of(axes)}" for name, axes in sizes.items() if axes is not None]
    words += [f"--dynamic-lds={dynamic_lds}", *words_of(options)]
    result = call("run", bytes_of(code_object), c_string(kernel), table, len(table), options=words)
    result.raise_if_failed()

    for argument, (_, file) in zip(arguments, lowered, strict=True):
        if isinstance(argument, Image) and argument.array.flags.writeable and file is not None:
            texels = file[file.size - argument.array.nbytes :]
            argument.array[...] = texels.view(argument.array.dtype).reshape(argument.array.shape)
    stats = json.loads(result.parts["stats"])
    return Launch(stats["waves"], stats["instructions"], result.text("output"), result.text("log"))
