"""Run kernels from llc's code and from lanewise's on the emulator, and compare what they cost.

    harness run-time -mcpu gfx1100
    harness run-time -mcpu gfx1100 --corpus build/corpus/gfx1100 --need-mean 0.97 --need-worst 1.10

Without --corpus it runs harness/kernels/opencl. With it, also kernels of CLBlast, hashcat and darktable from
build-corpus, and of Triton from build-triton.
Both sides get the same inputs and must give the same results: equal integers, and floats within a share
of the buffer's largest. Each cell is lanewise's figure and llc's. Counts are exact and for one wave.
Cycles are estimates (docs/profiling.md), given as lanewise's over llc's at each memory latency.

--others is a check on tuning: it runs the kernels of CLBlast and darktable that the benchmark leaves out,
on the first inputs of compare-corpus, and passes over those that these do not exercise.

Exit status 1 if a kernel fails or a --need does not hold.
"""

import functools
import pickle
import re
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from harness.bench.corpus_launches import OPENCL, TRITON_MODULES, opencl_launch, triton_launch
from harness.common.cache import cached, digest
from harness.common.code_object import read_kernels
from harness.common.compilers import corpus_flags, with_lanewise, with_llc
from harness.common.elements import decode, fail_if_any
from harness.common.launch import INSTRUCTION_COUNTS, LATENCIES, Launch, Run, emulate
from harness.common.options import add_filter, add_flag, add_processor
from harness.common.paths import ROOT, short_name
from harness.common.process import Failure, run
from harness.kernels.workloads import opencl_workloads

TOLERANCE = {"bf16": 2e-2, "float16": 1e-2, "float32": 1e-4, "float64": 1e-12}
OTHER_SUITES = ("clblast", "darktable")
COLUMNS = INSTRUCTION_COUNTS | {
    "scratch lines": ("scratch_transactions",),
    "round trips": ("vector_round_trips",),
}


class Unsuited(Failure):
    """The inputs do not exercise the kernel."""


@dataclass
class Case:
    name: str
    module: Path
    make_launch: Callable[[Path], Launch]  # from llc's code


@functools.cache
def method_digest() -> str:
    """What a run of llc's code depends on, besides that code."""
    sources = [
        *ROOT.glob("src/emulator/**/*.*"),
        *ROOT.glob("harness/**/*.py"),
        *ROOT.glob("harness/**/*.toml"),
    ]
    return digest(*(path.read_bytes() for path in sorted(sources)))


class Bench:
    def __init__(self, options: Namespace, work: Path) -> None:
        self.options, self.work = options, work

    def cases(self) -> Iterator[Case]:
        corpus, others = self.options.corpus, self.options.others
        for workload in [] if others else opencl_workloads(self.options.mcpu):
            launch = workload.launch()
            yield Case(launch.kernel, workload.module(False), partial(lambda fixed, _: fixed, launch))
        if not corpus:
            return
        for name in self.other_kernels() if others else OPENCL:
            yield Case(name, corpus / f"{name.partition(':')[0]}.bc", partial(opencl_launch, name, self.work))
        for name in [] if others else TRITON_MODULES:
            yield Case(f"triton/{name}", corpus / f"triton/{name}.bc", partial(triton_launch, name))

    def other_kernels(self) -> Iterator[str]:
        for suite in OTHER_SUITES:
            for module in sorted(self.options.corpus.glob(f"{suite}/*.bc")):
                names = (f"{short_name(module)}:{kernel}" for kernel in read_kernels(self.llc_code(module)))
                yield from (name for name in names if name not in OPENCL)

    def llc_code(self, module: Path) -> Path:
        return with_llc(module, ["-O3", *corpus_flags(module, self.options.mcpu)])

    def our_code(self, module: Path, lds: int) -> Path:
        code = self.work / f"{digest(module, lds)}.hsaco"
        if not code.exists():
            flags = [*corpus_flags(module, self.options.mcpu), f"--dynamic-lds={lds}", *self.options.flag]
            with_lanewise(module, flags, code)
        return code

    def profile(self, code: Path, launch: Launch) -> Run:
        return emulate(code, launch, self.work, "--profile=json")

    def run_llc(self, case: Case, code: Path) -> tuple[Launch, Run]:
        launch = case.make_launch(code)
        if launch.dynamic_lds:  # Triton's IR does not say how much LDS it needs, so a first run finds out.
            launch.dynamic_lds = self.profile(code, launch).profile["lds_extent"]
        try:
            theirs = self.profile(code, launch)
        except Failure as fault:
            raise Unsuited(f"llc's code faults: {fault}") from None
        if not theirs.changes(launch):
            raise Unsuited("it writes nothing, so there is nothing to compare")
        return launch, theirs

    def measure(self, case: Case) -> tuple[Run, Run]:
        their_code = self.llc_code(case.module)
        saved = cached(
            f"run-time/{digest(method_digest(), their_code.name, case.name)}.pickle",
            lambda out: out.write_bytes(pickle.dumps(self.run_llc(case, their_code))),
        )
        launch, theirs = pickle.loads(saved.read_bytes())
        our_code = self.our_code(case.module, launch.dynamic_lds)
        ours = self.profile(our_code, launch)
        compare(launch, ours, theirs)
        if self.options.keep:
            self.options.keep.mkdir(parents=True, exist_ok=True)
            for side, code in (("llc", their_code), ("lanewise", our_code)):
                listing = run("llvm-objdump-22", f"--disassemble-symbols={launch.kernel}", code)
                (self.options.keep / f"{re.sub('[/:]', '-', case.name)}.{side}.s").write_text(listing)
        return ours, theirs


def compare(launch: Launch, ours: Run, theirs: Run) -> None:
    for index, buffer in launch.buffers().items():
        got, wanted = ours.results[index], theirs.results[index]
        if share := TOLERANCE.get(buffer.element, TOLERANCE.get(wanted.dtype.name)):
            got, wanted = decode(got, buffer.element), decode(wanted, buffer.element)
            allowed = share * np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            wrong = ~np.isclose(got, wanted, rtol=0, atol=allowed, equal_nan=True)
        else:
            wrong = got != wanted
        fail_if_any(wrong, f"argument {index}", got, wanted)


def row(name: str, ratios: list[str], cells: list[str]) -> str:
    return (
        f"{name:40}" + "".join(f"{ratio:>6}" for ratio in ratios) + "".join(f"{cell:>14}" for cell in cells)
    )


def cells_of(runs: tuple[Run, Run]) -> list[str]:
    profiles = [run.profile for run in runs]
    cells = ["/".join(f"{each['resident_waves'] / 4:.3g}" for each in profiles)]
    for keys in COLUMNS.values():
        cells.append("/".join(f"{sum(each[key] for key in keys) / each['waves']:.0f}" for each in profiles))
    return cells


def main(parser: ArgumentParser, words: list[str]) -> int:
    add_processor(parser)
    add_filter(parser, "kernels")
    add_flag(parser)
    add = parser.add_argument
    add("--corpus", type=Path, metavar="DIR", help="holds a folder of bitcode for each suite")
    add("--others", action="store_true", help="run the other kernels of CLBlast and darktable instead")
    add("--keep", type=Path, metavar="DIR", help="save both listings of each kernel here")
    add("--need-mean", type=float, default=float("inf"), metavar="RATIO", help="at each latency")
    add("--need-worst", type=float, default=float("inf"), metavar="RATIO", help="for any kernel and latency")
    options = parser.parse_args(words)
    if options.others and not options.corpus:
        parser.error("--others needs --corpus")

    print(row("kernel", list(LATENCIES), ["waves a SIMD", *COLUMNS]))
    table, failed = [], 0
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(options, Path(work))
        for case in (case for case in bench.cases() if options.filter.search(case.name)):
            try:
                ours, theirs = bench.measure(case)
            except Failure as failure:
                if not (options.others and isinstance(failure, Unsuited)):
                    print(f"FAIL {case.name}: {failure}", flush=True)
                    failed += 1
                continue
            table.append(ours.cycles_over(theirs))
            print(
                row(case.name, [f"{ratio:.2f}" for ratio in table[-1]], cells_of((ours, theirs))), flush=True
            )
    if not table:
        raise Failure("no kernel ran")
    means = [geometric_mean(column) for column in zip(*table, strict=True)]
    worst = [max(column) for column in zip(*table, strict=True)]
    print(row(f"geometric mean of {len(table)}", [f"{mean:.3f}" for mean in means], []))
    print(row("worst", [f"{ratio:.2f}" for ratio in worst], []))
    return 1 if failed or max(means) > options.need_mean or max(worst) > options.need_worst else 0
