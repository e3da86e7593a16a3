"""Show how compile time, memory and the output grow with the input, for each of harness/bench/shapes.

Each shape is written at several sizes, assembled to bitcode or SPIR-V and compiled on one thread. A time is
the least of several runs, for the whole process. Exit status 1 if a compile fails, or if ten times the input
costs more than --limit times the CPU time, the peak memory or the bytes of the code object.
"""

import math
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from harness.bench import shapes
from harness.common.compilers import with_lanewise
from harness.common.options import add_processor
from harness.common.paths import LANEWISE, ROOT
from harness.common.process import Failure, run
from harness.common.timing import cost_of

MEASURES = ("time", "memory", "output")


def write_module(name: str, size: int, folder: Path) -> Path:
    shape = shapes.SHAPES[name]
    module = folder / f"{name}-{size}.{'spv' if shape.is_spirv else 'bc'}"
    written = max(path.stat().st_mtime for path in Path(shapes.__file__).parent.glob("*.py"))
    if module.exists() and module.stat().st_mtime >= written:
        return module
    text = "\n".join(shape.write(size))
    if shape.is_spirv:
        run("spirv-as", "--target-env", "vulkan1.3", "-o", module, "-", stdin=text)
    else:
        # Values lose their names, as in what clang writes. LLVM's verifier is quadratic on some shapes.
        opt = ["opt-22", "-passes=strip-nondebug", "--preserve-bc-uselistorder=false"]
        unverified = ["--disable-verify", "--disable-auto-upgrade-debug-info"]
        run(*opt, *unverified, "-mtriple=amdgcn-amd-amdhsa", "-o", module, stdin=text)
    return module


def slowest_passes(module: Path, flags: list[str]) -> str:
    passes = with_lanewise(module, flags, Path(os.devnull))["passes"]
    slowest = sorted(passes, key=lambda entry: -entry["seconds"])[:3]
    return ", ".join(f"{entry['name']} {entry['seconds']:.2f}" for entry in slowest)


def measure_shape(name: str, options: Namespace) -> bool:
    flags = [f"-mcpu={shapes.SHAPES[name].processor or options.mcpu}", f"-O{options.level}", "-j1"]
    output = options.folder / "output.hsaco"
    last_size, last_figures = 0, [0.0]
    linear = True
    for size in sorted(options.sizes):
        module = write_module(name, size, options.folder)
        try:
            cost = cost_of([LANEWISE, module, *flags, "-o", output], options.runs, options.timeout)
        except Failure as failure:
            print(f"{name:36} {size:9} {failure}")
            return False
        figures = [cost.seconds, cost.peak_bytes, output.stat().st_size]
        line = f"{name:36} {size:9} {figures[0]:8.3f} s {figures[1] / 1e6:7.0f} MB {figures[2] / 1e3:8.0f} KB"
        if last_size:
            allowed = options.limit ** math.log10(size / last_size)
            ratios = {what: new / old for what, new, old in zip(MEASURES, figures, last_figures, strict=True)}
            line += "  " + ", ".join(f"{what} x{ratio:.1f}" for what, ratio in ratios.items())
            if steep := [what for what in options.judge or MEASURES if ratios[what] > allowed]:
                line += f"  TOO STEEP: {', '.join(steep)}"
                linear = False
        print(f"{line}  {slowest_passes(module, flags)}" if options.passes else line, flush=True)
        last_size, last_figures = size, figures
    return linear


def sizes_in(text: str) -> set[int]:
    return {int(word) for word in text.split(",")}


def main(parser: ArgumentParser, words: list[str]) -> int:
    add = parser.add_argument
    add("shapes", nargs="*", metavar="SHAPE", help=f"default: all of {', '.join(shapes.SHAPES)}")
    add_processor(parser, "gfx1100")
    add("-O", dest="level", choices="0123", default="3")
    add("--sizes", type=sizes_in, default="10000,100000", help="in instructions (default 10000,100000)")
    add("--judge", action="append", choices=MEASURES, help="only this measure, or several (default: all)")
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
