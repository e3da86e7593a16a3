"""Runs a compiled Triton kernel on the emulator, and on request compares it with LLVM's code."""

from __future__ import annotations

import math
import operator
import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy

import lanewise
from lanewise import replay
from lanewise._call import Call
from lanewise._comparison import Comparison, Mismatch
from lanewise._compiler import Options, words_of
from lanewise._emulator import Array
from lanewise.triton import _backend, _timing
from lanewise.triton._arguments import lower, parameters_of
from lanewise.triton._builds import BUILDS, Builds, cached_stages
from lanewise.triton._environment import run_options
from lanewise.triton._memory import Reference, lay_out, reference_to

SCRATCH = "(global scratch)"


class FindingWarning(RuntimeWarning):
    """A fault or a finding of the sanitizer, after which --keep-going let the program go on."""


# The findings that this process has warned of.
reported: set[object] = set()


def warn_of(findings: Sequence[lanewise.RunFinding]) -> None:
    for finding in findings:
        lines = [(site.file, site.line or site.address) for site in finding.sites]
        if (key := (finding.kind, finding.kernel, finding.argument, *lines)) not in reported:
            reported.add(key)
            warnings.warn(finding.text, FindingWarning, stacklevel=1)


def grid_of(kernel: str, grid: Sequence[Any], threads: int) -> list[int]:
    try:
        sizes = [operator.index(size) for size in grid]
    except TypeError:
        sizes = []
    if not 1 <= len(sizes) <= 3 or min(sizes) < 0:
        raise lanewise.UsageError(f"{kernel}: the grid {grid!r} is not one to three counts of programs")
    if max(sizes[0] * threads, *sizes) >= 1 << 32:
        raise lanewise.UsageError(f"{kernel}: the grid {grid!r} has 2**32 threads or more along one axis")
    return sizes


def global_scratch(metadata: Any, programs: int) -> Array:
    """What Triton's launcher would ask `triton.set_allocator`'s function for. Triton 3.6 needs none."""
    size = programs * (getattr(metadata, "global_scratch_size", None) or 0)
    align = metadata.global_scratch_align if size else 1
    memory = numpy.zeros(size + align, numpy.uint8)
    return memory[-memory.ctypes.data % align :][:size]


def call_of(
    builds: Builds, grid: Sequence[Any], parameters: Mapping[str, Any], values: Sequence[Any]
) -> Call:
    metadata = builds.metadata
    if len(values) != len(parameters):
        raise lanewise.UsageError(
            f"{metadata.name} takes {len(parameters)} arguments ({', '.join(parameters)}), not {len(values)}"
        )
    if metadata.profile_scratch_size:
        raise lanewise.UsageError(f"{metadata.name}: the emulator cannot run Proton's instrumentation")
    pairs = zip(parameters.items(), values, strict=True)
    lowered = [piece for (name, kind), value in pairs for piece in lower(name, kind, value)]
    threads = metadata.num_warps * metadata.warp_size
    sizes = grid_of(metadata.name, grid, threads)
    # Triton adds pointers to scratch memory for itself and for its profiler.
    scratch = global_scratch(metadata, math.prod(sizes))
    if scratch.size:
        lowered.append(reference_to(SCRATCH, "i8", scratch)[0])
    arguments, regions = lay_out(lowered, builds.sees_addresses)
    arguments += [0] if scratch.size else [0, 0]
    # A region only borrows its memory, and nothing else holds this.
    regions = [replace(each, data=scratch) if each.views[0].name == SCRATCH else each for each in regions]
    names = [piece.name if isinstance(piece, Reference) else "" for piece in lowered]
    return Call(metadata.name, sizes, threads, metadata.shared, arguments, names, regions)


def compare(builds: Builds, call: Call, options: Sequence[str], profile: bool) -> lanewise.Launch:
    comparison = Comparison(call.copy(), builds.code_object, builds.freedom, options)
    try:
        return comparison.run(call, profile)
    except Mismatch as mismatch:
        difference = f"{call.kernel} on {builds.metadata.arch}: {mismatch}"
    files = {f"{name}.hsaco": builds.code_object(name) for name in BUILDS}
    files |= {f"{name}.ll": builds.llir(name).encode() for name in replay.OUR_BUILDS}
    files |= {"kernel.ttgir": builds.text("ttgir").encode(), "difference.txt": f"{difference}\n".encode()}
    folder = replay.save(comparison, files, {name: builds.our_words(name) for name in replay.OUR_BUILDS})
    error = Mismatch(
        f"{difference}\nIf LANEWISE_DEVICE_OPTIONS=--sanitize finds nothing in the kernel, please report "
        f"this with the saved launch, which this command repeats:\n  {replay.command_for(folder)}"
    )
    error.folder = folder
    raise error


def run(builds: Builds, call: Call, options: Sequence[str] = ()) -> lanewise.Launch:
    if 0 in call.grid:
        _timing.record(0)
        return lanewise.Launch(0, 0, "", "")
    options, profile = [*run_options(), *options], _timing.is_timing()
    is_ours = getattr(builds.metadata, "code_generator", "llvm") == "lanewise"
    if is_ours and _backend.current is not None and _backend.current.compare:
        result = compare(builds, call, options, profile)
    else:
        result = call.run(builds.code_object("lanewise"), options, profile)
    if result.profile is not None:
        _timing.record(result.profile["estimated_cycles"][_timing.LATENCY])
    return result


def launch(kernel: Any, grid: Sequence[int], *arguments: Any, options: Options = ()) -> lanewise.Launch:
    """Run what `triton.compile` returned on the emulator, whichever code generator made it.

    `grid` counts programs. `arguments` are those that are not `constexpr`: NumPy arrays or tensors for
    pointers, which are updated in place, and plain numbers. `options` are those of `lanewise run`.
    """
    parameters = {name: kind for name, kind in parameters_of(kernel.src).items() if kind != "constexpr"}
    builds = Builds(kernel.metadata, kernel.asm, kernel.asm["hsaco"])
    return run(builds, call_of(builds, grid, parameters, arguments), words_of(options))


class Launcher:
    """What Triton calls for `kernel[grid](...)`. It makes one for each compiled kernel."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self.metadata, self.stages = metadata, cached_stages(source, metadata)
        self.parameters = parameters_of(source)
        self.builds: Builds | None = None

    def __call__(self, x: int, y: int, z: int, stream: int, code_object: bytes, *rest: Any) -> None:
        _, launch_metadata, enter_hook, exit_hook, *values = rest
        if self.builds is None:
            self.builds = Builds(self.metadata, self.stages, code_object)
        call = call_of(self.builds, (x, y, z), self.parameters, values)
        if enter_hook is not None:
            enter_hook(launch_metadata)
        try:
            result = run(self.builds, call)
        except lanewise.Error as error:
            sys.stdout.write(error.output)
            sys.stderr.write(error.log)
            if not (error.findings and "--keep-going" in run_options()):
                raise
            warn_of(error.findings)
            _timing.record(math.inf)
        else:
            sys.stdout.write(result.output)
            sys.stderr.write(result.log)
        if exit_hook is not None:
            exit_hook(launch_metadata)
