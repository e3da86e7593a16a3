"""Whether two compilers' code agrees on one launch. The command's help gives the rules."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harness.common.elements import Array, bits
from harness.common.launch import Argument, Buffer, Launch
from harness.common.process import Failure
from harness.reference.applications.inputs import STEP_LIMIT, results_of

TOLERANCE = {"float16": 2e-3, "float32": 2e-5, "float64": 1e-12}
NUDGES = 8  # runs that look for unstable elements
NUDGE_ULPS = 4
MAX_UNSTABLE = 0.02
VERDICTS = ("agrees", "differs", "not exercised", "not runnable", "not compiled")


@dataclass
class Outcome:
    verdict: str
    note: str = ""
    computes: bool = False  # writes values that are not among its inputs
    identical: bool = True
    unstable: int = 0


def mismatches(before: Array, expected: Array, actual: Array, judge_unwritten: bool = True) -> Array:
    unequal = bits(expected) != bits(actual)
    if expected.dtype.name not in TOLERANCE or not unequal.any():
        return unequal
    written = bits(before) != bits(expected)
    want, got = expected.astype(np.float64), actual.astype(np.float64)
    sizes = np.abs(want[written & np.isfinite(want) & (want != 0)])
    allowed = TOLERANCE[expected.dtype.name] * (np.abs(want) + (np.median(sizes) if sizes.size else 0))
    close = (np.isfinite(want) & (np.abs(want - got) <= allowed)) | (np.isnan(want) & np.isnan(got))
    return unequal & ~(close & written) if judge_unwritten else unequal & ~close


def nudge(launch: Launch, seed: int) -> Launch:
    random = np.random.default_rng(seed)

    def moved(data: Array) -> Array:
        if data.dtype.name not in TOLERANCE:
            return data
        steps = random.integers(-NUDGE_ULPS, NUDGE_ULPS, data.shape, endpoint=True)
        is_float = np.abs(data) >= np.finfo(data.dtype).tiny  # a structure's integers look denormal
        return (data + np.spacing(data) * steps * is_float).astype(data.dtype)

    def nudged(argument: Argument) -> Argument:
        if isinstance(argument, Buffer):
            return replace(argument, data=moved(argument.data))
        return moved(argument) if isinstance(argument, np.ndarray) else argument

    return replace(launch, arguments=list(map(nudged, launch.arguments)))


def is_rich(written: Array) -> bool:
    finite = written[np.isfinite(written)]
    if 2 * finite.size <= written.size:
        return False
    return bool(finite.any() if written.size <= 4 else (finite != finite[0]).any())


def compare(reference: Path, ours: Path, launch: Launch, work: Path) -> Outcome:
    try:
        expected = results_of(reference, launch, work)
    except Failure as fault:
        return Outcome("not runnable", str(fault))
    try:
        actual = results_of(ours, launch, work, 10 * STEP_LIMIT)
    except Failure as fault:
        return Outcome("differs", str(fault))
    before = {index: buffer.data.ravel() for index, buffer in launch.buffers().items()}
    wrong = {index: mismatches(before[index], expected[index], actual[index]) for index in expected}
    unstable = sum(int(mask.sum()) for mask in wrong.values())
    for seed in range(NUDGES):
        if not any(mask.any() for mask in wrong.values()):
            break
        try:
            moved = results_of(reference, nudge(launch, seed), work)
        except Failure:
            continue
        for index in wrong:
            wrong[index] &= ~mismatches(before[index], expected[index], moved[index], judge_unwritten=False)
    written = {index: data[bits(data) != bits(before[index])] for index, data in expected.items()}
    for index, mask in wrong.items():
        if mask.any():
            at = int(mask.argmax())
            return Outcome(
                "differs",
                f"{mask.sum()} elements of argument {index}, which has {written[index].size} written; "
                f"[{at}] is {actual[index][at]!s}, and llc's {expected[index][at]!s}",
            )
    outcome = Outcome("not exercised", unstable=unstable)
    outcome.identical = all(np.array_equal(bits(expected[i]), bits(actual[i])) for i in expected)
    rich = [data for data in written.values() if is_rich(data)]
    if rich and unstable <= MAX_UNSTABLE * sum(data.size for data in written.values()):
        outcome.verdict = "agrees"
        outcome.computes = any(is_new(data, launch) for data in rich)
    return outcome


def is_new(written: Array, launch: Launch) -> bool:
    """Whether a kernel did more than move floats, judged by a sample of what it wrote."""
    if written.dtype.name != "float32":
        return True  # narrow types repeat values by chance
    sample = written[:: written.size // 32 | 1]
    arrays = [each.data if isinstance(each, Buffer) else each for each in launch.arguments]
    inputs = [data for data in arrays if isinstance(data, np.ndarray) and data.dtype == written.dtype]
    fresh = [x for x in sample if np.isfinite(x) and x != 0 and not any((data == x).any() for data in inputs)]
    return 8 * len(fresh) >= sample.size
