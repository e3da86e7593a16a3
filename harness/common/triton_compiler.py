"""Compiling a Triton kernel without a GPU. This needs Triton 3.6, which scripts/test-clients fetches."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import triton
from triton.backends.amd.compiler import HIPBackend
from triton.backends.compiler import GPUTarget


class Module(NamedTuple):
    kernel: Any
    # A word for each argument. It may carry the hints that Triton derives at a launch: "*fp16:DS" is
    # divisible by 16 (D) and in a tensor under 2 GiB (S).
    types: str
    constants: dict[str, Any]
    options: dict[str, Any]


def compile_module(module: Module, processor: str, **more_options: Any) -> Any:
    signature, attributes = {}, {}
    for index, word in enumerate(module.types.split()):
        signature[module.kernel.arg_names[index]], _, hints = word.partition(":")
        attributes[(index,)] = HIPBackend.parse_attr(hints)
    signature |= dict.fromkeys(module.constants, "constexpr")
    source = triton.compiler.ASTSource(module.kernel, signature, module.constants, attributes)
    target = GPUTarget("hip", processor, 64 if processor.startswith("gfx9") else 32)
    return triton.compile(source, target, module.options | more_options)


@contextmanager
def empty_cache() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, triton.knobs.cache.scope():
        triton.knobs.cache.dir = folder
        yield
