"""Estimated cycles in place of time, for the autotuner and for `triton.testing.do_bench`."""

from __future__ import annotations

import contextvars
import functools
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import triton.testing
from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.autotuner import Autotuner
from triton.runtime.errors import OutOfResources

from lanewise.triton._environment import choice

# The middle one of the profiler's three memory latencies.
LATENCY = "320"
# A nominal clock, which only gives estimates the unit that callers of do_bench expect.
CLOCK_KHZ = 2_000_000

# The cycles of each launch, while a function is being timed.
laps: contextvars.ContextVar[list[float] | None] = contextvars.ContextVar("laps", default=None)
prune_configs = Autotuner.prune_configs


class EstimateWarning(UserWarning):
    """An estimate stands where Triton would measure time on a GPU."""


@functools.cache
def say_once(message: str) -> None:
    warnings.warn(message, EstimateWarning, stacklevel=1)


def is_timing() -> bool:
    return laps.get() is not None


def record(cycles: float) -> None:
    if (so_far := laps.get()) is not None:
        so_far.append(cycles)


def cycles_of(function: Callable[[], object]) -> float:
    """Of the kernels that it launches, on one compute unit. With no kernel there is nothing to estimate."""
    cycles: list[float] = []
    token = laps.set(cycles)
    try:
        function()
    finally:
        laps.reset(token)
    return sum(cycles) if cycles else math.nan


def benchmark(kernel_call: Callable[[], object], *, quantiles: Sequence[float], **_: Any) -> list[float]:
    say_once(
        "The autotuner ranks configurations by lanewise's estimated cycles, not by time. "
        "The estimate has not been compared with a GPU."
    )
    return [cycles_of(kernel_call)] * len(quantiles)


def do_bench(
    fn: Callable[[], object],
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Sequence[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> float | list[float]:
    """Estimated milliseconds. The first call of `fn` is left out, as it may tune."""
    units = triton.runtime.driver.active.compute_units
    say_once(
        f"do_bench gives lanewise's estimated cycles over {units} compute units at {CLOCK_KHZ // 1000} "
        "MHz, and no measurement. Only Triton's kernels count: without one the result is NaN."
    )
    fn()
    for tensor in grad_to_none or ():
        tensor.grad = None
    milliseconds = cycles_of(fn) / units / CLOCK_KHZ
    if quantiles is not None:
        return milliseconds if len(quantiles) == 1 else [milliseconds] * len(quantiles)
    return [milliseconds] if return_mode == "all" else milliseconds


def do_bench_cudagraph(fn: Callable[[], object], rep: float = 20, *rest: Any, **named: Any) -> Any:
    return do_bench(fn, 0, rep, *rest, **named)


def first_that_fits(tuner: Any, arguments: dict[str, Any]) -> Any:
    """Prunes the configurations to one. If none fits, the launch of the first then says why."""
    say_once(
        "LANEWISE_AUTOTUNE=first: the autotuner takes the first configuration that fits, and ranks none."
    )
    configs = prune_configs(tuner, arguments)
    for config in configs:
        named = arguments | config.all_kwargs()
        if config.pre_hook:
            config.pre_hook(tuner.nargs | named)
        try:
            kernel = tuner.fn.run(*tuner.nargs.values(), **{"grid": None, **named, "warmup": True})
            kernel._init_handles()
        except (OutOfResources, CompileTimeAssertionFailure):
            continue
        if kernel.metadata.num_warps * kernel.metadata.warp_size <= kernel.n_max_threads:
            return [config]
    return configs[:1]


def install() -> None:
    triton.testing.do_bench = do_bench
    triton.testing.do_bench_cudagraph = do_bench_cudagraph
    if hasattr(triton.testing, "do_bench_proton"):
        triton.testing.do_bench_proton = do_bench
        triton.testing.do_bench_cudagraph_proton = do_bench_cudagraph
    # This also overrides a tuner's own do_bench, which would time the emulator.
    Autotuner.do_bench = staticmethod(benchmark)
    if choice("LANEWISE_AUTOTUNE", "cycles", "first") == "first":
        Autotuner.prune_configs = first_that_fits
        Autotuner.do_bench = staticmethod(lambda _, quantiles: [math.nan] * len(quantiles))
