"""Run piglit's OpenCL program tests through an AMD GPU back end and an emulator.

Each test file goes through clang-22 and ROCm's device library to bitcode, through the chosen compiler to a
code object, and through `lanewise run`. The buffers are then compared with the values in the file's header.
Debian's piglit package and conda-forge's rocm-device-libs are fetched on first use.

Counts are of [test] sections. `known` ones fail as harness/reference/piglit/known_failures.toml says that
they do. Exit status 1 if any other fails, or if none passes.

`tolerance N ulp` means N units in the last place here; piglit's own checker takes it as an absolute
difference. Any NaN equals any NaN, and -0 equals +0.
"""

import itertools
import os
import re
import shlex
from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from harness.common.figures import add_need, conclude
from harness.common.options import add_compiler, add_filter, add_flag, add_sample
from harness.common.packages import debian, device_library_flag
from harness.common.paths import LANEWISE, find_files
from harness.common.process import Failure
from harness.reference.piglit.runner import run_file

SUITES = ("tests/cl/program/execute", "generated_tests/cl")
LABELS = {"passed": "PASS", "known": "KNOWN", "failed": "FAIL", "skipped": "SKIP"}


def choose_files(root: Path, options: Namespace) -> list[str]:
    paths = find_files((root / suite for suite in SUITES), ".cl", ".program_test")
    names = {str(path.relative_to(root)) for path in paths}
    if options.files:
        wanted = set(re.sub(r"#.*", "", options.files.read_text()).split())
        if unknown := wanted - names:
            raise Failure(f"no such test file: {min(unknown)}")
        names = wanted
    return sorted(filter(options.filter.search, names))[:: options.sample]


def main(parser: ArgumentParser, words: list[str]) -> int:
    add = parser.add_argument
    add("-mcpu", "--mcpu", default="gfx1100", metavar="NAME,...", help="they take turns (default gfx1100)")
    add("--wave64", action="store_true", help="wave64 on a target whose default is wave32")
    add("-O", dest="level", choices="0123", default="2", help="clang's level (default 2)")
    add_compiler(parser)
    add_flag(parser)
    add(
        "--runner",
        type=shlex.split,
        default=[LANEWISE],
        help="a command that takes `run ...` as lanewise does",
    )
    add("--files", type=Path, metavar="LIST", help="only the test files named in LIST")
    add_filter(parser, "test files")
    add_sample(parser, "test file")
    add_need(parser)
    add("-j", dest="jobs", type=int, default=os.cpu_count(), help="test files at a time")
    add("--timeout", type=float, default=120, help="seconds for one run of lanewise (default 120)")
    add("-v", "--verbose", action="store_true", help="also name the files that pass")
    options = parser.parse_args(words)

    root = next(debian("piglit", "0~git20220119-124bca3c9-1", "*tests/cl/*").glob("usr/lib/*/piglit"))
    device_library_flag()  # Fetches the library before the threads all ask for it.
    names = choose_files(root, options)
    processors = list(itertools.islice(itertools.cycle(options.mcpu.split(",")), len(names)))
    counts = dict.fromkeys(LABELS, 0)
    with ThreadPoolExecutor(options.jobs) as pool:
        files = pool.map(partial(run_file, options=options), [root / name for name in names], processors)
        for name, processor, outcomes in zip(names, processors, files, strict=True):
            for outcome in outcomes:
                counts[outcome.verdict] += outcome.tests
                if outcome.verdict != "passed":
                    test = f" [{outcome.test}]" if outcome.test else ""
                    print(f"{LABELS[outcome.verdict]} {processor} {name}{test}: {outcome.reason}", flush=True)
            if options.verbose and all(outcome.verdict == "passed" for outcome in outcomes):
                print(f"{LABELS['passed']} {processor} {name}: {len(outcomes)} tests", flush=True)
    return 0 if conclude(counts, options.need) and counts["passed"] and not counts["failed"] else 1
