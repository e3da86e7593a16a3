"""Show how compile time and memory grow with the input, for each shape of shapes.py.

Each shape is written at several sizes, assembled to bitcode and compiled on one thread. A figure is the
least of several runs, for the whole process. Exit status 1 if a compile fails, or if ten times the input
costs more than --limit times the CPU time or the peak memory.
"""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from harness.bench import shapes
from harness.common.compilers import with_lanewise
from harness.common.options import add_processor
from harness.common.paths import LANEWISE, ROOT
from harness.common.process import Failure, run
from harness.common.timing import Cost, cost_of

SIZES = (10_000, 100_000, 1_000_000)


def write_module(shape: str, size: int, folder: Path) -> Path:
    module = folder / f"{shape}-{size}.bc"
    if not module.exists() or module.stat().st_mtime < Path(shapes.__file__).stat().st_mtime:
        text = "\n".join(['target triple = "amdgcn-amd-amdhsa"', *shapes.SHAPES[shape](size)])
        # Values lose their names, as in what clang writes.
        opt = ["opt-22", "-passes=strip", "--disable-verify", "--preserve-bc-uselistorder=false"]
        run(*opt, "-o", module, stdin=text)
    return module


def slowest_passes(module: Path, flags: list[str]) -> str:
    passes = with_lanewise(module, flags, Path(os.devnull))["passes"]
    slowest = sorted(passes, key=lambda entry: -entry["seconds"])[:3]
    return ", ".join(f"{entry['name']} {entry['seconds']:.2f}" for entry in slowest)


def measure_shape(shape: str, options: Namespace) -> bool:
    flags = [f"-mcpu={options.mcpu}", f"-O{options.level}", "-j1"]
    costs: list[Cost] = []
    linear = True
    for size in (size for size in SIZES if size <= options.largest):
        module = write_module(shape, size, options.folder)
        try:
            cost = cost_of([LANEWISE, module, *flags, "-o", os.devnull], options.runs, options.timeout)
        except Failure as failure:
            print(f"{shape:22} {size:9} {failure}")
            return False
        growth = ""
        if costs:
            ratios = cost.seconds / costs[-1].seconds, cost.peak_bytes / costs[-1].peak_bytes
            linear &= max(ratios) <= options.limit
            growth = "time x{:.1f}, memory x{:.1f}".format(*ratios)
        passes = slowest_passes(module, flags) if options.passes else ""
        print(
            f"{shape:22} {size:9} {cost.seconds:8.3f} s {cost.peak_bytes / 1e6:7.0f} MB  {growth:26} {passes}"
        )
        costs.append(cost)
    return linear


def main(parser: ArgumentParser, words: list[str]) -> int:
    add = parser.add_argument
    add("shapes", nargs="*", metavar="SHAPE", help=f"default: all of {', '.join(shapes.SHAPES)}")
    add_processor(parser, "gfx1100")
    add("-O", dest="level", choices="0123", default="3")
    add("--largest", type=int, choices=SIZES[1:], default=SIZES[-1], help="instructions")
    add("--limit", type=float, default=14, help="the growth allowed (default 14)")
    add("--runs", type=int, default=3, help="for each size (default 3)")
    add("--timeout", type=int, default=300, help="CPU seconds for one compile")
    add("--passes", action="store_true", help="also name the slowest passes")
    add("--folder", type=Path, default=ROOT / "build/shapes", help="keeps the modules")
    options = parser.parse_args(words)
    if unknown := set(options.shapes) - shapes.SHAPES.keys():
        parser.error(f"no such shape: {min(unknown)}")
    options.folder.mkdir(parents=True, exist_ok=True)
    results = [measure_shape(shape, options) for shape in options.shapes or shapes.SHAPES]
    return 0 if all(results) else 1
