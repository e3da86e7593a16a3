"""Time Triton's whole cold compile of the kernels in harness/kernels/triton_corpus, with LLVM and lanewise.

    PYTHON=build/clients/bin/python scripts/harness triton-time -mcpu gfx942

Times are CPU seconds of `triton.compile` with an empty cache, the least of several rounds in which the two
take turns. "Back end" is the part of that in the stages amdgcn and hsaco. Needs Triton 3.6 and no GPU.
"""

import statistics
import time
from argparse import ArgumentParser
from typing import Any

import triton

from harness.common.library import import_built
from harness.common.options import add_filter, add_processor
from harness.common.triton_compiler import Module, compile_module, empty_cache
from harness.kernels.triton_corpus import MODULES


def cold_compile(module: Module, processor: str) -> tuple[float, float]:
    """The seconds of the whole compile, and of those after the stage llir."""
    back_end_start = 0.0

    def watch(_backend: Any, stages: dict[str, Any], *_: Any) -> None:
        def noting_start(*arguments: Any, stage: Any = stages["amdgcn"]) -> Any:
            nonlocal back_end_start
            back_end_start = time.process_time()
            return stage(*arguments)

        stages["amdgcn"] = noting_start

    triton.knobs.runtime.add_stages_inspection_hook = watch
    with empty_cache():
        start = time.process_time()
        compile_module(module, processor)
        end = time.process_time()
    return end - start, end - back_end_start


def both(module: Module, processor: str, rounds: int) -> list[float]:
    switch = import_built("lanewise.triton")
    theirs, ours = [], []
    for _ in range(rounds):
        switch.disable()
        theirs.append(cold_compile(module, processor))
        switch.enable(strict=True)
        ours.append(cold_compile(module, processor))
    return [figure for pair in zip(min(theirs), min(ours), strict=True) for figure in pair]


def show(name: str, times: list[float]) -> None:
    halves = (f"{theirs:8.3f}{ours:10.3f}{theirs / ours:7.1f}x" for theirs, ours in (times[:2], times[2:]))
    print(f"{name:30}", *halves, flush=True)


def main(parser: ArgumentParser, words: list[str]) -> int:
    add_processor(parser)
    add_filter(parser, "modules")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args(words)
    both(MODULES["vector_add"], options.mcpu, 1)  # Both hash their own files once in a process.
    print(
        f"{'':30} {'whole compile':>18}{'back end':>27}\n{'':30}", *[f"{'LLVM':>8}{'lanewise':>10}{'':8}"] * 2
    )
    rows = []
    for name in filter(options.filter.search, MODULES):
        rows.append(both(MODULES[name], options.mcpu, options.rounds))
        show(name, rows[-1])
    if not rows:
        parser.error("no module matches the filter")
    show("total", [sum(column) for column in zip(*rows, strict=True)])
    show("geometric mean", [statistics.geometric_mean(column) for column in zip(*rows, strict=True)])
    return 0
