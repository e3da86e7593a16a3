"""Run OpenCL kernels from lanewise's code and from llc's on the same inputs, and compare the results.

Each FOLDER is a suite of bitcode modules. Inputs are seeded, and made from the argument metadata and
the recipes in harness/reference/applications/recipes.toml. A kernel gets up to --tries sets of inputs, and
is compared on each that llc's code runs to the end, until --rounds of them have made it compute new values.

  agrees         Every buffer and image agrees on every set, and some set exercises the kernel.
  differs        An element differs on some set, or lanewise's code faults where llc's does not.
  not exercised  All agrees, but the kernel writes nothing, one constant, or mostly NaNs and infinities.
  not runnable   llc's code faults, or reaches the step limit, on every set.
  not compiled   lanewise gives an error for the module.

Integers must be equal. So must floats that llc's code leaves as they were. Others may differ by
a tolerance times the sum of their own magnitude and the median magnitude of what was written to their
buffer, as the compilers round and contract differently. A NaN equals any NaN and nothing else.
No share of wrong elements is forgiven. But an element outside the tolerance is *unstable*, and is counted
and left out, if llc's own result for it leaves the tolerance when the float inputs move by a few units
in the last place: it lies at a threshold or a cancellation. A set with more than 2% of such elements
does not count as exercising the kernel.

Exit status 1 if a kernel differs or is not compiled, or if fewer than --need agree.
"""

import shlex
import shutil
import tempfile
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

import numpy as np

from harness.common.code_object import Kernel, read_kernels
from harness.common.compilers import with_lanewise, with_llc
from harness.common.launch import Launch, run_words
from harness.common.options import add_filter, add_flag, add_processor
from harness.common.paths import LANEWISE, find_files, short_name
from harness.common.process import Failure
from harness.reference.applications.inputs import INTEGERS, find_recipe, make_launch, plant_digest
from harness.reference.applications.verdict import VERDICTS, Outcome, compare


def keep(folder: Path, codes: tuple[Path, Path], launch: Launch) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(codes[0], folder / "llc.hsaco")
    words = run_words(Path(shutil.copy(codes[1], folder)), launch, folder)
    (folder / "command").write_text(shlex.join([LANEWISE, *words]) + "\n")


def judge(name: str, kernel: Kernel, codes: tuple[Path, Path], options: Namespace, work: Path) -> Outcome:
    """`codes` are llc's and lanewise's."""
    recipe = find_recipe(name)
    outcomes: list[Outcome] = []
    for attempt in range(min(options.tries, recipe.get("tries", options.tries))):
        launch = make_launch(kernel, recipe, attempt)
        if recipe.get("digest_words"):
            plant_digest(codes[0], launch, recipe["digest_words"], work)
        outcomes.append(outcome := compare(*codes, launch, work))
        if outcome.verdict == "differs":
            outcome.note = f"try {attempt}: {outcome.note}"
            if options.keep:
                keep(options.keep / name.replace("/", "-").replace(":", "-"), codes, launch)
            return outcome
        if sum(outcome.computes for outcome in outcomes) >= options.rounds:
            break
    best = min(outcomes, key=lambda outcome: (VERDICTS.index(outcome.verdict), not outcome.computes))
    best.identical = all(outcome.identical for outcome in outcomes)
    best.unstable = sum(outcome.unstable for outcome in outcomes)
    return best


def judge_module(module: Path, options: Namespace, work: Path) -> Counter[str]:
    reference, ours = with_llc(module, ["-O3", f"-mcpu={options.mcpu}"]), work / "lanewise.hsaco"
    kernels = {f"{short_name(module)}:{name}": kernel for name, kernel in read_kernels(reference).items()}
    names = list(filter(options.filter.search, kernels))
    counts: Counter[str] = Counter()
    if not names:
        return counts
    try:
        with_lanewise(module, [f"-mcpu={options.mcpu}", *options.flag], ours)
    except Failure as error:
        print(f"not compiled   {short_name(module)}  {error}", flush=True)
        return Counter({"not compiled": len(names)})
    for name in names:
        outcome = judge(name, kernels[name], (reference, ours), options, work)
        counts[outcome.verdict] += 1
        if outcome.verdict == "agrees":
            counts.update(identical=outcome.identical, moves=not outcome.computes)
            counts.update(unstable=outcome.unstable > 0)
            outcome.note = "" if outcome.computes else "only moves values"
        if outcome.unstable:
            outcome.note += f" ({outcome.unstable} unstable elements)"
        if outcome.verdict != "agrees" or outcome.unstable or options.verbose:
            print(f"{outcome.verdict:14} {name}  {outcome.note}".rstrip(), flush=True)
    return counts


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    add_processor(parser, "gfx1100")
    add_flag(parser)
    add_filter(parser, "SUITE/MODULE:KERNEL")
    parser.add_argument("--tries", type=int, default=len(INTEGERS), help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=2, help="default: %(default)s")
    parser.add_argument("--need", type=int, default=1, help="kernels that must agree")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="save the launches that differ here")
    parser.add_argument("--verbose", action="store_true", help="also list the kernels that agree")
    options = parser.parse_args(words)
    if min(options.tries, options.rounds) < 1:
        parser.error("--tries and --rounds must be at least 1")

    suites: dict[str, Counter[str]] = {}
    with tempfile.TemporaryDirectory() as work, np.errstate(all="ignore"):
        for module in find_files([folder.resolve() for folder in options.folders], ".bc"):
            suites.setdefault(module.parent.name, Counter()).update(judge_module(module, options, Path(work)))
    total = sum(suites.values(), Counter[str]())
    print("\n" + " " * 14 + "".join(f"{verdict:>15}" for verdict in VERDICTS))
    for suite, counts in [*suites.items(), ("total", total)]:
        print(f"{suite:14}" + "".join(f"{counts[verdict]:15}" for verdict in VERDICTS))
    print(
        f"Of those that agree, {total['identical']} do so bit for bit, {total['unstable']} have unstable "
        f"elements, and {total['moves']} only move values."
    )
    return 1 if total["differs"] or total["not compiled"] or total["agrees"] < options.need else 0
