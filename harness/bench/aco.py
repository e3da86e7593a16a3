"""Compare lanewise with Mesa's RADV and ACO on SPIR-V compute shaders, for gfx1100 in wave32.

    harness build-shaders build/shaders && harness beside-aco build/shaders

Both compile in process, on one thread, and are charged their least CPU time of three runs. lanewise's time
includes validation; RADV does not validate. Instructions include hints on both sides. The library is that of
the folder of $LANEWISE, or of build/. Needs Debian's mesa-vulkan-drivers and libvulkan-dev.
"""

import json
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any, NamedTuple

from harness.common.compilers import vulkan_program
from harness.common.library import import_built
from harness.common.paths import find_files, short_name
from harness.common.process import run
from harness.common.timing import seconds_of

RUNS = 3


class Figures(NamedTuple):
    milliseconds: float
    instructions: int
    scratch: int
    waves: int


def by_lanewise(shader: Path) -> Figures:
    compile_shader = partial(import_built().compile, shader.read_bytes(), "gfx1100")
    seconds = min(seconds_of(compile_shader) for _ in range(RUNS))
    (kernel,) = compile_shader().stats["kernels"]
    return Figures(1000 * seconds, kernel["instructions"], kernel["scratch_bytes"], kernel["waves_per_simd"])


def by_radv(shader: Path, family: str, recorded: dict[str, Any]) -> Figures:
    program = vulkan_program(Path(__file__).with_name("aco-stats.cpp"))
    row = json.loads(run(program, "--family", family, "--runs", str(RUNS), shader)) | recorded
    # RADV gives scratch for a wave.
    return Figures(row["cpu_ms"], row["instructions"], row["scratch_size"] // 32, row["subgroups_per_simd"])


def summarize(pairs: list[tuple[Figures, Figures]]) -> None:
    ours, theirs = zip(*pairs, strict=True)
    for figure in ("milliseconds", "instructions"):
        ratios = [getattr(a, figure) / getattr(b, figure) for a, b in pairs]
        total = sum(getattr(a, figure) for a in ours) / sum(getattr(b, figure) for b in theirs)
        mean = geometric_mean(ratios)
        print(f"{figure}: geometric mean {mean:.3f}, total {total:.3f}, worst {max(ratios):.2f}")
    print(f"scratch bytes: {sum(a.scratch for a in ours)} beside {sum(b.scratch for b in theirs)}")
    print(f"mean waves: {fmean(a.waves for a in ours):.2f} beside {fmean(b.waves for b in theirs):.2f}")


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.add_argument("folder", type=Path, help="holds SUITE/NAME.spv")
    parser.add_argument("--family", default="gfx1100", help="RADV's name for gfx1100: navi31 in Mesa 25")
    parser.add_argument(
        "--recorded", type=Path, help="code figures from another Mesa, as aco-stats printed them"
    )
    options = parser.parse_args(words)
    rows = map(json.loads, options.recorded.read_text().splitlines() if options.recorded else [])
    recorded = {row["file"]: row for row in rows}

    pairs = []
    print(f"{'lanewise, then RADV':60}", *(f"{name:>17}" for name in Figures._fields))
    for shader in find_files([options.folder], ".spv"):
        name = f"{short_name(shader)}.spv"
        theirs = by_radv(shader, options.family, recorded[name] if recorded else {})
        pairs.append((by_lanewise(shader), theirs))
        print(f"{name:60}", *(f"{a:8.5g} {b:8.5g}" for a, b in zip(*pairs[-1], strict=True)), flush=True)
    summarize(pairs)
    return 0
