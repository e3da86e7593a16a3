"""Importing this makes lanewise the code generator of Triton 3.6's AMD back end.

It takes over the two last stages, from LLVM IR to assembly text and to the code object. The stages are
replaced in the back end's class, which leaves Triton's one inspection hook to its user.

$LANEWISE_TRITON is "on" (the default), "strict" or "off"; $LANEWISE_TRITON_OPTIONS holds lanewise's options.
"""

from __future__ import annotations

import functools
import hashlib
import os
import struct
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import triton
from triton.backends.amd.compiler import HIPBackend

import lanewise
from lanewise._compiler import Options, words_of
from lanewise._library import PATH

__all__ = ["FallbackWarning", "InternalErrorWarning", "disable", "enable", "explain", "launch"]

SUPPORTED_TRITON = "3.6"
PENDING = "lanewise_compiled"  # The key under which one stage leaves its result in the metadata for the next.

llvm_make_amdgcn = HIPBackend.make_amdgcn
llvm_make_hsaco = HIPBackend.make_hsaco
llvm_hash = HIPBackend.hash


class FallbackWarning(UserWarning):
    """lanewise refused a kernel, so LLVM compiled it."""


class InternalErrorWarning(RuntimeWarning):
    """lanewise failed by a mistake of its own, so LLVM compiled the kernel.

    It is no `FallbackWarning`, so a filter that hides refusals does not hide it.
    """


@dataclass(frozen=True)
class Settings:
    strict: bool
    options: tuple[str, ...]


def unpacked() -> str:
    """Triton takes packed operations apart on request, and they must not be formed again."""
    return ",-packed-fp32-ops" if triton.knobs.amd.scalarize_packed_fops else ""


def words_for(options: Any, shared_bytes: int) -> list[str]:
    """What Triton's IR does not say."""
    return [
        f"-mattr=+wavefrontsize{options.warp_size}{unpacked()}",
        f"-fp-contract={'fast' if options.enable_fp_fusion else 'on'}",
        f"--dynamic-lds={shared_bytes}",
    ]


def compile_kernel(
    llir: str, metadata: dict[str, Any], options: Any, settings: Settings
) -> lanewise.Compiled:
    if triton.knobs.compilation.enable_asan:
        raise lanewise.Error("the address sanitizer is not supported")
    words = ["--check-allocation", *words_for(options, metadata["shared"]), *settings.options]
    compiled = lanewise.compile(llir, options.arch, words, assembly=True)
    if len(compiled.kernels) != 1:
        raise lanewise.Error(f"the module has {len(compiled.kernels)} kernels, not one")
    return compiled


def report_fallback(error: lanewise.Error, metadata: dict[str, Any], arch: str) -> None:
    """The metadata keeps the cause, as a kernel that comes from the cache warns no more."""
    metadata["code_generator"] = "llvm"
    start = f"LLVM compiles {metadata['name']} for {arch}, as lanewise"
    warning: Warning
    if isinstance(error, lanewise.InternalError):
        metadata["fallback_cause"] = "internal error"
        warning = InternalErrorWarning(f"{start} had an internal error; please report it: {error}")
    else:
        metadata["fallback_cause"] = "refusal"
        warning = FallbackWarning(f"{start} refused it: {error}")
    warnings.warn(warning, stacklevel=1)


def make_amdgcn(llir: str, metadata: dict[str, Any], options: Any, settings: Settings) -> str:
    try:
        compiled = compile_kernel(llir, metadata, options, settings)
    except lanewise.Error as error:
        if settings.strict:
            raise
        assembly = llvm_make_amdgcn(llir, metadata, options)
        report_fallback(error, metadata, options.arch)
        return assembly
    [metadata["name"]] = compiled.kernels
    metadata["code_generator"] = "lanewise"
    metadata[PENDING] = compiled
    assert compiled.assembly is not None
    if triton.knobs.amd.dump_amdgcn:
        print("// -----// AMDGCN Dump //----- //", compiled.assembly, sep="\n")
    return compiled.assembly


def make_hsaco(assembly: str, metadata: dict[str, Any], options: Any) -> bytes:
    """Text that lanewise did not write, because it fell back or the user overrode it, goes to LLVM."""
    compiled = metadata.pop(PENDING, None)
    if compiled is not None and compiled.assembly == assembly:
        return compiled.output
    return llvm_make_hsaco(assembly, metadata, options)


@functools.cache
def library_digest() -> str:
    """Two builds may share a version number and still differ in their code."""
    return hashlib.sha256(PATH.read_bytes()).hexdigest()


def enable(*, strict: bool = False, options: Options = ()) -> None:
    """Compile with lanewise from now on, passing it `options`.

    A kernel that it refuses goes to LLVM with a `FallbackWarning`, or with `strict` raises `lanewise.Error`.
    For a mistake of its own, those are an `InternalErrorWarning` and `lanewise.InternalError`.
    """
    settings = Settings(strict, tuple(words_of(options)))
    # A wrong option is reported here, and is not a reason for every kernel to fall back.
    if settings.options:
        lanewise.compile("; no kernels", "gfx1100", settings.options)
    HIPBackend.make_amdgcn = staticmethod(functools.partial(make_amdgcn, settings=settings))
    HIPBackend.make_hsaco = staticmethod(make_hsaco)
    # Strictness is part of the key, as a cached fall-back must not pass for lanewise's work.
    HIPBackend.hash = lambda self: f"{llvm_hash(self)}-lanewise-{library_digest()}-{settings}{unpacked()}"


def disable() -> None:
    """Compile with LLVM from now on."""
    HIPBackend.make_amdgcn = staticmethod(llvm_make_amdgcn)
    HIPBackend.make_hsaco = staticmethod(llvm_make_hsaco)
    HIPBackend.hash = llvm_hash


def explain(kernel: Any, options: Options = ()) -> lanewise.Explanation:
    """`lanewise.explain` for a compiled Triton kernel. If LLVM compiled it, that code is shown beside."""
    metadata = kernel.metadata
    is_ours = getattr(metadata, "code_generator", "llvm") == "lanewise"
    words = [*words_for(metadata, metadata.shared), *words_of(options)]
    return lanewise.explain(
        kernel.asm["llir"], metadata.arch, words, beside=None if is_ours else kernel.asm["hsaco"]
    )


# The struct module's letters for Triton's scalar types.
SCALAR_FORMATS = {
    **{"i1": "?", "i8": "b", "i16": "h", "i32": "i", "i64": "q"},
    **{"u1": "?", "u8": "B", "u16": "H", "u32": "I", "u64": "Q"},
    **{"fp16": "e", "fp32": "f", "fp64": "d"},
}


def lower(name: str, kind: Any, value: Any) -> lanewise.Argument:
    if isinstance(kind, str) and kind.startswith("*"):
        return value
    try:
        if kind == "bf16":
            return struct.pack("<f", value)[2:]  # Triton's launcher truncates too.
        if kind in SCALAR_FORMATS:
            return struct.pack("<" + SCALAR_FORMATS[kind], value)
    except (struct.error, OverflowError) as error:
        raise lanewise.UsageError(f"{name}: {value!r} is not of type {kind}: {error}") from None
    raise lanewise.UsageError(f"{name}: a parameter of type {kind} cannot be passed to the emulator")


def launch(kernel: Any, grid: Sequence[int], *arguments: Any, options: Options = ()) -> lanewise.Launch:
    """Run what `triton.compile` returned on the emulator, whichever code generator made it.

    `grid` counts programs. `arguments` are those that are not `constexpr`: NumPy arrays for pointers, which
    are updated in place, and plain numbers. `options` are those of `lanewise run`.
    """
    signature = kernel.src.signature
    # A signature need not be in the order of the function's parameters.
    order = kernel.src.fn.arg_names if hasattr(kernel.src, "fn") else signature
    names = [name for name in order if signature.get(name, "constexpr") != "constexpr"]
    if len(arguments) != len(names):
        wanted = ", ".join(map(str, names))
        raise lanewise.UsageError(
            f"{kernel.name} takes {len(names)} arguments ({wanted}), not {len(arguments)}"
        )
    values = [lower(name, signature[name], value) for name, value in zip(names, arguments, strict=True)]
    values += [None, None]  # Triton adds pointers to scratch memory for itself and for its profiler.
    threads = kernel.metadata.num_warps * kernel.metadata.warp_size
    return lanewise.run(
        kernel.asm["hsaco"],
        kernel.name,
        *values,
        global_size=[grid[0] * threads, *grid[1:]],
        local_size=threads,
        dynamic_lds=kernel.metadata.shared,
        options=options,
    )


def enable_from_environment() -> None:
    mode = os.environ.get("LANEWISE_TRITON") or "on"
    if mode not in ("on", "strict", "off"):
        raise lanewise.UsageError(f"LANEWISE_TRITON is '{mode}', not one of on, strict, off")
    if mode == "off":
        return
    if not triton.__version__.startswith(SUPPORTED_TRITON + "."):
        warnings.warn(
            f"lanewise is tested with Triton {SUPPORTED_TRITON}, not {triton.__version__}", stacklevel=1
        )
    enable(strict=mode == "strict", options=os.environ.get("LANEWISE_TRITON_OPTIONS", ""))


enable_from_environment()
