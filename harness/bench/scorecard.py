"""Compare lanewise with llc 22 on LLVM bitcode: coverage, ABI, compile cost and code quality.

    harness scorecard -mcpu gfx1100 build/corpus/gfx1100 --need 'speedup>=15' --need 'failed<=0'

Both code objects are read back with LLVM's own tools, so no figure is self-reported. The two compilers run
once each on a module, in turn and on one thread, and are charged the CPU time of the whole process; llc's
link step is not charged.

Ratios are lanewise over llc, except speedup (geometric mean over modules), speedup_total and speedup_worst,
which are llc over lanewise. Needs Debian's time.
"""

import shlex
import tempfile
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from harness.bench.occupancy import RegisterFile, register_file, waves_per_simd
from harness.common.code_object import Kernel, count_instructions, read_kernels
from harness.common.compilers import LLC, corpus_flags, link, with_llc
from harness.common.figures import add_need, conclude, scratch_ratio, shown
from harness.common.options import add_modules, add_processor, add_sample
from harness.common.paths import LANEWISE, find_files, short_name
from harness.common.process import Failure
from harness.common.timing import Cost, cost_of


@dataclass
class Build:
    kernels: dict[str, Kernel]
    instructions: int
    costs: list[Cost]  # of each program that was charged

    @property
    def seconds(self) -> float:
        return sum(cost.seconds for cost in self.costs)

    @property
    def peak_bytes(self) -> int:
        return max(cost.peak_bytes for cost in self.costs)


def build_with_llc(module: Path, options: Namespace, work: Path) -> Build:
    flags = ["-O3", *corpus_flags(module, options.mcpu), *options.flags]
    costs = []
    if options.opt:
        # Without internalizing, llc would also be charged for functions that no kernel reaches.
        opt = ["opt-22", "-O3", f"-mcpu={options.mcpu}", "-amdgpu-internalize-symbols", str(module)]
        module = work / "optimized.bc"
        costs.append(cost_of([*opt, "-o", module]))
    if options.untimed:
        code = with_llc(module, flags)
    else:
        code = work / "llc.hsaco"
        costs.append(cost_of([*LLC, *flags, module, "-o", work / "llc.o"]))
        link(work / "llc.o", code)
    return Build(read_kernels(code), count_instructions(code, options.mcpu), costs)


def build_with_lanewise(module: Path, options: Namespace, work: Path) -> Build:
    code = work / "lanewise.hsaco"
    cost = cost_of([LANEWISE, module, "-j1", *corpus_flags(module, options.mcpu), *options.flags, "-o", code])
    return Build(read_kernels(code), count_instructions(code, options.mcpu), [cost])


def argument_layout(kernel: Kernel) -> list[tuple[str, ...]]:
    return [(keys["offset"], keys["size"], keys["value_kind"]) for keys in kernel.arguments]


def check_abi(ours: Build, theirs: Build) -> None:
    if differing := ours.kernels.keys() ^ theirs.kernels.keys():
        raise Failure(f"kernel {min(differing)} is in only one code object")
    for name, kernel in ours.kernels.items():
        expected = theirs.kernels[name]
        if argument_layout(kernel) != argument_layout(expected):
            raise Failure(f"{name}: argument layout differs from llc's")
        for key in ("wavefront_size", "max_flat_workgroup_size", "symbol"):
            if kernel.fields.get(key) != expected.fields[key]:
                raise Failure(f"{name}: .{key} differs from llc's")


def summarise(pairs: list[tuple[Build, Build]], file: RegisterFile, untimed: bool) -> dict[str, float]:
    kernels = [
        (kernel, theirs.kernels[name]) for ours, theirs in pairs for name, kernel in ours.kernels.items()
    ]
    occupancy = [waves_per_simd(ours, file) / waves_per_simd(theirs, file) for ours, theirs in kernels]
    sizes = [ours.instructions / theirs.instructions for ours, theirs in pairs]
    figures = {
        "instructions": geometric_mean(sizes),
        "instructions_worst": max(sizes),
        "occupancy": geometric_mean(occupancy),
        "lower_occupancy_pct": 100 * sum(ratio < 1 for ratio in occupancy) / len(occupancy),
        "scratch": scratch_ratio((ours.scratch_bytes, theirs.scratch_bytes) for ours, theirs in kernels),
    }
    if not untimed:
        speedups = [theirs.seconds / ours.seconds for ours, theirs in pairs]
        figures |= {
            "speedup": geometric_mean(speedups),
            "speedup_total": sum(b.seconds for _, b in pairs) / sum(a.seconds for a, _ in pairs),
            "speedup_worst": min(speedups),
            "memory": geometric_mean(ours.peak_bytes / theirs.peak_bytes for ours, theirs in pairs),
        }
    return figures


def main(parser: ArgumentParser, words: list[str]) -> int:
    add_modules(parser)
    add_processor(parser)
    add_sample(parser, "module")
    add_need(parser)
    parser.add_argument("--flags", type=shlex.split, default=[], help="passed to both compilers")
    parser.add_argument("--opt", action="store_true", help="run opt -O3 before llc, and charge it too")
    parser.add_argument("--untimed", action="store_true", help="reuse llc's cached output and report no cost")
    parser.add_argument("-v", "--verbose", action="store_true", help="print a line for each module")
    options = parser.parse_args(words)
    file = register_file(options.mcpu)

    modules = find_files(options.paths, ".bc")[:: options.sample]
    pairs = []
    for module in modules:
        try:
            with tempfile.TemporaryDirectory() as work:
                ours = build_with_lanewise(module, options, Path(work))
                theirs = build_with_llc(module, options, Path(work))
            check_abi(ours, theirs)
        except Failure as failure:
            print(f"FAIL {short_name(module)}: {failure}")
            continue
        pairs.append((ours, theirs))
        if options.verbose:
            print(f"     {short_name(module)}: {shown(summarise(pairs[-1:], file, options.untimed))}")

    counts = {"modules": len(modules), "failed": len(modules) - len(pairs)}
    figures = summarise(pairs, file, options.untimed) if pairs else {}
    return 0 if conclude(counts | figures, options.need) and pairs else 1
