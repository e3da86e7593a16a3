"""Time lanewise beside llc 22, at several levels, on LLVM bitcode.

    harness speed -mcpu gfx1100 build/corpus/gfx1100 --plot speed.svg

The compilers take turns on each module, on one thread. Each gets the same number of runs, and is charged the
whole process's CPU time in its quickest; llc's link step is not charged. Then come lanewise's time by pass,
its gain from a second thread by the clock, and with --in-process its time as a library. Needs Debian's time.
"""

import ctypes
import importlib
import os
import re
import subprocess
import time
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from harness.common.compilers import LLC, corpus_flags, with_lanewise
from harness.common.library import import_built
from harness.common.options import add_modules, add_processor, add_sample
from harness.common.paths import LANEWISE, find_files, short_name
from harness.common.process import Failure, run
from harness.common.timing import Cost, cost_of, seconds_of

BASELINE = "llc -O3"
COMPILERS = (BASELINE, "llc -O0", "lanewise -O3", "lanewise -O1", "lanewise -O0")
MANY_KERNELS = 16
CALLS_IN_PROCESS = 50

Costs = dict[str, list[Cost]]


def command_for(compiler: str, module: Path, processor: str) -> list[str]:
    name, level = compiler.split()
    program = LLC if name == "llc" else [LANEWISE]
    return [*program, str(module), level, *corpus_flags(module, processor), "-o", os.devnull]


def compare(modules: list[Path], options: Namespace) -> Costs:
    costs: Costs = defaultdict(list)
    for module in modules:
        for compiler in COMPILERS:
            costs[compiler].append(cost_of(command_for(compiler, module, options.mcpu), options.runs))

    print(f"{len(modules)} modules; speed and memory are beside {BASELINE}, as geometric means")
    print(f"{'':14} {'CPU seconds':>12} {'speed':>8} {'slowest':>8} {'memory':>8}")
    for compiler, own in costs.items():
        pairs = list(zip(own, costs[BASELINE], strict=True))
        speeds = [theirs.seconds / ours.seconds for ours, theirs in pairs]
        memory = geometric_mean(ours.peak_bytes / theirs.peak_bytes for ours, theirs in pairs)
        total = sum(cost.seconds for cost in own)
        print(f"{compiler:14} {total:12.2f} {geometric_mean(speeds):8.1f} {min(speeds):8.1f} {memory:8.2f}")
    return costs


def show_passes(stats: list[Any]) -> None:
    seconds: dict[str, float] = defaultdict(float)
    for entry in (entry for module in stats for entry in module["passes"]):
        seconds[entry["name"]] += entry["seconds"]
    print("\nlanewise -O3 by pass, over all modules")
    for name, own in sorted(seconds.items(), key=lambda item: -item[1]):
        print(f"{name:22} {own:8.3f} s {own / sum(seconds.values()):6.1%}")


def show_threads(modules: list[Path], options: Namespace) -> None:
    print(f"\nTwo threads beside one, on modules of {MANY_KERNELS} kernels or more")
    for module in modules:
        command = command_for("lanewise -O3", module, options.mcpu)
        rounds = [
            [seconds_of(partial(run, *command, "-j", count), time.perf_counter) for count in "12"]
            for _ in range(3 * options.runs)
        ]
        one, two = (min(times) for times in zip(*rounds, strict=True))
        print(f"{short_name(module):32} {one * 1e3:8.1f} ms {one / two:6.2f}")


def show_in_process(module: Path, processor: str) -> None:
    bitcode, flags = module.read_bytes(), corpus_flags(module, processor)
    library, functions = import_built(), import_built("lanewise._library").functions
    c_words = (ctypes.c_char_p * (len(flags) + 1))(*(flag.encode() for flag in flags))

    def through_c() -> None:
        result = functions["compile"](bitcode, len(bitcode), c_words)
        if functions["status"](result) != 0:
            raise Failure(functions["message"](result).decode())
        functions["free"](result)

    def through_python() -> None:
        library.compile(bitcode, options=flags)

    def llc_passes() -> float:
        command = [*command_for(BASELINE, module, processor), "-time-passes"]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return float(re.findall(r"Pass execution timing report.*?Time: ([\d.]+)", report, re.S)[0])

    passes = min(llc_passes() for _ in range(CALLS_IN_PROCESS))
    print(f"\n{module.stem} in process, where llc's passes take {passes * 1e3:.1f} ms")
    for name, work in ("C API", through_c), ("Python", through_python):
        own = min(seconds_of(work) for _ in range(CALLS_IN_PROCESS))
        print(f"{name:8} {own * 1e3:6.2f} ms {passes / own:6.1f}")


def plot(costs: Costs, options: Namespace) -> None:
    pyplot = importlib.import_module("matplotlib.pyplot")
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "lanewise"})
    figure, axes = pyplot.subplots(figsize=(7, 4.5), layout="constrained")
    baseline = [cost.seconds for cost in costs[BASELINE]]
    ends = min(baseline), max(baseline)
    for factor in (1, 10, 30, 100):
        axes.loglog(ends, [end / factor for end in ends], color="lightgray", zorder=0)
        axes.annotate(f" {factor}×", (ends[1], ends[1] / factor), color="gray", va="center")
    for compiler, marker in (("llc -O0", "x"), ("lanewise -O3", "o")):
        axes.scatter(
            baseline, [cost.seconds for cost in costs[compiler]], s=14, marker=marker, label=compiler
        )
    axes.set(xlabel=f"CPU seconds of {BASELINE}", ylabel="CPU seconds")
    axes.set_title(f"Compile time of {len(baseline)} modules for {options.mcpu}")
    axes.legend()
    figure.savefig(options.plot, metadata={"Date": None})


def main(parser: ArgumentParser, words: list[str]) -> int:
    add_modules(parser)
    add_processor(parser)
    add_sample(parser, "module")
    add = parser.add_argument
    add(
        "--runs", type=int, default=3, help="of each compiler on each module; the quickest counts (default 3)"
    )
    add("--plot", type=Path, metavar="FILE", help="draws each module's times; needs python3-matplotlib")
    add("--in-process", type=Path, metavar="MODULE", help="times it through the C API and Python")
    options = parser.parse_args(words)
    modules = find_files(options.paths, ".bc")[:: options.sample]

    costs = compare(modules, options)
    stats = {
        each: with_lanewise(each, corpus_flags(each, options.mcpu), Path(os.devnull)) for each in modules
    }
    show_passes(list(stats.values()))
    show_threads([module for module in modules if len(stats[module]["kernels"]) >= MANY_KERNELS], options)
    if options.in_process:
        show_in_process(options.in_process, options.mcpu)
    if options.plot:
        plot(costs, options)
    return 0
