"""Run the SPIR-V corpus through lanewise and its emulator, against Mesa's lavapipe or NumPy.

    harness build-shaders build/shaders && harness shader-reference build/shaders

Both sides get the same random buffers. They must change the same elements, and at least one; integers must be
equal, and floats within a tolerance of the element's size plus the root mean square of those that changed.
harness/reference/shaders/launches.py has the launches, and $VK_DRIVER_FILES chooses another lavapipe.
Needs Debian's mesa-vulkan-drivers and libvulkan-dev.
"""

import tempfile
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

import numpy as np

from harness.common.elements import Array, bits, fail_if_any
from harness.common.options import add_filter, add_flag, add_processor
from harness.common.paths import find_files
from harness.common.process import Failure
from harness.reference.shaders.launches import LAUNCHES, Dispatch
from harness.reference.shaders.runners import fill, on_lanewise, on_lavapipe

TOLERANCES = {"float16": 2e-3, "float32": 1e-4, "float64": 1e-12}


def compare(launch: Dispatch, got: list[Array], wanted: list[Array]) -> str:
    total, worst = 0, 0.0
    for (place, before), ours, theirs in zip(fill(launch).items(), got, wanted, strict=True):
        changed = (bits(ours) != bits(before)) | (bits(theirs) != bits(before))
        if not changed.any():
            continue
        total += int(changed.sum())
        a, b = ours[changed].astype(float), theirs[changed].astype(float)
        tolerance = max(TOLERANCES[before.dtype.name], launch.tolerance) if before.dtype.kind == "f" else 0
        finite = b[np.isfinite(b)]
        errors = np.zeros(before.size)
        with np.errstate(invalid="ignore"):
            errors[changed] = abs(a - b) / (abs(b) + np.sqrt(np.mean(finite**2)) if finite.size else np.nan)
        errors[bits(ours) == bits(theirs)] = 0
        fail_if_any(~(errors <= tolerance), place, ours, theirs)
        if 2 * finite.size < b.size:
            raise Failure(f"most results in {place} are not finite")
        worst = max(worst, errors.max())
    if total == 0:
        raise Failure("the launch changes nothing")
    return f"{total} elements, error {worst:.1e}"


def judge(shader: Path, launch: Dispatch, flags: list[str], work: Path) -> str:
    got = on_lanewise(shader, launch, flags, work)
    if launch.model:
        launch.model(wanted := list(fill(launch).values()))
    else:
        wanted = on_lavapipe(shader, launch, work)
    return compare(launch, got, wanted)


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.add_argument("corpus", type=Path)
    add_processor(parser, "gfx1100")
    add_filter(parser, "shaders")
    add_flag(parser)
    options = parser.parse_args(words)
    agreed: Counter[str] = Counter()
    failed = 0
    with tempfile.TemporaryDirectory() as work:
        for shader in find_files([options.corpus], ".spv"):
            launch = LAUNCHES.get(shader.stem)
            if launch is None or not options.filter.search(shader.stem):
                continue
            reference = "NumPy" if launch.model else "lavapipe"
            try:
                outcome = judge(shader, launch, [f"-mcpu={options.mcpu}", *options.flag], Path(work))
                print(f"ok   {shader.stem}: {reference}, {outcome}", flush=True)
                agreed.update([shader.parent.name, reference])
            except Failure as failure:
                print(f"FAIL {shader.stem}: {reference}, {failure}", flush=True)
                failed += 1
    print(f"{agreed['lavapipe'] + agreed['NumPy']} agree ({dict(sorted(agreed.items()))}), {failed} fail")
    return 1 if failed or not agreed else 0
