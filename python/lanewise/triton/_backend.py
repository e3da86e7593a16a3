"""Makes lanewise the code generator of Triton's AMD back end.

It takes over the two last stages, from LLVM IR to assembly text and to the code object. The stages are
replaced in the back end's class, which leaves Triton's one inspection hook to its user.
"""

from __future__ import annotations

import functools
import hashlib
import warnings
from dataclasses import dataclass, field
from typing import Any

import triton
from triton.backends.amd.compiler import HIPBackend

import lanewise
from lanewise._compiler import Options, words_of
from lanewise._library import PATH
from lanewise.triton._environment import device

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
    compare: bool = field(repr=False)
    """It changes no code, so it is no part of the cache's keys."""


current: Settings | None = None
"""None while LLVM compiles every kernel."""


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


def our_words(options: Any, shared_bytes: int, settings: Settings) -> list[str]:
    return ["--check-allocation", *words_for(options, shared_bytes), *settings.options]


def compile_kernel(
    llir: str, metadata: dict[str, Any], options: Any, settings: Settings
) -> lanewise.Compiled:
    if triton.knobs.compilation.enable_asan:
        raise lanewise.Error("the address sanitizer is not supported")
    if getattr(triton.knobs.amd, "swap_mir", None):
        raise lanewise.Error("TRITON_SWAP_MIR is not supported: it names machine IR that only LLVM reads")
    words = our_words(options, metadata["shared"], settings)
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


def set_cache_key(suffix: str) -> None:
    # The autotuner keeps its timings under this key too, and estimates must never pass for a GPU's timings.
    if device():
        suffix += f"-emulated-{library_digest()}"
    HIPBackend.hash = lambda self: f"{llvm_hash(self)}{suffix}{unpacked() if current else ''}"


def enable(*, strict: bool = False, compare: bool = False, options: Options = ()) -> None:
    """Compile with lanewise from now on, passing it `options`.

    A kernel that it refuses goes to LLVM with a `FallbackWarning`, or with `strict` raises `lanewise.Error`.
    For a mistake of its own, those are an `InternalErrorWarning` and `lanewise.InternalError`.
    `compare` is strict too, and checks each launch on the emulator against LLVM's code.
    """
    global current
    settings = Settings(strict or compare, tuple(words_of(options)), compare)
    # A wrong option is reported here, and is not a reason for every kernel to fall back.
    if settings.options:
        lanewise.compile("; no kernels", "gfx1100", settings.options)
    HIPBackend.make_amdgcn = staticmethod(functools.partial(make_amdgcn, settings=settings))
    HIPBackend.make_hsaco = staticmethod(make_hsaco)
    # Strictness is part of the key, as a cached fall-back must not pass for lanewise's work.
    set_cache_key(f"-lanewise-{library_digest()}-{settings}")
    current = settings


def disable() -> None:
    """Compile with LLVM from now on."""
    global current
    HIPBackend.make_amdgcn = staticmethod(llvm_make_amdgcn)
    HIPBackend.make_hsaco = staticmethod(llvm_make_hsaco)
    set_cache_key("")
    current = None


def explain(kernel: Any, options: Options = ()) -> lanewise.Explanation:
    """`lanewise.explain` for a compiled Triton kernel. If LLVM compiled it, that code is shown beside."""
    metadata = kernel.metadata
    is_ours = getattr(metadata, "code_generator", "llvm") == "lanewise"
    words = [*words_for(metadata, metadata.shared), *words_of(options)]
    return lanewise.explain(
        kernel.asm["llir"], metadata.arch, words, beside=None if is_ours else kernel.asm["hsaco"]
    )
